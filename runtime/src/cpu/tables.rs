//! The tables in which threads accumulate with no lock, and which are combined when a dispatch ends.

use super::launch::Memories;
use super::shelf::{Block, Shelf};
use crate::{Error, atomic::Cells};
use lanecast_compiler::ir::BinaryOp;
use lanecast_compiler::lanes::{Accumulator, abi::TABLE_COPIES};
use smallvec::SmallVec;
use std::{mem::MaybeUninit, ptr, slice};

/// Clearing and combining one element of a table takes about as long as this many operations.
const WORK_OF_AN_ELEMENT: u64 = 8;
/// A thread's tables may take this much. Beyond it, most updates would miss the cache whether or not they lock.
const MAX_BYTES: usize = 32 << 20;
/// Copies help only while they all stay in a core's nearest cache.
const MAX_COPIED_BYTES: usize = 8 << 10;
/// Copies pay only for some data, so they may add no more than one part in this many to the work.
const WORK_PER_COPYING: u64 = 32;
/// The words of a cache line.
const LINE: usize = 8;

/// One memory that a dispatch accumulates in.
pub struct Target {
    /// Its position among the launch's memories.
    pub memory: usize,
    pub bytes: usize,
    pub accumulator: Accumulator,
}

impl Target {
    fn size(&self) -> usize {
        self.accumulator.scalar.bytes() as usize
    }

    fn len(&self) -> usize {
        self.bytes / self.size()
    }

    fn identity(&self) -> u64 {
        self.accumulator.op.identity(self.accumulator.scalar)
    }

    /// The words from each copy to the next. A spare line keeps another thread's table out of the last one's.
    fn spacing(&self) -> usize {
        self.bytes.div_ceil(size_of::<u64>()).next_multiple_of(LINE) + LINE
    }

    /// The size of a line, and then of a table as [`TABLE_COPIES`] describes it.
    fn table_words(&self, copies: usize) -> usize {
        LINE + copies * self.spacing()
    }

    /// Makes `words` that line and an empty table.
    fn clear(&self, words: &mut [MaybeUninit<u64>], copies: usize) {
        let word = if self.size() == size_of::<u64>() { self.identity() } else { self.identity() * (1 << 32 | 1) };
        words.fill(MaybeUninit::new(word));
        words[LINE - 1].write(if copies == 1 { 0 } else { (self.spacing() * size_of::<u64>()) as u64 });
    }

    /// Adds the copies of a table to each other and then to the target's `cells`, which takes a lock.
    fn combine(&self, cells: Cells, copies: &mut [u64]) {
        match self.accumulator {
            // Counting is by far the commonest, and a cell drops the bits that it has no room for.
            Accumulator { op: BinaryOp::Add, .. } => self.combine_with(cells, copies, u64::wrapping_add),
            Accumulator { op, scalar } => self.combine_with(cells, copies, |a, b| op.apply(scalar, a, b)),
        }
    }

    fn combine_with(&self, cells: Cells, copies: &mut [u64], op: impl Fn(u64, u64) -> u64) {
        let identity = self.identity();
        let copies: SmallVec<[Cells; TABLE_COPIES]> =
            copies.chunks_mut(self.spacing()).map(|copy| Cells::in_words(copy, self.len(), self.size())).collect();
        for at in 0..self.len() {
            let values = copies.iter().map(|copy| copy.load(at)).filter(|&value| value != identity);
            if let Some(total) = values.reduce(&op) {
                cells.try_update(at, |old| Some(op(old, total)));
            }
        }
    }
}

/// Room for the tables of `count` targets that are small enough to have copies.
pub fn shelf(count: usize) -> Shelf {
    let padding = LINE + TABLE_COPIES * 2 * LINE;
    Shelf::new(TABLE_COPIES * MAX_COPIED_BYTES + count * padding * size_of::<u64>())
}

pub type Targets = SmallVec<[Target; 8]>;

/// A table for each target, which one thread has to itself.
pub struct Tables {
    targets: Targets,
    copies: usize,
}

impl Tables {
    /// `None` if they would cost more than they save a thread that runs about `work` operations.
    pub fn new(targets: Targets, work: u64, saves_locks: bool) -> Option<Self> {
        let bytes: usize = targets.iter().map(|target| target.bytes).sum();
        let cost = targets.iter().map(|target| target.len() as u64 * WORK_OF_AN_ELEMENT).sum::<u64>();
        let copies = match bytes {
            1..=MAX_COPIED_BYTES if cost * TABLE_COPIES as u64 * WORK_PER_COPYING <= work => TABLE_COPIES,
            1..=MAX_BYTES if saves_locks && cost <= work => 1,
            _ => return None,
        };
        Some(Self { targets, copies })
    }

    /// Gives `task` the addresses in `memories` with tables in place of the targets, and then adds the tables to those.
    ///
    /// # Safety
    /// `memories` must have each target's address, and nothing may access one meanwhile but atomically.
    pub unsafe fn lend(
        &self,
        shelf: &Shelf,
        seat: usize,
        memories: &[u64],
        task: impl FnOnce(&[u64]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let words: usize = self.targets.iter().map(|target| target.table_words(self.copies)).sum();
        let bytes = words * size_of::<u64>();
        let mut block = if bytes <= shelf.bytes() { shelf.take(seat) } else { Block::fresh(bytes) }?;
        let (mut replaced, mut free) = (Memories::from_slice(memories), block.address());
        for target in &self.targets {
            let words = target.table_words(self.copies);
            // SAFETY: the block has room for every table, and is this thread's alone.
            target.clear(unsafe { slice::from_raw_parts_mut(free.cast(), words) }, self.copies);
            replaced[target.memory] = free.wrapping_add(LINE).expose_provenance() as u64;
            free = free.wrapping_add(words);
        }
        task(&replaced)?;
        for target in &self.targets {
            let [start, table] = [memories, &replaced].map(|addresses| addresses[target.memory] as usize);
            // SAFETY: the caller's promise.
            let cells = unsafe { Cells::new(ptr::with_exposed_provenance(start), target.len(), target.size()) };
            let (table, words) = (ptr::with_exposed_provenance_mut(table), self.copies * target.spacing());
            // SAFETY: these are the copies that were cleared above, and the task has finished with them.
            let table = unsafe { slice::from_raw_parts_mut(table, words) };
            target.combine(cells, table);
        }
        Ok(())
    }
}
