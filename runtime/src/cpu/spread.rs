//! Decides how many threads a dispatch is worth, and spreads it over them.

use super::clock::{self, Nanos};
use super::tiles::{Bounds, Space, iterations};
use super::{pace::Pace, shares::Shares, team};
use crate::Error;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Code with no loop and fewer operations than this is not worth reading the clock for.
const LEAST_TIMED_OPERATIONS: u64 = 1 << 15;
/// The least that is worth a thread that is awake.
const LEAST_SHARE: Nanos = 2_500;
/// The least that is worth waking threads for, unless more is likely to follow.
const LEAST_FOR_WAKING: Nanos = 50_000;
/// Nothing says how long code with a loop takes the first time, and next to compiling it, waking threads is cheap.
const NEW_LOOP: Nanos = 1_000_000;
/// A loop's rounds can change with the arguments, so one part in this many of a short dispatch is timed by itself.
const PARTS_PER_SAMPLE: u64 = 64;
/// A sample shorter than this is mostly noise.
const LEAST_SAMPLE: Nanos = 1_000;
/// How long a thread runs before it looks at the shares again.
const PORTION: [Nanos; 2] = [1_000, 40_000];
/// A share is at least this many portions, so that little is out of other threads' reach if the work is uneven.
const PORTIONS_PER_THREAD: u64 = 8;
const ROWS_PER_THREAD: u32 = 32;
const TILES_PER_THREAD: u32 = 1024;

/// One of the threads that run a dispatch.
#[derive(Clone, Copy)]
pub struct Seat {
    pub number: usize,
    pub threads: usize,
}

impl Seat {
    pub const ALONE: Self = Self { number: 0, threads: 1 };
}

/// A dispatch.
pub trait Task: Sync {
    /// Runs the iterations in `boxes`, none of which is empty.
    fn run(&self, seat: Seat, boxes: impl Iterator<Item = Bounds>) -> Result<(), Error>;
}

/// Whether it is plain, with no measuring, that a dispatch stays on its thread. `limit` is the device's on threads.
#[inline]
pub fn stays(pace: &Pace, operations: u64, limit: usize) -> bool {
    let is_small = !pace.work.has_loop && operations < LEAST_TIMED_OPERATIONS;
    // Outside a pool, asking for the number of threads would start the global one.
    is_small || limit == 1 || (rayon::current_thread_index().is_some() && rayon::current_num_threads() == 1)
}

/// Runs `task` on `space`, which can be cut, with at most `limit` threads.
pub fn spread(task: &impl Task, space: Space, pace: &Pace, limit: usize) -> Result<(), Error> {
    let (count, start) = (iterations(&space.bounds), clock::now());
    let unknown = if pace.work.has_loop { NEW_LOOP } else { 0 };
    let forecast = pace.forecast(count).unwrap_or_else(|| pace.guess(count).max(unknown));
    let mut busy = 0;
    let mut shared = is_worth_sharing(forecast, start).then_some((space, forecast));
    if shared.is_none() {
        if pace.work.has_loop {
            shared = run_while_short(task, space, start)?;
        } else {
            task.run(Seat::ALONE, std::iter::once(space.bounds))?;
        }
        busy = clock::since(start);
    }
    if let Some((rest, forecast)) = shared {
        busy += share(task, rest, forecast, limit)?;
    }
    pace.record(count, busy);
    if forecast >= 2 * LEAST_SHARE {
        LAST_BUSY.set(clock::now());
    }
    Ok(())
}

thread_local! {
    /// When this thread last finished a dispatch that was worth a helper.
    static LAST_BUSY: Cell<Nanos> = const { Cell::new(0) };
}

/// If dispatches come close together, helpers are awake, or will be for the next ones.
fn is_worth_sharing(forecast: Nanos, now: Nanos) -> bool {
    forecast >= LEAST_FOR_WAKING || (forecast >= 2 * LEAST_SHARE && now.wrapping_sub(LAST_BUSY.get()) < team::LINGER)
}

/// Runs a sample of `space` alone, and then the rest, unless that turns out long. Then it gives that, with a forecast.
fn run_while_short(task: &impl Task, space: Space, start: Nanos) -> Result<Option<(Space, Nanos)>, Error> {
    let ((sample, rest), mut long) = (space.split_off(PARTS_PER_SAMPLE), None);
    let rest_if_short = std::iter::once_with(|| {
        let time = Some(clock::since(start)).filter(|&time| time >= LEAST_SAMPLE);
        let forecast = time.map(|time| time.saturating_mul(iterations(&rest.bounds) / iterations(&sample)));
        long = forecast.filter(|&forecast| forecast >= LEAST_FOR_WAKING);
        long.is_none().then_some(rest.bounds)
    });
    task.run(Seat::ALONE, std::iter::once(sample).chain(rest_if_short.flatten()))?;
    Ok(long.map(|forecast| (rest, forecast)))
}

/// Runs `space`, which would take one thread about `forecast`, and gives the time that it took all of them together.
fn share(task: &impl Task, space: Space, forecast: Nanos, limit: usize) -> Result<Nanos, Error> {
    // With a power of two, a little noise in the forecast seldom moves the shares.
    let worthwhile = 1 << (forecast / LEAST_SHARE).clamp(1, u16::MAX.into()).ilog2();
    let threads = rayon::current_num_threads().min(limit).min(worthwhile);
    let tiles = space.tiles(ROWS_PER_THREAD * threads as u32, TILES_PER_THREAD * threads as u32);
    let (count, threads) = (u64::from(tiles.count()), threads.min(tiles.count() as usize));
    if threads == 1 {
        let start = clock::now();
        return task.run(Seat::ALONE, std::iter::once(space.bounds)).map(|()| clock::since(start));
    }
    let [least, most] = PORTION.map(|time| (time * count / forecast).clamp(1, count));
    let most = most.min(count / (PORTIONS_PER_THREAD * threads as u64)).max(least);
    let shares = Shares::new(tiles.count(), threads, least as u32..=most as u32);
    let (busy, outcome) = (AtomicU64::new(0), Mutex::new(Ok(Ok(()))));
    team::run(threads, forecast, &|number| {
        let Some(first) = shares.next(number) else { return };
        let start = clock::now();
        let portions = std::iter::once(first).chain(std::iter::from_fn(|| shares.next(number)));
        let boxes = portions.flat_map(|portion| tiles.boxes(portion));
        let own = catch_unwind(AssertUnwindSafe(|| task.run(Seat { number, threads }, boxes)));
        if !matches!(own, Ok(Ok(()))) {
            shares.abandon();
            *outcome.lock().unwrap_or_else(PoisonError::into_inner) = own;
        }
        busy.fetch_add(clock::since(start), Relaxed);
    });
    let outcome = outcome.into_inner().unwrap_or_else(PoisonError::into_inner);
    outcome.unwrap_or_else(|panic| resume_unwind(panic)).map(|()| busy.into_inner())
}
