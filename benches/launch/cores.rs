//! How much faster a launch is on all cores than on one, from short launches to long ones.

use anyhow::{Result, ensure};
use lanecast::{Error, prelude::*};
use std::time::{Duration, Instant};

/// About how long each column's launches take on one core.
const MICROSECONDS: [u64; 7] = [5, 10, 20, 50, 200, 1000, 20_000];
/// Long enough for every other thread to fall asleep.
const PAUSE: Duration = Duration::from_micros(500);
const TURN: Duration = Duration::from_millis(20);
const ROUNDS: usize = 3;
const STEPS: usize = 50;

#[kernel]
fn even(out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        out[i] = ((i as u32 % 1000) as f32 * 0.01).sin().exp().ln_1p();
    }
}

/// The set lies in the upper half of the picture.
#[kernel]
fn mandelbrot(width: usize, out: &mut [f32]) {
    let height = out.len() / width;
    for (row, column) in parallel((0..height, 0..width)) {
        let (re, im) = (3.0 * column as f32 / width as f32 - 2.0, 4.0 * row as f32 / height as f32 - 1.0);
        let (mut x, mut y, mut rounds) = (0.0, 0.0, 0);
        while rounds < 100 && x * x + y * y < 4.0 {
            (x, y, rounds) = (x * x - y * y + re, 2.0 * x * y + im, rounds + 1);
        }
        out[row * width + column] = rounds as f32;
    }
}

#[kernel]
fn triangle(x: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut total = 0.0;
        for j in 0..i {
            total += (x[i] - x[j]).abs();
        }
        out[i] = total;
    }
}

#[kernel]
fn stream(x: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        out[i] = 2.0 * x[i];
    }
}

#[kernel]
fn sum(x: &[f32]) -> f32 {
    parallel(0..x.len()).map(|i| x[i].sqrt()).sum()
}

#[device]
fn smooth(from: &[f32], to: &mut [f32]) {
    for i in parallel(1..to.len() - 1) {
        to[i] = 0.25 * (from[i - 1] + from[i + 1]) + 0.5 * from[i];
    }
}

#[kernel]
fn diffuse(steps: usize, x: &[f32], spare: &mut [f32], out: &mut [f32]) {
    smooth(x, out);
    for _ in 0..steps / 2 {
        smooth(out, spare);
        smooth(spare, out);
    }
}

type Launch = fn(&Device, x: &[f32], spare: &mut [f32], out: &mut [f32]) -> Result<(), Error>;

struct Row {
    name: &'static str,
    /// A column's time is that of one of this many dispatches.
    dispatches: usize,
    /// The last column's time, where a longer one would need gigabytes.
    longest: u64,
    launch: Launch,
}

const ROWS: [Row; 6] = [
    Row { name: "even maths", dispatches: 1, longest: u64::MAX, launch: |device, _, _, out| even::launch(device, out) },
    Row {
        name: "Mandelbrot",
        dispatches: 1,
        longest: u64::MAX,
        launch: |device, _, _, out| mandelbrot::launch(device, out.len().isqrt().next_multiple_of(64), out),
    },
    Row {
        name: "triangular loop",
        dispatches: 1,
        longest: u64::MAX,
        launch: |device, x, _, out| triangle::launch(device, x, out),
    },
    Row { name: "streaming", dispatches: 1, longest: 1000, launch: |device, x, _, out| stream::launch(device, x, out) },
    Row {
        name: "reduction",
        dispatches: 1,
        longest: 1000,
        launch: |device, x, _, out| sum::launch(device, x).map(|sum| out[0] = sum),
    },
    Row {
        name: "each time step",
        dispatches: STEPS,
        longest: 1000,
        launch: |device, x, spare, out| diffuse::launch(device, STEPS, x, spare, out),
    },
];

struct Problem {
    x: Vec<f32>,
    spare: Vec<f32>,
    out: Vec<f32>,
}

impl Problem {
    fn new(len: usize) -> Self {
        Self { x: (0..len).map(|i| (i % 97) as f32).collect(), spare: vec![0.0; len], out: vec![0.0; len] }
    }

    fn time(&mut self, row: &Row, device: &Device) -> Result<Duration> {
        let start = Instant::now();
        (row.launch)(device, &self.x, &mut self.spare, &mut self.out)?;
        Ok(start.elapsed())
    }

    /// One whose dispatches each take about `wanted` on `device`.
    fn lasting(wanted: Duration, row: &Row, device: &Device) -> Result<Self> {
        let mut len = 256;
        loop {
            let mut problem = Self::new(len);
            let times: Vec<_> = (0..3).map(|_| problem.time(row, device)).collect::<Result<_>>()?;
            let short_by = wanted.div_duration_f64(times.into_iter().min().unwrap_or_default() / row.dispatches as u32);
            if short_by < 1.1 {
                return Ok(problem);
            }
            len = (len as f64 * short_by.sqrt()) as usize + 1;
        }
    }

    /// The median time on the first device over that on the second. The best time would hide a slow start.
    fn gain(&mut self, row: &Row, devices: &[Device; 2], pause: Duration) -> Result<f64> {
        let (mut times, mut outputs) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
        for side in [0, 1].repeat(ROUNDS) {
            self.out.fill(0.0);
            let turn = Instant::now();
            while turn.elapsed() < TURN {
                let idle = Instant::now();
                while idle.elapsed() < pause {}
                times[side].push(self.time(row, &devices[side])?);
            }
            outputs[side].clone_from(&self.out);
        }
        ensure!(outputs[0] == outputs[1], "the results of `{}` depend on the threads", row.name);
        let [one, all] = times.map(crate::median);
        Ok(one.div_duration_f64(all))
    }
}

pub fn run(device: &str, filter: &str) -> Result<()> {
    let devices = [Device::open(device)?, Device::open(device)?];
    devices[0].set_threads(1);
    let threads = rayon::current_num_threads();
    println!("Times as fast on {threads} threads as on one: back to back / after a pause of {PAUSE:?}");
    println!("{:16}{}", "µs on one core", MICROSECONDS.map(|time| format!("{time:13}")).concat());
    for row in ROWS.iter().filter(|row| row.name.contains(filter)) {
        print!("{:16}", row.name);
        for time in MICROSECONDS.into_iter().filter(|&time| time <= row.longest) {
            let mut problem = Problem::lasting(Duration::from_micros(time), row, &devices[0])?;
            let (dense, sparse) = (problem.gain(row, &devices, Duration::ZERO)?, problem.gain(row, &devices, PAUSE)?);
            print!("{dense:6.2} / {sparse:4.2}");
        }
        println!();
    }
    Ok(())
}
