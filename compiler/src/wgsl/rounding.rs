//! Correctly rounded arithmetic, in integers. WGSL promises it of no division, square root or multiply-add, and an
//! adapter with no `f64` needs the sum and the product too.
//!
//! Division and square root start from the hardware's answer, which may be up to 8 ULP out, and mend it with the exact
//! remainder.

use super::format::{Format, is_finite, is_nan, is_negative, leading_zeros, magnitude, odd_if, shift_sticky, sign};
use super::term::Term;
use crate::ir::{BinaryOp, UnaryOp};

pub fn add([a, b]: [Term; 2]) -> Term {
    let format = Format::of(a.scalar());
    let (large, small) = by_magnitude(a, b);
    let ((x, exponent), (y, small_exponent)) = (format.fields(large), format.fields(small));
    // This leaves room for a carry.
    let lift = format.spare() - 1;
    let y = shift_sticky(y << lift, exponent - small_exponent);
    let sum = ((x << lift) + y.unless(is_negative(a.bits() ^ b.bits()), -y)).named("sum");
    let rounded = format.round(sum, exponent - lift) | sign(large);
    rounded.unless(sum.equals(0) | !is_finite(large), trivial_sum(a, b)).bitcast(format.scalar)
}

/// The greater, and the lesser. A NaN is greater than any number.
fn by_magnitude<'b>(a: Term<'b>, b: Term<'b>) -> (Term<'b>, Term<'b>) {
    let is_swapped = magnitude(a).below(magnitude(b));
    let [large, small] = [(a, b), (b, a)].map(|(it, other)| it.bits().unless(is_swapped, other.bits()));
    (large.bitcast(a.scalar()), small.bitcast(a.scalar()))
}

/// The bits of `a + b`, if they cancel, or either is zero or not finite.
fn trivial_sum<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    let (format, (large, _)) = (Format::of(a.scalar()), by_magnitude(a, b));
    let cancelled = large.bits().constant(format.nan()).unless(is_finite(large), 0);
    large.bits().unless((a.bits() ^ b.bits()).equals(format.sign()), cancelled)
}

pub fn multiply([a, b]: [Term; 2]) -> Term {
    let format = Format::of(a.scalar());
    let [(x, x_exponent), (y, y_exponent)] = [a, b].map(|term| format.unpack(term));
    let product = Wide::product(x << format.spare(), y << format.spare());
    let exponent = x_exponent + y_exponent + (format.width - 2 * format.spare());
    let rounded = format.round(odd_if(product.high, !product.low.equals(0)), exponent);
    unless_trivial_product(rounded, a, b).0.bitcast(format.scalar)
}

/// The bits of `a * b`, given its `usual` magnitude, and whether that was of no use.
fn unless_trivial_product<'b>(usual: Term<'b>, a: Term<'b>, b: Term<'b>) -> (Term<'b>, Term<'b>) {
    let (is_zero, is_infinite) = (magnitude(a).equals(0) | magnitude(b).equals(0), !(is_finite(a) & is_finite(b)));
    (unless_at_limit(usual, [a, b], is_zero, is_infinite), is_zero | is_infinite)
}

/// The bits of a product or a quotient, given its `usual` magnitude, and whether an operand makes it zero or infinite.
fn unless_at_limit<'b>(usual: Term<'b>, [a, b]: [Term<'b>; 2], is_zero: Term<'b>, is_infinite: Term<'b>) -> Term<'b> {
    let format = Format::of(a.scalar());
    let is_undefined = is_nan(a) | is_nan(b) | (is_zero & is_infinite);
    let size = usual.unless(is_zero, 0).unless(is_infinite, format.infinity()).unless(is_undefined, format.nan());
    size | sign(a.bits() ^ b.bits())
}

/// The whole number nearest to `a / b`, which is small.
fn correction<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    (a.cast(b.scalar()) / b).unary(UnaryOp::RoundEven).cast(a.scalar())
}

/// The remainder of `top * 2^scale` for a near `quotient`. Both terms wrap, but their difference is small.
pub fn after_quotient<'b>(top: Term<'b>, scale: i128, bottom: Term<'b>, quotient: Term<'b>) -> Term<'b> {
    (top << scale) - bottom * quotient
}

/// The same for a near `root` of `square * 2^scale`.
pub fn after_root<'b>(square: Term<'b>, scale: i128, root: Term<'b>) -> Term<'b> {
    after_quotient(square, scale, root, root)
}

pub fn divide([a, b]: [Term; 2]) -> Term {
    divide_with([a, b], |top, scale, bottom| {
        let divisor = bottom.cast(a.scalar());
        let estimate = (top.cast(a.scalar()) / divisor * (1 << scale)).cast(top.scalar()).named("estimate");
        estimate + correction(after_quotient(top, scale, bottom, estimate), divisor)
    })
}

