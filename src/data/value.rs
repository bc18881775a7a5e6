//! The Rust types that can be given to a shader as numbers.

use glam::*;

use super::Number;

/// Numbers for [`Pipeline::set`](crate::Pipeline::set): a scalar, a `bool`, a `glam` vector, quaternion or matrix, or
/// an array, slice or `Vec` of those.
pub trait Value {
    /// The length along each axis, the outermost first. A scalar has none.
    fn shape(&self) -> Vec<usize>;

    /// Appends the numbers in order. A matrix goes by columns, or with `by_rows`, by rows.
    fn append(&self, numbers: &mut Vec<Number>, by_rows: bool);
}

macro_rules! scalars {
    ($variant:ident as $wide:ty: $($ty:ty)*) => {$(
        impl Value for $ty {
            fn shape(&self) -> Vec<usize> {
                Vec::new()
            }

            fn append(&self, numbers: &mut Vec<Number>, _: bool) {
                numbers.push(Number::$variant(*self as $wide));
            }
        }
    )*};
}

scalars!(Integer as i128: bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
scalars!(Float as f64: f32 f64);

macro_rules! vectors {
    ($($ty:ty)*) => {$(
        impl Value for $ty {
            fn shape(&self) -> Vec<usize> {
                self.to_array().shape()
            }

            fn append(&self, numbers: &mut Vec<Number>, by_rows: bool) {
                self.to_array().append(numbers, by_rows);
            }
        }
    )*};
}

vectors!(Vec2 Vec3 Vec3A Vec4 Quat DVec2 DVec3 DVec4 DQuat IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
vectors!(I16Vec2 I16Vec3 I16Vec4 U16Vec2 U16Vec3 U16Vec4 I64Vec2 I64Vec3 I64Vec4 U64Vec2 U64Vec3 U64Vec4);

macro_rules! matrices {
    ($($ty:ty)*) => {$(
        impl Value for $ty {
            fn shape(&self) -> Vec<usize> {
                self.to_cols_array_2d().shape()
            }

            fn append(&self, numbers: &mut Vec<Number>, by_rows: bool) {
                if by_rows { self.transpose() } else { *self }.to_cols_array().append(numbers, by_rows);
            }
        }
    )*};
}

matrices!(Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4);

impl<T: Value> Value for [T] {
    fn shape(&self) -> Vec<usize> {
        [self.len()].into_iter().chain(self.first().into_iter().flat_map(T::shape)).collect()
    }

    fn append(&self, numbers: &mut Vec<Number>, by_rows: bool) {
        self.iter().for_each(|element| element.append(numbers, by_rows));
    }
}

macro_rules! containers {
    ($([$($parameters:tt)*] $ty:ty => $inner:ty;)*) => {$(
        impl<$($parameters)*> Value for $ty {
            fn shape(&self) -> Vec<usize> {
                <$inner>::shape(self)
            }

            fn append(&self, numbers: &mut Vec<Number>, by_rows: bool) {
                <$inner>::append(self, numbers, by_rows);
            }
        }
    )*};
}

containers! {
    [T: Value, const N: usize] [T; N] => [T];
    [T: Value] Vec<T> => [T];
    [T: Value + ?Sized] &T => T;
}
