//! Probes for loops that do not end, and for barriers that only some invocations reach.

use std::sync::Arc;

use rspirv::spirv::{BuiltIn, Op};
use softlane_ir::{Address, Type, Value, Var, Width};

use super::Columns;
use super::trail::Origin;
use crate::lower::Lowerer;
use crate::module::Id;
use crate::probe::{Event, HEADER_WORDS, Loop, LoopVariable, Object, Ordering};
use crate::program::{Exit, Flow};
use crate::{Effects, Stage};

pub(super) const MAX_PATCH_SIZE: u32 = 32;
/// The most variables that a message shows of one loop.
const MAX_VARIABLES: usize = 3;

#[derive(Clone)]
pub(super) struct OpenLoop<'a> {
    instruction: u32,
    /// Counts the iterations that have begun, from one below zero.
    counter: Var,
    variables: Vec<Steering<'a>>,
}

/// A variable that a loop's conditions read.
#[derive(Clone)]
struct Steering<'a> {
    id: Id,
    object: Arc<Object>,
    before: Value,
    origin: Option<Origin<'a>>,
}

impl<'a> Lowerer<'a> {
    /// Before the loop of the blocks from `header` up to `merge`.
    pub fn probe_loop_entry(&self, flow: &Flow, header: usize, merge: usize) {
        if !self.probes().faults {
            return;
        }
        let code = |at: usize| self.program.module.block(flow.blocks[at].label).into_iter().flatten();
        let leaves = |to: usize| to == merge || matches!(flow.blocks[to].exit, Exit::Branch(next) if next == merge);
        let is_test =
            |&at: &usize| matches!(flow.blocks[at].exit, Exit::Conditional(_, to) if to.into_iter().any(leaves));
        let mut variables = Vec::<Steering>::new();
        for id in (header..merge).filter(is_test).flat_map(code).filter(|it| it.op == Op::Load).map(|it| it.id(0)) {
            let trail = self.pointer_variable(id).and_then(|pointer| pointer.trail).filter(|it| it.indices.is_empty());
            if let Some((trail, before)) = trail.zip(self.peek_local(id))
                && variables.len() < MAX_VARIABLES
                && variables.iter().all(|known| known.id != id)
            {
                let origin = self.with_state(|state| state.origins.get(&before).cloned());
                variables.push(Steering { id, object: trail.object.clone(), before, origin });
            }
        }
        let instruction = code(header).next_back().map_or(0, |last| last.offset);
        self.with_state(|state| state.loops.push(OpenLoop { instruction, counter: self.b.var(-1i64), variables }));
    }

