//! The scripts of `tests/cases` and `tests/pictures`, each on every back end. One that the CPU lacks is "ignored".

mod process;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use softlane_jit::Backend;

use process::{Output, output, softlane};

const THREADS: [&str; 3] = ["1", "2", "7"];

fn main() -> ExitCode {
    let (cases, pictures) = (find("tests/cases"), find("tests/pictures"));
    let mut trials = Vec::new();
    for backend in Backend::ALL {
        let (backend, lacking) = (backend.name(), !backend.is_available());
        if lacking {
            eprintln!("not run: the {backend} back end, which this CPU lacks");
        }
        let trial = |kind: &str, script: &PathBuf, test: fn(&Path, &str) -> Result<(), Failed>| {
            let (name, script) = (format!("{kind}::{}::{backend}", stem(script)), script.clone());
            Trial::test(name, move || test(&script, backend)).with_ignored_flag(lacking)
        };
        trials.extend(cases.iter().map(|script| trial("cases", script, passes)));
        trials.extend(pictures.iter().map(|script| trial("pictures", script, draws_its_reference)));
    }
    // Vulkan leaves the triangulation of a patch to the driver, so those pictures cannot be compared.
    for script in pictures.into_iter().filter(|script| !stem(script).starts_with("tessellation")) {
        let manifest = env::var("LAVAPIPE_ICD");
        let lacking = manifest.is_err();
        let trial = Trial::test(format!("lavapipe::{}", stem(&script)), move || resembles(&script, &manifest?));
        trials.push(trial.with_ignored_flag(lacking));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn passes(script: &Path, backend: &str) -> Result<(), Failed> {
    run(script, &["--backend", backend])
}

fn draws_its_reference(script: &Path, backend: &str) -> Result<(), Failed> {
    THREADS.into_iter().try_for_each(|threads| compare(script, backend, &["--backend", backend, "--threads", threads]))
}

/// Keeps a wrong picture from becoming the reference. Drivers differ in rounding, and in a few pixels at edges.
fn resembles(script: &Path, driver: &str) -> Result<(), Failed> {
    compare(script, "lavapipe", &["--driver", driver, "--tolerance", "16", "--max-pixels", "0.25%"])
}

/// A failure leaves a page with both pictures behind.
fn compare(script: &Path, label: &str, options: &[&str]) -> Result<(), Failed> {
    let options = [options, &["--reference", "reference-images"]].concat();
    run(script, &options).map_err(|failure| {
        let page = format!("{}/{}-{label}.html", env!("CARGO_TARGET_TMPDIR"), stem(script));
        output(softlane().arg("run").args(options).args(["--report", &page]).arg(script));
        format!("{}see {page}", failure.message().unwrap_or_default()).into()
    })
}

fn find(folder: &str) -> Vec<PathBuf> {
    let scripts = softlane::find_scripts(Path::new(folder)).unwrap();
    assert!(!scripts.is_empty(), "{folder} has no scripts");
    scripts
}

fn stem(script: &Path) -> String {
    script.file_stem().unwrap().display().to_string()
}

fn run(script: &Path, options: &[&str]) -> Result<(), Failed> {
    let Output { status, stdout, stderr } = output(softlane().arg("run").args(options).arg(script));
    if status == 0 && stdout.starts_with("PASS ") { Ok(()) } else { Err(format!("{stdout}{stderr}").into()) }
}
