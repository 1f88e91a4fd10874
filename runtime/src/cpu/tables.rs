//! The tables in which threads accumulate with no lock, and which are combined when a dispatch ends.

use crate::{Error, atomic::Cells};
use lanecast_compiler::lanes::Accumulator;
use std::sync::{Mutex, PoisonError};

/// Clearing and combining one element of a table takes about as long as this many operations.
const WORK_OF_AN_ELEMENT: u64 = 8;
/// A thread's tables may take this much. Beyond it, most updates would miss the cache whether or not they lock.
const MAX_BYTES: usize = 32 << 20;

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

    fn new_table(&self) -> Result<Vec<u64>, Error> {
        let word = if self.size() == size_of::<u64>() { self.identity() } else { self.identity() * (1 << 32 | 1) };
        // The spare words keep another thread's table out of its last cache line.
        let (mut table, words) = (Vec::new(), self.bytes / size_of::<u64>() + 16);
        table.try_reserve_exact(words).map_err(|_| Error::OutOfMemory { bytes: self.bytes as u128 })?;
        table.resize(words, word);
        Ok(table)
    }
}

/// A table for each target.
type Set = Vec<Vec<u64>>;

pub struct Tables {
    targets: Vec<Target>,
    /// Those that no task is using. There come to be as many as there are tasks at once.
    idle: Mutex<Vec<Set>>,
}

impl Tables {
    /// `None` if they would cost more than they save a thread that runs about `work` operations.
    pub fn new(targets: Vec<Target>, work: u64) -> Option<Self> {
        let (len, bytes) = targets.iter().fold((0, 0), |(len, bytes), it| (len + it.len() as u64, bytes + it.bytes));
        (len > 0 && len * WORK_OF_AN_ELEMENT <= work && bytes <= MAX_BYTES)
            .then(|| Self { targets, idle: Mutex::default() })
    }

    /// Gives `task` the addresses in `memories`, with tables that it alone uses in place of the targets.
    pub fn lend(&self, memories: &[u64], task: impl FnOnce(&[u64]) -> Result<(), Error>) -> Result<(), Error> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let mut set = found.map_or_else(|| self.targets.iter().map(Target::new_table).collect(), Ok)?;
        let mut memories = memories.to_vec();
        for (target, table) in self.targets.iter().zip(&mut set) {
            memories[target.memory] = table.as_mut_ptr().expose_provenance() as u64;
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
                let (table, Accumulator { op, scalar }) =
                    (Cells::in_words(&mut table, target.len(), target.size()), target.accumulator);
                for (at, value) in (0..target.len()).map(|at| (at, table.load(at))) {
                    if value != target.identity() {
                        cells.try_update(at, |old| Some(op.apply(scalar, old, value)));
                    }
                }
            }
        }
    }
}
