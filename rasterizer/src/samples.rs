//! The subpixel grid, and Vulkan's standard sample locations on it.

use softlane_ir::{Builder, Value};

pub const SUBPIXEL_BITS: i32 = 8;
/// The width of a pixel in subpixels.
pub const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// The x and the y of the samples, in sixteenths of a pixel: one hexadecimal digit each, the first sample lowest.
fn digits(samples: u32) -> Option<[u32; 2]> {
    match samples {
        1 => Some([0x8, 0x8]),
        2 => Some([0x4c, 0x4c]),
        4 => Some([0xa2e6, 0xea62]),
        8 => Some([0xfb13_5d79, 0x1f7d_39b5]),
        _ => None,
    }
}

pub fn is_supported(samples: u32) -> bool {
    digits(samples).is_some()
}

/// Where a sample lies in its pixel, in subpixels.
pub fn location(b: &Builder, samples: u32, sample: Value) -> [Value; 2] {
    let digits = digits(samples).expect("pipelines have a supported sample count");
    digits.map(|digits| b.shl(b.and(b.shr(digits, b.shl(sample, 2)), 15), SUBPIXEL_BITS - 4))
}

/// How near a sample comes to the border of its pixel, in subpixels.
pub fn margin(samples: u32) -> i32 {
    PIXEL / 2 / samples as i32
}
