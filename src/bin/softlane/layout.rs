//! `softlane layout`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use softlane::layout::{self, Agreement, HostLanguage, HostType, Layouts};
use softlane::{Error, Language, TargetEnv, spare_inputs, write_file};

use crate::{print, source, warn};

const EXAMPLES: &str =
    "Exit status: 0 if all is well; 1 if members overlap or are misaligned, the host's type differs \
or the data is too short; 2 if a file cannot be read.

Examples:
  softlane layout blur.comp
  softlane layout blur.spv --block Params --against build/app --type BlurParams
  softlane layout blur.wgsl --block params --decode captured.bin
  softlane layout blur.comp --emit rust";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// GLSL, WGSL, SPIR-V, SPIR-V assembly or a script
    file: PathBuf,
    /// Only the block whose type or instance has this name
    #[arg(long, value_name = "NAME")]
    block: Option<String>,
    /// Print JSON instead of tables or values
    #[arg(long, conflicts_with_all = ["against", "emit"])]
    json: bool,
    /// Draw a map of each block's bytes
    #[arg(long, value_name = "OUT.html")]
    html: Option<PathBuf>,
    /// Compare the block with a struct in the debug information of this executable or object file
    #[arg(long, value_name = "BINARY", requires = "type_name", group = "action")]
    against: Option<PathBuf>,
    /// The host's struct, with or without its namespace
    #[arg(long = "type", value_name = "NAME", requires = "against")]
    type_name: Option<String>,
    /// Print the bytes of this file as the block's values
    #[arg(long, value_name = "DATA.bin", group = "action")]
    decode: Option<PathBuf>,
    /// Print matching structs in `rust` or `c`
    #[arg(long, value_name = "LANGUAGE", group = "action")]
    emit: Option<HostLanguage>,
    /// Target environment of a script's shaders that name none
    #[arg(short, long = "target-env", value_name = "ENV", default_value_t)]
    target: TargetEnv,
    #[command(flatten)]
    source: source::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let file = &arguments.file;
    let mut layouts = match Language::from_extension(file) {
        Some(_) => Layouts::of_script(file, arguments.target, &arguments.source.replacements()?)?,
        None => Layouts::of_shader(&arguments.source.open(file)?)?,
    };
    if let Some(name) = &arguments.block {
        layouts = layouts.select(name)?;
    }
    if let Some(path) = &arguments.html {
        spare_inputs(path, layouts.files.iter().chain(&arguments.against).chain(&arguments.decode))?;
        write_file(path, layouts.html(&file.to_string_lossy()).as_bytes())?;
    }

    let mut errors = layouts.errors();
    let mut agrees = true;
    let needs_sound_blocks = arguments.against.is_some() || arguments.decode.is_some() || arguments.emit.is_some();
    if needs_sound_blocks && !errors.is_empty() {
        agrees = false;
    } else if let Some((binary, name)) = arguments.against.as_ref().zip(arguments.type_name.as_ref()) {
        agrees = compare(&layouts, &HostType::from_binary(binary, name)?)?;
    } else if let Some(data) = &arguments.decode {
        errors.extend(decode(&layouts, data, arguments.json)?);
    } else if let Some(language) = arguments.emit {
        let structs = layouts.emit(language)?;
        print(|out| out.write_all(structs.as_bytes()))?;
    } else if arguments.json || arguments.html.is_none() {
        print(|out| if arguments.json { layouts.write_json(out) } else { out.write_all(layouts.table().as_bytes()) })?;
    }
    errors.iter().for_each(|error| warn(format_args!("error: {error}")));
    // The process ends here, so there is no need to free each member.
    std::mem::forget(layouts);
    Ok(if agrees && errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Tells whether the two agree.
fn compare(layouts: &Layouts, host: &HostType) -> Result<bool, Error> {
    let block = layouts.block_for(host)?;
    let agreement = Agreement::between(&block.layout, host);
    let sides = format!("block `{}` and the host's `{}`", block.name, host.name);
    print(|out| match &agreement.mismatch {
        Some(mismatch) => writeln!(out, "{agreement}\n{sides} differ: {mismatch}"),
        None => writeln!(out, "{agreement}\n{sides} agree"),
    })?;
    Ok(agreement.mismatch.is_none())
}

/// Tells why the data is too short, if it is.
fn decode(layouts: &Layouts, data: &Path, as_json: bool) -> Result<Option<String>, Error> {
    let (block, bytes) = (layouts.only_block()?, layout::read_buffer(data)?);
    let shortfall = layout::shortfall(block, bytes.len() as u64);
    print(|out| match as_json {
        true if shortfall.is_some() => Ok(()),
        true => writeln!(out, "{:#}", softlane::json::unpack(&block.layout, &bytes)),
        false => layout::decode(block, &bytes, out),
    })?;
    Ok(shortfall)
}