    /// The pointer, if the id is a variable that has been declared. Other results may be those of an earlier call.
    fn pointer_variable(&self, id: Id) -> Option<crate::lower::pointer::Pointer<'a>> {
        self.locals.get(id).and_then(|_| self.pointer(id).ok())
    }

    /// At the start of each iteration, unrolled or not.
    pub fn probe_iteration(&self) {
        if self.probes().faults {
            let counter = self.with_state(|state| state.loops.last().expect("a loop is open").counter);
            self.b.set(counter, self.b.add(self.b.get(counter), 1));
        }
    }

    pub fn probe_loop_exit(&self) {
        if self.probes().faults {
            self.with_state(|state| state.loops.pop());
        }
    }

    /// Where the kernel ends because it was cancelled.
    pub fn probe_cancel(&self) {
        if self.probes().faults {
            let loops = self.with_state(|state| state.loops.clone());
            self.send(self.instruction, self.b.value(true), |it| {
                Event::Cancelled(loops.iter().map(|open| self.describe_loop(it, open, true)).collect())
            });
        }
    }

    fn describe_loop(&self, it: &mut Columns, open: &OpenLoop, with_past: bool) -> Loop {
        let variables = open.variables.iter().map(|Steering { id, object, before, origin }| {
            let past = |it: &mut Columns| {
                let origin =
                    origin.as_ref().and_then(|origin| Some((it.place(&origin.pointer), it.word(origin.size?))));
                (it.data(&object.layout, &[*before]), origin)
            };
            let now = it.data(&object.layout, &[self.peek_local(*id).unwrap_or(*before)]);
            LoopVariable { name: object.name.clone(), now, before: with_past.then(|| past(it)) }
        });
        let variables = variables.collect();
        Loop { instruction: open.instruction, iterations: it.long(self.b.get(open.counter)), variables }
    }

    fn counts_arrivals(&self) -> bool {
        self.probes().faults
            && self.program.stage == Stage::Compute
            && self.usage.effects.contains(Effects::BARRIERS)
            && self.workgroup_invocations() as usize <= 32 * HEADER_WORDS
    }

    /// How many invocations have come to the first barrier that any has, and which one that is.
    fn tally(&self) -> [Address; 2] {
        [0, 4].map(|offset| Address::new(self.prober().tally).plus(offset).all_lanes_valid().exclusive())
    }

    pub(super) fn begin_barriers(&self) {
        if self.counts_arrivals() {
            let b = self.b;
            b.if_then(b.eq(b.batch(), 0), || b.store(self.tally()[0], 0));
            self.store_arrivals(b.zero(Type::I64));
        }
    }

    /// Sets this batch's bits of the message's header.
    fn store_arrivals(&self, bits: Value) {
        let b = self.b;
        let at = Address::new(self.prober().area).offset(b.mul(b.batch(), b.lanes() / 8)).all_lanes_valid();
        match b.lanes() {
            8 => b.store_narrow(Width::U8, at, b.narrow(bits)),
            16 => b.store_narrow(Width::U16, at, b.narrow(bits)),
            32 => b.store(at, b.narrow(bits)),
            _ => b.store(at, bits),
        }
    }

    /// Builds a barrier. Batches take turns in order, so the first to arrive is the first to go on: it checks the count.
    pub fn probed_barrier(&self) {
        let b = self.b;
        if !self.counts_arrivals() {
            self.probe_patch_barrier();
            b.barrier();
            return self.probe_ordering(Ordering::Barrier);
        }
        let ([count, first_key], key, lanes) = (self.tally(), self.barrier_key(), b.ballot(b.active()));
        let earlier = b.load(Type::I32, count);
        let is_first = b.eq(earlier, 0);
        let expected = b.select(is_first, key, b.load(Type::I32, first_key));
        let arrivals = b.select(b.eq(key, expected), lanes, 0);
        b.store(first_key, expected);
        b.store(count, b.add(earlier, b.narrow(b.count_ones(arrivals))));
        self.store_arrivals(arrivals);
        b.barrier();
        b.if_then(is_first, || {
            let invocations = self.workgroup_invocations();
            self.send_barrier(b.ne(b.load(Type::I32, count), invocations), None, invocations);
            b.store(count, 0);
            self.probe_ordering(Ordering::Barrier);
        });
        self.store_arrivals(b.zero(Type::I64));
    }

    /// A uniform hash of which barrier this is, and of the iteration of each loop around it.
    fn barrier_key(&self) -> Value {
        const ODD: u32 = 0x9e37_79b1;
        let b = self.b;
        self.with_state(|state| {
            state.barriers += 1;
            let iterations = state.loops.iter().map(|open| b.narrow(b.get(open.counter)));
            b.first_active(iterations.fold(b.value(state.barriers), |key, count| b.add(b.mul(key, ODD), count)))
        })
    }

    /// A batch holds whole patches, whose invocations run in step.
    fn probe_patch_barrier(&self) {
        let (b, size) = (self.b, self.program.modes.tessellation.output_vertices);
        if let (true, Stage::TessellationControl, Some(size @ 1..=MAX_PATCH_SIZE)) =
            (self.probes().faults, self.program.stage, size)
        {
            let (all, first) = (u32::MAX >> (32 - size), b.sub(b.lane(), self.stage_word(BuiltIn::InvocationId, 0)));
            let arrived = b.and(b.shr(b.narrow(b.ballot(b.active())), first), all);
            self.send_barrier(b.ne(arrived, all), Some(arrived), size);
        }
    }

    fn send_barrier(&self, fault: Value, arrived: Option<Value>, invocations: u32) {
        let innermost = self.with_state(|state| state.loops.last().cloned());
        self.send_if(fault, |it| Event::Barrier {
            arrived: arrived.map(|bits| it.word(bits)),
            invocations,
            innermost: innermost.map(|open| self.describe_loop(it, &open, false)),
        });
    }
}
