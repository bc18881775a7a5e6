//! Plays a script's commands on a device.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ash::vk;

use super::descriptors::Descriptors;
use super::gpu::Gpu;
use super::images::Images;
use super::memory::Memory;
use super::pass::{ClearValues, Pass};
use crate::check::{self, Contents};
use crate::compile::Modules;
use crate::error::{Result, bail, ensure};
use crate::model::{Action, BufferId, Command, Draw, Pipeline, PipelineId, Script};

pub struct Session<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) script: &'a Script,
    pub(super) modules: &'a Modules,
    pub(super) memory: Memory<'a>,
    pub(super) images: Images<'a>,
    pub(super) passes: HashMap<PipelineId, Pass>,
    programs: HashMap<PipelineId, Rc<Program>>,
    clear_values: HashMap<PipelineId, ClearValues>,
    /// The image that the latest command wrote.
    pub(super) last_image: Option<BufferId>,
    /// The pipelines that have run, the latest last.
    pub(super) used: Vec<PipelineId>,
    /// The time spent on expectations.
    pub(super) checking: Duration,
}

/// A pipeline that is ready to bind.
struct Program {
    handle: vk::Pipeline,
    descriptors: Descriptors,
}

impl<'a> Session<'a> {
    pub fn new(gpu: &'a Gpu, script: &'a Script, modules: &'a Modules) -> Result<Self> {
        let (memory, images) = (Memory::new(gpu, script)?, Images::new(gpu, script));
        let (passes, programs, clear_values, last_image, used, checking) = Default::default();
        Ok(Self { gpu, script, modules, memory, images, passes, programs, clear_values, last_image, used, checking })
    }

