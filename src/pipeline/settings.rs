//! What a draw can be asked for.

/// The settings of [`Pipeline::draw`](crate::Pipeline::draw).
///
/// ```
/// let smooth = softlane::Draw { samples: 4, ..softlane::Draw::new(640, 480) };
/// # assert_eq!(smooth.instances, 1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Draw {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// How the picture holds colours.
    pub pixels: Pixels,
    /// For each pixel: 1, 2, 4 or 8.
    pub samples: u32,
    /// The colour where nothing is drawn. At first, opaque black.
    pub clear: [f32; 4],
    /// The location of the fragment shader's output that becomes the picture.
    pub location: u32,
    /// The moment of an animation. With one, uniforms that are just called `time` and `frame` are filled in too.
    pub frame: Option<Frame>,
    /// What the vertices make. With tessellation shaders they make patches.
    pub topology: Topology,
    /// How many vertices to draw. At first, all that the indices or attributes have; or else one patch or triangle.
    pub vertices: Option<u32>,
    /// How many times to draw them.
    pub instances: u32,
    /// The vertices of a patch. At first, as many as the control shader puts out.
    pub patch_size: Option<u32>,
    /// Keeps the nearest fragment, or the later of equals. At first, true.
    pub depth_test: bool,
    /// Which triangles to leave out. Front faces run counter-clockwise in the picture.
    pub cull: Cull,
    /// Blends each fragment over the picture by its alpha.
    pub blend: bool,
    /// Draws only the edges of triangles.
    pub wireframe: bool,
}

impl Draw {
    /// One instance of triangles, with one sample and 8 bits a channel.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            width,
            height,
            pixels: Pixels::Unorm,
            samples: 1,
            clear: [0.0, 0.0, 0.0, 1.0],
            location: 0,
            frame: None,
            topology: Topology::Triangles,
            vertices: None,
            instances: 1,
            patch_size: None,
            depth_test: true,
            cull: Cull::None,
            blend: false,
            wireframe: false,
        }
    }
}

impl From<[u32; 2]> for Draw {
    fn from([width, height]: [u32; 2]) -> Self {
        Self::new(width, height)
    }
}

/// A moment of an animation, for `iTime`, `iFrame` and their likes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// Counted from 0.
    pub number: u32,
    /// In seconds.
    pub time: f64,
    /// Frames a second.
    pub rate: f64,
}

/// The first of 60 frames a second.
impl Default for Frame {
    fn default() -> Self {
        Self { number: 0, time: 0.0, rate: 60.0 }
    }
}

/// How a picture holds colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pixels {
    /// 8 bits a channel, as the shader gives them.
    Unorm,
    /// 8 bits a channel, encoded from the shader's linear values to sRGB.
    Srgb,
    /// 32-bit floats, which [`Pipeline::rendered`](crate::Pipeline::rendered) gives unclamped.
    Float,
}

/// What a draw's vertices make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Topology {
    /// Each is a point.
    Points,
    /// Each two are a line.
    Lines,
    /// Each is joined to the one before.
    LineStrip,
    /// Each three are a triangle.
    Triangles,
    /// Each makes a triangle with the two before.
    TriangleStrip,
    /// Each makes a triangle with the one before and the first.
    TriangleFan,
}

/// Which triangles a draw leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Cull {
    /// None.
    None,
    /// Those that face the viewer.
    Front,
    /// Those that face away.
    Back,
}
