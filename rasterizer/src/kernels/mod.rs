//! Everything that runs for each vertex or sample, as lane IR.
//!
//! A kernel loops over a whole job, which a `repr(C)` structure beside it describes. Its parameters are the draw's
//! root, that structure, the draw's [`crate::Dynamic`], and the tile if it has one.

mod blend;
mod coverage;
mod depth_stencil;
mod fragment;
mod geometry;
mod interpolate;
mod pixels;
mod position;
mod resolve;
mod tessellation;
mod vertex;

use softlane_ir::{Address, Builder, Type, Value};

pub use coverage::{Block, CoverageJob, CoverageState, coverage};
pub use fragment::{FragmentJob, Quad, fragment};
pub use geometry::{Mark, geometry};
pub use interpolate::VaryingLayout;
pub use position::{GUARD_BAND, Outside, Position, Projection};
pub use resolve::resolve;
pub use tessellation::{PatchLayout, control, evaluation};
pub use vertex::{VertexJob, VertexSink, vertex};

/// The start of the job of a kernel that draws in a tile.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TileJob {
    pub triangles: u64,
    /// The tile's first pixel.
    pub origin: [i32; 2],
    /// What depth is clamped to.
    pub depth_range: [f32; 2],
}

/// A parameter of a kernel.
#[derive(Clone, Copy)]
enum Param {
    Job = 1,
    Dynamic = 2,
    Tile = 3,
}

impl Param {
    fn value(self, b: &Builder) -> Value {
        b.param(self as usize)
    }

    /// Reads a field of the structure that the parameter points to, which does not change during the call.
    fn field(self, b: &Builder, ty: Type, offset: usize) -> Value {
        b.load(ty, Address::field(self.value(b), offset))
    }

    /// Reads an array of words.
    fn fields<const N: usize>(self, b: &Builder, ty: Type, offset: usize) -> [Value; N] {
        std::array::from_fn(|index| self.field(b, ty, offset + index * 4))
    }

    /// Follows a pointer in the structure, to an array that does not change and that no lane overruns.
    fn array(self, b: &Builder, offset: usize) -> Address {
        Address::field(self.field(b, Type::I64, offset), 0)
    }
}

/// Loads `N` consecutive words in each lane.
fn load_array<const N: usize>(b: &Builder, ty: Type, address: Address) -> [Value; N] {
    let words = b.load_words(ty, N, address);
    std::array::from_fn(|index| words[index])
}
