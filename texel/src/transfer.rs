//! Kernels that make one image's texels from another's: blits and multisample resolves.

use std::mem::offset_of;
use std::ops::Range;

use softlane_ir::{Address, Binary, Builder, Function, Type, Value};

use crate::codec::{decode, encode, load_texel, store_texel};
use crate::{
    AddressMode, Aspects, Filter, Format, Image, ImageDescriptor, Lod, Lookup, Reduction, Sampler, SamplerDescriptor,
    SamplerState, TexelLocation, View, ViewKind, ViewState,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TransferKind {
    Blit(Filter),
    /// The mean of the samples, or the first one for integer, depth and stencil formats.
    Resolve {
        samples: u32,
    },
}

/// What a transfer's kernel is specialised on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TransferState {
    kind: TransferKind,
    source: ViewState,
    target: Format,
    /// Each texel is the mean of a square of whole texels inside the source, with this side. Rows are then read in
    /// order, without a sampler.
    square: Option<u32>,
}

/// One region of a blit or resolve. The kernel of its [`Self::state`] reads it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Transfer {
    source: ImageDescriptor,
    target: ImageDescriptor,
    sampler: SamplerDescriptor,
    /// The region of the target.
    start: [u32; 3],
    size: [u32; 3],
    /// The source position of the region's first corner, and how far that moves with each texel.
    origin: [f32; 3],
    scale: [f32; 3],
    state: TransferState,
}

impl Transfer {
    /// Each view is one level, of kind `D2Array` or `D3`. Each region is given by two opposite corners, whose last
    /// coordinate is the layer or the depth; their order mirrors the picture. The target's is clipped to its view.
    pub fn new(kind: TransferKind, source: &View, from: [[i32; 3]; 2], target: &View, to: [[i32; 3]; 2]) -> Self {
        let [width, height, depth] = target.descriptor.levels[0].extent;
        let limits = [width, height, depth * target.descriptor.layers];
        let mut transfer = Self {
            source: source.descriptor,
            target: target.descriptor,
            sampler: SamplerDescriptor::default(),
            start: [0; 3],
            size: [0; 3],
            origin: [0.0; 3],
            scale: [0.0; 3],
            state: TransferState { kind, source: source.state, target: target.state.format, square: None },
        };
        for (axis, limit) in limits.into_iter().enumerate() {
            let ends = to.map(|corner| (corner[axis].max(0) as u32).min(limit));
            let (from, to) = (from.map(|corner| f64::from(corner[axis])), to.map(|corner| f64::from(corner[axis])));
            let (start, scale) = (ends[0].min(ends[1]), (from[1] - from[0]) / (to[1] - to[0]));
            transfer.start[axis] = start;
            transfer.size[axis] = ends[0].abs_diff(ends[1]);
            transfer.origin[axis] = (from[0] + (f64::from(start) - to[0]) * scale) as f32;
            transfer.scale[axis] = scale as f32;
        }
        transfer.state.square = [1, 2].into_iter().find(|&side| transfer.reads_squares(side));
        transfer
    }

    fn reads_squares(&self, side: u32) -> bool {
        let [width, height, depth] = self.source.levels[0].extent;
        let axes = [(side, width), (side, height), (1, depth * self.source.layers)];
        let fits = axes.into_iter().enumerate().all(|(axis, (step, limit))| {
            let origin = self.origin[axis];
            let is_whole = self.scale[axis] == step as f32 && origin >= 0.0 && origin.fract() == 0.0;
            is_whole && u64::from(origin as u32) + u64::from(self.size[axis] * step) <= limit.into()
        });
        let TransferState { kind, source, .. } = self.state;
        fits && (side == 1 || (kind == TransferKind::Blit(Filter::Linear) && !source.format.is_integer()))
    }

    pub fn state(&self) -> TransferState {
        self.state
    }

    /// The texels in each row.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The rows of the region, over all its slices. They can be written independently.
    pub fn rows(&self) -> u32 {
        self.size[1] * self.size[2]
    }

    /// The parameters that make the kernel write these rows. They point into `self`.
    pub fn params(&self, rows: Range<u32>) -> [u64; 4] {
        [std::ptr::from_ref(self) as u64, rows.start.into(), rows.end.min(self.rows()).into(), 0]
    }
}

impl TransferState {
    pub fn kernel(&self, lanes: u32) -> Function {
        let b = Builder::new("transfer", lanes);
        self.write_rows(&b);
        b.finish()
    }

