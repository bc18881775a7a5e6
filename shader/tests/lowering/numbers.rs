//! Arithmetic, conversions and GLSL.std.450, at each width.

use half::f16;

use crate::harness::{all_pairs, check, map};

const INTEGERS: [u32; 12] = [0, 1, 2, 7, 100, 0x80, 0x7fff, 0x8001, 0x1234_5678, 0x8000_0000, 0xffff_fff9, u32::MAX];
const FLOATS: [f32; 9] = [0.0, 0.3, 1.0, -1.5, 2.5, -7.25, 100.125, 0.001, 3000.0];

#[track_caller]
fn integers(expression: &str, expected: impl Fn(u32, u32) -> u32) {
    check(&all_pairs(&INTEGERS), "", &format!("uint t, u; return uint({expression});"), expected);
}

fn float_pairs() -> Vec<[u32; 2]> {
    all_pairs(&FLOATS.map(f32::to_bits))
}

const AS_FLOATS: &str = "float a = uintBitsToFloat(x), b = uintBitsToFloat(y), t; int e;";

#[track_caller]
fn exact(expression: &str, expected: impl Fn(f32, f32) -> u32) {
    let body = format!("{AS_FLOATS} return uint({expression});");
    check(&float_pairs(), "", &body, |x, y| expected(f32::from_bits(x), f32::from_bits(y)));
}

#[track_caller]
fn close(expression: &str, expected: impl Fn(f64, f64) -> f64) {
    let results = map(&float_pairs(), "", &format!("{AS_FLOATS} return floatBitsToUint(float({expression}));"));
    for (pair, actual) in float_pairs().into_iter().zip(results) {
        let [a, b, actual] = [pair[0], pair[1], actual].map(|bits| f64::from(f32::from_bits(bits)));
        let expected = expected(a, b);
        assert!(
            (actual - expected).abs() <= 1e-5 * expected.abs().max(1.0),
            "{expression} of {a}, {b}: {actual}, not {expected}"
        );
    }
}

#[test]
fn division() {
    integers("x / y", |x, y| x.checked_div(y).unwrap_or(0));
    integers("x % 7u + x % 8u + x / 10u", |x, _| x % 7 + x % 8 + x / 10);
    integers("int(x) / 7 ^ int(x) / 8 ^ int(x) / -3", |x, _| {
        ((x as i32 / 7) ^ (x as i32 / 8) ^ (x as i32 / -3)) as u32
    });
    integers("int(x) % 8 + 16 * (int(x) % 5)", |x, _| {
        ((x as i32).rem_euclid(8) + 16 * (x as i32).rem_euclid(5)) as u32
    });
    integers("int(x) % -5", |x, _| -(-i64::from(x as i32)).rem_euclid(5) as u32);
}

#[test]
fn bits() {
    integers("bitfieldReverse(x)", |x, _| x.reverse_bits());
    integers("findLSB(x)", |x, _| if x == 0 { u32::MAX } else { x.trailing_zeros() });
    integers("findMSB(x)", |x, _| x.checked_ilog2().unwrap_or(u32::MAX));
    integers("findMSB(int(x))", |x, _| (x as i32).max(!x as i32).checked_ilog2().unwrap_or(u32::MAX));
    integers("bitfieldExtract(x, 0, int(y % 33u))", |x, y| x & ((1u64 << (y % 33)) - 1) as u32);
    integers("bitfieldExtract(int(x), 3, int(y % 9u))", |x, y| match y % 9 {
        0 => 0,
        count => ((x << (29 - count)) as i32 >> (32 - count)) as u32,
    });
    integers("bitfieldInsert(x, y, 4, 8) ^ bitfieldInsert(x, y, 0, 32) ^ bitfieldInsert(x, y, 32, 0)", |x, y| {
        (x & !0xff0 | (y & 0xff) << 4) ^ y ^ x
    });
}

