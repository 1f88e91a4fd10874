//! Start here: one sum of two vectors, in each form of kernel.

mod common;

use anyhow::Result;
use lanecast::prelude::*;
use std::process::ExitCode;

/// An ordinary function. The iterations of a `parallel` loop are shared out, and the code around it runs once.
#[kernel]
fn add(a: &[f32], b: &[f32], sum: &mut [f32]) {
    println!("Hello from a loop over {} elements", sum.len());
    for i in parallel(0..sum.len()) {
        sum[i] = a[i] + b[i];
    }
}

/// CUDA's form. The body is one thread, which strides over the vectors by the size of the whole grid.
#[kernel(grid)]
fn add_in_grid(a: &[f32], b: &[f32], sum: &mut [f32]) {
    let (thread, block) = (thread_idx().x, block_idx().x);
    if thread < 2 && block < 2 {
        println!("Hello from thread {thread} of block {block}");
    }
    for i in (global_idx().x..sum.len()).step_by(global_dim().x) {
        sum[i] = a[i] + b[i];
    }
}

/// Adds two vectors.
#[derive(clap::Parser)]
struct Options {
    /// Their length
    #[arg(long, default_value_t = 1_000_000, value_parser = common::within(0..=1 << 28))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { size, device }: Options) -> Result<()> {
    let device = device.open()?;
    let [a, b] = [1, 2].map(|seed| common::random_numbers(seed, size));

    let mut sum = vec![0.0; size];
    add::launch(&device, &a, &b, &mut sum)?;
    common::check(&sum, |i| a[i] + b[i])?;

    let (mut sum, blocks, threads) = (vec![0.0; size], 16, 256);
    add_in_grid::launch(&device, Grid::new(blocks, threads), &a, &b, &mut sum)?;
    common::check(&sum, |i| a[i] + b[i])
}
