//! The findings that come from a command's history.

use softlane_shader::probe::{Event, Memory, Space, Touch};

use super::shadow::{Role, Stamp};
use crate::faults::about_place;
use crate::lane::{Lane, access, invocation, tuple};
use crate::tally::{Mistake, Sighting, Tally};
use crate::{Finding, Invocation, Kind, Run};

fn memory_name(space: Space) -> &'static str {
    match space {
        Space::Shared => "shared variable",
        Space::Patch => "patch output",
        _ => "buffer member",
    }
}

fn participle(role: Role) -> &'static str {
    match role {
        Role::Read => "read",
        Role::Write | Role::SameWrite => "written",
        Role::AtomicRead => "atomically read",
        Role::AtomicWrite | Role::CompareExchange => "atomically written",
    }
}

/// `lane` makes the second of the accesses, which the invocations with these ids have made.
pub fn race(tally: &mut Tally, run: &Run, lane: Lane, touch: &Touch, stamps: [Stamp; 2], ids: [[u32; 4]; 2]) {
    // The message is from the side of the reader, if there is one.
    let sides = if stamps[1].role == Role::Read { [1, 0] } else { [0, 1] };
    let ([one, other], sites) = (sides, stamps.map(|stamp| run.sites.get(stamp.site())));
    let [instruction, second] = sides.map(|side| sites[side].instruction);
    let mistake = Mistake { kind: Kind::DataRace, subject: [instruction.min(second), instruction.max(second)] };
    let sighting = Sighting { site: sites[one], invocation: ids[one], instruction, other: Some(second) };
    tally.note(run, mistake, sighting, || {
        let [done, also] = sides.map(|side| participle(stamps[side].role));
        let (by, against) = (invocation(sites[one], ids[one]), invocation(sites[other], ids[other]));
        let (detail, is_one_group) = match (by, against) {
            (
                Invocation::Compute { workgroup, local, .. },
                Invocation::Compute { workgroup: same, local: second, .. },
            ) if workgroup == same => {
                let [local, second] = [local, second].map(tuple);
                (format!("{done} by local invocation {local} and {also} by {second}, with no barrier between"), true)
            }
            (Invocation::Compute { workgroup, .. }, Invocation::Compute { workgroup: second, .. }) => {
                let [workgroup, second] = [workgroup, second].map(tuple);
                (
                    format!("{done} by {by} in workgroup {workgroup} and {also} by {against} in workgroup {second}"),
                    false,
                )
            }
            _ if touch.place.object.space == Space::Patch => {
                (format!("{done} by {by} and {also} by {against}, with no barrier between"), true)
            }
            _ => (format!("{done} by {by} and {also} by {against}"), false),
        };
        let hint = match (done == also, is_one_group) {
            (true, _) => "the values differ: give each invocation its own element, let only one write, or use atomics",
            (_, true) => "put `barrier()` between the two accesses, or make both atomic",
            _ => "no barrier reaches that far: use atomics, a second buffer, or a second command",
        };
        let (place, path) = (&touch.place, lane.path(&touch.place));
        let message = format!("data race on {} `{path}`", memory_name(place.object.space));
        let mut finding = about_place(lane, place, message, hint).with_detail(detail);
        finding.first.invocation = Some(by);
        if let Memory::Buffer { size, .. } = touch.memory {
            finding.size = Some(lane.get(size));
        }
        if let Event::Touch(Touch { place: earlier, .. }) = &sites[0].event
            && let (Space::Descriptor(there), Space::Descriptor(here)) = (earlier.object.space, place.object.space)
            && there != here
        {
            let (set, binding, name) = (there.set, there.binding, &earlier.object.name);
            finding.notes.push(format!("the same memory is bound at set {set}, binding {binding}, as `{name}`"));
        }
        finding
    });
}

pub fn unwritten(tally: &mut Tally, run: &Run, lane: Lane, id: [u32; 4]) {
    let site = lane.message.site;
    let Event::Touch(Touch { verb, place, .. }) = &site.event else { return };
    let mistake = Mistake { kind: Kind::UnwrittenMemory, subject: [site.instruction, 0] };
    tally.note(run, mistake, Sighting { site, invocation: id, instruction: site.instruction, other: None }, || {
        let (memory, path) = (memory_name(place.object.space), lane.path(place));
        let message = format!("{} {memory} `{path}`, which nothing has written", access(*verb));
        let hint = "write it first, and call `barrier()`: softlane reads zero, but GPUs read anything";
        let mut finding: Finding = about_place(lane, place, message, hint);
        finding.first.invocation = Some(invocation(site, id));
        finding
    });
}
