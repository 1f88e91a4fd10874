//! The race at three sizes, on one core and on all.

mod chart;
mod machine;
mod tables;

use crate::contestant::{Contestant, Field, InstructionSet::Native, Team};
use crate::heat::{Times, pinned_pool, qualify};
use crate::quick::{IN_CACHE, Outcome};
use crate::race::{Instance, Race};
use crate::score::PEERS;
use anyhow::Result;
use machine::Limits;
use rayon::{ThreadPool, prelude::*};
use std::{fs, path::Path, time::Duration};

const SMALL_LEN: usize = 1000;

/// The bytes of a problem past the cache.
const PAST_CACHE: usize = 256 << 20;

/// A slow kernel gets fewer, so that the plain call takes a second, but never fewer than this.
const LEAST_PAST_CACHE: usize = 96 << 20;

/// No core gets a share of fewer elements.
const LEAST_SHARE: usize = 100;

/// One kernel at one size.
struct Heats {
    one_core: Times,
    all_cores: Times,
    /// The bytes read and written for each element.
    traffic: f64,
}

/// One kernel at every size.
struct Row {
    outcome: Outcome,
    small: Heats,
    in_cache: Heats,
    past_cache: Heats,
}

struct Results {
    versions: String,
    device: &'static str,
    cores: usize,
    /// Of one core, and of all.
    limits: [Limits; 2],
    rows: Vec<Row>,
}

struct Track<'a> {
    field: &'a Field,
    one_core: &'a ThreadPool,
    all_cores: ThreadPool,
    duration: Duration,
}

/// Goes on from the races in cache, and writes the tables and the chart to `folder`.
pub fn run(
    field: &Field,
    one_core: &ThreadPool,
    outcomes: Vec<Outcome>,
    duration: Duration,
    folder: &Path,
) -> Result<()> {
    let track = Track { field, one_core, all_cores: pinned_pool(usize::MAX)?, duration: duration / 2 };
    let limits_of = |pool: &ThreadPool| pool.install(|| Limits::measure(PAST_CACHE));
    let before = [limits_of(one_core)?, limits_of(&track.all_cores)?];
    let rows = outcomes.into_iter().map(|outcome| track.row(outcome)).collect::<Result<_>>()?;
    let results = Results {
        versions: field.versions(),
        device: field.devices[0].name(),
        cores: track.all_cores.current_num_threads(),
        // A burst of noise that lowered a limit would flatter every kernel.
        limits: [before[0].or_better(limits_of(one_core)?), before[1].or_better(limits_of(&track.all_cores)?)],
        rows,
    };
    let (tables, [markdown, svg]) = (results.tables(), ["race.md", "race.svg"].map(|name| folder.join(name)));
    fs::write(&markdown, &tables)?;
    chart::draw(&results, &svg)?;
    println!("\n{tables}\nWrote {} and {}", markdown.display(), svg.display());
    Ok(())
}

impl Track<'_> {
    fn row(&self, outcome: Outcome) -> Result<Row> {
        let (race, times) = (outcome.race, &outcome.times);
        eprintln!("Racing {} at each size", race.name);
        let plain_time = times.best(&[Team::Rustc], Native).unwrap_or(1.0);
        let len = ((1e9 / plain_time) as usize).clamp(race.len_for(LEAST_PAST_CACHE), race.len_for(PAST_CACHE));
        Ok(Row {
            small: self.heats(race, SMALL_LEN, &self.field.contestants(race.name)?, None)?,
            in_cache: self.heats(race, race.len_for(IN_CACHE), &self.finalists(times), Some(times))?,
            past_cache: self.heats(race, len, &self.finalists(times), None)?,
            outcome,
        })
    }

    /// The best device, and each peer's two best builds, unless those are too far behind to win at any size.
    fn finalists(&self, times: &Times) -> Vec<Contestant> {
        let mut ranking: Vec<_> = times.0.iter().collect();
        ranking.sort_by(|a, b| a.1.total_cmp(&b.1));
        let limit = 3.0 * times.best(PEERS, Native).unwrap_or(f64::INFINITY);
        let mut finalists: Vec<Contestant> = Vec::new();
        for (contestant, time) in ranking {
            let has_room = finalists.iter().filter(|it| it.team == contestant.team).count() < 2;
            let is_in = match contestant.team {
                Team::Lanecast => contestant.name.starts_with(self.field.devices[0].name()),
                Team::Halide => has_room,
                Team::Rustc | Team::Ispc => has_room && *time <= limit,
            };
            finalists.extend(is_in.then(|| contestant.clone()));
        }
        finalists
    }

    /// Races on one core, unless those times are `known`, and then the finalists on all.
    ///
    /// A launch spreads itself. A peer is given a problem of its own for each core, on the same pool. Those are equal, so
    /// it has a perfect balance and no results to merge.
    fn heats(&self, race: &Race, len: usize, contestants: &[Contestant], known: Option<&Times>) -> Result<Heats> {
        let mut whole = (race.make)(len);
        let elements = whole.terms().elements;
        let contestants = self.one_core.install(|| qualify(race.name, &mut *whole, contestants))?;
        let one_core = match known {
            Some(times) => times.clone(),
            None => self.one_core.install(|| Times::of(&mut *whole, contestants, self.duration))?,
        };

        let (launches, peers): (Vec<_>, Vec<_>) =
            self.finalists(&one_core).into_iter().partition(|contestant| contestant.team == Team::Lanecast);
        let count = self.all_cores.current_num_threads().min(len / LEAST_SHARE);
        let all_cores = self.all_cores.install(|| {
            let mut shares: Vec<Box<dyn Instance>> =
                (0..count).into_par_iter().map(|_| (race.make)(len / count)).collect();
            let contestants =
                [qualify(race.name, &mut *whole, &launches)?, qualify(race.name, &mut *shares[0], &peers)?];
            let shared = count * shares[0].terms().elements;
            let elements = |contestant: &Contestant| if contestant.team == Team::Lanecast { elements } else { shared };
            Times::measure(contestants.concat(), elements, self.duration, |Contestant { team, entry, .. }| match team {
                Team::Lanecast => whole.run(entry),
                _ => shares.par_iter_mut().try_for_each(|share| share.run(entry)),
            })
        })?;
        Ok(Heats { one_core, all_cores, traffic: whole.traffic() as f64 / elements as f64 })
    }
}
