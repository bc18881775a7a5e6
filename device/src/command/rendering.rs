//! The attachments of a run of draws: one subpass, or one instance of dynamic rendering.

use std::ops::Range;
use std::sync::Arc;

use softlane_rasterizer::{Attachment, MAX_SIZE, Pass, Rect};
use softlane_texel::{Aspect, Features, Reduction};

use crate::error::ensure;
use crate::limits::COLOR_ATTACHMENTS;
use crate::pipeline::Formats;
use crate::{Error, ImageView, Result};

#[derive(Clone)]
pub struct RenderTarget {
    pub view: Arc<ImageView>,
    /// The bits of a colour, or of a depth or stencil value first. `None` keeps the contents.
    pub clear: Option<[u32; 4]>,
    /// A bit for each view of a multiview pass that keeps its contents even so.
    pub kept_views: u32,
    pub store: bool,
    pub resolve: Option<Arc<ImageView>>,
}

#[derive(Clone, Default)]
pub struct Rendering {
    pub area: Rect,
    pub layers: u32,
    /// If not zero, each draw goes to each of these layers, and `layers` is ignored.
    pub view_mask: u32,
    pub colors: [Option<RenderTarget>; COLOR_ATTACHMENTS],
    pub depth: Option<RenderTarget>,
    pub stencil: Option<RenderTarget>,
    /// How depth and stencil are resolved, unless it is to their first sample.
    pub depth_stencil_reductions: [Option<Reduction>; 2],
}

impl Rendering {
    /// Attachments are numbered with the colours first, then depth, then stencil.
    pub(crate) fn index(aspect: Aspect, color: usize) -> Option<usize> {
        match aspect {
            Aspect::Color | Aspect::Plane0 | Aspect::Plane1 | Aspect::Plane2 => {
                (color < COLOR_ATTACHMENTS).then_some(color)
            }
            Aspect::Depth => Some(COLOR_ATTACHMENTS),
            Aspect::Stencil => Some(COLOR_ATTACHMENTS + 1),
        }
    }

    fn targets(&self) -> impl Iterator<Item = (usize, Aspect, &RenderTarget)> {
        let colors = self.colors.iter().map(|target| (Aspect::Color, target));
        let all = colors.chain([(Aspect::Depth, &self.depth), (Aspect::Stencil, &self.stencil)]).enumerate();
        all.filter_map(|(index, (aspect, target))| Some((index, aspect, target.as_ref()?)))
    }

    /// The layers that are rendered together: all of them, or each view's alone.
    pub(crate) fn layer_groups(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        let mask = self.view_mask;
        let views = (0..u32::BITS - mask.leading_zeros()).filter(move |view| mask >> view & 1 != 0);
        views.map(|view| view..view + 1).chain((mask == 0).then_some(0..self.layers.max(1)))
    }

    /// `None` if there are no attachments, so that the pipeline decides.
    pub(crate) fn samples(&self) -> Option<u32> {
        self.targets().next().map(|(_, _, target)| target.view.samples())
    }

    pub(crate) fn formats(&self) -> Formats {
        let plane = |target: &Option<RenderTarget>, aspect| target.as_ref()?.view.info().format.plane(aspect);
        Formats {
            colors: self.colors.each_ref().map(|target| plane(target, Aspect::Color)),
            depth: plane(&self.depth, Aspect::Depth),
            stencil: self.stencil.is_some(),
        }
    }

    /// Fails unless rendering would stay inside every attachment.
    pub(super) fn check(&self) -> Result<()> {
        let area = self.area;
        let covers =
            |extent: [u32; 3]| area.is_empty() || area.intersect(Rect::new([0; 2], [extent[0], extent[1]])) == area;
        ensure!(covers([MAX_SIZE; 3]), "the render area {area:?} is too large");
        let last_layer = self.layer_groups().last().map_or(0, |layers| layers.end - 1);
        ensure!(last_layer < MAX_SIZE, "{last_layer} layers are too many");
        for (_, aspect, target) in self.targets() {
            for view in [&target.view].into_iter().chain(&target.resolve) {
                let (format, attachment) =
                    (view.info().format, Features::COLOR_ATTACHMENT | Features::DEPTH_STENCIL_ATTACHMENT);
                if !format.image_features().intersects(attachment) {
                    return Err(Error::unsupported(format!("rendering to {format:?}")));
                }
                ensure!(covers(view.extent()), "the render area {area:?} is not inside an attachment");
                ensure!(
                    view.surface(aspect, last_layer).is_some(),
                    "an attachment lacks {aspect:?} layer {last_layer}"
                );
            }
            ensure!(Some(target.view.samples()) == self.samples(), "the attachments' sample counts differ");
        }
        Ok(())
    }

    /// Some layers for the rasterizer. `adjust` gets each attachment with its number, and may change or drop it.
    pub(crate) fn pass(
        &self,
        layers: Range<u32>,
        samples: u32,
        adjust: impl Fn(usize, Attachment) -> Option<Attachment>,
    ) -> Pass {
        let (layer, layers) = (layers.start, layers.len() as u32);
        let mut attachments = [None; COLOR_ATTACHMENTS + 2];
        for (index, aspect, target) in self.targets() {
            let Some(surface) = target.view.surface(aspect, layer) else { continue };
            let clear = target.clear.filter(|_| self.view_mask == 0 || target.kept_views >> layer & 1 == 0);
            let resolve = target.resolve.as_ref().and_then(|view| view.surface(aspect, layer));
            attachments[index] = adjust(index, Attachment { surface, clear, store: target.store, resolve });
        }
        let [colors @ .., depth, stencil] = attachments;
        Pass {
            area: self.area,
            layers,
            view: if self.view_mask == 0 { 0 } else { layer },
            samples,
            colors,
            depth,
            stencil,
            depth_stencil_reductions: self.depth_stencil_reductions,
        }
    }
}
