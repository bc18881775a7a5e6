//! Inputs that a shader reads and that nothing feeds.

use softlane_shader::{InterfaceMember, Shader, Slot, Stage, Varying};

use crate::tally::{identify, source};
use crate::{Finding, Kind, Occurrence};

/// Checks the shaders of a graphics pipeline, which are in order, and the locations of its vertex attributes.
pub fn unfed_inputs(shaders: &[&Shader], attributes: &[u32]) -> Vec<Finding> {
    let earlier = [None].into_iter().chain(shaders.iter().map(Some));
    let findings = earlier.zip(shaders).flat_map(|(earlier, &shader)| {
        let inputs = shader.interface().map(|interface| interface.inputs).unwrap_or_default();
        let check = |input: &InterfaceMember| {
            let read =
                input.words.iter().filter(|word| location(word).is_some() && shader.first_read(word.slot).is_some());
            let read: Vec<_> = read.collect();
            let (word, finding) = match earlier {
                Some(earlier) => unmatched(earlier, shader, &inputs, input, &read)?,
                None => without_attribute(attributes, input, &read)?,
            };
            Some(Finding {
                id: identify((earlier.map(|it| it.module().fingerprint()), shader.module().fingerprint(), word.slot)),
                kind: Kind::UnfedInput,
                first: Occurrence { path: Some(input.path.clone()), ..Occurrence::default() },
                source: source(shader.module(), shader.stage(), shader.first_read(word.slot)?),
                ..finding
            })
        };
        inputs.iter().filter_map(check).collect::<Vec<_>>()
    });
    findings.collect()
}

fn location(word: &Varying) -> Option<(u32, u32)> {
    if let Slot::Location { location, component } = word.slot { Some((location, component)) } else { None }
}

/// Such as "`tint` (vec4, Location 2, Components 0..3)".
fn describe(member: &InterfaceMember) -> String {
    let ends = member.words.first().and_then(location).zip(member.words.last().and_then(location));
    let place = match ends.unwrap_or_default() {
        (first, last) if first == last => format!("Location {}, Component {}", first.0, first.1),
        (first, last) if first.0 == last.0 => format!("Location {}, Components {}..{}", first.0, first.1, last.1),
        (first, last) => format!("Locations {}..{}", first.0, last.0),
    };
    format!("`{}` ({}, {place})", member.path, member.layout)
}

fn without_attribute(attributes: &[u32], input: &InterfaceMember, read: &[&Varying]) -> Option<(Varying, Finding)> {
    let word = read.iter().find(|word| location(word).is_some_and(|(at, _)| !attributes.contains(&at)))?;
    let note = match attributes {
        [] => "the pipeline has no vertex attributes".into(),
        _ => format!("the pipeline has vertex attributes at Locations {attributes:?}"),
    };
    let hint = format!("give the pipeline a vertex attribute at Location {}", location(word)?.0);
    let message = format!("vertex input {} has no vertex attribute", describe(input));
    Some((**word, Finding { notes: vec![note], ..Finding::new(message, hint) }))
}

fn unmatched(
    earlier: &Shader,
    shader: &Shader,
    inputs: &[InterfaceMember],
    input: &InterfaceMember,
    read: &[&Varying],
) -> Option<(Varying, Finding)> {
    // Only between the tessellation stages may a location be the patch's on one side and a vertex's on the other.
    let feeds = |output: &Varying, input: &Varying| {
        output.slot == input.slot
            && (earlier.stage() != Stage::TessellationControl || output.per_vertex == input.per_vertex)
    };
    let outputs = earlier.interface().ok()?.outputs;
    let source_of = |word: &Varying| outputs.iter().find(|output| output.words.iter().any(|it| feeds(it, word)));
    // Compilers load whole vectors to use a part, so one written component of a location is enough.
    let is_written = |word: &Varying| {
        let is_beside = |output: &&Varying| location(output).map(|it| it.0) == location(word).map(|it| it.0);
        source_of(word).is_some_and(|output| output.words.iter().filter(is_beside).any(|it| earlier.writes(it.slot)))
    };
    let word = read.iter().find(|word| !is_written(word))?;
    let (from, what) = (earlier.stage().name(), format!("{} input {}", shader.stage().name(), describe(input)));
    if let Some(output) = source_of(word) {
        let message = format!("{what} reads the {from} output `{}`, which nothing writes", output.path);
        return Some((**word, Finding::new(message, format!("write `{}` in the {from} shader", output.path))));
    }
    let is_consumed = |output: &InterfaceMember| {
        let others = inputs.iter().filter(|other| other.first != input.first).flat_map(|other| &other.words);
        others.into_iter().any(|word| output.words.iter().any(|it| feeds(it, word)))
    };
    let spare: Vec<_> = outputs.iter().filter(|output| output.locations > 0 && !is_consumed(output)).collect();
    let overlaps =
        |output: &InterfaceMember| input.words.iter().any(|word| output.words.iter().any(|it| feeds(it, word)));
    let notes = spare.iter().map(|output| match overlaps(output) {
        true => format!("the {from} output {} feeds only a part of it", describe(output)),
        false => format!("the {from} output {} is unconsumed", describe(output)),
    });
    let hint = match spare.iter().find(|output| output.path.trim_end_matches("[]") == input.path.trim_end_matches("[]"))
    {
        Some(output) => format!("stages match by location, not by name: declare `{}` alike in both", output.path),
        None => format!("add an output of this type and location to the {from} shader"),
    };
    let message = format!("{what} has no matching {from} output");
    Some((**word, Finding { notes: notes.collect(), ..Finding::new(message, hint) }))
}
