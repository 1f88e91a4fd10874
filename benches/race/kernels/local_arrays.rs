//! Each element has an array of its own.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

/// The median of each nine samples in a row, by an insertion sort.
#[kernel]
fn median(signal: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut sorted = [0.0; 9];
        for count in 0..9 {
            let sample = signal[i + count];
            let mut at = count;
            while at > 0 && sorted[at - 1] > sample {
                sorted[at] = sorted[at - 1];
                at -= 1;
            }
            sorted[at] = sample;
        }
        out[i] = sorted[4];
    }
}

/// Evaluates a Bézier curve of eight control points, by de Casteljau's algorithm.
#[kernel]
fn bezier(controls: &[f32], times: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let t = times[i];
        let mut points = [0.0; 8];
        points.copy_from_slice(&controls[..8]);
        for level in 1..8 {
            for k in 0..8 - level {
                points[k] = (1.0 - t) * points[k] + t * points[k + 1];
            }
        }
        out[i] = points[0];
    }
}

races! {
    median(signal, out) = |dice, len| problem(len, (dice.floats(len + 8, -1.0..1.0), output::<f32>(len)));
    bezier(controls, times, out) = |dice, len| {
        let (controls, times) = (dice.floats(8, -1.0..1.0), dice.floats(len, 0.0..1.0));
        problem(len, (controls, times, output::<f32>(len))).peers_within(2e-6).operations(1 + 3 * 28)
    };
}
