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

impl Runner {
    /// How many threads keep their values in one memory, and what kind that is for so many bytes.
    fn keepers(self, module: &Module) -> (u32, fn(u32) -> MemoryKind) {
        match self {
            Self::Loop => (module.most_threads(), |bytes| MemoryKind::Shared { bytes, is_users: false }),
            Self::Invocations { .. } => (module.most_threads().div_ceil(module.invocations()), MemoryKind::Private),
        }
    }

    /// The position of `thread` among those.
    fn keeper(self, module: &Module, builder: &mut Builder, thread: Value) -> Value {
        match self {
            Self::Loop => thread,
            _ if self.keepers(module).0 == 1 => builder.int(Scalar::U64, 0),
            _ => builder.binary_int(BinaryOp::Div, thread, module.invocations()),
        }
    }

    /// A new array in which each thread keeps a `ty`, or so many.
    fn kept_array(self, module: &mut Module, name: &'static str, ty: Type, len: u32) -> Access {
        let ((keepers, kind), stride) = (self.keepers(module), ty.bytes());
        let memory =
            module.memories.push(MemoryData { name, kind: kind(stride * len * keepers), element_bytes: stride });
        Access { memory, stride, offset: 0 }
    }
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
    let takes_turns = runner == Runner::Loop || threads > module.invocations();
    let fits = |subgroup| !takes_turns && (threads.min(WARP_THREADS)..=WARP_THREADS).contains(&subgroup);
    function = match runner {
        Runner::Invocations { subgroup: Some(subgroup) } if fits(subgroup) => warps::use_subgroups(&function),
        _ => warps::exchange_through_memory(module, &function),
    };
    if takes_turns && function.contains(&function.body.insts, &|data| matches!(data.op, Op::Barrier(_))) {
        function = spread_locals(module, &function, runner)?;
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

/// Gives the threads that would share a local array a copy each, with those of each scalar side by side.
fn spread_locals(module: &mut Module, source: &Function, runner: Runner) -> Result<Function, Diagnostic> {
    let (keepers, mut moved, mut too_large) = (runner.keepers(module).0, FxHashMap::default(), None::<Location>);
    let function = rewrite_threads(source, |builder, Numbering { thread, .. }, data, operands| {
        let (Op::Load(local) | Op::Store(local)) = data.op else { return None };
        let MemoryData { name, kind: MemoryKind::Private(bytes), .. } = module.memories[local.memory] else {
            return None;
        };
        if bytes.checked_mul(keepers).is_none_or(|bytes| bytes > MAX_SPREAD_BYTES) {
            too_large = Some(data.location);
            return None;
        }
        let ty = source.ty(*data.results.first().unwrap_or_else(|| &data.operands[1]));
        let memory = *moved
            .entry(local.memory)
            .or_insert_with(|| runner.kept_array(module, name, Scalar::U8.into(), bytes).memory);
        let size = ty.scalar.bytes();
        module.memories[memory].element_bytes = size;
        let (row, keeper) = (
            builder.binary_int(BinaryOp::Mul, operands[0], local.stride / size * keepers),
            runner.keeper(module, builder, thread),
        );
        let index = builder.binary(BinaryOp::Add, row, keeper);
        // A vector's components may be accessed by themselves too.
        let accesses = (0..u32::from(ty.lanes)).map(|lane| Access {
            memory,
            stride: size,
            offset: (local.offset + lane * size) * keepers,
        });
        if let Some(&stored) = operands.get(1) {
            accesses
                .zip(builder.unpack(stored))
                .for_each(|(access, scalar)| builder.effect(Op::Store(access), &[index, scalar]));
            return Some(Values::new());
        }
        let scalars: Values = accesses.map(|access| builder.op(Op::Load(access), &[index], ty.scalar)).collect();
        Some(Values::from_slice(&[builder.pack(&scalars)]))
    });
    too_large.map_or(Ok(function), |location| {
        Err(Diagnostic::new(location, "a block's copies of this array take over 1 GiB; pass the kernel a slice for it"))
    })
}

const MAX_SPREAD_BYTES: u32 = 1 << 30;
