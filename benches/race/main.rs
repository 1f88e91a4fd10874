//! Races kernels on one core: each CPU device against the plain function and against ISPC.
//!
//! To add a kernel, write its entry in `kernels.rs` and its peer in `ispc/`.

mod kernels;
mod peer;
mod track;

use anyhow::{Result, ensure};
use clap::Parser;

/// Races kernels on one core: each CPU device against the plain function and against ISPC.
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

fn main() -> Result<()> {
    let Options { filter, seconds, .. } = Options::parse();
    let chosen: Vec<_> = kernels::ALL.iter().filter(|(name, _)| name.contains(&filter)).collect();
    let names: Vec<_> = kernels::ALL.iter().map(|(name, _)| *name).collect();
    ensure!(!chosen.is_empty(), "no kernel's name contains `{filter}`; the names are {}", names.join(", "));
    // A launch uses the pool that it is made from.
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let track = track::Track::open(std::time::Duration::from_secs(seconds))?;
        chosen.iter().try_for_each(|(_, race)| race(&track))
    })
}
