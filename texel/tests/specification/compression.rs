//! Blocks put together from the Khronos Data Format Specification.

use softlane_texel::{Aspect, Format, Image, Swizzle, TexelLocation, View, ViewInfo, ViewKind};

use crate::harness::{address_of, is_close, layout, numbers, run};
use crate::reference::Color;

/// Fills an image of 13 by 7 texels and two layers with blocks, and fetches the texels of its second layer.
fn decode(format: Format, mut block: impl FnMut([u32; 2]) -> Vec<u8>) -> Vec<Color> {
    let layout = layout(format, [26, 14, 1], 2, 2);
    let (mut memory, level) = (vec![0; layout.size() as usize], layout.level(Aspect::Color, 1));
    for row in 0..level.extent[1] {
        for column in 0..level.extent[0] {
            let start = level.texel_offset([column, row, 1], 0) as usize;
            memory[start..][..format.bytes() as usize].copy_from_slice(&block([column, row]));
        }
        // SAFETY: the memory has the layout's size, and the row is within the level.
        unsafe { layout.decompress(memory.as_mut_ptr(), 1, 0..level.extent[0], row, 1) };
    }
    let (kind, aspect, swizzle) = (ViewKind::D2, Aspect::Color, Swizzle::IDENTITY);
    let info = ViewInfo { kind, format, aspect, swizzle, levels: 1..2, layers: 1..2 };
    let view = View::image(&layout, memory.as_ptr() as u64, &info);
    let places: Vec<_> = (0..128).map(|index| [index % 13, index / 13]).collect();
    let texels = run(&places, |b, place| {
        let image = Image { state: view.state, descriptor: address_of(b, &view.descriptor) };
        image.fetch(b, TexelLocation { coordinates: &place, level: None, sample: None })
    });
    texels[..13 * 7].iter().map(|&texel| numbers(format, texel)).collect()
}

/// Checks the start of a block's first row. `one` is the number that stands for 1.
#[track_caller]
fn check(format: Format, block: &[u8], one: i32, expected: &[[i32; 4]]) {
    for (&actual, expected) in decode(format, |_| block.into()).iter().zip(expected) {
        let expected = expected.map(|channel| f64::from(channel) / f64::from(one));
        assert!(is_close(actual, expected, 5e-5), "{format:?}: {actual:?}, not {expected:?}");
    }
}

fn astc_constant(color: [u8; 4]) -> Vec<u8> {
    [[0xfc, 0xfd], [0xff; 2], [0xff; 2], [0xff; 2]].into_iter().chain(color.map(|byte| [byte; 2])).flatten().collect()
}

#[test]
fn bc_blocks() {
    let (four_colors, three_colors) = ([0, 0xf8, 0x1f, 0, 0xe4, 0, 0, 0], [0x1f, 0, 0, 0xf8, 3, 0, 0, 0]);
    check(Format::BC1_RGB_UNORM_BLOCK, &four_colors, 3, &[[3, 0, 0, 3], [0, 0, 3, 3], [2, 0, 1, 3], [1, 0, 2, 3]]);
    check(Format::BC1_RGB_SRGB_BLOCK, &three_colors, 1, &[[0, 0, 0, 1], [0, 0, 1, 1]]);
    check(Format::BC1_RGBA_UNORM_BLOCK, &three_colors, 1, &[[0, 0, 0, 0], [0, 0, 1, 1]]);
    let (ramp, signed_ramp) = ([70, 0, 0o020, 0, 0, 0, 0, 0], [0x7f, 0x80, 0o010, 0, 0, 0, 0, 0]);
    check(Format::BC2_UNORM_BLOCK, &[ramp, three_colors].concat(), 15, &[[10, 0, 5, 6], [0, 0, 15, 4]]);
    check(Format::BC3_UNORM_BLOCK, &[ramp, four_colors].concat(), 255, &[[255, 0, 0, 70], [0, 0, 255, 60]]);
    check(Format::BC4_UNORM_BLOCK, &ramp, 255, &[[70, 0, 0, 255], [60, 0, 0, 255]]);
    check(Format::BC5_SNORM_BLOCK, &[ramp, signed_ramp].concat(), 127, &[[70, 127, 0, 127], [60, -127, 0, 127]]);
    // Modes with one pair of endpoints, of which only the first is used.
    check(Format::BC6H_UFLOAT_BLOCK, &(3u128 | 1023 << 15).to_le_bytes(), 1, &[[0, 65504, 0, 1]]);
    check(Format::BC6H_SFLOAT_BLOCK, &(3u128 | 513 << 25).to_le_bytes(), 1, &[[0, 0, -65504, 1]]);
    check(Format::BC7_UNORM_BLOCK, &(0x40u128 | 127 << 7 | 9 << 49 | 1 << 63).to_le_bytes(), 255, &[[255, 1, 1, 19]]);
}

