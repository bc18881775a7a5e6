use softlane_texel::{
    AddressMode, Filter, Format, ImageLayout, SamplerDescriptor, SamplerState, Transfer, TransferKind, ViewKind,
};

use crate::harness::{Texture, call, is_close, jits, layout};
use crate::reference::Color;
use crate::reference::sampler::Reference;

const TARGET: [u32; 3] = [41, 7, 3];

/// Runs a transfer on every back end. `expected` gives nothing for a texel that must keep its value.
fn check(
    kind: TransferKind,
    source: &Texture,
    [from, to]: [[[i32; 3]; 2]; 2],
    expected: impl Fn([u32; 3]) -> Option<Color>,
) {
    for jit in jits() {
        let [before, target] =
            [(); 2].map(|()| Texture::new(ViewKind::D3, layout(Format::R16G16B16A16_SFLOAT, TARGET, 1, 1)));
        let transfer = Transfer::new(kind, &source.view, from, &target.view, to);
        // SAFETY: both textures outlive the call.
        unsafe { call(&jit, transfer.state().kernel(jit.preferred_lanes()), transfer.params(0..u32::MAX)) };
        for at in (0..TARGET.iter().product()).map(|n: u32| [n % 41, n / 41 % 7, n / 41 / 7]) {
            let (actual, expected) = (target.texel(0, at), expected(at).unwrap_or(before.texel(0, at)));
            assert!(is_close(actual, expected, 1.5 / 255.0), "{kind:?} at {at:?}: {actual:?}, not {expected:?}");
        }
    }
}

#[test]
fn blits_scale_and_mirror() {
    check_blits([[1, 9, 0], [18, 0, 5]], [[39, 1, 0], [2, 6, 3]]);
}

#[test]
fn blits_of_the_same_and_of_half_the_size() {
    check_blits([[1, 2, 1], [19, 8, 4]], [[20, 0, 0], [38, 6, 3]]);
    check_blits([[1, 2, 1], [21, 8, 4]], [[20, 0, 0], [40, 6, 3]]);
    check_blits([[1, 0, 3], [19, 8, 5]], [[5, 2, 1], [14, 6, 3]]);
}

fn check_blits(from: [[i32; 3]; 2], to: [[i32; 3]; 2]) {
    for format in [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB, Format::R5G6B5_UNORM_PACK16] {
        let texture = &Texture::new(ViewKind::D3, layout(format, [19, 9, 5], 1, 1));
        for filter in [Filter::Nearest, Filter::Linear] {
            let address = [AddressMode::ClampToEdge; 3];
            let state = SamplerState { mag_filter: filter, address, unnormalized: true, ..Default::default() };
            let reference =
                Reference { texture, state, numbers: SamplerDescriptor::default(), offset: [0; 3], depth: 0.0 };
            check(TransferKind::Blit(filter), texture, [from, to], |at| {
                let mut point = [0.0; 4];
                for axis in 0..3 {
                    let share =
                        (f64::from(at[axis]) + 0.5 - f64::from(to[0][axis])) / f64::from(to[1][axis] - to[0][axis]);
                    point[axis] = f64::from(from[0][axis]) + share * f64::from(from[1][axis] - from[0][axis]);
                    (0.0..1.0).contains(&share).then_some(())?;
                }
                reference.sample(point, 0.0)
            });
        }
    }
}

#[test]
fn resolves_average_the_samples() {
    let layout = ImageLayout { samples: 4, ..layout(Format::R8G8B8A8_SRGB, [45, 9, 1], 1, 2) };
    let source = Texture::new(ViewKind::D2Array, layout);
    let regions = [[[3, 2, 0], [43, 8, 2]], [[0, 0, 0], [40, 6, 2]]];
    check(TransferKind::Resolve { samples: 4 }, &source, regions, |[x, y, z]| {
        let sample = |index| source.sample_of_texel(0, [x + 3, y + 2, z], index);
        let mean = |channel: usize| (0..4).map(|index| sample(index)[channel]).sum::<f64>() / 4.0;
        (x < 40 && y < 6 && z < 2).then(|| [0, 1, 2, 3].map(mean))
    });
}
