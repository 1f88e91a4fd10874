//! The hyperbolic functions and their inverses, in forms in which nothing cancels or overflows early.

use super::coefficients::SINH;
use super::exponential::{exp_m1_near_zero, reduce, scale_anywhere, scale_less_one};
use super::logarithm::{ln_of_parts, split_anywhere, split_one_plus};
use super::tools::{at_most, literal, multiply_add, odd_series, whole};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn sinh(self) -> T {
        let x = self.abs();
        let (rising, falling) = half_exponentials(x);
        let (near_zero, beyond) = (odd_series(x, SINH), rising - falling);
        with_sign_of(if x < T::ONE { near_zero } else { beyond }, self)
    }

    pub fn cosh(self) -> T {
        let (rising, falling) = half_exponentials(self.abs());
        rising + falling
    }

    pub fn tanh(self) -> T {
        // Beyond this the result rounds to one.
        let (x, two) = (at_most(self.abs(), literal(20.0)), literal::<T>(2.0));
        let (exponent, reduced) = reduce(x * two);
        let less_one = scale_less_one(exp_m1_near_zero(reduced), exponent);
        with_sign_of(less_one / (less_one + two), self)
    }

    pub fn asinh(self) -> T {
        let x = self.abs();
        let less_one = x + x * x / (multiply_add(x, x, T::ONE).sqrt() + T::ONE);
        with_sign_of(ln_of_root_sum(x, less_one, true), self)
    }

    pub fn acosh(self) -> T {
        let excess = self - T::ONE;
        ln_of_root_sum(self, excess + multiply_add(excess, excess, excess + excess).sqrt(), self >= T::ONE)
    }

    pub fn atanh(self) -> T {
        let x = self.abs();
        with_sign_of(((x + x) / (T::ONE - x)).ln_1p() * T::HALF, self)
    }
}

/// Half of `exp(x)` and half of `exp(-x)`, for a positive `x`.
#[library]
fn half_exponentials<T: Float>(x: T) -> (T, T) {
    let (exponent, reduced) = reduce(x);
    let rising = scale_anywhere(exp_m1_near_zero(reduced) + T::ONE, whole(exponent.0 - T::ONE));
    (rising, literal::<T>(0.25) / rising)
}

/// `ln(x + sqrt(x² ± 1))`, given that sum less one. For a great `x`, whose square may overflow, the sum is `2x`.
#[library]
fn ln_of_root_sum<T: Float>(x: T, less_one: T, is_defined: bool) -> T {
    let (mut exponent, mut reduced) = split_one_plus(less_one);
    if !(is_defined & (x < literal::<T>(1e9))) {
        cold();
        (exponent, reduced) = split_anywhere(x);
        exponent = if is_defined { exponent + T::ONE } else { T::NAN };
    }
    ln_of_parts(exponent, reduced)
}
