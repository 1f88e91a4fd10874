//! Working memory that is kept from one launch to the next, and that a launch gets without allocating or waiting.

use crate::{Error, cache::Cache};
use std::sync::{Mutex, MutexGuard, TryLockError};

/// One shelf keeps no more than this. Blocks beyond it are allocated each time.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// A piece of memory as aligned as the widest register.
#[repr(align(64))]
pub struct Line(#[expect(dead_code, reason = "only its address is used")] [u64; 8]);

/// Blocks of one size. There come to be as many as are in use at once.
pub struct Shelf {
    bytes: usize,
    slots: Cache<usize, Slot>,
}

/// It is only ever tried, so no thread waits for it. Each has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Slot(Mutex<Vec<Line>>);

/// Memory with any contents, or none. The vector is empty, and only its capacity counts.
pub enum Block<'a> {
    Kept(MutexGuard<'a, Vec<Line>>),
    Fresh(Vec<Line>),
}

impl Shelf {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, slots: Cache::default() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// A thread that gives the same `seat` each time gets the same block if that is free, and so finds it in its cache.
    #[inline]
    pub fn take(&self, seat: usize) -> Result<Block<'_>, Error> {
        for position in (seat..).take_while(|position| (position + 1) * self.bytes <= MAX_KEPT_BYTES) {
            let mut lines = match self.slots.get_or_init(position, Slot::default).0.try_lock() {
                Ok(lines) => lines,
                Err(TryLockError::Poisoned(lines)) => lines.into_inner(),
                Err(TryLockError::WouldBlock) => continue,
            };
            return reserve(&mut lines, self.bytes).map(|()| Block::Kept(lines));
        }
        Block::fresh(self.bytes)
    }

    /// Allocates the block that a launch on one thread takes.
    pub fn stock(&self) -> Result<(), Error> {
        self.take(0).map(drop)
    }
}

impl Block<'_> {
    pub fn fresh(bytes: usize) -> Result<Self, Error> {
        let mut lines = Vec::new();
        reserve(&mut lines, bytes).map(|()| Self::Fresh(lines))
    }

    #[inline]
    pub fn address(&mut self) -> *mut u64 {
        match self {
            Self::Kept(lines) => lines.as_mut_ptr().cast(),
            Self::Fresh(lines) => lines.as_mut_ptr().cast(),
        }
    }
}

#[inline]
fn reserve(lines: &mut Vec<Line>, bytes: usize) -> Result<(), Error> {
    lines.try_reserve_exact(bytes.div_ceil(size_of::<Line>())).map_err(|_| Error::OutOfMemory { bytes: bytes as u128 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_reused_but_never_lent_twice() {
        let shelf = Shelf::new(MAX_KEPT_BYTES / 2);
        let [mut first, mut second, third] = [0; 3].map(|seat| shelf.take(seat).unwrap());
        let address = first.address();
        assert!(address != second.address() && matches!((&second, third), (Block::Kept(_), Block::Fresh(_))));
        drop(first);
        assert_eq!(shelf.take(0).unwrap().address(), address);
    }
}
