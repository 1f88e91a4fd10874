//! CUDA's vector types: a `short4` is four 16-bit samples, and its operators work on all of them.

use lanecast::prelude::*;

/// Adds two sounds, the first at half its amplitude and the second divided by `quieter`.
#[kernel]
pub fn mix(a: &[short4], b: &[short4], quieter: i16, out: &mut [short4]) {
    for i in parallel(0..out.len()) {
        out[i] = a[i] / 2 + b[i] / quieter;
    }
}

/// The samples of a loud sine wave.
pub fn tone(samples_per_cycle: f64, len: usize) -> Vec<i16> {
    (0..len).map(|at| (30_000.0 * (std::f64::consts::TAU * at as f64 / samples_per_cycle).sin()) as i16).collect()
}

/// `len` vectors that hold `samples`, and then silence.
pub fn in_fours(samples: &[i16], len: usize) -> Vec<short4> {
    let sample = |at: usize| samples.get(at).copied().unwrap_or(0);
    (0..len).map(|i| short4::new(sample(4 * i), sample(4 * i + 1), sample(4 * i + 2), sample(4 * i + 3))).collect()
}
