//! Opens a Vulkan driver without the loader.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use libloading::Library;
use softlane_check::Inbox;

use crate::error::{Result, VulkanResult, error};
use crate::parse::read_text;

/// The newest version of the loader's interface in which a driver needs nothing from the loader.
const ICD_INTERFACE_VERSION: u32 = 5;

/// A Vulkan implementation that scripts can run on.
#[derive(Clone)]
pub struct Driver {
    pub(super) entry: ash::Entry,
    pub(super) is_builtin: bool,
    pub(super) settings: Option<Arc<Settings>>,
}

/// Makes what is chained to the create info of a script's instance, from its time limit and the inbox for its findings.
type Settings = dyn Fn(Duration, Inbox) -> Box<dyn vk::ExtendsInstanceCreateInfo> + Send + Sync;

impl Driver {
    /// softlane's own driver. Two things are assumed of it alone: that `vkDestroyDevice` stops running work, and that
    /// it cannot use a format which it does not report.
    pub fn builtin<T: vk::ExtendsInstanceCreateInfo + 'static>(
        entry: ash::Entry,
        settings: impl Fn(Duration, Inbox) -> T + Send + Sync + 'static,
    ) -> Self {
        Self { entry, is_builtin: true, settings: Some(Arc::new(move |limit, inbox| Box::new(settings(limit, inbox)))) }
    }

    /// Loads the library that an ICD manifest names. It stays loaded.
    pub fn from_manifest(manifest: &Path) -> Result<Self> {
        let path = library_path(manifest)?;
        // SAFETY: the user chose this library as a Vulkan driver, so its initializers are trusted.
        let library = unsafe { Library::new(&path) }.map_err(|cause| error!("cannot load the driver: {cause}"))?;
        let library = Box::leak(Box::new(library));

        type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
        // SAFETY: the loader's interface gives these symbols these types, and the library is never unloaded.
        unsafe {
            if let Ok(negotiate) = library.get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion") {
                negotiate(&mut { ICD_INTERFACE_VERSION }).result().or_cannot("agree on an interface version")?;
            }
            let symbol = library.get(b"vk_icdGetInstanceProcAddr").or_else(|_| library.get(b"vkGetInstanceProcAddr"));
            let get_instance_proc_addr = *symbol.map_err(|_| error!("{} is not a Vulkan driver", path.display()))?;
            let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
            Ok(Self { entry, is_builtin: false, settings: None })
        }
    }
}

fn library_path(manifest: &Path) -> Result<PathBuf> {
    let not_a_manifest = |cause: String| error!("{} is not a driver manifest: {cause}", manifest.display());
    let json: serde_json::Value =
        serde_json::from_str(&read_text(manifest)?).map_err(|cause| not_a_manifest(cause.to_string()))?;
    let path = json["ICD"]["library_path"].as_str().ok_or_else(|| not_a_manifest("it has no library_path".into()))?;
    // A bare name is left to the system's search; any other path is relative to the manifest.
    Ok(if path.contains('/') { manifest.with_file_name("").join(path) } else { path.into() })
}
