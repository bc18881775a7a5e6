//! The memory behind handles, which comes from the application's callbacks if it has any.

use std::alloc::{self, Layout};
use std::ops::Deref;
use std::ptr::NonNull;

use ash::vk::{self, SystemAllocationScope as Scope};

use super::Result;

/// The `pAllocator` of a function.
pub type Callbacks<'a> = Option<&'a vk::AllocationCallbacks<'static>>;

/// The default one is Rust's.
#[derive(Clone, Copy, Default)]
pub struct Allocator {
    user_data: usize,
    allocate: vk::PFN_vkAllocationFunction,
    free: vk::PFN_vkFreeFunction,
}

/// The object is first, so that a handle points to both.
#[repr(C)]
struct Allocation<T> {
    object: T,
    allocator: Allocator,
}

/// Like a `Box`, and passed in C as the object's handle.
#[repr(transparent)]
pub struct Owned<T>(NonNull<Allocation<T>>);

impl Allocator {
    /// The most specific allocator: the callbacks, or else this one of the parent's.
    pub fn or_given(self, callbacks: Callbacks) -> Self {
        callbacks.map_or(self, |it| Self {
            user_data: it.p_user_data as usize,
            allocate: it.pfn_allocation,
            free: it.pfn_free,
        })
    }

    pub unsafe fn place<T>(self, scope: Scope, object: T) -> Result<Owned<T>> {
        let layout = Layout::new::<Allocation<T>>();
        let memory = match self.allocate {
            Some(allocate) => allocate(self.user_data as _, layout.size(), layout.align(), scope).cast(),
            None => alloc::alloc(layout).cast(),
        };
        let memory = NonNull::new(memory).ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        memory.write(Allocation { object, allocator: self });
        Ok(Owned(memory))
    }

    /// The one that placed the object behind a handle.
    pub unsafe fn of<T>(handle: *mut T) -> Self {
        (*handle.cast::<Allocation<T>>()).allocator
    }
}

impl<T> Owned<T> {
    pub fn handle(&self) -> u64 {
        self.0.as_ptr() as u64
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the allocation lives until `self` is dropped.
        unsafe { &self.0.as_ref().object }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `place` filled the memory, nothing else owns it, and it goes back to where it came from.
        unsafe {
            let Allocator { user_data, free, .. } = self.0.as_ref().allocator;
            self.0.drop_in_place();
            match free {
                Some(free) => free(user_data as _, self.0.as_ptr().cast()),
                None => alloc::dealloc(self.0.as_ptr().cast(), Layout::new::<Allocation<T>>()),
            }
        }
    }
}
