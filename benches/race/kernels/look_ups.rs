//! Indices that come from the data.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[kernel]
fn tone_curve(curve: &[u8], image: &[u8], out: &mut [u8]) {
    for i in parallel(0..out.len()) {
        out[i] = curve[image[i] as usize];
    }
}

/// Reads a table of evenly spaced samples at positions from 0 to 1, along straight lines between them.
#[kernel]
fn interpolate(table: &[f32], positions: &[f32], out: &mut [f32]) {
    let last = table.len() - 1;
    for i in parallel(0..out.len()) {
        let scaled = positions[i] * last as f32;
        let cell = (scaled as usize).min(last - 1);
        let fraction = scaled - cell as f32;
        out[i] = table[cell] + fraction * (table[cell + 1] - table[cell]);
    }
}

races! {
    tone_curve(curve, image, out) = |dice, len| problem(len, (dice.bytes(256), dice.bytes(len), output::<u8>(len)));
    interpolate(table, positions, out) = |dice, len| {
        let table = Array::from_fn(1024, |at| (at as f32 / 100.0).sin());
        problem(len, (table, dice.floats(len, 0.0..1.0), output::<f32>(len))).peers_within(2e-6)
    };
}
