//! Which memories a function uses atomically, and whether other threads can use them meanwhile.
//!
//! An atomic that holds off other threads takes many times as long as a load and a store, so the runtime avoids sharing
//! where it can, and says so in the [`Variant`](super::Variant) that it asks for.

use crate::ir::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Which of a call's atomics another thread may use during it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    /// Any.
    #[default]
    All,
    /// Any but its [`Accumulator`]s, for each of which it has been given a table of its own.
    NoAccumulator,
    /// None.
    Nothing,
}

impl Sharing {
    pub(super) const COUNT: usize = 3;
}

/// A memory that a function only updates, with one operation on integers, and never looks at.
///
/// Threads can then update tables of their own, which start as the operation's identity, and combine them afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accumulator {
    /// The operation.
    pub op: BinaryOp,
    /// What the memory holds.
    pub scalar: Scalar,
}

/// The memories that threads share and that `function` uses atomically, each with whether it is an accumulator.
pub fn atomic_memories(module: &Module, function: &Function) -> BTreeMap<Memory, Option<Accumulator>> {
    let (mut memories, mut plain, mut used) = (BTreeMap::new(), Vec::new(), FxHashMap::default());
    module.walk_with_phases(function, &mut |function, data| match data.op {
        Op::Atomic(op, Access { memory, .. }) if is_shared_by_threads(&module.memories[memory].kind) => {
            let uses = used.entry(std::ptr::from_ref(function)).or_insert_with(|| function.use_counts());
            let scalar = function.ty(data.results[0]).scalar;
            let accumulator = match op {
                AtomicOp::Update(op) if scalar.is_int() && uses[data.results[0]] == 0 => {
                    Some(Accumulator { op, scalar })
                }
                _ => None,
            };
            memories.entry(memory).or_insert(accumulator).take_if(|known| Some(*known) != accumulator);
        }
        ref op => plain.extend(op.access().map(|access| access.memory)),
    });
    memories.iter_mut().filter(|(memory, _)| plain.contains(memory)).for_each(|(_, accumulator)| *accumulator = None);
    memories
}

/// Every other memory is constant, or belongs to iterations that one thread runs.
fn is_shared_by_threads(kind: &MemoryKind) -> bool {
    matches!(kind, MemoryKind::Argument { .. } | MemoryKind::Scratch(_))
}
