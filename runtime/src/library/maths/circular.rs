//! `sin`, `cos` and `tan`. Each takes out whole quarter turns, and leaves the rest to a polynomial.
//!
//! The number of quarter turns matters only modulo four, so it is kept in the top two bits of an integer.

use super::coefficients::{COS, QUARTER_TURN, SIN, TAN, TWO_OVER_PI};
use super::tools::{
    flip_sign, fraction_mask, multiply_add, odd_series, of_width, part, polynomial, scale, shifted_integer,
};
use crate::__private::{Float, Number};
use crate::library::number::cold;
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn sin(self) -> T {
        self.sin_cos().0
    }

    pub fn cos(self) -> T {
        self.sin_cos().1
    }

    pub fn sin_cos(self) -> (T, T) {
        let (turns, reduced) = reduce(self.abs(), false);
        let square = reduced * reduced;
        let (sine, cosine) = (odd_series(reduced, SIN), multiply_add(polynomial(square, COS), square, T::ONE));
        let (sine, cosine) = if is_odd::<T>(turns) { (cosine, sine) } else { (sine, cosine) };
        (flip_sign(sine, turns ^ self.to_bits()), flip_sign(cosine, turns + quarter_turn::<T>()))
    }

    pub fn tan(self) -> T {
        let (turns, reduced) = reduce(self.abs(), true);
        let tangent = odd_series(reduced, TAN);
        let turned = -T::ONE / tangent;
        flip_sign(if is_odd::<T>(turns) { turned } else { tangent }, self.to_bits())
    }
}

#[library]
fn quarter_turn<T: Float>() -> T::Unsigned {
    T::Unsigned::ONE << (T::BITS - 2)
}

#[library]
fn is_odd<T: Float>(turns: T::Unsigned) -> bool {
    turns & quarter_turn::<T>() != T::Unsigned::ZERO
}

/// The nearest number of quarter turns to a positive `x`, and the angle that is left.
///
/// That is rounded twice, unless `is_careful`.
#[library]
fn reduce<T: Float>(x: T, is_careful: bool) -> (T::Unsigned, T) {
    let whole = (x * T::FRAC_2_PI).round_ties_even();
    let less_part = |angle: T, position: usize| multiply_add(whole, -part::<T, 4>(QUARTER_TURN, position), angle);
    let exact = less_part(less_part(x, 0), 1);
    let rounded = less_part(exact, 2);
    let mut reduced =
        if is_careful { rounded + less_part(less_part(exact - rounded, 2), 3) } else { less_part(rounded, 3) };
    let mut turns = shifted_integer(whole, T::BITS - 2);
    // Beyond this, the products with the parts of π/2 are not exact.
    if !(x < of_width::<T>(12000.0, 1e8)) {
        cold();
        (turns, reduced) = reduce_huge(x);
    }
    (turns, reduced)
}

/// Payne and Hanek's method: multiplies `x`'s digits by just those bits of 2/π that matter, in integers.
#[library]
fn reduce_huge<T: Float>(x: T) -> (T::Unsigned, T) {
    let (zero, one) = (T::Unsigned::ZERO, T::Unsigned::ONE);
    let digits = (x.to_bits() & fraction_mask::<T>()) | (one << T::FRACTION_BITS);
    let exponent: u32 = cast!((x.to_bits() - T::ONE.to_bits()) >> T::FRACTION_BITS);
    // Earlier bits would add only whole turns.
    let first_bit = exponent + 30 - T::FRACTION_BITS;
    let word = |position| two_over_pi::<T>(first_bit, position);
    let (first, second, third) = (word(0), word(1), word(2));

    // The product is a fraction of a turn, in two words.
    let low = digits * second + lanewise!(Binary(MulHigh), digits, third);
    let carry = if low < digits * second { one } else { zero };
    let high = digits * first + lanewise!(Binary(MulHigh), digits, second) + carry;
    let turns = (high + (quarter_turn::<T>() >> 1)) >> (T::BITS - 2) << (T::BITS - 2);
    let left = high - turns;
    let sign = zero - (left >> (T::BITS - 1));

    // No float is so near a multiple of π/2 that the first word of what is left is zero.
    let zeros = (left ^ sign).leading_zeros();
    let leading = ((left ^ sign) << zeros) | ((low ^ sign) >> (T::BITS - zeros));
    let quarter_pi: T::Unsigned = cast!(0xc90f_daa2_2168_c234u64 >> (64 - T::BITS));
    let angle: T = cast!(lanewise!(Binary(MulHigh), leading, quarter_pi));
    let angle = flip_sign(scale(angle, cast!(3 - (T::BITS + zeros) as i32)), sign);
    (turns, if x.is_finite() { angle } else { T::NAN })
}

/// The word at `position` among the bits of [`TWO_OVER_PI`] from `first_bit` on.
#[library]
fn two_over_pi<T: Float>(first_bit: u32, position: usize) -> T::Unsigned {
    let (table, start, shift) = (&TWO_OVER_PI, (first_bit / 32) as usize, first_bit % 32);
    let bits = |entry: usize| -> T::Unsigned {
        cast!((table[start + entry] << shift) | (table[start + entry + 1] >> 1 >> (31 - shift)))
    };
    if T::BITS == 32 { bits(position) } else { (bits(2 * position) << 32) | bits(2 * position + 1) }
}
