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
    /// Spares the lock for a buffer that has no poison. Whatever orders a write and a read orders this too.
    is_set: AtomicBool,
    ranges: Mutex<Ranges>,
}

impl Poison {
    fn ranges(&self) -> Option<MutexGuard<'_, Ranges>> {
        self.is_set.load(Relaxed).then(|| self.locked())
    }

    fn locked(&self) -> MutexGuard<'_, Ranges> {
        self.ranges.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, bytes: &Range<usize>, failure: Option<&Failure>) {
        if bytes.is_empty() || (failure.is_none() && !self.is_set.load(Relaxed)) {
            return;
        }
        let mut ranges = self.locked();
        let outside = ranges.iter().flat_map(|(old, failure)| {
            [old.start..old.end.min(bytes.start), old.start.max(bytes.end)..old.end].map(|rest| (rest, failure.clone()))
        });
        let inside = failure.map(|failure| (bytes.clone(), failure.clone()));
        *ranges = outside.chain(inside).filter(|(range, _)| !range.is_empty()).collect();
        self.is_set.store(!ranges.is_empty(), Relaxed);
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

/// [`Claims::perform`] for a launch. If it succeeds on buffers with no poison, that takes no lock and counts no reference.
#[inline]
pub fn launch_now(slices: &mut [Slice], work: impl FnOnce(&mut [Slice]) -> Result<(), Error>) -> Result<(), Error> {
    let mut owners = slices.iter().filter_map(|slice| slice.owner);
    if owners.any(|owner| owner.region.allocation.poison.is_set.load(Relaxed)) {
        Claims::of(&*slices).admit().map_err(|failure| failure.report())?;
    }
    work(slices).map_err(|error| Claims::of(&*slices).fail(error))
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

    #[cfg(feature = "gpu")]
    pub fn memories(&self) -> impl Iterator<Item = &crate::memory::Memory> {
        self.0.iter().map(|claim| &claim.allocation.memory)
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
        self.admit().map_err(|failure| failure.report())?;
        work().map_err(|error| self.fail(error))
    }

    /// Poisons the outputs with `error`, which is about to be returned to the program.
    #[cold]
    fn fail(&self, error: Error) -> Error {
        let failure = Failure::new(error);
        self.spoil(&failure);
        failure.report()
    }

    fn mark_outputs(&self, failure: Option<&Failure>) {
        for claim in self.0.iter().filter(|claim| claim.role != Role::Read) {
            claim.allocation.poison.set(&claim.bytes, failure);
        }
    }
}
