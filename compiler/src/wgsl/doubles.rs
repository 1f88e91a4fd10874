//! `f64` for an adapter that has none. Each operation becomes a routine in integers, and then each value its bits.
//!
//! The routines are exact, for subnormals too. They have no branch or loop, and keep to few products of 64 bits, since a
//! driver may paste in every call and those integers may be emulated in turn.

use super::format::{Format, is_finite, is_nan, is_negative, magnitude, shift_sticky, sign};
use super::program::{Program, Site, one};
use super::rounding::{self, after_quotient, after_root};
use super::term::Term;
use crate::ir::*;
use Scalar::{F32, F64, I32, I64, U64};

/// What replaces an operation that takes or gives an `f64`, unless it only moves bits.
pub fn operation(program: &mut Program, builder: &mut Builder, site: &Site, ty: Type) -> Option<Value> {
    use {BinaryOp::*, UnaryOp::*};
    let (operands, sign) = (site.operands, Format::of(F64).sign());
    Some(match site.data.op {
        Op::Unary(Neg) => on_bits(builder, Xor, operands[0], sign),
        Op::Unary(Abs) => on_bits(builder, And, operands[0], sign - 1),
        Op::Unary(Sqrt) => program.formula(builder, "square_root", operands, ty, square_root),
        Op::Unary(op) => program.formula(builder, rounding_name(op), operands, ty, |[a]| to_whole(op, a)),
        Op::Binary(Add) => program.formula(builder, "add", operands, ty, rounding::add),
        Op::Binary(Sub) => {
            let negated = on_bits(builder, Xor, operands[1], sign);
            program.formula(builder, "add", &[operands[0], negated], ty, rounding::add)
        }
        Op::Binary(Mul) => program.formula(builder, "multiply", operands, ty, rounding::multiply),
        Op::Binary(Div) => program.formula(builder, "divide", operands, ty, divide),
        Op::Binary(Min) => program.formula(builder, "minimum", operands, ty, minimum),
        Op::Binary(Max) => program.formula(builder, "maximum", operands, ty, maximum),
        // Rounding twice is shorter, but the maths functions count on a trusted driver to fuse.
        Op::MulAdd(Fusion::Optional) if !program.features.ieee_floats => {
            let product = program.formula(builder, "multiply", &operands[..2], ty, rounding::multiply);
            program.formula(builder, "add", &[product, operands[2]], ty, rounding::add)
        }
        Op::MulAdd(_) => program.formula(builder, "mul_add", operands, ty, rounding::mul_add),
        Op::Compare(op) => program.formula(builder, comparison_name(op), operands, ty, |[a, b]| compare(op, a, b)),
        Op::Cast => program.formula(builder, "convert", operands, ty, |[a]| convert(a, ty.scalar)),
        _ => return None,
    })
}

/// Afterwards there is no `F64`. Each [`operation`] must have been replaced.
pub fn hold_as_bits(program: &mut Program) {
    let has_double = |function: &Function| function.values.values().any(|value| value.ty.scalar == F64);
    if !program.module.functions.values().any(has_double) {
        return;
    }
    let as_bits = |ty: Type| if ty.scalar == F64 { ty.with(U64) } else { ty };
    program.retype(as_bits, |_, builder, site| {
        let ty = site.result().filter(|ty| ty.scalar == F64)?;
        Some(one(builder.op(site.data.op.clone(), site.operands, as_bits(ty))))
    });
}

fn on_bits(builder: &mut Builder, op: BinaryOp, a: Value, mask: i128) -> Value {
    let bits = builder.bitcast(a, U64);
    let changed = builder.binary_int(op, bits, mask);
    builder.bitcast(changed, F64)
}

fn rounding_name(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Floor => "round_down",
        UnaryOp::Ceil => "round_up",
        UnaryOp::Trunc => "round_to_zero",
        _ => "round_to_even",
    }
}

fn comparison_name(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "equal",
        CompareOp::Ne => "unequal",
        CompareOp::Lt => "less",
        CompareOp::Le => "at_most",
    }
}

fn compare<'b>(op: CompareOp, a: Term<'b>, b: Term<'b>) -> Term<'b> {
    // Both zeros have the middle rank.
    let rank = |it: Term<'b>| (it.bits() | Format::of(F64).sign()).unless(is_negative(it), -it.bits());
    let (holds, is_unordered) = (rank(a).compare(op, rank(b)), is_nan(a) | is_nan(b));
    if op == CompareOp::Ne { holds | is_unordered } else { holds & !is_unordered }
}

fn minimum([a, b]: [Term; 2]) -> Term {
    a.unless(compare(CompareOp::Lt, b, a) | is_nan(a), b)
}

fn maximum([a, b]: [Term; 2]) -> Term {
    a.unless(compare(CompareOp::Lt, a, b) | is_nan(a), b)
}

/// Adds what will carry into the units if the number must grow, and clears the fraction.
fn to_whole(op: UnaryOp, a: Term) -> Term {
    let (format, size) = (Format::of(F64), magnitude(a));
    let places = (-format.fields(a).1).clamp(0, format.precision - 1).cast(U64);
    let fraction = (size.constant(1) << places) - 1;
    let (increment, most_for_zero) = match op {
        UnaryOp::RoundEven => ((fraction + ((size >> places) & 1)) >> 1, size.constant(format.bits_of(0.5))),
        UnaryOp::Trunc => (size.constant(0), size),
        _ => {
            let shrinks = if op == UnaryOp::Ceil { is_negative(a) } else { !is_negative(a) };
            (fraction.unless(shrinks, 0), size.constant(0).unless(shrinks, size))
        }
    };
    let unit = format.bits_of(1.0);
    let zero_or_one = size.constant(0).unless(size.above(most_for_zero), unit);
    (((size + increment) & !fraction).unless(size.below(unit), zero_or_one) | sign(a)).bitcast(F64)
}

