//! The lane-wise operations on a float's parts. AVX-512 has an instruction for each, whose meaning this is.

use super::Scalar;
use std::sync::Arc;

/// An operation whose operands and result are one type of float. Each variant lists its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    /// `a`. Gives `floor(log2 |a|)`, exactly.
    Exponent,
    /// `a`. Gives `a / 2^Exponent`, which is 1 for a zero and for infinity, and NaN for what is below zero.
    Significand,
    /// `a, b`. Gives `a * 2^floor(b)`, rounded once. If `a` is a quiet NaN, an infinite `b` decides the result alone.
    Scale,
    /// `a`. Of these 16 or 32 entries, gives the one that the lowest bits of `a` name.
    Entry(Arc<[u64]>),
}

impl FloatOp {
    /// How many operands it has.
    pub(super) fn arity(&self) -> usize {
        if *self == Self::Scale { 2 } else { 1 }
    }

    /// Its result for one lane.
    pub fn apply(&self, scalar: Scalar, operands: &[u64]) -> u64 {
        let a = scalar.to_float(operands[0]);
        match self {
            Self::Exponent => scalar.round(exponent(a)),
            Self::Significand if a.is_nan() || a < 0.0 => scalar.round(f64::NAN),
            Self::Significand if a == 0.0 || a.is_infinite() => scalar.round(1.0),
            Self::Significand => scalar.round(significand(a)),
            Self::Scale => scalar.round(scale(a, scalar.to_float(operands[1]))),
            Self::Entry(entries) => entries[operands[0] as usize % entries.len()],
        }
    }
}

/// For the exponent of a normal float.
fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits(((exponent + 1023.0) as u64) << 52)
}

fn exponent(a: f64) -> f64 {
    match a.abs() {
        0.0 => f64::NEG_INFINITY,
        size if size.is_subnormal() => f64::from(size.to_bits().ilog2()) - 1074.0,
        size if size.is_finite() => (size.to_bits() >> 52) as f64 - 1023.0,
        size => size,
    }
}

/// Of a finite `a` that is not zero, with its sign.
fn significand(a: f64) -> f64 {
    let normal = if a.is_subnormal() { a * power_of_two(64.0) } else { a };
    normal / power_of_two(exponent(normal))
}

fn scale(a: f64, b: f64) -> f64 {
    if !b.is_finite() {
        let factor = if b < 0.0 { 0.0 } else { b };
        return if a.is_nan() { factor } else { a * factor };
    }
    if a == 0.0 || !a.is_finite() {
        return a;
    }
    // The first product is normal, so only the second rounds.
    let wanted = (exponent(a) + b.floor()).clamp(-1100.0, 1100.0);
    let half = (wanted / 2.0).floor();
    significand(a) * power_of_two(half) * power_of_two(wanted - half)
}
