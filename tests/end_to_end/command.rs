//! The contract of docs/command.md.

mod diff;
mod dumps;
mod exec;
mod layout;
mod manual;
mod process;
mod references;
mod shaders;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use process::{Output, output, softlane};

const DOUBLE: &str = "#!amber
SHADER compute double GLSL
#version 450
layout(binding = 0) buffer Data { uint values[]; };
void main() { values[gl_GlobalInvocationID.x] *= 2; }
END
BUFFER data DATA_TYPE uint32 DATA 1 2 3 END
PIPELINE compute pipeline
  ATTACH double
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 3 1 1
EXPECT data IDX 0 EQ 2 4 6
";

/// Draws 51/255 = 0.2 of red, and expects a little more.
const NEARLY_RED: &str = "[require]
fbsize 8 4
[vertex shader passthrough]
[fragment shader]
#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(0.2, 0.0, 0.0, 1.0); }
[test]
draw rect -1 -1 2 2
probe all rgba 0.205 0 0 1
";

const NEEDS_TOO_MUCH: &str = "#!amber\nDEVICE_EXTENSION VK_EXT_absent\n";

/// A temporary folder in which the command runs.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Calls any subcommand.
    fn call(&self, arguments: &str) -> Output {
        output(softlane().current_dir(&self.0).args(arguments.split_whitespace()))
    }

    /// Runs another program, which must succeed.
    #[track_caller]
    fn tool(&self, line: &str) -> String {
        let mut words = line.split_whitespace();
        let done = output(Command::new(words.next().unwrap()).current_dir(&self.0).args(words));
        assert_eq!(done.status, 0, "{line}: {}{}", done.stdout, done.stderr);
        done.stdout
    }

    fn run(&self, arguments: &str) -> Output {
        self.run_with(arguments, &[])
    }

    fn run_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Output {
        let mut command = softlane();
        output(
            command.current_dir(&self.0).envs(variables.iter().copied()).arg("run").args(arguments.split_whitespace()),
        )
    }
}

