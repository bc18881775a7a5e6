//! Accesses outside ranges, arrays and images, and descriptors that are not there.

use softlane::check::Kind::*;

use crate::harness::{Compute, compute, finds, is_clean};

/// With a buffer of this many floats at binding 1.
fn with_floats(count: u32, usage: &str, declarations: &str, body: &str) -> String {
    let buffers = &format!("BUFFER extra DATA_TYPE float SIZE {count} FILL 1.0");
    let bindings = &format!(
        "BIND BUFFER extra AS {usage}{}",
        if usage == "push_constant" { "" } else { " DESCRIPTOR_SET 0 BINDING 1" }
    );
    Compute { size: 4, buffers, bindings, ..compute(declarations, body) }.into()
}

#[test]
fn a_range_is_exact_to_the_byte() {
    let block = "layout(binding = 1, scalar) buffer B { vec3 p[]; } b;";
    is_clean(with_floats(12, "storage", block, "b.p[i] += 1;"));
    finds(
        with_floats(11, "storage", block, "b.p[i] = vec3(1);"),
        OutOfBounds,
        &["write of `b.p[3]`", "bytes 36..47", "bound size 44"],
    );
    is_clean(with_floats(11, "storage", block, "b.p[i].y = 2;"));
    is_clean(with_floats(15, "storage", "layout(binding = 1) buffer B { vec3 p[]; } b;", "b.p[i] += 1;"));
    let bytes = "layout(binding = 1) buffer B { uint8_t b[]; };";
    is_clean(with_floats(1, "storage", bytes, "b[i] = uint8_t(i);"));
    finds(with_floats(1, "storage", bytes, "b[i + 1] = uint8_t(i);"), OutOfBounds, &["`b[4]`", "bytes 4..4"]);
}

#[test]
fn indices_that_wrap_are_found() {
    finds(compute("", "data.v[i + 64] = data.v[i - 1];"), IndexOutOfRange, &["read of `data.v[-1]`", "negative"]);
    finds(
        compute("", "data.v[i + 0x40000000] = 1;"),
        OutOfBounds,
        &["`data.v[1073741824]`", "bytes 4294967296..4294967299"],
    );
}

#[test]
fn repeats_fold_into_a_count() {
    let script = Compute { groups: 400, ..compute("", "atomicAdd(data.v[i], 1);") };
    let finding =
        finds(script, OutOfBounds, &["atomic on `data.v[1024]`", "workgroup (16, 0, 0)", "invocation (1031, 0, 0)"]);
    assert_eq!((finding.count, finding.others.len()), (400 * 64 - 1024, 7));
}

#[test]
fn sizes_name_their_likely_causes() {
    let vectors = "layout(binding = 1) buffer B { vec3 p[]; } b;";
    let parts = ["ArrayStride 16", "exactly 4 of vec3 at 12 bytes", "vec3s packed at 12 bytes"];
    finds(with_floats(12, "storage", vectors, "b.p[i] = vec3(1);"), OutOfBounds, &parts);
    let particles = "struct P { vec3 at; vec3 speed; }; layout(binding = 1) buffer B { P p[]; } b;";
    let parts = ["`b.p[2].at`", "8 bytes more: no whole number", "3 of P at 24 bytes"];
    finds(with_floats(18, "storage", particles, "if (i < 3) b.p[i].at = vec3(1);"), OutOfBounds, &parts);

    let weights = "layout(binding = 1) uniform U { float w[8]; } u;";
    let parts =
        ["the buffer of `u` is smaller than its block: 32 bytes, of 116", "ArrayStride 16", "tight data for a std140"];
    finds(with_floats(8, "uniform", weights, "data.v[i] = uint(u.w[0] + u.w[1]);"), BufferTooSmall, &parts);
    is_clean(with_floats(29, "uniform", weights, "data.v[i] = uint(u.w[i + 4]);"));
    let untyped = "layout(binding = 1, std430) uniform U { uint words[64]; };";
    is_clean(with_floats(4, "uniform", untyped, "data.v[i] = words[i];"));
    finds(with_floats(3, "uniform", untyped, "data.v[i] = words[i];"), OutOfBounds, &["`words[3]`"]);
    let matrix = "layout(binding = 1) uniform U { mat3 m; };";
    finds(
        with_floats(9, "uniform", matrix, "data.v[i] = uint(determinant(m));"),
        OutOfBounds,
        &["`m` has MatrixStride 16, not 12"],
    );
    let members = "layout(binding = 1) uniform U { float f; vec3 v; } u;";
    finds(
        with_floats(4, "uniform", members, "data.v[i] = uint(u.v.z);"),
        OutOfBounds,
        &["`u.v` (vec3) is at offset 16, not 4"],
    );
}

