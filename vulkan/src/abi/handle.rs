//! A handle is the address of its object. An entry point can therefore take `&T`, `&mut T` or `Option<Owned<T>>`
//! where C passes a handle; the handles inside structures go through [`Handle`].

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use ash::vk;
use softlane_device as device;

use crate::{objects, present};

pub trait Handle: vk::Handle + Copy {
    type Object;

    fn pointer(self) -> *mut Self::Object {
        self.as_raw() as *mut Self::Object
    }

    unsafe fn object<'a>(self) -> &'a Self::Object {
        self.optional().expect("a required handle is null")
    }

    unsafe fn object_mut<'a>(self) -> &'a mut Self::Object {
        self.pointer().as_mut().expect("a required handle is null")
    }

    unsafe fn optional<'a>(self) -> Option<&'a Self::Object> {
        self.pointer().as_ref()
    }
}

macro_rules! handles {
    ($($handle:ident: $object:ty,)*) => {
        $(impl Handle for vk::$handle {
            type Object = $object;
        })*
    };
}

handles! {
    Buffer: device::Buffer,
    BufferView: Arc<device::BufferView>,
    CommandBuffer: objects::command_buffer::CommandBuffer,
    CommandPool: objects::command_buffer::CommandPool,
    DebugUtilsMessengerEXT: Arc<objects::debug_utils::Messenger>,
    DescriptorPool: objects::descriptor_set::DescriptorPool,
    DescriptorSet: Arc<device::DescriptorSet>,
    DescriptorSetLayout: Arc<device::SetLayout>,
    DescriptorUpdateTemplate: objects::descriptor_update::Template,
    DeviceMemory: Arc<device::Memory>,
    Event: Arc<device::Flag>,
    Fence: Arc<device::Flag>,
    Framebuffer: objects::render_pass::Framebuffer,
    Image: device::Image,
    ImageView: Arc<device::ImageView>,
    Pipeline: objects::pipeline::Pipeline,
    PipelineCache: objects::pipeline_cache::PipelineCache,
    PipelineLayout: objects::layout::Layout,
    PrivateDataSlot: objects::private_data::Slot,
    QueryPool: Arc<device::QueryPool>,
    RenderPass: Arc<device::RenderPass>,
    Sampler: Arc<device::Sampler>,
    SamplerYcbcrConversion: device::texel::Conversion,
    Semaphore: objects::sync::Semaphore,
    ShaderModule: Arc<device::Module>,
    SurfaceKHR: present::surface::Surface,
    SwapchainKHR: present::swapchain::Swapchain,
}

/// An object whose first word belongs to the loader.
#[repr(C)]
pub struct Dispatchable<T> {
    loader_data: std::cell::UnsafeCell<usize>,
    object: T,
}

impl<T> Dispatchable<T> {
    pub fn new(object: T) -> Self {
        const ICD_LOADER_MAGIC: usize = 0x01CD_C0DE;
        Self { loader_data: ICD_LOADER_MAGIC.into(), object }
    }
}

impl<T> Deref for Dispatchable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T> DerefMut for Dispatchable<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.object
    }
}
