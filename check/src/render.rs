//! Findings as a compiler would print them.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Finding, Occurrence, Source};

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl Finding {
    /// The whole message, without a last newline.
    pub fn render(&self, in_color: bool) -> String {
        let Source { file, line, text, .. } = &self.source;
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message).id(self.kind.to_string()));
        if let Some(line) = line.map(|line| line as usize) {
            let file = file.as_deref().unwrap_or("<shader>");
            group = match text {
                Some(text) => {
                    let mark = AnnotationKind::Primary.span(span(text, self.first.path.as_deref()));
                    group.element(Snippet::source(text).line_start(line).path(file).annotation(mark))
                }
                None => group.element(Origin::path(file).line(line)),
            };
        }
        // The library takes these as they are, and names in them come from the shader.
        let printable = |text: &str| text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}");
        let notes = self.all_notes().into_iter().map(|note| Level::NOTE.message(printable(&note)));
        let group = group.elements(notes).element(Level::HELP.message(printable(&self.hint)));
        if in_color { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    fn all_notes(&self) -> Vec<String> {
        let binding = self.set.zip(self.binding).map(|(set, binding)| format!("set {set}, binding {binding}"));
        let size = self.size.map(|size| format!("{}size {size} bytes", if self.set.is_some() { "bound " } else { "" }));
        let mut notes = vec![list("; ", [binding, self.first.bytes.map(bytes), size])];
        notes.extend(self.first.detail.clone());
        notes.extend(self.first.invocation.map(|invocation| format!("by {invocation:#}")));
        notes.extend(self.notes.iter().cloned());

        let Source { stage, function, instruction, line, .. } = &self.source;
        let shader = (!stage.is_empty()).then(|| match function {
            Some(function) => format!("in `{function}` of the {stage} shader"),
            None => format!("in the {stage} shader"),
        });
        let instruction = instruction.as_ref().filter(|_| line.is_none()).map(|it| format!("at `{it}`"));
        let command = self.command.as_ref().map_or("at the creation of a pipeline".into(), |it| format!("in {it:#}"));
        notes.push(list(", ", [shader, instruction, Some(command)]));
        if self.count > 1 {
            let others: String = self.others.iter().map(|other| format!("\n{}", brief(other))).collect();
            let likewise = if others.is_empty() { "" } else { "; likewise:" };
            notes.push(format!("{} times in all{likewise}{others}", self.count));
        }
        notes.retain(|note| !note.is_empty());
        notes
    }
}

fn list<const N: usize>(separator: &str, parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(separator)
}

fn bytes([first, last]: [i64; 2]) -> String {
    format!("bytes {first}..{last}")
}

fn brief(Occurrence { path, bytes: range, invocation, detail }: &Occurrence) -> String {
    let parts = [invocation.map(|it| it.to_string()), path.as_ref().map(|it| format!("`{it}`")), range.map(bytes)];
    list("; ", [Some(list(", ", parts)), detail.clone()])
}

/// What to underline. Compilers give lines alone, so it is the one expression that starts as the path does, if there is
/// just one; otherwise the whole line.
fn span(line: &str, path: Option<&str>) -> Range<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stem = path.and_then(|path| path.split('[').next()).unwrap_or_default();
    let mut starts = line.match_indices(stem).map(|found| found.0).filter(|&start| {
        !stem.is_empty() && !line[..start].ends_with(is_word) && !line[start + stem.len()..].starts_with(is_word)
    });
    let (Some(start), None) = (starts.next(), starts.next()) else {
        let end = line.trim_end().len();
        return end - line.trim().len()..end;
    };
    let mut depth = 0;
    let length = line[start..].find(|letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        depth < 0 || depth == 0 && !(is_word(letter) || matches!(letter, '.' | ']'))
    });
    start..length.map_or(line.len(), |length| start + length)
}

#[cfg(test)]
mod tests {
    use super::span;

    #[test]
    fn the_faulting_expression_is_underlined_unless_it_is_ambiguous() {
        let marked = |line: &'static str, path| &line[span(line, path)];
        assert_eq!(marked("  dst.v[i] = 2 * src.v[k[i] + 1].x;", Some("src.v[10].x")), "src.v[k[i] + 1].x");
        assert_eq!(marked("a[min(é, index)] = mindex;", Some("index")), "index");
        assert_eq!(marked("a[n] = 0;", Some("n")), "n");
        assert_eq!(marked("  a[i] = a[j]; ", Some("a[3]")), "a[i] = a[j];");
        assert_eq!(marked("   ", None), "");
    }
}
