//! `RUN`, `CLEAR`, `COPY` and `REPEAT`.

use ash::vk;

use super::{Parser, unknown};
use crate::error::{Result, bail, ensure, error};
use crate::model::{Action, ClearValue, Command, Draw, PipelineId};
use crate::parse::shapes::Rectangle;
use crate::parse::tokens::Tokens;

impl Parser<'_> {
    pub(super) fn command(&mut self, keyword: &str, tokens: &mut Tokens) -> Result<Command> {
        let line = tokens.line();
        let action = match keyword {
            "CLEAR" => Action::Clear(self.graphics_pipeline(tokens)?),
            "CLEAR_COLOR" => {
                let pipeline = self.graphics_pipeline(tokens)?;
                let color = tokens.several(Tokens::integer::<u8>)?.map(|value| f32::from(value) / 255.0);
                Action::SetClearValue(pipeline, ClearValue::Color(color))
            }
            "CLEAR_DEPTH" => Action::SetClearValue(self.graphics_pipeline(tokens)?, ClearValue::Depth(tokens.float()?)),
            "CLEAR_STENCIL" => {
                let pipeline = self.graphics_pipeline(tokens)?;
                Action::SetClearValue(pipeline, ClearValue::Stencil(tokens.integer::<u8>()?.into()))
            }
            "COPY" => {
                let (from, to) = (self.buffers.known(tokens)?, self.buffers.known(tokens.expect("TO")?)?);
                ensure!(from != to, "a buffer cannot be copied to itself");
                self.copies.push((line, from, to));
                Action::Copy { from, to }
            }
            "EXPECT" => self.expect(tokens)?,
            "REPEAT" => self.repeat(tokens)?,
            "RUN" => self.run(tokens)?,
            _ => bail!("unknown command `{keyword}`"),
        };
        Ok(Command { line, action })
    }

    fn graphics_pipeline(&self, tokens: &mut Tokens) -> Result<PipelineId> {
        let pipeline = self.pipelines.known(tokens)?;
        ensure!(self.script[pipeline].is_graphics(), "this command needs a graphics pipeline");
        Ok(pipeline)
    }

    fn repeat(&mut self, tokens: &mut Tokens) -> Result<Action> {
        let count = tokens.integer()?;
        let mut body = Vec::new();
        tokens.until_end(|tokens| {
            let keyword = tokens.word("a command")?;
            ensure!(keyword != "REPEAT", "REPEAT cannot be nested");
            body.push(self.command(keyword, tokens)?);
            tokens.end_line()
        })?;
        Ok(Action::Repeat { count, body })
    }

    fn run(&mut self, tokens: &mut Tokens) -> Result<Action> {
        tokens.eat("TIMED_EXECUTION");
        let id = self.pipelines.known(tokens)?;
        if !self.script[id].is_graphics() {
            return Ok(Action::Dispatch(id, tokens.several(Tokens::integer)?));
        }
        let is_draw = |word: &&str| matches!(*word, "DRAW_ARRAY" | "DRAW_RECT" | "DRAW_GRID");
        let kind = tokens.require("DRAW_ARRAY, DRAW_RECT or DRAW_GRID", |word| Some(word).filter(is_draw))?;
        if kind == "DRAW_ARRAY" {
            return self.draw_array(id, tokens);
        }

        let mut pipeline = self.script[id].clone();
        let [x, y] = tokens.expect("POS")?.several(Tokens::float)?;
        let [width, height] = tokens.expect("SIZE")?.several(Tokens::float)?;
        let rectangle = Rectangle::from_pixels([x, y, width, height], pipeline.target.size);
        let positions = if kind == "DRAW_RECT" {
            ensure!(pipeline.vertex_inputs.len() <= 1, "DRAW_RECT cannot feed more than one VERTEX_DATA");
            rectangle.by_columns().to_vec()
        } else {
            ensure!(pipeline.vertex_inputs.is_empty(), "DRAW_GRID needs a pipeline without VERTEX_DATA");
            pipeline.state.topology = vk::PrimitiveTopology::TRIANGLE_LIST;
            rectangle.grid(tokens.expect("CELLS")?.several(Tokens::integer)?)?
        };
        self.shapes.draw(&mut self.script, pipeline, &positions)
    }

    fn draw_array(&mut self, id: PipelineId, tokens: &mut Tokens) -> Result<Action> {
        let mut pipeline = self.script[id].clone();
        pipeline.state.topology = tokens.expect("AS")?.named()?;
        let (mut draw, mut count) = (Draw { instances: 1, ..Draw::default() }, None);
        while let Some(keyword) = tokens.take() {
            match keyword {
                "INDEXED" => draw.indexed = true,
                "START_IDX" => draw.first_vertex = tokens.integer()?,
                "COUNT" => count = Some(tokens.integer()?),
                "START_INSTANCE" => draw.first_instance = tokens.integer()?,
                "INSTANCE_COUNT" => draw.instances = tokens.integer()?,
                _ => unknown(keyword, "DRAW_ARRAY")?,
            }
        }
        let source = match draw.indexed {
            true => Some(pipeline.indices.ok_or_else(|| error!("an INDEXED draw needs INDEX_DATA"))?),
            false => pipeline.vertex_inputs.first().map(|input| input.buffer),
        };
        draw.count = match source.map(|buffer| &self.script[buffer]) {
            Some(buffer) => {
                let left = (buffer.elements as u32).checked_sub(draw.first_vertex);
                let count = left.map(|left| count.unwrap_or(left)).filter(|&count| Some(count) <= left);
                count
                    .ok_or_else(|| error!("the draw goes past the {} elements of `{}`", buffer.elements, buffer.name))?
            }
            None => count.ok_or_else(|| error!("a draw without VERTEX_DATA needs a COUNT"))?,
        };
        Ok(Action::Draw(self.script.intern_pipeline(pipeline), draw))
    }
}
