//! Measuring how long a device spends on kernels.

use crate::{Device, Error};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Adds up the time that a device spends running kernels, from [`Device::timer`] on, whichever thread launches them.
///
/// What the program does between launches is not counted, nor is compiling, nor are a GPU's transfers to and from the host.
#[derive(Debug)]
pub struct Timer {
    device: Device,
    start: Duration,
}

impl Device {
    /// Waits for what is queued, and starts a timer. While one exists, a GPU waits for each batch of launches.
    pub fn timer(&self) -> Result<Timer, Error> {
        self.backend().adapter().map_or(Ok(()), |adapter| adapter.settle())?;
        self.clock().timers.fetch_add(1, Relaxed);
        Ok(Timer { device: self.clone(), start: self.clock().total() })
    }
}

impl Timer {
    /// Does a [`Device::sync`], and gives the time so far.
    pub fn elapsed(&self) -> Result<Duration, Error> {
        self.device.sync()?;
        Ok(self.device.clock().total() - self.start)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.device.clock().timers.fetch_sub(1, Relaxed);
    }
}

/// The time that a device has spent on kernels while it had a [`Timer`].
#[derive(Default)]
pub struct Clock {
    timers: AtomicUsize,
    nanoseconds: AtomicU64,
}

impl Clock {
    #[inline]
    pub fn is_running(&self) -> bool {
        self.timers.load(Relaxed) > 0
    }

    pub fn add(&self, time: Duration) {
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// Counts the time that `work` takes by the host's clock.
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        self.time_without(Duration::default, work)
    }

    /// The same, less however much `excluded` grows meanwhile.
    #[inline]
    pub fn time_without<T>(&self, excluded: impl Fn() -> Duration, work: impl FnOnce() -> T) -> T {
        if !self.is_running() {
            return work();
        }
        let (start, before) = (Instant::now(), excluded());
        let result = work();
        self.add(start.elapsed().saturating_sub(excluded() - before));
        result
    }

    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn what_is_excluded_is_not_counted() {
        let (clock, excluded) = (Clock { timers: 1.into(), ..Clock::default() }, Cell::new(Duration::MAX / 4));
        clock.time_without(|| excluded.get(), || excluded.set(Duration::MAX / 2));
        assert_eq!(clock.total(), Duration::ZERO);
        clock.time_without(|| excluded.get(), || std::thread::sleep(Duration::from_millis(1)));
        assert!(clock.total() >= Duration::from_millis(1));
    }
}
