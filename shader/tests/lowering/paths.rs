//! Members are named as the source spells them.

use softlane_shader::{BlockKind, Declarations, Module, Specialization};

use crate::harness::compute;

fn declarations(text: &str) -> Declarations {
    let module = Module::parse(&compute(&format!("{text} void main() {{}}"))).unwrap();
    Declarations::new(&module, &Specialization::default()).unwrap()
}

const SCENE: &str = "struct Light { vec3 position; float weights[2]; };
    layout(binding = 3, std140) buffer Scene { layout(row_major) mat2x3 turn; Light lights[2]; ivec2 rest[]; } scene;";

#[test]
fn leaves_have_paths_types_and_offsets() {
    let declared = declarations(SCENE);
    let block = &declared.blocks[0];
    assert_eq!(
        (block.name.as_str(), block.instance.as_deref(), block.kind),
        ("Scene", Some("scene"), BlockKind::Storage)
    );
    let leaves = block.layout.leaves(u32::MAX);
    let leaves: Vec<_> = leaves.iter().map(|leaf| format!("{} {} {}", leaf.layout, leaf.path, leaf.offset)).collect();
    let expected = [
        "mat2x3 turn 0",
        "vec3 lights[0].position 48",
        "float[2] lights[0].weights 64",
        "vec3 lights[1].position 96",
        "float[2] lights[1].weights 112",
        "ivec2[] rest 144",
    ];
    assert_eq!(leaves, expected);
    assert_eq!(block.layout.path(&[1, 1, 1, 4]), "lights[1].weights[4]");
}

#[test]
fn a_byte_names_its_scalar_or_the_one_before_its_padding() {
    let layout = declarations(SCENE).blocks.remove(0).layout;
    for (byte, path, is_inside) in [
        (5, "turn[1].x", true),
        (8, "turn[1].x", false),
        (32, "turn[0].z", true),
        (56, "lights[0].position.z", true),
        (60, "lights[0].position.z", false),
        (131, "lights[1].weights[1]", true),
        (132, "lights[1].weights[1]", false),
        (144 + 16 * 100 + 4, "rest[100].y", true),
    ] {
        let part = layout.scalar_at(byte).unwrap();
        assert_eq!((part.path.as_str(), part.holds(byte)), (path, is_inside), "byte {byte}");
    }
}
