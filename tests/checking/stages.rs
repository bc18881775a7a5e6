//! Mistakes in the graphics stages, and between them.

use softlane::check::Kind::*;

use crate::harness::{COVER, Draw, draw, finds, is_clean};

const COLOR: &str = "layout(location = 0) out vec4 color;";
const LEVELS: &str = "layout(vertices = 3) out; void levels() { gl_TessLevelOuter = float[](1, 1, 1, 1); }";

fn control(declarations: &str, body: &str) -> String {
    let source = format!("{LEVELS} {declarations} void main() {{ levels();\n{body}\n}}");
    draw(&[("tessellation_control", &source)]).into()
}

#[test]
fn each_stage_names_its_invocation() {
    let vertex = format!("void main() {{ {COVER} gl_Position.z = data.v[gl_VertexIndex * 512]; }}");
    assert_eq!(finds(draw(&[("vertex", &vertex)]), OutOfBounds, &["vertex 2 of instance 0", "draw 1"]).count, 1);
    let body = "gl_out[gl_InvocationID].gl_Position = vec4(data.v[1021 + gl_InvocationID + gl_PrimitiveID]);";
    finds(control("", body), OutOfBounds, &["invocation 2 of patch 1", "tessellation control shader"]);
    let evaluation = "layout(triangles) in; void main() { gl_Position = vec4(data.v[int(gl_TessCoord.y * 1024)]); }";
    finds(draw(&[("tessellation_evaluation", evaluation)]), OutOfBounds, &["point (0, 1) of patch 0"]);
    let geometry = "layout(triangles, invocations = 2) in; layout(points, max_vertices = 1) out;
        void main() { gl_Position = gl_in[gl_InvocationID + 2].gl_Position; EmitVertex(); }";
    finds(draw(&[("geometry", geometry)]), IndexOutOfRange, &["`gl_in[3].gl_Position`", "invocation 1 of primitive 0"]);
    let fragment =
        format!("{COLOR} void main() {{ color = vec4(data.v[int(gl_FragCoord.x + gl_FragCoord.y) + 1009]); }}");
    finds(draw(&[("fragment", &fragment)]), OutOfBounds, &["`data.v[1024]`", "pixel (7, 7) of primitive 0"]);
}

#[test]
fn helper_invocations_make_no_mistakes() {
    let fragment = format!("{COLOR} void main() {{ color = vec4(dFdx(float(data.v[int(gl_FragCoord.x) + 1017]))); }}");
    is_clean(Draw { bindings: "VIEWPORT 0 0 SIZE 7 8", ..draw(&[("fragment", &fragment)]) });
}

#[test]
fn vertices_and_indices_must_be_in_their_buffers() {
    let stages =
        &[("vertex", "layout(location = 0) in vec2 corner; void main() {\ngl_Position = vec4(corner, 0, 1); }")];
    let buffers = "BUFFER corners DATA_TYPE vec2<float> DATA -1 -1 1 -1 1 1 END\nBUFFER indices DATA_TYPE uint32 DATA 0 1 2 0 2 3 END";
    let with =
        |commands| Draw { stages, buffers, bindings: "VERTEX_DATA corners LOCATION 0\nINDEX_DATA indices", commands };
    is_clean(with("RUN pipe DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3"));
    let parts = [
        "read of `corner` is outside its vertex buffer",
        "bytes 24..31; size 24 bytes",
        "vertex 3",
        "3 elements at stride 8",
    ];
    finds(with("RUN pipe DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 6"), OutOfBounds, &parts);
    finds(
        draw(stages),
        UnfedInput,
        &["vertex input `corner` (vec2, Location 0, Components 0..1) has no vertex attribute"],
    );
}

#[test]
fn every_input_that_is_read_needs_an_output() {
    let pair = |outputs: &str, writes: &str, inputs: &str, value: &str| -> String {
        let vertex = format!("{outputs} void main() {{ {COVER} {writes} }}");
        draw(&[("vertex", &vertex), ("fragment", &format!("{COLOR} {inputs} void main() {{ color = {value}; }}"))])
            .into()
    };
    let (out, input) = ("layout(location = 1) out vec4 tint;", "layout(location = 1) in vec4 tint;");
    is_clean(pair("", "", input, "vec4(1)"));
    is_clean(pair(out, "tint.xy = vec2(1);", input, "tint.xyxy"));
    finds(pair(out, "", input, "tint"), UnfedInput, &["the vertex output `tint`, which nothing writes"]);
    let narrow = "layout(location = 1) out vec2 uv;";
    finds(
        pair(narrow, "uv = vec2(1);", input, "tint"),
        UnfedInput,
        &["`uv` (vec2, Location 1, Components 0..1) feeds only a part"],
    );
    let block = "layout(location = 1) in Block { vec4 a; vec4 b; } block;";
    finds(pair(out, "tint = vec4(1);", block, "block.a + block.b"), UnfedInput, &["`block.b` (vec4, Location 2"]);
    let evaluation =
        "layout(triangles) in; layout(location = 3) patch in float lift; void main() { gl_Position = vec4(lift); }";
    finds(draw(&[("tessellation_evaluation", evaluation)]), UnfedInput, &["no matching tessellation control output"]);
}

#[test]
fn patches_have_races_and_bounds() {
    let outputs = "layout(location = 0) out int own[]; layout(location = 1) out int next[]; layout(location = 2) patch out int all;";
    let swap = |barrier| {
        format!(
            "own[gl_InvocationID] = gl_InvocationID; {barrier} next[gl_InvocationID] = own[(gl_InvocationID + 1) % 3];"
        )
    };
    is_clean(control(outputs, &swap("barrier();")));
    let parts = ["patch output `own[1]`", "read by invocation 0 of patch 0 and written by invocation 1 of patch 0"];
    finds(control(outputs, &swap("")), DataRace, &parts);
    is_clean(control(outputs, "all = gl_PrimitiveID;"));
    finds(control(outputs, "all = gl_InvocationID;"), DataRace, &["`all`"]);
    finds(control(outputs, "barrier(); own[gl_InvocationID] = all;"), UnwrittenMemory, &["patch output `all`"]);
    let past = "gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID + 1].gl_Position;";
    finds(control("", past), IndexOutOfRange, &["`gl_in[3].gl_Position`", "array of 3 vertices"]);
}

#[test]
fn fragments_and_vertices_race_on_buffers() {
    let fragment = |body: &str| -> String { draw(&[("fragment", &format!("void main() {{ {body} }}"))]).into() };
    is_clean(fragment(
        "data.v[int(gl_FragCoord.y) * 8 + int(gl_FragCoord.x)] += 1; atomicAdd(data.v[99], 1); data.v[100] = 1;",
    ));
    finds(
        fragment("data.v[int(gl_FragCoord.x)] = uint(gl_FragCoord.y) + 50;"),
        DataRace,
        &["written by pixel (0, 0)", "pixel (0, 1)"],
    );
    let vertex = format!("void main() {{ {COVER} data.v[0] = gl_VertexIndex + 1; }}");
    finds(draw(&[("vertex", &vertex)]), DataRace, &["vertex 0 of instance 0 and written by vertex 1"]);
}
