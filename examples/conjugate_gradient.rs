//! A solver on a sparse matrix. Its vectors stay in buffers on the device, and only sums come back to steer it.

mod common;

use anyhow::{Result, ensure};
use lanecast::prelude::*;
use std::{path::PathBuf, process::ExitCode};

/// A matrix in compressed sparse rows. The host fills it with vectors or buffers, and a kernel sees slices.
#[device]
#[derive(Clone, Copy)]
struct Sparse<Indices, Values> {
    /// Where each row starts in the other two, and where the last ends.
    starts: Indices,
    columns: Indices,
    values: Values,
}

/// Sets `product` to `matrix × vector`, and gives its dot product with `vector`, in one pass.
#[kernel]
fn multiply(matrix: Sparse<&[u32], &[f32]>, vector: &[f32], product: &mut [f32]) -> f32 {
    let terms = parallel(0..product.len()).map(|row| {
        let entries = matrix.starts[row] as usize..matrix.starts[row + 1] as usize;
        product[row] = entries.map(|at| matrix.values[at] * vector[matrix.columns[at] as usize]).sum();
        product[row] * vector[row]
    });
    terms.sum()
}

/// Goes along `direction` as far as helps, and turns it. `error` is the squared residual, and the new one is returned.
#[kernel]
fn descend(error: f32, step: f32, product: &[f32], direction: &mut [f32], residual: &mut [f32], x: &mut [f32]) -> f32 {
    for i in parallel(0..x.len()) {
        x[i] += step * direction[i];
        residual[i] -= step * product[i];
    }
    // Each loop ends before the next starts, as if there were a barrier for the whole grid.
    let new_error: f32 = parallel(residual.iter()).map(|r| r * r).sum();
    for i in parallel(0..x.len()) {
        direction[i] = residual[i] + new_error / error * direction[i];
    }
    new_error
}

/// The length of the residual at which the solver stops.
const GOAL: f32 = 1e-5;

/// Solves `matrix × x = wanted`, for a matrix that is symmetric and positive definite.
fn solve(device: &Device, matrix: &Sparse<Vec<u32>, Vec<f32>>, wanted: &[f32]) -> Result<Vec<f32>> {
    let (starts, columns) = (device.upload(&matrix.starts)?, device.upload(&matrix.columns)?);
    let matrix = Sparse { starts: &starts, columns: &columns, values: &device.upload(&matrix.values)? };
    let (mut direction, mut residual) = (device.upload(wanted)?, device.upload(wanted)?);
    let (mut product, mut x) = (device.zeros(wanted.len())?, device.zeros(wanted.len())?);
    let (mut error, mut steps) = (wanted.iter().map(|value| value * value).sum::<f32>(), 0);
    let progress = common::progress(100, "per cent");
    while error > GOAL * GOAL {
        ensure!(steps < 2 * wanted.len(), "the solver has not converged in {steps} steps");
        let step = error / multiply::launch(device, matrix, &direction, &mut product)?;
        error = descend::launch(device, error, step, &product, &mut direction, &mut residual, &mut x)?;
        steps += 1;
        progress.set_position((50.0 * error.log(GOAL)) as u64);
    }
    progress.finish_and_clear();
    println!("solved     {} equations in {steps} steps", wanted.len());
    Ok(x.to_vec()?)
}

/// Finds the electric potential of a few charges in an earthed box, by the conjugate gradient method.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "conjugate_gradient.png")]
    output: PathBuf,
    /// The box's side, in cells
    #[arg(long, default_value_t = 512, value_parser = common::within(1..=2048))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, size, device }: Options) -> Result<()> {
    let device = device.open()?;
    let mut charges = vec![0.0; size * size];
    for (x, y, charge) in [(30, 28, 1.0), (66, 36, -1.0), (36, 70, -0.8), (72, 74, 0.7)] {
        charges[y * size / 100 * size + x * size / 100] += charge;
    }
    // Poisson's equation: four times a cell's potential, less those of its neighbours, is its charge.
    let mut matrix = Sparse { starts: vec![0], columns: Vec::new(), values: Vec::new() };
    for cell in 0..size * size {
        let entries = neighbours(cell, size).map(|other| (other as u32, -1.0)).chain([(cell as u32, 4.0)]);
        for (column, value) in entries {
            matrix.columns.push(column);
            matrix.values.push(value);
        }
        matrix.starts.push(matrix.columns.len() as u32);
    }
    let potential = solve(&device, &matrix, &charges)?;

    // The solver's own residual drifts from the true one as roundings add up, so the check allows ten times as much.
    for (cell, charge) in charges.iter().enumerate() {
        let found = 4.0 * potential[cell] - neighbours(cell, size).map(|other| potential[other]).sum::<f32>();
        ensure!(
            (found - charge).abs() <= 10.0 * GOAL,
            "cell {cell} has a charge of {charge}, but the answer gives {found}"
        );
    }
    println!("checked    every equation, with the same answer in ordinary Rust");
    common::save(&output, size, size, |x, y| colour(potential[y * size + x]))
}

fn neighbours(cell: usize, size: usize) -> impl Iterator<Item = usize> {
    let (x, y) = (cell % size, cell / size);
    let around = [(x, y.wrapping_sub(1)), (x.wrapping_sub(1), y), (x + 1, y), (x, y + 1)];
    around.into_iter().filter(move |&(x, y)| x < size && y < size).map(move |(x, y)| y * size + x)
}

/// Red for positive and blue for negative, with contours.
fn colour(potential: f32) -> [f32; 3] {
    let level = (12.0 * potential.abs()).ln_1p() / 2.0;
    let tint = if potential > 0.0 { [0.85, 0.12, 0.05] } else { [0.05, 0.3, 0.8] };
    let contour = 1.0 - 0.3 * (40.0 * level).sin().powi(16);
    tint.map(|channel| contour * (1.0 + (channel - 1.0) * (1.4 * level).min(1.0)))
}
