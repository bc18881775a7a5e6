//! The Rust library, as its users see it, and the two commands that are built on it.

mod assertions;
mod data;
mod drawing;
mod sources;

use softlane::{Pipeline, PipelineError, Stage};

fn compute(source: &str) -> Pipeline {
    Pipeline::glsl(Stage::Compute, source).unwrap()
}

fn message<T: std::fmt::Debug>(outcome: Result<T, PipelineError>) -> String {
    outcome.unwrap_err().to_string()
}
