//! `ln`, `log2`, `log10` and `ln_1p`. Each takes out the exponent, and leaves the rest to a polynomial.

use super::coefficients::{LN, LN_OF_RATIO, LOG2, LOG10, LOG10_2};
use super::tabled::{exponent_and_significand, tabled_ln, tabled_ln_1p, tabled_log2, tabled_log10};
use super::tools::{
    fraction_mask, fuses, has_tables, is_below_as_signed, literal, multiply_add, of_width, part, polynomial, scale,
    whole,
};
use crate::__private::{Float, Number};
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn ln(self) -> T {
        if has_tables() {
            return tabled_ln(self);
        }
        let (exponent, reduced) = split_anywhere(self);
        ln_of_parts(exponent, reduced)
    }

    pub fn log2(self) -> T {
        if has_tables() {
            return tabled_log2(self);
        }
        let (exponent, reduced) = split_anywhere(self);
        if divides::<T>() {
            return multiply_add(ln_near_one(reduced), T::LOG2_E, exponent);
        }
        multiply_add(polynomial(reduced, LOG2), reduced, exponent)
    }

    pub fn log10(self) -> T {
        if has_tables() {
            return tabled_log10(self);
        }
        let (exponent, reduced) = split_anywhere(self);
        // With the constant in two parts, a power of ten gives a whole number.
        let low = exponent * part::<T, 2>(LOG10_2, 1);
        let small = match divides::<T>() {
            true => multiply_add(ln_near_one(reduced), T::LOG10_E, low),
            false => multiply_add(polynomial(reduced, LOG10), reduced, low),
        };
        multiply_add(exponent, part(LOG10_2, 0), small)
    }

    pub fn ln_1p(self) -> T {
        // Only a zero has lost its sign.
        with_sign_of(if has_tables() { tabled_ln_1p(self) } else { ln_of_one_plus(self) }, self)
    }
}

#[library]
fn ln_of_one_plus<T: Float>(x: T) -> T {
    let (mut exponent, mut reduced) = split_one_plus(x);
    if !((x > -T::ONE) & (x < literal::<T>(1e30))) {
        cold();
        (exponent, reduced) = split_anywhere(x + T::ONE);
    }
    ln_of_parts(exponent, reduced)
}

/// The logarithm of `(1 + reduced) * 2^exponent`.
#[library]
pub fn ln_of_parts<T: Float>(exponent: T, reduced: T) -> T {
    multiply_add(exponent, T::LN_2, ln_near_one(reduced))
}

/// Whether a division costs less than the terms that it saves.
#[library]
fn divides<T: Float>() -> bool {
    fuses() & (T::BITS == 64)
}

/// `ln(1 + f)`, for an `f` from [`split`].
#[library]
fn ln_near_one<T: Float>(f: T) -> T {
    if divides::<T>() { add_ln_less_linear(f, f) } else { multiply_add(polynomial(f, LN), f * f, f) }
}

/// `addend + ln(1 + f) - f`
#[library]
pub fn add_ln_less_linear<T: Float>(addend: T, f: T) -> T {
    // The logarithm is -2 atanh(s), in which -2s is f + s f.
    let s = f / (literal::<T>(-2.0) - f);
    let square = s * s;
    multiply_add(multiply_add(polynomial(square, LN_OF_RATIO), square, f), s, addend)
}

/// The exponent `e` and the `f` near zero for which a positive normal `x` is `(1 + f) * 2^e`.
#[library]
fn split<T: Float>(x: T) -> (T, T) {
    let root_half = T::FRAC_1_SQRT_2.to_bits();
    let offset = x.to_bits() - root_half;
    let near_one: T = bitcast!((offset & fraction_mask::<T>()) + root_half);
    // The exponent is in the top 32 bits, and few processors can shift or convert signed 64-bit lanes.
    let top: i32 = cast!(offset >> (T::BITS - 32));
    (cast!(top >> (T::FRACTION_BITS + 32 - T::BITS)), near_one - T::ONE)
}

/// Splits `1 + x` without rounding it first. `x` must lie between -1 and 10³⁰.
#[library]
pub fn split_one_plus<T: Float>(x: T) -> (T, T) {
    let (exponent, _) = split(x + T::ONE);
    let power = scale(T::ONE, whole(-exponent));
    (exponent, multiply_add(x, power, power - T::ONE))
}

/// Splits any `x`. If its logarithm is infinite, that is the exponent, and if it is NaN, so is one of the parts.
#[library]
pub fn split_anywhere<T: Float>(x: T) -> (T, T) {
    if has_tables() {
        let (exponent, digits) = exponent_and_significand(x);
        let is_high = digits > T::SQRT_2;
        let (exponent, near_one) = if is_high { (exponent + T::ONE, digits * T::HALF) } else { (exponent, digits) };
        return (exponent, near_one - T::ONE);
    }
    let (bits, least, infinity) = (x.to_bits(), T::MIN_POSITIVE.to_bits(), T::INFINITY.to_bits());
    let (mut exponent, mut reduced) = split(x);
    // Adding this takes infinity to the negative integers, and few processors can compare unsigned lanes.
    if is_below_as_signed::<T>(bits + least, least + least) {
        cold();
        // A subnormal is its bits times the least subnormal.
        (exponent, reduced) = split::<T>(cast!(bits));
        exponent = exponent - of_width::<T>(149.0, 1074.0);
        if bits - T::Unsigned::ONE >= least {
            exponent = if bits == infinity { T::INFINITY } else { T::NAN };
        }
        if bits << 1 == T::Unsigned::ZERO {
            exponent = T::NEG_INFINITY;
        }
    }
    (exponent, reduced)
}
