//! `/` and `sqrt` on so many operands that only their digests are compared, with the CPU's.
//!
//! `LANECAST_EVERY_F32=1` tries the root of every `f32`, every quotient of 16 bits, and billions of others.

use super::gpus;
use lanecast::{Error, prelude::*};

#[device]
fn scramble(number: usize) -> u32 {
    let mixed = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ (mixed >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

#[device]
fn may_be_flushed(x: f32) -> bool {
    x.to_bits() << 1 >> 24 == 0
}

/// Zero for a result that is left open.
#[device]
fn digest(i: usize, operands: [f32; 2], result: f32) -> u64 {
    let is_open = may_be_flushed(operands[0]) | may_be_flushed(operands[1]) | may_be_flushed(result) | result.is_nan();
    if is_open { 0 } else { result.to_bits() as u64 * (scramble(i) | 1) as u64 }
}

#[kernel]
fn roots(count: usize, step: u32) -> u64 {
    let root = |i: usize| {
        let x = f32::from_bits((i as u32).wrapping_mul(step));
        digest(i, [x, x], x.sqrt())
    };
    parallel(0..count).map(root).reduce(|a, b| a.wrapping_add(b)).unwrap_or(0)
}

/// A quarter of the divisors have a significand of nearly all ones, whose reciprocal is the hardest to round.
#[kernel]
fn quotients(count: usize, uniform: f32) -> u64 {
    let quotient = |i: usize| {
        let ones = if i.is_multiple_of(4) { 0x7f_fffc } else { 0 };
        let near_one = if i.is_multiple_of(8) { 0xff80_000f } else { u32::MAX };
        let (a, b) = (f32::from_bits(scramble(2 * i) & near_one), f32::from_bits(scramble(2 * i + 1) | ones));
        digest(i, [a, b], a / b) ^ digest(i, [a, a], a / 3.0) ^ digest(i, [b, b], b / uniform)
    };
    parallel(0..count).map(quotient).reduce(|a, b| a.wrapping_add(b)).unwrap_or(0)
}

#[kernel]
fn of_doubles(count: usize, uniform: f64) -> u64 {
    let double = |i: usize| f64::from_bits((scramble(2 * i) as u64) << 32 | scramble(2 * i + 1) as u64);
    let digest = |x: f64| if x.is_normal() { x.to_bits() } else { 0 };
    let both = |i: usize| {
        let (a, b) = (double(2 * i), double(2 * i + 1));
        let all = digest(a / b) ^ digest(a.abs().sqrt()) ^ digest(a / 3.0) ^ digest(b / uniform);
        if a.is_normal() & b.is_normal() { all } else { 0 }
    };
    parallel(0..count).map(both).reduce(|a, b| a.wrapping_add(b)).unwrap_or(0)
}

#[kernel]
fn small_quotients(count: usize, step: u32) -> u64 {
    let quotient = |i: usize| {
        let both = (i as u32).wrapping_mul(step);
        let (a, b) = (both as u16, ((both >> 16) as u16).max(1));
        let signed = (a as i16).wrapping_div(b as i16) as u16;
        ((a / b) as u64 + ((a % b) as u64) * 3 + (signed as u64) * 5) * scramble(i) as u64
    };
    parallel(0..count).map(quotient).reduce(|a, b| a.wrapping_add(b)).unwrap_or(0)
}

/// Compares a digest with the CPU's. `launch` is given the `usual` size, or the `thorough` one if that is asked for.
#[track_caller]
fn same_as_cpu<S: Copy>(usual: S, thorough: S, launch: impl Fn(&Device, S) -> Result<u64, Error>) {
    let size = if std::env::var_os("LANECAST_EVERY_F32").is_some() { thorough } else { usual };
    let wanted = launch(&Device::cpu().unwrap(), size).unwrap();
    assert_ne!(wanted, 0);
    for gpu in gpus() {
        assert_eq!(launch(gpu, size).unwrap(), wanted, "{gpu:?}");
    }
}

#[test]
fn square_roots_are_the_cpus() {
    same_as_cpu((1 << 20, 4099), (1 << 32, 1), |device, (count, step)| roots::launch(device, count, step));
}

#[test]
fn quotients_are_the_cpus() {
    same_as_cpu(1 << 20, 1 << 34, |device, count| quotients::launch(device, count, 0.7));
}

#[test]
fn quotients_and_roots_of_doubles_are_the_cpus() {
    same_as_cpu(1 << 16, 1 << 32, |device, count| of_doubles::launch(device, count, 0.7));
}

#[test]
fn quotients_of_16_bits_are_the_cpus() {
    same_as_cpu((1 << 20, 4099), (1 << 32, 1), |device, (count, step)| small_quotients::launch(device, count, step));
}
