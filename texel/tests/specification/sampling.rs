use softlane_ir::{Builder, Type, Value};
use softlane_texel::{
    AddressMode, Aspects, CompareOp, Filter, Format, Image, Lod, Lookup, Numeric, Sampler, SamplerDescriptor,
    SamplerState, View, ViewKind, encode_clear,
};

use crate::harness::{Texture, address_of, is_close, layout, numbers, plain_formats, run};
use crate::reference::channel;
use crate::reference::sampler::Reference;

const MODES: [AddressMode; 5] = [
    AddressMode::Repeat,
    AddressMode::MirroredRepeat,
    AddressMode::ClampToEdge,
    AddressMode::ClampToBorder,
    AddressMode::MirrorClampToEdge,
];
const KINDS: [ViewKind; 7] = [
    ViewKind::D1,
    ViewKind::D2,
    ViewKind::D3,
    ViewKind::Cube,
    ViewKind::D1Array,
    ViewKind::D2Array,
    ViewKind::CubeArray,
];
/// One for each way of loading and blending texels.
const FORMATS: [Format; 8] = [
    Format::R8G8B8A8_UNORM,
    Format::B8G8R8A8_SRGB,
    Format::R8_UNORM,
    Format::R8G8_UNORM,
    Format::R16_UNORM,
    Format::R16G16B16A16_SFLOAT,
    Format::R32G32B32A32_SFLOAT,
    Format::D32_SFLOAT,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Implicit,
    Biased,
    Explicit,
    ConstantLod,
    Gradients,
    Gather(usize),
}

const CONSTANT_LOD: f32 = 1.25;

#[derive(Clone, Copy, Debug)]
struct Case {
    format: Format,
    kind: ViewKind,
    extent: [u32; 3],
    mipmapped: bool,
    state: SamplerState,
    numbers: SamplerDescriptor,
    offset: [i32; 3],
    operation: Operation,
}

/// Coordinates, two gradients, a level of detail or bias, and a depth.
type Row = [f32; 12];

impl Case {
    fn random(random: &mut fastrand::Rng, format: Format, kind: ViewKind) -> Self {
        let mut filter = || if format.is_integer() || random.u8(..3) == 0 { Filter::Nearest } else { Filter::Linear };
        let (mag_filter, min_filter, mipmap_filter) = (filter(), filter(), filter());
        let address = [(); 3].map(|()| MODES[[0, 0, 1, 2, 2, 3, 4][random.usize(..7)]]);
        let compare = random.choice(CompareOp::ALL);
        let compare = compare.filter(|_| format.aspects() == Aspects::DEPTH && random.u8(..4) > 0);
        let sizes = [(); 3].map(|()| [1u32, 2, 5, 8, 13, 16, 32][random.usize(..7)]);
        let border = if format.is_integer() { [1, 0, 1, 0] } else { [1.0, 0.25, 0.0, 0.5].map(f32::to_bits) };
        let [lod_bias, min_lod, max_lod] = if random.bool() { [0.0, 0.0, 1000.0] } else { [0.4, -0.3, 2.2] };
        let has_offset = !kind.is_cube() && random.u8(..3) == 0;
        use Operation::*;
        Self {
            format,
            kind,
            extent: std::array::from_fn(|axis| {
                sizes[if kind.is_cube() { 0 } else { axis }].pow((axis < kind.axes()).into())
            }),
            mipmapped: random.u8(..4) > 0,
            state: SamplerState { mag_filter, min_filter, mipmap_filter, address, compare, ..Default::default() },
            numbers: SamplerDescriptor { border, lod_bias, min_lod, max_lod, max_anisotropy: 1.0 },
            offset: [(); 3].map(|()| if has_offset { random.i32(-8..8) } else { 0 }),
            operation: random.choice([Implicit, Implicit, Biased, Explicit, ConstantLod, Gradients]).unwrap(),
        }
    }

    fn texture(&self) -> Texture {
        let levels =
            if self.mipmapped { self.extent.iter().map(|size: &u32| size.ilog2() + 1).max().unwrap() } else { 1 };
        let layers = if self.kind.is_array() { 3 } else { 1 } * if self.kind.is_cube() { 6 } else { 1 };
        Texture::new(self.kind, layout(self.format, self.extent, levels, layers))
    }

