//! What is bound, and what draws and dispatches derive from it. A derived value lasts until its inputs change.

use std::ptr;
use std::sync::Arc;

use bumpalo::Bump;
use softlane_rasterizer::{Dynamic, MAX_CAPTURE_BUFFERS, Region, VertexBuffer};
use typed_arena::Arena;

use super::missing;
use crate::command::Command;
use crate::descriptor::Contents;
use crate::limits::{DESCRIPTOR_SETS, PUSH_CONSTANT_BYTES, VERTEX_BUFFERS};
use crate::pipeline::{Compiler, Environment, Formats, Settings, Variant};
use crate::{BindPoint, CommandList, DescriptorSet, MemoryRange, Pipeline, Result, Setting, Span};

/// Keeps what a submission derives until it ends.
pub(super) struct Arenas<'a> {
    pub plain: &'a Bump,
    sets: Arena<Arc<Contents>>,
    variants: Arena<Arc<Variant>>,
}

impl<'a> Arenas<'a> {
    pub fn new(plain: &'a Bump) -> Self {
        Self { plain, sets: Arena::new(), variants: Arena::new() }
    }
}

/// The state of one bind point.
#[derive(Default)]
struct Bound<'a> {
    pipeline: Option<&'a Pipeline>,
    sets: [Option<&'a DescriptorSet>; DESCRIPTOR_SETS],
    contents: [Option<&'a Contents>; DESCRIPTOR_SETS],
    dynamic_offsets: [&'a [u32]; DESCRIPTOR_SETS],
    push_constants: [u64; PUSH_CONSTANT_BYTES / 8],
    variant: Option<&'a Variant>,
    /// A bit for each set that has changed since the variant was chosen.
    changed_sets: u32,
    root: Option<u64>,
}

pub(super) struct State<'a> {
    compiler: &'a Compiler,
    pub arenas: &'a Arenas<'a>,
    pub environment: &'a Environment<'a>,
    points: [Bound<'a>; 2],
    settings: Settings,
    formats: Formats,
    vertex_memory: [Option<&'a MemoryRange>; VERTEX_BUFFERS],
    /// The bytes, and those of one index.
    pub indices: Option<(Span<'a>, u32)>,
    pub capture_memory: [Option<Span<'a>>; MAX_CAPTURE_BUFFERS],
    dynamic: Option<(&'a Dynamic, &'a [Region])>,
    vertex_buffers: Option<&'a [VertexBuffer]>,
}

const GRAPHICS: usize = BindPoint::Graphics as usize;

fn span(memory: Option<&MemoryRange>) -> Span<'_> {
    memory.map_or(Span::empty(), MemoryRange::span)
}

impl<'a> State<'a> {
    pub fn new(compiler: &'a Compiler, arenas: &'a Arenas, environment: &'a Environment) -> Self {
        let (points, settings, formats, vertex_memory) = Default::default();
        let (indices, capture_memory, dynamic, vertex_buffers) = Default::default();
        Self {
            compiler,
            arenas,
            environment,
            points,
            settings,
            formats,
            vertex_memory,
            indices,
            capture_memory,
            dynamic,
            vertex_buffers,
        }
    }

    #[inline]
    pub fn apply(&mut self, list: &'a CommandList, command: &'a Command) {
        match command {
            Command::BindPipeline(pipeline) => self.bind_pipeline(pipeline),
            Command::BindSet { point, index, set, dynamic_offsets } => {
                let (bound, index) = (&mut self.points[*point as usize], usize::from(*index));
                if !bound.sets[index].replace(set).is_some_and(|old| ptr::eq(old, &**set)) {
                    bound.contents[index] = Some(self.arenas.sets.alloc(set.snapshot()));
                    bound.changed_sets |= 1 << index;
                }
                bound.dynamic_offsets[index] = list.words(*dynamic_offsets);
                bound.root = None;
            }
            Command::PushConstants { point, first_word, words } => {
                for bound in &mut self.points[point.map_or(0..2, |point| point as usize..point as usize + 1)] {
                    let (all, words) = (bytemuck::cast_slice_mut(&mut bound.push_constants), list.words(*words));
                    all[*first_word as usize..][..words.len()].copy_from_slice(words);
                    bound.root = None;
                }
            }
            Command::Set(setting) => self.set(std::slice::from_ref(setting)),
            Command::BindVertices { binding, buffer } => {
                self.vertex_memory[usize::from(*binding)] = buffer.as_ref();
                self.vertex_buffers = None;
            }
            Command::BindIndices { index_size, buffer } => {
                self.indices = Some((span(buffer.as_ref()), u32::from(*index_size)));
            }
            Command::BindCapture { binding, buffer } => {
                self.capture_memory[usize::from(*binding)] = Some(buffer.span())
            }
            Command::BeginRendering(rendering) => {
                self.formats = rendering.formats();
                self.points[GRAPHICS].variant = None;
            }
            _ => {}
        }
    }

    fn bind_pipeline(&mut self, pipeline: &'a Pipeline) {
        let bound = &mut self.points[pipeline.bind_point() as usize];
        if !bound.pipeline.replace(pipeline).is_some_and(|old| ptr::eq(old, pipeline)) {
            (bound.variant, bound.root, self.vertex_buffers) = (None, None, None);
        }
        if let Some(graphics) = &pipeline.graphics {
            self.set(&graphics.settings);
        }
    }

    fn set(&mut self, settings: &[Setting]) {
        let switches = self.settings.switches;
        for &setting in settings {
            self.settings.apply(setting);
            if let Setting::VertexStride { .. } = setting {
                self.vertex_buffers = None;
            }
        }
        if self.settings.switches != switches {
            self.points[GRAPHICS].variant = None;
        }
        self.dynamic = None;
    }

    #[inline]
    pub fn pipeline(&self, point: BindPoint) -> Result<&'a Pipeline> {
        self.points[point as usize].pipeline.ok_or_else(|| missing("a pipeline"))
    }

    /// The bound sets that have their bit in `chosen`.
    pub fn sets(&self, point: BindPoint, chosen: u32) -> impl Iterator<Item = &'a Contents> + use<'a> {
        let sets = self.points[point as usize].contents.into_iter().enumerate();
        sets.filter_map(move |(index, set)| set.filter(|_| chosen >> index & 1 != 0))
    }

    pub fn rasterizes(&self) -> bool {
        !self.settings.switches.rasterizer_discard
    }

    /// Also checks that the bound sets fit the pipeline.
    #[inline]
    pub fn variant(&mut self, point: BindPoint) -> Result<&'a Variant> {
        match self.points[point as usize] {
            Bound { variant: Some(variant), changed_sets: 0, .. } => Ok(variant),
            _ => self.choose_variant(point),
        }
    }

    fn choose_variant(&mut self, point: BindPoint) -> Result<&'a Variant> {
        let pipeline = self.pipeline(point)?;
        let bound = &mut self.points[point as usize];
        pipeline.interface.check_sets(&bound.contents)?;
        let same_images = std::mem::take(&mut bound.changed_sets) & pipeline.interface.image_sets == 0;
        let variant =
            bound.variant.filter(|variant| same_images || variant.fits(&bound.contents)).unwrap_or_else(|| {
                let circumstances = (point == BindPoint::Graphics).then_some((self.settings.switches, self.formats));
                self.arenas.variants.alloc(pipeline.variant(self.compiler, &bound.contents, circumstances))
            });
        Ok(*bound.variant.insert(variant))
    }

    #[inline]
    pub fn root(&mut self, pipeline: &Pipeline) -> u64 {
        let point = pipeline.bind_point() as usize;
        let root = self.points[point].root.unwrap_or_else(|| self.root_with(pipeline, self.environment));
        *self.points[point].root.insert(root)
    }

    /// A new root, for a command with an environment of its own.
    #[inline]
    pub fn root_with(&self, pipeline: &Pipeline, environment: &Environment) -> u64 {
        let Bound { contents, dynamic_offsets, push_constants, .. } = &self.points[pipeline.bind_point() as usize];
        pipeline.interface.layout.root(self.arenas.plain, environment, contents, dynamic_offsets, push_constants)
    }

    pub fn has_set(&self, point: BindPoint, set: u32) -> bool {
        self.points[point as usize].sets.get(set as usize).is_some_and(Option::is_some)
    }

    #[inline]
    pub fn dynamic(&mut self) -> (&'a Dynamic, &'a [Region]) {
        let (arena, settings) = (self.arenas.plain, &self.settings);
        *self
            .dynamic
            .get_or_insert_with(|| (arena.alloc(settings.dynamic()), arena.alloc_slice_copy(settings.regions())))
    }

    #[inline]
    pub fn vertex_buffers(&mut self, count: impl FnOnce() -> usize) -> &'a [VertexBuffer] {
        self.vertex_buffers.get_or_insert_with(|| {
            self.arenas.plain.alloc_slice_fill_with(count(), |binding| {
                let bytes = span(self.vertex_memory[binding]);
                VertexBuffer { address: bytes.address(), size: bytes.limit(), stride: self.settings.strides[binding] }
            })
        })
    }
}
