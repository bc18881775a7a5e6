//! What an id stands for while a shader is lowered.

use smallvec::SmallVec;
use softlane_ir::{Type, Value};

use super::Lowerer;
use super::descriptor::Handle;
use super::number::lane_type;
use super::pointer::Pointer;
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::{Layout, Scalar};

/// The scalars of a value, in the order of declaration. A matrix goes by columns.
pub type Scalars = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub enum Item<'a> {
    Data(Scalars),
    /// A float product that a sum may fuse with.
    Product {
        value: Scalars,
        factors: [Scalars; 2],
    },
    Pointer(Pointer<'a>),
    Handle(Handle),
    /// A pointer to a texel, for atomics.
    Texel {
        image: Handle,
        coordinates: Scalars,
        sample: Value,
    },
}

/// Applies `operation` to each component. An operand with one scalar serves every component.
pub fn zip<const N: usize>(operands: [&[Value]; N], mut operation: impl FnMut([Value; N]) -> Value) -> Result<Scalars> {
    let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
    if operands.iter().any(|operand| operand.len() != count && operand.len() != 1) {
        return Err(malformed!("the operands differ in size"));
    }
    Ok((0..count).map(|index| operation(operands.map(|operand| operand[index.min(operand.len() - 1)]))).collect())
}

/// Makes something of each scalar of a layout.
pub fn map_scalars(layout: &Layout, mut make: impl FnMut(u32, Scalar) -> Value) -> Scalars {
    let mut scalars = Scalars::new();
    layout.for_each_scalar(0, &mut |offset, scalar| scalars.push(make(offset, scalar)));
    scalars
}

impl<'a> Lowerer<'a> {
    pub fn define(&mut self, id: Id, item: Item<'a>) -> Result<()> {
        if let Item::Data(value) | Item::Product { value, .. } = &item {
            self.check(&self.program.ty(self.type_of(id))?.packed, value)?;
        }
        self.items.insert(id, item);
        Ok(())
    }

    /// Refuses scalars that do not make a value of this layout.
    pub fn check(&self, layout: &Layout, value: &[Value]) -> Result<()> {
        let (function, mut scalars, mut fits) = (self.b.function(), value.iter(), true);
        layout.for_each_scalar(0, &mut |_, scalar| {
            fits &= scalars.next().is_some_and(|&value| function.ty(value) == lane_type(scalar));
        });
        if fits && scalars.next().is_none() { Ok(()) } else { Err(malformed!("a value has the wrong type")) }
    }

    pub fn type_of(&self, id: Id) -> Id {
        self.program.module.type_of(id)
    }

    /// The scalar that a value consists of.
    pub fn scalar_of(&self, id: Id) -> Result<Scalar> {
        self.program.scalar(self.type_of(id))
    }

    pub fn item(&self, id: Id) -> Result<Item<'a>> {
        if let Some(item) = self.items.get(id) {
            return Ok(item.clone());
        }
        if let Some(variable) = self.program.variable(id)? {
            return Ok(Item::Pointer(self.global(variable)));
        }
        let constant = self.program.constant(id).map_err(|_| malformed!("{id} is not defined here"))?;
        let mut bits = constant.bits.iter();
        let next = |_, scalar| self.b.constant(lane_type(scalar), bits.next().copied().unwrap_or(0));
        Ok(Item::Data(map_scalars(&self.program.ty(constant.ty)?.packed, next)))
    }

    pub fn data(&self, id: Id) -> Result<Scalars> {
        match self.items.get(id) {
            Some(item) => self.scalars_of(item),
            None => self.scalars_of(&self.item(id)?),
        }
    }

    pub fn scalars_of(&self, item: &Item<'a>) -> Result<Scalars> {
        match item {
            Item::Data(value) | Item::Product { value, .. } => Ok(Scalars::from_slice(value)),
            Item::Pointer(pointer) => Ok([self.encode(pointer)?].into_iter().collect()),
            Item::Handle(_) | Item::Texel { .. } => Err(unsupported!("an image or a sampler as a plain value")),
        }
    }

    /// A value whose scalars all have one type.
    pub fn typed(&self, id: Id, ty: Type) -> Result<Scalars> {
        let value = self.data(id)?;
        let fits = !value.is_empty() && value.iter().all(|&scalar| self.b.ty(scalar) == ty);
        if fits { Ok(value) } else { Err(malformed!("{id} has the wrong type")) }
    }

    /// A value of exactly `N` scalars of one type.
    pub fn array<const N: usize>(&self, id: Id, ty: Type) -> Result<[Value; N]> {
        self.typed(id, ty)?[..].try_into().map_err(|_| malformed!("{id} should have {N} components"))
    }

    pub fn single(&self, id: Id, ty: Type) -> Result<Value> {
        Ok(self.array::<1>(id, ty)?[0])
    }

    /// The first `N` operands, which consist of the same scalar.
    pub fn operands<const N: usize>(&self, instruction: Instruction) -> Result<(Scalar, [Scalars; N])> {
        let scalar = self.scalar_of(instruction.id(0))?;
        let mut operands = [(); N].map(|()| Scalars::new());
        for (index, operand) in operands.iter_mut().enumerate() {
            *operand = self.typed(instruction.id(index), lane_type(scalar))?;
        }
        Ok((scalar, operands))
    }

    /// The components of an integer of any width, as signed `I32`s.
    pub fn indices(&self, id: Id) -> Result<Scalars> {
        let scalar = self.scalar_of(id)?;
        let value = self.typed(id, if scalar.bits == 64 { Type::I64 } else { Type::I32 })?;
        Ok(value.iter().map(|&index| super::number::to_index(self.b, scalar, index)).collect())
    }

    pub fn index(&self, id: Id) -> Result<Value> {
        Ok(self.indices(id)?[0])
    }

    pub fn zeros(&self, ty: Id) -> Result<Scalars> {
        self.program.value_scalars(ty)?;
        Ok(map_scalars(&self.program.ty(ty)?.packed, |_, scalar| self.b.zero(lane_type(scalar))))
    }

    /// Keeps `value` as the result of `id`, for [`Self::receive`] to take up after a jump.
    pub fn carry(&mut self, id: Id, value: &[Value]) -> Result<()> {
        let b = self.b;
        self.check(&self.program.ty(self.type_of(id))?.packed, value)?;
        let vars = self.carriers.get_or_default(id);
        if vars.is_empty() {
            vars.extend(value.iter().map(|&scalar| b.declare(b.ty(scalar))));
        }
        vars.iter().zip(value).for_each(|(&var, &scalar)| b.set(var, scalar));
        Ok(())
    }

    pub fn receive(&self, id: Id) -> Option<Item<'a>> {
        Some(Item::Data(self.carriers.get(id)?.iter().map(|&var| self.b.get(var)).collect()))
    }
}
