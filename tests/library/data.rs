//! Data in and out of buffers.

use bytemuck::{Pod, Zeroable};
use serde_json::json;
use softlane::glam::{Mat3, Mat4, Vec3, Vec4, vec3, vec4};
use softlane::{Pipeline, PipelineError, ShaderSource, Stage};

use crate::{compute, message};

const SCENE: &str = "
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    struct Light { vec3 color; float weights[2]; };
    layout(binding = 1, std140) buffer Scene {
        layout(row_major) mat2x3 shear;
        bool on;
        int8_t small;
        float16_t half_float;
        uint64_t large;
        double exact;
        Light lights[];
    } scene;
    void main() { scene.lights[1].weights[1] = scene.shear[1][2] + scene.small + scene.lights.length(); }";

fn scene() -> serde_json::Value {
    json!({
        "shear": [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], "on": 1, "small": -128, "half_float": 0.5,
        "large": u64::MAX, "exact": 0.1,
        "lights": [
            { "color": [0.1, "NaN", "-Infinity"], "weights": [1.0, 2.0] },
            { "color": [7.0, 8.0, 9.0], "weights": [3.0, 4.0] },
        ],
    })
}

#[test]
fn json_goes_through_the_explicit_layout_and_back() -> Result<(), PipelineError> {
    let mut pipeline = compute(SCENE);
    pipeline.set_json("scene", &scene())?;
    let words = pipeline.read::<f32>("scene")?;
    assert_eq!(words.len(), (80 + 2 * 48) / 4);
    assert_eq!([&words[0..2], &words[4..6], &words[8..10]], [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]], "by rows");
    assert_eq!([words[24], words[28]], [1.0, 2.0], "std140 gives each float 16 bytes");

    let mut expected = scene();
    expected["lights"][1]["weights"][1] = json!(6.0 - 128.0 + 2.0);
    assert_eq!(pipeline.dispatch([1; 3])?.read_json("scene")?, expected);
    Ok(())
}

#[test]
fn a_member_is_set_without_touching_its_neighbours() -> Result<(), PipelineError> {
    let mut pipeline = compute(SCENE);
    pipeline.set_json("0:1", &scene())?.set("Scene.shear[0]", vec3(-1.0, -2.0, -3.0))?.set("lights[0].color.y", 5)?;
    pipeline.set("scene.lights[2].weights", [8, 9])?;
    assert_eq!(pipeline.read_json("shear")?, json!([[-1.0, -2.0, -3.0], [4.0, 5.0, 6.0]]));
    assert_eq!(pipeline.read_json("1.lights[0].color")?, json!([0.1, 5.0, "-Infinity"]));
    assert_eq!(pipeline.read_json("lights")?[2], json!({ "color": [0.0, 0.0, 0.0], "weights": [8.0, 9.0] }));
    assert_eq!(pipeline.zeroed("lights", 1)?.read_json("lights[0].color")?, json!([0.0, 0.0, 0.0]));
    assert_eq!(pipeline.read::<u64>("large")?, [u64::MAX]);
    assert_eq!(message(pipeline.read_json("lights[1]")), "`lights[1]` lies past the end of its buffer");
    Ok(())
}

#[test]
fn a_runtime_array_must_be_given_even_if_it_is_empty() {
    let mut pipeline = compute(SCENE);
    assert!(
        message(pipeline.set("on", true).unwrap().dispatch([1; 3])).starts_with("nothing is bound to `scene.lights`")
    );
    pipeline.zeroed("lights", 0).unwrap().dispatch([1; 3]).unwrap();
}

