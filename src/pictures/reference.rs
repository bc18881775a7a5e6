//! Holds a picture against its reference, or makes it the reference.

use std::path::Path;

use image::DynamicImage;

use super::{Difference, Tolerance, load_picture, save_picture};
use crate::Error;
use crate::files::make_folder_for;

/// What came of [`check_reference`].
#[derive(Clone, Debug)]
pub enum Verdict {
    /// The picture is its reference, or within the tolerance of it.
    Matches {
        /// The reference.
        expected: DynamicImage,
        /// What little differs.
        difference: Difference,
    },
    /// The picture is too far from its reference.
    Differs {
        /// The reference.
        expected: DynamicImage,
        /// An error if the sizes differ.
        difference: Result<Difference, Error>,
    },
    /// There is no reference.
    Missing,
    /// The picture has become the reference.
    Written,
}

/// Compares `actual` with the picture at `reference`.
///
/// With `update`, it becomes the reference instead, unless that has exactly its values already. Folders are made as
/// needed, and the old file stays whole if writing fails.
pub fn check_reference(
    reference: &Path,
    actual: &DynamicImage,
    tolerance: &Tolerance,
    update: bool,
) -> Result<Verdict, Error> {
    let tolerance = if update { &Tolerance::default() } else { tolerance };
    let verdict = match reference.try_exists() {
        Ok(false) => Ok(Verdict::Missing),
        _ => load_picture(reference).map(|expected| match Difference::between(&expected, actual, tolerance) {
            Ok(difference) if difference.matches => Verdict::Matches { expected, difference },
            difference => Verdict::Differs { expected, difference },
        }),
    };
    if !update || matches!(verdict, Ok(Verdict::Matches { .. })) {
        return verdict;
    }
    make_folder_for(reference)?;
    save_picture(actual, reference).map(|()| Verdict::Written)
}

impl Verdict {
    /// Why the picture fails, if it does.
    pub fn problem(&self, reference: &Path) -> Option<String> {
        let reference = reference.display();
        match self {
            Self::Matches { .. } | Self::Written => None,
            Self::Differs { difference: Ok(why), .. } => Some(format!("the picture is not {reference}: {why}")),
            Self::Differs { difference: Err(why), .. } => Some(format!("the picture is not {reference}: {why}")),
            Self::Missing => Some(format!("the reference {reference} is missing")),
        }
    }
}
