//! The flags that `softlane run` shares with `amber` and `vkrunner`.

use std::fs;

use crate::{DOUBLE, Folder, NEARLY_RED};

#[test]
fn amber_lists_buffers_in_hexadecimal() {
    let second = "BUFFER more DATA_TYPE uint8 SIZE 17 SERIES_FROM 0 INC_BY 1\nPIPELINE";
    let bound = "  BIND BUFFER more AS storage DESCRIPTOR_SET 1 BINDING 3\n  BIND";
    let folder = Folder::with(&[("a.amber", &DOUBLE.replace("PIPELINE", second).replace("  BIND", bound))]);
    let doubled = " 02 00 00 00 04 00 00 00 06 00 00 00\n";
    folder.run("-d -q a.amber -b out").assert(0, "");
    assert_eq!(folder.read("out"), format!("0:0\n{doubled}"));

    folder.run("a.amber -b out -B pipeline:1:3 -B data").says(0, "1 passed");
    let counted = " 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f\n 10\n";
    assert_eq!(folder.read("out"), format!("pipeline:1:3\n{counted}data\n{doubled}"));
    folder.run("a.amber -b out -B 7").says(2, "1 passed").explains("the script binds 0:0, 1:3");
    folder.run("a.amber -b out -B other:0").says(2, "1 passed").explains("no pipeline named `other`");
}

#[test]
fn vkrunner_writes_raw_bytes_and_ppm() {
    let script = format!("{NEARLY_RED}ssbo 2 subdata uint 0 7\nssbo 5 subdata uint 0 258\n");
    let folder = Folder::with(&[("a.shader_test", &script)]);
    folder.run("a.shader_test -b first -i out.ppm").says(0, "1 passed");
    folder.run("a.shader_test --buffer second --binding 5").says(0, "1 passed");
    let read = |name| fs::read(folder.path(name)).unwrap();
    assert_eq!([read("first"), read("second")], [[7, 0, 0, 0], [2, 1, 0, 0]]);
    assert_eq!(read("out.ppm"), [b"P6\n8 4\n255\n".to_vec(), [51, 0, 0].repeat(32)].concat());
}

#[test]
fn images_are_written_by_name() {
    let script = "#!amber\nIMAGE a FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 FILL 9\n\
        IMAGE b FORMAT R32G32B32A32_SFLOAT DIM_2D WIDTH 1 HEIGHT 3 FILL 0.2\n";
    let folder = Folder::with(&[("a.amber", script)]);
    folder.run("a.amber -i a.png -I a -i b.png -I b").says(0, "1 passed");
    let read = |name| image::open(folder.path(name)).unwrap().into_rgba8().into_raw();
    assert_eq!([read("a.png"), read("b.png")], [vec![9; 8], vec![51; 12]]);
    folder.run("a.amber -i c.png -I c").says(2, "1 passed").explains("no image named `c`");
    folder.run("a.amber -i a.png -i b.png").assert(2, "").explains("needs an -I");
}

#[test]
fn parsing_only_compiles_and_runs_nothing() {
    Folder::with(&[("a.amber", &DOUBLE.replace("*= 2", "*= two")), ("b.amber", &DOUBLE.replace("RUN", "WALK"))])
        .run("-p a.amber b.amber")
        .assert(1, "PASS a.amber\nFAIL b.amber\n1 passed, 1 failed, 0 skipped\n")
        .explains("b.amber:12:");
}

#[test]
fn tokens_are_replaced_within_replacements_too() {
    let folder = Folder::with(&[("a.amber", &DOUBLE.replace("*= 2", "*= @FACTOR@").replace("2 4 6", "@N@ 6 9"))]);
    folder.run("a.amber -D @FACTOR@=@N@ --replace @N@=3").says(0, "1 passed");
    folder.run("a.amber -D @N@=1@N@").says(1, "FAIL").explains("a.amber:13: `@N@` is still there after 1000");
    folder.run("a.amber -D =3").assert(2, "").explains("TOKEN=TEXT");
}
