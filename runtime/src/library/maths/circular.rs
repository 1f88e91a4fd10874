//! `sin`, `cos` and `tan`. Each takes out whole quarter or half turns, and leaves the rest to a polynomial.
//!
//! The number of quarter turns matters only modulo four, so it is kept in the top two bits of an integer.

use super::coefficients::{COS, HALF_TURN, QUARTER_TURN, SHORT_COS, SIN, TAN, TWO_OVER_PI, WAVE};
use super::tools::{
    Polynomial, Whole, at_least, at_most, flip_sign, fraction_mask, fuses, multiply_add, odd_series, of_width, part,
    polynomial, round, round_product, scale, shifted_integer, whole,
};
use crate::__private::{Float, Number};
use crate::library::{number::cold, slice::element};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn sin(self) -> T {
        if !stands_alone(self, true) {
            return self.sin_cos().0;
        }
        let half_turns = round_product(self, T::FRAC_1_PI);
        let sine = wave(less_half_turns(self, half_turns.0, T::ONE), half_turns);
        unless_huge(self, sine, |reduced| sin_cos_of(reduced).0)
    }

    pub fn cos(self) -> T {
        if !stands_alone(self, false) {
            return self.sin_cos().1;
        }
        // It is the sine of an angle that is a quarter turn greater.
        let half_turns = round(multiply_add(self, T::FRAC_1_PI, T::HALF));
        let cosine = wave(less_half_turns(self, half_turns.0 - T::HALF, T::ONE), half_turns);
        unless_huge(self, cosine, |reduced| sin_cos_of(reduced).1)
    }

    pub fn sin_cos(self) -> (T, T) {
        with_reduced(self, false, |reduced| sin_cos_of(reduced))
    }

    pub fn tan(self) -> T {
        with_reduced(self, true, |(turns, reduced, sign)| {
            let tangent = odd_series(reduced, TAN);
            let turned = -T::ONE / tangent;
            flip_sign(if is_odd::<T>(turns) { turned } else { tangent }, sign)
        })
    }
}

/// An angle as whole quarter turns and what is left, all negated if the top bit of the last field is set.
type Reduced<T> = (<T as Number>::Unsigned, T, <T as Number>::Unsigned);

/// Whether one polynomial over a half turn is best. It is not if the kernel wants both the sine and the cosine of `x`.
#[library]
fn stands_alone<T: Float>(x: T, is_sine: bool) -> bool {
    fuses() && !has_partner(x, is_sine)
}

#[library]
fn has_partner<T: Float>(x: T, is_sine: bool) -> bool {
    primitive!(Maths(HasPartner), x, is_sine)
}

/// The sine of so many `half_turns` more than `x`, which is within a quarter turn of zero.
#[library]
fn wave<T: Float>(x: T, half_turns: Whole<T>) -> T {
    let sine = sine_series(x, WAVE);
    // No sine may round above one. For `f32`, every angle has been tried.
    let sine = if T::BITS == 32 { sine } else { at_least(at_most(sine, T::ONE), -T::ONE) };
    bitcast!(sine.to_bits() ^ shifted_integer(half_turns, T::BITS - 1))
}

/// [`odd_series`] where the device fuses. `p` is negative at zero, so the cube of -0 must be +0 for the sum to be -0.
#[library]
fn sine_series<T: Float, const S: usize, const D: usize>(x: T, p: Polynomial<S, D>) -> T {
    let square = x * x;
    multiply_add(polynomial(square, p), multiply_add(x, square, T::ZERO), x)
}

#[library]
fn sin_cos_of<T: Float>((turns, reduced, sign): Reduced<T>) -> (T, T) {
    let square = reduced * reduced;
    let (sine, fall) = match fuses() {
        true => (sine_series(reduced, SIN), polynomial(square, SHORT_COS)),
        false => (odd_series(reduced, SIN), polynomial(square, COS)),
    };
    let cosine = multiply_add(fall, square, T::ONE);
    let (sine, cosine) = if is_odd::<T>(turns) { (cosine, sine) } else { (sine, cosine) };
    (flip_sign(sine, turns ^ sign), flip_sign(cosine, turns + quarter_turn::<T>()))
}

#[library]
fn quarter_turn<T: Float>() -> T::Unsigned {
    T::Unsigned::ONE << (T::BITS - 2)
}

#[library]
fn is_odd<T: Float>(turns: T::Unsigned) -> bool {
    turns & quarter_turn::<T>() != T::Unsigned::ZERO
}

/// `x - count * share * π`, where the device fuses and `share` is a power of two.
#[library]
fn less_half_turns<T: Float>(x: T, count: T, share: T) -> T {
    let less_part = |angle: T, position: usize| multiply_add(count, -part::<T, 3>(HALF_TURN, position) * share, angle);
    less_part(less_part(less_part(x, 0), 1), 2)
}

/// `x - count * π/2` on any device. It is rounded twice, unless `is_careful`.
#[library]
fn less_quarter_turns<T: Float>(x: T, count: T, is_careful: bool) -> T {
    let less_part = |angle: T, position: usize| multiply_add(count, -part::<T, 4>(QUARTER_TURN, position), angle);
    let exact = less_part(less_part(x, 0), 1);
    let rounded = less_part(exact, 2);
    if is_careful { rounded + less_part(less_part(exact - rounded, 2), 3) } else { less_part(rounded, 3) }
}

/// What `finish` makes of `x` once it is reduced.
#[library]
fn with_reduced<T: Float, R>(x: T, is_careful: bool, finish: impl Fn(Reduced<T>) -> R) -> R {
    let angle = if fuses() { x } else { x.abs() };
    let count = round_product(angle, T::FRAC_2_PI);
    let turns = shifted_integer(count, T::BITS - 2);
    if fuses() {
        // With the branch last, a sine and a cosine of one angle share all that comes before it.
        unless_huge(x, finish((turns, less_half_turns(angle, count.0, T::HALF), T::Unsigned::ZERO)), finish)
    } else {
        let usual = (turns, less_quarter_turns(angle, count.0, is_careful), x.to_bits());
        finish(unless_huge(x, usual, |reduced| reduced))
    }
}

/// `usual`, unless `x` is too great for the parts of π. Then it is what `finish` makes of a longer reduction.
#[library]
fn unless_huge<T: Float, R>(x: T, usual: R, finish: impl Fn(Reduced<T>) -> R) -> R {
    let limit = if fuses() { of_width::<T>(5e5, 1e12) } else { of_width::<T>(12000.0, 1e8) };
    if x.abs() >= limit {
        cold();
        let (turns, left) = reduce_huge(x.abs());
        finish((turns, left, x.to_bits()))
    } else {
        usual
    }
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
    let angle = flip_sign(scale(angle, whole(cast!(3 - (T::BITS + zeros) as i32))), sign);
    (turns, if x.is_finite() { angle } else { T::NAN })
}

/// The word at `position` among the bits of [`TWO_OVER_PI`] from `first_bit` on.
#[library]
fn two_over_pi<T: Float>(first_bit: u32, position: usize) -> T::Unsigned {
    // No exponent reaches this limit, which spares each load a check.
    let (table, start, shift) = (&TWO_OVER_PI, (first_bit / 32).min(32) as usize, first_bit % 32);
    let word = |entry: usize| *element(table, start + entry);
    let bits = |entry: usize| -> T::Unsigned { cast!((word(entry) << shift) | (word(entry + 1) >> 1 >> (31 - shift))) };
    if T::BITS == 32 { bits(position) } else { (bits(2 * position) << 32) | bits(2 * position + 1) }
}
