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

#[kernel]
fn transpose(matrix: &[f32], rows: usize, columns: usize, out: &mut [f32]) {
    for (row, column) in parallel((0..rows, 0..columns)) {
        out[column * rows + row] = matrix[row * columns + column];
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
    transpose(matrix, rows, columns, out) = |dice, len| {
        let (columns, rows) = picture(len);
        let len = rows * columns;
        problem(len, (dice.floats(len, -1.0..1.0), rows, columns, output::<f32>(len)))
    };
}
