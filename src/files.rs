//! Writes files so that nothing is lost.

use std::path::Path;

use same_file::is_same_file;

use crate::Error;

/// Writes a file in one step: whatever happens, `path` holds either all of its old bytes or all of the new ones.
///
/// A link is followed. A pipe or a device, such as `/dev/stdout`, is written to directly.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = softlane_vulkan::write_atomically(path, bytes);
    written.map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))
}

/// Fails if writing `output` would replace one of `inputs`, under any name.
pub fn spare_inputs(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Error> {
    // Comparing opens both files, which would wait for ever on a pipe.
    if !output.is_file() {
        return Ok(());
    }
    let is_same = |input: &Path| input.is_file() && is_same_file(output, input).unwrap_or(false);
    let Some(input) = inputs.into_iter().find(|input| is_same(input.as_ref())) else { return Ok(()) };
    Err(Error::new(format!("{} would overwrite the input {}", output.display(), input.as_ref().display())))
}
