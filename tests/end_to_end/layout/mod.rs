//! `softlane layout`.

mod hosts;
mod peers;

use serde_json::{Value, json};

use crate::Folder;

fn scene() -> Folder {
    Folder::with(&[("scene.comp", include_str!("../../layouts/scene.comp"))])
}

/// Each member of a block, as `path type offset size`.
fn members(block: &Value) -> Vec<String> {
    let line = |member: &Value| {
        ["path", "type", "offset", "size"].map(|key| member[key].to_string()).join(" ").replace('"', "")
    };
    block["members"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_table_has_offsets_strides_padding_and_rules() {
    scene().call("layout scene.comp --block push").assert(
        0,
        "push constant block Push push: 52 bytes
satisfies std140, std430, scalar; has offsets or strides of its own
  path       type    offset  size  matrix stride  majorness  padding inside
  (padding)               0     8
  root       Node*        8     8
  turn       mat3x2      16    32             16  row-major  4 after each row
  type       int         48     4
",
    );
}

#[test]
fn json_flattens_the_leaves_of_every_block() {
    let document = scene().call("layout scene.comp --json").json();
    let blocks = document["blocks"].as_array().unwrap();
    let summary = |block: &Value| json!(["name", "set", "binding", "size", "satisfies"].map(|key| &block[key]));
    let expected = json!([
        ["Particles", 0, 0, 0, ["std140", "std430", "scalar"]],
        ["Scene", 1, 2, 244, ["std140", "std430", "scalar"]],
        ["Push", null, null, 52, ["std140", "std430", "scalar"]],
        ["Node", null, null, 24, ["scalar"]],
    ]);
    assert_eq!(Value::from_iter(blocks.iter().map(summary)), expected);
    let tail = [
        "lights[1].position vec3 176 12",
        "lights[1].radius float 188 4",
        "lights[1].color vec3 192 12",
        "weights float[2] 208 32",
        "count uint 240 4",
    ];
    assert_eq!(members(&blocks[1])[7..], tail);
    assert_eq!((&blocks[1]["members"][10]["array_stride"], &blocks[1]["packed_as"]), (&json!(16), &json!(["std140"])));
}

#[test]
fn wgsl_reads_as_it_was_written() {
    let text = "struct Params { time: f32, turn: mat2x2f, @align(16) bones: array<mat4x2f, 2> }
        @group(1) @binding(0) var<uniform> params: Params;
        @group(1) @binding(1) var<storage> points: array<vec3f>;
        @fragment fn main(@location(3) @interpolate(linear) uv: vec2f) {}";
    let document = Folder::with(&[("a.wgsl", text)]).call("layout a.wgsl --json").json();
    assert_eq!(document["blocks"][0]["name"], "Params");
    assert_eq!(members(&document["blocks"][0]), ["time float 0 4", "turn mat2 8 16", "bones mat4x2[2] 32 64"]);
    assert_eq!(members(&document["blocks"][1]), ["points vec3[] 0 0"]);
    let input = &document["interfaces"][0]["inputs"][0];
    assert_eq!(json!([input["path"], input["location"], input["qualifiers"]]), json!(["uv", 3, ["noperspective"]]));
}

#[test]
fn a_script_is_specialised_and_lists_its_interfaces() {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
    let call = |name: &str| crate::output(crate::softlane().args(["layout", &format!("{cases}/{name}.amber")]));
    call("layout/spec_constant_array_length").says(0, "list       vec2[7]").says(0, "list       vec2[2]");
    call("interface/component_packing").says(0, "  d                vec2[2]        1-2          2\n");
}

#[test]
fn overlaps_and_misalignment_are_errors() {
    let text = "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 8
        OpMemberDecorate %block 2 Offset 18
        OpMemberDecorate %block 3 Offset 32
        OpDecorate %array ArrayStride 8
        %float = OpTypeFloat 32
        %vec3 = OpTypeVector %float 3
        %array = OpTypeRuntimeArray %vec3
        %block = OpTypeStruct %vec3 %float %float %array
        %pointer = OpTypePointer StorageBuffer %block
        %variable = OpVariable %pointer StorageBuffer";
    let folder =
        Folder::with(&[("a.spvasm", text), ("b.spvasm", &text.replace("OpMemberDecorate %block 1 Offset 8", ""))]);
    folder
        .call("layout a.spvasm")
        .says(1, "satisfies no rule set")
        .explains("`_m1` overlaps `_m0` from byte 8")
        .explains("`_m2` is misaligned: its offset 18 is no multiple of 4")
        .explains("the elements of `_m3` overlap: each has 12 bytes, but the stride is 8");
    folder.call("layout a.spvasm --emit c").assert(1, "");
    folder.call("layout b.spvasm").assert(2, "").explains("lacks Offset");
}

#[test]
fn types_that_are_too_deep_or_too_large_are_refused() {
    for (levels, copies) in [(20_000, 1), (60, 2)] {
        let level = |n: u32| format!("%t{n} = OpTypeStruct{}\n", format!(" %t{}", n - 1).repeat(copies));
        let types: String = (1..=levels).map(level).collect();
        let text =
            format!("%t0 = OpTypeFloat 32\n{types}%p = OpTypePointer Uniform %t{levels}\n%v = OpVariable %p Uniform");
        Folder::with(&[("a.spvasm", &text)])
            .call("layout a.spvasm")
            .assert(2, "")
            .explains("nested more than 512 deep");
    }
}

#[test]
fn spirv_of_either_byte_order_loads_unless_it_is_cut_short() {
    let folder = scene();
    let words = softlane::ShaderSource::open(folder.path("scene.comp")).unwrap().compile().unwrap().words;
    let swapped: Vec<_> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    folder.write("a.spv", &swapped);
    folder.call("layout a.spv").assert(0, &folder.call("layout scene.comp").stdout);
    for length in (20..swapped.len()).step_by(124).chain([swapped.len() - 4]).skip(2) {
        folder.write("a.spv", &swapped[..length]);
        folder.call("layout a.spv").assert(2, "").explains("malformed SPIR-V");
    }
}

#[test]
fn bytes_decode_to_named_values() {
    let folder = scene();
    let numbers: Vec<_> = (0..14u8).flat_map(|number| (f32::from(number) / 2.0).to_le_bytes()).collect();
    folder.write("two.bin", &numbers);
    let values = "offset  value
     0  particles[0].position = [0.0, 0.5, 1.0]
    16  particles[0].speed = [2.0, 2.5]
    32  particles[1].position = [4.0, 4.5, 5.0]
    48  particles[1].speed = [6.0, 6.5]
";
    folder.call("layout scene.comp --block Particles --decode two.bin").assert(0, values);
    let decoded = folder.call("layout scene.comp --block Push --decode two.bin --json").json();
    assert_eq!(decoded["turn"], json!([[2.0, 4.0], [2.5, 4.5], [3.0, 5.0]]));
    folder
        .call("layout scene.comp --block scene --decode two.bin")
        .says(1, "48  scene.view[3] = [6.0, 6.5, ?, ?]\n")
        .explains("the data has 56 bytes, but `Scene` needs 244");
    folder.write("cut.bin", &numbers[..40]);
    folder
        .call("layout scene.comp --block Particles --decode cut.bin")
        .says(1, "32")
        .explains("ends 8 bytes into an element");
}

#[test]
fn wrong_calls_say_what_there_is() {
    let folder = scene();
    for (arguments, cause) in [
        ("--block sun", "no block is named `sun`; the blocks are `Particles`; `Scene scene`"),
        ("--decode scene.comp", "choose a block with --block"),
        ("--html scene.comp", "would overwrite the input"),
        ("--against scene.comp --type Scene", "no executable or object file"),
        ("--against scene.comp", "--type"),
        ("--emit go", "`rust` or `c`"),
    ] {
        folder.call(&format!("layout scene.comp {arguments}")).assert(2, "").explains(cause);
    }
}
