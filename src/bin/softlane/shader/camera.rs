//! The camera that shows a whole mesh.

use softlane::glam::{Mat3, Mat4, Vec3};
use softlane::{Mesh, Pipeline, PipelineError};

/// Of half the vertical field of view. The system's trigonometry is avoided, since its last bit varies.
const TANGENT: f32 = 0.3125;

/// Gives the camera to the matrices with the usual names, or without a vertex shader, to the positions.
pub fn frame(pipeline: &mut Pipeline, mesh: &Mesh, direction: Vec3, size: [u32; 2]) -> Result<(), PipelineError> {
    let corners = mesh.positions.iter().fold([Vec3::MAX, Vec3::MIN], |[low, high], &it| [low.min(it), high.max(it)]);
    let center = corners[0].midpoint(corners[1]);
    let radius = mesh.positions.iter().map(|it| it.distance(center)).fold(1e-6, f32::max);
    let aspect = size[0].max(1) as f32 / size[1].max(1) as f32;
    let slope = TANGENT * aspect.min(1.0);
    let distance = 1.05 * radius * (1.0 + slope * slope).sqrt() / slope;
    let direction = direction.normalize_or(Vec3::Z);
    let eye = center + direction * distance;
    let view = Mat4::look_to_rh(eye, -direction, if direction.y.abs() > 0.999 { Vec3::NEG_Z } else { Vec3::Y });
    // There is room for shaders to move vertices.
    let (near, far) = (radius / 4.0, distance + radius * 16.0);
    let (right, top) = (near * TANGENT * aspect, near * TANGENT);
    let projection = pipeline.clip_space() * Mat4::frustum_rh(-right, right, -top, top, near, far);

    if !pipeline.has_vertex_shader() {
        let positions = Vec::from_iter(mesh.positions.iter().map(|it| projection * view * it.extend(1.0)));
        pipeline.bind("gl_Position", &positions)?;
    }
    let names = Vec::from_iter(pipeline.uniforms().into_iter().map(|name| (plain(&name), name)));
    let has_model_view = names.iter().any(|(plain, _)| matches!(plain.as_str(), "modelview" | "mv"));
    for (plain, name) in names {
        let matrix = match plain.as_str() {
            "mvp" | "modelviewproj" | "worldviewproj" | "viewproj" | "projview" | "vp" => projection * view,
            "view" | "modelview" | "mv" => view,
            "normal" if has_model_view => view,
            "model" | "world" | "normal" => Mat4::IDENTITY,
            "proj" => projection,
            "eye" | "eyepos" | "camerapos" | "campos" | "viewpos" => {
                // Something else of that name is left alone.
                let _ = pipeline.set(&name, eye).is_ok() || pipeline.set(&name, eye.extend(1.0)).is_ok();
                continue;
            }
            _ => continue,
        };
        let _ = pipeline.set(&name, matrix).is_ok() || pipeline.set(&name, Mat3::from_mat4(matrix)).is_ok();
    }
    Ok(())
}

/// `uModelViewProjectionMatrix` and `camera.model_view_proj` are both `modelviewproj`.
fn plain(name: &str) -> String {
    let name = name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase().replace('_', "");
    let shortened = [("projection", "proj"), ("position", "pos"), ("matrix", ""), ("mat", "")];
    shortened.into_iter().fold(name, |name, (long, short)| name.replace(long, short)).trim_start_matches('u').into()
}
