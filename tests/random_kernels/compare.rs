//! Each generated kernel on every device, against rustc's build of the same source, or for a grid kernel against `check`.
//!
//! `LANECAST_SEEDS=START..END` picks the kernels when this is built, and `run` goes through a long range in batches.

#[path = "../conformance/devices.rs"]
mod devices;
mod subnormals;
mod threads;

use lanecast::{Error, prelude::*};
use rayon::prelude::*;
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

/// Fields of several sizes, with padding.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Record {
    flag: bool,
    long: i64,
    shorts: [i16; 3],
    double: f64,
}

/// A float's bits, with all NaNs the same.
#[device]
fn bits(x: f64) -> u64 {
    if x.is_nan() { 1 } else { x.to_bits() }
}

/// Gives every generated kernel one signature.
macro_rules! kernel {
    (|$input:ident, $bytes:ident, $words:ident, $floats:ident, $quads:ident, $n:ident, $width:ident, $scale:ident, $out:ident, $wide:ident, $narrow:ident| $body:block) => {
        #[kernel]
        pub fn random(
            $input: &[Record], $bytes: &[u8], $words: &[u32], $floats: &[f32], $quads: &[short4], $n: usize, $width: usize, $scale: f32,
            $out: &mut [Record], $wide: &mut [u64], $narrow: &mut [u8],
        ) $body
    };
}

macro_rules! case {
    ($seed:literal, $module:ident) => {
        Case {
            seed: $seed,
            run: |device,
                  Inputs { records, bytes, words, floats, quads, width },
                  Outputs { records: out, wide, narrow, .. }| {
                let (n, width, scale) = (records.len(), *width, SCALE);
                match device {
                    Some(device) => $module::random::launch(
                        device, records, bytes, words, floats, quads, n, width, scale, out, wide, narrow,
                    ),
                    None => {
                        Ok($module::random(records, bytes, words, floats, quads, n, width, scale, out, wide, narrow))
                    }
                }
            },
            on_threads: None,
        }
    };
}

/// The same for grid kernels, with `counts` too. Unless it has warps, real threads can run it as `on_threads`.
macro_rules! grid_kernel {
    ($has_warps:literal, |$input:ident, $bytes:ident, $words:ident, $floats:ident, $quads:ident, $n:ident, $width:ident, $scale:ident, $out:ident, $wide:ident, $narrow:ident, $counts:ident| $body:block) => {
        #[kernel(grid)]
        pub fn random(
            $input: &[Record], $bytes: &[u8], $words: &[u32], $floats: &[f32], $quads: &[short4], $n: usize, $width: usize, $scale: f32,
            $out: &mut [Record], $wide: &mut [u64], $narrow: &mut [u8], $counts: &[AtomicU32],
        ) $body

        pub const ON_THREADS: Option<Thread> = if $has_warps { None } else { Some(on_threads) };

        fn on_threads(inputs: &Inputs, outputs: &mut Outputs, $counts: &[AtomicU32]) {
            use crate::threads::{block_dim, block_idx, shared, sync_threads, thread_idx};
            let Inputs { records: $input, bytes: $bytes, words: $words, floats: $floats, quads: $quads, .. } = inputs;
            let ($n, $width, $scale) = ($input.len(), inputs.width, SCALE);
            let Outputs { records: $out, wide: $wide, narrow: $narrow, .. } = outputs;
            $body
        }
    };
}

macro_rules! grid_case {
    ($seed:literal, $module:ident, $shape:expr) => {
        Case {
            seed: $seed,
            run: |device, inputs, outputs| {
                let (Inputs { records, bytes, words, floats, quads, width }, n) = (inputs, inputs.records.len());
                let Outputs { records: out, wide, narrow, counts } = outputs;
                let (device, grid) = (device.unwrap_or(&CHECK), Grid::new(n / ($shape.0 * $shape.1), $shape));
                $module::random::launch(
                    device, grid, records, bytes, words, floats, quads, n, *width, SCALE, out, wide, narrow, counts,
                )
            },
            on_threads: if let Some(thread) = $module::ON_THREADS { Some((thread, $shape)) } else { None },
        }
    };
}

const SCALE: f32 = 2.5;

static CHECK: LazyLock<Device> = LazyLock::new(|| Device::open("check").expect("every machine has it"));

