//! Barriers, divisions, loops and values that are no numbers.

use softlane::check::Checks;
use softlane::check::Kind::*;

use crate::command::softlane;
use crate::harness::{COVER, Compute, assert_says, compute, diagnose, draw, finds, is_clean};

#[test]
fn a_barrier_needs_the_whole_workgroup() {
    let sized = |size, body| Compute { size, groups: 3, ..compute("void wait() { barrier(); }", body) };
    finds(sized(8, "if (l < 3) barrier();"), DivergentBarrier, &["invocations 0..2 but not by 3..7"]);
    finds(
        sized(100, "if (i >= 290) return;\nbarrier();"),
        DivergentBarrier,
        &["workgroup (2, 0, 0)", "0..89 but not by 90..99"],
    );
    finds(sized(256, "if (l >= 128) barrier();"), DivergentBarrier, &["128..255 but not by 0..127"]);
    finds(
        sized(256, "if (l < 128) wait(); else wait();"),
        DivergentBarrier,
        &["0..127 but not by 128..255", "in `wait`"],
    );
    finds(
        sized(256, "for (uint k = 0; k < data.v[2]; k++) if (k == l / 128) barrier();"),
        DivergentBarrier,
        &["(k = 0)"],
    );
    finds(sized(64, "for (uint k = l; k < 200; k += 64) barrier();"), DivergentBarrier, &["iteration 4", "0..7 but"]);
    is_clean(sized(
        100,
        "if (gl_WorkGroupID.x == 1) return; for (uint k = 0; k < data.v[5]; k++) { if (l < k) data.v[i + 9] = k; wait(); }",
    ));
    is_clean(sized(1024, "barrier(); barrier();"));
}

#[test]
fn integer_division_by_zero_is_found() {
    finds(compute("", "data.v[i] = 100 / data.v[i];"), DivisionByZero, &["invocation (0, 0, 0)"]);
    finds(
        compute("", "data.v[i] = uint((ivec2(9) % ivec2(1, int(i) - 7)).x);"),
        DivisionByZero,
        &["invocation (7, 0, 0)"],
    );
    finds(compute("", "data.v[i] = uint(9ul / uint64_t(i ^ 3));"), DivisionByZero, &["invocation (3, 0, 0)"]);
    is_clean(compute("", "data.v[i] = (i == 0 ? 0 : 100 / i) + uint(1.0 / float(i));"));
}

#[test]
fn the_loop_that_outlasts_the_time_out_is_named() {
    let nested = "uint k = 1;\nwhile (k != 0) {\nfor (uint j = 0; j < data.v[3]; j++) k += 2;\n}";
    let fragment = "void main() { uint n = uint(gl_FragCoord.x == 3.5 && gl_FragCoord.y == 5.5);\nwhile (n % 2 != 0) n += 2;\ndata.v[0] = n; }";
    let scripts = [
        (compute("", nested).into(), ["while (k != 0)", "began with k = 1"]),
        (String::from(draw(&[("fragment", fragment)])), ["while (n % 2 != 0)", "pixel (3, 5)"]),
    ];
    for ((script, parts), backend) in scripts.into_iter().zip(["auto", "interpreter"]) {
        let file = tempfile::NamedTempFile::with_suffix(".amber").unwrap();
        std::fs::write(&file, script).unwrap();
        let arguments = ["run", "--check=bounds", "--backend", backend, file.path().to_str().unwrap()];
        let (_, _, errors) = softlane(&arguments, &[("SOFTLANE_TIMEOUT", "2")]);
        assert_eq!(errors.matches("error[timeout]").count(), 1, "{errors}");
        assert_says(&errors, &parts);
    }
}

#[test]
fn a_nan_is_a_finding_on_request() {
    let checks = Checks { nan: true, ..Checks::default() };
    let floats = "layout(binding = 0) buffer F { float f[]; };";
    let script = || compute(floats, "f[i] = sqrt(9.0 - float(i));");
    is_clean(script());
    assert_says(&diagnose(script(), checks).findings[0].to_string(), &["a NaN reaches `f[10]`", "54 times"]);

    let fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(0.0 / data.v[0]);
        color = vec4(1 / (gl_FragCoord.x - 2.5), 0, 0, 1);\nif (gl_FragCoord.y < 3) discard; }";
    let findings = diagnose(draw(&[("fragment", fragment)]), checks).findings;
    assert_eq!((findings.len(), findings[0].kind, findings[0].count), (1, NotFinite, 5));
    assert_says(&findings[0].to_string(), &["an infinity reaches `color`", "(inf, 0.0, 0.0, 1.0)", "pixel (2, 3)"]);
    let vertex = format!("void main() {{ {COVER} gl_Position.xy = normalize(gl_Position.xy + 1); }}");
    assert_says(
        &diagnose(draw(&[("vertex", &vertex)]), checks).findings[0].to_string(),
        &["`gl_Position.x`", "vertex 0"],
    );
}
