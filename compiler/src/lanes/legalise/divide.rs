//! Integer division, which no SIMD unit has: by a multiply when all lanes share the divisor, and else through floats.
//!
//! The multipliers are those of Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).

use super::*;
use crate::lanes::vectorise::INTEGER_BIAS;
use BinaryOp::*;
use Scalar::*;

impl Legaliser<'_> {
    pub(super) fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let shared = self.same_in_all_lanes(b).map(|divisor| self.or_one(divisor));
        let constant = shared.and_then(|divisor| self.builder.function().int_constant(divisor));
        let mut divisor = if let Some(shared) = shared { self.builder.splat(shared, ty.lanes) } else { self.or_one(b) };
        let quotient = match (shared, constant) {
            (_, Some(constant @ 1..)) if constant.count_ones() == 1 => self.by_power_of_two(a, constant.ilog2()),
            (_, Some(constant)) if let Some(quotient) = self.by_exact_multiplier(a, constant) => quotient,
            (Some(shared), _) if ty.scalar.bytes() < 8 => self.by_multiplying(a, shared),
            (Some(shared), _) if ty.is_vector() || constant.is_some() => self.by_reciprocal(a, shared),
            _ if ty.is_vector() => (ty.scalar.bytes() < 8).then(|| self.through_floats(a, divisor))?,
            _ => {
                if ty.scalar.is_signed() {
                    let is_least = self.compare_int(CompareOp::Eq, a, ty.scalar.least());
                    let negates = self.compare_int(CompareOp::Eq, divisor, -1);
                    let overflows = self.binary(And, is_least, negates);
                    divisor = self.select_int(overflows, 1, divisor);
                }
                self.builder.binary(Div, a, divisor)
            }
        };
        Some(if op == Div {
            quotient
        } else {
            let product = self.binary(Mul, quotient, divisor);
            self.binary(Sub, a, product)
        })
    }

    /// Dividing by zero gives what dividing by one does.
    fn or_one(&mut self, divisor: Value) -> Value {
        let is_zero = self.compare_int(CompareOp::Eq, divisor, 0);
        self.select_int(is_zero, 1, divisor)
    }

    fn by_power_of_two(&mut self, mut a: Value, exponent: u32) -> Value {
        let scalar = self.ty(a).scalar;
        if scalar.is_signed() && exponent > 0 {
            // A shift rounds down, so a negative number is first raised by one less than the divisor.
            let sign = if exponent > 1 { self.shr(a, scalar.bits() - 1) } else { a };
            let raise =
                self.reinterpreted(scalar.unsigned(), [sign], |this, [sign]| this.shr(sign, scalar.bits() - exponent));
            a = self.binary(Add, a, raise);
        }
        self.shr(a, exponent)
    }

    /// For many constants, an unsigned quotient is just the top of one product.
    fn by_exact_multiplier(&mut self, a: Value, divisor: i128) -> Option<Value> {
        let scalar = Some(self.ty(a).scalar).filter(|scalar| !scalar.is_signed())?;
        let (divisor, shift) = (divisor as u128, divisor.ilog2());
        let multiplier = (1u128 << (scalar.bits() + shift)).div_ceil(divisor);
        (multiplier * divisor - (1 << (scalar.bits() + shift)) <= 1 << shift).then(|| {
            let high = self.binary_int(MulHigh, a, multiplier as u64);
            self.shr(high, shift)
        })
    }

    /// For 64 bits. With the reciprocal rounded down, the quotient is at most one too small.
    fn by_reciprocal(&mut self, a: Value, divisor: Value) -> Value {
        let Type { scalar, lanes } = self.ty(a);
        let [dividend, magnitude] = [a, divisor].map(|operand| {
            let magnitude = if scalar.is_signed() { self.unary(UnaryOp::Abs, operand) } else { operand };
            self.cast(magnitude, U64)
        });
        let most = self.builder.int(U64, u64::MAX);
        let reciprocal = self.builder.binary(Div, most, magnitude);
        let [reciprocal, magnitude] = [reciprocal, magnitude].map(|value| self.builder.splat(value, lanes));
        let estimate = self.binary(MulHigh, dividend, reciprocal);
        let product = self.binary(Mul, estimate, magnitude);
        let (left, next) = (self.binary(Sub, dividend, product), self.binary_int(Add, estimate, 1));
        let is_short = self.compare(CompareOp::Le, magnitude, left);
        let quotient = self.select(is_short, next, estimate);
        let quotient = self.cast(quotient, scalar);
        if !scalar.is_signed() {
            return quotient;
        }
        let divisor = self.builder.splat(divisor, lanes);
        let signs = self.binary(Xor, a, divisor);
        let (is_negative, negated) = (self.compare_int(CompareOp::Lt, signs, 0), self.unary(UnaryOp::Neg, quotient));
        self.select(is_negative, negated, quotient)
    }

    fn by_multiplying(&mut self, a: Value, divisor: Value) -> Value {
        let Type { scalar, lanes } = self.ty(a);
        let wide = self.cast(divisor, I64);
        let magnitude = self.unary(UnaryOp::Abs, wide);
        let magnitude = self.cast(magnitude, U64);
        let (one, all_bits) = (self.builder.int(U64, 1), self.builder.int(U64, 64));
        let below = self.binary(Sub, magnitude, one);
        let spare_bits = self.unary(UnaryOp::LeadingZeros, below);
        // The least power of two that is no less than the divisor, and how much of its exponent is shifted out early.
        let exponent = self.binary(Sub, all_bits, spare_bits);
        let early = self.binary(Min, exponent, one);
        let late = self.binary(Sub, exponent, early);
        let numerator = match scalar.is_signed() {
            true => self.binary(Shl, one, late),
            false => {
                let power = self.binary(Shl, one, exponent);
                self.binary(Sub, power, magnitude)
            }
        };
        let numerator = self.shl(numerator, scalar.bits());
        let multiplier = self.binary(Div, numerator, magnitude);
        let multiplier = self.binary(Add, multiplier, one);
        let [multiplier, early, late] = [multiplier, early, late].map(|value| {
            let value = self.cast(value, scalar);
            self.builder.splat(value, lanes)
        });
        let high = self.binary(MulHigh, a, multiplier);
        if !scalar.is_signed() {
            let rest = self.binary(Sub, a, high);
            let half = self.binary(Shr, rest, early);
            let sum = self.binary(Add, high, half);
            return self.binary(Shr, sum, late);
        }
        let sum = self.binary(Add, a, high);
        let (floor, sign) = (self.binary(Shr, sum, late), self.shr(a, scalar.bits() - 1));
        let quotient = self.binary(Sub, floor, sign);
        let negates = self.shr(divisor, scalar.bits() - 1);
        let negates = self.builder.splat(negates, lanes);
        let flipped = self.binary(Xor, quotient, negates);
        self.binary(Sub, flipped, negates)
    }

    /// A float with over twice the integers' digits never rounds a quotient up to the next whole number.
    fn through_floats(&mut self, a: Value, b: Value) -> Value {
        let bytes = self.ty(a).scalar.bytes();
        self.in_wider_lanes(a, b, |this, a, b| match bytes {
            1 => this.through_floats(a, b),
            2 => this.reinterpreted(I32, [a, b], |this, operands| {
                let [a, b] = operands.map(|operand| this.cast(operand, F32));
                let quotient = this.binary(Div, a, b);
                this.truncate(quotient)
            }),
            _ => {
                let bias = this.builder.float(this.ty(a).with(F64), INTEGER_BIAS);
                let [x, y] = [a, b].map(|operand| {
                    let biased = this.binary_int(Add, operand, INTEGER_BIAS.to_bits());
                    let biased = this.bitcast(biased, F64);
                    this.binary(Sub, biased, bias)
                });
                let quotient = this.binary(Div, x, y);
                let whole = this.unary(UnaryOp::Trunc, quotient);
                let biased = this.binary(Add, whole, bias);
                this.bitcast(biased, this.ty(a).scalar)
            }
        })
    }
}
