use std::fmt;
use std::str::FromStr;

use crate::error::{Error, error};

/// The versions of Vulkan and SPIR-V that a shader is compiled for, named as in SPIRV-Tools: `spv1.3`, `vulkan1.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetEnv {
    name: &'static str,
    pub(super) vulkan_minor: u32,
    pub(super) spirv_minor: u32,
}

const fn target(name: &'static str, vulkan_minor: u32, spirv_minor: u32) -> TargetEnv {
    TargetEnv { name, vulkan_minor, spirv_minor }
}

const TARGETS: [TargetEnv; 13] = [
    target("spv1.0", 0, 0),
    target("spv1.1", 1, 1),
    target("spv1.2", 1, 2),
    target("spv1.3", 1, 3),
    target("spv1.4", 2, 4),
    target("spv1.5", 2, 5),
    target("spv1.6", 3, 6),
    target("vulkan1.0", 0, 0),
    target("vulkan1.1", 1, 3),
    target("vulkan1.1spv1.4", 1, 4),
    target("vulkan1.2", 2, 5),
    TargetEnv::VULKAN_1_3,
    target("vulkan1.4", 4, 6),
];

impl TargetEnv {
    /// What the driver reports.
    pub(super) const VULKAN_1_3: Self = target("vulkan1.3", 3, 6);
}

impl Default for TargetEnv {
    fn default() -> Self {
        TARGETS[0]
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        TARGETS.into_iter().find(|target| target.name == name).ok_or_else(|| {
            error!("unknown target environment `{name}`; choose from {}", TARGETS.map(|target| target.name).join(", "))
        })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
