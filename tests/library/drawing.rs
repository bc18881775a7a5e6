//! Draws, textures and orientation.

use softlane::glam::{Vec4, vec2, vec3};
use softlane::image::{Rgba, RgbaImage};
use softlane::{Cull, Draw, Frame, Mesh, Pipeline, PipelineError, Pixels, Sampling, ShaderSource, Stage, Texture};

use crate::{compute, message};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

fn fragment(source: &str) -> Pipeline {
    Pipeline::glsl(Stage::Fragment, source).unwrap()
}

fn corners() -> RgbaImage {
    RgbaImage::from_raw(2, 2, [RED, GREEN, BLUE, BLACK].concat()).unwrap()
}

fn floats(pipeline: &mut Pipeline, draw: Draw) -> Vec<f32> {
    pipeline.render(Draw { pixels: Pixels::Float, ..draw }).unwrap().rendered().unwrap().into_rgba32f().into_raw()
}

#[test]
fn a_texture_comes_out_upright_in_every_dialect() -> Result<(), PipelineError> {
    let wgsl = "
        @group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        @fragment fn paint(@location(0) uv: vec2f) -> @location(0) vec4f { return textureSample(t, s, uv); }";
    let wgsl_vertex = "
        struct V { @builtin(position) at: vec4f, @location(0) uv: vec2f }
        @vertex fn place(@location(0) position: vec2f, @location(1) uv: vec2f) -> V { return V(vec4f(position, 0, 1), uv); }";
    for mut pipeline in [
        fragment("in vec2 uv; out vec4 c; uniform sampler2D t; void main() { c = texture(t, uv); }"),
        fragment("varying vec2 v; uniform sampler2D t; void main() { gl_FragColor = texture2D(t, v); }"),
        fragment("void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy); c.a = 0.; }"),
        Pipeline::wgsl(wgsl)?,
        Pipeline::wgsl(&[wgsl, wgsl_vertex].concat())?,
    ] {
        let draw = Draw { cull: Cull::Back, ..Draw::new(2, 2) };
        assert_eq!(pipeline.texture("0", corners())?.draw(draw)?, corners(), "{pipeline:?}");
    }
    Ok(())
}

#[test]
fn y_points_down_in_vulkan_and_up_on_shadertoy() {
    let body = "c = vec4(gl_FragCoord.y, dFdy(gl_FragCoord.y), 0, 0.5);";
    let mut vulkan = fragment(&format!("layout(location = 0) out vec4 c; void main() {{ {body} }}"));
    assert_eq!(floats(&mut vulkan, Draw::new(1, 2)), [0.5, 1.0, 0.0, 0.5, 1.5, 1.0, 0.0, 0.5]);
    let mut shadertoy = fragment(&format!("void mainImage(out vec4 c, vec2 p) {{ {body} }}"));
    assert_eq!(floats(&mut shadertoy, Draw::new(1, 2)), [1.5, 1.0, 0.0, 1.0, 0.5, 1.0, 0.0, 1.0]);
}

#[test]
fn shadertoy_uniforms_are_filled_in_unless_they_are_set() -> Result<(), PipelineError> {
    let mut pipeline = fragment(
        "precision highp float;
        float now = iTime, buffer = 1., shared;
        #define sampler iChannel1
        void mainImage(out vec4 O, vec2 U) {
            vec3 all[] = vec3[](
                iResolution, vec3(now, iFrame, iFrameRate), vec3(iTimeDelta, iChannelTime[3], iDate.w),
                iChannelResolution[1], iMouse.xyz, vec3(iSampleRate, textureSize(sampler, 1)));
            O += vec4(all[int(U.x)] * buffer + shared, 0);
        }",
    );
    assert!(message(pipeline.draw([6, 1])).starts_with("nothing is bound to `iChannel1`"));
    pipeline.texture("iChannel1", RgbaImage::new(8, 4))?.set("iMouse", [3, 4, 5, 6])?;
    let draw = Draw { frame: Some(Frame { number: 7, time: 1.5, rate: 4.0 }), ..Draw::new(6, 1) };
    let expected =
        [[6.0, 1.0, 1.0], [1.5, 7.0, 4.0], [0.25, 1.5, 1.5], [8.0, 4.0, 1.0], [3.0, 4.0, 5.0], [44100.0, 4.0, 2.0]];
    assert_eq!(floats(&mut pipeline, draw), expected.map(|[r, g, b]| [r, g, b, 1.0]).concat());
    assert_eq!(floats(pipeline.set("iTime", 9)?, draw)[4], 9.0);
    assert!(pipeline.unset().is_empty());
    Ok(())
}

