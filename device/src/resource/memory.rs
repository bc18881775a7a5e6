//! Device memory, and the one type through which Rust code touches it.

use std::fs::File;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};
use std::{io, ptr};

use bytemuck::Pod;
use memmap2::{MmapMut, MmapRaw};

use crate::{Error, Result, limits};

/// The alignment of every allocation, and the one that buffers and images ask for.
pub const MEMORY_ALIGNMENT: usize = 64;

/// Generated code may read this far past the end of a buffer or an image.
const PADDING: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// One allocation. It starts as zeros, and takes physical pages only as they are touched.
pub struct Memory {
    mapping: MmapRaw,
    start: usize,
    size: usize,
    file: Option<File>,
}

impl Memory {
    pub fn new(size: usize) -> Result<Arc<Self>> {
        let huge = size / HUGE_PAGE * HUGE_PAGE;
        let alignment = if huge > 0 { HUGE_PAGE } else { MEMORY_ALIGNMENT };
        let mapping = size.checked_add(alignment + PADDING).and_then(|length| MmapMut::map_anon(length).ok());
        let mapping = MmapRaw::from(mapping.ok_or(Error::OutOfMemory(size))?);
        let start = mapping.as_ptr().align_offset(alignment);
        #[cfg(target_os = "linux")]
        if huge > 0 {
            // Only a hint: it spares texture sampling most of its TLB misses.
            let _ = mapping.advise_range(memmap2::Advice::HugePage, start, huge);
        }
        Ok(Arc::new(Self { mapping, start, size, file: None }))
    }

    /// An allocation that another process can map too. It keeps the file's bytes, and lengthens it if need be.
    pub fn in_file(file: File, size: usize) -> io::Result<Arc<Self>> {
        file.set_len(file.metadata()?.len().max((size + PADDING) as u64))?;
        Ok(Arc::new(Self { mapping: MmapRaw::map_raw(&file)?, start: 0, size, file: Some(file) }))
    }

    pub fn file(&self) -> Option<&File> {
        self.file.as_ref()
    }

    /// Gives the pages back to the system now, even if stale descriptors or command lists keep the allocation alive.
    pub fn discard(self: Arc<Self>) {
        #[cfg(target_os = "linux")]
        if Arc::strong_count(&self) > 1 {
            // SAFETY: the bytes stay mapped and turn to zeros, which is no more than a write through a span can do.
            let _ = unsafe { self.mapping.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    pub fn span(&self) -> Span<'_> {
        Span { start: self.mapping.as_mut_ptr().wrapping_add(self.start), len: self.size, memory: PhantomData }
    }
}

/// Some bytes of an allocation, which they keep alive.
#[derive(Clone)]
pub struct MemoryRange {
    memory: Arc<Memory>,
    offset: usize,
    size: usize,
}

impl MemoryRange {
    pub fn span(&self) -> Span<'_> {
        self.shifted(0)
    }

    /// The same number of bytes further on, or as many of them as the allocation has.
    pub(crate) fn shifted(&self, by: usize) -> Span<'_> {
        self.memory.span().clamped(self.offset + by, self.size)
    }
}

/// The memory behind a buffer or an image, which is given once, after creation.
#[derive(Default)]
pub(crate) struct Backing(OnceLock<MemoryRange>);

impl Backing {
    pub fn bind(&self, memory: &Arc<Memory>, offset: usize, size: usize) -> Result<()> {
        memory.span().slice(offset, size)?;
        let range = MemoryRange { memory: memory.clone(), offset, size };
        self.0.set(range).map_err(|_| Error::invalid("the resource is bound to memory already"))
    }

    /// The part of `offset..offset + size` that lies inside the resource.
    pub fn range(&self, offset: usize, size: usize) -> Result<MemoryRange> {
        let whole = self.0.get().ok_or_else(|| Error::invalid("the resource is not bound to memory"))?;
        let offset = offset.min(whole.size);
        let size = size.min(whole.size - offset);
        Ok(MemoryRange { memory: whole.memory.clone(), offset: whole.offset + offset, size })
    }
}

/// A bounds-checked window on device memory.
///
/// The host, transfers and shaders all share these bytes, so safe code never gets a Rust reference to them. As on any
/// GPU, accesses that the application has not ordered give unspecified bytes.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    start: *mut u8,
    len: usize,
    memory: PhantomData<&'a Memory>,
}

// SAFETY: a span is an address range of a mapping that any thread may use, and the borrow keeps it mapped.
unsafe impl Send for Span<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span<'_> {}

