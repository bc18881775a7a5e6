//! GLSL as it is written for Shadertoy, WebGL and old OpenGL, made fit for Vulkan. Every line keeps its number.

use std::fmt::Write;
use std::ops::Range;

use softlane_shader::Stage;

use crate::compile::Dialect;

const SHADERTOY_INPUTS: &str = include_str!("shadertoy.glsl");
const SHADERTOY_MAIN: &str = "void main() { vec4 softlane_color = vec4(0, 0, 0, 1); \
    mainImage(softlane_color, gl_FragCoord.xy); softlane_FragColor = vec4(softlane_color.rgb, 1); }";
const FRAG_COLOR: &str = "layout(location = 0) out vec4 softlane_FragColor;\n";

/// What the text of a shader says about itself.
pub struct Survey<'a> {
    text: &'a str,
    words: Vec<(usize, &'a str)>,
}

impl<'a> Survey<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, words: words(text) }
    }

    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|&(_, other)| other == word)
    }

    /// The range of the `#version` directive, and its words: the number, then perhaps a profile.
    fn version(&self) -> Option<(Range<usize>, Vec<&'a str>)> {
        let [(start, "#"), (_, "version"), rest @ ..] = &self.words[..] else { return None };
        let end = self.text[*start..].find('\n').map_or(self.text.len(), |length| start + length);
        let operands: Vec<_> = rest.iter().take_while(|(at, _)| *at < end).collect();
        let (last, word) = operands.last()?;
        Some((*start..last + word.len(), operands.iter().map(|(_, word)| *word).collect()))
    }

    pub fn dialect(&self) -> Dialect {
        let has_main = self.words.windows(2).any(|pair| (pair[0].1, pair[1].1) == ("void", "main"));
        match self.version().as_ref().map(|(_, operands)| operands[0]) {
            _ if self.has("mainImage") && !has_main => Dialect::Shadertoy,
            Some("100" | "110" | "120" | "130" | "300") => Dialect::OpenGl,
            _ if ["gl_FragColor", "attribute", "varying"].iter().any(|word| self.has(word)) => Dialect::OpenGl,
            _ => Dialect::Vulkan,
        }
    }

    /// The stage that `#pragma shader_stage(…)` names.
    pub fn pragma_stage(&self) -> Option<&'a str> {
        let pragma = self.words.windows(4).find(|words| (words[0].1, words[1].1) == ("pragma", "shader_stage"));
        pragma.map(|words| words[3].1)
    }

    /// The stage whose built-ins the text uses.
    pub fn likely_stage(&self) -> Option<Stage> {
        let signs = [
            ("local_size_x", Stage::Compute),
            ("local_size_x_id", Stage::Compute),
            ("gl_GlobalInvocationID", Stage::Compute),
            ("gl_TessCoord", Stage::TessellationEvaluation),
            ("gl_TessLevelOuter", Stage::TessellationControl),
            ("EmitVertex", Stage::Geometry),
            ("gl_Position", Stage::Vertex),
            ("gl_FragCoord", Stage::Fragment),
            ("mainImage", Stage::Fragment),
        ];
        signs.into_iter().find(|(word, _)| self.has(word)).map(|(_, stage)| stage)
    }

    /// The whole compilation unit for this text, which is that of the file `name`.
    pub fn unit(&self, name: &str, stage: Stage, defines: &[(String, String)]) -> String {
        let (dialect, mut text) = (self.dialect(), self.text.to_owned());
        let mut version = "460".to_owned();
        if let Some((range, operands)) = self.version() {
            text.replace_range(range, "");
            // Earlier versions only lack things, such as `layout(binding)`.
            let is_early = ["140", "150", "330", "400", "410", "420"].contains(&operands[0]);
            if dialect == Dialect::Vulkan && !is_early {
                version = operands.join(" ");
            }
        }
        let mut unit = format!("#version {version}\n#extension GL_GOOGLE_include_directive : enable\n");
        for (name, value) in defines {
            let _ = writeln!(unit, "#line 1 \"-D\"\n#define {name} {}", value.replace('\n', " "));
        }
        let (before, after) = match dialect {
            Dialect::Shadertoy => (SHADERTOY_INPUTS, SHADERTOY_MAIN),
            Dialect::OpenGl if self.has("gl_FragColor") => (FRAG_COLOR, ""),
            _ => ("", ""),
        };
        format!("{unit}{before}#line 1 \"{name}\"\n{}\n{after}\n", translate(&text, dialect, stage))
    }
}

/// Respells the words that mean something else in Vulkan's GLSL.
pub fn translate(text: &str, dialect: Dialect, stage: Stage) -> String {
    // Code from a web page is indented with no-break spaces.
    let text = text.replace('\u{a0}', " ");
    if dialect == Dialect::Vulkan {
        return text;
    }
    let text = &if dialect == Dialect::Shadertoy { without_shadertoy_inputs(&text) } else { text };
    let (mut translated, mut done) = (String::new(), 0);
    for (at, word) in words(text) {
        let spelling = match word {
            "texture2D" | "textureCube" => "texture",
            "texture2DLod" | "texture2DLodEXT" | "textureCubeLod" | "textureCubeLodEXT" => "textureLod",
            "gl_FragColor" => "softlane_FragColor",
            "iGlobalTime" if dialect == Dialect::Shadertoy => "iTime",
            "GL_ES" if dialect == Dialect::Shadertoy => "SHADERTOY_GL_ES",
            "__VERSION__" if dialect == Dialect::Shadertoy => "300",
            "varying" if stage == Stage::Vertex => "out",
            "varying" | "attribute" => "in",
            "buffer" | "patch" | "precise" | "sample" | "sampler" | "samplerShadow" | "shared" | "texture3D" => {
                &format!("{word}_")
            }
            _ => continue,
        };
        translated.extend([&text[done..at], spelling]);
        done = at + word.len();
    }
    translated + &text[done..]
}

/// People copy the site's list of inputs along with their code.
fn without_shadertoy_inputs(text: &str) -> String {
    let is_input = |&(_, word): &(usize, &str)| {
        word.starts_with('i') && [';', '['].iter().any(|end| SHADERTOY_INPUTS.contains(&format!(" {word}{end}")))
    };
    let declares_input = |line: &str| matches!(&words(line)[..], [(_, "uniform"), _, name, ..] if is_input(name));
    text.lines().map(|line| if declares_input(line) { "" } else { line }).collect::<Vec<_>>().join("\n")
}

/// The identifiers, numbers and single signs outside comments, each with its offset.
pub fn words(text: &str) -> Vec<(usize, &str)> {
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else {
            let name = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            let word = &rest[..name.max(first.len_utf8())];
            words.extend((!first.is_whitespace()).then_some((at, word)));
            word.len()
        };
        at += length;
    }
    words
}
