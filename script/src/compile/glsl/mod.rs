//! GLSL, through glslang.

mod dialect;
mod file;
mod glslang;
mod limits;

use ash::vk;
use softlane_shader::Stage;

pub(super) use self::file::compile_file;
use self::glslang::{DebugSource, Request};
use super::TargetEnv;
use crate::error::{Error, Result, error};
use crate::model::Text;

/// Links the units of a script's shader. With `debug`, the module holds its lines and the text of the first unit.
pub fn compile(units: &[Text], stage: Stage, target: TargetEnv, debug: bool) -> Result<Vec<u32>> {
    let sources: Vec<_> = units.iter().map(|unit| unit.text.as_str()).collect();
    let debug = sources.first().filter(|_| debug).map(|text| DebugSource { name: "", text });
    let request = Request { units: &sources, stage, target, debug, automatic_set: None };
    glslang::compile(&request, &mut |_| None).map_err(|failure| {
        let error = Complaint::all(&failure.log).next().map_or_else(|| error!("GLSL: {}", failure.log), Error::from);
        failure.unit.map_or(error.clone(), |unit| units[unit].locate(error))
    })
}

pub fn stage(stage: vk::ShaderStageFlags) -> Stage {
    match stage {
        vk::ShaderStageFlags::VERTEX => Stage::Vertex,
        vk::ShaderStageFlags::TESSELLATION_CONTROL => Stage::TessellationControl,
        vk::ShaderStageFlags::TESSELLATION_EVALUATION => Stage::TessellationEvaluation,
        vk::ShaderStageFlags::GEOMETRY => Stage::Geometry,
        vk::ShaderStageFlags::FRAGMENT => Stage::Fragment,
        _ => Stage::Compute,
    }
}

/// An error in glslang's log, whose entries look like `ERROR: file:12: cause`.
struct Complaint<'a> {
    place: Option<(&'a str, usize)>,
    cause: &'a str,
}

impl<'a> Complaint<'a> {
    fn all(log: &'a str) -> impl Iterator<Item = Self> {
        log.lines().filter_map(|line| line.strip_prefix("ERROR: ")).map(|entry| {
            let located = entry.match_indices(": ").find_map(|(at, _)| {
                let (file, line) = entry[..at].rsplit_once(':')?;
                Some((Some((file, line.parse().ok()?)), &entry[at + 2..]))
            });
            let (place, cause) = located.unwrap_or((None, entry));
            Self { place, cause: cause.trim_start_matches("'' :").trim() }
        })
    }
}

impl From<Complaint<'_>> for Error {
    fn from(complaint: Complaint) -> Self {
        Self { line: complaint.place.map(|(_, line)| line), ..error!("GLSL: {}", complaint.cause) }
    }
}
