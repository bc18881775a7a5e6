use std::sync::Arc;

use ash::vk;
use softlane_device::texel::{ImageLayout, ViewInfo, ViewKind};
use softlane_device::{Image, ImageView, Memory};

use super::device::Device;
use super::memory;
use crate::abi::{Handle, Out, Result, Unreturned, chain, slice};
use crate::convert;

pub fn create(_: &Device, info: &vk::ImageCreateInfo) -> Result<Image> {
    Ok(Image::new(ImageLayout {
        format: convert::format(info.format)?,
        extent: convert::extent(info.extent),
        levels: info.mip_levels,
        layers: info.array_layers,
        samples: info.samples.as_raw(),
    })?)
}

pub unsafe fn planned_requirements(
    device: &Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    // An image that cannot be made asks for more than can be allocated.
    memory::fill_requirements(create(device, &*info.p_create_info).map_or(usize::MAX, |image| image.size()), out);
}

pub fn requirements(_: vk::Device, image: &Image, out: Out<vk::MemoryRequirements>) {
    out.write(memory::requirements(image.size()));
}

pub unsafe fn requirements2(_: vk::Device, info: &vk::ImageMemoryRequirementsInfo2, out: &mut vk::MemoryRequirements2) {
    memory::fill_requirements(info.image.object().size(), out);
}

/// Serves all versions of the function, which differ only in what is ignored here.
pub fn sparse_requirements(_: vk::Device, _image: *const (), count: Out<u32>, _requirements: *mut ()) {
    count.write(0);
}

pub fn bind(_: vk::Device, image: &Image, memory: &Arc<Memory>, offset: usize) -> Result {
    Ok(image.bind(memory, offset)?)
}

pub unsafe fn bind2(device: vk::Device, count: u32, infos: *const vk::BindImageMemoryInfo) -> Result {
    slice(infos, count).iter().try_for_each(|info| {
        let memory = match chain::find::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next) {
            Some(alias) => alias.swapchain.object().memory(alias.image_index),
            None => info.memory.object(),
        };
        bind(device, info.image.object(), memory, info.memory_offset as usize)
    })
}

pub fn subresource_layout(_: vk::Device, image: &Image, part: &vk::ImageSubresource, out: Out<vk::SubresourceLayout>) {
    out.write(layout_of(image, part));
}

pub fn subresource_layout2(
    _: vk::Device,
    image: &Image,
    part: &vk::ImageSubresource2KHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    out.subresource_layout = layout_of(image, &part.image_subresource);
}

pub unsafe fn planned_subresource_layout(
    device: &Device,
    info: &vk::DeviceImageSubresourceInfoKHR,
    out: &mut vk::SubresourceLayout2KHR,
) -> Unreturned {
    let part = &(*info.p_subresource).image_subresource;
    Unreturned(create(device, &*info.p_create_info).map(|image| out.subresource_layout = layout_of(&image, part)))
}

fn layout_of(image: &Image, part: &vk::ImageSubresource) -> vk::SubresourceLayout {
    let level = image.layout().level(convert::first_aspect(part.aspect_mask), part.mip_level);
    vk::SubresourceLayout {
        offset: level.texel_offset([0, 0, part.array_layer], 0),
        size: level.slice_pitch * u64::from(level.extent[2]),
        row_pitch: level.row_pitch,
        array_pitch: level.slice_pitch,
        depth_pitch: level.slice_pitch,
    }
}

pub unsafe fn create_view(_: &Device, info: &vk::ImageViewCreateInfo) -> Result<Arc<ImageView>> {
    use ViewKind::*;

    let image = info.image.object();
    let range = &info.subresource_range;
    let kind = convert::pick(info.view_type.as_raw(), &[D1, D2, D3, Cube, D1Array, D2Array, CubeArray], "view type")?;
    let levels = convert::subrange(range.base_mip_level, range.level_count, image.layout().levels);
    // The layers of a 2D view of a 3D image are its depth slices.
    let slices = if kind == D3 { 1 } else { image.layout().layers * image.layout().level_extent(levels.start)[2] };
    let view = ViewInfo {
        kind,
        format: convert::format(info.format)?,
        aspect: convert::first_aspect(range.aspect_mask),
        swizzle: convert::swizzle(info.components),
        levels,
        layers: convert::subrange(range.base_array_layer, range.layer_count, slices),
    };
    Ok(ImageView::new(image, view)?)
}
