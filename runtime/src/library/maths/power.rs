//! `powf` and `log`, which need a logarithm with more bits than a float has.

use super::coefficients::{ATANH, LN_2};
use super::exponential::{exp_m1_near_zero, scale_anywhere};
use super::logarithm::{add_ln_less_linear, split_anywhere};
use super::tabled::tabled_power;
use super::tools::{
    fuses, has_tables, leading_bits, leading_half, literal, multiply_add, part, polynomial, round_product,
};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn powf(self, y: T) -> T {
        if is_constant(self) && self == literal::<T>(2.0) {
            return y.exp2();
        }
        if is_constant(y)
            && let Some(power) = simple_power(self, y)
        {
            return power;
        }
        let mut result = if has_tables() { tabled_power(self.abs(), y) } else { positive_power(self.abs(), y) };
        if self.is_sign_negative() | result.is_nan() {
            cold();
            result = special_power(self, y, result);
        }
        result
    }

    pub fn log(self, base: T) -> T {
        let ln = |x: T| {
            let (sum, high, low) = long_ln(split_anywhere(x), false);
            if sum.is_finite() { high + low } else { sum }
        };
        ln(self) / ln(base)
    }
}

#[library]
fn is_constant<T: Float>(x: T) -> bool {
    primitive!(Maths(IsConstant), x)
}

/// `x.powf(y)`, if a constant `y` makes that a product or a root.
#[library]
fn simple_power<T: Float>(x: T, y: T) -> Option<T> {
    // Unlike a square root, a power of -0 or of -∞ is positive.
    let root = if x == T::NEG_INFINITY { T::INFINITY } else { x.sqrt().abs() };
    match y.to_f64() {
        -2.0 => Some(x.recip() * x.recip()),
        -1.5 => Some(root.recip() / x.abs()),
        -1.0 => Some(x.recip()),
        -0.5 => Some(root.recip()),
        0.5 => Some(root),
        1.0 => Some(x),
        1.5 => Some(x.abs() * root),
        2.0 => Some(x * x),
        3.0 => Some(x * x * x),
        4.0 => Some((x * x) * (x * x)),
        _ => None,
    }
}

/// `exp(y * ln x)`
#[library]
fn positive_power<T: Float>(x: T, y: T) -> T {
    let parts = split_anywhere(x);
    let is_small = fuses() && y.abs() <= literal::<T>(4.0);
    let (logarithm, high, low) = if is_small { short_ln(parts) } else { long_ln(parts, y.abs() > literal::<T>(32.0)) };
    let exponent = round_product(y * logarithm, T::LOG2_E);
    let reduced = if fuses() {
        let exact = multiply_add(y, high, exponent.0 * -part::<T, 2>(LN_2, 0));
        multiply_add(exponent.0, -part::<T, 2>(LN_2, 1), multiply_add(y, low, exact))
    } else {
        let y_high = leading_half(y);
        let exact = multiply_add(exponent.0, -part::<T, 2>(LN_2, 0), y_high * high);
        exact + multiply_add(exponent.0, -part::<T, 2>(LN_2, 1), multiply_add(y - y_high, high, y * low))
    };
    scale_anywhere(exp_m1_near_zero(reduced) + T::ONE, exponent)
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

/// So much of `x` that a multiply-add does not round its product with another such.
#[library]
fn factor<T: Float>(x: T) -> T {
    if fuses() { x } else { leading_half(x) }
}

/// As [`long_ln`], where the device fuses. The sum is near enough to be multiplied by 4.
#[library]
fn short_ln<T: Float>((exponent, f): (T, T)) -> (T, T, T) {
    let doublings = exponent * part::<T, 2>(LN_2, 0);
    let high = doublings + f;
    let rounded_off = multiply_add(exponent, part(LN_2, 1), (doublings - high) + f);
    (multiply_add(exponent, T::LN_2, add_ln_less_linear(f, f)), high, add_ln_less_linear(rounded_off, f))
}

/// The logarithm of `(1 + f) * 2^exponent`, and again as the sum of a [`factor`] and the rest.
///
/// The sum is near enough to be multiplied by 32, or, if `is_finest`, by anything that leaves a finite power.
#[library]
fn long_ln<T: Float>((exponent, f): (T, T), is_finest: bool) -> (T, T, T) {
    let (two, two_thirds) = (literal::<T>(2.0), literal::<T>(2.0 / 3.0));
    // ln(1 + f) is 2 atanh(s), where s is f / (2 + f). The remainder of the division gives the low part of s.
    let inverse = (f + two).recip();
    let (s_high, f_high) = (factor(f * inverse), factor(f));
    let most = multiply_add(s_high, -f_high, multiply_add(s_high, -two, f));
    let s_low = inverse * if fuses() { most } else { multiply_add(s_high, f_high - f, most) };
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
    let high = factor(sum);
    (sum, high, (first - high) + second + third + fourth)
}
