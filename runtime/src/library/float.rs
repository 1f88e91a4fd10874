//! The methods of floats that give exactly what std's do.

use super::maths::tools::{fraction_mask, is_below_as_signed, of_width};
use super::number::{cold, power, with_sign_of};
use crate::__private::{Float, Number};
use lanecast_macros::library;
use std::num::FpCategory;

#[library(std)]
enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

#[library(scalar)]
impl<T: Float> T {
    pub fn sqrt(self) -> T {
        lanewise!(Unary(Sqrt), self)
    }

    pub fn floor(self) -> T {
        lanewise!(Unary(Floor), self)
    }

    pub fn ceil(self) -> T {
        lanewise!(Unary(Ceil), self)
    }

    pub fn trunc(self) -> T {
        lanewise!(Unary(Trunc), self)
    }

    pub fn round_ties_even(self) -> T {
        lanewise!(Unary(RoundEven), self)
    }

    pub fn round(self) -> T {
        // Adding a whole half would carry the value just below a half up to one.
        (self + with_sign_of(T::NEARLY_HALF, self)).trunc()
    }

    pub fn fract(self) -> T {
        self - self.trunc()
    }

    pub fn recip(self) -> T {
        T::ONE / self
    }

    pub fn mul_add(self, factor: T, addend: T) -> T {
        lanewise!(MulAdd(Required), self, factor, addend)
    }

    pub fn powi(self, exponent: i32) -> T {
        let magnitude = power(self, exponent.unsigned_abs());
        if exponent < 0 { magnitude.recip() } else { magnitude }
    }

    pub fn copysign(self, sign: T) -> T {
        with_sign_of(self.abs(), sign)
    }

    pub fn abs_sub(self, other: T) -> T {
        if self <= other { T::ZERO } else { self - other }
    }

    pub fn to_degrees(self) -> T {
        self * of_width::<T>(const { 1f32.to_degrees() }, const { 1f64.to_degrees() })
    }

    pub fn to_radians(self) -> T {
        self * of_width::<T>(const { 1f32.to_radians() }, const { 1f64.to_radians() })
    }

    pub fn next_up(self) -> T {
        let (bits, one) = (self.to_bits(), T::Unsigned::ONE);
        let next = if self.is_sign_negative() { bits - one } else { bits + one };
        let next: T = bitcast!(if bits << 1 == T::Unsigned::ZERO { one } else { next });
        if self < T::INFINITY { next } else { self }
    }

    pub fn next_down(self) -> T {
        -(-self).next_up()
    }

    /// It tests the bits, since a GPU may compare a subnormal as zero.
    pub fn classify(self) -> FpCategory {
        match self.abs().to_bits() {
            bits if bits == T::Unsigned::ZERO => FpCategory::Zero,
            _ if self.is_subnormal() => FpCategory::Subnormal,
            _ if self.is_normal() => FpCategory::Normal,
            _ if self.is_nan() => FpCategory::Nan,
            _ => FpCategory::Infinite,
        }
    }

    pub fn is_normal(self) -> bool {
        let least = T::MIN_POSITIVE.to_bits();
        self.abs().to_bits() - least < T::INFINITY.to_bits() - least
    }

    pub fn is_subnormal(self) -> bool {
        self.abs().to_bits() - T::Unsigned::ONE < fraction_mask::<T>()
    }

    pub fn is_nan(self) -> bool {
        self != self
    }

    pub fn is_infinite(self) -> bool {
        self.abs() == T::INFINITY
    }

    pub fn is_finite(self) -> bool {
        self.abs() < T::INFINITY
    }

    pub fn is_sign_negative(self) -> bool {
        is_below_as_signed::<T>(self.to_bits(), T::Unsigned::ZERO)
    }

    pub fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    pub fn to_bits(self) -> T::Unsigned {
        bitcast!(self)
    }

    pub fn from_bits(bits: T::Unsigned) -> T {
        bitcast!(bits)
    }
}

/// `dividend % divisor`. It takes away the divisor times a power of two, which is exact, until too little is left.
#[library]
pub(super) fn remainder<T: Float>(dividend: T, divisor: T) -> T {
    let (mut left, divisor) = (dividend.abs(), divisor.abs());
    if !(left.is_finite() & (divisor > T::ZERO)) {
        left = T::NAN;
    }
    // A subnormal's bits, taken as a number, are the same digits with a normal exponent.
    let normal: T = if divisor < T::MIN_POSITIVE { cast!(divisor.to_bits()) } else { divisor };
    let fraction = fraction_mask::<T>();
    while left >= divisor.max(T::MIN_POSITIVE) {
        let multiple: T = bitcast!((left.to_bits() & !fraction) | (normal.to_bits() & fraction));
        left = left - if multiple > left { multiple * T::HALF } else { multiple };
    }
    if left >= divisor {
        cold();
        left = bitcast!(lanewise!(Binary(Rem), left.to_bits(), divisor.to_bits()));
    }
    with_sign_of(left, dividend)
}
