//! Code that drivers have been seen to miscompile, or to which WGSL gives another meaning than Rust does.

use super::gpus;
use lanecast::{Error, prelude::*};

#[kernel]
fn tempting_algebra(input: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len() / 10) {
        let (x, y) = (input[2 * i], input[2 * i + 1]);
        let same = x;
        let results = [
            (x != same) as u8 as f32,
            x * 0.0,
            x + 0.0,
            x - same,
            x + -x,
            y - ((x + y) - x),
            x * y - 1.0,
            x / 3.0,
            x * 3.0 * 0.1,
            (x < y) as u8 as f32 * y,
        ];
        for k in 0..10 {
            out[10 * i + k] = results[k];
        }
    }
}

#[test]
fn floats_are_not_fused_reordered_or_assumed_finite() {
    for gpu in gpus() {
        let input = [f32::NAN, 1.0, f32::INFINITY, f32::INFINITY, 1e8, 1.0, -0.0, -2.0, 1.0001, 0.9999, 5.0, 0.2];
        let (mut got, mut wanted) = ([0.0; 60], [0.0; 60]);
        tempting_algebra::launch(gpu, &input, &mut got).unwrap();
        tempting_algebra(&input, &mut wanted);
        assert_eq!(format!("{got:?}"), format!("{wanted:?}"));
    }
}

#[kernel]
fn loose_builtins(x: &[f32], n: &[i32]) -> (f32, i32, i32, f32, i32) {
    (x[0].mul_add(x[0], -1.0), x[1] as i32, x[2] as i32, x[3].round(), n[0] % n[1])
}

#[test]
fn builtins_have_rusts_meaning() {
    for gpu in gpus() {
        let (x, n) = ([1.0 + 1.0 / 4096.0, 3e9, f32::NAN, 2.5], [-7, 3]);
        let fused = 1.0 / 2048.0 + 1.0 / 4096.0 / 4096.0;
        assert_eq!(loose_builtins::launch(gpu, &x, &n).unwrap(), (fused, i32::MAX, 0, 3.0, -1));
    }
}

#[kernel]
fn loose_functions(x: &[f32]) -> (f32, f32, f32) {
    (x[0].powf(x[1]), x[2] % x[3], x[4] * x[5])
}

#[test]
fn powers_and_remainders_are_rusts_and_a_subnormal_is_kept_or_flushed() {
    for gpu in gpus() {
        let (power, remainder, tiny) = loose_functions::launch(gpu, &[-2.0, 2.0, 1e9, 7.0, 1e-30, 1e-10]).unwrap();
        assert_eq!((power, remainder), (4.0, 6.0));
        assert!([(1e-30_f32 * 1e-10).to_bits(), 0].contains(&tiny.to_bits()), "{tiny}");
    }
}

/// Kahan's sum. A driver that does algebra finds that nothing is ever lost.
#[kernel]
fn compensated_sums<T: Float>(terms: &[T], sums: &mut [T]) {
    for i in parallel(0..sums.len()) {
        let (mut sum, mut lost) = (sums[i], T::ZERO);
        for &term in terms {
            let mended = term - lost;
            let next = sum + mended;
            lost = (next - sum) - mended;
            sum = next;
        }
        sums[i] = sum;
    }
}

#[test]
fn a_compensated_sum_keeps_what_each_addition_loses() {
    for gpu in gpus() {
        let (mut single, mut double) = ([1e8_f32], [1e17_f64]);
        compensated_sums::launch(gpu, &[1.0; 64], &mut single).unwrap();
        compensated_sums::launch(gpu, &[1.0; 64], &mut double).unwrap();
        assert_eq!((single, double), ([1e8 + 64.0], [1e17 + 64.0]));
    }
}

#[kernel]
fn on_bits(single: &[f32], double: &[f64], short: &[u16]) -> (u32, u64, u16) {
    (single[0].abs().to_bits(), double[0].abs().to_bits() >> 63, short[0].reverse_bits() ^ short[1].swap_bytes())
}

#[test]
fn magnitudes_and_swaps_move_only_bits() {
    for gpu in gpus() {
        assert_eq!(on_bits::launch(gpu, &[-f32::from_bits(5)], &[-f64::NAN], &[1, 129]).unwrap(), (5, 0, 256));
    }
}

#[kernel]
fn exp_of_doubles(x: &mut [f64]) {
    for i in parallel(0..x.len()) {
        x[i] = x[i].exp();
    }
}

#[test]
fn doubles_have_exp() {
    for gpu in gpus() {
        let mut x = [1.0];
        exp_of_doubles::launch(gpu, &mut x).unwrap();
        assert!(x[0].to_bits().abs_diff(std::f64::consts::E.to_bits()) <= 3, "{x:?}");
    }
}

/// An emulated `f64` is exact at every size, and a native one may flush.
#[kernel]
fn tiny_doubles(x: &[f64]) -> (f64, f64, f64, bool) {
    (x[0] * x[1], x[2] + x[2], x[2].sqrt(), x[2] > 0.0)
}

#[test]
fn emulated_doubles_keep_subnormals() {
    let x = [1e-300, 1e-20, 5e-324];
    for baseline in gpus().filter(|gpu| gpu.name() == "gpu:baseline") {
        assert_eq!(tiny_doubles::launch(baseline, &x).unwrap(), tiny_doubles(&x));
    }
}

#[kernel]
fn quotient(n: &[u32]) -> u32 {
    n[0] / n[1]
}

#[test]
fn a_zero_divisor_is_a_fault() {
    for gpu in gpus() {
        let error = quotient::launch(gpu, &[7, 0]).unwrap_err();
        assert!(matches!(&error, Error::Fault(fault) if fault.message == "attempt to divide by zero"), "{error}");
    }
}

/// The last load faults if the loops end early.
#[kernel]
fn churn(rounds: &[[u32; 3]], out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        let (mut state, mut count) = (1_u32, 0);
        for _ in 0..rounds[i][0] {
            for _ in 0..rounds[i][1] {
                state = state.wrapping_mul(1664525) ^ (state >> 7);
                count += 1;
            }
        }
        for _ in 0..rounds[i][2] {
            state = state.wrapping_mul(22695477) ^ (state >> 9);
        }
        out[i] = state ^ rounds[(rounds[i][0] * rounds[i][1] - count) as usize][0];
    }
}

#[test]
fn a_long_loop_is_right_or_an_error_that_says_why() {
    for gpu in gpus() {
        // In the last, no thread has 65,535 rounds, but two that run together do.
        let cases =
            [[[1, 1_000_000, 0]; 2], [[1000, 1000, 0]; 2], [[1, 1, 70_000]; 2], [[1, 40_000, 0], [0, 0, 40_000]]];
        for rounds in cases {
            let (mut got, mut wanted) = ([0; 2], [0; 2]);
            churn(&rounds, &mut wanted);
            match churn::launch(gpu, &rounds, &mut got) {
                Ok(()) => assert_eq!(got, wanted, "{rounds:?}"),
                Err(error) => assert!(error.to_string().contains("cut a loop of `churn` short"), "{error}"),
            }
        }
        let (rounds, mut got, mut wanted) = ([[3, 10_000, 30_000]], [0], [0]);
        churn::launch(gpu, &rounds, &mut got).unwrap();
        churn(&rounds, &mut wanted);
        assert_eq!(got, wanted);
    }
}