    /// Quads on planes. Some runs of them stay close together, as pixels do, so that shortcuts are taken too.
    fn rows(&self, random: &mut fastrand::Rng) -> Vec<Row> {
        let mut rows = Vec::new();
        for run in 0..8 {
            let mut around = |centre: f32, radius: f32| centre + (random.f32() * 2.0 - 1.0) * radius;
            let (centre, spread) = ([0.5, 0.45, 0.55, 1.0].map(|centre| around(centre, 0.3)), [3.0, 0.05][run % 2]);
            let scale = if self.state.unnormalized { 8.0 } else { 1.0 };
            for _ in 0..8 {
                let step = around(-5.0 + run as f32 / 2.0, spread).exp2();
                let (start, lod) =
                    (centre.map(|centre| around(centre, spread) * scale), around(run as f32 / 2.0 - 1.0, spread));
                let [dx, dy] = [(); 2].map(|()| [(); 3].map(|()| around(0.0, step)));
                rows.extend([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|[x, y]| {
                    let [s, t, r] = [0, 1, 2].map(|axis| start[axis] + x * dx[axis] + y * dy[axis]);
                    [s, t, r, start[3], dx[0], dx[1], dx[2], dy[0], dy[1], dy[2], lod, around(0.5, 0.7)]
                }));
            }
        }
        rows
    }

    fn emit(&self, b: &Builder, texture: &Texture, row: [Value; 12]) -> [Value; 4] {
        let row = row.map(|word| b.bitcast(word, Type::F32));
        let lod = match self.operation {
            Operation::Implicit => Lod::Implicit { bias: None },
            Operation::Biased => Lod::Implicit { bias: Some(row[10]) },
            Operation::Explicit => Lod::Explicit(row[10]),
            Operation::ConstantLod | Operation::Gather(_) => Lod::Explicit(b.value(CONSTANT_LOD)),
            Operation::Gradients => Lod::Gradients { dx: &row[4..7], dy: &row[7..10] },
        };
        let (offset, reference) = (&self.offset.map(|offset| b.value(offset)), self.state.compare.map(|_| row[11]));
        let lookup = Lookup { offset, reference, ..Lookup::new(&row[..4], lod) };
        let sampler = Sampler { state: self.state, descriptor: address_of(b, &self.numbers) };
        match self.operation {
            Operation::Gather(component) => texture.image(b).gather(b, &sampler, &lookup, component),
            _ => texture.image(b).sample(b, &sampler, &lookup),
        }
    }

    fn run(&self, texture: &Texture, rows: &[Row]) -> Vec<[f64; 4]> {
        let results = run(bytemuck::cast_slice(rows), |b, row| self.emit(b, texture, row));
        results.into_iter().map(|result| numbers(self.format, result)).collect()
    }

    fn check(&self, random: &mut fastrand::Rng) {
        let (texture, rows) = (&self.texture(), self.rows(random));
        let range = match self.format.numeric() {
            Numeric::Uint | Numeric::Sint => 0.0,
            Numeric::Unorm | Numeric::Srgb => 1.0,
            Numeric::Snorm => 2.0,
            Numeric::Ufloat | Numeric::Sfloat => 8.0,
            Numeric::Uscaled | Numeric::Sscaled => f64::from(1 << self.format.channels()[0].unwrap().bits),
        };
        for (row, actual) in rows.iter().zip(self.run(texture, &rows)) {
            let [s, t, r, layer, dsx, dtx, drx, dsy, dty, dry, lod, depth] = row.map(f64::from);
            let reference = Reference { texture, state: self.state, numbers: self.numbers, offset: self.offset, depth };
            let point = [s, t, r, layer];
            let from_gradients = reference.lod(point, [[dsx, dtx, drx], [dsy, dty, dry]]);
            let lod = match self.operation {
                Operation::Implicit | Operation::Gradients => from_gradients,
                Operation::Biased => from_gradients + lod,
                Operation::Explicit => lod,
                Operation::ConstantLod | Operation::Gather(_) => CONSTANT_LOD.into(),
            };
            // Weights have eight bits, and the level of detail may be off by one step of seven.
            let matches = |error: f64| {
                let (expected, tolerance) = match self.operation {
                    Operation::Gather(component) => {
                        let taps = reference.taps(point, 0, Filter::Linear);
                        (taps.map(|taps| [2, 3, 1, 0].map(|corner: usize| taps[corner].1[component])), 2e-5)
                    }
                    _ => (reference.sample(point, lod + error), 1.5 / 255.0),
                };
                expected.is_none_or(|expected| is_close(actual, expected, tolerance * range))
            };
            let expected = || reference.sample(point, lod);
            assert!(
                [0.0, -0.008, 0.008].into_iter().any(matches),
                "{self:?}\n{row:?}\n{actual:?}, not {:?}",
                expected()
            );
        }
    }
}

