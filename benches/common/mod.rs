//! What the benchmarks share: their options, their devices and how they time.

use anyhow::{Result, ensure};
use clap::Parser;
use lanecast::Device;
use std::time::{Duration, Instant};

/// Races kernels on each CPU device and on its peers.
#[derive(Parser)]
struct Options {
    /// Races only the kernels whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// How long to time each kernel for
    #[arg(long, default_value_t = 3)]
    seconds: u64,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The kernels that the command line asks for, and how long to time each.
pub fn choose<K>(kernels: &[K], name: fn(&K) -> &str) -> Result<(Vec<&K>, Duration)> {
    let Options { filter, seconds, .. } = Options::parse();
    let chosen: Vec<_> = kernels.iter().filter(|kernel| name(kernel).contains(&filter)).collect();
    let names: Vec<_> = kernels.iter().map(name).collect();
    ensure!(!chosen.is_empty(), "no kernel's name contains `{filter}`; the names are {}", names.join(", "));
    Ok((chosen, Duration::from_secs(seconds)))
}

/// Those that this processor has. It says which are missing.
pub fn cpu_devices() -> Vec<Device> {
    let names = Device::NAMES.iter().filter(|name| name.starts_with("cpu:"));
    names.filter_map(|name| Device::open(name).inspect_err(|error| println!("{error}")).ok()).collect()
}

/// How long a contestant runs before the next takes over. A burst of noise then slows all of them, or none.
const TURN: Duration = Duration::from_millis(2);

/// Short runs are timed in batches at least this long, since reading the clock can take as long as one of them.
const LAP: Duration = Duration::from_micros(20);

/// Each contestant gets at least this many turns, however slow they are.
const ROUNDS: usize = 3;

/// The shortest time that `run` takes for each of `contestants`, which take turns for `duration`.
pub fn best_times<C>(
    contestants: &[C],
    duration: Duration,
    mut run: impl FnMut(&C) -> Result<()>,
) -> Result<Vec<Duration>> {
    let (start, mut best, mut rounds) = (Instant::now(), vec![Duration::MAX; contestants.len()], 0);
    while rounds < ROUNDS || start.elapsed() < duration {
        for (contestant, best) in contestants.iter().zip(&mut best) {
            let turn = Instant::now();
            while turn.elapsed() < TURN {
                let (batch, lap) = (LAP.as_nanos().div_ceil(best.as_nanos().max(1)) as u32, Instant::now());
                (0..batch).try_for_each(|_| run(contestant))?;
                *best = (lap.elapsed() / batch).min(*best);
            }
        }
        rounds += 1;
    }
    Ok(best)
}
