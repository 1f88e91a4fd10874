//! Decides where each memory of a shader lies, given what an adapter can bind and a thread can hold.
//!
//! Usually a buffer has a binding of its own and a local is a variable. Large locals are *spilled* to one buffer, and
//! buffers that get no binding are *paged*: they lie in an address space whose pages are bindings.

use super::memory::WORD_BYTES;
use super::program::Program;
use crate::ir::*;
use std::collections::BTreeMap;

/// A thread's own arrays may total this. A driver that tries to keep many more in registers may crash.
const MAX_PRIVATE_BYTES: u64 = 2 << 10;

/// Which of a dispatch's buffers are paged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paging {
    /// Those for which no binding is left, in a single page.
    Surplus,
    /// All of them, in up to this many pages.
    All(u32),
}

/// The buffer that holds the spilled locals of all threads.
pub struct Spill {
    pub memory: Memory,
    /// The word at which each starts, among those of one thread.
    pub starts: BTreeMap<Memory, u64>,
    pub words: u64,
}

pub struct Placement {
    pub spill: Option<Spill>,
    /// The paged memories, by the size of their pages' elements: a word, or two for 64-bit atomics.
    pub spaces: BTreeMap<u32, Vec<Memory>>,
    /// How many pages each space has.
    pub pages: u32,
}

impl Placement {
    pub fn new(program: &mut Program, paging: Paging) -> Self {
        // For each memory, the size of the element that its pages would have.
        let mut units = BTreeMap::<Memory, u32>::new();
        for function in program.module.functions.values() {
            function.walk(&function.body.insts, &mut |_, data| {
                let Some(access) = data.op.access() else { return };
                let unit = units.entry(access.memory).or_insert(WORD_BYTES);
                if let Op::Atomic(..) = data.op {
                    *unit = function.ty(data.results[0]).bytes().max(*unit);
                }
            });
        }
        units.retain(|memory, _| ![program.launch, program.report].contains(memory));
        let spill = Spill::of(&mut program.module, units.keys().copied());

        let kind = |memory: &Memory| &program.module.memories[*memory].kind;
        units.retain(|memory, _| !matches!(kind(memory), MemoryKind::Private(_) | MemoryKind::Shared { .. }));
        let mut buffers = Vec::from_iter(units);
        // The host copies a surplus buffer to its page, and back if it is written. So those that cost least come last.
        buffers.sort_by_key(|(memory, unit)| match kind(memory) {
            MemoryKind::Argument { writable, .. } => (*unit == WORD_BYTES, false, !writable),
            _ => (*unit == WORD_BYTES, true, true),
        });
        buffers.splice(..0, spill.iter().map(|spill| (spill.memory, WORD_BYTES)));

        // The report takes one binding.
        let bindings = program.features.bindings.saturating_sub(1) as usize;
        let spaces_after = |bound: usize| {
            let mut spaces = BTreeMap::<u32, Vec<Memory>>::new();
            buffers[bound..].iter().for_each(|&(memory, unit)| spaces.entry(unit).or_default().push(memory));
            spaces
        };
        let (spaces, most_pages) = match paging {
            Paging::Surplus => {
                let fits = |&bound: &usize| bound + spaces_after(bound).len() <= bindings;
                (spaces_after((0..=buffers.len()).rfind(fits).unwrap_or(0)), 1)
            }
            Paging::All(pages) => (spaces_after(0), pages),
        };
        let pages = most_pages.min((bindings / spaces.len().max(1)) as u32).max(1);
        Self { spill, spaces, pages }
    }

    /// The type that `memory` must be an array of, if it is spilled or paged.
    pub fn element(&self, memory: Memory) -> Option<Scalar> {
        let is_spilled = self.spill.as_ref().is_some_and(|spill| spill.starts.contains_key(&memory));
        let unit = if is_spilled { Some(WORD_BYTES) } else { self.unit(memory) };
        unit.map(|bytes| Scalar::int(bytes, false))
    }

    /// The type in which the bytes of `memory` are counted.
    pub fn index(&self, memory: Memory) -> Scalar {
        if self.pages > 1 && self.unit(memory).is_some() { Scalar::U64 } else { Scalar::U32 }
    }

    fn unit(&self, memory: Memory) -> Option<u32> {
        self.spaces.iter().find(|(_, members)| members.contains(&memory)).map(|(&unit, _)| unit)
    }
}

impl Spill {
    /// Spills the largest locals among `memories`, until the others are small enough.
    fn of(module: &mut Module, memories: impl Iterator<Item = Memory>) -> Option<Self> {
        let locals = memories.filter_map(|memory| match module.memories[memory].kind {
            MemoryKind::Private(bytes) => Some((bytes, memory)),
            _ => None,
        });
        let mut locals = Vec::from_iter(locals);
        locals.sort();
        let (mut total, mut starts, mut words) = (0, BTreeMap::new(), 0);
        for (bytes, memory) in locals {
            total += u64::from(bytes);
            if total > MAX_PRIVATE_BYTES {
                starts.insert(memory, words);
                words += u64::from(bytes.div_ceil(WORD_BYTES));
            }
        }
        let data = MemoryData { name: "locals", kind: MemoryKind::Scratch(0), element_bytes: WORD_BYTES };
        (!starts.is_empty()).then(|| Self { memory: module.memories.push(data), starts, words })
    }
}