/// Rust's `as`.
fn convert(a: Term, to: Scalar) -> Term {
    match (a.scalar().is_float(), to.is_float()) {
        (true, true) => to_other_float(a, to),
        (true, false) => to_integer(a, to),
        (false, _) => from_integer(a),
    }
}

fn to_integer(a: Term, to: Scalar) -> Term {
    let format = Format::of(F64);
    let (significand, exponent) = format.fields(a);
    let places = -exponent + format.spare();
    let size = (significand << format.spare()) >> places.cast(U64);
    let size = size.unless(places.below(0), U64.greatest()).unless(!places.below(format.width) | is_nan(a), 0);
    size.min(to.greatest()).unless(is_negative(a), -size.min(-to.least())).cast(to)
}

fn from_integer(a: Term) -> Term {
    let size = a.unary(UnaryOp::Abs).bits().cast(U64);
    let rounded = Format::of(F64).round(size, size.cast(I32).constant(0)).unless(size.equals(0), 0);
    if a.scalar().is_signed() { rounded | sign(a.cast(I64)) } else { rounded }.bitcast(F64)
}

fn to_other_float(a: Term, to: Scalar) -> Term {
    let (from, format, word) = (Format::of(a.scalar()), Format::of(to), to.unsigned());
    let (significand, exponent) = from.fields(a);
    let excess = (from.precision - format.width).max(0);
    let rounded = format.round(shift_sticky(significand, exponent.constant(excess)).cast(word), exponent + excess);
    let finite = rounded.unless(significand.equals(0), 0);
    let size = finite.unless(!is_finite(a), format.infinity()).unless(is_nan(a), format.nan());
    size.unless(is_negative(a), size | format.sign()).bitcast(to)
}

/// How many bits of a quotient or a root are taken from an `f32`'s, and how many there are after one step.
const FIRST_BITS: i128 = 27;
const SECOND_BITS: i128 = 44;

/// A remainder is measured in such units that one in the last place makes about this many bits of them.
const SLOPE_BITS: i128 = 21;

/// Two steps of Newton's method, which take the `f32` `first` to a whole number that is scaled by `2^bits`.
///
/// `remainder` is given a number and its scale. It must fall by `slope` for each one that the number grows.
fn lengthen<'b>(
    first: Term<'b>,
    slope: Term<'b>,
    bits: i128,
    remainder: impl Fn(Term<'b>, i128) -> Term<'b>,
) -> Term<'b> {
    let inverse = (slope.constant(1) / slope).named("inverse");
    let step = |near: Term<'b>, (from, to): (i128, i128)| {
        let short = remainder(near, from).cast(I32).cast(F32) * (inverse * (1 << (to - from)));
        (near << (to - from)) + short.unary(UnaryOp::RoundEven).cast(I32).cast(I64)
    };
    [(FIRST_BITS, SECOND_BITS), (SECOND_BITS, bits)].into_iter().fold(first.cast(Scalar::U32).cast(I64), step)
}

/// The bits of a significand that an `I32` has no room for.
const LOW_BITS: i128 = 24;

fn leading(significand: Term) -> Term {
    (significand >> LOW_BITS).cast(I32).cast(F32)
}

fn divide(operands: [Term; 2]) -> Term {
    rounding::divide_with(operands, |top, scale, bottom| {
        let dropped = Format::of(F64).precision - SLOPE_BITS;
        let first = leading(top) / leading(bottom) * (1 << FIRST_BITS);
        let slope = leading(bottom) / (1 << (dropped - LOW_BITS));
        lengthen(first, slope, scale, |quotient, bits| after_quotient(top, bits, bottom, quotient) >> dropped)
    })
}

fn square_root([a]: [Term; 1]) -> Term {
    rounding::square_root_with(a, |square, scale| {
        // The root of the square itself has the first bits, and the slope of a square is twice its root.
        let first = (leading(square) * (1 << LOW_BITS)).unary(UnaryOp::Sqrt);
        lengthen(first, first / (1 << (FIRST_BITS - SLOPE_BITS)), scale, |root, bits| {
            after_root(square, 2 * (bits - FIRST_BITS), root) >> (bits + 1 - SLOPE_BITS)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wgsl::testing::check;

    #[test]
    fn quotients_and_roots_from_those_of_singles_are_correctly_rounded() {
        check(Op::Binary(BinaryOp::Div), F64, divide);
        check(Op::Unary(UnaryOp::Sqrt), F64, square_root);
    }

    #[test]
    fn doubles_are_put_in_order() {
        for op in [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le] {
            check(Op::Compare(op), F64, |[a, b]| compare(op, a, b));
        }
        check(Op::Binary(BinaryOp::Min), F64, minimum);
        check(Op::Binary(BinaryOp::Max), F64, maximum);
    }

    #[test]
    fn doubles_are_rounded_to_whole_numbers() {
        for op in [UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Trunc, UnaryOp::RoundEven] {
            check(Op::Unary(op), F64, |[a]| to_whole(op, a));
        }
    }

    #[test]
    fn casts_have_rusts_meaning() {
        use Scalar::*;
        for other in [I8, I16, I32, I64, U8, U16, U32, U64, F32] {
            check(Op::Cast, F64, |[a]| convert(a, other));
            check(Op::Cast, other, |[a]| convert(a, F64));
        }
    }
}
