//! `softlane run --check`, on whole scripts.

use std::process::Command;

use crate::harness::assert_says;

/// The exit status, the standard output and the standard error.
pub fn softlane(arguments: &[&str], environment: &[(&str, &str)]) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_softlane"));
    let output = command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(arguments)
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// The header of each script says what its message must hold.
#[test]
fn the_seven_mistakes_get_their_messages() {
    let cases: [(&str, &[&str]); 7] = [
        (
            "barrier_in_divergent_flow",
            &[".amber:19", "workgroup (0, 0, 0)", "0..31 but not by 32..63", "first iteration (step = 32)"],
        ),
        (
            "endless_loop",
            &[
                "while (n != 0u)",
                "in `main`",
                "global invocation (2, 0, 0)",
                "time-out of 2 s",
                "n = 7 from `data.values[2]` (set 0, binding 0, byte offset 8, bound size 16)",
            ],
        ),
        (
            "fragment_input_not_fed",
            &[
                "fragment input `tint` (vec4, Location 2, Components 0..3) has no matching vertex output",
                "`tint` (vec4, Location 1, Components 0..3) is unconsumed",
                "creation of a pipeline",
            ],
        ),
        (
            "inner_array_overflow_inside_buffer",
            &[
                "write of `scene.lights[0].weights[4]`: index 4 into an array of 4",
                "set 0, binding 0",
                "bound size 40 bytes",
                "byte offset 16 is `scene.lights[0].radius`",
                "invocation (1, 0, 0), `scene.lights[1].weights[4]`",
                "byte offset 36",
            ],
        ),
        (
            "missing_barrier",
            &[
                "`tile[63]`",
                "bytes 252..255; size 256 bytes",
                "workgroup (0, 0, 0)",
                "64 times",
                "read by local invocation (0, 0, 0) and written by (63, 0, 0), with no barrier between",
            ],
        ),
        (
            "off_by_one_past_runtime_array",
            &[
                "read of `src.values[10]`",
                "set 0, binding 0; bytes 44..47; bound size 44 bytes",
                "10 elements",
                "write of `dst.values[10]`",
                "set 0, binding 1; bytes 40..43; bound size 40 bytes",
                "global invocation (10, 0, 0)",
            ],
        ),
        (
            "std430_data_for_std140_block",
            &[
                "read of `params.weights[2]`",
                "set 0, binding 1; bytes 32..35; bound size 32 bytes",
                "invocation (2, 0, 0)",
                "invocation (7, 0, 0)",
                "ArrayStride 16",
                "116 bytes",
                "dispatch 1 (script line 29)",
            ],
        ),
    ];
    for (name, parts) in cases {
        let path = format!("tests/checking/mistakes/{name}.amber");
        let timeout = if name == "endless_loop" { "2" } else { "" };
        let (status, out, errors) = softlane(&["run", "--check", &path], &[("SOFTLANE_TIMEOUT", timeout)]);
        assert_eq!(status, Some(1));
        assert_says(&out, &["FAIL"]);
        assert_says(&errors, parts);
        assert_eq!(errors.matches("error[").count(), if name.starts_with("off_by_one") { 2 } else { 1 }, "{errors}");
    }
}

#[test]
fn the_environment_and_the_flags_choose_the_level() {
    let run = |flags: &[&str], level| {
        let arguments = [&["run", "tests/checking/mistakes/off_by_one_past_runtime_array.amber"], flags].concat();
        softlane(&arguments, &[("SOFTLANE_CHECK", level)])
    };
    let statuses = [
        run(&[], ""),
        run(&[], "1"),
        run(&["--check=bounds"], "0"),
        run(&["--check=off"], "1"),
        run(&["--check=most"], ""),
    ];
    assert_eq!(statuses.map(|outcome| outcome.0.unwrap()), [0, 1, 1, 0, 2]);
    assert_says(&run(&[], "most").2, &["SOFTLANE_CHECK=most: expected `bounds`"]);
}

#[test]
fn findings_are_written_as_json() {
    let (folder, script) = (tempfile::tempdir().unwrap(), "tests/checking/mistakes/std430_data_for_std140_block.amber");
    let path = folder.path().join("findings.json");
    softlane(&["run", "--check", "--check-json", path.to_str().unwrap(), script], &[]);
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let finding = &json["findings"][0];
    let fields = ["kind", "path", "set", "binding", "bytes", "size", "count"].map(|name| finding[name].to_string());
    assert_eq!(fields, [r#""out-of-bounds""#, r#""params.weights[2]""#, "0", "1", "[32,35]", "32", "6"]);
    assert_eq!((&finding["source"]["file"], &finding["invocation"]["global"][0]), (&script.into(), &2.into()));
}

#[test]
fn the_driver_s_time_out_loses_one_device_and_the_suite_goes_on() {
    let scripts =
        ["endless_loop", "off_by_one_past_runtime_array"].map(|name| format!("tests/checking/mistakes/{name}.amber"));
    let (_, out, errors) = softlane(&["run", &scripts[0], &scripts[1]], &[("SOFTLANE_TIMEOUT", "1.5")]);
    assert_says(&out, &["1 passed, 1 failed"]);
    assert_says(&errors, &["the device is lost: timed out after 1.5 s"]);
}

#[test]
fn a_finding_fails_a_program_that_exec_runs() {
    let (folder, script) =
        (tempfile::tempdir().unwrap(), "tests/checking/mistakes/off_by_one_past_runtime_array.amber");
    let (path, program) =
        (folder.path().join("findings.json"), format!("\"$0\" run --driver \"$VK_DRIVER_FILES\" {script}"));
    let exec = |flags: &[&str]| {
        softlane(&[&["exec"], flags, &["--", "sh", "-c", &program, env!("CARGO_BIN_EXE_softlane")]].concat(), &[])
    };
    assert_eq!(exec(&[]).0, Some(0));
    let (status, out, errors) = exec(&["--check", "--check-json", path.to_str().unwrap()]);
    assert_eq!(status, Some(1));
    assert_says(&out, &["PASS"]);
    assert_says(&errors, &["read of `src.values[10]`", "2 findings"]);
    assert_says(&std::fs::read_to_string(path).unwrap(), &[r#""path": "dst.values[10]""#]);
}

/// The scripts' expectations and the reference images show that checking leaves its results alone.
#[test]
fn the_valid_cases_have_no_findings() {
    let pictures = ["tests/pictures", "--reference", "reference-images"];
    for arguments in [&["tests/cases"][..], &pictures, &[&pictures[..], &["--trace-pixel", "9999,0"]].concat()] {
        let (status, _, errors) = softlane(&[&["run", "--check"], arguments].concat(), &[]);
        assert_eq!((status, &errors[..]), (Some(0), ""));
    }
}
