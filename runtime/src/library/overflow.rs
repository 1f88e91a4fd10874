//! The methods of integers that say what happens on overflow: `checked_`, `overflowing_` and `saturating_`.

use crate::__private::{Integer, Number, Signed, Unsigned};
use lanecast_macros::library;

/// An unsigned integer, with the signed one of its size.
pub trait WithSign: Unsigned {
    type Signed: Integer;
}

macro_rules! with_sign {
    ($($unsigned:ident $signed:ident;)*) => {$(
        impl WithSign for $unsigned {
            type Signed = $signed;
        }
    )*};
}

with_sign!(u8 i8; u16 i16; u32 i32; u64 i64; usize isize;);

#[library]
fn unless_overflowed<T>((value, has_overflowed): (T, bool)) -> Option<T> {
    (!has_overflowed).then_some(value)
}

/// Whether it is `MIN / -1`.
#[library]
fn quotient_overflows<T: Integer>(dividend: T, divisor: T) -> bool {
    T::IS_SIGNED & (dividend == T::MIN) & (divisor == !T::ZERO)
}

#[library]
fn can_divide<T: Integer>(dividend: T, divisor: T) -> bool {
    (divisor != T::ZERO) & !quotient_overflows(dividend, divisor)
}

#[library(scalar)]
impl<T: Integer> T {
    pub fn overflowing_add(self, other: T) -> (T, bool) {
        (self + other, (self + other < self) != (other < T::ZERO))
    }

    pub fn overflowing_sub(self, other: T) -> (T, bool) {
        (self - other, (self < self - other) != (other < T::ZERO))
    }

    pub fn overflowing_mul(self, other: T) -> (T, bool) {
        let (high, low) = (lanewise!(Binary(MulHigh), self, other), self * other);
        let extension = if T::IS_SIGNED { low >> (T::BITS - 1) } else { T::ZERO };
        (low, high != extension)
    }

    pub fn overflowing_div(self, divisor: T) -> (T, bool) {
        (self.wrapping_div(divisor), quotient_overflows(self, divisor))
    }

    pub fn overflowing_rem(self, divisor: T) -> (T, bool) {
        (self.wrapping_rem(divisor), quotient_overflows(self, divisor))
    }

    pub fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }

    pub fn overflowing_shl(self, amount: u32) -> (T, bool) {
        (self << amount, amount >= T::BITS)
    }

    pub fn overflowing_shr(self, amount: u32) -> (T, bool) {
        (self >> amount, amount >= T::BITS)
    }

    pub fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let (mut square, mut product, mut left, mut has_overflowed) = (self, T::ONE, exponent, false);
        let mut times = |a: T, b: T, is_needed: bool| {
            let (product, overflows) = a.overflowing_mul(b);
            has_overflowed |= overflows & is_needed;
            if is_needed { product } else { a }
        };
        while left != 0 {
            product = times(product, square, left & 1 == 1);
            left >>= 1;
            square = times(square, square, left != 0);
        }
        (product, has_overflowed)
    }

    pub fn checked_add(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_add(other))
    }

    pub fn checked_sub(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_sub(other))
    }

    pub fn checked_mul(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_mul(other))
    }

    pub fn checked_neg(self) -> Option<T> {
        unless_overflowed(self.overflowing_neg())
    }

    pub fn checked_shl(self, amount: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shl(amount))
    }

    pub fn checked_shr(self, amount: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shr(amount))
    }

    pub fn checked_pow(self, exponent: u32) -> Option<T> {
        unless_overflowed(self.overflowing_pow(exponent))
    }

    pub fn checked_div(self, divisor: T) -> Option<T> {
        can_divide(self, divisor).then_some(lanewise!(Binary(Div), self, divisor))
    }

    pub fn checked_rem(self, divisor: T) -> Option<T> {
        can_divide(self, divisor).then_some(lanewise!(Binary(Rem), self, divisor))
    }

    pub fn checked_div_euclid(self, divisor: T) -> Option<T> {
        can_divide(self, divisor).then(|| self.div_euclid(divisor))
    }

    pub fn checked_rem_euclid(self, divisor: T) -> Option<T> {
        can_divide(self, divisor).then(|| self.rem_euclid(divisor))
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

    pub fn saturating_div(self, divisor: T) -> T {
        unless_overflowed(self.overflowing_div(divisor)).unwrap_or(T::MAX)
    }

    pub fn saturating_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent).unwrap_or(if (self < T::ZERO) & (exponent & 1 == 1) { T::MIN } else { T::MAX })
    }

    pub fn unbounded_shl(self, amount: u32) -> T {
        self.checked_shl(amount).unwrap_or(T::ZERO)
    }

    pub fn unbounded_shr(self, amount: u32) -> T {
        self.checked_shr(amount).unwrap_or(if self < T::ZERO { !T::ZERO } else { T::ZERO })
    }
}

#[library(scalar)]
impl<T: Integer + Signed> T {
    pub fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::MIN)
    }

    pub fn checked_abs(self) -> Option<T> {
        unless_overflowed(self.overflowing_abs())
    }

    pub fn saturating_neg(self) -> T {
        T::ZERO.saturating_sub(self)
    }

    pub fn saturating_abs(self) -> T {
        self.max(self.saturating_neg())
    }
}

#[library(scalar)]
impl<T: WithSign> T {
    pub fn cast_signed(self) -> T::Signed {
        cast!(self)
    }

    pub fn wrapping_add_signed(self, other: T::Signed) -> T {
        let other: T = cast!(other);
        self + other
    }

    pub fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let sum = self.wrapping_add_signed(other);
        (sum, (sum < self) != (other < T::Signed::ZERO))
    }

    pub fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless_overflowed(self.overflowing_add_signed(other))
    }

    pub fn saturating_add_signed(self, other: T::Signed) -> T {
        self.checked_add_signed(other).unwrap_or(if other < T::Signed::ZERO { T::ZERO } else { T::MAX })
    }

    pub fn checked_next_power_of_two(self) -> Option<T> {
        let power = self.next_power_of_two();
        (power != T::ZERO).then_some(power)
    }

    pub fn checked_next_multiple_of(self, divisor: T) -> Option<T> {
        (divisor != T::ZERO).then(|| self.next_multiple_of(divisor)).filter(|&multiple| self <= multiple)
    }

    pub fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (sum, first) = self.overflowing_add(other);
        let (sum, second) = sum.overflowing_add(cast!(carry));
        (sum, first | second)
    }

    pub fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (difference, first) = self.overflowing_sub(other);
        let (difference, second) = difference.overflowing_sub(cast!(borrow));
        (difference, first | second)
    }

    pub fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        let (low, carries) = (self * other).overflowing_add(carry);
        let carried: T = cast!(carries);
        (low, lanewise!(Binary(MulHigh), self, other) + carried)
    }
}
