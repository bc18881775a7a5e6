//! Compares two pictures, or two folders of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use image::ImageFormat;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::page::{Entry, Pictures, Status};
use super::{Difference, Tolerance, heat_map, load_picture, report_page, save_picture};
use crate::files::{Inputs, find_files, make_folder_for};
use crate::{Error, write_file};

/// A comparison of two pictures, or of the pictures with the same paths below two folders.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The reference, or a folder of them.
    pub expected: PathBuf,
    /// The picture to judge, or a folder of them.
    pub actual: PathBuf,
    /// How far apart they may be.
    pub tolerance: Tolerance,
    /// Where to write the heat map. For folders, a folder that gets one for each pair that does not match.
    pub heat_map: Option<PathBuf>,
    /// Where to write an HTML page.
    pub report: Option<PathBuf>,
}

/// What came of one pair.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The path below the folders, or else that of the actual picture.
    pub name: PathBuf,
    /// How its pictures relate.
    pub relation: Relation,
    entry: Option<Entry>,
}

/// How the pictures of a [`Pair`] relate.
#[derive(Clone, Debug)]
pub enum Relation {
    /// Both were read, and have one size.
    Compared(Difference),
    /// One folder lacks this file.
    Missing(PathBuf),
    /// A file cannot be read, or the sizes differ.
    Incomparable(Error),
}

/// The files of one pair.
struct Task {
    name: PathBuf,
    paths: [PathBuf; 2],
    heat_map: Option<PathBuf>,
}

impl Diff {
    /// Compares every pair, in parallel, and writes the outputs. The pairs come sorted by name.
    pub fn run(&self) -> Result<Vec<Pair>, Error> {
        let in_folders = self.has_folders()?;
        let tasks = if in_folders { self.folder_tasks()? } else { vec![self.file_task()] };
        let inputs = Inputs::from_iter(tasks.iter().flat_map(|task| &task.paths));
        tasks.iter().flat_map(|task| &task.heat_map).chain(&self.report).try_for_each(|path| inputs.spare(path))?;

        let pairs: Vec<_> =
            tasks.into_par_iter().map(|task| self.compare(task, in_folders)).collect::<Result<_, _>>()?;
        if let Some(path) = &self.report {
            let title = format!("{} and {}", self.expected.display(), self.actual.display());
            write_file(path, report_page(&title, pairs.iter().flat_map(|pair| &pair.entry)).as_bytes())?;
        }
        Ok(pairs)
    }

    fn has_folders(&self) -> Result<bool, Error> {
        let is_folder = |path: &Path| {
            let metadata = fs::metadata(path);
            metadata.map(|m| m.is_dir()).map_err(|why| Error::new(format!("cannot read {}: {why}", path.display())))
        };
        let (expected, actual) = (self.expected.display(), self.actual.display());
        match (is_folder(&self.expected)?, is_folder(&self.actual)?) {
            (first, second) if first == second => Ok(first),
            _ => Err(Error::new(format!("{expected} and {actual} must be two pictures or two folders"))),
        }
    }

    fn file_task(&self) -> Task {
        let paths = [self.expected.clone(), self.actual.clone()];
        Task { name: self.actual.clone(), paths, heat_map: self.heat_map.clone() }
    }

    fn folder_tasks(&self) -> Result<Vec<Task>, Error> {
        let folders = [&self.expected, &self.actual];
        let mut names = BTreeSet::new();
        for folder in folders {
            // A format that this build cannot read is still a picture, and must not pass unseen.
            let files = find_files(folder, |path| ImageFormat::from_path(path).is_ok())?;
            names.extend(files.iter().filter_map(|path| path.strip_prefix(folder).ok()).map(Path::to_owned));
        }
        if names.is_empty() {
            return Err(Error::new(format!(
                "no picture found in {} or {}",
                folders[0].display(),
                folders[1].display()
            )));
        }
        let task = |name: PathBuf| {
            let is_png = ImageFormat::from_path(&name).is_ok_and(|format| format == ImageFormat::Png);
            let map_name = if is_png { name.clone() } else { name.with_added_extension("png") };
            let heat_map = self.heat_map.as_ref().map(|folder| folder.join(map_name));
            Task { paths: folders.map(|folder| folder.join(&name)), heat_map, name }
        };
        Ok(names.into_iter().map(task).collect())
    }

    fn compare(&self, Task { name, paths, heat_map: map_path }: Task, in_folders: bool) -> Result<Pair, Error> {
        let (expected, actual) = rayon::join(|| load_picture(&paths[0]), || load_picture(&paths[1]));
        let relation = match (&expected, &actual) {
            (Ok(expected), Ok(actual)) => match Difference::between(expected, actual, &self.tolerance) {
                Ok(difference) => {
                    if let Some(path) = map_path.filter(|_| !(in_folders && difference.matches)) {
                        in_folders.then(|| make_folder_for(&path)).transpose()?;
                        save_picture(&heat_map(expected, actual, &self.tolerance)?.into(), &path)?;
                    }
                    Relation::Compared(difference)
                }
                Err(error) => Relation::Incomparable(error),
            },
            (Err(error), _) | (_, Err(error)) => {
                let missing = paths.into_iter().find(|path| !path.exists());
                missing.map_or_else(|| Relation::Incomparable(error.clone()), Relation::Missing)
            }
        };
        let entry = self.report.is_some().then(|| {
            let status = if relation.matches() { Status::Passed } else { Status::Failed };
            let (expected, actual) = (expected.as_ref().ok(), actual.as_ref().ok());
            let pictures = Pictures { expected, actual, tolerance: self.tolerance };
            Entry::new(&name.to_string_lossy(), status, &relation.to_string(), pictures)
        });
        Ok(Pair { name, relation, entry })
    }
}

impl Relation {
    /// Whether both pictures exist and are within the tolerance.
    pub fn matches(&self) -> bool {
        matches!(self, Self::Compared(Difference { matches: true, .. }))
    }

    /// One word for it: `match`, `differ`, `missing` or `error`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Compared(difference) if difference.matches => "match",
            Self::Compared(_) => "differ",
            Self::Missing(_) => "missing",
            Self::Incomparable(_) => "error",
        }
    }
}

impl std::fmt::Display for Relation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Compared(difference) => difference.fmt(f),
            Self::Missing(path) => write!(f, "there is no {}", path.display()),
            Self::Incomparable(error) => error.fmt(f),
        }
    }
}

impl Pair {
    /// Its part of `softlane diff --json`.
    pub fn to_json(&self) -> Value {
        let difference = if let Relation::Compared(difference) = self.relation { Some(difference) } else { None };
        json!({
            "name": self.name.to_string_lossy(),
            "status": self.relation.name(),
            "message": self.relation.to_string(),
            "difference": difference.map(Difference::to_json),
        })
    }
}
