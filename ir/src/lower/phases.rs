//! Makes one call run every batch, taking turns at barriers.
//!
//! A *phase* is the code from the start or from one barrier up to the barriers that can follow. Each is a copy of its
//! own, so nothing jumps into a loop. Between phases, a batch's live values and its next phase are in its frame.

use cranelift_entity::SecondaryMap;

use super::rebuild::Rebuild;
use crate::{
    Access, Builder, Definition, Function, Inst, Label, MemoryFlags, Op, Pattern, Region, Statement, Type, Value, Var,
    Width,
};

/// The phase of a batch that has ended.
const ENDED: u32 = u32::MAX;

pub fn run(old: &Function) -> Function {
    let builder = Builder::like(old);
    let b = &builder;
    b.set_batches(1);
    let barriers = Barrier::all(old);
    let (slots, frame_size) = lay_out_frame(old, &barriers);
    let frames = b.scratch(frame_size * old.batches);
    let frame_of = |batch| Frame { b, base: b.add(frames, b.zero_extend(b.mul(batch, frame_size))) };
    let (barriers, slots, waiting) = (&barriers[..], &slots, b.var(false));
    let phase = |batch, end| {
        let (copy, frame, labels, restored) = (Rebuild::new(old, b), frame_of(batch), Default::default(), Vec::new());
        Phase { copy, barriers, slots, frame, batch, end, waiting, labels, restored }
    };
    b.for_range(0, old.batches, 1, |batch| b.block(|end| phase(batch, end).region(&old.body)));
    if !barriers.is_empty() {
        b.repeat(|done| {
            b.jump_if(b.not(b.get(waiting)), done);
            b.set(waiting, false);
            b.for_range(0, old.batches, 1, |batch| {
                let next = frame_of(batch).load(0, Type::I32, false);
                b.block(|end| {
                    for (number, barrier) in (0u32..).zip(barriers) {
                        b.open_if(b.eq(next, number));
                        phase(batch, end).resume(barrier);
                        b.close();
                    }
                });
            });
        });
    }
    builder.finish()
}

struct Barrier {
    inst: Inst,
    /// The index of the statement in each region on the way to it.
    path: Vec<usize>,
    live: Vec<Value>,
}

impl Barrier {
    fn all(function: &Function) -> Vec<Self> {
        let mut survey = Survey::new(function);
        survey.region(&function.body);
        let Survey { born, dies, barriers, .. } = survey;
        let is_made = |value| matches!(function.values[value].definition, Definition::Inst(_) | Definition::Label(_));
        let barriers = barriers.into_iter().map(|(barrier, time)| {
            let live = dies.iter().filter(|&(value, &dies)| born[value] < time && time < dies && is_made(value));
            Self { live: live.map(|(value, _)| value).collect(), ..barrier }
        });
        barriers.collect()
    }
}

/// Finds the barriers, and the last time that each value is needed. It counts time as [`Function::order`] does.
struct Survey<'a> {
    function: &'a Function,
    born: SecondaryMap<Value, u32>,
    dies: SecondaryMap<Value, u32>,
    barriers: Vec<(Barrier, u32)>,
    now: u32,
    path: Vec<usize>,
    /// The start of each open loop, and the older values that it reads.
    loops: Vec<(u32, Vec<Value>)>,
}

impl<'a> Survey<'a> {
    fn new(function: &'a Function) -> Self {
        let (dies, barriers, now, path, loops) = Default::default();
        Self { function, born: function.order().born, dies, barriers, now, path, loops }
    }

    fn region(&mut self, region: &Region) {
        for (index, statement) in region.iter().enumerate() {
            self.now += 1;
            self.path.push(index);
            for &value in self.function.operands(statement) {
                self.dies[value] = self.now;
                if let Some((_, reads)) = self.loops.iter_mut().find(|(start, _)| self.born[value] < *start) {
                    reads.push(value);
                }
            }
            match statement {
                &Statement::Inst(inst) if self.function.insts[inst].op == Op::Barrier => {
                    self.barriers.push((Barrier { inst, path: self.path.clone(), live: Vec::new() }, self.now));
                }
                Statement::Loop(_, body) => {
                    self.loops.push((self.now, Vec::new()));
                    self.region(body);
                    let (_, reads) = self.loops.pop().expect("the loop is open");
                    reads.into_iter().for_each(|value| self.dies[value] = self.now);
                }
                Statement::Block(_, body) | Statement::If(_, body) => self.region(body),
                _ => {}
            }
            self.path.pop();
        }
    }
}

