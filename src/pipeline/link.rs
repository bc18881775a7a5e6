//! From the chosen entry points to a pipeline of the device, with its descriptor sets.

use std::collections::BTreeMap;
use std::sync::Arc;

use softlane_device::{
    self as device, BindPoint, BindingInfo, BufferView, Descriptor, DescriptorKind, DescriptorSet, Module,
    PipelineLayout, Recorder, Resource, SetLayout, Shader, Specialization, limits,
};
use softlane_shader::{Binding, ResourceKind, Slot, Stage, join_path};

use super::Pipeline;
use super::error::{Result, invalid};
use super::names::{Kind, Place, Variable};
use super::stages::EntryPoint;
use super::uniforms::Automatic;
use crate::data::runtime_array;
use crate::layout::wgsl::variable_type;

pub struct Linked {
    pub point: BindPoint,
    pub shaders: Vec<Arc<Shader>>,
    /// The variables that the shaders' code uses.
    pub used: Vec<Variable>,
    /// The uniforms among those that a draw fills in.
    pub automatic: Vec<Automatic>,
    pub layout: Arc<PipelineLayout>,
    set_layouts: Vec<Arc<SetLayout>>,
    push_bytes: usize,
    /// Made by the first run, and kept until the state that it is for changes.
    pub pipeline: Option<Arc<device::Pipeline>>,
    /// The samples, output location, blending and wireframe of a graphics pipeline.
    pub drawn_with: (u32, u32, bool, bool),
    /// `None` when something has been bound since the last run.
    pub sets: Option<Vec<Arc<DescriptorSet>>>,
}

impl Linked {
    pub fn attributes(&self) -> impl Iterator<Item = &Variable> {
        self.used.iter().filter(|variable| variable.kind == Kind::Attribute)
    }
}

impl Pipeline {
    /// Checks the shaders of a dispatch or a draw, unless that has been done.
    pub(super) fn link(&mut self, point: BindPoint) -> Result<&mut Linked> {
        let linked = match self.linked.take().filter(|linked| linked.point == point) {
            Some(linked) => linked,
            None => self.new_link(point)?,
        };
        Ok(self.linked.insert(linked))
    }

    /// What the last call of [`Self::link`] gave.
    pub(super) fn linked(&self) -> &Linked {
        self.linked.as_ref().expect("a run starts by linking")
    }

    fn new_link(&self, point: BindPoint) -> Result<Linked> {
        let entries = if point == BindPoint::Compute { self.stages.compute()? } else { self.stages.graphics()? };
        let shaders = entries.iter().map(|&entry| self.shader(entry)).collect::<Result<Vec<_>>>()?;
        let is_used = |variable: &&Variable| shaders.iter().any(|shader| uses(shader, variable));
        let used = Vec::from_iter(self.variables.iter().filter(is_used).cloned());
        let set_layouts = set_layouts(&used)?;
        let pushed = shaders.iter().filter_map(|shader| shader.push_constants()).map(|block| block.size as usize);
        let push_bytes = pushed.max().unwrap_or(0).next_multiple_of(4);
        if push_bytes > limits::PUSH_CONSTANT_BYTES {
            return Err(invalid!("push constants can have {} bytes, not {push_bytes}", limits::PUSH_CONSTANT_BYTES));
        }
        let layout = PipelineLayout::new(&set_layouts, push_bytes)?;
        let automatic = if point == BindPoint::Graphics { Automatic::among(&used) } else { Vec::new() };
        let (pipeline, drawn_with, sets) = Default::default();
        Ok(Linked { point, shaders, used, automatic, layout, set_layouts, push_bytes, pipeline, drawn_with, sets })
    }

    fn shader(&self, EntryPoint { module, interface }: EntryPoint) -> Result<Arc<Shader>> {
        let mut specialization = Specialization::default();
        specialization.subgroup_size = self.config().subgroup_size;
        let shader = Module::new(&self.device, module.spirv.words.clone())
            .and_then(|it| Shader::new(&self.device, &it, &interface.entry_point, interface.stage, &specialization));
        shader.map_err(|cause| module.blame(cause))
    }

    /// Starts the commands of a run, with its pipeline, descriptors and push constants.
    pub(super) fn record_bindings(&mut self, pipeline: &Arc<device::Pipeline>) -> Result<Recorder> {
        let point = pipeline.bind_point();
        if self.linked().sets.is_none() {
            self.link(point)?.sets = Some(self.descriptor_sets()?);
        }
        let (linked, mut recorder) = (self.linked(), Recorder::default());
        recorder.bind_pipeline(pipeline);
        for (index, set) in (0..).zip(linked.sets.iter().flatten()) {
            recorder.bind_set(point, index, set, &[])?;
        }
        if let Some(buffer) = self.buffers.get(&Place::PushConstants) {
            recorder.push_constants(0, &buffer.bytes(0, linked.push_bytes))?;
        }
        Ok(recorder)
    }

