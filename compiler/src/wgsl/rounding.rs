//! Correctly rounded division, square root and multiply-add, none of which WGSL promises.
//!
//! They work on significands as integers of the float's own width. Division and square root start from the hardware's
//! answer, which may be up to 8 ULP out, and mend it with the exact remainder.

use super::term::Term;
use crate::ir::{BinaryOp, Scalar, UnaryOp};

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
pub struct Format {
    scalar: Scalar,
    width: i128,
    /// The bits of a significand, with its leading one.
    precision: i128,
}

impl Format {
    pub fn of(scalar: Scalar) -> Self {
        let precision = if scalar == Scalar::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        Self { scalar, width: scalar.bits().into(), precision: precision.into() }
    }

    pub fn sign(self) -> i128 {
        1 << (self.width - 1)
    }

    pub fn infinity(self) -> i128 {
        self.scalar.round(f64::INFINITY).into()
    }

    fn nan(self) -> i128 {
        self.infinity() | 1 << (self.precision - 2)
    }

    /// The bits of a word that lie above a significand.
    fn spare(self) -> i128 {
        self.width - self.precision
    }

    fn bias(self) -> i128 {
        (1 << (self.spare() - 1)) - 1
    }

    /// The magnitude of `a` as `significand * 2^exponent`, both signed. Unless it is zero, the significand has
    /// `precision` bits.
    fn unpack(self, a: Term) -> (Term, Term) {
        let magnitude = magnitude(a).cast(self.scalar.signed());
        let field = (magnitude >> (self.precision - 1)).max(1);
        let significand = magnitude - ((field - 1) << (self.precision - 1));
        let shift = significand.unary(UnaryOp::LeadingZeros) - self.spare();
        let exponent = field - shift - (self.bias() + self.precision - 1);
        ((significand << shift).named("significand"), exponent.named("exponent"))
    }

    /// The bits of the float nearest to `significand * 2^exponent`. An inexact significand must be odd, and at least
    /// two bits longer than the format's.
    fn round<'b>(self, significand: Term<'b>, exponent: Term<'b>) -> Term<'b> {
        let zeros = significand.bits().unary(UnaryOp::LeadingZeros);
        let field = exponent - zeros.cast(exponent.scalar()) + (self.width - 1 + self.bias());
        let aligned = shift_sticky(significand.bits() << zeros, (-field + 1).max(0).bits());
        let (kept, dropped) = (aligned >> self.spare(), aligned & ((1 << self.spare()) - 1));
        let rounds_up = (dropped + (kept & 1)).above(1 << (self.spare() - 1));
        // The leading one, and any carry out of it, add to the exponent field.
        let below = (field.clamp(1, 2 * self.bias() + 1) - 1).bits() << (self.precision - 1);
        (below + kept + rounds_up.cast(kept.scalar())).min(self.infinity()).named("rounded")
    }

    /// Rounds `x * 2^exponent`, given a whole number within one of `x`, and a remainder with the sign of `x` less that.
    fn round_near<'b>(self, whole: Term<'b>, remainder: Term<'b>, exponent: Term<'b>) -> Term<'b> {
        self.round((whole << 1) + remainder.clamp(-1, 1), exponent - 1)
    }
}

/// The bits of a float, without its sign.
pub fn magnitude(a: Term) -> Term {
    a.bits() & (Format::of(a.scalar()).sign() - 1)
}

/// `a >> amount` for any amount, made odd if a one was lost.
fn shift_sticky<'b>(a: Term<'b>, amount: Term<'b>) -> Term<'b> {
    let amount = amount.min(a.width() - 1);
    let shifted = a >> amount;
    shifted | (a - (shifted << amount)).min(1)
}

/// The whole number nearest to `a / b`, which is small.
fn correction<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    (a.cast(b.scalar()) / b).unary(UnaryOp::RoundEven).cast(a.scalar())
}

