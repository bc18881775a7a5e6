//! The uniforms that a draw fills in by their names: Shadertoy's, and their likes in other tools.

use softlane_device::BindPoint;
use softlane_shader::{Part, join_path};

use super::error::{PipelineError, Result};
use super::names::{Kind, Place, Target, Variable};
use super::{Draw, Pipeline};
use crate::data::{Number, limited, scalar_count, spread};

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Resolution,
    Time,
    TimeDelta,
    Frame,
    FrameRate,
    Date,
    SampleRate,
    ChannelResolutions,
    Zero,
}

impl Meaning {
    /// Gives too whether the name is a common word, which only an animation claims.
    fn of(name: &str) -> Option<(Self, bool)> {
        let meaning = match name {
            "iResolution" | "u_resolution" | "uResolution" | "resolution" => Self::Resolution,
            "iTime" | "iChannelTime" | "u_time" | "uTime" | "time" => Self::Time,
            "iTimeDelta" | "u_delta" => Self::TimeDelta,
            "iFrame" | "u_frame" | "uFrame" | "frame" => Self::Frame,
            "iFrameRate" => Self::FrameRate,
            "iDate" | "u_date" => Self::Date,
            "iSampleRate" => Self::SampleRate,
            "iChannelResolution" => Self::ChannelResolutions,
            "iMouse" | "u_mouse" | "uMouse" => Self::Zero,
            _ => return None,
        };
        Some((meaning, matches!(name, "time" | "frame")))
    }
}

#[derive(Clone)]
pub struct Automatic {
    name: String,
    target: Target,
    meaning: Meaning,
    needs_animation: bool,
}

impl Automatic {
    pub fn among(variables: &[Variable]) -> Vec<Self> {
        let mut all = Vec::new();
        for variable in variables.iter().filter(|variable| variable.kind == Kind::Uniform && variable.count == 1) {
            for (path, leaf) in leaves(variable) {
                let Some((meaning, needs_animation)) = path.rsplit('.').next().and_then(Meaning::of) else { continue };
                let layout = leaf.member.map(|member| &member.layout).or(variable.layout.as_ref()).cloned();
                let target = Target { offset: leaf.offset as usize, layout, ..variable.whole() };
                all.push(Self { name: path, target, meaning, needs_animation });
            }
        }
        all
    }
}

/// The members of a block that hold numbers, each with its name. Of an array of structs, only the first element.
fn leaves(variable: &Variable) -> Vec<(String, Part<'_>)> {
    let Some(layout) = &variable.layout else { return Vec::new() };
    layout.leaves(1).into_iter().map(|leaf| (join_path(variable.root(), &leaf.path), leaf)).collect()
}

impl Pipeline {
    /// The names of the members of uniform and push constant blocks.
    pub fn uniforms(&self) -> Vec<String> {
        let blocks = self.variables.iter().filter(|variable| variable.kind == Kind::Uniform && variable.count == 1);
        blocks.flat_map(leaves).map(|(name, _)| name).collect()
    }

    /// The members of blocks in the last run that nobody gave a value, and that were therefore zero.
    pub fn unset(&self) -> Vec<String> {
        let used = self.linked.iter().flat_map(|linked| &linked.used);
        let mut names = Vec::from_iter(used.filter(|it| it.kind == Kind::Uniform).flat_map(|it| self.unset_in(it)));
        names.dedup();
        names
    }

    pub(super) fn unset_in(&self, variable: &Variable) -> Vec<String> {
        let has_value = |offset| {
            self.buffers.get(&variable.place).is_some_and(|buffer| buffer.is_given(offset))
                || self.filled.contains(&(variable.place, offset))
        };
        let is_padding = |name: &str| name.rsplit('.').next().is_some_and(crate::layout::is_padding);
        let unset = leaves(variable)
            .into_iter()
            .filter(|(name, leaf)| !has_value(leaf.offset as usize) && (leaf.offset == 0 || !is_padding(name)));
        unset.map(|(name, _)| name).collect()
    }

    /// Writes those that the caller has left alone.
    pub(super) fn fill_in_uniforms(&mut self, draw: &Draw) -> Result<()> {
        self.filled.clear();
        for Automatic { name, target, meaning, needs_animation } in self.link(BindPoint::Graphics)?.automatic.clone() {
            let old = self.buffers.get(&target.place);
            let is_given = old.is_some_and(|buffer| buffer.is_given(target.offset));
            let Some(layout) = target.layout.as_ref().filter(|layout| scalar_count(layout) <= 16) else { continue };
            if is_given || needs_animation && draw.frame.is_none() {
                continue;
            }
            let values = self.values(meaning, draw);
            let numbers = (0..scalar_count(layout)).map(|index| Number::Float(values[index % values.len()]));
            let mut bytes = Vec::new();
            // A member that cannot hold the value is something else of the same name.
            if spread(&mut bytes, layout, &[], numbers).is_ok() {
                let size = limited(target.room(0).max(old.map_or(0, |old| old.size())));
                let size = size.map_err(|problem| PipelineError::data(&name, problem))?;
                self.resized(&target, size)?.write(target.offset, &bytes)?;
                self.filled.push((target.place, target.offset));
            }
        }
        Ok(())
    }

    fn values(&self, meaning: Meaning, draw: &Draw) -> Vec<f64> {
        let frame = draw.frame.unwrap_or_default();
        match meaning {
            Meaning::Resolution => vec![draw.width.into(), draw.height.into(), 1.0, 1.0],
            Meaning::Time => vec![frame.time],
            Meaning::TimeDelta => vec![1.0 / frame.rate],
            Meaning::Frame => vec![frame.number.into()],
            Meaning::FrameRate => vec![frame.rate],
            // A fixed day, so that the picture is always the same. Months count from 0.
            Meaning::Date => vec![2000.0, 0.0, 1.0, frame.time],
            Meaning::SampleRate => vec![44100.0],
            Meaning::ChannelResolutions => {
                let size = |channel| self.image(&format!("iChannel{channel}")).map_or([0; 3], |it| it.layout().extent);
                (0..4).flat_map(size).map(f64::from).collect()
            }
            Meaning::Zero => vec![0.0],
        }
    }
}

/// The places and offsets of the uniforms that the last draw filled in.
pub type Filled = Vec<(Place, usize)>;
