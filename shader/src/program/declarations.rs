//! Collects [`Declarations`] from the types and layouts that code generation uses.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashSet;

use super::{Program, Storage, TypeKind, packed_size};
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::{Binding, Block, BlockKind, Declarations, Interface, InterfaceMember, Module, Slot, Specialization, Stage};

impl Program {
    pub fn declarations(module: &Module, specialization: &Specialization) -> Result<Declarations> {
        let mut program = Self::empty(module, Stage::Compute);
        // What cannot be declared matters only if a block or an interface needs it.
        let mut first_fault = None;
        for instruction in module.globals().filter(|global| global.op != Op::Variable) {
            let fault = program.declare(instruction, specialization).err();
            if instruction.op.is_type() || instruction.op.is_constant() {
                first_fault = first_fault.or(fault.map(|error| error.at(instruction)));
            }
        }
        program.collect_declarations().map_err(|error| first_fault.unwrap_or(error))
    }

    fn collect_declarations(&mut self) -> Result<Declarations> {
        let module = self.module.clone();
        let variables = || module.globals().filter(|global| global.op == Op::Variable);
        let mut blocks = Vec::new();
        for variable in variables() {
            blocks.extend(self.declared_block(variable).map_err(|error| error.at(variable))?);
        }
        blocks.sort_by_key(|block| (block.binding.is_none(), block.binding));
        for ty in self.addressed_structs() {
            blocks.push(self.describe_block(ty, BlockKind::DeviceAddress)?);
        }

        let decoded = variables().filter_map(|variable| self.decode_variable(variable).ok());
        let mut resources: Vec<_> = decoded.filter_map(|variable| self.resource(&variable)).collect();
        resources.sort_by_key(|resource| resource.binding);

        let mut interfaces = Vec::new();
        for (name, stage) in module.entry_points() {
            self.stage = stage;
            interfaces.push(self.describe_interface(name, &module.entry_point(name, stage)?.interface)?);
        }
        Ok(Declarations { blocks, resources, interfaces })
    }

    /// The inputs and outputs of the program's own entry point.
    pub fn own_interface(&self) -> Result<Interface> {
        self.describe_interface(&self.name(self.entry).unwrap_or_default(), &self.interface)
    }

    fn describe_interface(&self, entry_point: &str, listed: &[Id]) -> Result<Interface> {
        let listed: FxHashSet<_> = listed.iter().collect();
        let side = |class: StorageClass| {
            let mut members = Vec::new();
            let is_wanted = |it: &Instruction| it.op == Op::Variable && it.word(0) == class as u32;
            for variable in self.module.globals().filter(is_wanted).filter(|it| listed.contains(&it.result)) {
                members.extend(self.interface_members(variable).map_err(|error| error.at(variable))?);
            }
            members.sort_by_key(|member| member.first.slot);
            Ok(members)
        };
        let (inputs, outputs) = (side(StorageClass::Input)?, side(StorageClass::Output)?);
        Ok(Interface { entry_point: entry_point.into(), stage: self.stage, inputs, outputs })
    }

    fn name(&self, id: Id) -> Option<String> {
        self.decorations(id).name.as_deref().filter(|name| !name.is_empty()).map(String::from)
    }

    /// A type without the dimensions of an array, and those dimensions.
    fn without_arrays(&self, mut id: Id) -> (Id, Vec<Option<u32>>) {
        let mut counts = Vec::new();
        while let Ok(&TypeKind::Array { element, count }) = self.ty(id).map(|ty| &ty.kind) {
            counts.push(count);
            id = element;
        }
        (id, counts)
    }

