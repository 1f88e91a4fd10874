//! The functions of floats, `f16`, and random numbers.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod accuracy;
mod exact;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod exhaustive;
mod forms;
mod half;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod quad;
mod random;

use crate::harness::noise;
use lanecast::Float;

/// Scattered numbers in `0.0..1.0`.
fn fraction(seed: usize) -> f64 {
    (noise(seed) >> 11) as f64 / (1u64 << 53) as f64
}

/// The values at which functions change their nature, with both signs.
fn special<T: Float>() -> Vec<T> {
    let (least, [two, three]) = (T::ZERO.next_up(), [2.0, 3.0].map(T::from_f64));
    let small = [T::ZERO, least, three * least, T::MIN_POSITIVE, T::HALF, T::ONE.next_down(), T::ONE];
    let large = [T::ONE.next_up(), two, three, T::EPSILON.recip() + T::ONE, T::MAX, T::INFINITY, T::NAN];
    small.into_iter().chain(large).flat_map(|x| [x, -x]).collect()
}

/// Any bits at all.
fn anywhere<T: Float>(seed: usize) -> T {
    match size_of::<T>() {
        4 => T::from_f32(f32::from_bits(noise(seed) as u32)),
        _ => T::from_f64(f64::from_bits(noise(seed))),
    }
}

fn may_be_flushed<T: Float>(device: &lanecast::Device, values: &[T]) -> bool {
    device.name().starts_with("gpu") && values.iter().any(|value| value.is_subnormal())
}
