//! The Rust library. `cargo run --example library` draws `globe.png`, and `cargo test --example library` runs the tests.

use softlane::glam::{Mat4, Vec3, vec3};
use softlane::image::RgbaImage;
use softlane::{Draw, Pipeline, PipelineError, ShaderSource};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(globe(512)?.save("globe.png")?)
}

fn shader(name: &str) -> Result<ShaderSource, softlane::Error> {
    ShaderSource::open(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR")))
}

/// Tessellates an octahedron into a sphere.
fn globe(size: u32) -> Result<RgbaImage, PipelineError> {
    let mut pipeline = Pipeline::new([
        shader("render/globe.vert")?,
        shader("render/globe.tesc")?.constant("LEVEL", 12),
        shader("render/globe.tese")?,
        shader("render/globe.frag")?.define("BANDS", 8),
    ])?;
    let view = Mat4::look_at_rh(vec3(1.0, 1.0, 3.0), Vec3::ZERO, Vec3::Y);
    let projection = pipeline.clip_space() * Mat4::frustum_rh(-0.35, 0.35, -0.35, 0.35, 1.0, 10.0);
    pipeline
        .bind("position", &[Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Z, Vec3::Y, Vec3::NEG_Y])?
        .indices(&[0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5])?
        .set("camera.mvp", projection * view)?
        .draw(Draw { samples: 4, ..Draw::new(size, size) })
}

#[cfg(test)]
mod tests {
    use softlane::check::{Kind, Level};
    use softlane::{Stage, assert_layout, assert_reference};

    use super::*;

    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Particle {
        position: Vec3,
        mass: f32,
        velocity: Vec3,
        _padding: f32,
    }

    #[test]
    fn a_particle_falls() -> Result<(), PipelineError> {
        let mut pipeline = Pipeline::new([shader("dispatch/particles.comp")?])?;
        assert_layout!(pipeline, "particles", Particle { position, mass, velocity });

        let particle = Particle { position: vec3(0.0, 10.0, 0.0), mass: 1.0, velocity: Vec3::X, _padding: 0.0 };
        pipeline
            .bind("particles", &[particle])?
            .set("params.gravity", vec3(0.0, -8.0, 0.0))?
            .set("params.step", 0.5)?;
        pipeline.check(Level::All)?.dispatch([1, 1, 1])?;
        assert_eq!(pipeline.read::<Particle>("particles")?[0].position, vec3(0.5, 8.0, 0.0));
        Ok(())
    }

    #[test]
    fn checking_names_the_member_that_is_out_of_range() -> Result<(), PipelineError> {
        let source = "
            layout(binding = 0) buffer Scene { float weights[4]; float total; } scene;
            void main() { scene.weights[gl_GlobalInvocationID.x] = 1; }";
        let mut pipeline = Pipeline::glsl(Stage::Compute, source)?;
        let outcome = pipeline.check(Level::Bounds)?.zeroed("scene", 1)?.dispatch([5, 1, 1]);
        let Err(PipelineError::Findings(findings)) = outcome else { panic!("nothing was found") };
        assert_eq!(findings[0].kind, Kind::IndexOutOfRange);
        assert_eq!(findings[0].first.path.as_deref(), Some("scene.weights[4]"));
        Ok(())
    }

    /// `SOFTLANE_UPDATE_PICTURES=1` rewrites the reference.
    #[test]
    fn the_globe_looks_as_it_did() -> Result<(), PipelineError> {
        assert_reference(globe(96)?, "examples/globe.png");
        Ok(())
    }
}
