//! Compiles shaders, and runs one workgroup of a compute shader.

use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target, VulkanVersion};
use softlane_ir::{Address, Builder, Function, Type, Value};
use softlane_jit::{Backend, Jit, Scratch};
use softlane_shader::{
    Binding, Bindings, BufferRange, Effects, Error, Module, SUBGROUP_SIZE, Shader, Slot, Stage, StageIo,
};
use softlane_texel::{SamplerState, ViewState};

/// Follows each buffer, and must survive.
const FENCE: [u32; 8] = [0xdead_beef; 8];

const PREAMBLE: &str = "#version 460
    #extension GL_EXT_shader_explicit_arithmetic_types : enable
    #extension GL_EXT_shader_atomic_int64 : enable
    #extension GL_EXT_scalar_block_layout : enable
    #extension GL_EXT_nonuniform_qualifier : enable
    #extension GL_EXT_buffer_reference : enable
    #extension GL_EXT_buffer_reference_uvec2 : enable
    #extension GL_KHR_shader_subgroup_arithmetic : enable
    #extension GL_KHR_shader_subgroup_ballot : enable
    #extension GL_KHR_shader_subgroup_clustered : enable
    #extension GL_KHR_shader_subgroup_quad : enable
    #extension GL_KHR_shader_subgroup_shuffle : enable
    #extension GL_KHR_shader_subgroup_shuffle_relative : enable
    #extension GL_KHR_shader_subgroup_vote : enable
";

pub fn glsl(stage: ShaderStage, text: &str) -> Vec<u32> {
    let target = Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let (source, options) =
        (ShaderSource::from(format!("{PREAMBLE}{text}")), CompilerOptions { target, ..Default::default() });
    let input = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None).unwrap();
    Compiler::acquire().unwrap().create_shader(input).unwrap_or_else(|error| panic!("{error}")).compile().unwrap()
}

pub fn compute(text: &str) -> Vec<u32> {
    glsl(ShaderStage::Compute, text)
}

