//! Runs GPU shaders on CPUs.

mod builtin;
mod icd;
mod scripts;

pub use builtin::builtin_driver;
pub use icd::icd_manifest;
pub use scripts::{find_scripts, run_file};
pub use softlane_script::{Driver, Error, Language, Options, Outcome, Report, Script, TargetEnv, read_text};
