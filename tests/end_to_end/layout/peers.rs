//! Offsets, against other tools.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use rayon::prelude::*;
use serde_json::{Value, json};
use softlane::layout::Layouts;
use softlane::{Language, Script, ShaderSource};

use crate::Folder;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Declarations of members. The structs that they need are appended to `text`.
    fn members(&mut self, text: &mut String, depth: u32) -> String {
        let count = 1 + self.below(5);
        let member = |index| {
            let prefix = self.pick(&["f32", "f32", "f32", "i32", "u32", "f64", "f16", "u16", "i8", "u64"]);
            let (columns, rows) = (2 + self.below(3), 2 + self.below(3));
            let ty = match (self.below(5), prefix.split_at(1)) {
                (0, _) if depth < 3 => {
                    let members = self.members(text, depth + 1);
                    let name = format!("S{}", text.len());
                    *text += format!("struct {name} {{ {members} }};\n").as_str();
                    name
                }
                (1, ("f", _)) => format!("{prefix}mat{columns}x{rows}"),
                (2 | 3, _) => format!("{prefix}vec{rows}"),
                (_, ("f", bits)) => format!("float{bits}_t"),
                (_, ("u", bits)) => format!("uint{bits}_t"),
                (_, (_, bits)) => format!("int{bits}_t"),
            };
            let order = if depth == 0 { self.pick(&["", "layout(row_major) "]) } else { "" };
            format!("{order}{ty} m{index}{}; ", self.pick(&["", "", "", "[1]", "[2]", "[3]", "[2][2]"]))
        };
        (0..count).map(member).collect()
    }
}

const BLOCKS: usize = 150;
const RULES: [&str; 3] = ["std140", "std430", "scalar"];