#[test]
fn every_kind_of_view_and_sampler() {
    let random = &mut fastrand::Rng::with_seed(1);
    for (format, kind) in FORMATS.into_iter().flat_map(|format| KINDS.map(|kind| (format, kind))) {
        for _ in 0..if kind == ViewKind::D2 { 24 } else { 4 } {
            Case::random(random, format, kind).check(random);
        }
    }
}

#[test]
fn every_format() {
    let random = &mut fastrand::Rng::with_seed(2);
    plain_formats().for_each(|format| Case::random(random, format, ViewKind::D2).check(random));
}

#[test]
fn gathers() {
    let random = &mut fastrand::Rng::with_seed(3);
    for format in FORMATS.into_iter().chain([Format::R8G8B8A8_SINT, Format::D16_UNORM]) {
        for kind in [ViewKind::D2, ViewKind::D2, ViewKind::D2Array, ViewKind::Cube, ViewKind::CubeArray] {
            Case { operation: Operation::Gather(random.usize(..4)), ..Case::random(random, format, kind) }
                .check(random);
        }
    }
}

#[test]
fn unnormalized_coordinates() {
    let random = &mut fastrand::Rng::with_seed(4);
    for format in FORMATS {
        for mode in [AddressMode::ClampToEdge, AddressMode::ClampToBorder] {
            let case = Case::random(random, format, ViewKind::D2);
            let (min_filter, address) = (case.state.mag_filter, [mode; 3]);
            let state = SamplerState { min_filter, address, unnormalized: true, compare: None, ..case.state };
            Case { state, mipmapped: false, offset: [0; 3], operation: Operation::ConstantLod, ..case }.check(random);
        }
    }
}

/// The texels are moderate, so a wild result would have come from outside the image.
#[test]
fn wild_operands_read_inside_the_image_and_alike_on_every_back_end() {
    let random = &mut fastrand::Rng::with_seed(5);
    let wild = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -3e9, 7e4, -1e-9, 0.0, 1.0, -1.0, 0.3];
    for (format, kind) in FORMATS.into_iter().flat_map(|format| KINDS.map(|kind| (format, kind))) {
        let mut case = Case::random(random, format, kind);
        (case.state.anisotropic, case.numbers.max_anisotropy) = (random.bool(), 4.0);
        let rows: Vec<Row> = (0..256).map(|_| [(); 12].map(|()| random.choice(wild).unwrap())).collect();
        let results = case.run(&case.texture(), &rows);
        assert!(results.as_flattened().iter().all(|x| x.abs() <= 4.0 || x.is_nan()), "{case:?}");
    }
}

#[test]
fn anisotropy_averages_along_the_longer_gradient() {
    [Filter::Linear, Filter::Nearest].into_iter().for_each(check_anisotropy);
}

