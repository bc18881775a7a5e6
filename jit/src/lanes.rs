//! How many lanes suit a workgroup with barriers.
//!
//! Each batch pays for every barrier, and for all uniform work, whatever its width. So a light function gains from
//! wider batches, until its vectors no longer fit in registers or its lanes wait for each other in loops.

use cranelift_entity::SecondaryMap;
use softlane_ir::{Function, Op, Statement, Type, Value, walk};

use crate::Backend;

/// A function with more instructions has enough work between its barriers, and would be slow to compile wider.
const LIGHT: usize = 800;
const MOST_LANES: u32 = 64;

pub fn widest(function: &Function, backend: Backend) -> u32 {
    let (registers, lanes_in_register) = match backend {
        Backend::Avx512 => (32, 16),
        Backend::Avx2 | Backend::Interpreter => (16, 8),
        Backend::Cranelift => (16, 4),
    };
    if function.insts.len() > LIGHT {
        return function.lanes;
    }
    let Some(live) = mean_live_vectors(&softlane_ir::lower(function.clone())) else { return function.lanes };
    // Many live values only pass from one barrier to the next, and lose little by being spilled.
    let fits = |lanes: &u32| live * (lanes / lanes_in_register) as f32 <= 2.0 * registers as f32;
    let wider = std::iter::successors(Some(2 * function.lanes), |lanes| Some(2 * lanes));
    wider.take_while(|&lanes| lanes <= MOST_LANES).filter(fits).last().unwrap_or(function.lanes)
}

/// How many varying values are live at the average instruction; or nothing, if a loop is divergent.
fn mean_live_vectors(function: &Function) -> Option<f32> {
    let (mut last_seen, mut now, mut total, mut diverges) = (SecondaryMap::<Value, Option<u32>>::new(), 0, 0, false);
    walk(&function.body, &mut |statement| {
        for &value in function.operands(statement) {
            total += last_seen[value].as_mut().map_or(0, |time| now - std::mem::replace(time, now));
        }
        match *statement {
            Statement::Inst(inst) if function.insts[inst].op != Op::Splat => {
                for result in function.insts[inst].results().filter(|&result| function.is_varying(result)) {
                    now += 1;
                    last_seen[result] = Some(now - 1);
                }
            }
            Statement::Loop(entry, _) => {
                let mut params = function.labels[function.jumps[entry].target].params.iter();
                diverges |= params.any(|&param| function.is_varying(param) && function.ty(param) == Type::Bool);
            }
            _ => {}
        }
    });
    (!diverges).then(|| total as f32 / now.max(1) as f32)
}
