//! Descriptor set layouts and pipeline layouts.

use std::sync::Arc;

use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type};
use softlane_device::{BindingInfo, DescriptorKind, PipelineLayout, SetLayout, Stage};

use super::device::Device;
use crate::abi::{Handle, Result, chain, slice};

pub struct Layout {
    pub root: Arc<PipelineLayout>,
    pub sets: Vec<Arc<SetLayout>>,
}

unsafe fn bindings(info: &vk::DescriptorSetLayoutCreateInfo) -> Vec<BindingInfo> {
    let flags = chain::find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = flags.map_or(&[][..], |flags| slice(flags.p_binding_flags, flags.binding_count));
    let bindings = slice(info.p_bindings, info.binding_count).iter().enumerate().map(|(index, binding)| {
        let has_samplers = matches!(binding.descriptor_type, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
        let samplers = slice(binding.p_immutable_samplers, if has_samplers { binding.descriptor_count } else { 0 });
        BindingInfo {
            binding: binding.binding,
            count: binding.descriptor_count,
            is_variable: flags.get(index).is_some_and(|it| it.contains(Flags::VARIABLE_DESCRIPTOR_COUNT)),
            kind: match binding.descriptor_type {
                Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => DescriptorKind::Buffer,
                Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => DescriptorKind::DynamicBuffer,
                Type::INLINE_UNIFORM_BLOCK => DescriptorKind::Inline,
                _ => DescriptorKind::Image,
            },
            immutable_samplers: samplers.iter().map(|sampler| sampler.object().clone()).collect(),
        }
    });
    bindings.collect()
}

pub unsafe fn create_set_layout(_: &Device, info: &vk::DescriptorSetLayoutCreateInfo) -> Result<Arc<SetLayout>> {
    Ok(SetLayout::new(bindings(info))?)
}

pub unsafe fn set_layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    let bindings = bindings(info);
    let variable = bindings.iter().find(|it| it.is_variable).map(|it| (it.binding, it.kind));
    let layout = SetLayout::new(bindings).ok();
    out.supported = layout.is_some().into();
    let room = layout.zip(variable).map_or(0, |(layout, (binding, kind))| layout.room(binding, kind));
    let variable = vk::DescriptorSetVariableDescriptorCountLayoutSupport::default();
    chain::fill(out.p_next, variable.max_variable_descriptor_count(room));
}

pub unsafe fn create_pipeline_layout(_: &Device, info: &vk::PipelineLayoutCreateInfo) -> Result<Layout> {
    let sets = slice(info.p_set_layouts, info.set_layout_count).iter();
    let sets: Vec<_> = sets.map(|layout| layout.optional().cloned().unwrap_or_default()).collect();
    let ranges = slice(info.p_push_constant_ranges, info.push_constant_range_count).iter();
    let ranges = ranges.flat_map(|range| {
        let stages = (0..).zip(Stage::ALL).filter(|(bit, _)| range.stage_flags.as_raw() >> bit & 1 != 0);
        stages.map(|(_, stage)| (stage, range.offset..range.offset.saturating_add(range.size)))
    });
    Ok(Layout { root: PipelineLayout::with_push_ranges(&sets, ranges.collect())?, sets })
}