impl<'a> Span<'a> {
    /// An empty span whose address can still be read from, as far as any padding.
    pub(crate) fn empty() -> Self {
        #[repr(align(64))]
        struct Zeros(#[expect(dead_code, reason = "read through the address")] [u8; 4096]);
        static ZEROS: Zeros = Zeros([0; 4096]);
        Self { start: (&raw const ZEROS).cast_mut().cast(), len: 0, memory: PhantomData }
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.start
    }

    pub fn address(self) -> u64 {
        self.start as u64
    }

    /// # Safety
    /// Nothing may write the bytes while the slice is in use.
    pub(crate) unsafe fn as_slice(self) -> &'a [u8] {
        // SAFETY: the bytes are mapped and initialised, and the caller rules out writes.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// The length that generated code may address.
    pub(crate) fn limit(self) -> u32 {
        self.len.min(limits::BUFFER_RANGE as usize) as u32
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn slice(self, offset: usize, len: usize) -> Result<Self> {
        if offset > self.len || len > self.len - offset {
            return Err(Error::OutOfBounds { offset, len, size: self.len });
        }
        Ok(self.clamped(offset, len))
    }

    /// The part of `offset..offset + len` that lies inside the span.
    pub fn clamped(self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start.wrapping_add(offset), len: len.min(self.len - offset), ..self }
    }

    pub fn read<T: Pod>(self, offset: usize) -> Result<T> {
        let source = self.slice(offset, size_of::<T>())?;
        // SAFETY: the bytes are in bounds, and any bits are a `T`.
        Ok(unsafe { source.start.cast::<T>().read_unaligned() })
    }

    pub fn read_into(self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let source = self.slice(offset, bytes.len())?;
        // SAFETY: the source is in bounds, and `copy` allows overlap.
        unsafe { ptr::copy(source.start, bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    pub fn write(self, offset: usize, bytes: &[u8]) -> Result<()> {
        let target = self.slice(offset, bytes.len())?;
        // SAFETY: the target is in bounds, and `copy` allows overlap.
        unsafe { ptr::copy(bytes.as_ptr(), target.start, bytes.len()) };
        Ok(())
    }

    /// Copies as many bytes as both spans hold.
    pub(crate) fn copy_from(self, source: Span) {
        // SAFETY: both ranges are in bounds, and `copy` allows overlap.
        unsafe { ptr::copy(source.start, self.start, self.len.min(source.len)) };
    }

    /// Repeats `pattern` from the start of the span to its end.
    pub(crate) fn fill(self, pattern: &[u8]) {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            // SAFETY: exactly the span's bytes are written.
            return unsafe { self.start.write_bytes(pattern[0], self.len) };
        }
        let mut filled = pattern.len().min(self.len);
        // SAFETY: `filled` is within both.
        unsafe { ptr::copy(pattern.as_ptr(), self.start, filled) };
        // The source doubles only while it fits the first-level cache.
        let largest = pattern.len() << 10;
        while filled < self.len {
            let step = filled.min(largest);
            self.clamped(filled, step).copy_from(self);
            filled += step;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_aligned_zeroed_and_bounded() {
        for size in [1, 4096, HUGE_PAGE + 5] {
            let memory = Memory::new(size).unwrap();
            let span = memory.span();
            assert!(span.as_ptr().addr().is_multiple_of(MEMORY_ALIGNMENT));
            assert_eq!(span.read::<u8>(size - 1).unwrap(), 0);
            assert!(span.read::<u16>(size - 1).is_err());
            assert!(span.slice(1, usize::MAX).is_err());
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn discarded_memory_stays_readable() {
        let memory = Memory::new(8192).unwrap();
        memory.span().fill(&[7]);
        memory.clone().discard();
        assert_eq!(memory.span().read::<u8>(5000).unwrap(), 0);
    }

    #[test]
    fn an_impossible_allocation_is_an_error() {
        assert!(matches!(Memory::new(usize::MAX - 8), Err(Error::OutOfMemory(_))));
        assert!(matches!(Memory::new(1 << 60), Err(Error::OutOfMemory(_))));
    }

    #[test]
    fn fill_repeats_an_odd_pattern_and_stops_at_the_end() {
        let memory = Memory::new(10_002).unwrap();
        let span = memory.span();
        span.clamped(1, 10_000).fill(&[1, 2, 3]);
        for offset in 0..10_002 {
            let expected = if (1..=10_000).contains(&offset) { (offset - 1) % 3 + 1 } else { 0 };
            assert_eq!(usize::from(span.read::<u8>(offset).unwrap()), expected, "at {offset}");
        }
    }
}
