//! Replaces the integer operations that WGSL lacks, or that drivers get wrong.
//!
//! Afterwards a shift's amount is in range, only 32-bit unsigned integers have their bits counted, division of integers is of at
//! least 32 bits and not by a constant zero, `Rem` is unsigned, `Neg` is signed, no `I64`s are put in order, and
//! nothing saturates or is `MulHigh`.

use super::program::{Program, lane_by_lane, one};
use super::term::Term;
use crate::ir::*;
use BinaryOp::*;
use UnaryOp::{Abs, CountOnes, LeadingZeros, Neg, TrailingZeros};

pub fn legalise(program: &mut Program) {
    program.rewrite(|program, builder, site| {
        if let (&Op::Compare(op @ (CompareOp::Lt | CompareOp::Le)), &[a, b]) = (&site.data.op, site.operands) {
            return (builder.ty(a).scalar == Scalar::I64).then(|| one(compare_as_unsigned(builder, op, a, b)));
        }
        let ty = site.result().filter(|ty| ty.scalar.is_int())?;
        match (&site.data.op, site.operands) {
            (&Op::Unary(op), &[a]) => unary(program, builder, op, a, ty).map(one),
            (&Op::Binary(op), &[a, b]) => binary(program, builder, op, a, b, ty).map(one),
            _ => None,
        }
    });
}

/// Mesa 22 gets the order of a widened `i32` and a constant wrong, wherever its optimiser finds the two.
fn compare_as_unsigned(builder: &mut Builder, op: CompareOp, a: Value, b: Value) -> Value {
    let [a, b] = [a, b].map(|signed| {
        let bits = builder.bitcast(signed, Scalar::U64);
        builder.binary_int(Xor, bits, 1u64 << 63)
    });
    builder.compare(op, a, b)
}

fn unary(program: &mut Program, builder: &mut Builder, op: UnaryOp, a: Value, ty: Type) -> Option<Value> {
    let name = match op {
        Neg if !ty.scalar.is_signed() => {
            let zero = builder.int(ty, 0);
            return Some(builder.binary(Sub, zero, a));
        }
        _ if ty.scalar == Scalar::U32 => return None,
        CountOnes => "count_ones",
        LeadingZeros => "leading_zeros",
        TrailingZeros => "trailing_zeros",
        _ => return None,
    };
    Some(program.formula(builder, name, &[a], ty, |[a]| count_bits(op, a.bits()).cast(ty.scalar)))
}

fn count_bits(op: UnaryOp, a: Term) -> Term {
    let low = a.cast(Scalar::U32).unary(op);
    if a.width() <= 32 {
        return if op == LeadingZeros { low - (32 - a.width()) } else { low.min(a.width()) };
    }
    let high = (a >> 32).cast(Scalar::U32).unary(op);
    match op {
        LeadingZeros => high.unless(high.equals(32), low + 32),
        TrailingZeros => low.unless(low.equals(32), high + 32),
        _ => low + high,
    }
}

fn binary(program: &mut Program, builder: &mut Builder, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Value> {
    let (scalar, operands) = (ty.scalar, &[a, b]);
    Some(match op {
        Shl | Shr => {
            let amount = builder.binary_int(And, b, scalar.bits() - 1);
            builder.binary(op, a, amount)
        }
        Div | Rem if builder.unpack(b).iter().any(|&lane| builder.known(lane) == Some(0)) => {
            lane_by_lane(builder, operands, ty.lanes, |builder, lane| match builder.known(lane[1]) {
                Some(0) if op == Div => lane[0],
                Some(0) => lane[1],
                _ => divide(program, builder, op, lane[0], lane[1]),
            })
        }
        Div | Rem => divide(program, builder, op, a, b),
        MulHigh if scalar.bytes() == 4 && program.features.int64 => {
            program.formula(builder, "mul_high", operands, ty, wide_mul_high)
        }
        MulHigh => program.formula(builder, "mul_high", operands, ty, long_mul_high),
        SaturatingAdd => program.formula(builder, "saturating_add", operands, ty, |[a, b]| match scalar.is_signed() {
            true => a.clamp(-b.min(0) + scalar.least(), -b.max(0) + scalar.greatest()) + b,
            false => a.min(!b) + b,
        }),
        SaturatingSub => program.formula(builder, "saturating_sub", operands, ty, |[a, b]| match scalar.is_signed() {
            true => a.clamp(b.max(0) + scalar.least(), b.min(0) + scalar.greatest()) - b,
            false => a.max(b) - b,
        }),
        _ => return None,
    })
}

fn divide(program: &mut Program, builder: &mut Builder, op: BinaryOp, a: Value, b: Value) -> Value {
    let ty = builder.ty(a);
    if op == Rem && ty.scalar.is_signed() {
        // Vulkan leaves the remainder of a negative number undefined, and NVIDIA's differs from Rust's.
        return program.formula(builder, "remainder", &[a, b], ty, |[a, b]| {
            let size = (a.unary(Abs).bits() % b.unary(Abs).bits()).cast(ty.scalar);
            size.unless(a.below(0), -size)
        });
    }
    if ty.scalar.bytes() <= 2 && builder.known(b).is_none() {
        let name = if op == Div { "small_quotient" } else { "small_remainder" };
        return program.formula(builder, name, &[a, b], ty, |[a, b]| divide_as_floats(op, a, b));
    }
    // GPUs have no narrower divider, and this way `MIN / -1` just wraps.
    let wide = Scalar::int(ty.scalar.bytes().max(4), ty.scalar.is_signed());
    let (a, b) = (builder.cast(a, wide), builder.cast(b, wide));
    let result = builder.binary(op, a, b);
    builder.cast(result, ty.scalar)
}

/// For 16 bits or fewer. The reciprocal is raised by more than the hardware's error, so a whole quotient is reached, and
/// by too little to reach the next.
fn divide_as_floats<'b>(op: BinaryOp, a: Term<'b>, b: Term<'b>) -> Term<'b> {
    let divisor = b.unless(b.equals(0), 1);
    let reciprocal = divisor.cast(Scalar::F32).constant((1 << 19) + 1) / (divisor.cast(Scalar::F32) * (1 << 19));
    let quotient = (a.cast(Scalar::F32) * reciprocal.named("reciprocal")).cast(Scalar::I32).cast(a.scalar());
    if op == Div { quotient } else { a - quotient * divisor }
}

fn wide_mul_high([a, b]: [Term; 2]) -> Term {
    let wide = Scalar::int(8, a.scalar().is_signed());
    ((a.cast(wide) * b.cast(wide)) >> 32).cast(a.scalar())
}

/// Long multiplication, in digits of half a word.
pub fn long_mul_high([a, b]: [Term; 2]) -> Term {
    let half = a.width() / 2;
    let digits = |term| (Term::bits(term) >> half, term.bits() & ((1 << half) - 1));
    let ((a_high, a_low), (b_high, b_low)) = (digits(a), digits(b));
    let first = a_high * b_low + ((a_low * b_low) >> half);
    let second = a_low * b_high + digits(first).1;
    let high = (a_high * b_high + (first >> half) + (second >> half)).cast(a.scalar());
    if !a.scalar().is_signed() {
        return high;
    }
    let sign = a.width() - 1;
    high - ((a >> sign) & b) - ((b >> sign) & a)
}
