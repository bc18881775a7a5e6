//! Debug information. It is read only when somebody asks, so it costs other shaders nothing.

use std::hash::BuildHasher;

use rspirv::spirv::Op;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{HEADER_WORDS, Id, Instruction, Module, Record};

/// The instructions of `NonSemantic.Shader.DebugInfo.100` that matter here.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

/// What a module says of the origin of an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceLine {
    pub instruction: Option<String>,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: Option<String>,
}

impl Module {
    /// Equal for equal modules, in any process.
    pub fn fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(&self.0.words)
    }

    /// Describes the instruction that starts at a word.
    pub fn source_at(&self, word: u32) -> SourceLine {
        let Some(wanted) = self.instructions().find(|instruction| instruction.offset == word) else {
            return SourceLine::default();
        };
        // Texts are by the id of their file's name.
        let (mut texts, mut last_file) = (FxHashMap::<Id, String>::default(), Id::default());
        let (mut debug_set, mut function, mut place) = (None, Id::default(), None);
        let definition = |id: Id| self.globals().find(|global| global.result == id);
        let string = |id: Id| self.string(id).unwrap_or_default();
        for it in self.instructions().take_while(|instruction| instruction.offset < word) {
            let debug = (it.op == Op::ExtInst && Some(it.id(0)) == debug_set).then(|| it.word(1));
            let text = match (it.op, debug) {
                (Op::Source, _) => Some((it.id(2), it.string(3).0)),
                (Op::SourceContinued, _) => Some((last_file, it.string(0).0)),
                (_, Some(DEBUG_SOURCE)) => Some((it.id(2), string(it.id(3)))),
                (_, Some(DEBUG_SOURCE_CONTINUED)) => Some((last_file, string(it.id(2)))),
                _ => None,
            };
            if let Some((file, text)) = text {
                *texts.entry(file).or_default() += &text;
                last_file = file;
            }
            match (it.op, debug) {
                (Op::ExtInstImport, _) if it.string(0).0.starts_with("NonSemantic.Shader.DebugInfo.") => {
                    debug_set = Some(it.result);
                }
                (Op::Function, _) => function = it.result,
                (Op::Line, _) | (_, Some(DEBUG_LINE)) => place = Some(it),
                (Op::NoLine | Op::FunctionEnd, _) | (_, Some(DEBUG_NO_LINE)) => place = None,
                _ => {}
            }
        }
        let place = place.and_then(|it| match it.op {
            Op::Line => Some((it.id(0), it.word(1))),
            _ => Some((definition(it.id(2))?.id(2), definition(it.id(3))?.word(0))),
        });
        // glslang puts the types of the parameters after a function's name.
        let function = self.decorations().of(function).name.as_deref().and_then(|name| name.split('(').next());
        SourceLine {
            instruction: Some(wanted.to_string()),
            function: function.filter(|name| !name.is_empty()).map(String::from),
            file: place.and_then(|(file, _)| self.string(file)).filter(|name| !name.is_empty()),
            line: place.map(|(_, line)| line),
            text: place.and_then(|(file, line)| line_of(texts.get(&file)?, line)).map(String::from),
        }
    }

    /// The text of an `OpString`.
    pub(crate) fn string(&self, id: Id) -> Option<String> {
        let mut early = self.instructions().take_while(|instruction| instruction.op != Op::Function);
        early.find(|it| it.op == Op::String && it.result == id).map(|it| it.string(0).0)
    }

    fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let words = &self.0.words;
        let decode = |offset: usize| (offset < words.len()).then(|| Record::decode(words, offset).ok()).flatten();
        std::iter::successors(decode(HEADER_WORDS), move |record| decode(record.end())).map(|record| record.view(words))
    }
}

/// The line that has a number, as `#line` directives count.
fn line_of(text: &str, wanted: u32) -> Option<&str> {
    let (mut number, mut found) = (1u32, None);
    for line in text.lines() {
        let directive = line.trim_start().strip_prefix("#line").and_then(|rest| rest.split_whitespace().next());
        match directive.and_then(|next| next.parse().ok()) {
            Some(next) => number = next,
            None => (found, number) = (if number == wanted { Some(line) } else { found }, number.saturating_add(1)),
        }
    }
    found
}
