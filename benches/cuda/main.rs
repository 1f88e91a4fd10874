//! Races kernels on an NVIDIA GPU against the same ones in hand-written CUDA.

mod cases;
mod kernels;
mod peer;
mod timing;

use anyhow::{Context, Result, ensure};
use cases::{CASES, Case};
use clap::Parser;
use lanecast::Device;
use peer::Cuda;
use std::time::Duration;
use timing::contestant;

/// Races kernels on an NVIDIA GPU against hand-written CUDA.
#[derive(Parser)]
struct Options {
    /// Races only the kernels whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// Times nothing, and checks Lanecast's outputs at small sizes on any adapter
    #[arg(long)]
    check: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

const MODES: [&str; 2] = ["the default mode", "fast_math"];

/// A kernel's data at one size, and what the CPU makes of it in the default mode.
struct Trial<'a> {
    case: &'a Case,
    n: usize,
    inputs: Vec<Vec<u32>>,
    start: Vec<u32>,
    wanted: Vec<u32>,
}

impl<'a> Trial<'a> {
    fn new(case: &'a Case, n: usize) -> Result<Self> {
        let (inputs, start) = (case.data)(n);
        let mut trial = Self { case, n, inputs, start, wanted: Vec::new() };
        let cpu = Device::cpu()?;
        let mut out = cpu.upload(&trial.start)?;
        (case.launches[0])(&cpu, n, &trial.upload(&cpu)?, &mut out)?;
        trial.wanted = out.to_vec()?;
        Ok(trial)
    }

    fn upload(&self, device: &Device) -> Result<Vec<cases::Words>> {
        self.inputs.iter().map(|input| Ok(device.upload(input)?)).collect()
    }

    fn check(&self, who: &str, mode: usize, got: &[u32]) -> Result<()> {
        let is_right = self.case.agreement[mode].holds(got, &self.wanted);
        ensure!(is_right, "{who} gets {} wrong in {}", self.case.name, MODES[mode]);
        Ok(())
    }

    /// The output of one launch, which has been checked.
    fn launch(&self, gpu: &Device, mode: usize, inputs: &[cases::Words]) -> Result<cases::Words> {
        let mut out = gpu.upload(&self.start)?;
        (self.case.launches[mode])(gpu, self.n, inputs, &mut out)?;
        self.check("Lanecast", mode, &out.to_vec()?)?;
        Ok(out)
    }

    /// For each mode, CUDA's time and then Lanecast's.
    fn race(&self, gpu: &Device, cuda: &[Cuda; 2]) -> Result<Vec<Duration>> {
        let inputs = &self.upload(gpu)?;
        let peer_inputs = self.inputs.iter().map(|input| cuda[0].upload(input)).collect::<Result<Vec<_>>>()?;
        let peer_outputs = [cuda[0].upload(&self.start)?, cuda[1].upload(&self.start)?];
        let mut contestants = Vec::new();
        for (mode, (cuda, peer_out)) in cuda.iter().zip(&peer_outputs).enumerate() {
            let launch = cuda.launcher(self.case.name, self.n, &peer_inputs, peer_out)?;
            launch()?;
            self.check("CUDA", mode, &peer_out.to_vec()?)?;
            contestants.push(contestant(launch, || cuda.sync()));

            let (launch, mut out) = (self.case.launches[mode], self.launch(gpu, mode, inputs)?);
            contestants.push(contestant(move || Ok(launch(gpu, self.n, inputs, &mut out)?), || Ok(gpu.sync()?)));
        }
        timing::race(&mut contestants)
    }
}

/// In bytes read and written for each second.
fn copy_bandwidth(cuda: &Cuda) -> Result<f64> {
    let words = cases::bits(1, 1 << 27);
    let (from, to) = (cuda.upload(&words)?, cuda.upload(&words)?);
    let times = timing::race(&mut [contestant(|| to.copy_from(&from), || cuda.sync())])?;
    Ok(2.0 * size_of_val(&words[..]) as f64 / times[0].as_secs_f64())
}

