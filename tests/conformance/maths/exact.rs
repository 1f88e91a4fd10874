//! The functions of floats that have just one right answer, and code that is generic over `Float`.

use super::{anywhere, may_be_flushed, special};
use crate::harness::{Unaligned, devices, noise};
use lanecast::prelude::*;
use std::num::FpCategory;

const SOME: [f32; 5] = [-0.0, 1.5, -7.0, f32::INFINITY, f32::NAN];

fn arguments<T: Float>() -> Vec<T> {
    let subnormal = (0..50).map(|i| T::MIN_POSITIVE * T::from_f64(4.0 * super::fraction(i)));
    special().into_iter().chain(subnormal).chain((0..200).map(anywhere)).collect()
}

#[kernel]
fn remainder<T: Float>(a: &[T], b: &[T], out: &mut [T]) {
    for i in parallel(0..out.len()) {
        out[i] = a[i] % b[i];
    }
}

fn check_remainder<T: Float>() {
    let all = arguments::<T>();
    let pick = |seed: usize| all[noise(seed) as usize % all.len()];
    let special = special().into_iter().flat_map(|a| special().into_iter().map(move |b| (a, b)));
    let (a, b): (Vec<T>, Vec<T>) = special.step_by(3).chain((0..100).map(|i| (pick(2 * i), pick(2 * i + 1)))).unzip();
    for device in devices() {
        let mut out = vec![T::ZERO; a.len()];
        remainder::launch(device, &a, &b, &mut out).unwrap();
        for ((&a, &b), y) in a.iter().zip(&b).zip(out) {
            let is_right = format!("{y:?}") == format!("{:?}", a % b);
            assert!(is_right || may_be_flushed(device, &[a, b, a % b]), "{device:?}: {a:?} % {b:?} gives {y:?}");
        }
    }
}

#[test]
fn remainder_is_exact() {
    check_remainder::<f32>();
    check_remainder::<f64>();
}

#[test]
fn neighbours_and_categories() {
    #[kernel]
    fn inspect<T: Float>(x: &[T], neighbours: &mut [[T; 2]], categories: &mut [[u8; 3]]) {
        for i in parallel(0..x.len()) {
            neighbours[i] = [x[i].next_up(), x[i].next_down()];
            let category = match x[i].classify() {
                FpCategory::Nan => 0,
                FpCategory::Infinite => 1,
                FpCategory::Zero => 2,
                FpCategory::Subnormal => 3,
                FpCategory::Normal => 4,
            };
            categories[i] = [category, x[i].is_normal() as u8, x[i].is_subnormal() as u8];
        }
    }
    fn of<T: Float>() {
        let x = arguments::<T>();
        let (mut neighbours, mut categories) =
            (Unaligned::filled(x.len(), [T::ZERO; 2]), Unaligned::filled(x.len(), [9; 3]));
        agree!(inspect(&x) => neighbours, categories);
    }
    of::<f32>();
    of::<f64>();
}

lanewise! {
    #[allow(deprecated)]
    fn positive_difference(a: f32 = |i| SOME[i % 5], b: f32 = |i| SOME[i / 5 % 5]) -> f32 {
        a.abs_sub(b)
    }
}

#[test]
fn generic_code_has_constants_conversions_and_paths() {
    #[kernel]
    fn mix<T: Float>(gain: T, x: &[T], out: &mut [[T; 6]]) -> T {
        for i in parallel(0..out.len()) {
            let mut sum = T::from_usize(i) * T::from_f64(0.1) + T::from_i32(-3);
            sum += T::sqrt(x[i].abs()) * gain;
            sum /= T::PI;
            let through = T::from_f32(x[i].to_f32()) + T::from_u32(x[i].to_u32()) - T::from_i64(x[i].to_i64());
            let limited = Float::min(-x[i], T::ONE).max(T::default());
            out[i] = [sum, through, limited, x[i].to_degrees(), x[i].to_radians(), rsqrt(x[i].abs())];
        }
        let greatest = x.iter().copied().max_by(T::total_cmp).unwrap();
        greatest.midpoint(x.iter().sum()) + parallel(0..x.len()).map(|i| x[i] * T::EPSILON).sum::<T>()
    }
    fn of<T: Float>() {
        let x = Unaligned::from_fn(70, |i| T::from_f64(1000.0 * super::fraction(i) - 500.0));
        let mut out = Unaligned::filled(70, [T::ZERO; 6]);
        agree!(mix(T::E, &*x) => out);
    }
    of::<f32>();
    of::<f64>();
}

/// Nothing promises these, but programs count on them.
#[test]
fn whole_results_are_whole() {
    #[kernel]
    fn whole<T: Float>(powers_of_ten: &[T], out: &mut [[T; 6]]) {
        for i in parallel(0..out.len()) {
            let (n, two) = (T::from_usize(i), T::from_f64(2.0));
            let (sine, cosine) = (n * T::PI).sin_cos();
            out[i] = [
                powers_of_ten[i].log10(),
                n.exp2().log2(),
                two.powf(n).log2(),
                (n * n * n).cbrt(),
                n * cosine.abs(),
                n + sine.round(),
            ];
        }
    }
    fn of<T: Float>() {
        let powers_of_ten: Vec<_> = (0..=10).map(|n| T::from_i64(10i64.pow(n))).collect();
        for device in devices() {
            let mut out = [[T::NAN; 6]; 11];
            whole::launch(device, &powers_of_ten, &mut out).unwrap();
            assert_eq!(out, std::array::from_fn(|n| [T::from_usize(n); 6]), "{device:?}");
        }
    }
    of::<f32>();
    of::<f64>();
}

#[test]
fn fast_math_folds_no_reduction_away() {
    #[kernel(fast_math)]
    fn identities(x: &[f32], out: &mut [[f32; 4]]) {
        for i in parallel(0..out.len()) {
            let x = x[i];
            out[i] =
                [x.exp().ln(), (x + 6.0 * std::f32::consts::TAU).tan().atan(), x.powf(3.0).cbrt(), x.exp_m1().ln_1p()];
        }
    }
    let x: Vec<f32> = (1..30).map(|i| i as f32 / 20.0).collect();
    for device in devices() {
        let mut out = vec![[0.0; 4]; x.len()];
        identities::launch(device, &x, &mut out).unwrap();
        for (x, same) in x.iter().zip(out) {
            // Adding the turns rounds `x` to a multiple of 2⁻¹⁸.
            assert!(same.iter().all(|y| (x - y).abs() < 1e-5), "{device:?}: {x} gives {same:?}");
        }
    }
}
