//! Keeping devices busy: buffers and their parts, queued launches, timers, and a thread for each device.

mod common;

use anyhow::Result;
use lanecast::prelude::*;
use std::{process::ExitCode, time::Duration};

/// Marsaglia's xorshift, as a stand-in for real work.
#[device]
fn scrambled(mut number: u32) -> u32 {
    number ^= number << 13;
    number ^= number >> 17;
    number ^ (number << 5)
}

#[kernel]
fn scramble(from: &[u32], to: &mut [u32]) {
    for i in parallel(0..to.len()) {
        to[i] = scrambled(from[i]);
    }
}

/// How many pieces a device's work is cut into, so that it can start on one while the host sends the next.
const PIECES: usize = 4;

/// Scrambles `numbers` twice in each round, and gives the time that the device spent in kernels.
fn work(device: &Device, numbers: &mut [u32], rounds: usize) -> Result<Duration> {
    let (timer, piece_len) = (device.timer()?, numbers.len().div_ceil(PIECES));
    let mut under_way = Vec::new();
    for piece in numbers.chunks_mut(piece_len) {
        let mut buffer = device.zeros(2 * piece.len())?;
        let (mut front, mut back) = buffer.split_at_mut(piece.len())?;
        front.write(piece)?;
        // A launch that takes only buffers may return before it has run. Launches still run in order.
        for _ in 0..rounds {
            scramble::launch(device, &front, &mut back)?;
            scramble::launch(device, &back, &mut front)?;
        }
        device.flush()?;
        under_way.push((piece, buffer));
    }
    // Reading a buffer waits for the launches that write it, and gives any fault of theirs.
    for (piece, buffer) in under_way {
        buffer.slice(..piece.len())?.read(piece)?;
    }
    Ok(timer.elapsed()?)
}

/// Shares a long job between two devices.
#[derive(clap::Parser)]
struct Options {
    /// How many numbers to scramble
    #[arg(long, default_value_t = 4_000_000, value_parser = common::within(2..=1 << 28))]
    size: usize,
    /// Each is two launches for each piece of the job
    #[arg(long, default_value_t = 50, value_parser = common::within(1..=1 << 20))]
    rounds: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
    /// Where the second half goes
    #[arg(long, default_value = "cpu", value_parser = Device::NAMES.to_vec())]
    second_device: String,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { size, rounds, device, second_device }: Options) -> Result<()> {
    let (first, second) = (device.open()?, Device::open(&second_device)?);
    let mut numbers: Vec<_> = (1..=size as u32).collect();
    let (front, back) = numbers.split_at_mut(size / 2);
    let times = rayon::join(|| work(&first, front, rounds), || work(&second, back, rounds));
    println!("front half {:.3?} in kernels, on {}", times.0?, first.name());
    println!("back half  {:.3?} in kernels, on {}", times.1?, second.name());
    common::check_sample(&numbers, |at| (0..2 * rounds).fold(at as u32 + 1, |number, _| scrambled(number)))
}
