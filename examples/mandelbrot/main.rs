//! Draws the Mandelbrot set. The kernel is in `kernel.rs`.

#[path = "../common/mod.rs"]
mod common;
mod kernel;

use anyhow::Result;
use kernel::{mandelbrot, whole_set};
use std::{num::NonZero, path::PathBuf, process::ExitCode};

/// Draws the Mandelbrot set.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "mandelbrot.png")]
    output: PathBuf,
    /// In pixels
    #[arg(long, default_value = "1920")]
    width: NonZero<u16>,
    /// In pixels
    #[arg(long, default_value = "1280")]
    height: NonZero<u16>,
    /// The rounds after which a point counts as inside the set
    #[arg(long, default_value_t = 256)]
    limit: u32,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, width, height, limit, device }: Options) -> Result<()> {
    let (device, width, height) = (device.open()?, usize::from(width.get()), usize::from(height.get()));
    let view = whole_set(width, height);
    let rounds = common::launch_and_check(
        "launch",
        width * height,
        |rounds| mandelbrot::launch(&device, &view, width, height, limit, rounds),
        |rounds| mandelbrot(&view, width, height, limit, rounds),
        |_, launched, plain| launched == plain,
    )?;
    common::save(&output, width, height, |x, y| colour(rounds[y * width + x], limit))
}

/// Black inside the set, and from blue through green to red on the way to it.
fn colour(rounds: u32, limit: u32) -> [f32; 3] {
    let near = ((rounds as f32 + 1.0) / limit as f32).sqrt();
    let far = 1.0 - near;
    let channels = [9.0 * far * near.powi(3) + near.powi(6), 15.0 * (far * near).powi(2), 8.5 * far.powi(3) * near];
    if rounds == limit { [0.0; 3] } else { channels }
}