pub fn divide([a, b]: [Term; 2]) -> Term {
    let format = Format::of(a.scalar());
    let ((top, top_exponent), (bottom, bottom_exponent)) = (format.unpack(a), format.unpack(b));
    let (scale, divisor) = (format.precision + 1, bottom.cast(format.scalar));
    // Both terms wrap, but their difference is small.
    let remainder = |quotient| (top << scale) - bottom * quotient;
    let estimate = (top.cast(format.scalar) / divisor * (1 << scale)).cast(top.scalar()).named("estimate");
    let quotient = (estimate + correction(remainder(estimate), divisor)).named("quotient");
    let rounded = format.round_near(quotient, remainder(quotient), top_exponent - bottom_exponent - scale);

    let (x, y, infinity) = (magnitude(a), magnitude(b), format.infinity());
    let (is_zero, is_infinite) = (x.equals(0) | y.equals(infinity), x.equals(infinity) | y.equals(0));
    let is_nan = x.max(y).above(infinity) | (is_zero & is_infinite);
    let result = rounded.unless(is_zero, 0).unless(is_infinite, infinity).unless(is_nan, format.nan());
    (result | ((a.bits() ^ b.bits()) & format.sign())).bitcast(format.scalar)
}

pub fn square_root([a]: [Term; 1]) -> Term {
    let format = Format::of(a.scalar());
    let ((significand, exponent), scale) = (format.unpack(a), format.precision + 1);
    let odd = (exponent - scale) & 1;
    let square = significand << odd;
    let remainder = |root| (square << scale) - root * root;
    let approximate = (square.cast(format.scalar) * (1 << scale)).unary(UnaryOp::Sqrt);
    let estimate = approximate.cast(square.scalar()).named("estimate");
    let root = (estimate + correction(remainder(estimate), approximate * 2)).named("root");
    let rounded = format.round_near(root, remainder(root), (exponent - scale) >> 1);

    let is_own_root = magnitude(a).equals(0) | a.bits().equals(format.infinity());
    rounded.unless(a.bits().above(format.infinity()), format.nan()).unless(is_own_root, a.bits()).bitcast(format.scalar)
}

/// An integer of two unsigned words.
#[derive(Clone, Copy)]
struct Wide<'b> {
    high: Term<'b>,
    low: Term<'b>,
}

impl<'b> Wide<'b> {
    fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.below(self.low).cast(low.scalar()), low }
    }

    fn negated_if(self, condition: Term<'b>) -> Self {
        let high = !self.high + self.low.equals(0).cast(self.low.scalar());
        Self { high: self.high.unless(condition, high), low: self.low.unless(condition, -self.low) }
    }

    fn shift_sticky(self, amount: Term<'b>) -> Self {
        let width = amount.width();
        let is_far = !amount.below(width);
        let (high, low) = (self.high.unless(is_far, 0), self.low.unless(is_far, self.high | self.low.min(1)));
        let amount = amount.unless(is_far, amount - width).min(width - 1);
        Self { high: high >> amount, low: shift_sticky(low, amount) | (high << 1 << (amount ^ (width - 1))) }
    }
}

