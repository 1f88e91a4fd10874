//! Turns one thread of a grid kernel into one block.
//!
//! It needs a dispatch's function that starts with `Thread`. Afterwards that function runs once for each block. It holds
//! the barriers and the control flow around them, which all threads follow together, and the code between two barriers
//! is a function of its own, which `Threads` runs. So no thread ever waits for another, and no barrier can hang.

mod divergence;
mod levels;
mod lockstep;
mod phases;
mod warps;

use super::{promote_variables, rewrite};
use crate::{Diagnostic, Location, ir::*};
use levels::Levels;
use rustc_hash::FxHashMap;

/// What runs a block's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// A loop, so whatever a thread keeps across a barrier must lie in the block's memory.
    Loop,
    /// A GPU's invocations, each with its own private memory.
    Invocations {
        /// How many of them can exchange values with no barrier, if that is always the same.
        subgroup: Option<u32>,
    },
}

/// Replaces the function `id`, and adds its phases to the module.
pub fn split_at_barriers(module: &mut Module, id: FunctionId, runner: Runner) -> Result<(), Diagnostic> {
    let mut function = module.functions[id].clone();
    let mut levels = Levels::of(module, &function);
    divergence::refuse_misuse(module, &function, &levels)?;
    while let Some(label) = divergence::find_divergent_scope(&function, &levels) {
        function = promote_variables(&lockstep::run_in_lockstep(module, &function, label));
        module.check(&function);
        levels = Levels::of(module, &function);
    }
    let threads = module.most_threads();
    let fits = |subgroup| (threads.min(WARP_THREADS)..=WARP_THREADS).contains(&subgroup);
    function = match runner {
        Runner::Invocations { subgroup: Some(subgroup) } if fits(subgroup) => warps::use_subgroups(&function),
        _ => warps::exchange_through_memory(module, &function),
    };
    if runner == Runner::Loop && function.contains(&function.body.insts, &|data| matches!(data.op, Op::Barrier(_))) {
        function = spread_locals(module, &function)?;
    }
    module.check(&function);
    module.functions[id] = phases::split(module, &function, runner);
    Ok(())
}

/// A thread's position in its block, with `x` running fastest, and how many threads the block has. Both are `U64`.
#[derive(Clone, Copy)]
pub struct Numbering {
    pub thread: Value,
    pub count: Value,
}

impl Numbering {
    /// From the operands and the results of `Thread`.
    pub fn new(builder: &mut Builder, counts: &[Value], indices: &[Value]) -> Self {
        let first = Self { thread: indices[0], count: counts[0] };
        counts.iter().zip(indices).skip(1).fold(first, |outer, (&count, &index)| {
            let row = builder.binary(BinaryOp::Mul, outer.thread, count);
            Self {
                thread: builder.binary(BinaryOp::Add, row, index),
                count: builder.binary(BinaryOp::Mul, outer.count, count),
            }
        })
    }
}

/// [`rewrite`], for a hook that needs to know the thread.
fn rewrite_threads(
    source: &Function,
    mut hook: impl FnMut(&mut Builder, Numbering, &InstData, &[Value]) -> Option<Values>,
) -> Function {
    let mut numbering = None;
    rewrite(source, |_, builder, data, operands| {
        if data.op != Op::Thread {
            return hook(builder, numbering?, data, operands);
        }
        let indices = builder.inst(Op::Thread, operands, &vec![Scalar::U64.into(); operands.len()]);
        numbering = Some(Numbering::new(builder, operands, &indices));
        Some(indices)
    })
}

/// A new array of the compiler's own in the block's memory.
fn block_array(module: &mut Module, name: &'static str, ty: impl Into<Type>, len: u32) -> Access {
    let stride = ty.into().bytes();
    let kind = MemoryKind::Shared { bytes: stride * len, is_users: false };
    Access { memory: module.memories.push(MemoryData { name, kind, element_bytes: stride }), stride, offset: 0 }
}

/// Moves each local array to the block's memory, with the threads' copies of each element side by side.
fn spread_locals(module: &mut Module, source: &Function) -> Result<Function, Diagnostic> {
    let (threads, mut moved, mut too_large) = (module.most_threads(), FxHashMap::default(), None::<Location>);
    let function = rewrite_threads(source, |builder, Numbering { thread, .. }, data, operands| {
        let (Op::Load(local) | Op::Store(local)) = data.op else { return None };
        let MemoryData { name, kind: MemoryKind::Private(bytes), .. } = module.memories[local.memory] else {
            return None;
        };
        let ty = source.ty(*data.results.first().unwrap_or_else(|| &data.operands[1]));
        let Some(bytes) = bytes.checked_mul(threads).filter(|&bytes| bytes <= MAX_SPREAD_BYTES) else {
            too_large = Some(data.location);
            return None;
        };
        let memory = *moved.entry(local.memory).or_insert_with(|| block_array(module, name, Scalar::U8, bytes).memory);
        module.memories[memory].element_bytes = ty.bytes();
        let access = Access { memory, stride: ty.bytes(), offset: local.offset * threads };
        let row = builder.binary_int(BinaryOp::Mul, operands[0], local.stride / ty.bytes() * threads);
        let index = builder.binary(BinaryOp::Add, row, thread);
        Some(match data.op {
            Op::Load(_) => builder.inst(Op::Load(access), &[index], &[ty]),
            _ => builder.inst(Op::Store(access), &[index, operands[1]], &[]),
        })
    });
    too_large.map_or(Ok(function), |location| {
        Err(Diagnostic::new(location, "a block's copies of this array take over 1 GiB; pass the kernel a slice for it"))
    })
}

const MAX_SPREAD_BYTES: u32 = 1 << 30;
