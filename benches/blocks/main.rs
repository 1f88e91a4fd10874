//! Races grid kernels on all cores: each CPU device against the same kernels in OpenCL on PoCL.

#[path = "../common/mod.rs"]
mod common;
mod kernels;
mod pocl;

use anyhow::{Result, ensure};
use kernels::*;
use lanecast::{Error, prelude::*};
use pocl::Pocl;
use std::time::Duration;

const HOW_TO_INSTALL: &str = "Get it with `conda install -c conda-forge pocl`, and run this in that environment \
    with $OPENCL_DYLIB_PATH set to its lib/libOpenCL.so.";

type Launch = fn(&Device, Grid, &Buffer<f32>, usize, &mut Buffer<f32>) -> Result<(), Error>;

/// A kernel at one size.
pub struct Case {
    name: &'static str,
    launch: Launch,
    n: usize,
    /// How many threads the grid has, and each block.
    size: (usize, usize),
    threads: (usize, usize),
    input: Vec<f32>,
    /// Computed in `f64`, by ordinary loops.
    wanted: Vec<f64>,
}

macro_rules! case {
    ($kernel:ident, $n:expr, $size:expr, $threads:expr, $input:expr, $wanted:expr) => {{
        let launch: Launch = |device, grid, input, n, out| $kernel::launch(device, grid, input, n, out);
        Case {
            name: stringify!($kernel),
            launch,
            n: $n,
            size: $size,
            threads: $threads,
            wanted: $wanted.collect(),
            input: $input,
        }
    }};
}

fn numbers(len: usize) -> Vec<f32> {
    let mut random = Random::new(1, 0);
    (0..len).map(|_| random.uniform()).collect()
}

fn product_case(n: usize) -> Case {
    let input = numbers(2 * n * n);
    let element =
        |at: usize| (0..n).map(|k| f64::from(input[at / n * n + k]) * f64::from(input[(n + k) * n + at % n])).sum();
    case!(matrix_product, n, (n, n), (TILE, TILE), input, (0..n * n).map(element))
}

fn running_sums(block: &[f32]) -> impl Iterator<Item = f64> {
    block.iter().scan(0.0, |sum, &next| {
        *sum += f64::from(next);
        Some(*sum)
    })
}

fn reduction_case(n: usize) -> Case {
    let input = numbers(n);
    let sums = input.chunks(THREADS).filter_map(|block| running_sums(block).last());
    case!(block_reduction, n, (n.next_multiple_of(THREADS), 1), (THREADS, 1), input, sums)
}

fn scan_case(n: usize) -> Case {
    let input = numbers(n);
    let sums = input.chunks(THREADS).flat_map(running_sums);
    case!(block_scan, n, (n.next_multiple_of(THREADS), 1), (THREADS, 1), input, sums)
}

fn n_body_case(n: usize) -> Case {
    let input = numbers(4 * n);
    let bodies: Vec<[f64; 4]> = input.as_chunks().0.iter().map(|body: &[f32; 4]| body.map(f64::from)).collect();
    let acceleration = |body: &[f64; 4]| {
        bodies.iter().fold([0.0; 4], |[ax, ay, az, _], other| {
            let [dx, dy, dz] = [0, 1, 2].map(|axis| other[axis] - body[axis]);
            let squared = dx * dx + dy * dy + dz * dz + f64::from(SOFTENING);
            let pull = other[3] / (squared * squared.sqrt());
            [ax + dx * pull, ay + dy * pull, az + dz * pull, 0.0]
        })
    };
    case!(n_body, n, (n, 1), (THREADS, 1), input, bodies.iter().flat_map(acceleration))
}

type AtSize = fn(usize) -> Case;

/// Each kernel, at a size that fits the cache and a larger one.
const CASES: [(&str, AtSize, [usize; 2]); 4] = [
    ("matrix_product", product_case, [208, 720]),
    ("block_reduction", reduction_case, [250_000, 16_000_000]),
    ("block_scan", scan_case, [250_000, 16_000_000]),
    ("n_body", n_body_case, [1024, 7680]),
];

enum Contestant<'a> {
    /// With the options at this position.
    Pocl(&'a pocl::Job<'a>, usize),
    /// The device at this position.
    Device(usize),
}

fn race(case: &Case, devices: &[Device], pocl: Option<&Pocl>, duration: Duration) -> Result<()> {
    let job = pocl.map(|pocl| pocl.prepare(case)).transpose()?;
    let peers = job.iter().flat_map(|job| (0..pocl::OPTIONS.len()).map(move |options| Contestant::Pocl(job, options)));
    let contestants: Vec<_> = peers.chain((0..devices.len()).map(Contestant::Device)).collect();
    let buffers = devices.iter().map(|device| Ok((device.upload(&case.input)?, device.zeros(case.wanted.len())?)));
    let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
    let name = |contestant: &Contestant| match *contestant {
        Contestant::Pocl(_, options) => format!("PoCL {}", pocl::OPTIONS[options]),
        Contestant::Device(at) => devices[at].name().into(),
    };
    let run = |contestant: &Contestant, buffers: &mut [(Buffer<f32>, Buffer<f32>)]| match *contestant {
        Contestant::Pocl(job, options) => job.run(options),
        Contestant::Device(at) => {
            let (input, out) = &mut buffers[at];
            Ok((case.launch)(&devices[at], Grid::covering(case.size, case.threads), input, case.n, out)?)
        }
    };

    let tolerance = 1e-4 * case.wanted.iter().fold(0.0, |largest, wanted| wanted.abs().max(largest));
    for contestant in &contestants {
        run(contestant, &mut buffers)?;
        let out = match *contestant {
            Contestant::Pocl(job, _) => job.output()?,
            Contestant::Device(at) => buffers[at].1.to_vec()?,
        };
        let is_right = out.iter().zip(&case.wanted).all(|(&got, wanted)| (f64::from(got) - wanted).abs() <= tolerance);
        ensure!(is_right, "{} gets {} wrong", name(contestant), case.name);
    }

    let times = common::best_times(&contestants, duration, |contestant| run(contestant, &mut buffers))?;
    let best_peer = times[..contestants.len() - devices.len()].iter().min();
    println!();
    for (contestant, time) in contestants.iter().zip(&times) {
        let ratio = best_peer.map_or("-".into(), |peer| format!("{:.2}", peer.div_duration_f64(*time)));
        println!("{:16}{:>9}  {:36}{:10.1}{ratio:>10}", case.name, case.n, name(contestant), time.as_secs_f64() * 1e6);
    }
    Ok(())
}

fn main() -> Result<()> {
    let (chosen, duration) = common::choose(&CASES, |(name, ..)| name)?;
    let pocl = Pocl::open().inspect_err(|error| println!("PoCL is left out: {error:#}.\n{HOW_TO_INSTALL}")).ok();
    pocl.iter().for_each(|pocl| println!("{}", pocl.version));
    println!("\nAll cores, best of interleaved runs. A ratio above 1 is faster than PoCL at its best.\n");
    println!("{:16}{:>9}  {:36}{:>10}{:>10}", "kernel", "n", "contestant", "µs", "vs PoCL");
    let devices = common::cpu_devices();
    for (_, case, sizes) in chosen {
        sizes.iter().try_for_each(|&n| race(&case(n), &devices, pocl.as_ref(), duration))?;
    }
    Ok(())
}
