//! A folder of reference images, and which of them is a script's.

use std::collections::HashMap;
use std::path::{self, Component, Path, PathBuf};

use image::DynamicImage;

use crate::{Difference, Error, Outcome, Report, Tolerance, Verdict, check_reference, load_picture, spare_inputs};

/// Stands for `..` in the path of a reference.
const UP: &str = "__";

/// A folder of reference images.
#[derive(Clone, Debug)]
pub struct References {
    /// It is made when the first reference is written.
    pub folder: PathBuf,
    /// How far a picture may be from its reference.
    pub tolerance: Tolerance,
    /// Whether the picture of a script that passes becomes its reference.
    pub update: bool,
}

/// How a script's picture relates to its reference.
#[derive(Clone, Debug)]
pub struct ReferenceCheck {
    /// The reference's file.
    pub path: PathBuf,
    /// What came of the check.
    pub status: ReferenceStatus,
    /// Present if the two were compared.
    pub difference: Option<Difference>,
}

/// What came of a [`ReferenceCheck`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceStatus {
    /// The picture is within the tolerance.
    Match,
    /// It is not, or its size differs.
    Differ,
    /// There is no reference.
    Missing,
    /// The picture has become the reference.
    Written,
    /// The reference cannot be read or written, or the script drew nothing.
    Error,
}

impl References {
    /// Where the reference of a script lies: at the script's path as seen from the folder's parent, with `.png` added.
    /// A script inside the folder has its reference beside it.
    ///
    /// So the place depends neither on the working directory, nor on how the script was found, nor on where the project
    /// is checked out.
    pub fn path_of(&self, script: &Path) -> PathBuf {
        let (folder, script) = (normalize(&self.folder), normalize(script));
        let shared = folder.iter().zip(&script).take_while(|(a, b)| a == b).count();
        let mut path = self.folder.clone();
        path.extend(folder.iter().skip(shared + 1).map(|_| UP));
        path.extend(script.iter().skip(shared));
        path.with_added_extension("png")
    }

    /// Fails if two scripts would share a reference, which takes one inside the folder or one in a folder named `__`.
    pub fn keep_apart(&self, scripts: &[PathBuf]) -> Result<(), Error> {
        let mut owners = HashMap::new();
        for script in scripts {
            let reference = self.path_of(script);
            if let Some(other) = owners.insert(reference.clone(), script).filter(|o| normalize(o) != normalize(script))
            {
                let (script, other, reference) = (script.display(), other.display(), reference.display());
                return Err(Error::new(format!("{other} and {script} would share the reference {reference}")));
            }
        }
        Ok(())
    }

    /// Checks or updates the reference of a script that has run, and fails `report` if need be. Also gives the picture
    /// that was expected. A script that was skipped, or that has neither a picture nor a reference, gives nothing.
    pub(super) fn check(
        &self,
        script: &Path,
        actual: Option<&DynamicImage>,
        report: &mut Report,
    ) -> Option<(ReferenceCheck, Option<DynamicImage>)> {
        let path = self.path_of(script);
        let passed = report.outcome == Outcome::Pass;
        let update = self.update && passed;
        let verdict = match actual {
            Some(actual) => update
                .then(|| spare_inputs(&path, &report.inputs))
                .transpose()
                .and_then(|_| check_reference(&path, actual, &self.tolerance, update)),
            None if passed && path.exists() => Err(Error::new(format!(
                "the script drew no picture, but has the reference {}; delete that if it should draw none",
                path.display()
            ))),
            None => return None,
        };
        let problem = match &verdict {
            Ok(missing @ Verdict::Missing) => missing.problem(&path).map(|text| text + "; --update writes it"),
            Ok(verdict) => verdict.problem(&path),
            Err(error) => Some(error.to_string()),
        };
        if let Some(problem) = problem.filter(|_| passed) {
            report.outcome = Outcome::Fail(Error::new(problem));
        }
        let (status, difference, expected) = match verdict {
            Ok(Verdict::Matches { expected, difference }) => (ReferenceStatus::Match, Some(difference), Some(expected)),
            Ok(Verdict::Differs { expected, difference }) => (ReferenceStatus::Differ, difference.ok(), Some(expected)),
            Ok(Verdict::Missing) => (ReferenceStatus::Missing, None, None),
            Ok(Verdict::Written) => (ReferenceStatus::Written, None, None),
            Err(_) => (ReferenceStatus::Error, None, load_picture(&path).ok()),
        };
        Some((ReferenceCheck { path, status, difference }, expected))
    }
}

/// An absolute path without `..`. Links are not followed, since where they lead differs from machine to machine.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_script_has_a_place_of_its_own_inside_the_folder() {
        let references = References { folder: "/p/tests/refs".into(), tolerance: Tolerance::default(), update: false };
        for (script, reference) in [
            ("/p/tests/a/x.amber", "a/x.amber.png"),
            ("/p/tests/a/x.shader_test", "a/x.shader_test.png"),
            ("/p/tests/b/../a/./x.amber", "a/x.amber.png"),
            ("/p/a/x.amber", "__/a/x.amber.png"),
            ("/a/x.amber", "__/__/a/x.amber.png"),
            ("/p/tests/refs/x.amber", "x.amber.png"),
        ] {
            assert_eq!(references.path_of(script.as_ref()), references.folder.join(reference), "{script}");
        }
        assert!(references.keep_apart(&["/p/tests/x.amber".into(), "/p/tests/./x.amber".into()]).is_ok());
        assert!(references.keep_apart(&["/p/tests/x.amber".into(), "/p/tests/refs/x.amber".into()]).is_err());
    }
}
