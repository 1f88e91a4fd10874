//! How the first launch, which compiles, grows with the size of a kernel.

use anyhow::{Result, ensure};
use lanecast::{Error, prelude::*};
use std::time::{Duration, Instant};

const LEN: usize = 4096;
const BLOCK: usize = 64;
/// Each kernel is compiled for at least this long, and at least three times.
const DURATION: Duration = Duration::from_millis(200);

type Launch = fn(&Device, &[f32], &mut [f32]) -> Result<(), Error>;

/// Calls `$then!` with `$arguments`, and then `$code` ten times over.
macro_rules! tenfold {
    ($then:ident!($($arguments:tt)*) { $($code:tt)* }) => {
        $then! { $($arguments)* { $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* } }
    };
}

/// A function in which `$code` changes `$x`. `$k` counts the pieces so far, so that no two are the same.
macro_rules! pieces {
    ($name:ident($x:ident, $k:ident, $i:ident, $data:ident, $out:ident) { $($code:tt)* }) => {
        #[device]
        #[allow(unused_variables, unused_mut)]
        fn $name((mut $x, mut $k): (f32, usize), $i: usize, $data: &[f32], $out: &mut [f32]) -> (f32, usize) {
            $($code)*
            ($x, $k)
        }
    };
}

/// The kernel around `$pieces`, and its [`Launch`].
macro_rules! kernel_of {
    (parallel $pieces:ident) => {{
        #[kernel]
        fn generated(data: &[f32], out: &mut [f32]) {
            for i in parallel(0..out.len()) {
                out[i] = $pieces((data[i], 0), i, data, out).0;
            }
        }
        |device, data, out| generated::launch(device, data, out)
    }};
    (serial $pieces:ident) => {{
        #[kernel]
        fn generated(data: &[f32], out: &mut [f32]) {
            $pieces((1.0, 0), 0, data, out);
        }
        |device, data, out| generated::launch(device, data, out)
    }};
    (grid $pieces:ident) => {{
        #[kernel(grid)]
        fn generated(data: &[f32], out: &mut [f32]) {
            let mut tile = shared([0.0; BLOCK]);
            let i = thread_idx().x;
            out[global_idx().x] = $pieces((data[i], 0), i, data, &mut tile).0;
        }
        |device, data, out| generated::launch(device, Grid::covering(out.len(), BLOCK), data, out)
    }};
}

/// Kernels of 10, 100 and 1,000 of each piece. The last calls the second's code ten times, to spare rustc.
macro_rules! shapes {
    (($x:ident, $k:ident, $i:ident, $data:ident, $out:ident) $($name:literal: $form:ident { $($piece:tt)* })*) => {
        [$(($name, {
            tenfold!(pieces!(ten($x, $k, $i, $data, $out)) { $($piece)* $k += 1; });
            tenfold!(tenfold!(pieces!(hundred($x, $k, $i, $data, $out))) { $($piece)* $k += 1; });
            tenfold!(pieces!(thousand($x, $k, $i, $data, $out)) { ($x, $k) = hundred(($x, $k), $i, $data, $out); });
            [kernel_of!($form ten), kernel_of!($form hundred), kernel_of!($form thousand)]
        })),*]
    };
}

const SHAPES: [(&str, [Launch; 3]); 9] = shapes! {
    (x, k, i, data, out)
    "straight code": parallel { x = x * 0.5 + k as f32; }
    "checked loads": parallel { x += data[i + k]; }
    "branches": parallel { if x > k as f32 { x = (x * 0.5).sqrt() / 3.0; } else { x += data[k]; } }
    "invariants": parallel { if x > (data.len() + k) as f32 { x += data[i + k]; } }
    "loops": parallel { while x > k as f32 + 1.0 { x *= 0.5; } x += 9.0; }
    "maths calls": parallel { x = (x * 0.001).exp(); }
    "stores": parallel { x += out[i]; if x > k as f32 { out[i] = x * 0.25; } }
    "parallel loops": serial { for j in parallel(0..out.len()) { out[j] += data[j] * k as f32; } }
    "barriers": grid { if k % 2 == 0 { out[i] = x; } else { x += out[(i + k) % BLOCK]; } sync_threads(); }
};

/// The time that a first launch takes, over that of the next.
fn compile_time(device: &str, launch: Launch) -> Result<Duration> {
    let (data, start, mut times) = (Vec::from_iter((0..2 * LEN).map(|i| (i % 7) as f32)), Instant::now(), Vec::new());
    while times.len() < 3 || start.elapsed() < DURATION {
        let device = Device::open(device)?;
        device.set_threads(1);
        let [first, second] = [(); 2].map(|()| {
            let (mut out, start) = (vec![0.0; LEN], Instant::now());
            launch(&device, &data, &mut out).map(|()| (start.elapsed(), out))
        });
        let (first, second) = (first?, second?);
        ensure!(first.1 == second.1 && first.1.iter().any(|&x| x != 0.0), "a kernel's output is wrong");
        times.push(first.0.saturating_sub(second.0));
    }
    Ok(crate::median(times))
}

pub fn run(device: &str, filter: &str) -> Result<()> {
    println!("Milliseconds of compiling in a first launch on {device}, and the growth for ten times the code");
    println!("{:16}{:>10}{:>10}{:>10}", "Pieces", 10, 100, 1000);
    for (name, launches) in SHAPES.iter().filter(|(name, _)| name.contains(filter)) {
        let [small, medium, large] =
            launches.map(|launch| compile_time(device, launch).map(|time| time.as_secs_f64() * 1e3));
        let (small, medium, large) = (small?, medium?, large?);
        println!("{name:16}{small:10.2}{medium:10.2}{large:10.1}{:8.1} ×{:6.1} ×", medium / small, large / medium);
    }
    Ok(())
}
