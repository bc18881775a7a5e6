//! `softlane info`.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use libloading::Library;
use nix::libc::{Dl_info, dladdr};
use softlane::Error;
use softlane_vulkan::{Backend, Config};

use crate::say;

const LOADER: &str = "libvulkan.so.1";

pub fn run() -> Result<(), Error> {
    let config = Config::from_env().and_then(|config| config.check().map(|()| config));
    let config = config.map_err(|cause| Error::new(cause.to_string()))?;
    let available =
        Vec::from_iter(Backend::ALL.into_iter().filter(|backend| backend.is_available()).map(Backend::name));
    let backend = config.backend.unwrap_or_else(Backend::best);
    let row = |name: &str, value: &dyn std::fmt::Display| say(format_args!("{:10}{value}", format!("{name}:")));

    say(concat!("softlane ", env!("CARGO_PKG_VERSION")));
    row("back end", &format!("{backend} (this CPU runs {})", available.join(", ")));
    row("threads", &config.threads());
    match softlane::driver_library() {
        Ok(library) => {
            row("driver", &library.display());
            let manifest = softlane::icd_manifest();
            row(
                "manifest",
                &manifest.map_or_else(|cause| format!("missing: {cause}"), |path| path.display().to_string()),
            );
        }
        Err(cause) => row("driver", &cause),
    }
    row("loader", &loader().unwrap_or_else(|missing| missing));
    Ok(())
}

/// Where programs find the system's Vulkan loader and its version, or else how to get one.
pub fn loader() -> Result<String, String> {
    let missing = |cause: libloading::Error| {
        format!(
            "missing ({cause}). Most Vulkan programs need it: install libvulkan1 (Debian, Ubuntu), \
             vulkan-loader (Fedora), vulkan-icd-loader (Arch) or libvulkan-loader (conda-forge)"
        )
    };
    // SAFETY: the loader is made to be opened like this, and Vulkan gives the function this type. `dladdr` fills its
    // structure for an address inside a library, with a name that lasts as long as the library is open.
    unsafe {
        let library = Library::new(LOADER).map_err(missing)?;
        let get_version = *library
            .get::<unsafe extern "system" fn(&mut u32) -> i32>(b"vkEnumerateInstanceVersion")
            .map_err(missing)?;
        let (mut version, mut place) = (0, MaybeUninit::<Dl_info>::uninit());
        get_version(&mut version);
        let is_placed = dladdr(get_version as _, place.as_mut_ptr()) != 0;
        let path =
            if is_placed { CStr::from_ptr(place.assume_init().dli_fname).to_string_lossy() } else { LOADER.into() };
        Ok(format!("{path} (Vulkan {}.{}.{})", version >> 22, version >> 12 & 0x3ff, version & 0xfff))
    }
}
