//! Follows a command's accesses to shared, patch and buffer memory, to find races and reads of what nothing wrote.

mod describe;
mod order;
mod shadow;

use std::sync::Mutex;

use order::Order;
use rustc_hash::FxHashSet;
use shadow::{Cell, Pages, Role, Stamp};
use softlane_shader::Stage;
use softlane_shader::probe::{Event, Memory, Message, Ordering, Space, Touch, Verb};

use crate::lane::Lane;
use crate::tally::Tally;
use crate::{Run, lock};

/// These bound what one group can make the checker keep between two barriers.
const MAX_DOUBTS: usize = 1 << 12;
const MAX_AGREEMENTS: usize = 1 << 20;

#[derive(Default)]
pub struct History {
    order: Order,
    /// The memory of the running workgroup, or of each running patch in turn.
    group: Vec<Cell>,
    /// The invocations in a patch.
    patch_size: usize,
    buffers: Pages,
    /// Who has written to which cell the value that another wrote first, and so may read it.
    agreements: FxHashSet<(u32, bool, u64)>,
    doubts: Vec<Doubt>,
}

/// A read of unwritten memory. If another invocation writes it before the next barrier, the mistake is a race instead.
struct Doubt {
    site: u32,
    words: Vec<u32>,
    lane: usize,
    who: u32,
    cell: usize,
}

impl History {
    pub fn observe(&mut self, run: &Run, site: u32, message: Message, tally: &Mutex<Tally>) {
        // The clock starts again with a later group, so only one that runs for many minutes can stop it.
        self.order.now = self.order.now.saturating_add(1);
        match &message.site.event {
            Event::Touch(touch) if self.order.now < u32::MAX => self.touch(run, site, message, touch, tally),
            &Event::Order(ordering) => {
                if ordering == Ordering::Barrier {
                    self.settle(run, tally);
                }
                self.order.observe(message, ordering);
            }
            Event::Begin => self.begin(run, message, tally),
            _ => {}
        }
    }

    fn begin(&mut self, run: &Run, message: Message, tally: &Mutex<Tally>) {
        let starts_group = Order::starts_group(message);
        if starts_group {
            if self.order.is_full() {
                self.end(run, tally)
            } else {
                self.settle(run, tally)
            }
            self.group.clear();
            let is_patch = message.site.stage == Stage::TessellationControl;
            let last = Lane::all(message).filter(|_| is_patch).map(|lane| lane.id()[1] as usize).max();
            self.patch_size = last.map_or(usize::MAX, |last| last + 1);
        }
        self.order.begin(message, starts_group);
    }

    /// Forgets everything.
    pub fn end(&mut self, run: &Run, tally: &Mutex<Tally>) {
        self.settle(run, tally);
        self.order.clear();
        self.buffers.clear();
    }

    /// At a barrier, and at the end of a group.
    fn settle(&mut self, run: &Run, tally: &Mutex<Tally>) {
        self.agreements.clear();
        for Doubt { site, words, lane, who, cell } in self.doubts.drain(..) {
            let write = self.group[cell].write;
            if write.time == 0 || write.who == who {
                let message = Message { site: run.sites.get(site), words: &words, batch: 0, mask: 0 };
                describe::unwritten(&mut lock(tally), run, Lane { message, index: lane }, self.order.id(who));
            }
        }
    }

    fn touch(&mut self, run: &Run, site: u32, message: Message, touch: &Touch, tally: &Mutex<Tally>) {
        let (shift, role) = (run.sites.grain.trailing_zeros(), Role::of(touch.verb));
        let (is_group, must_be_written) = match touch.memory {
            Memory::Group { starts_written, .. } => {
                (true, !starts_written && !matches!(touch.verb, Verb::Write | Verb::AtomicWrite))
            }
            Memory::Buffer { .. } => (false, false),
        };
        let is_shared_read = role == Role::Read && touch.place.object.space == Space::Shared;
        let mask = if is_shared_read { self.read_shared(site, message, touch, shift) } else { message.mask };
        for lane in Lane::all(Message { mask, ..message }) {
            let start = u64::from(lane.get(touch.offset))
                + match touch.memory {
                    Memory::Buffer { base, .. } => lane.long(base),
                    Memory::Group { .. } if lane.index < self.patch_size => 0,
                    Memory::Group { size, .. } => (lane.index / self.patch_size) as u64 * u64::from(size),
                };
            let stamp = Stamp::new(self.order.who(lane), self.order.now, site, role);
            let (mut rival, mut is_written) = (None, false);
            for piece in &touch.pieces {
                for byte in (0..piece.bytes >> shift).map(|part| part << shift) {
                    let index = (start + u64::from(piece.offset + byte)) >> shift;
                    let values = || [piece.old, piece.new].map(|it| lane.get(it) >> (8 * byte) << (32 - (8 << shift)));
                    let (was_written, found) = self.access(is_group, index, stamp, lane, values);
                    (rival, is_written) = (rival.or(found), is_written | was_written);
                }
            }
            if let Some(rival) = rival {
                let ids = [rival.who, stamp.who].map(|who| self.order.id(who));
                describe::race(&mut lock(tally), run, lane, touch, [rival, stamp], ids);
            } else if must_be_written && !is_written && self.doubts.len() < MAX_DOUBTS {
                // Compilers load whole vectors to use a part, so only a value that is all unwritten counts.
                let cell = ((start + u64::from(touch.pieces[0].offset)) >> shift) as usize;
                self.doubts.push(Doubt { site, words: message.words.into(), lane: lane.index, who: stamp.who, cell });
            }
        }
    }