/// A folder with `random.comp`, whose block `B{n}` follows `RULES[n % 3]`, and softlane's account of it.
fn random_blocks() -> (Folder, Vec<Value>) {
    let mut random = Random(env::var("SOFTLANE_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let mut text = "#version 450\n#extension GL_EXT_scalar_block_layout : require\n\
        #extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        .to_owned();
    for block in 0..BLOCKS {
        let (members, rules) = (random.members(&mut text, 0), RULES[block % 3]);
        text += format!("layout(binding = {block}, {rules}) buffer B{block} {{ {members} }} b{block};\n").as_str();
    }
    let uses: String = (0..BLOCKS).map(|block| format!("b{block}.m0 = b{block}.m0; ")).collect();
    let folder = Folder::with(&[("random.comp", &format!("{text}void main() {{ {uses} }}\n"))]);
    let blocks = folder.call("layout random.comp --json").says(0, "").json()["blocks"].as_array().unwrap().clone();
    assert_eq!(blocks.len(), BLOCKS);
    (folder, blocks)
}

#[test]
fn random_blocks_follow_their_rules_and_round_trip_through_c_and_rust() {
    let (folder, blocks) = random_blocks();
    for (block, rules) in blocks.iter().zip(RULES.iter().cycle()) {
        let has = |key: &str| block[key].as_array().unwrap().contains(&json!(rules));
        assert!(has("satisfies") && has("packed_as"), "not {rules}: {block:#}");
    }
    folder.write("emitted.c", folder.call("layout random.comp --emit c").stdout);
    folder.tool("cc -Wpadded -Werror -g -fno-eliminate-unused-debug-types -c emitted.c");
    // Deriving `Pod` is slow, and has a test of its own.
    let rust = folder.call("layout random.comp --emit rust").stdout;
    folder.write("emitted.rs", rust.replace(", Debug, bytemuck::Pod, bytemuck::Zeroable", ""));
    folder.rustc("-D warnings --crate-type lib --emit metadata emitted.rs");

    for listed in Layouts::of_shader(&ShaderSource::open(folder.path("random.comp")).unwrap()).unwrap().blocks {
        let host = softlane::layout::HostType::from_binary(&folder.path("emitted.o"), &listed.item.name).unwrap();
        let agreement = softlane::layout::Agreement::between(&listed.item.layout, &host);
        assert_eq!(agreement.mismatch, None, "{}:\n{agreement}", host.name);
    }
}

#[test]
#[ignore = "needs glslangValidator"]
fn random_blocks_have_the_offsets_of_glslangs_reflection() {
    let (folder, blocks) = random_blocks();
    let listing =
        folder.tool("glslangValidator -V -q --reflect-all-block-variables --reflect-basic-array-suffix random.comp");
    let entry = |line: &str| {
        let (path, rest) = line.split_once(": offset ")?;
        Some((path.to_owned(), rest.split(',').next()?.parse::<u64>().ok()?))
    };
    let theirs: BTreeMap<_, _> = listing.lines().filter_map(entry).collect();
    let mut compared = 0;
    for block in &blocks {
        for member in block["members"].as_array().unwrap() {
            let first = "[0]".repeat(member["array"].as_array().map_or(0, Vec::len));
            let path = format!("{}.{}{first}", block["name"].as_str().unwrap(), member["path"].as_str().unwrap());
            assert_eq!(member["offset"].as_u64(), theirs.get(&path).copied(), "{path}");
            compared += 1;
        }
    }
    println!("{compared} members of {BLOCKS} blocks agree");
}

/// The offset, outermost array stride, matrix stride and majorness of each leaf within the first element of its arrays.
fn their_leaves(types: &Value, id: &str, start: u64, leaves: &mut Vec<Value>) {
    for member in types[id]["members"].as_array().into_iter().flatten() {
        let (ty, offset) = (member["type"].as_str().unwrap(), start + member["offset"].as_u64().unwrap());
        if types[ty]["members"].is_array() && member["physical_pointer"] != true {
            their_leaves(types, ty, offset, leaves);
        } else {
            leaves.push(json!([offset, member["array_stride"], member["matrix_stride"], member["row_major"] == true]));
        }
    }
}

fn our_leaves(block: &Value) -> Vec<Value> {
    let in_first =
        |member: &&Value| member["path"].as_str().unwrap().split('[').skip(1).all(|rest| rest.starts_with("0]"));
    let leaf = |m: &Value| json!([m["offset"], m["array_stride"], m["matrix_stride"], m["row_major"] == true]);
    block["members"].as_array().unwrap().iter().filter(in_first).map(leaf).collect()
}

/// Gives the number of blocks.
fn agrees_with_spirv_cross(words: &[u32], name: &str) -> usize {
    let folder = Folder::with(&[]);
    folder.write("a.spv", bytemuck::cast_slice::<_, u8>(words));
    let layouts = Layouts::of_shader(&ShaderSource::open(folder.path("a.spv")).unwrap()).unwrap();
    let mut text = Vec::new();
    layouts.write_json(&mut text).unwrap();
    let ours: Value = serde_json::from_slice(&text).unwrap();
    let entries = layouts.interfaces.iter().map(|listed| &listed.item);
    // SPIRV-Cross lists only the blocks of one entry point.
    let reflect = |entry: &softlane::layout::Interface| {
        let stage = ["vert", "tesc", "tese", "geom", "frag", "comp"][entry.stage as usize];
        serde_json::from_str::<Value>(
            &folder.tool(&format!("spirv-cross a.spv --reflect --entry {} --stage {stage}", entry.entry_point)),
        )
        .unwrap()
    };
    let mut blocks = 0;
    for theirs in entries.map(reflect) {
        for block in ["ubos", "ssbos", "push_constants"].iter().flat_map(|kind| theirs[kind].as_array()).flatten() {
            let mut leaves = Vec::new();
            their_leaves(&theirs["types"], block["type"].as_str().unwrap(), 0, &mut leaves);
            let is_it = |own: &Value| {
                own["binding"] == block["binding"] && own["set"] == block["set"] && our_leaves(own) == leaves
            };
            assert!(
                ours["blocks"].as_array().unwrap().iter().any(is_it),
                "{name}: {block} has {}, but: {ours:#}",
                json!(leaves)
            );
            blocks += 1;
        }
    }
    blocks
}

#[test]
#[ignore = "needs spirv-cross and the corpus"]
fn the_corpus_has_the_offsets_of_spirv_cross() {
    let corpus = env::var_os("SOFTLANE_SHARED").map_or(PathBuf::from("../shared"), PathBuf::from).join("corpus");
    let manifest = fs::read_to_string(corpus.join("MANIFEST.tsv")).unwrap();
    let rows: Vec<Vec<_>> = manifest.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let compare = |row: &Vec<&str>| {
        let path = corpus.join(row[0]);
        let text = softlane::read_text(&path).unwrap();
        let script = Script::parse(&text, Language::detect(&path, &text), path.parent().unwrap());
        let target = row[2].strip_prefix("-t ").map(|name| name.parse().unwrap()).unwrap_or_default();
        let shaders = script.and_then(|script| script.compile_shaders(target));
        let shaders = if row[1] == "pass" { shaders.expect(row[0]) } else { shaders.unwrap_or_default() };
        shaders.iter().map(|shader| agrees_with_spirv_cross(&shader.words, row[0])).collect::<Vec<_>>()
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(softlane_script::STACK_SIZE).build().unwrap();
    let blocks: Vec<_> = pool.install(|| rows.par_iter().flat_map_iter(compare).collect());
    println!("{} blocks of {} shaders agree", blocks.iter().sum::<usize>(), blocks.len());
    assert!(blocks.iter().sum::<usize>() > 500);
}
