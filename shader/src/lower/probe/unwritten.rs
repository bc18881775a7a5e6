//! Finds the use of local variables that nothing has written.
//!
//! Valid shaders copy unwritten values: half-filled vectors, and `out` parameters that a function left alone. So a load
//! only gives each scalar a *tag*, which is zero or names the unwritten word. Tags follow copies, and a probe fires where
//! a tagged scalar is really used. Each variable has a twin with a *mark* for each word: zero until the word is written,
//! and then one more than the tag of what was.

use std::sync::Arc;

use rspirv::spirv::Op;
use softlane_ir::Value;
use softlane_texel::Format;

use crate::error::Result;
use crate::lower::Lowerer;
use crate::lower::item::{Scalars, map_scalars, zip};
use crate::lower::pointer::{Pointer, Root};
use crate::module::{Id, Instruction};
use crate::probe::{Event, Space, TAG_WORD_BITS};
use crate::program::{InstructionSet, packed_size};
use crate::{Layout, Member, Scalar, ScalarKind, Sequence, SequenceKind, Shape};

/// As many as tags have room for.
const MAX_VARIABLES: usize = (1 << (32 - TAG_WORD_BITS)) - 2;
const WORD: Shape = Shape::Scalar(Scalar { kind: ScalarKind::Unsigned, bits: 32 });

/// The same layout, with a word in place of each scalar.
fn of_marks(layout: &Layout) -> Arc<Layout> {
    Layout::new(match &layout.shape {
        Shape::Scalar(_) => WORD,
        Shape::Sequence(sequence) => Shape::Sequence(Sequence { element: of_marks(&sequence.element), ..*sequence }),
        Shape::Struct { members, .. } => {
            let member =
                |it: &Member| Member { name: None, offset: it.offset, layout: of_marks(&it.layout), points_to: None };
            Shape::Struct { name: None, members: members.iter().map(member).collect() }
        }
        Shape::Opaque => Shape::Opaque,
    })
}

impl<'a> Lowerer<'a> {
    /// An id that no module has.
    fn twin(&self, id: Id) -> Id {
        Id(self.program.module.bound() + id.0)
    }

    /// The variable's number among those that start unwritten.
    fn unwritten_number(&self, id: Id) -> Option<usize> {
        let find = |all: &[(Id, _)]| all.iter().position(|known| known.0 == id);
        match &self.survey {
            Some(survey) => find(&survey.borrow_mut().probes().unwritten),
            None => find(&self.usage.probes.unwritten),
        }
    }

    /// For a variable without an initializer.
    pub fn declare_twin(&mut self, id: Id, layout: &Arc<Layout>) -> Result<()> {
        if !self.probes().history {
            return Ok(());
        }
        if self.unwritten_number(id).is_none() {
            let object = self.object(id, Space::Local, layout);
            self.note(|survey| {
                let all = &mut survey.probes().unwritten;
                all.extend((all.len() < MAX_VARIABLES).then_some((id, object)));
            });
        }
        let (element, count) = (Layout::new(WORD), Some(packed_size(layout) / 4));
        let words = Layout::new(Shape::Sequence(Sequence { kind: SequenceKind::Array, element, count, stride: 4 }));
        self.unwritten_number(id).map_or(Ok(()), |_| self.allocate_local(self.twin(id), &words, &[], true))
    }

    fn with_marks<T>(&self, id: Id, pointer: &Pointer, access: impl FnOnce(Id, &Pointer) -> Result<T>) -> Option<T> {
        let twin = self.twin(id);
        self.locals.get(twin)?;
        let layout = of_marks(pointer.layout);
        let (offset, steps) = (pointer.offset, pointer.steps.clone());
        access(twin, &Pointer { offset, steps, ..Pointer::new(Root::Local(twin), &layout) }).ok()
    }

    /// Notes a store of a value with these tags, or with none.
    pub(super) fn mark_written(&self, id: Id, pointer: &Pointer, tags: Option<&[Value]>) {
        let (b, mut tags) = (self.b, tags.into_iter().flatten());
        self.with_marks(id, pointer, |twin, pointer| {
            let marks = map_scalars(pointer.layout, |_, _| tags.next().map_or(b.value(1), |&tag| b.add(tag, 1)));
            self.store_local(twin, pointer, &marks)
        });
    }

