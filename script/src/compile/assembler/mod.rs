//! A SPIR-V assembler for the syntax of `spirv-as`. rspirv's grammar tables say which operands an instruction takes.

mod enumerants;
mod lexer;
mod literals;

use std::collections::HashMap;
use std::sync::LazyLock;

use rspirv::grammar::{self, INSTRUCTION_TABLE, Instruction, LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use self::lexer::Token;
use super::TargetEnv;
use crate::data::{Kind, Scalar};
use crate::error::{Result, bail, ensure, error};

const WORD: Scalar = Scalar::new(Kind::Uint, 32);

/// Assembles `text`. An error carries the line within it.
pub fn assemble(text: &str, target: TargetEnv) -> Result<Vec<u32>> {
    let tokens = lexer::tokens(text)?;
    let header = vec![MAGIC_NUMBER, 1 << 16 | target.spirv_minor << 8, 0, 0, 0];
    let mut assembler = Assembler { tokens: &tokens, words: header, ..Assembler::default() };
    while !assembler.tokens.is_empty() {
        assembler.instruction().map_err(|error| error.at(assembler.line))?;
    }
    if let Some(id) = assembler.ids.iter().find(|id| !id.is_defined) {
        return Err(error!("{} is never defined", id.name).at(id.first_line));
    }
    assembler.words[3] = assembler.ids.len() as u32 + 1;
    Ok(assembler.words)
}

#[derive(Default)]
struct Assembler<'a> {
    tokens: &'a [Token<'a>],
    line: usize,
    words: Vec<u32>,
    /// Where the current instruction starts in `words`.
    start: usize,
    /// The name left of the current instruction's `=`, until it is written.
    result: Option<&'a str>,
    numbers: HashMap<&'a str, u32>,
    /// By number, from 1.
    ids: Vec<Id<'a>>,
}

#[derive(Default)]
struct Id<'a> {
    name: &'a str,
    first_line: usize,
    is_defined: bool,
    /// For a scalar type or a value of one: how to encode its literals.
    scalar: Option<Scalar>,
    /// For an imported instruction set: its name.
    import: &'a str,
}