/// One thread of a grid kernel, which writes only its own element of each output.
type Thread = fn(&Inputs, &mut Outputs, &[AtomicU32]);

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod generated {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

pub struct Case {
    seed: u64,
    /// Launches the kernel, or with no device gives the reference.
    run: fn(Option<&Device>, &Inputs, &mut Outputs) -> Result<(), Error>,
    /// A grid kernel as rustc built it, and the shape of its blocks.
    on_threads: Option<(Thread, (usize, usize))>,
}

pub struct Inputs {
    records: Vec<Record>,
    bytes: Vec<u8>,
    words: Vec<u32>,
    floats: Vec<f32>,
    quads: Vec<short4>,
    width: usize,
}

#[derive(Debug, PartialEq)]
pub struct Outputs {
    records: Vec<Record>,
    wide: Vec<u64>,
    narrow: Vec<u8>,
    counts: Vec<u32>,
}

impl Outputs {
    fn new(len: usize) -> Self {
        Self { records: vec![Record::default(); len], wide: vec![0; len], narrow: vec![0; len], counts: vec![0; 24] }
    }

    fn element(&self, at: usize) -> (Record, u64, u8) {
        (self.records[at], self.wide[at], self.narrow[at])
    }

    fn of_threads(thread: Thread, shape: (usize, usize), inputs: &Inputs) -> Self {
        let len = inputs.records.len();
        let mut all = Self::new(len);
        let counts: Vec<_> = all.counts.iter().copied().map(AtomicU32::new).collect();
        let run = || {
            let mut own = Self::new(len);
            thread(inputs, &mut own, &counts);
            own
        };
        let each = (0..len / (shape.0 * shape.1)).flat_map(|block| threads::run_block(block, shape, run));
        for (at, own) in each.enumerate() {
            (all.records[at], all.wide[at], all.narrow[at]) = own.element(at);
        }
        Self { counts: counts.into_iter().map(AtomicU32::into_inner).collect(), ..all }
    }

    /// How it differs from `wanted`.
    fn difference(&self, wanted: &Self) -> String {
        match (0..self.records.len()).find(|&at| self.element(at) != wanted.element(at)) {
            Some(at) => format!("element {at} is {:?}, not {:?}", self.element(at), wanted.element(at)),
            None => format!("the atomics are {:?}, not {:?}", self.counts, wanted.counts),
        }
    }
}

impl Inputs {
    fn new(seed: u64, len: usize, width: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut integer = || match random.u8(0..4) {
            0 => random.i64(..),
            1 => (1i64 << random.u32(0..64)).wrapping_sub(random.i64(0..2)),
            _ => random.i64(-4..12),
        };
        let float = |number: i64| match number.rem_euclid(37) {
            0..4 if number > 12 => [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][number as usize % 4],
            _ => (number % 100_000) as f64 / 7.0,
        };
        let numbers: Vec<[i64; 8]> = (0..len).map(|_| [(); 8].map(|()| integer())).collect();
        let each = || numbers.iter().copied();
        let record = |[a, b, c, d, e, f, ..]: [i64; 8]| Record {
            flag: a % 2 == 0,
            long: b,
            shorts: [c, d, e].map(|x| x as i16),
            double: float(f),
        };
        Self {
            records: each().map(record).collect(),
            bytes: each().map(|numbers| numbers[0] as u8).collect(),
            words: each().map(|numbers| numbers[6] as u32).collect(),
            floats: each().map(|numbers| float(numbers[7]) as f32).collect(),
            quads: each().map(|[a, _, b, _, _, c, _, d]| short4::new(a as i16, b as i16, c as i16, d as i16)).collect(),
            width,
        }
    }
}

impl Case {
    /// The outputs, or the message of the panic or fault.
    fn outcome(&self, device: Option<&Device>, inputs: &Inputs) -> Result<Outputs, String> {
        let mut outputs = Outputs::new(inputs.records.len());
        match panic::catch_unwind(AssertUnwindSafe(|| (self.run)(device, inputs, &mut outputs))) {
            Ok(Ok(())) => Ok(outputs),
            Ok(Err(Error::Fault(fault))) => Err(fault.message),
            Ok(Err(error)) => Err(format!("{BROKEN}{error}")),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Err(format!("{}{}", if device.is_some() { BROKEN } else { "" }, message.unwrap_or_default()))
            }
        }
    }

    /// Whether the plain call panics, or how a device differs from it.
    fn compare(&self, inputs: &Inputs) -> Result<bool, String> {
        let (plain, meets_subnormals) = subnormals::watch(|| self.outcome(None, inputs));
        match (&plain, self.on_threads) {
            (Err(failure), _) if failure.starts_with(BROKEN) => {
                return Err(format!("seed {}: {failure:.600}", self.seed));
            }
            (Ok(checked), Some((thread, shape))) => {
                let wanted = Outputs::of_threads(thread, shape, inputs);
                if *checked != wanted {
                    return Err(format!("seed {}, against real threads: {}", self.seed, checked.difference(&wanted)));
                }
            }
            _ => {}
        }
        for device in devices::devices() {
            let difference = match (&plain, self.outcome(Some(device), inputs)) {
                (_, launched) if launched == plain => continue,
                // A GPU may flush them, and then anything may follow.
                (_, launched)
                    if meets_subnormals
                        && device.adapter().is_some()
                        && !launched.as_ref().is_err_and(|it| it.starts_with(BROKEN)) =>
                {
                    continue;
                }
                // Only `check` is sure to get to the same iteration first.
                (Err(_), Err(other)) if device.name() != "check" && !other.starts_with(BROKEN) => continue,
                (Ok(plain), Ok(launched)) => launched.difference(plain),
                (plain, launched) => format!("{:.300?}, not {:?}", launched.err(), plain.as_ref().err()),
            };
            return Err(format!("seed {}, length {}, {device:?}: {difference}", self.seed, inputs.records.len()));
        }
        Ok(plain.is_err())
    }
}

/// Starts the message of any failure that is not the kernel's own fault.
const BROKEN: &str = "the launch failed: ";

#[test]
fn every_device_agrees_with_rustc() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let sizes = [(5, 2), (203, 67)];
    let outcomes = generated::CASES
        .par_iter()
        .flat_map_iter(|case| sizes.map(|(len, width)| case.compare(&Inputs::new(case.seed, len, width))));
    let outcomes: Vec<_> = outcomes.collect();
    panic::set_hook(report);
    let differences: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(differences.is_empty(), "in {}/kernels.rs:\n{}", env!("OUT_DIR"), differences.join("\n"));
    let panics = outcomes.iter().filter(|outcome| **outcome == Ok(true)).count();
    assert!(panics <= outcomes.len() / 3 + 2, "{panics} of {} calls panic, so little is compared", outcomes.len());
}
