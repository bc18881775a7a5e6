//! The manifest through which the Vulkan loader finds the driver.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use crate::Error;

const API_VERSION: &str = "1.3.0";

/// Writes a manifest for the driver library beside the running executable, and returns its path.
pub fn icd_manifest() -> Result<PathBuf, Error> {
    let executable = env::current_exe().map_err(|cause| Error::new(format!("cannot find the executable: {cause}")))?;
    let library = find_library(&executable)?;
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": library.to_string_lossy(), "api_version": API_VERSION },
    });
    let text = format!("{manifest:#}\n");

    let beside = executable.with_file_name("softlane_icd.json");
    let Err(cause) = write(&beside, &text) else { return Ok(beside) };
    // An installation may be read-only, and one user may have several.
    let name = format!("softlane/icd-{:016x}.json", BuildHasherDefault::<DefaultHasher>::new().hash_one(&library));
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let cached = cache.map(|folder| folder.join(name)).filter(|path| write(path, &text).is_ok());
    cached.ok_or_else(|| Error::new(format!("cannot write {}: {cause}", beside.display())))
}

fn find_library(executable: &Path) -> Result<PathBuf, Error> {
    let name = format!("{DLL_PREFIX}vulkan_softlane{DLL_SUFFIX}");
    let beside = executable.with_file_name(&name);
    // `cargo run` and `cargo test` leave a fresh library only in `deps`.
    let candidates = [executable.with_file_name("deps").join(&name), beside.clone()];
    let existing = candidates.into_iter().filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    let newest = existing.max_by_key(|(modified, _)| *modified).map(|(_, path)| path);
    newest.ok_or_else(|| Error::new(format!("{} is missing; `cargo build --release` makes it", beside.display())))
}

/// Replaces the file in one step, since a loader may be reading it.
fn write(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::create_dir_all(path.with_file_name(""))?;
    let draft = path.with_extension(process::id().to_string());
    fs::write(&draft, text).and_then(|()| fs::rename(&draft, path))
}
