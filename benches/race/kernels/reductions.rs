//! Kernels that return a value. The plain call follows a fixed tree, so rustc also races with a std iterator.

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

/// The index of the point that is farthest from a centre, as in seeding k-means. Of equals, it is the last.
#[kernel]
fn farthest(x: &[f32], y: &[f32], centre_x: f32, centre_y: f32) -> u32 {
    parallel(x.iter().zip(y).enumerate())
        .map(|(i, (x, y))| (i, (x - centre_x).powi(2) + (y - centre_y).powi(2)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |(i, _)| i as u32)
}

fn farthest_in_order(x: &[f32], y: &[f32], centre_x: f32, centre_y: f32) -> u32 {
    let distances = x.iter().zip(y).map(|(x, y)| (x - centre_x).powi(2) + (y - centre_y).powi(2));
    distances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(i, _)| i as u32)
}

races! {
    dot(a, b) or dot_in_order = |dice, len| {
        let (a, b) = (dice.floats(len, -1.0..1.0), dice.floats(len, -1.0..1.0));
        problem(len, (a, b)).peers_within(1e-7 * len as f64).operations(2)
    };
    squared_error(a, b) or squared_error_in_order = |dice, len| problem(len, (dice.bytes(len), dice.bytes(len)));
    farthest(x, y, centre_x, centre_y) or farthest_in_order = |dice, len| {
        problem(len, (dice.floats(len, -1.0..1.0), dice.floats(len, -1.0..1.0), 0.2_f32, -0.1_f32))
    };
}
