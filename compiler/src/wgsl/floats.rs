//! Gives floats Rust's meaning on drivers that fuse, reorder, and assume away NaN, infinities and signed zeros.
//!
//! Each result passes through `exact`, which adds a zero to its bits that the driver cannot see is one, so no algebra
//! reaches across it. Whatever depends on NaN tests the bits instead. With `fast_math` only the second is done.

use super::interface::launch;
use super::program::{Program, Site, load_slot, one};
use super::rounding::{self, Format};
use super::term::Term;
use super::types::MAX_LANES;
use crate::ir::*;

pub fn legalise(program: &mut Program) {
    program.rewrite_present(|program, builder, site| {
        let ty = site.result()?;
        let from = site.operands.first().map_or(ty, |&operand| builder.ty(operand)).scalar;
        let mended = match site.data.op {
            Op::Const(bits) if ty.scalar.is_float() && invites_algebra(ty.scalar, bits) => {
                // Nothing can be computed on a long vector by now.
                let is_long = ty.lanes > MAX_LANES;
                let constant = builder.constant(if is_long { ty.scalar.into() } else { ty }, bits);
                let hidden = exact(program, builder, constant);
                if is_long { builder.splat(hidden, ty.lanes) } else { hidden }
            }
            Op::Compare(op) if from.is_float() => compare(program, builder, op, site.operands, ty),
            Op::Cast if from.is_float() && ty.scalar.is_int() => {
                program.formula(builder, "saturate", site.operands, ty, |[a]| saturate(a, ty.scalar))
            }
            Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max)) if from.is_float() => {
                let name = if op == BinaryOp::Min { "minimum" } else { "maximum" };
                program.formula(builder, name, site.operands, ty, |[a, b]| {
                    a.binary(op, b).unless(is_nan(a), b).unless(is_nan(b), a)
                })
            }
            Op::Unary(_) | Op::Binary(_) | Op::MulAdd(_) | Op::Cast
                if ty.scalar.is_float() && !program.module.options.fast_math =>
            {
                let result = arithmetic(program, builder, &site, ty);
                exact(program, builder, result)
            }
            // A driver may recompile for the value of an argument, and then treat it as a constant.
            Op::Load(access)
                if ty.scalar.is_float() && access.memory == program.launch && !program.module.options.fast_math =>
            {
                let argument = builder.op(site.data.op.clone(), site.operands, ty);
                exact(program, builder, argument)
            }
            // The user's last operation must not be fused with the kernel's next.
            Op::OwnWgsl(_) if ty.scalar.is_float() && !program.module.options.fast_math => {
                let result = builder.op(site.data.op.clone(), site.operands, ty);
                exact(program, builder, result)
            }
            _ => return None,
        };
        Some(one(mended))
    });
}

/// Whether a driver that sees this constant might fold it wrongly, as in `x * 0.0` or `x < INFINITY`.
fn invites_algebra(scalar: Scalar, bits: u64) -> bool {
    if scalar == Scalar::F32 { !f32::from_bits(bits as u32).is_normal() } else { !f64::from_bits(bits).is_normal() }
}

/// The same value, of which the driver knows nothing. It adds, because two XORs would cancel.
fn exact(program: &mut Program, builder: &mut Builder, value: Value) -> Value {
    let (ty, launch) = (builder.ty(value), program.launch);
    program.formula(builder, "exact", &[value], ty, |[a]| (a.bits() + hidden_zero(a, launch)).bitcast(ty.scalar))
}

/// A zero that the driver cannot see is one, with the type of `beside`'s bits.
fn hidden_zero(beside: Term, launch: Memory) -> Term {
    let ty = beside.ty();
    let zero = beside.build(|builder| {
        let zero = load_slot(builder, launch, launch::ZERO, Scalar::U32);
        builder.splat(zero, ty.lanes)
    });
    zero.named("zero").cast(ty.scalar.unsigned())
}

fn arithmetic(program: &mut Program, builder: &mut Builder, site: &Site, ty: Type) -> Value {
    let (operands, sign) = (site.operands, Format::of(ty.scalar).sign());
    match site.data.op {
        Op::Binary(BinaryOp::Div) => program.formula(builder, "divide", operands, ty, rounding::divide),
        Op::Unary(UnaryOp::Sqrt) => program.formula(builder, "square_root", operands, ty, rounding::square_root),
        Op::MulAdd(Fusion::Required) => program.formula(builder, "mul_add", operands, ty, rounding::mul_add),
        // A driver that finds two lanes equal makes their difference zero, which it is not for an infinity.
        Op::Binary(BinaryOp::Sub) if operands.iter().all(|&operand| builder.known(operand).is_none()) => {
            let launch = program.launch;
            program.formula(builder, "subtract", operands, ty, |[a, b]| {
                // Unshifted, this would be how a hidden -0.0 is made, and would cancel that.
                let hidden_sign = (hidden_zero(b, launch) >> 1) | sign;
                a + (b.bits() ^ hidden_sign).bitcast(ty.scalar)
            })
        }
        Op::Unary(UnaryOp::Neg) => {
            program.formula(builder, "negate", operands, ty, |[a]| (a.bits() ^ sign).bitcast(ty.scalar))
        }
        Op::Unary(UnaryOp::Abs) => {
            program.formula(builder, "magnitude", operands, ty, |[a]| rounding::magnitude(a).bitcast(ty.scalar))
        }
        // Rounding keeps the sign, even of a zero.
        Op::Unary(op) => {
            let rounded = builder.unary(op, operands[0]);
            program.formula(builder, "copy_sign", &[rounded, operands[0]], ty, |[a, b]| {
                (rounding::magnitude(a) | (b.bits() & sign)).bitcast(ty.scalar)
            })
        }
        ref op => builder.op(op.clone(), operands, ty),
    }
}

fn is_nan(a: Term) -> Term {
    rounding::magnitude(a).above(Format::of(a.scalar()).infinity())
}

fn compare(program: &mut Program, builder: &mut Builder, op: CompareOp, operands: &[Value], ty: Type) -> Value {
    let (name, ordered) = match op {
        CompareOp::Eq | CompareOp::Ne => ("equal", CompareOp::Eq),
        CompareOp::Lt => ("less", op),
        CompareOp::Le => ("at_most", op),
    };
    let holds = program.formula(builder, name, operands, ty, |[a, b]| a.compare(ordered, b) & !is_nan(a) & !is_nan(b));
    if op == CompareOp::Ne { builder.unary(UnaryOp::Not, holds) } else { holds }
}

/// Rust's `as`. WGSL's conversion stops at the greatest integer that is also a float, and leaves NaN open.
fn saturate(a: Term, to: Scalar) -> Term {
    let converted = match to.bytes() {
        1 | 2 => a.cast(Scalar::I32).clamp(to.least(), to.greatest()).cast(to),
        _ => a.cast(to).unless(!a.below(to.greatest() + 1), to.greatest()),
    };
    converted.unless(is_nan(a), 0)
}