pub fn mul_add([a, b, c]: [Term; 3]) -> Term {
    let format = Format::of(a.scalar());
    let [(x, x_exponent), (y, y_exponent), (z, z_exponent)] = [a, b, c].map(|term| format.unpack(term));
    // The product and the addend start two bits from the top, which leaves room for a carry and a sign.
    let lift = format.spare() - 2;
    let (x, y) = (x.bits() << format.spare(), y.bits() << lift);
    let product = Wide { high: x.binary(BinaryOp::MulHigh, y), low: x * y };
    let addend = Wide { high: z.bits() << lift, low: x.constant(0) };
    let product_exponent = x_exponent + y_exponent - (format.spare() + lift);
    let addend_exponent = (z_exponent - (lift + format.width)).unless(z.equals(0), product_exponent);
    let exponent = product_exponent.max(addend_exponent);

    let is_negative = |bits| !Term::below(bits, format.sign());
    let product = product.shift_sticky((exponent - product_exponent).bits());
    let addend = addend.shift_sticky((exponent - addend_exponent).bits());
    let sum = product.negated_if(is_negative(a.bits() ^ b.bits())).plus(addend.negated_if(is_negative(c.bits())));
    let size = sum.negated_if(is_negative(sum.high));
    let excess = -size.high.unary(UnaryOp::LeadingZeros) + format.width;
    let significand = size.shift_sticky(excess).low;
    let rounded = format.round(significand, exponent + excess.cast(exponent.scalar())) | (sum.high & format.sign());

    let is_special = |term| !(magnitude(term) - 1).below(format.infinity() - 1);
    let result = rounded.unless(significand.equals(0), 0).unless(!magnitude(c).below(format.infinity()), c.bits());
    // A product that is zero or not finite needs no rounding.
    result.unless(is_special(a) | is_special(b), (a * b + c).bits()).bitcast(format.scalar)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::interpret::{Effects, Faulted, Interpreter, Scalars};
    use crate::ir::{Builder, Function, FunctionId, Fusion, Label, Op};
    use crate::{passes::rewrite, wgsl::program::one};
    use std::cell::RefCell;

    struct Pure;

    impl Effects for Pure {
        type Error = Faulted;

        fn dispatch(&mut self, _: FunctionId, _: &[u64], _: &[u64]) -> Result<Scalars, Faulted> {
            unreachable!("a routine has no dispatch")
        }
    }

    pub fn evaluate(routine: &Function, operands: &[u64]) -> u64 {
        Interpreter::new(routine).call(operands, &mut Pure).unwrap()[0]
    }

    pub fn routine<const N: usize>(scalar: Scalar, formula: fn([Term; N]) -> Term) -> Function {
        let builder = RefCell::new(Builder::new("routine"));
        let params = [(); N].map(|()| builder.borrow_mut().parameter(scalar));
        let result = formula(params.map(|param| Term::new(&builder, param))).value;
        let mut builder = builder.into_inner();
        builder.break_to(Label::FUNCTION, &[result]);
        builder.finish(vec![scalar.into()])
    }

    /// `formula`, on hardware whose division and square root are `error` ULP out.
    fn on_sloppy_hardware<const N: usize>(scalar: Scalar, error: i32, formula: fn([Term; N]) -> Term) -> Function {
        rewrite(&routine(scalar, formula), |_, builder, data, operands| {
            matches!(data.op, Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt)).then(|| {
                let exact = builder.op(data.op.clone(), operands, scalar);
                let factor = builder.constant(scalar, scalar.round(1.0).wrapping_add_signed(error.into()));
                one(builder.binary(BinaryOp::Mul, exact, factor))
            })
        })
    }

    fn check<const N: usize>(op: Op, formula: fn([Term; N]) -> Term) {
        let mut state = 1_u64;
        let mut random = move || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            state ^ state >> 29
        };
        for (scalar, error) in [(Scalar::F32, 4), (Scalar::F32, -8), (Scalar::F64, 4), (Scalar::F64, -8)] {
            let routine = on_sloppy_hardware(scalar, error, formula);
            for round in 0..10_000 {
                // Short significands make exact results and ties.
                let mut operands =
                    [(); N].map(|()| (random() >> (random() % 8 / 7 * 9) << (random() % 64)) & scalar.ones());
                if let ([a, b, c], 0) = (&mut operands[..], round % 2) {
                    let product = UnaryOp::Neg.apply(scalar, BinaryOp::Mul.apply(scalar, *a, *b));
                    *c = product ^ (random() & scalar.ones()) >> (5 + random() % 59);
                }
                let (got, wanted) = (evaluate(&routine, &operands), op.apply(scalar, scalar, &operands));
                assert_eq!(scalar.show(got), scalar.show(wanted), "{:?}", operands.map(|bits| scalar.show(bits)));
            }
        }
    }

    #[test]
    fn division_is_correctly_rounded() {
        check(Op::Binary(BinaryOp::Div), divide);
    }

    #[test]
    fn square_root_is_correctly_rounded() {
        check(Op::Unary(UnaryOp::Sqrt), square_root);
    }

    #[test]
    fn mul_add_rounds_once() {
        check(Op::MulAdd(Fusion::Required), mul_add);
    }
}
