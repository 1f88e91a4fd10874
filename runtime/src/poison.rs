//! What a failed launch leaves in the buffers that it writes, and how that spreads and is lifted.
//!
//! Every device applies these rules to its launches and transfers in the order in which they were asked for, so a
//! program sees the same errors whether they are queued or not.

use crate::{Error, memory::Allocation, slice::Slice};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// An error that the program may not have been given yet. Clones are the same failure.
#[derive(Clone)]
pub struct Failure(Arc<Cause>);

struct Cause {
    error: Error,
    is_reported: AtomicBool,
}

impl Failure {
    pub fn new(error: Error) -> Self {
        Self(Arc::new(Cause { error, is_reported: AtomicBool::new(false) }))
    }

    /// The error, which must now be returned to the program.
    pub fn report(&self) -> Error {
        self.0.is_reported.store(true, Relaxed);
        self.0.error.clone()
    }

    pub fn is_reported(&self) -> bool {
        self.0.is_reported.load(Relaxed)
    }
}

/// None of them is empty, or overlaps another.
type Ranges = Vec<(Range<usize>, Failure)>;

/// The bytes of an allocation that hold no result, and why.
#[derive(Default)]
pub struct Poison {
    /// Spares the lock for a buffer that has never been poisoned. Whatever orders a write and a read orders this too.
    was_ever_set: AtomicBool,
    ranges: Mutex<Ranges>,
}

impl Poison {
    fn ranges(&self) -> Option<MutexGuard<'_, Ranges>> {
        self.was_ever_set.load(Relaxed).then(|| self.ranges.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn set(&self, bytes: &Range<usize>, failure: Option<&Failure>) {
        if failure.is_some() {
            self.was_ever_set.store(true, Relaxed);
        }
        let Some(mut ranges) = self.ranges().filter(|_| !bytes.is_empty()) else { return };
        let outside = ranges.iter().flat_map(|(old, failure)| {
            [old.start..old.end.min(bytes.start), old.start.max(bytes.end)..old.end].map(|rest| (rest, failure.clone()))
        });
        let inside = failure.map(|failure| (bytes.clone(), failure.clone()));
        *ranges = outside.chain(inside).filter(|(range, _)| !range.is_empty()).collect();
    }
}

/// What a launch or a transfer does with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    /// It may read and write.
    Update,
    /// It writes and never reads, but may leave some bytes as they are. That lifts only the poison of a failure that the
    /// program has been given, since the program then knows what those bytes are worth.
    Store,
    /// It writes every byte.
    Replace,
}

struct Claim {
    allocation: Arc<Allocation>,
    bytes: Range<usize>,
    role: Role,
}

/// The buffers of one launch or transfer.
#[derive(Default)]
pub struct Claims(SmallVec<[Claim; 8]>);

impl Claims {
    pub fn of<'a, 's: 'a>(slices: impl IntoIterator<Item = &'a Slice<'s>>) -> Self {
        let claims = slices.into_iter().filter_map(|slice| slice.owner).map(|owner| Claim {
            allocation: Arc::clone(&owner.region.allocation),
            bytes: owner.region.bytes.clone(),
            role: owner.role,
        });
        Self(claims.collect())
    }

    /// The failure that keeps the work from running, if there is one.
    pub fn obstacle(&self) -> Option<Failure> {
        self.0.iter().filter(|claim| claim.role != Role::Replace).find_map(|Claim { allocation, bytes, role }| {
            let ranges = allocation.poison.ranges()?;
            let overlapping =
                ranges.iter().filter(|(range, _)| range.start.max(bytes.start) < range.end.min(bytes.end));
            let mut failures = overlapping.map(|(_, failure)| failure);
            failures.find(|failure| *role != Role::Store || !failure.is_reported()).cloned()
        })
    }

    /// Decides whether the work may run. Its outputs lose their poison if so, and get that of its inputs if not.
    pub fn admit(&self) -> Result<(), Failure> {
        let obstacle = self.obstacle();
        self.mark_outputs(obstacle.as_ref());
        obstacle.map_or(Ok(()), Err)
    }

    /// Poisons the outputs of work that has failed.
    pub fn spoil(&self, failure: &Failure) {
        self.mark_outputs(Some(failure));
    }

    /// Does work that has finished when it returns.
    pub fn perform(&self, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let done = self.admit().and_then(|()| work().map_err(Failure::new).inspect_err(|failure| self.spoil(failure)));
        done.map_err(|failure| failure.report())
    }

    fn mark_outputs(&self, failure: Option<&Failure>) {
        for claim in self.0.iter().filter(|claim| claim.role != Role::Read) {
            claim.allocation.poison.set(&claim.bytes, failure);
        }
    }
}
