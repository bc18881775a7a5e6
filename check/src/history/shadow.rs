//! What is remembered of each word of memory, and the rule for when two accesses to it conflict.

use rustc_hash::FxHashMap;
use softlane_shader::probe::Verb;

const PAGE_CELLS: usize = 16;
/// With cells of a word, these cover 16 MiB and take about 180 MiB.
const MAX_PAGES: usize = 1 << 18;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Read,
    Write,
    /// A write of the value that is there already, which nobody can tell from a read.
    SameWrite,
    AtomicRead,
    AtomicWrite,
    CompareExchange,
}

impl Role {
    pub fn of(verb: Verb) -> Self {
        match verb {
            Verb::Read => Self::Read,
            Verb::Write => Self::Write,
            Verb::AtomicRead => Self::AtomicRead,
            Verb::AtomicWrite | Verb::AtomicUpdate => Self::AtomicWrite,
            Verb::CompareExchange => Self::CompareExchange,
        }
    }

    pub fn changes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite | Self::CompareExchange)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite | Self::CompareExchange)
    }

    /// Whether an earlier access in this role races with a later one, if nothing orders them.
    #[inline]
    pub fn conflicts(self, later: Self) -> bool {
        match (self, later) {
            (Self::Write, Self::SameWrite) => false,
            // A compare-and-swap loop starts from a plain read, and is right whatever that gives.
            (Self::Read, Self::CompareExchange) | (Self::CompareExchange, Self::Read) => false,
            _ => (self.changes() || later.changes()) && !(self.is_atomic() && later.is_atomic()),
        }
    }
}

/// One access.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    /// The number of the invocation.
    pub who: u32,
    /// Zero if there was none.
    pub time: u32,
    /// The low three bytes of the number of the site, which keep a stamp in twelve bytes.
    site: [u8; 3],
    pub role: Role,
}

impl Stamp {
    #[inline]
    pub fn new(who: u32, time: u32, site: u32, role: Role) -> Self {
        let [site @ .., _] = site.to_le_bytes();
        Self { who, time, site, role }
    }

    pub fn site(self) -> u32 {
        u32::from_le_bytes([self.site[0], self.site[1], self.site[2], 0])
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The last plain write, and its value.
    pub write: Stamp,
    pub value: u32,
    /// Two of the other accesses since then, by different invocations where there were such. Whoever writes next is at
    /// most one of them.
    pub others: [Stamp; 2],
    pub is_written: bool,
    /// An atomic has written it after a fence, so whoever reads it atomically sees what came before.
    pub is_released: bool,
}

/// Cells for the parts of all memory that have been touched. When there are too many, all are forgotten.
#[derive(Default)]
pub struct Pages {
    numbers: FxHashMap<u64, u32>,
    pages: Vec<[Cell; PAGE_CELLS]>,
    last: Option<(u64, u32)>,
}

impl Pages {
    #[inline]
    pub fn cell(&mut self, index: u64) -> &mut Cell {
        let page = index / PAGE_CELLS as u64;
        let number = match self.last {
            Some((last, number)) if last == page => number,
            _ => self.find(page),
        };
        &mut self.pages[number as usize][index as usize % PAGE_CELLS]
    }

    fn find(&mut self, page: u64) -> u32 {
        if self.pages.len() == MAX_PAGES {
            self.clear();
        }
        let number = *self.numbers.entry(page).or_insert_with(|| {
            self.pages.push(Default::default());
            self.pages.len() as u32 - 1
        });
        self.last.insert((page, number)).1
    }

    pub fn clear(&mut self) {
        // Emptying a table takes as long as it is large, so a small command should not inherit a large one.
        self.numbers.clear();
        self.numbers.shrink_to(self.pages.len());
        self.pages.clear();
        self.last = None;
    }
}
