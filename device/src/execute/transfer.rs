//! Copies, fills and blits.

use super::Executor;
use super::parallel::{for_each_range, rows, with_scratch};
use crate::command::{Blit, Block, Decompress, Rows};
use crate::{Result, Span};

/// Fewer bytes, blitted texels or decoded blocks than these are not worth handing to another thread.
const SMALLEST_COPY: usize = 128 << 10;
const SMALLEST_BLIT: u32 = 8 << 10;
const SMALLEST_DECOMPRESSION: u32 = 512;

/// Calls `write` with pieces of the block's rows and their positions. They start at multiples of `unit` bytes.
fn for_each_piece<T: Sync>(block: &Block<T>, unit: usize, write: impl Fn(Span, [usize; 3]) + Sync) {
    let [bytes, height, slices] = block.size;
    for_each_range((bytes * height * slices) as u64, SMALLEST_COPY.next_multiple_of(unit) as u64, |range| {
        for (row, part) in rows(range, bytes as u64) {
            let position = [part.start as usize, row as usize % height, row as usize / height];
            write(block.target.at(position).clamped(0, (part.end - part.start) as usize), position);
        }
    });
}

pub(super) fn copy(block: &Block<Rows>) {
    for_each_piece(block, 1, |target, position| target.copy_from(block.source.at(position)));
}

pub(super) fn fill(block: &Block<Vec<u8>>) {
    for_each_piece(block, block.source.len(), |target, _| target.fill(&block.source));
}

pub(super) fn decompress(blocks: &Decompress) {
    let &Decompress { layout, level, origin: [x, y, z], extent: [width, height, slices], .. } = blocks;
    for_each_range((height * slices).into(), SMALLEST_DECOMPRESSION.div_ceil(width).into(), |rows| {
        let memory = blocks.memory.span().address() as *mut u8;
        for row in rows.start as u32..rows.end as u32 {
            // SAFETY: the copy checked that the box is inside the level, and each row goes to one thread.
            unsafe { layout.decompress(memory, level, x..x + width, y + row % height, z + row / height) };
        }
    });
}

impl Executor<'_> {
    pub(super) fn blit(&mut self, Blit { transfer, .. }: &Blit) -> Result<()> {
        if !self.engine.compiler.has_transfer(transfer.state()) {
            self.engine.time("compiling", || self.compile_ahead());
        }
        let kernel = self.engine.compiler.transfer(transfer.state())?;
        for_each_range(transfer.rows().into(), SMALLEST_BLIT.div_ceil(transfer.width().max(1)).into(), |rows| {
            // SAFETY: the kernel is this transfer's, it stays inside the two views, and the command keeps them alive.
            with_scratch(|scratch| unsafe {
                kernel.call(transfer.params(rows.start as u32..rows.end as u32), scratch)
            });
        });
        Ok(())
    }
}
