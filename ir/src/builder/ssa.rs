//! SSA construction. A read finds the last write in program order, and makes label parameters only for the
//! constructs that lie between the two, so a variable that nobody reads costs nothing.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Builder, Operand};
use crate::{Definition, Function, Jump, Label, Type, Value};

/// A mutable variable, with one scalar for each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

impl Builder {
    pub fn var(&self, initial: impl Operand) -> Var {
        let initial = self.value(initial);
        let var = self.declare(self.ty(initial));
        self.set(var, initial);
        var
    }

    /// A variable that is zero until it is set. Unlike [`Self::var`], a loop does not reset it.
    pub fn declare(&self, ty: Type) -> Var {
        self.0.borrow_mut().ssa.vars.push((ty, Vec::new()))
    }

    pub fn set(&self, var: Var, value: impl Operand) {
        let ty = self.0.borrow().ssa.vars[var].0;
        let value = value.into_value(self, Some(ty));
        let state = &mut *self.0.borrow_mut();
        if !state.unreachable {
            debug_assert_eq!(state.function.ty(value), ty);
            let value = state.ssa.reach(&mut state.function, value);
            let point = state.ssa.tick();
            state.ssa.vars[var].1.push((point, value));
        }
    }

    pub fn get(&self, var: Var) -> Value {
        let state = &mut *self.0.borrow_mut();
        let ty = state.ssa.vars[var].0;
        if state.unreachable {
            return state.constant(ty, 0);
        }
        let here = state.ssa.tick();
        let value = state.ssa.read(&mut state.function, Source::Var(var), here);
        state.function.constant(value).map_or(value, |bits| state.constant(ty, bits))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Scope(u32);
entity_impl!(Scope);

type Time = u32;

#[derive(Clone, Copy, Default)]
struct Point {
    scope: Scope,
    time: Time,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Block(Label),
    Loop(Label),
    If,
    /// The body, or a block that was merged into its parent.
    Plain,
}

#[derive(Clone, Copy)]
struct ScopeData {
    kind: Kind,
    /// The point in the parent where the scope starts.
    start: Point,
    end: Time,
}

/// What is being looked up. A value is treated as a variable with one write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Var(Var),
    Value(Value),
}

pub(super) struct Ssa {
    now: Point,
    scopes: PrimaryMap<Scope, ScopeData>,
    /// The type of each variable, and its writes in program order.
    vars: PrimaryMap<Var, (Type, Vec<(Point, Value)>)>,
    definitions: SecondaryMap<Value, Point>,
    jumps: SecondaryMap<Jump, Point>,
    merged: FxHashMap<(Label, Source), Value>,
    /// The variable behind each parameter of an open loop.
    carried: SecondaryMap<Label, Vec<Var>>,
}

const ROOT: Scope = Scope(0);
const OPEN: Time = Time::MAX;

impl Default for Ssa {
    fn default() -> Self {
        Self {
            now: Point::default(),
            scopes: [ScopeData { kind: Kind::Plain, start: Point::default(), end: OPEN }].into_iter().collect(),
            vars: PrimaryMap::new(),
            definitions: SecondaryMap::new(),
            jumps: SecondaryMap::new(),
            merged: FxHashMap::default(),
            carried: SecondaryMap::new(),
        }
    }
}

impl Ssa {
    fn tick(&mut self) -> Point {
        self.now.time += 1;
        self.now
    }

    pub(super) fn define(&mut self, value: Value) {
        self.definitions[value] = self.tick();
    }

    pub(super) fn note_jump(&mut self, jump: Jump) {
        self.jumps[jump] = self.tick();
    }

    pub(super) fn open(&mut self, kind: Kind) {
        let start = self.tick();
        self.now.scope = self.scopes.push(ScopeData { kind, start, end: OPEN });
    }

    /// Closes the innermost scope. If its statements join its parent's, its values stay visible.
    pub(super) fn close(&mut self, function: &mut Function, joins_parent: bool) {
        let Point { scope, time } = self.tick();
        let data = &mut self.scopes[scope];
        data.end = time;
        self.now.scope = data.start.scope;
        match data.kind {
            _ if joins_parent => data.kind = Kind::Plain,
            Kind::Loop(label) => {
                for (index, var) in std::mem::take(&mut self.carried[label]).into_iter().enumerate() {
                    self.fill(function, label, index, var);
                }
            }
            _ => {}
        }
    }

    pub(super) fn is_visible(&self, value: Value) -> bool {
        self.hiding(self.definitions[value].scope, self.now.time + 1).is_none()
    }

