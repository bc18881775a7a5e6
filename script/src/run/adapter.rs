//! The instance and physical device: what the driver offers, and whether that is enough for a script.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::time::Duration;

use ash::vk;
use softlane_check::Inbox;

use super::Driver;
use super::features::{Block, COMMON, COMMON_EXTENSIONS, FLOAT_CONTROLS, Group, ONLY_ON_REQUEST, RARE};
use crate::data::Format;
use crate::error::{Result, VulkanResult, ensure, error};
use crate::model::Requirement;

const NEWEST_VERSION: u32 = vk::make_api_version(0, 1, 4, 0);

/// Part of Vulkan 1.1, whether the driver lists it or not.
const PROPERTIES_2: &str = "VK_KHR_get_physical_device_properties2";

/// The built-in driver shows labels in its findings.
const DEBUG_UTILS: &str = "VK_EXT_debug_utils";

pub struct Adapter {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    instance_extensions: BTreeSet<String>,
    extensions: BTreeSet<String>,
}

impl Adapter {
    /// Opens the driver's first device.
    pub fn open(
        Driver { entry, settings, .. }: &Driver,
        requirements: &[Requirement],
        timeout: Duration,
        inbox: &Inbox,
    ) -> Result<Self> {
        let settings = settings.as_ref().map(|settings| settings(timeout, inbox.clone()));
        // SAFETY: the call has no preconditions.
        let available = unsafe { entry.enumerate_instance_extension_properties(None) };
        let mut instance_extensions = names(&available.or_cannot("list its extensions")?);
        instance_extensions.retain(|name| requirements.contains(&Requirement::Extension(name.clone())));
        instance_extensions.extend(settings.is_some().then(|| DEBUG_UTILS.into()));
        // SAFETY: the call has no preconditions.
        let offered = unsafe { entry.try_enumerate_instance_version() }.or_cannot("tell its version")?;
        // SwiftShader refuses a version that is newer than its own.
        let version = offered.unwrap_or(vk::API_VERSION_1_0).min(NEWEST_VERSION);
        let application = vk::ApplicationInfo::default().application_name(c"softlane").api_version(version);
        let instance = with_c_strings(&instance_extensions, |names| {
            let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(names);
            let p_next = settings.as_deref().map_or(std::ptr::null(), |settings| std::ptr::from_ref(settings).cast());
            let info = vk::InstanceCreateInfo { p_next, ..info };
            // SAFETY: the driver listed these extensions.
            unsafe { entry.create_instance(&info, None) }.or_cannot("create an instance")
        })?;

        let (physical, properties, extensions) = Default::default();
        let mut adapter = Self { instance, physical, properties, instance_extensions, extensions };
        let instance = &adapter.instance;
        // SAFETY: the instance is alive, and the physical device is one of its own.
        unsafe {
            let devices = instance.enumerate_physical_devices().or_cannot("list its devices")?;
            adapter.physical = *devices.first().ok_or_else(|| error!("the driver has no device"))?;
            adapter.properties = instance.get_physical_device_properties(adapter.physical);
            let extensions = instance.enumerate_device_extension_properties(adapter.physical);
            adapter.extensions = names(&extensions.or_cannot("list its extensions")?);
        }
        ensure!(adapter.properties.api_version >= vk::API_VERSION_1_1, "scripts need a driver for Vulkan 1.1 or later");
        Ok(adapter)
    }

    /// Describes the requirement if the driver does not meet it.
    pub fn lacks(&self, requirement: &Requirement) -> Option<String> {
        let subgroups = || self.extended_properties::<vk::PhysicalDeviceSubgroupProperties>();
        let (is_met, description) = match requirement {
            Requirement::Feature(name) => (self.has_feature(name), name.clone()),
            Requirement::Extension(name) => {
                let is_listed = self.extensions.contains(name) || self.instance_extensions.contains(name);
                (is_listed || name == PROPERTIES_2, name.clone())
            }
            &Requirement::Version(version) => (
                self.properties.api_version >= version,
                format!("Vulkan {}.{}", vk::api_version_major(version), vk::api_version_minor(version)),
            ),
            &Requirement::SubgroupOperations(kind) => {
                (subgroups().supported_operations.contains(kind), format!("{kind:?} subgroup operations"))
            }
            &Requirement::SubgroupStages(stage) => {
                (subgroups().supported_stages.contains(stage), format!("subgroup operations in {stage:?} shaders"))
            }
            Requirement::Attachment(format) => {
                let attachment =
                    vk::FormatFeatureFlags::COLOR_ATTACHMENT | vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT;
                (self.format(format).optimal_tiling_features.intersects(attachment), format!("{format} attachments"))
            }
        };
        (!is_met).then_some(description)
    }

    fn has_feature(&self, name: &str) -> bool {
        COMMON.iter().chain(RARE).chain([&FLOAT_CONTROLS]).any(|group| {
            let index = group.members().position(|member| member == name);
            index.is_some_and(|index| self.query(group).is_some_and(|block| block.members[index] != vk::FALSE))
        })
    }

