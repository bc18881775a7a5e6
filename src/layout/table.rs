//! Blocks and stage interfaces as tables.

use std::fmt::Write;

use softlane_shader::{Block, BlockKind, InterfaceMember, Interpolation, Sampling, Slot};

use super::grid::{Grid, optional};
use super::outline::{Row, elements_within, inner_padding, majorness, outline, type_name};
use super::rules::{Rules, is_open};
use super::{Layouts, Listed};

/// A table for people lists every element of its arrays of structs only if that leaves it this short.
const MOST_LEAVES: u64 = 64;

impl Layouts {
    /// A table for each block, and for the inputs and outputs of each entry point.
    pub fn table(&self) -> String {
        let mut text = String::new();
        for listed @ Listed { item: block, .. } in &self.blocks {
            let _ = writeln!(text, "{}{}\n{}", heading(block), listed.origin(), rule_summary(block));
            members(&rows(block)).write_text(&mut text);
            text.push('\n');
        }
        for (heading, grid) in self.interface_grids() {
            let _ = writeln!(text, "{heading}");
            grid.write_text(&mut text);
            text.push('\n');
        }
        text.pop();
        if text.is_empty() { "no blocks, inputs or outputs\n".into() } else { text }
    }

    pub(super) fn interface_grids(&self) -> impl Iterator<Item = (String, Grid<6>)> {
        self.interfaces.iter().flat_map(|listed @ Listed { item: interface, .. }| {
            let sides = [("inputs", &interface.inputs), ("outputs", &interface.outputs)];
            sides.into_iter().filter(|(_, members)| !members.is_empty()).map(move |(side, members)| {
                let (stage, name) = (interface.stage.name(), &interface.entry_point);
                let headings = ["path", "type", "location", "component", "built-in", "qualifiers"];
                let rows = members.iter().map(interface_row).collect();
                (format!("{side} of the {stage} entry point {name}{}", listed.origin()), Grid { headings, rows })
            })
        })
    }
}

pub fn kind_name(kind: BlockKind) -> &'static str {
    match kind {
        BlockKind::Uniform => "uniform",
        BlockKind::Storage => "storage",
        BlockKind::PushConstant => "push constant",
        BlockKind::Workgroup => "workgroup",
        BlockKind::ShaderRecord => "shader record",
        BlockKind::DeviceAddress => "device address",
    }
}

/// `uniform block Params params: set 0, binding 1, 128 bytes (116 needed)`.
pub fn heading(Block { name, instance, kind, binding, counts, layout }: &Block) -> String {
    let mut text = format!("{} block {name}", kind_name(*kind));
    text.extend(instance.iter().filter(|instance| *instance != name).map(|instance| format!(" {instance}")));
    text.extend(counts.iter().map(|&count| format!("[{}]", optional(count))));
    text += ": ";
    text.extend(binding.map(|at| format!("set {}, binding {}, ", at.set, at.binding)));
    let _ = write!(text, "{} bytes", layout.extent());
    if is_open(layout) {
        text += " and a runtime array";
    } else if layout.extent() != u64::from(layout.size) {
        let _ = write!(text, " ({} needed)", layout.size);
    }
    text
}

/// `satisfies std430, scalar; packed exactly as std430`.
pub fn rule_summary(block: &Block) -> String {
    let list = |rules: &[Rules]| rules.iter().map(Rules::to_string).collect::<Vec<_>>().join(", ");
    let (allowing, producing) = Rules::of(&block.layout);
    match (list(allowing), list(&producing)) {
        (allowed, _) if allowed.is_empty() => "satisfies no rule set".into(),
        (allowed, exact) if exact.is_empty() => format!("satisfies {allowed}; has offsets or strides of its own"),
        (allowed, exact) => format!("satisfies {allowed}; packed exactly as {exact}"),
    }
}

pub fn rows(block: &Block) -> Vec<Row<'_>> {
    outline(&block.layout, elements_within(&block.layout, MOST_LEAVES))
}

pub fn members(rows: &[Row]) -> Grid<8> {
    let cells = |row: &Row| match row {
        Row::Padding { offset, size } => {
            let mut cells: [String; 8] = Default::default();
            (cells[0], cells[2], cells[3]) = ("(padding)".into(), offset.to_string(), size.to_string());
            cells
        }
        Row::Part(part) => [
            part.path.clone(),
            type_name(part),
            part.offset.to_string(),
            if is_open(part.layout) { "any".into() } else { part.layout.extent().to_string() },
            part.layout.arrays().map(|array| array.stride.to_string()).collect::<Vec<_>>().join(", "),
            optional(part.layout.array_element().matrix_stride()),
            optional(majorness(part.layout).map(|major| format!("{major}-major"))),
            inner_padding(part.layout),
        ],
    };
    let headings = ["path", "type", "offset", "size", "array stride", "matrix stride", "majorness", "padding inside"];
    Grid { headings, rows: rows.iter().map(cells).collect() }
}

/// Its first location and component.
pub fn place(member: &InterfaceMember) -> Option<(u32, u32)> {
    let Slot::Location { location, component } = member.first.slot else { return None };
    Some((location.saturating_sub(member.index), component))
}

pub fn built_in(member: &InterfaceMember) -> Option<String> {
    if let Slot::BuiltIn(built_in, _) = member.first.slot { Some(format!("{built_in:?}")) } else { None }
}

pub fn qualifiers(member: &InterfaceMember) -> Vec<&'static str> {
    let is_float = member.layout.scalar().is_some_and(|scalar| scalar.kind == softlane_shader::ScalarKind::Float);
    let words = [
        // Nothing else could be interpolated.
        (member.first.interpolation == Interpolation::Flat && is_float, "flat"),
        (member.first.interpolation == Interpolation::Linear, "noperspective"),
        (member.first.sampling == Sampling::Centroid, "centroid"),
        (member.first.sampling == Sampling::Sample, "sample"),
        (member.first.per_vertex, "per-vertex"),
        (member.index != 0, "second-source"),
    ];
    words.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect()
}

fn interface_row(member: &InterfaceMember) -> [String; 6] {
    let (location, component) = place(member).unzip();
    let locations = location.map(|first| match member.locations {
        0 | 1 => first.to_string(),
        count => format!("{first}-{}", first.saturating_add(count - 1)),
    });
    let (path, ty, words) = (member.path.clone(), member.layout.to_string(), qualifiers(member).join(" "));
    [path, ty, optional(locations), optional(component), optional(built_in(member)), words]
}
