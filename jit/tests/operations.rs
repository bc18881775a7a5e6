//! Every operation on edge values, with varying, uniform and constant operands, on every back end.

mod common;

use softlane_ir::Type::{self, Bool, F32, F64, I32, I64};
use softlane_ir::{Address, Binary, Builder, Condition, Conversion, Op, Unary, Value, ZERO_BYTE, eval};
use softlane_jit::{Jit, Scratch};

use common::Random;

fn edge_values(ty: Type) -> Vec<u64> {
    let floats = [0.0, 0.25, 0.5, 0.499_999_97, 1.0, 1.5, 2.5, 3.0, 0.1, 6e-8, 3e-8, 6.1e-5, 65504.0, 65520.0, 1e-20];
    let large = [8_388_607.5, 2_147_483_647.0, 2_147_483_648.0, 4_294_967_296.0, 9.3e18, 1e30, f64::INFINITY, f64::NAN];
    let floats = floats.into_iter().chain(large);
    let magnitudes: Vec<u64> = match ty {
        Bool => return vec![0, 1],
        F32 => floats.map(|x| (x as f32).to_bits().into()).chain([1, 0x7f_ffff, 0x80_0000, 0x7f7f_ffff]).collect(),
        F64 => floats.chain([5e-324, 1e-40, f64::MIN_POSITIVE, f64::MAX]).map(f64::to_bits).collect(),
        I32 | I64 => {
            let halves = [0x3ff, 0x400, 0x7bff, 0x7c00, 0x7c01, 0x8000, 0xffff, 0x8000_8000, 0x7fff_0001];
            let wide = [0x100_0001, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, (1 << 53) + 1, (1 << 63) + (1 << 39) + 1];
            [0, 1, 2, 3, 7, 31, 32, 33, 63, 64, 1 << 63, 0x1234_5678_9abc_def0]
                .into_iter()
                .chain(halves)
                .chain(wide)
                .collect()
        }
    };
    let negated = magnitudes.iter().map(|&x| eval::unary(Unary::Neg, ty, x & ty.all_ones()));
    magnitudes.iter().map(|&x| x & ty.all_ones()).chain(negated).collect()
}

/// All pairs of edge values, with any third, and then random bits: one column for each operand.
fn cases(types: &[Type]) -> Vec<Vec<u64>> {
    let (edges, mut random): (Vec<_>, _) = (types.iter().map(|&ty| edge_values(ty)).collect(), Random(1));
    let pairs = edges.iter().take(2).map(Vec::len).product::<usize>();
    let mut column = |operand: usize| {
        let (values, ones) = (&edges[operand], types[operand].all_ones());
        let case = |case: usize| match operand {
            _ if case >= pairs => random.bits() & ones,
            0 => values[case % values.len()],
            1 => values[case / edges[0].len()],
            _ => random.pick(values),
        };
        (0..(pairs + 200).next_multiple_of(64)).map(case).collect()
    };
    (0..types.len()).map(&mut column).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Varying,
    Uniform,
}

fn load(b: &Builder, ty: Type, address: Address) -> Value {
    if ty == Bool { b.ne(b.load(I32, address), 0) } else { b.load(ty, address) }
}

/// Runs `compute` on each row of `columns`.
fn run(
    jit: &Jit,
    lanes: u32,
    shape: Shape,
    types: &[Type],
    columns: &[Vec<u64>],
    compute: impl Fn(&Builder, Vec<Value>) -> Value,
) -> Vec<u64> {
    let (b, count) = (Builder::new("operation", lanes), columns[0].len());
    b.for_range(0, count as u32, if shape == Shape::Varying { lanes } else { 1 }, |first| {
        let offset = b.mul(if shape == Shape::Varying { b.add(first, b.lane()) } else { first }, 8);
        let address = |param| Address::new(b.param(param)).offset(offset);
        let result = compute(&b, types.iter().enumerate().map(|(index, &ty)| load(&b, ty, address(index))).collect());
        b.store(address(3), if b.ty(result) == Bool { b.select(result, 1, 0) } else { result });
    });
    let (kernel, mut results) = (jit.compile(b.finish()).unwrap(), vec![0u64; count]);
    let [x, y, z] = [0, 1, 2].map(|index| columns.get(index).map_or(0, |column| column.as_ptr() as u64));
    // SAFETY: the function reads each column and writes the results, which all have `count` entries.
    unsafe { kernel.call([x, y, z, results.as_mut_ptr() as u64], &mut Scratch::default()) };
    results
}