#[test]
fn shadertoy_code_gets_the_habits_of_webgl() {
    let mut pipeline = fragment(
        "#if defined(GL_ES) && __VERSION__ == 300
        #define EACH(i) for (float i; i++ < 3.;)
        #endif
        void mainImage(out vec4 O, vec2 U) { EACH(i) EACH(j) { vec2 sum; sum += 1.; O.xy += sum; } }",
    );
    assert_eq!(floats(&mut pipeline, Draw::new(1, 1)), [9.0, 9.0, 0.0, 1.0]);
}

#[test]
fn time_is_filled_in_only_for_an_animation() {
    let mut pipeline = fragment(
        "layout(push_constant) uniform P { vec2 resolution; float time; } params;
        layout(location = 0) out vec3 c;
        void main() { c = vec3(params.resolution, params.time); }",
    );
    assert!(message(pipeline.draw([1, 1])).starts_with("nothing is bound to `params`"));
    let frame = Some(Frame { time: 2.5, ..Frame::default() });
    assert_eq!(floats(&mut pipeline, Draw { frame, ..Draw::new(1, 1) }), [1.0, 1.0, 2.5, 1.0]);
}

#[test]
fn stages_without_locations_or_bindings_meet_by_name() -> Result<(), PipelineError> {
    let vertex = "#version 330
        uniform float gain; uniform sampler2D first;
        in vec2 position; out float a; out float b;
        void main() { a = gain; b = texelFetch(first, ivec2(0), 0).r; gl_Position = vec4(position, 0, 1); }";
    let fragment = "#version 330
        uniform vec2 other; uniform float gain; uniform sampler2D second;
        in float b; in float a; out vec4 c;
        void main() { c = vec4(b, a, gain + other.x, texelFetch(second, ivec2(0), 0).r); }";
    let mut pipeline =
        Pipeline::new([ShaderSource::glsl(Stage::Fragment, fragment), ShaderSource::glsl(Stage::Vertex, vertex)])?;
    pipeline.set("gain", 4)?.texture("first", corners())?.texture("second", RgbaImage::new(1, 1))?;
    assert_eq!(floats(&mut pipeline, Draw::new(1, 1)), [1.0, 4.0, 4.0, 0.0]);
    assert_eq!(pipeline.unset(), ["other"]);
    Ok(())
}

#[test]
fn the_nearer_triangle_wins_and_vertices_are_checked() -> Result<(), PipelineError> {
    let mut pipeline = fragment("layout(location = 0) in vec4 color; out vec4 c; void main() { c = color; }");
    assert!(message(pipeline.draw([1, 1])).starts_with("nothing is bound to `color`"));
    let triangle = |z| [vec3(-1.0, -1.0, z), vec3(3.0, -1.0, z), vec3(-1.0, 3.0, z)];
    let colors = [[Vec4::X + Vec4::W; 3], [Vec4::Y + Vec4::W; 3]].concat();
    pipeline.mesh(&Mesh { positions: [triangle(0.2), triangle(0.8)].concat(), colors, ..Mesh::default() })?;
    assert_eq!(pipeline.draw([1, 1])?[(0, 0)].0, RED);
    assert_eq!(pipeline.draw(Draw { depth_test: false, samples: 4, ..Draw::new(1, 1) })?[(0, 0)].0, GREEN);
    assert_eq!(pipeline.indices(&[3, 4, 5])?.draw([1, 1])?[(0, 0)].0, GREEN);

    assert_eq!(message(pipeline.indices(&[0, 1, 6])?.draw([1, 1])), "`color` has 6 vertices, but an index is 6");
    assert_eq!(
        message(pipeline.set("color", [Vec4::X])?.draw([1, 1])),
        "`gl_Position` has 6 vertices, but `color` has 1"
    );
    Ok(())
}

