//! Runs GPU shaders on CPUs.

#![deny(missing_docs)]

mod builtin;
mod data;
mod files;
mod icd;
pub mod layout;
mod markup;
mod pictures;
mod scripts;
pub mod suite;

pub use builtin::builtin_driver;
pub use data::json;
pub use files::{spare_inputs, write_file};
pub use icd::{driver_library, icd_manifest};
pub use pictures::{
    Diff, Difference, MAX_PICTURE_PIXELS, Pair, PixelLimit, Relation, Tolerance, Verdict, check_reference,
    encode_picture, heat_map, load_picture, save_picture,
};
pub use scripts::{find_scripts, run_file};
pub use softlane_check as check;
pub use softlane_script::{Dialect, ShaderSource, Spirv};
pub use softlane_script::{
    Driver, Error, Language, Options, Outcome, Replacement, Report, Script, TargetEnv, read_text,
};
pub use softlane_shader::Stage;
