//! Stage interfaces: which slot each word of an Input or Output variable is.
//!
//! Slots belong to variables, never to types: one struct may serve an input and an output at different locations.

use rspirv::spirv::{BuiltIn, Decoration, StorageClass};

use super::types::packed_size;
use super::{Program, Type, TypeKind};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Decorations, Id};
use crate::{Capture, Interpolation, Sampling, ScalarKind, Slot, Stage, Varying};

/// Far more than any device has; it only bounds the work that a module can ask for.
const MAX_WORDS: u32 = 1024;

/// What a member inherits from what encloses it.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    interpolation: Interpolation,
    sampling: Sampling,
    component: u32,
    per_vertex: bool,
    stream: u32,
    capture_buffer: Option<u32>,
    capture_stride: u32,
    is_captured: bool,
}

struct Assigner<'a> {
    program: &'a Program,
    next_location: Option<u32>,
    /// Of transform feedback.
    next_offset: u32,
    words: Vec<Varying>,
}

impl Program {
    /// Whether the outermost array of a variable runs over the vertices of a patch or a primitive.
    pub(super) fn is_per_vertex(&self, variable: Id, class: StorageClass, ty: Id) -> Result<bool> {
        let sees_patch = matches!(
            (self.stage, class),
            (Stage::TessellationControl, _) | (Stage::TessellationEvaluation | Stage::Geometry, StorageClass::Input)
        );
        let decorations = self.decorations(variable);
        let patch_built_in = decorations.get(Decoration::BuiltIn).and_then(BuiltIn::from_u32).is_some_and(|built_in| {
            !matches!(built_in, BuiltIn::Position | BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
        });
        Ok(sees_patch && !patch_built_in && !self.is_decorated(variable, ty, Decoration::Patch)?)
    }

    /// Whether a decoration sits on an interface variable, or on a member of its block.
    pub(super) fn is_decorated(&self, variable: Id, ty: Id, decoration: Decoration) -> Result<bool> {
        let on_member = |index| self.module.decorations().of_member(ty, index).has(decoration);
        Ok(match &self.ty(ty)?.kind {
            _ if self.decorations(variable).has(decoration) => true,
            TypeKind::Array { element, .. } => self.is_decorated(variable, *element, decoration)?,
            TypeKind::Struct(members) => (0..members.len()).any(on_member),
            _ => false,
        })
    }

    /// One entry for each word of the packed layout of `ty`, which is one vertex's share of the variable.
    pub(super) fn assign_slots(&self, variable: Id, ty: Id, per_vertex: bool) -> Result<Vec<Varying>> {
        if packed_size(&self.ty(ty)?.packed) / 4 > MAX_WORDS {
            return Err(unsupported!("an interface variable of more than {MAX_WORDS} components"));
        }
        let mut assigner = Assigner { program: self, next_location: None, next_offset: 0, words: Vec::new() };
        assigner.assign_decorated(ty, self.decorations(variable), Qualifiers { per_vertex, ..Default::default() })?;
        Ok(assigner.words)
    }
}

impl Assigner<'_> {
    /// Assigns a variable or a member. Its own Location wins, and later members follow it.
    fn assign_decorated(&mut self, ty: Id, decorations: &Decorations, outer: Qualifiers) -> Result<()> {
        let mut qualifiers = outer.with(decorations);
        if let Some(offset) = decorations.get(Decoration::Offset).filter(|_| !outer.is_captured) {
            (self.next_offset, qualifiers.is_captured) = (offset, true);
        }
        if let Some(number) = decorations.get(Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number).ok_or_else(|| unsupported!("built-in {number}"))?;
            let ty = self.program.ty(ty)?;
            let slots = (0..packed_size(&ty.packed) / 4).map(|word| Slot::BuiltIn(built_in, word));
            slots.for_each(|slot| self.push(slot, ty, qualifiers));
            return Ok(());
        }
        if let Some(location) = decorations.get(Decoration::Location) {
            self.next_location = location.checked_add(decorations.get(Decoration::Index).unwrap_or(0));
        }
        self.assign(ty, qualifiers)
    }

    fn assign(&mut self, id: Id, qualifiers: Qualifiers) -> Result<()> {
        let ty = self.program.ty(id)?;
        self.align(ty);
        match &ty.kind {
            TypeKind::Scalar(_) | TypeKind::Vector { .. } | TypeKind::Pointer(_) => {
                let first = self.next_location.ok_or_else(|| malformed!("an interface variable has no Location"))?;
                let components = qualifiers.component..qualifiers.component + packed_size(&ty.packed) / 4;
                self.next_location = first.checked_add(components.end.div_ceil(4));
                let slot = |word: u32| Slot::Location { location: first.saturating_add(word / 4), component: word % 4 };
                components.for_each(|word| self.push(slot(word), ty, qualifiers));
            }
            &(TypeKind::Matrix { column: element, count } | TypeKind::Array { element, count: Some(count) }) => {
                // Each of an array's blocks is captured to a buffer of its own.
                let step = u32::from(self.program.decorations(element).has(Decoration::Block));
                for index in 0..count.min(MAX_WORDS) {
                    let capture_buffer = qualifiers.capture_buffer.map(|first| first.saturating_add(index * step));
                    self.assign(element, Qualifiers { capture_buffer, ..qualifiers })?;
                }
            }
            TypeKind::Struct(members) => {
                for (index, &member) in members.iter().enumerate() {
                    self.assign_decorated(member, self.program.module.decorations().of_member(id, index), qualifiers)?;
                }
            }
            _ => return Err(malformed!("type {id} cannot be part of a stage interface")),
        }
        self.align(ty);
        Ok(())
    }

    /// Whatever holds a 64-bit number is captured in whole multiples of eight bytes.
    fn align(&mut self, ty: &Type) {
        ty.packed.for_each_scalar(0, &mut |_, scalar| {
            self.next_offset = self.next_offset.wrapping_add(if scalar.bits == 64 { self.next_offset & 4 } else { 0 });
        });
    }

    fn push(&mut self, slot: Slot, ty: &Type, qualifiers: Qualifiers) {
        let Qualifiers { sampling, per_vertex, stream, capture_stride: stride, .. } = qualifiers;
        let interpolates = ty.scalar.is_none_or(|scalar| scalar.kind == ScalarKind::Float && scalar.bits <= 32);
        let interpolation = if interpolates { qualifiers.interpolation } else { Interpolation::Flat };
        let buffer = qualifiers.capture_buffer.filter(|_| qualifiers.is_captured);
        let capture = buffer.map(|buffer| Capture { stream, buffer, stride, offset: self.next_offset });
        self.next_offset = self.next_offset.wrapping_add(4);
        self.words.push(Varying { slot, interpolation, sampling, per_vertex, capture });
    }
}

impl Qualifiers {
    fn with(mut self, decorations: &Decorations) -> Self {
        if decorations.has(Decoration::Flat) {
            self.interpolation = Interpolation::Flat;
        } else if decorations.has(Decoration::NoPerspective) {
            self.interpolation = Interpolation::Linear;
        }
        if decorations.has(Decoration::Sample) {
            self.sampling = Sampling::Sample;
        } else if decorations.has(Decoration::Centroid) {
            self.sampling = Sampling::Centroid;
        }
        self.component = decorations.get(Decoration::Component).unwrap_or(0) % 4;
        self.stream = decorations.get(Decoration::Stream).unwrap_or(self.stream);
        self.capture_buffer = decorations.get(Decoration::XfbBuffer).or(self.capture_buffer);
        self.capture_stride = decorations.get(Decoration::XfbStride).unwrap_or(self.capture_stride);
        self
    }
}
