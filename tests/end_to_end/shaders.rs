//! The contract of docs/render.md.

use std::fs;
use std::path::Path;

use base64::Engine;
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Output, output, softlane};

const SCALE: &str = "#version 450
layout(constant_id = 0) const int BIAS = 0;
layout(binding = 0) readonly buffer In { float inputs[]; };
layout(binding = 1) buffer Out { float outputs[]; };
layout(binding = 2) buffer Count { uint count; };
layout(push_constant) uniform Params { float scale; float unused; } params;
void main() {
    outputs[gl_GlobalInvocationID.x] = inputs[gl_GlobalInvocationID.x] * params.scale + BIAS;
    atomicAdd(count, 1);
}";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn picture(&self, name: &str) -> image::DynamicImage {
        image::load_from_memory(&self.read(name)).unwrap()
    }

    fn run(&self, status: i32, arguments: &str) -> Output {
        let output = output(softlane().args(arguments.split_whitespace()).current_dir(&self.0));
        assert_eq!(output.status, status, "softlane {arguments}\n{}", output.stderr);
        output
    }

    fn refuses(&self, arguments: &str, reason: &str) {
        let stderr = self.run(2, arguments).stderr;
        assert!(stderr.contains(reason), "softlane {arguments}\n{stderr}");
    }
}

#[test]
fn dispatch_takes_and_gives_json_raw_bytes_and_npy() {
    let folder = Folder::with(&[("scale.comp", SCALE), ("in.JSON", "\u{feff}[1,\r\n 2.5]")]);
    let dispatch = |rest: &str| folder.run(0, &format!("dispatch scale.comp --groups 2 -z outputs=2 {rest}"));
    let first = dispatch("-b inputs=in.JSON --set params.scale=.5 --set BIAS=-1 --set count=0x10");
    let expected = json!({ "Out": { "outputs": [-0.5, 0.25] }, "Count": { "count": 18 } });
    assert_eq!(serde_json::from_str::<Value>(&first.stdout).unwrap(), expected);
    assert_eq!(first.stderr, "", "padding needs no value");

    dispatch("-s inputs=3,4 -s scale=2 -o outputs=a.bin -o 1=a.npy -o count=count.json");
    assert_eq!(folder.read("a.bin"), [6.0_f32, 8.0].map(f32::to_le_bytes).concat());
    assert_eq!(folder.read("count.json"), b"2\n");
    folder.write("python.json", "{\"inputs\": [NaN, -Infinity]}");
    assert_eq!(dispatch("-b In=python.json -s scale=1 -z count=1 -o outputs=-").stdout, "[\"NaN\", \"-Infinity\"]\n");
    for file in ["a.bin", "a.npy"] {
        assert_eq!(dispatch(&format!("-b 0={file} -s scale=2 -z count=1 -o outputs=-")).stdout, "[12.0, 16.0]\n");
    }
}

#[test]
fn mistakes_are_named_and_nothing_is_overwritten() {
    let folder =
        Folder::with(&[("scale.comp", SCALE), ("in.json", "[1, 2]"), ("bad.json", "[1,\n 2,]"), ("odd", "12345")]);
    let refuses = |rest: &str, reason| folder.refuses(&format!("dispatch scale.comp --groups 2 {rest}"), reason);
    refuses("", "nothing is bound to `In`, `Out`, `Count`, `params`; the shader has:\n  In (storage buffer at 0:0)");
    refuses("-s params.scael=1", "params (push constants): float scale, float unused");
    refuses("-o output=a.npy", "there is no `output`");
    refuses("-b inputs=bad.json", "bad.json: trailing comma at line 2");
    refuses("-b inputs=odd", "odd: `inputs` has the type float[], which takes a multiple of 4 bytes, not 5");
    refuses("-s scale=1,2", "`scale` has the type float, which cannot hold [1,2]");
    refuses("--constant BAIS=1", "there is no constant `BAIS`; the shader has BIAS");
    refuses("-b inputs=in.json -o outputs=./in.json", "would overwrite the input in.json");
    refuses("--check-json scale.comp", "would overwrite the input scale.comp");
    folder.refuses("render scale.comp -o a.png", "a draw needs a fragment shader");
    assert_eq!((folder.read("in.json"), folder.read("scale.comp")), (b"[1, 2]".into(), SCALE.into()));
}

