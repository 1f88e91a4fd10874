//! What is known of an integer or a `Bool`: its range, and its lowest bits.

use crate::ir::*;
use crate::passes::binary_range;
use BinaryOp::*;

/// The most low bits that are followed. They are enough to place a byte in a block.
const MAX_BITS: u32 = super::wide::MAX_BLOCK_BYTES.ilog2();

/// It holds of each lane of a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    pub least: i128,
    pub greatest: i128,
    /// How many of the lowest bits are known, and those bits.
    pub bits: u32,
    pub residue: u32,
}

impl Known {
    pub fn between(least: i128, greatest: i128) -> Self {
        Self { least, greatest, bits: 0, residue: 0 }.with_bits(0, 0)
    }

    pub fn exactly(number: i128) -> Self {
        Self::between(number, number)
    }

    /// Nothing. A float's is never looked at.
    pub fn any(scalar: Scalar) -> Self {
        if scalar.is_float() { Self::between(0, 1) } else { Self::between(scalar.least(), scalar.greatest()) }
    }

    pub fn of_bits(scalar: Scalar, bits: u64) -> Self {
        if scalar.is_float() { Self::any(scalar) } else { Self::exactly(scalar.to_int(bits & scalar.ones())) }
    }

    fn of_truth(holds: Option<bool>) -> Self {
        holds.map_or(Self::between(0, 1), |holds| Self::exactly(holds.into()))
    }

    fn with_bits(self, bits: u32, residue: u32) -> Self {
        let (bits, residue) = self.number().map_or((bits.min(MAX_BITS), residue), |number| (MAX_BITS, number as u32));
        Self { bits, residue: residue & ((1 << bits) - 1), ..self }
    }

    pub fn number(self) -> Option<i128> {
        (self.least == self.greatest).then_some(self.least)
    }

    pub fn truth(self) -> Option<bool> {
        self.number().map(|number| number != 0)
    }

    pub fn fits(self, scalar: Scalar) -> bool {
        scalar.least() <= self.least && self.greatest <= scalar.greatest()
    }

    /// What is true of both.
    pub fn or(self, other: Self) -> Self {
        let bits = self.bits.min(other.bits).min((self.residue ^ other.residue).trailing_zeros());
        Self::between(self.least.min(other.least), self.greatest.max(other.greatest)).with_bits(bits, self.residue)
    }

    /// The part of it that is within these limits, or all of it if that is none.
    pub fn within(self, least: i128, greatest: i128) -> Self {
        let part = Self::between(self.least.max(least), self.greatest.min(greatest));
        if part.least <= part.greatest { part.with_bits(self.bits, self.residue) } else { self }
    }

    /// What is left after wrapping to `scalar`.
    fn wrapped(self, scalar: Scalar) -> Self {
        let [least, greatest] = [self.least, self.greatest].map(|limit| scalar.to_int(scalar.wrap(limit)));
        let is_in_one_piece = self.greatest.checked_sub(self.least) == Some(greatest - least);
        // A product that has saturated is not the true one.
        let is_true = self.greatest < i128::MAX && self.least > i128::MIN;
        if is_in_one_piece && is_true { Self::between(least, greatest) } else { Self::any(scalar) }
    }

    fn zeros(self) -> u32 {
        self.bits.min(self.residue.trailing_zeros())
    }

    /// The outcome of `self op other`, if the ranges decide it.
    pub fn compare(self, op: CompareOp, other: Self) -> Option<bool> {
        let always = |(op, a, b): (CompareOp, Self, Self)| match op {
            CompareOp::Lt => a.greatest < b.least,
            CompareOp::Le => a.greatest <= b.least,
            CompareOp::Ne => a.greatest < b.least || b.greatest < a.least,
            CompareOp::Eq => a.number().is_some() && a.number() == b.number(),
        };
        always((op, self, other)).then_some(true).or_else(|| always(op.negated(self, other)).then_some(false))
    }

