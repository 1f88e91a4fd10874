//! Each element loops over data that all of them share.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Star {
    x: f32,
    y: f32,
    mass: f32,
}

/// The pull of all the stars on each point of a plane.
#[kernel]
fn gravity(stars: &[Star], x: &[f32], y: &[f32], ax: &mut [f32], ay: &mut [f32]) {
    for i in parallel(0..x.len()) {
        let (mut sum_x, mut sum_y) = (0.0, 0.0);
        for star in stars {
            let (dx, dy) = (star.x - x[i], star.y - y[i]);
            let squared = dx * dx + dy * dy + 0.01;
            let pull = star.mass / (squared * squared.sqrt());
            sum_x += dx * pull;
            sum_y += dy * pull;
        }
        ax[i] = sum_x;
        ay[i] = sum_y;
    }
}

/// A filter with a finite impulse response. The signal is long enough for the last output.
#[kernel]
fn fir(taps: &[f32], signal: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut sum = 0.0;
        for k in 0..taps.len() {
            sum += taps[k] * signal[i + k];
        }
        out[i] = sum;
    }
}

/// The product of two matrices in row-major order. `a` has `inner` columns, and `b` has as many rows.
#[kernel]
fn matmul(a: &[f32], b: &[f32], inner: usize, columns: usize, product: &mut [f32]) {
    for i in parallel(0..product.len()) {
        let (row, column) = (i / columns, i % columns);
        product[i] = (0..inner).map(|k| a[row * inner + k] * b[k * columns + column]).sum();
    }
}

/// A dense matrix times a vector.
#[kernel]
fn matvec(vector: &[f32], matrix: &[f32], out: &mut [f32]) {
    for (out, row) in parallel(out.iter_mut().zip(matrix.chunks_exact(vector.len()))) {
        *out = row.iter().zip(vector).map(|(a, b)| a * b).sum();
    }
}

/// The number of the centre that is nearest to each point, as in k-means.
#[kernel]
fn nearest(centres: &[float2], points: &[float2], labels: &mut [u32]) {
    for i in parallel(0..points.len()) {
        let (mut best, mut least) = (0, f32::INFINITY);
        for (k, &centre) in centres.iter().enumerate() {
            let gap = points[i] - centre;
            if gap.dot(gap) < least {
                (best, least) = (k, gap.dot(gap));
            }
        }
        labels[i] = best as u32;
    }
}

races! {
    gravity(stars, x, y, ax, ay) = |dice, len| {
        let stars = dice.array(64, |dice| {
            let [x, y, mass] = [(); 3].map(|()| dice.float(0.0..1.0));
            Star { x, y, mass }
        });
        let (x, y) = (dice.floats(len, 0.0..1.0), dice.floats(len, 0.0..1.0));
        problem(len, (stars, x, y, output::<f32>(len), output::<f32>(len))).peers_within(5e-4)
    };
    fir(taps, signal, out) = |dice, len| {
        let (taps, signal) = (dice.floats(31, -1.0..1.0), dice.floats(len + 30, -1.0..1.0));
        problem(len, (taps, signal, output::<f32>(len))).peers_within(1e-5).operations(2 * 31)
    };
    matmul(a, b, inner, columns, product) = |dice, len| {
        let (rows, inner, columns) = (len / 96, 50, 96);
        let (a, b) = (dice.floats(rows * inner, -1.0..1.0), dice.floats(inner * columns, -1.0..1.0));
        let len = rows * columns;
        problem(len, (a, b, inner, columns, output::<f32>(len))).peers_within(1e-5).operations(2 * inner)
    };
    matvec(vector, matrix, out) = |dice, len| {
        let (vector, matrix) = (dice.floats(200, -1.0..1.0), dice.floats(200 * len, -1.0..1.0));
        problem(len, (vector, matrix, output::<f32>(len))).peers_within(1e-4).operations(400)
    };
    nearest(centres, points, labels) = |dice, len| {
        let mut points = |len| dice.array(len, |dice| float2::new(dice.float(0.0..1.0), dice.float(0.0..1.0)));
        problem(len, (points(24), points(len), output::<u32>(len))).peers_may_miss(1e-3)
    };
}
