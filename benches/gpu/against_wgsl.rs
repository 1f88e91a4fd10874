//! The race against hand-written WGSL, on any adapter.

use crate::timing::{self, microseconds};
use crate::{cases::Case, trial::Trial, wgsl::Wgsl};
use anyhow::Result;
use lanecast::Device;

pub fn race(chosen: &[&Case], gpu: &Device) -> Result<()> {
    let adapter = gpu.adapter().unwrap_or_default();
    let wgsl = Wgsl::open(adapter)?;
    println!("\nMicroseconds for a launch. A ratio above 1 is faster than the WGSL.\n");
    println!(
        "{:16}{:>10}{:>10}{:>10}{:>7}{:>10}{:>7}",
        "kernel", "n", "WGSL", "default", "ratio", "fast_math", "ratio"
    );
    let mut products = [1.0; 2];
    for case in chosen {
        let trial = Trial::new(case, if adapter.contains("software") { case.small_n } else { case.n })?;
        let (inputs, job) = (&trial.upload(gpu)?, wgsl.job(case.name, trial.n, &trial.inputs, &trial.start)?);
        job.run(1)?;
        // A driver is as free with it as with `fast_math`.
        trial.check("WGSL", 1, &job.output()?)?;
        let peer = Box::new(|count| job.run(count));
        let times = timing::race(&mut [peer, trial.contestant(gpu, 0, inputs)?, trial.contestant(gpu, 1, inputs)?])?;
        print!("{:16}{:>10}{:10.1}", case.name, trial.n, microseconds(times[0]));
        for (&own, product) in times[1..].iter().zip(&mut products) {
            let ratio = times[0].div_duration_f64(own);
            *product *= ratio;
            print!("{:10.1}{ratio:7.2}", microseconds(own));
        }
        println!();
    }
    let [exact, fast] = products.map(|product| product.powf(1.0 / chosen.len() as f64));
    println!("{:36}{exact:17.2}{fast:17.2}\n", "geometric mean");
    Ok(())
}
