//! Makes scripts around shaders, and runs them with checks.

use std::path::Path;

use softlane::check::{Checks, Diagnostics, Finding, Kind, Level};
use softlane::{Language, Options, Outcome, Report, Script};
use softlane_jit::Backend;

const EXTENSIONS: [&str; 10] = [
    "EXT_buffer_reference2",
    "EXT_buffer_reference_uvec2",
    "EXT_debug_printf",
    "EXT_nonuniform_qualifier",
    "EXT_null_initializer",
    "EXT_scalar_block_layout",
    "EXT_shader_explicit_arithmetic_types",
    "KHR_memory_scope_semantics",
    "KHR_shader_subgroup_basic",
    "EXT_samplerless_texture_functions",
];

pub fn shader(stage: &str, source: &str) -> String {
    let extensions = EXTENSIONS.map(|name| format!("#extension GL_{name} : enable\n")).concat();
    format!("SHADER {stage} {stage}_shader GLSL TARGET_ENV vulkan1.2\n#version 460\n{extensions}{source}\nEND\n")
}

/// A dispatch of `groups` workgroups of `size`, in which `i` is the global and `l` the local index, and `data.v` is
/// 1,024 words that count from zero. `buffers` and `bindings` go into the script.
pub struct Compute<'a> {
    pub size: u32,
    pub groups: u32,
    pub declarations: &'a str,
    pub body: &'a str,
    pub buffers: &'a str,
    pub bindings: &'a str,
}

pub fn compute<'a>(declarations: &'a str, body: &'a str) -> Compute<'a> {
    Compute { size: 64, groups: 1, declarations, body, buffers: "", bindings: "" }
}

impl From<Compute<'_>> for String {
    fn from(Compute { size, groups, declarations, body, buffers, bindings }: Compute) -> Self {
        let source = format!(
            "layout(local_size_x = {size}) in;\nlayout(binding = 0) buffer Data {{ uint v[]; }} data;\n{declarations}
             void main() {{\nuint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex;\n{body}\n}}"
        );
        format!(
            "#!amber\n{}BUFFER data DATA_TYPE uint32 SIZE 1024 SERIES_FROM 0 INC_BY 1\n{buffers}
             PIPELINE compute pipe\nATTACH compute_shader\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
             {bindings}\nEND\nRUN pipe {groups} 1 1\n",
            shader("compute", &source)
        )
    }
}

/// The position of a triangle that covers the frame.
pub const COVER: &str = "gl_Position = vec4(vec2(gl_VertexIndex % 3 == 1, gl_VertexIndex % 3 == 2) * 4 - 1, 0.5, 1);";

/// A draw to 8x8 pixels. Every stage has `data.v` as in [`Compute`], and stages that are left out do the least they can.
pub struct Draw<'a> {
    pub stages: &'a [(&'a str, &'a str)],
    pub buffers: &'a str,
    pub bindings: &'a str,
    pub commands: &'a str,
}

pub fn draw<'a>(stages: &'a [(&'a str, &'a str)]) -> Draw<'a> {
    let commands = match stages.iter().any(|stage| stage.0.starts_with("tessellation")) {
        true => "RUN pipe DRAW_ARRAY AS PATCH_LIST START_IDX 0 COUNT 6",
        false => "RUN pipe DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3",
    };
    Draw { stages, buffers: "", bindings: "", commands }
}

impl From<Draw<'_>> for String {
    fn from(Draw { stages, buffers, bindings, commands }: Draw) -> Self {
        let vertex = format!("void main() {{ {COVER} }}");
        let mut defaults = vec![
            ("vertex", &vertex[..]),
            ("fragment", "layout(location = 0) out vec4 color; void main() { color = vec4(1); }"),
        ];
        if commands.contains("PATCH_LIST") {
            let control = "layout(vertices = 3) out; void main() { gl_TessLevelOuter = float[](1, 1, 1, 1); }";
            let evaluation = "layout(triangles) in; void main() { gl_Position = vec4(gl_TessCoord, 1); }";
            defaults.extend([("tessellation_control", control), ("tessellation_evaluation", evaluation)]);
        }
        defaults.retain(|default| stages.iter().all(|stage| stage.0 != default.0));
        let (mut shaders, mut attach) = (String::new(), String::new());
        for (stage, source) in stages.iter().chain(&defaults) {
            shaders += &shader(stage, &format!("layout(binding = 0) buffer Data {{ uint v[]; }} data;\n{source}"));
            attach += &format!("ATTACH {stage}_shader\n");
        }
        format!(
            "#!amber\n{shaders}BUFFER data DATA_TYPE uint32 SIZE 1024 SERIES_FROM 0 INC_BY 1
             BUFFER frame FORMAT R8G8B8A8_UNORM\n{buffers}\nPIPELINE graphics pipe\n{attach}FRAMEBUFFER_SIZE 8 8
             BIND BUFFER frame AS color LOCATION 0\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
             {bindings}\nEND\n{commands}\n"
        )
    }
}

fn run(script: &str, checks: Checks, backend: Backend, threads: usize) -> Report {
    let driver = softlane::builtin_driver(Some(&backend.to_string()), threads.try_into().ok(), checks).unwrap();
    let script =
        Script::parse(script, Language::AmberScript, Path::new("")).unwrap_or_else(|error| panic!("{error:?}"));
    script.run(&driver, &Options::default())
}

/// What a script says, which must be the same on every back end and number of threads.
#[track_caller]
pub fn diagnose(script: impl Into<String>, checks: impl Into<Checks>) -> Diagnostics {
    let (script, checks) = (script.into(), checks.into());
    let backends = [Backend::Avx512, Backend::Avx2, Backend::Cranelift, Backend::Interpreter];
    let reports = backends.into_iter().filter(|backend| backend.is_available()).zip([3, 1, 2, 5]);
    let mut reports = reports.map(|(backend, threads)| run(&script, checks, backend, threads));
    let Report { outcome, diagnostics, .. } = reports.next().unwrap();
    match diagnostics.findings.first() {
        Some(first) => assert!(matches!(&outcome, Outcome::Fail(it) if it.to_string() == first.message), "{outcome:?}"),
        None => assert_eq!(outcome, Outcome::Pass),
    }
    for other in reports {
        assert_eq!(other.diagnostics, diagnostics);
    }
    diagnostics
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

fn render(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

/// The script makes exactly one mistake, whose message has a line of source and all these parts.
#[track_caller]
pub fn finds(script: impl Into<String>, kind: Kind, parts: &[&str]) -> Finding {
    let needs_all = matches!(kind, Kind::DataRace | Kind::UnwrittenMemory);
    let script = script.into();
    let mut findings = diagnose(&script, Level::All).findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.kind)), [kind], "\n{}", render(&findings));
    let lighter = run(&script, Level::Bounds.into(), Backend::best(), 2).diagnostics.findings;
    assert_eq!(lighter, findings[..usize::from(!needs_all)]);
    let finding = findings.remove(0);
    println!("{finding}");
    assert_says(&finding.to_string(), parts);
    if let Some(line) = finding.source.line {
        assert_eq!(script.lines().nth(line as usize - 1), finding.source.text.as_deref());
    }
    assert!(finding.source.line.is_some() || !script.contains("GLSL TARGET") || finding.source.stage.is_empty());
    finding
}

#[track_caller]
pub fn is_clean(script: impl Into<String>) {
    let findings = diagnose(script, Level::All).findings;
    assert!(findings.is_empty(), "a false alarm:\n{}", render(&findings));
}
