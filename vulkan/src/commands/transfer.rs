//! Copies, clears, blits and resolves. The second version of each command hands its regions to the first.

use ash::vk::{self, ImageLayout as Layout};
use softlane_device::texel::{Aspect, TransferKind};
use softlane_device::{Buffer, BufferRows, Image, ImagePart};

use super::Recording;
use crate::abi::{Handle, Result, slice};
use crate::convert;

/// Where a region starts. Its third coordinate counts layers or depth, of which an image has only one.
fn origin(layers: &vk::ImageSubresourceLayers, offset: vk::Offset3D) -> [i32; 3] {
    [offset.x, offset.y, offset.z + layers.base_array_layer as i32]
}

fn layer_count(image: &Image, layers: &vk::ImageSubresourceLayers) -> u32 {
    convert::subrange(layers.base_array_layer, layers.layer_count, image.layout().layers).len() as u32
}

fn extent(image: &Image, layers: &vk::ImageSubresourceLayers, extent: vk::Extent3D) -> [u32; 3] {
    [extent.width, extent.height, extent.depth.max(layer_count(image, layers))]
}

fn parts<'a>(image: &'a Image, layers: &vk::ImageSubresourceLayers) -> impl Iterator<Item = ImagePart<'a>> {
    convert::aspects(layers.aspect_mask).map(|aspect| ImagePart { image, aspect, level: layers.mip_level })
}

pub unsafe fn copy_buffer(
    cmd: &mut Recording,
    source: &Buffer,
    target: &Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) -> Result {
    for region in slice(regions, count) {
        let [from, to, size] = [region.src_offset, region.dst_offset, region.size].map(|bytes| bytes as usize);
        cmd.copy_buffer(source.starting_at(from)?, target.starting_at(to)?, size)?;
    }
    Ok(())
}

pub unsafe fn copy_image(
    cmd: &mut Recording,
    source: &Image,
    _: Layout,
    target: &Image,
    _: Layout,
    count: u32,
    regions: *const vk::ImageCopy,
) -> Result {
    for vk::ImageCopy { src_subresource: from, src_offset, dst_subresource: to, dst_offset, extent: size } in
        slice(regions, count)
    {
        let [start, end] = [origin(from, *src_offset), origin(to, *dst_offset)].map(|at| at.map(i32::cast_unsigned));
        for (source, target) in parts(source, from).zip(parts(target, to)) {
            cmd.copy_image(source, start, target, end, extent(source.image, from, *size))?;
        }
    }
    Ok(())
}

unsafe fn copy_with_buffer(
    buffer: &Buffer,
    image: &Image,
    regions: &[vk::BufferImageCopy],
    mut copy: impl FnMut(BufferRows, ImagePart, [u32; 3], [u32; 3]) -> softlane_device::Result<()>,
) -> Result {
    for region in regions {
        let layers = &region.image_subresource;
        let memory = buffer.starting_at(region.buffer_offset as usize)?;
        let rows =
            BufferRows { memory, row_length: region.buffer_row_length, image_height: region.buffer_image_height };
        let part = ImagePart { image, aspect: convert::first_aspect(layers.aspect_mask), level: layers.mip_level };
        let start = origin(layers, region.image_offset).map(i32::cast_unsigned);
        copy(rows, part, start, extent(image, layers, region.image_extent))?;
    }
    Ok(())
}

pub unsafe fn copy_buffer_to_image(
    cmd: &mut Recording,
    buffer: &Buffer,
    image: &Image,
    _: Layout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) -> Result {
    copy_with_buffer(buffer, image, slice(regions, count), |rows, part, at, size| {
        cmd.copy_buffer_to_image(rows, part, at, size)
    })
}

pub unsafe fn copy_image_to_buffer(
    cmd: &mut Recording,
    image: &Image,
    _: Layout,
    buffer: &Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) -> Result {
    copy_with_buffer(buffer, image, slice(regions, count), |rows, part, at, size| {
        cmd.copy_image_to_buffer(rows, part, at, size)
    })
}

fn transfer(cmd: &mut Recording, kind: TransferKind, source: &Image, target: &Image, region: &vk::ImageBlit) -> Result {
    let corners = |image, layers: &vk::ImageSubresourceLayers, offsets: [vk::Offset3D; 2]| {
        let [start, [x, y, z]] = offsets.map(|offset| origin(layers, offset));
        [start, [x, y, z + layer_count(image, layers) as i32 - 1]]
    };
    let from = corners(source, &region.src_subresource, region.src_offsets);
    let to = corners(target, &region.dst_subresource, region.dst_offsets);
    let mut planes = parts(source, &region.src_subresource).zip(parts(target, &region.dst_subresource));
    Ok(planes.try_for_each(|(source, target)| cmd.transfer(kind, source, from, target, to))?)
}