#[test]
fn tessellation_shaders_need_no_vertex_shader() -> Result<(), PipelineError> {
    let control = "layout(vertices = 4) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelOuter[gl_InvocationID] = gl_TessLevelInner[gl_InvocationID / 2] = 4;
        }";
    let evaluation = "layout(quads) in;
        layout(push_constant) uniform P { vec2 scale; };
        void main() { gl_Position = mix(gl_in[0].gl_Position, gl_in[2].gl_Position, vec4(gl_TessCoord.xy * scale, 0, 0)); }";
    let mut pipeline = Pipeline::new([
        ShaderSource::glsl(Stage::TessellationControl, control),
        ShaderSource::glsl(Stage::TessellationEvaluation, evaluation),
        ShaderSource::glsl(Stage::Fragment, "out vec4 c; void main() { c = vec4(0, 0, 1, 1); }"),
    ])?;
    assert_eq!(pipeline.set("scale", vec2(1.0, 0.5))?.draw([2, 2])?.into_raw(), [BLUE, BLUE, BLACK, BLACK].concat());
    Ok(())
}

#[test]
fn what_cannot_be_a_picture_is_refused() {
    assert!(message(fragment("out uvec4 c; void main() { c = uvec4(1); }").draw([1, 1])).contains("not a colour"));
    assert!(message(fragment("void main() {}").draw([0, 1])).contains("1 to 16384 pixels"));
    assert!(message(fragment("void main() {}").draw(Draw { samples: 3, ..Draw::new(1, 1) })).contains("3 samples"));
    assert_eq!(
        message(compute("void main() {}").draw([1, 1])),
        "a draw needs a fragment shader, and there is only `main` (compute)"
    );
    let unfed = Pipeline::new([
        ShaderSource::glsl(Stage::Vertex, "void main() { gl_Position = vec4(0); }"),
        ShaderSource::glsl(Stage::Fragment, "layout(location = 2) in vec4 v; out vec4 c; void main() { c = v; }"),
    ]);
    assert_eq!(message(unfed.unwrap().draw([1, 1])), "the vertex shader has no output for the fragment shader's `v`");
}

#[test]
fn mipmaps_cube_maps_and_srgb() -> Result<(), PipelineError> {
    let mut pipeline = compute(
        "layout(binding = 0) uniform sampler2D flat_;
        layout(binding = 1) uniform samplerCube cube;
        layout(binding = 2) buffer Out { float seen[3]; };
        void main() {
            seen[0] = textureLod(flat_, vec2(0.25), 1).r;
            seen[1] = textureLod(cube, vec3(0, -1, 0), 0).r * 255;
            seen[2] = textureLod(cube, vec3(0, 0, -1), 0).r * 255;
        }",
    );
    let faces = RgbaImage::from_fn(12, 2, |x, _| Rgba([x as u8 / 2; 4]));
    let mut seen = |texture: Texture| -> Result<Vec<f32>, PipelineError> {
        pipeline.texture("flat_", texture)?.texture("cube", faces.clone())?.zeroed("seen", 0)?.dispatch([1; 3])?;
        Ok(pipeline.read::<f32>("seen")?.iter().map(|it| (it * 100.0).round() / 100.0).collect())
    };
    assert_eq!(seen(corners().into())?, [0.25, 3.0, 5.0]);
    assert_eq!(seen(Texture { sampling: Sampling::NEAREST, ..corners().into() })?[0], 1.0);
    assert_eq!(seen(Texture { srgb: true, ..RgbaImage::from_pixel(1, 1, Rgba([188; 4])).into() })?[0], 0.5);
    assert!(message(pipeline.texture("cube", corners())).contains("six square faces"));
    Ok(())
}

#[test]
fn storage_images_have_their_declared_format() -> Result<(), PipelineError> {
    let mut pipeline = compute(
        "layout(binding = 0, rg16f) uniform image2D halves;
        layout(binding = 1, r32ui) uniform uimage2D counts;
        void main() {
            imageStore(halves, ivec2(1, 1), imageLoad(halves, ivec2(1, 0)) * 3);
            imageAtomicAdd(counts, ivec2(1, 0), 70000);
        }",
    );
    pipeline.texture("halves", corners())?.zeroed_image("counts", [2, 1, 1])?.dispatch([1; 3])?;
    assert_eq!(pipeline.picture("halves")?.into_rgba32f()[(1, 1)].0, [0.0, 3.0, 0.0, 1.0]);
    assert_eq!(pipeline.read_json("halves")?[1], serde_json::json!([[0.0, 0.0], [0.0, 3.0]]));
    assert_eq!(pipeline.read::<u32>("counts")?, [0, 70000]);
    let file = pipeline.read_npy("counts")?;
    assert_eq!(pipeline.set_npy("counts", &file)?.dispatch([1; 3])?.read::<u32>("counts")?, [0, 140000]);
    Ok(())
}
