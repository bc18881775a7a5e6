//! Image and buffer views, split into what code is specialised on and what it reads at run time.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use crate::format::Part;
use crate::layout::Plane;
use crate::{Aspect, Format, ImageLayout, LevelLayout, MAX_LEVELS};

/// How a view's coordinates are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViewKind {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    CubeArray,
    Buffer,
}

impl ViewKind {
    /// The number of axes along which one layer or face has texels.
    pub const fn axes(self) -> usize {
        match self {
            Self::D1 | Self::D1Array | Self::Buffer => 1,
            Self::D2 | Self::D2Array | Self::Cube | Self::CubeArray => 2,
            Self::D3 => 3,
        }
    }

    pub const fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::CubeArray)
    }

    /// How many coordinates locate a texel: the axes, then the layer or face if there are several.
    pub const fn texel_coordinates(self) -> usize {
        self.axes() + (self.is_array() || self.is_cube()) as usize
    }

    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }
}

/// Where one component of a view comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Swizzle {
    R,
    G,
    B,
    A,
    Zero,
    One,
}

impl Swizzle {
    pub const IDENTITY: [Self; 4] = [Self::R, Self::G, Self::B, Self::A];
}

/// The part of a view that generated code is specialised on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ViewState {
    /// A single-aspect format.
    pub format: Format,
    pub kind: ViewKind,
    pub swizzle: [Swizzle; 4],
    /// The view has more than one level.
    pub mipmapped: bool,
    /// The format of a view that shows a whole Y'CbCr image. Its parts take the place of levels.
    pub(crate) ycbcr: Option<Format>,
    /// The one of those that `format` describes.
    pub(crate) part: u8,
}

/// The part of a view that generated code reads.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The first texel of the view.
    pub(crate) address: u64,
    /// Array layers; each face of a cube is one.
    pub(crate) layers: u32,
    pub(crate) level_count: u32,
    pub(crate) samples: u32,
    pub(crate) sample_pitch: u32,
    reserved: [u32; 2],
    pub(crate) levels: [LevelDescriptor; MAX_LEVELS],
}

/// Offsets and pitches are in bytes. What a 2D lookup needs comes first, so that one load gives it all.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LevelDescriptor {
    pub offset: u32,
    pub row_pitch: u32,
    pub extent: [u32; 3],
    pub slice_pitch: u32,
    reserved: [u32; 2],
}

/// Which part of an image a view shows, and how.
#[derive(Clone, Debug)]
pub struct ViewInfo {
    pub kind: ViewKind,
    /// May differ from the image's, if it [`Format::can_view`] that.
    pub format: Format,
    pub aspect: Aspect,
    pub swizzle: [Swizzle; 4],
    pub levels: Range<u32>,
    /// Array layers, or the depth slices in a 2D view of a 3D image. A 3D view has `0..1`.
    pub layers: Range<u32>,
}

/// An image view or a texel buffer. Code built for `state` may run with any descriptor that came with an equal state.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub state: ViewState,
    pub descriptor: ImageDescriptor,
}

/// What a null view's address points at, so that even a load whose result is dropped has memory to read.
static NOTHING: [u128; 4] = [0; 4];

impl View {
    /// A view of the image whose memory starts at `address`.
    ///
    /// # Panics
    /// If the view is not within the image.
    pub fn image(layout: &ImageLayout, address: u64, info: &ViewInfo) -> Self {
        assert!(!info.levels.is_empty() && info.levels.end <= layout.levels, "the view's levels are in the image");
        let levels = shown_levels(layout, info);
        let (first, opaque) = (levels[0], info.format.compression().is_some_and(|(scheme, _)| scheme.is_opaque()));
        let swizzle = info.swizzle.map(|from| if opaque && from == Swizzle::A { Swizzle::One } else { from });
        assert!(!info.layers.is_empty() && info.layers.end <= first.slices, "the view's layers are in the image");

        let origin = [0, 0, info.layers.start];
        let start = first.texel_offset(origin, 0);
        let mut descriptor = ImageDescriptor {
            address: address + start,
            layers: info.layers.len() as u32,
            level_count: info.levels.len() as u32,
            samples: layout.samples,
            sample_pitch: first.sample_pitch as u32,
            ..Zeroable::zeroed()
        };
        for (entry, level) in descriptor.levels.iter_mut().zip(levels) {
            entry.offset = (level.texel_offset(origin, 0) - start) as u32;
            entry.extent = std::array::from_fn(|axis| if axis < info.kind.axes() { level.extent[axis] } else { 1 });
            (entry.row_pitch, entry.slice_pitch) = (level.row_pitch as u32, level.slice_pitch as u32);
        }
        let ycbcr = info.format.is_ycbcr().then_some(info.format);
        let mipmapped = info.levels.len() > 1 && ycbcr.is_none();
        let state = ViewState { swizzle, mipmapped, ycbcr, ..ViewState::plain(first.format, info.kind) };
        Self { state, descriptor }
    }

    /// A texel buffer over `bytes` bytes at `address`.
    pub fn buffer(format: Format, address: u64, bytes: u64) -> Self {
        let texels = bytes.min(crate::MAX_IMAGE_BYTES) as u32 / format.bytes();
        let address = if texels == 0 { NOTHING.as_ptr() as u64 } else { address };
        let mut descriptor = ImageDescriptor { address, layers: 1, level_count: 1, samples: 1, ..Zeroable::zeroed() };
        descriptor.levels[0].extent = [texels, 1, 1];
        Self { state: ViewState::plain(format, ViewKind::Buffer), descriptor }
    }

    /// Stands for an unbound descriptor: it reads zero, takes no writes and has no size.
    pub fn null(kind: ViewKind) -> Self {
        let state = ViewState { swizzle: [Swizzle::Zero; 4], ..ViewState::plain(Format::R32_UINT, kind) };
        Self { state, descriptor: ImageDescriptor { address: NOTHING.as_ptr() as u64, ..Zeroable::zeroed() } }
    }
}

/// What each entry of a view's descriptor describes, in the format that the view reads it in.
fn shown_levels(layout: &ImageLayout, info: &ViewInfo) -> SmallVec<[LevelLayout; 3]> {
    if let Some(ycbcr) = info.format.ycbcr() {
        let [width, height, depth] = layout.level_extent(info.levels.start);
        let level = |part: Part| {
            let [x, y] = ycbcr.scale(part);
            let extent = [width.div_ceil(x), height.div_ceil(y), depth];
            LevelLayout { format: part.format, extent, ..layout.level(part.aspect, info.levels.start) }
        };
        return ycbcr.parts().map(level).collect();
    }
    let (plane, format) = match info.format.compression() {
        Some((_, decoded)) => (Plane::Decoded, decoded),
        None => (Plane::Stored(info.aspect), info.format.plane(info.aspect).unwrap_or(info.format)),
    };
    let level = |level: LevelLayout| {
        assert_eq!(format.bytes(), level.format.bytes(), "the view's texels are as large as the image's");
        LevelLayout { format, ..level }
    };
    layout.plane_levels(plane).skip(info.levels.start as usize).take(info.levels.len()).map(level).collect()
}

impl ViewState {
    /// One level, without a swizzle.
    pub const fn plain(format: Format, kind: ViewKind) -> Self {
        Self { format, kind, swizzle: Swizzle::IDENTITY, mipmapped: false, ycbcr: None, part: 0 }
    }
}
