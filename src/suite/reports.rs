//! A suite's results, for people and for CI systems.

use std::fmt::{self, Write};

use serde_json::{Value, json};

use super::Case;
use crate::markup::Text;
use crate::pictures::report_page;
use crate::{Difference, Outcome};

/// How many scripts ended in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Those that passed.
    pub passed: usize,
    /// Those that failed.
    pub failed: usize,
    /// Those that did not run.
    pub skipped: usize,
}

impl Totals {
    /// Counts the cases.
    pub fn of(cases: &[Case]) -> Self {
        let mut totals = Self::default();
        for case in cases {
            match case.report.outcome {
                Outcome::Pass => totals.passed += 1,
                Outcome::Fail(_) => totals.failed += 1,
                Outcome::Skip(_) => totals.skipped += 1,
            }
        }
        totals
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// One self-contained page. The cases must come from a suite that ran [for a page](super::Suite::for_page).
pub fn html(cases: &[Case]) -> String {
    report_page("softlane run", cases.iter().flat_map(|case| &case.entry))
}

/// What `softlane run --json` prints.
pub fn json(cases: &[Case]) -> Value {
    let script = |case: &Case| {
        let (status, message, line) = match &case.report.outcome {
            Outcome::Pass => ("pass", None, None),
            Outcome::Fail(error) => ("fail", Some(error.to_string()), error.line),
            Outcome::Skip(reason) => ("skip", Some(reason.clone()), None),
        };
        let reference = case.reference.as_ref().map(|check| {
            json!({
                "path": check.path.to_string_lossy(),
                "status": format!("{:?}", check.status).to_lowercase(),
                "difference": check.difference.map(Difference::to_json),
            })
        });
        json!({
            "path": case.path.to_string_lossy(),
            "status": status,
            "message": message,
            "line": line,
            "seconds": case.time.as_secs_f64(),
            "driver_seconds": case.report.driver_time.as_secs_f64(),
            "reference": reference,
            "findings": case.report.diagnostics.findings,
            "output": case.report.diagnostics.output,
        })
    };
    let Totals { passed, failed, skipped } = Totals::of(cases);
    let scripts = Value::from_iter(cases.iter().map(script));
    json!({ "passed": passed, "failed": failed, "skipped": skipped, "scripts": scripts })
}

/// JUnit XML, with one test case for each script.
pub fn junit(cases: &[Case]) -> String {
    let (Totals { failed, skipped, .. }, tests) = (Totals::of(cases), cases.len());
    let time = cases.iter().map(|case| case.time).sum::<std::time::Duration>().as_secs_f64();
    let totals = format!(
        r#"name="softlane" tests="{tests}" failures="{failed}" errors="0" skipped="{skipped}" time="{time:.3}""#
    );
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n");
    for case in cases {
        let (path, time) = (Text(case.path.display()), case.time.as_secs_f64());
        let body = match &case.report.outcome {
            Outcome::Pass => String::new(),
            Outcome::Fail(error) => {
                format!(r#"<failure message="{}">{}</failure>"#, Text(error), Text(case.details()))
            }
            Outcome::Skip(reason) => format!(r#"<skipped message="{}"/>"#, Text(reason)),
        };
        let _ = writeln!(
            xml,
            r#"    <testcase classname="softlane" name="{path}" file="{path}" time="{time:.3}">{body}</testcase>"#
        );
    }
    xml + "  </testsuite>\n</testsuites>\n"
}
