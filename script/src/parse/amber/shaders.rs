//! `SHADER` and `SAMPLER`.

use ash::vk;

use super::{Parser, on_or_off, unknown};
use crate::error::{Result, bail, ensure};
use crate::model::{Origin, Sampler, Shader, Source, Text};
use crate::parse::tokens::Tokens;
use crate::parse::{binary, hexadecimal, passthrough, read, read_text};

impl Parser<'_> {
    pub(super) fn shader(&mut self, tokens: &mut Tokens) -> Result<()> {
        let line = tokens.line();
        if let Some("ray_generation" | "any_hit" | "closest_hit" | "miss" | "intersection" | "callable") = tokens.peek()
        {
            return Err(self.unsupported(tokens, "ray tracing"));
        }
        let stage = if tokens.eat("multi") { vk::ShaderStageFlags::empty() } else { tokens.named()? };
        let name = self.shaders.fresh(tokens)?;
        let language = tokens.word("a shader format")?;
        let target = tokens.eat("TARGET_ENV").then(|| tokens.word("a target environment")?.parse()).transpose()?;
        let source = match language {
            "PASSTHROUGH" => {
                ensure!(stage == vk::ShaderStageFlags::VERTEX, "only a vertex shader can be PASSTHROUGH");
                passthrough()
            }
            "GLSL" => {
                ensure!(!stage.is_empty(), "a multi shader must be SPIR-V");
                Source::Glsl(vec![self.shader_text(tokens)?])
            }
            "SPIRV-ASM" => Source::Assembly(self.shader_text(tokens)?),
            "SPIRV-HEX" => {
                let text = self.shader_text(tokens)?;
                binary(&hexadecimal(&text.text, 1).map_err(|error| text.locate(error))?)?
            }
            "SPIRV-BIN" => binary(&read(&self.input(tokens.expect("FILE")?.word("a file name")?))?)?,
            "HLSL" | "OPENCL-C" => return Err(self.unsupported(tokens, language)),
            _ => bail!("unknown shader format `{language}`"),
        };
        self.shaders.insert(name, self.script.add_shader(Shader { name: name.into(), line, stage, target, source }));
        Ok(())
    }

    fn shader_text(&mut self, tokens: &mut Tokens) -> Result<Text> {
        if tokens.eat("VIRTUAL_FILE") {
            self.files.known(tokens)
        } else if tokens.eat("FILE") {
            let name = tokens.word("a file name")?;
            Ok(Text { text: read_text(&self.input(name))?, origin: Origin::File(name.into()) })
        } else {
            tokens.text_until_end()
        }
    }

    pub(super) fn sampler(&mut self, tokens: &mut Tokens) -> Result<()> {
        let name = self.samplers.fresh(tokens)?;
        let mut sampler = Sampler::default().max_lod(1.0);
        while let Some(keyword) = tokens.take() {
            sampler = match keyword {
                "MAG_FILTER" => sampler.mag_filter(tokens.named()?),
                "MIN_FILTER" => sampler.min_filter(tokens.named()?),
                "MIPMAP_FILTER" => sampler.mipmap_mode(tokens.named()?),
                "ADDRESS_MODE_U" => sampler.address_mode_u(tokens.named()?),
                "ADDRESS_MODE_V" => sampler.address_mode_v(tokens.named()?),
                "ADDRESS_MODE_W" => sampler.address_mode_w(tokens.named()?),
                "BORDER_COLOR" => sampler.border_color(tokens.named()?),
                "MIN_LOD" => sampler.min_lod(tokens.float()?),
                "MAX_LOD" => sampler.max_lod(tokens.float()?),
                "NORMALIZED_COORDS" => sampler.unnormalized_coordinates(false),
                "UNNORMALIZED_COORDS" => sampler.unnormalized_coordinates(true).min_lod(0.0).max_lod(0.0),
                "COMPARE" => sampler.compare_enable(on_or_off(tokens)?),
                "COMPARE_OP" => sampler.compare_op(tokens.named()?),
                _ => unknown(keyword, "SAMPLER")?,
            };
        }
        ensure!(sampler.min_lod <= sampler.max_lod, "MIN_LOD is greater than MAX_LOD");
        self.samplers.insert(name, self.script.add_sampler(sampler));
        Ok(())
    }
}
