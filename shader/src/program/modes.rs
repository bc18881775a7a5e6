//! Capabilities and execution modes.

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op};

use super::Program;
use crate::error::{Result, malformed, unsupported};
use crate::module::Instruction;
use crate::{Domain, GeometryModes, Modes, Spacing, Stage, TessellationModes, Winding};

pub(super) fn check_capability(capability: Capability) -> Result<()> {
    use Capability::*;
    match capability {
        Matrix | Shader | Geometry | GeometryPointSize | Tessellation | TessellationPointSize => {}
        Int8 | Int16 | Int64 | Float16 | Float64 | Int64Atomics => {}
        AtomicFloat32AddEXT | AtomicFloat64AddEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => {}
        StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => {}
        StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess | StoragePushConstant16 => {}
        StorageInputOutput16 | WorkgroupMemoryExplicitLayoutKHR => {}
        WorkgroupMemoryExplicitLayout8BitAccessKHR | WorkgroupMemoryExplicitLayout16BitAccessKHR => {}
        ClipDistance | CullDistance | SampleRateShading | InterpolationFunction | DerivativeControl => {}
        DrawParameters | MultiView | DeviceGroup | DemoteToHelperInvocation => {}
        TransformFeedback | GeometryStreams | StencilExportEXT => {}
        MultiViewport | ShaderLayer | ShaderViewportIndex | ShaderViewportIndexLayerEXT => {}
        Sampled1D | Image1D | SampledBuffer | ImageBuffer | SampledCubeArray | ImageCubeArray | InputAttachment => {}
        ImageQuery | ImageGatherExtended | MinLod | StorageImageMultisample | ImageMSArray => {}
        StorageImageExtendedFormats | StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat => {}
        UniformBufferArrayDynamicIndexing | StorageBufferArrayDynamicIndexing => {}
        SampledImageArrayDynamicIndexing | StorageImageArrayDynamicIndexing | InputAttachmentArrayDynamicIndexing => {}
        UniformTexelBufferArrayDynamicIndexing | StorageTexelBufferArrayDynamicIndexing => {}
        ShaderNonUniform | RuntimeDescriptorArray | InputAttachmentArrayNonUniformIndexing => {}
        UniformBufferArrayNonUniformIndexing | StorageBufferArrayNonUniformIndexing => {}
        SampledImageArrayNonUniformIndexing | StorageImageArrayNonUniformIndexing => {}
        UniformTexelBufferArrayNonUniformIndexing | StorageTexelBufferArrayNonUniformIndexing => {}
        GroupNonUniform | GroupNonUniformVote | GroupNonUniformBallot | GroupNonUniformQuad => {}
        GroupNonUniformShuffle | GroupNonUniformShuffleRelative => {}
        GroupNonUniformArithmetic | GroupNonUniformClustered => {}
        DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE => {}
        VariablePointers | VariablePointersStorageBuffer | PhysicalStorageBufferAddresses => {}
        SubgroupBallotKHR | SubgroupVoteKHR | GroupNonUniformRotateKHR | ExpectAssumeKHR => {}
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {}
        VulkanMemoryModel | VulkanMemoryModelDeviceScope => {}
        _ => return Err(unsupported!("capability {capability:?}")),
    }
    Ok(())
}

impl Default for Modes {
    fn default() -> Self {
        let geometry = GeometryModes { input_vertices: 1, output_corners: 1, max_vertices: 0, invocations: 1 };
        Self { local_size: [1; 3], geometry, tessellation: TessellationModes::default(), early_fragment_tests: false }
    }
}

impl Program {
    /// Runs after the constants, which `LocalSizeId` and `WorkgroupSize` name.
    pub(super) fn collect_modes(&self) -> Result<Modes> {
        let mut modes = Modes::default();
        for instruction in self.module.globals() {
            // `WorkgroupSize` overrides the execution mode, and comes after it.
            if matches!(instruction.op, Op::ExecutionMode | Op::ExecutionModeId) && instruction.id(0) == self.entry {
                self.apply_mode(instruction, &mut modes).map_err(|error| error.at(instruction))?;
            } else if self.decorations(instruction.result).get(Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32)
                && let Some(&[x, y, z]) = self.constants.get(instruction.result).map(|constant| &constant.bits[..])
            {
                modes.local_size = [x, y, z].map(|size| size as u32);
            }
        }
        if modes.local_size.contains(&0) {
            return Err(malformed!("the workgroup size is {:?}", modes.local_size));
        }
        Ok(modes)
    }

    fn apply_mode(&self, instruction: Instruction, modes: &mut Modes) -> Result<()> {
        use ExecutionMode::*;
        let (tessellation, geometry) = (&mut modes.tessellation, &mut modes.geometry);
        match instruction.enumerant(1, ExecutionMode::from_u32)? {
            LocalSize => modes.local_size = [2, 3, 4].map(|operand| instruction.word(operand)),
            LocalSizeId => {
                for (size, id) in modes.local_size.iter_mut().zip(instruction.ids_from(2)) {
                    *size = self.constant_word(id)?;
                }
            }
            EarlyFragmentTests => modes.early_fragment_tests = true,
            InputPoints => geometry.input_vertices = 1,
            InputLines => geometry.input_vertices = 2,
            Triangles if self.stage == Stage::Geometry => geometry.input_vertices = 3,
            InputLinesAdjacency => geometry.input_vertices = 4,
            InputTrianglesAdjacency => geometry.input_vertices = 6,
            OutputPoints => geometry.output_corners = 1,
            OutputLineStrip => geometry.output_corners = 2,
            OutputTriangleStrip => geometry.output_corners = 3,
            OutputVertices if self.stage == Stage::Geometry => geometry.max_vertices = instruction.word(2),
            Invocations => geometry.invocations = instruction.word(2).max(1),
            Triangles => tessellation.domain = Some(Domain::Triangles),
            Quads => tessellation.domain = Some(Domain::Quads),
            Isolines => tessellation.domain = Some(Domain::Isolines),
            SpacingEqual => tessellation.spacing = Some(Spacing::Equal),
            SpacingFractionalEven => tessellation.spacing = Some(Spacing::FractionalEven),
            SpacingFractionalOdd => tessellation.spacing = Some(Spacing::FractionalOdd),
            VertexOrderCw => tessellation.winding = Some(Winding::Clockwise),
            VertexOrderCcw => tessellation.winding = Some(Winding::CounterClockwise),
            PointMode => tessellation.point_mode = true,
            OutputVertices => tessellation.output_vertices = Some(instruction.word(2)),
            // Halves keep their denormals.
            DenormFlushToZero if instruction.word(2) != 16 => {}
            // These are hints, or what happens anyway.
            StencilRefReplacingEXT
            | Xfb
            | OriginUpperLeft
            | DepthReplacing
            | DepthGreater
            | DepthLess
            | DepthUnchanged => {}
            SignedZeroInfNanPreserve | RoundingModeRTE | SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR => {}
            mode => return Err(unsupported!("execution mode {mode:?}")),
        }
        Ok(())
    }
}
