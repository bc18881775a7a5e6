//! VkRunner scripts, and Amber's dialect of them.

mod buffers;
mod commands;
mod probes;
mod state;
mod vertices;

use ash::vk;

use super::names::Named;
use super::shapes::Shapes;
use super::tokens::{Tokens, integer};
use super::{Language, amber, binary, hexadecimal, passthrough};
use crate::compile::TargetEnv;
use crate::data::Format;
use crate::error::{Result, bail, ensure, error};
use crate::model::{
    Blend, Buffer, FRAMEBUFFER, Origin, Pipeline, PipelineId, Requirement, Script, Shader, Source, Stage, Text,
    Tolerance,
};

pub fn parse(text: &str, dialect: Language) -> Result<Script> {
    let text = if dialect == Language::VkRunner { join_continued_lines(text) } else { text.to_owned() };
    let mut sections = sections(&text)?;
    sections.sort_by_key(|section| (section.name != "require", section.name == "test"));
    let mut parser = Parser::new(dialect);
    for section in sections {
        parser.section(&section).map_err(|error| error.at(section.line))?;
    }
    parser.finish()
}

/// Removes each backslash at the end of a line. Blank lines follow, so that line numbers hold.
fn join_continued_lines(text: &str) -> String {
    let (mut joined, mut lines) = (String::new(), 0);
    for line in text.lines() {
        lines += 1;
        match line.strip_suffix('\\') {
            Some(start) => joined += start,
            None => joined.extend([line, &"\n".repeat(std::mem::take(&mut lines))]),
        }
    }
    joined
}

struct Section {
    name: String,
    /// The line of the heading.
    line: usize,
    body: String,
}

fn sections(text: &str) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    for (content, line) in text.lines().zip(1..) {
        if let Some(heading) = content.strip_prefix('[') {
            let (name, _) = heading.split_once(']').ok_or_else(|| error!("this heading has no `]`").at(line))?;
            sections.push(Section {
                name: name.split_whitespace().collect::<Vec<_>>().join(" "),
                line,
                body: String::new(),
            });
        } else if let Some(section) = sections.last_mut() {
            section.body.extend([content, "\n"]);
        } else if let Some(word) = Tokens::new(content, line).take() {
            let hint = "AmberScript must start with `#!amber`";
            return Err(error!("expected a section such as `[test]`, found `{word}`; {hint}").at(line));
        }
    }
    Ok(sections)
}

struct Parser {
    dialect: Language,
    script: Script,
    /// The shaders of every stage, and the state that the commands so far have set.
    pipeline: Pipeline,
    /// The pipeline that `clear` uses.
    clear: Option<PipelineId>,
    target: Option<TargetEnv>,
    tolerances: Option<[Tolerance; 4]>,
    buffers: buffers::Buffers,
    shapes: Shapes,
}

impl Parser {
    fn new(dialect: Language) -> Self {
        let (mut script, mut pipeline) = (Script::default(), Pipeline::default());
        let color = script.add_buffer(Buffer::with_format(FRAMEBUFFER, 1, Format::default_color()));
        pipeline.target.colors.insert(0, color.into());
        if dialect == Language::VkRunner {
            pipeline.state.depth.compare = vk::CompareOp::LESS;
            (pipeline.state.color_blend, pipeline.state.alpha_blend) = (Blend::default(), Blend::default());
        }
        let (buffers, shapes) = Default::default();
        Self { dialect, script, pipeline, clear: None, target: None, tolerances: None, buffers, shapes }
    }

    fn is_amber(&self) -> bool {
        self.dialect == Language::VkScript
    }

    fn section(&mut self, section: &Section) -> Result<()> {
        let tokens = Tokens::new(&section.body, section.line + 1);
        let mut each_line = |statement: fn(&mut Self, &mut Tokens) -> Result<()>| {
            tokens.parse(|tokens| {
                while tokens.next_line() {
                    statement(self, tokens)?;
                    tokens.end_line()?;
                }
                Ok(())
            })
        };
        match section.name.as_str() {
            "comment" => Ok(()),
            "require" => each_line(Self::requirement),
            "test" => each_line(Self::command),
            "indices" => tokens.parse(|tokens| self.indices(tokens)),
            "vertex data" => tokens.parse(|tokens| self.vertex_data(tokens)),
            _ => self.shader(section),
        }
    }