#[test]
fn carries_and_high_products() {
    integers("(uaddCarry(x, y, t), usubBorrow(x, y, u), t + 2u * u)", |x, y| {
        u32::from(x.checked_add(y).is_none()) + 2 * u32::from(x < y)
    });
    integers("(umulExtended(x, y, t, u), t)", |x, y| ((u64::from(x) * u64::from(y)) >> 32) as u32);
    let body = "int high, low; imulExtended(int(x), int(y), high, low); return high;";
    check(&all_pairs(&INTEGERS), "", body, |x, y| ((i64::from(x as i32) * i64::from(y as i32)) >> 32) as u32);
}

#[test]
fn narrow_integers_wrap_and_keep_their_sign() {
    integers("uint8_t(x) * uint8_t(y)", |x, y| (x as u8).wrapping_mul(y as u8).into());
    integers("int8_t(x) < int8_t(y)", |x, y| ((x as i8) < y as i8).into());
    integers("int(int16_t(x) >> int16_t(y & 15u))", |x, y| (x as i16 >> (y & 15)) as u32);
    integers("int(int16_t(x) / int16_t(y | 2u))", |x, y| (x as i16).wrapping_div(y as i16 | 2) as u32);
    integers("int(max(abs(int8_t(x)), -int8_t(y)))", |x, y| {
        (x as i8).wrapping_abs().max((y as i8).wrapping_neg()) as u32
    });
    integers("pack32(unpack8(x).wzyx)", |x, _| x.swap_bytes());
}

#[test]
fn wide_integers() {
    let wide = |x: u32, y: u32| u64::from(y) << 32 | u64::from(x);
    integers("pack64(uvec2(x, y)) * 0x100000003ul >> 24", |x, y| (wide(x, y).wrapping_mul(0x1_0000_0003) >> 24) as u32);
    integers("pack64(ivec2(x, y)) / -1000l >> 8", |x, y| ((wide(x, y) as i64 / -1000) >> 8) as u32);
    integers("pack64(uvec2(x, y)) % (uint64_t(x) + 1ul)", |x, y| (wide(x, y) % (u64::from(x) + 1)) as u32);
    integers("floatBitsToUint(float(pack64(uvec2(x, y))))", |x, y| (wide(x, y) as f32).to_bits());
    integers("uint64_t(double(pack64(uvec2(0, y)))) >> 32", |_, y| y);
}

#[test]
fn conversions() {
    integers("floatBitsToUint(float(x))", |x, _| (x as f32).to_bits());
    integers("uint(float(x & 0xffffff00u))", |x, _| x & 0xffff_ff00);
    integers("uint(double(x))", |x, _| x);
    exact("int(a)", |a, _| a as i32 as u32);
    exact("packHalf2x16(vec2(a, b))", |a, b| {
        u32::from(f16::from_f32(a).to_bits()) | u32::from(f16::from_f32(b).to_bits()) << 16
    });
    exact("packSnorm4x8(vec4(a, 0, 0, -1))", |a, _| {
        u32::from((a.clamp(-1.0, 1.0) * 127.0).round_ties_even() as i8 as u8) | 0x81 << 24
    });
    integers("packUnorm2x16(unpackUnorm2x16(x))", |x, _| x);
    integers("floatBitsToUint(unpackSnorm4x8(x).x)", |x, _| (f32::from(x as i8) / 127.0).max(-1.0).to_bits());
}

#[test]
fn halves_round_after_each_step() {
    exact("floatBitsToUint(float(pow(float16_t(abs(a) + 1e6), 0.01hf)))", |_, _| f32::INFINITY.to_bits());
    exact("floatBitsToUint(float(float16_t(a) * 0.3hf + float16_t(b)))", |a, b| {
        let third = f16::from_bits(0x34cc);
        (f16::from_f32(a) * third + f16::from_f32(b)).to_f32().to_bits()
    });
}

#[test]
fn a_product_fuses_only_within_an_expression_that_allows_it() {
    let (pairs, of) = (float_pairs(), f32::from_bits);
    let unfused = |x, y| (of(x) * of(y) + 0.1).to_bits();
    exact("floatBitsToUint(a * b + 0.1)", |a, b| a.mul_add(b, 0.1).to_bits());
    exact("floatBitsToUint(0.1 - a * b)", |a, b| a.mul_add(-b, 0.1).to_bits());
    exact("a * b - b * a == 0.0", |_, _| 1);
    check(&pairs, "", &format!("{AS_FLOATS} precise float r = a * b + 0.1; return floatBitsToUint(r);"), unfused);
    check(&pairs, "", &format!("{AS_FLOATS} t = a * b; return floatBitsToUint(t + 0.1);"), unfused);
}

