//! The portable back end. A varying value is split into 128-bit *parts*, and a varying `Bool` has 32 bits in each lane.

mod arithmetic;
mod convert;
mod lanes;
mod memory;
mod support;
mod translate;

use std::error::Error;

use cranelift_codegen::ir::{AbiParam, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use softlane_ir::{Function, PARAMS};

use crate::legalize::legalize;
use crate::native::Native;

/// Whether to use the instructions that only Cranelift's x86 target has.
const X86: bool = cfg!(target_arch = "x86_64");

/// Compiles a lowered function.
pub fn compile(function: Function) -> Result<Native, Box<dyn Error>> {
    compile_for(cranelift_native::builder()?, function)
}

// Code for an x86 CPU without FMA calls these. Cranelift would look for them in the process, which may lack libm.
unsafe extern "C" {
    fn fmaf(x: f32, y: f32, z: f32) -> f32;
    fn fma(x: f64, y: f64, z: f64) -> f64;
}

fn compile_for(cpu: isa::Builder, function: Function) -> Result<Native, Box<dyn Error>> {
    let mut builder = JITBuilder::with_isa(cpu.finish(flags()?)?, default_libcall_names());
    builder.symbols([("fmaf", fmaf as *const u8), ("fma", fma as *const u8)]);
    let mut pages = Pages(Some(JITModule::new(builder)));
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

fn flags() -> Result<settings::Flags, Box<dyn Error>> {
    let mut flags = settings::builder();
    // The IR is optimised already, and Cranelift's optimiser would undo the interleaving of the parts.
    flags.set("opt_level", "none")?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    flags.set("probestack_strategy", "inline")?;
    flags.enable("enable_probestack")?;
    Ok(settings::Flags::new(flags))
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

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use softlane_ir::{Address, Builder, Type};

    use super::*;
    use crate::{Kernel, Scratch};

    #[test]
    fn a_cpu_without_fma_rounds_once_too() {
        let mut cpu = cranelift_native::builder().unwrap();
        ["has_fma", "has_avx2", "has_avx"].into_iter().for_each(|feature| cpu.set(feature, "false").unwrap());
        let b = Builder::new("square", 8);
        for (param, ty) in [Type::F32, Type::F64].into_iter().enumerate() {
            let address = Address::new(b.param(param)).offset(b.mul(b.lane(), ty.bits() / 8));
            let x = b.load(ty, address);
            b.store(address, b.fma(x, x, b.neg(b.mul(x, x))));
        }
        let function = softlane_ir::lower(b.finish());
        let scratch_size = function.scratch_size;
        let kernel = Kernel::native(compile_for(cpu, function).unwrap(), scratch_size);
        let (mut floats, mut doubles) = ([1.0 + f32::EPSILON; 8], [1.0 + f64::EPSILON; 8]);
        // SAFETY: each array has a number for each lane.
        unsafe {
            kernel.call([floats.as_mut_ptr() as u64, doubles.as_mut_ptr() as u64, 0, 0], &mut Scratch::default())
        };
        assert_eq!((floats, doubles), ([f32::EPSILON * f32::EPSILON; 8], [f64::EPSILON * f64::EPSILON; 8]));
    }
}