/// `near` takes `top, scale, bottom`, and gives a whole number within one of `top * 2^scale / bottom`. All are signed.
pub fn divide_with<'b>([a, b]: [Term<'b>; 2], near: impl FnOnce(Term<'b>, i128, Term<'b>) -> Term<'b>) -> Term<'b> {
    let format = Format::of(a.scalar());
    let ((top, top_exponent), (bottom, bottom_exponent)) = (format.unpack(a), format.unpack(b));
    let ([top, bottom], scale) = ([top, bottom].map(|it| it.cast(format.scalar.signed())), format.precision + 1);
    let quotient = near(top, scale, bottom).named("quotient");
    let remainder = after_quotient(top, scale, bottom, quotient);
    let rounded = format.round_near(quotient, remainder, top_exponent - bottom_exponent - scale);

    let (is_zero, is_infinite) = (magnitude(a).equals(0) | !is_finite(b), !is_finite(a) | magnitude(b).equals(0));
    unless_at_limit(rounded, [a, b], is_zero, is_infinite).bitcast(format.scalar)
}

pub fn square_root([a]: [Term; 1]) -> Term {
    square_root_with(a, |square, scale| {
        let approximate = (square.cast(a.scalar()) * (1 << scale)).unary(UnaryOp::Sqrt);
        let estimate = approximate.cast(square.scalar()).named("estimate");
        estimate + correction(after_root(square, scale, estimate), approximate * 2)
    })
}

/// `near` takes `square, scale`, and gives a whole number within one of the root of `square * 2^scale`. Both are signed.
pub fn square_root_with<'b>(a: Term<'b>, near: impl FnOnce(Term<'b>, i128) -> Term<'b>) -> Term<'b> {
    let format = Format::of(a.scalar());
    let ((significand, exponent), scale) = (format.unpack(a), format.precision + 1);
    let odd = (exponent - scale) & 1;
    let square = significand.unless(odd.equals(1), significand << 1).cast(format.scalar.signed());
    let root = near(square, scale).named("root");
    let rounded = format.round_near(root, after_root(square, scale, root), (exponent - scale) >> 1);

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
    fn product(a: Term<'b>, b: Term<'b>) -> Self {
        Self { high: a.binary(BinaryOp::MulHigh, b), low: a * b }
    }

    fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.below(self.low).cast(low.scalar()), low }
    }

    fn negated_if(self, condition: Term<'b>) -> Self {
        let high = !self.high + self.low.equals(0).cast(self.low.scalar());
        Self { high: self.high.unless(condition, high), low: self.low.unless(condition, -self.low) }
    }

    fn shift_sticky(self, amount: Term<'b>) -> Self {
        let width = self.low.width();
        let is_far = !amount.below(width);
        let (high, low) = (self.high.unless(is_far, 0), self.low.unless(is_far, self.high | self.low.min(1)));
        let amount = amount.unless(is_far, amount - width).min(width - 1);
        let places = amount.cast(low.scalar());
        Self { high: high >> places, low: shift_sticky(low, amount) | (high << 1 << (places ^ (width - 1))) }
    }
}

pub fn mul_add([a, b, c]: [Term; 3]) -> Term {
    let format = Format::of(a.scalar());
    let [(x, x_exponent), (y, y_exponent), (z, z_exponent)] = [a, b, c].map(|term| format.unpack(term));
    // The product and the addend start two bits from the top, which leaves room for a carry and a sign.
    let lift = format.spare() - 2;
    let product = Wide::product(x << format.spare(), y << lift);
    let addend = Wide { high: z << lift, low: z.constant(0) };
    let product_exponent = x_exponent + y_exponent - (format.spare() + lift);
    let addend_exponent = (z_exponent - (lift + format.width)).unless(z.equals(0), product_exponent);
    let exponent = product_exponent.max(addend_exponent);

    let product = product.shift_sticky(exponent - product_exponent);
    let addend = addend.shift_sticky(exponent - addend_exponent);
    let sum = product.negated_if(is_negative(a.bits() ^ b.bits())).plus(addend.negated_if(is_negative(c)));
    let size = sum.negated_if(is_negative(sum.high));
    let excess = -leading_zeros(size.high) + format.width;
    let significand = size.shift_sticky(excess).low;
    let rounded = (format.round(significand, exponent + excess) | sign(sum.high)).unless(significand.equals(0), 0);

    // Beside an addend that is not finite, any usual product may as well be zero.
    let (product, is_trivial) = unless_trivial_product(z.constant(0), a, b);
    rounded.unless(is_trivial | !is_finite(c), trivial_sum(product.bitcast(format.scalar), c)).bitcast(format.scalar)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Fusion, Op, Scalar};
    use crate::wgsl::testing;

    fn check<const N: usize>(op: Op, formula: fn([Term; N]) -> Term) {
        [Scalar::F32, Scalar::F64].into_iter().for_each(|scalar| testing::check(op.clone(), scalar, formula));
    }

    #[test]
    fn sums_and_products_are_correctly_rounded() {
        check(Op::Binary(BinaryOp::Add), add);
        check(Op::Binary(BinaryOp::Mul), multiply);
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
