//! Compute kernels: how workgroups are laid over lanes.
//!
//! A *batch* is as many consecutive invocations as there are lanes. Wherever it can be, an invocation's ID is built as
//! a uniform value plus a constant table, since that is the form in which buffer accesses are seen to be contiguous.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use softlane_ir::{Address, Builder, Type, Value};
use softlane_jit::{Jit, Kernel, Scratch};
use softlane_shader::{Bindings, BuiltIn, Effects, Shader, Slot, StageIo};

use crate::{Error, Result, limits};

pub(super) fn check(shader: &Shader) -> Result<()> {
    let (size, shared) = (shader.modes().local_size, shader.shared_memory_size());
    if !(1..=limits::WORKGROUP_INVOCATIONS.into()).contains(&size.map(u128::from).iter().product::<u128>()) {
        return Err(Error::unsupported(format!("a workgroup size of {size:?}")));
    }
    if shared > limits::SHARED_MEMORY_BYTES {
        return Err(Error::unsupported(format!("a workgroup with {shared} bytes of shared memory")));
    }
    Ok(())
}

pub(crate) struct ComputeKernel {
    kernel: Kernel,
    arrangement: Arrangement,
    pub invocations: usize,
    lanes: usize,
    /// About how many nanoseconds a workgroup took last time, or zero.
    pub cost: AtomicU32,
}

#[derive(Clone, Copy, PartialEq)]
enum Arrangement {
    /// This many small workgroups, which share nothing, lie side by side in one batch.
    Packed(u32),
    /// The kernel loops over workgroups and their batches.
    Sequential,
    /// A call runs one workgroup, whose batches take turns at barriers.
    Phased,
}

impl ComputeKernel {
    pub fn new(jit: &Jit, shader: &Shader, bindings: &dyn Bindings) -> Result<Self> {
        let (effects, size) = (shader.effects(), shader.modes().local_size);
        let invocations: u32 = size.iter().product();
        let has_subgroups = shader.subgroup_size().is_some();
        let is_independent = !has_subgroups && !effects.contains(Effects::BARRIERS) && shader.shared_memory_size() == 0;
        let lanes = shader.subgroup_size().unwrap_or(match jit.preferred_lanes().min(shader.most_lanes()) {
            preferred if is_independent => preferred,
            preferred => preferred.min(invocations.next_power_of_two().max(8)),
        });
        let build = |lanes: u32| -> Result<_> {
            let arrangement = if is_independent && 2 * invocations <= lanes {
                Arrangement::Packed(lanes / invocations)
            } else if effects.contains(Effects::BARRIERS) && invocations > lanes {
                Arrangement::Phased
            } else {
                Arrangement::Sequential
            };
            let b = Builder::new("compute", lanes);
            Workgroups::new(&b, shader, bindings).emit(arrangement)?;
            Ok((b.finish(), arrangement))
        };
        let (mut function, mut arrangement) = build(lanes)?;
        if arrangement == Arrangement::Phased && !has_subgroups {
            // Wider batches must still be full.
            let wider =
                jit.lanes_for_barriers(&function).min(1 << invocations.trailing_zeros()).min(shader.most_lanes());
            if wider > lanes {
                (function, arrangement) = build(wider)?;
            }
        }
        let lanes = function.lanes;
        Ok(Self {
            kernel: jit.compile(function)?,
            arrangement,
            invocations: invocations as usize,
            lanes: lanes as usize,
            cost: AtomicU32::new(0),
        })
    }

    /// The number of workgroups below which a call would leave lanes idle.
    pub fn grain(&self) -> u32 {
        if let Arrangement::Packed(groups) = self.arrangement { groups } else { 1 }
    }

