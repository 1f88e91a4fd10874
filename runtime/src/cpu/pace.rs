//! How long a function's iterations take: a guess at first, and then what has been measured.

use super::clock::Nanos;
use lanecast_compiler::lanes::Work;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many of a guess's operations one core runs in a nanosecond, with its lanes.
const OPERATIONS_PER_NANO: f32 = 16.0;

pub struct Pace {
    pub work: Work,
    /// The last two measurements, as `f32`s of nanoseconds for each iteration. They are infinite at first.
    history: AtomicU64,
}

impl Pace {
    pub fn new(work: Work) -> Self {
        Self { work, history: AtomicU64::new(bytemuck::cast([f32::INFINITY; 2])) }
    }

    fn history(&self) -> [f32; 2] {
        bytemuck::cast(self.history.load(Relaxed))
    }

    /// How long one core would take, going by the number of operations.
    pub fn guess(&self, iterations: u64) -> Nanos {
        (iterations as f32 * self.work.operations as f32 / OPERATIONS_PER_NANO) as Nanos
    }

    /// How long one core would take, if any dispatch has been measured. One that was interrupted does not count.
    pub fn forecast(&self, iterations: u64) -> Option<Nanos> {
        let [last, before] = self.history();
        last.is_finite().then(|| (last.min(before) * iterations as f32) as Nanos)
    }

    /// Notes that `iterations` took `time`, added up over the threads.
    pub fn record(&self, iterations: u64, time: Nanos) {
        let (history @ [last, _], pace) = (self.history(), time as f32 / iterations as f32);
        // Threads that launch one kernel would contend for the word if they always wrote it.
        if history.iter().any(|old| !(0.8 * pace..=1.25 * pace).contains(old)) {
            self.history.store(bytemuck::cast([pace, last]), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forecast_follows_a_change_but_not_one_slow_dispatch() {
        let pace = Pace::new(Work { operations: 1, has_loop: true });
        assert_eq!(pace.forecast(10), None);
        let forecasts = [100, 90_000, 100, 5000, 5000, 100].map(|time| {
            pace.record(100, time);
            pace.forecast(1000).unwrap()
        });
        assert_eq!(forecasts, [1000, 1000, 1000, 1000, 50_000, 1000]);
    }
}
