//! Whether a host's type holds a scalar, a vector or a matrix as the shader reads it.

use softlane_shader::{Layout, Scalar, ScalarKind};

use super::{HostShape, HostType, is_padding};
use crate::layout::grid::bytes;
use crate::layout::outline::majorness;

/// A remark on what agrees, or else the rest of a sentence about the member: "is float in the shader, but ...".
pub type Fit = Result<Option<&'static str>, String>;

/// More scalars than the largest matrix with its padding.
const MOST_SCALARS: usize = 256;

struct HostScalar {
    offset: u64,
    size: u64,
    kind: ScalarKind,
}

/// `room` is how many bytes the host may fill beyond what the type itself suggests: the stride, for an element.
pub fn fit(layout: &Layout, host: &HostType, room: u64) -> Fit {
    let differs = || {
        format!(
            "is {layout} ({}) in the shader, but {} ({}) on the host",
            bytes(layout.extent()),
            host.name,
            bytes(host.size)
        )
    };
    let matrix = layout.matrix_stride().zip(layout.matrix_vectors()).zip(majorness(layout));
    if let Some(((stride, (vectors, length)), major)) = matrix {
        let tight = u64::from(length * layout.scalar().map_or(0, Scalar::bytes));
        let own = vector_stride(host).or((host.size == tight * u64::from(vectors)).then_some(tight));
        if let Some(own) = own.filter(|&own| own != u64::from(stride)) {
            let is_short = own >= tight && own < stride.into() && host.size == own * u64::from(vectors);
            let mend =
                is_short.then(|| format!("; add {} bytes of padding after each {major}", u64::from(stride) - own));
            let strides = format!("its {major}s are {stride} bytes apart in the shader, and {own} on the host");
            return Err(format!("{}: {strides}{}", differs(), mend.unwrap_or_default()));
        }
    }

    let mut scalars = Vec::new();
    flatten(host, 0, &mut scalars);
    // A vec3 may be held in four scalars, as glam's `Vec3A` does.
    let natural = if matrix.is_some() { layout.extent() } else { layout.extent().next_power_of_two() };
    let mut agrees = scalars.iter().all(|scalar| scalar.offset + scalar.size <= natural.max(room));
    let mut remark = (majorness(layout) == Some("row")).then_some("row-major: the host must store it row by row");
    layout.for_each_scalar(0, &mut |offset, scalar| {
        let found = scalars.iter().find(|found| (found.offset, found.size) == (offset.into(), scalar.bytes().into()));
        match found.map(|found| same_kind(scalar, found.kind)) {
            Some(Ok(note)) => remark = remark.or(note),
            _ => agrees = false,
        }
    });
    if agrees { Ok(remark) } else { Err(differs()) }
}

/// Whether `host` is one plain array of scalars that spans the whole of an array, such as `float[16]` for `vec4[4]`.
pub fn is_flat_array(layout: &Layout, host: &HostType) -> bool {
    let (HostShape::Array { element, .. }, Some(scalar)) = (&host.unwrapped().shape, layout.scalar()) else {
        return false;
    };
    let is_alike = matches!(element.shape, HostShape::Scalar(kind) if same_kind(scalar, kind).is_ok());
    is_alike && element.size == u64::from(scalar.bytes()) && host.unwrapped().size == layout.extent() && layout.size > 0
}

/// Whether nothing but a size can be compared: `host` is opaque, or bytes that stand for something wider.
pub fn is_untyped(layout: &Layout, host: &HostType) -> bool {
    match &host.unwrapped().shape {
        HostShape::Array { element, count } => {
            let is_byte = element.size == 1 && element.shape == HostShape::Scalar(ScalarKind::Unsigned);
            let is_whole = (layout.size.into()..=layout.extent()).contains(count) && *count > 0;
            is_byte && is_whole && layout.scalar().is_none_or(|scalar| scalar.bits > 8)
        }
        shape => *shape == HostShape::Opaque,
    }
}

fn same_kind(shader: Scalar, host: ScalarKind) -> Result<Option<&'static str>, ()> {
    use ScalarKind::{Float, Signed, Unsigned};
    match (shader.kind, host) {
        // Few hosts have a type for half floats.
        (Float, Unsigned) if shader.bits == 16 => Ok(None),
        (Float, Float) => Ok(None),
        (Float, _) | (_, Float) => Err(()),
        (Signed, Unsigned) | (Unsigned, Signed) => Ok(Some("one is signed, the other is not")),
        _ => Ok(None),
    }
}

/// How far apart the vectors of a matrix are, if the host's type has vectors.
fn vector_stride(host: &HostType) -> Option<u64> {
    let is_vector = |ty: &HostType| !matches!(ty.unwrapped().shape, HostShape::Scalar(_));
    match &host.unwrapped().shape {
        HostShape::Array { element, .. } => is_vector(element).then_some(element.size),
        HostShape::Struct(fields) => {
            let mut vectors = fields.iter().filter(|field| !is_padding(&field.name) && is_vector(&field.ty));
            Some(vectors.next()?.offset.abs_diff(vectors.next()?.offset))
        }
        HostShape::Scalar(_) | HostShape::Opaque => None,
    }
}

fn flatten(host: &HostType, offset: u64, scalars: &mut Vec<HostScalar>) {
    match &host.shape {
        _ if scalars.len() > MOST_SCALARS || host.size == 0 => {}
        &HostShape::Scalar(kind) => scalars.push(HostScalar { offset, size: host.size, kind }),
        HostShape::Array { element, count } => {
            (0..(*count).min(MOST_SCALARS as u64))
                .for_each(|index| flatten(element, offset + index * element.size, scalars));
        }
        HostShape::Struct(fields) => {
            let with_data = fields.iter().filter(|field| !is_padding(&field.name));
            with_data.for_each(|field| flatten(&field.ty, offset + field.offset, scalars));
        }
        HostShape::Opaque => {}
    }
}
