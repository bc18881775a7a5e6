//! The vertex shader that stands in for a missing one: `gl_Position` and each input of the next stage is an attribute.
//!
//! It is assembly, so that a build without GLSL can draw too.

use std::fmt::Write;

use softlane_shader::{Interface, ScalarKind, Slot};

use super::error::{Result, invalid};
use crate::ShaderSource;
use crate::data::scalar_count;

const POSITION: &str = "gl_Position";

pub fn source(next: &Interface) -> Result<ShaderSource> {
    let mut varyings = Vec::new();
    for input in &next.inputs {
        let Slot::Location { location, component } = input.first.slot else { continue };
        let name = input.path.replace("[]", "").replace(['"', '\\'], "_");
        let is_plain = input.locations == 1 && component == 0 && input.layout.array().is_none();
        let ty = match input.layout.scalar().filter(|ty| is_plain && ty.bits == 32).map(|ty| ty.kind) {
            Some(ScalarKind::Float) => "float",
            Some(ScalarKind::Signed) => "int",
            Some(ScalarKind::Unsigned) => "uint",
            _ => return Err(invalid!("the input `{} {name}` needs a vertex shader", input.layout)),
        };
        varyings.push((name, location, format!("{ty}{}", scalar_count(&input.layout)), format!("Location {location}")));
    }
    let free = (0..).find(|free| varyings.iter().all(|(_, location, ..)| location != free)).unwrap_or_default();
    varyings.push((POSITION.into(), free, "float4".into(), "BuiltIn Position".into()));

    let [mut listed, mut names, mut decorations, mut declarations, mut body] = [const { String::new() }; 5];
    for (ty, declaration) in [("float", "Float 32"), ("int", "Int 32 1"), ("uint", "Int 32 0")] {
        let _ = writeln!(declarations, "%{ty}1 = OpType{declaration}");
        (2..=4).for_each(|count| _ = writeln!(declarations, "%{ty}{count} = OpTypeVector %{ty}1 {count}"));
    }
    for (n, (name, location, ty, output)) in varyings.iter().enumerate() {
        let _ = write!(listed, " %in{n} %out{n}");
        let _ = writeln!(names, "OpName %in{n} \"{name}\"");
        let _ = writeln!(decorations, "OpDecorate %in{n} Location {location}\nOpDecorate %out{n} {output}");
        for (side, class) in [("in", "Input"), ("out", "Output")] {
            let _ = writeln!(declarations, "%to_{side}{n} = OpTypePointer {class} %{ty}");
            let _ = writeln!(declarations, "%{side}{n} = OpVariable %to_{side}{n} {class}");
        }
        let _ = writeln!(body, "%value{n} = OpLoad %{ty} %in{n}\nOpStore %out{n} %value{n}");
    }
    Ok(ShaderSource::assembly(&format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main \"main\"{listed}
        {names}{decorations}{declarations}
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %main = OpFunction %void None %function
        %start = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"
    )))
}
