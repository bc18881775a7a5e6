//! Commands that set a member of Vulkan's pipeline structures by its name.

use ash::vk;

use crate::error::{Result, bail};
use crate::model::{State, Stencil};
use crate::parse::names::Named;
use crate::parse::tokens::{Tokens, integer};

pub fn set(name: &str, state: &mut State, tokens: &mut Tokens) -> Result<()> {
    match name {
        "topology" => state.topology = enumerant(tokens)?,
        "primitiveRestartEnable" => state.primitive_restart = boolean(tokens)?,
        "patchControlPoints" => state.patch_control_points = tokens.integer()?,
        "depthClampEnable" => state.depth.clamp = boolean(tokens)?,
        "rasterizerDiscardEnable" => state.rasterizer_discard = boolean(tokens)?,
        "polygonMode" => state.polygon_mode = enumerant(tokens)?,
        "cullMode" => state.cull_mode = vk::CullModeFlags::from_raw(mask(tokens, cull_mode)? & 3),
        "frontFace" => state.front_face = enumerant(tokens)?,
        "depthBiasEnable" => state.depth.bias = boolean(tokens)?,
        "depthBiasConstantFactor" => state.depth.bias_constant = tokens.float()?,
        "depthBiasClamp" => state.depth.bias_clamp = tokens.float()?,
        "depthBiasSlopeFactor" => state.depth.bias_slope = tokens.float()?,
        "lineWidth" => state.line_width = tokens.float()?,
        "logicOpEnable" => state.logic_op_enable = boolean(tokens)?,
        "logicOp" => state.logic_op = enumerant(tokens)?,
        "blendEnable" => state.blend = boolean(tokens)?,
        "srcColorBlendFactor" => state.color_blend.source = enumerant(tokens)?,
        "dstColorBlendFactor" => state.color_blend.destination = enumerant(tokens)?,
        "colorBlendOp" => state.color_blend.op = enumerant(tokens)?,
        "srcAlphaBlendFactor" => state.alpha_blend.source = enumerant(tokens)?,
        "dstAlphaBlendFactor" => state.alpha_blend.destination = enumerant(tokens)?,
        "alphaBlendOp" => state.alpha_blend.op = enumerant(tokens)?,
        "colorWriteMask" => {
            let bits = mask(tokens, |name| Named::from_name(name).map(vk::ColorComponentFlags::as_raw))?;
            state.color_write_mask = vk::ColorComponentFlags::from_raw(bits & 15);
        }
        "depthTestEnable" => state.depth.test = boolean(tokens)?,
        "depthWriteEnable" => state.depth.write = boolean(tokens)?,
        "depthCompareOp" => state.depth.compare = enumerant(tokens)?,
        "depthBoundsTestEnable" => state.depth.bounds_test = boolean(tokens)?,
        "minDepthBounds" => state.depth.min_bound = tokens.float()?,
        "maxDepthBounds" => state.depth.max_bound = tokens.float()?,
        "stencilTestEnable" => state.stencil_test = boolean(tokens)?,
        _ => match name.split_once('.') {
            Some(("front", member)) => set_stencil(member, &mut state.front, tokens)?,
            Some(("back", member)) => set_stencil(member, &mut state.back, tokens)?,
            _ => bail!("unknown command `{name}`"),
        },
    }
    Ok(())
}

fn set_stencil(member: &str, face: &mut Stencil, tokens: &mut Tokens) -> Result<()> {
    match member {
        "failOp" => face.fail = enumerant(tokens)?,
        "passOp" => face.pass = enumerant(tokens)?,
        "depthFailOp" => face.depth_fail = enumerant(tokens)?,
        "compareOp" => face.compare = enumerant(tokens)?,
        "compareMask" => face.compare_mask = mask(tokens, |_| None)?,
        "writeMask" => face.write_mask = mask(tokens, |_| None)?,
        "reference" => face.reference = mask(tokens, |_| None)?,
        _ => bail!("unknown stencil setting `{member}`"),
    }
    Ok(())
}

fn boolean(tokens: &mut Tokens) -> Result<bool> {
    tokens.require("`true` or `false`", |word| match word.to_ascii_lowercase().as_str() {
        "true" | "vk_true" => Some(true),
        "false" | "vk_false" => Some(false),
        _ => integer::<i32>(word).map(|value| value != 0),
    })
}

/// An enumerant by name or by value.
fn enumerant<T: Named>(tokens: &mut Tokens) -> Result<T> {
    tokens.take_if(|word| T::all().nth(integer(word)?)).map_or_else(|| tokens.named(), Ok)
}

/// Integers and names, joined by `|`.
fn mask(tokens: &mut Tokens, flag: fn(&str) -> Option<u32>) -> Result<u32> {
    let mut bits = 0;
    loop {
        bits |= tokens.require("an integer or a flag", |word| integer::<i64>(word).map(|v| v as u32).or(flag(word)))?;
        if !tokens.eat("|") {
            return Ok(bits);
        }
    }
}

fn cull_mode(name: &str) -> Option<u32> {
    let names = ["NONE", "FRONT_BIT", "BACK_BIT", "FRONT_AND_BACK"];
    names.iter().position(|known| name.strip_prefix("VK_CULL_MODE_") == Some(known)).map(|value| value as u32)
}
