//! The bytes of every buffer, in mapped memory. They are the truth: an image is filled from them before each command
//! and copied back afterwards. Only multisampled images, which cannot be copied, keep their own contents.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::ptr::NonNull;

use ash::{Device, vk};

use super::gpu::Gpu;
use crate::error::{Result, VulkanResult, ensure, error};
use crate::model::{Buffer, BufferId, Script};

pub struct Memory<'a> {
    buffers: HashMap<BufferId, Mapped>,
    gpu: PhantomData<&'a Gpu>,
}

struct Mapped {
    handle: vk::Buffer,
    bytes: NonNull<[u8]>,
}

impl<'a> Memory<'a> {
    pub fn new(gpu: &'a Gpu, script: &Script) -> Result<Self> {
        let mut memory = Self { buffers: HashMap::new(), gpu: PhantomData };
        for id in script.buffer_ids() {
            let buffer = &script[id];
            memory.add(gpu, id, buffer).map_err(|error| error.at(buffer.line))?;
        }
        Ok(memory)
    }

    fn add(&mut self, gpu: &Gpu, id: BufferId, buffer: &Buffer) -> Result<()> {
        let most_levels = buffer.extent.iter().max().map_or(1, |side| side.ilog2() + 1);
        ensure!(
            buffer.elements == 0 || (1..=most_levels).contains(&buffer.mip_levels),
            "`{}` can have 1 to {most_levels} mip levels",
            buffer.name
        );
        let regions = regions(buffer);
        let size = regions.iter().map(|region| region.bytes.end).fold(buffer.size(), usize::max);
        self.buffers.insert(id, Mapped::new(gpu, size.max(1))?);

        let bytes = self.bytes_mut(id);
        bytes.fill(0);
        let data = &buffer.data[..buffer.data.len().min(buffer.size())];
        bytes[..data.len()].copy_from_slice(data);
        // As in Amber, every smaller level starts as the beginning of the data.
        for region in regions.iter().filter(|region| region.level > 0) {
            bytes.copy_within(..region.bytes.len(), region.bytes.start);
        }
        Ok(())
    }

    pub fn handle(&self, id: BufferId) -> vk::Buffer {
        self.buffers[&id].handle
    }

    /// All that is stored for a buffer, which is its [size](Buffer::size) or more.
    pub fn bytes(&self, id: BufferId) -> &[u8] {
        // SAFETY: the memory stays mapped while the device lives, and the device is idle between commands.
        unsafe { self.buffers[&id].bytes.as_ref() }
    }

    pub fn bytes_mut(&mut self, id: BufferId) -> &mut [u8] {
        // SAFETY: as in `bytes`, and `self` is borrowed exclusively.
        unsafe { &mut *self.buffers[&id].bytes.as_ptr() }
    }
}

impl Mapped {
    fn new(gpu: &Gpu, size: usize) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let usage = (Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER)
            | (Usage::UNIFORM_BUFFER
                | Usage::STORAGE_BUFFER
                | Usage::UNIFORM_TEXEL_BUFFER
                | Usage::STORAGE_TEXEL_BUFFER);
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = &gpu.device;
        // SAFETY: the size is not zero, and the memory meets the buffer's requirements.
        unsafe {
            let handle = gpu.create(&info, Device::create_buffer, Device::destroy_buffer, "create a buffer")?;
            // The buffer itself is exact, so that checking sees where its vertices end.
            let (needs, size) = (device.get_buffer_memory_requirements(handle), size.next_multiple_of(16));
            let memory = gpu.allocate(needs.size(needs.size.max(size as u64)), visible)?;
            device.bind_buffer_memory(handle, memory, 0).or_cannot("bind memory")?;
            let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).or_cannot("map memory")?;
            let start = NonNull::new(start.cast()).ok_or_else(|| error!("the driver mapped memory at address 0"))?;
            Ok(Self { handle, bytes: NonNull::slice_from_raw_parts(start, size) })
        }
    }
}

/// Where one aspect of one mip level lies among a buffer's bytes.
pub struct Region {
    pub level: u32,
    pub aspect: vk::ImageAspectFlags,
    pub extent: vk::Extent3D,
    pub layers: u32,
    pub bytes: std::ops::Range<usize>,
}

/// The levels follow each other, largest first, and each has its depth before its stencil.
pub fn regions(buffer: &Buffer) -> Vec<Region> {
    let planes = buffer.format.as_ref().map(|format| format.planes()).unwrap_or_default();
    let is_cube = buffer.view_type == vk::ImageViewType::CUBE;
    let mut regions: Vec<Region> = Vec::new();
    for level in 0..buffer.mip_levels.min(u32::BITS) {
        let [width, height, depth] = buffer.extent.map(|side| (side >> level).max(1));
        let (depth, layers) = if is_cube { (1, 6) } else { (depth, 1) };
        let texels: usize = [width, height, depth, layers].iter().map(|&side| side as usize).product();
        for &(aspect, texel_size) in &planes {
            let end = regions.last().map_or(0, |region| region.bytes.end);
            let start = if level == 0 { end } else { end.max(buffer.size()) }.next_multiple_of(4 * texel_size);
            let extent = vk::Extent3D { width, height, depth };
            regions.push(Region { level, aspect, extent, layers, bytes: start..start + texels * texel_size });
        }
    }
    regions
}