    /// Runs the workgroups with these IDs, of a dispatch of `counts`.
    ///
    /// # Safety
    /// `root` must be a root of the kernel's layout, and all that it points to must be alive and fit the kernel.
    pub unsafe fn run(&self, root: u64, counts: &[u32; 3], x: Range<u32>, [y, z]: [u32; 2], scratch: &mut Scratch) {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let mut call = |start, count| {
            // SAFETY: the kernel reads `counts`, and bounds every other access by what the root leads to.
            unsafe { self.kernel.call([root, counts.as_ptr() as u64, pair(start, count), pair(y, z)], scratch) }
        };
        let batches = match self.arrangement {
            Arrangement::Packed(groups) => x.len().div_ceil(groups as usize),
            _ => x.len() * self.invocations.div_ceil(self.lanes),
        };
        self.kernel.count_lanes(|| (x.len() * self.invocations, batches * self.lanes));
        match self.arrangement {
            Arrangement::Phased => x.for_each(|x| call(x, 1)),
            _ => call(x.start, x.len() as u32),
        }
    }
}

struct Workgroups<'a> {
    b: &'a Builder,
    shader: &'a Shader,
    bindings: &'a dyn Bindings,
    size: [u32; 3],
    invocations: u32,
    shared_memory: Value,
}

/// The built-in inputs of one batch.
struct Invocations {
    workgroup: [Value; 3],
    local: [Value; 3],
    global: [Value; 3],
    index: Value,
    shared_memory: Value,
}

impl<'a> Workgroups<'a> {
    fn new(b: &'a Builder, shader: &'a Shader, bindings: &'a dyn Bindings) -> Self {
        let (size, shared_memory) = (shader.modes().local_size, b.scratch(Self::shared_bytes(b, shader)));
        Self { b, shader, bindings, size, invocations: size.iter().product(), shared_memory }
    }

    /// Rounded up to whole vectors, so that clearing needs no mask.
    fn shared_bytes(b: &Builder, shader: &Shader) -> u32 {
        shader.shared_memory_size().next_multiple_of(4 * b.lanes())
    }

    fn emit(&self, arrangement: Arrangement) -> Result<()> {
        let b = self.b;
        let halves = |param| [b.narrow(b.param(param)), b.narrow(b.shr(b.param(param), 32))];
        let ([start, count], [y, z]) = (halves(2), halves(3));
        let batches = self.invocations.div_ceil(b.lanes());
        let mut outcome = Ok(());
        match arrangement {
            Arrangement::Packed(groups) => b.for_range(0, count, groups, |step| {
                outcome = self.packed([b.add(start, step), y, z], b.min(b.sub(count, step), groups));
            }),
            Arrangement::Sequential => b.for_range(0, count, 1, |step| {
                let id = [b.add(start, step), y, z];
                self.clear_shared_memory();
                if batches == 1 {
                    outcome = self.batch(id, b.value(0));
                } else {
                    b.for_range(0, batches, 1, |batch| outcome = self.batch(id, batch));
                }
            }),
            Arrangement::Phased => {
                b.set_batches(batches);
                b.if_then(b.eq(b.batch(), 0), || self.clear_shared_memory());
                outcome = self.batch([start, y, z], b.batch());
            }
        }
        outcome
    }

    fn clear_shared_memory(&self) {
        let (b, bytes) = (self.b, Self::shared_bytes(self.b, self.shader));
        if bytes > 0 {
            b.for_range(0, bytes, 4 * b.lanes(), |offset| {
                let address = Address::new(self.shared_memory).offset(b.add(offset, self.table(|lane| 4 * lane)));
                b.store(address.all_lanes_valid().exclusive(), 0);
            });
        }
    }

    fn table(&self, entry: impl Fn(u32) -> u32) -> Value {
        self.b.table(Type::I32, |lane| entry(lane).into())
    }

    /// The invocations from one step along `axis` to the next.
    fn stride(&self, axis: usize) -> u32 {
        self.size[..axis].iter().product()
    }

    fn local_id(&self, index: u32, axis: usize) -> u32 {
        index / self.stride(axis) % self.size[axis]
    }

