//! Vulkan pipelines from the model's.

use std::ffi::CString;

use ash::prelude::VkResult;
use ash::{Device, vk};

use super::pass::Pass;
use super::session::Session;
use crate::error::{Result, ensure, error};
use crate::model::{Pipeline, Stage, State, Stencil, SubgroupSize};

/// What a stage's create info points to.
struct StageData<'a> {
    stage: &'a Stage,
    module: vk::ShaderModule,
    entry_point: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    constants: Vec<u8>,
    subgroup_size: Option<u32>,
}

impl Session<'_> {
    /// Creates a graphics pipeline for `pass`, or a compute pipeline without one.
    pub(super) fn create_pipeline(
        &self,
        pipeline: &Pipeline,
        layout: vk::PipelineLayout,
        pass: Option<Pass>,
    ) -> Result<vk::Pipeline> {
        let data = pipeline.stages.iter().map(|stage| self.stage_data(stage)).collect::<Result<Vec<_>>>()?;
        let extras = data.iter().map(|data| {
            let specialization = vk::SpecializationInfo::default().map_entries(&data.entries).data(&data.constants);
            let size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
            (specialization, data.subgroup_size.map(|required| size.required_subgroup_size(required)))
        });
        let mut extras: Vec<_> = extras.collect();
        let stages = data.iter().zip(&mut extras).map(|(data, (specialization, subgroup_size))| {
            let info = vk::PipelineShaderStageCreateInfo::default()
                .flags(data.stage.flags)
                .stage(data.stage.stage)
                .module(data.module)
                .name(&data.entry_point)
                .specialization_info(specialization);
            subgroup_size.as_mut().map_or(info, |size| info.push_next(size))
        });
        let stages: Vec<_> = stages.collect();
        match pass {
            Some(pass) => self.graphics_pipeline(pipeline, &stages, layout, pass),
            None => {
                let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
                // SAFETY: the module and layout are alive. The shader's own validity is the script's affair.
                unsafe { self.gpu.create(&info, create_compute, Device::destroy_pipeline, "create the pipeline") }
            }
        }
    }

    fn stage_data<'s>(&self, stage: &'s Stage) -> Result<StageData<'s>> {
        let info = vk::ShaderModuleCreateInfo::default().code(self.modules.words(stage)?);
        let destroy = Device::destroy_shader_module;
        // SAFETY: the code is SPIR-V.
        let module = unsafe { self.gpu.create(&info, Device::create_shader_module, destroy, "load the shader") };
        let entry = |(index, &id)| vk::SpecializationMapEntry { constant_id: id, offset: 4 * index, size: 4 };
        Ok(StageData {
            stage,
            module: module.map_err(|error| error.at(self.script[stage.shader].line))?,
            entry_point: CString::new(stage.entry_point.as_str()).map_err(|_| error!("the entry point has a NUL"))?,
            entries: (0u32..).zip(stage.constants.keys()).map(entry).collect(),
            constants: stage.constants.values().flat_map(|bits| bits.to_ne_bytes()).collect(),
            subgroup_size: self.subgroup_size(stage)?,
        })
    }

    fn subgroup_size(&self, stage: &Stage) -> Result<Option<u32>> {
        let is_controlled = stage.subgroup_size.is_some() || !stage.flags.is_empty();
        let can_control = self.gpu.adapter.has_extension("VK_EXT_subgroup_size_control");
        ensure!(can_control || !is_controlled, "SUBGROUP needs a driver with VK_EXT_subgroup_size_control");
        // Amber requires a size of compute shaders only.
        let Some(size) = stage.subgroup_size.filter(|_| stage.stage == vk::ShaderStageFlags::COMPUTE) else {
            return Ok(None);
        };
        let control = self.gpu.adapter.extended_properties::<vk::PhysicalDeviceSubgroupSizeControlProperties>();
        let sizes = control.min_subgroup_size..=control.max_subgroup_size;
        let size = match size {
            SubgroupSize::Smallest => *sizes.start(),
            SubgroupSize::Largest => *sizes.end(),
            SubgroupSize::Exactly(size) => size,
        };
        ensure!(sizes.contains(&size), "the driver's subgroup sizes are {sizes:?}, not {size}");
        Ok(Some(size))
    }

    fn graphics_pipeline(
        &self,
        pipeline: &Pipeline,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
        pass: Pass,
    ) -> Result<vk::Pipeline> {
        let state = &pipeline.state;
        let (bindings, attributes) = self.vertex_inputs(pipeline)?;
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let input_assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(state.topology)
            .primitive_restart_enable(state.primitive_restart);
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(state.patch_control_points);
        let [columns, rows] = pipeline.target.size.map(|side| side as f32);
        let [x, y, width, height, min_depth, max_depth] = state.viewport.unwrap_or([0.0, 0.0, columns, rows, 0.0, 1.0]);
        let (viewports, scissors) = ([vk::Viewport { x, y, width, height, min_depth, max_depth }], [pass.area]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(pass.samples);
        let (rasterization, depth_stencil) = (rasterization(state), depth_stencil(state));
        let blends = vec![blend(state); pass.locations];
        let color_blend = vk::PipelineColorBlendStateCreateInfo::default()
            .logic_op_enable(state.logic_op_enable)
            .logic_op(state.logic_op)
            .attachments(&blends);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&input_assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&color_blend)
            .layout(layout)
            .render_pass(pass.handle);
        if stages.iter().any(|info| info.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL) {
            info = info.tessellation_state(&tessellation);
        }
        // SAFETY: everything that `info` names is alive. The shaders' own validity is the script's affair.
        unsafe { self.gpu.create(&info, create_graphics, Device::destroy_pipeline, "create the pipeline") }
    }

    /// Each input has a binding of its own.
    fn vertex_inputs(
        &self,
        pipeline: &Pipeline,
    ) -> Result<(Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>)> {
        let inputs = (0..).zip(&pipeline.vertex_inputs).map(|(binding, input)| {
            let (location, format, limit) =
                (input.location, &input.format, self.gpu.limits().max_vertex_input_attributes);
            let is_supported =
                self.gpu.adapter.format(format).buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER);
            ensure!(is_supported, "the driver cannot use {format} as vertex data");
            ensure!(location < limit, "location {location} is beyond the driver's {limit} vertex attributes");
            Ok((
                vk::VertexInputBindingDescription { binding, stride: input.stride, input_rate: input.rate },
                vk::VertexInputAttributeDescription { location, binding, format: format.raw, offset: input.offset },
            ))
        });
        inputs.collect()
    }
}

