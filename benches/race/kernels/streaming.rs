//! Little work on each element, so that memory is the limit.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in parallel(0..y.len()) {
        y[i] += a * x[i];
    }
}

#[kernel]
fn triad(scale: f64, b: &[f64], c: &[f64], a: &mut [f64]) {
    for i in parallel(0..a.len()) {
        a[i] = b[i] + scale * c[i];
    }
}

races! {
    saxpy(a, x, y) = |dice, len| {
        let (x, y) = (dice.floats(len, -1.0..1.0), dice.floats(len, -1.0..1.0));
        problem(len, (2.5_f32, x, updated(y))).peers_within(1e-6).operations(2)
    };
    triad(scale, b, c, a) = |dice, len| {
        let (b, c) = (dice.doubles(len, -1.0..1.0), dice.doubles(len, -1.0..1.0));
        problem(len, (3.1_f64, b, c, output::<f64>(len))).peers_within(2e-15)
    };
}