impl<'a> Assembler<'a> {
    fn next(&mut self) -> Result<&'a str> {
        let token = self.tokens.split_off_first().ok_or_else(|| error!("the last instruction is incomplete"))?;
        self.line = token.line;
        Ok(token.text)
    }

    fn at_assignment(&self) -> bool {
        self.tokens.get(1).is_some_and(|token| token.text == "=")
    }

    fn at_operand(&self) -> bool {
        let is_opcode = |text: &str| text.strip_prefix("Op").is_some_and(|name| name.starts_with(char::is_uppercase));
        self.tokens.first().is_some_and(|token| !is_opcode(token.text)) && !self.at_assignment()
    }

    fn instruction(&mut self) -> Result<()> {
        if self.at_assignment() {
            self.result = Some(self.next()?);
            self.next()?;
        }
        let name = self.next()?;
        let instruction = name.strip_prefix("Op").and_then(opcode);
        let instruction = instruction.ok_or_else(|| error!("expected an instruction, found `{name}`"))?;
        self.start = self.words.len();
        self.words.push(instruction.opcode as u32);
        let first_operand = self.tokens.first().map_or("", |token| token.text);
        self.operands(instruction.operands)?;
        ensure!(self.result.is_none(), "{name} has no result");
        let length = u16::try_from(self.words.len() - self.start).map_err(|_| error!("this {name} is too long"))?;
        self.words[self.start] |= u32::from(length) << 16;
        self.remember(instruction, first_operand);
        Ok(())
    }

    /// Notes what later literals and extended instructions depend on.
    fn remember(&mut self, instruction: &Instruction, first_operand: &'a str) {
        let has_type = instruction.operands.first().is_some_and(|operand| operand.kind == OperandKind::IdResultType);
        match (instruction.opcode, &self.words[self.start + 1..]) {
            (Op::TypeInt, &[id, bits, signed]) => {
                self.id_mut(id).scalar = Some(Scalar::new(if signed == 0 { Kind::Uint } else { Kind::Sint }, bits));
            }
            (Op::TypeFloat, &[id, bits]) => self.id_mut(id).scalar = Some(Scalar::new(Kind::Float, bits)),
            (Op::ExtInstImport, &[id, ..]) => self.id_mut(id).import = first_operand.trim_matches('"'),
            (_, &[result_type, id, ..]) if has_type => self.id_mut(id).scalar = self.id_mut(result_type).scalar,
            _ => {}
        }
    }

    fn id_mut(&mut self, number: u32) -> &mut Id<'a> {
        &mut self.ids[number as usize - 1]
    }

    fn operands(&mut self, operands: &[LogicalOperand]) -> Result<()> {
        for operand in operands {
            match operand.quantifier {
                OperandQuantifier::One => self.operand(operand.kind)?,
                OperandQuantifier::ZeroOrOne if self.at_operand() => self.operand(operand.kind)?,
                OperandQuantifier::ZeroOrOne => {}
                OperandQuantifier::ZeroOrMore => {
                    while self.at_operand() {
                        self.operand(operand.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind) -> Result<()> {
        use OperandKind::*;
        if kind == IdResult {
            let name = self.result.take().ok_or_else(|| error!("this instruction needs a result: `%name = `"))?;
            let id = self.id(name)?;
            ensure!(!std::mem::replace(&mut id.is_defined, true), "{name} is defined twice");
            return Ok(());
        }
        ensure!(self.at_operand(), "an operand is missing: {kind:?}");
        let text = self.next()?;
        match kind {
            IdResultType | IdRef | IdScope | IdMemorySemantics => self.id(text).map(drop),
            PairIdRefIdRef => self.id(text).map(drop).and_then(|()| self.operand(IdRef)),
            PairIdRefLiteralInteger => self.id(text).map(drop).and_then(|()| self.operand(LiteralInteger)),
            PairLiteralIntegerIdRef => self.typed_number(text).and_then(|()| self.operand(IdRef)),
            LiteralContextDependentNumber => self.typed_number(text),
            LiteralString => literals::string(text, &mut self.words),
            LiteralInteger => literals::number(text, WORD, &mut self.words),
            LiteralFloat => literals::number(text, Scalar::new(Kind::Float, 32), &mut self.words),
            LiteralExtInstInteger => self.extended_instruction(text),
            LiteralSpecConstantOpInteger => {
                let operation = opcode(text).ok_or_else(|| error!("unknown operation `{text}`"))?;
                self.words.push(operation.opcode as u32);
                self.operands(operation.operands.get(2..).unwrap_or_default())
            }
            _ => {
                let (value, parameters) = enumerants::parse(kind, text)?;
                self.words.push(value);
                self.operands(&parameters)
            }
        }
    }

    /// Writes the number of `name`, which gets one when it first appears.
    fn id(&mut self, name: &'a str) -> Result<&mut Id<'a>> {
        ensure!(name.len() > 1 && name.starts_with('%'), "expected an id, found `{name}`");
        let number = *self.numbers.entry(name).or_insert_with(|| {
            self.ids.push(Id { name, first_line: self.line, ..Id::default() });
            self.ids.len() as u32
        });
        self.words.push(number);
        Ok(self.id_mut(number))
    }

    /// A literal whose type is the instruction's first operand, or the type of that operand.
    fn typed_number(&mut self, text: &str) -> Result<()> {
        let first = self.id_mut(self.words[self.start + 1]);
        match first.scalar {
            Some(scalar @ Scalar { bits: 8 | 16 | 32 | 64, .. }) => literals::number(text, scalar, &mut self.words),
            _ => bail!("`{text}` needs a scalar type, which {} does not give", first.name),
        }
    }

    fn extended_instruction(&mut self, text: &str) -> Result<()> {
        let set = self.id_mut(self.words[self.words.len() - 1]).import;
        match grammar::ext_inst_table(set).and_then(|table| table.iter().find(|entry| entry.opname == text)) {
            Some(instruction) => {
                self.words.push(instruction.opcode.into());
                self.operands(instruction.operands)
            }
            None => {
                let number = literals::number(text, WORD, &mut self.words);
                number.map_err(|_| error!("`{text}` is not an instruction of the set \"{set}\""))
            }
        }
    }
}

/// Looks up an instruction by its name without `Op`.
fn opcode(name: &str) -> Option<&'static Instruction<'static>> {
    static BY_NAME: LazyLock<HashMap<&str, &Instruction>> =
        LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|instruction| (instruction.opname, instruction)).collect());
    // The tables list an instruction that moved into the core without its old suffix.
    let promoted = || ["KHR", "EXT", "GOOGLE"].iter().find_map(|suffix| BY_NAME.get(name.strip_suffix(suffix)?));
    BY_NAME.get(name).or_else(promoted).copied()
}
