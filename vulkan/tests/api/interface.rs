use std::collections::BTreeSet;
use std::ffi::CStr;

use ash::vk;

use crate::harness::{Gpu, RGBA8, entry, own};

#[test]
fn a_device_has_the_functions_of_its_version_and_of_its_enabled_extensions() {
    let gpu = Gpu::new();
    let has = |name: &CStr| unsafe { gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()) }.is_some();
    let check = |name: &CStr| {
        assert!(has(name), "{name:?}");
        std::ptr::null()
    };
    ash::DeviceFnV1_0::load(check);
    ash::DeviceFnV1_1::load(check);
    ash::DeviceFnV1_2::load(check);
    ash::DeviceFnV1_3::load(check);
    ash::ext::extended_dynamic_state2::DeviceFn::load(check);
    ash::khr::push_descriptor::DeviceFn::load(check);
    for name in [c"vkCmdBeginRenderingKHR", c"vkCmdDrawEXT", c"vkCmdSetLogicOp", c"vkCreateInstance", c"vkNothing", c""]
    {
        assert!(!has(name), "{name:?}");
    }
}

#[test]
fn maintenance5_hides_the_functions_of_later_versions() {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let extensions = [ash::khr::dynamic_rendering::NAME.as_ptr(), ash::khr::maintenance5::NAME.as_ptr()];
    let mut feature = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
    unsafe {
        let instance =
            entry().create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let device = instance.create_device(physical, &info.push_next(&mut feature), None).unwrap();
        let has = |name: &CStr| instance.get_device_proc_addr(device.handle(), name.as_ptr()).is_some();
        assert_eq!(
            [c"vkWaitSemaphores", c"vkCmdBeginRenderingKHR", c"vkCmdBeginRendering"].map(has),
            [true, true, false]
        );
        device.destroy_device(None);
        instance.destroy_instance(None);
    }
}

#[test]
fn an_unknown_tiling_is_not_supported() {
    let gpu = Gpu::new();
    let info = vk::PhysicalDeviceImageFormatInfo2::default().ty(vk::ImageType::TYPE_2D).format(RGBA8);
    let info = info.usage(vk::ImageUsageFlags::SAMPLED).tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT);
    let answer = unsafe {
        gpu.instance.get_physical_device_image_format_properties2(gpu.physical, &info, &mut Default::default())
    };
    assert_eq!(answer, Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED));
}

#[test]
fn what_is_not_reported_is_refused() {
    let gpu = Gpu::new();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let refusal = |info| unsafe { gpu.instance.create_device(gpu.physical, &info, None) }.err();
    let mut protected = vk::PhysicalDeviceVulkan11Features::default().protected_memory(true);
    assert_eq!(refusal(info.push_next(&mut protected)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    let extensions = [c"VK_KHR_video_queue".as_ptr()];
    assert_eq!(refusal(info.enabled_extension_names(&extensions)), Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT));
}

#[test]
fn a_short_array_is_filled_and_called_incomplete() {
    let gpu = Gpu::new();
    let (mut count, mut extensions) = (2, [vk::ExtensionProperties::default(); 3]);
    let enumerate = gpu.instance.fp_v1_0().enumerate_device_extension_properties;
    let status = unsafe { enumerate(gpu.physical, std::ptr::null(), &mut count, extensions.as_mut_ptr()) };
    assert_eq!((status, count), (vk::Result::INCOMPLETE, 2));
    assert_eq!(extensions.map(|extension| extension.spec_version > 0), [true, true, false]);
}

#[test]
fn private_data_ends_with_its_object() {
    let gpu = Gpu::new();
    let [slot, other] =
        [(); 2].map(|()| own!(gpu, create_private_data_slot, destroy_private_data_slot, Default::default()));
    for _ in 0..4 {
        unsafe {
            let event = gpu.create_event(&Default::default(), None).unwrap();
            assert_eq!(gpu.get_private_data(event, slot), 0);
            gpu.set_private_data(event, slot, 5).unwrap();
            assert_eq!([slot, other].map(|slot| gpu.get_private_data(event, slot)), [5, 0]);
            gpu.destroy_event(event, None);
        }
    }
}

#[test]
fn the_manual_lists_exactly_the_device_extensions() {
    let gpu = Gpu::new();
    let reported = unsafe { gpu.instance.enumerate_device_extension_properties(gpu.physical) }.unwrap();
    let reported = reported.iter().map(|extension| extension.extension_name_as_c_str().unwrap().to_str().unwrap());
    assert_eq!(BTreeSet::from_iter(reported), BTreeSet::from_iter(listed_under("Device extensions")));
}

#[test]
fn the_manual_lists_exactly_the_core_features_that_are_off() {
    let gpu = Gpu::new();
    let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
    unsafe { gpu.instance.get_physical_device_features2(gpu.physical, &mut all) };
    let reported = format!("{:#?}", ({ all.features }, v11, v12, v13));
    let off = reported.lines().filter_map(|line| line.trim().strip_suffix(": 0,"));
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    assert_eq!(
        BTreeSet::from_iter(off.map(letters)),
        listed_under("Core features that are off").map(letters).collect()
    );
}

fn listed_under(heading: &str) -> impl Iterator<Item = &'static str> {
    let manual = include_str!("../../../docs/vulkan.md");
    manual.split("\n## ").find(|section| section.starts_with(heading)).unwrap().split('`').skip(1).step_by(2)
}

#[test]
fn an_image_may_have_the_usages_of_its_views_and_no_others() {
    use vk::{Format, ImageCreateFlags as Flags, ImageUsageFlags as Usage};

    let gpu = Gpu::new();
    let is_supported = |format, flags, usage, stencil_usage: Option<Usage>| {
        let info = vk::PhysicalDeviceImageFormatInfo2::default().ty(vk::ImageType::TYPE_2D).format(format);
        let info = info.flags(flags).usage(usage);
        let mut stencil = stencil_usage.map(|usage| vk::ImageStencilUsageCreateInfo::default().stencil_usage(usage));
        let (info, mut answer) = (stencil.as_mut().map_or(info, |stencil| info.push_next(stencil)), Default::default());
        unsafe { gpu.instance.get_physical_device_image_format_properties2(gpu.physical, &info, &mut answer) }.is_ok()
    };
    let (plain, extended) = (Flags::empty(), Flags::MUTABLE_FORMAT | Flags::EXTENDED_USAGE);
    assert!(!is_supported(Format::R8G8B8A8_SRGB, plain, Usage::STORAGE, None));
    assert!(is_supported(Format::R8G8B8A8_SRGB, extended, Usage::STORAGE, None));
    assert!(!is_supported(Format::R8G8B8A8_SRGB, extended, Usage::DEPTH_STENCIL_ATTACHMENT, None));
    assert!(is_supported(Format::D32_SFLOAT_S8_UINT, plain, Usage::SAMPLED, Some(Usage::INPUT_ATTACHMENT)));
    assert!(!is_supported(Format::D32_SFLOAT_S8_UINT, plain, Usage::SAMPLED, Some(Usage::STORAGE)));
}
