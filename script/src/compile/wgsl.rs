//! WGSL, through naga.

use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, spv};
use naga::valid::{ValidationFlags, Validator};
use naga::{Module, SourceLocation};

use super::{Constant, ShaderSource};
use crate::error::{Error, Result, error};

pub fn constants(source: &ShaderSource, text: &str) -> Result<Vec<Constant>> {
    Ok(declared(&parse(source, text)?))
}

pub fn compile(source: &ShaderSource, text: &str) -> Result<Vec<u32>> {
    let name = source.path.to_string_lossy();
    let failure = |place, message| failure(source, place, message);
    let module = parse(source, text)?;
    let info = Validator::new(ValidationFlags::all(), spv::supported_capabilities()).validate(&module);
    // The last span is the innermost.
    let info =
        info.map_err(|cause| failure(cause.spans().last().map(|(span, _)| span.location(text)), chain(&cause)))?;
    let overrides = overrides(&module, source).map_err(|cause| failure(None, cause.message))?;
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

fn parse(source: &ShaderSource, text: &str) -> Result<Module> {
    naga::front::wgsl::parse_str(text).map_err(|cause| {
        let notes = cause.labels().map(|(_, label)| label).chain(cause.notes()).filter(|note| !note.is_empty());
        failure(source, cause.location(text), Vec::from_iter([cause.message()].into_iter().chain(notes)).join("; "))
    })
}

fn declared(module: &Module) -> Vec<Constant> {
    module.overrides.iter().map(|(_, it)| Constant { name: it.name.clone(), id: it.id.map(u32::from) }).collect()
}

/// naga knows an override by its `@id` if it has one, and otherwise by its name.
fn overrides(module: &Module, source: &ShaderSource) -> Result<PipelineConstants> {
    let declared = declared(module);
    let entry = |(name, value): &(String, String)| {
        let key = Constant::find(&declared, name)?.id.map_or_else(|| name.clone(), |id| id.to_string());
        let number = value.parse::<bool>().map(f64::from).or_else(|_| value.parse());
        Ok((key, number.map_err(|_| error!("the constant `{name}` cannot hold `{value}`"))?))
    };
    source.defines.iter().chain(&source.constants).map(entry).collect()
}

fn failure(source: &ShaderSource, place: Option<SourceLocation>, message: String) -> Error {
    let place = place.map(|place| format!(":{}:{}", place.line_number, place.line_position)).unwrap_or_default();
    error!("{}{place}: {message}", source.path.display())
}

/// An error with all its causes.
fn chain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
