//! GLSL, through glslang.

mod dialect;
mod file;
mod glslang;
mod limits;
mod webgl;

use ash::vk;
use softlane_shader::Stage;

pub(super) use self::file::compile_file;
use self::glslang::{DebugSource, Request};
use super::TargetEnv;
use crate::error::{Error, Result, error};
use crate::model::{Origin, Text};

/// Links the units of a script's shader. The module holds their text, with the script's line numbers.
pub fn compile(units: &[Text], stage: Stage, target: TargetEnv) -> Result<Vec<u32>> {
    let placed: Vec<_> = units.iter().map(in_place).collect();
    let mut lines = Vec::new();
    for (number, line) in placed.iter().flat_map(|text| text.lines().enumerate()).filter(|(_, line)| !line.is_empty()) {
        lines.resize(lines.len().max(number + 1), "");
        lines[number] = line;
    }
    let name = if let [Text { origin: Origin::File(name), .. }] = units { name } else { "" };
    let debug = DebugSource { name, text: &lines.join("\n") };
    // Errors are located in the units as they are.
    link(units, placed.iter().map(String::as_str).collect(), stage, target, Some(debug))
        .or_else(|_| link(units, units.iter().map(|unit| unit.text.as_str()).collect(), stage, target, None))
}

/// The text, moved down to its lines of the script. Only `#version` stays, which must come first.
fn in_place(unit: &Text) -> String {
    let Origin::Line(first) = unit.origin else { return unit.text.clone() };
    let version = unit.text.find("#version").and_then(|at| Some(at + unit.text[at..].find('\n')?));
    let (head, body) = unit.text.split_at(version.unwrap_or(0));
    format!("{head}{}{body}", "\n".repeat(first.saturating_sub(1)))
}

fn link(
    units: &[Text],
    sources: Vec<&str>,
    stage: Stage,
    target: TargetEnv,
    debug: Option<DebugSource>,
) -> Result<Vec<u32>> {
    let request = Request { units: &sources, stage, target, debug, automatic_set: None, rewrite: None };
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
