//! `softlane run` on suites: reference images, reports and shards.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::{DOUBLE, Folder, NEARLY_RED, NEEDS_TOO_MUCH};

/// Fills 8x4 pixels with this much red, and expects nothing.
fn red(amount: f32) -> String {
    NEARLY_RED.replace("vec4(0.2,", &format!("vec4({amount:?},")).replace("probe all rgba 0.205 0 0 1\n", "")
}

fn suite() -> Folder {
    Folder::with(&[("s/a/x.shader_test", &red(0.2)), ("s/b/x.shader_test", &red(0.4)), ("s/sum.amber", DOUBLE)])
}

#[test]
fn references_are_missing_then_written_then_compared_exactly() {
    let folder = suite();
    folder
        .run("s --reference refs")
        .assert(1, "FAIL s/a/x.shader_test\nFAIL s/b/x.shader_test\nPASS s/sum.amber\n1 passed, 2 failed, 0 skipped\n")
        .explains("the reference refs/s/a/x.shader_test.png is missing; --update writes it");
    assert!(!folder.path("refs").exists());

    folder.run("s --reference refs --update").says(0, "3 passed").explains("wrote refs/s/b/x.shader_test.png");
    let stored = image::open(folder.path("refs/s/b/x.shader_test.png")).unwrap().into_rgba8();
    assert_eq!(stored, image::RgbaImage::from_pixel(8, 4, [102, 0, 0, 255].into()));
    folder.run("s --reference refs").says(0, "3 passed");

    folder.write("s/a/x.shader_test", red(0.204));
    let difference = "32 of 32 pixels differ, largest error 1, bounding box 8x4 from (0, 0) to (7, 3)";
    folder.run("s --reference refs").says(1, "2 passed, 1 failed").explains(difference);
    folder.run("s --reference refs --tolerance 1").says(0, "3 passed");
}

#[test]
fn a_script_finds_its_reference_however_it_is_named() {
    let folder = suite();
    folder.run("s/a/x.shader_test --reference refs --update").says(0, "1 passed");
    folder.run("s/b --reference refs --update").says(0, "1 passed");
    let (scripts, references) = (folder.path("s"), folder.path("refs"));
    Folder::with(&[]).run(&format!("{} --reference {}", scripts.display(), references.display())).says(0, "3 passed");
    folder.run("./s/b/../a --reference s/../refs/").says(0, "1 passed");
}

#[test]
fn an_update_touches_only_what_passed_and_changed() {
    let folder = suite();
    folder.run("s --reference refs --update").says(0, "3 passed");
    let inodes =
        || ["a", "b"].map(|name| fs::metadata(folder.path(&format!("refs/s/{name}/x.shader_test.png"))).unwrap().ino());
    let before = inodes();
    folder.write("s/a/x.shader_test", red(1.0) + "probe all rgba 0 1 0 1\n");
    folder.run("s --reference refs --update").says(1, "2 passed, 1 failed");
    assert_eq!(inodes(), before);
}

#[test]
fn a_broken_or_orphaned_reference_fails() {
    let folder = suite();
    folder.run("s --reference refs --update").says(0, "3 passed");
    fs::rename(folder.path("refs/s/a/x.shader_test.png"), folder.path("refs/s/sum.amber.png")).unwrap();
    folder.write("refs/s/a/x.shader_test.png", "not a picture");
    folder.write("s/b/x.shader_test", red(0.4).replace("fbsize 8 4", "fbsize 4 8"));
    folder
        .run("s --reference refs")
        .says(1, "0 passed, 3 failed")
        .explains("cannot read refs/s/a/x.shader_test.png")
        .explains("the sizes differ: 8x4 and 4x8")
        .explains("the script drew no picture, but has the reference refs/s/sum.amber.png");
    folder.run("s/a s/b --reference refs --update").says(0, "2 passed");
    folder.write("file", "");
    folder.run("s/a --reference file --update").says(1, "1 failed").explains("cannot make file/s/a");
}

