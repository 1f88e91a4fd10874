//! Finds where a block's threads may part ways around something that they must do together.

use super::levels::Levels;
use crate::passes::outline::outward_exits;
use crate::{Diagnostic, Location, ir::*};
use rustc_hash::FxHashMap;

/// The construct that holds a divergent branch and all that it jumps to, if there is such a branch.
pub fn find_divergent_scope(function: &Function, levels: &Levels) -> Option<Label> {
    fn search(function: &Function, levels: &Levels, region: &Region, scope: Label) -> Option<Label> {
        region.insts.iter().filter(|&&inst| levels.is_collective(inst)).find_map(|&inst| {
            let data = &function[inst];
            let scope = data.op.label().filter(|_| outward_exits(function, &[inst]).is_empty()).unwrap_or(scope);
            if levels.diverges(data) {
                return Some(scope);
            }
            data.regions.iter().find_map(|inner| search(function, levels, inner, scope))
        })
    }
    search(function, levels, &function.body, Label::FUNCTION)
}

/// Refuses a barrier that only some threads might get to, and a store on which all of them are sure to race.
pub fn refuse_misuse(module: &Module, function: &Function, levels: &Levels) -> Result<(), Diagnostic> {
    let mut order = Order::default();
    order.region(function, levels, &function.body);
    order.spans.insert(Label::FUNCTION, (0, usize::MAX));
    let divergent: Vec<_> =
        order.branches.iter().map(|&(label, branch)| (order.divergent_span(label), branch)).collect();
    let has_several = matches!(module.options.block, Some(BlockShape::Fixed(_))) && module.most_threads() > 1;
    for &(position, inst) in &order.watched {
        let data = &function[inst];
        let branch = divergent.iter().find(|((start, end), _)| (start..=end).contains(&&position));
        let message = match (&data.op, branch) {
            (Op::Barrier(_), Some((_, branch))) => format!(
                "only some of a block's threads might get to this barrier, because they can go different ways at line {}; \
                 let every thread get here, and put only the work under the condition",
                branch.line
            ),
            (Op::Store(access), None) if has_several && collides(module, function, levels, data) => format!(
                "all of a block's threads would race to write this one element of `{}`; \
                 let one thread write it, or use an atomic",
                module.memories[access.memory].name
            ),
            _ => continue,
        };
        return Err(Diagnostic::new(data.location, message));
    }
    Ok(())
}

/// Whether threads that all do `store` write to one place, and either write different values or update what is there.
fn collides(module: &Module, function: &Function, levels: &Levels, store: &InstData) -> bool {
    let (&Op::Store(access), &[index, value]) = (&store.op, &store.operands[..]) else { return false };
    let is_old = |&operand: &Value| function.definition(operand) == Some((&Op::Load(access), &[index]));
    !matches!(module.memories[access.memory].kind, MemoryKind::Private(_))
        && levels.is_uniform(index)
        && (!levels.is_uniform(value)
            || function.definition(value).is_some_and(|(_, operands)| operands.iter().any(is_old)))
}

/// The first and the last position of some code.
type Span = (usize, usize);

/// A function's control flow, by positions in program order.
#[derive(Default)]
struct Order {
    position: usize,
    spans: FxHashMap<Label, Span>,
    loops: Vec<Label>,
    exits: Vec<(usize, Target)>,
    /// The barriers of the whole block, and the stores.
    watched: Vec<(usize, Inst)>,
    /// The divergent ones.
    branches: Vec<(Label, Location)>,
}

impl Order {
    fn region(&mut self, function: &Function, levels: &Levels, region: &Region) {
        for &inst in &region.insts {
            self.position += 1;
            let (data, start) = (&function[inst], self.position);
            if matches!(data.op, Op::Barrier(BarrierScope::Block) | Op::Store(_)) {
                self.watched.push((start, inst));
            }
            let Some(label) = data.op.label() else { continue };
            self.loops.extend(matches!(data.op, Op::Loop(_)).then_some(label));
            self.branches.extend(levels.diverges(data).then_some((label, data.location)));
            data.regions.iter().for_each(|inner| self.region(function, levels, inner));
            self.spans.insert(label, (start, self.position));
        }
        self.position += 1;
        self.exits.extend(region.exit.iter().map(|exit| (self.position, exit.target)));
    }

    /// The code that runs while some threads may be elsewhere, because of the branch `label`.
    fn divergent_span(&self, label: Label) -> Span {
        let mut span = self.spans[&label];
        loop {
            let inside = self.exits.iter().filter(|(position, _)| (span.0..=span.1).contains(position));
            let wider = inside.map(|&(position, target)| self.skipped(position, target));
            let wider = wider.fold(span, |(start, end), skipped| (start.min(skipped.0), end.max(skipped.1)));
            if wider == span {
                return span;
            }
            span = wider;
        }
    }

    /// What other threads may run, while one that left from `position` waits at `target`.
    fn skipped(&self, position: usize, target: Target) -> Span {
        let (first, end) = self.spans[&target.label()];
        let repeated =
            self.loops.iter().filter(|&&label| target != Target::Continue(label)).map(|label| self.spans[label]);
        let around = repeated.filter(|&(start, last)| first <= start && (start..=last).contains(&position));
        (around.map(|(start, _)| start).min().unwrap_or(position), end)
    }
}
