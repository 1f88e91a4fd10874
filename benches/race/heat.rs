//! Checking and timing the contestants on one problem.

use crate::common;
use crate::contestant::{Contestant, InstructionSet, Team};
use crate::race::{Entry, Instance};
use anyhow::Result;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How many times a contestant has given an error or a wrong answer.
pub static FAILURES: AtomicUsize = AtomicUsize::new(0);

/// Those who give the right answer. It says what is wrong with the others.
pub fn qualify(
    kernel: &str,
    instance: &mut (dyn Instance + 'static),
    contestants: &[Contestant],
) -> Result<Vec<Contestant>> {
    instance.solve()?;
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
    pub fn measure(
        contestants: Vec<Contestant>,
        elements: usize,
        duration: Duration,
        mut run: impl FnMut(&Contestant) -> Result<(), lanecast::Error>,
    ) -> Result<Self> {
        let times = common::best_times(&contestants, duration, |contestant| Ok(run(contestant)?))?;
        let times = times.iter().map(|time| time.as_secs_f64() * 1e9 / elements as f64);
        Ok(Self(contestants.into_iter().zip(times).collect()))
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
        let is_it = |entry: &Entry| matches!(entry, Entry::Slices(it) if it.name() == device);
        self.0.iter().find(|(contestant, _)| is_it(&contestant.entry)).map(|&(_, time)| time)
    }
}
