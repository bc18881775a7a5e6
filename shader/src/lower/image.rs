//! Image instructions: their operands are decoded here, and `softlane_texel` builds the code.

use rspirv::spirv::{BuiltIn, Dim, ImageOperands, Op};
use smallvec::smallvec;
use softlane_ir::{Address, Type, Value};
use softlane_texel::{Image, Lod, Lookup, TexelLocation};

use super::Lowerer;
use super::descriptor::Handle;
use super::item::{Item, Scalars};
use super::number::{fit, lane_type, resize, signed};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::probe::Verb;
use crate::program::{ImageType, TypeKind};
use crate::{Effects, ScalarKind, Stage};

/// The optional operands of an image instruction.
#[derive(Default)]
struct Extras {
    bias: Option<Id>,
    lod: Option<Id>,
    gradients: Option<[Id; 2]>,
    offset: Option<Id>,
    /// One for each texel of a gather.
    offsets: Option<Id>,
    sample: Option<Id>,
    min_lod: Option<Id>,
}

impl Extras {
    /// `operands` start at the mask.
    fn decode(operands: Instruction) -> Self {
        use ImageOperands as Has;
        let (mask, mut ids) = (Has::from_bits_truncate(operands.word(0)), operands.ids_from(1));
        let mut take = |flag| if mask.contains(flag) { Some(ids.next().unwrap_or_default()) } else { None };
        let mut extras = Self { bias: take(Has::BIAS), lod: take(Has::LOD), ..Self::default() };
        extras.gradients = take(Has::GRAD).zip(take(Has::GRAD)).map(Into::into);
        extras.offset = take(Has::CONST_OFFSET).or(take(Has::OFFSET));
        [extras.offsets, extras.sample, extras.min_lod] =
            [Has::CONST_OFFSETS, Has::SAMPLE, Has::MIN_LOD].map(&mut take);
        let [_, _, offsets] = [Has::MAKE_TEXEL_AVAILABLE, Has::MAKE_TEXEL_VISIBLE, Has::OFFSETS].map(take);
        Self { offsets: extras.offsets.or(offsets), ..extras }
    }
}

/// An owned [`TexelLocation`].
struct Texel {
    coordinates: Scalars,
    level: Option<Value>,
    sample: Option<Value>,
}

impl Texel {
    fn location(&self) -> TexelLocation<'_> {
        TexelLocation { coordinates: &self.coordinates, level: self.level, sample: self.sample }
    }
}

