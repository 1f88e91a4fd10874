//! The quicker forms that a function takes where the device or the kernel allows, and what they must keep.

use super::{anywhere, fraction, may_be_flushed, special};
use crate::harness::{cpus, devices};
use lanecast::prelude::*;

#[test]
fn exponentials_and_logarithms_have_no_branch_on_avx512() {
    #[kernel]
    fn softened<T: Float>(x: &[T], out: &mut [T]) {
        for i in parallel(0..out.len()) {
            out[i] = (T::ONE + x[i].exp()).ln() + x[i].exp2().log2();
        }
    }
    for device in cpus().filter(|device| device.name() == "cpu:avx512") {
        for explanation in [softened::explain::<f32>(device), softened::explain::<f64>(device)].map(Result::unwrap) {
            assert!(!explanation.plan().contains("cold"), "{}", explanation.plan());
            for instruction in ["vscalef", "vgetexp", "vgetmant", "vpermt2"] {
                assert!(explanation.assembly().contains(instruction), "{}", explanation.assembly());
            }
        }
    }
}

#[test]
fn a_sine_and_a_cosine_of_one_angle_share_their_work() {
    #[kernel]
    fn apart(angles: &[f32], x: &mut [f32], y: &mut [f32]) {
        for i in parallel(0..x.len()) {
            x[i] = angles[i].cos();
            y[i] = angles[i].sin();
        }
    }
    #[kernel]
    fn together(angles: &[f32], x: &mut [f32], y: &mut [f32]) {
        for i in parallel(0..x.len()) {
            (y[i], x[i]) = angles[i].sin_cos();
        }
    }
    #[kernel]
    fn alone(angles: &[f32], y: &mut [f32]) {
        for i in parallel(0..y.len()) {
            y[i] = angles[i].sin();
        }
    }
    // What a cold branch holds is indented further.
    let usual = |explanation: Result<lanecast::Explanation, _>| {
        let is_usual = |line: &&str| line.contains("muladd") && !line.starts_with("     ");
        explanation.unwrap().plan().lines().filter(is_usual).count()
    };
    for device in cpus().filter(|device| device.name() != "cpu:cranelift") {
        assert_eq!(usual(apart::explain(device)), usual(together::explain(device)));
        assert!(usual(alone::explain(device)) < usual(together::explain(device)));
    }
}

/// Code such as `(1.0 - cosine * cosine).sqrt()` relies on it.
#[test]
fn the_peak_of_a_sine_or_a_cosine_is_one() {
    #[kernel]
    fn waves<T: Float>(offsets: &[T], out: &mut [T]) {
        for i in parallel(0..out.len()) {
            out[i] = (T::FRAC_PI_2 + offsets[i]).sin().max(offsets[i].cos());
        }
    }
    fn check<T: Float>(step: f64) {
        let offsets: Vec<T> = (-5000..=5000).map(|i| T::from_f64(f64::from(i) * step)).collect();
        for device in devices() {
            let mut out = offsets.clone();
            waves::launch(device, &offsets, &mut out).unwrap();
            assert!(out[5000] == T::ONE && out.iter().all(|&wave| wave <= T::ONE), "{}", device.name());
        }
    }
    check::<f32>(f32::EPSILON.into());
    check::<f64>(1e-12);
}

#[test]
fn simple_constant_powers_are_products_and_roots() {
    const POWERS: [f64; 10] = [-2.0, -1.5, -1.0, -0.5, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0];
    #[kernel]
    fn powers(x: &[f32], out: &mut [[f32; 10]]) {
        for i in parallel(0..out.len()) {
            let of = |y: f32| x[i].powf(y);
            out[i] = [of(-2.0), of(-1.5), of(-1.0), of(-0.5), of(0.5), of(1.0), of(1.5), of(2.0), of(3.0), of(4.0)];
        }
    }
    let ordinary = (0..100).map(|seed| 8.0 * fraction(seed) as f32 - 2.0);
    let x: Vec<f32> = special().into_iter().chain((0..200).map(anywhere)).chain(ordinary).collect();
    for device in devices() {
        assert!(!powers::explain(device).unwrap().plan().contains("cold"));
        let mut out = vec![[0.0; 10]; x.len()];
        powers::launch(device, &x, &mut out).unwrap();
        for (&x, (result, y)) in
            x.iter().zip(out).flat_map(|(x, row)| row.into_iter().zip(POWERS).map(move |at| (x, at)))
        {
            let nearest = f64::from(x).powf(y) as f32;
            let slack = if nearest.is_finite() && x != 0.0 && x.is_finite() { 3 } else { 0 };
            let is_near =
                result.to_bits().abs_diff(nearest.to_bits()) <= slack || (result.is_nan() && nearest.is_nan());
            assert!(is_near || may_be_flushed(device, &[x, nearest]), "{x}^{y} on {}: {result}", device.name());
        }
    }
}

