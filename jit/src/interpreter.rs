//! Runs lowered IR a statement at a time. It is the plain meaning of the IR, against which the compilers are tested.

use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use softlane_ir::{
    Access, AtomicOp, Definition, Function, HostFunction, InstData, Jump, Label, Op, PARAMS, Pattern, Region,
    Statement, Type, Value, eval, walk,
};

/// A function, with a place in one array of registers for each value.
pub struct Program {
    function: Function,
    slots: SecondaryMap<Value, Slot>,
    /// The first registers: the parameters, the scratch pointer and the constants.
    initial: Vec<u64>,
    registers: usize,
}

/// A uniform value has one register and a stride of zero, so that it reads the same in every lane.
#[derive(Clone, Copy, Default)]
struct Slot {
    first: usize,
    stride: usize,
}

impl Program {
    pub fn new(function: Function) -> Self {
        let mut slots = SecondaryMap::<Value, Slot>::new();
        let mut initial = vec![0; PARAMS + 1];
        for (value, data) in &function.values {
            slots[value] = Slot { first: initial.len(), stride: data.varying.into() };
            match data.definition {
                Definition::Constant(bits) => {
                    slots[value].stride = 0;
                    initial.push(bits);
                }
                Definition::Table(table) => initial.extend(&function.tables[table]),
                Definition::Param(index) => slots[value].first = index.into(),
                Definition::Scratch => slots[value].first = PARAMS,
                Definition::Inst(_) | Definition::Label(_) => {}
            }
        }
        let mut registers = initial.len();
        let mut place = |value: Value| {
            slots[value].first = registers;
            registers += if function.is_varying(value) { function.lanes as usize } else { 1 };
        };
        walk(&function.body, &mut |statement| match *statement {
            Statement::Inst(inst) => function.insts[inst].results().for_each(&mut place),
            Statement::Block(label, _) => function.labels[label].params.iter().copied().for_each(&mut place),
            Statement::Loop(entry, _) => {
                function.labels[function.jumps[entry].target].params.iter().copied().for_each(&mut place);
            }
            _ => {}
        });
        Self { function, slots, initial, registers }
    }

    /// # Safety
    /// Every access that the function makes must be valid.
    pub unsafe fn run(&self, params: [u64; PARAMS], scratch: *mut u8, registers: &mut Vec<u64>) {
        registers.resize(registers.len().max(self.registers), 0);
        registers[..self.initial.len()].copy_from_slice(&self.initial);
        registers[..PARAMS].copy_from_slice(&params);
        registers[PARAMS] = scratch.expose_provenance() as u64;
        Call { function: &self.function, slots: &self.slots, registers }.region(&self.function.body);
    }
}

/// A running call. Only [`Program::run`] makes one, so its accesses are valid.
struct Call<'a> {
    function: &'a Function,
    slots: &'a SecondaryMap<Value, Slot>,
    registers: &'a mut [u64],
}

/// How control left a region.
#[derive(PartialEq)]
enum Exit {
    Jump(Label),
    Return,
}

