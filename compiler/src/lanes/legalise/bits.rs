//! Counting a number's bits, on a machine that has no instruction for it at that size.

use super::*;
use BinaryOp::*;
use Scalar::*;
use UnaryOp::*;

/// What the exponent field of an `F32` holds for 1.
const EXPONENT_BIAS: u32 = 127;

impl Legaliser<'_> {
    pub(super) fn count_bits(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = self.ty(a);
        match op {
            TrailingZeros => {
                let (zeros, below) = (self.unary(Not, a), self.binary_int(Sub, a, 1));
                let trailing = self.binary(And, zeros, below);
                self.unary(CountOnes, trailing)
            }
            // What remains shifts bits down, which must bring in zeros.
            _ if ty.scalar.is_signed() => self.reinterpreted(ty.scalar.unsigned(), [a], |this, [a]| this.unary(op, a)),
            _ if !ty.is_vector() => {
                let wide = self.cast(a, U64);
                let count = self.unary(op, wide);
                let count = self.binary_int(Sub, count, if op == LeadingZeros { 64 - ty.scalar.bits() } else { 0 });
                self.cast(count, ty.scalar)
            }
            LeadingZeros => self.leading_zeros(a),
            _ => self.count_ones(a),
        }
    }

    fn leading_zeros(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        let has_words = self.emitter.has(&Op::Unary(LeadingZeros), U32.times((ty.bytes() / 4) as u8), U32);
        match ty.scalar {
            U64 => {
                let halves = self.reinterpreted(U32, [a], |this, [a]| this.unary(LeadingZeros, a));
                let (upper, lower) = (self.shr(halves, 32), self.binary_int(And, halves, u32::MAX));
                let (is_clear, both) = (self.compare_int(CompareOp::Eq, upper, 32), self.binary(Add, upper, lower));
                self.select(is_clear, both, upper)
            }
            U32 => {
                // With this bit off, the float is not rounded up. One that comes out negative has a large exponent.
                let lower = self.shr(a, 1);
                let lower = self.unary(Not, lower);
                let sparse = self.binary(And, a, lower);
                let exponents = self.float_bits(sparse);
                let exponents = self.shr(exponents, 23);
                self.zeros_above(exponents)
            }
            U16 if !has_words => {
                let exponents = self.reinterpreted(U32, [a], |this, [pairs]| {
                    let halves = [this.binary_int(And, pairs, u16::MAX), this.shr(pairs, 16)];
                    let [evens, odds] = halves.map(|half| this.float_bits(half));
                    let (evens, odds) = (this.shr(evens, 23), this.shr(odds, 23));
                    let odds = this.shl(odds, 16);
                    this.binary(Or, evens, odds)
                });
                self.zeros_above(exponents)
            }
            narrow => {
                let counts = self.reinterpreted(Scalar::int(2 * narrow.bytes(), false), [a], |this, [pairs]| {
                    let raised = this.shl(pairs, narrow.bits());
                    let [evens, odds] = [raised, pairs].map(|top| this.unary(LeadingZeros, top));
                    let odds = this.shl(odds, narrow.bits());
                    this.binary(Or, evens, odds)
                });
                self.binary_int(Min, counts, narrow.bits())
            }
        }
    }

    /// The bits of the `F32` for each word, taken as signed.
    fn float_bits(&mut self, words: Value) -> Value {
        let signed = self.bitcast(words, I32);
        let floats = self.cast(signed, F32);
        self.bitcast(floats, U32)
    }

    /// The leading zeros of numbers whose floats have these exponent fields.
    fn zeros_above(&mut self, exponents: Value) -> Value {
        let ty = self.ty(exponents);
        let top = self.builder.int(ty, EXPONENT_BIAS + ty.scalar.bits() - 1);
        let zeros = self.reinterpreted(U16, [top, exponents], |this, [a, b]| this.binary(SaturatingSub, a, b));
        self.binary_int(Min, zeros, ty.scalar.bits())
    }

    /// Each step adds neighbouring fields of twice the width. A table does those within a byte, if it can.
    fn count_ones(&mut self, a: Value) -> Value {
        let (counts, done) = match self.emitter.look_up_bytes(U8) {
            Some(_) => (self.reinterpreted(U8, [a], |this, [bytes]| this.count_in_bytes(bytes)), u8::BITS.ilog2()),
            None => (a, 0),
        };
        (done..self.ty(a).scalar.bits().ilog2()).fold(counts, |counts, step| {
            let lower_fields = u64::MAX / ((1 << (1 << step)) + 1);
            let upper = self.shr(counts, 1 << step);
            // From here on a field has room for the sum of two.
            if step >= 2 {
                let sums = self.binary(Add, counts, upper);
                return self.binary_int(And, sums, lower_fields);
            }
            let [lower, upper] = [counts, upper].map(|fields| self.binary_int(And, fields, lower_fields));
            self.binary(Add, lower, upper)
        })
    }

    fn count_in_bytes(&mut self, bytes: Value) -> Value {
        let ty = self.ty(bytes);
        let table = (0..ty.lanes).map(|at| (at % 16).count_ones() as u8).collect();
        let table = self.builder.op(Op::Register(RegisterOp::Bytes(table)), &[], ty);
        let nibbles = [self.binary_int(And, bytes, 15), self.shr(bytes, 4)];
        let [low, high] = nibbles.map(|at| self.builder.op(Op::Register(RegisterOp::LookUp), &[at, table], ty));
        self.binary(Add, low, high)
    }
}
