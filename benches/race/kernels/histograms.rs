//! Counting with atomics. On one thread rustc needs none, so it also races without.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[kernel]
fn count_bytes(bytes: &[u8], bins: &[AtomicU32]) {
    for i in parallel(0..bytes.len()) {
        bins[bytes[i] as usize].fetch_add(1, Relaxed);
    }
}

fn count_bytes_alone(bytes: &[u8], bins: &mut [u32]) {
    for &byte in bytes {
        bins[byte as usize] += 1;
    }
}

/// Counts samples into bins of equal width, and leaves out those that fall in none.
#[kernel]
fn bin_samples(bins: &[AtomicU32], samples: &[f32], low: f32, high: f32) {
    let scale = bins.len() as f32 / (high - low);
    for i in parallel(0..samples.len()) {
        if samples[i] >= low && samples[i] < high {
            let bin = ((samples[i] - low) * scale) as usize;
            bins[bin.min(bins.len() - 1)].fetch_add(1, Relaxed);
        }
    }
}

fn bin_samples_alone(bins: &mut [u32], samples: &[f32], low: f32, high: f32) {
    let scale = bins.len() as f32 / (high - low);
    for &sample in samples {
        if sample >= low && sample < high {
            let bin = ((sample - low) * scale) as usize;
            bins[bin.min(bins.len() - 1)] += 1;
        }
    }
}

/// Adds up the shares traded in each band of prices. The sorted `edges` part the bands, and are one fewer.
#[kernel]
fn band_volumes(edges: &[f32], prices: &[f32], shares: &[u32], bands: &[AtomicU32]) {
    for (&price, &traded) in parallel(prices.iter().zip(shares)) {
        bands[edges.partition_point(|&edge| edge <= price)].fetch_add(traded, Relaxed);
    }
}

fn band_volumes_alone(edges: &[f32], prices: &[f32], shares: &[u32], bands: &mut [u32]) {
    for (&price, &traded) in prices.iter().zip(shares) {
        bands[edges.partition_point(|&edge| edge <= price)] += traded;
    }
}

races! {
    count_bytes(bytes, bins) or count_bytes_alone = |dice, len| problem(len, (dice.bytes(len), output::<u32>(256)));
    bin_samples(bins, samples, low, high) or bin_samples_alone = |dice, len| {
        // A bell, of which the bins miss the tails.
        let samples = dice.array(len, |dice| (0..3).map(|_| dice.float(-1.0..1.0)).sum::<f32>());
        problem(len, (output::<u32>(100), samples, -2.5_f32, 2.5_f32))
    };
    band_volumes(edges, prices, shares, bands) or band_volumes_alone = |dice, len| {
        let edges = Array::from_fn(200, |at| 20.0 * 1.009_f32.powi(at as i32));
        let (prices, shares) = (dice.floats(len, 19.0..121.0), dice.array(len, |dice| 1 + dice.below(500) as u32));
        problem(len, (edges, prices, shares, output::<u32>(201)))
    };
}
