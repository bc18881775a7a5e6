//! Blocks and stage interfaces as JSON.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use softlane_shader::{Block, Interface, InterfaceMember, Part};

use super::outline::{Row, elements_within, majorness, outline, type_name};
use super::rules::{Rules, faults};
use super::{Layouts, Listed, table};

/// A block with more leaves than this lists only the first element of each array of structs.
const MOST_LEAVES: u64 = 4096;

impl Layouts {
    /// Writes what `softlane layout --json` prints.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let interfaces = self.interfaces.iter().map(InterfaceJson::new).collect();
        let document = Document { blocks: &self.blocks, interfaces };
        document.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Lines::default()))?;
        writeln!(out)
    }
}

/// Starts a line for each block and each member.
#[derive(Default)]
struct Lines {
    depth: usize,
}

impl Formatter for Lines {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all([&b"{"[..], b"\n  {", b"\n    {"][(self.depth - 1).min(2)])
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"}")
    }
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(serialize_with = "one_by_one")]
    blocks: &'a [Listed<Block>],
    interfaces: Vec<InterfaceJson<'a>>,
}

/// Only one block's leaves are in memory at a time.
fn one_by_one<S: Serializer>(blocks: &[Listed<Block>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(blocks.iter().map(BlockJson::new))
}

#[derive(Serialize)]
struct BlockJson<'a> {
    name: &'a str,
    instance: Option<&'a str>,
    kind: &'static str,
    set: Option<u32>,
    binding: Option<u32>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    descriptors: &'a [Option<u32>],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    shaders: &'a [String],
    size: u64,
    needed: u32,
    satisfies: &'static [Rules],
    packed_as: Vec<Rules>,
    errors: Vec<String>,
    every_element: bool,
    members: Vec<MemberJson>,
    structs: Vec<MemberJson>,
    padding: Vec<Padding>,
}

#[derive(Serialize)]
struct MemberJson {
    path: String,
    #[serde(rename = "type")]
    type_name: String,
    offset: u64,
    size: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    array: Vec<Option<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    array_stride: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inner_strides: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matrix_stride: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row_major: Option<bool>,
}

#[derive(Serialize)]
struct Padding {
    offset: u64,
    size: u64,
}

impl<'a> BlockJson<'a> {
    fn new(Listed { item: block, shaders }: &'a Listed<Block>) -> Self {
        let (layout, elements) = (&block.layout, elements_within(&block.layout, MOST_LEAVES));
        let (mut structs, mut padding) = (Vec::new(), Vec::new());
        for row in outline(layout, elements) {
            match row {
                Row::Part(part) => structs.extend((!part.layout.is_leaf()).then(|| MemberJson::new(part))),
                Row::Padding { offset, size } => padding.push(Padding { offset, size }),
            }
        }
        let (satisfies, packed_as) = Rules::of(layout);
        Self {
            name: &block.name,
            instance: block.instance.as_deref(),
            kind: table::kind_name(block.kind),
            set: block.binding.map(|at| at.set),
            binding: block.binding.map(|at| at.binding),
            descriptors: &block.counts,
            shaders,
            size: layout.extent(),
            needed: layout.size,
            satisfies,
            packed_as,
            errors: if satisfies.is_empty() {
                faults(layout).into_iter().map(|fault| fault.message).collect()
            } else {
                Vec::new()
            },
            every_element: elements > 1,
            members: layout.leaves(elements).into_iter().map(MemberJson::new).collect(),
            structs,
            padding,
        }
    }
}

impl MemberJson {
    fn new(part: Part) -> Self {
        let layout = part.layout;
        Self {
            type_name: type_name(&part),
            path: part.path,
            offset: part.offset,
            size: layout.extent(),
            array: layout.arrays().map(|array| array.count).collect(),
            array_stride: layout.array().map(|array| array.stride),
            inner_strides: layout.arrays().skip(1).map(|array| array.stride).collect(),
            matrix_stride: layout.array_element().matrix_stride(),
            row_major: majorness(layout).map(|major| major == "row"),
        }
    }
}

#[derive(Serialize)]
struct InterfaceJson<'a> {
    entry_point: &'a str,
    stage: &'static str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    shaders: &'a [String],
    inputs: Vec<VariableJson<'a>>,
    outputs: Vec<VariableJson<'a>>,
}

#[derive(Serialize)]
struct VariableJson<'a> {
    path: &'a str,
    #[serde(rename = "type")]
    type_name: String,
    location: Option<u32>,
    component: Option<u32>,
    locations: u32,
    built_in: Option<String>,
    qualifiers: Vec<&'static str>,
}

impl<'a> InterfaceJson<'a> {
    fn new(Listed { item: interface, shaders }: &'a Listed<Interface>) -> Self {
        let variable = |member: &'a InterfaceMember| {
            let (location, component) = table::place(member).unzip();
            let (type_name, built_in) = (member.layout.to_string(), table::built_in(member));
            let (path, locations, qualifiers) = (&member.path, member.locations, table::qualifiers(member));
            VariableJson { path, type_name, location, component, locations, built_in, qualifiers }
        };
        Self {
            entry_point: &interface.entry_point,
            stage: interface.stage.name(),
            shaders,
            inputs: interface.inputs.iter().map(variable).collect(),
            outputs: interface.outputs.iter().map(variable).collect(),
        }
    }
}