#[expect(clippy::too_many_arguments)]
pub unsafe fn blit(
    cmd: &mut Recording,
    source: &Image,
    _: Layout,
    target: &Image,
    _: Layout,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) -> Result {
    let kind = TransferKind::Blit(convert::filter(filter.as_raw())?);
    slice(regions, count).iter().try_for_each(|region| transfer(cmd, kind, source, target, region))
}

pub unsafe fn resolve(
    cmd: &mut Recording,
    source: &Image,
    _: Layout,
    target: &Image,
    _: Layout,
    count: u32,
    regions: *const vk::ImageResolve,
) -> Result {
    let kind = TransferKind::Resolve { samples: source.layout().samples };
    slice(regions, count).iter().try_for_each(
        |&vk::ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent }| {
            let [width, height, depth] = convert::extent(extent).map(u32::cast_signed);
            let [src_offsets, dst_offsets] = [src_offset, dst_offset]
                .map(|at| [at, vk::Offset3D { x: at.x + width, y: at.y + height, z: at.z + depth }]);
            transfer(
                cmd,
                kind,
                source,
                target,
                &vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets },
            )
        },
    )
}

/// Each row names a command, the arguments of its first version around the regions, and the fields of a region.
macro_rules! second_versions {
    ($($name:ident($info:ident) => $first:ident($($before:ident $(.$how:ident)?),* ; $($after:ident)?)
        $region:ident { $($field:ident)* })*) => {$(
        pub unsafe fn $name(cmd: &mut Recording, info: &vk::$info) -> Result {
            slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
                let region = vk::$region { $($field: region.$field),* };
                $first(cmd, $(info.$before $(.$how())?,)* 1, &region $(, info.$after)?)
            })
        }
    )*};
}

second_versions! {
    copy_buffer2(CopyBufferInfo2) => copy_buffer(src_buffer.object, dst_buffer.object;)
        BufferCopy { src_offset dst_offset size }
    copy_image2(CopyImageInfo2) => copy_image(src_image.object, src_image_layout, dst_image.object, dst_image_layout;)
        ImageCopy { src_subresource src_offset dst_subresource dst_offset extent }
    copy_buffer_to_image2(CopyBufferToImageInfo2)
        => copy_buffer_to_image(src_buffer.object, dst_image.object, dst_image_layout;)
        BufferImageCopy {
            buffer_offset buffer_row_length buffer_image_height image_subresource image_offset image_extent
        }
    copy_image_to_buffer2(CopyImageToBufferInfo2)
        => copy_image_to_buffer(src_image.object, src_image_layout, dst_buffer.object;)
        BufferImageCopy {
            buffer_offset buffer_row_length buffer_image_height image_subresource image_offset image_extent
        }
    blit2(BlitImageInfo2) => blit(src_image.object, src_image_layout, dst_image.object, dst_image_layout; filter)
        ImageBlit { src_subresource src_offsets dst_subresource dst_offsets }
    resolve2(ResolveImageInfo2) => resolve(src_image.object, src_image_layout, dst_image.object, dst_image_layout;)
        ImageResolve { src_subresource src_offset dst_subresource dst_offset extent }
}

pub fn fill_buffer(cmd: &mut Recording, buffer: &Buffer, offset: usize, size: usize, word: u32) -> Result {
    Ok(cmd.fill_buffer(buffer.range(offset, size)?, word)?)
}

pub unsafe fn update_buffer(
    cmd: &mut Recording,
    buffer: &Buffer,
    offset: usize,
    size: usize,
    bytes: *const u8,
) -> Result {
    Ok(cmd.update_buffer(buffer.starting_at(offset)?, slice(bytes, size))?)
}

fn clear(
    cmd: &mut Recording,
    image: &Image,
    ranges: &[vk::ImageSubresourceRange],
    value: impl Fn(Aspect) -> [u32; 4],
) -> Result {
    for range in ranges {
        let layers = convert::subrange(range.base_array_layer, range.layer_count, image.layout().layers);
        for level in convert::subrange(range.base_mip_level, range.level_count, image.layout().levels) {
            for aspect in convert::aspects(range.aspect_mask) {
                cmd.clear_image(ImagePart { image, aspect, level }, layers.clone(), value(aspect))?;
            }
        }
    }
    Ok(())
}

pub unsafe fn clear_color(
    cmd: &mut Recording,
    image: &Image,
    _: Layout,
    color: &[u32; 4],
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) -> Result {
    clear(cmd, image, slice(ranges, count), |_| *color)
}

pub unsafe fn clear_depth_stencil(
    cmd: &mut Recording,
    image: &Image,
    _: Layout,
    value: &vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) -> Result {
    clear(cmd, image, slice(ranges, count), |aspect| convert::depth_stencil(*value, aspect))
}
