//! Shaders lowered, run on every back end and compared with plain Rust.

mod control;
mod harness;
mod memory;
mod numbers;
mod paths;
mod quality;
mod reflection;
mod refusal;
mod subgroups;