impl Output {
    #[track_caller]
    fn assert(&self, status: i32, stdout: &str) -> &Self {
        assert_eq!((self.status, self.stdout.as_str()), (status, stdout), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn says(&self, status: i32, text: &str) -> &Self {
        assert!(
            self.status == status && self.stdout.contains(text),
            "status {}, no {text:?} in:\n{}{}",
            self.status,
            self.stdout,
            self.stderr
        );
        self
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    fn explains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }
}

#[test]
fn a_folder_means_every_script_below_it() {
    let folder = Folder::with(&[("s/b.amber", DOUBLE), ("s/a/c.shader_test", NEARLY_RED), ("s/notes.txt", "no")]);
    folder.run("s").assert(0, "PASS s/a/c.shader_test\nPASS s/b.amber\n2 passed, 0 failed, 0 skipped\n");
}

#[test]
fn a_failure_shows_its_line_and_both_values() {
    Folder::with(&[("a.amber", &DOUBLE.replace("2 4 6", "2 5 6"))])
        .run("a.amber")
        .assert(1, "FAIL a.amber\n0 passed, 1 failed, 0 skipped\n")
        .explains("a.amber:13: byte 4 of `data`: expected 5, actual 4")
        .explains("EXPECT data IDX 0 EQ 2 5 6");
}

#[test]
fn a_failure_names_the_member_at_its_byte() {
    let script = DOUBLE
        .replace("buffer Data { uint values[]; };", "buffer Data { uint values[3]; uvec2 pairs[]; } data;")
        .replace("{ values[", "{ data.values[")
        .replace("DATA 1 2 3 END", "SIZE 80 FILL 0")
        .replace("BINDING 0", "BINDING 0 DESCRIPTOR_OFFSET 256");
    for (byte, ending) in [
        (260, "differ); that byte is `data.values[1]` (uint) of block `Data`\n"),
        (268, "differ); that byte is padding after `data.values[2]` (uint) of block `Data`\n"),
        (284, "differ); that byte is `data.pairs[1].y` (uint) of block `Data`\n"),
        (4, "differ)\n"),
    ] {
        let script = script.replace("IDX 0 EQ 2 4 6", &format!("IDX {byte} EQ 7"));
        Folder::with(&[("a.amber", &script)]).run("a.amber").explains(ending);
    }
}

#[test]
fn broken_scripts_fail_and_the_others_still_run() {
    let folder = Folder::with(&[
        ("a.amber", &DOUBLE.replace("RUN pipeline", "RUN other")),
        ("b.amber", &DOUBLE.replace("*= 2", "*= two")),
        ("c.amber", &DOUBLE.replace("ATTACH double", "ATTACH double ENTRY_POINT other")),
        ("d.amber", ""),
        ("e.amber", DOUBLE),
    ]);
    let lines = "FAIL ./a.amber\nFAIL ./b.amber\nFAIL ./c.amber\nFAIL ./d.amber\nPASS ./e.amber\n";
    folder
        .run(".")
        .assert(1, &format!("{lines}1 passed, 4 failed, 0 skipped\n"))
        .explains("a.amber:12: there is no pipeline named `other`")
        .explains("b.amber:5: GLSL: 'two' : undeclared identifier")
        .explains("c.amber:12: the COMPUTE shader has no entry point `other`")
        .explains("d.amber: the script is empty");
}

#[test]
fn a_skip_fails_the_run_unless_allowed() {
    let folder = Folder::with(&[("a.amber", NEEDS_TOO_MUCH)]);
    let report = "SKIP a.amber: the driver lacks VK_EXT_absent\n0 passed, 0 failed, 1 skipped\n";
    folder.run("a.amber").assert(1, report);
    folder.run("--allow-skip a.amber").assert(0, report);
}

#[test]
fn optimization_is_skipped_without_spirv_opt() {
    let optimized = DOUBLE.replace("  BIND", "  SHADER_OPTIMIZATION double\n    --merge-return\n  END\n  BIND");
    let folder = Folder::with(&[("a.amber", &optimized)]);
    let report = "SKIP a.amber: SHADER_OPTIMIZATION needs spirv-opt on the PATH\n0 passed, 0 failed, 1 skipped\n";
    folder.run_with("a.amber", &[("PATH", "absent")]).assert(1, report);
}

#[test]
fn a_wrong_call_runs_nothing() {
    let folder = Folder::with(&[("a.amber", DOUBLE), ("empty/notes.txt", "")]);
    for (arguments, cause) in [
        ("", "<PATH>"),
        ("empty", "no script found in empty"),
        ("a.amber absent.amber", "cannot read absent.amber"),
        ("a.amber --backend gpu", "gpu"),
        ("a.amber --threads 0", "--threads"),
        ("a.amber --timeout 0", "positive"),
        ("a.amber -t spv9", "unknown target environment"),
        ("a.amber --driver a.amber", "not a driver manifest"),
    ] {
        folder.run(arguments).assert(2, "").explains(cause);
    }
    folder.run_with("a.amber", &[("SOFTLANE_BACKEND", "gpu")]).assert(2, "").explains("gpu");
}

#[test]
fn a_backend_that_the_cpu_lacks_is_a_wrong_call() {
    let folder = Folder::with(&[("a.amber", DOUBLE)]);
    for backend in softlane_jit::Backend::ALL {
        let output = folder.run(&format!("--backend {backend} a.amber"));
        match backend.is_available() {
            true => output.assert(0, "PASS a.amber\n1 passed, 0 failed, 0 skipped\n"),
            false => output.assert(2, "").explains(&format!("this CPU cannot run the {backend} back end")),
        };
    }
}

#[test]
fn a_runaway_shader_times_out() {
    let endless = DOUBLE.replace("values[gl_GlobalInvocationID.x] *= 2;", "while (atomicOr(values[0], 1) != 0) {}");
    let start = Instant::now();
    Folder::with(&[("a.amber", &endless), ("b.amber", "#!amber\n")])
        .run("--timeout 3 a.amber b.amber")
        .assert(1, "FAIL a.amber\nPASS b.amber\n1 passed, 1 failed, 0 skipped\n")
        .explains("a.amber:12: timed out after 3 s");
    assert!(start.elapsed() < Duration::from_secs(30));
}

#[test]
fn the_dialects_have_their_own_tolerances() {
    Folder::with(&[("a.shader_test", NEARLY_RED), ("a.vkscript", NEARLY_RED)])
        .run("a.shader_test a.vkscript")
        .assert(1, "PASS a.shader_test\nFAIL a.vkscript\n1 passed, 1 failed, 0 skipped\n")
        .explains("a.vkscript:10: pixel (0, 0) of `framebuffer`: expected 0.205 0 0 1, actual 0.2 0 0 1");
}

#[test]
fn files_from_other_editors_behave_as_clean_ones() {
    let untidy = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\t"));
    let folder = Folder::with(&[("A.AMBER", &untidy(DOUBLE)), ("B.Shader_Test", &untidy(NEARLY_RED))]);
    let utf16: Vec<_> = untidy(DOUBLE).encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.0.path().join("é é.amber"), utf16).unwrap();
    let lines = "PASS ./A.AMBER\nPASS ./B.Shader_Test\nPASS ./é é.amber\n";
    folder.run(".").assert(0, &format!("{lines}3 passed, 0 failed, 0 skipped\n"));
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    Folder::with(&[("a.amber", &DOUBLE.replace("2 4 6", "2 5 6").replace('\n', "\r"))])
        .run("a.amber")
        .explains("a.amber:13:");
}

#[test]
fn the_target_environment_reaches_the_compiler() {
    let subgroups = DOUBLE.replace("450", "450\n#extension GL_KHR_shader_subgroup_basic : require");
    let folder = Folder::with(&[("a.amber", &subgroups.replace("*= 2", "*= 2 * uint(subgroupElect())"))]);
    folder.run("a.amber").assert(1, "FAIL a.amber\n0 passed, 1 failed, 0 skipped\n").explains("SPIR-V 1.3");
    folder.run("-t spv1.3 a.amber").assert(0, "PASS a.amber\n1 passed, 0 failed, 0 skipped\n");
}

#[test]
fn the_picture_is_written_even_after_a_failure() {
    let folder = Folder::with(&[("a.vkscript", NEARLY_RED), ("b.amber", DOUBLE)]);
    assert_eq!(folder.run("a.vkscript -i out.png").status, 1);
    let picture = image::open(folder.0.path().join("out.png")).unwrap().into_rgba8();
    assert_eq!(picture, image::RgbaImage::from_pixel(8, 4, [51, 0, 0, 255].into()));
    assert_eq!(folder.run("b.amber -i none.png").explains("no script drew a picture").status, 2);
}

#[test]
fn the_picture_never_replaces_an_input() {
    let reader = "#!amber\nBUFFER data DATA_TYPE uint32 SIZE 1 FILE TEXT data\n";
    let folder = Folder::with(&[("a.vkscript", NEARLY_RED), ("b.amber", reader), ("data", "7")]);
    folder.run("a.vkscript -i ./a.vkscript").assert(2, "").explains("would overwrite the input a.vkscript");
    assert_eq!(folder.run("a.vkscript b.amber -i data").explains("would overwrite the input data").status, 2);
    let contents = ["a.vkscript", "data"].map(|name| fs::read_to_string(folder.0.path().join(name)).unwrap());
    assert_eq!(contents, [NEARLY_RED, "7"]);
}

#[test]
fn the_manifest_names_a_working_driver() {
    let manifest = output(softlane().arg("icd"));
    assert_eq!(manifest.status, 0, "{}", manifest.stderr);
    let folder =
        Folder::with(&[("a.amber", DOUBLE), ("icd.json", &fs::read_to_string(manifest.stdout.trim()).unwrap())]);
    folder.run("--driver icd.json a.amber").assert(0, "PASS a.amber\n1 passed, 0 failed, 0 skipped\n");
}
