//! What a script leaves behind: its picture, and the images and buffers that were asked for.

use ash::vk::DescriptorType;
use image::RgbaImage;

use super::session::Session;
use crate::error::{Result, ensure, error};
use crate::model::{BufferId, FRAMEBUFFER, Script, Slot};

impl Session<'_> {
    /// The buffer named `framebuffer` if the script draws to it, or else the image written last.
    pub fn picture(&self) -> Option<RgbaImage> {
        let drawn = self.passes.keys().flat_map(|&id| self.script[id].target.attachments().map(|a| a.buffer));
        let named = drawn.filter(|&id| self.script[id].name == FRAMEBUFFER);
        self.pixels(named.chain([self.last_image?]).find(|&id| !self.script[id].is_multisampled())?).ok()
    }

    /// The image with this name.
    pub fn image(&self, name: &str) -> Result<RgbaImage> {
        self.pixels(named(self.script, name).ok_or_else(|| error!("the script has no image named `{name}`"))?)
    }

    fn pixels(&self, id: BufferId) -> Result<RgbaImage> {
        let buffer = &self.script[id];
        ensure!(!buffer.is_multisampled(), "`{}` is multisampled; name a resolve target instead", buffer.name);
        let (format, [width, height, _]) = (buffer.texel_format()?, buffer.extent);
        let texels = self.memory.bytes(id).chunks_exact(format.texel_size()).take(width as usize * height as usize);
        let mut channels = Vec::with_capacity(4 * texels.len());
        format.append_rgba8(texels, &mut channels);
        RgbaImage::from_raw(width, height, channels).ok_or_else(|| error!("`{}` holds no pixels", buffer.name))
    }

    /// The bytes of the buffer that `choice` stands for: see [`Options::buffers`](super::Options::buffers).
    pub fn buffer(&self, choice: &str) -> Result<Vec<u8>> {
        let id = named(self.script, choice).map_or_else(|| bound(self.script, choice), Ok)?;
        Ok(self.memory.bytes(id)[..self.script[id].size()].to_vec())
    }
}

fn named(script: &Script, name: &str) -> Option<BufferId> {
    script.buffer_ids().find(|&id| script[id].name == name)
}

/// The first buffer that fits `[pipeline:][set:]binding`, or the first of all for an empty choice.
fn bound(script: &Script, choice: &str) -> Result<BufferId> {
    let (pipelines, place) = match choice.split_once(':') {
        Some((name, place)) if name.parse::<u32>().is_err() => {
            let id = script.pipeline_names.get(name).ok_or_else(|| error!("there is no pipeline named `{name}`"))?;
            (std::slice::from_ref(&script[*id]), place)
        }
        _ => (&script.pipelines[..], choice),
    };
    let fits = |Slot { set, binding }| {
        ["".into(), format!("{binding}"), format!("{set}:{binding}")].contains(&place.to_owned())
    };
    let buffers = pipelines.iter().flat_map(|pipeline| &pipeline.bindings).filter_map(|(&slot, binding)| {
        let is_image = matches!(
            binding.kind,
            DescriptorType::SAMPLED_IMAGE | DescriptorType::COMBINED_IMAGE_SAMPLER | DescriptorType::STORAGE_IMAGE
        );
        Some((slot, binding.descriptors.first()?.buffer?)).filter(|_| !(is_image && place.is_empty()))
    });
    buffers.clone().find(|&(slot, _)| fits(slot)).map(|(_, id)| id).ok_or_else(|| {
        let mut known: Vec<_> = buffers.map(|(Slot { set, binding }, _)| format!("{set}:{binding}")).collect();
        known.sort();
        known.dedup();
        match known[..] {
            [] => error!("the script binds no buffer"),
            _ => error!("no buffer is named or bound as `{choice}`; the script binds {}", known.join(", ")),
        }
    })
}
