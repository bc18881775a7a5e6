//! What a shader needs from its pipeline, and what it does.

use std::sync::Arc;

use bitflags::bitflags;
use rspirv::spirv::{BuiltIn, ImageFormat};
use softlane_texel::ViewKind;

use crate::{Layout, ScalarKind};

/// A programmable stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
}

impl Stage {
    /// In the order of Vulkan's stage bits.
    pub const ALL: [Self; 6] = [
        Self::Vertex,
        Self::TessellationControl,
        Self::TessellationEvaluation,
        Self::Geometry,
        Self::Fragment,
        Self::Compute,
    ];

    /// As messages spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessellationControl => "tessellation control",
            Self::TessellationEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        }
    }
}

/// One 32-bit word of a stage interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// The second colour of dual-source blending (`Index` 1) appears one location further on.
    Location { location: u32, component: u32 },
    /// A built-in, and which of its components or array elements. Booleans are zero or not zero.
    BuiltIn(BuiltIn, u32),
}

/// How a fragment input varies over a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Interpolation {
    #[default]
    Perspective,
    Linear,
    Flat,
}

/// Where in the pixel a fragment input is evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sampling {
    #[default]
    Center,
    Centroid,
    Sample,
}

/// An input or output slot with its qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Varying {
    pub slot: Slot,
    /// Always flat for anything but a float.
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    /// There is one for each vertex of the patch or the input primitive, so accesses come with a vertex index.
    pub per_vertex: bool,
    pub capture: Option<Capture>,
}

/// Where transform feedback writes an output word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Capture {
    pub stream: u32,
    pub buffer: u32,
    /// In bytes: from one vertex to the next, and from a vertex's start.
    pub stride: u32,
    pub offset: u32,
}

/// The streams that a geometry shader can emit to.
pub const MAX_STREAMS: usize = 4;

/// A place in a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

/// The kind of descriptor that a shader declares, with the kind of view where it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    CombinedImageSampler(ViewKind),
    /// A sampled image or a uniform texel buffer.
    SampledImage(ViewKind),
    /// A storage image or a storage texel buffer.
    StorageImage(ViewKind),
    InputAttachment,
}

/// A descriptor variable that a shader uses. Several may share a binding.
#[derive(Clone, Debug)]
pub struct Resource {
    pub binding: Binding,
    pub kind: ResourceKind,
    /// The length of the array: one if it is none, and `None` if only the set layout knows.
    pub count: Option<u32>,
    pub name: Option<Box<str>>,
    /// The block of a buffer.
    pub layout: Option<Arc<Layout>>,
    /// The kind of number that an image gives, and the format that it declares.
    pub texels: Option<(ScalarKind, ImageFormat)>,
    /// For a storage buffer or image: the shader declares that nothing writes it.
    pub read_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Triangles,
    Quads,
    Isolines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Winding {
    Clockwise,
    CounterClockwise,
}

/// The tessellation modes that one stage declares. Either stage may declare any of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TessellationModes {
    pub domain: Option<Domain>,
    pub spacing: Option<Spacing>,
    pub winding: Option<Winding>,
    pub output_vertices: Option<u32>,
    pub point_mode: bool,
}

impl TessellationModes {
    /// The modes of both stages together.
    pub fn merge(self, other: Self) -> Self {
        Self {
            domain: self.domain.or(other.domain),
            spacing: self.spacing.or(other.spacing),
            winding: self.winding.or(other.winding),
            output_vertices: self.output_vertices.or(other.output_vertices),
            point_mode: self.point_mode || other.point_mode,
        }
    }
}

/// What a geometry shader takes and makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GeometryModes {
    /// 1, 2 or 3; with adjacency, 4 or 6.
    pub input_vertices: u32,
    /// 1 for points, 2 for line strips, 3 for triangle strips.
    pub output_corners: u32,
    pub max_vertices: u32,
    pub invocations: u32,
}

/// The execution modes of an entry point, after specialization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modes {
    pub local_size: [u32; 3],
    pub tessellation: TessellationModes,
    pub geometry: GeometryModes,
    pub early_fragment_tests: bool,
}

bitflags! {
    /// What the code of a shader does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u32 {
        /// Kills, terminates or demotes fragments.
        const DISCARDS = 1;
        /// Stores to buffers or images, atomically or not.
        const SIDE_EFFECTS = 2;
        /// Waits for the workgroup or the patch.
        const BARRIERS = 4;
        /// Uses subgroup operations or built-ins, so its kernel must have [`crate::Shader::subgroup_size`] lanes.
        const SUBGROUPS = 8;
        /// Reads other lanes of its quad, so helper invocations must run.
        const DERIVATIVES = 16;
        /// Has an input that makes it run once for each sample.
        const SAMPLE_RATE = 32;
        /// Reads an input attachment.
        const INPUT_ATTACHMENTS = 64;
        /// Asks for an input at the centroid, which depends on coverage.
        const CENTROID = 128;
        /// Calls `debugPrintfEXT`.
        const PRINTS = 256;
    }
}
