//! A fast Fourier transform in two dimensions. Each block takes one row through all its stages in shared memory.

mod common;
#[path = "common/complex.rs"]
mod complex;

use anyhow::{Result, ensure};
use complex::Complex;
use lanecast::prelude::*;
use std::{path::PathBuf, process::ExitCode};

/// The longest row. It takes 8 KiB of shared memory, and a GPU may have under 16 to spare.
const LONGEST: usize = 1024;

/// Transforms each row of a square into a column of `output`, so doing it twice transforms both ways.
///
/// `turns[k]` is e^(-2πik/n), where the side n is a power of two. A block may have any number of threads.
#[kernel(grid)]
fn transform_rows(turns: &[Complex], input: &[Complex], output: &mut [Complex]) {
    let mut row = shared([Complex::default(); LONGEST]);
    let (n, y) = (turns.len(), block_idx().x);
    let own_share = |len: usize| (thread_idx().x..len).step_by(block_dim().x);
    let stages = n.ilog2();
    for x in own_share(n) {
        row[((x as u32).reverse_bits() >> (32 - stages)) as usize] = input[y * n + x];
    }
    for stage in 0..stages {
        sync_threads();
        // Pairs of transforms of this length become transforms of twice the length.
        let half = 1 << stage;
        for pair in own_share(n / 2) {
            let within = pair & (half - 1);
            let at = 2 * pair - within;
            let (even, odd) = (row[at], row[at + half] * turns[within << (stages - 1 - stage)]);
            (row[at], row[at + half]) = (even + odd, even - odd);
        }
    }
    sync_threads();
    for x in own_share(n) {
        output[x * n + y] = row[x];
    }
}

/// Draws a star as a lens with five blades shows it: the Fourier transform of the lens's opening.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "fft.png")]
    output: PathBuf,
    /// The picture's side, in pixels: a power of two
    #[arg(long, default_value_t = 1024, value_parser = common::within(2..=LONGEST as u64))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, size, device }: Options) -> Result<()> {
    ensure!(size.is_power_of_two(), "--size must be a power of two, and {size} is not");
    let (device, grid) = (device.open()?, Grid::new(size, (size / 2).min(128)));
    let turns: Vec<_> = (0..size).map(|k| Complex::turn(-(k as f64), size as f64)).collect();
    let mut field = pentagon(size);
    for name in ["rows", "columns"] {
        let mut transformed = vec![Complex::default(); size * size];
        common::time(name, || transform_rows::launch(&device, grid, &turns, &field, &mut transformed))?;
        check(&field, &transformed, size)?;
        field = transformed;
    }
    // Frequency zero is the brightest, and goes in the middle.
    let (peak, centred) = (field[0].length_squared(), |pixel: usize| (pixel + size / 2) % size);
    common::save(&output, size, size, |x, y| {
        common::glow(1.1 + (field[centred(y) * size + centred(x)].length_squared() / peak).log10() / 8.5)
    })
}

/// Light through a small pentagon, whose edges are soft so that its rays do not wrap round the picture.
fn pentagon(size: usize) -> Vec<Complex> {
    let sides = [0.1, 1.1, 2.1, 3.1, 4.1].map(|fifths| Complex::turn(fifths, 5.0));
    let light = |at: usize| {
        let from_middle = |pixel: usize| pixel as f32 - size as f32 / 2.0;
        let point = Complex::new(from_middle(at % size), from_middle(at / size));
        let depths = sides.map(|side| 1.0 + size as f32 / 30.0 - (point * side).re);
        Complex::new(depths.map(|depth| 0.5 + 0.5 * erf(0.7 * depth)).iter().product(), 0.0)
    };
    (0..size * size).map(light).collect()
}

/// Compares a sample with the transform's definition, in `f64`. Each stage may add a few roundings of the row's total.
fn check(input: &[Complex], output: &[Complex], n: usize) -> Result<()> {
    for at in common::sample(n * n) {
        let (frequency, row) = (at / n, &input[at % n * n..][..n]);
        let (mut exact, mut total) = (double2::splat(0.0), 0.0);
        for (x, value) in row.iter().enumerate() {
            let (sine, cosine) = (std::f64::consts::TAU * (frequency * x) as f64 / n as f64).sin_cos();
            let (re, im) = (f64::from(value.re), f64::from(value.im));
            exact += double2::new(re * cosine + im * sine, im * cosine - re * sine);
            total += re.hypot(im);
        }
        let found = float2::new(output[at].re, output[at].im).cast::<double2>();
        let allowed = 2.0 * f64::from(n.ilog2()) * f64::from(f32::EPSILON) * total;
        ensure!((found - exact).length() <= allowed, "element {at} is {found}, but {exact} by the definition");
    }
    println!("checked    {} of {}, with the same answer by the definition", common::sample(n * n).len(), n * n);
    Ok(())
}
