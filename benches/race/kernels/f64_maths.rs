//! Transcendental functions of `f64`.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

const EARTH_RADIUS: f64 = 6371.0;

/// The distance in kilometres from one place to each of many. Angles are in radians.
#[kernel]
fn haversine(latitudes: &[f64], longitudes: &[f64], latitude: f64, longitude: f64, distances: &mut [f64]) {
    for i in parallel(0..distances.len()) {
        let north = ((latitudes[i] - latitude) / 2.0).sin();
        let east = ((longitudes[i] - longitude) / 2.0).sin();
        let a = north * north + latitude.cos() * latitudes[i].cos() * east * east;
        distances[i] = 2.0 * EARTH_RADIUS * a.sqrt().atan2((1.0 - a).sqrt());
    }
}

/// The energy of a bond at each length, and the force along it, by Morse's potential.
#[kernel]
fn morse(lengths: &[f64], depth: f64, stiffness: f64, rest: f64, energies: &mut [f64], forces: &mut [f64]) {
    for i in parallel(0..lengths.len()) {
        let decay = (-stiffness * (lengths[i] - rest)).exp();
        energies[i] = depth * (1.0 - decay) * (1.0 - decay);
        forces[i] = -2.0 * depth * stiffness * decay * (1.0 - decay);
    }
}

/// What a call on the average price pays on each simulated path of a year. A path is a row of `steps` shocks.
#[kernel]
fn asian_call(shocks: &[f64], steps: usize, spot: f64, strike: f64, rate: f64, volatility: f64, payoffs: &mut [f64]) {
    let dt = 1.0 / steps as f64;
    let (drift, diffusion) = ((rate - 0.5 * volatility.powi(2)) * dt, volatility * dt.sqrt());
    for (payoff, path) in parallel(payoffs.iter_mut().zip(shocks.chunks_exact(steps))) {
        let (mut price, mut total) = (spot, 0.0);
        for shock in path {
            price *= (drift + diffusion * shock).exp();
            total += price;
        }
        *payoff = (-rate).exp() * (total / steps as f64 - strike).max(0.0);
    }
}

races! {
    haversine(latitudes, longitudes, latitude, longitude, distances) = |dice, len| {
        let (latitudes, longitudes) = (dice.doubles(len, -1.2..1.2), dice.doubles(len, -2.0..2.0));
        problem(len, (latitudes, longitudes, 0.9_f64, 0.1_f64, output::<f64>(len))).within(1e-10)
    };
    morse(lengths, depth, stiffness, rest, energies, forces) = |dice, len| {
        let lengths = dice.doubles(len, 0.5..4.0);
        problem(len, (lengths, 4.7_f64, 1.9_f64, 0.74_f64, output::<f64>(len), output::<f64>(len))).within(1e-13)
    };
    asian_call(shocks, steps, spot, strike, rate, volatility, payoffs) = |dice, len| {
        let shocks = dice.doubles(12 * len, -1.73..1.73);
        problem(len, (shocks, 12_usize, 100.0_f64, 95.0_f64, 0.02_f64, 0.3_f64, output::<f64>(len))).within(2e-12)
    };
}
