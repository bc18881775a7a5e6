//! What the code around a shader provides: descriptors, and the stage's inputs and outputs.

use std::ops::Range;

use softlane_ir::{Builder, Value};
use softlane_texel::{SamplerState, ViewState};

use crate::probe::{Fetch, Observer};
use crate::{Binding, Slot, Stage};

/// The bytes that a shader may touch. Accesses outside them read zero and write nothing.
#[derive(Clone, Copy, Debug)]
pub struct BufferRange {
    /// A uniform I64 address.
    pub base: Value,
    /// A uniform I32.
    pub size: Value,
}

/// The bound descriptors. Each `element` is uniform and below the binding's [`count`](Self::count).
pub trait Bindings: Sync {
    /// The length of the binding's array: one if it is none, zero if the pipeline layout lacks the binding.
    fn count(&self, binding: Binding) -> u32;

    fn buffer(&self, b: &Builder, binding: Binding, element: Value) -> BufferRange;

    fn push_constants(&self, b: &Builder) -> BufferRange;

    /// The memory behind the device addresses `slot << 32 | offset`, for any uniform I32 `slot`; an unused slot has no
    /// bytes. `None` if there are no device addresses.
    fn addressed_memory(&self, _b: &Builder, _slot: Value) -> Option<BufferRange> {
        None
    }

    /// The address of an `ImageDescriptor`.
    fn image(&self, b: &Builder, binding: Binding, element: Value) -> Value;

    /// The address of a `SamplerDescriptor`, alone or combined with an image.
    fn sampler(&self, b: &Builder, binding: Binding, element: Value) -> Value;

    /// For a long array of images or samplers, the length of its *palette*: the list of its distinct states. Then
    /// [`Self::view_state`] and [`Self::sampler_state`] take an index into the palette in place of an element.
    fn palette_size(&self, _binding: Binding) -> Option<u32> {
        None
    }

    /// The element's index in its palette, or without one the element itself.
    fn palette_index(&self, _b: &Builder, _binding: Binding, element: Value) -> Value {
        element
    }

    fn view_state(&self, binding: Binding, element: u32) -> ViewState;

    fn sampler_state(&self, binding: Binding, element: u32) -> SamplerState;

    /// The address of a 32-bit word that, once it is not zero, ends the kernel at the next loop iteration.
    fn cancel_flag(&self, b: &Builder) -> Value;

    /// Without one, no probes are built. Only probes use the methods that follow.
    fn observer(&self) -> Option<&dyn Observer> {
        None
    }

    /// The length of the binding's array in the set that is bound, which may be less than [`Self::count`].
    fn bound_count(&self, b: &Builder, binding: Binding) -> Value {
        b.value(self.count(binding))
    }

    /// A Bool: no sampler was ever put in this element.
    fn lacks_sampler(&self, b: &Builder, _binding: Binding, _element: Value) -> Value {
        b.value(false)
    }

    /// The bytes of the push constants that the pipeline layout gives to a stage.
    fn push_constant_range(&self, _stage: Stage) -> Range<u32> {
        0..i32::MAX as u32
    }
}

/// Where a fragment input is evaluated on request.
#[derive(Clone, Copy, Debug)]
pub enum InterpolateAt {
    Centroid,
    /// An I32 sample index, which may be out of range.
    Sample(Value),
    /// F32 pixels from the centre.
    Offset(Value, Value),
}

/// One stage's interface. Values are I32 bits, and methods may be called anywhere, any number of times.
///
/// `vertex` comes with per-vertex slots. It is below the length of the shader's array, which for inputs may exceed the
/// size of the patch. The front end itself provides `HelperInvocation`, `WorkgroupSize` and the subgroup built-ins; for
/// `SubgroupId` it reads `LocalInvocationIndex`, and for input attachments `FragCoord`, `Layer` and `ViewIndex`.
pub trait StageIo {
    fn input(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value;

    fn input_at(&self, b: &Builder, slot: Slot, _at: InterpolateAt) -> Value {
        self.input(b, slot, None)
    }

    /// Reads an output of a tessellation control shader, which the whole patch shares.
    fn load_output(&self, _b: &Builder, slot: Slot, _vertex: Option<Value>) -> Value {
        unreachable!("only tessellation control shaders load {slot:?} from the stage")
    }

    /// Writes an output of a tessellation control shader.
    fn store_output(&self, _b: &Builder, slot: Slot, _vertex: Option<Value>, _value: Value) {
        unreachable!("only tessellation control shaders store {slot:?} to the stage")
    }

    /// Takes a vertex from a geometry shader, which may emit more than it declared.
    fn emit_vertex(&self, _b: &Builder, _stream: usize, _outputs: &Outputs) {
        unreachable!("only geometry shaders emit vertices")
    }

    /// Ends a geometry shader's strip. The last strip may be left open.
    fn end_primitive(&self, _b: &Builder, _stream: usize) {
        unreachable!("only geometry shaders end primitives")
    }

    /// Where a vertex shader's input comes from, for probes.
    fn attribute(&self, _b: &Builder, _location: u32) -> Option<Fetch<Value>> {
        None
    }

    /// A Bool: the invocation exists only for its neighbours' derivatives.
    fn is_helper(&self, b: &Builder) -> Value {
        b.value(false)
    }

    /// The uniform address of the workgroup's [`shared_memory_size`](crate::Shader::shared_memory_size) bytes.
    fn shared_memory(&self, _b: &Builder) -> Value {
        unreachable!("only compute shaders have shared memory")
    }
}

/// What one invocation leaves behind. A tessellation control shader leaves its outputs with the stage instead.
#[derive(Clone, Debug)]
pub struct Outputs {
    /// The I32 bits of each of [`Shader::outputs`](crate::Shader::outputs), in order.
    pub values: Vec<(Slot, Value)>,
    /// A Bool: the fragment was killed or demoted.
    pub discarded: Value,
}

impl Outputs {
    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.values.iter().find(|output| output.0 == slot).map(|output| output.1)
    }
}
