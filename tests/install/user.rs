//! A program outside the checkout, which has softlane as a git dependency.

use softlane::{Pipeline, PipelineError, Stage};

fn main() -> Result<(), PipelineError> {
    let shader = "layout(binding = 0) buffer Data { uint values[]; };
        void main() { values[gl_GlobalInvocationID.x] *= 2; }";
    let mut pipeline = Pipeline::glsl(Stage::Compute, shader)?;
    pipeline.bind("values", &[1_u32, 2, 3])?.dispatch([3, 1, 1])?;
    println!("{:?}", pipeline.read::<u32>("values")?);
    Ok(())
}
