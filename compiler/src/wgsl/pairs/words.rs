//! The operations on a 64-bit integer that take only a few on its words.

use crate::ir::*;
use crate::wgsl::term::Term;
use BinaryOp::*;
use Scalar::{I32, U32};

/// The words of a 64-bit integer. Both are `U32`s, whatever its sign.
#[derive(Clone, Copy)]
pub struct Pair<'b> {
    pub low: Term<'b>,
    high: Term<'b>,
}

/// `op`, whose first operand was a `from` and whose result was a `to`. A cast to a float is of a value that fits a word.
pub fn apply<'b>(op: &Op, operands: &[Term<'b>], from: Scalar, to: Scalar) -> Term<'b> {
    let (pair, is_signed) = (|at: usize| Pair::of(operands[at]), from.is_signed());
    let result = match *op {
        Op::Cast if from.bytes() < 8 => Pair::extend(operands[0]),
        Op::Cast if to.bytes() < 8 => return pair(0).low.cast(to),
        Op::Cast => pair(0),
        Op::Compare(op) => return pair(0).compare(op, pair(1), is_signed),
        Op::Select => pair(2).unless(operands[0], pair(1)),
        Op::Unary(UnaryOp::Not) => Pair { low: !pair(0).low, high: !pair(0).high },
        Op::Unary(UnaryOp::Neg) => pair(0).negated(),
        Op::Unary(UnaryOp::Abs) => pair(0).unless(pair(0).high.cast(I32).below(0), pair(0).negated()),
        Op::Binary(op) => pair(0).binary(op, pair(1), is_signed),
        ref op => unreachable!("{op} of 64-bit integers in a shader"),
    };
    result.joined()
}

impl<'b> Pair<'b> {
    /// Takes a vector of two words apart.
    pub fn of(vector: Term<'b>) -> Self {
        let [low, high] = [0, 1].map(|word| vector.build(|builder| builder.extract(vector.value, word)));
        Self { low, high }
    }

    /// A smaller integer, or a `Bool`.
    pub fn extend(small: Term<'b>) -> Self {
        let low = small.cast(U32);
        Self { low, high: sign_word(low, small.scalar().is_signed()) }
    }

    pub fn joined(self) -> Term<'b> {
        self.low.build(|builder| builder.pack(&[self.low.value, self.high.value]))
    }

    /// `carry` is the high word of the product of the low ones.
    pub fn times(self, other: Self, carry: Term<'b>) -> Self {
        Self { low: self.low * other.low, high: carry + self.low * other.high + self.high * other.low }
    }

    fn binary(self, op: BinaryOp, other: Self, is_signed: bool) -> Self {
        match op {
            Add => {
                let low = self.low + other.low;
                Self { low, high: self.high + other.high + low.below(other.low).cast(U32) }
            }
            Sub => {
                let borrow = self.low.below(other.low).cast(U32);
                Self { low: self.low - other.low, high: self.high - other.high - borrow }
            }
            And | Or | Xor => Self { low: self.low.binary(op, other.low), high: self.high.binary(op, other.high) },
            Shl => self.shifted_left(other.low),
            Shr => self.shifted_right(other.low, is_signed),
            Min => self.unless(other.compare(CompareOp::Lt, self, is_signed), other),
            Max => self.unless(self.compare(CompareOp::Lt, other, is_signed), other),
            _ => unreachable!("{op:?} of 64-bit integers in a shader"),
        }
    }

    fn negated(self) -> Self {
        Self::extend(self.low.constant(0)).binary(Sub, self, false)
    }

    fn unless(self, condition: Term<'b>, instead: Self) -> Self {
        Self { low: self.low.unless(condition, instead.low), high: self.high.unless(condition, instead.high) }
    }

    fn compare(self, op: CompareOp, other: Self, is_signed: bool) -> Term<'b> {
        let (lows, word) = (self.low.compare(op, other.low), Scalar::int(4, is_signed));
        match op {
            CompareOp::Eq => lows & self.high.equals(other.high),
            CompareOp::Ne => lows | !self.high.equals(other.high),
            _ => self.high.cast(word).below(other.high.cast(word)) | (self.high.equals(other.high) & lows),
        }
    }

    fn shifted_left(self, amount: Term<'b>) -> Self {
        let (bits, is_far) = split_amount(amount);
        let near = Self { low: self.low << bits, high: (self.high << bits) | spilled(self.low, Shr, bits) };
        near.unless(is_far, Self { low: bits.constant(0), high: near.low })
    }

    fn shifted_right(self, amount: Term<'b>, is_signed: bool) -> Self {
        let ((bits, is_far), word) = (split_amount(amount), Scalar::int(4, is_signed));
        let high = (self.high.cast(word) >> bits.cast(word)).cast(U32);
        let near = Self { low: (self.low >> bits) | spilled(self.high, Shl, bits), high };
        near.unless(is_far, Self { low: high, high: sign_word(self.high, is_signed) })
    }
}

/// What extends `word`: copies of its top bit, or zeros.
fn sign_word(word: Term, is_signed: bool) -> Term {
    if is_signed { (word.cast(I32) >> 31).cast(U32) } else { word.constant(0) }
}

/// How many bits to shift by within a word, and whether by a whole word too.
fn split_amount(amount: Term) -> (Term, Term) {
    (amount & 31, !(amount & 32).equals(0))
}

/// What a shift by `bits` moves from `word` into its neighbour. `back` is the opposite shift, which cannot be by 32.
fn spilled<'b>(word: Term<'b>, back: BinaryOp, bits: Term<'b>) -> Term<'b> {
    match (word.known(), bits.known()) {
        (Some(0), _) | (_, Some(0)) => word.constant(0),
        (_, Some(bits)) => word.binary(back, i128::from(32 - bits)),
        _ => word.binary(back, 1).binary(back, bits ^ 31),
    }
}
