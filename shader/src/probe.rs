//! Probes: places where generated code tells an observer what is happening. Checking, tracing and `debugPrintfEXT` are
//! built on them.
//!
//! A probe tests a condition. If that holds in any lane, it stores some values as a [`Message`] and calls the
//! [`Observer`]. What the values mean is in the probe's [`Site`], which the observer got when the code was built.

use std::sync::Arc;

use softlane_ir::{Builder, HostFunction, Value};

use crate::{Binding, Layout, Module, Stage};

/// Which probes a shader gets. One that calls `debugPrintfEXT` always has those for that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Probes {
    /// For the faults that one invocation or one barrier shows by itself.
    pub faults: bool,
    /// For those that depend on earlier accesses.
    pub history: bool,
    pub nan: bool,
    /// The global ID of a compute invocation to trace.
    pub invocation: Option<[u32; 3]>,
    pub pixel: Option<[u32; 2]>,
}

/// Whoever hears from a kernel's probes.
pub trait Observer: Sync {
    /// Keeps a site, and gives its number.
    fn add_site(&self, site: Site) -> u32;

    /// The function that probes call, and its first argument. The others are the site's number with the batch's above
    /// it, a bit for each lane concerned, and the address of the site's [`Site::words`].
    fn callback(&self, b: &Builder) -> (HostFunction, Value);
}

#[derive(Debug)]
pub struct Site {
    pub module: Module,
    pub stage: Stage,
    pub local_size: [u32; 3],
    /// The instruction's position in the module, for [`Module::source_at`].
    pub instruction: u32,
    pub lanes: usize,
    pub columns: usize,
    /// What tells invocations apart, the most significant first. Events of [`Probes::history`] have it in `Begin` only.
    ///
    /// | Stage | Words |
    /// |---|---|
    /// | vertex | instance, vertex |
    /// | control and geometry | primitive, invocation |
    /// | evaluation | patch, the bits of `v` and of `u` |
    /// | fragment | y, x, primitive, sample |
    /// | compute | the global ID's z, y and x |
    pub invocation: [Datum; 4],
    pub event: Event,
}

/// The words before a message's columns. At a barrier they have a bit for each invocation that has reached it.
pub const HEADER_WORDS: usize = 32;

impl Site {
    pub fn words(&self) -> usize {
        HEADER_WORDS + self.columns * self.lanes
    }
}

/// A 32-bit value in each lane.
#[derive(Clone, Copy, Debug)]
pub enum Datum {
    Constant(u32),
    Column(u32),
}

/// What a probe has sent.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub site: &'a Site,
    pub words: &'a [u32],
    pub batch: usize,
    /// A bit for each lane concerned. Helper invocations never are.
    pub mask: u64,
}

impl Message<'_> {
    #[inline]
    pub fn get(&self, datum: Datum, lane: usize) -> u32 {
        match datum {
            Datum::Constant(bits) => bits,
            Datum::Column(column) => self.words[HEADER_WORDS + column as usize * self.site.lanes + lane],
        }
    }
}

#[derive(Debug)]
pub enum Event {
    /// An access that is outside its array or its range, or whose buffer is smaller than its block.
    Stray(Stray),
    /// A texel outside its image.
    Texel(Texel),
    /// A vertex attribute outside its buffer.
    Attribute(Attribute),
    /// Not all invocations of the group have come to this barrier. A patch has its bits here, and not in the header.
    Barrier {
        arrived: Option<Datum>,
        invocations: u32,
        innermost: Option<Loop>,
    },
    /// The kernel was cancelled inside these loops.
    Cancelled(Vec<Loop>),
    DivisionByZero,
    /// A value is used that comes from an unwritten variable: see [`unwritten_origin`].
    Unwritten {
        tag: Datum,
        variables: Arc<[Arc<Object>]>,
    },
    NotFinite(Place, Data),

    /// Invocations start.
    Begin,
    Touch(Touch),
    Order(Ordering),

    Print {
        format: String,
        arguments: Vec<Data>,
    },
    /// An access of the traced invocation. For an atomic the data is the old value.
    Trace {
        verb: Verb,
        place: Place,
        texel: Vec<Datum>,
        data: Data,
    },
    Fragment(Fragment),
}

/// How many low bits of a tag count words.
pub(crate) const TAG_WORD_BITS: u32 = 18;

/// The number of the variable that a tag names, and the byte in it.
pub fn unwritten_origin(tag: u32) -> (usize, u32) {
    ((tag >> TAG_WORD_BITS) as usize - 1, (tag % (1 << TAG_WORD_BITS)) * 4)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Read,
    Write,
    AtomicRead,
    /// A store or an exchange.
    AtomicWrite,
    AtomicUpdate,
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The invocation's own variables, and values.
    Local,
    Input,
    /// The outputs of a tessellation control shader.
    Patch,
    Shared,
    PushConstants,
    Descriptor(Binding),
    /// Whichever storage buffer a variable pointer leads to.
    Pointer,
    Address,
}