    pub fn binary(self, op: BinaryOp, scalar: Scalar, other: Self) -> Self {
        if let (Some(a), Some(b)) = (self.number(), other.number()) {
            return Self::of_bits(scalar, op.apply(scalar, scalar.wrap(a), scalar.wrap(b)));
        }
        let range = match (scalar, op) {
            (Scalar::Bool, And) => Some((self.least & other.least, self.greatest & other.greatest)),
            (Scalar::Bool, Or) => Some((self.least | other.least, self.greatest | other.greatest)),
            _ => binary_range(op, scalar, (self.least, self.greatest), (other.least, other.greatest)),
        };
        let range = range.map_or(Self::any(scalar), |(least, greatest)| Self::between(least, greatest).wrapped(scalar));
        let both = self.bits.min(other.bits);
        match (op, other.number()) {
            (Add, _) => range.with_bits(both, self.residue + other.residue),
            (Sub, _) => range.with_bits(both, self.residue.wrapping_sub(other.residue)),
            (Mul, _) => range
                .with_bits((self.bits + other.zeros()).min(other.bits + self.zeros()), self.residue * other.residue),
            (Shl, Some(amount)) => {
                let amount = (amount as u32 & (scalar.bits() - 1)).min(MAX_BITS);
                range.with_bits(self.bits + amount, self.residue << amount)
            }
            _ => range,
        }
    }

    /// The result of an operation on integers or `Bool`s that gives a `scalar`, which is no float either.
    pub fn of_result(op: &Op, scalar: Scalar, operands: &[Self]) -> Self {
        match (op, operands) {
            (&Op::Const(bits), _) => Self::of_bits(scalar, bits),
            (&Op::Binary(op), &[a, b]) => a.binary(op, scalar, b),
            (&Op::Compare(op), &[a, b]) => Self::of_truth(a.compare(op, b)),
            (Op::Unary(UnaryOp::Not), &[a]) if scalar == Scalar::Bool => Self::of_truth(a.truth().map(|holds| !holds)),
            (Op::Unary(UnaryOp::Neg), &[a]) => Self::exactly(0).binary(Sub, scalar, a),
            (Op::Unary(UnaryOp::Abs), &[a]) => Self::between(0, a.greatest.max(-a.least)).wrapped(scalar),
            (Op::Cast, &[a]) => a.wrapped(scalar).with_bits(a.bits, a.residue),
            (Op::Splat | Op::Extract(_), &[a]) => a,
            (Op::Select, &[condition, yes, no]) => condition.truth().map_or(yes.or(no), |it| if it { yes } else { no }),
            _ => Self::any(scalar),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(known: Known, number: i128) -> bool {
        (known.least..=known.greatest).contains(&number) && number as u32 & ((1 << known.bits) - 1) == known.residue
    }

    #[test]
    fn every_result_is_among_those_that_are_known() {
        let ops = [Add, Sub, Mul, MulHigh, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, SaturatingAdd, SaturatingSub];
        for scalar in [Scalar::U8, Scalar::I8, Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64] {
            let (least, greatest) = (scalar.least(), scalar.greatest());
            let numbers = [0, 1, 2, 3, 4, 12, 20, 33, 64, -1, -4, -9, least, least + 8, greatest - 16, greatest];
            let numbers = numbers.map(|number| scalar.to_int(scalar.wrap(number)));
            let pairs = numbers.iter().enumerate().flat_map(|(at, &a)| numbers[at..].iter().map(move |&b| [a, b]));
            let sets: Vec<_> = pairs.map(|[a, b]| (Known::exactly(a).or(Known::exactly(b)), [a, b])).collect();
            for (&(left, xs), &(right, ys)) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
                for (op, x, y) in ops.into_iter().flat_map(|op| (0..4).map(move |at| (op, xs[at / 2], ys[at % 2]))) {
                    let result = scalar.to_int(op.apply(scalar, scalar.wrap(x), scalar.wrap(y)));
                    assert!(
                        holds(left.binary(op, scalar, right), result),
                        "{scalar} {x} {op:?} {y}: {left:?} {right:?}"
                    );
                }
            }
        }
    }
}
