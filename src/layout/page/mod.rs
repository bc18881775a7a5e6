//! Each block as a map of its bytes, in one self-contained HTML page.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use softlane_shader::{Block, Layout, Part};

use super::outline::Row;
use super::rules::{Fault, faults, is_open};
use super::{Layouts, Listed, table};
use crate::markup::{self, Text};

const LINE_BYTES: u64 = 16;
/// A map shows each array up to this many elements, unless the whole block is short.
const SHOWN_ELEMENTS: u32 = 3;
const SHORT_BLOCK: u64 = 1024;
const MOST_LINES: usize = 1024;

impl Layouts {
    /// The page of `softlane layout --html`.
    pub fn html(&self, title: &str) -> String {
        let mut body = String::new();
        for listed @ Listed { item: block, .. } in &self.blocks {
            let (heading, rules) = (table::heading(block), table::rule_summary(block));
            let _ = writeln!(body, "<section>\n<h2>{}{}</h2>\n<p>{rules}</p>", Text(heading), Text(listed.origin()));
            let faults = faults(&block.layout);
            body.extend(faults.iter().map(|fault| format!("<p class=\"fault\">error: {}</p>\n", Text(&fault.message))));
            body += &Map { block, faults, members: HashMap::new() }.beside_table();
            body += "</section>\n";
        }
        for (heading, grid) in self.interface_grids() {
            let _ = writeln!(body, "<section>\n<h2>{}</h2>\n{}</section>", Text(heading), grid.html(|_| String::new()));
        }
        if body.is_empty() {
            body += "<p>No blocks, inputs or outputs.</p>\n";
        }
        markup::page(title, include_str!("page.css"), &body, include_str!("page.js"))
    }
}

struct Map<'a> {
    block: &'a Block,
    faults: Vec<Fault>,
    /// A number for each member, by its address. Its elements share it.
    members: HashMap<*const softlane_shader::Member, usize>,
}

impl Map<'_> {
    fn beside_table(mut self) -> String {
        let rows = table::rows(self.block);
        let attributes = |row: &Row| match row {
            Row::Part(part) if part.layout.is_leaf() => self.colour(part, ""),
            Row::Part(_) => String::new(),
            Row::Padding { .. } => " class=\"hole\"".into(),
        };
        let attributes: Vec<_> = rows.iter().map(attributes).collect();
        let members = table::members(&rows).html(|row| attributes[row].clone());
        format!("<div class=\"pair\">\n<div class=\"map\">\n{}</div>\n{members}</div>\n", self.lines())
    }

    /// The attributes of a cell or a row. Successive members get hues far apart.
    fn colour(&mut self, part: &Part, style: &str) -> String {
        let next = self.members.len();
        let number = *self.members.entry(part.member.map_or(std::ptr::null(), std::ptr::from_ref)).or_insert(next);
        format!(" data-member=\"{number}\" style=\"--hue: {};{style}\"", (210 + number * 137) % 360)
    }

    fn lines(&mut self) -> String {
        let layout = &self.block.layout;
        let mut lines = BTreeSet::new();
        if layout.extent() <= SHORT_BLOCK {
            lines.extend(0..layout.extent().div_ceil(LINE_BYTES));
        }
        sample_lines(&Part::root(layout), &mut lines);

        let mut html = String::from("<i></i>");
        html.extend((0..LINE_BYTES).map(|byte| format!("<i class=\"ruler\">{byte}</i>")));
        let skip = |from: u64, to: String| format!("\n<i></i><i class=\"skip\">⋮ bytes {from} to {to}</i>");
        let mut next = 0;
        for start in lines.into_iter().map(|line| line * LINE_BYTES) {
            html.extend((start > next).then(|| skip(next, (start - 1).to_string())));
            let _ = write!(html, "\n<i class=\"offset\">{start}</i>{}", self.cells(layout, start));
            next = start + LINE_BYTES;
        }
        html.extend(is_open(layout).then(|| skip(next, "the end of the buffer".into())));
        html.extend(
            (!is_open(layout) && layout.extent() > next).then(|| skip(next, (layout.extent() - 1).to_string())),
        );
        html
    }

    /// One cell for each scalar and each run of padding in a line.
    fn cells(&mut self, layout: &Layout, start: u64) -> String {
        let end = if is_open(layout) { start + LINE_BYTES } else { layout.extent().min(start + LINE_BYTES) };
        let owners: Vec<_> = (start..end).map(|byte| layout.scalar_at(byte).filter(|part| part.holds(byte))).collect();
        let (mut html, mut first) = (String::new(), start);
        for run in owners.chunk_by(|a, b| a.as_ref().map(|part| &part.path) == b.as_ref().map(|part| &part.path)) {
            let (span, last) = (format!(" grid-column: span {}", run.len()), first + run.len() as u64 - 1);
            let is_faulty = self.faults.iter().any(|fault| fault.bytes.start <= last && first < fault.bytes.end);
            let class = if is_faulty { " class=\"faulty\"" } else { "" };
            let _ = match &run[0] {
                Some(part) => {
                    let (colour, path, ty) = (self.colour(part, &span), Text(&part.path), part.layout);
                    write!(
                        html,
                        "<b{class}{colour} title=\"{path}: {ty}, bytes {first} to {last}\"><bdi>{path}</bdi></b>"
                    )
                }
                None => {
                    write!(html, "<b class=\"hole\" style=\"{span}\" title=\"padding, bytes {first} to {last}\"></b>")
                }
            };
            first = last + 1;
        }
        html
    }
}

/// Adds the lines that hold every member, and the first few elements of every array.
fn sample_lines(part: &Part, lines: &mut BTreeSet<u64>) {
    let count = match part.layout.array() {
        _ if lines.len() >= MOST_LINES => return,
        Some(array) => array.count.unwrap_or(u32::MAX).min(SHOWN_ELEMENTS),
        None if part.layout.is_leaf() => {
            let (first, last) = (part.offset, part.offset + u64::from(part.layout.size).saturating_sub(1));
            return lines.extend((first / LINE_BYTES..=last / LINE_BYTES).take(MOST_LINES));
        }
        None => part.layout.members().len() as u32,
    };
    (0..count).filter_map(|index| part.child(index)).for_each(|child| sample_lines(&child, lines));
}
