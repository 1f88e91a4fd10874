//! A warm launch of 16 elements.

use crate::common::best_times;
use anyhow::{Result, ensure};
use lanecast::{Error, prelude::*};
use std::{hint::black_box, time::Duration};

const LEN: usize = 16;

#[kernel]
fn gain(factor: f32, x: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        out[i] = factor * x[i];
    }
}

#[kernel]
fn energy(x: &[f32]) -> f32 {
    parallel(0..x.len()).map(|i| x[i] * x[i]).sum()
}

/// Its array is indexed by data, so it stays in memory, and a gang's copies are too large for the stack.
#[kernel]
fn pick(x: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut powers = [1.0; 16];
        for k in 1..8 {
            powers[k] = powers[k - 1] * x[i];
        }
        out[i] = powers[x[i] as usize % 16];
    }
}

#[kernel]
fn tally(x: &[f32], bins: &[AtomicU32]) {
    for i in parallel(0..x.len()) {
        bins[x[i] as usize % 4].fetch_add(1, Relaxed);
    }
}

#[kernel(grid)]
fn gain_by_threads(factor: f32, x: &[f32], out: &mut [f32]) {
    out[global_idx().x] = factor * x[global_idx().x];
}

pub fn run(device: &str, filter: &str) -> Result<()> {
    let device = &Device::open(device)?;
    println!("A warm launch of {LEN} elements on {}, in nanoseconds", device.name());
    let time = |name: &str, launch: &mut dyn FnMut() -> Result<(), Error>| {
        launch()?;
        if name.contains(filter) {
            let best = best_times(&[()], Duration::from_millis(300), |()| Ok(launch()?))?;
            println!("{name:24}{:6}", best[0].as_nanos());
        }
        anyhow::Ok(())
    };
    let (x, mut out, mut wanted) = (Vec::from_iter((0..LEN).map(|i| i as f32)), vec![0.0; LEN], vec![0.0; LEN]);
    let (x_buffer, mut out_buffer) = (device.upload(&x)?, device.zeros(LEN)?);

    gain(0.5, &x, &mut wanted);
    time("host slices", &mut || gain::launch(device, black_box(0.5), &x, &mut out))?;
    time("buffers", &mut || gain::launch(device, black_box(0.5), &x_buffer, &mut out_buffer))?;
    ensure!(out == wanted && out_buffer.to_vec()? == wanted, "`gain` is wrong");

    let mut total = 0.0;
    time("reduction", &mut || energy::launch(device, &x).map(|sum| total = sum))?;
    ensure!(total == energy(&x), "`energy` is wrong");

    pick(&x, &mut wanted);
    time("local array", &mut || pick::launch(device, &x, &mut out))?;
    ensure!(out == wanted, "`pick` is wrong");

    let mut bins = [0; 4];
    time("atomics", &mut || tally::launch(device, &x, &mut bins))?;
    ensure!(bins[0] > 0 && bins == [bins[0]; 4], "`tally` is wrong");

    gain(2.0, &x, &mut wanted);
    time("grid", &mut || gain_by_threads::launch(device, Grid::new(1, LEN), 2.0, &x, &mut out))?;
    ensure!(out == wanted, "`gain_by_threads` is wrong");
    Ok(())
}