#[test]
fn inner_indices_are_checked_inside_the_buffer() {
    let block = "layout(binding = 1, row_major) buffer B { vec4 v; mat2 m; float grid[2][3]; float tail[8]; } b;";
    let at = |body| with_floats(32, "storage", block, body);
    finds(
        at("if (i == 0) b.v[data.v[4]] = 2;"),
        IndexOutOfRange,
        &["`b.v[4]`", "vector of 4 components", "is `b.m[0].x`"],
    );
    finds(at("data.v[i] = uint(b.m[i].x);"), IndexOutOfRange, &["`b.m[2].x`", "matrix of 2 columns"]);
    finds(
        at("b.grid[0][i] = 2;"),
        IndexOutOfRange,
        &["`b.grid[0][3]`", "index 3 into an array of 3", "is `b.grid[1][0]`"],
    );
}

#[test]
fn variables_without_a_binding_are_checked_too() {
    let parts = ["write of `tile[64]`", "bytes 256..259", "size 256 bytes", "invocation (63, 0, 0)"];
    finds(compute("shared uint tile[64];", "tile[l + 1] = 1;"), IndexOutOfRange, &parts);
    finds(
        compute("", "uint own[3] = uint[](1, 2, i); data.v[i] = own[i % 4];"),
        IndexOutOfRange,
        &["read of `own[3]`"],
    );
    let callee = "uint stack[40]; void push(uint at) {\nstack[at] = 1;\n}";
    finds(compute(callee, "push(i);"), IndexOutOfRange, &["`stack[40]`", "in `push`"]);
    finds(compute("", "data.v[i] = (uvec3(i, 1, 2) + i)[i % 4];"), IndexOutOfRange, &["index 3 into a vector of 3"]);
    is_clean(compute("", "uint own[3] = uint[](1, 2, i); if (i < 3 && own[i] > 0) data.v[i] = 1;"));
}

#[test]
fn push_constants_have_a_range() {
    let block = "layout(push_constant) uniform P { float a; float b; float c; } push;";
    finds(
        with_floats(2, "push_constant", block, "data.v[i] = uint(push.c);"),
        OutOfBounds,
        &["`push.c`", "bytes 8..11", "bytes 0..7"],
    );
    is_clean(with_floats(2, "push_constant", block, "data.v[i] = uint(push.b);"));
    finds(compute(block, "data.v[i] = uint(push.a);"), OutOfBounds, &["no push constants"]);
}

#[test]
fn a_made_up_device_address_is_found() {
    let node =
        "layout(buffer_reference) buffer Node { uint items[4]; }; layout(binding = 1) buffer B { Node head; } b;";
    let parts = ["read of `b.head.items[0]`", "no buffer has", "0x3f8000003f800000"];
    finds(with_floats(2, "storage", node, "data.v[i] = b.head.items[i];"), OutOfBounds, &parts);
    finds(with_floats(2, "storage", node, "Node next = b.head; next.items[1] = 1;"), OutOfBounds, &["`next.items[1]`"]);
}

