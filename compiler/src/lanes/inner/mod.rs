//! Finds the loops whose rounds are better lanes than the iterations are, as when each iteration has a row of its own.
//!
//! The iteration then runs as scalar code, and gangs of rounds take its loop as far as they can. The loop itself does
//! the rest, so a fault is still that of the first round to have one.

mod carried;

pub use carried::Carried;

use super::{retreat::Retreat, shapes::*};
use crate::ir::*;
use crate::passes::{self, Copier, Counter, Forms, Interior};
use rustc_hash::FxHashMap;

/// With fewer rounds, gangs of iterations are quicker even in the general variant.
const LEAST_ROUNDS: u64 = 24;

pub struct InnerLoop {
    /// Of a function that is one round. It takes the counter as a `U64`, and `captured`, and gives what the round adds
    /// to each total.
    pub interior: Interior,
    /// Scalars of the iteration.
    pub captured: Values,
    /// What each of the loop's parameters is.
    pub carried: Vec<Carried>,
    /// The counter's first value, and the one for which the loop ends.
    pub bounds: [Value; 2],
}

#[derive(Default)]
pub struct InnerLoops {
    pub loops: FxHashMap<Label, InnerLoop>,
    /// Whether a loop is left that would be scalar.
    has_others: bool,
}

impl InnerLoops {
    /// `shapes` are those among iterations.
    pub fn of(module: &Module, function: &Function, shapes: &Shapes) -> Self {
        let mut found = Self::default();
        found.search(module, function, shapes, &function.body);
        found
    }

    fn search(&mut self, module: &Module, function: &Function, shapes: &Shapes, region: &Region) {
        for data in region.insts.iter().map(|&inst| &function[inst]) {
            let (Op::Loop(label), count) = (&data.op, self.loops.len()) else {
                data.regions.iter().for_each(|region| self.search(module, function, shapes, region));
                continue;
            };
            match InnerLoop::of(module, function, shapes, data) {
                Some(inner) => _ = self.loops.insert(*label, inner),
                None => self.search(module, function, shapes, &data.regions[0]),
            }
            self.has_others |= self.loops.len() == count;
        }
    }

    /// Whether they do all of the iteration's looping.
    pub fn are_all(&self) -> bool {
        !self.loops.is_empty() && !self.has_others
    }

    /// `function`, expecting enough rounds of each loop that has as many in every iteration.
    pub fn expect_long(&self, function: &Function, index: usize) -> Function {
        let mut forms = Forms::new(function, index);
        passes::rewrite(function, |copier, builder, data, _| {
            if data.results.len() == 1 {
                forms.derive_invariant(data);
            }
            let bounds = self.loops.get(&data.op.label()?)?.bounds;
            if bounds.iter().all(|&bound| forms.is_invariant(bound)) {
                let [first, end] = bounds.map(|bound| builder.cast(copier.values(&[bound])[0], Scalar::U64));
                let (least, rounds) =
                    (builder.int(Scalar::U64, LEAST_ROUNDS), builder.binary(BinaryOp::Sub, end, first));
                let is_long = builder.compare(CompareOp::Le, least, rounds);
                builder.effect(Op::Expect, &[is_long]);
            }
            None
        })
    }
}

impl InnerLoop {
    fn of(module: &Module, function: &Function, shapes: &Shapes, data: &InstData) -> Option<Self> {
        let far = far_accesses(function, shapes, &data.regions[0]);
        let counter = Some(far).filter(|&far| far > 0).and_then(|_| Counter::of(function, data))?;
        let bounds = counter.bounds.map(|(value, _)| value);
        let is_short = function.int_constant(bounds[0]).zip(function.int_constant(bounds[1]));
        if !counter.is_only_end() || is_short.is_some_and(|(first, end)| end - first < LEAST_ROUNDS.into()) {
            return None;
        }
        let carried = carried::classify(module, function, &counter, &data.regions[0])?;
        let (round, captured) = outline_round(function, data, &counter, &carried)?;
        let interior = passes::find_interior(&round, 0);
        let (round, retreat) = (&interior.iteration, Retreat::of(module, &interior.iteration));
        let mut can_retreat = true;
        round.walk(&round.body.insts, &mut |inst, data| {
            can_retreat &= !matches!(data.op, Op::Assert(_) | Op::Expect) || retreat.is_open_at(inst)
        });
        let along = Shapes::of(module, round, round.body.params[0], &retreat);
        (can_retreat && 2 * far_accesses(round, &along, &round.body) < far && are_independent(module, round))
            .then_some(Self { interior, captured, carried, bounds })
    }
}

