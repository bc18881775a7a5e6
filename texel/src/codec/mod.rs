//! Between memory, a texel's words, and its channels.
//!
//! A texel is one to four `I32` words, zero-extended if it is narrower; decoding ignores the spare bits. Channels
//! are in the order red, green, blue, alpha, and of [`Format::channel_type`]. The format must be uncompressed, with one
//! aspect and no 64-bit channels.

mod small_float;
pub(crate) mod srgb;

use smallvec::{SmallVec, smallvec};
use softlane_ir::{Address, Builder, Conversion, Type, Value, Width, ZERO_BYTE};

use crate::{Channel, Format, Numeric};

pub type Words = SmallVec<[Value; 4]>;

/// Loads exactly the bytes of one texel in each lane.
pub fn load_texel(b: &Builder, format: Format, address: Address) -> Words {
    load_bytes(b, format.bytes(), address)
}

pub(crate) fn load_bytes(b: &Builder, bytes: u32, address: Address) -> Words {
    let whole = bytes as usize / 4;
    let mut words = if whole > 0 { b.load_words(Type::I32, whole, address) } else { Words::new() };
    let parts = narrow_parts(bytes).map(|(width, at)| b.shl(b.load_narrow(width, address.plus(at)), at % 4 * 8));
    words.extend(parts.reduce(|low, high| b.or(low, high)));
    words
}

/// Stores exactly the bytes of one texel in each lane.
pub fn store_texel(b: &Builder, format: Format, address: Address, words: &[Value]) {
    let whole = format.bytes() as usize / 4;
    if whole > 0 {
        b.store_words(address, &words[..whole]);
    }
    for (width, at) in narrow_parts(format.bytes()) {
        b.store_narrow(width, address.plus(at), b.shr(words[whole], at % 4 * 8));
    }
}

/// The width and offset of each access to the bytes after the last whole word.
fn narrow_parts(bytes: u32) -> impl Iterator<Item = (Width, i32)> {
    let present = [(Width::U16, 2), (Width::U8, 1)].into_iter().filter(move |(_, size)| bytes & size != 0);
    present.map(move |(width, size)| (width, (bytes & !(2 * size - 1)) as i32))
}

/// A texel's channels. Those that the format lacks are zero, or one for alpha.
pub fn decode(b: &Builder, format: Format, words: &[Value]) -> [Value; 4] {
    std::array::from_fn(|index| {
        let Some(channel @ Channel { bits, .. }) = format.channels()[index] else {
            return if index == 3 { one(b, format) } else { b.zero(format.channel_type()) };
        };
        let (unsigned, signed) = (|| unsigned_field(b, words, channel), || signed_field(b, words, channel));
        match format.numeric() {
            Numeric::Srgb if index < 3 => srgb::decode(b, b.to_float(unsigned())),
            // With so many bits, a product with the reciprocal would not encode to the same number again.
            Numeric::Unorm if bits > 16 => b.div(b.to_float(unsigned()), largest(bits) as f32),
            Numeric::Unorm | Numeric::Srgb => b.mul(b.to_float(unsigned()), 1.0 / largest(bits) as f32),
            Numeric::Snorm => b.max(b.mul(b.to_float(signed()), 1.0 / largest(bits - 1) as f32), -1.0),
            Numeric::Uscaled => b.to_float(unsigned()),
            Numeric::Sscaled => b.to_float(signed()),
            Numeric::Uint => unsigned(),
            Numeric::Sint => signed(),
            Numeric::Sfloat if bits == 32 => b.bitcast(unsigned(), Type::F32),
            Numeric::Sfloat => small_float::from_half(b, b.shr(words[channel.word()], channel.shift % 32)),
            Numeric::Ufloat if format == Format::E5B9G9R9_UFLOAT_PACK32 => {
                b.mul(b.to_float(unsigned()), small_float::shared_scale(b, words[0]))
            }
            Numeric::Ufloat => small_float::from_half(b, b.shl(unsigned(), 15 - bits)),
        }
    })
}

