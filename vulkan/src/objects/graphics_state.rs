//! Reads a graphics pipeline's fixed-function state. Whatever the specification says is ignored is not even looked at.

use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Parts};
use softlane_device::rasterizer::{
    Blend, BlendEquation, BlendFactor, BlendOp, DepthBias, LineMode, Multisample, PolygonMode, ProvokingVertex,
    Rasterization, Stipple, VertexAttribute,
};
use softlane_device::{GraphicsState, Output, Setting};

use crate::abi::{Failure, Handle, Result, chain, slice};
use crate::capabilities::limits::SAMPLE_COUNTS;
use crate::convert::{self, known, on, pick};

struct Reader<'a> {
    state: &'a mut GraphicsState,
    dynamic: &'a [Dynamic],
}

/// Adds the state of some parts of a pipeline, which does not have them yet.
pub unsafe fn read(info: &vk::GraphicsPipelineCreateInfo, parts: Parts, state: &mut GraphicsState) -> Result {
    let dynamic =
        info.p_dynamic_state.as_ref().map_or(&[][..], |all| slice(all.p_dynamic_states, all.dynamic_state_count));
    let mut reader = Reader { state, dynamic };
    if parts.contains(Parts::VERTEX_INPUT_INTERFACE) {
        reader.vertex_input(required(info.p_vertex_input_state, "vertex input")?)?;
        reader.input_assembly(required(info.p_input_assembly_state, "input assembly")?)?;
    }
    if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
        reader.rasterization(required(info.p_rasterization_state, "rasterization")?)?;
        let stages = slice(info.p_stages, info.stage_count);
        if stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL) {
            info.p_tessellation_state.as_ref().map_or(Ok(()), |state| reader.tessellation(state))?;
        }
    }
    if reader.state.settings.iter().any(|setting| matches!(setting, Setting::RasterizerDiscard(true))) {
        return Ok(());
    }
    if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
        info.p_viewport_state.as_ref().map_or(Ok(()), |state| reader.viewport(state))?;
    }
    if parts.intersects(Parts::FRAGMENT_SHADER | Parts::FRAGMENT_OUTPUT_INTERFACE) {
        info.p_multisample_state.as_ref().map_or(Ok(()), |state| reader.multisample(state))?;
    }
    let has_outputs = parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE);
    if parts.contains(Parts::FRAGMENT_SHADER) {
        // The formats of dynamic rendering belong to the outputs, so without those there may be any.
        let is_used = (!has_outputs && info.render_pass.optional().is_none()) || attachments(info)?.1;
        let depth_stencil = if is_used { info.p_depth_stencil_state.as_ref() } else { None };
        reader.depth_stencil(depth_stencil.unwrap_or(&Default::default()))?;
    }
    if has_outputs
        && attachments(info)?.0
        && let Some(state) = info.p_color_blend_state.as_ref()
    {
        reader.blend(state)?;
    }
    Ok(())
}

/// Takes over the state that [`read`] found for some parts.
pub fn adopt(state: &mut GraphicsState, parts: Parts, from: &GraphicsState) {
    state.settings.extend(&from.settings);
    state.attributes.extend(&from.attributes);
    state.outputs.extend(&from.outputs);
    state.logic_op_enable |= from.logic_op_enable;
    if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
        (state.rasterization, state.lower_left_domain) = (from.rasterization, from.lower_left_domain);
    }
    if parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) {
        state.multisample = from.multisample;
    }
}

unsafe fn required<'a, T>(state: *const T, what: &str) -> Result<&'a T> {
    state.as_ref().ok_or_else(|| Failure::invalid(format!("the pipeline has no {what} state")))
}

/// Whether the pipeline is for colour attachments, and whether for depth or stencil.
unsafe fn attachments(info: &vk::GraphicsPipelineCreateInfo) -> Result<(bool, bool)> {
    if let Some(pass) = info.render_pass.optional() {
        let subpass = pass.subpasses().get(info.subpass as usize).ok_or_else(|| Failure::invalid("no such subpass"))?;
        return Ok((subpass.colors.iter().any(Option::is_some), subpass.depth_stencil.is_some()));
    }
    Ok(chain::find::<vk::PipelineRenderingCreateInfo>(info.p_next).map_or((false, false), |info| {
        let any = |formats: &[vk::Format]| formats.iter().any(|&format| format != vk::Format::UNDEFINED);
        let colors = slice(info.p_color_attachment_formats, info.color_attachment_count);
        (any(colors), any(&[info.depth_attachment_format, info.stencil_attachment_format]))
    }))
}

