//! The IR has nothing in it that the shader does not need.

use softlane_ir::{Function, Op, Statement, UNBOUNDED, walk};
use softlane_shader::Stage;

use crate::harness::{kernel, mapping, shader};

fn build(declarations: &str, body: &str) -> Function {
    kernel(&shader(&mapping(16, declarations, body), Stage::Compute).unwrap(), 16, 2).unwrap()
}

fn count(function: &Function, matches: impl Fn(&Statement) -> bool) -> usize {
    let mut count = 0;
    walk(&function.body, &mut |statement| count += usize::from(matches(statement)));
    count
}

fn loops(function: &Function) -> usize {
    count(function, |statement| matches!(statement, Statement::Loop(..)))
}

fn has_locals_in_memory(function: &Function) -> bool {
    function.scratch_size > build("", "return x;").scratch_size
}

#[test]
fn short_loops_unroll_and_keep_arrays_in_registers() {
    let body = "uint a[12], r = 0; for (int j = 0; j < 12; j++) a[j] = x >> j; for (int j = 11; j > 0; j /= 2) r ^= a[j]; return r;";
    let function = build("", body);
    assert_eq!((loops(&function), has_locals_in_memory(&function)), (0, false));
    assert_eq!(loops(&build("", "uint r = y; for (int j = 0; j < 1000; j++) r = r * x + 1; return r;")), 1);
}

#[test]
fn only_large_computed_arrays_need_memory() {
    let table = "const uint T[10] = uint[](3, 1, 4, 1, 5, 9, 2, 6, 5, 3);";
    assert!(!has_locals_in_memory(&build(table, "uint r = 0; for (uint j = 0; j < y; j++) r += T[x + j]; return r;")));
    assert!(!has_locals_in_memory(&build("", "uint a[4]; a[x] = y; return a[y];")));
    assert!(has_locals_in_memory(&build("", "uint a[40]; a[x] = y; return a[y];")));
}

#[test]
fn shared_accesses_that_must_fit_are_not_checked() {
    let checked_stores = |index: &str| {
        let function =
            build("shared uint s[32];", &format!("uint k = {index}; for (uint j = 0; j < y; j++) s[k] = j; return 0;"));
        count(&function, |statement| match statement {
            Statement::Inst(inst) if matches!(function.insts[*inst].op, Op::Store(_)) => {
                function.constant(function.insts[*inst].args[2]).is_some_and(|size| size != u64::from(UNBOUNDED))
            }
            _ => false,
        })
    };
    assert_eq!(["2 * i + 1", "x & 31", "clamp(int(x), 0, 31)", "x % 30"].map(checked_stores), [0; 4]);
    assert_eq!(["2 * i + 2", "x", "min(int(x), 31)"].map(checked_stores), [1; 3]);
}
