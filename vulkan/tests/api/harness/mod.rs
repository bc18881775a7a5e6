//! A device with every feature, whose objects last as long as it does. Images are always in the general layout.

mod pipelines;
mod resources;

use std::cell::RefCell;
use std::ops::Deref;

use ash::{ext, khr, vk};
pub use pipelines::{Graphics, compile};
pub use resources::{Buffer, Image, RGBA8, area, image_2d, usage};
use vulkan_softlane::{Config, InstanceConfig};

const EXTENSIONS: &[&std::ffi::CStr] = &[
    ext::color_write_enable::NAME,
    ext::conditional_rendering::NAME,
    ext::custom_border_color::NAME,
    ext::depth_clip_control::NAME,
    ext::depth_clip_enable::NAME,
    ext::extended_dynamic_state2::NAME,
    ext::graphics_pipeline_library::NAME,
    ext::line_rasterization::NAME,
    ext::multi_draw::NAME,
    ext::non_seamless_cube_map::NAME,
    ext::primitives_generated_query::NAME,
    ext::provoking_vertex::NAME,
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_atomic_float2::NAME,
    ext::shader_stencil_export::NAME,
    ext::transform_feedback::NAME,
    ext::vertex_attribute_divisor::NAME,
    khr::pipeline_library::NAME,
    khr::calibrated_timestamps::NAME,
    khr::external_memory_fd::NAME,
    khr::external_semaphore_fd::NAME,
    khr::maintenance5::NAME,
    khr::map_memory2::NAME,
    khr::push_descriptor::NAME,
    khr::swapchain::NAME,
];

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub queue: vk::Queue,
    device: ash::Device,
    callbacks: Option<vk::AllocationCallbacks<'static>>,
    cleanups: RefCell<Vec<Cleanup>>,
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

/// Makes an object with one function, and has the device destroy it with another.
macro_rules! own {
    ($gpu:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let object = unsafe { $gpu.$create(&$info, None) }.unwrap();
        $gpu.on_drop(move |device| unsafe { device.$destroy(object, None) });
        object
    }};
}

pub(crate) use own;

pub fn entry() -> ash::Entry {
    if std::env::var_os("SOFTLANE_TEST_LOADER").is_none() {
        return vulkan_softlane::entry();
    }
    unsafe {
        let loader = Box::leak(Box::new(libloading::Library::new("libvulkan.so.1").unwrap()));
        let get_instance_proc_addr = *loader.get(b"vkGetInstanceProcAddr").unwrap();
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr })
    }
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(None, None)
    }

    /// Only softlane's own driver heeds the configuration. The callbacks go to the instance.
    pub fn with(config: Option<Config>, callbacks: Option<vk::AllocationCallbacks<'static>>) -> Self {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let extensions = unsafe { entry().enumerate_instance_extension_properties(None) }.unwrap();
        let extensions = Vec::from_iter(extensions.iter().map(|extension| extension.extension_name.as_ptr()));
        let info = info.enabled_extension_names(&extensions);
        let mut config = config.map(InstanceConfig::new);
        let info = config.as_mut().map_or(info, |config| info.push_next(config));
        let instance = unsafe { entry().create_instance(&info, callbacks.as_ref()) }.unwrap();
        let physical = unsafe { instance.enumerate_physical_devices() }.unwrap()[0];

        let mut features = vk::PhysicalDeviceFeatures2::default();
        macro_rules! ask_for {
            ($($structure:ident)*) => {$(
                let mut structure = vk::$structure::default();
                features = features.push_next(&mut structure);
            )*};
        }
        ask_for! {
            PhysicalDeviceVulkan11Features PhysicalDeviceVulkan12Features PhysicalDeviceVulkan13Features
            PhysicalDeviceConditionalRenderingFeaturesEXT PhysicalDeviceCustomBorderColorFeaturesEXT
            PhysicalDeviceDepthClipControlFeaturesEXT PhysicalDeviceDepthClipEnableFeaturesEXT
            PhysicalDeviceExtendedDynamicState2FeaturesEXT PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT
            PhysicalDeviceLineRasterizationFeaturesKHR PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT
            PhysicalDeviceProvokingVertexFeaturesEXT PhysicalDeviceRobustness2FeaturesEXT
            PhysicalDeviceShaderAtomicFloatFeaturesEXT PhysicalDeviceShaderAtomicFloat2FeaturesEXT
            PhysicalDeviceTransformFeedbackFeaturesEXT PhysicalDeviceVertexAttributeDivisorFeaturesKHR
            PhysicalDeviceColorWriteEnableFeaturesEXT PhysicalDeviceMultiDrawFeaturesEXT
            PhysicalDeviceNonSeamlessCubeMapFeaturesEXT
        }
        unsafe { instance.get_physical_device_features2(physical, &mut features) };

        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = Vec::from_iter(EXTENSIONS.iter().map(|name| name.as_ptr()));
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let device = unsafe { instance.create_device(physical, &info.push_next(&mut features), None) }.unwrap();
        Self {
            instance,
            physical,
            queue: unsafe { device.get_device_queue(0, 0) },
            device,
            callbacks,
            cleanups: RefCell::default(),
        }
    }

    pub fn on_drop(&self, cleanup: impl FnOnce(&ash::Device) + 'static) {
        self.cleanups.borrow_mut().push(Box::new(cleanup));
    }

    /// Gives the inheritance of a secondary command buffer, or none for a primary one.
    pub fn record(
        &self,
        inheritance: Option<&vk::CommandBufferInheritanceInfo>,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let pool = own!(self, create_command_pool, destroy_command_pool, vk::CommandPoolCreateInfo::default());
        let mut info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let mut begin = vk::CommandBufferBeginInfo::default();
        if let Some(inheritance) = inheritance {
            info.level = vk::CommandBufferLevel::SECONDARY;
            begin = begin.inheritance_info(inheritance).flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        }
        unsafe {
            let cmd = self.allocate_command_buffers(&info).unwrap()[0];
            self.begin_command_buffer(cmd, &begin).unwrap();
            commands(cmd);
            if inheritance.is_none() {
                self.barrier(cmd);
            }
            self.end_command_buffer(cmd).unwrap();
            cmd
        }
    }

    pub fn submit(&self, cmd: vk::CommandBuffer) {
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(cmd)];
        let batch = vk::SubmitInfo2::default().command_buffer_infos(&buffers);
        unsafe { self.queue_submit2(self.queue, &[batch], vk::Fence::null()) }.unwrap();
    }

    pub fn finish(&self, cmd: vk::CommandBuffer) {
        self.submit(cmd);
        unsafe { self.queue_wait_idle(self.queue) }.unwrap();
    }

    pub fn run(&self, commands: impl FnOnce(vk::CommandBuffer)) {
        self.finish(self.record(None, commands));
    }

    pub fn barrier(&self, cmd: vk::CommandBuffer) {
        let stages = vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST;
        let access = vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE;
        let before = vk::MemoryBarrier2::default().src_stage_mask(stages).src_access_mask(access);
        let barriers = [before.dst_stage_mask(stages).dst_access_mask(access)];
        unsafe { self.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().memory_barriers(&barriers)) };
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(&self.device));
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(self.callbacks.as_ref());
        }
    }
}