    /// Stops at the first command that fails.
    pub fn play(&mut self, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| {
            self.gpu.line.set(command.line);
            self.act(&command.action).map_err(|error| error.at(command.line))
        })
    }

    fn act(&mut self, action: &Action) -> Result<()> {
        match *action {
            Action::SetClearValue(pipeline, value) => self.clear_values.entry(pipeline).or_default().set(value),
            Action::Clear(pipeline) => self.clear(pipeline)?,
            Action::Draw(pipeline, draw) => self.draw(pipeline, draw)?,
            Action::Dispatch(pipeline, groups) => self.dispatch(pipeline, groups)?,
            Action::Write { buffer, offset, ref bytes } => {
                self.memory.bytes_mut(buffer)[offset..][..bytes.len()].copy_from_slice(bytes);
            }
            Action::Copy { from, to } => self.copy(from, to)?,
            Action::Repeat { count, ref body } => {
                (0..count).try_for_each(|_| self.gpu.check_budget().and_then(|()| self.play(body)))?;
            }
            Action::ExpectPixels(id, ref pixels) => self.expect(|this| check::pixels(this.contents(id), pixels))?,
            Action::ExpectValues(id, ref values) => {
                self.expect(|this| check::values(this.contents(id), values, |byte| this.describe_byte(id, byte)))?;
            }
            Action::ExpectSimilar(a, b, similarity) => self.expect(|this| {
                let describe =
                    |byte| [a, b].map(|id| this.describe_byte(id, byte)).into_iter().find(|text| !text.is_empty());
                check::similar(this.contents(a), this.contents(b), similarity, |byte| {
                    describe(byte).unwrap_or_default()
                })
            })?,
        }
        Ok(())
    }

    fn expect(&mut self, check: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let start = Instant::now();
        let result = check(self);
        self.checking += start.elapsed();
        result
    }

    fn contents(&self, id: BufferId) -> Contents<'_> {
        let buffer = &self.script[id];
        Contents { buffer, bytes: &self.memory.bytes(id)[..buffer.size()] }
    }

    fn copy(&mut self, from: BufferId, to: BufferId) -> Result<()> {
        let (source, destination) = (&self.script[from], &self.script[to]);
        ensure!(source.size() == destination.size(), "`{}` and `{}` differ in size", source.name, destination.name);
        let length = self.memory.bytes(from).len().min(self.memory.bytes(to).len());
        let bytes = self.memory.bytes(from)[..length].to_vec();
        self.memory.bytes_mut(to)[..length].copy_from_slice(&bytes);
        Ok(())
    }

    fn pass(&mut self, id: PipelineId) -> Result<Pass> {
        if !self.passes.contains_key(&id) {
            let pass = self.create_pass(&self.script[id].target)?;
            self.passes.insert(id, pass);
        }
        Ok(self.passes[&id])
    }

    fn program(&mut self, id: PipelineId, pass: Option<Pass>) -> Result<Rc<Program>> {
        if !self.programs.contains_key(&id) {
            let descriptors = self.create_descriptors(&self.script[id])?;
            let handle = self.create_pipeline(&self.script[id], descriptors.layout, pass)?;
            self.programs.insert(id, Rc::new(Program { handle, descriptors }));
        }
        self.used.retain(|&other| other != id);
        self.used.push(id);
        Ok(self.programs[&id].clone())
    }

    /// Runs `work` with the images of `pipeline`, and with `program` bound if there is one.
    fn submit(
        &mut self,
        pipeline: &Pipeline,
        program: Option<&Program>,
        work: impl FnOnce(&Self, vk::CommandBuffer),
    ) -> Result<()> {
        let submitted = self.gpu.submit(|commands| {
            if let Some(program) = program {
                // SAFETY: the program was made from this pipeline.
                unsafe { self.gpu.device.cmd_bind_pipeline(commands, pipeline.bind_point, program.handle) };
                self.bind_descriptors(pipeline, &program.descriptors, commands);
            }
            self.images.around(pipeline, &self.memory, commands, || work(self, commands));
        });
        let target = &pipeline.target;
        let drawn = target.resolves.iter().chain(target.colors.values()).find(|_| pipeline.is_graphics());
        let stored = pipeline.descriptors().filter(|&(kind, _)| kind == vk::DescriptorType::STORAGE_IMAGE).last();
        let written = drawn.map(|attachment| attachment.buffer).or(stored.map(|(_, buffer)| buffer));
        // After a failure the device may still be writing, so there is no picture to read.
        self.last_image = written.or(self.last_image).filter(|_| submitted.is_ok());
        submitted
    }

    fn clear(&mut self, id: PipelineId) -> Result<()> {
        let (pipeline, pass) = (&self.script[id], self.pass(id)?);
        let clears =
            self.clear_attachments(&pipeline.target, self.clear_values.get(&id).copied().unwrap_or_default())?;
        let rectangles = [vk::ClearRect { rect: pass.area, base_array_layer: 0, layer_count: 1 }];
        self.submit(pipeline, None, |session, commands| {
            // SAFETY: the pass has these attachments and this area.
            let clear = || unsafe { session.gpu.device.cmd_clear_attachments(commands, &clears, &rectangles) };
            session.within(pass, commands, clear);
        })
    }

    fn draw(&mut self, id: PipelineId, draw: Draw) -> Result<()> {
        let (pipeline, pass) = (&self.script[id], self.pass(id)?);
        let program = self.program(id, Some(pass))?;
        let indices = pipeline.indices.filter(|_| draw.indexed).map(|id| self.index_buffer(id)).transpose()?;
        let Draw { first_vertex, count, first_instance, instances, buffer_offset, .. } = draw;
        self.submit(pipeline, Some(&program), |session, commands| {
            let device = &session.gpu.device;
            // SAFETY: the buffers are alive, and the parser checked the count against the index buffer.
            session.within(pass, commands, || unsafe {
                for (binding, input) in (0..).zip(&pipeline.vertex_inputs) {
                    let buffer = session.memory.handle(input.buffer);
                    device.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[buffer_offset]);
                }
                if let Some((buffer, index_type)) = indices {
                    device.cmd_bind_index_buffer(commands, buffer, 0, index_type);
                    device.cmd_draw_indexed(commands, count, instances, 0, first_vertex as i32, first_instance);
                } else {
                    device.cmd_draw(commands, count, instances, first_vertex, first_instance);
                }
            });
        })
    }

    fn index_buffer(&self, id: BufferId) -> Result<(vk::Buffer, vk::IndexType)> {
        let buffer = &self.script[id];
        let index_type = match buffer.texel_format()?.raw {
            vk::Format::R32_UINT | vk::Format::R32_SINT => vk::IndexType::UINT32,
            vk::Format::R16_UINT | vk::Format::R16_SINT => vk::IndexType::UINT16,
            vk::Format::R8_UINT if self.gpu.adapter.has_extension("VK_EXT_index_type_uint8") => {
                vk::IndexType::UINT8_EXT
            }
            format => bail!("the driver cannot use {format:?} as indices (`{}`)", buffer.name),
        };
        Ok((self.memory.handle(id), index_type))
    }

    fn dispatch(&mut self, id: PipelineId, groups @ [x, y, z]: [u32; 3]) -> Result<()> {
        let limits = self.gpu.limits().max_compute_work_group_count;
        ensure!((0..3).all(|i| groups[i] <= limits[i]), "the driver's limit is {limits:?} workgroups");
        let program = self.program(id, None)?;
        // SAFETY: a compute pipeline is bound, and the counts are within the limits.
        let work = |session: &Self, commands| unsafe { session.gpu.device.cmd_dispatch(commands, x, y, z) };
        self.submit(&self.script[id], Some(&program), work)
    }
}
