//! Decides how much of a pipeline's fragment work may be moved or left out without changing the result.

use softlane_shader::{BuiltIn, Effects, Sampling, Shader, Slot};
use softlane_texel::CompareOp;

use crate::tile::Attachments;
use crate::{DepthStencil, PipelineState, StencilOp};

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// What the coverage kernel tests and writes.
    pub early: DepthStencil,
    /// What the fragment kernel tests and writes. Its draws are shaded before any later one is covered.
    pub late: Option<DepthStencil>,
    /// Whether there is a fragment kernel at all.
    pub shades: bool,
    /// The shader runs for each of a pixel's several samples.
    pub is_per_sample: bool,
    /// Only the fragment kernel knows which samples an occlusion query counts.
    pub counts_late: bool,
    /// A sample that a later draw overwrites need not be shaded.
    pub may_be_hidden: bool,
    /// The shader sees which fragments share its batch, so that must not depend on other draws.
    pub sees_batch: bool,
    /// The kernel reads what it writes, so a sample may appear only once in a batch.
    pub reads_tile: bool,
    /// The colours of which every covered sample is replaced whole.
    pub overwritten: Attachments,
    pub written: Attachments,
    /// Read or written.
    pub touched: Attachments,
}

impl Plan {
    pub fn new(state: &PipelineState, shader: Option<&Shader>) -> Self {
        let effects = shader.map_or(Effects::empty(), Shader::effects);
        let (inputs, outputs) = shader.map_or((&[][..], &[][..]), |shader| (shader.inputs(), shader.outputs()));
        let sets = |built_in| outputs.iter().any(|output| output.slot == Slot::BuiltIn(built_in, 0));
        let tests = state.depth_stencil;

        let has_side_effects = effects.contains(Effects::SIDE_EFFECTS);
        let kills = effects.contains(Effects::DISCARDS)
            || sets(BuiltIn::SampleMask)
            || (state.multisample.alpha_to_coverage && shader.is_some());
        let sees_coverage = state.multisample.samples > 1
            && (effects.contains(Effects::CENTROID)
                || inputs.iter().any(|input| {
                    input.sampling == Sampling::Centroid || input.slot == Slot::BuiltIn(BuiltIn::SampleMask, 0)
                }));
        let probes = shader.map(Shader::probes).unwrap_or_default();
        let must_see_all =
            has_side_effects || sees_coverage || sets(BuiltIn::FragDepth) || sets(BuiltIn::FragStencilRefEXT);
        // A trace shows the fragments that fail the tests too, wherever testing them late changes nothing.
        let is_traced = probes.pixel.is_some();
        let is_forced_early =
            shader.is_some_and(|shader| shader.modes().early_fragment_tests) && (!is_traced || must_see_all || kills);
        let must_see_all = must_see_all || is_traced;
        let is_late =
            !is_forced_early && !tests.touched().is_empty() && (must_see_all || (kills && !tests.written().is_empty()));
        let early = match is_late {
            false => tests,
            true if must_see_all => DepthStencil::default(),
            true => tests.conservative(),
        };

        let (mut colors, mut overwritten, mut blends) = (Attachments::NONE, Attachments::NONE, false);
        for (index, target) in state.written_colors(outputs) {
            let is_blended = target.blend.is_some() || state.logic_op.is_some();
            let is_whole = target.format.channel_bits(target.write_mask) == target.format.channel_bits(0xf);
            colors |= Attachments::color(index);
            overwritten |= Attachments::color(index).only_if(is_whole && !is_blended && !kills && !is_late);
            blends |= is_blended;
        }
        let sees_batch = effects.contains(Effects::SUBGROUPS);
        let counts_late = is_late || (kills && !is_forced_early);
        Self {
            early,
            late: is_late.then_some(tests),
            shades: !colors.is_empty() || has_side_effects || counts_late || is_traced,
            is_per_sample: state.multisample.samples > 1
                && (state.multisample.sample_shading || effects.contains(Effects::SAMPLE_RATE)),
            counts_late,
            may_be_hidden: !(has_side_effects || sees_coverage || sees_batch || is_late || is_traced || probes.history),
            sees_batch,
            reads_tile: blends || is_late,
            overwritten,
            written: colors | tests.written(),
            touched: colors | tests.touched(),
        }
    }
}

impl DepthStencil {
    pub(crate) fn touched(self) -> Attachments {
        Attachments::DEPTH.only_if(self.depth_format.is_some() && (self.depth_test.is_some() || self.depth_bounds_test))
            | Attachments::STENCIL.only_if(self.stencil_test.is_some())
    }

    pub(crate) fn written(self) -> Attachments {
        let mut ops = self.stencil_test.iter().flatten().flat_map(|test| [test.fail, test.depth_fail, test.pass]);
        Attachments::DEPTH.only_if(self.depth_format.is_some() && self.depth_test.is_some() && self.depth_write)
            | Attachments::STENCIL.only_if(ops.any(|op| op != StencilOp::Keep))
    }

    /// A test that writes nothing, and rejects only samples that this one would reject without effect, even after
    /// more of the same draw has passed it.
    fn conservative(self) -> Self {
        let mut failures = self.stencil_test.iter().flatten().flat_map(|test| [test.fail, test.depth_fail]);
        let is_safe = self.depth_test != Some(CompareOp::NotEqual) && failures.all(|op| op == StencilOp::Keep);
        Self { depth_format: self.depth_format, depth_test: self.depth_test.filter(|_| is_safe), ..Self::default() }
    }
}
