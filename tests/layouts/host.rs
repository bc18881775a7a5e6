//! `Scene` agrees with scene.comp; each of the others has one mistake.

use glam::{Mat3, Mat3A, Mat4, Vec3, Vec3A, Vec4};

#[repr(C)]
pub struct Light<Position> {
    pub position: Position,
    pub radius: f32,
    pub color: Vec3,
    pub _padding: f32,
}

macro_rules! scene {
    ($name:ident, $repr:ident, $normal:ty, $position:ty) => {
        #[repr($repr)]
        pub struct $name {
            pub view: Mat4,
            pub time: f32,
            pub sun_direction: Vec3A,
            pub normal: $normal,
            pub lights: [Light<$position>; 2],
            pub weights: [Vec4; 2],
            pub count: u32,
        }
    };
}

scene!(Scene, C, Mat3A, Vec3);
scene!(TightMatrix, C, Mat3, Vec3);
scene!(WidePosition, C, Mat3A, Vec3A);
scene!(Reordered, Rust, Mat3A, Vec3);

fn main() {
    std::hint::black_box(None::<(Scene, TightMatrix, WidePosition, Reordered)>);
}
