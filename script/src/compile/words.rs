//! Small readings and edits of SPIR-V that need no parser.

use std::ops::Range;

use rspirv::spirv::{Decoration, Op, SourceLanguage, StorageClass};

use crate::data::{Kind, Number, Scalar};
use crate::error::{Result, bail, ensure, error};

const HEADER_WORDS: usize = 5;

/// The operands of each instruction of one kind, with their range in `words`.
pub fn operands(words: &[u32], op: Op) -> impl Iterator<Item = (Range<usize>, &[u32])> {
    let at = |start: usize| Some(start..start + (words.get(start)? >> 16).max(1) as usize);
    let all = std::iter::successors(at(HEADER_WORDS), move |last| at(last.end));
    let chosen = all.filter(move |range| words[range.start] & 0xffff == op as u32);
    chosen.filter_map(|Range { start, end }| Some((start + 1..end, words.get(start + 1..end)?)))
}

pub fn string(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into()
}

fn name(words: &[u32], id: u32) -> Option<String> {
    operands(words, Op::Name).find(|(_, it)| it.first() == Some(&id)).map(|(_, it)| string(&it[1..]))
}

/// Each id that has a decoration, and where the decoration's number is.
fn decorated(words: &[u32], decoration: Decoration) -> impl Iterator<Item = (u32, usize)> {
    operands(words, Op::Decorate).filter_map(move |(range, operands)| match *operands {
        [id, kind, _] if kind == decoration as u32 => Some((id, range.end - 1)),
        _ => None,
    })
}

pub fn is_from_hlsl(words: &[u32]) -> bool {
    let languages = [SourceLanguage::HLSL, SourceLanguage::Slang].map(|language| language as u32);
    operands(words, Op::Source).any(|(_, it)| it.first().is_some_and(|language| languages.contains(language)))
}

/// Moves each input to the location of the producer's output of the same name.
pub fn match_locations(words: &mut [u32], producer: &[u32]) {
    let located = |words: &[u32], class: StorageClass| -> Vec<(String, usize)> {
        let is_of_class = |id| operands(words, Op::Variable).any(|(_, it)| it.get(1..3) == Some(&[id, class as u32]));
        let variables = decorated(words, Decoration::Location).filter(|&(id, _)| is_of_class(id));
        variables.filter_map(|(id, at)| Some((name(words, id).filter(|name| !name.is_empty())?, at))).collect()
    };
    let outputs = located(producer, StorageClass::Output);
    for (name, at) in located(words, StorageClass::Input) {
        if let Some(&(_, from)) = outputs.iter().find(|(other, _)| *other == name) {
            words[at] = producer[from];
        }
    }
}

/// A specialization constant, or an `override` of WGSL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// Its name in the source.
    pub name: Option<String>,
    /// Its `constant_id` or `@id`.
    pub id: Option<u32>,
}

impl Constant {
    /// Whether `name` is its name or its number.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name) || self.id.is_some_and(|id| name.parse() == Ok(id))
    }

    /// The one of `all` that has this name or number.
    pub fn find<'a>(all: &'a [Self], name: &str) -> Result<&'a Self> {
        all.iter().find(|constant| constant.is_named(name)).ok_or_else(|| {
            let label = |it: &Self| it.name.clone().or(it.id.map(|id| id.to_string())).unwrap_or_default();
            let names = if all.is_empty() { "none".into() } else { Vec::from_iter(all.iter().map(label)).join(", ") };
            error!("there is no constant `{name}`; the shader has {names}")
        })
    }
}

pub fn constants(words: &[u32]) -> Vec<Constant> {
    let all = decorated(words, Decoration::SpecId);
    all.map(|(id, at)| Constant { name: name(words, id), id: Some(words[at]) }).collect()
}

/// Changes the default value of a specialization constant, so that whoever reads the module sees the new one.
pub fn set_constant(words: &mut [u32], name: &str, text: &str) -> Result<()> {
    let number = Constant::find(&constants(words), name)?.id;
    let ids = decorated(words, Decoration::SpecId).filter(|&(_, at)| Some(words[at]) == number);
    for id in Vec::from_iter(ids.map(|(id, _)| id)) {
        let definition = |op| operands(words, op).find(|(_, it)| it.get(1) == Some(&id)).map(|(range, _)| range);
        if let Some(range) = definition(Op::SpecConstantTrue).or(definition(Op::SpecConstantFalse)) {
            let op = match text {
                "true" | "1" => Op::SpecConstantTrue,
                "false" | "0" => Op::SpecConstantFalse,
                _ => bail!("the constant `{name}` is true or false, not `{text}`"),
            };
            words[range.start - 1] = words[range.start - 1] & !0xffff | op as u32;
        } else if let Some(range) = definition(Op::SpecConstant) {
            let ty = scalar_type(words, words[range.start]).ok_or_else(|| error!("`{name}` is not a number"))?;
            let value = Number::parse(text).filter(|&value| ty.kind == Kind::Float || ty.cast(value) == value);
            let Some(value) = value else { bail!("the constant `{name}` cannot hold `{text}`") };
            let bits = if ty.kind == Kind::Float { ty.encode(value) } else { value.to_i128() as u64 };
            let literal = &mut words[range][2..];
            ensure!(literal.len() == ty.size().div_ceil(4), "the constant `{name}` is malformed");
            literal.copy_from_slice(&[bits as u32, (bits >> 32) as u32][..literal.len()]);
        }
    }
    Ok(())
}

fn scalar_type(words: &[u32], id: u32) -> Option<Scalar> {
    let declaration = |op| operands(words, op).find(|(_, it)| it.first() == Some(&id)).map(|(_, it)| &it[1..]);
    match (declaration(Op::TypeInt), declaration(Op::TypeFloat)) {
        (Some(&[bits @ (8 | 16 | 32 | 64), sign]), _) => {
            Some(Scalar::new(if sign == 0 { Kind::Uint } else { Kind::Sint }, bits))
        }
        (_, Some(&[bits @ (16 | 32 | 64)])) => Some(Scalar::new(Kind::Float, bits)),
        _ => None,
    }
}
