//! The resolve kernel: replaces the first sample of each pixel of a tile by what all make together.

use softlane_ir::{Builder, Function};
use softlane_texel::{Format, Reduction, decode, encode};

use super::pixels::Pixels;
use crate::tile::{Attachments, BLOCK_PIXELS, Planes, TILE_PIXELS};

/// Its tile parameter points to the attachment's own planes.
pub fn resolve(format: Format, samples: u32, reduction: Reduction) -> Function {
    let builder = Builder::new("resolve", BLOCK_PIXELS as u32);
    let (b, planes) = (&builder, Planes::new(Attachments::color(0), samples));
    b.for_range(0, TILE_PIXELS as i32 * 4, BLOCK_PIXELS as i32 * 4, |offset| {
        let pixels = Pixels::Block(offset);
        let texels = Vec::from_iter((0..samples).map(|sample| pixels.load(b, planes, format.words(), b.value(sample))));
        let differences = texels[1..].iter().flat_map(|texel| texel.iter().zip(&texels[0]).map(|(&x, &y)| b.xor(x, y)));
        let is_mixed = b.ne(differences.fold(b.value(0), |all, bits| b.or(all, bits)), 0);
        b.if_then(b.any(is_mixed), || {
            let color = reduction.of(b, samples, |sample| decode(b, format, &texels[sample as usize]));
            pixels.replace(b, planes, b.value(0), is_mixed, &texels[0], &encode(b, format, color));
        });
    });
    builder.finish()
}
