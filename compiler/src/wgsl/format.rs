//! Taking a float apart and rounding one, in integers.
//!
//! A significand is an integer of the float's own width. An exponent, or a number of places, is an `I32`.

use super::term::Term;
use crate::ir::{Scalar, Scalar::I32, UnaryOp};

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
pub struct Format {
    pub scalar: Scalar,
    pub width: i128,
    /// The bits of a significand, with its leading one.
    pub precision: i128,
}

impl Format {
    pub fn of(scalar: Scalar) -> Self {
        let precision = if scalar == Scalar::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        Self { scalar, width: scalar.bits().into(), precision: precision.into() }
    }

    pub fn bits_of(self, number: f64) -> i128 {
        self.scalar.round(number).into()
    }

    pub fn sign(self) -> i128 {
        1 << (self.width - 1)
    }

    pub fn infinity(self) -> i128 {
        self.bits_of(f64::INFINITY)
    }

    pub fn nan(self) -> i128 {
        self.infinity() | 1 << (self.precision - 2)
    }

    /// The bits of a word that lie above a significand.
    pub fn spare(self) -> i128 {
        self.width - self.precision
    }

    fn bias(self) -> i128 {
        (1 << (self.spare() - 1)) - 1
    }

    /// The magnitude of `a` as `significand * 2^exponent`. The significand is unsigned, and short for a subnormal.
    pub fn fields(self, a: Term) -> (Term, Term) {
        let magnitude = magnitude(a);
        let field = (magnitude >> (self.precision - 1)).cast(I32).max(1);
        let significand = magnitude - ((field - 1).cast(magnitude.scalar()) << (self.precision - 1));
        (significand, field - (self.bias() + self.precision - 1))
    }

    /// The same with a significand that has `precision` bits, unless it is zero.
    pub fn unpack(self, a: Term) -> (Term, Term) {
        let (significand, exponent) = self.fields(a);
        let shift = leading_zeros(significand) - self.spare();
        ((significand << shift.cast(significand.scalar())).named("significand"), (exponent - shift).named("exponent"))
    }

    /// The bits of the float nearest to `significand * 2^exponent`, which is not zero. An inexact significand must be
    /// odd, and at least two bits longer than the format's.
    pub fn round<'b>(self, significand: Term<'b>, exponent: Term<'b>) -> Term<'b> {
        let (zeros, word) = (leading_zeros(significand), self.scalar.unsigned());
        let field = exponent - zeros + (self.width - 1 + self.bias());
        let aligned = shift_sticky(significand.bits() << zeros.cast(word), (-field + 1).max(0));
        let (kept, dropped) = (aligned >> self.spare(), aligned.cast(I32) & ((1 << self.spare()) - 1));
        let rounds_up = (dropped + (kept.cast(I32) & 1)).above(1 << (self.spare() - 1));
        // The leading one, and any carry out of it, add to the exponent field.
        let below = (field - 1).max(0).cast(word) << (self.precision - 1);
        (below + kept + rounds_up.cast(word)).unless(field.above(2 * self.bias()), self.infinity()).named("rounded")
    }

    /// Rounds `x * 2^exponent`, given a whole number within one of `x`, and a remainder with the sign of `x` less that.
    pub fn round_near<'b>(self, whole: Term<'b>, remainder: Term<'b>, exponent: Term<'b>) -> Term<'b> {
        self.round((whole << 1) + remainder.clamp(-1, 1), exponent - 1)
    }
}

/// The bits of a float, without its sign.
pub fn magnitude(a: Term) -> Term {
    a.bits() & (Format::of(a.scalar()).sign() - 1)
}

/// The top bit alone.
pub fn sign(a: Term) -> Term {
    a.bits() & (1 << (a.width() - 1))
}

/// Whether the top bit is set.
pub fn is_negative(a: Term) -> Term {
    !sign(a).equals(0)
}

pub fn is_nan(a: Term) -> Term {
    magnitude(a).above(Format::of(a.scalar()).infinity())
}

pub fn is_finite(a: Term) -> Term {
    let infinity = Format::of(a.scalar()).infinity();
    !(a.bits() & infinity).equals(infinity)
}

pub fn leading_zeros(a: Term) -> Term {
    a.bits().unary(UnaryOp::LeadingZeros).cast(I32)
}

/// `a >> places` for any number of places, made odd if a one was lost.
pub fn shift_sticky<'b>(a: Term<'b>, places: Term<'b>) -> Term<'b> {
    let places = places.min(a.width() - 1).cast(a.scalar());
    let shifted = a >> places;
    odd_if(shifted, !(shifted << places).equals(a))
}

pub fn odd_if<'b>(a: Term<'b>, is_inexact: Term<'b>) -> Term<'b> {
    a | is_inexact.cast(a.scalar())
}
