//! Runs GPU shaders on CPUs.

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
