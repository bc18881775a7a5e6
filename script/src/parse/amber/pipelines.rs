//! `PIPELINE` and `DERIVE_PIPELINE`, and the shaders attached to them.

use std::collections::HashMap;

use ash::vk;

use super::{Parser, on_or_off, state, unknown};
use crate::data::{Format, Kind, Scalar};
use crate::error::{Result, ensure, error};
use crate::model::{Buffer, BufferId, FRAMEBUFFER, Pipeline, PipelineId, Stage, SubgroupSize};
use crate::parse::tokens::{Tokens, integer};

impl Parser<'_> {
    pub(super) fn pipeline(&mut self, tokens: &mut Tokens) -> Result<()> {
        let bind_point = match tokens.peek() {
            Some("graphics") => vk::PipelineBindPoint::GRAPHICS,
            Some("compute") => vk::PipelineBindPoint::COMPUTE,
            Some("raytracing" | "ray_tracing") => return Err(self.unsupported(tokens, "ray tracing")),
            _ => return Err(tokens.expected("`graphics` or `compute`")),
        };
        tokens.take();
        let name = self.pipelines.fresh(tokens)?;
        self.pipeline_body(name, Pipeline { bind_point, ..Pipeline::default() }, tokens)
    }

    pub(super) fn derived_pipeline(&mut self, tokens: &mut Tokens) -> Result<()> {
        let name = self.pipelines.fresh(tokens)?;
        let mut pipeline = self.script[self.pipelines.known(tokens.expect("FROM")?)?].clone();
        pipeline.target.resolves.clear();
        self.pipeline_body(name, pipeline, tokens)
    }

    fn pipeline_body(&mut self, name: &str, mut pipeline: Pipeline, tokens: &mut Tokens) -> Result<()> {
        pipeline.line = tokens.line();
        tokens.end_line()?;
        tokens.until_end(|tokens| {
            match tokens.word("a pipeline setting")? {
                "ATTACH" => self.attach(&mut pipeline, tokens)?,
                "BIND" => self.bind(&mut pipeline, tokens)?,
                "FRAMEBUFFER_SIZE" => pipeline.target.size = tokens.several(Tokens::integer)?,
                "INDEX_DATA" => pipeline.indices = Some(self.buffers.known(tokens)?),
                "SHADER_OPTIMIZATION" => optimizations(self.attached(&mut pipeline, tokens)?, tokens)?,
                "SUBGROUP" => subgroup(self.attached(&mut pipeline, tokens)?, tokens)?,
                "VERTEX_DATA" => self.vertex_data(&mut pipeline, tokens)?,
                keyword => state::setting(keyword, &mut pipeline.state, tokens)?,
            }
            tokens.end_line()
        })?;
        let (needed, kind) = match pipeline.is_graphics() {
            true => (vk::ShaderStageFlags::VERTEX, "vertex"),
            false => (vk::ShaderStageFlags::COMPUTE, "compute"),
        };
        if !pipeline.stages.iter().any(|stage| stage.stage == needed) {
            return Err(error!("`{name}` has no {kind} shader").at(pipeline.line));
        }
        self.pipelines.insert(name, self.script.add_pipeline(pipeline));
        Ok(())
    }

    fn attach(&self, pipeline: &mut Pipeline, tokens: &mut Tokens) -> Result<()> {
        let shader = self.shaders.known(tokens)?;
        let kind = if tokens.eat("TYPE") { tokens.named()? } else { self.script[shader].stage };
        ensure!(!kind.is_empty(), "a multi shader needs a TYPE");
        let fits = (kind == vk::ShaderStageFlags::COMPUTE) != pipeline.is_graphics();
        ensure!(fits, "compute shaders belong in compute pipelines, and all others in graphics pipelines");

        // A replacement keeps the settings of the stage, as in Amber.
        let replaced = pipeline.stages.iter().position(|stage| stage.stage == kind);
        let mut stage = replaced.map_or_else(|| Stage::new(shader, kind), |index| pipeline.stages.remove(index));
        stage.shader = shader;
        if tokens.eat("ENTRY_POINT") {
            stage.entry_point = tokens.word("the name of an entry point")?.into();
        }
        while tokens.eat("SPECIALIZE") {
            let id = tokens.integer()?;
            let kind = tokens.expect("AS")?.require("`int32`, `uint32` or `float`", |name| match name {
                "int32" | "uint32" => Some(Kind::Uint),
                "float" => Some(Kind::Float),
                _ => None,
            })?;
            stage.constants.insert(id, Scalar::new(kind, 32).encode(tokens.number()?) as u32);
        }
        pipeline.stages.push(stage);
        Ok(())
    }

    /// Reads the name of a shader that `pipeline` uses.
    fn attached<'p>(&self, pipeline: &'p mut Pipeline, tokens: &mut Tokens) -> Result<&'p mut Stage> {
        let shader = self.shaders.known(tokens)?;
        let stage = pipeline.stages.iter_mut().find(|stage| stage.shader == shader);
        stage.ok_or_else(|| error!("this shader is not attached to the pipeline"))
    }

    /// Gives each graphics pipeline a colour attachment, and each attachment the size of its pipelines.
    pub(super) fn size_attachments(&mut self) -> Result<()> {
        let mut extents = HashMap::new();
        for id in self.script.pipeline_ids() {
            self.size_target(id, &mut extents).map_err(|error| error.at(self.script[id].line))?;
        }
        Ok(())
    }

    fn size_target(&mut self, id: PipelineId, extents: &mut HashMap<BufferId, [u32; 3]>) -> Result<()> {
        let mut target = self.script[id].target.clone();
        if target.colors.is_empty() {
            // Amber attaches the default buffer even to a compute pipeline, which gives the buffer a size.
            let is_unsized = |buffer: BufferId| self.script[buffer].elements == 0;
            match self.buffers.get(FRAMEBUFFER) {
                _ if self.script[id].is_graphics() => drop(target.colors.insert(0, self.framebuffer(id).into())),
                Some(buffer) if is_unsized(buffer) => {
                    self.script[buffer].set_extent([target.size[0], target.size[1], 1])?
                }
                _ => {}
            }
        }
        for attachment in target.attachments() {
            let buffer = &mut self.script[attachment.buffer];
            let [width, height] =
                target.size.map(|side| side.saturating_mul(2u32.saturating_pow(attachment.mip_level)));
            let [known_width, known_height, _] = *extents.entry(attachment.buffer).or_insert([width, height, 1]);
            ensure!(
                [known_width, known_height] == [width, height],
                "`{}` is {width}x{height} in this pipeline, but {known_width}x{known_height} in another",
                buffer.name
            );
            buffer.view_type = vk::ImageViewType::TYPE_2D;
            buffer.set_extent([width, height, 1])?;
        }
        if let (Some(color), Some(depth)) = (target.colors.values().next(), target.depth_stencil) {
            self.script[depth.buffer].samples = self.script[color.buffer].samples;
        }
        self.script[id].target = target;
        Ok(())
    }

    fn framebuffer(&mut self, user: PipelineId) -> BufferId {
        let line = self.script[user].line;
        let new_buffer = || self.script.add_buffer(Buffer::with_format(FRAMEBUFFER, line, Format::default_color()));
        let buffer = self.buffers.get(FRAMEBUFFER).unwrap_or_else(new_buffer);
        self.buffers.insert(FRAMEBUFFER, buffer);
        buffer
    }
}

