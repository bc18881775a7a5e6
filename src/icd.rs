//! The driver's library, and the manifest through which the Vulkan loader finds it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Error, write_file};

const API_VERSION: &str = "1.3.0";

/// Finds the driver that belongs to the running executable: in a package's `lib/softlane`, or in Cargo's build folder.
pub fn driver_library() -> Result<PathBuf, Error> {
    let executable = executable()?;
    let name = format!("{DLL_PREFIX}vulkan_softlane{DLL_SUFFIX}");
    let folder = executable.with_file_name("");
    // `cargo run` and `cargo test` leave a fresh library only in `deps`.
    let candidates =
        [folder.with_file_name("lib/softlane"), folder.join("deps"), folder].map(|place| place.join(&name));
    let trusted = candidates.into_iter().filter(|path| is_trusted(path));
    let existing = trusted.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    existing.max_by_key(|(modified, _)| *modified).map(|(_, path)| path).ok_or_else(|| {
        Error::new(format!(
            "{name} is missing beside {}. `cargo install` brings only the command. The driver comes with softlane's \
             tarball, .deb and Python wheel, and with `cargo build --release` in its repository",
            executable.display()
        ))
    })
}

/// The path of a manifest for [`driver_library`].
pub fn icd_manifest() -> Result<PathBuf, Error> {
    let library = driver_library()?;
    let name = "softlane_icd.json";
    if library.with_file_name("").ends_with("lib/softlane") {
        // A package has its own, which names the library by a relative path.
        let packaged = library.with_file_name(name);
        if is_trusted(&packaged) {
            return Ok(packaged);
        }
    }
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": library.to_string_lossy(), "api_version": API_VERSION },
    });
    let text = format!("{manifest:#}\n");

    let beside = executable()?.with_file_name(name);
    let Err(cause) = update(&beside, &text) else { return Ok(beside) };
    // A build folder may be read-only, and one user may have several.
    let name = format!("softlane/icd-{:016x}.json", BuildHasherDefault::<DefaultHasher>::new().hash_one(&library));
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    cache.map(|folder| folder.join(name)).filter(|path| update(path, &text).is_ok()).ok_or(cause)
}

fn executable() -> Result<PathBuf, Error> {
    env::current_exe().map_err(|cause| Error::new(format!("cannot find the executable: {cause}")))
}

/// Whether a file and its folder belong to this user, to root or to the executable's owner. In a shared folder such as
/// `/tmp`, anyone else could have put them there.
fn is_trusted(path: &Path) -> bool {
    let owner = |path: &Path| path.metadata().map(|metadata| metadata.uid()).ok();
    let trusted = [Some(0), owner(Path::new("/proc/self")), owner(Path::new("/proc/self/exe"))];
    let link = path.symlink_metadata().map(|metadata| metadata.uid()).ok();
    [link, owner(path), owner(&path.with_file_name(""))].iter().all(|owner| owner.is_some() && trusted.contains(owner))
}

fn update(path: &Path, text: &str) -> Result<(), Error> {
    if !fs::read_to_string(path).is_ok_and(|old| old == text) {
        // If this fails, so does the write, with the cause.
        let _ = fs::create_dir_all(path.with_file_name(""));
        write_file(path, text.as_bytes())?;
    }
    is_trusted(path).then_some(()).ok_or_else(|| Error::new(format!("{} belongs to another user", path.display())))
}
