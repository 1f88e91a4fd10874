//! Moves spilled locals into their buffer. It needs [`super::memory`] to have made them arrays of words.
//!
//! The threads of a window are interleaved word by word, so neighbours that use the same index use one cache line.

use super::interface::launch;
use super::memory::{Array, WORD_BYTES, launch_word};
use super::placement::Placement;
use super::program::{Program, one};
use super::{Binding, Resource};
use crate::{ir::*, passes::Copier};
use BinaryOp::{Add, Mul};
use Scalar::U32;

pub fn interleave(program: &mut Program, placement: &Placement, arrays: &mut Vec<Array>) {
    let Some(spill) = &placement.spill else { return };
    let data = MemoryData { name: "thread", kind: MemoryKind::Private(WORD_BYTES), element_bytes: WORD_BYTES };
    let thread = word_of(program.module.memories.push(data));
    number_threads(program, thread);
    let (index, per_iteration) = (placement.index(spill.memory), program.group.threads / program.group.iterations);
    program.rewrite(|program, builder, site| {
        let start = *spill.starts.get(&site.data.op.access()?.memory)?;
        let first = builder.int(U32, 0);
        let own = builder.op(Op::Load(thread), &[first], U32);
        let iterations = launch_word(builder, program.launch, launch::THREADS, 0);
        let [word, own, iterations] = [site.operands[0], own, iterations].map(|it| builder.cast(it, index));
        let (row, threads) = (builder.binary_int(Add, word, start), builder.binary_int(Mul, iterations, per_iteration));
        let row_start = builder.binary(Mul, row, threads);
        let place = builder.binary(Add, row_start, own);
        Some(match site.operands[1..] {
            [value] => builder.inst(Op::Store(word_of(spill.memory)), &[place, value], &[]),
            _ => one(builder.op(Op::Load(word_of(spill.memory)), &[place], U32)),
        })
    });

    let resource = Resource::Locals(spill.words * u64::from(WORD_BYTES * per_iteration));
    let binding = Binding { name: "locals", memory: spill.memory, resource, written: true };
    arrays.retain(|array| !spill.starts.contains_key(&array.memory));
    arrays.push(Array::bound(binding, U32));
    arrays.push(Array {
        memory: thread.memory,
        element: U32.into(),
        atomic: false,
        binding: None,
        is_workgroups: false,
        len: Some(1),
    });
}

fn word_of(memory: Memory) -> Access {
    Access { memory, stride: WORD_BYTES, offset: 0 }
}

/// Has each invocation start by storing its position in the window to `thread`.
fn number_threads(program: &mut Program, thread: Access) {
    let source = &program.module.functions[program.module.entry];
    let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
    let params @ [column, row, invocation] = [(); 3].map(|()| builder.parameter(U32));
    let row_length = launch_word(&mut builder, program.launch, launch::ROW, 0);
    let row_start = builder.binary(Mul, row, row_length);
    let group = builder.binary(Add, row_start, column);
    let group_start = builder.binary_int(Mul, group, program.group.threads);
    let operands = [builder.int(U32, 0), builder.binary(Add, group_start, invocation)];
    builder.effect(Op::Store(thread), &operands);
    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    copier.region(&mut builder, &source.body, &params, &mut |_, _, _, _| None);
    program.module.functions[program.module.entry] = builder.finish(Vec::new());
}
