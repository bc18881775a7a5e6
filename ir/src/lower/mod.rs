//! The passes from what the builder makes to what back ends take.

mod hoist;
mod memory;
mod phases;
mod predicate;
mod prune;
mod rebuild;
mod scalar;
mod shape;
mod splat;
mod uniformity;

use uniformity::Form;

use crate::{Function, verify};

/// Turns code for one invocation into the lowered form, which [`Function`]'s module describes.
pub fn lower(mut function: Function) -> Function {
    prune::run(&mut function);
    let divergence = uniformity::run(&mut function, Form::Source);
    function = predicate::run(&function, &divergence);
    prune::run(&mut function);
    if function.batches > 1 {
        uniformity::run(&mut function, Form::Lowered);
        function = phases::run(&function);
        prune::run(&mut function);
    }
    uniformity::run(&mut function, Form::Lowered);
    splat::run(&mut function);
    hoist::run(&mut function);
    if cfg!(debug_assertions)
        && let Err(fault) = verify(&function)
    {
        panic!("{fault}, in\n{function}");
    }
    function
}
