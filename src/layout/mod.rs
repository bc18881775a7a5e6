//! Where the members of a shader's blocks lie, as `softlane layout` shows it.
//!
//! ```
//! use softlane::layout::Layouts;
//! use softlane::{ShaderSource, Stage};
//!
//! let text = "#version 450\nlayout(binding = 0) uniform Params { vec3 sun; float weights[8]; }; void main() {}";
//! let layouts = Layouts::of_shader(&ShaderSource::glsl(Stage::Compute, text))?;
//! assert_eq!(layouts.only_block()?.layout.members()[1].offset, 16);
//! # Ok::<(), softlane::Error>(())
//! ```

mod decode;
mod emit;
mod grid;
mod host;
mod json;
mod outline;
mod page;
mod rules;
mod table;
pub(crate) mod wgsl;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use softlane_script::on_large_stack;
pub use softlane_shader::{Block, BlockKind, Interface, Layout, Scalar, ScalarKind};
use softlane_shader::{Declarations, Module, Specialization};

pub use self::decode::{decode, read_buffer, shortfall};
pub use self::emit::HostLanguage;
pub(crate) use self::host::is_padding;
pub use self::host::{Agreement, HostField, HostShape, HostType};
pub use self::rules::{Fault, Rules, faults};
use crate::scripts::load_script;
use crate::{Dialect, Error, Replacement, ShaderSource, TargetEnv};

/// The blocks and stage interfaces of a shader, or of all the shaders of a script.
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    /// Each block that is declared, and each type behind a device address.
    pub blocks: Vec<Listed<Block>>,
    /// One for each entry point.
    pub interfaces: Vec<Listed<Interface>>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
}

/// Something that shaders declare.
#[derive(Clone, Debug)]
pub struct Listed<T> {
    /// The declaration.
    pub item: T,
    /// The names of the script's shaders that have it; none for a shader that stands alone.
    pub shaders: Vec<String>,
}

impl<T> Listed<T> {
    /// The end of a heading.
    fn origin(&self) -> String {
        if self.shaders.is_empty() { String::new() } else { format!(", in {}", self.shaders.join(", ")) }
    }
}

impl Layouts {
    /// Of GLSL, WGSL, SPIR-V or its assembly. Specialization constants have their default values.
    pub fn of_shader(source: &ShaderSource) -> Result<Self, Error> {
        let spirv = source.compile()?;
        let declared = declarations(&spirv.words, &Specialization::default());
        let declared = declared.map_err(|cause| Error::new(format!("{}: {cause}", source.path().display())))?;
        let blocks = declared.blocks.into_iter().map(if spirv.dialect == Dialect::WebGpu {
            wgsl::as_written
        } else {
            |block| block
        });
        Ok(Self {
            blocks: blocks.map(|item| Listed { item, shaders: Vec::new() }).collect(),
            interfaces: declared.interfaces.into_iter().map(|item| Listed { item, shaders: Vec::new() }).collect(),
            files: spirv.files,
        })
    }

    /// Of a script's shaders, as its pipelines specialise them. A block that several have alike is listed once.
    pub fn of_script(path: &Path, target: TargetEnv, replacements: &[Replacement]) -> Result<Self, Error> {
        let read = || {
            let script = load_script(path, replacements)?;
            let mut layouts = Self { files: [&[path.to_owned()], script.inputs()].concat(), ..Self::default() };
            let mut seen: HashMap<_, Vec<usize>> = HashMap::new();
            for shader in script.compile_shaders(target)? {
                for (index, specialization) in shader.specializations.iter().enumerate() {
                    let declared = declarations(&shader.words, specialization);
                    let declared = declared.map_err(|cause| Error::new(format!("{}: {cause}", shader.name)))?;
                    for block in declared.blocks {
                        let alike = seen.entry((block.name.clone(), block.binding)).or_default();
                        layouts.add_block(block, &shader.name, alike);
                    }
                    let interfaces = declared.interfaces.into_iter().filter(|_| index == 0);
                    layouts
                        .interfaces
                        .extend(interfaces.map(|item| Listed { item, shaders: vec![shader.name.clone()] }));
                }
            }
            Ok(layouts)
        };
        let locate = |Error { line, message }| {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            Error::new(format!("{}{line}: {message}", path.display()))
        };
        on_large_stack(path, || read().map_err(locate))
    }

    /// `alike` holds the indices of the blocks with its name and binding.
    fn add_block(&mut self, block: Block, shader: &str, alike: &mut Vec<usize>) {
        let index = alike.iter().copied().find(|&index| self.blocks[index].item == block).unwrap_or_else(|| {
            alike.push(self.blocks.len());
            self.blocks.push(Listed { item: block, shaders: Vec::new() });
            self.blocks.len() - 1
        });
        self.blocks[index].shaders.push(shader.into());
        self.blocks[index].shaders.dedup();
    }

    /// Only the blocks whose type or instance has this name.
    pub fn select(self, name: &str) -> Result<Self, Error> {
        if !self.blocks.iter().any(|listed| listed.item.is_named(name)) {
            return Err(Error::new(format!("no block is named `{name}`; {}", self.listing())));
        }
        let blocks = self.blocks.into_iter().filter(|listed| listed.item.is_named(name)).collect();
        Ok(Self { blocks, interfaces: Vec::new(), files: self.files })
    }

    /// The block, if there is one, or if all have the same layout.
    pub fn only_block(&self) -> Result<&Block, Error> {
        self.one_of(|_| true).unwrap_or_else(|| Err(Error::new(self.listing())))
    }

    /// The block that a host's type is meant for: that of its name, that with a struct of its name, or the only one.
    pub fn block_for(&self, host: &HostType) -> Result<&Block, Error> {
        let named = || self.one_of(|block| [&block.name].into_iter().chain(&block.instance).any(|n| host.is_called(n)));
        let holding = || self.one_of(|block| host.namesake_in(&block.layout).is_some());
        named().or_else(holding).unwrap_or_else(|| self.only_block())
    }

    fn one_of(&self, test: impl Fn(&Block) -> bool) -> Option<Result<&Block, Error>> {
        let mut blocks = self.blocks.iter().map(|listed| &listed.item).filter(|block| test(block));
        let first = blocks.next()?;
        let is_clear = blocks.all(|other| other.layout.members() == first.layout.members());
        Some(
            is_clear
                .then_some(first)
                .ok_or_else(|| Error::new(format!("choose a block with --block; {}", self.listing()))),
        )
    }

    fn listing(&self) -> String {
        let name = |listed @ Listed { item: Block { name, instance, .. }, .. }: &Listed<Block>| {
            let instance = instance.as_ref().map(|instance| format!(" {instance}")).unwrap_or_default();
            format!("`{name}{instance}`{}", listed.origin())
        };
        match self.blocks.iter().map(name).collect::<Vec<_>>().join("; ") {
            names if names.is_empty() => "there are no blocks".into(),
            names => format!("the blocks are {names}"),
        }
    }

    /// Each overlap and misalignment, with the name of its block.
    pub fn errors(&self) -> Vec<String> {
        let of = |block: &Block| {
            faults(&block.layout).into_iter().map(|f| format!("{}: {}", block.name, f.message)).collect::<Vec<_>>()
        };
        self.blocks.iter().flat_map(|listed| of(&listed.item)).collect()
    }
}

fn declarations(words: &[u32], specialization: &Specialization) -> Result<Declarations, softlane_shader::Error> {
    Declarations::new(&Module::parse_declarations(words)?, specialization)
}