/// The offset of each value that lives across a barrier, and the size of a frame. The next phase is at offset zero.
fn lay_out_frame(function: &Function, barriers: &[Barrier]) -> (SecondaryMap<Value, u32>, u32) {
    let size = |value| match function.ty(value) {
        ty if ty != Type::Bool && function.is_varying(value) => ty.bits() / 8 * function.lanes,
        _ => 8,
    };
    let mut values: Vec<Value> = barriers.iter().flat_map(|barrier| barrier.live.iter().copied()).collect();
    values.sort_by_key(|&value| (size(value), value));
    values.dedup();
    let mut relatives = SecondaryMap::<Value, Vec<Value>>::new();
    for (label, _) in function.order().labels {
        for &jump in &function.labels[label].jumps {
            for (&param, &arg) in function.labels[label].params.iter().zip(&function.jumps[jump].args) {
                relatives[param].push(arg);
                relatives[arg].push(param);
            }
        }
    }
    let (mut slots, mut end) = (SecondaryMap::new(), 8u32);
    for value in values {
        // In one slot with its argument, a parameter that passes through a phase unchanged need not move.
        let together = || barriers.iter().filter(|barrier| barrier.live.binary_search(&value).is_ok());
        let is_free = |&slot: &u32| slot != 0 && together().all(|it| it.live.iter().all(|&other| slots[other] != slot));
        let shared = relatives[value]
            .iter()
            .filter(|&&other| size(other) == size(value) && function.is_varying(other) == function.is_varying(value))
            .map(|&other| slots[other])
            .find(is_free);
        slots[value] = shared.unwrap_or_else(|| end.next_multiple_of(size(value).min(64)));
        end = end.max(slots[value] + size(value));
    }
    (slots, end.next_multiple_of(64))
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    b: &'a Builder,
    base: Value,
}

impl Frame<'_> {
    fn access(self, offset: u32, ty: Type, varying: bool) -> (Access, [Value; 3]) {
        let b = self.b;
        let lanes = || b.intern((0..b.lanes()).map(|lane| (lane * ty.bits() / 8).into()).collect());
        let access = Access {
            ty,
            width: Width::Full,
            count: 1,
            displacement: offset as i32,
            pattern: if varying { Pattern::Table(lanes()) } else { Pattern::Uniform },
            flags: MemoryFlags::ALL_LANES_VALID | MemoryFlags::EXCLUSIVE,
        };
        (access, [self.base, b.zero(Type::I32), b.value(true)])
    }

    fn load(self, offset: u32, ty: Type, varying: bool) -> Value {
        let b = self.b;
        if ty == Type::Bool {
            let bits = self.load(offset, Type::I64, false);
            return if varying { b.lanes_from_bits(bits) } else { b.ne(bits, 0) };
        }
        let (access, address) = self.access(offset, ty, varying);
        b.op(Op::Load(access), &address, ty)
    }

    fn store(self, offset: u32, value: Value, varying: bool) {
        let (b, ty) = (self.b, self.b.ty(value));
        if ty == Type::Bool {
            return self.store(offset, if varying { b.ballot(value) } else { b.select(value, 1u64, 0u64) }, false);
        }
        let (access, [base, offset, mask]) = self.access(offset, ty, varying);
        b.inst(Op::Store(access), &[base, offset, mask, value], ty, 0);
    }
}

/// Copies one phase.
struct Phase<'a> {
    copy: Rebuild<'a>,
    barriers: &'a [Barrier],
    slots: &'a SecondaryMap<Value, u32>,
    frame: Frame<'a>,
    batch: Value,
    /// Where the next batch takes over.
    end: Label,
    /// Whether any batch is at a barrier.
    waiting: Var,
    labels: SecondaryMap<Label, Option<Label>>,
    /// The slots that were read, with what they held, in order.
    restored: Vec<(u32, Value)>,
}

