//! Transcendental functions of `f32`.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;
use std::f32::consts::TAU;

#[path = "../../../examples/black_scholes/kernel.rs"]
#[expect(dead_code, reason = "the example has its own inputs")]
mod finance;
use finance::black_scholes;

/// Turns pairs of uniform random numbers into pairs of normal ones.
#[kernel]
fn box_muller(u: &[f32], v: &[f32], x: &mut [f32], y: &mut [f32]) {
    for i in parallel(0..x.len()) {
        let radius = (-2.0 * u[i].ln()).sqrt();
        let angle = TAU * v[i];
        x[i] = radius * angle.cos();
        y[i] = radius * angle.sin();
    }
}

#[device]
fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// CIE's L* of an sRGB image, whose channels are in separate planes.
#[kernel]
fn lightness(red: &[f32], green: &[f32], blue: &[f32], out: &mut [f32]) {
    for (i, out) in parallel(out.iter_mut().enumerate()) {
        let [r, g, b] = [red[i], green[i], blue[i]].map(srgb_to_linear);
        let luminance = 0.2126 * r + 0.7152 * g + 0.0722 * b;
        *out = if luminance > 0.008856 { 116.0 * luminance.cbrt() - 16.0 } else { 903.3 * luminance };
    }
}

/// Turns each row of scores into probabilities.
#[kernel]
fn softmax(scores: &[f32], classes: usize, out: &mut [f32]) {
    for row in parallel(0..scores.len() / classes) {
        let first = row * classes;
        let mut greatest = f32::NEG_INFINITY;
        for k in 0..classes {
            greatest = greatest.max(scores[first + k]);
        }
        let mut total = 0.0;
        for k in 0..classes {
            out[first + k] = (scores[first + k] - greatest).exp();
            total += out[first + k];
        }
        for k in 0..classes {
            out[first + k] /= total;
        }
    }
}

races! {
    black_scholes(spot, strike, years, rate, volatility, price) = |dice, len| {
        let [spot, strike, years] = [20.0..120.0, 20.0..120.0, 0.25..5.0].map(|range| dice.floats(len, range));
        // A price is the difference of terms as large as the spot and the strike, so the error is a few ULP of those.
        problem(len, (spot, strike, years, 0.02_f32, 0.3_f32, output::<f32>(len))).within(6e-5)
    };
    box_muller(u, v, x, y) = |dice, len| {
        let (u, v) = (dice.floats(len, 1e-6..1.0), dice.floats(len, 0.0..1.0));
        problem(len, (u, v, output::<f32>(len), output::<f32>(len))).within(4e-6).peers_within(1e-4)
    };
    lightness(red, green, blue, out) = |dice, len| {
        let [red, green, blue] = [(); 3].map(|()| dice.floats(len, 0.0..1.0));
        // A few ULP of 116.
        problem(len, (red, green, blue, output::<f32>(len))).within(6e-5).peers_within(2e-4)
    };
    softmax(scores, classes, out) = |dice, len| {
        let len = len.next_multiple_of(100);
        problem(len, (dice.floats(len, -5.0..5.0), 100_usize, output::<f32>(len))).within(1e-6)
    };
}