impl Call<'_> {
    fn get(&self, value: Value, lane: usize) -> u64 {
        let slot = self.slots[value];
        self.registers[slot.first + lane * slot.stride]
    }

    fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.registers[self.slots[value].first + lane] = bits;
    }

    fn lanes_of(&self, value: Value) -> usize {
        if self.function.is_varying(value) { self.function.lanes as usize } else { 1 }
    }

    fn region(&mut self, region: &Region) -> Exit {
        for statement in region {
            match statement {
                Statement::Inst(inst) => self.inst(&self.function.insts[*inst]),
                Statement::Block(label, body) => match self.region(body) {
                    Exit::Jump(target) if target == *label => {}
                    exit => return exit,
                },
                Statement::Loop(entry, body) => {
                    let again = self.jump(*entry);
                    loop {
                        let exit = self.region(body);
                        if exit != again {
                            return exit;
                        }
                    }
                }
                Statement::If(condition, body) if self.get(*condition, 0) != 0 => return self.region(body),
                Statement::If(..) => {}
                Statement::Jump(jump) => return self.jump(*jump),
                Statement::Return => return Exit::Return,
            }
        }
        unreachable!("a region of {} falls off its end", self.function.name)
    }

    fn jump(&mut self, jump: Jump) -> Exit {
        let jump = &self.function.jumps[jump];
        let params = &self.function.labels[jump.target].params;
        // An argument may be another parameter of the same label, so read all before writing any.
        let mut passed = SmallVec::<[u64; 256]>::new();
        for (&param, &arg) in params.iter().zip(&jump.args) {
            passed.extend((0..self.lanes_of(param)).map(|lane| self.get(arg, lane)));
        }
        let mut rest = &passed[..];
        for &param in params {
            let lanes;
            (lanes, rest) = rest.split_at(self.lanes_of(param));
            self.registers[self.slots[param].first..][..lanes.len()].copy_from_slice(lanes);
        }
        Exit::Jump(jump.target)
    }

    fn inst(&mut self, inst: &InstData) {
        match inst.op {
            Op::Load(access) | Op::Store(access) => self.transfer(inst, access),
            Op::Atomic(op, access) => self.atomic(inst, op, access),
            Op::Fence => std::sync::atomic::fence(std::sync::atomic::Ordering::AcqRel),
            Op::Call => {
                let [function, a, b, c, d] = std::array::from_fn(|index| self.get(inst.args[index], 0));
                // SAFETY: the builder takes the address from a `HostFunction`, and a call's calls are valid.
                unsafe { std::mem::transmute::<usize, HostFunction>(function as usize)(a, b, c, d) }
            }
            op if op.is_lanewise() => self.lanewise(inst),
            _ => {
                for lane in 0..self.lanes_of(inst.result()) {
                    self.set(inst.result(), lane, self.cross_lane(inst, lane));
                }
            }
        }
    }

    fn lanewise(&mut self, inst: &InstData) {
        let (result, last) = (inst.result(), inst.args.len() - 1);
        let (from, to) = (self.function.ty(inst.args[last]), self.function.ty(result));
        let sources = [0, 1, 2].map(|index| self.slots[inst.args[last.min(index)]]);
        let first = self.slots[result].first;
        for lane in 0..self.lanes_of(result) {
            let args = sources.map(|slot| self.registers[slot.first + lane * slot.stride]);
            self.registers[first + lane] = eval::lanewise(inst.op, from, to, &args);
        }
    }

    fn cross_lane(&self, inst: &InstData, lane: usize) -> u64 {
        let lanes = self.function.lanes as usize;
        let x = |lane| self.get(inst.args[0], lane);
        match inst.op {
            Op::Splat => x(0),
            Op::QuadSwizzle(from) => x(lane & !3 | usize::from(from[lane & 3])),
            Op::Permute | Op::Extract => x(self.get(inst.args[1], lane) as usize % lanes),
            Op::Ballot => (0..lanes).map(|lane| x(lane) << lane).sum(),
            Op::Any => (0..lanes).any(|lane| x(lane) != 0).into(),
            Op::FromBits => x(0) >> lane & 1,
            op => unreachable!("{op:?} in lowered IR"),
        }
    }

    fn address(&self, inst: &InstData, access: Access, lane: usize) -> *mut u8 {
        let offset = |lane| Type::I32.sign_extend(self.get(inst.args[1], lane));
        let offset = match access.pattern {
            Pattern::Scattered | Pattern::Rows(..) | Pattern::Uniform => offset(lane),
            Pattern::Table(table) => offset(0) + Type::I32.sign_extend(self.function.tables[table][lane]),
            Pattern::QuadUniform => offset(lane & !3),
            Pattern::QuadContiguous => offset(lane & !3) + 4 * (lane & 3) as i64,
        };
        let address = self.get(inst.args[0], 0).wrapping_add_signed(offset + i64::from(access.displacement));
        ptr::with_exposed_provenance_mut(address as usize)
    }

    fn takes_part(&self, inst: &InstData, access: Access, lane: usize) -> bool {
        let guard = self.get(inst.args[2], lane);
        if self.function.ty(inst.args[2]) == Type::Bool {
            return guard != 0;
        }
        let entry = if let Pattern::Table(table) = access.pattern { self.function.tables[table][lane] } else { 0 };
        let offset = (self.get(inst.args[1], 0) + entry) & Type::I32.all_ones();
        offset + access.displacement as u64 + u64::from(access.bytes()) <= guard
    }

    /// A load or a store.
    fn transfer(&mut self, inst: &InstData, access: Access) {
        let size = (access.bytes() / u32::from(access.count)) as usize;
        let lanes = if access.pattern == Pattern::Uniform { 1 } else { self.function.lanes as usize };
        for lane in 0..lanes {
            let active = self.takes_part(inst, access, lane);
            let address = self.address(inst, access, lane);
            for (index, result) in inst.results().enumerate() {
                // SAFETY: the accesses of a call's active lanes are valid.
                self.set(result, lane, if active { unsafe { read(address.add(index * size), size) } } else { 0 });
            }
            for (index, &value) in inst.args[3..].iter().enumerate().filter(|_| active) {
                // SAFETY: as above.
                unsafe { write(address.add(index * size), size, self.get(value, lane)) };
            }
        }
    }

    fn atomic(&mut self, inst: &InstData, op: AtomicOp, access: Access) {
        let (address, operand) = (self.address(inst, access, 0), self.get(inst.args[3], 0));
        let update = |old: u64| match op {
            AtomicOp::Add => Some(old.wrapping_add(operand)),
            AtomicOp::Exchange => Some(operand),
            AtomicOp::CompareExchange => (old == self.get(inst.args[4], 0)).then_some(operand),
            AtomicOp::Apply(op) => Some(eval::binary(op, access.ty, old, operand)),
            AtomicOp::ApplyToFloats(_) => unreachable!("lowering makes it a loop"),
        };
        let old = if access.bytes() == 8 {
            // SAFETY: the access is valid, and the IR requires atomics to be aligned.
            unsafe { AtomicU64::from_ptr(address.cast()) }
                .fetch_update(SeqCst, SeqCst, update)
                .unwrap_or_else(|old| old)
        } else {
            // SAFETY: as above.
            let word = unsafe { AtomicU32::from_ptr(address.cast()) };
            let update = |old: u32| update(old.into()).map(|new| new as u32);
            word.fetch_update(SeqCst, SeqCst, update).unwrap_or_else(|old| old).into()
        };
        self.set(inst.result(), 0, old);
    }
}

unsafe fn read(address: *const u8, size: usize) -> u64 {
    // SAFETY: the caller gives `size` readable bytes.
    unsafe {
        match size {
            1 => address.read().into(),
            2 => address.cast::<u16>().read_unaligned().into(),
            4 => address.cast::<u32>().read_unaligned().into(),
            _ => address.cast::<u64>().read_unaligned(),
        }
    }
}

unsafe fn write(address: *mut u8, size: usize, bits: u64) {
    // SAFETY: the caller gives `size` writable bytes.
    unsafe {
        match size {
            1 => address.write(bits as u8),
            2 => address.cast::<u16>().write_unaligned(bits as u16),
            4 => address.cast::<u32>().write_unaligned(bits as u32),
            _ => address.cast::<u64>().write_unaligned(bits),
        }
    }
}
