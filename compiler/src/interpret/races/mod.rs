//! Finds the data races in one dispatch, as the interpreter runs it.
//!
//! An access is made by a *thread* of a *block*; an iteration of a parallel loop is a block of one thread. Two accesses
//! of one block are *ordered* if they are of one thread, or a barrier that both threads pass lies between them. Two
//! that are not ordered race if they touch the same bytes, one writes, and they are not both atomic.
//!
//! Blocks must run one after another, and no thread may pass a barrier before the others have reached it.

use crate::{Location, ir::*};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::{fmt, rc::Rc};

/// Two accesses of one element, whose order a device is free to choose.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "data race on element {element} of `{memory}`: {}, and {}; \
     {advice}",
    accesses[0],
    accesses[1],
    advice = match accesses[0].is_in_grid {
        true => "give each thread its own elements, put a barrier between two of one block, or use atomics",
        false => "give each iteration its own elements, write the results to a second slice, or use atomics",
    }
)]
#[non_exhaustive]
pub struct Race {
    /// The name of the parameter or the array.
    pub memory: &'static str,
    /// The element's position in it.
    pub element: usize,
    /// In the order in which `check` ran them.
    pub accesses: [RacingAccess; 2],
}

/// One side of a [`Race`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RacingAccess {
    /// Where it is in the source.
    pub location: Location,
    /// The indices of the parallel loop or reduction, one for each dimension. In a grid kernel, the numbers of the
    /// block and of its thread.
    pub iteration: Vec<usize>,
    /// Whether it writes, rather than only reads.
    pub writes: bool,
    /// Whether it is atomic.
    pub is_atomic: bool,
    is_in_grid: bool,
}

impl fmt::Display for RacingAccess {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = if self.writes { "writes" } else { "reads" };
        let manner = if self.is_atomic { " atomically" } else { "" };
        write!(
            f,
            "{} {verb} it{manner} at {}",
            super::Iteration { indices: &self.iteration, is_in_grid: self.is_in_grid },
            self.location
        )
    }
}

/// What an access does to its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    writes: bool,
    is_atomic: bool,
}

impl Mode {
    /// What `op` accesses and how, if it does.
    pub fn of(op: &Op) -> Option<(Access, Self)> {
        match *op {
            Op::Load(access) => Some((access, Self { writes: false, is_atomic: false })),
            Op::Store(access) => Some((access, Self { writes: true, is_atomic: false })),
            Op::Atomic(op, access) => Some((access, Self { writes: op != AtomicOp::Load, is_atomic: true })),
            _ => None,
        }
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && !(self.is_atomic && other.is_atomic)
    }

    /// Whether it conflicts with all that `other` does.
    fn covers(self, other: Self) -> bool {
        self == other || (self.writes && !self.is_atomic)
    }
}

/// An access of one scalar.
#[derive(Clone, Copy)]
pub struct Touch {
    /// What it is in.
    pub memory: Memory,
    /// In bytes. A byte is always accessed as part of the same scalar, so two touches overlap only if these are equal.
    pub at: u64,
    /// What is done to it.
    pub mode: Mode,
    /// The user's line.
    pub location: Location,
}

/// The threads of the current block that pass a barrier.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    Block,
    /// Those whose number divided by 32 is this.
    Warp(u32),
}

#[derive(Default)]
struct Accessor {
    block: u64,
    thread: u32,
    /// How a report names it.
    iteration: SmallVec<[u64; 3]>,
}

impl Accessor {
    fn warp(&self) -> (u64, u32) {
        (self.block, self.thread / WARP_THREADS)
    }
}

/// An access that is remembered.
struct Visit {
    accessor: Rc<Accessor>,
    /// How many barriers came before it.
    time: u64,
    mode: Mode,
    location: Location,
}

/// What is remembered of one memory.
struct History<'a> {
    data: &'a MemoryData,
    /// Whether each block has its own.
    is_per_block: bool,
    /// At most two of each mode for each scalar, oldest first.
    visits: FxHashMap<u64, SmallVec<[Visit; 1]>>,
}

/// Which accesses are ordered before the next.
#[derive(Default)]
struct Clock {
    accessor: Rc<Accessor>,
    block: u64,
    time: u64,
    /// The time just after the last barrier of the whole block, and of each warp.
    block_barrier: u64,
    warp_barriers: FxHashMap<u32, u64>,
}

