//! Kernels that return a sum. The plain call follows a fixed tree, so rustc also races with an ordinary iterator.

use crate::problem::*;
use lanecast::prelude::*;

#[kernel]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    parallel(a.iter().zip(b)).map(|(a, b)| a * b).sum()
}

fn dot_in_order(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// How far apart two images are.
#[kernel]
fn squared_error(a: &[u8], b: &[u8]) -> u64 {
    parallel(0..a.len()).map(|i| (a[i] as i32 - b[i] as i32).pow(2) as u64).sum()
}

fn squared_error_in_order(a: &[u8], b: &[u8]) -> u64 {
    a.iter().zip(b).map(|(&a, &b)| (a as i32 - b as i32).pow(2) as u64).sum()
}

races! {
    dot(a, b) or dot_in_order = |dice, len| {
        let (a, b) = (dice.floats(len, -1.0..1.0), dice.floats(len, -1.0..1.0));
        problem(len, (a, b)).peers_within(1e-7 * len as f64).operations(2)
    };
    squared_error(a, b) or squared_error_in_order = |dice, len| problem(len, (dice.bytes(len), dice.bytes(len)));
}