/// The texel nearest to `color`, whose channels may be bits of either 32-bit type.
pub fn encode(b: &Builder, format: Format, color: [Value; 4]) -> Words {
    let color = color.map(|value| b.bitcast(value, format.channel_type()));
    if format == Format::E5B9G9R9_UFLOAT_PACK32 {
        return smallvec![small_float::to_shared_exponent(b, [color[0], color[1], color[2]])];
    }
    let mut words: Words = smallvec![b.zero(Type::I32); format.words()];
    for (index, (channel, value)) in format.channels().into_iter().zip(color).enumerate() {
        let Some(channel @ Channel { shift, bits }) = channel else { continue };
        let (top, signed_top) = (largest(bits), largest(bits - 1) as i32);
        let nan_to_zero = || b.select(b.eq(value, value), value, 0.0);
        let from_signed = |signed: Value| b.and(signed, top);
        let field = match format.numeric() {
            Numeric::Srgb if index < 3 => b.round_to_int(srgb::encode(b, value)),
            Numeric::Unorm | Numeric::Srgb => b.round_to_int(b.mul(b.clamp(value, 0.0, 1.0), top as f32)),
            Numeric::Snorm => from_signed(b.round_to_int(b.mul(b.clamp(nan_to_zero(), -1.0, 1.0), signed_top as f32))),
            Numeric::Uscaled => b.round_to_int(b.clamp(value, 0.0, top as f32)),
            Numeric::Sscaled => from_signed(b.round_to_int(b.clamp(nan_to_zero(), !signed_top, signed_top))),
            Numeric::Uint | Numeric::Sint if bits == 32 => value,
            Numeric::Uint => b.min_unsigned(value, top),
            Numeric::Sint => from_signed(b.clamp(value, !signed_top, signed_top)),
            Numeric::Sfloat if bits == 32 => b.bitcast(b.canonical_nan(value), Type::I32),
            Numeric::Sfloat => b.convert(Conversion::FloatToHalf, b.canonical_nan(value), Type::I32),
            Numeric::Ufloat => small_float::to_unsigned(b, value, bits - 5),
        };
        words[channel.word()] = b.or(words[channel.word()], b.shl(field, shift % 32));
    }
    words
}

/// The bytes of the texel for a clear value: the bits of four floats or integers, with depth or stencil first.
pub fn encode_clear(format: Format, value: [u32; 4]) -> [u8; 16] {
    let b = Builder::new("clear", 8);
    let mut bytes = [0; 16];
    for (word, bytes) in encode(&b, format, value.map(|bits| b.value(bits))).into_iter().zip(bytes.as_chunks_mut().0) {
        *bytes = (b.as_constant(word).expect("constants fold") as u32).to_le_bytes();
    }
    bytes
}

/// The value one, as a channel of `format`.
pub(crate) fn one(b: &Builder, format: Format) -> Value {
    if format.is_integer() { b.value(1) } else { b.value(1.0) }
}

fn largest(bits: u32) -> u32 {
    ((1u64 << bits) - 1) as u32
}

impl Channel {
    fn word(self) -> usize {
        self.shift as usize / 32
    }
}

fn unsigned_field(b: &Builder, words: &[Value], channel: Channel) -> Value {
    let (word, shift) = (words[channel.word()], channel.shift % 32);
    match (shift, channel.bits) {
        (8 | 16, 8) => b.bytes(word, [shift as u8 / 8, ZERO_BYTE, ZERO_BYTE, ZERO_BYTE]),
        (_, bits) if shift + bits == 32 => b.shr(word, shift),
        (_, bits) => b.and(b.shr(word, shift), largest(bits)),
    }
}

fn signed_field(b: &Builder, words: &[Value], channel: Channel) -> Value {
    b.shr_signed(b.shl(words[channel.word()], 32 - channel.bits - channel.shift % 32), 32 - channel.bits)
}
