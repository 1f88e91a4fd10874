//! Floating-point maths, and a helper function that a kernel calls.

use lanecast::prelude::*;

/// Prices European call options by the Black-Scholes formula.
#[kernel]
pub fn black_scholes(spot: &[f32], strike: &[f32], years: &[f32], rate: f32, volatility: f32, price: &mut [f32]) {
    for i in parallel(0..price.len()) {
        let spread = volatility * years[i].sqrt();
        let d1 = ((spot[i] / strike[i]).ln() + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
        price[i] = spot[i] * normal(d1) - strike[i] * (-rate * years[i]).exp() * normal(d1 - spread);
    }
}

/// The standard normal distribution function, by Abramowitz and Stegun's polynomial 26.2.17.
#[device]
pub fn normal(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.2316419 * x.abs());
    let polynomial = t * (0.31938153 + t * (-0.35656378 + t * (1.7814779 + t * (-1.8212559 + t * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * x * x).exp() * polynomial;
    if x > 0.0 { 1.0 - tail } else { tail }
}

/// Options to price.
pub struct Portfolio {
    pub spot: Vec<f32>,
    pub strike: Vec<f32>,
    pub years: Vec<f32>,
}

impl Portfolio {
    /// `len` options, spread evenly over a range of prices and terms.
    pub fn sample(len: usize) -> Self {
        let spread = |least: f64, greatest: f64, step: f64| {
            (1..=len).map(|at| (least + (greatest - least) * (at as f64 * step.sqrt()).fract()) as f32).collect()
        };
        Self { spot: spread(20.0, 120.0, 2.0), strike: spread(20.0, 120.0, 3.0), years: spread(0.25, 5.0, 5.0) }
    }

    /// Whether two prices of an option are the same but for `exp` and `ln`, which a device may round differently. A price
    /// is the difference of terms as large as the spot and the strike, so the error is a few ULP of those.
    pub fn agree(&self, option: usize, a: f32, b: f32) -> bool {
        (a - b).abs() <= 4.0 * f32::EPSILON * (self.spot[option] + self.strike[option])
    }
}
