//! Float operations whose meaning in Rust is not the machine's.

use super::*;
use BinaryOp::*;
use Scalar::*;

impl Legaliser<'_> {
    pub(super) fn expand_float(&mut self, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
        match (op, operands) {
            (Op::MulAdd(Fusion::Optional), &[a, b, c]) => {
                let product = self.binary(Mul, a, b);
                Some(self.binary(Add, product, c))
            }
            (Op::Cast, &[a]) if ty.scalar.is_float() => Some(self.int_to_float(a, ty.scalar)),
            (Op::Cast, &[a]) => Some(self.float_to_int(a, ty.scalar)),
            _ => None,
        }
    }

    /// Emitters know a select on the operands' own comparison as the machine's minimum or maximum.
    pub(super) fn float_extreme(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let a_wins = if op == Min { self.compare(CompareOp::Lt, a, b) } else { self.compare(CompareOp::Lt, b, a) };
        let extreme = self.select(a_wins, a, b);
        let b_is_number = self.compare(CompareOp::Eq, b, b);
        self.select(b_is_number, extreme, a)
    }

    pub(super) fn truncate(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        self.op(
            Op::Register(RegisterOp::Truncate),
            &[a],
            ty.with(if ty.is_vector() { ty.scalar.signed() } else { I64 }),
        )
    }

    fn float_to_int(&mut self, a: Value, to: Scalar) -> Value {
        let ty = self.ty(a);
        if !ty.is_vector() && to.bytes() < 8 {
            let wide = self.cast(a, I64);
            let raised = self.binary_int(Max, wide, to.least());
            let clamped = self.binary_int(Min, raised, to.greatest());
            return self.cast(clamped, to);
        }
        let half = to.signed().greatest() + 1;
        let [least, half_way, beyond] =
            [to.least(), half, to.greatest() + 1].map(|limit| self.builder.float(ty, limit as f64));
        let raised = self.binary(Max, a, least);
        let in_range = if to.is_signed() {
            let (whole, is_nan) = (self.truncate(raised), self.compare(CompareOp::Ne, a, a));
            self.select_int(is_nan, 0, whole)
        } else {
            let (is_upper, lowered) = (self.compare(CompareOp::Le, half_way, a), self.binary(Sub, a, half_way));
            let signed = self.select(is_upper, lowered, raised);
            let whole = self.truncate(signed);
            let restored = self.binary_int(Xor, whole, half);
            self.select(is_upper, restored, whole)
        };
        let (in_range, is_beyond) = (self.cast(in_range, to), self.compare(CompareOp::Le, beyond, a));
        self.select_int(is_beyond, to.greatest(), in_range)
    }

    /// Every emitter casts a scalar `I64`, and a vector of `I32`.
    fn int_to_float(&mut self, a: Value, to: Scalar) -> Value {
        let (from, ty) = (self.ty(a).scalar, self.ty(a).with(to));
        match from {
            U64 if !ty.is_vector() => {
                // Halving keeps the last bit, which still decides the rounding.
                let (half, last) = (self.shr(a, 1), self.binary_int(And, a, 1));
                let half = self.binary(Or, half, last);
                let [whole, half] = [a, half].map(|value| self.signed_to_float(value, to));
                let (doubled, fits) = (self.binary(Add, half, half), self.compare_int(CompareOp::Le, a, i64::MAX));
                self.select(fits, whole, doubled)
            }
            _ if !ty.is_vector() => {
                let wide = self.cast(a, I64);
                self.cast(wide, to)
            }
            // Each half is exact as a float, so only their sum is rounded.
            U32 => {
                let halves = [self.shr(a, 16), self.binary_int(And, a, 0xffff)];
                let ([high, low], scale) =
                    (halves.map(|half| self.signed_to_float(half, to)), self.builder.float(ty, 65536.0));
                self.op(Op::MulAdd(Fusion::Optional), &[high, scale, low], ty)
            }
            _ => {
                let (bits, sign) = (self.bitcast(a, U64), -from.least());
                let flipped = self.binary_int(Xor, bits, sign);
                let halves =
                    [(self.shr(flipped, 32), 1i128 << 84, sign), (self.binary_int(And, bits, u32::MAX), 1 << 52, 0)];
                let [high, low] = halves.map(|(half, exponent, excess)| {
                    let biased = self.binary_int(Or, half, (exponent as f64).to_bits());
                    let (biased, bias) =
                        (self.bitcast(biased, F64), self.builder.float(ty, (exponent + excess) as f64));
                    self.binary(Sub, biased, bias)
                });
                self.binary(Add, high, low)
            }
        }
    }

    fn signed_to_float(&mut self, a: Value, to: Scalar) -> Value {
        let signed = self.cast(a, self.ty(a).scalar.signed());
        self.cast(signed, to)
    }
}
