//! How a device's objects begin and end: alone, or in a pool.

use ash::vk;
use rustc_hash::FxHashMap;

use super::{Allocator, Callbacks, Handle, Out, Owned, Result};
use crate::objects::device::Device;

/// Gives an object its handle, which may have been that of a pool's member before.
pub unsafe fn adopt<T>(device: &Device, allocator: Allocator, object: T) -> Result<Owned<T>> {
    let object = allocator.place(vk::SystemAllocationScope::OBJECT, object)?;
    device.private_data.forget(object.handle());
    Ok(object)
}

/// The end of every function that creates one object.
pub unsafe fn create<T>(device: &Device, object: Result<T>, callbacks: Callbacks, out: Out<Owned<T>>) -> Result {
    out.write(adopt(device, device.allocator.or_given(callbacks), object?)?);
    Ok(())
}

/// Every `vkDestroy` function that has a device.
pub fn destroy<H: Handle>(device: &Device, object: Option<Owned<H::Object>>, _: Callbacks) {
    if let Some(object) = object {
        device.private_data.forget(object.handle());
    }
}

/// Owns objects that can be freed one by one, or all at once.
pub struct Pool<H: Handle>(FxHashMap<u64, Owned<H::Object>>);

impl<H: Handle> Default for Pool<H> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<H: Handle> Pool<H> {
    /// Adds all the objects to a pool, with its allocator; or else none, and leaves every handle null.
    pub unsafe fn allocate(
        device: &Device,
        pool: impl Handle<Object = Self>,
        objects: impl ExactSizeIterator<Item = H::Object>,
        out: *mut H,
    ) -> Result {
        out.write_bytes(0, objects.len());
        let objects = objects.map(|object| adopt(device, Allocator::of(pool.pointer()), object));
        for (index, object) in objects.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
            out.add(index).write(H::from_raw(object.handle()));
            pool.object_mut().0.insert(object.handle(), object);
        }
        Ok(())
    }

    pub fn members(&self) -> impl Iterator<Item = H> {
        self.0.keys().map(|&handle| H::from_raw(handle))
    }

    /// Ignores handles that are not members, such as null.
    pub fn free(&mut self, handle: H) {
        self.0.remove(&handle.as_raw());
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
