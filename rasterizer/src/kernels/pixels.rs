//! A kernel's view of the tile: one pixel in each lane.

use softlane_ir::{Address, Builder, Type, Value};
use softlane_texel::Words;

use super::Param;
use crate::tile::{PLANE_BYTES, Planes};

#[derive(Clone, Copy)]
pub enum Pixels {
    /// The sixteen of one block, at this uniform offset in each plane.
    Block(Value),
    /// Any quads, each at its own offset. One may come twice, if the two write different samples.
    Quads(Value),
}

impl Pixels {
    fn address(self, b: &Builder, planes: Planes, word: usize, sample: Value) -> Address {
        let base = b.add(Param::Tile.value(b), b.zero_extend(b.mul(sample, PLANE_BYTES as i32)));
        let plane = Address::new(base).plus((planes.index(word, 0) * PLANE_BYTES) as i32).all_lanes_valid().exclusive();
        match self {
            Self::Block(offset) => plane.offset(b.add(offset, b.shl(b.lane(), 2))),
            Self::Quads(offset) => plane.offset(offset).quad_contiguous(),
        }
    }

    pub fn load(self, b: &Builder, planes: Planes, words: usize, sample: Value) -> Words {
        (0..words).map(|word| b.load(Type::I32, self.address(b, planes, word, sample))).collect()
    }

    /// Replaces `old`, which was loaded from the same place, in the lanes of `mask`.
    pub fn replace(self, b: &Builder, planes: Planes, sample: Value, mask: Value, old: &[Value], new: &[Value]) {
        let address = |word| self.address(b, planes, word, sample);
        match self {
            Self::Block(_) => (0..new.len()).for_each(|i| b.store(address(i), b.select(mask, new[i], old[i]))),
            Self::Quads(_) => b.if_then(mask, || (0..new.len()).for_each(|i| b.store(address(i), new[i]))),
        }
    }
}
