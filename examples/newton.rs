//! Newton's fractal: a struct with operators (see `common/complex.rs`), an `Option` and an early `return`.

mod common;
#[path = "common/complex.rs"]
mod complex;

use anyhow::Result;
use complex::Complex;
use lanecast::prelude::*;
use std::{path::PathBuf, process::ExitCode};

const MOST_STEPS: u32 = 100;
/// The squared distance from a root that counts as having found it.
const NEAR: f32 = 1e-4;

/// Where Newton's method ended.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Arrival {
    root: u32,
    steps: u32,
    /// The squared distance that was left.
    miss: f32,
}

/// Newton's method from `z`, on the polynomial that has these roots.
#[device]
fn solve(roots: &[Complex], mut z: Complex) -> Option<Arrival> {
    let one = Complex::new(1.0, 0.0);
    for steps in 0..MOST_STEPS {
        // The derivative over the value is the sum of 1 / (z - root).
        let mut slope = Complex::default();
        for (index, &root) in roots.iter().enumerate() {
            let miss = (z - root).length_squared();
            if miss < NEAR {
                return Some(Arrival { root: index as u32, steps, miss });
            }
            slope = slope + one / (z - root);
        }
        z = z - one / slope;
    }
    None
}

/// Starts from each point of a square around the origin.
#[kernel]
fn newton(roots: &[Complex], size: usize, arrivals: &mut [Arrival]) {
    let coordinate = |pixel: usize| 3.2 * ((pixel as f32 + 0.5) / size as f32 - 0.5);
    for (y, x) in parallel((0..size, 0..size)) {
        let lost = Arrival { root: 0, steps: MOST_STEPS, miss: NEAR };
        arrivals[y * size + x] = solve(roots, Complex::new(coordinate(x), coordinate(y))).unwrap_or(lost);
    }
}

/// Colours each point by the root of zⁿ = 1 that Newton's method finds from it.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "newton.png")]
    output: PathBuf,
    /// The picture's side, in pixels
    #[arg(long, default_value_t = 1280, value_parser = common::within(1..=8192))]
    size: usize,
    /// How many roots there are
    #[arg(long, default_value_t = 5, value_parser = common::within(2..=12))]
    degree: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, size, degree, device }: Options) -> Result<()> {
    let device = device.open()?;
    let roots: Vec<_> = (0..degree).map(|root| Complex::turn(root as f64, degree as f64)).collect();
    let arrivals = common::launch_and_check(
        "launch",
        size * size,
        |arrivals| newton::launch(&device, &roots, size, arrivals),
        |arrivals| newton(&roots, size, arrivals),
        |_, launched, plain| launched == plain,
    )?;
    common::save(&output, size, size, |x, y| {
        let Arrival { root, steps, miss } = arrivals[y * size + x];
        // Each step squares the miss, so this fraction of one hides the bands between whole steps.
        let steps = steps as f32 - (miss.max(NEAR * NEAR).ln() / NEAR.ln()).log2();
        let hue = |third: f64| Complex::turn(f64::from(root) / degree as f64 + third / 3.0 + 0.05, 1.0).re;
        [0.0, 1.0, 2.0].map(|third| (0.65 + 0.35 * hue(third)) * (-0.05 * steps).exp() * 1.1)
    })
}
