//! Probes for what lies outside an array, a range or an image.

use std::rc::Rc;
use std::sync::Arc;

use rspirv::spirv::BuiltIn;
use softlane_ir::Value;
use softlane_texel::{Image, TexelLocation};

use super::Trail;
use crate::lower::Lowerer;
use crate::lower::descriptor::Element;
use crate::lower::interface::slots_at;
use crate::lower::pointer::{Outer, Pointer, Root};
use crate::module::Id;
use crate::probe::{Attribute, Event, Fetch, Object, Space, Stray, Texel, Verb};
use crate::{Layout, ResourceKind, Slot, Stage, Varying};

/// Whether a block is one array of tight words. Translators such as Zink declare uniforms so, at a length to spare.
fn is_untyped(block: &Layout) -> bool {
    matches!(block.members(), [only] if only.layout.array().is_some_and(|array| array.stride == 4))
}

impl<'a> Lowerer<'a> {
    /// For a load or a store of anything that has no address.
    pub fn probe_indices(&self, pointer: &Pointer<'a>, verb: Verb) {
        self.probe_bounds(pointer, verb, None, self.b.value(false));
        if let (Root::Input(slots), Stage::Vertex) = (pointer.root, self.program.stage) {
            self.probe_attributes(slots, pointer);
        }
    }

    /// For an access to memory of which `size` bytes are there.
    pub(super) fn probe_range(&self, pointer: &Pointer<'a>, verb: Verb, size: Option<Value>) {
        let Some(trail) = pointer.trail.as_ref().filter(|_| self.probes().faults) else { return };
        let (b, is_variable) = (self.b, trail.start.is_none());
        let (start, size) = match (pointer.root, size) {
            (Root::PushConstants(_), _) => {
                let range = self.bindings.push_constant_range(self.program.stage);
                (range.start, b.value(range.end))
            }
            // The indices alone keep an access within a shared variable.
            (Root::Shared, _) if is_variable => return self.probe_indices(pointer, verb),
            (_, None) => return self.probe_indices(pointer, verb),
            (_, Some(size)) => (0, size),
        };
        let mut fault = b.not(self.fits(pointer, size));
        if start > 0 {
            fault = b.or(fault, b.lt_unsigned(self.byte_offset(pointer), start));
        }
        if let Root::Descriptor(_, descriptor) = pointer.root
            && is_variable
            && !(descriptor.kind == ResourceKind::UniformBuffer && is_untyped(&trail.object.layout))
        {
            let is_small = b.lt_unsigned(size, trail.object.layout.size);
            // Without a runtime array, whatever has valid indices fits wherever the block does.
            let is_in_block = pointer.steps.iter().all(|step| step.count.is_some())
                && pointer.offset.saturating_add(pointer.layout.size) <= trail.object.layout.size;
            fault = if is_in_block { is_small } else { b.or(fault, is_small) };
        }
        self.probe_bounds(pointer, verb, Some((start, size)), fault);
    }

    /// Whether all that a pointer points to lies in the first `size` bytes.
    pub(super) fn fits(&self, pointer: &Pointer, size: Value) -> Value {
        let b = self.b;
        b.lt_unsigned(self.byte_offset(pointer), b.max(b.sub(size, pointer.layout.size.saturating_sub(1)), 0))
    }

    /// Sends a [`Stray`] where an index is out of range, or `fault` holds.
    pub fn probe_bounds(&self, pointer: &Pointer<'a>, verb: Verb, range: Option<(u32, Value)>, fault: Value) {
        let Some(trail) = pointer.trail.as_ref().filter(|_| self.probes().faults) else { return };
        let (b, elements) = (self.b, self.elements_behind(pointer));
        let doubtful = trail.indices.iter().filter(|&&(index, limit)| self.upper_bound(index) >= limit);
        let strays = doubtful.map(|&(index, limit)| b.ge_unsigned(index, limit));
        let element = if let Outer::Element { index, .. } = pointer.outer { index } else { b.value(0) };
        let fault = self.any_of(strays.chain(elements.map(|count| b.ge_unsigned(element, count))).chain([fault]));
        self.send_if(fault, |it| {
            let (elements, range) = (elements.map(|count| it.word(count)), range.map(|(at, end)| (at, it.word(end))));
            Event::Stray(Stray { verb, place: it.place(pointer), elements, range })
        });
    }