#[test]
fn descriptors_must_be_there() {
    let buffer = "layout(set = 0, binding = 7) buffer Lost { uint x; } lost;";
    finds(compute(buffer, "data.v[i] = lost.x;"), UnboundDescriptor, &["`lost.x`", "set 0, binding 7"]);
    is_clean(compute(buffer, "if (data.v[i] > 1000) data.v[i] = lost.x;"));
    let image = "layout(set = 2, binding = 1) uniform sampler2D picture;";
    finds(
        compute(image, "data.v[i] = uint(textureLod(picture, vec2(0), 0).x);"),
        UnboundDescriptor,
        &["`picture`", "set 2, binding 1"],
    );

    let buffers = "BUFFER a DATA_TYPE uint32 SIZE 4 FILL 1\nBUFFER b DATA_TYPE uint32 SIZE 2 FILL 1";
    let bindings = "BIND BUFFER_ARRAY a b AS storage DESCRIPTOR_SET 0 BINDING 1";
    let array =
        |body| Compute { buffers, bindings, ..compute("layout(binding = 1) buffer B { uint x[]; } each[];", body) };
    finds(
        array("data.v[i] = each[nonuniformEXT(i % 3)].x[0];"),
        IndexOutOfRange,
        &["`each[2].x[0]`", "array of 2 descriptors"],
    );
    finds(array("data.v[i] = each[nonuniformEXT(i % 2)].x[3];"), OutOfBounds, &["`each[1].x[3]`", "bound size 8"]);
}

#[test]
fn texels_must_be_inside_their_images() {
    let (buffers, declarations) = (
        "IMAGE a FORMAT R32_UINT DIM_2D WIDTH 8 HEIGHT 4 FILL 0\nIMAGE b FORMAT R32_UINT DIM_2D WIDTH 8 HEIGHT 4 FILL 0
         BUFFER c DATA_TYPE R32_UINT SIZE 31 FILL 0",
        "layout(binding = 1, r32ui) uniform uimage2D target; layout(binding = 2) uniform utexture2D source;
         layout(binding = 3) uniform utextureBuffer texels;",
    );
    let bindings = "BIND BUFFER a AS storage_image DESCRIPTOR_SET 0 BINDING 1
        BIND BUFFER b AS sampled_image DESCRIPTOR_SET 0 BINDING 2
        BIND BUFFER c AS uniform_texel_buffer DESCRIPTOR_SET 0 BINDING 3";
    let with = |body| Compute { size: 32, buffers, bindings, ..compute(declarations, body) };
    is_clean(with("imageStore(target, ivec2(i % 8, i / 8), texelFetch(source, ivec2(i % 8, i / 8), 0));"));
    finds(
        with("imageStore(target, ivec2(i / 8, i % 8), uvec4(1));"),
        OutOfBounds,
        &["write of `target` at (0, 4)", "8 x 4", "binding 1"],
    );
    finds(with("imageAtomicAdd(target, ivec2(i - 1, 0) % 8 - 1, 1);"), OutOfBounds, &["atomic on `target`"]);
    finds(with("data.v[i] = texelFetch(source, ivec2(0), 1).x;"), OutOfBounds, &["level 1 of an image with 1 level"]);
    finds(
        with("data.v[i] = texelFetch(texels, int(i)).x;"),
        OutOfBounds,
        &["`texels` at (31)", "invocation (31, 0, 0)"],
    );
}

#[test]
fn stripped_spirv_gets_numbers_and_offsets() {
    let script = r#"#!amber
        SHADER compute shader SPIRV-ASM
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %1 "main"
        OpExecutionMode %1 LocalSize 1 1 1
        OpDecorate %array ArrayStride 4
        OpDecorate %block BufferBlock
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 8
        OpDecorate %7 DescriptorSet 0
        OpDecorate %7 Binding 3
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %one = OpConstant %int 1
        %array = OpTypeRuntimeArray %int
        %block = OpTypeStruct %int %array
        %to_block = OpTypePointer Uniform %block
        %to_int = OpTypePointer Uniform %int
        %7 = OpVariable %to_block Uniform
        %1 = OpFunction %void None %signature
        %entry = OpLabel
        %element = OpAccessChain %to_int %7 %one %one
        OpStore %element %one
        OpReturn
        OpFunctionEnd
        END
        BUFFER data DATA_TYPE int32 SIZE 3 FILL 0
        PIPELINE compute pipe
        ATTACH shader
        BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 3
        END
        RUN pipe 1 1 1
    "#;
    finds(script, OutOfBounds, &["._m1[1]`", "binding 3; bytes 12..15; bound size 12", "OpStore at word"]);
}
