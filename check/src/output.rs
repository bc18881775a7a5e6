//! The lines of `debugPrintfEXT` and of traces, in an order that no thread or vector width can change.

use std::ptr;

use rustc_hash::FxHashMap;
use softlane_shader::Stage;
use softlane_shader::probe::{Data, Datum, Event, Fragment, Place, Test, Verb};

use crate::diagnostics::MAX_LINES;
use crate::faults::about_place;
use crate::lane::{Lane, tuple};
use crate::tally::source;
use crate::{Invocation, Run, printf};

/// A line counts once more against the limit for each time that it has this many bytes.
const LONG_LINE: usize = 256;

/// The stage and the invocation. Lines without one stay in the order in which they came.
type Author = Option<(Stage, [u32; 4])>;

#[derive(Default)]
pub struct Output {
    lines: Vec<((u64, Author), String)>,
    weight: usize,
    /// The place in the source of each site, by its address.
    sources: FxHashMap<usize, String>,
}

impl Output {
    pub fn add(&mut self, run: &Run, author: Author, line: String) {
        if self.weight <= MAX_LINES {
            self.weight += 1 + line.len() / LONG_LINE;
            self.lines.push(((run.order, author), line));
        }
    }

    pub fn observe(&mut self, run: &Run, lane: Lane) {
        let site = lane.message.site;
        let author = Some((site.stage, lane.id()));
        match &site.event {
            _ if self.weight > MAX_LINES => {}
            Event::Print { format, arguments } => {
                let text = printf::format(format, arguments.iter().map(|argument| lane.numbers(argument)));
                self.add(run, author, text.strip_suffix('\n').unwrap_or(&text).into());
            }
            Event::Trace { verb, place, texel, data } => {
                let source = || source(&site.module, site.stage, site.instruction).to_string();
                let source = self.sources.entry(ptr::from_ref(site).addr()).or_insert_with(source);
                let line = format!(
                    "{}, {}: {}",
                    run.command(),
                    lane.invocation(),
                    access(lane, *verb, place, texel, data, source)
                );
                self.add(run, author, line);
            }
            Event::Fragment(it) => self.add(run, None, format!("{}, {}", run.command(), fragment(lane, it))),
            _ => {}
        }
    }

    pub fn finish(mut self) -> Vec<String> {
        self.lines.sort_by_key(|(order, _)| *order);
        let notice = (self.weight > MAX_LINES).then(crate::diagnostics::cut_short);
        self.lines.into_iter().map(|(_, line)| line).chain(notice).collect()
    }
}

fn access(lane: Lane, verb: Verb, place: &Place, texel: &[Datum], data: &Data, source: &str) -> String {
    let (what, is) = match verb {
        Verb::Read | Verb::AtomicRead => ("load", "="),
        Verb::Write => ("store", "="),
        _ => ("atomic", "was"),
    };
    let it = about_place(lane, place, String::new(), "");
    let binding = it.set.zip(it.binding).map(|(set, binding)| format!("set {set}, binding {binding}, "));
    let bytes = it.first.bytes.map(|[first, last]| format!("bytes {first}..{last}, "));
    let texel = (!texel.is_empty()).then(|| format!(" at {}", tuple(texel.iter().map(|&it| lane.signed(it)))));
    let [binding, bytes, texel] = [binding, bytes, texel].map(Option::unwrap_or_default);
    format!("{what} {}{texel} {is} {} [{binding}{bytes}{source}]", lane.path(place), lane.value(data))
}

fn fragment(lane: Lane, Fragment { sample, is_front, depth, tests, inputs, outputs }: &Fragment) -> String {
    let Invocation::Fragment { pixel, primitive, .. } = lane.invocation() else { return String::new() };
    let verdict = match tests.iter().find(|&&(_, survives)| lane.get(survives) == 0).map(|&(test, _)| test) {
        None => "passed",
        Some(Test::Discarded) => "rejected by discard",
        Some(Test::SampleMask) => "rejected by the sample mask",
        Some(Test::AlphaToCoverage) => "rejected by alpha to coverage",
        Some(Test::DepthBounds) => "rejected by the depth bounds test",
        Some(Test::Stencil) => "rejected by the stencil test",
        Some(Test::Depth) => "rejected by the depth test",
    };
    let sample = sample.map(|sample| format!(", sample {}", lane.get(sample))).unwrap_or_default();
    let (face, depth) = (if lane.get(*is_front) != 0 { "front" } else { "back" }, f32::from_bits(lane.get(*depth)));
    let mut text =
        format!("pixel {}{sample}: primitive {primitive}, {face}-facing, depth {depth:?}: {verdict}", tuple(pixel));
    for (side, members) in [("in", inputs), ("out", outputs)] {
        text.extend(members.iter().map(|(path, data)| format!("\n  {side} {path} = {}", lane.value(data))));
    }
    text
}
