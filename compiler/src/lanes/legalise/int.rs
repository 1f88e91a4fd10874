//! Integer operations from simpler ones.

use super::*;
use BinaryOp::*;
use Scalar::*;

impl Legaliser<'_> {
    pub(super) fn expand_int(&mut self, op: &Op, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (&Op::Unary(op), &[a]) => Some(self.expand_unary(op, a)),
            (&Op::Binary(op), &[a, b]) => self.expand_binary(op, a, b),
            (&Op::Compare(op), &[a, b]) => Some(self.expand_compare(op, a, b)),
            _ => None,
        }
    }

    fn expand_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = self.ty(a);
        match op {
            UnaryOp::Neg => {
                let zero = self.builder.int(ty, 0);
                self.binary(Sub, zero, a)
            }
            UnaryOp::Abs => {
                let (is_negative, negated) = (self.compare_int(CompareOp::Lt, a, 0), self.unary(UnaryOp::Neg, a));
                self.select(is_negative, negated, a)
            }
            _ => self.count_bits(op, a),
        }
    }

    fn expand_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        Some(match (op, ty.scalar) {
            (Min | Max, _) => {
                let is_less = self.compare(CompareOp::Lt, a, b);
                if op == Min { self.select(is_less, a, b) } else { self.select(is_less, b, a) }
            }
            (SaturatingAdd | SaturatingSub, _) => self.saturating(op, a, b),
            (MulHigh, _) if !ty.is_vector() => {
                let wide = Scalar::int(8, ty.scalar.is_signed());
                let (a, b) = (self.cast(a, wide), self.cast(b, wide));
                let product = self.binary(Mul, a, b);
                let high = self.shr(product, ty.scalar.bits());
                self.cast(high, ty.scalar)
            }
            (Mul, I8 | U8) => self.in_wider_lanes(a, b, |this, a, b| this.binary(Mul, a, b)),
            (Mul, I64 | U64) => self.reinterpreted(U64, [a, b], |this, [a, b]| {
                let (a_high, b_high) = (this.shr(a, 32), this.shr(b, 32));
                let [low, left, right] = [(a, b), (a_high, b), (a, b_high)].map(|(a, b)| this.mul_halves(a, b));
                let middle = this.binary(Add, left, right);
                let middle = this.shl(middle, 32);
                this.binary(Add, low, middle)
            }),
            (MulHigh, I8 | U8 | I16 | U16) => self.in_wider_lanes(a, b, |this, a, b| {
                let product = this.binary(Mul, a, b);
                this.shr(product, ty.scalar.bits())
            }),
            (MulHigh, U32) => {
                let evens = [a, b].map(|operand| self.bitcast(operand, U64));
                let odds = evens.map(|pairs| self.shr(pairs, 32));
                let [evens, odds] = [evens, odds].map(|[a, b]| self.mul_halves(a, b));
                // Only AVX-512 moves lanes from two registers as quickly as it blends them.
                let is_moved = !self.emitter.has_mask_registers();
                let evens = if is_moved { self.shr(evens, 32) } else { evens };
                let upper = |lane: u8| if lane % 2 == 1 { ty.lanes + lane } else { lane + u8::from(!is_moved) };
                let halves = [evens, odds].map(|products| self.bitcast(products, U32));
                self.builder.op(Op::Register(RegisterOp::Shuffle((0..ty.lanes).map(upper).collect())), &halves, ty)
            }
            (MulHigh, U64) if ty.lanes > 2 => {
                let (a_high, b_high) = (self.shr(a, 32), self.shr(b, 32));
                let [low, left, right, high] =
                    [(a, b), (a_high, b), (a, b_high), (a_high, b_high)].map(|(a, b)| self.mul_halves(a, b));
                // Neither of these sums can wrap.
                let carried = self.shr(low, 32);
                let left = self.binary(Add, left, carried);
                let lower_left = self.binary_int(And, left, u32::MAX);
                let right = self.binary(Add, right, lower_left);
                [left, right].into_iter().fold(high, |sum, middle| {
                    let carried = self.shr(middle, 32);
                    self.binary(Add, sum, carried)
                })
            }
            (MulHigh, I32) => {
                let unsigned = self.reinterpreted(U32, [a, b], |this, [a, b]| this.binary(MulHigh, a, b));
                [(a, b), (b, a)].into_iter().fold(unsigned, |high, (signed, other)| {
                    let sign = self.shr(signed, 31);
                    let excess = self.binary(And, sign, other);
                    self.binary(Sub, high, excess)
                })
            }
            _ => return None,
        })
    }

    fn expand_compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        let signed = self.ty(a).scalar.signed();
        if op == CompareOp::Lt {
            let [a, b] = [a, b].map(|unsigned| {
                let bits = self.bitcast(unsigned, signed);
                self.binary_int(Xor, bits, signed.least())
            });
            return self.compare(op, a, b);
        }
        let (negated, a, b) = op.negated(a, b);
        let opposite = self.compare(negated, a, b);
        self.unary(UnaryOp::Not, opposite)
    }

    fn saturating(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let scalar = self.ty(a).scalar;
        let plain = if op == SaturatingAdd { Add } else { Sub };
        if !scalar.is_signed() {
            let (clamp, limit) = if plain == Add { (Min, self.unary(UnaryOp::Not, b)) } else { (Max, b) };
            let clamped = self.binary(clamp, a, limit);
            return self.binary(plain, clamped, b);
        }
        // It overflowed if it moved the other way than the sign of `b` says.
        let wrapped = self.binary(plain, a, b);
        let moved = if plain == Add {
            self.compare(CompareOp::Lt, wrapped, a)
        } else {
            self.compare(CompareOp::Lt, a, wrapped)
        };
        let should_move = self.compare_int(CompareOp::Lt, b, 0);
        let overflowed = self.binary(Xor, moved, should_move);
        let sign = self.shr(a, scalar.bits() - 1);
        let limit = self.binary_int(Xor, sign, scalar.greatest());
        self.select(overflowed, limit, wrapped)
    }

    fn mul_halves(&mut self, a: Value, b: Value) -> Value {
        self.builder.op(Op::Register(RegisterOp::MulHalves), &[a, b], self.ty(a))
    }

    /// Shifts a vector, on a machine that may be unable to shift each lane by its own amount.
    pub(super) fn shift(&mut self, op: BinaryOp, a: Value, amounts: Value, can_shift_each: bool) -> Value {
        match self.same_in_all_lanes(amounts) {
            Some(amount) if !can_shift_each || self.builder.known(amount).is_some() => self.shift_all(op, a, amount),
            _ if can_shift_each => {
                let amounts = self.binary_int(And, amounts, self.ty(a).scalar.bits() - 1);
                self.builder.binary(op, a, amounts)
            }
            _ if self.can_shift_pairs(op, self.ty(a)) => {
                let amounts = self.binary_int(And, amounts, self.ty(a).scalar.bits() - 1);
                self.in_wider_lanes(a, amounts, |this, a, amounts| this.builder.binary(op, a, amounts))
            }
            _ => self.shift_each(op, a, amounts),
        }
    }

    fn can_shift_pairs(&self, op: BinaryOp, Type { scalar, lanes }: Type) -> bool {
        let pair = || Scalar::int(2 * scalar.bytes(), scalar.is_signed());
        scalar.bytes() < 8 && self.emitter.has(&Op::Binary(op), pair().times(lanes / 2), pair())
    }

    /// Shifts every lane by one scalar.
    fn shift_all(&mut self, op: BinaryOp, a: Value, amount: Value) -> Value {
        let (ty, shift) = (self.ty(a), Op::Register(RegisterOp::ShiftAll { left: op == Shl }));
        let amount = self.binary_int(And, amount, ty.scalar.bits() - 1);
        if self.builder.known(amount) == Some(0) {
            a
        } else if self.emitter.has(&shift, ty, ty.scalar) {
            self.builder.op(shift, &[a, amount], ty)
        } else if ty.scalar.is_signed() && op == Shr {
            // Flipping a negative number's bits before and after brings in ones.
            let (is_negative, zero) = (self.compare_int(CompareOp::Lt, a, 0), self.builder.int(ty, 0));
            let sign = self.select_int(is_negative, -1, zero);
            let positive = self.binary(Xor, a, sign);
            let shifted =
                self.reinterpreted(ty.scalar.unsigned(), [positive], |this, [a]| this.shift_all(op, a, amount));
            self.binary(Xor, shifted, sign)
        } else {
            // Bytes shift in pairs, and lose the bits that crossed over.
            let shifted = self.reinterpreted(U16, [a], |this, [pairs]| this.shift_all(op, pairs, amount));
            let (ones, amount) = (self.builder.int(U8, -1), self.cast(amount, U8));
            let kept = self.binary(op, ones, amount);
            let kept = self.cast(kept, ty.scalar);
            let kept = self.builder.splat(kept, ty.lanes);
            self.binary(And, shifted, kept)
        }
    }

    /// Shifts each lane by its own amount, one bit of that at a time.
    fn shift_each(&mut self, op: BinaryOp, a: Value, amounts: Value) -> Value {
        (0..self.ty(a).scalar.bits().ilog2()).fold(a, |value, step| {
            let (bit, shifted) = (self.binary_int(And, amounts, 1 << step), self.binary_int(op, value, 1 << step));
            let is_clear = self.compare_int(CompareOp::Eq, bit, 0);
            self.select(is_clear, value, shifted)
        })
    }

    /// `f` of the operands' bits as `scalar`s, as the first operand's type again.
    pub(super) fn reinterpreted<const N: usize>(
        &mut self,
        scalar: Scalar,
        operands: [Value; N],
        f: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let (original, operands) = (self.ty(operands[0]).scalar, operands.map(|operand| self.bitcast(operand, scalar)));
        let result = f(self, operands);
        self.bitcast(result, original)
    }

    /// `f` of the even lanes and of the odd ones, each extended to twice its size, with the results cut back.
    pub(super) fn in_wider_lanes(&mut self, a: Value, b: Value, f: impl Fn(&mut Self, Value, Value) -> Value) -> Value {
        let scalar = self.ty(a).scalar;
        self.reinterpreted(Scalar::int(2 * scalar.bytes(), scalar.is_signed()), [a, b], |this, pairs| {
            let evens = pairs.map(|pairs| match scalar.is_signed() {
                true => {
                    let raised = this.shl(pairs, scalar.bits());
                    this.shr(raised, scalar.bits())
                }
                false => this.binary_int(And, pairs, scalar.ones()),
            });
            let odds = pairs.map(|pairs| this.shr(pairs, scalar.bits()));
            let [evens, odds] = [evens, odds].map(|[a, b]| f(this, a, b));
            let (evens, odds) = (this.binary_int(And, evens, scalar.ones()), this.shl(odds, scalar.bits()));
            this.binary(Or, evens, odds)
        })
    }
}
