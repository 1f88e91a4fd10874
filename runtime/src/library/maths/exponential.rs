//! `exp`, `exp2` and `exp_m1`. Each takes out a whole power of two, and leaves the rest to a polynomial.

use super::coefficients::{EXP, EXP_M1, EXP2, LN_2};
use super::tabled::{tabled_exp, tabled_exp2};
use super::tools::{Whole, has_tables, multiply_add, of_width, part, polynomial, round, round_product, scale, whole};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn exp(self) -> T {
        if has_tables() {
            return tabled_exp(self);
        }
        let (exponent, reduced) = reduce(self);
        scale_anywhere(multiply_add(polynomial(reduced, EXP), reduced, T::ONE), exponent)
    }

    pub fn exp2(self) -> T {
        if has_tables() {
            return tabled_exp2(self);
        }
        let exponent = round(self);
        let reduced = self - exponent.0;
        scale_anywhere(multiply_add(polynomial(reduced, EXP2), reduced, T::ONE), exponent)
    }

    pub fn exp_m1(self) -> T {
        let (exponent, reduced) = reduce(self);
        let near_zero = exp_m1_near_zero(reduced);
        let mut result = scale_less_one(near_zero, exponent);
        if !is_ordinary(exponent.0) {
            cold();
            result = scale_anywhere(near_zero + T::ONE, exponent) - T::ONE;
        }
        // Only a zero has lost its sign.
        with_sign_of(result, self)
    }
}

/// The whole `n` and the `r` near zero for which `x` is `n ln 2 + r`.
#[library]
pub fn reduce<T: Float>(x: T) -> (Whole<T>, T) {
    let exponent = round_product(x, T::LOG2_E);
    (exponent, less_doublings(x, exponent.0))
}

/// `x - count * ln 2`
#[library]
pub fn less_doublings<T: Float>(x: T, count: T) -> T {
    multiply_add(count, -part::<T, 2>(LN_2, 1), multiply_add(count, -part::<T, 2>(LN_2, 0), x))
}

/// More accurate than the polynomial of `exp`, for functions that go on to add errors of their own.
#[library]
pub fn exp_m1_near_zero<T: Float>(x: T) -> T {
    multiply_add(polynomial(x, EXP_M1), x * x, x)
}

/// `(1 + near_zero) * 2^exponent - 1`, for an ordinary exponent.
#[library]
pub fn scale_less_one<T: Float>(near_zero: T, exponent: Whole<T>) -> T {
    let power = scale(T::ONE, exponent);
    multiply_add(power, near_zero, power - T::ONE)
}

/// Whether a number near one stays normal when it is scaled by `2^exponent`.
#[library]
fn is_ordinary<T: Float>(exponent: T) -> bool {
    exponent.abs() <= of_width::<T>(125.0, 1021.0)
}

/// `near_one * 2^exponent`. An exponent far out of range, or NaN, decides the result alone.
#[library]
pub fn scale_anywhere<T: Float>(near_one: T, exponent: Whole<T>) -> T {
    let mut result = scale(near_one, exponent);
    let (exponent, _) = exponent;
    if !is_ordinary(exponent) {
        cold();
        // The power of two may not be a normal float, but its halves are.
        let half = (exponent * T::HALF).floor();
        let scaled = scale(near_one, whole(half)) * scale(T::ONE, whole(exponent - half));
        let saturated = if exponent < T::ZERO { T::ZERO } else { exponent + T::INFINITY };
        result = if is_ordinary(half) { scaled } else { saturated };
    }
    result
}
