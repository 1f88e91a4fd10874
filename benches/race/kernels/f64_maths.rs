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

races! {
    haversine(latitudes, longitudes, latitude, longitude, distances) = |dice, len| {
        let (latitudes, longitudes) = (dice.doubles(len, -1.2..1.2), dice.doubles(len, -2.0..2.0));
        problem(len, (latitudes, longitudes, 0.9_f64, 0.1_f64, output::<f64>(len))).within(1e-10)
    };
    morse(lengths, depth, stiffness, rest, energies, forces) = |dice, len| {
        let lengths = dice.doubles(len, 0.5..4.0);
        problem(len, (lengths, 4.7_f64, 1.9_f64, 0.74_f64, output::<f64>(len), output::<f64>(len))).within(1e-13)
    };
}
