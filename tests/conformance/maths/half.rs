//! `f16`, against the `half` crate.

use super::fraction;
use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;

/// Often an edge of a range, and else any bits.
fn half(seed: usize) -> f16 {
    let edges = [0, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0x7e00];
    let bits = noise(seed) as u16;
    f16::from_bits(if noise(seed) >> 62 == 0 { edges[usize::from(bits % 8)] | bits & 0x8000 } else { bits })
}

fn other(seed: usize) -> f16 {
    if seed.is_multiple_of(7) { half(seed) } else { half(seed + 9999) }
}

lanewise! {
    #[allow(clippy::op_ref)]
    fn arithmetic(a: f16 = half, b: f16 = other) -> [f16; 9] {
        let mut c = a;
        c += b; c *= &a; c -= b; c /= b; c %= a;
        [a + b, a - b, a * b, a / b, a % b, -a, &a + &b, c, a * f16::PI + f16::default()]
    }

    fn comparisons(a: f16 = half, b: f16 = other) -> [bool; 12] {
        [
            a == b, a != b, a < b, a <= b, a > b, a >= b,
            a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(), a.is_sign_negative(), a.is_sign_positive(),
        ]
    }

    fn methods(a: f16 = half, b: f16 = other, n: u8 = |i| i as u8) -> [f16; 8] {
        [
            a.min(b), a.max(b), a.clamp(f16::NEG_ONE, f16::E), a.signum(), a.copysign(b),
            f16::from(n), (n as i8).into(), f16::from_bits(a.to_bits() >> 1),
        ]
    }
}

#[test]
fn every_half_widens() {
    #[kernel]
    fn widen(halves: &[f16], singles: &mut [f32]) {
        for i in parallel(0..halves.len()) {
            singles[i] = halves[i].into();
        }
    }
    let halves: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let mut singles = Unaligned::filled(halves.len(), 0.0);
    agree!(widen(&halves) => singles);
}

#[test]
fn ties_and_their_neighbours_narrow() {
    #[kernel]
    fn narrow(wide: &[f64], out: &mut [[f16; 2]], back: &mut [f64]) {
        for i in parallel(0..wide.len()) {
            out[i] = [f16::from_f32(wide[i] as f32), f16::from_f64(wide[i])];
            back[i] = out[i][0].to_f64() + f64::from(out[i][1]);
        }
    }
    let tie = |bits: u16| f16::from_bits(bits).to_f64().midpoint(f16::from_bits(bits + 1).to_f64().min(65536.0));
    let ties = (0..0x7c00).step_by(37).chain([1, 0x3fe, 0x3ff, 0x400, 0x7bfe, 0x7bff]).map(tie);
    let near = ties.flat_map(|tie| [0.0, 1e-15, -1e-15, 1.3e-7, -1.3e-7, 3e-6].map(|off| tie * (1.0 + off)));
    let far = (0..200).map(|i| (600.0 * fraction(i) - 300.0).exp2()).chain([0.0, f64::INFINITY, f64::NAN]);
    let wide: Vec<f64> = near.chain(far).flat_map(|x| [x, -x]).collect();
    let (mut out, mut back) = (Unaligned::filled(wide.len(), [f16::ZERO; 2]), Unaligned::filled(wide.len(), 0.0));
    agree!(narrow(&wide) => out, back);
}

#[test]
fn halves_are_arguments_results_fields_and_buffers() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Sample {
        tag: u8,
        weight: f16,
    }

    #[kernel]
    fn weigh(by: f16, samples: &mut [Sample]) -> f16 {
        for i in parallel(0..samples.len()) {
            samples[i].weight *= by + f16::from(samples[i].tag);
        }
        samples[3].weight.clamp(-by, by)
    }
    let mut samples = Unaligned::from_fn(37, |i| Sample { tag: i as u8, weight: half(i) });
    agree!(weigh(f16::SQRT_2) => samples);
    assert_eq!(faults!(weigh(f16::NEG_ONE, &mut *samples)), "assertion failed: min <= max");
    for device in crate::harness::devices() {
        assert_eq!(device.upload(&[f16::E; 3]).unwrap().to_vec().unwrap(), [f16::E; 3]);
    }
}
