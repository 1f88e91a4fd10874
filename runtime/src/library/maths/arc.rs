//! `asin`, `acos`, `atan` and `atan2`. Each reflects its angle into the range of a polynomial.

use super::coefficients::{ACOS, ASIN, ATAN};
use super::tools::{at_least, at_most, least_safe, literal, multiply_add, odd_series, polynomial};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn asin(self) -> T {
        let (is_small, angle) = arcsine_or_half_arccosine(self.abs());
        let complement = multiply_add(angle, literal(-2.0), T::FRAC_PI_2);
        with_sign_of(if is_small { angle } else { complement }, self)
    }

    pub fn acos(self) -> T {
        let x = self.abs();
        let angle = if T::BITS == 32 {
            (T::ONE - x).sqrt() * polynomial(x, ACOS)
        } else {
            let (is_small, angle) = arcsine_or_half_arccosine(x);
            if is_small { T::FRAC_PI_2 - angle } else { angle + angle }
        };
        if self < T::ZERO { T::PI - angle } else { angle }
    }

    pub fn atan(self) -> T {
        let x = self.abs();
        let (is_past_half, above, below) = fold(at_most(x, T::ONE), at_least(x, T::ONE));
        with_sign_of(unfold(x > T::ONE, is_past_half, above / below), self)
    }

    pub fn atan2(self, x: T) -> T {
        let (rise, run) = (self.abs(), x.abs());
        let is_steep = run < rise;
        let (less, greater) = if is_steep { (run, rise) } else { (rise, run) };
        let (mut is_past_half, above, below) = fold(less, greater);
        let mut ratio = above / below;
        // The sum of two great `f64`s overflows, and a GPU may flush the difference of two small ones.
        let is_in_range = (below >= least_safe::<T>()) & (below < T::INFINITY);
        let is_usual = if T::BITS == 64 { is_in_range } else { !ratio.is_nan() };
        if !is_usual {
            cold();
            // Two zeros are level, and two infinities are diagonal.
            let is_level = greater == T::ZERO && less == greater;
            let slope = if is_level {
                T::ZERO
            } else if less == greater {
                T::ONE
            } else {
                less / greater
            };
            let (is_past, above, below) = fold(slope, T::ONE);
            (is_past_half, ratio) = (is_past, above / below);
        }
        let angle = unfold(is_steep, is_past_half, ratio);
        with_sign_of(if x.is_sign_negative() { T::PI - angle } else { angle }, self)
    }
}

/// Whether a positive `x` is at most a half, with `asin x` if so, and else half of `acos x`.
#[library]
fn arcsine_or_half_arccosine<T: Float>(x: T) -> (bool, T) {
    let haversine = multiply_add(x, -T::HALF, T::HALF);
    let (sine, square) = (at_most(haversine.sqrt(), x), at_most(x * x, haversine));
    (x <= T::HALF, multiply_add(polynomial(square, ASIN), sine * square, sine))
}

/// The slope `less / greater` as a fraction in the polynomial's range, and whether that took an eighth of a turn away.
#[library]
fn fold<T: Float>(less: T, greater: T) -> (bool, T, T) {
    let is_past_half = T::BITS == 64 && greater < less + less;
    if is_past_half { (true, less - greater, less + greater) } else { (false, less, greater) }
}

/// The angle of a slope that [`fold`] gave, which was upside down if it `is_steep`.
#[library]
fn unfold<T: Float>(is_steep: bool, is_past_half: bool, slope: T) -> T {
    let angle = odd_series(slope, ATAN);
    let angle = if is_past_half { angle + T::FRAC_PI_4 } else { angle };
    if is_steep { T::FRAC_PI_2 - angle } else { angle }
}
