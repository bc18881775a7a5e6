//! The wide x86 back end, for AVX2 and AVX-512.
//!
//! A varying value is split into *parts* of one hardware vector each. Uniform integers live in general registers, and
//! a uniform float fills a vector, so that it needs no broadcast.

mod allocate;
mod call;
mod encode;
mod forms;
mod inst;
mod listing;
mod machine;
mod schedule;
mod select;
mod support;

use memmap2::{Mmap, MmapMut};
use softlane_ir::Function;

use crate::legalize::legalize;
use crate::native::Native;
use inst::Size;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    Avx2,
    Avx512,
}

impl Isa {
    /// The size of a vector.
    fn bytes(self) -> usize {
        if self == Self::Avx512 { 64 } else { 32 }
    }

    /// The 32-bit lanes of a vector.
    fn lanes(self) -> usize {
        self.bytes() / 4
    }

    fn full(self) -> Size {
        if self == Self::Avx512 { Size::Zmm } else { Size::Ymm }
    }

    fn half(self) -> Size {
        if self == Self::Avx512 { Size::Ymm } else { Size::Xmm }
    }

    /// Where a part of a varying `Bool` lives.
    fn mask(self) -> Size {
        if self == Self::Avx512 { Size::Mask } else { Size::Ymm }
    }

    fn vector_registers(self) -> usize {
        if self == Self::Avx512 { 32 } else { 16 }
    }
}

/// Compiles a lowered function.
pub fn compile(function: Function, isa: Isa) -> Result<Native, Box<dyn std::error::Error>> {
    let isa = if (function.lanes as usize) < isa.lanes() { Isa::Avx2 } else { isa };
    let mut machine = select::run(&legalize(function, &isa), isa);
    let mut listing = listing::Listing::new(&machine);
    schedule::run(&machine, &mut listing);
    let allocation = allocate::run(&mut machine, &listing);
    let image = encode::encode(&machine, &allocation)?;
    let pages = executable(&image.bytes)?;
    Ok(Native { code: &raw const pages[image.entry..], frame_size: allocation.frame_size, _owner: Box::new(pages) })
}

/// Pages that are never writable and executable at once.
fn executable(bytes: &[u8]) -> std::io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    pages.make_exec()
}
