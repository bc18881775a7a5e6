//! Remembers how each pointer was made, so that a message can spell it as the source does.

use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;
use softlane_ir::Value;

use super::Columns;
use crate::lower::Lowerer;
use crate::lower::pointer::{Outer, Pointer, Root};
use crate::module::Id;
use crate::probe::{Object, Place, Space};
use crate::{Layout, Shape};

/// A [`Place`], as values.
#[derive(Clone)]
pub struct Trail<'a> {
    pub(super) object: Arc<Object>,
    /// Of the part that the indices lead to.
    pub(super) layout: Arc<Layout>,
    via: Option<Pointer<'a>>,
    step: Option<Value>,
    pub(super) start: Option<Value>,
    /// Each with the least value that is out of range, or for a runtime array that no range can hold.
    pub(super) indices: SmallVec<[(Value, u32); 4]>,
}

/// Where a scalar was loaded from, and the size of the bound range if there is one.
#[derive(Clone)]
pub(super) struct Origin<'a> {
    pub pointer: Pointer<'a>,
    pub size: Option<Value>,
}

impl Trail<'_> {
    pub(super) fn new(object: Arc<Object>) -> Self {
        Self { layout: object.layout.clone(), object, via: None, step: None, start: None, indices: SmallVec::new() }
    }
}

fn space(root: Root) -> Space {
    match root {
        Root::Local(_) => Space::Local,
        Root::Input(_) => Space::Input,
        Root::PatchOutput(_) => Space::Patch,
        Root::Shared => Space::Shared,
        Root::PushConstants(_) => Space::PushConstants,
        Root::Descriptor(_, descriptor) => Space::Descriptor(descriptor.binding),
        Root::Tagged(_) => Space::Pointer,
        Root::Addressed(_) => Space::Address,
    }
}

impl<'a> Lowerer<'a> {
    /// Stripped SPIR-V has its ids for names.
    pub(super) fn object(&self, id: Id, space: Space, layout: &Arc<Layout>) -> Arc<Object> {
        let make = || {
            let name = self.program.decorations(id).name.as_deref();
            let name = name.filter(|name| !name.is_empty() || !layout.members().is_empty());
            let name = name.map_or_else(|| format!("_{}", id.0), String::from);
            Arc::new(Object { name, space, layout: layout.clone() })
        };
        self.with_state(|state| state.objects.entry(id).or_insert_with(make).clone())
    }

    /// Gives a trail to the pointer to a whole variable.
    pub fn start_trail(&self, pointer: Pointer<'a>, variable: Id, layout: &Arc<Layout>) -> Pointer<'a> {
        let object = self.prober.as_ref().map(|_| self.object(variable, space(pointer.root), layout));
        Pointer { trail: object.map(|object| Rc::new(Trail::new(object))), ..pointer }
    }

    /// Gives a trail to a pointer that was made from `bits`.
    pub fn start_pointer_trail(&self, pointer: Pointer<'a>, bits: Value, layout: &Arc<Layout>) -> Pointer<'a> {
        if self.prober.is_none() {
            return pointer;
        }
        let via = self.with_state(|state| state.origins.get(&bits).map(|origin| origin.pointer.clone()));
        Pointer { trail: Some(Rc::new(Trail { via, ..self.pointee_trail(&pointer, layout) })), ..pointer }
    }

    /// Follows the step of an `OpPtrAccessChain`, which `pointer` has just taken.
    pub fn step_trail(&self, pointer: &mut Pointer<'a>, step: Value) {
        if let Some(old) = &pointer.trail {
            let trail =
                Trail { via: Some(pointer.clone()), step: Some(step), ..self.pointee_trail(pointer, &old.layout) };
            pointer.trail = Some(Rc::new(trail));
        }
    }

    fn pointee_trail(&self, pointer: &Pointer, layout: &Arc<Layout>) -> Trail<'a> {
        let object = Object { name: layout.to_string(), space: space(pointer.root), layout: layout.clone() };
        Trail { start: Some(self.byte_offset(pointer)), ..Trail::new(Arc::new(object)) }
    }

    pub(super) fn byte_offset(&self, pointer: &Pointer) -> Value {
        self.b.add(self.dynamic_offset(pointer), pointer.offset)
    }

    /// Follows an index of an access chain.
    pub fn extend_trail(&self, pointer: &mut Pointer<'a>, index: Value) {
        let Some(trail) = pointer.trail.as_mut().map(Rc::make_mut) else { return };
        let (layout, limit) = match &trail.layout.shape {
            Shape::Sequence(it) => (&it.element, it.count.unwrap_or((1u32 << 31).div_ceil(it.stride.max(1)))),
            _ => match self.b.as_constant(index).and_then(|index| trail.layout.members().get(index as usize)) {
                Some(member) => (&member.layout, u32::MAX),
                None => return,
            },
        };
        trail.layout = layout.clone();
        trail.indices.push((index, limit));
    }

    /// Notes where a scalar came from, in case it is a pointer or steers a loop.
    pub(super) fn note_origin(&self, pointer: &Pointer<'a>, size: Option<Value>, value: &[Value]) {
        if let (&[scalar], Some(_)) = (value, &pointer.trail)
            && self.b.as_constant(scalar).is_none()
        {
            self.with_state(|state| state.origins.insert(scalar, Origin { pointer: pointer.clone(), size }));
        }
    }
}

impl Columns<'_> {
    /// The pointer must have a trail.
    pub(super) fn place(&mut self, pointer: &Pointer) -> Place {
        let trail = pointer.trail.as_ref().expect("probes are for pointers with trails");
        let element = match (trail.step, pointer.outer) {
            (None, Outer::Element { index, .. }) => Some(index),
            (step, _) => step,
        };
        Place {
            object: trail.object.clone(),
            via: trail.via.as_ref().map(|via| Box::new(self.place(via))),
            element: element.map(|index| self.word(index)),
            start: trail.start.map(|start| self.word(start)),
            slot: if let Root::Addressed(slot) = pointer.root { Some(self.word(slot)) } else { None },
            indices: trail.indices.iter().map(|&(index, _)| self.word(index)).collect(),
        }
    }
}
