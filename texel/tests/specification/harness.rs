//! Images in memory, and a way to run builders on tables of inputs.

use softlane_ir::{Address, Builder, Function, Type, Value};
use softlane_jit::{Backend, Jit, Scratch};
use softlane_texel::{Aspect, Format, Image, ImageLayout, Swizzle, View, ViewInfo, ViewKind};

use crate::reference::{Color, channel};

pub fn jits() -> impl Iterator<Item = Jit> {
    Backend::ALL.into_iter().filter_map(|backend| Jit::new(backend).ok())
}

/// # Safety
/// As [`softlane_jit::Kernel::call`].
pub unsafe fn call(jit: &Jit, function: Function, params: [u64; 4]) {
    // SAFETY: the caller's promise.
    unsafe { jit.compile(function).unwrap().call(params, &mut Scratch::default()) }
}

/// Runs `body` with a lane for each row of words, on every back end, and checks that they agree.
pub fn run<const N: usize>(rows: &[[u32; N]], body: impl Fn(&Builder, [Value; N]) -> [Value; 4]) -> Vec<[u32; 4]> {
    assert!(rows.len().is_multiple_of(64));
    // Some code is built differently for the widest vectors, which this CPU may lack.
    let widest = (32, Jit::new(Backend::best()).unwrap());
    let outputs = jits().map(|jit| (jit.preferred_lanes(), jit)).chain([widest]).map(|(lanes, jit)| {
        let b = Builder::new("rows", lanes);
        b.for_range(0, rows.len() as u32, b.lanes(), |first| {
            let row = |param, words: usize| {
                Address::new(b.param(param)).offset(b.mul(b.add(first, b.lane()), 4 * words as u32))
            };
            let results = body(&b, std::array::from_fn(|word| b.load(Type::I32, row(0, N).plus(4 * word as i32))));
            b.store_words(row(1, 4), &results.map(|x| if b.ty(x).is_float() { b.canonical_nan(x) } else { x }));
        });
        let mut output = vec![[0; 4]; rows.len()];
        // SAFETY: each lane has its row in both tables, and the tests keep their images alive.
        unsafe { call(&jit, b.finish(), [rows.as_ptr() as u64, output.as_mut_ptr() as u64, 0, 0]) };
        output
    });
    let mut outputs: Vec<_> = outputs.collect();
    assert!(outputs.iter().all(|output| *output == outputs[0]), "the back ends differ");
    outputs.swap_remove(0)
}

/// Decoded channels as numbers.
pub fn numbers(format: Format, words: [u32; 4]) -> Color {
    let numeric = if format.is_integer() { format.numeric() } else { softlane_texel::Numeric::Sfloat };
    words.map(|word| channel::value(numeric, 32, word))
}

pub fn address_of<T>(b: &Builder, place: &T) -> Value {
    b.value(std::ptr::from_ref(place) as u64)
}

/// Every format whose texels are stored as they are named.
pub fn plain_formats() -> impl Iterator<Item = Format> {
    let is_plain = |format: &Format| format.aspects().each().count() == 1 && !format.image_features().is_empty();
    Format::ALL.iter().copied().filter(is_plain).filter(|format| !format.is_compressed() && !format.is_ycbcr())
}

pub struct Texture {
    pub kind: ViewKind,
    pub layout: ImageLayout,
    bytes: Vec<u8>,
    /// Boxed, since generated code holds its address.
    pub view: Box<View>,
}

impl Texture {
    /// Filled with random texels. Those of float formats are finite and moderate.
    pub fn new(kind: ViewKind, layout: ImageLayout) -> Self {
        let mut random = fastrand::Rng::with_seed(layout.size());
        let mut bytes = vec![0; layout.size() as usize];
        let format = layout.format;
        for level in (0..layout.levels).map(|level| layout.level(aspect(format), level)) {
            for row in bytes[level.offset as usize..][..level.size() as usize].chunks_mut(level.row_pitch as usize) {
                for place in row.chunks_exact_mut(format.bytes() as usize) {
                    let moderate = |&texel: &u128| channel::decode(format, texel).iter().all(|x| x.abs() < 4.0);
                    let mut texels = std::iter::repeat_with(|| random.u128(..));
                    let texel = texels.find(|texel| !format.is_float() || moderate(texel)).unwrap();
                    place.copy_from_slice(&texel.to_le_bytes()[..place.len()]);
                }
            }
        }
        let (levels, layers) = (0..layout.levels, 0..layout.layers);
        let info = ViewInfo { kind, format, aspect: aspect(format), swizzle: Swizzle::IDENTITY, levels, layers };
        let view = Box::new(View::image(&layout, bytes.as_mut_ptr() as u64, &info));
        Self { kind, layout, bytes, view }
    }

    pub fn image(&self, b: &Builder) -> Image {
        Image { state: self.view.state, descriptor: address_of(b, &self.view.descriptor) }
    }

    pub fn texel(&self, level: u32, at: [u32; 3]) -> Color {
        self.sample_of_texel(level, at, 0)
    }

    pub fn sample_of_texel(&self, level: u32, at: [u32; 3], sample: u32) -> Color {
        let format = self.layout.format;
        let offset = self.layout.level(aspect(format), level).texel_offset(at, sample) as usize;
        channel::decode(format, u128::from_le_bytes(*self.bytes[offset..].first_chunk().unwrap()))
    }
}

pub fn layout(format: Format, extent: [u32; 3], levels: u32, layers: u32) -> ImageLayout {
    ImageLayout { format, extent, levels, layers, samples: 1 }
}

fn aspect(format: Format) -> Aspect {
    format.aspects().each().next().unwrap()
}

pub fn is_close(actual: Color, expected: Color, tolerance: f64) -> bool {
    actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() <= tolerance)
}
