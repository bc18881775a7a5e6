//! Operands that are names, or masks of names.

use bitflags::Flags;
use rspirv::dr::Operand;
use rspirv::grammar::{LogicalOperand, OperandKind};
use rspirv::spirv;

use crate::data::Number;
use crate::error::{Result, error};

/// The value of `text`, and the operands that must follow it.
pub fn parse(kind: OperandKind, text: &str) -> Result<(u32, Vec<LogicalOperand>)> {
    let raw = || Some((Number::parse(text.strip_prefix('!')?)?.to_i128() as u32, Vec::new()));
    raw().or_else(|| named(kind, text)).ok_or_else(|| error!("unknown {kind:?} `{text}`"))
}

macro_rules! named {
    (values: $($value:ident)*; masks: $($mask:ident)*) => {
        fn named(kind: OperandKind, text: &str) -> Option<(u32, Vec<LogicalOperand>)> {
            match kind {
                $(OperandKind::$value => {
                    // Where a name would start with a digit, rspirv puts the kind before all of them.
                    let prefixed = || format!("{}{text}", stringify!($value)).parse();
                    let value: spirv::$value = text.parse().or_else(|()| prefixed()).ok()?;
                    Some((value as u32, Operand::$value(value).additional_operands()))
                })*
                $(OperandKind::$mask => mask(text, Operand::$mask),)*
                _ => None,
            }
        }
    };
}

named! {
    values: AccessQualifier AddressingModel BuiltIn Capability ComponentType CooperativeMatrixLayout
        CooperativeMatrixUse CooperativeVectorMatrixLayout Decoration Dim ExecutionMode ExecutionModel FPDenormMode
        FPEncoding FPOperationMode FPRoundingMode FunctionParameterAttribute GroupOperation ImageFormat LinkageType
        MemoryModel PackedVectorFormat SamplerAddressingMode SamplerFilterMode Scope SourceLanguage StorageClass;
    masks: CooperativeMatrixOperands CooperativeMatrixReduce FPFastMathMode FunctionControl ImageOperands LoopControl
        MemoryAccess MemorySemantics RawAccessChainOperands SelectionControl
}

fn mask<F: Flags<Bits = u32> + Copy>(text: &str, operand: fn(F) -> Operand) -> Option<(u32, Vec<LogicalOperand>)> {
    let mut bits = 0;
    for name in text.split('|') {
        let is_named = |flag: &&bitflags::Flag<F>| {
            let plain = flag.name().replace('_', "");
            [name, name.trim_end_matches("KHR")].iter().any(|name| name.eq_ignore_ascii_case(&plain))
        };
        bits |= F::FLAGS.iter().find(is_named).map(|flag| flag.value().bits()).or((name == "None").then_some(0))?;
    }
    // The parameters follow in the order of the bits.
    let parameters = (0..32).flat_map(|bit| operand(F::from_bits_retain(bits & 1 << bit)).additional_operands());
    Some((bits, parameters.collect()))
}
