//! Shader modules and pipelines.

use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::time::Instant;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts};
use softlane_device::{GraphicsState, Module, PipelineLayout, Shader, Specialization, Stage, with_default_float_state};

use super::device::Device;
use super::graphics_state;
use crate::abi::{Callbacks, Failure, Handle, Owned, Result, adopt, chain, slice};

pub enum Pipeline {
    Complete(Arc<softlane_device::Pipeline>),
    Library(Box<Library>),
}

/// Some parts of a graphics pipeline. Nothing is compiled before the first draw, so linking only gathers them.
#[derive(Default)]
pub struct Library {
    parts: Parts,
    shaders: Vec<Arc<Shader>>,
    state: GraphicsState,
    layout: Option<Arc<PipelineLayout>>,
}

impl Library {
    const ALL_PARTS: Parts = Parts::from_raw(0xf);

    unsafe fn new(device: &Device, info: &vk::GraphicsPipelineCreateInfo, is_library: bool) -> Result<Self> {
        let linked: vk::PipelineLibraryCreateInfoKHR = chain::or_default(info.p_next);
        let mut all = Self::default();
        for library in slice(linked.p_libraries, linked.library_count) {
            let Pipeline::Library(library) = library.object() else {
                return Err(Failure::invalid("only libraries can be linked"));
            };
            all.parts |= library.parts;
            all.add_layout(library.layout.as_ref())?;
            all.shaders.extend_from_slice(&library.shaders);
            graphics_state::adopt(&mut all.state, library.parts, &library.state);
        }
        let unnamed = if is_library || linked.library_count > 0 { Parts::empty() } else { Self::ALL_PARTS };
        let own = chain::find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next).map_or(unnamed, |it| it.flags);
        if own.intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER) {
            for stage in slice(info.p_stages, info.stage_count) {
                let is_fragment = stage.stage == vk::ShaderStageFlags::FRAGMENT;
                if own.contains(if is_fragment { Parts::FRAGMENT_SHADER } else { Parts::PRE_RASTERIZATION_SHADERS }) {
                    all.shaders.push(shader(device, stage)?);
                }
            }
        }
        if !is_library || !all.shaders.is_empty() {
            all.add_layout(info.layout.optional().map(|layout| &layout.root))?;
        }
        all.parts |= own;
        graphics_state::read(info, own, &mut all.state).map(|()| all)
    }

    /// With independent sets, each part knows only those that its own shaders use.
    fn add_layout(&mut self, layout: Option<&Arc<PipelineLayout>>) -> Result {
        if let Some(layout) = layout {
            self.layout = Some(self.layout.take().map_or_else(|| Ok(layout.clone()), |known| layout.union(&known))?);
        }
        Ok(())
    }
}

/// The wider flags take the place of the others.
unsafe fn flags(next: *const c_void, narrow: vk::PipelineCreateFlags) -> vk::PipelineCreateFlags {
    let wide = chain::find::<vk::PipelineCreateFlags2CreateInfoKHR>(next);
    wide.map_or(narrow, |wide| vk::PipelineCreateFlags::from_raw(wide.flags.as_raw() as u32))
}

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
    let module = match chain::find::<vk::ShaderModuleCreateInfo>(info.p_next) {
        Some(code) if info.module.optional().is_none() => &create_shader_module(device, code)?,
        _ => info.module.object(),
    };
    Ok(Shader::new(device, module, &name, stage, &specialization)?)
}

/// Leaves null for each pipeline that is not made, and gives the first failure.
unsafe fn create_each<Info>(
    device: &Device,
    infos: &[Info],
    callbacks: Callbacks,
    out: *mut Option<Owned<Pipeline>>,
    header: impl Fn(&Info) -> (*const c_void, vk::PipelineCreateFlags),
    create: impl Fn(&Info) -> Result<Pipeline>,
) -> Result {
    out.write_bytes(0, infos.len());
    let mut outcome = Ok(());
    for (index, info) in infos.iter().enumerate() {
        let (start, (next, narrow)) = (Instant::now(), header(info));
        let pipeline = with_default_float_state(|| create(info));
        match pipeline.and_then(|pipeline| adopt(device, device.allocator.or_given(callbacks), pipeline)) {
            Ok(pipeline) => out.add(index).write(Some(pipeline)),
            Err(failure) if flags(next, narrow).contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) => {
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
    out: *mut Option<Owned<Pipeline>>,
) -> Result {
    let create = |info: &vk::ComputePipelineCreateInfo| {
        let (layout, shader) = (&info.layout.object().root, shader(device, &info.stage)?);
        Ok(Pipeline::Complete(softlane_device::Pipeline::compute(device, layout, shader)?))
    };
    create_each(device, slice(infos, count), callbacks, out, |info| (info.p_next, info.flags), create)
}

pub unsafe fn create_graphics(
    device: &Device,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    callbacks: Callbacks,
    out: *mut Option<Owned<Pipeline>>,
) -> Result {
    let create = |info: &vk::GraphicsPipelineCreateInfo| {
        let is_library = flags(info.p_next, info.flags).contains(vk::PipelineCreateFlags::LIBRARY_KHR);
        let library = Library::new(device, info, is_library)?;
        if is_library {
            return Ok(Pipeline::Library(Box::new(library)));
        }
        let layout = library.layout.ok_or_else(|| Failure::invalid("the pipeline has no layout"))?;
        Ok(Pipeline::Complete(softlane_device::Pipeline::graphics(device, &layout, library.shaders, library.state)?))
    };
    create_each(device, slice(infos, count), callbacks, out, |info| (info.p_next, info.flags), create)
}
