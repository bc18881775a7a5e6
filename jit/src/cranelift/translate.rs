//! Control flow and values.

use cranelift_codegen::ir::{
    self as clif, BlockArg, Endianness, InstBuilder, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, types,
};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Definition, Function, InstData, Jump, Label, Op, PARAMS, Statement, Type, Value};

use crate::legalize::Legal;

/// A scalar, or the vectors of a varying value.
pub type Parts = SmallVec<[clif::Value; 4]>;

pub fn run(legal: &Legal, output: &mut clif::Function, target: TargetFrontendConfig) {
    let (function, mut context) = (&legal.function, FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(output, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let params = b.block_params(entry).into();
    let [stash, zeros] = [8 * function.lanes, 16]
        .map(|size| b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size, 4)));
    let (values, labels) = Default::default();
    let mut translator = Translator { legal, function, b, params, values, labels, stash, zeros };
    let zero = translator.vector(Type::I32, |_| 0);
    translator.b.ins().stack_store(types::I64, zero, zeros, 0);
    translator.region(&function.body, false);
    translator.b.seal_all_blocks();
    translator.b.finalize(target);
}

pub struct Translator<'a> {
    legal: &'a Legal,
    pub function: &'a Function,
    pub b: FunctionBuilder<'a>,
    /// The parameters, and then the scratch pointer.
    params: Parts,
    values: SecondaryMap<Value, Parts>,
    labels: SecondaryMap<Label, Option<clif::Block>>,
    /// Where a vector goes to be read at a lane that is chosen at run time.
    pub stash: StackSlot,
    /// What a masked uniform load reads instead.
    pub zeros: StackSlot,
}

pub fn scalar_type(ty: Type) -> clif::Type {
    match ty {
        Type::Bool => types::I8,
        Type::I32 => types::I32,
        Type::I64 => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
    }
}

pub fn vector_type(ty: Type) -> clif::Type {
    match ty {
        Type::Bool | Type::I32 => types::I32X4,
        Type::I64 => types::I64X2,
        Type::F32 => types::F32X4,
        Type::F64 => types::F64X2,
    }
}

pub fn lanes_in_part(ty: Type) -> usize {
    vector_type(ty).lane_count() as usize
}

