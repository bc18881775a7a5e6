//! What checking and tracing add to the making of a pipeline.

use std::mem::offset_of;
use std::sync::{Arc, Mutex};

use softlane_check::{Diagnostics, Level, Sites};
use softlane_ir::{Builder, HostFunction, Value};
use softlane_shader::Stage;
use softlane_shader::probe::{Observer, Site};

use super::bindings::pointer;
use super::{Environment, GraphicsState, Module, Shader};
use crate::execute::on_probe;
use crate::{Device, Result, lock};

/// A fragment shader that does nothing, with one instruction in each row after the header.
#[rustfmt::skip]
const EMPTY_FRAGMENT_SHADER: [u32; 29] = [
    0x0723_0203, 0x1_0000, 0, 5, 0,
    0x2_0011, 1, // OpCapability Shader
    0x3_000e, 0, 1, // OpMemoryModel Logical GLSL450
    0x5_000f, 4, 1, u32::from_le_bytes(*b"main"), 0, // OpEntryPoint Fragment %1 "main"
    0x2_0013, 2, // %2 = OpTypeVoid
    0x3_0021, 3, 2, // %3 = OpTypeFunction %2
    0x5_0036, 2, 1, 0, 3, // %1 = OpFunction %2 None %3
    0x2_00f8, 4, // %4 = OpLabel
    0x1_00fd, // OpReturn
    0x1_0038, // OpFunctionEnd
];

/// Gathers the sites of one variant while its stages are compiled.
#[derive(Default)]
pub(super) struct SiteList(Mutex<Vec<Site>>);

impl SiteList {
    pub fn finish(&self) -> Sites {
        Sites::new(std::mem::take(&mut lock(&self.0)))
    }
}

impl Observer for SiteList {
    fn add_site(&self, site: Site) -> u32 {
        let mut sites = lock(&self.0);
        sites.push(site);
        sites.len() as u32 - 1
    }

    fn callback(&self, b: &Builder) -> (HostFunction, Value) {
        (on_probe, pointer(b, pointer(b, b.param(0), 0), offset_of!(Environment, watch)))
    }
}

/// Checks how the stages of a graphics pipeline fit together, and gives it a fragment shader if a trace needs one.
pub(super) fn prepare_stages(device: &Device, shaders: &mut Vec<Arc<Shader>>, state: &GraphicsState) -> Result<()> {
    let checks = device.config().checks;
    if checks.level > Level::Off {
        let stages: Vec<_> = shaders.iter().map(|shader| &***shader).collect();
        let findings = softlane_check::unfed_inputs(&stages, &state.attribute_locations());
        device.checking().post(Diagnostics { findings, output: Vec::new() });
    }
    if checks.trace_pixel.is_some() && shaders.iter().all(|shader| shader.stage() != Stage::Fragment) {
        let module = Module::new(device, EMPTY_FRAGMENT_SHADER.into())?;
        shaders.push(Shader::new(device, &module, "main", Stage::Fragment, &Default::default())?);
    }
    Ok(())
}