    /// The driver's values for a group, if it knows the structure.
    fn query(&self, group: &Group) -> Option<Block> {
        if !group.extension.is_empty() && !self.extensions.contains(group.extension) {
            return None;
        }
        let mut block = group.block();
        let pointer = &raw mut block;
        // SAFETY: a `Block` starts like the structure that its type names, and is at least as large.
        unsafe {
            if group.structure_type == FLOAT_CONTROLS.structure_type {
                let mut properties = vk::PhysicalDeviceProperties2 { p_next: pointer.cast(), ..Default::default() };
                self.instance.get_physical_device_properties2(self.physical, &mut properties);
            } else if group.structure_type == vk::StructureType::PHYSICAL_DEVICE_FEATURES_2 {
                self.instance.get_physical_device_features2(self.physical, &mut *pointer.cast());
            } else {
                let mut features = vk::PhysicalDeviceFeatures2 { p_next: pointer.cast(), ..Default::default() };
                self.instance.get_physical_device_features2(self.physical, &mut features);
            }
        }
        Some(block)
    }

    pub fn debug_utils(&self, device: &ash::Device) -> Option<ash::ext::debug_utils::Device> {
        self.instance_extensions
            .contains(DEBUG_UTILS)
            .then(|| ash::ext::debug_utils::Device::new(&self.instance, device))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }

    pub fn extended_properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut extension = T::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut extension);
        // SAFETY: the physical device is alive, and the chain is well formed.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut properties) };
        extension
    }

    pub fn format(&self, format: &Format) -> vk::FormatProperties {
        // SAFETY: the physical device is alive, and the format is a core one.
        unsafe { self.instance.get_physical_device_format_properties(self.physical, format.raw) }
    }

    /// The first of the `allowed` memory types that has `flags`.
    pub fn memory_type(&self, allowed: u32, flags: vk::MemoryPropertyFlags) -> Result<u32> {
        // SAFETY: the physical device is alive.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let fits = |&i: &u32| allowed >> i & 1 == 1 && memory.memory_types[i as usize].property_flags.contains(flags);
        (0..memory.memory_type_count).find(fits).ok_or_else(|| error!("the driver has no {flags:?} memory"))
    }

    pub fn queue_family(&self) -> Result<u32> {
        // SAFETY: the physical device is alive.
        let families = unsafe { self.instance.get_physical_device_queue_family_properties(self.physical) };
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let index = families.iter().position(|family| family.queue_flags.contains(needed));
        index.map(|index| index as u32).ok_or_else(|| error!("the driver has no queue for graphics and compute"))
    }

    /// Creates a device with one queue, the script's requirements, and whichever common features the driver has.
    pub fn create_device(&self, queue_family: u32, requirements: &[Requirement]) -> Result<ash::Device> {
        let required = |name: &str| {
            let is_named =
                |r: &Requirement| matches!(r, Requirement::Feature(n) | Requirement::Extension(n) if n == name);
            requirements.iter().any(is_named)
        };
        let rare = RARE.iter().filter(|group| required(group.extension) || group.members().any(required));
        let groups: Vec<_> = COMMON.iter().chain(rare).collect();
        let mut extensions = self.extensions.clone();
        extensions.retain(|name| {
            required(name) || COMMON_EXTENSIONS.contains(&name.as_str()) || groups.iter().any(|g| g.extension == name)
        });

        let mut blocks = Vec::new();
        for (group, mut block) in groups.iter().filter_map(|group| Some((group, self.query(group)?))) {
            let members = group.members().zip(&mut block.members);
            members.filter(|(name, _)| ONLY_ON_REQUEST.contains(name) && !required(name)).for_each(|(_, on)| *on = 0);
            blocks.push(block);
        }
        let chain = blocks.iter_mut().rfold(std::ptr::null_mut(), |next, block| {
            block.next = next;
            std::ptr::from_mut(block).cast()
        });

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        with_c_strings(&extensions, |names| {
            let info = vk::DeviceCreateInfo { p_next: chain, ..Default::default() };
            let info = info.queue_create_infos(&queues).enabled_extension_names(names);
            // SAFETY: the chain points into `blocks`, and holds only what the driver reported.
            unsafe { self.instance.create_device(self.physical, &info, None) }.or_cannot("create a device")
        })
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        // SAFETY: the `Gpu` that owns an adapter destroys its device first.
        unsafe { self.instance.destroy_instance(None) }
    }
}

fn names(extensions: &[vk::ExtensionProperties]) -> BTreeSet<String> {
    extensions
        .iter()
        .filter_map(|extension| Some(extension.extension_name_as_c_str().ok()?.to_str().ok()?.into()))
        .collect()
}

fn with_c_strings<T>(names: &BTreeSet<String>, call: impl FnOnce(&[*const std::ffi::c_char]) -> T) -> T {
    let strings: Vec<_> = names.iter().filter_map(|name| CString::new(name.as_str()).ok()).collect();
    call(&strings.iter().map(|string| string.as_ptr()).collect::<Vec<_>>())
}
