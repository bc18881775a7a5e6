//! Runs the commands that the manual shows.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{Folder, NEARLY_RED, output};

impl Folder {
    /// Runs a line of shell with the command on the PATH. Gives its status, and both of its outputs as one.
    pub fn shell(&self, line: &str) -> (i32, String) {
        let own = Path::new(env!("CARGO_BIN_EXE_softlane")).with_file_name("");
        let path = env::join_paths([own].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let done = output(
            Command::new("sh").args(["-c", &format!("exec 2>&1; {line}")]).current_dir(&self.0).env("PATH", path),
        );
        (done.status, done.stdout)
    }

    /// Each `$` line of a page's `console` blocks must print what follows it, where `...` stands for any lines.
    fn follow(&self, page: &str) {
        let blocks = page.split("```console").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let steps: Vec<_> = blocks.flat_map(|block| block.trim_end().split("\n$ ").skip(1)).collect();
        assert!(!steps.is_empty());
        for step in steps {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let printed = self.shell(line).1;
            let pieces: Vec<_> = shown.split("...").map(|piece| piece.trim_matches('\n')).collect();
            let mut rest = printed.trim_end().strip_prefix(pieces[0]);
            for piece in &pieces[1..] {
                rest = rest.and_then(|rest| if piece.is_empty() { Some("") } else { Some(rest.split_once(piece)?.1) });
            }
            assert_eq!(rest, Some(""), "`{line}` printed:\n{printed}\nThe manual has:\n{shown}");
        }
    }
}

#[test]
fn debugging_finds_and_mends_its_mismatch() {
    let folder = Folder::with(&[]);
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/debugging")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
    }
    folder.follow(include_str!("../../docs/debugging.md"));
}

#[test]
fn layout_prints_its_table() {
    Folder::with(&[("tests/layouts/scene.comp", include_str!("../layouts/scene.comp"))])
        .follow(include_str!("../../docs/layout.md"));
}

#[test]
fn the_ci_job_fails_until_its_references_are_stored() {
    let page = include_str!("../../docs/ci.md");
    let line = |start: &str| page.lines().find_map(|line| line.strip_prefix(start)).unwrap();
    let job = format!("softlane {}", line("      - run: softlane ").replace("${{ matrix.shard }}", "1"));
    let folder = Folder::with(&[("shaders/red.shader_test", NEARLY_RED)]);
    assert_eq!(folder.shell(&job).0, 1);
    assert!(folder.path("report.html").exists() && folder.read("junit.xml").contains("is missing"));
    assert_eq!(folder.shell(&format!("softlane run {}", line("softlane run "))).0, 0);
    assert_eq!(folder.shell(&job).0, 0);
}
