//! Pointers: a root, and the path into it. Nothing is computed until a pointer is used.
//!
//! A pointer that is stored or chosen at run time becomes 64 bits: a tag for its memory, above its offset.

use std::rc::Rc;

use rspirv::spirv::{Decoration, Op, StorageClass};
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Type, Value};

use super::Lowerer;
use super::item::{Item, Scalars};
use super::number::{self, bits_type, join, split};
use super::probe::Trail;
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::program::{Descriptor, Storage, Variable};
use crate::{Layout, Shape, Stage, Varying};

/// Larger offsets are left to run time, so that no sum of constants overflows.
const MAX_OFFSET: u32 = 1 << 30;
/// The tag of a buffer is its variable's number among the targets, above this many bits of array element.
pub const ELEMENT_BITS: u32 = 20;

#[derive(Clone)]
pub struct Pointer<'a> {
    pub root: Root<'a>,
    pub outer: Outer,
    /// Of what it points to, or of one element while the outer array is [`Outer::Whole`].
    pub layout: &'a Layout,
    pub offset: u32,
    pub steps: SmallVec<[Step; 2]>,
    /// Only where there are probes.
    pub trail: Option<Rc<Trail<'a>>>,
}

#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// A variable that is the invocation's own.
    Local(Id),
    Input(&'a [Varying]),
    /// An output of a tessellation control shader.
    PatchOutput(&'a [Varying]),
    Shared,
    PushConstants(&'a Variable),
    Descriptor(&'a Variable, Descriptor),
    /// The storage buffer with this tag.
    Tagged(Value),
    /// The memory whose device addresses have this high word.
    Addressed(Value),
}

/// The place in a variable's array of descriptors or vertices.
#[derive(Clone, Copy)]
pub enum Outer {
    None,
    Whole { count: Option<u32> },
    Element { index: Value, count: Option<u32> },
}

/// An index that is not constant.
#[derive(Clone, Copy)]
pub struct Step {
    pub index: Value,
    pub stride: u32,
    /// The length of the array, where it is known.
    pub count: Option<u32>,
}

impl<'a> Pointer<'a> {
    pub fn new(root: Root<'a>, layout: &'a Layout) -> Self {
        Self { root, outer: Outer::None, layout, offset: 0, steps: SmallVec::new(), trail: None }
    }
}

impl<'a> Lowerer<'a> {
    pub fn global(&self, variable: &'a Variable) -> Pointer<'a> {
        let (root, offset) = match &variable.storage {
            Storage::Output(slots) if self.program.stage == Stage::TessellationControl => (Root::PatchOutput(slots), 0),
            Storage::Private | Storage::Output(_) => (Root::Local(variable.id), 0),
            Storage::Input(slots) => (Root::Input(slots), 0),
            &Storage::Workgroup { aliased } => (Root::Shared, self.shared_offset(variable, aliased).min(MAX_OFFSET)),
            Storage::PushConstant => (Root::PushConstants(variable), 0),
            &Storage::Descriptor(descriptor) => (Root::Descriptor(variable, descriptor), 0),
        };
        let outer = variable.array.map_or(Outer::None, |array| Outer::Whole { count: array.count });
        self.start_trail(
            Pointer { outer, offset, ..Pointer::new(root, &variable.layout) },
            variable.id,
            &variable.layout,
        )
    }

    pub fn pointer(&self, id: Id) -> Result<Pointer<'a>> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => self.decode(self.type_of(id), self.single(id, Type::I64)?),
        }
    }

    pub fn access_chain(&self, instruction: Instruction) -> Result<Pointer<'a>> {
        let (base, mut indices) = (instruction.id(0), instruction.ids_from(1));
        let mut pointer = self.pointer(base)?;
        if matches!(instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let (index, stride) =
                (self.index(indices.next().unwrap_or_default())?, self.pointer_stride(base, &pointer));
            // The element may lie before the base, which a constant part of an address cannot express.
            let start = Step { index: self.b.value(std::mem::take(&mut pointer.offset)), stride: 1, count: None };
            pointer.steps.extend([start, Step { index, stride, count: None }]);
            self.step_trail(&mut pointer, index);
        }
        indices.try_for_each(|index| self.descend(&mut pointer, self.index(index)?))?;
        Ok(pointer)
    }

    pub fn descend(&self, pointer: &mut Pointer<'a>, index: Value) -> Result<()> {
        if let Outer::Whole { count } = pointer.outer {
            pointer.outer = Outer::Element { index, count };
            if let Root::Tagged(tag) = &mut pointer.root {
                *tag = self.b.or(*tag, self.b.and(index, (1 << ELEMENT_BITS) - 1));
            }
            return Ok(());
        }
        self.extend_trail(pointer, index);
        let constant = self.b.as_constant(index).map(|bits| bits as u32);
        let (step, constant) = match &pointer.layout.shape {
            Shape::Struct { members, .. } => {
                let member = constant.and_then(|index| members.get(index as usize));
                let member = member.ok_or_else(|| malformed!("the struct has no such member"))?;
                pointer.layout = &member.layout;
                (Step { index: self.b.value(1), stride: member.offset, count: None }, Some(1))
            }
            Shape::Sequence(sequence) => {
                pointer.layout = &sequence.element;
                let step = Step { index, stride: sequence.stride, count: sequence.count };
                (step, constant.filter(|&index| sequence.count.is_none_or(|count| index < count)))
            }
            _ => return Err(malformed!("there are too many indices")),
        };
        match constant.map(|index| u64::from(index) * u64::from(step.stride) + u64::from(pointer.offset)) {
            Some(offset) if offset <= MAX_OFFSET.into() => pointer.offset = offset as u32,
            _ => pointer.steps.push(step),
        }
        Ok(())
    }

    /// The bytes between the elements that a pointer steps over.
    fn pointer_stride(&self, id: Id, pointer: &Pointer) -> u32 {
        let packed = crate::program::packed_size(pointer.layout);
        let declared = self.program.decorations(self.type_of(id)).get(Decoration::ArrayStride);
        if matches!(pointer.root, Root::Shared) && !self.program.has_workgroup_blocks() {
            packed
        } else {
            declared.unwrap_or(packed)
        }
    }

    /// The part of the offset that is not constant. It may be out of range.
    pub fn dynamic_offset(&self, pointer: &Pointer) -> Value {
        let b = self.b;
        pointer.steps.iter().fold(b.value(0), |sum, step| b.add(sum, b.mul(step.index, step.stride)))
    }

    pub fn encode(&self, pointer: &Pointer<'a>) -> Result<Value> {
        let b = self.b;
        let tag = match pointer.root {
            Root::Shared => b.value(1),
            Root::Tagged(tag) | Root::Addressed(tag) => tag,
            Root::Descriptor(variable, descriptor) => {
                self.note(|survey| survey.pointer_target(variable, descriptor));
                let number = self.usage.pointer_targets.keys().position(|&id| id == variable.id);
                let number = number.map_or_else(|| super::survey::unknown(b, Type::I32), |at| b.value(at as u32 + 1));
                let element = if let Outer::Element { index, .. } = pointer.outer { index } else { b.value(0) };
                b.or(b.shl(number, ELEMENT_BITS), b.and(element, (1 << ELEMENT_BITS) - 1))
            }
            _ => return Err(unsupported!("a variable pointer into this storage class")),
        };
        Ok(join(b, [b.add(self.dynamic_offset(pointer), pointer.offset), tag]))
    }

    fn decode(&self, ty: Id, bits: Value) -> Result<Pointer<'a>> {
        let (ty, [offset, tag]) = (self.program.pointer_type(ty)?, split(self.b, bits));
        let root = match ty.class {
            StorageClass::Workgroup => Root::Shared,
            StorageClass::StorageBuffer => Root::Tagged(tag),
            StorageClass::PhysicalStorageBuffer => Root::Addressed(tag),
            class => return Err(unsupported!("a variable pointer into storage class {class:?}")),
        };
        let steps = smallvec![Step { index: offset, stride: 1, count: None }];
        let outer = self.program.block_of_array(ty).map_or(Outer::None, |_| Outer::Whole { count: None });
        let layout = self.program.pointee_layout(ty)?;
        Ok(self.start_pointer_trail(Pointer { outer, steps, ..Pointer::new(root, layout) }, bits, layout))
    }

    pub fn compare_pointers(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, first) = (self.b, instruction.id(0));
        let (x, y) = (self.single(first, Type::I64)?, self.single(instruction.id(1), Type::I64)?);
        Ok(smallvec![match instruction.op {
            Op::PtrEqual => b.eq(x, y),
            Op::PtrNotEqual => b.ne(x, y),
            _ => {
                let elements = b.div(b.narrow(b.sub(x, y)), self.pointer_stride(first, &self.pointer(first)?));
                let result = self.program.scalar(instruction.result_type)?;
                number::fit(b, result, if bits_type(result) == Type::I64 { b.sign_extend(elements) } else { elements })
            }
        }])
    }
}
