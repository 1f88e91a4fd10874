//! A matrix product twice over: a `parallel` loop on 2-D views, and CUDA's tiles in shared memory.

mod common;

use anyhow::Result;
use lanecast::prelude::*;
use std::process::ExitCode;

#[kernel]
fn naive(a: View2<&[f32]>, b: View2<&[f32]>, mut product: View2<&mut [f32]>) {
    for (y, x) in parallel((0..product.height, 0..product.width)) {
        let mut sum = 0.0;
        for k in 0..a.width {
            sum += a[[y, k]] * b[[k, x]];
        }
        product[[y, x]] = sum;
    }
}

/// The side of a block of threads, and of the tiles that it holds.
const TILE: usize = 16;

/// Each thread loads one element of each tile, and then reads a whole row and column that the others have loaded.
#[kernel(grid)]
fn tiled(a: View2<&[f32]>, b: View2<&[f32]>, mut product: View2<&mut [f32]>) {
    let mut a_tile = shared([[0.0; TILE]; TILE]);
    let mut b_tile = shared([[0.0; TILE]; TILE]);
    let (Dim3 { x, y, .. }, Dim3 { x: column, y: row, .. }) = (thread_idx(), global_idx());
    let mut sum = 0.0;
    for start in (0..a.width).step_by(TILE) {
        a_tile[y][x] = element_or_zero(a, row, start + x);
        b_tile[y][x] = element_or_zero(b, start + y, column);
        sync_threads();
        for k in 0..TILE {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        // No thread may overwrite the tiles while another is still reading them.
        sync_threads();
    }
    if row < product.height && column < product.width {
        product[[row, column]] = sum;
    }
}

#[device]
fn element_or_zero(matrix: View2<&[f32]>, y: usize, x: usize) -> f32 {
    if y < matrix.height && x < matrix.width { matrix[[y, x]] } else { 0.0 }
}

/// Multiplies two square matrices of random numbers.
#[derive(clap::Parser)]
struct Options {
    /// The side of each matrix
    #[arg(long, default_value_t = 1000, value_parser = common::within(1..=8192))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { size, device }: Options) -> Result<()> {
    let device = device.open()?;
    let [a, b] = [1, 2].map(|seed| common::random_numbers(seed, size * size));
    let (left, right) = (View2::new(&a[..], size, size), View2::new(&b[..], size, size));
    // Both kernels add in this order, so they have the same bits.
    let expected = |at: usize| (0..size).map(|k| a[at / size * size + k] * b[k * size + at % size]).sum();

    let mut product = vec![0.0; size * size];
    common::time("naive", || naive::launch(&device, left, right, View2::new(&mut product, size, size)))?;
    common::check_sample(&product, expected)?;

    let (mut product, grid) = (vec![0.0; size * size], Grid::covering((size, size), (TILE, TILE)));
    common::time("tiled", || tiled::launch(&device, grid, left, right, View2::new(&mut product, size, size)))?;
    common::check_sample(&product, expected)
}
