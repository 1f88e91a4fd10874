//! Races kernels on one core: each CPU device against the plain function and against ISPC.
//!
//! To add a kernel, write its entry in `kernels.rs` and its peer in `ispc/`.

#[path = "../common/mod.rs"]
mod common;
mod kernels;
mod peer;
mod track;

use anyhow::Result;

fn main() -> Result<()> {
    let (chosen, duration) = common::choose(kernels::ALL, |(name, _)| name)?;
    // A launch uses the pool that it is made from.
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let track = track::Track::open(duration)?;
        chosen.iter().try_for_each(|(_, race)| race(&track))
    })
}
