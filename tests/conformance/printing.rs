//! A launch prints what the plain call does. Each test runs itself in a child process, whose output it can read.

use crate::harness::devices;
use lanecast::Error;
use lanecast::prelude::*;
use std::process::Command;

const IS_CHILD: &str = "LANECAST_TEST_PRINTS";
/// Lies between the output of two runs, on both streams.
const DIVIDER: &str = "\n--- next ---\n";

/// The standard output and error of the plain call (`None`), and then of each device. The child gives nothing.
fn outputs(captures: bool, run: impl Fn(Option<&Device>)) -> Option<Vec<[String; 2]>> {
    if std::env::var_os(IS_CHILD).is_some() {
        for device in [None].into_iter().chain(devices().iter().map(Some)) {
            divide();
            run(device);
        }
        divide();
        return None;
    }
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([&*test, "--exact", if captures { "--show-output" } else { "--no-capture" }]).env(IS_CHILD, "1");
    let ended = child.env_remove("RUST_TEST_NOCAPTURE").output().unwrap();
    let [out, error] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(ended.status.success(), "{out}\n{error}");
    let runs = |text: &str, run: usize| text.split(DIVIDER).nth(1 + run).unwrap_or_default().to_owned();
    // The harness shows what it has captured from both streams as one.
    let step = if captures { 2 } else { 1 };
    Some((0..=devices().len()).map(|run| [&out, &error].map(|text| runs(text, step * run + step - 1))).collect())
}

fn divide() {
    print!("{DIVIDER}");
    eprint!("{DIVIDER}");
}

/// Checks that every device prints what the plain call does, and gives that.
macro_rules! prints {
    ($kernel:ident $(::<$generic:ty>)? ($($argument:expr),*)) => {{
        let run = |device: Option<&Device>| match device {
            Some(device) => _ = $kernel::launch$(::<$generic>)?(device, $($argument),*).unwrap(),
            None => _ = $kernel$(::<$generic>)?($($argument),*),
        };
        let Some(mut outputs) = outputs(false, run) else { return };
        let plain = outputs.remove(0);
        for (device, launched) in devices().iter().zip(outputs) {
            assert_eq!(launched, plain, "{device:?}");
        }
        plain
    }};
}

#[test]
fn formats_are_rusts_own() {
    const UNIT: &str = "mm";
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Hit {
        depth: Option<i8>,
        half: f16,
    }
    #[kernel]
    fn show<T: Float>(scale: T, x: &[float2]) {
        for i in parallel(0..x.len()) {
            let (point, width, r#type) = (&x[i], 7 + i, -(i as i64) << 40);
            println!("{{{i}}} {:>+width$.2} {1:e} {scale:?} {point} {0} {UNIT}{2:?}", point.x, x[i].y, '!');
            println!(
                "{type:#x} {low:*^#12b} {:.*} {:?}",
                i,
                scale,
                (i % 2 == 0, [i as u8; 2]),
                low = r#type as i16 - 1
            );
            eprintln!("{:?}", Hit { depth: (i > 0).then_some(-3), half: f16::from_f32(point.y) });
            println!();
        }
    }
    let [out, error] = prints!(show::<f64>(0.25, &[float2::new(1.0, -0.5), float2::new(f32::NAN, 1e3)]));
    assert!(out.starts_with("{0}   +1.00 -5e-1 0.25 "), "{out}");
    assert!(error.ends_with("Hit { depth: Some(-3), half: 1000.0 }\n"), "{error}");
}

#[test]
fn each_print_runs_once_in_the_plain_calls_order() {
    #[kernel]
    fn steps(columns: usize, out: &mut [u32]) {
        for step in 0..2 {
            // Without its prints, this loop would end with a gang that steps back.
            for (y, x) in parallel((0..2, 0..columns)) {
                out[y * columns + x] = x as u32;
                print!("{step}:{y},{x}");
                for _ in 0..x % 3 {
                    print!(".");
                }
                if x % 5 != 1 {
                    println!();
                }
            }
        }
        println!("last is {}", out[columns - 1]);
        let count = parallel(0..9)
            .filter(|i| {
                eprint!("{i}");
                *i > 4
            })
            .count();
        eprint!(" {count}");
    }
    let [out, error] = prints!(steps(75, &mut [0; 150]));
    assert!(out.starts_with("0:0,0\n0:0,1.0:0,2..\n") && out.ends_with("1:1,74..\nlast is 74\n"), "{out}");
    assert_eq!(error, "012345678 4");
}

#[test]
fn methods_closures_and_recursive_functions_print() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Countdown(u32);
    #[device]
    impl Countdown {
        fn run(&self, then: &impl Fn(u32)) {
            print!("{self:?} ");
            if self.0 > 0 {
                Self(self.0 - 1).run(then);
            }
            then(self.0);
        }
    }
    #[kernel]
    fn each<F: Fn(u32)>(then: F) {
        parallel(0..3).for_each(|from| Countdown(from).run(&then));
    }
    let width = 3;
    let then = || closure!(|left: u32| println!("{left:width$}"));
    let run =
        |device: Option<&Device>| device.map_or_else(|| each(*then()), |device| each::launch(device, then()).unwrap());
    let Some(outputs) = outputs(false, run) else { return };
    assert!(outputs[0][0].starts_with("Countdown(0)   0\nCountdown(1) Countdown(0)   0\n  1\n"), "{outputs:?}");
    assert!(outputs.iter().all(|output| *output == outputs[0]), "{outputs:?}");
}