impl Clock {
    fn follows(&self, Visit { accessor: earlier, time, .. }: &Visit) -> bool {
        let is_past_warp_barrier = || self.warp_barriers.get(&earlier.warp().1).is_some_and(|barrier| time < barrier);
        earlier.block == self.accessor.block
            && (earlier.thread == self.accessor.thread
                || *time < self.block_barrier
                || (earlier.warp() == self.accessor.warp() && is_past_warp_barrier()))
    }
}

/// Watches the accesses of one dispatch.
#[derive(Default)]
pub struct Detector<'a> {
    histories: FxHashMap<Memory, History<'a>>,
    clock: Clock,
    is_grid: bool,
}

impl<'a> Detector<'a> {
    /// Watches what `function` can race on: the memories that it writes and that threads share.
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        let mut detector = Self { is_grid: module.options.block.is_some(), ..Self::default() };
        module.walk_with_phases(function, &mut |_, data| {
            let Some((Access { memory, .. }, Mode { writes: true, .. })) = Mode::of(&data.op) else { return };
            let data = &module.memories[memory];
            match data.kind {
                MemoryKind::Argument { .. } | MemoryKind::Scratch(_) => detector.watch(memory, data, false),
                MemoryKind::Shared { is_users: true, .. } => detector.watch(memory, data, true),
                MemoryKind::Private(_) | MemoryKind::Constant(_) | MemoryKind::Shared { .. } => {}
            }
        });
        detector
    }

    fn watch(&mut self, memory: Memory, data: &'a MemoryData, is_per_block: bool) {
        self.histories.insert(memory, History { data, is_per_block, visits: FxHashMap::default() });
    }

    /// Starts a block. [`Self::run_thread`] must follow.
    pub fn begin_block(&mut self) {
        self.clock.block += 1;
        self.histories.values_mut().filter(|history| history.is_per_block).for_each(|history| history.visits.clear());
    }

    /// Says that the next accesses are by this thread of the current block, which a report calls `iteration`.
    pub fn run_thread(&mut self, thread: u32, iteration: &[u64]) {
        self.clock.accessor = Rc::new(Accessor { block: self.clock.block, thread, iteration: iteration.into() });
    }

    /// Says that all the threads of `scope` have reached a barrier.
    pub fn barrier(&mut self, scope: Scope) {
        self.clock.time += 1;
        match scope {
            Scope::Block => self.clock.block_barrier = self.clock.time,
            Scope::Warp(warp) => _ = self.clock.warp_barriers.insert(warp, self.clock.time),
        }
    }

    /// Notes an access by the current thread, unless it races with an earlier one.
    pub fn touch(&mut self, Touch { memory, at, mode, location }: Touch) -> Result<(), Box<Race>> {
        let (Some(history), clock) = (self.histories.get_mut(&memory), &self.clock) else { return Ok(()) };
        let visit = Visit { accessor: clock.accessor.clone(), time: clock.time, mode, location };
        let visits = history.visits.entry(at).or_default();
        if let Some(earlier) = visits.iter().find(|old| mode.conflicts_with(old.mode) && !clock.follows(old)) {
            let element = (at / u64::from(history.data.element_bytes)) as usize;
            let accesses = [earlier, &visit].map(|visit| report(visit, self.is_grid));
            return Err(Box::new(Race { memory: history.data.name, element, accesses }));
        }
        // Whatever would race with one of these will race with the new one.
        visits.retain(|old| !(mode.covers(old.mode) && clock.follows(old)));
        // Two of a mode are enough. A later access is outside at least one of two warps, and where all are of one warp,
        // it is by another thread than at least one. The first stays, since it may be of an earlier block.
        let mut alike = visits.iter_mut().filter(|old| old.mode == mode);
        match (alike.next(), alike.next()) {
            (Some(first), Some(second)) if first.accessor.warp() == second.accessor.warp() => *second = visit,
            (Some(first), _) if first.accessor.block != clock.block => {}
            (_, Some(_)) => {}
            (_, None) => visits.push(visit),
        }
        Ok(())
    }
}

fn report(
    &Visit { ref accessor, mode: Mode { writes, is_atomic }, location, .. }: &Visit,
    is_in_grid: bool,
) -> RacingAccess {
    let iteration = accessor.iteration.iter().map(|&index| index as usize).collect();
    RacingAccess { location, iteration, writes, is_atomic, is_in_grid }
}

#[cfg(test)]
mod tests;
