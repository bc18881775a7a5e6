//! WGSL, through naga.

use std::error::Error;

use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, spv};
use naga::valid::{ValidationFlags, Validator};
use naga::{Module, SourceLocation};

use super::ShaderSource;
use crate::error::{Result, error};

pub fn compile(source: &ShaderSource, text: &str) -> Result<Vec<u32>> {
    let name = source.path.to_string_lossy();
    let failure = |place: Option<SourceLocation>, message: String| match place {
        Some(place) => error!("{name}:{}:{}: {message}", place.line_number, place.line_position),
        None => error!("{name}: {message}"),
    };
    let module = naga::front::wgsl::parse_str(text).map_err(|cause| {
        let notes = cause.labels().map(|(_, label)| label).chain(cause.notes()).filter(|note| !note.is_empty());
        failure(cause.location(text), [cause.message()].into_iter().chain(notes).collect::<Vec<_>>().join("; "))
    })?;
    let info = Validator::new(ValidationFlags::all(), spv::supported_capabilities()).validate(&module);
    // The last span is the innermost.
    let info =
        info.map_err(|cause| failure(cause.spans().last().map(|(span, _)| span.location(text)), chain(&cause)))?;
    let overrides = overrides(&module, &source.defines).map_err(|message| failure(None, message))?;
    let (module, info) =
        process_overrides(&module, &info, None, &overrides).map_err(|cause| failure(None, chain(&cause)))?;

    let defaults = spv::Options::default();
    let options = spv::Options {
        lang_version: (1, 5),
        flags: defaults.flags | spv::WriterFlags::DEBUG,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        // The driver keeps every access in bounds, and can end any loop.
        force_loop_bounding: false,
        debug_info: Some(spv::DebugInfo { source_code: text, file_name: &name, language: spv::SourceLanguage::WGSL }),
        ..defaults
    };
    spv::write_vec(&module, &info, &options, None).map_err(|cause| failure(None, chain(&cause)))
}

/// WGSL has no macros, so definitions set its `override` constants, by name or by `@id`.
fn overrides(module: &Module, defines: &[(String, String)]) -> Result<PipelineConstants, String> {
    let declared = || module.overrides.iter().map(|(_, it)| (it.name.as_deref().unwrap_or_default(), it.id));
    let constant = |(name, value): &(String, String)| {
        let found = declared().find(|&(other, id)| other == name || id.is_some_and(|id| id.to_string() == *name));
        let (name, id) = found.ok_or_else(|| {
            let names: Vec<_> = declared().map(|(name, _)| name).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            format!("there is no override `{name}`; the shader has {names}")
        })?;
        let number = value.parse::<bool>().map(f64::from).or_else(|_| value.parse());
        let number = number.map_err(|_| format!("the override `{name}` takes a number, not `{value}`"))?;
        Ok((id.map_or_else(|| name.to_owned(), |id| id.to_string()), number))
    };
    defines.iter().map(constant).collect()
}

/// An error with all its causes.
fn chain(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
