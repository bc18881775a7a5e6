//! Finds files, and writes them so that nothing is lost.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;

/// Writes a file in one step: whatever happens, `path` holds either all of its old bytes or all of the new ones.
///
/// A link is followed. A pipe or a device, such as `/dev/stdout`, is written to directly.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = softlane_vulkan::write_atomically(path, bytes);
    written.map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))
}

/// Makes the folders that `path` is to lie in.
pub(crate) fn make_folder_for(path: &Path) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|cause| Error::new(format!("cannot make {}: {cause}", folder.display())))
}

/// Fails if writing `output` would replace one of `inputs`, under any name.
pub fn spare_inputs(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Error> {
    Inputs::from_iter(inputs).spare(output)
}

/// Files that no output may replace.
#[derive(Debug)]
pub struct Inputs(HashMap<Identity, PathBuf>);

/// The device and inode of a file.
type Identity = (u64, u64);

fn identity(path: &Path) -> Option<Identity> {
    fs::metadata(path).ok().filter(Metadata::is_file).map(|metadata| (metadata.dev(), metadata.ino()))
}

impl<P: AsRef<Path>> FromIterator<P> for Inputs {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(paths.into_iter().filter_map(|path| Some((identity(path.as_ref())?, path.as_ref().into()))).collect())
    }
}

impl Inputs {
    /// Fails if `output` is one of them, under any name.
    pub fn spare(&self, output: &Path) -> Result<(), Error> {
        let Some(input) = identity(output).and_then(|identity| self.0.get(&identity)) else { return Ok(()) };
        Err(Error::new(format!("{} would overwrite the input {}", output.display(), input.display())))
    }
}

/// The files that `path` stands for: a file itself, or those below a folder that are `wanted`, sorted by name.
pub(crate) fn find_files(path: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(|cause| {
            let reason = cause.io_error().map_or_else(|| cause.to_string(), ToString::to_string);
            Error::new(format!("cannot read {}: {reason}", cause.path().unwrap_or(path).display()))
        })?;
        if !entry.path().is_dir() && (entry.depth() == 0 || wanted(entry.path())) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
