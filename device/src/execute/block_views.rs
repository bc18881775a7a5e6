//! A shader or a pass can write the blocks of a compressed image, through a view that shows them as texels. Samplers
//! read a decoded copy, so that is made again as soon as the dispatch or the pass ends.

use std::ptr;

use super::{Executor, transfer};
use crate::{BindPoint, ImageView, Pipeline, Rendering};

impl<'a> Executor<'a> {
    /// Notes the views that the pipeline can store to.
    #[inline]
    pub(super) fn note_storage_images(&mut self, pipeline: &Pipeline, point: BindPoint) {
        if pipeline.interface.storage_image_sets != 0 {
            for set in self.state.sets(point, pipeline.interface.storage_image_sets) {
                set.block_views().for_each(|view| self.note(view));
            }
        }
    }

    pub(super) fn note_attachments(&mut self, rendering: &'a Rendering) {
        let views = rendering.colors.iter().flatten().flat_map(|target| target.resolve.iter().chain([&target.view]));
        views.filter(|view| view.shows_blocks()).for_each(|view| self.note(view));
    }

    fn note(&mut self, view: &'a ImageView) {
        if !self.block_views.iter().any(|&known| ptr::eq(known, view)) {
            self.block_views.push(view);
        }
    }

    pub(super) fn decode_block_views(&mut self) {
        for view in self.block_views.drain(..) {
            self.engine.time("block decoding", || transfer::decompress(&view.blocks()));
        }
    }
}
