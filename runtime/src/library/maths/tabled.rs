//! Exponentials, logarithms and `powf` for a device that can look tables up in registers and take floats apart.
//!
//! A table leaves so little to the polynomial that it is short, and the operations on exponents make special values
//! come out right with no branch.

use super::coefficients::{
    EXP_STEP, EXP2_STEP, HIGH_ENTRIES, LN_ENTRIES, LN_INVERSES, LN_STEP, LN_TAIL, LOG2_E, LOG2_ENTRIES, LOG2_INVERSES,
    LOG2_STEP, LOG10_2, LOG10_STEP, LOW_ENTRIES, POWERS_OF_TWO, SHORT_INVERSES,
};
use super::exponential::less_doublings;
use super::tools::{Polynomial, Table, at_least, at_most, literal, multiply_add, of_width, part, polynomial, shifter};
use crate::__private::Float;
use crate::library::number::cold;
use lanecast_macros::library;

/// The entry that the lowest bits of `position` name.
#[library]
fn entry<T: Float, const S: usize, const D: usize>(table: Table<S, D>, position: T) -> T {
    if T::BITS == 32 {
        primitive!(Maths(Entry), position, table.0)
    } else {
        primitive!(Maths(Entry), position, table.1)
    }
}

#[library]
pub fn tabled_exp<T: Float>(x: T) -> T {
    // Far below this the polynomial would overflow.
    let x = at_least(x, literal(-1000.0));
    let position = multiply_add(x, T::LOG2_E, step_shifter());
    let steps = position - step_shifter();
    power_of_two(position, steps, less_doublings(x, steps), EXP_STEP)
}

#[library]
pub fn tabled_exp2<T: Float>(x: T) -> T {
    let position = x + step_shifter();
    let steps = position - step_shifter();
    power_of_two(position, steps, x - steps, EXP2_STEP)
}

/// Adding this rounds an exponent to a step of [`POWERS_OF_TWO`], and gives its position there.
#[library]
fn step_shifter<T: Float>() -> T {
    shifter(if T::BITS == 32 { 5 } else { 4 })
}

/// `2^steps * (1 + left * p(left))`. The second factor is positive even where huge steps have left too much, and
/// infinite steps decide the result alone.
#[library]
fn power_of_two<T: Float, const S: usize, const D: usize>(position: T, steps: T, left: T, p: Polynomial<S, D>) -> T {
    let power = entry(POWERS_OF_TWO, position);
    lanewise!(Maths(Scale), multiply_add(polynomial(left, p), power * left, power), steps)
}

/// The exponent and the significand.
#[library]
pub fn exponent_and_significand<T: Float>(x: T) -> (T, T) {
    (lanewise!(Maths(Exponent), x), lanewise!(Maths(Significand), x))
}

/// The exponent of `x`, its position in `inverses`, and how far from one that inverse leaves its significand.
///
/// The first and last inverses are 1 and ½, so nothing cancels near one.
#[library]
fn reduce<T: Float, const S: usize, const D: usize>(x: T, inverses: Table<S, D>) -> (T, T, T) {
    let (exponent, significand) = exponent_and_significand(x);
    let position = multiply_add(significand, cast!(if T::BITS == 32 { S - 1 } else { D - 1 }), shifter(0));
    (exponent, position, multiply_add(significand, entry(inverses, position), -T::ONE))
}

#[library]
pub fn tabled_ln<T: Float>(x: T) -> T {
    let (exponent, position, left) = reduce(x, LN_INVERSES);
    ln_of_reduced(exponent, position, left)
}

/// It loses the sign of a zero.
#[library]
pub fn tabled_ln_1p<T: Float>(x: T) -> T {
    let sum = x + T::ONE;
    let (exponent, position, left) = reduce(sum, LN_INVERSES);
    // Scaling a zero by infinity would give NaN.
    let rounded_off = lanewise!(Maths(Scale), x - (sum - T::ONE), at_most(-exponent, literal(100.0)));
    ln_of_reduced(exponent, position, multiply_add(rounded_off, entry(LN_INVERSES, position), left))
}

#[library]
fn ln_of_reduced<T: Float>(exponent: T, position: T, left: T) -> T {
    multiply_add(polynomial(left, LN_STEP), left, multiply_add(exponent, T::LN_2, entry(LN_ENTRIES, position)))
}

#[library]
pub fn tabled_log2<T: Float>(x: T) -> T {
    let (exponent, position, left) = reduce(x, LOG2_INVERSES);
    multiply_add(polynomial(left, LOG2_STEP), left, exponent + entry(LOG2_ENTRIES, position))
}

#[library]
pub fn tabled_log10<T: Float>(x: T) -> T {
    let (exponent, position, left) = reduce(x, SHORT_INVERSES);
    let high = exponent + entry(HIGH_ENTRIES, position);
    let low = multiply_add(high, part(LOG10_2, 1), entry(LOW_ENTRIES, position) * T::LOG10_2);
    multiply_add(high, part(LOG10_2, 0), multiply_add(polynomial(left, LOG10_STEP), left, low))
}

/// `exp2(y * log2 x)`, with the logarithm in two parts.
#[library]
pub fn tabled_power<T: Float>(x: T, mut y: T) -> T {
    let (exponent, position, left) = reduce(x, SHORT_INVERSES);
    let (mut high, rounded_off) = (exponent + entry(HIGH_ENTRIES, position), entry(LOW_ENTRIES, position));
    let mut low = multiply_add(polynomial(left, LOG2_STEP), left, rounded_off);
    let logarithm = high + low;
    if y.abs() > literal::<T>(16.0) {
        cold();
        (high, low) = add_long_log2(high, rounded_off, left);
        // This much takes any base but one out of range, and more would overflow the polynomial.
        let limit = of_width::<T>(1e12, 1e21);
        y = at_least(at_most(y, limit), -limit);
    }
    let position = multiply_add(y, logarithm, step_shifter());
    let left = multiply_add(y, low, multiply_add(y, high, step_shifter::<T>() - position));
    power_of_two(position, position - step_shifter(), left, EXP2_STEP)
}

/// `high + low + log2(1 + x)` in two parts, with eight more bits than a float has.
#[library]
fn add_long_log2<T: Float>(high: T, low: T, x: T) -> (T, T) {
    let (half, factor) = (x * -T::HALF, part::<T, 2>(LOG2_E, 0));
    let ln_high = multiply_add(x, half, x);
    let ln_low = multiply_add(polynomial(x, LN_TAIL), x * x * x, multiply_add(x, half, x - ln_high));
    let sum = multiply_add(ln_high, factor, high);
    let small = multiply_add(ln_high, part(LOG2_E, 1), multiply_add(ln_high, factor, high - sum) + low);
    (sum, multiply_add(ln_low, factor, small))
}
