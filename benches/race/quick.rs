//! The race on one core with the data in cache, a line for each kernel.

use crate::contestant::{Field, InstructionSet::Native, Team};
use crate::heat::{Times, qualify};
use crate::problem::Terms;
use crate::race::{Entry, Race};
use crate::score::{Duel, PEERS, Score, Summary, figure, median, ratio};
use anyhow::{Context, Result};
use std::time::{Duration, Instant};

/// The bytes of a problem in cache: more than a core's first level holds, and less than its second.
pub const IN_CACHE: usize = 256 << 10;

/// How one kernel did.
pub struct Outcome {
    pub kind: &'static str,
    pub race: &'static Race,
    pub terms: Terms,
    pub times: Times,
    /// How many milliseconds longer than a warm launch the first one took, on the best device.
    pub first_launch: Option<f64>,
}

impl Outcome {
    pub fn score(&self, value: Option<f64>) -> Option<Score> {
        Some(Score { kind: self.kind, kernel: self.race.name, value: value? })
    }
}

fn measure(field: &Field, kind: &'static str, race: &'static Race, duration: Duration) -> Result<Outcome> {
    let mut instance = (race.make)(race.len_for(IN_CACHE));
    let (device, elements, start) = (&field.devices[0], instance.terms().elements, Instant::now());
    let first = instance.run(&Entry::Slices(device.clone())).ok().map(|()| start.elapsed().as_secs_f64());
    let contestants = qualify(race.name, &mut *instance, &field.contestants(race.name)?)?;
    let times = Times::of(&mut *instance, contestants, duration)?;
    let first_launch =
        first.zip(times.on(device.name())).map(|(first, warm)| first * 1e3 - warm * elements as f64 / 1e6);
    Ok(Outcome { kind, race, terms: instance.terms(), times, first_launch })
}

/// Races on the current pool, and prints as it goes. `every` adds a line for each contestant.
pub fn run(
    field: &Field,
    races: &[(&'static str, &'static Race)],
    duration: Duration,
    every: bool,
) -> Result<Vec<Outcome>> {
    let duels = Duel::all(field.devices[0].name());
    println!("{}. One core, in cache: ns/element, times as fast as the peers, and first launch.\n", field.versions());
    let line = |kernel: &str, times: [String; 5], ratios: [String; 4], peer: &str| {
        let [times, ratios] =
            [&times[..], &ratios].map(|row| row.iter().map(|it| format!("{it:>8}")).collect::<String>());
        println!("{kernel:14}{times} |{ratios}  {peer}");
    };
    let (time_heads, ratio_heads) = (["rustc", "ISPC", "cpu", "avx2", "clift"], ["cpu", "avx2", "clift", "1st ms"]);
    line("kernel", time_heads.map(String::from), ratio_heads.map(String::from), "best peer");
    let mut outcomes = Vec::new();
    for &(kind, race) in races {
        let outcome = measure(field, kind, race, duration)?;
        let times = &outcome.times;
        let [rustc, ispc] = [Team::Rustc, Team::Ispc].map(|team| times.best(&[team], Native));
        let [cpu, avx2, cranelift, _] = duels.map(|duel| times.on(duel.device));
        let [first, second, third, halide] = duels.map(|duel| duel.ratio(times));
        let mut peer = times.winner(PEERS, Native).map_or(String::new(), |(peer, _)| peer.name.clone());
        peer.extend(halide.map(|lead| format!("; {lead:.2} against Halide")));
        let ratios = [first, second, third, outcome.first_launch].map(ratio);
        line(race.name, [rustc, ispc, cpu, avx2, cranelift].map(figure), ratios, &peer);
        for (contestant, time) in times.0.iter().filter(|_| every) {
            println!("    {:26}{:>8}", contestant.name, figure(Some(*time)));
        }
        outcomes.push(outcome);
    }

    println!();
    for duel in duels {
        let scores = outcomes.iter().filter_map(|outcome| outcome.score(duel.ratio(&outcome.times)));
        let Some(Summary { mean, median, least: Score { kernel, value, .. } }) = Summary::of(scores) else { continue };
        let Duel { device, opponent, .. } = duel;
        println!("{device:14}against {opponent:29} mean {mean:.2}  median {median:.2}  least {value:.2} ({kernel})");
    }
    println!("first launch  median {} ms", ratio(median(outcomes.iter().filter_map(|outcome| outcome.first_launch))));
    Ok(outcomes)
}

/// Runs one contestant again and again, so that a profile shows little else.
pub fn repeat(field: &Field, race: &Race, name: &str, duration: Duration) -> Result<()> {
    let name = if name == "cpu" { field.devices[0].name() } else { name };
    let contestants = field.contestants(race.name)?;
    let names = || contestants.iter().map(|contestant| &*contestant.name).collect::<Vec<_>>().join(", ");
    let contestant = contestants.iter().find(|contestant| contestant.name == name);
    let contestant =
        contestant.with_context(|| format!("no contestant is named `{name}`; the names are {}", names()))?;
    let mut instance = (race.make)(race.len_for(IN_CACHE));
    let qualified = qualify(race.name, &mut *instance, std::slice::from_ref(contestant))?;
    let elements = instance.terms().elements;
    for (_, time) in Times::of(&mut *instance, qualified, duration)?.0 {
        println!("{:14}{name}: {} ns for each of {elements} elements", race.name, figure(Some(time)));
    }
    Ok(())
}
