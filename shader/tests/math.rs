//! Sweeps of the maths functions against `f64`. Each bound is Vulkan's or tighter.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use softlane_ir::{Address, Builder, Type, Value};
use softlane_jit::{Backend, Jit, Scratch};
use softlane_shader::math;

const INFINITY: f32 = f32::INFINITY;
const POINTS: u32 = 1 << 15;

type Unary = fn(&Builder, Value) -> Value;

/// Runs `function` on each pair, on every back end, and checks that they agree.
fn run(inputs: &[[f32; 2]], function: impl Fn(&Builder, Value, Value) -> Value) -> Vec<f32> {
    let results = Backend::ALL.into_iter().filter_map(|backend| Jit::new(backend).ok()).map(|jit| {
        let b = Builder::new("sweep", jit.preferred_lanes());
        b.for_range(0, inputs.len() as u32, b.lanes(), |first| {
            let index = b.add(first, b.lane());
            let element = |param, size: u32| {
                Address::new(b.param(param)).offset(b.mul(index, size)).within(b.value(inputs.len() as u32 * size))
            };
            let pair = b.load_words(Type::F32, 2, element(0, 8));
            b.store(element(1, 4), b.canonical_nan(b.mul(function(&b, pair[0], pair[1]), 1.0)));
        });
        let (inputs, mut outputs) = ([inputs, &[[0.0; 2]; 2]].concat(), vec![0u32; inputs.len() + 4]);
        let params = [inputs.as_ptr() as u64, outputs.as_mut_ptr() as u64, 0, 0];
        // SAFETY: the accesses are within the two vectors, each of which has 16 bytes to spare.
        unsafe { jit.compile(b.finish()).unwrap().call(params, &mut Scratch::default()) };
        outputs
    });
    let results: Vec<_> = results.collect();
    assert!(results.iter().all(|result| *result == results[0]), "the back ends differ");
    results[0][..inputs.len()].iter().copied().map(f32::from_bits).collect()
}

fn run_unary(inputs: &[f32], function: Unary) -> Vec<f32> {
    run(&inputs.iter().map(|&x| [x, 0.0]).collect::<Vec<_>>(), |b, x, _| function(b, x))
}

/// Points spread evenly over the values from `low` to `high`, and as many spread over their exponents.
fn sweep(low: f32, high: f32) -> Vec<f32> {
    let even = (0..=POINTS).map(|step| low as f64 + (high as f64 - low as f64) * step as f64 / POINTS as f64);
    let scattered = (0..POINTS).map(|step| f32::from_bits(step.wrapping_mul(0x9e37_79b9)));
    let usable = |x: &f32| (low..=high).contains(x) && !x.is_subnormal();
    even.map(|x| x as f32).chain(scattered).filter(usable).collect()
}

fn ulp(x: f64) -> f64 {
    let size = (x.abs() as f32).max(f32::MIN_POSITIVE);
    f64::from(size) - f64::from(size.next_down())
}

/// `bound` takes the argument and the exact result.
#[track_caller]
fn check(function: Unary, exact: fn(f64) -> f64, [low, high]: [f32; 2], bound: impl Fn(f64, f64) -> f64) {
    let inputs = sweep(low, high);
    for (&x, actual) in inputs.iter().zip(run_unary(&inputs, function)) {
        let expected = exact(x.into());
        assert!((f64::from(actual) - expected).abs() <= bound(x.into(), expected), "at {x}: {actual}, not {expected}");
    }
}

#[track_caller]
fn check_exact(function: Unary, cases: &[(f32, f32)]) {
    let inputs: Vec<f32> = cases.iter().map(|case| case.0).collect();
    for (&(x, expected), actual) in cases.iter().zip(run_unary(&inputs, function)) {
        assert!(actual == expected || (actual.is_nan() && expected.is_nan()), "at {x}: {actual}, not {expected}");
    }
}

fn ulps(count: f64) -> impl Fn(f64, f64) -> f64 {
    move |_, exact| count * ulp(exact)
}

