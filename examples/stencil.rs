//! Constant tables, which are CUDA's constant memory: a stencil's weights, and a polynomial on pairs of `f16`.

mod common;

use anyhow::{Result, ensure};
use lanecast::prelude::*;
use std::process::ExitCode;

/// The central difference of the sixth order.
const WEIGHTS: [f32; 7] = [-1.0 / 60.0, 3.0 / 20.0, -3.0 / 4.0, 0.0, 3.0 / 4.0, -3.0 / 20.0, 1.0 / 60.0];

/// The slope at the middle of each run of seven samples.
#[kernel]
fn differentiate(samples: &[f32], slopes: &mut [f32]) {
    for (slope, run) in parallel(slopes.iter_mut().zip(samples.windows(WEIGHTS.len()))) {
        *slope = run.iter().zip(WEIGHTS).map(|(sample, weight)| sample * weight).sum();
    }
}

/// The Taylor series of eˣ, highest power first.
const SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

/// Horner's rule. A `half2` takes the memory of one `f32`, and each operation on it is rounded to 16 bits.
#[kernel]
fn exponential(pairs: &[half2], powers: &mut [half2]) {
    for (power, &x) in parallel(powers.iter_mut().zip(pairs)) {
        *power = SERIES.iter().fold(half2::default(), |sum, &coefficient| sum * x + f16::from_f32(coefficient));
    }
}

/// Differentiates a sine wave with a stencil, and then takes eˣ of that in half precision.
#[derive(clap::Parser)]
struct Options {
    /// How many points there are
    #[arg(long, default_value_t = 4_000_000, value_parser = common::within(1..=1 << 28))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { size, device }: Options) -> Result<()> {
    let device = device.open()?;
    let samples: Vec<_> = (0..size + 6).map(|at| (4.0 * ((at as f64 - 3.0) / 4.0).sin()) as f32).collect();
    let slopes = common::launch_and_check(
        "stencil",
        size,
        |slopes| differentiate::launch(&device, &samples, slopes),
        |slopes| differentiate(&samples, slopes),
        |_, launched, plain| launched == plain,
    )?;
    let pairs: Vec<half2> = slopes.iter().map(|&slope| float2::new(slope, -slope).cast()).collect();
    let powers = common::launch_and_check(
        "half2",
        size,
        |powers| exponential::launch(&device, &pairs, powers),
        |powers| exponential(&pairs, powers),
        |_, launched, plain| launched == plain,
    )?;
    // The slope is a cosine. An `f16` near e has steps of 0.002, and several roundings add up.
    for (at, power) in powers.iter().enumerate() {
        let exact = (at as f64 / 4.0).cos().exp();
        ensure!((power.x.to_f64() - exact).abs() < 0.005, "element {at} is {}, which is far from {exact}", power.x);
    }
    Ok(())
}
