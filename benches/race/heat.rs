//! Checking and timing the contestants on one problem.

use crate::common;
use crate::contestant::{Contestant, InstructionSet, Team};
use crate::race::{Entry, Instance};
use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{thread::available_parallelism, time::Duration};

/// How many times a contestant has given an error or a wrong answer.
pub static FAILURES: AtomicUsize = AtomicUsize::new(0);

/// A launch uses the pool that it is made from. This one has a thread on each of `most` cores, or of all if there are
/// fewer. They are pinned, because the system can leave two on one core for longer than a race takes.
pub fn pinned_pool(most: usize) -> Result<ThreadPool> {
    let cores = core_affinity::get_core_ids().context("cannot list the cores")?;
    let builder = ThreadPoolBuilder::new().num_threads(most.min(available_parallelism()?.get()).min(cores.len()));
    Ok(builder.start_handler(move |thread| _ = core_affinity::set_for_current(cores[thread])).build()?)
}

/// Those who give the right answer. It says what is wrong with the others.
pub fn qualify(
    kernel: &str,
    instance: &mut (dyn Instance + 'static),
    contestants: &[Contestant],
) -> Result<Vec<Contestant>> {
    let qualifies = |contestant: &&Contestant| {
        let Err(error) = instance.check(&contestant.entry) else { return true };
        println!("FAILED: {} on {kernel} of {} elements: {error:#}", contestant.name, instance.terms().elements);
        FAILURES.fetch_add(1, Relaxed);
        false
    };
    Ok(contestants.iter().filter(qualifies).cloned().collect())
}

/// Each contestant's best time, in nanoseconds for each element.
#[derive(Clone)]
pub struct Times(pub Vec<(Contestant, f64)>);

impl Times {
    pub fn of(instance: &mut dyn Instance, contestants: Vec<Contestant>, duration: Duration) -> Result<Self> {
        let elements = instance.terms().elements;
        Self::measure(contestants, |_| elements, duration, |contestant| instance.run(&contestant.entry))
    }

    pub fn measure(
        contestants: Vec<Contestant>,
        elements: impl Fn(&Contestant) -> usize,
        duration: Duration,
        mut run: impl FnMut(&Contestant) -> Result<(), lanecast::Error>,
    ) -> Result<Self> {
        let times = common::best_times(&contestants, duration, |contestant| Ok(run(contestant)?))?;
        let each = |(contestant, time): (Contestant, Duration)| {
            let time = time.as_secs_f64() * 1e9 / elements(&contestant) as f64;
            (contestant, time)
        };
        Ok(Self(contestants.into_iter().zip(times).map(each).collect()))
    }

    /// The fastest of `teams` that needs no more than `limit`.
    pub fn winner(&self, teams: &[Team], limit: InstructionSet) -> Option<&(Contestant, f64)> {
        let admitted = self.0.iter().filter(|(it, _)| teams.contains(&it.team) && it.instruction_set <= limit);
        admitted.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn best(&self, teams: &[Team], limit: InstructionSet) -> Option<f64> {
        self.winner(teams, limit).map(|&(_, time)| time)
    }

    /// The time of a launch on host slices.
    pub fn on(&self, device: &str) -> Option<f64> {
        self.find(|entry| matches!(entry, Entry::Slices(it) if it.name() == device))
    }

    /// The time of the best device's launch on buffers.
    pub fn on_buffers(&self) -> Option<f64> {
        self.find(|entry| matches!(entry, Entry::Buffers(_)))
    }

    fn find(&self, is_it: impl Fn(&Entry) -> bool) -> Option<f64> {
        self.0.iter().find(|(contestant, _)| is_it(&contestant.entry)).map(|&(_, time)| time)
    }
}
