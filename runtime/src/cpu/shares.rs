//! Which thread runs which tiles.
//!
//! Each starts with an equal share, the same in every dispatch, so a time-step loop finds its data in that core's cache.
//! One that runs out takes half of what another has left, which evens out uneven work and makes up for a late thread.

use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The tiles that one seat has yet to start. Processors fetch cache lines in pairs.
#[repr(align(128))]
struct Share(AtomicU64);

fn packed(tiles: Range<u32>) -> u64 {
    u64::from(tiles.start) << 32 | u64::from(tiles.end)
}

fn unpacked(word: u64) -> Range<u32> {
    (word >> 32) as u32..word as u32
}

impl Share {
    /// Takes some tiles, unless there are none. `split` gives those to take and those to leave.
    fn take(&self, split: impl Fn(Range<u32>) -> [Range<u32>; 2]) -> Option<Range<u32>> {
        let left =
            |word| Some(unpacked(word)).filter(|tiles| !tiles.is_empty()).map(&split).map(|[_, left]| packed(left));
        let [taken, _] = split(unpacked(self.0.try_update(Relaxed, Relaxed, left).ok()?));
        Some(taken)
    }
}

pub struct Shares {
    seats: SmallVec<[Share; 8]>,
    /// How many tiles a thread runs at a time.
    portion: RangeInclusive<u32>,
    is_abandoned: AtomicBool,
}

impl Shares {
    pub fn new(tiles: u32, threads: usize, portion: RangeInclusive<u32>) -> Self {
        let start = |seat: usize| (u64::from(tiles) * seat as u64 / threads as u64) as u32;
        let seats = (0..threads).map(|seat| Share(packed(start(seat)..start(seat + 1)).into())).collect();
        Self { seats, portion, is_abandoned: AtomicBool::new(false) }
    }

    /// The next tiles for the thread at `seat`.
    pub fn next(&self, seat: usize) -> Option<Range<u32>> {
        while !self.is_abandoned.load(Relaxed) {
            // Portions shrink towards the end, so that the threads finish together.
            let own = self.seats[seat].take(|Range { start, end }| {
                let cut = start + ((end - start) / 2).clamp(*self.portion.start(), *self.portion.end());
                [start..cut.min(end), cut.min(end)..end]
            });
            if own.is_some() {
                return own;
            }
            let mut others = self.seats[seat + 1..].iter().chain(&self.seats[..seat]);
            let stolen = others.find_map(|other| {
                other.take(|Range { start, end }| {
                    let cut = end.saturating_sub(((end - start) / 2).max(*self.portion.start())).max(start);
                    [cut..end, start..cut]
                })
            });
            // No other thread changes a share that is empty.
            self.seats[seat].0.store(packed(stolen?), Relaxed);
        }
        None
    }

    /// Leaves the tiles that no thread has started.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_is_given_once_though_some_threads_never_come() {
        for (tiles, portion) in [(1, 1..=1), (7, 2..=9), (5000, 1..=3), (5000, 40..=400)] {
            let shares = &Shares::new(tiles, 5, portion);
            let mut given: Vec<u32> = std::thread::scope(|scope| {
                let take = |seat| std::iter::from_fn(move || shares.next(seat)).flatten().collect::<Vec<_>>();
                let threads = [0, 2, 3].map(|seat| scope.spawn(move || take(seat)));
                threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
            });
            given.sort_unstable();
            assert_eq!(given, Vec::from_iter(0..tiles));
        }
    }
}