    /// Runs `groups` workgroups from `first` on, which lie along x.
    fn packed(&self, first: [Value; 3], groups: Value) -> Result<()> {
        let b = self.b;
        let step = |lane, axis| if axis == 0 { lane / self.invocations } else { 0 };
        let invocations = Invocations {
            workgroup: [0, 1, 2].map(|axis| b.add(first[axis], self.table(|lane| step(lane, axis)))),
            local: [0, 1, 2].map(|axis| self.table(|lane| self.local_id(lane, axis))),
            global: [0, 1, 2].map(|axis| {
                let offset = self.table(|lane| step(lane, axis) * self.size[axis] + self.local_id(lane, axis));
                b.add(b.mul(first[axis], self.size[axis]), offset)
            }),
            index: self.table(|lane| lane % self.invocations),
            shared_memory: self.shared_memory,
        };
        self.invoke(b.lt(self.table(|lane| step(lane, 0)), groups), &invocations)
    }

    fn batch(&self, workgroup: [Value; 3], batch: Value) -> Result<()> {
        let (b, lanes) = (self.b, self.b.lanes());
        let first = b.mul(batch, lanes);
        let index = b.add(first, b.lane());
        let digit = |index, axis: usize| {
            let above = |axis| if self.stride(axis) < self.invocations { self.divide(index, axis) } else { b.value(0) };
            b.sub(above(axis), b.mul(above(axis + 1), self.size[axis]))
        };
        // The digits of a sum are the sums of the digits, unless there is a carry.
        let aligned = |row: u32| row == self.invocations || row.is_multiple_of(lanes) || lanes.is_multiple_of(row);
        let no_carry = self.invocations <= lanes || (aligned(self.stride(1)) && aligned(self.stride(2)));
        let parts = [0, 1, 2].map(|axis| match no_carry {
            true => (digit(first, axis), self.table(|lane| self.local_id(lane, axis))),
            false => (b.value(0), digit(index, axis)),
        });
        let origin = |axis: usize| b.mul(workgroup[axis], self.size[axis]);
        let invocations = Invocations {
            workgroup,
            local: parts.map(|(uniform, varying)| b.add(uniform, varying)),
            global: [0, 1, 2].map(|axis| b.add(b.add(origin(axis), parts[axis].0), parts[axis].1)),
            index,
            shared_memory: self.shared_memory,
        };
        let is_full = self.invocations.is_multiple_of(lanes);
        self.invoke(if is_full { b.value(true) } else { b.lt(index, self.invocations) }, &invocations)
    }

    /// `index / stride(axis)`, by a product that is exact for the indices of a workgroup.
    fn divide(&self, index: Value, axis: usize) -> Value {
        const SHIFT: u32 = 2 * limits::WORKGROUP_INVOCATIONS.ilog2();
        match self.stride(axis) {
            stride if stride.is_power_of_two() => self.b.shr(index, stride.ilog2()),
            stride => self.b.shr(self.b.mul(index, (1u32 << SHIFT).div_ceil(stride)), SHIFT),
        }
    }

    fn invoke(&self, active: Value, invocations: &Invocations) -> Result<()> {
        let mut outcome = Ok(());
        self.b.if_then(active, || outcome = self.shader.emit(self.b, self.bindings, invocations).map(drop));
        Ok(outcome?)
    }
}

impl StageIo for Invocations {
    fn input(&self, b: &Builder, slot: Slot, _: Option<Value>) -> Value {
        let Slot::BuiltIn(built_in, axis @ 0..3) = slot else { return b.value(0) };
        let axis = axis as usize;
        match built_in {
            BuiltIn::WorkgroupId => self.workgroup[axis],
            BuiltIn::LocalInvocationId => self.local[axis],
            BuiltIn::GlobalInvocationId => self.global[axis],
            BuiltIn::LocalInvocationIndex => self.index,
            BuiltIn::NumWorkgroups => b.load(Type::I32, Address::field(b.param(1), 4 * axis)),
            _ => b.value(0),
        }
    }

    fn shared_memory(&self, _: &Builder) -> Value {
        self.shared_memory
    }
}
