//! The examples, run as a user runs them. Each compares its launch with the plain call, and fails if they differ.

use crate::harness::devices;
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use std::path::{Path, PathBuf};
use std::{env, process::Command, sync::LazyLock};
use tempfile::TempDir;

/// Runs an example in `folder`, and gives what it printed, or else its last line of errors.
fn run(folder: &TempDir, command_line: &str) -> Result<String, String> {
    static EXAMPLES: LazyLock<PathBuf> = LazyLock::new(|| {
        // Cargo has already built them, unless it was asked for just this test.
        let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
        let build = ["build", "--quiet", "--workspace", "--examples", "--profile", profile];
        assert!(Command::new(env!("CARGO")).args(build).status().unwrap().success());
        env::current_exe().unwrap().parent().unwrap().with_file_name("examples")
    });
    let mut words = command_line.split(' ');
    let output = Command::new(EXAMPLES.join(words.next().unwrap())).args(words).current_dir(folder).output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    if output.status.success() { Ok(printed) } else { Err(errors.lines().last().unwrap_or_default().into()) }
}

#[test]
fn each_agrees_with_its_plain_call_on_every_device() {
    let folder = TempDir::new().unwrap();
    let examples = [
        "mandelbrot --width 67 --height 31",
        "sobel --width 131 --height 70",
        "mix --samples 1001",
        "black_scholes --options 999",
    ];
    for (example, device) in examples.iter().flat_map(|example| devices().iter().map(move |it| (example, it.name()))) {
        let printed = run(&folder, &format!("{example} --device {device}"));
        assert!(printed.as_ref().is_ok_and(|text| text.contains("same answer")), "{example} on {device}: {printed:?}");
    }
    assert_eq!(image::image_dimensions(folder.path().join("mandelbrot.png")).unwrap(), (67, 31));
}

#[test]
fn sobel_clamps_borders_and_saturates() {
    let folder = TempDir::new().unwrap();
    let picture = image::GrayImage::from_raw(3, 2, vec![0, 10, 200, 0, 10, 10]).unwrap();
    picture.save(folder.path().join("in.png")).unwrap();
    run(&folder, "sobel in.png out.png --device check").unwrap();
    assert_eq!(image::open(folder.path().join("out.png")).unwrap().as_bytes(), [40, 255, 255, 40, 255, 255]);
}

fn write_sound(path: &Path, sample_rate: u32, bits_per_sample: u16, samples: &[i16]) {
    let format = WavSpec { channels: 1, sample_rate, bits_per_sample, sample_format: SampleFormat::Int };
    let mut writer = WavWriter::create(path, format).unwrap();
    samples.iter().for_each(|&sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
}

#[test]
fn mix_pads_the_shorter_sound_with_silence() {
    let folder = TempDir::new().unwrap();
    write_sound(&folder.path().join("a.wav"), 8000, 16, &[-32768, 7]);
    write_sound(&folder.path().join("b.wav"), 8000, 16, &[-32768, -7, 30, 60, 90]);
    run(&folder, "mix a.wav b.wav out.wav --device check").unwrap();
    let mixed = WavReader::open(folder.path().join("out.wav")).unwrap().into_samples().map(Result::unwrap);
    assert_eq!(mixed.collect::<Vec<i16>>(), [-27306, 1, 10, 20, 30]);
}

#[test]
fn a_file_that_will_not_do_gets_one_clear_line() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("cut.png"), b"\x89PNG\r\n\x1a\n\0\0").unwrap();
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(64, 64).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    std::fs::write(folder.path().join("whole.jpg"), jpeg.get_ref()).unwrap();
    std::fs::write(folder.path().join("cut.jpg"), &jpeg.get_ref()[..jpeg.get_ref().len() - 20]).unwrap();
    run(&folder, "sobel whole.jpg --device cpu").unwrap();
    for (name, rate, bits) in [("slow.wav", 8000, 16), ("fast.wav", 44_100, 16), ("deep.wav", 8000, 24)] {
        write_sound(&folder.path().join(name), rate, bits, &[1]);
    }
    for (command_line, start) in [
        ("sobel absent.png", "error: cannot read absent.png: "),
        ("sobel cut.png", "error: cannot read cut.png: "),
        ("sobel cut.jpg", "error: cannot read cut.jpg: it is cut short"),
        ("mix slow.wav cut.png", "error: cannot read cut.png: "),
        ("mix slow.wav deep.wav", "error: cannot read deep.wav: its samples have 24 bits, not 16"),
        ("mix slow.wav fast.wav", "error: cannot mix 1-channel sound at 8000 Hz with 1-channel sound at 44100 Hz"),
    ] {
        let error = run(&folder, command_line).unwrap_err();
        assert!(error.starts_with(start), "{command_line}: {error}");
    }
}