/// A module of eight invocations, with the usual types and `%out`, a buffer of words at binding 0.
pub fn assembly(decorations: &str, declarations: &str, body: &str) -> Vec<u32> {
    let constants: String = (0..10).map(|n| format!("%c{n} = OpConstant %uint {n}\n")).collect();
    let text = format!(
        r#"OpCapability Shader
        OpCapability VariablePointers
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index
        OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4
        OpDecorate %word_pointer ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %out Binding 0
        {decorations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        {constants}
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %block_pointer = OpTypePointer StorageBuffer %block
        %word_pointer = OpTypePointer StorageBuffer %uint
        %input_pointer = OpTypePointer Input %uint
        %index = OpVariable %input_pointer Input
        %out = OpVariable %block_pointer StorageBuffer
        %signature = OpTypeFunction %void
        {declarations}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %i = OpLoad %uint %index
        %own = OpAccessChain %word_pointer %out %c0 %i
        {body}
        OpFunctionEnd"#
    );
    softlane_script::assemble(&text, "spv1.3".parse().unwrap()).unwrap()
}

pub fn shader(words: &[u32], stage: Stage) -> Result<Shader, Error> {
    Shader::new(&Module::parse(words)?, "main", stage, &Default::default())
}

/// Element `e` of binding `n` is buffer `n + e`, and so is slot `n + e + 1` of the device addresses.
struct Workgroup {
    buffers: u32,
    index: Value,
    shared: Value,
}

impl Workgroup {
    fn range(&self, b: &Builder, number: Value) -> BufferRange {
        let entry = Address::field(b.param(0), 0).offset(b.mul(b.min_unsigned(number, self.buffers), 16));
        BufferRange { base: b.load(Type::I64, entry), size: b.load(Type::I32, entry.plus(8)) }
    }
}

impl Bindings for Workgroup {
    fn count(&self, binding: Binding) -> u32 {
        self.buffers.saturating_sub(binding.binding)
    }

    fn buffer(&self, b: &Builder, binding: Binding, element: Value) -> BufferRange {
        self.range(b, b.add(element, binding.binding))
    }

    fn push_constants(&self, b: &Builder) -> BufferRange {
        self.range(b, b.value(0))
    }

    fn addressed_memory(&self, b: &Builder, slot: Value) -> Option<BufferRange> {
        Some(self.range(b, b.sub(slot, 1)))
    }

    fn image(&self, _: &Builder, _: Binding, _: Value) -> Value {
        unreachable!("scripts test images")
    }

    fn sampler(&self, _: &Builder, _: Binding, _: Value) -> Value {
        unreachable!("scripts test images")
    }

    fn view_state(&self, _: Binding, _: u32) -> ViewState {
        unreachable!("scripts test images")
    }

    fn sampler_state(&self, _: Binding, _: u32) -> SamplerState {
        unreachable!("scripts test images")
    }

    fn cancel_flag(&self, b: &Builder) -> Value {
        b.param(1)
    }
}

impl StageIo for Workgroup {
    /// The shaders read only `LocalInvocationIndex`.
    fn input(&self, _: &Builder, _: Slot, _: Option<Value>) -> Value {
        self.index
    }

    fn shared_memory(&self, _: &Builder) -> Value {
        self.shared
    }
}

pub fn kernel(shader: &Shader, lanes: u32, buffers: usize) -> Result<Function, Error> {
    let (b, invocations) = (Builder::new("test", lanes), shader.modes().local_size[0]);
    b.set_batches(invocations.div_ceil(lanes));
    let index = b.add(b.mul(b.batch(), lanes), b.lane());
    let group = Workgroup { buffers: buffers as u32, index, shared: b.scratch(shader.shared_memory_size()) };
    let is_real = if invocations.is_multiple_of(lanes) { b.value(true) } else { b.lt(index, invocations) };
    let end = b.open_block();
    b.jump_if(b.not(is_real), end);
    shader.emit(&b, &group, &group)?;
    b.close();
    Ok(b.finish())
}

/// The buffers afterwards, which every back end and lane count must agree on.
pub fn run_shader<const N: usize>(shader: &Shader, buffers: [Vec<u32>; N]) -> [Vec<u32>; N] {
    let run = |jit: &Jit, lanes| {
        let mut memory = buffers.clone().map(|buffer| [&buffer[..], &FENCE].concat());
        let range = |buffer: &mut Vec<u32>| [buffer.as_mut_ptr() as u64, 4 * (buffer.len() - FENCE.len()) as u64];
        let cancelled = [0u32; 4];
        let table: Vec<_> = memory.iter_mut().map(range).chain([[cancelled.as_ptr() as u64, 0]]).collect();
        let kernel = jit.compile(kernel(shader, lanes, N).unwrap()).unwrap();
        // SAFETY: the table describes live buffers with 16 bytes to spare, and the shader stays within them.
        unsafe { kernel.call([table.as_ptr() as u64, cancelled.as_ptr() as u64, 0, 0], &mut Scratch::default()) };
        memory.map(|buffer| buffer.strip_suffix(&FENCE).expect("nothing is written past a buffer").to_vec())
    };
    let (oracle, mut lanes) = (Jit::new(Backend::Interpreter).unwrap(), SUBGROUP_SIZE);
    let expected = run(&oracle, lanes);
    if !shader.effects().contains(Effects::SUBGROUPS) {
        assert_eq!(run(&oracle, 32), expected, "on 32 lanes");
    }
    for jit in Backend::ALL.into_iter().filter_map(|backend| Jit::new(backend).ok()) {
        if !shader.effects().contains(Effects::SUBGROUPS) {
            lanes = jit.preferred_lanes();
        }
        assert_eq!(run(&jit, lanes), expected, "on {}", jit.backend());
    }
    expected
}

pub fn run<const N: usize>(words: &[u32], buffers: [Vec<u32>; N]) -> [Vec<u32>; N] {
    run_shader(&shader(words, Stage::Compute).unwrap(), buffers)
}

/// A module whose invocation `i` stores `f(x, y)` of the pair `i` of binding 0 in binding 1.
pub fn mapping(invocations: usize, declarations: &str, body: &str) -> Vec<u32> {
    compute(&format!(
        "layout(local_size_x = {invocations}) in;
        layout(binding = 0) readonly buffer Pairs {{ uvec2 pairs[]; }};
        layout(binding = 1) buffer Results {{ uint results[]; }};
        {declarations}
        uint f(uint i, uint x, uint y) {{ {body} }}
        void main() {{ uint i = gl_LocalInvocationIndex; results[i] = f(i, pairs[i].x, pairs[i].y); }}"
    ))
}

pub fn map(pairs: &[[u32; 2]], declarations: &str, body: &str) -> Vec<u32> {
    let [_, results] = run(&mapping(pairs.len(), declarations, body), [pairs.concat(), vec![0; pairs.len()]]);
    results
}

/// Runs a GLSL function body of `x` and `y` on each pair.
#[track_caller]
pub fn check(pairs: &[[u32; 2]], declarations: &str, body: &str, expected: impl Fn(u32, u32) -> u32) {
    for (&[x, y], actual) in pairs.iter().zip(map(pairs, declarations, body)) {
        assert_eq!(actual, expected(x, y), "{body} with x = {x:#x}, y = {y:#x}");
    }
}

pub fn all_pairs(values: &[u32]) -> Vec<[u32; 2]> {
    values.iter().flat_map(|&x| values.iter().map(move |&y| [x, y])).collect()
}

/// The pairs of 0 to 6: more than one batch, and not a whole number of them.
pub fn small_pairs() -> Vec<[u32; 2]> {
    all_pairs(&[0, 1, 2, 3, 4, 5, 6])
}
