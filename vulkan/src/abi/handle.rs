//! A handle is the address of a boxed object. An entry point can therefore take `&T`, `&mut T` or `Option<Box<T>>`
//! where C passes a handle; the handles inside structures go through [`Handle`].

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use ash::vk;
use rustc_hash::FxHashSet;
use softlane_device as device;

use super::Result;
use crate::objects;

pub trait Handle: vk::Handle + Copy {
    type Object;

    fn from_pointer(object: *mut Self::Object) -> Self {
        Self::from_raw(object as u64)
    }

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
    Pipeline: Arc<device::Pipeline>,
    PipelineCache: objects::pipeline_cache::PipelineCache,
    PipelineLayout: objects::layout::Layout,
    PrivateDataSlot: objects::private_data::Slot,
    QueryPool: Arc<device::QueryPool>,
    RenderPass: Arc<device::RenderPass>,
    Sampler: Arc<device::Sampler>,
    Semaphore: objects::sync::Semaphore,
    ShaderModule: Arc<device::Module>,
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

/// Allocation callbacks, which are never called.
pub type Allocator = *const std::ffi::c_void;

/// Where the handle of a new object goes.
#[repr(transparent)]
pub struct New<'a, T>(&'a mut MaybeUninit<Box<T>>);

impl<T> New<'_, T> {
    pub fn set(self, object: T) -> Result {
        self.0.write(Box::new(object));
        Ok(())
    }
}

/// Every `vkDestroy` function that has a device.
pub fn destroy<H: Handle>(device: &objects::device::Device, object: Option<Box<H::Object>>, _: Allocator) {
    if let Some(object) = object {
        device.private_data.forget(std::ptr::from_ref(&*object) as u64);
    }
}

/// Owns objects that can be freed one by one, or all at once.
pub struct Pool<H: Handle>(FxHashSet<*mut H::Object>);

impl<H: Handle> Default for Pool<H> {
    fn default() -> Self {
        Self(FxHashSet::default())
    }
}

impl<H: Handle> Pool<H> {
    pub fn allocate(&mut self, device: &objects::device::Device, object: H::Object) -> H {
        let object = Box::into_raw(Box::new(object));
        device.private_data.forget(object as u64);
        self.0.insert(object);
        H::from_pointer(object)
    }

    pub fn members(&self) -> impl Iterator<Item = H> {
        self.0.iter().map(|&object| H::from_pointer(object))
    }

    /// Ignores handles that are not members, such as null.
    pub fn free(&mut self, handle: H) {
        if self.0.remove(&handle.pointer()) {
            // SAFETY: members come from `Box::into_raw`, and this one has just stopped being a member.
            drop(unsafe { Box::from_raw(handle.pointer()) });
        }
    }

    pub fn clear(&mut self) {
        self.members().collect::<Vec<_>>().into_iter().for_each(|handle| self.free(handle));
    }
}

impl<H: Handle> Drop for Pool<H> {
    fn drop(&mut self) {
        self.clear();
    }
}
