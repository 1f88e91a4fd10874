//! Many numbers into few: by a `parallel` chain, by a tree in shared memory, by warps, and by atomics.

mod common;

use anyhow::Result;
use lanecast::{Error, prelude::*};
use std::process::ExitCode;

const THREADS: usize = 256;

/// The short way, and the one to prefer.
#[kernel]
fn sum(numbers: &[u32]) -> u32 {
    parallel(numbers.iter().copied()).sum()
}

/// What one thread makes of its share of `items`, before any threads meet.
#[device]
fn own_total<T: Copy>(items: &[T], neutral: T, combine: impl Fn(T, T) -> T) -> T {
    (global_idx().x..items.len()).step_by(global_dim().x).fold(neutral, |total, i| combine(total, items[i]))
}

/// Gives each block's total, for any type and operation. In each round, half of the threads that are left drop out.
#[kernel(grid)]
fn by_tree<T: DeviceType, F: Fn(T, T) -> T>(items: &[T], neutral: T, combine: F, totals: &mut [T]) {
    let mut partial = shared([neutral; THREADS]);
    let (thread, mut half) = (thread_idx().x, THREADS / 2);
    partial[thread] = own_total(items, neutral, &combine);
    while half > 0 {
        sync_threads();
        if thread < half {
            partial[thread] = combine(partial[thread], partial[thread + half]);
        }
        half /= 2;
    }
    if thread == 0 {
        totals[block_idx().x] = partial[0];
    }
}

/// A warp needs no memory to add up its threads' totals, and one atomic then adds that to the rest.
#[kernel(grid)]
fn by_warps(numbers: &[u32], total: &[AtomicU32]) {
    let mut sum = own_total(numbers, 0, u32::wrapping_add);
    // `warp_sum` does this too.
    for distance in [16, 8, 4, 2, 1] {
        sum = sum.wrapping_add(warp_shuffle_down(sum, distance));
    }
    if lane_id() == 0 {
        total[0].fetch_add(sum, Relaxed);
    }
}

/// Each block counts in its own memory first, so that few updates contend for `counts`.
#[kernel(grid)]
fn histogram(numbers: &[u32], counts: &[AtomicU32]) {
    let own_counts = shared([const { AtomicU32::new(0) }; VALUES]);
    for i in (global_idx().x..numbers.len()).step_by(global_dim().x) {
        own_counts[numbers[i] as usize].fetch_add(1, Relaxed);
    }
    sync_threads();
    for value in (thread_idx().x..VALUES).step_by(block_dim().x) {
        counts[value].fetch_add(own_counts[value].load(Relaxed), Relaxed);
    }
}

/// The numbers are below this.
const VALUES: usize = 50;

/// Finds the sum, the greatest and the histogram of some random numbers.
#[derive(clap::Parser)]
struct Options {
    /// How many there are
    #[arg(long, default_value_t = 16_000_000, value_parser = common::within(1..=1 << 26))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { size, device }: Options) -> Result<()> {
    let device = &device.open()?;
    let fractions = common::random_numbers(1, size);
    let numbers: Vec<_> = fractions.iter().map(|fraction| (VALUES as f32 * fraction) as u32).collect();
    let (total, greatest) = (numbers.iter().sum(), fractions.iter().copied().fold(0.0, f32::max));
    let mut counts = [0; VALUES];
    numbers.iter().for_each(|&number| counts[number as usize] += 1);

    let (numbers, fractions) = (device.upload(&numbers)?, device.upload(&fractions)?);
    let blocks = size.div_ceil(2 * THREADS).min(1024);
    let grid = Grid::new(blocks, THREADS);

    let found = common::time("parallel", || sum::launch(device, &numbers))?;
    common::check(&[found], |_| total)?;

    // Blocks cannot wait for each other, so the host combines their totals.
    let (mut sums, mut maxima) = (vec![0; blocks], vec![0.0; blocks]);
    common::time("tree sum", || {
        by_tree::launch(device, grid, &numbers, 0, closure!(|a: u32, b: u32| a + b), &mut sums)
    })?;
    common::check(&[sums.into_iter().sum::<u32>()], |_| total)?;
    common::time("tree max", || {
        by_tree::launch(device, grid, &fractions, 0.0, closure!(|a: f32, b: f32| a.max(b)), &mut maxima)
    })?;
    common::check(&[maxima.into_iter().fold(0.0, f32::max)], |_| greatest)?;

    // Plain integers, lent by `&mut`, will do for atomics.
    let found = common::time("warps", || from_zeros::<1>(|found| by_warps::launch(device, grid, &numbers, found)))?;
    common::check(&found, |_| total)?;

    let found =
        common::time("histogram", || from_zeros::<VALUES>(|found| histogram::launch(device, grid, &numbers, found)))?;
    common::check(&found, |value| counts[value])
}

fn from_zeros<const N: usize>(launch: impl Fn(&mut [u32]) -> Result<(), Error>) -> Result<[u32; N], Error> {
    let mut counters = [0; N];
    launch(&mut counters).map(|()| counters)
}
