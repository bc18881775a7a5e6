//! Builds functions, folding constants, merging equal instructions and constructing SSA on the way.

mod arithmetic;
mod control;
mod memory;
mod simplify;
mod ssa;

use std::cell::{Ref, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use memory::Address;
pub use ssa::Var;

use crate::{Definition, Function, Location, Op, PARAMS, Region, Statement, Table, Type, Value};

/// Writes code for one invocation; [`crate::lower`] makes the lanes run together.
///
/// Methods take `&self` so that calls nest, and take literals as operands. A value may be used after the construct
/// that made it: it is zero on the paths that did not make it.
pub struct Builder(RefCell<State>);

#[derive(Default)]
struct State {
    function: Function,
    ssa: ssa::Ssa,
    /// The statements of each open construct, the function's body first.
    open: Vec<(control::Construct, Region)>,
    /// After a jump nothing is recorded until a construct closes that control can leave.
    unreachable: bool,
    location: Location,
    /// The values that belong to no instruction.
    floating: FxHashMap<(Type, Definition), Value>,
    tables: FxHashMap<Box<[u64]>, Table>,
    numbered: FxHashMap<(Op, Type, [Option<Value>; 3]), Value>,
}

/// A [`Value`], or a literal. A literal takes the type of the value beside it, or else its own.
pub trait Operand: Copy {
    fn into_value(self, b: &Builder, ty: Option<Type>) -> Value;

    fn as_value(self) -> Option<Value> {
        None
    }
}

impl Operand for Value {
    fn into_value(self, _: &Builder, _: Option<Type>) -> Value {
        self
    }

    fn as_value(self) -> Option<Value> {
        Some(self)
    }
}

macro_rules! literals {
    ($($literal:ty => $own:ident as $wide:ty),*) => {$(
        impl Operand for $literal {
            fn into_value(self, b: &Builder, ty: Option<Type>) -> Value {
                let (ty, wide) = (ty.unwrap_or(Type::$own), <$wide>::from(self));
                debug_assert!(ty.is_float() || !Type::$own.is_float(), "a float literal beside an {ty:?}");
                b.constant(ty, match ty {
                    Type::F32 => (wide as f32).to_bits().into(),
                    Type::F64 => (wide as f64).to_bits(),
                    _ => wide as u64,
                })
            }
        }
    )*};
}

literals!(bool => Bool as i128, i32 => I32 as i128, u32 => I32 as i128, i64 => I64 as i128, u64 => I64 as i128);
literals!(f32 => F32 as f64);

impl Builder {
    pub fn new(name: impl Into<String>, lanes: u32) -> Self {
        assert!(matches!(lanes, 8 | 16 | 32 | 64), "{lanes} lanes");
        let function = Function { name: name.into(), lanes, batches: 1, ..Function::default() };
        Self(RefCell::new(State { function, open: vec![(control::Construct::Body, Vec::new())], ..State::default() }))
    }

    /// A builder for a new version of `function`, whose scratch memory stays where it is.
    pub(crate) fn like(function: &Function) -> Self {
        let b = Self::new(&function.name, function.lanes);
        b.set_batches(function.batches);
        b.0.borrow_mut().function.scratch_size = function.scratch_size;
        b
    }

    pub fn finish(self) -> Function {
        self.close();
        let state = self.0.into_inner();
        assert!(state.open.is_empty(), "a construct is still open");
        state.function
    }

    pub fn lanes(&self) -> u32 {
        self.function().lanes
    }

    /// The function so far, for looking at how a value was made. Drop it before building more.
    pub fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.0.borrow(), |state| &state.function)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    /// The bits of `value`, if it is known to be the same constant in every lane.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.function().constant(value)
    }

    /// The operation and operands that made `value`, if an instruction did.
    pub fn producer(&self, value: Value) -> Option<(Op, SmallVec<[Value; 4]>)> {
        self.function().producer(value).map(|inst| (inst.op, inst.args.clone()))
    }

    /// Marks the instructions that follow.
    pub fn set_location(&self, location: Location) {
        self.0.borrow_mut().location = location;
    }

    /// A literal as a value of its own type.
    pub fn value(&self, operand: impl Operand) -> Value {
        operand.into_value(self, None)
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        self.0.borrow_mut().constant(ty, bits)
    }

    pub fn zero(&self, ty: Type) -> Value {
        self.constant(ty, 0)
    }

    /// A constant with the bits `entry(lane)` in each lane.
    pub fn table(&self, ty: Type, entry: impl FnMut(u32) -> u64) -> Value {
        let entries = (0..self.lanes()).map(entry).collect();
        self.0.borrow_mut().table(ty, entries)
    }

    pub(crate) fn intern(&self, entries: Box<[u64]>) -> Table {
        self.0.borrow_mut().intern(entries)
    }

    pub(crate) fn floating(&self, ty: Type, definition: Definition) -> Value {
        self.0.borrow_mut().floating(ty, definition)
    }

    /// Each lane's number.
    pub fn lane(&self) -> Value {
        self.table(Type::I32, u64::from)
    }

    pub fn param(&self, index: usize) -> Value {
        assert!(index < PARAMS);
        self.0.borrow_mut().floating(Type::I64, Definition::Param(index as u8))
    }

    /// Reserves scratch memory, aligned to 64 bytes, that all batches share. It starts with whatever was left there.
    pub fn scratch(&self, bytes: u32) -> Value {
        let mut state = self.0.borrow_mut();
        let start = state.function.scratch_size;
        state.function.scratch_size = start + bytes.max(1).next_multiple_of(64);
        let scratch = state.floating(Type::I64, Definition::Scratch);
        drop(state);
        self.add(scratch, start)
    }

    /// Makes one call run the body `count` times, interleaved at barriers.
    pub fn set_batches(&self, count: u32) {
        self.0.borrow_mut().function.batches = count;
    }

    pub fn batches(&self) -> u32 {
        self.function().batches
    }

    /// Adds any instruction, with `count` results of type `ty`. The named methods are usually clearer.
    pub fn inst(&self, op: Op, args: &[Value], ty: Type, count: u32) -> SmallVec<[Value; 4]> {
        self.0.borrow_mut().inst(op, args, ty, count)
    }

    /// Adds an instruction with one result.
    pub fn op(&self, op: Op, args: &[Value], ty: Type) -> Value {
        self.0.borrow_mut().op(op, args, ty)
    }

    /// Two operands of one type.
    fn pair(&self, x: impl Operand, y: impl Operand) -> (Value, Value, Type) {
        let x = x.into_value(self, y.as_value().map(|y| self.ty(y)));
        let ty = self.ty(x);
        (x, y.into_value(self, Some(ty)), ty)
    }
}

