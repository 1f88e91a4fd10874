//! Memory that is kept for the next request of its size, because getting it afresh is slow.

use crate::Error;
use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_IDLE_BYTES: usize = 256 << 20;
const MAX_IDLE_BLOCKS: usize = 256;

/// Every block has a multiple of this many bytes, and none has none.
pub const GRAIN: usize = 64;

/// Idle blocks and their sizes, the longest idle first. Clones are the same pool.
pub struct Pool<M>(Arc<Mutex<VecDeque<(usize, M)>>>);

/// A block that goes back to its pool when it is dropped.
pub struct Pooled<M> {
    pool: Pool<M>,
    bytes: usize,
    block: Option<M>,
    is_retired: AtomicBool,
}

impl<M> Pool<M> {
    /// A block of at least `bytes` bytes, with any contents: an idle one that `fits`, or else one from `make`.
    pub fn take(
        &self,
        bytes: usize,
        fits: impl Fn(&M) -> bool,
        make: impl Fn(usize) -> Result<Option<M>, Error>,
    ) -> Result<Pooled<M>, Error> {
        let exhausted = || Error::OutOfMemory { bytes: bytes as u128 };
        let bytes = size_class(bytes).ok_or_else(exhausted)?;
        let mut idle = self.idle();
        let position = idle.iter().rposition(|(size, block)| *size == bytes && fits(block));
        let mut block = position.and_then(|position| idle.remove(position)).map(|(_, block)| block);
        drop(idle);
        if block.is_none() {
            block = make(bytes)?;
        }
        if block.is_none() {
            self.idle().clear();
            block = Some(make(bytes)?.ok_or_else(exhausted)?);
        }
        Ok(Pooled { pool: self.clone(), bytes, block, is_retired: false.into() })
    }

    /// A block from elsewhere, which will not be kept.
    #[cfg(feature = "gpu")]
    pub fn adopt(&self, block: M) -> Pooled<M> {
        Pooled { pool: self.clone(), bytes: 0, block: Some(block), is_retired: true.into() }
    }

    fn idle(&self) -> MutexGuard<'_, VecDeque<(usize, M)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Sizes that are near each other share blocks, at the cost of up to an eighth.
fn size_class(bytes: usize) -> Option<usize> {
    let step = if bytes > MAX_IDLE_BYTES { GRAIN } else { (bytes.next_power_of_two() / 16).max(GRAIN) };
    bytes.max(1).checked_next_multiple_of(step)
}

impl<M> Default for Pool<M> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<M> Clone for Pool<M> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

#[cfg(feature = "gpu")]
impl<M> Pooled<M> {
    /// Keeps it from going back to its pool.
    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
    }
}

impl<M> Deref for Pooled<M> {
    type Target = M;

    fn deref(&self) -> &M {
        self.block.as_ref().expect("only dropping takes the block")
    }
}

impl<M> Drop for Pooled<M> {
    fn drop(&mut self) {
        let is_wanted = self.bytes <= MAX_IDLE_BYTES && !self.is_retired.load(Relaxed);
        let Some(block) = self.block.take().filter(|_| is_wanted) else { return };
        let mut idle = self.pool.idle();
        idle.push_back((self.bytes, block));
        while idle.len() > MAX_IDLE_BLOCKS || idle.iter().map(|(bytes, _)| bytes).sum::<usize>() > MAX_IDLE_BYTES {
            idle.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn a_block_is_reused_and_the_idle_ones_are_bounded() {
        let (pool, made) = (Pool::default(), Cell::new(0));
        let take = |bytes| pool.take(bytes, |_| true, |_| Ok(Some(made.replace(made.get() + 1)))).unwrap();
        assert_eq!([1000, 990, 2000, 1000].map(|bytes| *take(bytes)), [0, 0, 1, 0]);
        drop([100 << 20; 5].map(take));
        assert_eq!(pool.idle().len(), 2);
        drop([1; 2 * MAX_IDLE_BLOCKS].map(take));
        assert_eq!(pool.idle().len(), MAX_IDLE_BLOCKS);
    }

    #[test]
    fn idle_blocks_are_freed_before_memory_runs_out() {
        let pool = Pool::default();
        let take = |bytes| pool.take(bytes, |_| true, |_| Ok(pool.idle().is_empty().then_some(())));
        assert!(take(1000).is_ok());
        assert!(take(2000).is_ok());
        assert!(matches!(pool.take(9, |_| true, |_| Ok(None)), Err(Error::OutOfMemory { bytes: 9 })));
    }
}