#[test]
fn sines_and_cosines() {
    check(math::sin, f64::sin, [-1e4, 1e4], |_, _| 2.5e-7);
    check(math::cos, f64::cos, [-1e4, 1e4], |_, _| 2.5e-7);
    check(math::sin, f64::sin, [-PI, PI], ulps(3.0));
    check(math::sin, f64::sin, [-1e6, 1e6], |_, _| 1e-5);
    check(math::tan, f64::tan, [-100.0, 100.0], |_, exact| 4e-7 * (1.0 + exact * exact));
    check_exact(math::sin, &[(0.0, 0.0), (FRAC_PI_2, 1.0), (-FRAC_PI_2, -1.0), (f32::NAN, f32::NAN)]);
    check_exact(math::cos, &[(0.0, 1.0), (PI, -1.0), (2.0 * PI, 1.0), (f32::NAN, f32::NAN)]);
    for function in [math::sin, math::cos] {
        assert!(run_unary(&sweep(f32::MIN, f32::MAX), function).iter().all(|result| result.abs() <= 1.0));
    }
}

#[test]
fn inverse_circular_functions() {
    check(math::asin, f64::asin, [-1.0, 1.0], ulps(8.0));
    check(math::acos, f64::acos, [-1.0, 1.0], ulps(8.0));
    check(math::atan, f64::atan, [-8.0, 8.0], ulps(4.0));
    check(math::atan, f64::atan, [f32::MIN, f32::MAX], ulps(4.0));
    check_exact(math::asin, &[(0.0, 0.0), (1.0, FRAC_PI_2), (2.0, f32::NAN)]);
    check_exact(math::acos, &[(1.0, 0.0), (0.0, FRAC_PI_2), (-1.0, PI)]);
    check_exact(math::atan, &[(0.0, 0.0), (-INFINITY, -FRAC_PI_2), (f32::NAN, f32::NAN)]);

    let points: Vec<_> = sweep(-PI, PI).iter().map(|angle| [angle.sin() * 37.0, angle.cos() * 37.0]).collect();
    for (&[y, x], actual) in points.iter().zip(run(&points, math::atan2)) {
        let expected = f64::from(y).atan2(x.into());
        assert!((f64::from(actual) - expected).abs() <= 5.0 * ulp(expected), "at {y}, {x}: {actual}");
    }
    let edges = run(&[[0.0, 0.0], [0.0, -1.0], [-1.0, 0.0], [1.0, INFINITY], [INFINITY; 2]], math::atan2);
    assert_eq!(edges[..4], [0.0, PI, -FRAC_PI_2, 0.0]);
    assert!((edges[4] - FRAC_PI_4).abs() < 2e-7);
}

#[test]
fn exponentials() {
    for range in [[-2.0, 2.0], [-126.0, 127.99]] {
        check(math::exp2, f64::exp2, range, ulps(3.0));
    }
    for range in [[-2.0, 2.0], [-87.0, 88.7]] {
        check(math::exp, f64::exp, range, |x, exact| (3.0 + 2.0 * x.abs()) * ulp(exact));
    }
    check_exact(math::exp2, &(-126..128).map(|n| (n as f32, 2f64.powi(n) as f32)).collect::<Vec<_>>());
    check_exact(math::exp2, &[(-INFINITY, 0.0), (-126.5, 0.0), (128.0, INFINITY), (INFINITY, INFINITY)]);
    check_exact(math::exp, &[(0.0, 1.0), (-1e30, 0.0), (1e30, INFINITY), (f32::NAN, f32::NAN)]);
}

#[test]
fn logarithms() {
    let bound = |x: f64, exact: f64| if (0.5..=2.0).contains(&x) { 2e-7 } else { 3.0 * ulp(exact) };
    for range in [[0.1, 5.0], [f32::MIN_POSITIVE, f32::MAX]] {
        check(math::log2, f64::log2, range, bound);
        check(math::log, f64::ln, range, bound);
    }
    check_exact(math::log2, &(-126..128).map(|n| (2f64.powi(n) as f32, n as f32)).collect::<Vec<_>>());
    check_exact(math::log, &[(0.0, -INFINITY), (-0.0, -INFINITY), (1.0, 0.0), (INFINITY, INFINITY)]);
    check_exact(math::log, &[(-1.0, f32::NAN), (f32::NAN, f32::NAN)]);
}