fn rasterization(state: &State) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(state.depth.clamp)
        .rasterizer_discard_enable(state.rasterizer_discard)
        .polygon_mode(state.polygon_mode)
        .cull_mode(state.cull_mode)
        .front_face(state.front_face)
        .depth_bias_enable(state.depth.bias)
        .depth_bias_constant_factor(state.depth.bias_constant)
        .depth_bias_clamp(state.depth.bias_clamp)
        .depth_bias_slope_factor(state.depth.bias_slope)
        .line_width(state.line_width)
}

fn depth_stencil(state: &State) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let face = |face: Stencil| vk::StencilOpState {
        fail_op: face.fail,
        pass_op: face.pass,
        depth_fail_op: face.depth_fail,
        compare_op: face.compare,
        compare_mask: face.compare_mask,
        write_mask: face.write_mask,
        reference: face.reference,
    };
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.depth.test)
        .depth_write_enable(state.depth.write)
        .depth_compare_op(state.depth.compare)
        .depth_bounds_test_enable(state.depth.bounds_test)
        .min_depth_bounds(state.depth.min_bound)
        .max_depth_bounds(state.depth.max_bound)
        .stencil_test_enable(state.stencil_test)
        .front(face(state.front))
        .back(face(state.back))
}

fn blend(state: &State) -> vk::PipelineColorBlendAttachmentState {
    vk::PipelineColorBlendAttachmentState {
        blend_enable: state.blend.into(),
        src_color_blend_factor: state.color_blend.source,
        dst_color_blend_factor: state.color_blend.destination,
        color_blend_op: state.color_blend.op,
        src_alpha_blend_factor: state.alpha_blend.source,
        dst_alpha_blend_factor: state.alpha_blend.destination,
        alpha_blend_op: state.alpha_blend.op,
        color_write_mask: state.color_write_mask,
    }
}

/// Gives a function that creates many pipelines the shape of the others, which create one object.
macro_rules! create_one {
    ($name:ident, $info:ident, $create_many:ident) => {
        unsafe fn $name(
            device: &Device,
            info: &vk::$info,
            host: Option<&vk::AllocationCallbacks>,
        ) -> VkResult<vk::Pipeline> {
            // SAFETY: the caller passes a valid `info`.
            let pipelines = unsafe { device.$create_many(vk::PipelineCache::null(), &[*info], host) };
            pipelines.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
        }
    };
}

create_one!(create_compute, ComputePipelineCreateInfo, create_compute_pipelines);
create_one!(create_graphics, GraphicsPipelineCreateInfo, create_graphics_pipelines);
