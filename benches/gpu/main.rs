//! Races kernels on a GPU against the same ones in hand-written WGSL, and on an NVIDIA GPU in hand-written CUDA.

mod against_cuda;
mod against_wgsl;
mod cases;
mod cuda;
mod kernels;
mod timing;
mod trial;
mod wgsl;

use anyhow::{Result, ensure};
use cases::CASES;
use clap::Parser;
use lanecast::Device;

/// Races kernels on a GPU against hand-written WGSL, and on an NVIDIA GPU against hand-written CUDA too.
#[derive(Parser)]
struct Options {
    /// Races only the kernels whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let chosen: Vec<_> = CASES.iter().filter(|case| case.name.contains(&options.filter)).collect();
    let names = CASES.map(|case| case.name).join(", ");
    ensure!(!chosen.is_empty(), "no kernel's name contains `{}`; the names are {names}", options.filter);
    let gpu = Device::gpu()?;
    let adapter = gpu.adapter().unwrap_or_default();
    println!("On {adapter}");
    against_wgsl::race(&chosen, &gpu)?;
    if adapter.contains("NVIDIA") {
        against_cuda::race(&chosen, &gpu)?;
    }
    Ok(())
}
