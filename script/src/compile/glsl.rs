//! GLSL, through glslang.

use ash::vk;
use glslang::error::GlslangError;
use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target, VulkanVersion};

use super::TargetEnv;
use crate::error::{Error, Result, error};
use crate::model::Text;

pub fn compile(units: &[Text], stage: vk::ShaderStageFlags, target: TargetEnv) -> Result<Vec<u32>> {
    let compiler = Compiler::acquire().ok_or_else(|| error!("glslang did not start"))?;
    let options = CompilerOptions { target: glslang_target(target), ..CompilerOptions::default() };
    let stage = glslang_stage(stage);
    let parse = |unit: &Text| {
        let source = ShaderSource::from(unit.text.as_str());
        let input = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None);
        input.and_then(|input| compiler.create_shader(input)).map_err(|cause| unit.locate(explain(cause)))
    };
    let shaders = units.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let mut program = compiler.create_program();
    shaders.iter().for_each(|shader| program.add_shader(shader));
    program.compile(stage).map_err(explain)
}

/// The first error of glslang's log, whose entries look like `ERROR: 0:12: cause`.
fn explain(cause: GlslangError) -> Error {
    let log = match &cause {
        GlslangError::PreprocessError(log) | GlslangError::ParseError(log) | GlslangError::LinkError(log) => &log.log,
        GlslangError::InvalidProfile(_, version, _) | GlslangError::VersionUnsupported(version, _) => {
            return error!("GLSL: this `#version {version}` cannot be compiled for Vulkan");
        }
        other => return error!("GLSL: {other}"),
    };
    let entry = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).unwrap_or(log).trim();
    let located =
        entry.split_once(": ").and_then(|(place, cause)| Some((place.rsplit(':').next()?.parse().ok()?, cause)));
    match located {
        Some((line, cause)) => error!("GLSL: {}", cause.trim_start_matches("'' :").trim_start()).at(line),
        None => error!("GLSL: {entry}"),
    }
}

fn glslang_stage(stage: vk::ShaderStageFlags) -> ShaderStage {
    match stage {
        vk::ShaderStageFlags::VERTEX => ShaderStage::Vertex,
        vk::ShaderStageFlags::TESSELLATION_CONTROL => ShaderStage::TesselationControl,
        vk::ShaderStageFlags::TESSELLATION_EVALUATION => ShaderStage::TesselationEvaluation,
        vk::ShaderStageFlags::GEOMETRY => ShaderStage::Geometry,
        vk::ShaderStageFlags::FRAGMENT => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    }
}

fn glslang_target(target: TargetEnv) -> Target {
    use SpirvVersion::*;
    use VulkanVersion::*;
    let vulkan = [Vulkan1_0, Vulkan1_1, Vulkan1_2, Vulkan1_3, Vulkan1_4];
    let spirv = [SPIRV1_0, SPIRV1_1, SPIRV1_2, SPIRV1_3, SPIRV1_4, SPIRV1_5, SPIRV1_6];
    Target::Vulkan { version: vulkan[target.vulkan_minor as usize], spirv_version: spirv[target.spirv_minor as usize] }
}