fn is_nan(op: Op, ty: Type, bits: u64) -> bool {
    match (op, ty) {
        (Op::Select | Op::Unary(Unary::Neg | Unary::Abs) | Op::Convert(Conversion::Bitcast), _) => false,
        (Op::Convert(Conversion::FloatToHalf), _) => bits & 0x7fff > 0x7c00,
        _ => ty.is_float() && eval::compare(Condition::Ne, ty, bits, bits),
    }
}

fn check(op: Op, types: &[Type], to: Type) {
    let (columns, mut random) = (cases(types), Random(2));
    let mut constants = vec![None];
    for (index, &ty) in types.iter().enumerate().filter(|_| types.len() > 1) {
        constants.extend([0, ty.all_ones(), random.pick(&edge_values(ty))].map(|bits| Some((index, bits))));
    }
    for jit in common::jits() {
        for (&constant, shape) in constants.iter().flat_map(|one| [(one, Shape::Varying), (one, Shape::Uniform)]) {
            let results = run(&jit, jit.preferred_lanes(), shape, types, &columns, |b, mut operands| {
                constant.inspect(|&(index, bits)| operands[index] = b.constant(types[index], bits));
                b.op(op, &operands, to)
            });
            for (case, actual) in results.into_iter().enumerate() {
                let mut operands: Vec<u64> = columns.iter().map(|column| column[case]).collect();
                constant.inspect(|&(index, bits)| operands[index] = bits);
                let expected = eval::lanewise(op, types[types.len() - 1], to, &operands);
                assert!(
                    actual == expected || is_nan(op, to, actual) && is_nan(op, to, expected),
                    "{op:?} of {shape:?} {types:?} {operands:x?} on {}, constant {constant:x?}: {actual:x}, not {expected:x}",
                    jit.backend(),
                );
            }
        }
    }
}

#[test]
fn unary() {
    use Unary::*;
    check(Op::Unary(Not), &[Bool], Bool);
    for op in [Not, Neg, Abs, LeadingZeros, TrailingZeros, CountOnes] {
        [I32, I64].into_iter().for_each(|ty| check(Op::Unary(op), &[ty], ty));
    }
    for op in [Neg, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven] {
        [F32, F64].into_iter().for_each(|ty| check(Op::Unary(op), &[ty], ty));
    }
    for selectors in [[3, 2, 1, 0], [1, ZERO_BYTE, 1, ZERO_BYTE]] {
        check(Op::Unary(Bytes(selectors)), &[I32], I32);
    }
}

#[test]
fn binary() {
    use Binary::*;
    let families: [(&[Binary], &[Type]); 4] = [
        (&[Add, Sub, Mul, Div, Min, Max], &[I32, I64, F32, F64]),
        (&[DivUnsigned, MulHigh, MulHighUnsigned, MinUnsigned, MaxUnsigned, Shl, Shr, ShrSigned], &[I32, I64]),
        (&[And, Or, Xor], &[Bool, I32, I64]),
        (&[PairAdd, PairSub, PairMul, PairMulHighUnsigned, PairMulQ15, PairDot], &[I32]),
    ];
    for (ops, types) in families {
        ops.iter().for_each(|&op| types.iter().for_each(|&ty| check(Op::Binary(op), &[ty; 2], ty)));
    }
}