#[test]
fn only_shared_or_unround_divisors_become_reciprocals() {
    exact("floatBitsToUint(a / 41.0)", |a, _| (a / 41.0).to_bits());
    exact("floatBitsToUint((vec2(a, 1) / (b + 9.0)).x)", |a, b| (a / (b + 9.0)).to_bits());
    exact("floatBitsToUint((vec3(a, 1, 2) / (b + 9.0)).x)", |a, b| (a * (b + 9.0).recip()).to_bits());
    exact("floatBitsToUint(a / 2.2)", |a, _| (a * 2.2f32.recip()).to_bits());
}

#[test]
fn a_computed_nan_has_fixed_bits() {
    exact("floatBitsToUint(sqrt(-1.0 - abs(a)))", |_, _| 0x7fc0_0000);
    integers("floatBitsToUint(uintBitsToFloat(x))", |x, _| x);
}

#[test]
fn common_functions() {
    close("mod(a, 2.0) + fract(b)", |a, b| a.rem_euclid(2.0) + b - b.floor());
    close("mix(a, b, 0.25) + step(a, b) + sign(a)", |a, b| {
        0.75 * a + 0.25 * b + f64::from(b >= a) + f64::from(a > 0.0) - f64::from(a < 0.0)
    });
    close("smoothstep(-2.0, 3.0, a)", |a, _| {
        ((a + 2.0) / 5.0).clamp(0.0, 1.0).powi(2) * (3.0 - 2.0 * ((a + 2.0) / 5.0).clamp(0.0, 1.0))
    });
    close("modf(a, t) + 10.0 * t", |a, _| a.fract() + 10.0 * a.trunc());
    close("(t = frexp(a, e), ldexp(t, e + 1))", |a, _| 2.0 * a);
    close("degrees(radians(a)) + double(b) / 3.0lf", |a, b| a + b / 3.0);
}

#[test]
fn geometric_functions() {
    close("distance(vec3(a, 1, 2), vec3(0, b, 0))", |a, b| (a * a + (1.0 - b).powi(2) + 4.0).sqrt());
    close("normalize(vec2(a, 1)).x", |a, _| a / a.hypot(1.0));
    close("dot(cross(vec3(a, 1, 0), vec3(0, b, 2)), vec3(1, 2, 3))", |a, b| 2.0 - 4.0 * a + 3.0 * a * b);
    close("reflect(vec2(a, b), vec2(0, 1)).y + faceforward(1.0, a, b)", |a, b| {
        -b + if a * b < 0.0 { 1.0 } else { -1.0 }
    });
    close("refract(vec2(0.6, -0.8), vec2(0, 1), abs(a)).y", |a, _| -(1.0 - 0.36 * a * a).max(0.0).sqrt());
}

#[test]
fn matrices() {
    let matrix = "mat2x3(a, 1, 2, 3, b, 5)";
    close(&format!("({matrix} * vec2(2, 3)).y"), |_, b| 2.0 + 3.0 * b);
    close(&format!("(vec3(1, 2, 3) * {matrix}).y"), |_, b| 18.0 + 2.0 * b);
    close(&format!("(transpose({matrix}) * {matrix})[1][0]"), |a, b| 3.0 * a + b + 10.0);
    close("outerProduct(vec3(1, 2, a), vec2(3, b))[1][2]", |a, b| a * b);
    let square = "mat4(2, 0, 1, fract(a), 1, 3, 0, 0, 0, 1, 4, 1, fract(b), 0, 2, 5)";
    close(&format!("dot(inverse({square}) * {square} * vec4(1, 2, 3, 4), vec4(1, 10, 100, 1000))"), |_, _| 4321.0);
    close("determinant(mat3(a, 0, 1, 2, 1, 0, 0, 3, 2))", |a, _| 2.0 * a + 6.0);
}
