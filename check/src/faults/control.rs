//! Barriers that only some invocations reach, and loops that do not end.

use std::time::Duration;

use softlane_shader::probe::{Datum, Loop, LoopVariable};

use super::{about_place, by};
use crate::lane::{Lane, count, tuple};
use crate::{Finding, Invocation};

/// The most runs of invocations that are spelt out.
const MAX_RUNS: usize = 8;

/// Whether a lane is the first of its workgroup or patch in the message, so that each counts once.
pub fn speaks_for_group(lane: Lane, arrived: Option<Datum>) -> bool {
    match arrived {
        Some(bits) => lane.get(bits).trailing_zeros() == lane.id()[1],
        None => lane.message.mask.trailing_zeros() as usize == lane.index,
    }
}

pub fn barrier(lane: Lane, arrived: Option<Datum>, invocations: u32, innermost: Option<&Loop>) -> Finding {
    let word = |index: u32| arrived.map_or_else(|| lane.message.words[index as usize / 32], |bits| lane.get(bits));
    let (here, elsewhere): (Vec<_>, Vec<_>) = (0..invocations).partition(|&index| word(index) >> (index % 32) & 1 != 0);
    let (kind, group, unit) = match lane.invocation() {
        Invocation::Compute { workgroup, .. } => ("workgroup", tuple(workgroup), "local invocations"),
        _ => ("patch", lane.id()[0].to_string(), "invocations"),
    };
    let message =
        format!("barrier in divergent flow: only {} of the {kind}'s {invocations} invocations reach it", here.len());
    let hint = "move the barrier out of the branch, and let no invocation return or leave a loop before it";
    let mut detail = format!("in {kind} {group}, reached by {unit} {} but not by {}", runs(&here), runs(&elsewhere));
    if let Some(Loop { iterations, variables, .. }) = innermost {
        let values: Vec<_> = variables.iter().map(|it| format!("{} = {}", it.name, lane.value(&it.now))).collect();
        let values = if values.is_empty() { String::new() } else { format!(" ({})", values.join(", ")) };
        detail += &match lane.long(*iterations) {
            0 => format!(", in the loop's first iteration{values}"),
            ended => format!(", in the loop's iteration {}{values}", ended + 1),
        };
    }
    Finding::new(message, hint).with_detail(detail)
}

/// Such as "0..31, 40".
fn runs(numbers: &[u32]) -> String {
    let mut runs = numbers.chunk_by(|x, y| x + 1 == *y).map(|run| match run {
        [first, .., last] => format!("{first}..{last}"),
        _ => run[0].to_string(),
    });
    let shown = runs.by_ref().take(MAX_RUNS).collect::<Vec<_>>().join(", ");
    if runs.next().is_some() { shown + " and so on" } else { shown }
}

pub fn runaway(lane: Lane, Loop { iterations, variables, .. }: &Loop, timeout: Option<Duration>) -> Finding {
    let message = match timeout {
        Some(limit) => format!("this loop outlasted the time-out of {} s, and the device is lost", limit.as_secs_f64()),
        None => "this loop was still running when the device was stopped".into(),
    };
    let hint = "check that the loop's condition can become false; if the work is just long, raise the time-out";
    let mut details = vec![format!("it had run {}", count(lane.long(*iterations) as i64, "iteration"))];
    details.extend(variables.iter().filter_map(|variable| history(lane, variable)));
    by(lane, Finding::new(message, hint).with_detail(details.join("; ")))
}

fn history(lane: Lane, LoopVariable { name, now, before }: &LoopVariable) -> Option<String> {
    let (before, origin) = before.as_ref()?;
    let origin = origin.as_ref().map(|(place, size)| {
        let Finding { set, binding, .. } = about_place(lane, place, String::new(), "");
        let binding =
            set.zip(binding).map(|(set, binding)| format!("set {set}, binding {binding}, ")).unwrap_or_default();
        let (path, offset, size) = (lane.path(place), lane.locate(place).0, lane.get(*size));
        format!(" from `{path}` ({binding}byte offset {offset}, bound size {size})")
    });
    let (before, now) = (lane.value(before), lane.value(now));
    let change = if now == before { "unchanged".into() } else { format!("now {now}") };
    Some(format!("it began with {name} = {before}{}, {change}", origin.unwrap_or_default()))
}