impl Reader<'_> {
    /// Adds a setting, unless commands are to set it.
    fn fix(&mut self, name: Dynamic, setting: impl FnOnce() -> Result<Setting>) -> Result {
        if !self.dynamic.contains(&name) {
            self.state.settings.push(setting()?);
        }
        Ok(())
    }

    fn fix_switch(&mut self, name: Dynamic, setting: fn(bool) -> Setting, enable: vk::Bool32) -> Result {
        self.fix(name, || Ok(setting(on(enable))))
    }

    unsafe fn vertex_input(&mut self, info: &vk::PipelineVertexInputStateCreateInfo) -> Result {
        let bindings = slice(info.p_vertex_binding_descriptions, info.vertex_binding_description_count);
        for &vk::VertexInputBindingDescription { binding, stride, .. } in bindings {
            self.fix(Dynamic::VERTEX_INPUT_BINDING_STRIDE, || Ok(Setting::VertexStride { binding, stride }))?;
        }
        let attributes = slice(info.p_vertex_attribute_descriptions, info.vertex_attribute_description_count);
        let divisors = chain::find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(info.p_next);
        let divisors =
            divisors.map_or(&[][..], |it| slice(it.p_vertex_binding_divisors, it.vertex_binding_divisor_count));
        for &vk::VertexInputAttributeDescription { location, binding, format, offset } in attributes {
            let per_instance =
                bindings.iter().any(|it| it.binding == binding && it.input_rate == vk::VertexInputRate::INSTANCE);
            let divisor =
                per_instance.then(|| divisors.iter().find(|it| it.binding == binding).map_or(1, |it| it.divisor));
            let format = convert::format(format)?;
            self.state.attributes.push(VertexAttribute { location, binding, format, offset, divisor });
        }
        Ok(())
    }

    fn input_assembly(&mut self, info: &vk::PipelineInputAssemblyStateCreateInfo) -> Result {
        self.fix(Dynamic::PRIMITIVE_TOPOLOGY, || convert::topology(info.topology).map(Setting::Topology))?;
        self.fix_switch(Dynamic::PRIMITIVE_RESTART_ENABLE, Setting::PrimitiveRestart, info.primitive_restart_enable)
    }

    unsafe fn tessellation(&mut self, info: &vk::PipelineTessellationStateCreateInfo) -> Result {
        let origin = chain::find::<vk::PipelineTessellationDomainOriginStateCreateInfo>(info.p_next);
        self.state.lower_left_domain =
            origin.is_some_and(|it| it.domain_origin == vk::TessellationDomainOrigin::LOWER_LEFT);
        self.fix(Dynamic::PATCH_CONTROL_POINTS_EXT, || Ok(Setting::PatchSize(info.patch_control_points)))
    }

    unsafe fn rasterization(&mut self, info: &vk::PipelineRasterizationStateCreateInfo) -> Result {
        use LineMode::{Bresenham, Rectangular};

        let lines: vk::PipelineRasterizationLineStateCreateInfoKHR = chain::or_default(info.p_next);
        let provoking: vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT = chain::or_default(info.p_next);
        let stream: vk::PipelineRasterizationStateStreamCreateInfoEXT = chain::or_default(info.p_next);
        let clip = chain::find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next);
        self.state.rasterization = Rasterization {
            polygon_mode: known(info.polygon_mode.as_raw(), PolygonMode::from_raw, "polygon mode")?,
            line_mode: pick(
                lines.line_rasterization_mode.as_raw(),
                &[Rectangular, Rectangular, Bresenham],
                "line mode",
            )?,
            provoking_vertex: known(
                provoking.provoking_vertex_mode.as_raw(),
                ProvokingVertex::from_raw,
                "provoking vertex",
            )?,
            depth_clamp: on(info.depth_clamp_enable),
            unclipped_depth: clip.map_or(on(info.depth_clamp_enable), |clip| !on(clip.depth_clip_enable)),
            stream: stream.rasterization_stream,
            ..Default::default()
        };
        let stipple = Stipple { factor: lines.line_stipple_factor, pattern: lines.line_stipple_pattern };
        self.fix(Dynamic::LINE_STIPPLE_KHR, || Ok(Setting::Stipple(stipple)))?;
        self.state.settings.push(Setting::StippleEnable(on(lines.stippled_line_enable)));
        let bias = DepthBias {
            constant: info.depth_bias_constant_factor,
            clamp: info.depth_bias_clamp,
            slope: info.depth_bias_slope_factor,
        };
        self.fix_switch(
            Dynamic::RASTERIZER_DISCARD_ENABLE,
            Setting::RasterizerDiscard,
            info.rasterizer_discard_enable,
        )?;
        self.fix(Dynamic::CULL_MODE, || convert::cull_mode(info.cull_mode).map(Setting::CullMode))?;
        self.fix(Dynamic::FRONT_FACE, || convert::front_face(info.front_face).map(Setting::FrontFace))?;
        self.fix_switch(Dynamic::DEPTH_BIAS_ENABLE, Setting::DepthBiasEnable, info.depth_bias_enable)?;
        self.fix(Dynamic::DEPTH_BIAS, || Ok(Setting::DepthBias(bias)))?;
        self.fix(Dynamic::LINE_WIDTH, || Ok(Setting::LineWidth(info.line_width)))
    }

    unsafe fn viewport(&mut self, info: &vk::PipelineViewportStateCreateInfo) -> Result {
        let depth: vk::PipelineViewportDepthClipControlCreateInfoEXT = chain::or_default(info.p_next);
        self.state.rasterization.symmetric_depth = on(depth.negative_one_to_one);
        self.fix(Dynamic::VIEWPORT_WITH_COUNT, || Ok(Setting::ViewportCount(info.viewport_count)))?;
        let is_fixed = |names: [Dynamic; 2]| !names.iter().any(|name| self.dynamic.contains(name));
        if is_fixed([Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT]) {
            self.state.settings.extend(convert::viewports(0, slice(info.p_viewports, info.viewport_count)));
        }
        if is_fixed([Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT]) {
            self.state.settings.extend(convert::scissors(0, slice(info.p_scissors, info.scissor_count)));
        }
        Ok(())
    }

    unsafe fn multisample(&mut self, info: &vk::PipelineMultisampleStateCreateInfo) -> Result {
        let samples = info.rasterization_samples.as_raw();
        if !SAMPLE_COUNTS.contains(info.rasterization_samples) {
            return Err(Failure::unsupported(format!("rendering with {samples} samples")));
        }
        self.state.multisample = Multisample {
            samples,
            mask: info.p_sample_mask.as_ref().copied().unwrap_or(u32::MAX),
            sample_shading: on(info.sample_shading_enable) && info.min_sample_shading * samples as f32 > 1.0,
            alpha_to_coverage: on(info.alpha_to_coverage_enable),
            alpha_to_one: on(info.alpha_to_one_enable),
        };
        Ok(())
    }

    fn depth_stencil(&mut self, info: &vk::PipelineDepthStencilStateCreateInfo) -> Result {
        self.fix_switch(Dynamic::DEPTH_TEST_ENABLE, Setting::DepthTest, info.depth_test_enable)?;
        self.fix_switch(Dynamic::DEPTH_WRITE_ENABLE, Setting::DepthWrite, info.depth_write_enable)?;
        self.fix(Dynamic::DEPTH_COMPARE_OP, || convert::compare_op(info.depth_compare_op).map(Setting::DepthCompare))?;
        self.fix_switch(Dynamic::DEPTH_BOUNDS_TEST_ENABLE, Setting::DepthBoundsTest, info.depth_bounds_test_enable)?;
        self.fix(Dynamic::DEPTH_BOUNDS, || Ok(Setting::DepthBounds([info.min_depth_bounds, info.max_depth_bounds])))?;
        self.fix_switch(Dynamic::STENCIL_TEST_ENABLE, Setting::StencilTest, info.stencil_test_enable)?;
        if on(info.stencil_test_enable) || self.dynamic.contains(&Dynamic::STENCIL_TEST_ENABLE) {
            for (faces, side) in [([true, false], info.front), ([false, true], info.back)] {
                let test = || convert::stencil_test([side.fail_op, side.pass_op, side.depth_fail_op], side.compare_op);
                self.fix(Dynamic::STENCIL_OP, || Ok(Setting::StencilOps(faces, test()?)))?;
                self.fix(Dynamic::STENCIL_COMPARE_MASK, || Ok(Setting::StencilCompareMask(faces, side.compare_mask)))?;
                self.fix(Dynamic::STENCIL_WRITE_MASK, || Ok(Setting::StencilWriteMask(faces, side.write_mask)))?;
                self.fix(Dynamic::STENCIL_REFERENCE, || Ok(Setting::StencilReference(faces, side.reference)))?;
            }
        }
        Ok(())
    }

    unsafe fn blend(&mut self, info: &vk::PipelineColorBlendStateCreateInfo) -> Result {
        self.state.logic_op_enable = on(info.logic_op_enable);
        if self.state.logic_op_enable {
            self.fix(Dynamic::LOGIC_OP_EXT, || convert::logic_op(info.logic_op).map(Setting::LogicOp))?;
        }
        for it in slice(info.p_attachments, info.attachment_count) {
            let blend = convert::when(it.blend_enable, || {
                Ok(Blend {
                    color: equation(it.src_color_blend_factor, it.dst_color_blend_factor, it.color_blend_op)?,
                    alpha: equation(it.src_alpha_blend_factor, it.dst_alpha_blend_factor, it.alpha_blend_op)?,
                })
            })?;
            self.state.outputs.push(Output { write_mask: it.color_write_mask.as_raw(), blend });
        }
        let writes: vk::PipelineColorWriteCreateInfoEXT = chain::or_default(info.p_next);
        self.fix(Dynamic::COLOR_WRITE_ENABLE_EXT, || {
            Ok(convert::color_writes(slice(writes.p_color_write_enables, writes.attachment_count)))
        })?;
        self.fix(Dynamic::BLEND_CONSTANTS, || Ok(Setting::BlendConstants(info.blend_constants)))
    }
}

fn equation(source: vk::BlendFactor, destination: vk::BlendFactor, op: vk::BlendOp) -> Result<BlendEquation> {
    let factor = |factor: vk::BlendFactor| known(factor.as_raw(), BlendFactor::from_raw, "blend factor");
    let op = known(op.as_raw(), BlendOp::from_raw, "blend operation")?;
    Ok(BlendEquation { source: factor(source)?, destination: factor(destination)?, op })
}
