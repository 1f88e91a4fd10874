//! Races kernels on each CPU device against the plain function, ISPC and Halide.
//!
//! To add a kernel, write it and its inputs in a file of `kernels/`, and its peer in `ispc/`. [`races!`] says how.

macro_rules! kinds {
    ($($module:ident: $name:literal,)*) => {
        pub const KINDS: &[(&str, &[$crate::race::Race])] = &[$(($name, $module::RACES)),*];
    };
}

#[macro_use]
mod race;

mod arguments;
#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this has options of its own")]
mod common;
mod contestant;
mod full;
mod heat;
mod kernels;
mod peers;
mod problem;
mod quick;
mod score;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use contestant::Field;
use race::Race;
use std::{fs, path::PathBuf, sync::atomic::Ordering::Relaxed, time::Duration};

/// Races kernels on each CPU device and on its peers: by default on one core, with the data in cache.
#[derive(Parser)]
struct Options {
    /// Races only the kernels whose name or kind contains one of these
    filters: Vec<String>,
    /// How long to time each kernel for
    #[arg(long, default_value = "0.5", value_parser = seconds)]
    seconds: Duration,
    /// Goes on to three sizes and all cores, and writes race.md and race.svg to this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "only")]
    full: Option<PathBuf>,
    /// Builds the peers, and times nothing
    #[arg(long)]
    prepare: bool,
    /// Shows the time of every contestant
    #[arg(long)]
    every: bool,
    /// Runs just this contestant, such as `cpu` or `ispc:avx2-i32x8`, for a profiler
    #[arg(long, value_name = "CONTESTANT")]
    only: Option<String>,
    /// Shows the code that this device runs, and times nothing
    #[arg(long, value_name = "DEVICE")]
    explain: Option<String>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// The races that `filters` ask for, each with its kind.
fn choose(filters: &[String]) -> Result<Vec<(&'static str, &'static Race)>> {
    let all = kernels::KINDS.iter().flat_map(|&(kind, races)| races.iter().map(move |race| (kind, race)));
    let matches = |filter: &String, (kind, race): (&str, &Race)| kind.contains(filter) || race.name.contains(filter);
    for filter in filters {
        let names = all.clone().map(|(_, race)| race.name).collect::<Vec<_>>().join(", ");
        ensure!(all.clone().any(|race| matches(filter, race)), "nothing matches `{filter}`; the kernels are {names}");
    }
    Ok(all.filter(|&race| filters.is_empty() || filters.iter().any(|filter| matches(filter, race))).collect())
}

fn main() -> Result<()> {
    let Options { filters, seconds, full, prepare, every, only, explain, .. } = Options::parse();
    let races = choose(&filters)?;
    if let Some(device) = explain {
        for (_, race) in races {
            let explanation = (race.explain)(&lanecast::Device::open(&device)?)?;
            println!("{explanation}\n{}\n{}", explanation.plan(), explanation.assembly());
            let general = explanation.routines().iter().filter(|routine| routine.is_general);
            general.for_each(|routine| println!("; the general variant\n{}", routine.assembly));
        }
        return Ok(());
    }
    if let Some(folder) = &full {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let field = Field::assemble()?;
    if prepare {
        return Ok(());
    }
    let one_core = heat::pinned_pool(1)?;
    if let Some(name) = only {
        one_core.install(|| races.iter().try_for_each(|(_, race)| quick::repeat(&field, race, &name, seconds)))?;
    } else {
        let outcomes = one_core.install(|| quick::run(&field, &races, seconds, every))?;
        full.map_or(Ok(()), |folder| full::run(&field, &one_core, outcomes, seconds, &folder))?;
    }
    let failures = heat::FAILURES.load(Relaxed);
    ensure!(failures == 0, "{failures} checks failed, and those contestants are left out");
    Ok(())
}
