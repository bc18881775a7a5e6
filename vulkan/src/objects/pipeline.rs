//! Shader modules and pipelines.

use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::time::Instant;

use ash::vk;
use softlane_device::{Module, Pipeline, Shader, Specialization, Stage, with_default_float_state};

use super::device::Device;
use super::graphics_state;
use crate::abi::{Callbacks, Failure, Handle, Owned, Result, adopt, chain, slice};

pub unsafe fn create_shader_module(device: &Device, info: &vk::ShaderModuleCreateInfo) -> Result<Arc<Module>> {
    // Programs that embed SPIR-V as bytes often forget to align it.
    let words = slice(info.p_code.cast(), info.code_size / 4).iter().map(|&word| u32::from_ne_bytes(word)).collect();
    Ok(Module::new(device, words)?)
}

unsafe fn shader(device: &Device, info: &vk::PipelineShaderStageCreateInfo) -> Result<Arc<Shader>> {
    let stage = match info.stage {
        vk::ShaderStageFlags::VERTEX => Stage::Vertex,
        vk::ShaderStageFlags::TESSELLATION_CONTROL => Stage::TessellationControl,
        vk::ShaderStageFlags::TESSELLATION_EVALUATION => Stage::TessellationEvaluation,
        vk::ShaderStageFlags::GEOMETRY => Stage::Geometry,
        vk::ShaderStageFlags::FRAGMENT => Stage::Fragment,
        vk::ShaderStageFlags::COMPUTE => Stage::Compute,
        other => return Err(Failure::unsupported(format!("the shader stage {other:?}"))),
    };
    let mut specialization = Specialization::default();
    specialization.subgroup_size = device.config().subgroup_size;
    if let Some(constants) = info.p_specialization_info.as_ref() {
        let data = slice(constants.p_data.cast::<u8>(), constants.data_size);
        for entry in slice(constants.p_map_entries, constants.map_entry_count) {
            let bytes = data.get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size));
            let outside =
                || Failure::invalid(format!("specialization constant {} is outside the data", entry.constant_id));
            specialization.set(entry.constant_id, bytes.ok_or_else(outside)?);
        }
    }
    let name = CStr::from_ptr(info.p_name).to_string_lossy();
    Ok(Shader::new(device, info.module.object(), &name, stage, &specialization)?)
}

/// Leaves null for each pipeline that is not made, and gives the first failure.
unsafe fn create_each<Info>(
    device: &Device,
    infos: &[Info],
    callbacks: Callbacks,
    out: *mut Option<Owned<Arc<Pipeline>>>,
    header: impl Fn(&Info) -> (*const c_void, vk::PipelineCreateFlags),
    create: impl Fn(&Info) -> Result<Arc<Pipeline>>,
) -> Result {
    out.write_bytes(0, infos.len());
    let mut outcome = Ok(());
    for (index, info) in infos.iter().enumerate() {
        let (start, (next, flags)) = (Instant::now(), header(info));
        let pipeline = with_default_float_state(|| create(info));
        match pipeline.and_then(|pipeline| adopt(device, device.allocator.or_given(callbacks), pipeline)) {
            Ok(pipeline) => out.add(index).write(Some(pipeline)),
            Err(failure) if flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) => {
                return outcome.and(Err(failure));
            }
            Err(failure) => outcome = outcome.and(Err(failure)),
        }
        if let Some(feedback) = chain::find::<vk::PipelineCreationFeedbackCreateInfo>(next) {
            let (flags, duration) = (vk::PipelineCreationFeedbackFlags::VALID, start.elapsed().as_nanos() as u64);
            feedback.p_pipeline_creation_feedback.write(vk::PipelineCreationFeedback { flags, duration });
            for stage in 0..feedback.pipeline_stage_creation_feedback_count as usize {
                feedback.p_pipeline_stage_creation_feedbacks.add(stage).write(Default::default());
            }
        }
    }
    outcome
}

pub unsafe fn create_compute(
    device: &Device,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    callbacks: Callbacks,
    out: *mut Option<Owned<Arc<Pipeline>>>,
) -> Result {
    let create = |info: &vk::ComputePipelineCreateInfo| {
        Ok(Pipeline::compute(device, &info.layout.object().root, shader(device, &info.stage)?)?)
    };
    create_each(device, slice(infos, count), callbacks, out, |info| (info.p_next, info.flags), create)
}

pub unsafe fn create_graphics(
    device: &Device,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    callbacks: Callbacks,
    out: *mut Option<Owned<Arc<Pipeline>>>,
) -> Result {
    let create = |info: &vk::GraphicsPipelineCreateInfo| {
        let stages = slice(info.p_stages, info.stage_count);
        let tessellates = stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL);
        let shaders = stages.iter().map(|stage| shader(device, stage)).collect::<Result<_>>()?;
        Ok(Pipeline::graphics(device, &info.layout.object().root, shaders, graphics_state::read(info, tessellates)?)?)
    };
    create_each(device, slice(infos, count), callbacks, out, |info| (info.p_next, info.flags), create)
}
