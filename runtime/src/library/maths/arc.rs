//! `asin`, `acos`, `atan` and `atan2`. Each reflects its angle into the range of a polynomial.

use super::coefficients::{ASIN, ATAN};
use super::tools::{flip_sign, multiply_add, odd_series, of_width, polynomial};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn asin(self) -> T {
        let (is_small, angle) = arcsine_or_half_arccosine(self.abs());
        let complement = quarter_turns_less(T::ONE, angle + angle);
        with_sign_of(if is_small { angle } else { complement }, self)
    }

    pub fn acos(self) -> T {
        let (is_small, angle) = arcsine_or_half_arccosine(self.abs());
        let large_turns = if self < T::ZERO { T::ONE + T::ONE } else { T::ZERO };
        let (turns, angle) = if is_small { (T::ONE, angle) } else { (large_turns, -(angle + angle)) };
        quarter_turns_less(turns, flip_sign(angle, self.to_bits()))
    }

    pub fn atan(self) -> T {
        let x = self.abs();
        let (is_steep, inverse) = (x > T::ONE, x.recip());
        let angle = odd_series(if is_steep { inverse } else { x }, ATAN);
        let complement = quarter_turns_less(T::ONE, angle);
        with_sign_of(if is_steep { complement } else { angle }, self)
    }

    pub fn atan2(self, x: T) -> T {
        let (rise, run) = (self.abs(), x.abs());
        let is_steep = run < rise;
        let (less, greater) = if is_steep { (run, rise) } else { (rise, run) };
        let mut ratio = less / greater;
        if ratio.is_nan() {
            cold();
            // Two zeros are level, and two infinities are diagonal.
            ratio = if rise == run { rise.min(T::ONE) } else { ratio };
        }
        let angle = odd_series(ratio, ATAN);
        let level_turns = if x.is_sign_negative() { T::ONE + T::ONE } else { T::ZERO };
        let (turns, angle) = if is_steep { (T::ONE, angle) } else { (level_turns, -angle) };
        with_sign_of(quarter_turns_less(turns, flip_sign(angle, x.to_bits())), self)
    }
}

/// Whether a positive `x` is at most a half, with `asin x` if so, and else half of `acos x`.
#[library]
fn arcsine_or_half_arccosine<T: Float>(x: T) -> (bool, T) {
    let (is_small, haversine) = (x <= T::HALF, multiply_add(x, -T::HALF, T::HALF));
    let (small, large) = ((x, x * x), (haversine.sqrt(), haversine));
    let (sine, square) = if is_small { small } else { large };
    (is_small, multiply_add(polynomial(square, ASIN), sine * square, sine))
}

/// `turns * π/2 - angle`, for up to two turns.
#[library]
fn quarter_turns_less<T: Float>(turns: T, angle: T) -> T {
    let rounded_off = of_width::<T>(-4.371139e-8, 6.123233995736766e-17);
    multiply_add(turns, T::FRAC_PI_2, multiply_add(turns, rounded_off, -angle))
}