#[test]
fn comparisons() {
    use Condition::*;
    for condition in [Eq, Ne, Lt, Le, LtUnsigned, LeUnsigned] {
        let types = if matches!(condition, LtUnsigned | LeUnsigned) { &[I32, I64][..] } else { &[I32, I64, F32, F64] };
        types.iter().for_each(|&ty| check(Op::Compare(condition), &[ty; 2], Bool));
    }
}

#[test]
fn conversions() {
    use Conversion::*;
    let mut all = vec![(SignExtend, I32, I64), (ZeroExtend, I32, I64), (Narrow, I64, I32)];
    all.extend([(FloatToFloat, F32, F64), (FloatToFloat, F64, F32), (HalfToFloat, I32, F32), (FloatToHalf, F32, I32)]);
    for (int, float) in [(I32, F32), (I32, F64), (I64, F32), (I64, F64)] {
        all.extend([(SignedToFloat, int, float), (FloatToSigned, float, int), (RoundToSigned, float, int)]);
        all.extend([(Bitcast, int, float), (Bitcast, float, int)].iter().filter(|_| int.bits() == float.bits()));
    }
    all.into_iter().for_each(|(conversion, from, to)| check(Op::Convert(conversion), &[from], to));
}

#[test]
fn unsigned_to_float() {
    for (from, to) in [(I64, F64), (I64, F32), (I32, F64), (I32, F32)] {
        check(Op::Convert(Conversion::UnsignedToFloat), &[from], to);
    }
}

#[test]
fn both_halves_of_a_word() {
    let words = cases(&[I32]);
    for jit in common::jits() {
        let actual = run(&jit, jit.preferred_lanes(), Shape::Varying, &[I32], &words, |b, x| {
            let [low, high] = [x[0], b.shr(x[0], 16)].map(|half| b.convert(Conversion::HalfToFloat, half, F32));
            b.canonical_nan(b.sub(low, high))
        });
        for (&word, actual) in words[0].iter().zip(actual) {
            let [low, high] = [word, word >> 16].map(|half| eval::convert(Conversion::HalfToFloat, I32, F32, half));
            let expected = eval::binary(Binary::Sub, F32, low, high);
            let expected = if f32::from_bits(expected as u32).is_nan() { 0x7fc0_0000 } else { expected };
            assert_eq!(actual, expected, "{word:x} on {}", jit.backend());
        }
    }
}

#[test]
fn words_trade_halves() {
    let traded = |b: &Builder, x, y| b.and(b.xor(x, y), 0xffff_0000u32);
    check_across(I32, |b, x, y| b.xor(x, traded(b, x, y)), |x, y, lane| x[lane] & 0xffff | y[lane] & 0xffff_0000);
    check_across(I32, |b, x, y| b.xor(y, traded(b, x, y)), |x, y, lane| y[lane] & 0xffff | x[lane] & 0xffff_0000);
}

#[test]
fn offsets_that_are_loaded_for_each_quad() {
    let compute = |b: &Builder, _, _| {
        let (start, quads) = (Address::field(b.param(0), 0), b.shl(b.and(b.lane(), !3), 3));
        let words = b.load_words(F32, 3, Address::field(b.param(1), 0).offset(quads).quad_uniform());
        b.load(I32, start.offset(b.bitcast(words[2], I32)).quad_contiguous())
    };
    let (data, offsets): (Vec<u64>, Vec<u64>) = (0..64).map(|at| (at * 0x2_0000_0002 + (1 << 32), at % 7 * 8)).unzip();
    for jit in common::jits() {
        let columns = [data.clone(), offsets.clone()];
        let actual = run(&jit, 64, Shape::Varying, &[I32, I32], &columns, |b, x| compute(b, x[0], x[1]));
        let expected = (0..64).map(|lane| offsets[lane / 4 * 4 + 1] / 4 + lane as u64 % 4);
        assert_eq!(actual, expected.collect::<Vec<_>>(), "{}", jit.backend());
    }
}

