//! Instructions, decoded in place by rspirv's grammar.
//!
//! rspirv's own parser is not used: it allocates for each instruction, and misreads `OpSpecConstantOp` with a variable
//! number of operands.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::Op;

use super::Id;
use crate::error::{Result, malformed, unsupported};

/// What the grammar says about the first words of an instruction.
#[derive(Clone, Copy)]
struct Form {
    op: Op,
    has_type: bool,
    has_result: bool,
    least_words: u8,
}

static FORMS: LazyLock<Vec<Option<Form>>> = LazyLock::new(|| {
    let last = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max().unwrap_or(0);
    let mut forms = vec![None; last + 1];
    for entry in INSTRUCTION_TABLE.iter() {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let required = entry.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One);
        forms[entry.opcode as usize] = Some(Form {
            op: entry.opcode,
            has_type: has(OperandKind::IdResultType),
            has_result: has(OperandKind::IdResult),
            least_words: 1 + required.count() as u8,
        });
    }
    forms
});

/// An instruction without a borrow of the module's words.
#[derive(Clone, Debug)]
pub(super) struct Record {
    op: Op,
    result_type: Id,
    result: Id,
    offset: u32,
    operands: Range<u32>,
}

impl Record {
    /// Decodes the instruction that starts at `offset`.
    pub fn decode(words: &[u32], offset: usize) -> Result<Self> {
        let (count, opcode) = ((words[offset] >> 16) as usize, words[offset] as u16);
        let form = FORMS.get(opcode as usize).copied().flatten();
        let form = form.ok_or_else(|| unsupported!("opcode {opcode} at word {offset}"))?;
        if count < form.least_words as usize || offset + count > words.len() {
            return Err(malformed!("Op{:?} at word {offset} is cut short", form.op));
        }
        let mut next = offset + 1;
        let mut take = |present: bool| {
            next += present as usize;
            if present { Id(words[next - 1]) } else { Id::default() }
        };
        let (result_type, result) = (take(form.has_type), take(form.has_result));
        Ok(Self {
            op: form.op,
            result_type,
            result,
            offset: offset as u32,
            operands: next as u32..(offset + count) as u32,
        })
    }

    /// Where the next instruction starts.
    pub fn end(&self) -> usize {
        self.operands.end as usize
    }

    pub fn view<'a>(&self, words: &'a [u32]) -> Instruction<'a> {
        let operands = &words[self.operands.start as usize..self.end()];
        Instruction { op: self.op, result_type: self.result_type, result: self.result, offset: self.offset, operands }
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    pub result_type: Id,
    pub result: Id,
    /// The position in the module, in words.
    pub offset: u32,
    /// The words after the result id.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// An operand word. A missing one is zero, which as an id fails every look-up.
    pub fn word(self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    pub fn id(self, index: usize) -> Id {
        Id(self.word(index))
    }

    pub fn words_from(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    pub fn ids_from(self, index: usize) -> impl Iterator<Item = Id> + Clone + 'a {
        self.words_from(index).iter().map(|&word| Id(word))
    }

    /// The operands, without the literals of the most common instructions.
    pub fn likely_ids(self) -> impl Iterator<Item = Id> + 'a {
        let (first, count) = match self.op {
            Op::ExtInst => (2, usize::MAX),
            Op::Variable | Op::LoopMerge | Op::SelectionMerge => (0, 0),
            Op::Load | Op::CompositeExtract | Op::Switch | Op::BranchConditional | Op::ArrayLength => (0, 1),
            Op::Store | Op::CompositeInsert | Op::VectorShuffle => (0, 2),
            _ => (0, usize::MAX),
        };
        self.ids_from(first).take(count)
    }

    /// The same instruction without its first operands.
    pub fn skip(self, operands: usize) -> Self {
        Self { operands: self.words_from(operands), ..self }
    }

    /// An enumerant, through one of the `from_u32` functions.
    pub fn enumerant<T>(self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let name = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        decode(self.word(index)).ok_or_else(|| unsupported!("{} {}", name(), self.word(index)))
    }

    /// The string that starts at an operand, and the index of the operand after it.
    pub fn string(self, index: usize) -> (String, usize) {
        let bytes = self.words_from(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1)
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.result != Id::default() {
            write!(f, "{} = ", self.result)?;
        }
        write!(f, "Op{:?} at word {}", self.op, self.offset)
    }
}