    fn requirement(&mut self, tokens: &mut Tokens) -> Result<()> {
        let requirement = match tokens.word("a requirement")? {
            "fbsize" => return tokens.several(Tokens::integer).map(|size| self.pipeline.target.size = size),
            "fence_timeout" => return tokens.integer::<u32>().map(drop),
            name @ (FRAMEBUFFER | "depthstencil") => {
                let format = tokens.require("a format", Format::parse)?;
                let buffer = Buffer::with_format(name, tokens.line(), format.clone());
                match name {
                    FRAMEBUFFER => self.script[self.pipeline.target.colors[&0].buffer] = buffer,
                    _ => self.pipeline.target.depth_stencil = Some(self.script.add_buffer(buffer).into()),
                }
                Requirement::Attachment(format)
            }
            "vulkan" => {
                let parts = |text: &str| text.split('.').map(integer::<u8>).collect::<Option<Vec<_>>>();
                let parts = tokens.require("a version such as 1.1.0", parts)?;
                let part = |index: usize| parts.get(index).map_or(0, |&part| u32::from(part));
                self.target = format!("vulkan{}.{}", part(0), part(1)).parse().ok();
                Requirement::Version(vk::make_api_version(0, part(0), part(1), part(2)))
            }
            name => {
                let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                let requirement = amber::feature(name).or(is_identifier.then(|| Requirement::Extension(name.into())));
                requirement.ok_or_else(|| error!("unknown requirement `{name}`"))?
            }
        };
        self.script.requirements.push(requirement);
        Ok(())
    }

    fn shader(&mut self, &Section { ref name, line, ref body }: &Section) -> Result<()> {
        let unknown = || error!("unknown section `[{name}]`");
        let (stage, encoding) = name.split_once(" shader").ok_or_else(unknown)?;
        let stage: vk::ShaderStageFlags = Named::from_name(&stage.replace(' ', "_")).ok_or_else(unknown)?;
        let text = Text { text: body.clone(), origin: Origin::Line(line + 1) };
        let source = match encoding.trim() {
            "" => Source::Glsl(vec![text]),
            "spirv" => Source::Assembly(text),
            "spirv hex" => binary(&hexadecimal(body, line + 1)?)?,
            "binary" => Source::Binary(hexadecimal(body, line + 1)?),
            "passthrough" if stage == vk::ShaderStageFlags::VERTEX => passthrough(),
            _ => return Err(unknown()),
        };
        let earlier = self.pipeline.stages.iter().find(|earlier| earlier.stage == stage);
        match (earlier.map(|earlier| &mut self.script[earlier.shader].source), source) {
            (Some(Source::Glsl(units)), Source::Glsl(unit)) => units.extend(unit),
            (Some(_), _) => bail!("only GLSL shaders can share a stage"),
            (None, source) => {
                let shader =
                    self.script.add_shader(Shader { name: name.clone(), line, stage, target: self.target, source });
                self.pipeline.stages.push(Stage::new(shader, stage));
            }
        }
        Ok(())
    }

    /// The current state, with only the shaders that `bind_point` uses.
    fn current_pipeline(&self, bind_point: vk::PipelineBindPoint) -> Result<Pipeline> {
        let mut pipeline = Pipeline { bind_point, ..self.pipeline.clone() };
        let is_graphics = pipeline.is_graphics();
        pipeline.stages.retain(|stage| (stage.stage != vk::ShaderStageFlags::COMPUTE) == is_graphics);
        let has_vertex = pipeline.stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::VERTEX);
        ensure!(!is_graphics || has_vertex, "a draw needs a vertex shader");
        ensure!(!pipeline.stages.is_empty(), "a dispatch needs a compute shader");
        Ok(pipeline)
    }

    fn finish(mut self) -> Result<Script> {
        let [width, height] = self.pipeline.target.size;
        for attachment in self.pipeline.target.attachments() {
            self.script[attachment.buffer].set_extent([width, height, 1])?;
        }
        // A shader must compile even if no command uses it.
        self.script.add_pipeline(self.pipeline);
        self.buffers.bind_all(&mut self.script)?;
        Ok(self.script)
    }
}
