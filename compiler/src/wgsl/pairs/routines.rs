//! Division of 64-bit integers and their conversions, from simpler operations on them.

use crate::ir::{Scalar, UnaryOp};
use crate::wgsl::term::Term;
use Scalar::{F32, U32, U64};

fn low(a: Term) -> Term {
    a.cast(U32)
}

fn high(a: Term) -> Term {
    low(a >> 32)
}

fn join<'b>(high: Term<'b>, low: Term<'b>) -> Term<'b> {
    (high.cast(U64) << 32) | low.cast(U64)
}

/// Indices nearly always fit a word, and then take one division of the hardware's.
pub fn quotient([a, b]: [Term; 2]) -> Term {
    high(a | b).equals(0).branch(|| (low(a) / low(b)).cast(U64), || long_quotient(a, b).unless(b.equals(0), a))
}

pub fn remainder([a, b]: [Term; 2]) -> Term {
    let long = || (a - long_quotient(a, b) * b).unless(b.equals(0), 0);
    high(a | b).equals(0).branch(|| (low(a) % low(b)).cast(U64), long)
}

pub fn signed_quotient([a, b]: [Term; 2]) -> Term {
    let size = (a.unary(UnaryOp::Abs).bits() / b.unary(UnaryOp::Abs).bits()).cast(a.scalar());
    size.unless((a ^ b).below(0), -size)
}

/// For a divisor that is not zero. One of two words is cut to its leading 32 bits, which with a dividend halved gives a
/// quotient that is right or one too great, as in Warren's *Hacker's Delight*.
fn long_quotient<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    let is_short = high(b).equals(0);
    let zeros = high(b).unless(is_short, low(b)).unary(UnaryOp::LeadingZeros) & 31;
    let shifted = b << zeros.cast(U64);
    let upper = (high(a) / low(b).max(1)).named("upper");
    let rest = join(high(a) - upper * low(b), low(a)) << zeros.cast(U64);
    let lower = by_word((a >> 1).unless(is_short, rest), high(shifted).unless(is_short, low(shifted))).named("lower");
    let estimate = ((lower >> (zeros ^ 31)).max(1) - 1).cast(U64).named("estimate");
    let is_low = !(a - estimate * b).below(b);
    (estimate + is_low.cast(U64)).unless(is_short, join(upper, lower))
}

/// Knuth's long division in two digits of 16 bits. The divisor's top bit is set, and the quotient fits a word.
fn by_word<'b>(dividend: Term<'b>, divisor: Term<'b>) -> Term<'b> {
    let digit = |upper: Term<'b>, next: Term<'b>| {
        let estimate = upper / (divisor >> 16);
        let (needed, left) = (estimate * (divisor & 0xffff), ((upper - estimate * (divisor >> 16)) << 16) | next);
        estimate.unless(needed.above(left), estimate - 1 - (needed - left).above(divisor).cast(U32))
    };
    let (upper, next) = (high(dividend), low(dividend) >> 16);
    let first = digit(upper, next);
    (first << 16) | digit(((upper << 16) | next) - first * divisor, low(dividend) & 0xffff)
}

/// The leading 32 bits round as all 64 would, once they are made odd if any of the others is set.
pub fn to_float([a]: [Term; 1]) -> Term {
    let size = a.unary(UnaryOp::Abs).bits();
    let zeros = high(size).unary(UnaryOp::LeadingZeros);
    let aligned = size << zeros.cast(U64);
    let rounded = (high(aligned) | low(aligned).min(1)).cast(F32).bits() + ((zeros.constant(32) - zeros) << 23);
    (rounded | (a.below(0).cast(U32) << 31)).bitcast(F32)
}

/// Rust's `as`.
pub fn from_float(a: Term, to: Scalar) -> Term {
    const BIAS: i128 = 127;
    let (bits, is_negative) = (a.bits(), a.bitcast(Scalar::I32).below(0));
    let field = ((bits >> 23) & 0xff).named("field");
    let significand = join((bits << 8) | (1 << 31), bits.constant(0));
    let size = (significand >> (field.constant(BIAS + 63) - field).cast(U64)).unless(field.below(BIAS), 0).cast(to);
    let is_too_large = field.above(BIAS + i128::from(to.greatest().ilog2()));
    let positive = size.unless(is_too_large, to.greatest());
    let negative = if to.is_signed() { (-size).unless(is_too_large, to.least()) } else { size.constant(0) };
    positive.unless(is_negative, negative).unless((bits << 1).above(0xff << 24), 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinaryOp, Op};
    use crate::wgsl::testing::{evaluate, routine};

    /// Numbers of every length, with the runs of ones and zeros that make an estimate wrong or a tie.
    fn numbers() -> impl Iterator<Item = u64> + Clone {
        let scrambled = (1..=4_u64).map(|seed| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let patterns = [u64::MAX, 1 << 63, 0x8000_ffff << 32, 0x8000_0000_ffff_ffff, 0x8000_0080 << 32];
        let shifted = scrambled.chain(patterns).flat_map(|bits| (0..64).step_by(5).map(move |by| bits >> by));
        shifted.flat_map(|bits| [bits, bits.wrapping_add(1)]).chain([u32::MAX.into(), 1 << 32])
    }

    #[test]
    fn long_division_is_exact() {
        let (quotient, remainder) = (routine(U64, quotient), routine(U64, remainder));
        for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
            assert_eq!(evaluate(&quotient, &[a, b]), BinaryOp::Div.apply(U64, a, b), "{a} / {b}");
            assert_eq!(evaluate(&remainder, &[a, b]), BinaryOp::Rem.apply(U64, a, b), "{a} % {b}");
        }
    }

    #[test]
    fn conversions_round_and_saturate() {
        let floats = (0..1 << 10).flat_map(|top: u64| [0, 1, 0x3f_ffff].map(|rest| top << 22 | rest));
        let from_floats = [routine(F32, |[a]| from_float(a, U64)), routine(F32, |[a]| from_float(a, Scalar::I64))];
        for (scalar, from_float) in [U64, Scalar::I64].into_iter().zip(from_floats) {
            let to_float = routine(scalar, to_float);
            for a in numbers().flat_map(|a| [a, a.wrapping_neg()]) {
                assert_eq!(evaluate(&to_float, &[a]), Op::Cast.apply(scalar, F32, &[a]), "the {scalar} {a:#x}");
            }
            for a in floats.clone() {
                assert_eq!(evaluate(&from_float, &[a]), Op::Cast.apply(F32, scalar, &[a]), "{a:#x} as {scalar}");
            }
        }
    }
}
