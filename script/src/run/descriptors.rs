//! A pipeline's layout and descriptor sets.

use ash::vk::DescriptorType;
use ash::{Device, vk};

use super::images::Role;
use super::session::Session;
use crate::error::{Result, VulkanResult, ensure};
use crate::model::{Binding, BufferId, Descriptor, Pipeline};

pub struct Descriptors {
    pub layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    dynamic_offsets: Vec<u32>,
    push_size: usize,
}

impl Session<'_> {
    pub(super) fn create_descriptors(&mut self, pipeline: &Pipeline) -> Result<Descriptors> {
        let gpu = self.gpu;
        let set_layouts = self.set_layouts(pipeline)?;
        let push_size = pipeline.push_constants.map_or(0, |buffer| self.script[buffer].size().next_multiple_of(4));
        let limit = gpu.limits().max_push_constants_size;
        ensure!(
            push_size <= limit as usize,
            "{push_size} bytes of push constants exceed the driver's limit of {limit}"
        );
        let range = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(push_size as u32)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(if push_size == 0 { &[] } else { &range });
        // SAFETY: the sets and the range are within the driver's limits.
        let layout = unsafe {
            gpu.create(&info, Device::create_pipeline_layout, Device::destroy_pipeline_layout, "create the layout")?
        };

        let sets = self.allocate_sets(pipeline, &set_layouts)?;
        let mut dynamic_offsets = Vec::new();
        for (slot, binding) in &pipeline.bindings {
            for (element, descriptor) in (0..).zip(&binding.descriptors) {
                let write =
                    vk::WriteDescriptorSet::default().dst_set(sets[slot.set as usize]).dst_binding(slot.binding);
                self.write_descriptor(write.dst_array_element(element).descriptor_type(binding.kind), descriptor)?;
                if let DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC = binding.kind {
                    dynamic_offsets.push(descriptor.dynamic_offset);
                }
            }
        }
        Ok(Descriptors { layout, sets, dynamic_offsets, push_size })
    }

    fn set_layouts(&self, pipeline: &Pipeline) -> Result<Vec<vk::DescriptorSetLayout>> {
        let Some(last) = pipeline.bindings.keys().last().map(|slot| slot.set) else { return Ok(Vec::new()) };
        let limit = self.gpu.limits().max_bound_descriptor_sets;
        ensure!(last < limit, "descriptor set {last} is beyond the driver's {limit} sets");
        let layout = |set: u32| {
            let bindings = pipeline.bindings.iter().filter(|(slot, _)| slot.set == set).map(|(slot, binding)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(slot.binding)
                    .descriptor_type(binding.kind)
                    .descriptor_count(binding.descriptors.len() as u32)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            });
            let bindings: Vec<_> = bindings.collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let destroy = Device::destroy_descriptor_set_layout;
            // SAFETY: the binding numbers are distinct.
            unsafe { self.gpu.create(&info, Device::create_descriptor_set_layout, destroy, "create a set layout") }
        };
        (0..=last).map(layout).collect()
    }

    fn allocate_sets(
        &self,
        pipeline: &Pipeline,
        layouts: &[vk::DescriptorSetLayout],
    ) -> Result<Vec<vk::DescriptorSet>> {
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let size = |b: &Binding| vk::DescriptorPoolSize { ty: b.kind, descriptor_count: b.descriptors.len() as u32 };
        let sizes: Vec<_> = pipeline.bindings.values().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        // SAFETY: the pool has room for exactly these sets.
        unsafe {
            let destroy = Device::destroy_descriptor_pool;
            let pool = self.gpu.create(&info, Device::create_descriptor_pool, destroy, "create a descriptor pool")?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
            self.gpu.device.allocate_descriptor_sets(&info).or_cannot("allocate descriptor sets")
        }
    }

    fn write_descriptor(&mut self, write: vk::WriteDescriptorSet, descriptor: &Descriptor) -> Result<()> {
        let (mut image, mut view, mut range) = <([vk::DescriptorImageInfo; 1], [_; 1], [_; 1])>::default();
        if let Some(sampler) = descriptor.sampler {
            let info = &self.script[sampler];
            // SAFETY: every member is a core enumerant or a number that the parser checked.
            image[0].sampler =
                unsafe { self.gpu.create(info, Device::create_sampler, Device::destroy_sampler, "create a sampler")? };
        }
        let write = match (write.descriptor_type, descriptor.buffer) {
            (_, None) => write.image_info(&image),
            (
                DescriptorType::SAMPLED_IMAGE | DescriptorType::COMBINED_IMAGE_SAMPLER | DescriptorType::STORAGE_IMAGE,
                Some(buffer),
            ) => {
                image[0].image_view = self.images.view(buffer, Role::Descriptor, descriptor.base_mip_level)?;
                image[0].image_layout = vk::ImageLayout::GENERAL;
                write.image_info(&image)
            }
            (kind @ (DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER), Some(buffer)) => {
                view[0] = self.texel_view(buffer, kind)?;
                write.texel_buffer_view(&view)
            }
            (_, Some(buffer)) => {
                range[0] = self.buffer_range(buffer, descriptor)?;
                write.buffer_info(&range)
            }
        };
        // SAFETY: the write matches its binding, and the set is not in use yet.
        unsafe { self.gpu.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn buffer_range(&self, id: BufferId, descriptor: &Descriptor) -> Result<vk::DescriptorBufferInfo> {
        let (name, size) = (&self.script[id].name, self.script[id].size() as u64);
        ensure!(size > 0, "`{name}` is empty");
        let start = descriptor.offset + u64::from(descriptor.dynamic_offset);
        let available = size.saturating_sub(start);
        let range = descriptor.range.unwrap_or(available);
        ensure!(
            (1..=available).contains(&range),
            "{range} bytes at {start} are not a range of `{name}`, which has {size}"
        );
        Ok(vk::DescriptorBufferInfo { buffer: self.memory.handle(id), offset: descriptor.offset, range })
    }

    fn texel_view(&self, id: BufferId, kind: DescriptorType) -> Result<vk::BufferView> {
        let buffer = &self.script[id];
        let format = buffer.texel_format()?;
        let feature = match kind {
            DescriptorType::UNIFORM_TEXEL_BUFFER => vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER,
            _ => vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER,
        };
        let supported = self.gpu.adapter.format(format).buffer_features;
        ensure!(
            self.gpu.allows(supported, feature),
            "the driver cannot use {format} as a texel buffer (`{}`)",
            buffer.name
        );
        ensure!(buffer.elements > 0, "`{}` is empty", buffer.name);
        let range = (buffer.size() - buffer.size() % format.texel_size()) as u64;
        let info = vk::BufferViewCreateInfo::default().buffer(self.memory.handle(id)).format(format.raw).range(range);
        // SAFETY: the range is a whole number of texels within the buffer.
        unsafe {
            self.gpu.create(&info, Device::create_buffer_view, Device::destroy_buffer_view, "create a buffer view")
        }
    }

    /// Binds the sets, and pushes what the push constant buffer holds now.
    pub(super) fn bind_descriptors(&self, pipeline: &Pipeline, descriptors: &Descriptors, commands: vk::CommandBuffer) {
        let Descriptors { layout, sets, dynamic_offsets, push_size } = descriptors;
        let device = &self.gpu.device;
        // SAFETY: the sets and the size of the constants were made for this layout.
        unsafe {
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, pipeline.bind_point, *layout, 0, sets, dynamic_offsets);
            }
            if let Some(buffer) = pipeline.push_constants.filter(|_| *push_size > 0) {
                let bytes = &self.memory.bytes(buffer)[..*push_size];
                device.cmd_push_constants(commands, *layout, vk::ShaderStageFlags::ALL, 0, bytes);
            }
        }
    }
}
