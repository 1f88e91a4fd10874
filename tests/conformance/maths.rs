//! `exp`, `ln` and float `%` over their whole ranges.

use crate::harness::{devices, noise};
use lanecast::prelude::*;

/// The contract's bound, in units in the last place.
const MAX_ERROR: f64 = 3.5;

/// Std's `f64` functions, which stand for the exact values, may themselves be off by half of an `f64`'s last place.
const REFERENCE_ERROR: f64 = 0.5;

const SAMPLES: usize = 4000;

macro_rules! maths {
    ($module:ident, $float:ident, $exp_limit:literal, $reference_error:expr) => {
        mod $module {
            use super::*;

            #[kernel]
            fn exp(x: &[$float], out: &mut [$float]) {
                for i in parallel(0..out.len()) {
                    out[i] = x[i].exp();
                }
            }

            #[kernel]
            fn ln(x: &[$float], out: &mut [$float]) {
                for i in parallel(0..out.len()) {
                    out[i] = x[i].ln();
                }
            }

            #[kernel]
            fn remainder(a: &[$float], b: &[$float], out: &mut [$float]) {
                for i in parallel(0..out.len()) {
                    out[i] = a[i] % b[i];
                }
            }

            /// The special values, then floats of every magnitude, then some from each of `ranges`.
            fn inputs(ranges: &[(f64, f64)]) -> Vec<$float> {
                let least = $float::from_bits(1);
                let special =
                    [0.0, least, 3.0 * least, $float::MIN_POSITIVE, 1.0, $float::MAX, $float::INFINITY, $float::NAN];
                let mut inputs: Vec<_> = special.into_iter().flat_map(|x| [x, -x]).collect();
                inputs.extend((0..SAMPLES).map(|i| $float::from_bits(noise(i) as _)));
                for (low, high) in ranges {
                    inputs.extend(
                        (0..SAMPLES).map(|i| (low + (high - low) * (noise(i) as f64 / u64::MAX as f64)) as $float),
                    );
                }
                inputs
            }

            fn may_be_flushed(device: &Device, values: &[$float]) -> bool {
                device.name() == "gpu" && values.iter().any(|value| value.is_subnormal())
            }

            fn check(inputs: &[$float], exact: fn(f64) -> f64, launch: impl Fn(&Device, &mut [$float])) {
                for device in devices() {
                    let mut out = vec![0.0; inputs.len()];
                    launch(device, &mut out);
                    for (&x, &y) in inputs.iter().zip(&out) {
                        let exact = exact(x.into());
                        let nearest = exact as $float;
                        let is_right = if nearest.is_finite() && exact != 0.0 && exact != 1.0 {
                            let last_place = f64::from(nearest.abs().next_up() - nearest.abs());
                            (f64::from(y) - exact).abs() / last_place + $reference_error <= MAX_ERROR
                        } else {
                            y.to_bits() == nearest.to_bits() || y.is_nan() && nearest.is_nan()
                        };
                        assert!(
                            is_right || may_be_flushed(device, &[x, nearest]),
                            "{device:?}: {x:e} gives {y:e}, not {exact:e}"
                        );
                    }
                }
            }

            #[test]
            fn exp_is_within_the_bound() {
                let x = inputs(&[(-1.0, 1.0), (-$exp_limit, $exp_limit)]);
                check(&x, f64::exp, |device, out| exp::launch(device, &x, out).unwrap());
            }

            #[test]
            fn ln_is_within_the_bound() {
                let x = inputs(&[(0.5, 2.0), (0.999, 1.001), (0.0, $float::MIN_POSITIVE.into())]);
                check(&x, f64::ln, |device, out| ln::launch(device, &x, out).unwrap());
            }

            #[test]
            fn remainder_is_exact() {
                let all = inputs(&[(0.0, 4.0 * f64::from($float::MIN_POSITIVE))]);
                let pick = |seed: usize| all[noise(seed) as usize % all.len()];
                let special = (0..256).map(|i| (all[i / 16], all[i % 16]));
                let (a, b): (Vec<_>, Vec<_>) = special.chain((0..100).map(|i| (pick(2 * i), pick(2 * i + 1)))).unzip();
                for device in devices() {
                    let mut out = vec![0.0; a.len()];
                    remainder::launch(device, &a, &b, &mut out).unwrap();
                    for ((&a, &b), y) in a.iter().zip(&b).zip(out) {
                        let is_right = format!("{y:?}") == format!("{:?}", a % b);
                        assert!(
                            is_right || may_be_flushed(device, &[a, b, a % b]),
                            "{device:?}: {a:e} % {b:e} gives {y:e}"
                        );
                    }
                }
            }
        }
    };
}

maths!(of_f32, f32, 110.0, 0.0);
maths!(of_f64, f64, 760.0, REFERENCE_ERROR);
