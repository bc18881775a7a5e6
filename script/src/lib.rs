//! Runs AmberScript, Amber's VkScript and VkRunner scripts on any Vulkan driver.
//!
//! `parse` turns each language into the one `model`, `compile` turns its shaders into SPIR-V, `run` plays its commands
//! as an ordinary Vulkan client, and `check` compares the results with the script's expectations.

mod check;
mod compile;
mod data;
mod error;
mod model;
mod parse;
mod run;

pub use compile::{
    Constant, Dialect, STACK_SIZE, ScriptShader, ShaderSource, Spirv, TargetEnv, assemble, on_large_stack,
};
pub use error::Error;
pub use model::Script;
pub use parse::{Language, Replacement, decode_text, read_text};
pub use run::{Driver, Options, Outcome, Report};