    fn descriptor_sets(&self) -> Result<Vec<Arc<DescriptorSet>>> {
        let linked = self.linked();
        let mut missing = Vec::from_iter(linked.used.iter().filter_map(|variable| self.missing(variable)));
        missing.dedup();
        if !missing.is_empty() {
            return Err(self.unbound(missing));
        }
        let sets = Vec::from_iter(linked.set_layouts.iter().map(|layout| DescriptorSet::new(layout, 0)));
        for variable in &linked.used {
            let Place::Descriptor(binding, _) = variable.place else { continue };
            let elements = (0..variable.count).map(|at| self.descriptor(variable.kind, Place::Descriptor(binding, at)));
            sets[binding.set as usize].write(binding.binding, 0, elements.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(sets)
    }

    /// The name of a variable that has been given nothing, or of its runtime array if that has no length.
    fn missing(&self, variable: &Variable) -> Option<String> {
        if !self.is_satisfied(variable) {
            return Some(variable.name.clone());
        }
        let (layout, buffer) = (variable.layout.as_ref()?, self.buffers.get(&variable.place)?);
        let (offset, _) = runtime_array(layout)?;
        let path = || join_path(variable.root(), &layout.path(&[layout.members().len().saturating_sub(1) as u32]));
        (buffer.size() <= offset && !buffer.is_given(offset)).then(path)
    }

    /// Of an array of descriptors, one element will do.
    fn is_satisfied(&self, variable: &Variable) -> bool {
        let places = match variable.place {
            Place::Descriptor(binding, _) => variable.place..=Place::Descriptor(binding, u32::MAX),
            place => place..=place,
        };
        match variable.kind {
            Kind::Sampler => true,
            Kind::Image(_) => self.images.range(places).next().is_some(),
            Kind::Uniform if self.unset_in(variable).is_empty() => true,
            _ => self.buffers.range(places).any(|(_, buffer)| buffer.has_given()),
        }
    }

    fn descriptor(&self, kind: Kind, place: Place) -> Result<Descriptor> {
        let range = || self.buffers.get(&place).map(|buffer| buffer.range()).transpose();
        let resource = match kind {
            Kind::Image(_) | Kind::Sampler => self.images.get(&place).map(|image| Resource::Image(image.view.clone())),
            Kind::TexelBuffer(format) => {
                range()?.map(|range| BufferView::new(range, format)).transpose()?.map(Resource::TexelBuffer)
            }
            _ => range()?.map(Resource::Buffer),
        };
        let sampling = self.samplers.get(&place).unwrap_or(&self.default_sampling);
        Ok(Descriptor { resource, sampler: Some(sampling.sampler()) })
    }
}

fn uses(shader: &Shader, variable: &Variable) -> bool {
    match variable.place {
        Place::Descriptor(binding, _) => shader.resources().iter().any(|resource| {
            let is_namesake = resource.name.as_deref().is_none_or(|name| name.is_empty() || name == variable.name);
            let is_block = matches!(resource.kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer);
            resource.binding == binding
                && is_namesake
                && (!is_block || resource.layout.as_ref().map(variable_type) == variable.layout)
        }),
        Place::PushConstants => shader.push_constants().map(variable_type) == variable.layout,
        Place::Attribute(location) => {
            let locations = location..location + variable.locations();
            let is_read = |slot| matches!(slot, Slot::Location { location, .. } if locations.contains(&location));
            shader.stage() == Stage::Vertex && shader.inputs().iter().any(|input| is_read(input.slot))
        }
    }
}

fn set_layouts(used: &[Variable]) -> Result<Vec<Arc<SetLayout>>> {
    let mut sets = Vec::<BTreeMap<u32, BindingInfo>>::new();
    for variable in used {
        let Place::Descriptor(Binding { set, binding }, _) = variable.place else { continue };
        if set as usize >= limits::DESCRIPTOR_SETS || variable.count > limits::DESCRIPTORS_PER_SET {
            let (sets, each) = (limits::DESCRIPTOR_SETS, limits::DESCRIPTORS_PER_SET);
            return Err(invalid!("`{}` does not fit in {sets} sets of {each} descriptors", variable.name));
        }
        sets.resize_with(sets.len().max(set as usize + 1), BTreeMap::new);
        let is_block = matches!(variable.kind, Kind::Uniform | Kind::Storage);
        let kind = if is_block { DescriptorKind::Buffer } else { DescriptorKind::Image };
        let new = BindingInfo { binding, kind, count: 0, is_variable: false, immutable_samplers: Vec::new() };
        let info = sets[set as usize].entry(binding).or_insert(new);
        info.count = info.count.max(variable.count);
    }
    sets.into_iter().map(|bindings| Ok(SetLayout::new(bindings.into_values().collect())?)).collect()
}
