//! What a stretch of code defines and touches, and where it jumps to.

use super::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// A survey of some instructions and all that they hold.
#[derive(Default)]
pub struct Contents<'a> {
    /// What they define.
    pub values: EntitySet<Value>,
    /// The memories that they load from, store to or use atomically.
    pub touched: EntitySet<Memory>,
    /// Those that they do more than load from.
    pub changed: EntitySet<Memory>,
    /// Those of their constructs' regions.
    pub exits: Vec<&'a Exit>,
    labels: EntitySet<Label>,
}

impl Function {
    /// Surveys `insts`.
    pub fn contents(&self, insts: &[Inst]) -> Contents<'_> {
        let mut contents = Contents::default();
        self.walk(insts, &mut |_, data| {
            let params = data.regions.iter().flat_map(|region| &region.params);
            data.results.iter().chain(params).for_each(|&value| _ = contents.values.insert(value));
            data.op.label().into_iter().for_each(|label| _ = contents.labels.insert(label));
            contents.exits.extend(data.regions.iter().flat_map(|region| &region.exit));
            if let Some(Access { memory, .. }) = data.op.access() {
                contents.touched.insert(memory);
                if !matches!(data.op, Op::Load(_)) {
                    contents.changed.insert(memory);
                }
            }
        });
        contents
    }

    /// All that may be passed to each result of a construct, and to each parameter of a loop.
    pub fn arrivals(&self) -> FxHashMap<Value, Values> {
        let (mut receivers, mut arrivals) = (FxHashMap::default(), FxHashMap::<Value, Values>::default());
        self.walk(&self.body.insts, &mut |_, data| {
            let Some(label) = data.op.label() else { return };
            receivers.insert(Target::Break(label), &data.results);
            receivers.insert(Target::Continue(label), &data.regions[0].params);
            let entry = matches!(data.op, Op::Loop(_)).then_some((Target::Continue(label), &data.operands));
            let exits = data.regions.iter().flat_map(|region| &region.exit).map(|exit| (exit.target, &exit.values));
            for (target, values) in exits.chain(entry) {
                for (&receiver, &value) in receivers.get(&target).copied().into_iter().flatten().zip(values) {
                    arrivals.entry(receiver).or_default().push(value);
                }
            }
        });
        arrivals
    }

    /// Whether there is a `Loop` anywhere in it.
    pub fn has_loop(&self) -> bool {
        self.contains(&self.body.insts, &|data| matches!(data.op, Op::Loop(_)))
    }
}

impl Contents<'_> {
    /// Whether `exit` goes to a construct around the instructions.
    pub fn is_left_by(&self, exit: &Exit) -> bool {
        !self.labels.contains(exit.target.label())
    }

    /// Whether control can leave the instructions before their end, other than by a fault.
    pub fn can_be_left(&self) -> bool {
        self.exits.iter().any(|exit| self.is_left_by(exit))
    }
}
