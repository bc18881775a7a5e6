//! Render passes. Each subpass becomes a [`Rendering`] of its own.

use std::sync::Arc;

use softlane_rasterizer::Rect;
use softlane_texel::{Aspect, Format, Reduction};

use super::{Recorder, RenderTarget, Rendering};
use crate::error::ensure;
use crate::{ImageView, Result, limits};

/// What happens to an aspect before its first use, and after its last.
#[derive(Clone, Copy, Debug)]
pub struct Operations {
    pub clear: bool,
    pub store: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct AttachmentInfo {
    pub format: Format,
    /// For colour or depth.
    pub operations: Operations,
    pub stencil_operations: Operations,
}

/// Attachments by their index in the pass.
#[derive(Clone, Debug, Default)]
pub struct Subpass {
    pub inputs: Vec<usize>,
    pub colors: Vec<Option<usize>>,
    /// One for each colour, or none.
    pub resolves: Vec<Option<usize>>,
    pub depth_stencil: Option<usize>,
    pub depth_resolve: Option<usize>,
    pub stencil_resolve: Option<usize>,
    pub depth_stencil_reductions: [Option<Reduction>; 2],
    pub view_mask: u32,
}

impl Subpass {
    fn written(&self) -> impl Iterator<Item = usize> {
        let others = [&self.depth_stencil, &self.depth_resolve, &self.stencil_resolve];
        self.colors.iter().chain(&self.resolves).chain(others).flatten().copied()
    }

    fn used(&self) -> impl Iterator<Item = usize> {
        self.written().chain(self.inputs.iter().copied())
    }

    fn uses(&self, attachment: usize) -> bool {
        self.used().any(|used| used == attachment)
    }
}

pub struct RenderPass {
    attachments: Vec<AttachmentInfo>,
    subpasses: Vec<Subpass>,
}

impl RenderPass {
    pub fn new(attachments: Vec<AttachmentInfo>, subpasses: Vec<Subpass>) -> Result<Arc<Self>> {
        for subpass in &subpasses {
            ensure!(subpass.used().all(|index| index < attachments.len()), "a subpass names a missing attachment");
            ensure!(subpass.colors.len() <= limits::COLOR_ATTACHMENTS, "a subpass has too many colour attachments");
        }
        Ok(Arc::new(Self { attachments, subpasses }))
    }

    pub fn subpasses(&self) -> &[Subpass] {
        &self.subpasses
    }
}

impl Recorder {
    /// Begins a subpass, which [`Self::end_rendering`] ends. `clears` is indexed like `views`, and may be shorter; a
    /// stencil value is the second word.
    pub fn begin_subpass(
        &mut self,
        pass: &RenderPass,
        number: usize,
        views: &[Arc<ImageView>],
        clears: &[[u32; 4]],
        area: Rect,
        layers: u32,
    ) -> Result<()> {
        ensure!(number < pass.subpasses.len(), "the render pass has no subpass {number}");
        ensure!(views.len() == pass.attachments.len(), "the framebuffer does not fit the render pass");
        let (earlier, subpass, later) =
            (&pass.subpasses[..number], &pass.subpasses[number], &pass.subpasses[number + 1..]);
        let target = |index: Option<usize>, aspect, resolve: Option<usize>| {
            let index = index?;
            let (info, value) = (pass.attachments[index], clears.get(index).copied().unwrap_or_default());
            info.format.plane(aspect)?;
            let (operations, value) = match aspect {
                Aspect::Stencil => (info.stencil_operations, [value[1] & 0xff, 0, 0, 0]),
                _ => (info.operations, value),
            };
            let users = || earlier.iter().filter(|subpass| subpass.uses(index));
            let resolve = resolve.map(|index| &views[index]).filter(|view| view.info().format.plane(aspect).is_some());
            Some(RenderTarget {
                view: views[index].clone(),
                clear: (operations.clear && users().all(|subpass| subpass.view_mask != 0)).then_some(value),
                kept_views: users().fold(0, |views, subpass| views | subpass.view_mask),
                store: operations.store || later.iter().any(|subpass| subpass.uses(index)),
                resolve: resolve.cloned(),
            })
        };
        // Depth or stencil that is only read, or is left out of a resolve, still has its load operation.
        let whole = Rendering { area, layers, view_mask: subpass.view_mask, ..Rendering::default() };
        for index in (0..views.len()).filter(|&index| subpass.uses(index)) {
            let cleared = |aspect, resolve| {
                let has_source =
                    subpass.depth_stencil.is_some_and(|it| pass.attachments[it].format.plane(aspect).is_some());
                let is_written = has_source && [subpass.depth_stencil, resolve].contains(&Some(index));
                let target = if is_written { None } else { target(Some(index), aspect, None) };
                target.filter(|target| target.clear.is_some()).map(|target| RenderTarget { store: true, ..target })
            };
            let (depth, stencil) =
                (cleared(Aspect::Depth, subpass.depth_resolve), cleared(Aspect::Stencil, subpass.stencil_resolve));
            if depth.is_some() || stencil.is_some() {
                self.begin_rendering(Rendering { depth, stencil, ..whole.clone() })?;
                self.end_rendering();
            }
        }
        let entry = |list: &[Option<usize>], index: usize| list.get(index).copied().flatten();
        self.begin_rendering(Rendering {
            colors: std::array::from_fn(|at| {
                target(entry(&subpass.colors, at), Aspect::Color, entry(&subpass.resolves, at))
            }),
            depth: target(subpass.depth_stencil, Aspect::Depth, subpass.depth_resolve),
            stencil: target(subpass.depth_stencil, Aspect::Stencil, subpass.stencil_resolve),
            depth_stencil_reductions: subpass.depth_stencil_reductions,
            ..whole
        })?;
        // Input attachments are read from memory, so a clear must get there first.
        if subpass.written().any(|index| subpass.inputs.contains(&index)) {
            self.barrier();
        }
        Ok(())
    }
}
