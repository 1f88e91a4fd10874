//! Mixes two sounds. The kernel is in `kernel.rs`.

#[path = "../common/mod.rs"]
mod common;
mod kernel;

use anyhow::{Context, Result, ensure};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use kernel::{in_fours, mix, tone};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Mixes two 16-bit WAV files that have the same rate and channels. The result is as long as the longer one.
#[derive(clap::Parser)]
struct Options {
    /// Is mixed in at half its amplitude [default: a tone]
    #[arg(requires = "second")]
    first: Option<PathBuf>,
    /// Is divided by --quieter [default: a tone a fifth higher]
    second: Option<PathBuf>,
    /// The sound to write
    #[arg(default_value = "mix.wav")]
    output: PathBuf,
    /// At least 2, so that the sum fits in 16 bits
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(i16).range(2..))]
    quieter: i16,
    /// The length of the tones, at 48,000 a second
    #[arg(long, default_value_t = 480_000, conflicts_with = "first")]
    samples: u32,
    #[command(flatten)]
    device: common::DeviceChoice,
}

struct Sound {
    format: WavSpec,
    samples: Vec<i16>,
}

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { first, second, output, quieter, samples, device }: Options) -> Result<()> {
    let sound = |path: Option<PathBuf>, hertz| match path {
        Some(path) => Sound::read(&path).with_context(|| format!("cannot read {}", path.display())),
        None => Ok(Sound::tone(hertz, samples as usize)),
    };
    let (first, second) = (sound(first, 440.0)?, sound(second, 660.0)?);
    ensure!(first.format == second.format, "cannot mix {} with {}", first.describe(), second.describe());

    let len = first.samples.len().max(second.samples.len());
    let [a, b] = [&first, &second].map(|sound| in_fours(&sound.samples, len.div_ceil(4)));
    let device = device.open()?;
    let mixed = common::launch_and_check(
        "launch",
        a.len(),
        |out| mix::launch(&device, &a, &b, quieter, out),
        |out| mix(&a, &b, quieter, out),
        |_, launched, plain| launched == plain,
    )?;
    let samples = mixed.iter().flat_map(|four| [four.x, four.y, four.z, four.w]).take(len).collect();
    Sound { samples, ..first }.write(&output).with_context(|| format!("cannot write {}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}

impl Sound {
    fn tone(hertz: f64, len: usize) -> Self {
        let format =
            WavSpec { channels: 1, sample_rate: 48_000, bits_per_sample: 16, sample_format: SampleFormat::Int };
        Self { format, samples: tone(f64::from(format.sample_rate) / hertz, len) }
    }

    fn read(path: &Path) -> Result<Self> {
        let reader = WavReader::open(path)?;
        let format = reader.spec();
        ensure!(format.bits_per_sample == 16, "its samples have {} bits, not 16", format.bits_per_sample);
        ensure!(format.sample_rate > 0, "its sample rate is zero");
        Ok(Self { format, samples: reader.into_samples().collect::<Result<_, _>>()? })
    }

    fn write(&self, path: &Path) -> hound::Result<()> {
        let mut writer = WavWriter::create(path, self.format)?;
        self.samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
        writer.finalize()
    }

    fn describe(&self) -> String {
        format!("{}-channel sound at {} Hz", self.format.channels, self.format.sample_rate)
    }
}
