//! The examples, run as a user runs them. Each checks its own result, and fails if that is wrong.

use crate::harness::devices;
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use std::path::{Path, PathBuf};
use std::{env, process::Command, sync::LazyLock};
use tempfile::TempDir;

#[path = "../../examples/common/mod.rs"]
mod common;

/// Runs an example in `folder`, and gives what it printed, or else its last line of errors.
fn run(folder: &TempDir, command_line: &str) -> Result<String, String> {
    static EXAMPLES: LazyLock<PathBuf> = LazyLock::new(|| {
        // Cargo has already built them, unless it was asked for just this test. With no Cargo, they have been packed.
        let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
        let build = ["build", "--quiet", "--workspace", "--examples", "--profile", profile];
        assert!(env::var_os("CARGO").is_none_or(|cargo| Command::new(cargo).args(build).status().unwrap().success()));
        env::current_exe().unwrap().parent().unwrap().with_file_name("examples")
    });
    let mut words = command_line.split(' ');
    let output = Command::new(EXAMPLES.join(words.next().unwrap())).args(words).current_dir(folder).output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    if output.status.success() { Ok(printed) } else { Err(errors.lines().last().unwrap_or_default().into()) }
}

/// A test for each example, with its options and the size of the picture that it writes.
macro_rules! examples {
    ($($name:ident $options:literal $(=> $picture:expr)?;)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            passes_on_every_device(stringify!($name), $options, None$(.or(Some($picture)))?);
        })*
    };
}

// Where it may, each size leaves the last register, block or band partly empty.
examples! {
    black_scholes "--options 199";
    conjugate_gradient "--size 9" => (9, 9);
    fft "--size 8" => (8, 8);
    heat "--size 9 --walks 2" => (9, 9);
    hello "--size 4099";
    mandelbrot "--width 67 --height 31" => (67, 31);
    mandelbulb "--size 11" => (11, 11);
    matrix_product "--size 19";
    mix "--samples 1001";
    n_body "--bodies 131 --steps 2 --size 40" => (40, 40);
    newton "--size 21" => (21, 21);
    reduce "--size 601";
    sobel "--width 131 --height 70" => (131, 70);
    stencil "--size 199";
    streams "--size 203 --rounds 2";
}

fn passes_on_every_device(name: &str, options: &str, picture: Option<(u32, u32)>) {
    for device in devices().iter().map(|device| device.name()) {
        let folder = TempDir::new().unwrap();
        let printed = run(&folder, &format!("{name} {options} --device {device}"));
        let has_passed = |text: &String| text.contains(device) && text.contains("same answer");
        assert!(printed.as_ref().is_ok_and(has_passed), "on {device}: {printed:?}");
        if let Some(size) = picture {
            let picture = image::open(folder.path().join(name).with_extension("png")).unwrap().into_rgb8();
            assert_eq!(picture.dimensions(), size, "on {device}");
            assert!(picture.pixels().any(|pixel| *pixel != picture[(0, 0)]), "it is blank on {device}");
        }
    }
}

#[test]
fn each_is_tested_and_in_the_readme_and_has_help() {
    let (folder, readme) = (TempDir::new().unwrap(), include_str!("../../README.md"));
    for entry in std::fs::read_dir("examples").unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name != "common" {
            assert!(NAMES.contains(&name) && readme.contains(&format!("| `{name}")), "{name}");
            assert!(run(&folder, &format!("{name} --help")).unwrap().contains("--device"), "{name}");
        }
    }
}

#[test]
fn a_wrong_element_fails_each_shared_check() {
    let mut squares: Vec<usize> = (0..5000).map(|at| at * at).collect();
    let outcomes = |squares: &[usize]| {
        let launch = |out: &mut [usize]| {
            out.copy_from_slice(squares);
            Ok(())
        };
        let plain = |out: &mut [usize]| (0..5000).for_each(|at| out[at] = at * at);
        let both = common::launch_and_check("launch", 5000, launch, plain, |_, a, b| a == b).map(drop);
        [both, common::check(squares, |at| at * at), common::check_sample(squares, |at| at * at)]
    };
    outcomes(&squares).into_iter().for_each(Result::unwrap);
    squares[4999] = 7;
    for outcome in outcomes(&squares) {
        assert!(outcome.unwrap_err().to_string().starts_with("element 4999 is 7, but 24990001"));
    }
}

#[test]
fn an_option_that_will_not_do_gets_one_clear_line() {
    let folder = TempDir::new().unwrap();
    for (command_line, start) in [
        ("newton --size 0", "error: invalid value '0' for '--size <SIZE>': 0 is not in 1..=8192"),
        ("heat --device tpu", "error: invalid value 'tpu' for '--device <DEVICE>' [possible values: cpu, "),
        ("stencil --radius 3", "error: unexpected argument '--radius'"),
        ("fft --size 12", "error: --size must be a power of two, and 12 is not"),
        ("newton absent/out.png --size 1 --device check", "error: cannot write absent/out.png: "),
    ] {
        let error = run(&folder, command_line).unwrap_err();
        assert!(error.starts_with(start), "{command_line}: {error}");
    }
}

#[test]
fn hello_prints_from_its_kernels() {
    let printed = run(&TempDir::new().unwrap(), "hello --size 3 --device cpu").unwrap();
    assert!(printed.contains("a loop over 3 elements") && printed.contains("thread 0 of block 1"), "{printed}");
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
