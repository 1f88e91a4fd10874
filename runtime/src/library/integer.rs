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

    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    /// It finds one bit of the root in each round.
    pub fn checked_isqrt(self) -> Option<T> {
        let (mut left, mut root) = (self, T::ZERO);
        for digit in (0..T::BITS / 2).rev() {
            let square = T::ONE << (2 * digit);
            let fits = left >= root + square;
            left = if fits { left - (root + square) } else { left };
            root = if fits { (root >> 1) + square } else { root >> 1 };
        }
        (self >= T::ZERO).then_some(root)
    }

    pub fn isqrt(self) -> T {
        self.checked_isqrt().expect("argument of integer square root cannot be negative")
    }

    pub fn checked_ilog2(self) -> Option<u32> {
        (self > T::ZERO).then_some(T::BITS - 1 - self.leading_zeros())
    }

    pub fn checked_ilog(self, base: T) -> Option<u32> {
        ((self > T::ZERO) & (base > T::ONE)).then(|| {
            let (limit, mut power, mut log) = (self / base, T::ONE, 0);
            while power <= limit {
                (power, log) = (power * base, log + 1);
            }
            log
        })
    }

    pub fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(cast!(10))
    }

    pub fn ilog2(self) -> u32 {
        logarithm(self.checked_ilog2())
    }

    pub fn ilog10(self) -> u32 {
        logarithm(self.checked_ilog10())
    }

    pub fn ilog(self, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        logarithm(self.checked_ilog(base))
    }

    pub fn rotate_left(self, amount: u32) -> T {
        let bits: T::Unsigned = cast!(self);
        cast!((bits << amount) | (bits >> amount.wrapping_neg()))
    }

    pub fn rotate_right(self, amount: u32) -> T {
        self.rotate_left(amount.wrapping_neg())
    }
}

#[library]
fn logarithm(checked: Option<u32>) -> u32 {
    checked.expect("argument of integer logarithm must be positive")
}

#[library(scalar)]
impl<T: Integer + Signed> T {
    pub fn is_positive(self) -> bool {
        self > T::ZERO
    }

    pub fn is_negative(self) -> bool {
        self < T::ZERO
    }

    pub fn cast_unsigned(self) -> T::Unsigned {
        cast!(self)
    }

    pub fn wrapping_abs(self) -> T {
        self.abs()
    }

    pub fn unsigned_abs(self) -> T::Unsigned {
        cast!(self.abs())
    }
}

#[library(scalar)]
impl<T: Unsigned> T {
    pub fn div_ceil(self, divisor: T) -> T {
        self / divisor + if self % divisor == T::ZERO { T::ZERO } else { T::ONE }
    }

    pub fn next_multiple_of(self, divisor: T) -> T {
        let remainder = self % divisor;
        if remainder == T::ZERO { self } else { self + (divisor - remainder) }
    }

    pub fn next_power_of_two(self) -> T {
        if self <= T::ONE { T::ONE } else { (T::MAX >> (self - T::ONE).leading_zeros()) + T::ONE }
    }

    pub fn is_multiple_of(self, divisor: T) -> bool {
        if divisor == T::ZERO { self == T::ZERO } else { self % divisor == T::ZERO }
    }

    pub fn is_power_of_two(self) -> bool {
        self ^ (self - T::ONE) > self - T::ONE
    }
}
