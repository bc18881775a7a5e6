//! `debugPrintfEXT` and the traces.

use softlane::check::{Checks, Coordinates, Level};

use crate::harness::{COVER, Compute, Draw, assert_says, compute, diagnose, draw};

#[test]
fn printed_lines_come_in_the_order_of_invocations() {
    let body = r#"debugPrintfEXT("%u: \"a\\", i); barrier(); if (i % 2 == 0) debugPrintfEXT("%u: b %.1v2f\n", i, vec2(i, -0.5));"#;
    let lines =
        (0..640).flat_map(|i| [Some(format!(r#"{i}: "a\"#)), (i % 2 == 0).then(|| format!("{i}: b {i}.0, -0.5"))]);
    let expected: Vec<_> = lines.flatten().collect();
    for level in [Level::Off, Level::All] {
        assert_eq!(diagnose(Compute { groups: 10, ..compute("", body) }, level).output, expected);
    }

    let vertex = format!(r#"void main() {{ {COVER} debugPrintfEXT("vertex %d", gl_VertexIndex); }}"#);
    let fragment = r#"void main() { if (gl_FragCoord.x > 6 && gl_FragCoord.y < 2) debugPrintfEXT("%g %g", gl_FragCoord.x, gl_FragCoord.y); }"#;
    let output = diagnose(draw(&[("vertex", &vertex), ("fragment", fragment)]), Level::Off).output;
    assert_eq!(output, ["vertex 0", "vertex 1", "vertex 2", "6.5 0.5", "7.5 0.5", "6.5 1.5", "7.5 1.5"]);
}

#[test]
fn an_invocation_s_loads_and_stores_are_listed() {
    let declarations = "struct Light { vec2 at; int kind; }; shared Light lights[64];";
    let body = "lights[l] = Light(vec2(data.v[i], 0.5), -1);\nbarrier();\natomicAdd(data.v[i + 200], uint(lights[l ^ 1].at.x));";
    let checks = Checks { trace_invocation: Some(Coordinates([70, 0, 0])), ..Checks::default() };
    let output = diagnose(Compute { groups: 2, ..compute(declarations, body) }, checks).output;
    let expected = [
        "load data.v[70] = 70 [set 0, binding 0, bytes 280..283, line 19]",
        "store lights[6] = {at: (70.0, 0.5), kind: -1} [bytes 72..83, line 19]",
        "load lights[7].at.x = 71.0 [bytes 84..87, line 21]",
        "atomic data.v[270] was 270 [set 0, binding 0, bytes 1080..1083, line 21]",
    ];
    assert_eq!(output, expected.map(|line| format!("dispatch 1, invocation (70, 0, 0): {line}")));
}

#[test]
fn a_pixel_s_fragments_are_listed_with_their_fates() {
    let vertex = format!(
        "layout(location = 0) out float shade; const float depths[] = float[](0.5, 0.75, 0.25, 0.125);
         void main() {{ {COVER} shade = gl_Position.z = depths[gl_VertexIndex / 3]; }}"
    );
    let fragment = "layout(location = 0) in float shade; layout(location = 0) out vec4 color;
        void main() { color = vec4(shade, 0, 0, 1); if (shade == 0.25) discard; }";
    let script = |state: &str| -> String {
        Draw {
            stages: &[("vertex", &vertex), ("fragment", fragment)],
            buffers: "BUFFER depth FORMAT D32_SFLOAT_S8_UINT",
            bindings: &format!(
                "BIND BUFFER depth AS depth_stencil\nDEPTH\nTEST on\nWRITE on\nCOMPARE_OP less\nEND\n{state}"
            ),
            commands: "CLEAR_DEPTH pipe 1.0\nCLEAR pipe\nRUN pipe DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 12",
        }
        .into()
    };
    let checks = Checks { trace_pixel: Some(Coordinates([3, 4])), ..Checks::default() };
    let fates = [
        ("0.5", "passed"),
        ("0.75", "rejected by the depth test"),
        ("0.25", "rejected by discard"),
        ("0.125", "passed"),
    ];
    let expected = fates.iter().enumerate().map(|(primitive, (depth, fate))| {
        format!(
            "draw 1, pixel (3, 4): primitive {primitive}, back-facing, depth {depth}: {fate}\n  in shade = {depth}\n  \
             out color = ({depth}, 0.0, 0.0, 1.0)"
        )
    });
    assert_eq!(diagnose(script(""), checks).output, expected.collect::<Vec<_>>());
    let output = diagnose(script("STENCIL front_and_back\nTEST on\nCOMPARE_OP never\nEND"), checks).output;
    assert_says(&output[0], &["rejected by the stencil test"]);
}
