//! The portable back end. A varying value is split into 128-bit *parts*, and a varying `Bool` has 32 bits in each lane.

mod arithmetic;
mod convert;
mod lanes;
mod memory;
mod support;
mod translate;

use std::error::Error;

use cranelift_codegen::Context;
use cranelift_codegen::ir::{AbiParam, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use softlane_ir::{Function, PARAMS};

use crate::legalize::legalize;
use crate::native::Native;

/// Whether to use the instructions that only Cranelift's x86 target has.
const X86: bool = cfg!(target_arch = "x86_64");

/// Compiles a lowered function.
pub fn compile(function: Function) -> Result<Native, Box<dyn Error>> {
    let mut pages = Pages(Some(JITModule::new(JITBuilder::with_isa(host()?, default_libcall_names()))));
    let module = pages.0.as_mut().expect("it was just made");
    let mut context = Context::new();
    context.func.signature = module.make_signature();
    context.func.signature.params = vec![AbiParam::new(types::I64); PARAMS + 1];
    translate::run(&legalize(function, &support::Vectors128), &mut context.func, module.target_config());
    let id = module.declare_anonymous_function(&context.func.signature)?;
    module.define_function(id, &mut context).map_err(|cause| format!("{cause:?}"))?;
    module.finalize_definitions()?;
    let size = context.compiled_code().map_or(0, |code| code.code_buffer().len());
    let code = std::ptr::slice_from_raw_parts(module.get_finalized_function(id), size);
    Ok(Native { code, frame_size: 0, _owner: Box::new(pages) })
}

fn host() -> Result<OwnedTargetIsa, Box<dyn Error>> {
    let mut flags = settings::builder();
    // The IR is optimised already, and Cranelift's optimiser would undo the interleaving of the parts.
    flags.set("opt_level", "none")?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    flags.set("probestack_strategy", "inline")?;
    flags.enable("enable_probestack")?;
    Ok(cranelift_native::builder()?.finish(settings::Flags::new(flags))?)
}

/// A module leaks its code unless it is told to free it.
struct Pages(Option<JITModule>);

impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: a call borrows the kernel that owns this, so none is running and none can start.
            unsafe { module.free_memory() };
        }
    }
}