impl State {
    fn floating(&mut self, ty: Type, definition: Definition) -> Value {
        *self.floating.entry((ty, definition)).or_insert_with(|| self.function.add_value(ty, definition))
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(ty, Definition::Constant(bits & ty.all_ones()))
    }

    fn table(&mut self, ty: Type, mut entries: Box<[u64]>) -> Value {
        entries.iter_mut().for_each(|entry| *entry &= ty.all_ones());
        if entries.iter().all(|&entry| entry == entries[0]) {
            return self.constant(ty, entries[0]);
        }
        let table = self.intern(entries);
        self.floating(ty, Definition::Table(table))
    }

    fn intern(&mut self, entries: Box<[u64]>) -> Table {
        *self.tables.entry(entries).or_insert_with_key(|key| self.function.tables.push(key.clone()))
    }

    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.inst(op, args, ty, 1)[0]
    }

    fn inst(&mut self, op: Op, args: &[Value], ty: Type, count: u32) -> SmallVec<[Value; 4]> {
        if self.unreachable {
            return smallvec::smallvec![self.constant(ty, 0); count as usize];
        }
        let mut args: SmallVec<[Value; 8]> = args.iter().map(|&arg| self.ssa.reach(&mut self.function, arg)).collect();
        if let Some(simpler) = self.simplify(op, &mut args, ty) {
            return smallvec::smallvec![simpler];
        }
        let key = op.is_pure().then(|| (op, ty, [0, 1, 2].map(|index| args.get(index).copied())));
        if let Some(&known) = key.and_then(|key| self.numbered.get(&key))
            && self.ssa.is_visible(known)
            && let Some(inst) = self.function.producer(known)
        {
            return inst.results().collect();
        }
        let inst = self.function.add_inst(op, &args, ty, count, self.location);
        self.push(Statement::Inst(inst));
        let results: SmallVec<[Value; 4]> = self.function.insts[inst].results().collect();
        results.iter().for_each(|&result| self.ssa.define(result));
        if let Some(key) = key {
            self.numbered.insert(key, results[0]);
        }
        results
    }

    fn push(&mut self, statement: Statement) {
        self.open.last_mut().expect("the body is open").1.push(statement);
    }
}
