//! What happens to each attachment as a tile begins and ends.

use std::sync::Arc;

use smallvec::SmallVec;
use softlane_jit::{Kernel, Scratch};
use softlane_texel::{Format, Reduction};

use super::layout::{Attachments, Planes};
use super::memory::{TileMemory, fill_surface};
use crate::{Attachment, Draw, Error, Pass, Rect};

/// One attachment of a pass.
pub struct Target {
    pub id: Attachments,
    attachment: Attachment,
    samples: u32,
    clear: Option<SmallVec<[u32; 4]>>,
    is_touched: bool,
    is_written: bool,
    /// `None` where resolving takes the first sample.
    resolver: Option<Arc<Kernel>>,
}

/// One visit to a tile.
#[derive(Clone, Copy)]
pub struct Visit {
    pub layer: u32,
    /// The part of the render area in the tile.
    pub area: Rect,
    pub is_first: bool,
    pub is_last: bool,
    pub has_triangles: bool,
}

impl Target {
    pub fn all(
        pass: &Pass,
        draws: &[Draw],
        clear_texel: impl Fn(Format, [u32; 4]) -> Result<[u8; 16], Error>,
        resolver: impl Fn(Format, Reduction) -> Result<Arc<Kernel>, Error>,
    ) -> Result<Vec<Self>, Error> {
        let (touched, written) = draws.iter().fold((Attachments::NONE, Attachments::NONE), |all, draw| {
            (all.0 | draw.pipeline.plan.touched, all.1 | draw.pipeline.plan.written)
        });
        let target = |(id, attachment): (Attachments, Attachment)| {
            let format = attachment.surface.format;
            let words = |texel| bytemuck::cast::<_, [u32; 4]>(texel)[..format.words()].into();
            let reduction = match id {
                _ if attachment.resolve.is_none() || pass.samples == 1 => None,
                Attachments::DEPTH => pass.depth_stencil_reductions[0],
                Attachments::STENCIL => pass.depth_stencil_reductions[1],
                _ => (!format.is_integer()).then_some(Reduction::Average),
            };
            Ok(Self {
                id,
                attachment,
                samples: pass.samples,
                clear: attachment.clear.map(|value| clear_texel(format, value)).transpose()?.map(words),
                is_touched: touched.contains(id),
                is_written: written.contains(id),
                resolver: reduction.map(|reduction| resolver(format, reduction)).transpose()?,
            })
        };
        let colors = pass.colors.into_iter().enumerate().map(|(index, color)| (Attachments::color(index), color));
        let all = colors.chain([(Attachments::DEPTH, pass.depth), (Attachments::STENCIL, pass.stencil)]);
        all.filter_map(|(id, attachment)| Some((id, attachment?))).map(target).collect()
    }

    /// Whether a tile's last visit has work to do even without triangles.
    pub fn needs_visit(&self, is_first: bool) -> bool {
        self.attachment.resolve.is_some() || (is_first && self.clear.is_some() && self.attachment.store)
    }

    fn planes(&self) -> Planes {
        Planes::new(self.id, self.samples)
    }

    fn pending_clear(&self, visit: Visit) -> Option<&[u32]> {
        self.clear.as_deref().filter(|_| visit.is_first)
    }

    fn is_drawn(&self, visit: Visit) -> bool {
        visit.has_triangles && self.is_touched
    }

    /// Puts the attachment's contents in the tile, if a draw may use them.
    ///
    /// # Safety
    /// The attachment's surfaces must be valid, and nothing else may use them in the visit's area.
    pub unsafe fn begin(&self, memory: &mut TileMemory, visit: Visit) {
        match self.pending_clear(visit) {
            _ if !self.is_drawn(visit) => {}
            Some(texel) => memory.fill(self.planes(), self.samples, texel),
            // SAFETY: the caller's promise.
            None => unsafe {
                memory.load(self.planes(), self.samples, &self.attachment.surface.layer(visit.layer), visit.area)
            },
        }
    }

    /// # Safety
    /// As for [`Self::begin`].
    pub unsafe fn end(&self, memory: &mut TileMemory, scratch: &mut Scratch, visit: Visit) {
        let (planes, area, clear) = (self.planes(), visit.area, self.pending_clear(visit));
        let own = self.attachment.surface.layer(visit.layer);
        let surface = Some(&own).filter(|_| self.attachment.store || !visit.is_last);
        let resolved = self.attachment.resolve.map(|surface| surface.layer(visit.layer));
        let resolved = resolved.as_ref().filter(|_| visit.is_last);
        // SAFETY: the caller vouches for the surfaces, and the resolver stays within the attachment's planes.
        unsafe {
            match (self.is_drawn(visit), clear) {
                (false, Some(texel)) => {
                    surface.inspect(|surface| fill_surface(self.samples, surface, area, texel));
                    resolved.inspect(|surface| fill_surface(1, surface, area, texel));
                    return;
                }
                (false, None) if resolved.is_some() => memory.load(planes, self.samples, &own, area),
                (true, _) if self.is_written || clear.is_some() => {
                    surface.inspect(|surface| memory.store(planes, self.samples, surface, area));
                }
                _ => {}
            }
            if let Some(resolved) = resolved {
                self.resolver
                    .iter()
                    .for_each(|kernel| kernel.call([0, 0, 0, memory.address(planes.index(0, 0))], scratch));
                memory.store(planes, 1, resolved, area);
            }
        }
    }
}
