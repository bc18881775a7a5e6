//! Runs GPU shaders on CPUs: for shader tests that need no GPU, no Vulkan loader and no `unsafe`.
//!
//! A [`Pipeline`] compiles GLSL, WGSL or SPIR-V, takes data by name, and dispatches or draws.
//!
//! ```
//! let mut pipeline = softlane::Pipeline::wgsl("
//!     @group(0) @binding(0) var<storage, read_write> values: array<u32>;
//!     @compute @workgroup_size(4)
//!     fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] *= values[id.x]; }
//! ")?;
//! pipeline.bind("values", &[1_u32, 2, 3, 4])?.dispatch([1, 1, 1])?;
//! assert_eq!(pipeline.read::<u32>("values")?, [1, 4, 9, 16]);
//! # Ok::<(), softlane::PipelineError>(())
//! ```
//!
//! [`assert_reference`] holds a picture against a reference image, [`assert_layout!`] holds a Rust struct against a
//! shader's block, and [`Pipeline::check`] turns a shader's mistakes into errors.
//!
//! The `softlane` command is built on the rest: [`suite`] runs test scripts, [`layout`] describes blocks, and [`Diff`]
//! compares pictures.

#![deny(missing_docs)]

#[doc(hidden)]
pub mod assertions;
mod builtin;
mod data;
mod files;
mod icd;
pub mod layout;
mod markup;
mod pictures;
mod pipeline;
mod scripts;
pub mod suite;

#[doc(inline)]
pub use assertions::{assert_reference, assert_reference_within};
pub use builtin::builtin_driver;
pub use data::{Number, Value, json, npy};
pub use files::{spare_inputs, write_file};
pub use icd::{driver_library, icd_manifest};
pub use pictures::{
    Diff, Difference, MAX_PICTURE_PIXELS, Pair, PixelLimit, Relation, Tolerance, Verdict, check_reference,
    encode_picture, heat_map, load_picture, save_picture,
};
pub use pipeline::{Cull, Draw, Frame, Mesh, Pipeline, PipelineError, Pixels, Sampling, Texture, Topology, Wrap};
pub use scripts::{find_scripts, run_file};
pub use softlane_check as check;
pub use softlane_device::{Backend, Config};
pub use softlane_script::{Constant, Dialect, ShaderSource, Spirv};
pub use softlane_script::{
    Driver, Error, Language, Options, Outcome, Replacement, Report, Script, TargetEnv, decode_text, read_text,
};
pub use softlane_shader::{Layout, Stage};
pub use {bytemuck, glam, image};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
