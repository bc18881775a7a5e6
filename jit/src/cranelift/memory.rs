//! Loads, stores and atomics. Stores go out in the order of the lanes, so that the highest wins where lanes overlap.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData};
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Access, AtomicOp, Binary, InstData, Pattern, Width};

use super::translate::{Parts, Translator, lanes_in_part, scalar_type, vector_type};

/// Valid, but perhaps not aligned.
pub const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// A pointer and a displacement.
type Address = (clif::Value, i32);

/// Whether each lane points `step` bytes past the one before.
fn is_run(lanes: &[Address], step: u32) -> bool {
    lanes.windows(2).all(|pair| pair[0].0 == pair[1].0 && pair[0].1.checked_add_unsigned(step) == Some(pair[1].1))
}

impl Translator<'_> {
    fn add_offset(&mut self, base: clif::Value, offset: clif::Value) -> clif::Value {
        let offset = self.b.ins().sextend(I64, offset);
        self.b.ins().iadd(base, offset)
    }

    /// The address of an access whose offset is uniform, without its table.
    fn uniform_address(&mut self, inst: &InstData, access: Access) -> Address {
        let base = self.scalar(inst.args[0]);
        if let Some(offset @ 0..0x100_0000) = self.function.constant(inst.args[1]) {
            return (base, access.displacement.wrapping_add(offset as i32));
        }
        let offset = self.scalar(inst.args[1]);
        (self.add_offset(base, offset), access.displacement)
    }

    /// Calls `visit` with the index of each part and the addresses of its lanes.
    fn each_part(&mut self, inst: &InstData, access: Access, mut visit: impl FnMut(&mut Self, usize, &[Address])) {
        let (function, count) = (self.function, lanes_in_part(access.ty));
        if let Pattern::Table(table) = access.pattern {
            let (pointer, displacement) = self.uniform_address(inst, access);
            let address = |&entry: &u64| (pointer, displacement.wrapping_add(entry as i32));
            let addresses: Vec<Address> = function.tables[table].iter().map(address).collect();
            return addresses.chunks(count).enumerate().for_each(|(part, lanes)| visit(self, part, lanes));
        }
        let base = self.scalar(inst.args[0]);
        for (quad, offsets) in self.parts(inst.args[1]).into_iter().enumerate() {
            let mut address = |lane: u8| {
                let offset = self.b.ins().extractlane(offsets, lane);
                (self.add_offset(base, offset), access.displacement)
            };
            let (pointer, displacement) = address(0);
            let addresses = [0, 1, 2, 3].map(|lane| match access.pattern {
                Pattern::Scattered if lane > 0 => address(lane),
                Pattern::QuadContiguous => (pointer, displacement + 4 * i32::from(lane)),
                Pattern::Rows(_, table) => {
                    let entries = &function.tables[table][4 * quad..];
                    (pointer, displacement.wrapping_add(entries[usize::from(lane)] as i32 - entries[0] as i32))
                }
                _ => (pointer, displacement),
            });
            (4 * quad / count..).zip(addresses.chunks(count)).for_each(|(part, lanes)| visit(self, part, lanes));
        }
    }

    /// The parts of each result.
    pub fn load(&mut self, inst: &InstData, access: Access) -> SmallVec<[Parts; 4]> {
        let skips = (0..4 * i32::from(access.count)).step_by(4);
        if access.pattern == Pattern::Uniform {
            let address = self.guarded_address(inst, access);
            return skips.map(|skip| smallvec![self.load_scalar(access, address, skip)]).collect();
        }
        let (ty, mut words): (_, SmallVec<[Parts; 4]>) = (vector_type(access.ty), smallvec![Parts::new(); skips.len()]);
        self.each_part(inst, access, |this, _, lanes| {
            let mut row = |lane: usize, skip: i32| this.b.ins().load(ty, FLAGS, lanes[lane].0, lanes[lane].1 + skip);
            let loaded: Parts = if access.count == 4 && !is_run(lanes, 0) {
                let rows = [0, 1, 2, 3].map(|lane| row(lane, 0));
                this.transpose(rows).into()
            } else if access.width == Width::Full && is_run(lanes, access.ty.bits() / 8) {
                skips.clone().map(|skip| row(0, skip)).collect()
            } else {
                skips.clone().map(|skip| this.gather(access, lanes, skip)).collect()
            };
            words.iter_mut().zip(loaded).for_each(|(word, part)| word.push(part));
        });
        words
    }

    fn gather(&mut self, access: Access, lanes: &[Address], skip: i32) -> clif::Value {
        if is_run(lanes, 0) {
            let shared = self.load_scalar(access, lanes[0], skip);
            return self.b.ins().splat(vector_type(access.ty), shared);
        }
        self.vector_of(access.ty, |this, lane| this.load_scalar(access, lanes[lane], skip))
    }

    fn guarded_address(&mut self, inst: &InstData, access: Access) -> Address {
        let (pointer, displacement) = self.uniform_address(inst, access);
        if self.function.constant(inst.args[2]) == Some(1) {
            return (pointer, displacement);
        }
        let (mask, zeros) = (self.scalar(inst.args[2]), self.b.ins().stack_addr(I64, self.zeros, 0));
        let pointer = self.b.ins().iadd_imm_s(pointer, i64::from(displacement));
        (self.b.ins().select(mask, pointer, zeros), 0)
    }

    fn load_scalar(&mut self, access: Access, (pointer, displacement): Address, skip: i32) -> clif::Value {
        match access.width {
            Width::U8 => self.b.ins().uload8(I32, FLAGS, pointer, displacement),
            Width::U16 => self.b.ins().uload16(I32, FLAGS, pointer, displacement),
            Width::Full => self.b.ins().load(scalar_type(access.ty), FLAGS, pointer, displacement + skip),
        }
    }

    fn transpose(&mut self, [a, b, c, d]: [clif::Value; 4]) -> [clif::Value; 4] {
        let pairs = [[0, 4, 1, 5], [2, 6, 3, 7]].map(|order| (self.shuffle(a, b, order), self.shuffle(c, d, order)));
        let [[x, y], [z, w]] = pairs.map(|(ab, cd)| [[0, 2], [1, 3]].map(|order| self.shuffle(ab, cd, order)));
        [x, y, z, w]
    }

    pub fn store(&mut self, inst: &InstData, access: Access) {
        if access.pattern == Pattern::Uniform {
            let address = self.uniform_address(inst, access);
            for (skip, &value) in (0..).step_by(4).zip(&inst.args[3..]) {
                let value = self.scalar(value);
                self.store_scalar(access, address, skip, value);
            }
            return;
        }
        let words: SmallVec<[Parts; 4]> = inst.args[3..].iter().map(|&value| self.parts(value)).collect();
        let masks = (self.function.constant(inst.args[2]) != Some(1)).then(|| self.parts(inst.args[2]));
        self.each_part(inst, access, |this, part, lanes| {
            let mut rows: Parts = words.iter().map(|word| word[part]).collect();
            if let Some(masks) = &masks {
                let old = this.b.ins().load(vector_type(access.ty), FLAGS, lanes[0].0, lanes[0].1);
                rows[0] = this.select(masks[part], rows[0], old);
            }
            match rows[..] {
                [x, y, z, w] => rows = this.transpose([x, y, z, w]).into(),
                [_] if access.width == Width::Full && is_run(lanes, access.bytes()) => {}
                _ => return this.scatter(access, lanes, &rows),
            }
            for (row, &(pointer, displacement)) in rows.into_iter().zip(lanes) {
                this.b.ins().store(FLAGS, row, pointer, displacement);
            }
        });
    }

    fn scatter(&mut self, access: Access, lanes: &[Address], words: &[clif::Value]) {
        for (lane, &address) in (0u8..).zip(lanes) {
            for (skip, &word) in (0..).step_by(4).zip(words) {
                let value = self.b.ins().extractlane(word, lane);
                self.store_scalar(access, address, skip, value);
            }
        }
    }

    fn store_scalar(&mut self, access: Access, (pointer, displacement): Address, skip: i32, value: clif::Value) {
        match access.width {
            Width::U8 => self.b.ins().istore8(FLAGS, value, pointer, displacement),
            Width::U16 => self.b.ins().istore16(FLAGS, value, pointer, displacement),
            Width::Full => self.b.ins().store(FLAGS, value, pointer, displacement + skip),
        };
    }

    pub fn atomic(&mut self, inst: &InstData, op: AtomicOp, access: Access) -> clif::Value {
        let ((pointer, displacement), operand) = (self.uniform_address(inst, access), self.scalar(inst.args[3]));
        let (pointer, flags) = (self.b.ins().iadd_imm_s(pointer, i64::from(displacement)), MemFlagsData::trusted());
        if op == AtomicOp::CompareExchange {
            let expected = self.scalar(inst.args[4]);
            return self.b.ins().atomic_cas(flags, pointer, expected, operand);
        }
        let op = match op {
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Apply(Binary::And) => AtomicRmwOp::And,
            AtomicOp::Apply(Binary::Or) => AtomicRmwOp::Or,
            AtomicOp::Apply(_) => AtomicRmwOp::Xor,
            _ => AtomicRmwOp::Xchg,
        };
        self.b.ins().atomic_rmw(scalar_type(access.ty), flags, op, pointer, operand)
    }
}
