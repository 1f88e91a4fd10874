//! The same formula on four options at once, as it is often written for CUDA.

use crate::kernel::normal;
use lanecast::prelude::*;

/// Operators work on all four lanes, and `map` takes any function of one.
#[kernel]
pub fn black_scholes_in_fours(
    spot: &[float4],
    strike: &[float4],
    years: &[float4],
    rate: f32,
    volatility: f32,
    price: &mut [float4],
) {
    for i in parallel(0..price.len()) {
        let spread = volatility * years[i].sqrt();
        let d1 = ((spot[i] / strike[i]).map(f32::ln) + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
        let discounted = strike[i] * (-rate * years[i]).map(f32::exp);
        price[i] = spot[i] * d1.map(normal) - discounted * (d1 - spread).map(normal);
    }
}

/// The last vector is filled up with ones.
pub fn in_fours(values: &[f32]) -> Vec<float4> {
    let padded = |four: &[f32]| std::array::from_fn(|lane| four.get(lane).copied().unwrap_or(1.0));
    values.chunks(4).map(padded).map(float4::from_array).collect()
}
