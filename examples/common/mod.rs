//! What every example shares: choosing a device, checking and timing a launch, and reporting an error.

use anyhow::{Result, bail};
use lanecast::{Device, Error};
use std::{fmt::Debug, process::ExitCode, time::Instant};

#[derive(clap::Args)]
pub struct DeviceChoice {
    /// Where to launch [default: $LANECAST_DEVICE, else a GPU, else the CPU]
    #[arg(long, value_parser = Device::NAMES.to_vec())]
    device: Option<String>,
}

impl DeviceChoice {
    pub fn open(&self) -> Result<Device, Error> {
        self.device.as_deref().map_or_else(Device::auto, Device::open)
    }
}

/// Runs an example on its command line, and prints any error as one line.
pub fn main<Options: clap::Parser>(run: fn(Options) -> Result<()>) -> ExitCode {
    run(Options::parse())
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Fills `len` elements with a launch and with the plain call, and prints how long each took. Gives the launch's, if
/// `agree` holds of the two at each index.
pub fn launch_and_check<T: Clone + Default + Debug>(
    device: &Device,
    len: usize,
    launch: impl Fn(&mut [T]) -> Result<(), Error>,
    plain: impl FnOnce(&mut [T]),
    agree: impl Fn(usize, &T, &T) -> bool,
) -> Result<Vec<T>> {
    let (mut launched, mut expected) = (touched(len)?, touched(len)?);
    let first = milliseconds(|| launch(&mut launched))?;
    let second = milliseconds(|| launch(&mut launched))?;
    let reference = milliseconds(|| {
        plain(&mut expected);
        Ok(())
    })?;
    if let Some(at) = (0..len).find(|&at| !agree(at, &launched[at], &expected[at])) {
        bail!("element {at} is {:?} on {}, but {:?} from the plain call", launched[at], device.name(), expected[at]);
    }
    println!("device     {}{}", device.name(), device.adapter().map_or(String::new(), |it| format!(", {it}")));
    println!("launch     {second:.3} ms (the first, which compiles, took {first:.3} ms)");
    println!("plain call {reference:.3} ms, with the same answer");
    if cfg!(debug_assertions) {
        println!("This is a debug build. Add --release for times that mean something.");
    }
    Ok(launched)
}

/// Every page is written here, so that neither time includes mapping them.
fn touched<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len)?;
    elements.resize(len, T::default());
    Ok(elements)
}

fn milliseconds(work: impl FnOnce() -> Result<(), Error>) -> Result<f64, Error> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}