impl Phase<'_> {
    fn resume(&mut self, barrier: &Barrier) {
        let old = self.copy.old;
        let load = |value| self.frame.load(self.slots[value], old.ty(value), old.is_varying(value));
        self.restored = barrier.live.iter().map(|&value| (self.slots[value], load(value))).collect();
        self.copy.bind(barrier.live.iter().copied(), self.restored.iter().map(|&(_, new)| new));
        self.restored.sort_unstable();
        self.enter(&old.body, &barrier.path);
    }

    /// Copies what follows the statement at `path`.
    fn enter(&mut self, region: &[Statement], path: &[usize]) {
        let (statement, inner) = (&region[path[0]], &path[1..]);
        if let Some(body) = statement.body() {
            match self.copy.old.label_of(statement) {
                Some(label) => self.block(label, |this| this.enter(body, inner)),
                None => self.enter(body, inner),
            }
        }
        match statement {
            // The rest of one iteration was a block, and whole iterations follow it.
            Statement::Loop(entry, body) => self.repeat(self.copy.old.jumps[*entry].target, body),
            _ => self.region(&region[path[0] + 1..]),
        }
    }

    fn region(&mut self, region: &[Statement]) {
        let (old, b) = (self.copy.old, self.copy.b);
        for statement in region.iter().take_while(|_| b.is_reachable()) {
            match statement {
                &Statement::Inst(inst) => match old.insts[inst].op {
                    Op::Batch => self.copy.bind(old.insts[inst].results(), [self.batch]),
                    Op::Barrier => self.wait(inst),
                    _ => self.copy.copy(&old.insts[inst]),
                },
                Statement::Block(label, body) => self.block(*label, |this| this.region(body)),
                Statement::Loop(entry, body) => {
                    self.copy.declare(old.jumps[*entry].target);
                    self.copy.pass_arguments(*entry, None);
                    self.repeat(old.jumps[*entry].target, body);
                }
                Statement::If(condition, body) => {
                    b.open_if(self.copy.value(*condition));
                    self.region(body);
                    b.close();
                }
                Statement::Jump(jump) => {
                    self.copy.pass_arguments(*jump, None);
                    b.jump(self.labels[old.jumps[*jump].target].expect("the target is open"));
                }
                Statement::Return if old.body.last().is_some_and(|last| std::ptr::eq(last, statement)) => {
                    self.hand_over(ENDED);
                }
                Statement::Return => b.exit(),
            }
        }
    }

    fn block(&mut self, label: Label, body: impl FnOnce(&mut Self)) {
        self.copy.declare(label);
        self.labels[label] = Some(self.copy.b.open_block());
        body(self);
        self.copy.b.close();
        self.copy.receive_arguments(label);
    }

    fn repeat(&mut self, label: Label, body: &[Statement]) {
        // A loop whose every iteration ends at a barrier is none, and so needs no parameters.
        let waits =
            |it: &Statement| matches!(*it, Statement::Inst(inst) if self.copy.old.insts[inst].op == Op::Barrier);
        if self.copy.old.labels[label].jumps.len() == 2 && self.ends_with_jump_to(body, label) && body.iter().any(waits)
        {
            self.copy.receive_arguments(label);
            return self.region(body);
        }
        self.labels[label] = Some(self.copy.b.open_loop());
        self.copy.receive_arguments(label);
        self.region(body);
        self.copy.b.close();
    }

    fn ends_with_jump_to(&self, body: &[Statement], label: Label) -> bool {
        matches!(body.last(), Some(&Statement::Jump(jump)) if self.copy.old.jumps[jump].target == label)
    }

    fn wait(&mut self, inst: Inst) {
        let number = self.barriers.iter().position(|barrier| barrier.inst == inst).expect("barriers were surveyed");
        for &old in &self.barriers[number].live {
            let new = self.copy.value(old);
            if self.restored.binary_search(&(self.slots[old], new)).is_err() {
                self.frame.store(self.slots[old], new, self.copy.old.is_varying(old));
            }
        }
        self.copy.b.set(self.waiting, true);
        self.hand_over(number as u32);
    }

    fn hand_over(&self, next_phase: u32) {
        if !self.barriers.is_empty() {
            self.frame.store(0, self.copy.b.value(next_phase), false);
        }
        self.copy.b.jump(self.end);
    }
}
