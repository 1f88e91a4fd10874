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

#[device]
fn lerp(from: f32, to: f32, share: f32) -> f32 {
    from + share * (to - from)
}

/// Turns an image about its centre, with bilinear sampling. A pixel that it does not cover is left as it was.
#[kernel]
fn warp(image: &[f32], width: u32, height: u32, cos: f32, sin: f32, out: &mut [f32]) {
    let (centre_x, centre_y) = (width as f32 / 2.0, height as f32 / 2.0);
    for i in parallel(0..width * height) {
        let (dx, dy) = ((i % width) as f32 - centre_x, (i / width) as f32 - centre_y);
        let (x, y) = (centre_x + cos * dx - sin * dy, centre_y + sin * dx + cos * dy);
        if x < 0.0 || y < 0.0 || x >= (width - 1) as f32 || y >= (height - 1) as f32 {
            continue;
        }
        let (left, top) = (x.floor() as u32, y.floor() as u32);
        let pixel = |x: u32, y: u32| image[(y * width + x) as usize];
        let upper = lerp(pixel(left, top), pixel(left + 1, top), x.fract());
        let lower = lerp(pixel(left, top + 1), pixel(left + 1, top + 1), x.fract());
        out[i as usize] = lerp(upper, lower, y.fract());
    }
}

/// How many of the sorted `limits` are below each value.
#[kernel]
fn search(limits: &[f32], values: &[f32], ranks: &mut [u32]) {
    for i in parallel(0..values.len()) {
        let (mut low, mut high) = (0, limits.len());
        while low < high {
            let middle = (low + high) / 2;
            if limits[middle] < values[i] {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        ranks[i] = low as u32;
    }
}

fn search_with_std(limits: &[f32], values: &[f32], ranks: &mut [u32]) {
    for (rank, value) in ranks.iter_mut().zip(values) {
        *rank = limits.partition_point(|limit| limit < value) as u32;
    }
}

races! {
    tone_curve(curve, image, out) = |dice, len| problem(len, (dice.bytes(256), dice.bytes(len), output::<u8>(len)));
    interpolate(table, positions, out) = |dice, len| {
        let table = Array::from_fn(1024, |at| (at as f32 / 100.0).sin());
        problem(len, (table, dice.floats(len, 0.0..1.0), output::<f32>(len))).peers_within(2e-6)
    };
    warp(image, width, height, cos, sin, out) = |dice, len| {
        let (width, height) = picture(len);
        let (len, (sin, cos)) = (width * height, 0.3_f32.sin_cos());
        // A fused multiplication moves a coordinate by an ULP of the width, which may also take it over the edge.
        problem(len, (dice.floats(len, 0.0..1.0), width as u32, height as u32, cos, sin, output::<f32>(len)))
            .peers_within(4e-7 * width as f64)
            .peers_may_miss(1e-4)
    };
    search(limits, values, ranks) or search_with_std = |dice, len| {
        let mut limits = dice.floats(500, 0.0..1.0);
        limits.sort_by(f32::total_cmp);
        let values = dice.floats(len, 0.0..1.0);
        problem(len, (limits, values, output::<u32>(len)))
    };
}
