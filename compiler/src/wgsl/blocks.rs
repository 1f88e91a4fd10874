//! Runs a block as a workgroup: every invocation follows the block's own code, and runs one thread of each phase, or
//! several in turn if the block is larger than a workgroup can be.
//!
//! A thread that faults goes on to the next barrier, and there the whole workgroup returns. They must all agree on that,
//! although a quick one may already have faulted past the barrier. So a fault is noted with the number of barriers
//! before it, counting down, and only earlier ones are heeded.

use super::program::{Program, load_slot, one, slot, slots};
use crate::ir::*;
use crate::passes::{Copier, Numbering};
use Scalar::{U32, U64};
use rustc_hash::FxHashMap;

/// The block's function with one more parameter, the invocation's position in its workgroup. `phase` gives the shader's
/// copy of a phase. If there is a `note`, that sets it on a fault, and a last parameter says not to run at all.
pub fn workgroup(
    program: &mut Program,
    plan: &Module,
    source: &Function,
    note: Option<Memory>,
    mut phase: impl FnMut(&mut Program, &Function) -> FunctionId,
) -> Function {
    let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
    let params = builder.parameters_like(source);
    let invocation = builder.parameter(U32);
    builder.name(invocation, "invocation");
    let stops = note.map(|note| Stops::new(program, &mut builder, note));
    let shares_buffers = passes_data_through_buffers(plan, source);

    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    copier.region(&mut builder, &source.body, &params, &mut |_, builder, data, operands| match data.op {
        Op::Undefined => Some(one(builder.constant(source.ty(data.results[0]), 0))),
        Op::Threads { function, dimensions } => {
            let (counts, arguments) = operands.split_at(dimensions.into());
            let turns = (plan.most_threads() > program.group.threads).then(|| builder.open_loop(&[invocation]));
            let thread = turns.as_ref().map_or(invocation, |(_, params)| params[0]);
            let indices = thread_indices(builder, thread, counts);
            let (position, count) = (builder.cast(thread, U64), Numbering::new(builder, counts, &indices).count);
            let mut is_off = match builder.known(count) == Some(program.group.threads.into()) {
                true => builder.constant(Scalar::Bool, 0),
                false => builder.compare(CompareOp::Le, count, position),
            };
            if let Some(stops) = &stops {
                let has_stopped = stops.has_stopped(builder);
                is_off = builder.binary(BinaryOp::Or, has_stopped, is_off);
            }
            let is_on = builder.unary(UnaryOp::Not, is_off);
            let label = builder.open_if(is_on);
            builder.effect(Op::Call(phase(program, &plan.functions[function])), &[&indices, arguments].concat());
            if let Some((turns, _)) = turns {
                let next = builder.binary_int(BinaryOp::Add, thread, program.group.threads);
                builder.continue_to(turns, &[next]);
                builder.close_one_armed(label);
                builder.break_to(turns, &[]);
                builder.close();
            } else {
                builder.close_one_armed(label);
            }
            Some(Values::new())
        }
        Op::Barrier(scope) => {
            let scope = if shares_buffers { scope } else { BarrierScope::Internal };
            match &stops {
                Some(stops) => stops.barrier(builder, scope),
                None => builder.effect(Op::Barrier(scope), &[]),
            }
            Some(Values::new())
        }
        _ => None,
    });
    builder.finish(Vec::new())
}

/// Whether a buffer that the block writes is used on both sides of a barrier. If none is, a barrier need not wait for
/// stores to get to the adapter's memory, which takes many times as long.
fn passes_data_through_buffers(plan: &Module, block: &Function) -> bool {
    // For each buffer: how many runs of phases may use it, and whether any writes it.
    let mut buffers = FxHashMap::<Memory, (u32, bool)>::default();
    let mut note_phase = |phase: &Function| {
        let mut used = FxHashMap::<Memory, bool>::default();
        phase.walk(&phase.body.insts, &mut |_, data| {
            if let Some(access) = data.op.access() {
                *used.entry(access.memory).or_default() |= !matches!(data.op, Op::Load(_));
            }
        });
        for (memory, writes) in used {
            let (runs, is_written) = buffers.entry(memory).or_default();
            (*runs, *is_written) = (*runs + 1, *is_written | writes);
        }
    };
    let mut note_phases = |data: &InstData| {
        if let Op::Threads { function, .. } = data.op {
            note_phase(&plan.functions[function]);
        }
    };
    block.walk(&block.body.insts, &mut |_, data| {
        note_phases(data);
        if let Op::Loop(_) = data.op {
            block.walk(&data.regions[0].insts, &mut |_, repeated| note_phases(repeated));
        }
    });
    buffers.into_iter().any(|(memory, (runs, is_written))| {
        let is_buffer = matches!(plan.memories[memory].kind, MemoryKind::Argument { .. } | MemoryKind::Scratch(_));
        is_buffer && is_written && runs > 1
    })
}

/// What the threads of a block need in order to leave together.
struct Stops {
    note: Memory,
    is_cancelled: Value,
    /// The count at the block's first fault, or zero.
    earliest: Access,
    countdown: Access,
}

impl Stops {
    fn new(program: &mut Program, builder: &mut Builder, note: Memory) -> Self {
        let (memories, kind) = (&mut program.module.memories, MemoryKind::Shared { bytes: 4, is_users: false });
        let memory = memories.push(MemoryData { name: "earliest_fault", kind, element_bytes: 4 });
        let earliest = Access { memory, stride: 4, offset: 0 };
        let (countdown, first) = slot(builder, memories.push(slots("barriers_left", MemoryKind::Private, 1)), 0);
        let (none, most) = (builder.int(U32, 0), builder.int(U32, u32::MAX));
        builder.effect(Op::Store(countdown), &[first, most]);
        builder.effect(Op::Store(earliest), &[first, none]);
        builder.effect(Op::Barrier(BarrierScope::Internal), &[]);
        Self { note, is_cancelled: builder.parameter(Scalar::Bool), earliest, countdown }
    }

    fn has_stopped(&self, builder: &mut Builder) -> Value {
        let noted = load_slot(builder, self.note, 0, U64);
        let has_faulted = builder.compare_int(CompareOp::Ne, noted, 0);
        builder.binary(BinaryOp::Or, has_faulted, self.is_cancelled)
    }

    fn barrier(&self, builder: &mut Builder, scope: BarrierScope) {
        let first = builder.int(U64, 0);
        let (left, has_stopped) = (builder.op(Op::Load(self.countdown), &[first], U32), self.has_stopped(builder));
        let label = builder.open_if(has_stopped);
        builder.op(Op::Atomic(AtomicOp::Update(BinaryOp::Max), self.earliest), &[first, left], U32);
        builder.close_one_armed(label);
        builder.effect(Op::Barrier(scope), &[]);
        let fault = builder.op(Op::Load(self.earliest), &[first], U32);
        let is_earlier = builder.compare(CompareOp::Le, left, fault);
        builder.exit_if(is_earlier, Target::Break(Label::FUNCTION), &[]);
        // It stays above zero, which stands for no fault.
        let next = builder.binary_int(BinaryOp::Sub, left, 1);
        let next = builder.binary_int(BinaryOp::Max, next, 1);
        builder.effect(Op::Store(self.countdown), &[first, next]);
    }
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