fn check_anisotropy(min_filter: Filter) {
    let random = &mut fastrand::Rng::with_seed(6);
    let mut case = Case::random(random, Format::R8G8B8A8_UNORM, ViewKind::D2);
    (case.extent, case.mipmapped, case.offset, case.operation) = ([32, 32, 1], true, [0; 3], Operation::Gradients);
    let [mag_filter, mipmap_filter] = [Filter::Linear; 2];
    case.state = SamplerState { mag_filter, min_filter, mipmap_filter, anisotropic: true, ..Default::default() };
    case.numbers = SamplerDescriptor { max_lod: 16.0, max_anisotropy: 4.0, ..Default::default() };
    let (texture, mut rows) = (&case.texture(), case.rows(random));
    let long = |row: &Row| [3.0, 7.0, 15.0, 2.0][(row[11] * 100.0) as usize % 4] / 32.0;
    for row in &mut rows {
        let gradients = [2.0 / 32.0, 0.0, 0.0, 0.0, long(row), 0.0];
        row[4..10].copy_from_slice(&gradients);
    }
    let reference = Reference { texture, state: case.state, numbers: case.numbers, offset: [0; 3], depth: 0.0 };
    for (row, actual) in rows.iter().zip(case.run(texture, &rows)) {
        let long = f64::from(long(row));
        let ratio = (long * 16.0).min(4.0);
        let (count, mut expected) = (ratio.ceil(), [0.0; 4]);
        for index in 1..=count as u32 {
            let t = f64::from(row[1]) + long * (f64::from(index) / (count + 1.0) - 0.5);
            let color = reference.sample([row[0].into(), t, 0.0, 0.0], (long * 32.0 / ratio).log2()).unwrap();
            expected = std::array::from_fn(|channel| expected[channel] + color[channel] / count);
        }
        assert!(is_close(actual, expected, 2.0 / 255.0), "{row:?}: {actual:?}, not {expected:?}");
    }
}

#[test]
fn filtering_at_a_texel_centre_keeps_each_8_bit_value() {
    let random = &mut fastrand::Rng::with_seed(7);
    for format in [Format::R8G8B8A8_UNORM, Format::B8G8R8A8_SRGB] {
        let state = SamplerState { mag_filter: Filter::Linear, min_filter: Filter::Linear, ..Default::default() };
        let case = Case::random(random, format, ViewKind::D2);
        let case = Case { state, extent: [61, 64, 1], mipmapped: false, offset: [0; 3], ..case };
        let (texture, places) = (case.texture(), (0..61 * 64).map(|index| [index % 61, index / 61, 0]));
        let centre = |at: [u32; 3]| std::array::from_fn(|n| (at[n % 3] as f32 + 0.5) / case.extent[n % 3] as f32);
        let rows: Vec<Row> = places.clone().map(centre).collect();
        for (at, actual) in places.zip(case.run(&texture, &rows)) {
            let encoded = encode_clear(format, actual.map(|channel| (channel as f32).to_bits()));
            let expected = texture.texel(0, at);
            assert_eq!(channel::decode(format, u128::from_le_bytes(encoded)), expected, "{format:?} at {at:?}");
            let is_close = |(actual, expected): (f64, f64)| match expected {
                0.0 | 1.0 => actual == expected,
                _ => (actual - expected).abs() < 0.002,
            };
            assert!(actual.into_iter().zip(expected).all(is_close), "{format:?}: {actual:?}, not {expected:?}");
        }
    }
}

#[test]
fn a_branch_that_splits_quads_changes_no_result() {
    let random = &mut fastrand::Rng::with_seed(8);
    for format in FORMATS {
        let case =
            Case { mipmapped: true, operation: Operation::Implicit, ..Case::random(random, format, ViewKind::D2) };
        let (texture, rows) = (&case.texture(), case.rows(random));
        let split = run(bytemuck::cast_slice(&rows), |b, row: [Value; 12]| {
            let sample = || case.emit(b, texture, row);
            b.choose(b.eq(b.and(row[11], 16), 0), sample, sample)
        });
        assert!(split.into_iter().map(|result| numbers(format, result)).eq(case.run(texture, &rows)), "{case:?}");
    }
}

#[test]
fn a_null_view_has_no_level_of_detail() {
    let (view, numbers) = (View::null(ViewKind::D2), SamplerDescriptor { lod_bias: 2.0, ..Default::default() });
    let results = run(&Vec::from_iter((0..64).map(|row| [row])), |b, [row]| {
        let image = Image { state: view.state, descriptor: address_of(b, &view.descriptor) };
        let sampler = Sampler { state: SamplerState::default(), descriptor: address_of(b, &numbers) };
        let [level, detail] = image.query_lod(b, &sampler, &[b.to_float(row); 2]);
        [level, detail, level, detail]
    });
    assert_eq!(results, [[0; 4]; 64]);
}
