//! The `[test]` section.

use ash::vk;

use super::buffers::Space;
use super::{Parser, state};
use crate::error::{Result, bail, ensure};
use crate::model::{Action, ClearValue, Command, Draw};
use crate::parse::names::Named;
use crate::parse::shapes::Rectangle;
use crate::parse::tokens::Tokens;

impl Parser {
    pub(super) fn command(&mut self, tokens: &mut Tokens) -> Result<()> {
        let line = tokens.line();
        let action = match tokens.word("a command")? {
            "clear" => Some(self.clear(tokens)?),
            "compute" if tokens.peek() != Some("entrypoint") => {
                let pipeline = self.current_pipeline(vk::PipelineBindPoint::COMPUTE)?;
                Some(Action::Dispatch(self.script.intern_pipeline(pipeline), tokens.several(Tokens::integer)?))
            }
            "draw" if tokens.eat("rect") => Some(self.draw_rect(tokens)?),
            "draw" => Some(self.draw_arrays(tokens.expect("arrays")?)?),
            "probe" if tokens.eat("ssbo") => Some(self.probe_buffer(tokens)?),
            "probe" => Some(self.probe_pixels(false, tokens)?),
            "relative" => Some(self.probe_pixels(true, tokens.expect("probe")?)?),
            "push" | "uniform" => self.uniform_command(tokens)?,
            "ssbo" => self.buffer_command(Space::Storage, tokens)?,
            "ubo" => self.buffer_command(Space::Uniform, tokens)?,
            name => self.setting(name, tokens).map(|()| None)?,
        };
        self.script.commands.extend(action.map(|action| Command { line, action }));
        Ok(())
    }

    /// A command that only changes what later ones do.
    fn setting(&mut self, name: &str, tokens: &mut Tokens) -> Result<()> {
        match name {
            "patch" => {
                self.pipeline.state.patch_control_points = tokens.expect("parameter")?.expect("vertices")?.integer()?;
            }
            "tolerance" => {
                self.tolerances = Some(match tokens.tolerances()?[..] {
                    [all] => [all; 4],
                    [r, g, b, a] => [r, g, b, a],
                    _ => bail!("expected one or four tolerances"),
                });
            }
            "tessellation" => {
                let stage = format!("tessellation_{}", tokens.word("`control` or `evaluation`")?);
                self.entry_point(&stage, tokens)?;
            }
            "vertex" | "geometry" | "fragment" | "compute" => self.entry_point(name, tokens)?,
            _ => state::set(name, &mut self.pipeline.state, tokens)?,
        }
        Ok(())
    }

    fn entry_point(&mut self, stage: &str, tokens: &mut Tokens) -> Result<()> {
        let Some(kind) = vk::ShaderStageFlags::from_name(stage) else { bail!("unknown shader stage `{stage}`") };
        let name = tokens.expect("entrypoint")?.word("the name of an entry point")?;
        if let Some(stage) = self.pipeline.stages.iter_mut().find(|stage| stage.stage == kind) {
            stage.entry_point = name.into();
        }
        Ok(())
    }

    fn clear(&mut self, tokens: &mut Tokens) -> Result<Action> {
        let pipeline = *self.clear.get_or_insert_with(|| self.script.add_pipeline(self.pipeline.clone()));
        let value = match tokens.take() {
            None => return Ok(Action::Clear(pipeline)),
            Some("color") => ClearValue::Color(tokens.several(Tokens::float)?),
            Some("depth") => ClearValue::Depth(tokens.float()?),
            Some("stencil") => ClearValue::Stencil(tokens.integer()?),
            Some(other) => bail!("expected `color`, `depth` or `stencil`, found `{other}`"),
        };
        Ok(Action::SetClearValue(pipeline, value))
    }

    fn draw_rect(&mut self, tokens: &mut Tokens) -> Result<Action> {
        let mut pipeline = self.current_pipeline(vk::PipelineBindPoint::GRAPHICS)?;
        let [in_pixels, is_patch] = flags(["ortho", "patch"], tokens);
        let sides = tokens.several(Tokens::float)?;
        let rectangle = if in_pixels { Rectangle::from_pixels(sides, pipeline.target.size) } else { Rectangle(sides) };
        pipeline.state.topology =
            if is_patch { vk::PrimitiveTopology::PATCH_LIST } else { vk::PrimitiveTopology::TRIANGLE_STRIP };
        let corners = if self.is_amber() {
            ensure!(pipeline.vertex_inputs.len() <= 1, "`draw rect` cannot feed more than one column of vertex data");
            rectangle.by_columns()
        } else {
            pipeline.state.patch_control_points = 4;
            rectangle.by_rows()
        };
        self.shapes.draw(&mut self.script, pipeline, &corners)
    }

    fn draw_arrays(&mut self, tokens: &mut Tokens) -> Result<Action> {
        let mut pipeline = self.current_pipeline(vk::PipelineBindPoint::GRAPHICS)?;
        let [indexed, instanced] = flags(["indexed", "instanced"], tokens);
        pipeline.state.topology = tokens.named()?;
        let [first_vertex, count] = tokens.several(Tokens::integer)?;
        let instances = if instanced && tokens.peek().is_some() { tokens.integer()? } else { 1 };
        if indexed {
            let available = pipeline.indices.map_or(0, |buffer| self.script[buffer].elements);
            ensure!(count as usize <= available, "the draw needs {count} indices, but `[indices]` has {available}");
        }
        let draw = Draw { indexed, first_vertex, count, instances, ..Draw::default() };
        Ok(Action::Draw(self.script.intern_pipeline(pipeline), draw))
    }
}

/// Reads optional words, in any order.
fn flags<const N: usize>(words: [&str; N], tokens: &mut Tokens) -> [bool; N] {
    let mut present = [false; N];
    while let Some(index) = tokens.take_if(|token| words.iter().position(|word| *word == token)) {
        present[index] = true;
    }
    present
}