/// A variable, or what a pointer points to.
#[derive(Debug)]
pub struct Object {
    /// Empty for a block whose members are used by their own names.
    pub name: String,
    pub space: Space,
    pub layout: Arc<Layout>,
}

/// A part of an object.
#[derive(Debug)]
pub struct Place {
    pub object: Arc<Object>,
    /// Where the pointer to the object came from, which then gives the object its name.
    pub via: Option<Box<Place>>,
    /// The index among descriptors or vertices, or that was added to a pointer.
    pub element: Option<Datum>,
    /// For an object behind a pointer, its first byte in its memory.
    pub start: Option<Datum>,
    /// The high word of a device address.
    pub slot: Option<Datum>,
    /// As in an access chain.
    pub indices: Vec<Datum>,
}

/// A value. Each scalar has a word, or two if it has 64 bits; narrow ones are widened. A long value is cut short.
#[derive(Debug)]
pub struct Data {
    pub layout: Arc<Layout>,
    pub words: Vec<Datum>,
}

#[derive(Debug)]
pub struct Stray {
    pub verb: Verb,
    pub place: Place,
    /// How many descriptors or vertices there are: none if the pipeline layout lacks the binding.
    pub elements: Option<Datum>,
    /// The first byte that may be touched, and the end. An image or a sampler without a fault in its index is unbound.
    pub range: Option<(u32, Datum)>,
}

#[derive(Debug)]
pub struct Texel {
    pub verb: Verb,
    pub place: Place,
    /// Each coordinate, with the number of texels or layers along it.
    pub coordinates: Vec<[Datum; 2]>,
    /// Likewise.
    pub level: Option<[Datum; 2]>,
    pub sample: Option<[Datum; 2]>,
}

/// Where a vertex attribute is fetched from.
#[derive(Clone, Copy, Debug)]
pub struct Fetch<T> {
    pub binding: u32,
    /// Within each element.
    pub offset: u32,
    pub bytes: u32,
    pub element: T,
    pub stride: T,
    /// Of the bound buffer.
    pub size: T,
}

#[derive(Debug)]
pub struct Attribute {
    pub place: Place,
    pub location: u32,
    pub fetch: Fetch<Datum>,
}

#[derive(Debug)]
pub struct Loop {
    pub instruction: u32,
    /// The low and the high word of the number of iterations that have ended.
    pub iterations: [Datum; 2],
    /// Those that its conditions read.
    pub variables: Vec<LoopVariable>,
}

#[derive(Debug)]
pub struct LoopVariable {
    pub name: String,
    pub now: Data,
    /// Its value before the loop; and if that came from a buffer, the place and the bound size.
    pub before: Option<(Data, Option<(Place, Datum)>)>,
}

/// An access, inside its range, to memory that invocations share.
#[derive(Debug)]
pub struct Touch {
    pub verb: Verb,
    pub place: Place,
    pub memory: Memory,
    pub offset: Datum,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug)]
pub enum Memory {
    /// The low and the high word of its address on the host, and its size.
    Buffer { base: [Datum; 2], size: Datum },
    /// That of each workgroup or patch.
    Group { size: u32, starts_written: bool },
}

/// Up to a word of an access. Only a plain write has values.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u32,
    pub bytes: u32,
    pub old: Datum,
    pub new: Datum,
}

/// What may order accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// The group has passed a barrier.
    Barrier,
    SubgroupBarrier,
    Fence,
    ImageAtomic,
}

/// What may reject a fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Discarded,
    SampleMask,
    AlphaToCoverage,
    DepthBounds,
    Stencil,
    Depth,
}

/// One sample of a fragment at the traced pixel.
#[derive(Debug)]
pub struct Fragment {
    /// If there are several.
    pub sample: Option<Datum>,
    pub is_front: Datum,
    /// An `f32`.
    pub depth: Datum,
    /// In order, each test and whether the sample is still there after it.
    pub tests: Vec<(Test, Datum)>,
    pub inputs: Vec<(String, Data)>,
    pub outputs: Vec<(String, Data)>,
}

/// What the rasterizer knows of one sample, for [`crate::Shader::trace_fragment`].
pub struct Outcome<'a> {
    pub is_covered: Value,
    pub sample: Option<Value>,
    pub is_front: Value,
    pub depth: Value,
    pub tests: &'a [(Test, Value)],
}