/// The host's time for a queued `saxpy`, in CUDA and in Lanecast.
fn host_times(gpu: &Device, cuda: &Cuda, n: usize) -> Result<[Duration; 2]> {
    let zeros = vec![0; n];
    let (x, y) = ([cuda.upload(&zeros)?], cuda.upload(&zeros)?);
    let peer = timing::host_time(cuda.launcher("saxpy", n, &x, &y)?, || cuda.sync())?;
    let (x, mut y) = (gpu.zeros(n)?, gpu.zeros(n)?);
    let own = timing::host_time(|| Ok(kernels::exact::saxpy::launch(gpu, 1.7, &x, &mut y)?), || Ok(gpu.sync()?))?;
    Ok([peer, own])
}

fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

fn race(chosen: &[&Case], gpu: &Device) -> Result<()> {
    let adapter = gpu.adapter().unwrap_or_default();
    ensure!(adapter.contains("NVIDIA"), "this needs an NVIDIA GPU, and found {adapter}; `--check` runs on any");
    let (version, cuda) = peer::build()?;
    let bandwidth = copy_bandwidth(&cuda[0])?;
    println!("{adapter}\n{version}\ncudaMemcpy on the device reads and writes {:.0} GB/s.", bandwidth / 1e9);
    println!("\nMicroseconds for a launch. A ratio above 1 is faster than CUDA.\n");
    print!("{:16}{:>10}", "kernel", "n");
    peer::MODES.iter().for_each(|options| print!("{options:>17}{:>10}{:>7}", "Lanecast", "ratio"));
    println!("{:>9}", "of copy");

    let mut products = [1.0; 2];
    for case in chosen {
        let times = Trial::new(case, case.n)?.race(gpu, &cuda)?;
        print!("{:16}{:>10}", case.name, case.n);
        for (&[peer, own], product) in times.as_chunks().0.iter().zip(&mut products) {
            let ratio = peer.div_duration_f64(own);
            *product *= ratio;
            print!("{:17.1}{:10.1}{ratio:7.2}", microseconds(peer), microseconds(own));
        }
        let share = case.traffic.map(|bytes| (bytes * case.n) as f64 / times[1].as_secs_f64() / bandwidth);
        println!("{}", share.map_or(String::new(), |share| format!("{:8.0}%", 100.0 * share)));
    }
    let [exact, fast] = products.map(|product| product.powf(1.0 / chosen.len() as f64));
    println!("{:26}{exact:34.2}{fast:34.2}\n", "geometric mean");

    for n in [1 << 10, 1 << 20] {
        let [peer, own] = host_times(gpu, &cuda[0], n)?.map(microseconds);
        println!("Queueing a saxpy of {n} takes the host {own:.2} µs, and {peer:.2} µs in CUDA.");
    }
    Ok(())
}

fn check(chosen: &[&Case], gpu: &Device) -> Result<()> {
    for case in chosen {
        let trial = Trial::new(case, (case.n >> 10).max(256))?;
        let inputs = trial.upload(gpu)?;
        (0..MODES.len()).try_for_each(|mode| trial.launch(gpu, mode, &inputs).map(drop))?;
        println!("{} is right on {}", case.name, gpu.adapter().unwrap_or_default());
    }
    Ok(())
}

fn main() -> Result<()> {
    let options = Options::parse();
    let chosen: Vec<_> = CASES.iter().filter(|case| case.name.contains(&options.filter)).collect();
    let names = CASES.map(|case| case.name).join(", ");
    ensure!(!chosen.is_empty(), "no kernel's name contains `{}`; the names are {names}", options.filter);
    let gpu = Device::gpu().context("this needs an NVIDIA GPU, with its Vulkan driver")?;
    if options.check { check(&chosen, &gpu) } else { race(&chosen, &gpu) }
}
