//! A SPIR-V module, split into its sections. Nothing here depends on an entry point or on specialization.

mod decorations;
mod id;
mod instruction;
mod source;

use std::ops::Range;
use std::sync::Arc;

use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{self, ExecutionModel, Op};

pub(crate) use decorations::{Collector, Decorations};
pub(crate) use id::{Id, IdMap};
pub(crate) use instruction::Instruction;
use instruction::Record;
pub use source::SourceLine;

use crate::Stage;
use crate::error::{Error, Result, malformed, unsupported};

const HEADER_WORDS: usize = 5;
const NEWEST_VERSION: u32 = 0x1_06_00;
/// SPIR-V's limit on the id bound.
const MAX_BOUND: u32 = 4_194_303;

/// A parsed SPIR-V module. Clones share it.
#[derive(Clone, Debug)]
pub struct Module(Arc<Sections>);

#[derive(Debug)]
struct Sections {
    words: Box<[u32]>,
    decorations: Collector,
    entry_points: Vec<EntryPoint>,
    /// Everything outside functions but names and annotations.
    globals: Vec<Record>,
    code: Code,
    /// The result type of each id.
    types: Vec<Id>,
}

#[derive(Debug)]
pub(crate) struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    pub function: Id,
    pub interface: Vec<Id>,
}

/// The functions of a module.
#[derive(Debug, Default)]
struct Code {
    records: Vec<Record>,
    functions: IdMap<Function>,
    /// Each block's range of `records`: from after its label to its terminator.
    blocks: IdMap<Range<usize>>,
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    pub parameters: Vec<Id>,
    pub entry: Id,
}

