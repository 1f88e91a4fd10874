//! The price of an Asian option, from paths made by a generator of the program's own.

use crate::harness::devices;
use lanecast::prelude::*;
use std::f64::consts::TAU;

#[device]
struct Normals {
    state: u64,
    spare: Option<f64>,
}

#[device]
impl Normals {
    fn uniform(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((z ^ (z >> 31)) >> 11) + 1) as f64 / (1u64 << 53) as f64
    }
}

#[device]
impl Iterator for Normals {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.spare.take().or_else(|| {
            let radius = (-2.0 * self.uniform().ln()).sqrt();
            let (sin, cos) = (TAU * self.uniform()).sin_cos();
            self.spare = Some(radius * sin);
            Some(radius * cos)
        })
    }
}

#[device]
struct Market {
    spot: f64,
    rate: f64,
    volatility: f64,
}

#[kernel]
fn asian_call(market: &Market, strike: f64, months: usize, paths: u32) -> f64 {
    let &Market { spot, rate, volatility } = market;
    let dt = 1.0 / 12.0;
    let payoff = |path: u32| {
        let shocks = Normals { state: u64::from(path) << 32, spare: None }.take(months);
        let prices = shocks.scan(spot, |price, z| {
            *price *= ((rate - volatility.powi(2) / 2.0) * dt + volatility * f64::sqrt(dt) * z).exp();
            Some(*price)
        });
        (prices.sum::<f64>() / months as f64 - strike).max(0.0)
    };
    (-rate * months as f64 * dt).exp() * parallel(0..paths).map(payoff).sum::<f64>() / f64::from(paths)
}

#[test]
fn prices() {
    let market = Market { spot: 100.0, rate: 0.03, volatility: 0.2 };
    let plain = asian_call(&market, 100.0, 12, 300);
    assert!((4.0..8.0).contains(&plain), "{plain}");
    for device in devices() {
        // Each of a path's twelve prices may be a few ULP further out than the last.
        let launched = asian_call::launch(device, &market, 100.0, 12, 300).unwrap();
        assert!((launched - plain).abs() < 100.0 * 12.0 * 8.0 * f64::EPSILON, "{device:?}: {launched}, not {plain}");
    }
}
