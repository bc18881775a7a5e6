use softlane_ir::Type;
use softlane_texel::{Format, Numeric, TexelLocation, ViewKind, decode, encode, encode_clear};

use crate::harness::{Texture, is_close, layout, numbers, plain_formats, run};
use crate::reference::channel;

fn join(words: [u32; 4]) -> u128 {
    bytemuck::cast(words)
}

fn encode_all(format: Format, colors: &[[u32; 4]]) -> Vec<u128> {
    let texels = run(colors, |b, color| {
        let words = encode(b, format, color);
        std::array::from_fn(|index| words.get(index).copied().unwrap_or_else(|| b.zero(Type::I32)))
    });
    texels.into_iter().map(join).collect()
}

/// Each byte repeated, then random words.
fn texels() -> Vec<[u32; 4]> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..1024).map(|index| [(); 4].map(|()| if index < 256 { index * 0x0101_0101 } else { random.u32(..) })).collect()
}

#[test]
fn names_give_the_layouts_of_the_specification() {
    let color = [1.0, 0.0, 0.5, 0.25].map(f32::to_bits);
    for (format, texel) in [
        (Format::R8G8B8A8_UNORM, 0x4080_00ff),
        (Format::B8G8R8A8_UNORM, 0x40ff_0080),
        (Format::A8B8G8R8_UNORM_PACK32, 0x4080_00ff),
        (Format::B8G8R8_SRGB, 0xff_00bc),
        (Format::R5G6B5_UNORM_PACK16, 0xf810),
        (Format::A1R5G5B5_UNORM_PACK16, 0x7c10),
        (Format::B4G4R4A4_UNORM_PACK16, 0x80f4),
        (Format::A2B10G10R10_UNORM_PACK32, 0x6000_03ff),
        (Format::R16G16B16A16_SFLOAT, 0x3400_3800_0000_3c00),
        (Format::B10G11R11_UFLOAT_PACK32, 0x7000_03c0),
        (Format::E5B9G9R9_UFLOAT_PACK32, 0x8200_0100),
        (Format::X8_D24_UNORM_PACK32, 0xff_ffff),
        (Format::A8_UNORM, 0x40),
    ] {
        assert_eq!(u128::from_le_bytes(encode_clear(format, color)), texel, "{format:?}");
    }
}

#[test]
fn every_format_decodes_and_encodes_back() {
    let texels = texels();
    for format in plain_formats() {
        let colors = run(&texels, |b, words| decode(b, format, &words));
        for ((&texel, &color), again) in texels.iter().zip(&colors).zip(encode_all(format, &colors)) {
            let (expected, again) = (channel::decode(format, join(texel)), channel::decode(format, again));
            for (index, actual) in numbers(format, color).into_iter().enumerate() {
                let tolerance = match channel::numeric(format, index) {
                    Numeric::Srgb => 1.5e-5,
                    Numeric::Unorm | Numeric::Snorm if expected[index].abs() < 1.0 => 1e-7,
                    _ => 0.0,
                };
                for (actual, tolerance) in [(actual, tolerance), (again[index], 0.0)] {
                    let is_right = actual == expected[index] || (actual - expected[index]).abs() <= tolerance;
                    assert!(is_right || (actual.is_nan() && expected[index].is_nan()), "{format:?} {texel:x?} {index}");
                }
            }
        }
    }
}

#[test]
fn encoding_gives_the_nearest_texel() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut float = || (random.f32() * 1.3 - 0.2) * if random.bool() { 1.0 } else { 2f32.powi(random.i32(-24..16)) };
    let floats: Vec<_> = (0..1024).map(|_| [(); 4].map(|()| float().to_bits())).collect();
    let integers: Vec<_> = texels().iter().map(|words| words.map(|word| (word as i32 >> (word % 32)) as u32)).collect();
    for format in plain_formats() {
        let colors = if format.is_integer() { &integers } else { &floats };
        for (&color, texel) in colors.iter().zip(encode_all(format, colors)) {
            let color = numbers(format, color);
            if format == Format::E5B9G9R9_UFLOAT_PACK32 {
                assert_eq!(texel, channel::shared_exponent([color[0], color[1], color[2]]).into(), "{color:?}");
                continue;
            }
            for (index, place) in format.channels().into_iter().enumerate() {
                let Some(place) = place else { continue };
                let (numeric, field) = (channel::numeric(format, index), channel::field(texel, place));
                let value = |field: u32| channel::value(numeric, place.bits, field & u32::MAX >> (32 - place.bits));
                let error = |field| (value(field) - color[index]).abs();
                // The product that scales a channel rounds too, and the sRGB curve is not even within a step.
                let slack = if numeric == Numeric::Srgb { 0.03 * error(field) + 1e-4 } else { 6e-8 };
                for other in [field.wrapping_add(1), field.wrapping_sub(1), 0] {
                    let is_nearer = error(other) + if format.is_float() { 0.0 } else { slack } < error(field);
                    assert!(!is_nearer && value(field).is_finite(), "{format:?}: {} gave {field}", color[index]);
                }
            }
        }
    }
}

#[test]
fn infinities_and_nans_encode_as_specified() {
    let color = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e9].map(f32::to_bits);
    for (format, texel) in [
        (Format::R8G8B8A8_UNORM, 0xff00_ff00),
        (Format::R8G8B8A8_SRGB, 0xff00_ff00),
        (Format::R8G8B8A8_SNORM, 0x7f81_7f00),
        (Format::R16G16B16A16_SFLOAT, 0x7c00_fc00_7c00_7e00),
        (Format::B10G11R11_UFLOAT_PACK32, 0x7c0 << 11 | 0x7e0),
    ] {
        assert_eq!(encode_all(format, &[color; 64])[0], texel, "{format:?}");
    }
}

#[test]
fn fetches_and_writes_touch_one_texel_or_none() {
    // Every texel of the second level, and a shell of places outside it.
    let places: Vec<_> =
        (0..256).map(|n| [n % 8 - 1, n / 8 % 8 - 1, n / 64 - 1].map(|index: i32| index as u32)).collect();
    for format in plain_formats().filter(|format| format.is_integer()) {
        let source = Texture::new(ViewKind::D2Array, layout(format, [11, 6, 1], 2, 2));
        let target = Texture::new(ViewKind::D3, layout(format, [5, 3, 2], 1, 1));
        let fetched = run(&places, |b, place| {
            let at = TexelLocation { coordinates: &place, level: None, sample: None };
            let color = source.image(b).fetch(b, TexelLocation { level: Some(b.value(1)), ..at });
            target.image(b).write(b, at, color);
            color
        });
        for (&at @ [x, y, z], color) in places.iter().zip(fetched) {
            let inside = x < 5 && y < 3 && z < 2;
            let expected = if inside { source.texel(1, at) } else { channel::decode(format, 0) };
            assert!(is_close(numbers(format, color), expected, 0.0), "{format:?} at {at:?}");
            assert!(!inside || target.texel(0, at) == expected, "{format:?} at {at:?}");
        }
    }
}
