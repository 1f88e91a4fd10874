//! What the examples share: options, timing, checking a result, pictures and reporting an error.
#![allow(dead_code, reason = "no example uses all of it")]

use anyhow::{Context, Result, bail, ensure};
use clap::builder::RangedU64ValueParser;
use image::{Rgb, RgbImage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lanecast::{Device, Error, Random};
use std::{fmt::Debug, ops::RangeInclusive, path::Path, process::ExitCode, time::Instant};

#[derive(clap::Args)]
pub struct DeviceChoice {
    /// Where to launch [default: $LANECAST_DEVICE, else a GPU, else the CPU]
    #[arg(long, value_parser = Device::NAMES.to_vec())]
    device: Option<String>,
}

impl DeviceChoice {
    /// Opens the device, and says which it is.
    pub fn open(&self) -> Result<Device, Error> {
        let device = self.device.as_deref().map_or_else(Device::auto, Device::open)?;
        if cfg!(debug_assertions) {
            println!("This is a debug build. Add --release for times that mean something.");
        }
        println!("device     {}{}", device.name(), device.adapter().map_or(String::new(), |it| format!(", {it}")));
        Ok(device)
    }
}

/// The parser of an option that is a count.
pub fn within(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    range.into()
}

/// Runs an example on its command line, and prints any error as one line.
pub fn main<Options: clap::Parser>(run: fn(Options) -> Result<()>) -> ExitCode {
    match Options::try_parse().map(run) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => eprintln!("error: {error:#}"),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(misuse) => {
            let text = misuse.to_string();
            let cause: Vec<_> = text.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
            eprintln!("{}", cause.join(" "));
        }
    }
    ExitCode::FAILURE
}

/// Does `launch` twice, prints how long each took, and gives the second's result.
pub fn time<R>(name: &str, mut launch: impl FnMut() -> Result<R, Error>) -> Result<R, Error> {
    let first = milliseconds(&mut launch);
    first.0?;
    let (result, second) = milliseconds(launch);
    println!("{name:10} {second:.3} ms (the first, which compiles, took {:.3} ms)", first.1);
    result
}

fn milliseconds<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

/// Fills `len` elements with a launch and with the plain call, and prints how long each took. Gives the launch's, if
/// `agree` holds of the two at each index.
pub fn launch_and_check<T: Clone + Default + Debug>(
    name: &str,
    len: usize,
    launch: impl Fn(&mut [T]) -> Result<(), Error>,
    plain: impl FnOnce(&mut [T]),
    agree: impl Fn(usize, &T, &T) -> bool,
) -> Result<Vec<T>> {
    let (mut launched, mut expected) = (touched(len)?, touched(len)?);
    time(name, || launch(&mut launched))?;
    let ((), taken) = milliseconds(|| plain(&mut expected));
    if let Some(at) = (0..len).find(|&at| !agree(at, &launched[at], &expected[at])) {
        bail!("element {at} is {:?}, but {:?} from the plain call", launched[at], expected[at]);
    }
    println!("plain call {taken:.3} ms, with the same answer");
    Ok(launched)
}

/// Every page is written here, so that neither time includes mapping them.
fn touched<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len)?;
    elements.resize(len, T::default());
    Ok(elements)
}

/// Fails unless each element is just what ordinary Rust gives for its index.
pub fn check<T: PartialEq + Debug>(launched: &[T], expected: impl Fn(usize) -> T) -> Result<()> {
    check_at(0..launched.len(), launched, expected)
}

/// [`check`] on a [`sample`], where ordinary Rust would take too long for all.
pub fn check_sample<T: PartialEq + Debug>(launched: &[T], expected: impl Fn(usize) -> T) -> Result<()> {
    check_at(sample(launched.len()), launched, expected)
}

/// About a thousand of the indices below `len`, or all. The step is odd, so that they fall in every lane.
pub fn sample(len: usize) -> impl ExactSizeIterator<Item = usize> {
    (0..len).rev().step_by((len / 1000) | 1)
}

fn check_at<T: PartialEq + Debug>(
    indices: impl ExactSizeIterator<Item = usize>,
    launched: &[T],
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    let count = indices.len();
    for at in indices {
        let (launched, expected) = (&launched[at], expected(at));
        ensure!(*launched == expected, "element {at} is {launched:?}, but {expected:?} in ordinary Rust");
    }
    println!("checked    {count} of {}, with the same answer in ordinary Rust", launched.len());
    Ok(())
}

/// A bar that shows only on a terminal.
pub fn progress(len: usize, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {prefix}, {eta} left").expect("a valid template");
    ProgressBar::new(len as u64).with_style(style).with_prefix(unit).with_finish(ProgressFinish::AndClear)
}

/// Writes a picture whose pixel at `x, y` has the red, green and blue that `colour` gives, each from 0 to 1.
pub fn save(path: &Path, width: usize, height: usize, colour: impl Fn(usize, usize) -> [f32; 3]) -> Result<()> {
    let pixel = |x, y| Rgb(colour(x as usize, y as usize).map(|channel| (255.0 * channel).round() as u8));
    let picture = RgbImage::from_fn(width as u32, height as u32, pixel);
    picture.save(path).with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}

/// From black at 0, through purple, red and yellow, to white at 1.
pub fn glow(level: f32) -> [f32; 3] {
    const STOPS: [[f32; 3]; 6] =
        [[0.0, 0.0, 0.03], [0.2, 0.05, 0.4], [0.6, 0.15, 0.42], [0.92, 0.38, 0.2], [1.0, 0.78, 0.2], [1.0, 1.0, 0.9]];
    let along = 5.0 * level.clamp(0.0, 1.0);
    let stop = (along as usize).min(4);
    std::array::from_fn(|at| STOPS[stop][at] + (STOPS[stop + 1][at] - STOPS[stop][at]) * (along - stop as f32))
}

/// `len` numbers from 0 to 1, the same in every run.
pub fn random_numbers(seed: u64, len: usize) -> Vec<f32> {
    let mut random = Random::new(seed, 0);
    (0..len).map(|_| random.uniform()).collect()
}
