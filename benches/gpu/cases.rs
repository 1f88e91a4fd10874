//! What each kernel runs on, and how close its output must be.

use crate::kernels::{ROWS, THREADS, TILE, exact, fast};
use lanecast::{Error, prelude::*};
use rayon::prelude::*;

/// Every buffer is made and compared as words, whatever a kernel sees in it.
pub type Words = Buffer<u32>;

/// Takes the size, the inputs and the output.
pub type Launch = fn(&Device, usize, &[Words], &mut Words) -> Result<(), Error>;

/// Gives the inputs at a size, and what the output starts as.
type Data = fn(usize) -> (Vec<Vec<u32>>, Vec<u32>);

pub struct Case {
    pub name: &'static str,
    /// In the default mode, and with `fast_math`.
    pub launches: [Launch; 2],
    /// A length, or the side of a square.
    pub n: usize,
    /// The same for a software driver.
    pub small_n: usize,
    pub data: Data,
    /// In each mode.
    pub agreement: [Agreement; 2],
    /// If it only streams: the bytes that it reads and writes, over `n`.
    pub traffic: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Agreement {
    Exact,
    /// Floats, within 10⁻⁴ of the largest.
    Close,
    /// Counts that depend chaotically on rounding, of which one in a hundred may differ.
    Mostly,
}

impl Agreement {
    pub fn holds(self, got: &[u32], wanted: &[u32]) -> bool {
        let pairs = got.par_iter().zip_eq(wanted);
        match self {
            Self::Exact => got == wanted,
            Self::Mostly => pairs.filter(|(got, wanted)| got != wanted).count() <= wanted.len() / 100,
            Self::Close => {
                let largest = wanted.par_iter().map(|&bits| f32::from_bits(bits).abs()).reduce(|| 0.0, f32::max);
                pairs.all(|(&got, &wanted)| (f32::from_bits(got) - f32::from_bits(wanted)).abs() <= 1e-4 * largest)
            }
        }
    }
}

/// The arguments are the scalars, and then the positions of the inputs.
macro_rules! case {
    (|$n:pat_param| $kernel:ident($($scalar:expr),*; $($input:literal),*), $size:expr, $data:expr, $agreement:expr, $traffic:expr) => {
        Case {
            name: stringify!($kernel),
            launches: [case!(exact, $kernel, $n, $($scalar),*; $($input),*), case!(fast, $kernel, $n, $($scalar),*; $($input),*)],
            n: $size[0],
            small_n: $size[1],
            data: $data,
            agreement: $agreement,
            traffic: $traffic,
        }
    };
    ($mode:ident, $kernel:ident, $n:pat_param, $($scalar:expr),*; $($input:literal),*) => {
        |device, $n, _inputs, out| {
            $mode::$kernel::launch(device, $($scalar,)* $(&_inputs[$input].slice(..)?.cast()?,)* &mut out.slice_mut(..)?.cast()?)
        }
    };
}

/// `len` words from `word`, which are the same in each run and differ for each `seed`.
fn random(seed: u64, len: usize, word: impl Fn(&mut Random) -> u32 + Sync) -> Vec<u32> {
    let mut words = vec![0; len];
    words.par_chunks_mut(1 << 16).zip(0..u32::MAX).for_each(|(chunk, stream)| {
        let mut random = Random::new(seed, stream.into());
        chunk.fill_with(|| word(&mut random));
    });
    words
}

pub fn bits(seed: u64, len: usize) -> Vec<u32> {
    random(seed, len, Random::next_u32)
}

fn floats(seed: u64, len: usize) -> Vec<u32> {
    between(seed, len, 0.0, 1.0)
}

fn between(seed: u64, len: usize, least: f32, greatest: f32) -> Vec<u32> {
    random(seed, len, |random| (least + (greatest - least) * random.uniform::<f32>()).to_bits())
}

/// The length of the tables that are read or updated at random.
const TABLE: usize = 1 << 14;

fn indices(len: usize) -> Vec<u32> {
    random(0, len, |random| random.below(TABLE as u32))
}

const INTEGERS: [Agreement; 2] = [Agreement::Exact; 2];
const ARITHMETIC: [Agreement; 2] = [Agreement::Exact, Agreement::Close];
/// With transcendental functions, or sums in another order.
const ROUNDED: [Agreement; 2] = [Agreement::Close; 2];

/// How many blocks a kernel has that strides over its input.
pub fn striding_blocks(n: usize) -> usize {
    (n >> 17).clamp(1, 2048)
}

pub const CASES: [Case; 14] = [
    case!(|_| saxpy(1.7; 0), [1 << 26, 1 << 21], |n| (vec![floats(1, n)], floats(2, n)), ARITHMETIC, Some(12)),
    case!(|_| brighten(40; 0), [1 << 28, 1 << 22], |n| (vec![bits(1, n / 4)], bits(2, n / 4)), INTEGERS, Some(2)),
    case!(|_| mix(3; 0, 1), [1 << 25, 1 << 20], |n| (vec![bits(1, 2 * n), bits(2, 2 * n)], bits(3, 2 * n)), INTEGERS, Some(24)),
    case!(|_| lookup(; 0, 1), [1 << 26, 1 << 21], |n| (vec![indices(n), floats(1, TABLE)], floats(2, n)), INTEGERS, None),
    case!(|n| heat(n, 0.2; 0), [8192, 2048], |n| (vec![floats(1, n * n)], floats(2, n * n)), ARITHMETIC, None),
    case!(|n| sobel(n; 0), [16384, 2048], |n| (vec![bits(1, n * n / 4)], bits(2, n * n / 4)), INTEGERS, None),
    case!(
        |_| black_scholes(0.02, 0.3; 0, 1, 2),
        [1 << 25, 1 << 20],
        |n| (vec![between(1, n, 20.0, 120.0), between(2, n, 20.0, 120.0), between(3, n, 0.25, 5.0)], floats(4, n)),
        ROUNDED,
        None
    ),
    case!(
        |n| mandelbrot(n, 2.5 / n as f32, 256;),
        [4096, 512],
        |n| (Vec::new(), bits(1, n * n)),
        [Agreement::Exact, Agreement::Mostly],
        None
    ),
    case!(
        |n| matrix_product(Grid::covering((n, n), (TILE, TILE)), n; 0, 1),
        [2048, 256],
        |n| (vec![floats(1, n * n), floats(2, n * n)], floats(3, n * n)),
        ARITHMETIC,
        None
    ),
    case!(
        |n| transpose(Grid::new((n / TILE, n / TILE), (TILE, ROWS)), n; 0),
        [8192, 1024],
        |n| (vec![floats(1, n * n)], floats(2, n * n)),
        INTEGERS,
        None
    ),
    case!(|n| n_body(Grid::covering(n, THREADS); 0), [1 << 16, 1 << 11], |n| (vec![floats(1, 4 * n)], floats(2, 4 * n)), ARITHMETIC, None),
    case!(|n| histogram(Grid::new(striding_blocks(n), THREADS); 0), [1 << 28, 1 << 22], |n| (vec![bits(1, n / 4)], vec![0; THREADS]), INTEGERS, None),
    case!(|_| deposit(; 0, 1), [1 << 24, 1 << 20], |n| (vec![indices(n), floats(1, n)], vec![0; TABLE]), ROUNDED, None),
    case!(|_| dot(; 0, 1), [1 << 26, 1 << 22], |n| (vec![floats(1, n), floats(2, n)], vec![0]), ROUNDED, None),
];
