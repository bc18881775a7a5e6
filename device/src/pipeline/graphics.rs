//! A pipeline's fixed-function state, and what the rasterizer compiles of it.

use softlane_rasterizer::{
    Blend, ColorTarget, DepthStencil, Multisample, PipelineState, Rasterization, Stages, Topology, VertexAttribute,
};
use softlane_texel::{Features, Format};

use super::{Setting, Settings, Switches};
use crate::error::ensure;
use crate::{Error, Result, limits};

#[derive(Clone, Debug, Default)]
pub struct GraphicsState {
    pub attributes: Vec<VertexAttribute>,
    pub lower_left_domain: bool,
    pub rasterization: Rasterization,
    pub multisample: Multisample,
    /// One for each colour attachment. The formats come from the attachments themselves.
    pub outputs: Vec<Output>,
    pub logic_op_enable: bool,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// Bit 0 is red.
    pub write_mask: u32,
    pub blend: Option<Blend>,
}

/// The formats of a pass's attachments.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Formats {
    pub colors: [Option<Format>; limits::COLOR_ATTACHMENTS],
    pub depth: Option<Format>,
    pub stencil: bool,
}

impl GraphicsState {
    /// Refuses now what would otherwise fail at the first draw.
    pub(super) fn check(&self, stages: Stages) -> Result<()> {
        for &VertexAttribute { binding, format, offset, .. } in &self.attributes {
            // Generated code adds it as a signed number, and trusts the sum.
            ensure!(offset <= limits::BUFFER_RANGE / 2, "a vertex attribute cannot be at offset {offset}");
            ensure!((binding as usize) < limits::VERTEX_BUFFERS, "there is no vertex binding {binding}");
            if !format.buffer_features().contains(Features::VERTEX_BUFFER) {
                return Err(Error::unsupported(format!("a vertex attribute of {format:?}")));
            }
        }
        self.settings.iter().try_for_each(Setting::check)?;
        // What is left to commands is taken to be something that suits the stages.
        let mut settings = Settings::default();
        if stages.tessellation.is_some() {
            (settings.switches.topology, settings.switches.patch_size) = (Topology::PatchList, 1);
        }
        self.settings.iter().for_each(|&setting| settings.apply(setting));
        Ok(stages.check(&self.specialise(&settings.switches, &Formats::default()))?)
    }

    pub(super) fn attribute_locations(&self) -> Vec<u32> {
        self.attributes.iter().copied().flat_map(in_words).map(|attribute| attribute.location).collect()
    }

    pub(crate) fn vertex_bindings(&self) -> usize {
        self.attributes.iter().map(|attribute| attribute.binding as usize + 1).max().unwrap_or(0)
    }

    /// State that cannot have an effect is left out, so that it makes no variants.
    pub(super) fn specialise(&self, switches: &Switches, formats: &Formats) -> PipelineState {
        let depth_test = switches.depth_test && formats.depth.is_some();
        let color_count = formats.colors.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let colors = formats.colors[..color_count].iter().enumerate().map(|(index, format)| {
            let Output { write_mask, blend } = self
                .outputs
                .get(index)
                .copied()
                .filter(|_| switches.disabled_colors >> index & 1 == 0)
                .unwrap_or(Output { write_mask: 0, blend: None });
            format.map(|format| ColorTarget { format, write_mask, blend })
        });
        PipelineState {
            attributes: self.attributes.iter().copied().flat_map(in_words).collect(),
            topology: switches.topology,
            primitive_restart: switches.primitive_restart,
            patch_size: if switches.topology == Topology::PatchList { switches.patch_size } else { 0 },
            lower_left_domain: self.lower_left_domain,
            rasterizer_discard: switches.rasterizer_discard,
            rasterization: self.rasterization,
            depth_stencil: DepthStencil {
                depth_format: formats.depth,
                depth_test: depth_test.then_some(switches.depth_compare),
                depth_write: depth_test && switches.depth_write,
                depth_bounds_test: switches.depth_bounds_test && formats.depth.is_some(),
                stencil_test: (switches.stencil_test && formats.stencil).then_some(switches.stencil_ops),
            },
            multisample: self.multisample,
            colors: colors.collect(),
            logic_op: self.logic_op_enable.then_some(switches.logic_op),
        }
    }
}

/// A shader sees a 64-bit channel as two words, and a location holds four words.
fn in_words(attribute: VertexAttribute) -> Vec<VertexAttribute> {
    let VertexAttribute { location, format, offset, .. } = attribute;
    if !format.has_64_bit_channels() {
        return vec![attribute];
    }
    let part = |number: u32| VertexAttribute {
        location: location + number,
        format: if format.bytes() - 16 * number == 8 { Format::R32G32_UINT } else { Format::R32G32B32A32_UINT },
        offset: offset + 16 * number,
        ..attribute
    };
    (0..format.bytes().div_ceil(16)).map(part).collect()
}