#[test]
fn a_grids_threads_print() {
    #[kernel(grid)]
    fn neighbours() {
        let mut tile = shared([0; 40]);
        let thread = thread_idx().x;
        tile[thread] = 100 * block_idx().x + thread;
        print!("{thread} ");
        sync_threads();
        println!("sees {}", tile[39 - thread]);
    }
    let run = |device: Option<&Device>| device.map_or((), |it| neighbours::launch(it, Grid::new(2, 40)).unwrap());
    let Some(outputs) = outputs(false, run) else { return };
    let lines = (0..80).map(|at| format!("{} sees {}\n", at % 40, 100 * (at / 40) + 39 - at % 40));
    let expected: String = lines.collect();
    devices().iter().zip(&outputs[1..]).for_each(|(device, [out, _])| assert_eq!(*out, expected, "{device:?}"));
}

#[test]
fn tests_capture_what_is_printed_before_a_fault() {
    #[kernel]
    fn fails(out: &mut [u32]) {
        println!("start");
        for i in parallel(0..20) {
            if i == 19 {
                println!("at {i}");
            }
            out[i] = 1;
            if i == 19 {
                println!("too late");
            }
        }
    }
    let run = |device: Option<&Device>| {
        let Some(device) = device else { return };
        assert!(matches!(fails::launch(device, &mut [0; 19]), Err(Error::Fault(_))));
        assert!(matches!(fails::launch(device, &mut device.zeros(19).unwrap()), Err(Error::Fault(_))));
    };
    let Some(outputs) = outputs(true, run) else { return };
    for (device, [out, _]) in devices().iter().zip(&outputs[1..]) {
        assert_eq!(*out, "start\nat 19\n".repeat(2), "{device:?}");
    }
}

#[test]
fn a_line_says_how_much_was_dropped_at_the_cap() {
    #[kernel]
    fn flood(lines: usize) {
        for i in parallel(0..lines) {
            println!("{:?}", [i; 8]);
        }
    }
    // The interpreter would take seconds to fill the log, and the code that it would run is the same.
    let is_fast = |device: &&Device| device.name() != "check";
    let run = |device: Option<&Device>| device.filter(is_fast).map_or((), |it| flood::launch(it, 50_000).unwrap());
    let Some(outputs) = outputs(false, run) else { return };
    let kept = (4_usize << 20).div_ceil(12 + 8 + 8 * 8);
    for (device, [out, error]) in devices().iter().zip(&outputs[1..]).filter(|(device, _)| is_fast(device)) {
        let numbers: Vec<usize> = out.lines().map(|line| line[1..line.find(',').unwrap()].parse().unwrap()).collect();
        assert!(numbers.len() == kept && numbers.is_sorted_by(|a, b| a < b), "{device:?}: {}", numbers.len());
        assert_eq!(out.lines().last().unwrap(), format!("{:?}", [numbers[kept - 1]; 8]));
        let notice = format!(
            "`flood` reached the cap of 4 MiB on a launch's output, and {} prints were dropped\n",
            50_000 - kept
        );
        assert!(error.ends_with(&notice), "{device:?}: {error}");
    }
}

#[test]
fn the_log_needs_no_binding_of_its_own() {
    #[kernel]
    fn seven(a: &mut [u8], b: &mut [u8], c: &mut [u8], d: &mut [u8], e: &mut [u8], f: &mut [u8], g: &mut [u8]) {
        for i in parallel(0..a.len()) {
            println!("{}", a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i]);
        }
    }
    let [out, _] =
        prints!(seven(&mut [1, 2], &mut [1; 2], &mut [2; 2], &mut [3; 2], &mut [4; 2], &mut [5; 2], &mut [6; 2]));
    assert_eq!(out, "22\n23\n");
}

#[test]
fn what_cannot_be_shown_is_an_error() {
    #[kernel]
    fn long(rows: &[[u8; 300]]) {
        println!("{:?}", rows[0]);
    }
    refused!(long(&[[0; 300]]), "at most 256 scalars", "println!");

    #[kernel]
    fn wide(width: usize) {
        println!("{width:width$}");
    }
    faults!(wide(1 << 20));
}