    /// `value`, or the label parameter that carries it here.
    pub(super) fn reach(&mut self, function: &mut Function, value: Value) -> Value {
        if self.is_visible(value) {
            return value;
        }
        let here = self.tick();
        self.read(function, Source::Value(value), here)
    }

    /// The outermost construct around `scope` that had closed before `time`.
    fn hiding(&self, mut scope: Scope, time: Time) -> Option<ScopeData> {
        let mut outermost = None;
        while self.scopes[scope].end < time {
            let data = self.scopes[scope];
            if data.kind != Kind::Plain {
                outermost = Some(data);
            }
            scope = data.start.scope;
        }
        outermost
    }

    fn last_write(&self, source: Source, before: Time) -> Option<(Point, Value)> {
        match source {
            Source::Value(value) => Some((self.definitions[value], value)).filter(|(point, _)| point.time < before),
            Source::Var(var) => {
                let writes = &self.vars[var].1;
                writes[..writes.partition_point(|(point, _)| point.time < before)].last().copied()
            }
        }
    }

    fn read(&mut self, function: &mut Function, source: Source, mut at: Point) -> Value {
        let ty = match source {
            Source::Var(var) => self.vars[var].0,
            Source::Value(value) => function.ty(value),
        };
        loop {
            let write = self.last_write(source, at.time);
            if let Source::Var(var) = source
                && let Some(scope) = self.loop_that_may_write(var, at, write.map_or(0, |(point, _)| point.time))
            {
                return self.carry(function, scope, var);
            }
            let Some((written, value)) = write else { return function.add_value(ty, Definition::Constant(0)) };
            match self.hiding(written.scope, at.time) {
                None => return value,
                Some(ScopeData { kind: Kind::Block(label), start, .. }) => {
                    return self.merge(function, label, start, source, ty);
                }
                // Control never falls out of anything else, so it came here past it.
                Some(skipped) => at = skipped.start,
            }
        }
    }

    /// The innermost loop around `at` that started after `since`, and whose later part may write `var`.
    fn loop_that_may_write(&self, var: Var, at: Point, since: Time) -> Option<Scope> {
        let mut scope = at.scope;
        while scope != ROOT && self.scopes[scope].start.time > since {
            let data = self.scopes[scope];
            let writes = || self.last_write(Source::Var(var), data.end).is_some_and(|(point, _)| point.time > at.time);
            if matches!(data.kind, Kind::Loop(_)) && (data.end == OPEN || writes()) {
                return Some(scope);
            }
            scope = data.start.scope;
        }
        None
    }

    /// The loop parameter for `var`.
    fn carry(&mut self, function: &mut Function, scope: Scope, var: Var) -> Value {
        let ScopeData { kind: Kind::Loop(label), start, end } = self.scopes[scope] else { unreachable!() };
        if let Some(&param) = self.merged.get(&(label, Source::Var(var))) {
            return param;
        }
        let index = function.labels[label].params.len();
        let param = self.add_param(function, label, self.vars[var].0, Point { scope, time: start.time });
        self.merged.insert((label, Source::Var(var)), param);
        if end == OPEN {
            self.carried[label].push(var);
        } else {
            self.fill(function, label, index, var);
        }
        param
    }

    fn fill(&mut self, function: &mut Function, label: Label, index: usize, var: Var) {
        for jump in function.labels[label].jumps.clone() {
            let value = self.read(function, Source::Var(var), self.jumps[jump]);
            let args = &mut function.jumps[jump].args;
            args.resize(args.len().max(index + 1), Value::new(0));
            args[index] = value;
        }
    }

    /// What `source` is after the block `label`.
    fn merge(&mut self, function: &mut Function, label: Label, start: Point, source: Source, ty: Type) -> Value {
        if let Some(&value) = self.merged.get(&(label, source)) {
            return value;
        }
        let jumps = function.labels[label].jumps.clone();
        let args: Vec<Value> = jumps.iter().map(|&jump| self.read(function, source, self.jumps[jump])).collect();
        let is_from_outside = self.definitions[args[0]].time < start.time;
        let value = if is_from_outside && args.iter().all(|&arg| arg == args[0]) {
            args[0]
        } else {
            jumps.iter().zip(args).for_each(|(&jump, arg)| function.jumps[jump].args.push(arg));
            let after_last_jump = self.jumps[jumps[jumps.len() - 1]].time;
            self.add_param(function, label, ty, Point { scope: start.scope, time: after_last_jump })
        };
        self.merged.insert((label, source), value);
        value
    }

    fn add_param(&mut self, function: &mut Function, label: Label, ty: Type, point: Point) -> Value {
        let param = function.add_value(ty, Definition::Label(label));
        function.labels[label].params.push(param);
        self.definitions[param] = point;
        param
    }
}