    fn tags_behind(&self, pointer: Id) -> Option<Scalars> {
        let (b, pointer) = (self.b, self.pointer(pointer).ok()?);
        let Root::Local(id) = pointer.root else { return None };
        let mut marks = self.with_marks(id, &pointer, |twin, pointer| self.load_local(twin, pointer))?.into_iter();
        let words = b.and(b.shr(self.byte_offset(&pointer), 2), (1 << TAG_WORD_BITS) - 1);
        let first = b.add(words, (self.unwritten_number(id)? as u32 + 1) << TAG_WORD_BITS);
        Some(map_scalars(pointer.layout, |offset, _| {
            let mark = marks.next().expect("the layouts have as many scalars");
            b.select(b.eq(mark, 0), b.add(first, offset / 4), b.sub(mark, 1))
        }))
    }

    fn tags(&self, id: Id) -> Option<Scalars> {
        self.with_state(|state| state.tags.get(&id).cloned())
    }

    fn tags_or_zeros(&self, id: Id) -> Scalars {
        let zeros = || self.data(id).unwrap_or_default().iter().map(|_| self.b.value(0)).collect();
        self.tags(id).unwrap_or_else(zeros)
    }

    fn set_tags(&self, id: Id, tags: Option<Scalars>) {
        let tags = tags.filter(|tags| tags.iter().any(|&tag| self.b.as_constant(tag) != Some(0)));
        self.with_state(|state| match tags {
            Some(tags) => state.tags.insert(id, tags),
            None => state.tags.remove(&id),
        });
    }

    /// The first that is not zero.
    fn first_tag(&self, tags: impl DoubleEndedIterator<Item = Value>) -> Value {
        let b = self.b;
        tags.rev().reduce(|later, tag| b.select(b.eq(tag, 0), later, tag)).unwrap_or(b.value(0))
    }

    fn probe_use(&self, tags: Option<Scalars>) {
        let Some(tags) = tags else { return };
        self.send_if(self.b.ne(tags.iter().fold(self.b.value(0), |any, &tag| self.b.or(any, tag)), 0), |it| {
            let all = || self.usage.probes.unwritten.iter().map(|(_, object)| object.clone()).collect();
            let variables = self.with_state(|state| state.unwritten.get_or_insert_with(all).clone());
            Event::Unwritten { tag: it.word(self.first_tag(tags.into_iter())), variables }
        });
    }

    /// Before an instruction: probes what it uses, and gives its result the tags of what it copies.
    pub(super) fn follow_unwritten(&self, instruction: Instruction) {
        let (first, is_tagged) = (instruction.id(0), |id| self.with_state(|state| state.tags.contains_key(&id)));
        let tags = match instruction.op {
            Op::Load => self.tags_behind(first),
            Op::FunctionCall => {
                let parameters = self.program.module.function(first).into_iter().flat_map(|it| &it.parameters);
                parameters.zip(instruction.ids_from(1)).for_each(|(&to, from)| self.set_tags(to, self.tags(from)));
                return self.set_tags(first, None);
            }
            Op::Store | Op::ReturnValue | Op::Phi => None,
            // The texel waits for `probe_texel_use`, which knows the image's format.
            Op::ImageWrite => {
                let others = instruction.likely_ids().filter(|&id| id != instruction.id(2));
                return others.for_each(|id| self.probe_use(self.tags(id)));
            }
            Op::ExtInst if matches!(self.program.import(first), Ok(InstructionSet::NonSemantic)) => None,
            _ if !instruction.likely_ids().any(is_tagged) => None,
            _ => self.copied_tags(instruction).or_else(|| {
                instruction.likely_ids().for_each(|id| self.probe_use(self.tags(id)));
                None
            }),
        };
        self.set_tags(instruction.result, tags);
    }

    /// For a value that is written to an image, which keeps only the channels of its format.
    pub fn probe_texel_use(&self, texel: Id, format: Format) {
        let is_kept = |(tag, channel): (Value, Option<_>)| channel.map(|_| tag);
        let tags = self.probes().history.then(|| self.tags(texel)).flatten();
        self.probe_use(tags.map(|tags| tags.into_iter().zip(format.channels()).filter_map(is_kept).collect()));
    }