    /// Most accesses are reads of shared memory that plainly race with nothing. Records those, and gives the other lanes.
    fn read_shared(&mut self, site: u32, message: Message, touch: &Touch, shift: u32) -> u64 {
        let (order, group, mut doubtful) = (&self.order, &mut self.group[..], 0);
        let (first, lanes) = (order.who(Lane { message, index: 0 }), message.site.lanes);
        for byte in touch.pieces.iter().flat_map(|piece| (piece.offset..piece.offset + piece.bytes).step_by(1 << shift))
        {
            for lane in (0..lanes).filter(|lane| message.mask >> lane & 1 != 0) {
                let stamp = Stamp::new(first + lane as u32, order.now, site, Role::Read);
                let is_safe = |cell: &&mut Cell| {
                    cell.is_written
                        && order.is_plainly_before(cell.write, stamp.who)
                        && !(cell.others[0].role.changes() | cell.others[1].role.changes())
                };
                match group.get_mut((message.get(touch.offset, lane) as usize + byte as usize) >> shift).filter(is_safe)
                {
                    Some(cell) => add_other(cell, stamp, order),
                    None => doubtful |= 1 << lane,
                }
            }
        }
        doubtful
    }

    /// Records an access to a cell. Tells whether that had been written, and with which access this one races.
    #[inline(always)]
    fn access(
        &mut self,
        is_group: bool,
        index: u64,
        mut stamp: Stamp,
        lane: Lane,
        old_and_new: impl FnOnce() -> [u32; 2],
    ) -> (bool, Option<Stamp>) {
        let Self { order, group, buffers, agreements, .. } = self;
        if is_group && group.len() <= index as usize {
            group.resize(index as usize + 1, Cell::default());
        }
        let cell = if is_group { &mut group[index as usize] } else { buffers.cell(index) };
        let (who, was_written) = (stamp.who, cell.is_written || !is_group);
        if stamp.role == Role::Write {
            // All lanes read the old value before the first of them writes.
            let [old, new] = old_and_new();
            if was_written && new == if cell.write.time == stamp.time { cell.value } else { old } {
                stamp.role = Role::SameWrite;
                if !order.is_plainly_before(cell.write, who) && agreements.len() < MAX_AGREEMENTS {
                    agreements.insert((who, is_group, index));
                }
            }
            cell.value = new;
        } else if stamp.role.is_atomic() {
            if cell.is_released {
                order.acquire(who);
            }
            cell.is_released |= stamp.role.changes() && order.release(who);
        }
        let races = |earlier: &Stamp| {
            !order.is_plainly_before(*earlier, who)
                && earlier.role.conflicts(stamp.role)
                && !order.is_otherwise_before(*earlier, lane)
        };
        let is_agreed = || stamp.role == Role::Read && agreements.contains(&(who, is_group, index));
        let rival =
            if races(&cell.write) && !is_agreed() { Some(cell.write) } else { cell.others.iter().copied().find(races) };

        cell.is_written |= stamp.role.changes();
        if stamp.role == Role::Write {
            (cell.write, cell.others) = (stamp, Default::default());
        } else {
            add_other(cell, stamp, order);
        }
        (was_written, rival)
    }
}

/// Keeps an access that is no plain write.
#[inline(always)]
fn add_other(cell: &mut Cell, stamp: Stamp, order: &Order) {
    // An invocation's atomic must not push out its own plain read, with which other atomics conflict.
    let first = cell.others[0];
    let is_spent = first.time == 0
        || order.is_plainly_before(first, stamp.who) && (first.who != stamp.who || first.role == stamp.role);
    cell.others[usize::from(!is_spent)] = stamp;
}
