//! The methods of integers.

use super::number::power;
use crate::__private::{Integer, Signed, Unsigned};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Integer> T {
    pub fn wrapping_add(self, other: T) -> T {
        self + other
    }

    pub fn wrapping_sub(self, other: T) -> T {
        self - other
    }

    pub fn wrapping_mul(self, other: T) -> T {
        self * other
    }

    pub fn wrapping_div(self, divisor: T) -> T {
        assert!(divisor != T::ZERO, "attempt to divide by zero");
        lanewise!(Binary(Div), self, divisor)
    }

    pub fn wrapping_rem(self, divisor: T) -> T {
        assert!(divisor != T::ZERO, "attempt to calculate the remainder with a divisor of zero");
        lanewise!(Binary(Rem), self, divisor)
    }

    pub fn wrapping_neg(self) -> T {
        T::ZERO - self
    }

    pub fn wrapping_shl(self, amount: u32) -> T {
        self << amount
    }

    pub fn wrapping_shr(self, amount: u32) -> T {
        self >> amount
    }

    pub fn wrapping_pow(self, exponent: u32) -> T {
        power(self, exponent)
    }

    pub fn pow(self, exponent: u32) -> T {
        power(self, exponent)
    }

    pub fn saturating_add(self, other: T) -> T {
        lanewise!(Binary(SaturatingAdd), self, other)
    }

    pub fn saturating_sub(self, other: T) -> T {
        lanewise!(Binary(SaturatingSub), self, other)
    }

    pub fn saturating_mul(self, other: T) -> T {
        self.checked_mul(other).unwrap_or(if self ^ other < T::ZERO { T::MIN } else { T::MAX })
    }

    pub fn checked_add(self, other: T) -> Option<T> {
        if self + other == self.saturating_add(other) { Some(self + other) } else { None }
    }

    pub fn checked_sub(self, other: T) -> Option<T> {
        if self - other == self.saturating_sub(other) { Some(self - other) } else { None }
    }

    pub fn checked_mul(self, other: T) -> Option<T> {
        let (high, low) = (lanewise!(Binary(MulHigh), self, other), self * other);
        let extension = if T::IS_SIGNED { low >> (T::BITS - 1) } else { T::ZERO };
        if high == extension { Some(low) } else { None }
    }

    pub fn abs_diff(self, other: T) -> T::Unsigned {
        cast!(self.max(other) - self.min(other))
    }

    pub fn count_ones(self) -> u32 {
        cast!(lanewise!(Unary(CountOnes), self))
    }

    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    pub fn leading_zeros(self) -> u32 {
        cast!(lanewise!(Unary(LeadingZeros), self))
    }

    pub fn trailing_zeros(self) -> u32 {
        cast!(lanewise!(Unary(TrailingZeros), self))
    }

    pub fn rotate_left(self, amount: u32) -> T {
        let bits: T::Unsigned = cast!(self);
        cast!((bits << amount) | (bits >> amount.wrapping_neg()))
    }

    pub fn rotate_right(self, amount: u32) -> T {
        self.rotate_left(amount.wrapping_neg())
    }
}

#[library(scalar)]
impl<T: Integer + Signed> T {
    pub fn wrapping_abs(self) -> T {
        self.abs()
    }

    pub fn unsigned_abs(self) -> T::Unsigned {
        cast!(self.abs())
    }

    pub fn saturating_neg(self) -> T {
        T::ZERO.saturating_sub(self)
    }

    pub fn saturating_abs(self) -> T {
        self.max(self.saturating_neg())
    }
}

#[library(scalar)]
impl<T: Unsigned> T {
    pub fn div_ceil(self, divisor: T) -> T {
        self / divisor + if self % divisor == T::ZERO { T::ZERO } else { T::ONE }
    }

    pub fn is_multiple_of(self, divisor: T) -> bool {
        if divisor == T::ZERO { self == T::ZERO } else { self % divisor == T::ZERO }
    }

    pub fn is_power_of_two(self) -> bool {
        self ^ (self - T::ONE) > self - T::ONE
    }
}
