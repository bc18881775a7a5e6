//! Chooses descriptors. Code needs each to be uniform, and is specialised on the state of images and samplers.

use std::ops::Range;

use smallvec::SmallVec;
use softlane_ir::{Value, Var};
use softlane_texel::{Image, Sampler, ViewState};

use super::Lowerer;
use super::item::Scalars;
use super::pointer::{Outer, Pointer, Root};
use super::survey::unknown;
use crate::error::{Result, malformed, unsupported};
use crate::module::Id;
use crate::{Binding, ResourceKind};

/// An image, a sampler or both.
#[derive(Clone, Copy)]
pub struct Handle {
    pub image: Option<Element>,
    pub sampler: Option<Element>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Element {
    pub variable: Id,
    binding: Binding,
    pub index: Value,
}

impl<'a> Lowerer<'a> {
    pub fn handle(&self, pointer: &Pointer<'a>) -> Result<Handle> {
        let (Root::Descriptor(variable, descriptor), Outer::None | Outer::Element { .. }) =
            (pointer.root, pointer.outer)
        else {
            return Err(unsupported!("an image or a sampler that is not one descriptor"));
        };
        self.note(|survey| survey.resource(variable));
        let index = if let Outer::Element { index, .. } = pointer.outer { index } else { self.b.value(0) };
        let element = Some(Element { variable: variable.id, binding: descriptor.binding, index });
        Ok(match descriptor.kind {
            ResourceKind::Sampler => Handle { image: None, sampler: element },
            ResourceKind::CombinedImageSampler(_) => Handle { image: element, sampler: element },
            _ => Handle { image: element, sampler: None },
        })
    }

    /// Runs `body` once for each value of `key` among the lanes, on the lanes that have it.
    pub fn for_each_distinct<R>(&self, key: Value, body: impl FnOnce(Value) -> R) -> R {
        let b = self.b;
        if b.as_constant(key).is_some() {
            return body(key);
        }
        b.repeat(|done| {
            let first = b.first_active(key);
            b.open_if(b.eq(key, first));
            let result = body(first);
            b.jump(done);
            b.close();
            result
        })
    }

    /// What `body` makes of an image. `zeros` has the types of that, and is the result where nothing is bound.
    pub fn with_image(&self, handle: Handle, zeros: &[Value], body: impl Fn(Image) -> Scalars) -> Result<Scalars> {
        let image = handle.image.ok_or_else(|| malformed!("the operand is not an image"))?;
        let state = |element| self.bindings.view_state(image.binding, element);
        Ok(self.specialize(image, zeros, state, |state, element| body(self.bound_image(image, state, element))))
    }

    fn bound_image(&self, source: Element, state: ViewState, element: Value) -> Image {
        let image = Image { state, descriptor: self.bindings.image(self.b, source.binding, element) };
        self.probe_descriptor(source, || image.is_null(self.b));
        image
    }

    /// As [`Self::with_image`], with the sampler too.
    pub fn with_sampler(
        &self,
        handle: Handle,
        zeros: &[Value],
        body: impl Fn(Image, Sampler) -> Scalars,
    ) -> Result<Scalars> {
        let (b, bindings) = (self.b, self.bindings);
        let source = handle.sampler.ok_or_else(|| malformed!("the operand has no sampler"))?;
        let binding = source.binding;
        let sampler = |state, element| {
            self.probe_descriptor(source, || bindings.lacks_sampler(b, binding, element));
            Sampler { state, descriptor: bindings.sampler(b, binding, element) }
        };
        if handle.image == Some(source) {
            let states = |element| (bindings.view_state(binding, element), bindings.sampler_state(binding, element));
            return Ok(self.specialize(source, zeros, states, |states, element| {
                body(self.bound_image(source, states.0, element), sampler(states.1, element))
            }));
        }
        self.with_image(handle, zeros, |image| {
            let state = |element| bindings.sampler_state(binding, element);
            self.specialize(source, zeros, state, |state, element| body(image, sampler(state, element)))
        })
    }

    /// Builds `body` once for each state among the elements that the index can reach.
    fn specialize<S: Copy + PartialEq>(
        &self,
        source @ Element { binding, index, .. }: Element,
        zeros: &[Value],
        state: impl Fn(u32) -> S,
        body: impl Fn(S, Value) -> Scalars,
    ) -> Scalars {
        let (b, count) = (self.b, self.bindings.count(binding));
        if self.is_survey() {
            return zeros.iter().map(|&zero| unknown(b, b.ty(zero))).collect();
        } else if count == 0 {
            self.probe_descriptor(source, || b.value(true));
            return zeros.into();
        }
        let index = if count == 1 { b.value(0) } else { self.clamp_index(index, count) };
        let palette = self.bindings.palette_size(binding);
        if let Some(element) = b.as_constant(index).filter(|_| palette.is_none()) {
            return body(state(element as u32), index);
        }
        let mut groups: Vec<(S, Vec<Range<u32>>)> = Vec::new();
        for element in 0..palette.unwrap_or(count) {
            let state = state(element);
            match groups.iter_mut().find(|group| group.0 == state) {
                Some((_, runs)) => {
                    let start = runs.pop_if(|run| run.end == element).map_or(element, |run| run.start);
                    runs.push(start..element + 1);
                }
                None => groups.push((state, std::iter::once(element..element + 1).collect())),
            }
        }
        let results: SmallVec<[Var; 4]> = zeros.iter().map(|&zero| b.var(zero)).collect();
        self.for_each_distinct(index, |element| {
            let key = self.bindings.palette_index(b, binding, element);
            b.block(|done| {
                for (number, (state, runs)) in (1..).zip(&groups) {
                    let holds = |run: &Range<u32>| b.lt_unsigned(b.sub(key, run.start), run.end - run.start);
                    b.open_if(runs.iter().fold(b.value(number == groups.len()), |any, run| b.or(any, holds(run))));
                    results.iter().zip(body(*state, element)).for_each(|(&result, value)| b.set(result, value));
                    b.jump(done);
                    b.close();
                }
            });
        });
        results.iter().map(|&result| b.get(result)).collect()
    }
}
