//! The flags that say how to compile a shader's file.

use std::path::{Path, PathBuf};

use softlane::{Error, Replacement, ShaderSource};

#[derive(clap::Args)]
#[group(id = "compiling")]
#[command(next_help_heading = "Compiling")]
pub struct Arguments {
    /// Define a macro in GLSL, or set an `override` constant in WGSL
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search this folder for includes too
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include_folders: Vec<PathBuf>,
}

impl Arguments {
    /// In a script, `-D` replaces tokens, as it does for `run`.
    pub fn replacements(&self) -> Result<Vec<Replacement>, Error> {
        self.defines.iter().map(|define| define.parse()).collect()
    }

    pub fn open(&self, path: &Path) -> Result<ShaderSource, Error> {
        let source = self.include_folders.iter().fold(ShaderSource::open(path)?, ShaderSource::include_folder);
        let defines = self.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1")));
        Ok(defines.fold(source, |source, (name, value)| source.define(name, value)))
    }
}
