//! When one command finds its code missing, all that the submission lacks is compiled at once, on all threads.

use std::ptr;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::state::State;
use super::{Executor, for_each_command};
use crate::BindPoint;
use crate::command::Command;

impl Executor<'_> {
    /// Failures are left for the commands that they concern, which meet them again.
    #[cold]
    pub(super) fn compile_ahead(&mut self) {
        let compiler = &self.engine.compiler;
        let mut state = State::new(compiler, self.state.arenas, self.state.environment);
        let (mut seen, mut variants, mut transfers) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
        let _ = for_each_command(std::mem::take(&mut self.unseen), &mut |list, command| {
            state.apply(list, command);
            let point = match command {
                Command::Draw(..) | Command::DrawIndirect(_) | Command::DrawCaptured(_) => BindPoint::Graphics,
                Command::Dispatch { .. } | Command::DispatchIndirect(_) => BindPoint::Compute,
                Command::Blit(blit) => {
                    transfers.insert(blit.transfer.state());
                    return Ok(());
                }
                _ => return Ok(()),
            };
            let variant = state.variant(point)?;
            if !variant.is_compiled() && seen.insert(ptr::from_ref(variant)) {
                variants.push(variant);
            }
            Ok(())
        });
        let monitor = &self.engine.monitor;
        let variants = variants.into_par_iter().with_max_len(1).filter(|_| !monitor.is_stopped());
        rayon::join(
            || variants.for_each(|variant| drop(compiler.code(variant))),
            || transfers.into_par_iter().for_each(|state| drop(compiler.transfer(state))),
        );
    }
}