#[test]
fn wrong_json_names_the_member() {
    let mut pipeline = compute(SCENE);
    for (pointer, value, expected) in [
        ("/small", json!(128), "`scene.small` has the type int8_t, which cannot hold 128"),
        ("/large", json!(1.5), "`scene.large` has the type uint64_t, which cannot hold 1.5"),
        ("/half_float", json!(1e6), "`scene.half_float` has the type float16_t, which cannot hold 1000000.0"),
        ("/shear", json!([1, 2, 3, 4]), "`scene.shear` has the type mat2x3, which takes 6 values, not 4"),
        ("/lights/1/color", json!([1]), "`scene.lights[1].color` has the type vec3, which takes 3 values, not 1"),
        ("/lights/0", json!({ "colour": 1 }), "`scene.lights[0]` has no member `colour`; it has vec3 color, float[2]"),
        ("/lights/0", json!({ "weights": [1, 2] }), "`scene.lights[0]` lacks a value for `color`"),
    ] {
        let mut scene = scene();
        *scene.pointer_mut(pointer).unwrap() = value;
        let message = message(pipeline.set_json("scene", &scene));
        assert!(message.starts_with(expected), "{message}");
    }
    assert!(message(pipeline.set("lights[2000000000].color.x", 1)).contains("a buffer can have 2147483647"));
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
struct Tight {
    position: Vec3,
    velocity: Vec3,
}

const ARRAYS: &str = "
    struct Particle { vec3 position; vec3 velocity; };
    layout(binding = 0) buffer A { Particle particles[]; };
    layout(binding = 1) buffer B { vec3 points[]; };
    layout(binding = 2) uniform C { mat3 turn; float weights[3]; } params;
    layout(binding = 3) buffer D { vec4 colors[]; };
    void main() { points[1] = params.turn * points[1] * params.weights[2]; }";

#[test]
fn vectors_and_matrices_get_their_padding() -> Result<(), PipelineError> {
    let mut pipeline = compute(ARRAYS);
    pipeline.bind("B", &[Vec3::ONE, Vec3::X])?.bind("params.weights", &[0.0_f32, 0.0, 2.0])?;
    pipeline.bind("params.turn", &[Mat3::from_cols(Vec3::Y, Vec3::Z, Vec3::X)])?.dispatch([1; 3])?;
    assert_eq!(pipeline.read::<Vec3>("points")?, [Vec3::ONE, vec3(0.0, 2.0, 0.0)]);
    assert_eq!(pipeline.read::<Vec4>("points")?[1], vec4(0.0, 2.0, 0.0, 0.0));
    assert_eq!(pipeline.read::<f32>("params.weights")?, [0.0, 0.0, 2.0]);
    assert_eq!(pipeline.bind("colors", &[1.0_f32; 8])?.read::<Vec4>("colors")?, [Vec4::ONE; 2]);
    Ok(())
}

#[test]
fn data_of_the_wrong_size_names_the_member() {
    let mut pipeline = compute(ARRAYS);
    let messages = [
        message(pipeline.bind("particles", &[Tight::default(); 4])),
        message(pipeline.bind("params", &[0_u8; 60])),
        message(pipeline.bind("params.weights", &[0.0_f32; 4])),
        message(pipeline.bind("params.turn", &[Mat4::IDENTITY])),
        message(pipeline.bind("colors", &[0.0_f64; 4])),
        message(pipeline.bind("colors", &[0_u8; 20])),
        message(pipeline.set("colors", [Vec3::ONE; 4])),
        message(pipeline.set("params.turn", Mat4::IDENTITY)),
        message(pipeline.set("params.weights", [1, 2])),
    ];
    let expected = [
        "`particles` has the type Particle[], whose elements are 32 bytes apart, but `Tight` has 24",
        "`params` has the type C { mat3 turn, float[3] weights }, which takes 96 bytes, not 60: they end before `weights` does",
        "`params.weights` has the type float[3], which takes 3 `f32`, not 4",
        "`params.turn` has the type mat3, which takes 48 bytes, not 64",
        "`colors` has the type vec4[], whose numbers are not `f64`",
        "`colors` has the type vec4[], which takes a multiple of 16 bytes, not 20",
        "`colors` has the type vec4[], with 4 numbers in each element, but the data has the shape [4, 3]",
        "`params.turn` has the type mat3, with 3 numbers in each element, but the data has the shape [4, 4]",
        "`params.weights` has the type float[3], which takes 3 numbers, not 2",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn a_misspelt_or_missing_name_lists_what_the_shader_has() {
    let mut pipeline = compute(ARRAYS);
    let listed = "\n  params (uniform buffer at 0:2): mat3 turn, float[3] weights\n";
    let misspelt = message(pipeline.set("params.trun", 1));
    assert!(misspelt.starts_with("there is no `params.trun`") && misspelt.contains(listed), "{misspelt}");
    let missing = pipeline.zeroed("points", 2).unwrap().dispatch([1; 3]).unwrap_err();
    assert!(missing.to_string().contains(listed), "{missing}");
    assert!(matches!(missing, PipelineError::Unbound { names, .. } if names == ["params"]), "unused ones are free");

    pipeline.set("params.weights", [1, 2, 3]).unwrap().dispatch([1; 3]).unwrap();
    assert_eq!(pipeline.unset(), ["params.turn"]);
}

#[test]
fn constants_size_blocks_and_workgroups() -> Result<(), PipelineError> {
    let source = ShaderSource::glsl(
        Stage::Compute,
        "layout(local_size_x_id = 7) in;
        layout(constant_id = 0) const int COUNT = 1;
        layout(constant_id = 1) const bool NEGATE = false;
        layout(constant_id = 2) const double SCALE = 1;
        layout(binding = 0) buffer Out { float values[COUNT]; };
        void main() { values[gl_LocalInvocationIndex] = float(SCALE) * (NEGATE ? -1 : 1); }",
    );
    let set = source.clone().constant("COUNT", 3).constant("7", 2).constant("NEGATE", true).constant("SCALE", 2.5);
    assert_eq!(Pipeline::new([set])?.zeroed("Out", 0)?.dispatch([1; 3])?.read::<f32>("values")?, [-2.5, -2.5, 0.0]);
    assert!(message(Pipeline::new([source.clone().constant("COUNT", 1.5)])).ends_with("`COUNT` cannot hold `1.5`"));
    assert!(message(Pipeline::new([source.constant("SIZE", 1)])).contains("there is no constant `SIZE`"));
    Ok(())
}

#[test]
fn wgsl_names_need_no_wrappers() -> Result<(), PipelineError> {
    let source = ShaderSource::wgsl(
        "struct Params { turn: mat2x2f, offset: vec2f }
        @id(3) override gain: f32;
        @group(1) @binding(0) var<uniform> params: Params;
        @group(0) @binding(0) var<storage, read_write> points: array<vec2f>;
        @compute @workgroup_size(1) fn main() { points[0] = (params.turn * points[0] + params.offset) * gain; }",
    );
    let mut pipeline = Pipeline::new([source.constant("gain", 2)])?;
    pipeline.set_json("params", &json!({ "turn": [[0, 1], [-1, 0]], "offset": [10, 20] }))?.set("points", [1, 2])?;
    assert_eq!(pipeline.dispatch([1; 3])?.read_json("points")?, json!([[16.0, 42.0]]));
    assert_eq!(pipeline.set("params.turn", [1, 0, 0, 1])?.dispatch([1; 3])?.read::<f32>("points")?, [52.0, 124.0]);
    Ok(())
}

#[test]
fn arrays_of_buffers_and_texel_buffers_are_bound() -> Result<(), PipelineError> {
    let mut pipeline = compute(
        "layout(binding = 0) buffer B { uint n; } many[3];
        layout(binding = 1, r32ui) uniform uimageBuffer texels;
        void main() { imageStore(texels, 1, uvec4(many[0].n + many[2].n)); }",
    );
    pipeline.set("many[0].n", 3)?.set("many[2]", 4)?.zeroed("texels", 2)?.dispatch([1; 3])?;
    assert_eq!(pipeline.read::<u32>("texels")?, [0, 7]);
    Ok(())
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn npy_files_are_converted_by_value() -> Result<(), PipelineError> {
    let mut pipeline = compute(ARRAYS);
    let by_columns = [1_i16, 4, 2, 5, 3, 6].map(i16::to_be_bytes).concat();
    let file = npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n", &by_columns);
    assert_eq!(pipeline.set_npy("points", &file)?.read_json("points")?, json!([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]));
    assert!(message(pipeline.set_npy("colors", &file)).ends_with("but the data has the shape [2, 3]"));
    assert!(message(pipeline.set_npy("points", &file[..file.len() - 1])).contains("damaged"));

    let fields = "[('velocity', '|u1', (3,)), ('', '|V1'), ('position', '|i1', (3,))]";
    let file =
        npy(&format!("{{'descr': {fields}, 'fortran_order': False, 'shape': (1,), }}"), &[1, 2, 3, 0, 255, 5, 6]);
    let expected = json!([{ "position": [-1.0, 5.0, 6.0], "velocity": [1.0, 2.0, 3.0] }]);
    assert_eq!(pipeline.set_npy("particles", &file)?.read_json("particles")?, expected);

    let written = pipeline.read_npy("particles")?;
    assert_eq!(written.len() % 64, 24, "the header is aligned, and the data has no padding");
    assert_eq!(pipeline.zeroed("particles", 5)?.set_npy("particles", &written)?.read_json("particles")?, expected);
    Ok(())
}

#[test]
fn a_pipeline_outlives_a_time_out() -> Result<(), PipelineError> {
    let mut pipeline = compute(
        "layout(binding = 0) coherent buffer B { uint spin, done; }; void main() { while (spin != 0) {} done = 1; }",
    );
    let config = softlane::Config { timeout: Some(std::time::Duration::from_secs(1)), ..pipeline.config() };
    assert!(matches!(pipeline.configure(config)?.set("spin", 1)?.dispatch([1; 3]), Err(PipelineError::Lost(_))));
    assert_eq!(pipeline.set("spin", 0)?.dispatch([1; 3])?.read::<u32>("done")?, [1]);
    Ok(())
}
