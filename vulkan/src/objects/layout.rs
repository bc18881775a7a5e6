//! Descriptor set layouts and pipeline layouts.

use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};
use softlane_device::{BindingInfo, DescriptorKind, PipelineLayout, SetLayout};

use crate::abi::{Allocator, Handle, New, Result, chain, slice};
use crate::capabilities::limits::DESCRIPTORS;

pub struct Layout {
    pub root: Arc<PipelineLayout>,
    pub sets: Vec<Arc<SetLayout>>,
}

unsafe fn set_layout(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<Arc<SetLayout>> {
    let bindings = slice(info.p_bindings, info.binding_count).iter().map(|binding| {
        let has_samplers = matches!(binding.descriptor_type, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
        let samplers = slice(binding.p_immutable_samplers, if has_samplers { binding.descriptor_count } else { 0 });
        BindingInfo {
            binding: binding.binding,
            count: binding.descriptor_count,
            kind: match binding.descriptor_type {
                Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => DescriptorKind::Buffer,
                Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => DescriptorKind::DynamicBuffer,
                Type::INLINE_UNIFORM_BLOCK => DescriptorKind::Inline,
                _ => DescriptorKind::Image,
            },
            immutable_samplers: samplers.iter().map(|sampler| sampler.object().clone()).collect(),
        }
    });
    Ok(SetLayout::new(bindings.collect())?)
}

pub unsafe fn create_set_layout(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    new: New<Arc<SetLayout>>,
) -> Result {
    new.set(set_layout(info)?)
}

pub unsafe fn set_layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    out.supported = set_layout(info).is_ok().into();
    let flags = chain::find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next).copied().unwrap_or_default();
    let mut flags = slice(flags.p_binding_flags, flags.binding_count).iter();
    let bindings = slice(info.p_bindings, info.binding_count);
    // A set always has room for its layout's full count, so the variable binding may have what the others leave.
    let room = flags.position(|flags| flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)).map_or(
        0,
        |variable| {
            let others = bindings.iter().enumerate().filter(|&(index, _)| index != variable);
            others.fold(DESCRIPTORS, |room, (_, binding)| room.saturating_sub(binding.descriptor_count))
        },
    );
    chain::fill(
        out.p_next,
        vk::DescriptorSetVariableDescriptorCountLayoutSupport::default().max_variable_descriptor_count(room),
    );
}

pub unsafe fn create_pipeline_layout(
    _: vk::Device,
    info: &vk::PipelineLayoutCreateInfo,
    _: Allocator,
    new: New<Layout>,
) -> Result {
    let sets = slice(info.p_set_layouts, info.set_layout_count).iter();
    let sets: Vec<_> = sets.map(|layout| layout.optional().cloned().unwrap_or_default()).collect();
    let ranges = slice(info.p_push_constant_ranges, info.push_constant_range_count).iter();
    let push_constant_bytes = ranges.map(|range| range.offset as usize + range.size as usize).max().unwrap_or(0);
    new.set(Layout { root: PipelineLayout::new(&sets, push_constant_bytes)?, sets })
}
