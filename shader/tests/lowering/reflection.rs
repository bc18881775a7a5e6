//! What a shader reports is what its code really uses.

use glslang::ShaderStage;
use softlane_shader::{BuiltIn, Effects, Interpolation, Slot, Stage, Varying};

use crate::harness::{compute, glsl, shader};

fn slots(varyings: &[Varying]) -> Vec<Slot> {
    varyings.iter().map(|varying| varying.slot).collect()
}

fn at(location: u32, component: u32) -> Slot {
    Slot::Location { location, component }
}

#[test]
fn only_the_components_that_are_read_are_inputs() {
    let words = glsl(
        ShaderStage::Fragment,
        "layout(location = 0) in vec4 color; layout(location = 1) in vec4 unused;
        layout(location = 2, component = 1) flat in int which; layout(location = 3) in float choices[2];
        layout(location = 0) out float result;
        void main() { result = color.z + choices[which]; }",
    );
    let shader = shader(&words, Stage::Fragment).unwrap();
    assert_eq!(slots(shader.inputs()), [at(0, 2), at(2, 1), at(3, 0), at(4, 0)]);
    assert_eq!(shader.inputs()[1].interpolation, Interpolation::Flat);
    assert_eq!(shader.effects(), Effects::empty());
}

#[test]
fn outputs_have_every_location_but_only_touched_built_ins() {
    let words =
        glsl(ShaderStage::Vertex, "layout(location = 1) out float unwritten; void main() { gl_Position.x = 1.0; }");
    let position = (0..4).map(|word| Slot::BuiltIn(BuiltIn::Position, word));
    assert_eq!(
        slots(shader(&words, Stage::Vertex).unwrap().outputs()),
        [at(1, 0)].into_iter().chain(position).collect::<Vec<_>>()
    );
}

#[test]
fn code_that_a_constant_rules_out_has_no_effects_or_resources() {
    for (flag, effects, resources) in
        [(false, Effects::empty(), 0), (true, Effects::DISCARDS | Effects::DERIVATIVES, 1)]
    {
        let text = format!(
            "layout(constant_id = 0) const bool CUT = {flag}; layout(binding = 3) uniform sampler2D mask;
            void main() {{ if (CUT) if (texture(mask, gl_FragCoord.xy).a < 0.5) discard; }}"
        );
        let shader = shader(&glsl(ShaderStage::Fragment, &text), Stage::Fragment).unwrap();
        assert_eq!((shader.effects(), shader.resources().len()), (effects, resources));
    }
}

#[test]
fn shared_memory_counts_the_variables_in_use() {
    let words = compute("shared vec4 used[10]; shared float unused[100]; void main() { used[3].x = 1.0; barrier(); }");
    let shader = shader(&words, Stage::Compute).unwrap();
    assert_eq!((shader.shared_memory_size(), shader.effects()), (160, Effects::BARRIERS));
}

#[test]
fn a_geometry_shader_reports_its_modes() {
    let words = glsl(
        ShaderStage::Geometry,
        "layout(lines_adjacency, invocations = 2) in; layout(triangle_strip, max_vertices = 5) out;
        void main() { gl_Position = gl_in[3].gl_Position; gl_PrimitiveID = gl_PrimitiveIDIn; EmitVertex(); }",
    );
    let shader = shader(&words, Stage::Geometry).unwrap();
    let modes = shader.modes().geometry;
    assert_eq!([modes.input_vertices, modes.output_corners, modes.max_vertices, modes.invocations], [4, 3, 5, 2]);
    assert_eq!(
        shader.inputs().iter().map(|input| input.per_vertex).collect::<Vec<_>>(),
        [true, true, true, true, false]
    );
}
