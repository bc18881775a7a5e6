//! Lowers one invocation to lane IR.
#![allow(dead_code)]

use std::sync::Arc;

use softlane_ir::Builder;

use crate::error::{Result, unsupported};
use crate::module::Instruction;
use crate::program::{Bits, Program};
use crate::{Bindings, Effects, Layout, Outputs, Resource, StageIo, Varying};

#[derive(Debug, Default)]
pub(crate) struct Usage {
    pub effects: Effects,
    pub resources: Vec<Resource>,
    pub push_constants: Option<Arc<Layout>>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    pub shared_memory_size: u32,
}

pub(crate) fn survey(_: &Program) -> Result<Usage> {
    Err(unsupported!("function bodies"))
}

pub(crate) fn emit(_: &Program, _: &Usage, _: &Builder, _: &dyn Bindings, _: &dyn StageIo) -> Result<Outputs> {
    Err(unsupported!("function bodies"))
}

pub(crate) fn fold(_: &Program, _: Instruction) -> Result<Bits> {
    Err(unsupported!("this constant"))
}
