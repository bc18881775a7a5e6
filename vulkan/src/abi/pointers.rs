//! C's arrays and out-parameters.

use std::mem::MaybeUninit;

use ash::vk;

pub type Out<'a, T> = &'a mut MaybeUninit<T>;

/// An array whose pointer may be anything while the count is zero.
pub unsafe fn slice<'a, T>(items: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count @ 1..) if !items.is_null() => std::slice::from_raw_parts(items, count),
        _ => &[],
    }
}

/// The two-call idiom: the count if `out` is null, otherwise as many items as fit.
pub unsafe fn enumerate<T: Copy>(items: &[T], count: *mut u32, out: *mut T) -> vk::Result {
    enumerate_into(items, count, out, |out, item| out.write(*item))
}

/// Like [`enumerate`], for outputs that have a header to preserve.
pub unsafe fn enumerate_into<T, U>(items: &[T], count: *mut u32, out: *mut U, put: impl Fn(*mut U, &T)) -> vk::Result {
    let mut written = items.len();
    if !out.is_null() {
        written = written.min(count.read() as usize);
        items[..written].iter().enumerate().for_each(|(index, item)| put(out.add(index), item));
    }
    count.write(written as u32);
    if written < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}
