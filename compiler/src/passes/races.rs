//! Refuses the races that show in a dispatch's code. It needs a plan's module.

use super::{find_interior, linear::*};
use crate::{Diagnostic, ir::*};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::ops::BitOr;

/// Accesses further apart than this are taken for separate ranges, unless the loop is known to be longer.
const NEIGHBOURHOOD: u64 = 64;

/// `extents` has the number of iterations in each dimension, where that is a constant.
pub fn refuse_races(module: &Module, function: &Function, extents: &[Option<u64>]) -> Result<(), Diagnostic> {
    let Some(&last) = extents.last() else { return Ok(()) };
    if !module.options.scatter {
        let several = (0..).zip(extents).filter(|(_, extent)| extent.is_none_or(|extent| extent > 1));
        refuse_collisions(module, &Sources::of(module, function, extents.len()), several.map(|(at, _)| 1 << at).sum())?;
    }
    // Away from the borders, tests and clamps on the index are gone, and what remains runs for neighbouring iterations.
    let interior = find_interior(function, extents.len() - 1).iteration;
    refuse_neighbours(module, &Sources::of(module, &interior, extents.len()), extents.len() - 1, last)
}

/// What makes a value differ between iterations.
#[derive(Clone, Copy, Default, PartialEq)]
struct Source {
    /// A bit for each index.
    indices: u8,
    /// Whether data that differs between iterations does.
    loaded: bool,
    /// Whether what an atomic update found does, which is how an iteration claims a place of its own.
    claimed: bool,
}

impl BitOr for Source {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            indices: self.indices | other.indices,
            loaded: self.loaded | other.loaded,
            claimed: self.claimed | other.claimed,
        }
    }
}

/// The conditions under which code runs.
#[derive(Clone, Copy, Default)]
struct Guard {
    is_conditional: bool,
    /// The indices that a condition tests directly, which may leave only one of its values.
    tested: u8,
}

/// A load or store of memory that iterations share.
struct Touch<'a> {
    access: Access,
    data: &'a InstData,
    bytes: u32,
    guard: Guard,
}

impl Touch<'_> {
    fn is_store(&self) -> bool {
        self.data.results.is_empty()
    }

    /// Whether the two would share a byte if their indices were equal.
    fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.access, other.access);
        (a.memory, a.stride) == (b.memory, b.stride)
            && a.offset < b.offset + other.bytes
            && b.offset < a.offset + self.bytes
    }
}

struct Sources<'a> {
    module: &'a Module,
    function: &'a Function,
    values: SecondaryMap<Value, Source>,
    /// What has been stored in each private memory.
    privates: SecondaryMap<Memory, Source>,
    receivers: FxHashMap<Target, &'a [Value]>,
    touches: Vec<Touch<'a>>,
    changed: bool,
}

impl<'a> Sources<'a> {
    fn of(module: &'a Module, function: &'a Function, dimensions: usize) -> Self {
        let (values, privates, receivers, touches) = Default::default();
        let mut this = Self { module, function, values, privates, receivers, touches, changed: true };
        (0..dimensions).for_each(|at| this.values[function.body.params[at]].indices = 1 << at);
        while std::mem::take(&mut this.changed) {
            this.touches.clear();
            this.region(&function.body, Guard::default(), &mut Vec::new());
        }
        this
    }

    fn raise(&mut self, value: Value, source: Source) {
        let old = self.values[value];
        self.values[value] = old | source;
        self.changed |= self.values[value] != old;
    }