    /// The number of descriptors or vertices among which a pointer has chosen.
    fn elements_behind(&self, pointer: &Pointer) -> Option<Value> {
        let (b, declared) = (self.b, if let Outer::Element { count, .. } = pointer.outer { count } else { None });
        let given = match (pointer.root, self.program.stage, declared) {
            (Root::Descriptor(_, descriptor), ..) => self.bindings.bound_count(b, descriptor.binding),
            (Root::Input(_), Stage::TessellationControl | Stage::TessellationEvaluation, Some(_)) => {
                self.stage_word(BuiltIn::PatchVertices, 0)
            }
            _ => return declared.map(|count| b.value(count)),
        };
        Some(declared.map_or(given, |count| b.min_unsigned(given, count)))
    }

    /// For an index into a vector that is a value.
    pub fn probe_component(&self, vector: Id, index: Value) {
        let Some(ty) = self.program.ty(self.type_of(vector)).ok().filter(|_| self.probes().faults) else { return };
        let object = Object { name: ty.packed.to_string(), space: Space::Local, layout: ty.packed.clone() };
        let trail = Some(Rc::new(Trail::new(Arc::new(object))));
        let mut pointer = Pointer { trail, ..Pointer::new(Root::Local(vector), &ty.packed) };
        self.extend_trail(&mut pointer, index);
        self.probe_indices(&pointer, Verb::Read);
    }

    fn probe_attributes(&self, slots: &[Varying], pointer: &Pointer) {
        if pointer.trail.is_none() || !self.probes().faults {
            return;
        }
        let (b, slots) = (self.b, if pointer.steps.is_empty() { slots_at(slots, pointer) } else { slots });
        let location = |it: &Varying| if let Slot::Location { location, .. } = it.slot { Some(location) } else { None };
        let mut locations: Vec<u32> = slots.iter().filter_map(location).collect();
        locations.dedup();
        for (location, fetch) in locations.into_iter().filter_map(|at| Some((at, self.stage.attribute(b, at)?))) {
            let Fetch { binding, offset, bytes, element, stride, size } = fetch;
            let spare = b.sub(size, offset + bytes);
            let is_past = b.and(b.ne(stride, 0), b.gt_unsigned(element, b.div_unsigned(spare, stride)));
            self.send_if(b.or(b.lt(spare, 0), is_past), |it| {
                let [element, stride, size] = [element, stride, size].map(|value| it.word(value));
                let fetch = Fetch { binding, offset, bytes, element, stride, size };
                Event::Attribute(Attribute { place: it.place(pointer), location, fetch })
            });
        }
    }

    /// The pointer from which an image or a sampler was loaded, if there are probes.
    pub(super) fn descriptor_pointer(&self, element: Element) -> Option<Pointer<'a>> {
        self.prober.as_ref()?;
        let mut pointer = self.global(self.program.variable(element.variable).ok()??);
        if let Outer::Whole { count } = pointer.outer {
            pointer.outer = Outer::Element { index: element.index, count };
        }
        Some(pointer)
    }

    /// For the use of an image or a sampler, which may not be there.
    pub fn probe_descriptor(&self, element: Element, is_unbound: impl FnOnce() -> Value) {
        if let Some(pointer) = self.descriptor_pointer(element) {
            self.probe_bounds(&pointer, Verb::Read, None, is_unbound());
        }
    }

    pub(super) fn probe_texel_bounds(&self, pointer: &Pointer, verb: Verb, image: Image, at: TexelLocation) {
        let b = self.b;
        self.send_if(b.and(b.not(image.contains(b, at)), b.not(image.is_null(b))), |it| {
            let coordinates = at.coordinates.iter().zip(image.texel_counts(b, at.level));
            Event::Texel(Texel {
                verb,
                place: it.place(pointer),
                coordinates: coordinates.map(|(&coordinate, count)| [it.word(coordinate), it.word(count)]).collect(),
                level: at.level.map(|level| [it.word(level), it.word(image.levels(b))]),
                sample: at.sample.map(|sample| [it.word(sample), it.word(image.samples(b))]),
            })
        });
    }
}
