//! Global variables: where each one lives, and how it is laid out.

use std::sync::Arc;

use rspirv::spirv::{Decoration, Dim, ImageFormat, StorageClass};
use softlane_texel::ViewKind;

use super::{ImageType, Program, TypeKind};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::{Binding, Layout, Resource, ResourceKind, ScalarKind, Shape, Stage, Varying};

#[derive(Debug)]
pub(crate) struct Variable {
    pub id: Id,
    pub storage: Storage,
    /// An outermost array that is not laid out in memory: of descriptors, or over the vertices of a patch.
    pub array: Option<OuterArray>,
    /// Of the variable, or of one element of its `array`.
    pub layout: Arc<Layout>,
    pub initializer: Option<Id>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct OuterArray {
    /// `None` for a runtime array.
    pub count: Option<u32>,
}

#[derive(Debug)]
pub(crate) enum Storage {
    Private,
    /// The slot of each word.
    Input(Vec<Varying>),
    Output(Vec<Varying>),
    /// Explicitly laid out blocks all start at the first byte of shared memory.
    Workgroup {
        aliased: bool,
    },
    PushConstant,
    Descriptor(Descriptor),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Descriptor {
    pub binding: Binding,
    pub kind: ResourceKind,
    /// For a buffer: nothing writes it while the shader runs.
    pub constant: bool,
    pub volatile: bool,
    pub texels: Option<(ScalarKind, ImageFormat)>,
}

impl Program {
    /// Whether shared memory is explicitly laid out.
    pub fn has_workgroup_blocks(&self) -> bool {
        self.variables().any(|variable| matches!(variable.storage, Storage::Workgroup { aliased: true }))
    }

    /// What reflection says of a descriptor variable.
    pub fn resource(&self, variable: &Variable) -> Option<Resource> {
        let Storage::Descriptor(Descriptor { binding, kind, constant, texels, .. }) = variable.storage else {
            return None;
        };
        Some(Resource {
            binding,
            kind,
            count: variable.array.map_or(Some(1), |array| array.count),
            name: self.decorations(variable.id).name.clone(),
            layout: (variable.layout.shape != Shape::Opaque).then(|| variable.layout.clone()),
            texels,
            read_only: constant && (texels.is_none() || self.decorations(variable.id).has(Decoration::NonWritable)),
        })
    }

    pub(super) fn decode_variable(&self, instruction: Instruction) -> Result<Variable> {
        let (id, class) = (instruction.result, instruction.enumerant(0, StorageClass::from_u32)?);
        let whole = self.pointee(instruction.result_type)?;
        let has_outer_array = match class {
            StorageClass::Input | StorageClass::Output => self.is_per_vertex(id, class, whole)?,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => true,
            _ => false,
        };
        let (ty, array) = match self.ty(whole)?.kind {
            TypeKind::Array { element, count } if has_outer_array => (element, Some(OuterArray { count })),
            _ => (whole, None),
        };
        let storage = match class {
            StorageClass::Private => Storage::Private,
            StorageClass::Input => Storage::Input(self.assign_slots(id, ty, array.is_some())?),
            StorageClass::Output => Storage::Output(self.assign_slots(id, ty, array.is_some())?),
            StorageClass::Workgroup if self.stage != Stage::Compute => {
                return Err(malformed!("only compute shaders have shared memory"));
            }
            StorageClass::Workgroup => Storage::Workgroup { aliased: self.decorations(ty).has(Decoration::Block) },
            StorageClass::PushConstant => Storage::PushConstant,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                Storage::Descriptor(self.descriptor(id, class, ty)?)
            }
            _ => return Err(unsupported!("storage class {class:?}")),
        };
        let explicit =
            matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
                || matches!(storage, Storage::Workgroup { aliased: true });
        let layout =
            if explicit { self.explicit_layout(ty, self.decorations(id))? } else { self.ty(ty)?.packed.clone() };
        Ok(Variable { id, storage, array, layout, initializer: instruction.ids_from(1).next() })
    }

    fn descriptor(&self, variable: Id, class: StorageClass, ty: Id) -> Result<Descriptor> {
        let decorations = self.decorations(variable);
        let number = |decoration| decorations.get(decoration).unwrap_or(0);
        let binding = Binding { set: number(Decoration::DescriptorSet), binding: number(Decoration::Binding) };
        let mut constant = true;
        let kind = match &self.ty(ty)?.kind {
            TypeKind::Struct(_) if class == StorageClass::UniformConstant => {
                return Err(unsupported!("a struct in storage class UniformConstant"));
            }
            TypeKind::Struct(members)
                if class == StorageClass::StorageBuffer || self.decorations(ty).has(Decoration::BufferBlock) =>
            {
                let read_only = |member| self.module.decorations().of_member(ty, member).has(Decoration::NonWritable);
                constant = decorations.has(Decoration::NonWritable) || (0..members.len()).all(read_only);
                for decoration in [Decoration::Coherent, Decoration::Volatile, Decoration::Aliased] {
                    constant &= !self.is_decorated(variable, ty, decoration)?;
                }
                ResourceKind::StorageBuffer
            }
            TypeKind::Struct(_) => ResourceKind::UniformBuffer,
            TypeKind::Sampler => ResourceKind::Sampler,
            TypeKind::Image(image) if image.dim == Dim::DimSubpassData => ResourceKind::InputAttachment,
            TypeKind::Image(image) if image.storage => ResourceKind::StorageImage(image.view_kind()?),
            TypeKind::SampledImage(image) if image.dim != Dim::DimBuffer => {
                ResourceKind::CombinedImageSampler(image.view_kind()?)
            }
            TypeKind::Image(image) | TypeKind::SampledImage(image) => ResourceKind::SampledImage(image.view_kind()?),
            _ => return Err(malformed!("no descriptor has type {ty}")),
        };
        let texels = match self.ty(ty)?.kind {
            TypeKind::Image(image) | TypeKind::SampledImage(image) => image.texels,
            _ => None,
        };
        let volatile = self.is_decorated(variable, ty, Decoration::Volatile)?;
        Ok(Descriptor { binding, kind, constant, volatile, texels })
    }
}

impl ImageType {
    fn view_kind(self) -> Result<ViewKind> {
        Ok(match (self.dim, self.arrayed) {
            (Dim::Dim1D, false) => ViewKind::D1,
            (Dim::Dim1D, true) => ViewKind::D1Array,
            (Dim::Dim2D, false) => ViewKind::D2,
            (Dim::Dim2D, true) => ViewKind::D2Array,
            (Dim::Dim3D, false) => ViewKind::D3,
            (Dim::DimCube, false) => ViewKind::Cube,
            (Dim::DimCube, true) => ViewKind::CubeArray,
            (Dim::DimBuffer, false) => ViewKind::Buffer,
            (dim, _) => return Err(unsupported!("this image of dimension {dim:?}")),
        })
    }
}
