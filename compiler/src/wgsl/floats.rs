//! Gives floats Rust's meaning on drivers that fuse, reorder, and assume away NaN, infinities and signed zeros.
//!
//! Each result passes through `exact`, which adds a zero to its bits that the driver cannot see is one, so no algebra
//! reaches across it. Whatever depends on NaN tests the bits instead. With `fast_math` only the second is done.
//! A driver that keeps to IEEE 754 when asked needs neither, and rounds a quotient of `f32`s correctly.
//! Where the adapter has no `f64`, that is left to [`doubles`].

use super::doubles;
use super::format::{Format, is_nan, magnitude};
use super::interface::launch;
use super::program::{Program, Site, lane_by_lane, load_slot, one};
use super::refine;
use super::rounding;
use super::term::Term;
use super::types::MAX_LANES;
use super::write::estimate_name;
use crate::ir::*;
use cranelift_entity::{EntityRef, EntitySet};

pub fn legalise(program: &mut Program) {
    let (is_trusted, is_exact) = (program.features.ieee_floats, !program.module.options.fast_math);
    let seen: Vec<_> = program.module.functions.values().filter(|_| is_trusted).map(seen_values).collect();
    program.rewrite_present(|program, builder, site| {
        let ty = site.result()?;
        let from = site.operands.first().map_or(ty, |&operand| builder.ty(operand)).scalar;
        let mended = match site.data.op {
            _ if !program.features.float64 && [from, ty.scalar].contains(&Scalar::F64) => {
                let result = doubles::operation(program, builder, &site, ty)?;
                if ty.scalar == Scalar::F32 && !is_trusted { exact(program, builder, result) } else { result }
            }
            Op::Const(bits) if ty.scalar.is_float() && invites_algebra(ty.scalar, bits) => {
                // Nothing can be computed on a long vector by now.
                let is_long = ty.lanes > MAX_LANES;
                let constant = builder.constant(if is_long { ty.scalar.into() } else { ty }, bits);
                let hidden = exact(program, builder, constant);
                if is_long { builder.splat(hidden, ty.lanes) } else { hidden }
            }
            // In a routine, since WGSL refuses a constant operand for which the result is not finite.
            Op::Estimate(function) => {
                program.formula(builder, estimate_name(function), site.operands, ty, |[a]| a.estimate(function))
            }
            Op::Cast if from.is_float() && ty.scalar.is_int() => {
                program.formula(builder, "saturate", site.operands, ty, |[a]| saturate(a, ty.scalar))
            }
            _ if is_trusted && ty.scalar.is_float() => {
                for_trusted(program, builder, &site, ty, seen[site.function.index()].contains(site.data.results[0]))?
            }
            _ if is_trusted => return None,
            Op::Compare(op) if from.is_float() => compare(program, builder, op, site.operands, ty),
            Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max)) if from.is_float() => {
                let name = if op == BinaryOp::Min { "minimum" } else { "maximum" };
                program.formula(builder, name, site.operands, ty, |[a, b]| {
                    a.binary(op, b).unless(is_nan(a), b).unless(is_nan(b), a)
                })
            }
            _ if ty.scalar.is_float() && is_exact && needs_fence(program, &site.data.op) => {
                let result = arithmetic(program, builder, &site, ty);
                exact(program, builder, result)
            }
            _ => return None,
        };
        Some(one(mended))
    });
    if !program.features.float64 {
        doubles::hold_as_bits(program);
    }
}

fn needs_fence(program: &Program, op: &Op) -> bool {
    match op {
        Op::Unary(_) | Op::Binary(_) | Op::MulAdd(_) | Op::Cast => true,
        // A driver may recompile for the value of an argument, and then treat it as a constant.
        Op::Load(access) => access.memory == program.launch,
        // The user's last operation must not be fused with the kernel's next.
        Op::OwnWgsl(_) => true,
        _ => false,
    }
}

/// What replaces an operation that even a trusted driver does not do as Rust does.
fn for_trusted(program: &mut Program, builder: &mut Builder, site: &Site, ty: Type, is_seen: bool) -> Option<Value> {
    match site.data.op {
        // As arithmetic, these flush a subnormal and leave the sign of a NaN alone.
        Op::Unary(UnaryOp::Abs | UnaryOp::Neg) if is_seen => Some(arithmetic(program, builder, site, ty)),
        _ if program.module.options.fast_math => None,
        Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt) if ty.scalar == Scalar::F64 => {
            Some(arithmetic(program, builder, site, ty))
        }
        // Vulkan would let a constant divisor become a reciprocal.
        Op::Binary(BinaryOp::Div) if builder.unpack(site.operands[1]).iter().any(|&it| builder.known(it).is_some()) => {
            let divisor = exact(program, builder, site.operands[1]);
            Some(builder.binary(BinaryOp::Div, site.operands[0], divisor))
        }
        Op::Unary(UnaryOp::Sqrt) => Some(lane_by_lane(builder, site.operands, ty.lanes, |builder, lane| {
            program.formula(builder, "square_root", lane, Scalar::F32.into(), refine::square_root)
        })),
        _ => None,
    }
}

/// The values whose bits may be seen, because something other than arithmetic uses them.
fn seen_values(function: &Function) -> EntitySet<Value> {
    let mut seen = EntitySet::new();
    seen.extend(function.body.exit.iter().flat_map(|exit| &exit.values).copied());
    function.walk(&function.body.insts, &mut |_, data| {
        use BinaryOp::{Add, Div, Mul, Sub};
        if !matches!(data.op, Op::Binary(Add | Sub | Mul | Div) | Op::MulAdd(_) | Op::Compare(_) | Op::Estimate(_)) {
            seen.extend(data.uses());
        }
    });
    seen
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
            program.formula(builder, "magnitude", operands, ty, |[a]| magnitude(a).bitcast(ty.scalar))
        }
        // Rounding keeps the sign, even of a zero.
        Op::Unary(op) => {
            let rounded = builder.unary(op, operands[0]);
            program.formula(builder, "copy_sign", &[rounded, operands[0]], ty, |[a, b]| {
                (magnitude(a) | (b.bits() & sign)).bitcast(ty.scalar)
            })
        }
        ref op => builder.op(op.clone(), operands, ty),
    }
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