#[test]
fn findings_and_time_outs_fail_both_commands() {
    let stray = "layout(binding = 0) uniform P { vec4 colors[2]; } p;\nout vec4 c;\n\
        void main() { c = p.colors[int(gl_FragCoord.x)]; }";
    let endless = "void mainImage(out vec4 c, vec2 p) { while (p.x > iTime) c += 1.; }";
    let folder = Folder::with(&[("scale.comp", SCALE), ("stray.frag", stray), ("endless.frag", endless)]);
    let dispatch = "dispatch scale.comp --groups 3 -s inputs=1,2,3 -z outputs=2 -z count=1 -s scale=1";
    folder.run(0, dispatch);
    let found = folder.run(1, &format!("{dispatch} --check"));
    assert!(found.stderr.contains("outputs[2]") && found.stderr.contains("scale.comp:8"), "{}", found.stderr);
    assert!(found.stdout.contains("[1.0, 2.0]"), "{}", found.stdout);

    let found = folder.run(1, "render stray.frag --size 3x1 -z p=1 --check -o stray.png").stderr;
    assert!(found.contains("p.colors[2]") && found.contains("stray.frag:3"), "{found}");
    assert_eq!(folder.picture("stray.png").width(), 3);
    folder.run(1, "render endless.frag --size 8 --timeout 0.2 -o endless.png");
    assert!(!folder.0.path().join("endless.png").exists());
}

#[test]
fn frames_are_numbered_and_timed_and_exr_keeps_floats() {
    let shader = "void mainImage(out vec4 c, vec2 p) { c = vec4(iTime, iFrame, -iResolution.x, 0); }";
    let folder = Folder::with(&[("clock.glsl", shader)]);
    folder.run(0, "render clock.glsl --size 3x2 --frames 9..=10 --fps 4 --time 1 -o frames/a%03d.EXR");
    assert_eq!(fs::read_dir(folder.0.path().join("frames")).unwrap().count(), 2);
    assert_eq!(folder.picture("frames/a010.EXR").into_rgba32f()[(2, 1)].0, [3.5, 10.0, -3.0, 1.0]);
    folder.run(0, "render clock.glsl --size 1 --frames 2 --fps 5 -o b.png");
    assert_eq!(folder.picture("b-0001.png").into_rgba8()[(0, 0)].0, [51, 255, 0, 255]);
}

/// One upright square, which both formats must show the same way up, and facing the camera.
#[test]
fn meshes_keep_their_texture_upright() {
    let shader = "in vec2 uv; in vec3 normal; uniform sampler2D t; out vec4 c;
        void main() { c = texture(t, uv) * normal.z; }";
    let obj =
        "mtllib absent.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4";
    // The node mirrors a square that lies upside down.
    let (positions, uvs) = ([0, 0, 0, 0, -1, 0, 1, 0, 0, 1, -1, 0], [0, 1, 0, 0, 1, 1, 1, 0]);
    let bytes = Vec::from_iter(positions.into_iter().chain(uvs).flat_map(|number| (number as f32).to_le_bytes()));
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
    let gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "scale": [1, -1, 1], "children": [1] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "mode": 5 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, -1, 0], "max": [1, 0, 0] },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 80 }],
        "buffers": [{ "byteLength": 80, "uri": uri }],
    });
    let folder = Folder::with(&[("t.frag", shader), ("square.obj", obj), ("square.gltf", &gltf.to_string())]);
    let texture = RgbaImage::from_fn(2, 2, |x, y| Rgba([255 * x as u8, 255 * y as u8, 255, 255]));
    texture.save(folder.0.path().join("t.png")).unwrap();
    for mesh in ["square.obj", "square.gltf"] {
        folder.run(
            0,
            &format!("render t.frag --mesh {mesh} --eye 0,0,1 --cull back -t t=t.png,nearest --size 8 -o a.png"),
        );
        let picture = folder.picture("a.png").into_rgba8();
        assert_eq!(RgbaImage::from_fn(2, 2, |x, y| picture[(2 + 3 * x, 2 + 3 * y)]), texture, "{mesh}");
    }
    folder.write("square.gltf", gltf.to_string().replace("\"POSITION\":0", "\"POSITION\":7"));
    folder.refuses("render t.frag --mesh square.gltf -o a.png", "square.gltf: there is no accessor 7");
    folder.write("square.obj", "v 0 0 0\nf 1 2 3");
    folder.refuses("render t.frag --mesh square.obj -o a.png", "square.obj: ");
}

#[test]
fn the_examples_run() {
    let (examples, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"), Folder::with(&[]));
    for name in ["render", "dispatch"] {
        std::os::unix::fs::symlink(examples.join(name), folder.0.path().join(name)).unwrap();
    }
    let readme = fs::read_to_string(examples.join("README.md")).unwrap();
    let commands = readme.lines().filter_map(|line| line.strip_prefix("softlane ")).filter(|it| !it.starts_with("run"));
    let printed = String::from_iter(commands.map(|arguments| folder.run(0, arguments).stdout));
    assert!(printed.contains("\"position\": [1.0, 20.5, 0.0]") && printed.contains("[0.125, -1.0, 0.25]"), "{printed}");
    let ball = folder.picture("ball.png").into_rgb8();
    let [sky, middle] = [ball[(0, 0)].0, ball[(240, 120)].0];
    assert!(sky[2] > sky[0] && middle[0] > middle[2], "a red ball under a blue sky: {sky:?}, {middle:?}");
}
