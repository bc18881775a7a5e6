//! Running a compute shader.

use softlane_device::{self as device, BindPoint, limits};

use super::Pipeline;
use super::error::{Result, invalid};

impl Pipeline {
    /// Runs this many workgroups of the compute shader along x, y and z, and waits for them.
    pub fn dispatch(&mut self, groups: [u32; 3]) -> Result<&mut Self> {
        if (0..3).any(|axis| groups[axis] > limits::WORKGROUPS[axis]) {
            return Err(invalid!("a dispatch can have {:?} workgroups, not {groups:?}", limits::WORKGROUPS));
        }
        let pipeline = match self.link(BindPoint::Compute)?.pipeline.clone() {
            Some(pipeline) => pipeline,
            None => device::Pipeline::compute(&self.device, &self.linked().layout, self.linked().shaders[0].clone())?,
        };
        self.link(BindPoint::Compute)?.pipeline = Some(pipeline.clone());
        let mut recorder = self.record_bindings(&pipeline)?;
        recorder.dispatch([0; 3], groups);
        self.run(recorder).map(|()| self)
    }

    /// The invocations of a workgroup of the compute shader along x, y and z.
    pub fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        Ok(self.link(BindPoint::Compute)?.shaders[0].modes().local_size)
    }
}
