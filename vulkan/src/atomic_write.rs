use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::Path;

/// Writes a file in one step, so that a failure leaves its old bytes. A pipe or a device is written to directly.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() => {
            fs::canonicalize(path).and_then(|real| replace(&real, bytes, old.permissions().into()))
        }
        Ok(_) => fs::write(path, bytes),
        Err(_) => replace(path, bytes, None),
    }
}

fn replace(path: &Path, bytes: &[u8], old: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new().prefix(".softlane-").make_in(folder, |name| File::create_new(name))?;
    draft.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = old {
        draft.as_file().set_permissions(permissions)?;
        // The new bytes must be on the disk before the old ones go.
        draft.as_file().sync_data()?;
    }
    draft.persist(path)?;
    Ok(())
}
