//! Finds the edges in a picture. The kernel is in `kernel.rs`.

#[path = "../common/mod.rs"]
mod common;
mod kernel;

use anyhow::{Context, Result};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageReader};
use kernel::{sobel, test_card};
use std::path::{Path, PathBuf};
use std::{num::NonZero, process::ExitCode};

/// Finds the edges in a picture, and writes them in 8-bit grey.
#[derive(clap::Parser)]
struct Options {
    /// A picture in any common format [default: a test card]
    input: Option<PathBuf>,
    /// The picture to write
    #[arg(default_value = "sobel.png")]
    output: PathBuf,
    /// The test card's width
    #[arg(long, default_value = "1920", conflicts_with = "input")]
    width: NonZero<u16>,
    /// The test card's height
    #[arg(long, default_value = "1280", conflicts_with = "input")]
    height: NonZero<u16>,
    #[command(flatten)]
    device: common::DeviceChoice,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { input, output, width, height, device }: Options) -> Result<()> {
    let (width, height) = (width.get().into(), height.get().into());
    let (image, width, height) = match input {
        Some(path) => read_grey(&path).with_context(|| format!("cannot read {}", path.display()))?,
        None => (test_card(width, height), width, height),
    };
    let device = device.open()?;
    let edges = common::launch_and_check(
        &device,
        image.len(),
        |edges| sobel::launch(&device, &image, width, height, edges),
        |edges| sobel(&image, width, height, edges),
        |_, launched, plain| launched == plain,
    )?;
    image::save_buffer(&output, &edges, width as u32, height as u32, ExtendedColorType::L8)
        .with_context(|| format!("cannot write {}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}

/// The pixels, width and height, the way up that a viewer shows them.
fn read_grey(path: &Path) -> Result<(Vec<u8>, usize, usize)> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let (width, height) = (image.width() as usize, image.height() as usize);
    Ok((image.into_luma8().into_raw(), width, height))
}
