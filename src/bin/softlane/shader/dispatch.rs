//! `softlane dispatch`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::Value;
use softlane::{Error, Pipeline, PipelineError, Stage};

use super::{Common, Runs, extension, lengths};
use crate::say;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  softlane dispatch square.comp --groups 1 --set values=1,2,3,4
  softlane dispatch sum.wgsl --groups 64 --buffer input=in.npy --zeros sums=64 -o sums=out.npy
  softlane dispatch blur.comp --invocations 640x480 -t source=photo.jpg -z blurred=640x480 -o blurred=out.png")]
pub struct Arguments {
    /// A compute shader: GLSL, WGSL, SPIR-V or SPIR-V assembly
    shader: PathBuf,
    /// Workgroups along each axis
    #[arg(short, long, value_name = "X[,Y,Z]", value_parser = lengths::<3>, required_unless_present = "invocations")]
    groups: Option<[u32; 3]>,
    /// Instead, enough workgroups for this many invocations
    #[arg(long, value_name = "X[,Y,Z]", value_parser = lengths::<3>, conflicts_with = "groups")]
    invocations: Option<[u32; 3]>,
    /// Write a buffer, member or image to .json, .npy, .png, .exr, raw bytes, or - [default: all results, as JSON on
    /// standard output]
    #[arg(short, long = "output", value_name = "[NAME=]FILE")]
    outputs: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let common = &arguments.common;
    let (mut pipeline, values) =
        common.compile(vec![common.source.open(&arguments.shader)?.default_stage(Stage::Compute)])?;
    let outputs = match &arguments.outputs[..] {
        [] => vec![Output::parse("-")],
        given => given.iter().map(|text| Output::parse(text)).collect(),
    };
    common.inputs.bind(&mut pipeline, &values)?;
    for output in &outputs {
        common.spare_inputs(output.path, &pipeline, &[])?;
        output.prepare(&mut pipeline)?;
    }

    let mut runs = Runs::default();
    // Several entry points run one after the other.
    for pass in 0..common.entries.len().max(1) {
        if let Some(name) = common.entries.get(pass) {
            pipeline.entry_point(name)?;
        }
        let size = pipeline.workgroup_size()?;
        let covering = arguments.invocations.map(|all| [0, 1, 2].map(|axis| all[axis].div_ceil(size[axis].max(1))));
        let outcome = pipeline.dispatch(arguments.groups.or(covering).unwrap_or([1; 3])).map(drop);
        if !runs.note(outcome, &pipeline)? {
            return runs.finish(common);
        }
    }
    let written = outputs.iter().try_for_each(|output| output.write(&pipeline));
    runs.finish(common).and_then(|status| written.map(|()| status))
}

struct Output<'a> {
    /// `None` for all results.
    name: Option<&'a str>,
    path: &'a Path,
}

impl<'a> Output<'a> {
    fn parse(text: &'a str) -> Self {
        match text.split_once('=').filter(|(name, _)| !name.contains('/')) {
            Some((name, path)) => Self { name: Some(name), path: path.as_ref() },
            None => Self { name: None, path: text.as_ref() },
        }
    }

    /// Finds a wrong name before the work is done. A result whose size the shader fixes needs no `--zeros`.
    fn prepare(&self, pipeline: &mut Pipeline) -> Result<(), PipelineError> {
        let Some(name) = self.name else { return Ok(()) };
        match pipeline.layout(name) {
            Err(error @ PipelineError::UnknownName { .. }) => Err(error),
            Ok(_) if pipeline.has_fixed_size(name) && !pipeline.is_bound(name) => pipeline.zeroed(name, 0).map(drop),
            _ => Ok(()),
        }
    }

    fn write(&self, pipeline: &Pipeline) -> Result<(), Error> {
        let (extension, mut results) = (extension(self.path), pipeline.results());
        if extension == "json" || self.path == "-" {
            let entry = |name: &&str| Ok((name.to_string(), pipeline.read_json(name)?));
            let value =
                self.name.map_or_else(|| results.iter().map(entry).collect(), |name| pipeline.read_json(name))?;
            let text = format_json(&value, 0);
            if self.path != "-" {
                return softlane::write_file(self.path, (text + "\n").as_bytes());
            }
            say(text);
            return Ok(());
        }
        let is_picture = matches!(extension.as_str(), "png" | "exr" | "jpg" | "jpeg");
        results.retain(|name| !is_picture || pipeline.layout(name).is_err());
        let name = match (self.name, &results[..]) {
            (Some(name), _) | (None, &[name]) => name,
            _ => {
                let (path, results) = (self.path.display(), results.join(", "));
                return Err(Error::new(format!(
                    "say what {path} is to hold, with -o NAME={path}; the results are: {results}"
                )));
            }
        };
        match extension.as_str() {
            "npy" => softlane::write_file(self.path, &pipeline.read_npy(name)?),
            _ if is_picture => softlane::save_picture(&pipeline.picture(name)?, self.path),
            _ => softlane::write_file(self.path, &pipeline.read::<u8>(name)?),
        }
    }
}

/// Indented JSON in which a list of numbers stays on one line.
fn format_json(value: &Value, depth: usize) -> String {
    let inner = |value| format_json(value, depth + 1);
    let (open, lines, close): (_, Vec<_>, _) = match value {
        Value::Array(items) if items.iter().any(|item| item.is_array() || item.is_object()) => {
            ('[', items.iter().map(inner).collect(), ']')
        }
        Value::Array(items) => return format!("[{}]", Vec::from_iter(items.iter().map(Value::to_string)).join(", ")),
        Value::Object(entries) if !entries.is_empty() => (
            '{',
            entries.iter().map(|(key, value)| format!("{}: {}", Value::from(&**key), inner(value))).collect(),
            '}',
        ),
        _ => return value.to_string(),
    };
    let indent = "  ".repeat(depth);
    format!("{open}\n{indent}  {}\n{indent}{close}", lines.join(&format!(",\n{indent}  ")))
}
