//! The assertions fail when they should, and say why.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use softlane::glam::{Mat3, Mat3A, Vec3};
use softlane::image::{Rgba, RgbaImage};
use softlane::{Pipeline, assert_layout, assert_reference};

use crate::compute;

fn failure(assertion: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(assertion)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_struct_is_held_against_a_block_or_an_element() {
    #[repr(C)]
    struct Params<N, M> {
        count: N,
        turn: M,
    }
    #[repr(C)]
    struct Light<const GAP: usize, const TAIL: usize> {
        power: f32,
        _gap: [f32; GAP],
        color: Vec3,
        _tail: [f32; TAIL],
    }
    let glsl = compute(
        "struct Lamp { float power; vec3 color; };
        layout(binding = 0) uniform P { uint count; mat3 turn; } params;
        layout(binding = 1) buffer L { Lamp lights[]; };
        void main() {}",
    );
    let wgsl = Pipeline::wgsl(
        "struct Lamp { power: f32, color: vec3f }
        struct P { count: u32, turn: mat3x3f }
        @group(0) @binding(0) var<uniform> params: P;
        @group(0) @binding(1) var<storage> lights: array<Lamp>;
        @compute @workgroup_size(1) fn main() { _ = params.count; _ = lights[0].power; }",
    );
    for pipeline in [glsl, wgsl.unwrap()] {
        assert_layout!(pipeline, "params", Params<u32, Mat3A> { count, turn });
        assert_layout!(pipeline, "lights", Light<3, 1> { color, power });
        for (message, expected) in [
            (failure(|| assert_layout!(pipeline, "params", Params<f32, Mat3A> { count, turn })), "`count` is uint"),
            (failure(|| assert_layout!(pipeline, "params", Params<[u32; 1], Mat3> { count, turn })), "`turn` is at"),
            (failure(|| assert_layout!(pipeline, "params", Params < u32, Mat3A > { count })), "`turn` (mat3"),
            (failure(|| assert_layout!(pipeline, "lights", Light<0, 4> { power, color })), "add 12 bytes of padding"),
            (failure(|| assert_layout!(pipeline, "lights", Light<3, 0> { power, color })), "a stride of 32 bytes"),
            (failure(|| assert_layout!(pipeline, "light", Light<3, 1> { power, color })), "there is no `light`"),
        ] {
            assert!(message.contains(expected), "{message}");
        }
    }
}

/// The environment belongs to the whole process, so the test runs itself again for each step.
#[test]
fn a_reference_is_compared_and_updated() {
    let picture = |red| RgbaImage::from_pixel(3, 2, Rgba([red, 0, 0, 255]));
    if let Ok(red) = std::env::var("RED") {
        return assert_reference(picture(red.parse().unwrap()), "pictures/red.png");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join("pictures").join(name);
    let run = |red: &str, update: &str| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.arg("a_reference_is_compared_and_updated").current_dir(&folder);
        let output = test.env("RED", red).env("SOFTLANE_UPDATE_PICTURES", update).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stdout).unwrap()) }
    };
    let present = || ["red.png", "red.actual.png", "red.diff.png"].map(|name| path(name).exists());

    assert!(run("10", "").unwrap_err().contains("the reference pictures/red.png is missing"));
    assert_eq!(present(), [false, true, false]);
    assert_eq!((run("10", "1"), present()), (Ok(()), [true, false, false]));
    assert!(run("11", "0").unwrap_err().contains("see pictures/red.diff.png"));
    assert_eq!(softlane::load_picture(&path("red.actual.png")).unwrap().into_rgba8(), picture(11));
    assert_eq!(present(), [true; 3]);
    assert_eq!((run("10", ""), present()), (Ok(()), [true, false, false]));
}
