//! The assembler against `spirv-as`, which must be on the PATH.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use softlane_script::assemble;

/// The header word that names the tool.
const GENERATOR: usize = 2;

fn assert_same_as_spirv_as(text: &str, name: &str) {
    let mut command = Command::new("spirv-as");
    command.args(["--target-env", "spv1.4", "-", "-o", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("this test needs spirv-as (Debian: spirv-tools)");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "spirv-as rejects {name}");
    let mut expected: Vec<_> = output.stdout.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    expected[GENERATOR] = 0;

    let actual = assemble(text, "spv1.4".parse().unwrap()).unwrap_or_else(|error| panic!("{name}: {error:?}"));
    for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        assert_eq!(actual, expected, "word {index} of {name}");
    }
    assert_eq!(actual.len(), expected.len(), "the length of {name}");
}

#[test]
fn every_kind_of_operand_matches() {
    assert_same_as_spirv_as(include_str!("every_operand.spvasm"), "every_operand.spvasm");
}

/// Set `SOFTLANE_TEST_SCRIPTS` to check another folder of AmberScript.
#[test]
fn the_shaders_of_real_scripts_match() {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases");
    let checked = check_folder(Path::new(&env::var("SOFTLANE_TEST_SCRIPTS").unwrap_or(own.into())));
    println!("{checked} modules");
    assert!(checked > 0);
}

fn check_folder(folder: &Path) -> usize {
    let mut checked = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            checked += check_folder(&path);
        }
        let script = fs::read_to_string(&path).unwrap_or_default();
        let mut lines = script.lines().map(str::trim);
        while lines.any(|line| line.starts_with("SHADER ") && line.contains("SPIRV-ASM") && !line.contains("FILE")) {
            let module: Vec<_> = lines.by_ref().take_while(|line| !line.starts_with("END")).collect();
            assert_same_as_spirv_as(&module.join("\n"), &path.display().to_string());
            checked += 1;
        }
    }
    checked
}

#[test]
fn mistakes_are_reported_with_their_line() {
    for (text, line, message) in [
        ("OpCapability Shader\nOpCapability Shadre", 2, "unknown Capability `Shadre`"),
        ("\nOpName %a \"a\"\n", 2, "%a is never defined"),
        ("%a = OpTypeVoid\n%a = OpTypeBool", 2, "%a is defined twice"),
        ("%a = OpTypeInt 8 0\n%b = OpConstant %a 256", 2, "`256` is no unsigned integer of 8 bits"),
        ("%a = OpTypeInt 32\nOpNop", 1, "an operand is missing: LiteralInteger"),
        ("OpNop 1", 1, "expected an instruction, found `1`"),
        ("\nOpName %a \"a", 2, "this string has no closing quote"),
    ] {
        let error = assemble(text, Default::default()).unwrap_err();
        assert_eq!((error.line, error.message.as_str()), (Some(line), message));
    }
}
