//! Finds what the shaders call a byte of a buffer, for the message of a failed expectation.

use softlane_shader::{Binding, Block, BlockKind, Declarations, Module, join_path};

use super::session::Session;
use crate::model::{BufferId, Pipeline};

impl Session<'_> {
    /// A clause to end a message with, or nothing if no block covers the buffer. The latest pipeline counts most.
    pub(super) fn describe_byte(&self, buffer: BufferId, byte: usize) -> String {
        let latest_first = self.used.iter().rev().map(|&id| &self.script[id]);
        let places: Vec<_> = latest_first.flat_map(|pipeline| self.places(pipeline, buffer, byte as u64)).collect();
        let best = places.into_iter().min_by_key(|place| (!place.is_member, place.is_read_only));
        best.map(|place| format!("; that byte is {}", place.text)).unwrap_or_default()
    }

    fn places(&self, pipeline: &Pipeline, buffer: BufferId, byte: u64) -> Vec<Place> {
        let declarations = pipeline.stages.iter().filter_map(|stage| {
            Declarations::new(
                &Module::parse_declarations(self.modules.words(stage).ok()?).ok()?,
                &stage.specialization(),
            )
            .ok()
        });
        let mut places = Vec::new();
        for block in declarations.flat_map(|declarations| declarations.blocks) {
            if block.kind == BlockKind::PushConstant && pipeline.push_constants == Some(buffer) {
                places.extend(Place::new(&block, 0, byte));
            }
            let at_block =
                |slot: &crate::model::Slot| block.binding == Some(Binding { set: slot.set, binding: slot.binding });
            let bindings = pipeline.bindings.iter().filter(|(slot, _)| at_block(slot));
            for (element, descriptor) in bindings.flat_map(|(_, binding)| binding.descriptors.iter().enumerate()) {
                let inside = byte.checked_sub(descriptor.offset + u64::from(descriptor.dynamic_offset));
                let inside = inside.filter(|&inside| descriptor.range.is_none_or(|range| inside < range));
                let inside = inside.filter(|_| descriptor.buffer == Some(buffer));
                places.extend(inside.and_then(|inside| Place::new(&block, element, inside)));
            }
        }
        places
    }
}

struct Place {
    text: String,
    is_member: bool,
    is_read_only: bool,
}

impl Place {
    /// `element` is the index in an array of descriptors.
    fn new(block: &Block, element: usize, byte: u64) -> Option<Self> {
        let part = block.layout.scalar_at(byte)?;
        let index = if block.counts.is_empty() { String::new() } else { format!("[{element}]") };
        let root = block.instance.as_ref().map(|instance| format!("{instance}{index}")).unwrap_or_default();
        let (path, is_member) = (join_path(&root, &part.path), part.holds(byte));
        let relation = if is_member { "" } else { "padding after " };
        let text = format!("{relation}`{path}` ({}) of block `{}`", part.layout, block.name);
        Some(Self { text, is_member, is_read_only: block.kind != BlockKind::Storage })
    }
}
