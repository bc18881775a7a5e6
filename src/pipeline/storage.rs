//! The memory behind buffers, push constants and vertex attributes.

use std::ops::Range;
use std::sync::Arc;

use softlane_device::{Memory, MemoryRange};
use softlane_shader::Layout;

use super::Pipeline;
use super::error::{PipelineError, Result};
use super::names::{Kind, Target};
use crate::data::{content, limited, runtime_array};

pub struct Buffer {
    memory: Arc<Memory>,
    /// The bytes that the caller has given values for.
    given: Vec<Range<usize>>,
}

impl Buffer {
    pub fn new(size: usize) -> Result<Self> {
        Ok(Self { memory: Memory::new(size)?, given: Vec::new() })
    }

    pub fn holding(bytes: &[u8]) -> Result<Self> {
        let buffer = Self::new(bytes.len())?;
        buffer.write(0, bytes).map(|()| buffer)
    }

    pub fn size(&self) -> usize {
        self.memory.span().len()
    }

    pub fn range(&self) -> Result<MemoryRange> {
        let buffer = softlane_device::Buffer::new(self.size());
        buffer.bind(&self.memory, 0)?;
        Ok(buffer.starting_at(0)?)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        Ok(self.memory.span().write(offset, bytes)?)
    }

    /// Fills as much of `bytes` as the buffer has from `offset` on.
    pub fn read_into(&self, offset: usize, bytes: &mut [u8]) {
        let source = self.memory.span().clamped(offset, bytes.len());
        source.read_into(0, &mut bytes[..source.len()]).expect("the span is clamped");
    }

    pub fn bytes(&self, offset: usize, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        self.read_into(offset, &mut bytes);
        bytes
    }

    pub fn is_given(&self, byte: usize) -> bool {
        self.given.iter().any(|range| range.contains(&byte))
    }

    pub fn has_given(&self) -> bool {
        !self.given.is_empty()
    }
}

impl Pipeline {
    /// The buffer of a target, and how many of its bytes are the target's.
    pub(super) fn extent(&self, name: &str, target: &Target) -> Result<(&Buffer, usize)> {
        let layout = target.layout(name)?;
        let buffer = self.buffers.get(&target.place).ok_or_else(|| self.unbound(vec![name.into()]))?;
        let rest = buffer.size().checked_sub(target.offset).filter(|&rest| rest >= layout.size as usize);
        let rest = rest.ok_or_else(|| PipelineError::data(name, "lies past the end of its buffer"))?;
        Ok((buffer, if target.reaches_the_end() { rest } else { layout.size as usize }))
    }

    /// Lets `change` rewrite the bytes of each target of a name.
    pub(super) fn edit(
        &mut self,
        name: &str,
        change: impl Fn(&mut Vec<u8>, &Layout) -> Result<()>,
    ) -> Result<&mut Self> {
        for target in self.resolve(name)? {
            let layout = target.layout(name)?;
            let size = limited(layout.size as usize).map_err(|problem| PipelineError::data(name, problem))?;
            // Other members may lie between its bytes, as they do in a column of a row-major matrix.
            let old = self.buffers.get(&target.place).map(|buffer| buffer.bytes(target.offset, size));
            let mut bytes = old.unwrap_or_default();
            change(&mut bytes, layout)?;
            self.store(name, &target, bytes.len(), &bytes)?;
        }
        Ok(self)
    }

    /// Gives a target `size` bytes: `bytes`, or zeros if there are none.
    pub(super) fn store(&mut self, name: &str, target: &Target, size: usize, bytes: &[u8]) -> Result<()> {
        if target.kind == Kind::Attribute {
            self.drop_screen();
        }
        let own = if target.reaches_the_end() { size } else { size.min(target.layout(name)?.size as usize) };
        let range = target.offset..target.offset.saturating_add(own);
        let old = self.buffers.get(&target.place).map(Buffer::size);
        let needed = if target.reaches_the_end() { range.end } else { target.room(range.end).max(old.unwrap_or(0)) };
        let needed = limited(needed).map_err(|problem| PipelineError::data(name, problem))?;
        let is_new = old != Some(needed);
        let buffer = self.resized(target, needed)?;
        match bytes {
            [] if is_new && old.is_none_or(|old| old <= range.start) => {}
            [] => buffer.write(range.start, &vec![0; own])?,
            _ => buffer.write(range.start, &bytes[..own])?,
        }
        // An empty runtime array has been given too.
        let range = range.start..range.end.max(range.start + 1);
        if !buffer.given.contains(&range) {
            buffer.given.push(range);
            self.rebind();
        }
        Ok(())
    }

    /// The buffer of a target, which keeps its contents if it has to change its size.
    pub(super) fn resized(&mut self, target: &Target, size: usize) -> Result<&mut Buffer> {
        if self.buffers.get(&target.place).is_none_or(|old| old.size() != size) {
            let mut buffer = Buffer::new(size)?;
            if let Some(old) = self.buffers.remove(&target.place) {
                let kept = if target.reaches_the_end() { target.offset } else { size };
                buffer.write(0, &old.bytes(0, kept.min(size).min(old.size())))?;
                buffer.given = old.given;
            }
            self.buffers.insert(target.place, buffer);
            self.rebind();
        }
        Ok(self.buffers.get_mut(&target.place).expect("it has just been made"))
    }
}

impl Target {
    pub fn layout(&self, name: &str) -> Result<&Arc<Layout>> {
        let kind = if self.kind == Kind::Sampler { "a sampler" } else { "an image" };
        self.layout.as_ref().ok_or_else(|| PipelineError::data(name, format!("is {kind}, not a buffer")))
    }

    /// Whether its data decides the size of the buffer.
    fn reaches_the_end(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| runtime_array(layout).is_some())
    }

    /// The size of a buffer that holds the whole variable, and the bytes up to `end`.
    pub fn room(&self, end: usize) -> usize {
        let Some(root) = &self.root else { return end };
        match runtime_array(root) {
            Some((start, array)) => start + end.saturating_sub(start).next_multiple_of(array.stride.max(1) as usize),
            None => end.max(root.extent() as usize),
        }
    }

    /// What Rust data for it stands for: the array in `buffer B { Particle all[]; }`, though `B` is named.
    pub fn content(mut self, name: &str) -> Result<(Self, Arc<Layout>)> {
        let mut layout = self.layout(name)?.clone();
        while let ([member], Some(_)) = (layout.members(), content(&layout).1.sequence()) {
            self.offset += member.offset as usize;
            layout = member.layout.clone();
        }
        Ok((Self { layout: Some(layout.clone()), ..self }, layout))
    }
}
