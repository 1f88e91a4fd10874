//! Removes the atomics that WGSL lacks.
//!
//! A float is updated by exchanging its bits, unless the adapter can add and that is all that a buffer needs. A
//! driver's own float atomics have no `min`, `max` or comparison. Pages hold unsigned integers, so there a signed `min` or
//! `max` is exchanged too.

use super::Features;
use super::placement::Placement;
use super::program::{Program, one};
use crate::{Diagnostic, ir::*};
use cranelift_entity::EntitySet;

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

/// Whether [`legalise`] may make a loop of `data`.
pub fn becomes_loop(function: &Function, data: &InstData) -> bool {
    let Op::Atomic(AtomicOp::Update(op), _) = data.op else { return false };
    let scalar = function.ty(data.results[0]).scalar;
    scalar.is_float() || (scalar.is_signed() && matches!(op, BinaryOp::Min | BinaryOp::Max))
}

/// Afterwards every atomic is on an integer, or is one that the adapter has.
pub fn legalise(program: &mut Program, placement: &Placement) {
    let mut emulated = EntitySet::new();
    for function in program.module.functions.values() {
        function.walk(&function.body.insts, &mut |_, data| {
            if let Some(access) =
                data.op.access().filter(|&access| !suits_float_atomics(program, function, data, access))
            {
                emulated.insert(access.memory);
            }
        });
    }
    let is_lacking = |ty: Type, memory: Memory| {
        placement.element(memory).is_some() || (ty.scalar.is_float() && emulated.contains(memory))
    };
    program.rewrite_present(|_, builder, site| match site.data.op {
        Op::Atomic(AtomicOp::Update(op), access)
            if becomes_loop(site.source, site.data) && is_lacking(site.result()?, access.memory) =>
        {
            Some(one(builder.update_by_exchange(op, site.operands[1], |builder, op, operands, bits| {
                builder.op(Op::Atomic(op, access), &[&site.operands[..1], operands].concat(), bits)
            })))
        }
        _ => None,
    });
}

/// Whether the access could be to an array of `atomic<f32>`.
fn suits_float_atomics(program: &Program, function: &Function, data: &InstData, access: Access) -> bool {
    let is_buffer = !matches!(program.module.memories[access.memory].kind, MemoryKind::Shared { .. });
    let adds = matches!(data.op, Op::Atomic(AtomicOp::Update(BinaryOp::Add | BinaryOp::Sub), _));
    program.features.atomic_float_add && is_buffer && adds && function.ty(data.results[0]) == Scalar::F32.into()
}
