//! Marches rays to the Mandelbulb: `float3` geometry, and loops within loops that each pixel leaves in its own time.

mod common;

use anyhow::Result;
use indicatif::ProgressIterator;
use lanecast::prelude::*;
use std::{path::PathBuf, process::ExitCode};

/// The bulb lies within this distance of the origin.
const RADIUS: f32 = 1.25;

/// The cosine and sine of eight times an angle, from the angle's own.
#[device]
fn eightfold(angle: float2) -> float2 {
    (0..3).fold(angle, |float2 { x, y }, _| float2::new(x * x - y * y, 2.0 * x * y))
}

/// About how far `point` is from the bulb, and how near to the origin its orbit comes.
#[device]
fn distance(point: float3) -> (f32, f32) {
    let (mut z, mut length, mut slope, mut nearest) = (point, point.length(), 1.0, RADIUS);
    for _ in 0..5 {
        if length > 4.0 {
            break;
        }
        let from_axis = z.xy().length() + 1e-9;
        let (around, down) = (eightfold(z.xy() / from_axis), eightfold(float2::new(z.z, from_axis) / length));
        let cube = length * length * length;
        let seventh = cube * cube * length;
        slope = 8.0 * seventh * slope + 1.0;
        z = seventh * length * float3::new(down.y * around.x, down.y * around.y, down.x) + point;
        length = z.length();
        nearest = nearest.min(length);
    }
    // Nearly `length.ln()`. That may differ between devices in its last bits, which a fractal would magnify.
    let logarithm = 8.0 * (1.0 - 1.0 / length.sqrt().sqrt().sqrt());
    (0.5 * logarithm * length / slope, nearest)
}

/// The first point of a ray that is within `detail` of the bulb.
#[device]
fn march(mut point: float3, direction: float3, detail: f32) -> Option<float3> {
    for _ in 0..200 {
        if point.length() > RADIUS && point.dot(direction) > 0.0 {
            return None;
        }
        let step = distance(point).0;
        if step < detail {
            break;
        }
        point += step.min(0.5) * direction;
    }
    Some(point)
}

#[device]
fn shade(point: float3, detail: f32) -> float3 {
    let (here, nearest) = distance(point);
    let rise = |x: f32, y: f32, z: f32| distance(point + detail * float3::new(x, y, z)).0 - here;
    let normal = float3::new(rise(1.0, 0.0, 0.0), rise(0.0, 1.0, 0.0), rise(0.0, 0.0, 1.0)).normalize();
    let sun = float3::new(0.48, -0.6, 0.64);
    let is_lit = march(point + 3.0 * detail * normal, sun, detail).is_none();
    let sunlight = if is_lit { normal.dot(sun).max(0.0) } else { 0.0 };
    // An orbit that comes near the origin starts deep in a fold, which sees little sky.
    let open = (2.2 * nearest - 1.3).clamp(0.03, 1.0);
    let paint = float3::new(0.55, 0.1, 0.03) + open * open * float3::new(0.4, 0.65, 0.45);
    paint * (sunlight * float3::new(1.0, 0.9, 0.75) + open * (0.7 + 0.3 * normal.z) * float3::new(0.2, 0.27, 0.42))
}

#[device]
fn pixel(x: usize, y: usize, size: usize) -> uchar3 {
    let on_screen = (float2::new(x as f32, y as f32) + 0.5) / size as f32 - 0.5;
    let (eye, up) = (float3::new(2.4, 0.7, 1.7), float3::new(0.0, 0.0, 1.0));
    let forward = -eye.normalize();
    let right = forward.cross(up).normalize();
    let direction = (1.15 * forward + on_screen.x * right + on_screen.y * forward.cross(right)).normalize();
    let detail = 0.7 / size as f32;
    let light = match march(eye, direction, detail) {
        Some(point) => shade(point, detail),
        None => float3::new(0.02, 0.03, 0.06) * (1.0 - 1.6 * on_screen.dot(on_screen)),
    };
    (255.0 * light.sqrt()).cast()
}

/// Draws the rows from `top` that `band` has room for.
#[kernel]
fn mandelbulb(top: usize, size: usize, band: &mut [uchar3]) {
    for (y, x) in parallel((0..band.len() / size, 0..size)) {
        band[y * size + x] = pixel(x, top + y, size);
    }
}

/// Draws the Mandelbulb, a fractal in three dimensions.
#[derive(clap::Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "mandelbulb.png")]
    output: PathBuf,
    /// The picture's side, in pixels
    #[arg(long, default_value_t = 1280, value_parser = common::within(1..=8192))]
    size: usize,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { output, size, device }: Options) -> Result<()> {
    // An operating system may reset a GPU that is busy for seconds, so each launch draws only a band.
    const ROWS: usize = 64;
    let (device, mut pixels) = (device.open()?, vec![uchar3::default(); size * size]);
    let progress = common::progress(size.div_ceil(ROWS), "bands");
    for (number, band) in pixels.chunks_mut(ROWS * size).enumerate().progress_with(progress) {
        mandelbulb::launch(&device, number * ROWS, size, band)?;
    }
    common::check_sample(&pixels, |at| pixel(at % size, at / size, size))?;
    common::save(&output, size, size, |x, y| (pixels[y * size + x].cast::<float3>() / 255.0).to_array())
}
