//! Folds repeats into a count, and keeps the same few examples whatever the order in which threads bring them.

use std::hash::{BuildHasher, Hash};
use std::ptr;

use rustc_hash::{FxBuildHasher, FxHashMap};
use softlane_shader::probe::Site;
use softlane_shader::{Module, Stage};

use crate::{Finding, Kind, Run, Source};

const MAX_EXAMPLES: usize = 8;

/// What makes two occurrences in one shader the same mistake.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mistake {
    pub kind: Kind,
    /// Usually an instruction. A race has two.
    pub subject: [u32; 2],
}

/// One time that a mistake is made.
pub struct Sighting<'a> {
    pub site: &'a Site,
    pub invocation: [u32; 4],
    /// The instruction to show, and another that has a part in it.
    pub instruction: u32,
    pub other: Option<u32>,
}

struct Example {
    /// The command and the invocation.
    order: (u64, [u32; 4]),
    instruction: u32,
    other: Option<u32>,
    finding: Finding,
}

struct Entry {
    module: Module,
    count: u64,
    /// In order, and one for each invocation at most.
    examples: Vec<Example>,
}

#[derive(Default)]
pub struct Tally {
    /// By the address of the pipeline's sites, which are alive until the tally is finished.
    entries: FxHashMap<(usize, Stage, Mistake), Entry>,
    ready: Vec<(u64, Finding)>,
}

impl Tally {
    /// Counts a sighting. It is described only if it becomes an example.
    pub fn note(&mut self, run: &Run, mistake: Mistake, sighting: Sighting, describe: impl FnOnce() -> Finding) {
        let Sighting { site, invocation, instruction, other } = sighting;
        let entry = self.entries.entry((ptr::from_ref(run.sites).addr(), site.stage, mistake));
        let entry = entry.or_insert_with(|| Entry { module: site.module.clone(), count: 0, examples: Vec::new() });
        entry.count += 1;
        let order = (run.order, invocation);
        if let Err(at @ ..MAX_EXAMPLES) = entry.examples.binary_search_by_key(&order, |example| example.order) {
            let finding = Finding { kind: mistake.kind, command: Some(run.command()), ..describe() };
            entry.examples.insert(at, Example { order, instruction, other, finding });
            entry.examples.truncate(MAX_EXAMPLES);
        }
    }

    pub fn add(&mut self, order: u64, finding: Finding) {
        match self.ready.iter_mut().find(|(_, known)| known.id == finding.id) {
            Some((_, known)) => known.count += finding.count,
            None => self.ready.push((order, finding)),
        }
    }

    /// The findings, in the order of their first commands.
    pub fn finish(mut self) -> Vec<Finding> {
        let entries = std::mem::take(&mut self.entries).into_iter();
        let mut all: Vec<_> = entries.map(|((_, stage, mistake), entry)| entry.finish(stage, mistake)).collect();
        all.sort_by_key(|(order, _)| *order);
        all.into_iter().for_each(|((command, ..), finding)| self.add(command, finding));
        self.ready.sort_by_key(|(command, _)| *command);
        let is_needed = |(command, finding): &(u64, Finding)| {
            !self.ready.iter().any(|(other, cause)| other == command && explains(cause, finding))
        };
        self.ready.iter().filter(|it| is_needed(it)).map(|(_, finding)| finding.clone()).collect()
    }
}

/// Whether one finding of a command says all that another does, or is its cause.
fn explains(cause: &Finding, effect: &Finding) -> bool {
    match (cause.kind, effect.kind) {
        (Kind::OutOfBounds, Kind::BufferTooSmall) => (cause.set, cause.binding) == (effect.set, effect.binding),
        (Kind::DivergentBarrier, Kind::DataRace) => true,
        _ => false,
    }
}

impl Entry {
    fn finish(self, stage: Stage, mistake: Mistake) -> ((u64, Stage, Kind, u32, [u32; 2]), Finding) {
        let mut examples = self.examples.into_iter();
        let Example { order: (command, _), instruction, other, mut finding } = examples.next().expect("one was noted");
        finding.id = identify((self.module.fingerprint(), stage, mistake));
        finding.count = self.count;
        finding.source = source(&self.module, stage, instruction);
        finding.others = examples.filter(|it| it.order.0 == command).map(|it| it.finding.first).collect();
        finding.notes.extend(other.map(|other| match source(&self.module, stage, other) {
            _ if other == instruction => "both accesses are made by the same instruction".into(),
            it @ Source { text: Some(_), .. } => {
                format!("the other access is at {it}: `{}`", it.text.as_deref().unwrap_or_default().trim())
            }
            it => format!("the other access is at {it}"),
        }));
        ((command, stage, mistake.kind, instruction, mistake.subject), finding)
    }
}

pub fn identify(key: impl Hash) -> String {
    format!("{:016x}", FxBuildHasher.hash_one(key))
}

pub fn source(module: &Module, stage: Stage, instruction: u32) -> Source {
    let softlane_shader::SourceLine { instruction, function, file, line, text } = module.source_at(instruction);
    Source { stage: stage.name().into(), function, instruction, file, line, text }
}
