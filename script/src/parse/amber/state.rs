//! The fixed-function settings of a pipeline.

use super::{on_or_off, unknown};
use crate::error::Result;
use crate::model::{Depth, State, Stencil};
use crate::parse::tokens::Tokens;

pub fn setting(keyword: &str, state: &mut State, tokens: &mut Tokens) -> Result<()> {
    match keyword {
        "BLEND" => tokens.until_end(|tokens| blend(state, tokens)).map(|()| state.blend = true)?,
        "DEPTH" => tokens.until_end(|tokens| depth(&mut state.depth, tokens))?,
        "PATCH_CONTROL_POINTS" => state.patch_control_points = tokens.integer()?,
        "POLYGON_MODE" => state.polygon_mode = tokens.named()?,
        "STENCIL" => stencil(state, tokens)?,
        "VIEWPORT" => state.viewport = Some(viewport(tokens)?),
        _ => unknown(keyword, "PIPELINE")?,
    }
    Ok(())
}

fn viewport(tokens: &mut Tokens) -> Result<[f32; 6]> {
    let [x, y] = tokens.several(Tokens::float)?;
    let [width, height] = tokens.expect("SIZE")?.several(Tokens::float)?;
    let (mut near, mut far) = (0.0, 1.0);
    while let Some(keyword) = tokens.take() {
        match keyword {
            "MIN_DEPTH" => near = tokens.float()?,
            "MAX_DEPTH" => far = tokens.float()?,
            _ => unknown(keyword, "VIEWPORT")?,
        }
    }
    Ok([x, y, width, height, near, far])
}

fn depth(depth: &mut Depth, tokens: &mut Tokens) -> Result<()> {
    match tokens.word("a depth setting")? {
        "TEST" => depth.test = on_or_off(tokens)?,
        "WRITE" => depth.write = on_or_off(tokens)?,
        "CLAMP" => depth.clamp = on_or_off(tokens)?,
        "COMPARE_OP" => depth.compare = tokens.named()?,
        // Amber sets the bounds and leaves their test off.
        "BOUNDS" => {
            depth.min_bound = tokens.expect("min")?.float()?;
            depth.max_bound = tokens.expect("max")?.float()?;
        }
        "BIAS" => {
            depth.bias = true;
            depth.bias_constant = tokens.expect("constant")?.float()?;
            depth.bias_clamp = tokens.expect("clamp")?.float()?;
            depth.bias_slope = tokens.expect("slope")?.float()?;
        }
        keyword => unknown(keyword, "DEPTH")?,
    }
    Ok(())
}

fn stencil(state: &mut State, tokens: &mut Tokens) -> Result<()> {
    let State { front, back, stencil_test, .. } = state;
    let mut faces = tokens.require("`front`, `back` or `front_and_back`", |faces| match faces {
        "front" => Some(vec![front]),
        "back" => Some(vec![back]),
        "front_and_back" => Some(vec![front, back]),
        _ => None,
    })?;
    tokens.until_end(|tokens| {
        if tokens.eat("TEST") {
            return on_or_off(tokens).map(|on| *stencil_test = on);
        }
        let setting = *tokens;
        faces.iter_mut().try_for_each(|face| {
            *tokens = setting;
            stencil_face(face, tokens)
        })
    })
}

fn stencil_face(face: &mut Stencil, tokens: &mut Tokens) -> Result<()> {
    match tokens.word("a stencil setting")? {
        "FAIL_OP" => face.fail = tokens.named()?,
        "PASS_OP" => face.pass = tokens.named()?,
        "DEPTH_FAIL_OP" => face.depth_fail = tokens.named()?,
        "COMPARE_OP" => face.compare = tokens.named()?,
        "COMPARE_MASK" => face.compare_mask = tokens.integer()?,
        "WRITE_MASK" => face.write_mask = tokens.integer()?,
        "REFERENCE" => face.reference = tokens.integer()?,
        keyword => unknown(keyword, "STENCIL")?,
    }
    Ok(())
}

fn blend(state: &mut State, tokens: &mut Tokens) -> Result<()> {
    match tokens.word("a blend setting")? {
        "SRC_COLOR_FACTOR" => state.color_blend.source = tokens.named()?,
        "DST_COLOR_FACTOR" => state.color_blend.destination = tokens.named()?,
        "COLOR_OP" => state.color_blend.op = tokens.named()?,
        "SRC_ALPHA_FACTOR" => state.alpha_blend.source = tokens.named()?,
        "DST_ALPHA_FACTOR" => state.alpha_blend.destination = tokens.named()?,
        "ALPHA_OP" => state.alpha_blend.op = tokens.named()?,
        keyword => unknown(keyword, "BLEND")?,
    }
    Ok(())
}
