//! Malformed scripts are errors with a line, and never panics.

use std::path::Path;

use softlane_script::{Error, Language, Script};

fn parse(text: &str, language: Language) -> Result<Script, Error> {
    Script::parse(text, language, Path::new(""))
}

fn assert_errors(language: Language, cases: &[(&str, usize, &str)]) {
    for &(text, line, cause) in cases {
        let error = parse(text, language).expect_err(text);
        assert!(error.line == Some(line) && error.message.contains(cause), "{text:?} gave {error:?}");
    }
}

#[test]
fn amber_errors_name_line_and_cause() {
    assert_errors(
        Language::AmberScript,
        &[
            ("#!amber\n\nBUFER b", 3, "unknown command `BUFER`"),
            ("BUFFER b DATA_TYPE int32 DATA\n1\n2.5\nEND", 3, "found `2.5`"),
            ("\nBUFFER b DATA_TYPE int32 DATA\n1\n2", 2, "no END"),
            ("BUFFER b DATA_TYPE vec5<float> SIZE 1 FILL 0", 1, "found `vec5<float>`"),
            ("BUFFER b DATA_TYPE float \\\n SIZE 99999999999 FILL 1", 2, "larger than the limit"),
            ("BUFFER b FORMAT R8_UNORM\nBUFFER b FORMAT R8_UNORM", 2, "already a buffer named `b`"),
            ("IMAGE i FORMAT R8_UNORM WIDTH 2 HEIGHT 2 DATA 1 END", 1, "needs 4 values"),
            ("BUFFER b DATA_TYPE uint8 SIZE 1 FILE BINARY absent.bin", 1, "cannot read absent.bin"),
            ("\nSHADER compute c GLSL\nvoid main() {}", 2, "no END"),
            ("PIPELINE compute p\n  ATTACH c\nEND", 2, "no shader named `c`"),
            ("\nPIPELINE graphics p\nEND", 2, "no vertex shader"),
            ("DEVICE_FEATURE teleportation", 1, "found `teleportation`"),
            ("STRUCT s\n  float a\n  float b OFFSET 2\nEND\nBUFFER b DATA_TYPE s", 5, "OFFSET or STRIDE 2"),
        ],
    );
}

#[test]
fn vkrunner_errors_name_line_and_cause() {
    assert_errors(
        Language::VkRunner,
        &[
            ("# comment\nSHADER compute c GLSL", 2, "expected a section"),
            ("[test]\n[pixel shader]", 2, "unknown section"),
            ("[test]\nssbo 0 subdata vec2 0 \\\n 1 2\nclear colour", 4, "found `colour`"),
            ("[test]\nssbo 0 subdata vec2 0 1 2 3", 2, "expected a number"),
            ("[test]\nssbo 0 4\nubo 0 4", 3, "already `ssbo 0:0`"),
            ("[test]\nprobe ssbo int 1:2 0 == 1", 2, "no buffer at binding 1:2"),
            ("[test]\ndraw rect -1 -1 2 2", 2, "needs a vertex shader"),
            ("[vertex data]\n0/R8G8_UNORM\n1 2\n3", 4, "expected an integer"),
        ],
    );
}

#[test]
fn the_text_and_the_extension_choose_the_language() {
    for (name, text, language) in [
        ("a.vkscript", "#!amber\n", Language::AmberScript),
        ("a.AMBER", "# no marker\nBUFFER", Language::AmberScript),
        ("a.amber", "# comment\n[test]", Language::VkScript),
        ("a.Shader_Test", "[test]", Language::VkRunner),
    ] {
        assert_eq!(Language::detect(Path::new(name), text), language, "{name}");
    }
}

#[test]
fn an_extreme_word_anywhere_does_not_panic() {
    let script = include_str!("../../tests/pictures/texture_mipmaps.amber");
    assert!(parse(script, Language::AmberScript).is_ok());
    let mut rejected = 0;
    for (space, _) in script.match_indices(' ') {
        let end = space + 1 + script[space + 1..].find(char::is_whitespace).unwrap();
        for word in ["", "0", "-1", "4294967295", "\"", "\\", "é"] {
            let changed = [&script[..=space], word, &script[end..]].concat();
            rejected += usize::from(parse(&changed, Language::AmberScript).is_err());
        }
    }
    assert!(rejected > 500, "only {rejected} changes were noticed");
}