#[test]
fn powers() {
    for y in [0.0, 1.0, 2.0, 5.0, 0.5, 2.5, -1.0, -1.5, 2.2, 1.0 / 2.2, 32.0, 255.0] {
        let points: Vec<_> = sweep(1e-3, 4.0).into_iter().step_by(16).map(|x| [x, y]).collect();
        for results in [run(&points, math::pow), run(&points, |b, x, _| math::pow(b, x, b.value(y)))] {
            for (&[x, _], actual) in points.iter().zip(results) {
                let (expected, exponent) = (f64::from(x).powf(y.into()), f64::from(y * x.log2()));
                let bound = 2e-7 * (2.0 + exponent.abs() + f64::from(y.abs())) * expected;
                let is_close = (f64::from(actual) - expected).abs() <= bound;
                assert!(is_close || exponent.abs() > 125.0, "{x} to the {y}: {actual}, not {expected}");
            }
        }
    }
    let cases = [[0.0, 0.01], [0.0, 0.0], [0.0, -1.0], [1.0, 77.7], [3.3, 0.0], [2.0, 10.0], [16.0, 0.25]];
    assert_eq!(run(&cases, math::pow), [0.0, 1.0, INFINITY, 1.0, 1.0, 1024.0, 2.0]);
    check_exact(|b, x| math::pow(b, x, b.value(2.0)), &[(3.0, 9.0), (-3.0, 9.0)]);
}

#[test]
fn hyperbolic_functions() {
    let bound = |_, exact: f64| 2e-6 * exact.abs() * (1.0 + exact.abs().max(1.0).ln() / 10.0);
    for range in [[-1.0, 1.0], [-89.0, 89.0]] {
        check(math::sinh, f64::sinh, range, bound);
        check(math::cosh, f64::cosh, range, bound);
        check(math::tanh, f64::tanh, range, bound);
    }
    check(math::asinh, f64::asinh, [-4.0, 4.0], bound);
    check(math::asinh, f64::asinh, [-1e38, 1e38], bound);
    check(math::acosh, f64::acosh, [1.0, 4.0], |_, _| 5e-7);
    check(math::acosh, f64::acosh, [2.0, 1e38], bound);
    check(math::atanh, f64::atanh, [-0.9999, 0.9999], bound);
    check_exact(math::cosh, &[(0.0, 1.0), (-INFINITY, INFINITY)]);
    check_exact(math::tanh, &[(0.0, 0.0), (200.0, 1.0), (-INFINITY, -1.0)]);
    check_exact(math::atanh, &[(0.0, 0.0), (-1.0, -INFINITY)]);
}

#[test]
fn inverse_square_roots() {
    for range in [[1.0, 4.0], [f32::MIN_POSITIVE, f32::MAX]] {
        check(math::inverse_sqrt, |x| x.powf(-0.5), range, ulps(1.5));
    }
    let powers_of_four: Vec<_> = (-63..64).map(|n| (4f64.powi(n) as f32, 2f32.powi(-n))).collect();
    check_exact(math::inverse_sqrt, &powers_of_four);
    check_exact(math::inverse_sqrt, &[(0.0, INFINITY), (INFINITY, 0.0), (f32::NAN, f32::NAN)]);
}

#[test]
fn significands_and_exponents() {
    let inputs = sweep(f32::MIN, f32::MAX);
    let significands = run_unary(&inputs, |b, x| math::frexp(b, x).0);
    let exponents = run_unary(&inputs, |b, x| b.to_float(math::frexp(b, x).1));
    for ((&x, &significand), &exponent) in inputs.iter().zip(&significands).zip(&exponents) {
        assert!((0.5..1.0).contains(&significand.abs()) || (x, exponent) == (0.0, 0.0), "at {x}");
        assert_eq!(f64::from(significand) * f64::from(exponent).exp2(), f64::from(x));
    }
    let ldexp = |b: &Builder, x, exponent| math::ldexp(b, x, b.to_int(exponent));
    assert_eq!(run(&significands.into_iter().zip(exponents).map(Into::into).collect::<Vec<_>>(), ldexp), inputs);
    let extremes = [[f32::MIN_POSITIVE, 253.0], [f32::MAX, -1e9], [1.0, 1e9], [0.0, 1e9]];
    assert_eq!(run(&extremes, ldexp), [2f32.powi(127), 0.0, INFINITY, 0.0]);
}

#[test]
fn doubles() {
    let b = &Builder::new("folded", 8);
    let double = |x: f64| b.constant(Type::F64, x.to_bits());
    let (significand, exponent) = math::frexp(b, double(-0.75 * 2f64.powi(700)));
    assert_eq!((significand, exponent), (double(-0.75), b.value(700)));
    assert_eq!(math::frexp(b, double(0.0)), (double(0.0), b.value(0)));
    assert_eq!(math::ldexp(b, double(2f64.powi(1000)), b.value(-2000)), double(2f64.powi(-1000)));
    assert_eq!(math::inverse_sqrt(b, double(7.0)), double(1.0 / 7f64.sqrt()));
}
