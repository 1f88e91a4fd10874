//! Runs a block as a workgroup: every invocation follows the block's own code, and runs one thread of each phase.
//!
//! A thread that faults goes on to the next barrier, and there the whole workgroup returns. They must all agree on that,
//! although a quick one may already have faulted past the barrier. So a fault is noted with the number of barriers
//! before it, counting down, and only earlier ones are heeded.

use super::program::{Program, load_slot, slot, slots};
use crate::ir::*;
use crate::passes::{Copier, Numbering};
use Scalar::{U32, U64};

/// The block's function with one more parameter, the invocation's position in its workgroup, and after that whether it
/// must not run at all. `phase` gives the shader's copy of a phase, which sets `note` if it faults.
pub fn workgroup(
    program: &mut Program,
    plan: &Module,
    source: &Function,
    note: Memory,
    mut phase: impl FnMut(&mut Program, &Function) -> FunctionId,
) -> Function {
    let shared = MemoryKind::Shared { bytes: 4, is_users: false };
    let memory = program.module.memories.push(MemoryData { name: "earliest_fault", kind: shared, element_bytes: 4 });
    let earliest = Access { memory, stride: 4, offset: 0 };
    let countdown = program.module.memories.push(slots("barriers_left", MemoryKind::Private, 1));

    let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
    let params: Values = source.body.params.iter().map(|&param| builder.parameter(source.ty(param))).collect();
    let (invocation, is_cancelled) = (builder.parameter(U32), builder.parameter(Scalar::Bool));
    builder.name(invocation, "invocation");
    let ((counter, first), most) = (slot(&mut builder, countdown, 0), builder.int(U32, u32::MAX));
    builder.effect(Op::Store(counter), &[first, most]);
    let has_stopped = |builder: &mut Builder| {
        let noted = load_slot(builder, note, 0, U64);
        let has_faulted = builder.compare_int(CompareOp::Ne, noted, 0);
        builder.binary(BinaryOp::Or, has_faulted, is_cancelled)
    };

    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    copier.region(&mut builder, &source.body, &params, &mut |_, builder, data, operands| match data.op {
        Op::Undefined => Some([builder.constant(source.ty(data.results[0]), 0)][..].into()),
        Op::Threads { function, dimensions } => {
            let (counts, arguments) = operands.split_at(dimensions.into());
            let (indices, has_stopped) = (thread_indices(builder, invocation, counts), has_stopped(builder));
            let (position, count) = (builder.cast(invocation, U64), Numbering::new(builder, counts, &indices).count);
            let is_spare = match builder.known(count) == Some(program.group.threads.into()) {
                true => builder.constant(Scalar::Bool, 0),
                false => builder.compare(CompareOp::Le, count, position),
            };
            let is_off = builder.binary(BinaryOp::Or, has_stopped, is_spare);
            let is_on = builder.unary(UnaryOp::Not, is_off);
            let label = builder.open_if(is_on);
            builder.effect(Op::Call(phase(program, &plan.functions[function])), &[&indices, arguments].concat());
            builder.close_one_armed(label);
            Some(Values::new())
        }
        Op::Barrier(scope) => {
            let (left, has_stopped) = (builder.op(Op::Load(counter), &[first], U32), has_stopped(builder));
            let label = builder.open_if(has_stopped);
            builder.op(Op::Atomic(AtomicOp::Update(BinaryOp::Max), earliest), &[first, left], U32);
            builder.close_one_armed(label);
            builder.effect(Op::Barrier(scope), &[]);
            let fault = builder.op(Op::Load(earliest), &[first], U32);
            let is_earlier = builder.compare(CompareOp::Le, left, fault);
            builder.exit_if(is_earlier, Target::Break(Label::FUNCTION), &[]);
            // It stays above zero, which stands for no fault.
            let next = builder.binary_int(BinaryOp::Sub, left, 1);
            let next = builder.binary_int(BinaryOp::Max, next, 1);
            builder.effect(Op::Store(counter), &[first, next]);
            Some(Values::new())
        }
        _ => None,
    });
    builder.finish(Vec::new())
}

/// The indices of the thread at `position` in a block of `counts`.
fn thread_indices(builder: &mut Builder, position: Value, counts: &[Value]) -> Values {
    let (mut indices, mut rest) = (Values::new(), position);
    for &count in counts[1..].iter().rev() {
        let count = builder.cast(count, U32);
        indices.push(builder.binary(BinaryOp::Rem, rest, count));
        rest = builder.binary(BinaryOp::Div, rest, count);
    }
    indices.into_iter().chain([rest]).rev().map(|index| builder.cast(index, U64)).collect()
}
