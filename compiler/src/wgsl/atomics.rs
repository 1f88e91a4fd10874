//! Removes the atomics that WGSL lacks.
//!
//! A float is updated by exchanging its bits. A driver's own float atomics have no `min` or `max`, and say nothing of
//! how they round.

use super::Features;
use super::program::{Program, one};
use crate::{Diagnostic, ir::*};

/// Refuses a dispatch whose atomics are wider than the adapter's.
pub fn require_width(function: &Function, features: Features) -> Result<(), Diagnostic> {
    let mut wide = None;
    function.walk(&function.body.insts, &mut |_, data| {
        if matches!(data.op, Op::Atomic(..)) && function.ty(data.results[0]).bytes() == 8 && !features.atomic64 {
            wide.get_or_insert(data.location);
        }
    });
    let advice = "this GPU has no 64-bit atomics; use `AtomicU32`, `AtomicI32` or `AtomicF32`, or launch on the CPU";
    wide.map_or(Ok(()), |at| Err(Diagnostic::new(at, advice)))
}

/// Whether [`legalise`] makes a loop of `data`.
pub fn becomes_loop(function: &Function, data: &InstData) -> bool {
    matches!(data.op, Op::Atomic(..)) && function.ty(data.results[0]).scalar.is_float()
}

/// Afterwards every atomic is on an integer.
pub fn legalise(program: &mut Program) {
    program.rewrite_present(|_, builder, site| match site.data.op {
        Op::Atomic(AtomicOp::Update(op), access) if becomes_loop(site.source, site.data) => Some(one(builder
            .update_by_exchange(op, site.operands[1], |builder, op, operands, bits| {
                builder.op(Op::Atomic(op, access), &[&site.operands[..1], operands].concat(), bits)
            }))),
        _ => None,
    });
}