fn optimizations(stage: &mut Stage, tokens: &mut Tokens) -> Result<()> {
    stage.optimizations.clear();
    tokens.until_end(|tokens| {
        // A script chooses passes. It must not reach the options that read and write files.
        let is_pass = |flag: &&str| matches!(*flag, "-O" | "-Os") || flag.starts_with("--");
        stage.optimizations.push(tokens.require("an optimization pass", |flag| Some(flag).filter(is_pass))?.into());
        Ok(())
    })
}

fn subgroup(stage: &mut Stage, tokens: &mut Tokens) -> Result<()> {
    tokens.until_end(|tokens| {
        let flag = match tokens.word("a subgroup setting")? {
            "FULLY_POPULATED" => vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS,
            "VARYING_SIZE" => vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE,
            "REQUIRED_SIZE" => {
                stage.subgroup_size = Some(tokens.require("MIN, MAX or a power of two", |size| match size {
                    "MIN" => Some(SubgroupSize::Smallest),
                    "MAX" => Some(SubgroupSize::Largest),
                    _ => integer::<u32>(size).filter(|size| size.is_power_of_two()).map(SubgroupSize::Exactly),
                })?);
                return Ok(());
            }
            keyword => unknown(keyword, "SUBGROUP")?,
        };
        stage.flags = if on_or_off(tokens)? { stage.flags | flag } else { stage.flags & !flag };
        Ok(())
    })
}
