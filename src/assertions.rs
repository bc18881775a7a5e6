//! Assertions for shader tests.

use std::any::type_name;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use image::DynamicImage;
use softlane_shader::{Layout, Member, ScalarKind, Shape};

use crate::data::{pod, unwrapped};
use crate::layout::{Agreement, HostField, HostShape, HostType};
use crate::{Pipeline, Tolerance, Verdict, check_reference, heat_map, save_picture};

const UPDATE_VARIABLE: &str = "SOFTLANE_UPDATE_PICTURES";

/// Asserts that a picture has exactly the values of the reference image in a PNG or EXR file.
///
/// If not, it leaves `NAME.actual.png` and a heat map, `NAME.diff.png`, beside the reference. With the environment
/// variable `SOFTLANE_UPDATE_PICTURES=1` the picture becomes the reference instead. Cargo runs tests in their package's
/// folder, so a relative path starts there.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let reference = folder.path().join("red.png");
/// # softlane::image::RgbaImage::from_pixel(4, 4, [255, 0, 0, 255].into()).save(&reference)?;
/// let shader = "out vec4 color; void main() { color = vec4(1, 0, 0, 1); }";
/// let picture = softlane::Pipeline::glsl(softlane::Stage::Fragment, shader)?.draw([4, 4])?;
/// softlane::assert_reference(picture, reference);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
/// If the picture differs, or the reference is missing or cannot be read.
#[track_caller]
pub fn assert_reference(actual: impl Into<DynamicImage>, reference: impl AsRef<Path>) {
    assert_reference_within(actual, reference, &Tolerance::default());
}

/// As [`assert_reference`], with a tolerance for a reference that a real GPU made.
#[track_caller]
pub fn assert_reference_within(actual: impl Into<DynamicImage>, reference: impl AsRef<Path>, tolerance: &Tolerance) {
    if let Err(problem) = hold_against(&actual.into(), reference.as_ref(), tolerance) {
        panic!("{problem}");
    }
}

fn hold_against(actual: &DynamicImage, reference: &Path, tolerance: &Tolerance) -> Result<(), String> {
    let update = std::env::var(UPDATE_VARIABLE).is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
    let verdict = check_reference(reference, actual, tolerance, update).map_err(|error| error.message)?;
    let extension = reference.extension().unwrap_or("png".as_ref()).to_string_lossy();
    let paths = [format!("actual.{extension}"), "diff.png".into()].map(|ending| reference.with_extension(ending));
    // What an earlier failure left would mislead.
    paths.iter().for_each(|path| _ = fs::remove_file(path));
    let Some(mut problem) = verdict.problem(reference) else { return Ok(()) };

    let _ = fs::create_dir_all(reference.with_file_name(""));
    let difference = match &verdict {
        Verdict::Differs { expected, .. } => heat_map(expected, actual, tolerance).ok().map(DynamicImage::from),
        _ => None,
    };
    for (picture, path) in [actual].into_iter().chain(&difference).zip(&paths) {
        let saved = save_picture(picture, path).map(|()| format!("see {}", path.display()));
        problem = format!("{problem}\n{}", saved.unwrap_or_else(|error| error.message));
    }
    Err(format!("{problem}\nif the new picture is right, run again with {UPDATE_VARIABLE}=1"))
}

/// Asserts that a Rust struct lies in memory as a shader's block, member or array element does.
///
/// List the fields that stand for members; padding can be left out. Offsets and sizes are compared, and so are the
/// types of numbers, arrays and `glam` values. A nested struct is compared by size, so give it an assertion of its own.
/// A failure names the first member that differs, with the padding that would mend it, and shows both sides.
///
/// ```
/// use softlane::glam::Vec3;
///
/// #[repr(C)]
/// struct Light {
///     power: f32,
///     _padding: [f32; 3],
///     color: Vec3,
/// }
///
/// let pipeline = softlane::Pipeline::glsl(softlane::Stage::Fragment, "
///     layout(binding = 0) uniform Light { float power; vec3 color; } light;
///     void main() {}
/// ")?;
/// softlane::assert_layout!(pipeline, "light", Light { power, color });
/// # Ok::<(), softlane::PipelineError>(())
/// ```
#[macro_export]
macro_rules! assert_layout {
    ($pipeline:expr, $name:expr, $ty:ty { $($field:ident),* $(,)? }) => {
        $crate::assertions::assert_fields::<$ty>(&$pipeline, $name, vec![$($crate::assertions::field(
            stringify!($field),
            ::core::mem::offset_of!($ty, $field),
            |value: &$ty| &raw const value.$field,
        )),*])
    };
}

/// The closure only gives the field's type.
pub fn field<S, F>(name: &str, offset: usize, _: fn(&S) -> *const F) -> HostField {
    let ty = host_type(type_name::<F>(), size_of::<F>() as u64);
    HostField { name: name.trim_start_matches("r#").into(), offset: offset as u64, ty }
}

/// What [`assert_layout!`] does.
#[track_caller]
pub fn assert_fields<T>(pipeline: &Pipeline, name: &str, mut fields: Vec<HostField>) {
    let mut layout = match pipeline.layout(name) {
        Ok(layout) => layout,
        Err(error) => panic!("{error}"),
    };
    if layout.members().is_empty() || unwrapped(&layout).1.members().is_empty() {
        // The struct stands for the elements of an array, which the comparison wants inside a block.
        let array = layout.members().first().map_or(&layout, |member| &member.layout).clone();
        let members = vec![Member { name: Some(name.into()), offset: 0, layout: array, points_to: None }];
        layout = Layout::new(Shape::Struct { name: None, members });
    }
    fields.sort_by_key(|field| field.offset);
    let host =
        HostType { name: pod::name::<T>().into(), size: size_of::<T>() as u64, shape: HostShape::Struct(fields) };
    let agreement = Agreement::between(&layout, &host);
    if let Some(mismatch) = &agreement.mismatch {
        panic!("`{}` does not match `{name}`: {mismatch}\n{agreement}", host.name);
    }
}

/// What the name of a type tells: numbers, arrays, and `glam`'s vectors and matrices. Anything else is opaque.
fn host_type(name: &str, size: u64) -> Arc<HostType> {
    let array = |element: &str, count: u64| {
        Some(HostShape::Array { element: host_type(element, size.checked_div(count)?), count })
    };
    let shape = || {
        if let Some(inner) = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            let (element, count) = inner.rsplit_once("; ")?;
            return array(element, count.parse().ok()?);
        }
        // Such as `glam::f32::sse2::mat4::Mat4`.
        if let Some((scalar, path)) = name.strip_prefix("glam::").and_then(|path| path.split_once("::")) {
            let scalar_size = scalar[1..].parse::<u64>().ok()? / 8;
            let Some((_, rest)) = path.rsplit_once("Mat") else { return array(scalar, size / scalar_size) };
            let columns: u64 = rest.get(..1)?.parse().ok()?;
            return array(&format!("[{scalar}; {}]", size / columns / scalar_size), columns);
        }
        let kinds = [('f', ScalarKind::Float), ('i', ScalarKind::Signed), ('u', ScalarKind::Unsigned)];
        let is_named = |letter| name.strip_prefix(letter).is_some_and(|bits| bits.parse::<u8>().is_ok());
        kinds.into_iter().find(|&(letter, _)| is_named(letter)).map(|(_, kind)| HostShape::Scalar(kind))
    };
    Arc::new(HostType { name: pod::short(name).into(), size, shape: shape().unwrap_or(HostShape::Opaque) })
}
