//! One kernel at one size, and the check of each contestant's output.

use crate::cases::{self, Case};
use crate::timing::{Contestant, contestant};
use anyhow::{Result, ensure};
use lanecast::Device;

pub const MODES: [&str; 2] = ["the default mode", "fast_math"];

/// A kernel's data at one size, and what the CPU makes of it in the default mode.
pub struct Trial<'a> {
    pub case: &'a Case,
    pub n: usize,
    pub inputs: Vec<Vec<u32>>,
    pub start: Vec<u32>,
    wanted: Vec<u32>,
}

impl<'a> Trial<'a> {
    pub fn new(case: &'a Case, n: usize) -> Result<Self> {
        let (inputs, start) = (case.data)(n);
        let mut trial = Self { case, n, inputs, start, wanted: Vec::new() };
        let cpu = Device::cpu()?;
        let mut out = cpu.upload(&trial.start)?;
        (case.launches[0])(&cpu, n, &trial.upload(&cpu)?, &mut out)?;
        trial.wanted = out.to_vec()?;
        Ok(trial)
    }

    pub fn upload(&self, device: &Device) -> Result<Vec<cases::Words>> {
        self.inputs.iter().map(|input| Ok(device.upload(input)?)).collect()
    }

    pub fn check(&self, who: &str, mode: usize, got: &[u32]) -> Result<()> {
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

    /// Lanecast in one mode.
    pub fn contestant<'b>(
        &'b self,
        gpu: &'b Device,
        mode: usize,
        inputs: &'b [cases::Words],
    ) -> Result<Contestant<'b>> {
        let (launch, mut out) = (self.case.launches[mode], self.launch(gpu, mode, inputs)?);
        Ok(contestant(move || Ok(launch(gpu, self.n, inputs, &mut out)?), || Ok(gpu.sync()?)))
    }
}
