//! Branches, loops, calls and specialization, with lanes that disagree.

use softlane_shader::{Module, Shader, Specialization, Stage};

use crate::harness::{assembly, check, compute, run, run_shader, small_pairs};

#[test]
fn a_switch_falls_through() {
    let body = "uint r = 0;
        switch (x) { case 1: r += 1; case 2: case 3: r += 10; if (y == 2) break; default: r += 100; case 5: r += 1000; }
        return r;";
    check(&small_pairs(), "", body, |x, y| match x {
        1..=3 => u32::from(x == 1) + 10 + if y == 2 { 0 } else { 1100 },
        5 => 1000,
        _ => 1100,
    });
}

#[test]
fn loops_break_continue_and_return_whether_unrolled_or_not() {
    for (limit, count) in [("3", 3), ("300", 300), ("pairs.length()", 49)] {
        let body = format!(
            "uint r = 0;
            for (uint j = 0; j < {limit}; j++) {{
                if (j == x) continue;
                uint k = 0;
                do {{ switch (k) {{ case 1: continue; case 4: if (j == y) return r + 7; }} r += j; }} while (++k < x);
                if (j > y + 1) break;
            }}
            return r;"
        );
        check(&small_pairs(), "", &body, |x, y| {
            let mut r = 0;
            for j in (0..count).filter(|&j| j != x) {
                for k in (0..x.max(1)).filter(|&k| k != 1) {
                    if k == 4 && j == y {
                        return r + 7;
                    }
                    r += j;
                }
                if j > y + 1 {
                    break;
                }
            }
            r
        });
    }
}

#[test]
fn a_loop_that_outlasts_its_forecast_goes_on() {
    let rewind = "uint j, back; void rewind() { if (j == 2 && back > 0) { back--; j = 0; } }";
    let body = "uint r = 0; back = x; for (j = 0; j < 3; j++) { r += j + 1; rewind(); } return r;";
    check(&small_pairs(), rewind, body, |x, _| 6 + 5 * x);
}

#[test]
fn calls_pass_pointers_and_locals_start_as_zero() {
    let functions = "uint calls = 5;
        uint take(inout uvec2 from, uint n) { uint unset; if (n == 9) unset = 1; calls++; if (n > from.y) return unset; from.y -= n; unset += n; return unset; }";
    let body = "uvec2 v = uvec2(0, x); uint r = 0; for (uint j = 0; j < y; j++) r += take(v, 2); return r + 10 * v.y + 100 * calls;";
    check(&small_pairs(), functions, body, |x, y| {
        let taken = 2 * y.min(x / 2);
        taken + 10 * (x - taken) + 100 * (5 + y)
    });
}

#[test]
fn results_leave_an_unrolled_loop_from_the_iteration_that_ends_it() {
    let body = "OpBranch %head
        %head = OpLabel
        %n = OpPhi %uint %c0 %entry %next %latch
        %a = OpPhi %uint %c1 %entry %b %latch
        %b = OpPhi %uint %c2 %entry %a %latch
        %square = OpIMul %uint %n %n
        %more = OpULessThan %bool %n %c4
        OpLoopMerge %done %latch None
        OpBranchConditional %more %test %done
        %test = OpLabel
        %found = OpIEqual %bool %n %i
        OpBranchConditional %found %done %latch
        %latch = OpLabel
        %next = OpIAdd %uint %n %c1
        OpBranch %head
        %done = OpLabel
        %sum = OpIAdd %uint %square %a
        OpStore %own %sum
        OpReturn";
    assert_eq!(run(&assembly("", "", body), [vec![0; 8]]), [[1, 3, 5, 11, 17, 17, 17, 17]]);
}

#[test]
fn branches_may_meet_before_their_merge_block() {
    let body = "%low = OpULessThan %bool %i %c3
        OpSelectionMerge %done None
        OpBranchConditional %low %left %right
        %left = OpLabel
        OpBranch %both
        %right = OpLabel
        OpBranch %both
        %both = OpLabel
        %side = OpPhi %uint %c1 %left %c2 %right
        %product = OpIMul %uint %side %i
        OpBranch %done
        %done = OpLabel
        OpStore %own %product
        OpReturn";
    assert_eq!(run(&assembly("", "", body), [vec![0; 8]]), [[0, 1, 2, 6, 8, 10, 12, 14]]);
}

#[test]
fn specialization_reaches_sizes_layouts_and_derived_constants() {
    let words = compute(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 1;
        layout(constant_id = 2) const bool NEGATE = false;
        const ivec2 PAIR = ivec2(N * 2, NEGATE ? -N : N);
        layout(binding = 0) buffer Data { int data[N + 1]; };
        void main() { data[gl_LocalInvocationIndex] = PAIR.yx.x * 100 + PAIR.x + data.length() * int(gl_WorkGroupSize.x); }",
    );
    let mut values = Specialization::default();
    [(0, 3u32), (1, 4), (2, 1)].iter().for_each(|(id, value)| values.set(*id, &value.to_le_bytes()));
    let shader = Shader::new(&Module::parse(&words).unwrap(), "main", Stage::Compute, &values).unwrap();
    let expected = (-400 + 8 + 15) as u32;
    assert_eq!(run_shader(&shader, [vec![0; 4]]), [[expected, expected, expected, 0]]);
}