#[test]
fn a_write_that_fails_leaves_the_old_reference_whole() {
    let folder = suite();
    folder.run("s --reference refs --update").says(0, "3 passed");
    folder.write("s/a/x.shader_test", red(1.0));
    let (status, printed) = folder.shell("trap '' XFSZ; ulimit -f 0; softlane run s/a --reference refs --update");
    assert!(status == 1 && printed.contains("cannot write refs/s/a/x.shader_test.png"), "{printed}");
    assert_eq!(fs::read_dir(folder.path("refs/s/a")).unwrap().count(), 1);
    folder.write("s/a/x.shader_test", red(0.2));
    folder.run("s --reference refs").says(0, "3 passed");
    assert_eq!(folder.shell("softlane run s --json > /dev/full").0, 2);
}

#[test]
fn no_report_replaces_a_script_or_a_reference() {
    let folder = suite();
    folder.run("s --reference refs --update").says(0, "3 passed");
    for output in ["--junit s/sum.amber", "--report s/sum.amber", "-b s/sum.amber", "-i refs/s/a/x.shader_test.png"] {
        folder.run(&format!("s --reference refs {output}")).assert(2, "").explains("would overwrite the input");
    }
    for wrong in ["--update", "--tolerance 1", "--shard 0/2", "--shard 3/2", "--shard 1"] {
        folder.run(&format!("s {wrong}")).assert(2, "");
    }
    folder.run("s --junit absent/junit.xml").says(2, "3 passed").explains("cannot write absent/junit.xml");
}

#[test]
fn reports_keep_names_and_messages_as_text() {
    let folder = Folder::with(&[
        ("s/<b>&\"\u{1}.amber", "#!amber\n<i>\n"),
        ("s/ok.amber", DOUBLE),
        ("s/skip.amber", NEEDS_TOO_MUCH),
    ]);
    let output = folder.run("s --json --junit junit.xml --report report.html");
    let report = output.json();
    assert_eq!(
        (output.status, &report["passed"], &report["failed"], &report["skipped"]),
        (1, &json!(1), &json!(1), &json!(1))
    );
    let first = &report["scripts"][0];
    assert_eq!(
        [&first["path"], &first["status"], &first["line"]],
        [&json!("s/<b>&\"\u{1}.amber"), &json!("fail"), &json!(2)]
    );

    let (junit, page) = (folder.read("junit.xml"), folder.read("report.html"));
    assert!(junit.contains(r#"tests="3" failures="1" errors="0" skipped="1""#), "{junit}");
    assert!(junit.contains(r#"<skipped message="the driver lacks VK_EXT_absent"/>"#), "{junit}");
    for text in [junit, page] {
        assert!(text.contains("s/&lt;b&gt;&amp;&quot;\u{fffd}.amber") && text.contains("`&lt;i&gt;`"), "{text}");
        assert!(!text.contains("<b>") && !text.contains("<i>"), "{text}");
    }
}

#[test]
fn shards_cover_a_suite_once_and_output_keeps_its_order() {
    let slow = DOUBLE.replace("RUN pipeline 3 1 1\nEXPECT data IDX 0 EQ 2 4 6", "REPEAT 300\nRUN pipeline 1 1 1\nEND");
    let folder = Folder::with(&[("0.amber", &slow)]);
    (1..5).for_each(|number| folder.write(&format!("{number}.amber"), "#!amber\n"));
    let lines = |numbers: &[u32]| {
        let passes: String = numbers.iter().map(|number| format!("PASS ./{number}.amber\n")).collect();
        format!("{passes}{} passed, 0 failed, 0 skipped\n", numbers.len())
    };
    assert_eq!(folder.run(". --jobs 4").assert(0, &lines(&[0, 1, 2, 3, 4])).stderr, "");
    folder.run(". --shard 1/2").assert(0, &lines(&[0, 2, 4]));
    folder.run(". --shard 2/2").assert(0, &lines(&[1, 3]));
    folder.run(". --shard 6/6").assert(0, &lines(&[]));
}