/// How many of the accesses in `region` would not be of whole registers.
fn far_accesses(function: &Function, shapes: &Shapes, region: &Region) -> usize {
    let mut count = 0;
    function.walk(&region.insts, &mut |_, data| {
        count += usize::from(data.op.access().is_some() && !shapes.get(data.operands[0]).is_near());
    });
    count
}

/// The body of the loop `data` as a function, and the values that it takes after the counter.
fn outline_round(
    function: &Function,
    data: &InstData,
    counter: &Counter,
    carried: &[Carried],
) -> Option<(Function, Values)> {
    let (body, mut builder, mut copier) = (&data.regions[0], Builder::new(function.name), Copier::new(function));
    let (end, goes_on) = (&function[counter.end], &function[counter.end].regions[1]);
    goes_on.exit.as_ref().filter(|exit| {
        goes_on.insts.is_empty() && exit.values.is_empty() && Some(exit.target.label()) == end.op.label()
    })?;
    let insts: Vec<Inst> = body.insts.iter().copied().filter(|&inst| inst != counter.end).collect();
    let mut pending: Vec<Value> =
        data.operands.iter().chain(body.exit.iter().flat_map(|exit| &exit.values)).copied().collect();
    function.walk(&insts, &mut |_, data| pending.extend(data.uses()));
    let (index, mut captured, mut recomputed) = (builder.parameter(Scalar::U64), Values::new(), Vec::new());
    while let Some(value) = pending.pop() {
        let (ty, definition) = (function.ty(value), function.definition(value).filter(|(op, _)| op.is_pure()));
        match definition {
            _ if counter.rounds.defines(value) || copier.get(value).is_some() => {}
            Some((_, operands)) if operands.is_empty() || ty.is_vector() => {
                recomputed.push(value);
                pending.extend(operands);
            }
            _ if ty.is_vector() => return None,
            _ => {
                let param = builder.parameter(ty);
                copier.bind(&mut builder, &[value], &[param]);
                captured.push(value);
            }
        }
    }
    for value in recomputed {
        let copy = copier.recompute(&mut builder, value);
        copier.bind(&mut builder, &[value], &[copy]);
    }
    let (firsts, start) = (copier.values(&data.operands), copier.values(&[counter.bounds[0].0])[0]);
    let start = builder.cast(start, Scalar::U64);
    let params = carried.iter().zip(firsts).map(|(carried, first)| carried.at(&mut builder, first, [start, index]));
    let params: Values = params.collect();
    copier.bind(&mut builder, &body.params, &params);
    copier.retarget(Target::Continue(data.op.label()?), Target::Break(builder.open_block()));
    copier.insts(&mut builder, &insts, &mut |_, _, _, _| None);
    copier.exit(&mut builder, body);
    let next = builder.close()?;
    let totals: Values =
        next.iter().zip(carried).filter(|(_, it)| it.total().is_some()).map(|(&next, _)| next).collect();
    let types = totals.iter().map(|&total| builder.ty(total)).collect();
    builder.break_to(Label::FUNCTION, &totals);
    Some((builder.finish(types), captured))
}

/// Whether each round keeps to bytes of its own in every memory that one changes.
fn are_independent(module: &Module, round: &Function) -> bool {
    let (changed, mut forms) = (round.contents(&round.body.insts).changed, Forms::new(round, 0));
    let (mut spans, mut are_apart) = (FxHashMap::default(), true);
    round.walk(&round.body.insts, &mut |_, data| {
        if data.regions.is_empty() && data.results.len() == 1 {
            forms.derive(data);
        }
        let Some(Access { memory, stride, offset }) = data.op.access() else { return };
        // Each lane would have its own copy of a local array.
        are_apart &=
            !matches!(module.memories[memory].kind, MemoryKind::Private(_)) && !matches!(data.op, Op::Atomic(..));
        if !changed.contains(memory) {
            return;
        }
        let Some(form) = forms.moving(data.operands[0]) else { return are_apart = false };
        let bytes = round.ty(*data.results.first().unwrap_or(&data.operands[data.operands.len() - 1])).bytes();
        let first = i128::from(form.constant) * i128::from(stride) + i128::from(offset);
        let pattern = (form.scale, form.terms, stride);
        let (others, least, end) = spans.entry(memory).or_insert((pattern.clone(), first, first));
        (*least, *end) = (first.min(*least), (first + i128::from(bytes)).max(*end));
        are_apart &= *others == pattern && *end - *least <= i128::from(form.scale.abs()) * i128::from(stride);
    });
    are_apart
}
