//! The race against hand-written CUDA, on an NVIDIA GPU.

use crate::cases::{self, Case};
use crate::cuda::{self, Cuda};
use crate::timing::{self, contestant, microseconds};
use crate::{kernels, trial::Trial};
use anyhow::Result;
use lanecast::Device;
use std::time::Duration;

/// For each mode, CUDA's time and then Lanecast's.
fn times(trial: &Trial, gpu: &Device, cuda: &[Cuda; 2]) -> Result<Vec<Duration>> {
    let inputs = &trial.upload(gpu)?;
    let peer_inputs = trial.inputs.iter().map(|input| cuda[0].upload(input)).collect::<Result<Vec<_>>>()?;
    let peer_outputs = [cuda[0].upload(&trial.start)?, cuda[1].upload(&trial.start)?];
    let mut contestants = Vec::new();
    for (mode, (cuda, peer_out)) in cuda.iter().zip(&peer_outputs).enumerate() {
        let launch = cuda.launcher(trial.case.name, trial.n, &peer_inputs, peer_out)?;
        launch()?;
        trial.check("CUDA", mode, &peer_out.to_vec()?)?;
        contestants.push(contestant(launch, || cuda.sync()));
        contestants.push(trial.contestant(gpu, mode, inputs)?);
    }
    timing::race(&mut contestants)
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

pub fn race(chosen: &[&Case], gpu: &Device) -> Result<()> {
    let (version, cuda) = cuda::build()?;
    let bandwidth = copy_bandwidth(&cuda[0])?;
    println!("{version}\ncudaMemcpy on the device reads and writes {:.0} GB/s.", bandwidth / 1e9);
    println!("\nMicroseconds for a launch. A ratio above 1 is faster than CUDA.\n");
    print!("{:16}{:>10}", "kernel", "n");
    cuda::MODES.iter().for_each(|options| print!("{options:>17}{:>10}{:>7}", "Lanecast", "ratio"));
    println!("{:>9}", "of copy");

    let mut products = [1.0; 2];
    for case in chosen {
        let times = times(&Trial::new(case, case.n)?, gpu, &cuda)?;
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
