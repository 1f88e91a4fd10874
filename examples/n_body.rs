//! Gravity between every pair of bodies. Each block takes them a tile at a time through its shared memory.

mod common;

use anyhow::Result;
use indicatif::ProgressIterator;
use lanecast::prelude::*;
use std::{f32::consts::TAU, path::PathBuf, process::ExitCode};

/// The threads in a block, and the bodies in a tile.
const TILE: usize = 128;
const TIME_STEP: f32 = 0.02;
/// Added to each squared distance, so that bodies which meet are not flung away.
const SOFTENING: f32 = 0.01;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Body {
    position: float3,
    velocity: float3,
    mass: f32,
}

#[device]
impl Body {
    /// The acceleration that this body causes at `point`.
    fn pull(&self, point: float3) -> float3 {
        let offset = self.position - point;
        let square = offset.dot(offset) + SOFTENING;
        offset * (self.mass / (square * square.sqrt()))
    }

    fn moved(self, acceleration: float3) -> Self {
        let velocity = self.velocity + TIME_STEP * acceleration;
        Self { position: self.position + TIME_STEP * velocity, velocity, ..self }
    }
}

/// One thread moves one body.
#[kernel(grid)]
fn advance(before: &[Body], after: &mut [Body]) {
    let mut tile = shared([Body::default(); TILE]);
    // A thread past the last body must still get to the barriers, so it goes along with one that has no mass.
    let body = |index: usize| before.get(index).copied().unwrap_or_default();
    let (own, mut acceleration) = (body(global_idx().x), float3::splat(0.0));
    for start in (0..before.len()).step_by(TILE) {
        tile[thread_idx().x] = body(start + thread_idx().x);
        sync_threads();
        for other in &tile {
            acceleration += other.pull(own.position);
        }
        sync_threads();
    }
    if let Some(slot) = after.get_mut(global_idx().x) {
        *slot = own.moved(acceleration);
    }
}

/// Lets two galaxies pass close by each other, and draws what is left of them.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "n_body.png")]
    output: PathBuf,
    /// In both galaxies together
    #[arg(long, default_value_t = 8192, value_parser = common::within(4..=1 << 20))]
    bodies: usize,
    /// How long to go on for
    #[arg(long, default_value_t = 260, value_parser = common::within(1..=1 << 20))]
    steps: usize,
    /// The picture's side, in pixels
    #[arg(long, default_value_t = 800, value_parser = common::within(1..=8192))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, bodies, steps, size, device }: Options) -> Result<()> {
    let device = device.open()?;
    let start: Vec<_> = (0..bodies).map(|index| first_state(index, bodies)).collect();
    let (mut before, mut after) = (device.zeros(bodies)?, device.upload(&start)?);
    for _ in (0..steps).progress_with(common::progress(steps, "steps")) {
        std::mem::swap(&mut before, &mut after);
        advance::launch(&device, Grid::covering(bodies, TILE), &before, &mut after)?;
    }
    let (before, after) = (before.to_vec()?, after.to_vec()?);
    common::check_sample(&after, |at| {
        before[at].moved(before.iter().map(|other| other.pull(before[at].position)).sum())
    })?;
    let light = starlight(&after, size);
    common::save(&output, size, size, |x, y| light[y * size + x].map(|amount| 1.0 - (-amount).exp()).to_array())
}

/// The galaxies take turns. The first body of each is its heavy core, and the rest circle that.
fn first_state(index: usize, bodies: usize) -> Body {
    let side = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
    let (position, velocity) = (side * float3::new(1.8, 0.0, 0.0), side * float3::new(-0.4, 0.33, 0.0));
    if index < 2 {
        return Body { position, velocity, mass: 1.0 };
    }
    let mut random = Random::new(1, index as u64);
    let (radius, (sine, cosine)) = (0.02 + 0.9 * random.uniform::<f32>(), (TAU * random.uniform::<f32>()).sin_cos());
    let speed = radius / (radius * radius + SOFTENING).powf(0.75);
    Body {
        position: position + radius * float3::new(cosine, sine, 0.02 * random.normal::<f32>()),
        velocity: velocity + speed * float3::new(-sine, cosine, 0.0),
        mass: 0.05 / bodies as f32,
    }
}

/// The bodies from above, as blurred spots: blue for one galaxy, and gold for the other.
fn starlight(bodies: &[Body], size: usize) -> Vec<float3> {
    let mut light = vec![float3::new(0.01, 0.01, 0.03); size * size];
    let colours = [float3::new(0.3, 0.55, 1.0), float3::new(1.0, 0.6, 0.25)];
    for (body, &colour) in bodies.iter().zip(colours.iter().cycle()) {
        let centre = (body.position.xy() / 7.5 + 0.5) * size as f32;
        let around = |middle: f32| (middle - 8.0) as usize..size.min((middle + 9.0) as usize);
        for (y, x) in around(centre.y).flat_map(|y| around(centre.x).map(move |x| (y, x))) {
            let offset = float2::new(x as f32, y as f32) - centre;
            light[y * size + x] += colour * (0.9 * (-offset.dot(offset)).exp() + 0.03 * (-offset.length() / 3.0).exp());
        }
    }
    light
}