impl Translator<'_> {
    fn region(&mut self, region: &[Statement], cold: bool) {
        for statement in region {
            match *statement {
                Statement::Inst(inst) => self.inst(&self.function.insts[inst]),
                Statement::Block(label, ref body) => {
                    let end = self.declare(label);
                    self.region(body, cold);
                    self.start(end, cold);
                }
                Statement::Loop(entry, ref body) => {
                    let head = self.declare(self.function.jumps[entry].target);
                    self.jump(entry);
                    self.start(head, cold);
                    self.region(body, cold);
                }
                Statement::If(condition, ref body) => {
                    let is_rare = cold || self.legal.unlikely.contains(condition);
                    let (condition, [then, otherwise]) =
                        (self.scalar(condition), [(); 2].map(|()| self.b.create_block()));
                    self.b.ins().brif(condition, then, &[], otherwise, &[]);
                    self.start(then, is_rare);
                    self.region(body, is_rare);
                    self.start(otherwise, cold);
                }
                Statement::Jump(jump) => self.jump(jump),
                Statement::Return => _ = self.b.ins().return_(&[]),
            }
        }
    }

    fn start(&mut self, block: clif::Block, cold: bool) {
        self.b.switch_to_block(block);
        if cold {
            self.b.set_cold_block(block);
        }
    }

    fn declare(&mut self, label: Label) -> clif::Block {
        let block = self.b.create_block();
        for &param in &self.function.labels[label].params {
            let ty = self.function.ty(param);
            let (ty, count) = if self.function.is_varying(param) {
                (vector_type(ty), self.parts_of(ty))
            } else {
                (scalar_type(ty), 1)
            };
            self.values[param] = (0..count).map(|_| self.b.append_block_param(block, ty)).collect();
        }
        *self.labels[label].insert(block)
    }

    fn jump(&mut self, jump: Jump) {
        let (function, mut args) = (self.function, Vec::new());
        let jump = &function.jumps[jump];
        for (&param, &arg) in function.labels[jump.target].params.iter().zip(&jump.args) {
            args.extend(self.like(param, arg).into_iter().map(BlockArg::Value));
        }
        self.b.ins().jump(self.labels[jump.target].expect("the target is open"), &args);
    }

    fn inst(&mut self, inst: &InstData) {
        let parts = match inst.op {
            Op::Load(access) => {
                return inst
                    .results()
                    .zip(self.load(inst, access))
                    .for_each(|(result, parts)| self.values[result] = parts);
            }
            Op::Store(access) => return self.store(inst, access),
            Op::Atomic(op, access) => smallvec![self.atomic(inst, op, access)],
            Op::Fence => {
                self.b.ins().fence();
                return;
            }
            Op::Call => return self.call(inst),
            Op::Convert(conversion) => self.convert(conversion, inst.args[0], inst.result()),
            op if op.is_lanewise() => self.lanewise(inst),
            _ => self.cross_lane(inst),
        };
        self.values[inst.result()] = parts;
    }

    fn call(&mut self, inst: &InstData) {
        let args = [1, 2, 3, 4, 0].map(|index| self.scalar(inst.args[index]));
        let mut signature = clif::Signature::new(self.b.func.signature.call_conv);
        signature.params = vec![clif::AbiParam::new(types::I64); args.len()];
        let signature = self.b.import_signature(signature);
        let gate = self.b.ins().iconst(types::I64, crate::native::call_host as *const () as i64);
        self.b.ins().call_indirect(signature, gate, &args);
    }

    pub fn parts_of(&self, ty: Type) -> usize {
        self.function.lanes as usize / lanes_in_part(ty)
    }

    pub fn scalar(&mut self, value: Value) -> clif::Value {
        match (self.function.values[value].definition, self.function.ty(value)) {
            (Definition::Constant(bits), Type::F32) => self.b.ins().f32const(f32::from_bits(bits as u32)),
            (Definition::Constant(bits), Type::F64) => self.b.ins().f64const(f64::from_bits(bits)),
            (Definition::Constant(bits), ty) => self.b.ins().iconst(scalar_type(ty), bits as i64),
            (Definition::Param(index), _) => self.params[usize::from(index)],
            (Definition::Scratch, _) => self.params[PARAMS],
            _ => self.values[value][0],
        }
    }

    /// The vectors of a varying value or a constant.
    pub fn parts(&mut self, value: Value) -> Parts {
        let (function, ty) = (self.function, self.function.ty(value));
        match function.values[value].definition {
            Definition::Constant(bits) => smallvec![self.vector(ty, |_| bits); self.parts_of(ty)],
            Definition::Table(table) => function.tables[table]
                .chunks(lanes_in_part(ty))
                .map(|part| self.vector(ty, |lane| part[lane]))
                .collect(),
            _ => self.values[value].clone(),
        }
    }

    /// `value` as a scalar if `model` is uniform, and otherwise as vectors.
    pub fn like(&mut self, model: Value, value: Value) -> Parts {
        if self.function.is_varying(model) { self.parts(value) } else { smallvec![self.scalar(value)] }
    }

    pub fn vector(&mut self, ty: Type, entry: impl Fn(usize) -> u64) -> clif::Value {
        let bits =
            (0..lanes_in_part(ty)).map(|lane| if ty == Type::Bool { entry(lane).wrapping_neg() } else { entry(lane) });
        let bytes = bits.flat_map(|bits| bits.to_le_bytes().into_iter().take(16 / lanes_in_part(ty)));
        let constant = self.b.func.dfg.constants.insert(bytes.collect());
        self.b.ins().vconst(vector_type(ty), constant)
    }

    pub fn type_of(&self, x: clif::Value) -> clif::Type {
        self.b.func.dfg.value_type(x)
    }

    pub fn cast(&mut self, x: clif::Value, to: clif::Type) -> clif::Value {
        let order = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.type_of(x) == to { x } else { self.b.ins().bitcast(to, order, x) }
    }

    /// Picks `N` equal elements out of the `2 * N` of `x` and `y`.
    pub fn shuffle<const N: usize>(&mut self, x: clif::Value, y: clif::Value, elements: [u8; N]) -> clif::Value {
        let (ty, size) = (self.type_of(x), 16 / N as u8);
        let bytes = elements.into_iter().flat_map(|element| element * size..(element + 1) * size);
        let (order, first) = (self.b.func.dfg.immediates.push(bytes.collect()), self.cast(x, types::I8X16));
        let second = if x == y { first } else { self.cast(y, types::I8X16) };
        let shuffled = self.b.ins().shuffle(first, second, order);
        self.cast(shuffled, ty)
    }
}