    /// After an instruction that has moved a value to a variable, or out of a function.
    pub fn probe_result(&self, instruction: Instruction) {
        let (first, second) = (instruction.id(0), instruction.id(1));
        let tags = match instruction.op {
            _ if !self.probes().history => return,
            Op::FunctionCall => return self.set_tags(instruction.result, self.tags(first)),
            Op::Store => self.tags(second),
            Op::CopyMemory => self.tags_behind(second),
            _ => return,
        };
        let (Ok(pointer @ Pointer { root: Root::Local(id), .. }), Some(copied)) = (self.pointer(first), &tags) else {
            return self.probe_use(tags);
        };
        self.mark_written(id, &pointer, Some(copied));
        if !self.output_slots(id).is_empty() {
            // To write a part of an output, some compilers load all of it and store it back.
            let (b, own) = (self.b, self.unwritten_number(id).map_or(0, |number| number as u32 + 1));
            let foreign = copied.iter().map(|&tag| b.select(b.eq(b.shr(tag, TAG_WORD_BITS), own), 0, tag));
            self.probe_use(Some(foreign.collect()));
        }
    }

    /// For an `OpReturnValue`. Tags do not pass where several paths join, so there a scalar counts as used.
    pub fn probe_return(&self, function: Id, value: Id, is_only: bool) {
        match self.probes().history.then(|| self.tags(value)).flatten() {
            tags @ Some(_) if is_only => self.set_tags(function, tags),
            tags => self.probe_use(tags.filter(|tags| tags.len() == 1)),
        }
    }

    /// The tags of the result of an instruction that only passes its operands on.
    fn copied_tags(&self, instruction: Instruction) -> Option<Scalars> {
        let (b, op, id) = (self.b, instruction.op, |index| instruction.id(index));
        let tags = |index| self.tags_or_zeros(id(index));
        let index = |operand| self.index(id(operand)).ok().inspect(|_| self.probe_use(self.tags(id(operand))));
        Some(match op {
            Op::CopyObject | Op::CopyLogical | Op::LogicalNot => tags(0),
            Op::CompositeConstruct => instruction.ids_from(0).flat_map(|part| self.tags_or_zeros(part)).collect(),
            Op::CompositeExtract => tags(0).get(self.part(id(0), instruction.words_from(1)).ok()?)?.into(),
            Op::CompositeInsert => {
                let (mut whole, part) = (tags(1), self.part(id(1), instruction.words_from(2)).ok()?);
                whole.get_mut(part)?.iter_mut().zip(tags(0)).for_each(|(old, new)| *old = new);
                whole
            }
            Op::VectorShuffle => {
                let both = [tags(0), tags(1)].concat();
                instruction
                    .words_from(2)
                    .iter()
                    .map(|&at| both.get(at as usize).copied().unwrap_or(b.value(0)))
                    .collect()
            }
            Op::VectorExtractDynamic => [self.pick(index(1)?, &self.tags(id(0))?)].into_iter().collect(),
            Op::VectorInsertDynamic => {
                let (index, new) = (index(2)?, *tags(1).first()?);
                (0u32..).zip(tags(0)).map(|(at, old)| b.select(b.eq(index, at), new, old)).collect()
            }
            // Compilers evaluate both sides of `?:`, `&&` and `||` where that is harmless, comparisons included.
            Op::Select | Op::LogicalAnd | Op::LogicalOr => {
                let condition = self.typed(id(0), softlane_ir::Type::Bool).ok()?;
                let (second, none) = (tags(1), [b.value(0)]);
                let third = if op == Op::Select { tags(2) } else { none[..].into() };
                let [yes, no] = if op == Op::LogicalOr { [&third, &second] } else { [&second, &third] };
                let choose = |[it, tag, yes, no]: [Value; 4]| self.first_tag([tag, b.select(it, yes, no)].into_iter());
                zip([&condition, &tags(0), yes, no], choose).ok()?
            }
            _ if (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&op) => {
                zip([&tags(0), &tags(1)], |both| self.first_tag(both.into_iter())).ok()?
            }
            _ => return None,
        })
    }
}