#[test]
fn division_by_constants() {
    for (jit, ty) in common::jits().iter().flat_map(|jit| [(jit, I32), (jit, F32), (jit, F64)]) {
        let (dividends, largest_power) = (cases(&[ty]), if ty == F64 { 0x7fe << 52 } else { 0x7f00_0000 });
        for divisor in edge_values(ty).into_iter().chain([largest_power]) {
            let actual = run(jit, 16, Shape::Varying, &[ty], &dividends, |b, x| b.div(x[0], b.constant(ty, divisor)));
            for (&x, actual) in dividends[0].iter().zip(actual) {
                let (op, expected) = (Op::Binary(Binary::Div), eval::binary(Binary::Div, ty, x, divisor));
                let is_right = actual == expected || is_nan(op, ty, actual) && is_nan(op, ty, expected);
                assert!(is_right, "{x:x} / {divisor:x} on {}", jit.backend());
            }
        }
    }
}

#[test]
fn three_operands() {
    [F32, F64].into_iter().for_each(|ty| check(Op::Fma, &[ty; 3], ty));
    [Bool, I32, I64, F32, F64].into_iter().for_each(|ty| check(Op::Select, &[Bool, ty, ty], ty));
}

/// Checks `compute` of a random value and a random `I32` against `expect` of their lanes, at every lane count.
fn check_across(
    ty: Type,
    compute: impl Fn(&Builder, Value, Value) -> Value,
    expect: impl Fn(&[u64], &[u64], usize) -> u64,
) {
    let mut random = Random(3);
    let mut columns = [ty, I32].map(|ty| (0..512).map(|_| random.bits() & ty.all_ones()).collect::<Vec<_>>());
    columns[0][..64].fill(0);
    columns[0][64..192].fill(1);
    columns[0][190] = 0;
    for (jit, lanes) in common::jits().iter().flat_map(|jit| [8, 16, 32, 64].map(|lanes| (jit, lanes))) {
        let actual = run(jit, lanes as u32, Shape::Varying, &[ty, I32], &columns, |b, x| compute(b, x[0], x[1]));
        let expected = (0..512).map(|at| {
            let [x, y] = columns.each_ref().map(|column| &column[at / lanes * lanes..][..lanes]);
            expect(x, y, at % lanes)
        });
        assert_eq!(actual, expected.collect::<Vec<_>>(), "{lanes} lanes of {ty:?} on {}", jit.backend());
    }
}

#[test]
fn moves_between_lanes() {
    for ty in [I32, F32, I64, F64] {
        for from in [[1u8, 0, 3, 2], [2, 2, 0, 1]] {
            check_across(
                ty,
                |b, x, _| b.quad_swizzle(x, from),
                |x, _, lane| x[lane & !3 | usize::from(from[lane & 3])],
            );
        }
        for chosen in [0, 1, 2, 7, 13, 62] {
            check_across(ty, |b, x, _| b.extract(x, chosen as u32), |x, _, _| x[chosen % x.len()]);
        }
        check_across(ty, |b, x, y| b.extract(x, b.extract(y, 3)), |x, y, _| x[y[3] as usize % x.len()]);
    }
    for ty in [I32, F32] {
        check_across(ty, |b, x, y| b.permute(x, y), |x, y, lane| x[y[lane] as usize % x.len()]);
        check_across(ty, |b, x, y| b.permute(x, b.extract(y, 3)), |x, y, _| x[y[3] as usize % x.len()]);
        check_across(ty, |b, x, _| b.permute(x, b.xor(b.lane(), 13)), |x, _, lane| x[(lane ^ 13) % x.len()]);
    }
}

#[test]
fn masks_and_bits() {
    check_across(Bool, |b, x, _| b.ballot(x), |x, _, _| x.iter().rev().fold(0, |bits, bit| bits << 1 | bit));
    check_across(Bool, |b, x, _| b.any(x), |x, _, _| x.contains(&1).into());
    check_across(Bool, |b, x, _| b.any(b.not(x)), |x, _, _| x.contains(&0).into());
    check_across(I64, |b, x, _| b.lanes_from_bits(b.extract(x, 5)), |x, _, lane| x[5] >> lane & 1);
}
