//! What the shaders declare, and how a name finds a part of it.

use std::sync::Arc;

use softlane_device::texel::{Format, ViewKind};
use softlane_shader::{
    Binding, BlockKind, Declarations, ImageFormat, InterfaceMember, Layout, Resource, ResourceKind, ScalarKind, Slot,
};

use super::error::{PipelineError, Result};
use super::formats;
use crate::data::{array_of, json, unwrapped};
use crate::layout::wgsl::variable_type;

/// The length given to an array of descriptors that declares none.
const RUNTIME_DESCRIPTORS: u32 = 4096;

/// Where data goes. Variables of several stages, or aliases in one, may share a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// A binding, and an element of its array.
    Descriptor(Binding, u32),
    PushConstants,
    /// The vertex attribute at a location.
    Attribute(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Uniform,
    Storage,
    Attribute,
    TexelBuffer(Format),
    Image(ImageKind),
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageKind {
    pub view: ViewKind,
    pub number: ScalarKind,
    pub format: ImageFormat,
    pub storage: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// That of the variable, or else of its block, or else its binding.
    pub name: String,
    /// The name of its block, if the variable has one too.
    pub block: Option<String>,
    /// Whether the shader uses its members without a prefix.
    pub is_anonymous: bool,
    pub place: Place,
    /// The length of an array of descriptors.
    pub count: u32,
    pub kind: Kind,
    /// Whether shaders may write it.
    pub is_result: bool,
    /// `None` for images and samplers.
    pub layout: Option<Arc<Layout>>,
}

/// A variable, or a member inside it.
#[derive(Clone, Debug)]
pub struct Target {
    pub place: Place,
    pub kind: Kind,
    pub offset: usize,
    pub layout: Option<Arc<Layout>>,
    /// The layout of the whole variable.
    pub root: Option<Arc<Layout>>,
}

impl Variable {
    /// The descriptors and push constants of a module.
    pub fn all(declarations: &Declarations) -> impl Iterator<Item = Self> {
        let pushed = declarations.blocks.iter().filter(|block| block.kind == BlockKind::PushConstant).map(|block| {
            Self::new(block.instance.as_deref(), Place::PushConstants, Kind::Uniform, Some(block.layout.clone()))
        });
        declarations.resources.iter().filter_map(Self::resource).chain(pushed)
    }

    fn new(name: Option<&str>, place: Place, kind: Kind, layout: Option<Arc<Layout>>) -> Self {
        let name = name.filter(|name| !name.is_empty()).map(String::from);
        let layout = layout.as_ref().map(variable_type);
        let block = layout.as_ref().filter(|it| !it.members().is_empty()).map(ToString::to_string);
        let block = block.filter(|block| block != "struct");
        let is_anonymous = name.is_none();
        let (name, block) = if is_anonymous { (block, None) } else { (name, block) };
        let name = name.unwrap_or_else(|| place.to_string());
        Self { name, block, is_anonymous, place, count: 1, kind, is_result: false, layout }
    }

    fn resource(resource: &Resource) -> Option<Self> {
        use ResourceKind::*;

        let (number, format) = resource.texels.unwrap_or((ScalarKind::Float, ImageFormat::Unknown));
        let storage = matches!(resource.kind, StorageImage(_));
        let mut layout = resource.layout.clone();
        let kind = match resource.kind {
            UniformBuffer => Kind::Uniform,
            StorageBuffer => Kind::Storage,
            Sampler => Kind::Sampler,
            SampledImage(ViewKind::Buffer) | StorageImage(ViewKind::Buffer) => {
                let format = formats::declared(format, number);
                layout = Some(formats::layout(format, &[None]));
                Kind::TexelBuffer(format)
            }
            CombinedImageSampler(view) | SampledImage(view) | StorageImage(view) => {
                Kind::Image(ImageKind { view, number, format, storage })
            }
            InputAttachment => return None,
        };
        let variable = Self::new(resource.name.as_deref(), Place::Descriptor(resource.binding, 0), kind, layout);
        let is_result = (storage || kind == Kind::Storage) && !resource.read_only;
        Some(Self { count: resource.count.unwrap_or(RUNTIME_DESCRIPTORS), is_result, ..variable })
    }

    /// An input of a vertex shader, as an array over the vertices.
    pub fn attribute(input: &InterfaceMember) -> Option<Self> {
        let Slot::Location { location, .. } = input.first.slot else { return None };
        let layout = Some(array_of(input.layout.clone(), None));
        Some(Self::new(Some(&input.path), Place::Attribute(location), Kind::Attribute, layout))
    }

    /// The ways to start a name inside it, each with a rank. Only the lowest rank that finds something counts.
    fn prefixes(&self) -> Vec<(u8, String)> {
        let mut prefixes = vec![(0, self.name.clone()), (0, self.place.to_string())];
        prefixes.extend(self.block.clone().map(|block| (1, block)));
        if let Place::Descriptor(Binding { set, binding }, _) = self.place {
            prefixes.extend([(0, format!("{set}.{binding}")), (u8::from(set > 0), binding.to_string())]);
        }
        // Slang and DXC put the names of structs before those of their resources and inputs.
        prefixes.extend(self.name.rsplit_once('.').map(|(_, last)| (2, last.into())));
        prefixes.push((if self.is_anonymous { 0 } else { 2 }, String::new()));
        prefixes
    }

    /// What the shader writes before its members.
    pub fn root(&self) -> &str {
        if self.is_anonymous { "" } else { &self.name }
    }

    pub fn whole(&self) -> Target {
        Target { place: self.place, kind: self.kind, offset: 0, layout: self.layout.clone(), root: self.layout.clone() }
    }

    /// The part that a path such as `[1].lights[2].color` leads to.
    fn target(&self, mut path: &str) -> Option<Target> {
        let mut target = self.whole();
        if let (Place::Descriptor(binding, _), 2..) = (self.place, self.count) {
            let element;
            (element, path) = index(path).filter(|&(element, _)| element < self.count)?;
            target.place = Place::Descriptor(binding, element);
        }
        while !path.is_empty() {
            let (inset, layout) = unwrapped(target.layout.as_ref()?);
            let (offset, inner, rest) = step(layout, path)?;
            (target.offset, path) = (target.offset.checked_add(inset + offset)?, rest);
            target.layout = Some(inner.clone());
        }
        Some(target)
    }

    /// One line for a list of what the shaders expect.
    pub fn describe(&self) -> String {
        let kind = match self.kind {
            Kind::Uniform if self.place == Place::PushConstants => "push constants".into(),
            Kind::Attribute => format!("vertex attribute at {}", self.place),
            Kind::Uniform => format!("uniform buffer at {}", self.place),
            Kind::Storage => format!("storage buffer at {}", self.place),
            Kind::TexelBuffer(_) => format!("texel buffer at {}", self.place),
            Kind::Image(ImageKind { storage: true, .. }) => format!("storage image at {}", self.place),
            Kind::Image(_) => format!("texture at {}", self.place),
            Kind::Sampler => format!("sampler at {}", self.place),
        };
        let contents = self.layout.as_ref().map(|layout| match unwrapped(layout).1 {
            inner if inner.members().is_empty() => format!(": {inner}"),
            inner => format!(": {}", json::list(inner.members())),
        });
        let count = if self.count > 1 { format!("[{}]", self.count) } else { String::new() };
        format!("{}{count} ({kind}){}", self.name, contents.unwrap_or_default())
    }
}

/// Splits off a leading `[3]`.
fn index(path: &str) -> Option<(u32, &str)> {
    let (number, rest) = path.strip_prefix('[')?.split_once(']')?;
    Some((number.trim().parse().ok()?, rest))
}

/// Follows the first member, component or index of a path. Gives its offset, its layout and the rest of the path.
fn step<'a, 'p>(layout: &'a Layout, path: &'p str) -> Option<(usize, &'a Arc<Layout>, &'p str)> {
    let member = || {
        let path = path.strip_prefix('.')?;
        Some(path.split_at(path.find(['.', '[']).unwrap_or(path.len())))
    };
    let Some(sequence) = layout.sequence() else {
        let (name, rest) = member()?;
        let (_, member) = layout.members().iter().enumerate().find(|(index, member)| member.label(*index) == name)?;
        return Some((member.offset as usize, &member.layout, rest));
    };
    let component = || {
        let (name, rest) = member().filter(|(name, _)| name.len() == 1 && layout.array().is_none())?;
        Some(("xyzw".find(name).or("rgba".find(name))? as u32, rest))
    };
    let (index, rest) = index(path).or_else(component)?;
    let offset = index as usize * sequence.stride as usize;
    sequence.count.is_none_or(|count| index < count).then_some((offset, &sequence.element, rest))
}

/// All that `name` stands for. That is more than one thing only where each stage has its own uniform of that name.
pub fn resolve(variables: &[Variable], name: &str) -> Result<Vec<Target>> {
    let mut found = Vec::new();
    for variable in variables {
        for (rank, prefix) in variable.prefixes() {
            let path =
                if prefix.is_empty() { Some(format!(".{name}")) } else { name.strip_prefix(&prefix).map(Into::into) };
            found.extend(path.and_then(|path| variable.target(&path)).map(|target| (rank, variable, target)));
        }
    }
    let unknown = || PipelineError::UnknownName { name: name.into(), expected: describe(variables) };
    let best = found.iter().map(|(rank, ..)| *rank).min().ok_or_else(unknown)?;
    found.retain(|(rank, ..)| *rank == best);
    found.sort_by_key(|(_, _, target)| (target.place, target.offset));
    found.dedup_by_key(|(_, _, target)| (target.place, target.offset));
    if best > 0 && found.len() > 1 {
        let owners = Vec::from_iter(found.iter().map(|(_, variable, _)| variable.name.as_str()));
        return Err(PipelineError::data(name, format!("is ambiguous: it fits `{}`", owners.join("` and `"))));
    }
    Ok(found.into_iter().map(|(.., target)| target).collect())
}

pub fn describe(variables: &[Variable]) -> Vec<String> {
    variables.iter().map(Variable::describe).collect()
}

/// As a name for it.
impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Descriptor(Binding { set, binding }, _) => write!(f, "{set}:{binding}"),
            Self::PushConstants => f.write_str("push_constants"),
            Self::Attribute(location) => write!(f, "location{location}"),
        }
    }
}
