//! The steady heat equation by Monte Carlo: random numbers, `&dyn Trait` and recursion, all inside a kernel.
//!
//! A point's temperature is the mean of those of the walls where random walks from it end.

mod common;

use anyhow::Result;
use indicatif::ProgressIterator;
use lanecast::prelude::*;
use std::{path::PathBuf, process::ExitCode};

/// Something that is held at one temperature.
#[device]
trait Wall {
    /// How far `point` can go in any direction without touching it.
    fn distance(&self, point: float2) -> f32;
    fn temperature(&self) -> f32;
}

/// The cold square from -1 to 1.
#[device]
struct Room;

#[device]
impl Wall for Room {
    fn distance(&self, point: float2) -> f32 {
        1.0 - point.abs().lane_max()
    }

    fn temperature(&self) -> f32 {
        0.0
    }
}

#[device]
struct Pipe {
    centre: float2,
    temperature: f32,
}

#[device]
impl Wall for Pipe {
    fn distance(&self, point: float2) -> f32 {
        (point - self.centre).length() - 0.09
    }

    fn temperature(&self) -> f32 {
        self.temperature
    }
}

/// A hot trunk, with two smaller trees on top.
#[device]
struct Tree {
    forks: u32,
}

#[device]
impl Wall for Tree {
    fn distance(&self, point: float2) -> f32 {
        0.5 * distance_to_tree((point + float2::new(0.0, 0.6)) / 0.5, self.forks)
    }

    fn temperature(&self) -> f32 {
        1.0
    }
}

/// For a tree whose trunk goes up by 1 from the origin.
#[device]
fn distance_to_tree(point: float2, forks: u32) -> f32 {
    let to_trunk = (point - float2::new(0.0, point.y.clamp(0.0, 1.0))).length() - 0.02;
    if forks == 0 {
        return to_trunk;
    }
    // Only the branch on the point's own side matters. It is turned by 53 degrees, and shrunk.
    let (x, y, scale) = (point.x.abs(), point.y - 1.0, 0.62);
    let on_branch = float2::new(0.6 * x - 0.8 * y, 0.8 * x + 0.6 * y) / scale;
    to_trunk.min(scale * distance_to_tree(on_branch, forks - 1))
}

/// The distance and the temperature of the wall that is nearest to `point`.
#[device]
fn nearest_wall(point: float2) -> (f32, f32) {
    let tree = Tree { forks: 4 };
    let cold = Pipe { centre: float2::new(-0.45, -0.4), temperature: 0.0 };
    let warm = Pipe { centre: float2::new(0.55, -0.55), temperature: 0.8 };
    let (mut nearest, mut least): (&dyn Wall, f32) = (&Room, f32::INFINITY);
    for wall in [&Room as &dyn Wall, &tree, &cold, &warm] {
        let distance = wall.distance(point);
        if distance < least {
            (nearest, least) = (wall, distance);
        }
    }
    (least, nearest.temperature())
}

/// Jumps to a random point of the largest circle that touches no wall, until it is at one.
#[device]
fn walk(pixel: usize, size: usize, round: usize) -> f32 {
    // Each walk has a stream of its own, so it takes the same path on any device.
    let (mut point, mut random) = (centre(pixel, size), Random::new(round as u64, pixel as u64));
    loop {
        let (distance, temperature) = nearest_wall(point);
        if distance < 0.002 {
            return temperature;
        }
        point += distance * direction(&mut random);
    }
}

#[device]
fn direction(random: &mut Random) -> float2 {
    loop {
        let point = 2.0 * float2::new(random.uniform(), random.uniform()) - 1.0;
        if (0.01..1.0).contains(&point.dot(point)) {
            return point.normalize();
        }
    }
}

#[device]
fn centre(pixel: usize, size: usize) -> float2 {
    let from_corner = float2::new((pixel % size) as f32, (pixel / size) as f32) + 0.5;
    float2::new(2.0, -2.0) * (from_corner / size as f32 - 0.5)
}

#[kernel]
fn add_a_walk(size: usize, round: usize, totals: &mut [f32]) {
    for (pixel, total) in parallel(totals.iter_mut().enumerate()) {
        *total += walk(pixel, size, round);
    }
}

/// Draws the temperature in a cold room that holds a hot tree and two pipes.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "heat.png")]
    output: PathBuf,
    /// The picture's side, in pixels
    #[arg(long, default_value_t = 400, value_parser = common::within(1..=8192))]
    size: usize,
    /// From each pixel. Four times as many halve the noise.
    #[arg(long, default_value_t = 200, value_parser = common::within(1..=1 << 16))]
    walks: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, size, walks, device }: Options) -> Result<()> {
    let device = device.open()?;
    let mut totals = device.zeros(size * size)?;
    for round in (0..walks).progress_with(common::progress(walks, "walks")) {
        add_a_walk::launch(&device, size, round, &mut totals)?;
    }
    let totals = totals.to_vec()?;
    common::check_sample(&totals, |pixel| (0..walks).map(|round| walk(pixel, size, round)).sum())?;
    common::save(&output, size, size, |x, y| {
        let pixel = y * size + x;
        let outline = (nearest_wall(centre(pixel, size)).0.abs() * size as f32 / 2.0).min(1.0);
        common::glow(totals[pixel] / walks as f32).map(|channel| 0.35 + outline * (channel - 0.35))
    })
}