impl Module {
    /// Parses SPIR-V 1.0 to 1.6, in either byte order.
    pub fn parse(words: &[u32]) -> Result<Self, Error> {
        let swapped = words.first() == Some(&spirv::MAGIC_NUMBER.swap_bytes());
        let words: Box<[u32]> = words.iter().map(|&word| if swapped { word.swap_bytes() } else { word }).collect();
        let bound = check_header(&words)?;

        let (mut annotations, mut globals, mut entry_points) = (Vec::new(), Vec::new(), Vec::new());
        let (mut code, mut types) = (Code::default(), vec![Id::default(); bound as usize]);
        let mut defined: Vec<bool> = (0..bound).map(|id| id == 0).collect();
        let (mut function, mut block) = (None, None);
        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            let record = Record::decode(&words, offset)?;
            let instruction = record.view(&words);
            offset = record.end();
            if instruction.result.0 >= bound {
                return Err(malformed!("the result is past the id bound {bound}").at(instruction));
            }
            if instruction.result != Id::default() || instruction.result_type != Id::default() {
                if std::mem::replace(&mut defined[instruction.result.0 as usize], true) {
                    return Err(malformed!("the result is defined twice").at(instruction));
                }
                types[instruction.result.0 as usize] = instruction.result_type;
            }
            match (instruction.op, function, block) {
                (Op::Function, None, _) => function = Some(instruction.result),
                (Op::FunctionEnd, Some(_), None) => function = None,
                (Op::FunctionParameter, Some(function), None) => {
                    code.functions.get_or_default(function).parameters.push(instruction.result);
                }
                (Op::Label, Some(function), None) => {
                    let function = code.functions.get_or_default(function);
                    if function.entry == Id::default() {
                        function.entry = instruction.result;
                    }
                    block = Some((instruction.result, code.records.len()));
                }
                (Op::Function | Op::FunctionEnd | Op::FunctionParameter | Op::Label, ..) => {
                    return Err(malformed!("the instruction is out of place").at(instruction));
                }
                (Op::Nop | Op::Line | Op::NoLine, ..) | (_, Some(_), None) => {}
                (op, _, Some((label, start))) => {
                    code.records.push(record);
                    if is_block_terminator(op) {
                        code.blocks.insert(label, start..code.records.len());
                        block = None;
                    }
                }
                (Op::EntryPoint, ..) => entry_points.extend(EntryPoint::decode(instruction)),
                (op, ..) if op.is_annotation() || op.is_debug() => annotations.push(record),
                _ => globals.push(record),
            }
        }
        if let Some(function) = function {
            return Err(malformed!("the module ends inside function {function}"));
        }
        let decorations = Collector::collect(bound, annotations.iter().map(|record| record.view(&words)))?;
        Ok(Self(Arc::new(Sections { words, decorations, entry_points, globals, code, types })))
    }

    /// Parses only what precedes the functions, which is all that [`Declarations`](crate::Declarations) need and often
    /// a small part. The words must be in this machine's byte order.
    pub fn parse_declarations(words: &[u32]) -> Result<Self, Error> {
        let next = |&start: &usize| Some(start + (*words.get(start)? as usize >> 16).max(1));
        let mut starts = std::iter::successors(Some(HEADER_WORDS), next).take_while(|&start| start < words.len());
        let code = starts.find(|&start| words[start] as u16 == Op::Function as u16);
        let module = Self::parse(&words[..code.unwrap_or(words.len())])?;
        let ends_a_function = words.last() == Some(&(1 << 16 | Op::FunctionEnd as u32));
        match ends_a_function || code.is_none() && module.0.entry_points.is_empty() {
            true => Ok(module),
            // Debug information may follow the last function, so only the whole tells whether it is cut short.
            false if code.is_some() => Self::parse(words),
            false => Err(malformed!("the module ends before its first function")),
        }
    }

    /// The name and stage of each entry point.
    pub fn entry_points(&self) -> impl Iterator<Item = (&str, Stage)> {
        self.0.entry_points.iter().map(|entry| (entry.name.as_str(), entry.stage))
    }

    pub(crate) fn entry_point(&self, name: &str, stage: Stage) -> Result<&EntryPoint> {
        let found = self.0.entry_points.iter().find(|entry| entry.name == name && entry.stage == stage);
        found.ok_or_else(|| Error::NoEntryPoint { name: name.to_owned(), stage })
    }

    /// Every id is below this.
    pub(crate) fn bound(&self) -> u32 {
        self.0.types.len() as u32
    }

    pub(crate) fn decorations(&self) -> &Collector {
        &self.0.decorations
    }

    /// Capabilities, imports, execution modes, types, constants and global variables, in order.
    pub(crate) fn globals(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.view(&self.0.globals)
    }

    /// The type of a value; for anything else, the id that names nothing.
    pub(crate) fn type_of(&self, id: Id) -> Id {
        self.0.types.get(id.0 as usize).copied().unwrap_or_default()
    }

    pub(crate) fn function(&self, id: Id) -> Result<&Function> {
        self.0.code.functions.get(id).ok_or_else(|| malformed!("{id} is not a function with a body"))
    }

    /// The instructions after a label. The last one is the block's terminator.
    pub(crate) fn block(&self, label: Id) -> Result<impl DoubleEndedIterator<Item = Instruction<'_>> + Clone> {
        let range = self.0.code.blocks.get(label).ok_or_else(|| malformed!("{label} is not a label"))?;
        Ok(self.view(&self.0.code.records[range.clone()]))
    }

    fn view<'a>(&'a self, records: &'a [Record]) -> impl DoubleEndedIterator<Item = Instruction<'a>> + Clone {
        records.iter().map(|record| record.view(&self.0.words))
    }
}

/// Returns the id bound.
fn check_header(words: &[u32]) -> Result<u32> {
    let Some(&[spirv::MAGIC_NUMBER, version, _, bound, _]) = words.first_chunk::<HEADER_WORDS>() else {
        return Err(malformed!("the header is missing"));
    };
    if version > NEWEST_VERSION {
        return Err(unsupported!("version {}.{}", version >> 16, version >> 8 & 0xff));
    }
    if bound > MAX_BOUND {
        return Err(unsupported!("an id bound of {bound}"));
    }
    Ok(bound)
}

impl EntryPoint {
    /// Gives nothing for an execution model that is not a [`Stage`].
    fn decode(instruction: Instruction) -> Option<Self> {
        let stage = match ExecutionModel::from_u32(instruction.word(0))? {
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::TessellationControl => Stage::TessellationControl,
            ExecutionModel::TessellationEvaluation => Stage::TessellationEvaluation,
            ExecutionModel::Geometry => Stage::Geometry,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::GLCompute => Stage::Compute,
            _ => return None,
        };
        let (name, next) = instruction.string(2);
        Some(Self { name, stage, function: instruction.id(1), interface: instruction.ids_from(next).collect() })
    }
}
