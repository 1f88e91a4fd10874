//! Refuses a loop that can end only when another iteration changes an atomic. It needs a kernel with no variables.
//!
//! That other iteration may be a lane that is off until the loop ends, or may not have started.

use crate::{Diagnostic, ir::*};
use cranelift_entity::{EntitySet, SecondaryMap};

pub fn refuse_waiting(function: &Function) -> Result<(), Diagnostic> {
    if !function.contains(&function.body.insts, &|data| matches!(data.op, Op::Atomic(..))) {
        return Ok(());
    }
    let (uses, mut awaited) = (function.use_counts(), None);
    function.walk(&function.body.insts, &mut |_, data| {
        if let Op::Loop(label) = data.op {
            awaited = awaited.or_else(|| Round { function, label, body: &data.regions[0] }.awaited(&uses));
        }
    });
    let advice = "this loop waits for another iteration to change an atomic, and iterations cannot wait for each other; \
                  use `fetch_update` in place of a lock, or do what follows in a second parallel loop";
    awaited.map_or(Ok(()), |atomic| Err(Diagnostic::new(atomic.location, advice)))
}

/// One round of a loop.
#[derive(Clone, Copy)]
struct Round<'a> {
    function: &'a Function,
    label: Label,
    body: &'a Region,
}

impl<'a> Round<'a> {
    /// The atomic that it looks at, if each round only does again what the last one did.
    fn awaited(self, uses: &SecondaryMap<Value, u32>) -> Option<&'a InstData> {
        let (mut insts, mut exits) = (Vec::new(), Vec::from_iter(&self.body.exit));
        self.function.walk(&self.body.insts, &mut |_, data| {
            insts.push(data);
            exits.extend(data.regions.iter().flat_map(|region| &region.exit));
        });
        let effects = insts.iter().filter(|data| data.op.has_effect() && !matches!(data.op, Op::Assert(_)));
        let effects: Vec<&InstData> = effects.copied().collect();
        let only_looks = match effects[..] {
            [only] => self.is_attempt(only, uses) || is_load(only),
            _ => effects.iter().all(|data| is_load(data)),
        };
        let repeats: Vec<&Exit> =
            exits.into_iter().filter(|exit| exit.target == Target::Continue(self.label)).collect();
        if !only_looks || repeats.is_empty() {
            return None;
        }
        let changing = self.derived(self.body.params.iter().copied());
        // A parameter that only holds what was last seen is no progress.
        let is_seen = |value: Value| effects.iter().any(|data| data.results[0] == value);
        let counters = self.body.params.iter().enumerate();
        let counters = counters.filter(|&(at, _)| !repeats.iter().all(|exit| is_seen(exit.values[at])));
        let counted = self.derived(counters.map(|(_, &param)| param));
        let mut steering = insts.iter().filter(|data| !data.regions.is_empty()).flat_map(|data| &data.operands);
        let moves_on = effects.iter().flat_map(|data| &data.operands).any(|&value| changing.contains(value));
        effects.first().copied().filter(|_| !moves_on && !steering.any(|&value| counted.contains(value)))
    }

    /// Whether `data` tries to take a lock. A failed exchange whose value is looked at may be retried for another reason.
    fn is_attempt(self, data: &InstData, uses: &SecondaryMap<Value, u32>) -> bool {
        match data.op {
            Op::Atomic(AtomicOp::CompareExchange, _) => uses[data.results[0]] == 1,
            Op::Atomic(AtomicOp::Swap | AtomicOp::Update(BinaryOp::Or), _) => {
                uses[data.results[0]] == 1 && self.function.constant(data.operands[1]) != Some(0)
            }
            _ => false,
        }
    }

    /// `sources`, and what the round computes from them.
    fn derived(self, sources: impl Iterator<Item = Value>) -> EntitySet<Value> {
        let mut derived: EntitySet<Value> = EntitySet::new();
        derived.extend(sources);
        self.function.walk(&self.body.insts, &mut |_, data| {
            let is_derived = |data: &InstData| data.uses().any(|value| derived.contains(value));
            // What a construct holds has not been seen yet, so whatever comes out of it may be derived.
            if is_derived(data) || data.regions.iter().any(|region| self.function.contains(&region.insts, &is_derived))
            {
                let params = data.regions.iter().flat_map(|region| &region.params);
                derived.extend(data.results.iter().chain(params).copied());
            }
        });
        derived
    }
}

fn is_load(data: &InstData) -> bool {
    matches!(data.op, Op::Atomic(AtomicOp::Load, _))
}