#[test]
fn etc2_and_eac_blocks() {
    let (halves, left, right) = ([0xf0, 0x88, 0x0f, 0, 0, 0, 0, 0], [255, 138, 2, 255], [2, 138, 255, 255]);
    check(Format::ETC2_R8G8B8_UNORM_BLOCK, &halves, 255, &[left, left, right]);
    check(Format::ETC2_R8G8B8A1_UNORM_BLOCK, &[0x80, 0x80, 0, 0, 0, 1, 0, 0], 255, &[[0; 4], [132, 132, 0, 255]]);
    // The first texel's modifier is 14, and the others' is -3.
    let channel = |base: i8, multiplier: u8| [base as u8, multiplier << 4, 0xe0, 0, 0, 0, 0, 0];
    check(Format::ETC2_R8G8B8A8_UNORM_BLOCK, &[channel(100, 2), halves].concat(), 255, &[[255, 138, 2, 128]]);
    check(Format::EAC_R11_UNORM_BLOCK, &channel(100, 2), 2047, &[[1028, 0, 0, 2047], [756, 0, 0, 2047]]);
    let pair = [channel(-128, 1), channel(100, 0)].concat();
    check(Format::EAC_R11G11_SNORM_BLOCK, &pair, 1023, &[[-904, 814, 0, 1023], [-1023, 797, 0, 1023]]);
}

#[test]
fn astc_blocks_land_in_their_places() {
    let formats = [(Format::ASTC_4x4_UNORM_BLOCK, [4, 4]), (Format::ASTC_6x5_UNORM_BLOCK, [6, 5])];
    for (format, [width, height]) in formats.into_iter().chain([(Format::ASTC_12x10_UNORM_BLOCK, [12, 10])]) {
        let texels = decode(format, |[column, row]| astc_constant([column as u8, row as u8, 0, 255]));
        for (index, actual) in (0..).zip(texels) {
            let expected = [index % 13 / width, index / 13 / height, 0, 255].map(|byte| f64::from(byte) / 255.0);
            assert!(is_close(actual, expected, 1e-6), "{format:?}, texel {index}");
        }
        check(format, &[0; 16], 1, &[[1, 0, 1, 1]]);
    }
}

#[test]
fn astc_partitions_have_their_own_endpoint_modes() {
    let block = |bits: u128| bits.to_le_bytes();
    let format = Format::ASTC_8x5_UNORM_BLOCK;
    check(format, &block(0x341fa7012678db27084f142e70930c93), 255, &[[95, 95, 95, 255]]);
    check(format, &block(0xd3b6ec4151716ee40be5b6789cf91075), 255, &[[36, 36, 36, 109], [255, 255, 255, 109]]);
    // Its grid of weights does not fit.
    check(Format::ASTC_4x4_UNORM_BLOCK, &block(0xd3b6ec4151716ee40be5b6789cf91075), 1, &[[1, 0, 1, 1]]);
}

#[test]
fn any_bits_decode_within_the_image() {
    let mut random = fastrand::Rng::with_seed(1);
    for &format in Format::ALL.iter().filter(|format| format.is_compressed()) {
        let layout = layout(format, [301, 203, 1], 1, 1);
        let (size, blocks) = (layout.size() as usize, layout.level(Aspect::Color, 0));
        let before: Vec<_> = (0..size).map(|_| random.u8(..)).collect();
        let mut memory = before.clone();
        for row in 0..blocks.extent[1] {
            // SAFETY: the memory has the layout's size, and the row is within the level.
            unsafe { layout.decompress(memory.as_mut_ptr(), 0, 0..blocks.extent[0], row, 0) };
        }
        for untouched in [0..blocks.size() as usize, size - 64..size] {
            assert!(memory[untouched.clone()] == before[untouched], "{format:?}");
        }
    }
}