    /// `open` has each construct around the region, with what its condition depends on. Gives the guard of each exit.
    fn region(&mut self, region: &'a Region, mut guard: Guard, open: &mut Vec<(Label, Source)>) -> Vec<(Label, Guard)> {
        let mut exits = Vec::new();
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            let mut source = data.operands.iter().fold(Source::default(), |all, &operand| all | self.values[operand]);
            match data.op {
                Op::Load(access) | Op::Store(access) => source = self.touch(access, data, source, guard),
                Op::Atomic(AtomicOp::Load, _) => {
                    source = Source { loaded: source.indices != 0, claimed: false, ..source }
                }
                Op::Atomic(..) => source = Source { indices: u8::MAX, loaded: false, claimed: true },
                Op::Block(label) | Op::If(label) | Op::Loop(label) => {
                    // What follows runs only for those that have not left.
                    for (left, by) in
                        self.construct(data, label, guard, open).into_iter().filter(|(left, _)| *left != label)
                    {
                        guard = Guard { is_conditional: true, tested: guard.tested | by.tested };
                        exits.push((left, by));
                    }
                    continue;
                }
                _ => {}
            }
            data.results.iter().for_each(|&result| self.raise(result, source));
        }
        if let Some(Exit { target, values }) = &region.exit {
            let crossed = open.iter().rev().scan(false, |is_past, (label, source)| {
                (!std::mem::replace(is_past, *label == target.label())).then_some(*source)
            });
            // Which break is taken decides a result, but a loop's counter is the same whoever is still in the loop.
            let choice = crossed.filter(|_| matches!(target, Target::Break(_))).fold(Source::default(), BitOr::bitor);
            for (&receiver, &value) in self.receivers.get(target).copied().unwrap_or_default().iter().zip(values) {
                self.raise(receiver, self.values[value] | choice);
            }
            exits.push((target.label(), guard));
        }
        exits
    }

    fn construct(
        &mut self,
        data: &'a InstData,
        label: Label,
        mut guard: Guard,
        open: &mut Vec<(Label, Source)>,
    ) -> Vec<(Label, Guard)> {
        let mut condition = Source::default();
        if let Op::If(_) = data.op {
            condition = self.values[data.operands[0]];
            guard = Guard {
                is_conditional: true,
                tested: guard.tested | if condition.loaded { 0 } else { condition.indices },
            };
        }
        let params = &data.regions[0].params;
        params.iter().zip(&data.operands).for_each(|(&param, &first)| self.raise(param, self.values[first]));
        self.receivers.extend([(Target::Break(label), &data.results[..]), (Target::Continue(label), &params[..])]);
        open.push((label, condition));
        let exits = data.regions.iter().flat_map(|region| self.region(region, guard, open)).collect();
        open.pop();
        exits
    }

    /// Gives the source of what a load reads.
    fn touch(&mut self, access: Access, data: &'a InstData, operands: Source, guard: Guard) -> Source {
        if let MemoryKind::Private(_) = self.module.memories[access.memory].kind {
            let all = self.privates[access.memory] | operands;
            if data.results.is_empty() {
                self.changed |= std::mem::replace(&mut self.privates[access.memory], all) != all;
            }
            return all;
        }
        let bytes = self.function.ty(data.results.first().copied().unwrap_or_else(|| data.operands[1])).bytes();
        self.touches.push(Touch { access, data, bytes, guard });
        let is_table = matches!(self.module.memories[access.memory].kind, MemoryKind::Constant(_));
        Source { loaded: operands.loaded || (operands.indices != 0 && !is_table), claimed: false, ..operands }
    }

    /// Whether `index` is `start + offset`, with `offset` checked against the step between `start`s,
    /// as it is within an iteration's own row or chunk.
    fn stays_in_own_chunk(&self, index: Value) -> bool {
        let function = self.function;
        let Some((Op::Binary(BinaryOp::Add), &[a, b])) = function.definition(index) else { return false };
        let (start, offset) = if self.values[a].loaded { (b, a) } else { (a, b) };
        let Some((Op::Binary(BinaryOp::Mul), factors)) = function.definition(start) else { return false };
        let is_at_most =
            |a: Value, b: Value| a == b || function.constant(a).zip(function.constant(b)).is_some_and(|(a, b)| a <= b);
        let is_checked =
            |data: &InstData| match (&data.op, data.operands.first().and_then(|&holds| function.definition(holds))) {
                (Op::Assert(_), Some((Op::Compare(CompareOp::Lt), &[checked, len]))) => {
                    checked == offset && factors.iter().any(|&factor| is_at_most(len, factor))
                }
                _ => false,
            };
        !self.values[start].loaded && function.contains(&function.body.insts, &is_checked)
    }
}

/// Refuses stores that different iterations may make to one place. `several` has a bit for each index with several values.
fn refuse_collisions(module: &Module, sources: &Sources, several: u8) -> Result<(), Diagnostic> {
    for store in sources.touches.iter().filter(|touch| touch.is_store() && several != 0) {
        let (name, index) = (module.memories[store.access.memory].name, store.data.operands[0]);
        let ignored = several & !sources.values[index].indices & !store.guard.tested;
        let is_read = || {
            sources
                .touches
                .iter()
                .any(|load| !load.is_store() && load.overlaps(store) && load.data.operands[0] == index)
        };
        let differs = !store.guard.is_conditional && sources.values[store.data.operands[1]].indices & ignored != 0;
        let Source { loaded, claimed, .. } = sources.values[index];
        let message = if loaded && !claimed && !sources.stays_in_own_chunk(index) {
            format!(
                "this stores to `{name}` at an index computed from loaded data, so two iterations may collide; if none \
                 can, write `#[kernel(scatter)]`, and otherwise use atomics or an ordinary loop"
            )
        } else if ignored != 0 && (differs || is_read()) {
            format!(
                "several iterations of the parallel loop write the same element of `{name}` here; give each iteration \
                 its own element, or use an ordinary loop"
            )
        } else {
            continue;
        };
        return Err(Diagnostic::new(store.data.location, message));
    }
    Ok(())
}

/// Refuses a store to what an iteration further along the row loads or stores.
fn refuse_neighbours(module: &Module, sources: &Sources, index: usize, extent: Option<u64>) -> Result<(), Diagnostic> {
    let mut forms = Forms::new(sources.function, index);
    sources
        .function
        .walk(&sources.function.body.insts, &mut |_, data| _ = data.results.len() == 1 && forms.derive(data));
    let always = sources.touches.iter().filter(|touch| !touch.guard.is_conditional);
    let mut rows: FxHashMap<(Memory, Linear), Vec<(&Touch, i64)>> = FxHashMap::default();
    for (touch, form) in always.filter_map(|touch| Some((touch, forms.moving(touch.data.operands[0])?))) {
        let (row, scale) =
            (rows.entry((touch.access.memory, Linear { constant: 0, ..form.clone() })).or_default(), form.scale);
        for (earlier, constant) in
            row.iter().filter(|(earlier, _)| (touch.is_store() || earlier.is_store()) && touch.overlaps(earlier))
        {
            let (gap, step) = (form.constant.abs_diff(*constant), scale.unsigned_abs());
            if gap % step == 0 && (1..extent.unwrap_or(NEIGHBOURHOOD + 1)).contains(&(gap / step)) {
                let (store, other) = if touch.is_store() { (touch, *earlier) } else { (*earlier, touch) };
                let (name, verb) =
                    (module.memories[store.access.memory].name, if other.is_store() { "writes" } else { "reads" });
                let message = format!(
                    "this writes an element of `{name}` that another iteration of the parallel loop {verb}, on line {}; \
                     write the results to a second slice, or use an ordinary loop",
                    other.data.location.line
                );
                return Err(Diagnostic::new(store.data.location, message));
            }
        }
        row.push((touch, form.constant));
    }
    Ok(())
}
