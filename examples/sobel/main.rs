//! Finds the edges in a picture. The kernel is in `kernel.rs`.

#[path = "../common/mod.rs"]
mod common;
mod kernel;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageFormat, ImageReader};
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
        "launch",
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
    let reader = ImageReader::open(path)?.with_guessed_format()?;
    ensure!(reader.format() != Some(ImageFormat::Jpeg) || is_whole_jpeg(&std::fs::read(path)?), "it is cut short");
    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let (width, height) = (image.width() as usize, image.height() as usize);
    Ok((image.into_luma8().into_raw(), width, height))
}

/// Whether the end marker is there. The decoder would make up the rest of a JPEG that lacks it.
fn is_whole_jpeg(file: &[u8]) -> bool {
    let mut rest = file.get(2..).unwrap_or_default();
    // The headers are skipped, since a thumbnail among them has an end marker of its own.
    while let &[0xff, 0xc0..=0xd9 | 0xdb..=0xfe, high, low, ..] = rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|marker| marker == [0xff, 0xd9])
}
