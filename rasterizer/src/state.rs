//! The fixed-function state that kernels are compiled for. What may change between draws is in [`crate::Dynamic`].

use softlane_shader::{Slot, Varying};
use softlane_texel::{CompareOp, Format};

pub const MAX_COLOR_ATTACHMENTS: usize = 8;

/// Defines an enum whose variants stand in the order of Vulkan's, so that `from_raw` takes Vulkan's numbers.
macro_rules! vulkan_enum {
    ($(#[$meta:meta])* $name:ident { $first:ident, $($variant:ident),* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $name {
            #[default]
            $first,
            $($variant),*
        }

        impl $name {
            pub fn from_raw(raw: u32) -> Option<Self> {
                [Self::$first, $(Self::$variant),*].get(raw as usize).copied()
            }
        }
    };
}

vulkan_enum!(Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
    PatchList
});
vulkan_enum!(PolygonMode { Fill, Line, Point });
vulkan_enum!(ProvokingVertex { First, Last });
vulkan_enum!(CullMode { None, Front, Back, FrontAndBack });
vulkan_enum!(FrontFace { CounterClockwise, Clockwise });
vulkan_enum!(StencilOp {
    Keep,
    Zero,
    Replace,
    IncrementAndClamp,
    DecrementAndClamp,
    Invert,
    IncrementAndWrap,
    DecrementAndWrap
});
vulkan_enum!(BlendOp { Add, Subtract, ReverseSubtract, Min, Max });
vulkan_enum!(BlendFactor {
    Zero,
    One,
    SrcColor,
    OneMinusSrcColor,
    DstColor,
    OneMinusDstColor,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstAlpha,
    OneMinusDstAlpha,
    ConstantColor,
    OneMinusConstantColor,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SrcAlphaSaturate,
    Src1Color,
    OneMinusSrc1Color,
    Src1Alpha,
    OneMinusSrc1Alpha
});
vulkan_enum!(
    /// The number of each operation is its truth table: bit `2 * !source + !destination` is the result.
    LogicOp {
        Clear, And, AndReverse, Copy, AndInverted, NoOp, Xor, Or, Nor, Equivalent, Invert, OrReverse, CopyInverted,
        OrInverted, Nand, Set
    }
);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PipelineState {
    pub attributes: Vec<VertexAttribute>,
    pub topology: Topology,
    pub primitive_restart: bool,
    /// The number of vertices in a patch of the input.
    pub patch_size: u32,
    /// The `v` of the tessellation domain points up, as in OpenGL.
    pub lower_left_domain: bool,
    pub rasterizer_discard: bool,
    pub rasterization: Rasterization,
    pub depth_stencil: DepthStencil,
    pub multisample: Multisample,
    /// One for each colour attachment of the pass, `None` where the pass has none.
    pub colors: Vec<Option<ColorTarget>>,
    pub logic_op: Option<LogicOp>,
}

impl PipelineState {
    /// The targets that a fragment shader with these outputs changes, each with its number.
    pub(crate) fn written_colors(&self, outputs: &[Varying]) -> impl Iterator<Item = (usize, ColorTarget)> {
        let has_output = |index| {
            outputs.iter().any(|output| matches!(output.slot, Slot::Location { location, .. } if location == index))
        };
        let targets = self.colors.iter().enumerate().filter_map(|(index, target)| Some((index, (*target)?)));
        targets.filter(move |(index, target)| {
            has_output(*index as u32) && target.format.channel_bits(target.write_mask) != [0; 4]
        })
    }
}

/// How the vertices of the last stage become fragments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rasterization {
    pub polygon_mode: PolygonMode,
    pub line_mode: LineMode,
    pub provoking_vertex: ProvokingVertex,
    pub depth_clamp: bool,
    /// Nothing is clipped at the near and the far plane.
    pub unclipped_depth: bool,
    /// The near plane is at `z = -w`, as in OpenGL.
    pub symmetric_depth: bool,
    /// Which of a geometry shader's streams is drawn.
    pub stream: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LineMode {
    #[default]
    Rectangular,
    /// Whole pixels, by the diamond-exit rule.
    Bresenham,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexAttribute {
    pub location: u32,
    /// An index into [`crate::Draw::vertex_buffers`].
    pub binding: u32,
    pub format: Format,
    pub offset: u32,
    /// For an attribute of instances: how many share one element. Zero means all.
    pub divisor: Option<u32>,
}

/// A test is off if its attachment is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DepthStencil {
    /// The format of the pass's depth plane.
    pub depth_format: Option<Format>,
    pub depth_test: Option<CompareOp>,
    pub depth_write: bool,
    pub depth_bounds_test: bool,
    /// For front and back faces. `None` if the pass has no stencil plane.
    pub stencil_test: Option<[StencilTest; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StencilTest {
    pub compare: CompareOp,
    pub fail: StencilOp,
    pub depth_fail: StencilOp,
    pub pass: StencilOp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Multisample {
    /// One, two, four or eight, at Vulkan's standard locations.
    pub samples: u32,
    pub mask: u32,
    /// Runs the fragment shader for each sample, even if it does not ask for that itself.
    pub sample_shading: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
}

impl Default for Multisample {
    fn default() -> Self {
        Self { samples: 1, mask: u32::MAX, sample_shading: false, alpha_to_coverage: false, alpha_to_one: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColorTarget {
    pub format: Format,
    /// Bit 0 is red.
    pub write_mask: u32,
    pub blend: Option<Blend>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    pub color: BlendEquation,
    pub alpha: BlendEquation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub op: BlendOp,
}