    fn declared_block(&self, variable: Instruction) -> Result<Option<Block>> {
        let pointee = self.pointee(variable.result_type).map(|whole| self.without_arrays(whole));
        let has = |decoration| pointee.as_ref().is_ok_and(|(ty, _)| self.decorations(*ty).has(decoration));
        let kind = match StorageClass::from_u32(variable.word(0)) {
            Some(StorageClass::Uniform) if !has(Decoration::BufferBlock) => BlockKind::Uniform,
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => BlockKind::Storage,
            Some(StorageClass::PushConstant) => BlockKind::PushConstant,
            Some(StorageClass::ShaderRecordBufferKHR) => BlockKind::ShaderRecord,
            Some(StorageClass::Workgroup) if has(Decoration::Block) => BlockKind::Workgroup,
            _ => return Ok(None),
        };
        let (ty, counts) = pointee?;
        let number = |decoration| self.decorations(variable.result).get(decoration).unwrap_or(0);
        let binding = Binding { set: number(Decoration::DescriptorSet), binding: number(Decoration::Binding) };
        let binding = matches!(kind, BlockKind::Uniform | BlockKind::Storage).then_some(binding);
        Ok(Some(Block { instance: self.name(variable.result), binding, counts, ..self.describe_block(ty, kind)? }))
    }

    fn describe_block(&self, ty: Id, kind: BlockKind) -> Result<Block> {
        let layout = self.explicit_layout(ty, self.decorations(ty))?;
        Ok(Block { name: self.struct_name(ty), instance: None, kind, binding: None, counts: Vec::new(), layout })
    }

    fn struct_name(&self, ty: Id) -> String {
        self.name(ty).unwrap_or_else(|| format!("_{}", ty.0))
    }

    /// The type behind a device address, or behind each of an array of them.
    fn addressed(&self, ty: Id) -> Option<Id> {
        let pointer = self.pointer_type(self.without_arrays(ty).0).ok()?;
        (pointer.class == StorageClass::PhysicalStorageBuffer).then_some(pointer.pointee)
    }

    /// The name of [the type behind a device address](Self::addressed).
    pub(super) fn addressed_name(&self, ty: Id) -> Option<Box<str>> {
        let pointee = self.addressed(ty)?;
        Some(match self.ty(pointee) {
            Ok(known) if !matches!(known.kind, TypeKind::Struct(_)) => known.packed.to_string().into(),
            _ => self.struct_name(pointee).into(),
        })
    }

    /// Access chains make pointers to inner structs too. Those are left out, since their outer struct shows them.
    fn addressed_structs(&self) -> Vec<Id> {
        let of_op = |op| self.module.globals().filter(move |global| global.op == op);
        let members = || of_op(Op::TypeStruct).flat_map(|ty| ty.ids_from(0));
        let inner: FxHashSet<_> = members().map(|member| self.without_arrays(member).0).collect();
        let stored: FxHashSet<_> = members().filter_map(|member| self.addressed(member)).collect();
        let addressed: FxHashSet<_> = of_op(Op::TypePointer).filter_map(|ty| self.addressed(ty.result)).collect();
        let is_root = |ty: &Id| addressed.contains(ty) && (stored.contains(ty) || !inner.contains(ty));
        of_op(Op::TypeStruct).map(|ty| ty.result).filter(is_root).collect()
    }

    fn interface_members(&self, instruction: Instruction) -> Result<Vec<InterfaceMember>> {
        let variable = self.decode_variable(instruction)?;
        let (Storage::Input(words) | Storage::Output(words)) = &variable.storage else { return Ok(Vec::new()) };
        let mut root = self.name(variable.id).unwrap_or_default();
        if root.is_empty() && variable.layout.is_leaf() {
            root = format!("_{}", variable.id.0);
        }
        if variable.array.is_some() {
            root += "[]";
        }
        let leaves = variable.layout.leaves(words.len() as u32);
        let members = leaves.iter().filter_map(|leaf| {
            let own = words.get(leaf.offset as usize / 4..)?.get(..packed_size(leaf.layout) as usize / 4)?;
            let locations = match (own.first()?.slot, own.last()?.slot) {
                (Slot::Location { location: first, .. }, Slot::Location { location: last, .. }) => last - first + 1,
                _ => 0,
            };
            Some(InterfaceMember {
                path: crate::join_path(&root, &leaf.path),
                layout: leaf.member.map_or(&variable.layout, |member| &member.layout).clone(),
                first: own[0],
                words: own.into(),
                locations,
                index: self.decorations(variable.id).get(Decoration::Index).unwrap_or(0),
            })
        });
        Ok(members.collect())
    }
}