#[test]
fn a_power_of_a_constant_two_is_exp2() {
    #[kernel]
    fn by_powf(x: f64) -> f64 {
        2f64.powf(x)
    }
    #[kernel]
    fn by_exp2(x: f64) -> f64 {
        x.exp2()
    }
    for device in cpus() {
        let [powf, exp2] = [by_powf::explain(device), by_exp2::explain(device)].map(Result::unwrap);
        assert_eq!(powf.plan().lines().count(), exp2.plan().lines().count());
        assert_eq!(by_powf::launch(device, 10.0).unwrap(), 1024.0);
    }
}

#[test]
fn a_function_of_an_invariant_leaves_the_loop_with_its_cold_branch() {
    #[kernel]
    fn decay(rate: f32, steps: u32, x: &mut [f32]) {
        for i in parallel(0..x.len()) {
            for _ in 0..steps {
                x[i] *= rate.hypot(4.0);
            }
        }
    }
    for device in devices() {
        let explanation = decay::explain(device).unwrap();
        let (before, inside) = explanation.plan().split_once("loop").unwrap();
        assert!(before.contains("cold") && !inside.contains("sqrt"), "{}", explanation.plan());
        let mut x = [1.0, 2.0];
        decay::launch(device, 3.0, 2, &mut x).unwrap();
        assert_eq!(x, [25.0, 50.0]);
    }
}

#[test]
fn huge_angles_are_left_to_the_general_variant() {
    #[kernel]
    fn turn(by: f64, x: &[f64], out: &mut [f64]) {
        for i in parallel(0..out.len()) {
            out[i] = x[i].sin() * by.cos();
        }
    }
    let mut x: Vec<f64> = (0..200).map(fraction).collect();
    x[77] = 1e22;
    for device in cpus() {
        let explanation = turn::explain(device).unwrap();
        // Only the long reduction has this constant, for an infinite angle.
        let reducing = explanation.routines().iter().filter(|routine| routine.register_ir.contains("NaN"));
        assert_eq!(reducing.map(|routine| routine.is_general).collect::<Vec<_>>(), [true], "{}", device.name());
        for by in [0.5, 1e15] {
            let mut out = vec![0.0; x.len()];
            turn::launch(device, by, &x, &mut out).unwrap();
            assert!(x.iter().zip(out).all(|(x, out)| (x.sin() * by.cos() - out).abs() < 1e-15), "{}", device.name());
        }
    }
}

/// Both take floats apart and look tables up, so this compares each instruction with its definition.
#[test]
fn avx512_gives_the_checkers_bits() {
    #[kernel]
    fn each<T: Float>(x: &[T], y: &[T], out: &mut [[T; 4]]) {
        for i in parallel(0..out.len()) {
            out[i] = [x[i].exp(), x[i].exp2(), x[i].ln_1p(), x[i].powf(y[i])];
        }
    }
    fn check<T: Float>(pair: [&Device; 2]) {
        // Results that underflow bit by bit are among these.
        let exponents = (0..400).map(|seed| T::from_f64(2.0 * T::MIN_POSITIVE.to_f64().ln() * fraction(seed)));
        let x: Vec<T> = special().into_iter().chain((0..400).map(anywhere)).chain(exponents).collect();
        let y: Vec<T> = special().into_iter().cycle().skip(1).take(x.len()).collect();
        let [first, second] = pair.map(|device| {
            let mut out = vec![[T::ZERO; 4]; x.len()];
            each::launch(device, &x, &y, &mut out).unwrap();
            out.iter().map(|results| format!("{results:?}")).collect::<Vec<_>>()
        });
        (0..x.len()).for_each(|i| assert_eq!(first[i], second[i], "at {:?} and {:?}", x[i], y[i]));
    }
    let named = |name| devices().iter().find(|device| device.name() == name);
    if let (Some(checker), Some(avx512)) = (named("check"), named("cpu:avx512")) {
        check::<f32>([checker, avx512]);
        check::<f64>([checker, avx512]);
    }
}
