//! The tables in which threads accumulate with no lock, and which are combined when a dispatch ends.

use crate::{Error, atomic::Cells};
use lanecast_compiler::lanes::{Accumulator, abi::TABLE_COPIES};
use std::sync::{Mutex, PoisonError};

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

    /// A line, and then a table as [`TABLE_COPIES`] describes it.
    fn new_table(&self, copies: usize) -> Result<Vec<u64>, Error> {
        let word = if self.size() == size_of::<u64>() { self.identity() } else { self.identity() * (1 << 32 | 1) };
        let (mut table, words) = (Vec::new(), LINE + copies * self.spacing());
        table.try_reserve_exact(words).map_err(|_| Error::OutOfMemory { bytes: self.bytes as u128 })?;
        table.resize(words, word);
        table[LINE - 1] = if copies == 1 { 0 } else { (self.spacing() * size_of::<u64>()) as u64 };
        Ok(table)
    }

    /// Adds one copy of a table to the target's `cells`.
    fn combine(&self, cells: Cells, copy: &mut [u64]) {
        let (copy, Accumulator { op, scalar }) = (Cells::in_words(copy, self.len(), self.size()), self.accumulator);
        for (at, value) in (0..self.len()).map(|at| (at, copy.load(at))).filter(|&(_, value)| value != self.identity())
        {
            cells.try_update(at, |old| Some(op.apply(scalar, old, value)));
        }
    }
}

/// A table for each target.
type Set = Vec<Vec<u64>>;

pub struct Tables {
    targets: Vec<Target>,
    copies: usize,
    /// Those that no task is using. There come to be as many as there are tasks at once.
    idle: Mutex<Vec<Set>>,
}

impl Tables {
    /// `None` if they would cost more than they save a thread that runs about `work` operations.
    pub fn new(targets: Vec<Target>, work: u64, saves_locks: bool) -> Option<Self> {
        let bytes: usize = targets.iter().map(|target| target.bytes).sum();
        let cost = targets.iter().map(|target| target.len() as u64 * WORK_OF_AN_ELEMENT).sum::<u64>();
        let copies = match bytes {
            1..=MAX_COPIED_BYTES if cost * TABLE_COPIES as u64 * WORK_PER_COPYING <= work => TABLE_COPIES,
            1..=MAX_BYTES if saves_locks && cost <= work => 1,
            _ => return None,
        };
        Some(Self { targets, copies, idle: Mutex::default() })
    }

    /// Gives `task` the addresses in `memories`, with tables that it alone uses in place of the targets.
    pub fn lend(&self, memories: &[u64], task: impl FnOnce(&[u64]) -> Result<(), Error>) -> Result<(), Error> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let mut set = found.map_or_else(|| self.targets.iter().map(|it| it.new_table(self.copies)).collect(), Ok)?;
        let mut memories = memories.to_vec();
        for (target, table) in self.targets.iter().zip(&mut set) {
            memories[target.memory] = table.as_mut_ptr().wrapping_add(LINE).expose_provenance() as u64;
        }
        task(&memories)?;
        idle().push(set);
        Ok(())
    }

    /// Adds what has been accumulated to the targets.
    ///
    /// # Safety
    /// `memories` must have each target's address, and nothing may access one meanwhile but atomically.
    pub unsafe fn combine(self, memories: &[u64]) {
        for set in self.idle.into_inner().unwrap_or_else(PoisonError::into_inner) {
            for (target, mut table) in self.targets.iter().zip(set) {
                let start = std::ptr::with_exposed_provenance(memories[target.memory] as usize);
                // SAFETY: the caller's promise.
                let cells = unsafe { Cells::new(start, target.len(), target.size()) };
                table[LINE..].chunks_mut(target.spacing()).for_each(|copy| target.combine(cells, copy));
            }
        }
    }
}
