//! Writes to descriptor sets, plain or by template.

use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};
use softlane_device::{Descriptor, DescriptorSet, Resource};

use super::device::Device;
use crate::abi::{Failure, Handle, Result, Unreturned, chain, slice};

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Only for push descriptors.
    pub bind_point: vk::PipelineBindPoint,
}

impl Template {
    pub unsafe fn apply(&self, set: &DescriptorSet, data: *const u8) -> Result {
        self.entries.iter().try_for_each(|entry| write(set, entry, data))
    }
}

/// The structure that describes a descriptor of some type.
#[derive(Clone, Copy)]
enum Source {
    Image { view: bool, sampler: bool },
    Buffer,
    TexelBuffer,
}

impl Source {
    fn of(ty: Type) -> Result<Self> {
        Ok(match ty {
            Type::SAMPLER => Self::Image { view: false, sampler: true },
            Type::COMBINED_IMAGE_SAMPLER => Self::Image { view: true, sampler: true },
            Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT => {
                Self::Image { view: true, sampler: false }
            }
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::TexelBuffer,
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => Self::Buffer,
            other => return Err(Failure::unsupported(format!("the descriptor type {other:?}"))),
        })
    }

    /// Follows only the handles that the type uses, since the others may be anything.
    unsafe fn read(self, data: *const u8, immutable_sampler: bool) -> Result<Descriptor> {
        let mut descriptor = Descriptor::default();
        match self {
            Self::Image { view, sampler } => {
                let info = data.cast::<vk::DescriptorImageInfo>().read_unaligned();
                if view {
                    descriptor.resource = info.image_view.optional().cloned().map(Resource::Image);
                }
                if sampler && !immutable_sampler {
                    descriptor.sampler = info.sampler.optional().cloned();
                }
            }
            Self::Buffer => {
                let info = data.cast::<vk::DescriptorBufferInfo>().read_unaligned();
                let range =
                    info.buffer.optional().map(|buffer| buffer.range(info.offset as usize, info.range as usize));
                descriptor.resource = range.transpose()?.map(Resource::Buffer);
            }
            Self::TexelBuffer => {
                let view = data.cast::<vk::BufferView>().read_unaligned();
                descriptor.resource = view.optional().cloned().map(Resource::TexelBuffer);
            }
        }
        Ok(descriptor)
    }
}

unsafe fn write(set: &DescriptorSet, entry: &vk::DescriptorUpdateTemplateEntry, data: *const u8) -> Result {
    let &vk::DescriptorUpdateTemplateEntry {
        dst_binding: binding,
        dst_array_element: first,
        descriptor_count: count,
        ..
    } = entry;
    if entry.descriptor_type == Type::INLINE_UNIFORM_BLOCK {
        return Ok(set.write_inline(binding, first, slice(data.add(entry.offset), count))?);
    }
    let (source, immutable_sampler) =
        (Source::of(entry.descriptor_type)?, set.layout().has_immutable_samplers(binding));
    let infos = (0..count as usize).map(|index| data.add(entry.offset + index * entry.stride));
    let mut outcome = Ok(());
    let descriptors =
        infos.map_while(|info| source.read(info, immutable_sampler).map_err(|why| outcome = Err(why)).ok());
    set.write(binding, first, descriptors)?;
    outcome
}

pub unsafe fn write_plain(set: &DescriptorSet, info: &vk::WriteDescriptorSet) -> Result {
    let inline = chain::find::<vk::WriteDescriptorSetInlineUniformBlock>(info.p_next);
    let (data, stride) = match inline.filter(|_| info.descriptor_type == Type::INLINE_UNIFORM_BLOCK) {
        Some(block) => (block.p_data.cast(), 1),
        None => match Source::of(info.descriptor_type)? {
            Source::Image { .. } => (info.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
            Source::Buffer => (info.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
            Source::TexelBuffer => (info.p_texel_buffer_view.cast(), size_of::<vk::BufferView>()),
        },
    };
    let &vk::WriteDescriptorSet { dst_binding, dst_array_element, descriptor_count, descriptor_type, .. } = info;
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding,
        dst_array_element,
        descriptor_count,
        descriptor_type,
        offset: 0,
        stride,
    };
    write(set, &entry, data)
}

unsafe fn copy(info: &vk::CopyDescriptorSet) -> Result {
    let (to, from) = ([info.dst_binding, info.dst_array_element], [info.src_binding, info.src_array_element]);
    Ok(info.dst_set.object().copy(to, info.src_set.object(), from, info.descriptor_count)?)
}

pub unsafe fn update(
    _: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) -> Unreturned {
    let written = slice(writes, write_count).iter().try_for_each(|info| write_plain(info.dst_set.object(), info));
    Unreturned(written.and_then(|()| slice(copies, copy_count).iter().try_for_each(|info| copy(info))))
}

pub unsafe fn create_template(_: &Device, info: &vk::DescriptorUpdateTemplateCreateInfo) -> Result<Template> {
    let entries = slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count).to_vec();
    Ok(Template { entries, bind_point: info.pipeline_bind_point })
}

pub unsafe fn update_with_template(
    _: vk::Device,
    set: &Arc<DescriptorSet>,
    template: &Template,
    data: *const u8,
) -> Unreturned {
    Unreturned(template.apply(set, data))
}
