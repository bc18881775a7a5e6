//! Which texel formats stand for a shader's images and attributes.

use std::sync::Arc;

use softlane_device::texel::Format::{self, *};
use softlane_device::texel::Numeric;
use softlane_shader::{ImageFormat, Layout, Scalar, ScalarKind};

use crate::data::dense;

/// In the order of SPIR-V's image formats, after `Unknown`.
#[rustfmt::skip]
const DECLARED: [Format; 41] = [
    R32G32B32A32_SFLOAT, R16G16B16A16_SFLOAT, R32_SFLOAT, R8G8B8A8_UNORM, R8G8B8A8_SNORM, R32G32_SFLOAT, R16G16_SFLOAT,
    B10G11R11_UFLOAT_PACK32, R16_SFLOAT, R16G16B16A16_UNORM, A2B10G10R10_UNORM_PACK32, R16G16_UNORM, R8G8_UNORM,
    R16_UNORM, R8_UNORM, R16G16B16A16_SNORM, R16G16_SNORM, R8G8_SNORM, R16_SNORM, R8_SNORM,
    R32G32B32A32_SINT, R16G16B16A16_SINT, R8G8B8A8_SINT, R32_SINT, R32G32_SINT, R16G16_SINT, R8G8_SINT, R16_SINT, R8_SINT,
    R32G32B32A32_UINT, R16G16B16A16_UINT, R8G8B8A8_UINT, R32_UINT, A2B10G10R10_UINT_PACK32, R32G32_UINT, R16G16_UINT,
    R8G8_UINT, R16_UINT, R8_UINT, R64_UINT, R64_SINT,
];

/// The format that a shader declares, or else four 32-bit numbers.
pub fn declared(format: ImageFormat, number: ScalarKind) -> Format {
    let known = (format as usize).checked_sub(1).and_then(|index| DECLARED.get(index).copied());
    known.or(vector(Scalar { kind: number, bits: 32 }, 4)).unwrap_or(R32G32B32A32_SFLOAT)
}

/// The format of `count` plain numbers.
pub fn vector(ty: Scalar, count: u32) -> Option<Format> {
    let is_plain = |format: &Format| matches!(format.numeric(), Numeric::Uint | Numeric::Sint | Numeric::Sfloat);
    let starts_with_red = |format: &Format| format.channels()[0].is_some_and(|red| red.shift == 0);
    Format::ALL.iter().copied().filter(is_plain).filter(starts_with_red).find(|&it| channels(it) == (ty, count))
}

/// The numbers that a texel is stored as, and how many. A packed texel is one integer.
pub fn channels(format: Format) -> (Scalar, u32) {
    let count = format.channels().iter().flatten().count().max(1) as u32;
    let bits = format.bytes() * 8 / count;
    if !format.channels().iter().flatten().all(|channel| channel.bits == bits) || !bits.is_multiple_of(8) {
        return (Scalar { kind: ScalarKind::Unsigned, bits: format.bytes() * 8 }, 1);
    }
    let kind = match format.numeric() {
        Numeric::Sfloat => ScalarKind::Float,
        Numeric::Sint | Numeric::Snorm => ScalarKind::Signed,
        _ => ScalarKind::Unsigned,
    };
    (Scalar { kind, bits }, count)
}

/// Texels without gaps, in nested arrays of these lengths.
pub fn layout(format: Format, lengths: &[Option<u32>]) -> Arc<Layout> {
    let (ty, count) = channels(format);
    dense(ty, &[lengths, (count > 1).then_some(Some(count)).as_slice()].concat())
}
