//! `BIND` and `VERTEX_DATA`.

use ash::vk::{self, DescriptorType};

use super::{Names, Parser, unknown};
use crate::error::{Result, bail, ensure, error};
use crate::model::{Attachment, Binding, BufferId, Descriptor, Pipeline, Slot, VertexInput};
use crate::parse::tokens::Tokens;

impl Parser<'_> {
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline, tokens: &mut Tokens) -> Result<()> {
        match tokens.word("BUFFER or SAMPLER")? {
            "BUFFER" | "BUFFER_ARRAY" => self.bind_buffers(pipeline, tokens),
            "SAMPLER" | "SAMPLER_ARRAY" => {
                let samplers = list(&self.samplers, tokens)?.into_iter();
                let descriptors =
                    samplers.map(|id| Descriptor { sampler: Some(id), ..Descriptor::default() }).collect();
                pipeline.bindings.insert(slot(tokens)?, Binding { kind: DescriptorType::SAMPLER, descriptors });
                Ok(())
            }
            "ACCELERATION_STRUCTURE" => Err(self.unsupported(tokens, "ray tracing")),
            keyword => unknown(keyword, "BIND"),
        }
    }

    fn bind_buffers(&self, pipeline: &mut Pipeline, tokens: &mut Tokens) -> Result<()> {
        let buffers = list(&self.buffers, tokens)?;
        let (buffer, target) = (buffers[0], &mut pipeline.target);
        match tokens.expect("AS")?.word("a buffer type")? {
            "color" => {
                let location = tokens.expect("LOCATION")?.integer()?;
                target.colors.insert(location, Attachment { buffer, mip_level: self.base_mip_level(buffer, tokens)? });
            }
            "depth_stencil" => target.depth_stencil = Some(buffer.into()),
            "resolve" => target.resolves.push(buffer.into()),
            "push_constant" => pipeline.push_constants = Some(buffer),
            name => {
                let kind = descriptor_type(name)?;
                let has_sampler = kind == DescriptorType::COMBINED_IMAGE_SAMPLER;
                let sampler = has_sampler.then(|| self.samplers.known(tokens.expect("SAMPLER")?)).transpose()?;
                let slot = slot(tokens)?;
                let mut descriptors = Vec::new();
                let options = *tokens;
                for buffer in buffers {
                    *tokens = options;
                    let base_mip_level = self.base_mip_level(buffer, tokens)?;
                    descriptors.push(Descriptor {
                        buffer: Some(buffer),
                        sampler,
                        base_mip_level,
                        ..Default::default()
                    });
                }
                ranges(&mut descriptors, name.ends_with("_dynamic"), tokens)?;
                pipeline.bindings.insert(slot, Binding { kind, descriptors });
            }
        }
        Ok(())
    }

    fn base_mip_level(&self, buffer: BufferId, tokens: &mut Tokens) -> Result<u32> {
        let level = if tokens.eat("BASE_MIP_LEVEL") { tokens.integer()? } else { 0 };
        let buffer = &self.script[buffer];
        ensure!(level < buffer.mip_levels, "`{}` has no mip level {level}", buffer.name);
        Ok(level)
    }

    pub(super) fn vertex_data(&self, pipeline: &mut Pipeline, tokens: &mut Tokens) -> Result<()> {
        let buffer = self.buffers.known(tokens)?;
        let location = tokens.expect("LOCATION")?.integer()?;
        let (mut format, mut element_size) = (self.script[buffer].format.clone(), self.script[buffer].layout.stride);
        let (mut rate, mut offset, mut stride) = (vk::VertexInputRate::VERTEX, 0, None);
        while let Some(keyword) = tokens.take() {
            match keyword {
                "RATE" => rate = tokens.named()?,
                "OFFSET" => offset = tokens.integer()?,
                "STRIDE" => stride = Some(tokens.integer()?),
                "FORMAT" => {
                    let data_type = self.data_type(tokens)?;
                    (format, element_size) = (data_type.format(), data_type.layout(false)?.stride);
                }
                _ => unknown(keyword, "VERTEX_DATA")?,
            }
        }
        let format = format.ok_or_else(|| error!("this type is not a vertex format; give a FORMAT"))?;
        let stride = stride.unwrap_or(element_size as u32);
        pipeline.vertex_inputs.retain(|input| input.location != location);
        pipeline.vertex_inputs.push(VertexInput { buffer, location, format, offset, stride, rate });
        Ok(())
    }
}

/// Reads one or more names.
fn list<T: Clone>(names: &Names<T>, tokens: &mut Tokens) -> Result<Vec<T>> {
    let mut items = vec![names.known(tokens)?];
    while !matches!(tokens.peek(), None | Some("AS" | "DESCRIPTOR_SET")) {
        items.push(names.known(tokens)?);
    }
    Ok(items)
}

fn slot(tokens: &mut Tokens) -> Result<Slot> {
    Ok(Slot { set: tokens.expect("DESCRIPTOR_SET")?.integer()?, binding: tokens.expect("BINDING")?.integer()? })
}

fn descriptor_type(name: &str) -> Result<DescriptorType> {
    Ok(match name {
        "uniform" => DescriptorType::UNIFORM_BUFFER,
        "uniform_dynamic" => DescriptorType::UNIFORM_BUFFER_DYNAMIC,
        "uniform_texel_buffer" => DescriptorType::UNIFORM_TEXEL_BUFFER,
        "storage" => DescriptorType::STORAGE_BUFFER,
        "storage_dynamic" => DescriptorType::STORAGE_BUFFER_DYNAMIC,
        "storage_texel_buffer" => DescriptorType::STORAGE_TEXEL_BUFFER,
        "storage_image" => DescriptorType::STORAGE_IMAGE,
        "sampled_image" => DescriptorType::SAMPLED_IMAGE,
        "combined_image_sampler" => DescriptorType::COMBINED_IMAGE_SAMPLER,
        _ => bail!("unknown buffer type `{name}`"),
    })
}

/// Reads the offsets and ranges, which have one value for each descriptor.
fn ranges(descriptors: &mut [Descriptor], is_dynamic: bool, tokens: &mut Tokens) -> Result<()> {
    while let Some(keyword) = tokens.take() {
        for descriptor in descriptors.iter_mut() {
            match keyword {
                "OFFSET" if is_dynamic => descriptor.dynamic_offset = tokens.integer()?,
                "DESCRIPTOR_OFFSET" => descriptor.offset = tokens.integer::<u32>()?.into(),
                "DESCRIPTOR_RANGE" if tokens.eat("-1") => descriptor.range = None,
                "DESCRIPTOR_RANGE" => {
                    descriptor.range = Some(tokens.integer()?).filter(|&range| range != vk::WHOLE_SIZE)
                }
                _ => unknown(keyword, "BIND")?,
            }
        }
    }
    Ok(())
}
