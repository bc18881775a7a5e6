//! `--against` and `--emit`, with real compilers.

use std::path::PathBuf;
use std::{env, fs};

use super::scene;
use crate::Folder;

impl Folder {
    /// Builds a Rust file with the crates that this test was built with.
    pub(super) fn rustc(&self, arguments: &str) {
        let folder = env::current_exe().unwrap().with_file_name("");
        let newest = |name: &str| {
            let is_it = |path: &PathBuf| {
                let file = path.file_name().unwrap().to_string_lossy();
                file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
            };
            let builds = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).filter(is_it);
            builds.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
        };
        // Links keep spaces in the target folder's path out of the command line.
        for (link, target) in
            [("deps", folder.clone()), ("libglam.rlib", newest("glam")), ("libbytemuck.rlib", newest("bytemuck"))]
        {
            let _ = std::os::unix::fs::symlink(target, self.path(link));
        }
        let crates = "-L dependency=deps --extern glam=libglam.rlib --extern bytemuck=libbytemuck.rlib";
        self.tool(&format!("rustc --edition 2024 -g {crates} {arguments}"));
    }

    #[track_caller]
    fn against(&self, binary: &str, name: &str, status: i32, verdict: &str) {
        let block = if name.contains("Particle") { "Particles" } else { "scene" };
        self.call(&format!("layout scene.comp --block {block} --against {binary} --type {name}")).says(status, verdict);
    }
}

#[test]
fn each_mistake_in_c_is_named_with_its_mend() {
    let folder = scene();
    folder.write("host.c", include_str!("../../layouts/host.c"));
    folder.tool("cc -g -fno-eliminate-unused-debug-types host.c -o host");
    for name in ["Scene", "Renamed", "Particle"] {
        folder.against("host", name, 0, "agree\n");
    }
    for (name, mismatch) in [
        (
            "Unpadded",
            "`sunDirection` is at offset 80 in the shader, but 68 on the host; \
             add 12 bytes of padding before `sun_direction`",
        ),
        (
            "TightMatrix",
            "`normal` is mat3 (48 bytes) in the shader, but float[9] (36 bytes) on the host: \
             its columns are 16 bytes apart in the shader, and 12 on the host; \
             add 4 bytes of padding after each column",
        ),
        (
            "TightLights",
            "`lights` has a stride of 32 bytes in the shader, but 28 on the host; \
             add 4 bytes of padding after each element",
        ),
        ("TightWeights", "`weights` has a stride of 16 bytes in the shader, but 4 on the host; add 12 bytes"),
        ("OneLight", "`lights` has 2 elements in the shader, but 1 on the host"),
        ("FloatCount", "`count` is uint (4 bytes) in the shader, but float (4 bytes) on the host"),
        ("BoolCount", "`count` is uint (4 bytes) in the shader, but _Bool (1 byte) on the host"),
        ("BitCount", "`count` is uint (4 bytes) in the shader, but uint32_t : 9"),
        ("NoCount", "`count` (uint at offset 240) has no field on the host"),
        ("Extra", "`exposure` at offset 244 on the host has no member in the shader"),
        (
            "Swapped",
            "`lights[0].position` is at offset 144 in the shader, but 160 on the host; the fields are in another order",
        ),
        ("ShortParticle", "`particles` has a stride of 32 bytes in the shader, but 24 on the host; add 8 bytes"),
    ] {
        folder.against("host", name, 1, &format!("differ: {mismatch}"));
    }
    // The type's name picks the block, or the struct inside one.
    for name in ["Scene", "Particle", "Light"] {
        folder.call(&format!("layout scene.comp --against host --type {name}")).says(0, "agree\n");
    }
    folder.call("layout scene.comp --against host --type Absent").assert(2, "").explains("no such type");
}

#[test]
fn every_form_of_dwarf_is_read() {
    let folder = scene();
    folder.write("host.c", include_str!("../../layouts/host.c"));
    for (flags, file) in [
        ("-c -gdwarf-5", "out"),
        ("-c -gdwarf-2 -gstrict-dwarf", "out"),
        ("-c -g -gz", "out"),
        ("-c -g -gsplit-dwarf", "out.dwo"),
        ("-gdwarf-4 -fdebug-types-section", "out"),
        ("-gdwarf-5 -fdebug-types-section -shared -fPIC", "out"),
    ] {
        folder.tool(&format!("cc {flags} -fno-eliminate-unused-debug-types host.c -o out"));
        folder.against(file, "Scene", 0, "agree\n");
        folder.against(file, "Unpadded", 1, "add 12 bytes");
    }
    folder.tool("cc -c host.c -o out");
    folder.call("layout scene.comp --against out --type Scene").assert(2, "").explains("build it with -g");
}

#[test]
#[ignore = "needs glm"]
fn glm_bases_and_templates_are_understood() {
    let folder = scene();
    folder.write("host.cpp", include_str!("../../layouts/host.cpp"));
    for flags in ["", "-DGLM_FORCE_INTRINSICS -DGLM_FORCE_SWIZZLE"] {
        folder.tool(&format!("c++ -g {flags} -c host.cpp -o host"));
        folder.against("host", "app::Scene", 0, "agree\n");
        folder.against(
            "host",
            "old::Scene",
            1,
            "differ: `normal` is mat3 (48 bytes) in the shader, but mat3 (36 bytes)",
        );
    }
    folder
        .call("layout scene.comp --against host --type Scene")
        .assert(2, "")
        .explains("app::Scene (256 bytes), old::Scene");
}

#[test]
fn glam_is_understood() {
    let folder = scene();
    folder.write("host.rs", include_str!("../../layouts/host.rs"));
    folder.rustc("host.rs");
    folder.against("host", "Scene", 0, "the host's `host::Scene` agree\n");
    folder.against("host", "host::TightMatrix", 1, "add 4 bytes of padding after each column");
    folder.against("host", "WidePosition", 1, "differ: `lights[0].radius` is at offset 156 in the shader, but 160");
    folder.against("host", "Reordered", 1, "#[repr(C)]");
}

#[test]
fn emitted_structs_compile_and_agree() {
    let folder = scene();
    let (c, rust) =
        (folder.call("layout scene.comp --emit c").stdout, folder.call("layout scene.comp --emit rust").stdout);
    folder.write("emitted.c", &c);
    folder.write("emitted.rs", rust + "pub fn keep(_: Scene, _: Particles, _: Push, _: Node) {}\n");
    folder
        .tool("cc -std=c11 -pedantic -Wall -Wpadded -Werror -g -fno-eliminate-unused-debug-types -c emitted.c -o c.o");
    folder.tool("c++ -x c++ -Wall -Werror -c emitted.c -o cpp.o");
    folder.rustc("-D warnings --crate-type lib --emit obj -C link-dead-code emitted.rs -o rust.o");
    for binary in ["c.o", "rust.o"] {
        for name in ["Scene", "Particles", "Push", "Node"] {
            folder.call(&format!("layout scene.comp --against {binary} --type {name}")).says(0, "agree\n");
        }
    }
    // The assertions must notice an edit.
    folder.write("edited.c", c.replace("float time;", "double time;"));
    let edited = crate::output(crate::Command::new("cc").current_dir(&folder.0).args(["-c", "edited.c"]));
    edited.explains("the offset of sunDirection");
}
