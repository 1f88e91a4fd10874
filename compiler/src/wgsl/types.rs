//! Removes the types that WGSL lacks: vectors of more than four lanes, and small integers.

use super::Features;
use super::program::{Program, lane_by_lane, one};
use crate::{Diagnostic, ir::*};

/// The most lanes that a WGSL vector has. A longer one is an array.
pub const MAX_LANES: u8 = 4;

/// Afterwards a long vector is only made, taken apart, passed on, loaded and stored.
pub fn split_long_vectors(program: &mut Program) {
    program.rewrite(|_, builder, site| {
        let (op, ty) = (&site.data.op, site.result()?);
        (op.is_lanewise() && ty.lanes > MAX_LANES).then(|| {
            one(lane_by_lane(builder, site.operands, ty.lanes, |builder, lane| builder.op(op.clone(), lane, ty.scalar)))
        })
    });
}

/// Refuses the user's own WGSL if it takes or gives a type that the adapter lacks, since nothing can stand in there.
pub fn require_own_types(function: &Function, features: Features) -> Result<(), Diagnostic> {
    let is_lacking =
        |scalar: &Scalar| scalar.bytes() == 8 && !if scalar.is_float() { features.float64 } else { features.int64 };
    let mut first = None;
    function.walk(&function.body.insts, &mut |_, data| {
        if let Op::OwnWgsl(own) = &data.op {
            let mut scalars = data.operands.iter().chain(&data.results).map(|&value| function.ty(value).scalar);
            first = first.or(scalars.find(is_lacking).map(|scalar| (own.location, scalar)));
        }
    });
    first.map_or(Ok(()), |(at, scalar)| {
        let advice = "use a type of 32 bits, or write this function in Rust";
        Err(Diagnostic::new(at, format!("this GPU has no `{scalar}`, so WGSL cannot take or give one; {advice}")))
    })
}

/// Holds each small integer in 32 bits, with the same value. It needs [`super::integers`] and [`super::memory`] to
/// have run, so that every operation left gives the right low bits when it is done on the wider type.
pub fn widen_small_integers(program: &mut Program) {
    let features = program.features;
    let widen = |ty: Type| match features.widens(ty.scalar) {
        true => ty.with(Scalar::int(4, ty.scalar.is_signed())),
        false => ty,
    };
    program.retype(widen, |_, builder, site| {
        if let (Op::Store(_), &[index, wide]) = (&site.data.op, site.operands) {
            let stored = builder.cast(wide, site.source.ty(site.data.operands[1]).scalar);
            return Some(builder.inst(site.data.op.clone(), &[index, stored], &[]));
        }
        let ty = site.result().filter(|ty| features.widens(ty.scalar))?;
        if let Op::Load(_) = site.data.op {
            let loaded = builder.op(site.data.op.clone(), site.operands, ty);
            return Some(one(builder.cast(loaded, widen(ty).scalar)));
        }
        if let Op::Const(bits) = site.data.op {
            return Some(one(builder.int(widen(ty), ty.scalar.to_int(bits))));
        }
        let wide = builder.op(site.data.op.clone(), site.operands, widen(ty));
        let may_overflow = match site.data.op {
            Op::Binary(op) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl),
            Op::Unary(_) | Op::Cast => true,
            _ => false,
        };
        Some(one(if may_overflow { wrap(builder, wide, ty.scalar) } else { wide }))
    });
}

/// The value of the low bits of `wide` as a `small`.
fn wrap(builder: &mut Builder, wide: Value, small: Scalar) -> Value {
    if !small.is_signed() {
        return builder.binary_int(BinaryOp::And, wide, small.ones());
    }
    let raised = builder.binary_int(BinaryOp::Shl, wide, 32 - small.bits());
    builder.binary_int(BinaryOp::Shr, raised, 32 - small.bits())
}
