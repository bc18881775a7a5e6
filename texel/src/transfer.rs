//! Kernels that make one image's texels from another's: blits and multisample resolves.

use std::mem::offset_of;
use std::ops::Range;

use softlane_ir::{Address, Builder, Function, Type, Value};

use crate::codec::{encode, store_texel};
use crate::{
    AddressMode, Aspects, Filter, Format, Image, ImageDescriptor, Lod, Lookup, Sampler, SamplerDescriptor,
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
        let [width, height, depth] = target.descriptor.extent;
        let limits = [width, height, depth * target.descriptor.layers];
        let mut transfer = Self {
            source: source.descriptor,
            target: target.descriptor,
            sampler: SamplerDescriptor::default(),
            start: [0; 3],
            size: [0; 3],
            origin: [0.0; 3],
            scale: [0.0; 3],
            state: TransferState { kind, source: source.state, target: target.state.format },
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
        transfer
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
        let level = target.level(b, None, true);

        b.for_range(b.narrow(b.param(1)), b.narrow(b.param(2)), 1, |row| {
            let slice = b.div_unsigned(row, size[1]);
            let y = b.sub(row, b.mul(slice, size[1]));
            b.for_range(0, size[0], b.lanes(), |x| {
                let step = [b.add(x, b.lane()), y, slice];
                let centre = |axis: usize| b.fma(b.add(b.to_float(step[axis]), 0.5), scale[axis], origin[axis]);
                let words = encode(b, self.target, self.read(b, [0, 1, 2].map(centre)));
                let offset = |axis: usize, step| b.mul(b.add(start[axis], step), level.pitch(b, axis));
                let first = b.add(b.add(offset(1, y), offset(2, slice)), offset(0, x));
                let address = Address::new(target.base(b)).offset(b.add(first, b.mul(b.lane(), level.pitch(b, 0))));
                b.if_then(b.lt(step[0], size[0]), || store_texel(b, self.target, address, &words));
            });
        });
    }

    fn read(&self, b: &Builder, mut position: [Value; 3]) -> [Value; 4] {
        let source = Image { state: self.source, descriptor: b.add(b.param(0), offset_of!(Transfer, source) as u64) };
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

/// The mean of a pixel's samples, or the first one for integer, depth and stencil formats.
pub fn resolve(b: &Builder, format: Format, samples: u32, sample: impl Fn(u32) -> [Value; 4]) -> [Value; 4] {
    if samples == 1 || format.is_integer() || format.aspects() != Aspects::COLOR {
        return sample(0);
    }
    let add = |sum: [Value; 4], color: [Value; 4]| std::array::from_fn(|channel| b.add(sum[channel], color[channel]));
    (1..samples).map(&sample).fold(sample(0), add).map(|sum| b.mul(sum, 1.0 / samples as f32))
}
