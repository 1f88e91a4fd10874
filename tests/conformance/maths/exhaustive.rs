//! Every `f32`, on the CPU. The same function of `f64`s, whose error is far smaller, stands for the exact one.

use super::accuracy::{Launch, MAX_ERROR};
use lanecast::prelude::*;

const BATCH: usize = 1 << 16;

#[kernel]
fn count_from(first: u32, singles: &mut [f32], doubles: &mut [f64]) {
    for i in parallel(0..singles.len()) {
        singles[i] = f32::from_bits(first + i as u32);
        doubles[i] = singles[i] as f64;
    }
}

/// In last places. An infinity counts as the float after the greatest.
#[kernel]
fn worst_error(results: &[f32], exact: &[f64]) -> f64 {
    const BEYOND: f64 = 2.0 * (1u128 << 127) as f64;
    let error = |i: usize| {
        let (result, exact) = ((results[i] as f64).clamp(-BEYOND, BEYOND), exact[i].clamp(-BEYOND, BEYOND));
        let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()).max(f32::MIN_POSITIVE as f64);
        let error = (result - exact).abs() / (binade * f32::EPSILON as f64);
        if result.is_nan() == exact.is_nan() { error } else { f64::INFINITY }
    };
    parallel(0..results.len()).map(error).reduce(f64::max).unwrap().max(0.0)
}

/// Checks a function of one argument.
pub fn check(name: &str, single: Launch<f32>, double: Launch<f64>) {
    let device = Device::cpu().unwrap();
    let (mut singles, mut doubles) = (vec![0.0; BATCH], vec![0.0; BATCH]);
    let (mut results, mut exact) = (singles.clone(), doubles.clone());
    let errors = (0..=u32::MAX).step_by(BATCH).map(|first| {
        count_from::launch(&device, first, &mut singles, &mut doubles).unwrap();
        single(&device, &singles, &singles, &mut results).unwrap();
        double(&device, &doubles, &doubles, &mut exact).unwrap();
        (worst_error::launch(&device, &results, &exact).unwrap(), singles[0])
    });
    let (worst, near) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("a batch");
    let report = format!("{name} f32 every: {worst:.2} ULP near {near:?}");
    println!("{report}");
    assert!(worst <= MAX_ERROR, "{report}");
}
