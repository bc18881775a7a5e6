//! Shader sources to SPIR-V.

use std::fs;

use softlane::{Dialect, ShaderSource, Stage};

fn message(source: ShaderSource) -> String {
    source.compile().unwrap_err().to_string()
}

#[test]
fn includes_are_found_beside_their_includer_and_in_folders() {
    let folder = tempfile::Builder::new().prefix("é a: b").tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("lib/deep")).unwrap();
    fs::write(path("lib/deep/a.glsl"), "#pragma once\r\n#include \"b.glsl\"\r\nfloat a() { return b(); }").unwrap();
    fs::write(path("lib/deep/b.glsl"), "\u{feff}\nfloat b() { return VALUE; }").unwrap();
    let text = "// é\n#version 450\n#include <deep/a.glsl>\n#include \"deep/a.glsl\"\nvoid main() { a(); }";
    fs::write(path("main.COMP"), text).unwrap();
    let source = ShaderSource::open(path("main.COMP")).unwrap();

    let missing = message(source.clone());
    assert!(missing.contains("main.COMP:3: cannot find the include `deep/a.glsl`"), "{missing}");
    let source = source.include_folder(path("lib"));
    let undefined = message(source.clone());
    assert!(undefined.contains("deep/b.glsl:2: 'VALUE' : undeclared identifier"), "{undefined}");
    let files = source.define("VALUE", 1.5).compile().unwrap().files;
    assert_eq!(files[..3], [path("main.COMP"), path("lib/deep/a.glsl"), path("lib/deep/b.glsl")]);
}

#[test]
fn a_file_that_includes_itself_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("loop.frag");
    fs::write(&path, "#include \"loop.frag\"\n").unwrap();
    assert!(message(ShaderSource::open(path).unwrap()).contains("more than 64 deep"));
}

#[test]
fn errors_name_their_line_in_every_language() {
    let glsl = |text| ShaderSource::glsl(Stage::Fragment, text);
    for (source, start) in [
        (glsl("#version 450\nuniform float loose;\nvoid main() { nope; }"), "<glsl>:3: 'nope'"),
        (glsl("void mainImage(out vec4 o, vec2 p) {\n o = nope; }"), "<glsl>:2: 'nope'"),
        (glsl("#version 450\n"), "<glsl>: Linking fragment stage: Missing entry point"),
        (ShaderSource::wgsl("\nfn f() { nope(); }"), "<wgsl>:2:10: no definition in scope"),
        (ShaderSource::wgsl("fn f() -> f32 {\n return f32(1) * vec2f().xy; }"), "<wgsl>:2:"),
        (ShaderSource::assembly("OpCapability Shader\nOpNope"), "<assembly>:2: "),
        (ShaderSource::spirv(b"text"), "<spirv>: this is not SPIR-V"),
    ] {
        let message = message(source);
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn spirv_loads_in_either_byte_order() {
    let words = ShaderSource::wgsl("@compute @workgroup_size(1) fn main() {}").compile().unwrap().words;
    for encode in [u32::to_le_bytes, u32::to_be_bytes] {
        let bytes: Vec<_> = words.iter().copied().flat_map(encode).collect();
        assert_eq!(ShaderSource::spirv(&bytes).compile().unwrap().words, words);
    }
}

#[test]
fn the_dialect_is_read_from_the_code_and_not_from_comments() {
    for (text, dialect, automatic) in [
        ("#version 450\n// mainImage gl_FragColor\nvoid main() {}", Dialect::Vulkan, false),
        ("#version 330 core\nin vec2 uv; out vec4 c; void main() { c = uv.xyxy; }", Dialect::Vulkan, true),
        ("varying vec2 v; uniform sampler2D s; void main() { gl_FragColor = texture2D(s, v); }", Dialect::OpenGl, true),
        (
            "/* void main() */ uniform float iTime;\nvoid mainImage(out vec4 buffer, vec2 p) {}",
            Dialect::Shadertoy,
            false,
        ),
    ] {
        let spirv = ShaderSource::glsl(Stage::Fragment, text).compile().unwrap();
        assert_eq!((spirv.dialect, spirv.automatic), (dialect, automatic), "{text}");
    }
}