    fn write_rows(&self, b: &Builder) {
        let fields = |ty, offset: usize| [0, 4, 8].map(|axis| b.load(ty, Address::field(b.param(0), offset + axis)));
        let [start, size] = [offset_of!(Transfer, start), offset_of!(Transfer, size)].map(|at| fields(Type::I32, at));
        let [origin, scale] =
            [offset_of!(Transfer, origin), offset_of!(Transfer, scale)].map(|at| fields(Type::F32, at));
        let state = ViewState::plain(self.target, ViewKind::D3);
        let target = Image { state, descriptor: b.add(b.param(0), offset_of!(Transfer, target) as u64) };

        b.for_range(b.narrow(b.param(1)), b.narrow(b.param(2)), 1, |row| {
            let slice = b.div_unsigned(row, size[1]);
            let y = b.sub(row, b.mul(slice, size[1]));
            b.for_range(0, size[0], b.lanes(), |x| {
                let step = [b.add(x, b.lane()), y, slice];
                let centre = |axis: usize| b.fma(b.add(b.to_float(step[axis]), 0.5), scale[axis], origin[axis]);
                let color = match self.square {
                    None => self.sample(b, [0, 1, 2].map(centre)),
                    Some(side) => {
                        let corner = [(0, x, side), (1, y, side), (2, slice, 1)]
                            .map(|(axis, step, side)| b.add(b.to_int(origin[axis]), b.mul(step, side)));
                        self.average_square(b, corner, side, b.lt(step[0], size[0]))
                    }
                };
                let first = [(0, x), (1, y), (2, slice)].map(|(axis, step)| b.add(start[axis], step));
                let (address, words) = (run_of_texels(b, target, first, 1, 0), encode(b, self.target, color));
                b.if_then(b.lt(step[0], size[0]), || store_texel(b, self.target, address, &words));
            });
        });
    }

    fn source(&self, b: &Builder) -> Image {
        Image { state: self.source, descriptor: b.add(b.param(0), offset_of!(Transfer, source) as u64) }
    }

    /// `corner` is that of the first lane's square.
    fn average_square(&self, b: &Builder, [x, y, slice]: [Value; 3], side: u32, wanted: Value) -> [Value; 4] {
        let (source, format) = (self.source(b), self.source.format);
        let texel = |right: u32, down: u32, sample| {
            let address = run_of_texels(b, source, [b.add(x, right), b.add(y, down), slice], side, sample);
            decode(b, format, &load_texel(b, format, address))
        };
        let read = || match self.kind {
            TransferKind::Resolve { samples } => resolve(b, format, samples, |sample| texel(0, 0, sample)),
            TransferKind::Blit(_) => {
                Reduction::Average.of(b, side * side, |index| texel(index % side, index / side, 0))
            }
        };
        source.swizzle(b, || b.choose(wanted, read, || [b.zero(format.channel_type()); 4]))
    }

    fn sample(&self, b: &Builder, mut position: [Value; 3]) -> [Value; 4] {
        let source = self.source(b);
        match self.kind {
            TransferKind::Blit(filter) => {
                let state = SamplerState {
                    mag_filter: filter,
                    min_filter: filter,
                    address: [AddressMode::ClampToEdge; 3],
                    unnormalized: true,
                    ..SamplerState::default()
                };
                let sampler = Sampler { state, descriptor: b.add(b.param(0), offset_of!(Transfer, sampler) as u64) };
                if self.source.kind.is_array() {
                    position[2] = b.floor(position[2]);
                }
                source.sample(b, &sampler, &Lookup::new(&position, Lod::Explicit(b.value(0.0))))
            }
            TransferKind::Resolve { samples } => {
                let coordinates = &position.map(|coordinate| b.to_int(coordinate));
                let fetch =
                    |sample| source.fetch(b, TexelLocation { coordinates, level: None, sample: Some(b.value(sample)) });
                resolve(b, self.source.format, samples, fetch)
            }
        }
    }
}

/// For each lane a texel of one row: `first`, and then every `step`th.
fn run_of_texels(b: &Builder, image: Image, first: [Value; 3], step: u32, sample: u32) -> Address {
    let level = image.first_level(b);
    let start = b.mul(image.sample_pitch(b), sample);
    let start = (0..3).fold(start, |sum, axis| b.add(sum, b.mul(first[axis], level.pitch(b, axis))));
    Address::new(image.base(b)).offset(b.add(start, b.mul(b.lane(), step * image.state.format.bytes())))
}

/// The mean of a pixel's samples, or the first one for integer, depth and stencil formats.
fn resolve(b: &Builder, format: Format, samples: u32, sample: impl Fn(u32) -> [Value; 4]) -> [Value; 4] {
    let is_averaged = !format.is_integer() && format.aspects() == Aspects::COLOR;
    Reduction::Average.of(b, if is_averaged { samples } else { 1 }, sample)
}

impl Reduction {
    /// Makes one colour of `count`.
    pub fn of(self, b: &Builder, count: u32, color: impl Fn(u32) -> [Value; 4]) -> [Value; 4] {
        let op = match self {
            Self::Average => Binary::Add,
            Self::Min => Binary::Min,
            Self::Max => Binary::Max,
        };
        let combine = |all: [Value; 4], next: [Value; 4]| std::array::from_fn(|it| b.binary(op, all[it], next[it]));
        let all = (1..count).map(&color).fold(color(0), combine);
        if self == Self::Average && count > 1 { all.map(|sum| b.mul(sum, 1.0 / count as f32)) } else { all }
    }
}
