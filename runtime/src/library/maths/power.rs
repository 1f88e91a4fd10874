//! `powf` and `log`, which need a logarithm with more bits than a float has.

use super::coefficients::{ATANH, LN_2};
use super::exponential::{exp_m1_near_zero, scale_anywhere};
use super::logarithm::split_anywhere;
use super::tools::{leading_bits, leading_half, literal, multiply_add, part, polynomial};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn powf(self, y: T) -> T {
        let (logarithm, high, low) = long_ln(self.abs(), y.abs() > literal::<T>(32.0));
        let exponent = (y * logarithm * T::LOG2_E).round_ties_even();
        let y_high = leading_half(y);
        let exact = multiply_add(exponent, -part::<T, 2>(LN_2, 0), y_high * high);
        let rest = multiply_add(exponent, -part::<T, 2>(LN_2, 1), multiply_add(y - y_high, high, y * low));
        let mut result = scale_anywhere(exp_m1_near_zero(exact + rest) + T::ONE, exponent);
        if !(self > T::ZERO) | exponent.is_nan() {
            cold();
            result = special_power(self, y, result);
        }
        result
    }

    pub fn log(self, base: T) -> T {
        long_ln(self, false).0 / long_ln(base, false).0
    }
}

/// `x.powf(y)` by IEEE 754's rules, given `exp(y * ln |x|)`.
#[library]
fn special_power<T: Float>(x: T, y: T, magnitude: T) -> T {
    let (is_whole, half) = (y.trunc() == y, y * T::HALF);
    let mut result = if is_whole & (half.trunc() != half) { with_sign_of(magnitude, x) } else { magnitude };
    if !is_whole & (x < T::ZERO) & x.is_finite() {
        result = T::NAN;
    }
    if (y == T::ZERO) | (x == T::ONE) | ((x == -T::ONE) & y.is_infinite()) { T::ONE } else { result }
}

/// `ln x`, and again as the sum of its leading half and the rest.
///
/// The sum is near enough to be multiplied by 32, or, if `is_finest`, by anything that leaves a finite power.
#[library]
fn long_ln<T: Float>(x: T, is_finest: bool) -> (T, T, T) {
    let (two, two_thirds) = (literal::<T>(2.0), literal::<T>(2.0 / 3.0));
    // ln(1 + f) is 2 atanh(s), where s is f / (2 + f). The remainder of the division gives the low part of s.
    let (exponent, f) = split_anywhere(x);
    let inverse = (f + two).recip();
    let (s_high, f_high) = (leading_half(f * inverse), leading_half(f));
    let remainder = multiply_add(s_high, f_high - f, multiply_add(s_high, -f_high, multiply_add(s_high, -two, f)));
    let s_low = remainder * inverse;
    let s = s_high + s_low;
    let square = s * s;
    let beyond_cube = polynomial(square, ATANH);

    // The terms of the sum, from the greatest down.
    let (first, second) = (exponent * part::<T, 2>(LN_2, 0), s_high * two);
    let mut third = s * square * multiply_add(square, beyond_cube, two_thirds);
    let mut fourth = multiply_add(exponent, part(LN_2, 1), s_low * two);
    if is_finest {
        cold();
        // Most of s has an exact cube, and most of two thirds of that is exact too.
        let most = leading_bits(s, (T::FRACTION_BITS + 1) / 3);
        let cube = most * most * most;
        third = leading_half(cube * two_thirds);
        let left_of_cube = ((s_high - most) + s_low) * multiply_add(most, most + s, square);
        let left = multiply_add(third, literal(-1.5), cube) + left_of_cube;
        fourth = fourth + multiply_add(left, two_thirds, s * square * square * beyond_cube);
    }
    let sum = (first + second) + (third + fourth);
    let high = leading_half(sum);
    (sum, high, (first - high) + second + third + fourth)
}
