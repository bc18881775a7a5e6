//! Which accesses of a command come before which.
//!
//! Invocations are numbered as they begin, and each message takes one tick of a clock. One workgroup, or one batch of
//! any other invocations, runs at a time. Where the rules are simpler than the memory model's, they order more: a
//! release and an acquire need not be on the same atomic, and a barrier orders buffers too.

use softlane_shader::Stage;
use softlane_shader::probe::{Message, Ordering};

use super::shadow::Stamp;
use crate::Invocation;
use crate::lane::Lane;

/// Beyond this many, all are forgotten when the next group begins.
const MAX_INVOCATIONS: usize = 1 << 21;

struct Record {
    id: [u32; 4],
    stage: Stage,
    /// The number of the first invocation of its group.
    group: u32,
    /// The times of its last fence, of the last fence that an atomic write has followed, and of its last acquiring read.
    fenced: u32,
    released: u32,
    acquired: u32,
    /// In a group's first invocation: the time before which all of the group's accesses are released.
    group_released: u32,
}

#[derive(Clone, Copy, Default)]
struct Batch {
    first: u32,
    subgroup_barrier: u32,
}

/// The workgroup, or the batch, that is running.
#[derive(Default)]
struct Group {
    first: u32,
    barrier: u32,
    has_fenced: bool,
    /// The last acquiring read of any invocation, and the last before the barrier.
    latest_acquire: u32,
    acquired: u32,
}

#[derive(Default)]
pub struct Order {
    pub now: u32,
    records: Vec<Record>,
    batches: Vec<Batch>,
    group: Group,
}

impl Order {
    /// Whether the invocations of a `Begin` share no memory with the last ones.
    pub fn starts_group(message: Message) -> bool {
        let first = Lane { message, index: 0 }.invocation();
        !matches!(first, Invocation::Compute { local, .. } if local != [0; 3])
    }

    pub fn is_full(&self) -> bool {
        self.records.len() >= MAX_INVOCATIONS || self.now > u32::MAX / 2
    }

    pub fn clear(&mut self) {
        self.now = 0;
        self.records.clear();
    }

    pub fn begin(&mut self, message: Message, starts_group: bool) {
        let (first, stage) = (self.records.len() as u32, message.site.stage);
        if starts_group {
            self.group = Group { first, ..Group::default() };
        }
        self.batches.resize(self.batches.len().max(message.batch + 1), Batch::default());
        self.batches[message.batch] = Batch { first, subgroup_barrier: 0 };
        let group = self.group.first;
        let ids = (0..message.site.lanes).map(|index| Lane { message, index }.id());
        let record = |id| Record { id, stage, group, fenced: 0, released: 0, acquired: 0, group_released: 0 };
        self.records.extend(ids.map(record));
    }

    #[inline]
    pub fn who(&self, lane: Lane) -> u32 {
        self.batches[lane.message.batch].first + lane.index as u32
    }

    pub fn id(&self, who: u32) -> [u32; 4] {
        self.records[who as usize].id
    }

    pub fn observe(&mut self, message: Message, ordering: Ordering) {
        match ordering {
            Ordering::Barrier => (self.group.barrier, self.group.acquired) = (self.now, self.group.latest_acquire),
            Ordering::SubgroupBarrier => self.batches[message.batch].subgroup_barrier = self.now,
            Ordering::Fence | Ordering::ImageAtomic => {
                for lane in Lane::all(message) {
                    let who = self.who(lane);
                    if ordering == Ordering::Fence {
                        (self.records[who as usize].fenced, self.group.has_fenced) = (self.now, true);
                    } else {
                        self.release(who);
                        self.acquire(who);
                    }
                }
            }
        }
    }

    /// At an atomic write. Tells whether it releases anything.
    #[inline]
    pub fn release(&mut self, who: u32) -> bool {
        if self.group.has_fenced {
            let record = &mut self.records[who as usize];
            record.released = record.fenced;
            self.records[self.group.first as usize].group_released = self.group.barrier;
        }
        self.group.has_fenced
    }

    pub fn acquire(&mut self, who: u32) {
        (self.records[who as usize].acquired, self.group.latest_acquire) = (self.now, self.now);
    }

    /// Whether program order or a barrier puts an access before the present one of `who`.
    #[inline]
    pub fn is_plainly_before(&self, stamp: Stamp, who: u32) -> bool {
        stamp.time == 0 || stamp.who == who || stamp.time < self.group.barrier && stamp.who >= self.group.first
    }

    /// Whether anything else does.
    #[cold]
    pub fn is_otherwise_before(&self, stamp: Stamp, lane: Lane) -> bool {
        let (batch, who) = (self.batches[lane.message.batch], self.who(lane));
        let [earlier, later] = [stamp.who, who].map(|who| &self.records[who as usize]);
        // A vertex may be shaded twice, and one stage feeds the next.
        let is_same_work = earlier.id == later.id || earlier.stage != later.stage;
        let is_in_subgroup = (batch.first..batch.first + lane.message.site.lanes as u32).contains(&stamp.who);
        let released = earlier.released.max(self.records[earlier.group as usize].group_released);
        is_same_work
            || is_in_subgroup && stamp.time < batch.subgroup_barrier
            || stamp.time < released.min(later.acquired.max(self.group.acquired))
    }
}
