//! `pNext` chains. Structures that nobody asks for are skipped, as the specification demands.

use std::ffi::c_void;

use ash::vk::{self, TaggedStructure};

unsafe fn position<T: TaggedStructure>(next: *const c_void) -> *mut T {
    let mut link = next.cast::<vk::BaseInStructure>();
    while !link.is_null() && (*link).s_type != T::STRUCTURE_TYPE {
        link = (*link).p_next;
    }
    link.cast_mut().cast()
}

pub unsafe fn find<'a, T: TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    position::<T>(next).as_ref()
}

/// For a structure whose absence means the same as one that is all zero.
pub unsafe fn or_default<T: TaggedStructure + Copy + Default>(next: *const c_void) -> T {
    find(next).copied().unwrap_or_default()
}

/// Overwrites the chain's structure of this type, if it has one, and keeps the link that follows it.
pub unsafe fn fill<T: TaggedStructure>(next: *mut c_void, value: T) {
    let target = position::<T>(next);
    if !target.is_null() {
        let link = &raw mut (*target.cast::<vk::BaseOutStructure>()).p_next;
        let rest = link.read();
        target.write(value);
        link.write(rest);
    }
}