impl<'a> Lowerer<'a> {
    pub fn image_handle(&self, instruction: Instruction) -> Result<Item<'a>> {
        let (first, second) = (instruction.id(0), instruction.id(1));
        Ok(match instruction.op {
            Op::SampledImage => {
                Item::Handle(Handle { sampler: self.handle_of(second)?.sampler, ..self.handle_of(first)? })
            }
            Op::Image => Item::Handle(self.handle_of(first)?),
            _ => Item::Texel {
                image: self.handle(&self.pointer(first)?)?,
                coordinates: self.indices(second)?,
                sample: self.index(instruction.id(2))?,
            },
        })
    }

    pub fn image(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, handle) = (self.b, self.handle_of(instruction.id(0))?);
        let (scalar, zeros) = (self.program.scalar(instruction.result_type)?, self.zeros(instruction.result_type)?);
        if scalar.kind == ScalarKind::Bool
            || scalar.bits == 64 && !matches!(instruction.op, Op::ImageQuerySize | Op::ImageQuerySizeLod)
        {
            return Err(unsupported!("an image result of this type"));
        }
        // A view of another kind or format than the shader declares gives meaningless results, but of the right type.
        let result = |values: &[Value]| -> Scalars {
            let word = if scalar.bits == 64 { Type::I32 } else { lane_type(scalar) };
            let convert = |&value| fit(b, scalar, resize(b, b.bitcast(value, word), lane_type(scalar)));
            values.iter().map(convert).chain(zeros.iter().copied()).take(zeros.len()).collect()
        };
        let query = |query: &dyn Fn(Image) -> Scalars| self.with_image(handle, &zeros, |image| result(&query(image)));
        match instruction.op {
            Op::ImageFetch | Op::ImageRead => {
                let texel = self.texel(instruction, Extras::decode(instruction.skip(2)))?;
                let is_attachment = self.image_type(instruction.id(0))?.dim == Dim::DimSubpassData;
                self.with_image(handle, &zeros, |image| {
                    let value = result(&image.fetch(b, texel.location()));
                    if !is_attachment {
                        self.probe_texel(Verb::Read, handle, image, texel.location(), instruction.result_type, &value);
                    }
                    value
                })
            }
            Op::ImageQuerySize => query(&|image| image.size(b, None)),
            Op::ImageQuerySizeLod => {
                self.index(instruction.id(1)).and_then(|level| query(&|image| image.size(b, Some(level))))
            }
            Op::ImageQueryLevels => query(&|image| smallvec![image.levels(b)]),
            Op::ImageQuerySamples => query(&|image| smallvec![image.samples(b)]),
            Op::ImageQueryLod => {
                let coordinates = self.typed(instruction.id(1), Type::F32)?;
                self.note_effect(Effects::DERIVATIVES);
                self.with_sampler(handle, &zeros, |image, sampler| result(&image.query_lod(b, &sampler, &coordinates)))
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => Err(unsupported!("this instruction")),
            _ => self.sample(instruction, handle, &zeros, result),
        }
    }

    fn sample(
        &self,
        instruction: Instruction,
        handle: Handle,
        zeros: &[Value],
        result: impl Fn(&[Value]) -> Scalars,
    ) -> Result<Scalars> {
        use Op::*;
        let (b, op) = (self.b, instruction.op);
        let is_gather = matches!(op, ImageGather | ImageDrefGather);
        let is_projective = (ImageSampleProjImplicitLod..=ImageSampleProjDrefExplicitLod).contains(&op);
        let compares = matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
            || matches!(op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod);
        let extras = Extras::decode(instruction.skip(2 + usize::from(compares || is_gather)));
        let float = |id: Option<Id>| id.map(|id| self.single(id, Type::F32)).transpose();
        let integers = |id: Option<Id>| id.map_or(Ok(Scalars::new()), |id| self.offsets(id));

        let mut coordinates = self.typed(instruction.id(1), Type::F32)?;
        let mut reference = float(compares.then(|| instruction.id(2)))?;
        if is_projective {
            let axes = match self.image_type(instruction.id(0))?.dim {
                Dim::Dim1D => 1,
                Dim::Dim3D => 3,
                _ => 2,
            };
            let divisor = *coordinates.get(axes).ok_or_else(|| malformed!("the coordinate is too short"))?;
            coordinates.truncate(axes);
            coordinates.iter_mut().chain(&mut reference).for_each(|value| *value = b.div(*value, divisor));
        }
        let gradients = extras
            .gradients
            .map(|[dx, dy]| Ok((self.typed(dx, Type::F32)?, self.typed(dy, Type::F32)?)))
            .transpose()?;
        let lod = match (&gradients, float(extras.lod)?) {
            (Some((dx, dy)), _) => Lod::Gradients { dx, dy },
            (_, Some(lod)) => Lod::Explicit(lod),
            _ if is_gather || self.program.stage != Stage::Fragment => Lod::Explicit(b.value(0.0)),
            _ => {
                self.note_effect(Effects::DERIVATIVES);
                Lod::Implicit { bias: float(extras.bias)? }
            }
        };
        let (offset, offsets) = (integers(extras.offset)?, integers(extras.offsets)?);
        let lookup =
            Lookup { coordinates: &coordinates, lod, offset: &offset, reference, min_lod: float(extras.min_lod)? };
        let component = if op == ImageGather { self.program.constant_word(instruction.id(2))? as usize % 4 } else { 0 };
        self.with_sampler(handle, zeros, |image, sampler| {
            let gather = |offset| image.gather(b, &sampler, &Lookup { offset, ..lookup }, component);
            result(&match is_gather {
                // Each texel is the one at the origin of its own footprint.
                true if offsets.len() == 8 => [0, 2, 4, 6].map(|at| gather(&offsets[at..at + 2])[3]),
                true => gather(&offset),
                false => image.sample(b, &sampler, &lookup),
            })
        })
    }

    pub fn write_image(&self, instruction: Instruction) -> Result<()> {
        let (b, texel) = (self.b, self.texel(instruction, Extras::decode(instruction.skip(3)))?);
        let (scalar, [value]) = self.operands(instruction.skip(2))?;
        if lane_type(scalar).bits() != 32 {
            return Err(unsupported!("a texel of this type"));
        }
        let widen = |x| if scalar.kind == ScalarKind::Signed { signed(b, scalar, x) } else { x };
        let handle = self.handle_of(instruction.id(0))?;
        self.writing(true, || {
            let write = |image: Image| {
                let ty = image.state.format.channel_type();
                let channel = |index: usize| value.get(index).map_or(b.zero(ty), |&x| b.bitcast(widen(x), ty));
                self.probe_texel(Verb::Write, handle, image, texel.location(), self.type_of(instruction.id(2)), &value);
                self.probe_texel_use(instruction.id(2), image.state.format);
                image.write(b, texel.location(), [0, 1, 2, 3].map(channel));
                Scalars::new()
            };
            self.with_image(handle, &[], write).map(drop)
        })
    }

    /// Runs an atomic on a texel. It does nothing if the view's texels have another size.
    pub fn texel_atomic(
        &self,
        image: Handle,
        at: TexelLocation,
        ty: Type,
        access: impl Fn(Address) -> Value,
        probe: impl Fn(Image, Value),
    ) -> Result<Value> {
        let b = self.b;
        let old = self.with_image(image, &[b.zero(ty)], |image| {
            let fits = image.state.format.bytes() * 8 == ty.bits();
            let old = if fits { access(image.texel_address(b, at)) } else { b.zero(ty) };
            probe(image, old);
            smallvec![old]
        });
        Ok(old?[0])
    }

    fn texel(&self, instruction: Instruction, extras: Extras) -> Result<Texel> {
        let (b, mut coordinates) = (self.b, self.indices(instruction.id(1))?);
        let offset = if self.image_type(instruction.id(0))?.dim == Dim::DimSubpassData {
            self.note_effect(Effects::INPUT_ATTACHMENTS);
            // A pass has either views or layers, so one of the two is zero.
            coordinates.truncate(2);
            coordinates.push(b.add(self.built_in(BuiltIn::ViewIndex, 0), self.built_in(BuiltIn::Layer, 0)));
            (0..2).map(|axis| b.to_int(b.bitcast(self.built_in(BuiltIn::FragCoord, axis), Type::F32))).collect()
        } else {
            extras.offset.map_or(Ok(Scalars::new()), |id| self.offsets(id))?
        };
        coordinates.iter_mut().zip(offset).for_each(|(coordinate, offset)| *coordinate = b.add(*coordinate, offset));
        let index = |id: Option<Id>| id.map(|id| self.index(id)).transpose();
        let level = index(extras.lod)?.filter(|&level| b.as_constant(level) != Some(0));
        Ok(Texel { coordinates, level, sample: index(extras.sample)? })
    }

    /// A vector of texel offsets, or an array of them.
    fn offsets(&self, id: Id) -> Result<Scalars> {
        if self.scalar_of(id).is_ok() { self.indices(id) } else { self.typed(id, Type::I32) }
    }

    fn handle_of(&self, id: Id) -> Result<Handle> {
        match self.items.get(id) {
            Some(&Item::Handle(handle)) => Ok(handle),
            _ => Err(malformed!("{id} is not an image or a sampler")),
        }
    }

    fn image_type(&self, id: Id) -> Result<ImageType> {
        match self.program.ty(self.type_of(id))?.kind {
            TypeKind::Image(image) | TypeKind::SampledImage(image) => Ok(image),
            _ => Err(malformed!("{id} is not an image")),
        }
    }
}
