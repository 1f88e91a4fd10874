//! Changes what a loop carries of its best item.
//!
//! A *key* that is computed from both the best item and the new one is carried, and so computed once. Whatever follows
//! from the counter is not: the loop carries the round that won, and works the rest out when it ends.

use super::{DEEPEST_CHOICE, Pair, keys::*, same_bits, selected, signs};
use crate::passes::{Copier, counters::Counter, rewrite};
use crate::{ir::*, lanes::retreat::Retreat};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;

/// Stands for the round that won while none has.
const NO_ROUND: u32 = u32::MAX;

/// Gives `None` if no loop would change.
pub fn carry_less(source: &Function, retreat_of: impl Fn(&Function) -> Retreat) -> Option<Function> {
    let (mut searches, retreat) = (FxHashMap::default(), LazyCell::new(|| retreat_of(source)));
    let may_guess = |label| retreat.is_open_before(label);
    source.walk(&source.body.insts, &mut |inst, data| {
        searches.extend(Search::of(source, data, may_guess).map(|search| (inst, search)));
    });
    (!searches.is_empty()).then(|| {
        rewrite(source, |copier, builder, _, first| Some(searches.get(&copier.current())?.copy(copier, builder, first)))
    })
}

/// How a round decides what to pass on.
#[derive(PartialEq)]
enum Choice {
    Keep,
    Replace,
    On(Value, Box<[Choice; 2]>),
}

impl Choice {
    /// How `next` comes from `param`. Notes the `replacements` that it may be instead.
    fn of(function: &Function, next: Value, param: Value, replacements: &mut Values, depth: u32) -> Self {
        if next == param {
            return Self::Keep;
        }
        let before = replacements.len();
        if let Some([condition, yes, no]) = selected(function, next).filter(|_| depth > 0) {
            let arms = [yes, no].map(|arm| Self::of(function, arm, param, replacements, depth - 1));
            if arms != [Self::Replace, Self::Replace] {
                return Self::On(condition, arms.into());
            }
        }
        replacements.truncate(before);
        replacements.push(next);
        Self::Replace
    }

    fn conditions(&self) -> usize {
        if let Self::On(_, arms) = self { 1 + arms[0].conditions() + arms[1].conditions() } else { 0 }
    }

    /// The `Min` or `Max` and its operands, if it chooses between the two of `pair` by comparing them as integers. The
    /// next round then need not wait for the comparison.
    fn extreme(&self, function: &Function, pair: Pair) -> Option<(BinaryOp, [Value; 2])> {
        let Self::On(condition, arms) = self else { return None };
        let (Op::Compare(CompareOp::Lt | CompareOp::Le), &[low, high]) = function.definition(*condition)? else {
            return None;
        };
        let chosen = match **arms {
            [Self::Keep, Self::Replace] => [pair.best, pair.new],
            [Self::Replace, Self::Keep] => [pair.new, pair.best],
            _ => return None,
        };
        let [chosen, compared] = [chosen, [low, high]].map(|values| values.map(|value| same_bits(function, value)));
        let op = if chosen == compared { BinaryOp::Min } else { BinaryOp::Max };
        let is_extreme = chosen == compared || chosen == [compared[1], compared[0]];
        (is_extreme && function.ty(low).scalar.is_int()).then_some((op, [low, high]))
    }

    fn keeps(&self, copier: &Copier, builder: &mut Builder) -> Value {
        let Self::On(condition, arms) = self else {
            return builder.constant(Scalar::Bool, (*self == Self::Keep).into());
        };
        let [yes, no] = [0, 1].map(|arm| arms[arm].keeps(copier, builder));
        builder.select(copier.values(&[*condition])[0], yes, no)
    }
}

/// The parameters that are replaced together.
struct Item {
    choice: Choice,
    /// Each with its position among the loop's.
    fields: Vec<(usize, Pair)>,
    keys: Vec<Pair>,
    /// The fields that follow from the round that won.
    derived: Vec<(usize, Pair)>,
}

struct Search<'a> {
    data: &'a InstData,
    counter: Counter<'a>,
    /// The branch that ends the loop, and its exit.
    end: (Inst, &'a Exit),
    items: Vec<Item>,
    /// Whether a key comes from a load.
    loads_keys: bool,
}

impl<'a> Search<'a> {
    fn of(function: &'a Function, data: &'a InstData, may_guess: impl Fn(Label) -> bool) -> Option<Self> {
        let (&Op::Loop(label), [body]) = (&data.op, &data.regions[..]) else { return None };
        let next = body.exit.as_ref().filter(|exit| exit.target == Target::Continue(label))?;
        let mut items = find_items(function, &body.params, &next.values);
        let counter = (!items.is_empty()).then(|| Counter::of(function, data))??;
        let (test, rounds) = (counter.test?, &counter.rounds);
        let [leave, stay] = &function[test].regions[..] else { return None };
        let exit = leave.exit.as_ref().filter(|exit| exit.target == Target::Break(label))?;
        let is_plain = counter.is_only_end()
            && rounds.in_every_round().count() == body.insts.len()
            && stay.insts.is_empty()
            && body.insts.iter().take_while(|&&inst| inst != test).all(|&inst| function[inst].op.is_pure())
            && function[test].results.is_empty()
            && exit.values.iter().all(|value| body.params.contains(value) || !rounds.defines(*value))
            && !function.contains(&body.insts, &|inner| matches!(inner.op, Op::Loop(_)));
        if !is_plain {
            return None;
        }
        let can_count = function.ty(counter.param) == Scalar::U64.into() && may_guess(label);
        let mut loads_keys = false;
        for item in &mut items {
            let keys = find_keys(function, body, rounds, item.fields.iter().map(|&(_, field)| field));
            if can_count {
                item.derived = find_derived(function, body, &counter, &item.fields, &keys.saved);
            }
            (item.keys, loads_keys) = (keys.carried, loads_keys || keys.has_load);
        }
        items.retain(|item| {
            let has_extreme = item.fields.iter().any(|&(_, field)| item.choice.extreme(function, field).is_some());
            has_extreme || item.choice.conditions() > 1 || !item.keys.is_empty() || !item.derived.is_empty()
        });
        (!items.is_empty()).then_some(Self { data, counter, end: (test, exit), items, loads_keys })
    }

    fn keys(&self) -> impl Iterator<Item = Value> {
        self.items.iter().flat_map(|item| &item.keys).map(|key| key.best)
    }

    fn with_rounds(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| !item.derived.is_empty())
    }

    /// The new loop has the old one's parameters, then the keys, and then the rounds that won. Some fall out of use.
    fn copy(&self, copier: &mut Copier<'a>, builder: &mut Builder, first: &[Value]) -> Values {
        let params = &self.data.regions[0].params;
        copier.bind(builder, params, first);
        let mut start = Values::from(first);
        start.extend(self.first_keys(copier, builder));
        let rounds_at = start.len();
        for _ in self.with_rounds() {
            let last = copier.values(&[self.counter.bounds[1].0])[0];
            let fits = builder.compare_int(CompareOp::Lt, last, NO_ROUND);
            builder.effect(Op::Expect, &[fits]);
            start.push(builder.int(Scalar::U32, NO_ROUND));
        }
        let (label, carried) = builder.open_loop(&start);
        self.copy_round(copier, builder, label, &carried);
        let Some(mut last) = builder.close() else { return Values::new() };

        // A float that is compared by `total_cmp` follows from its key.
        for (key, at) in self.keys().zip(params.len()..).filter(|_| !self.loads_keys) {
            let float = signs::ranked(copier.source, key).filter(|_| builder.ty(last[at]).scalar.is_int());
            if let Some(position) = params.iter().position(|&param| Some(param) == float) {
                last[position] = signs::unrank(builder, last[at], copier.source.ty(params[position]).scalar);
            }
        }
        for (item, at) in self.with_rounds().zip(rounds_at..) {
            let is_first = builder.compare_int(CompareOp::Eq, last[at], NO_ROUND);
            // Later passes expect indices to be small, also those that are not chosen.
            let round = builder.cast(last[at], Scalar::U64);
            let round = builder.select(is_first, copier.values(&[self.counter.bounds[0].0])[0], round);
            copier.bind(builder, &[self.counter.param], &[round]);
            for &(position, field) in &item.derived {
                let derived = copier.recompute(builder, field.new);
                last[position] = builder.select(is_first, first[position], derived);
            }
        }
        copier.bind(builder, params, &last);
        copier.values(&self.end.1.values)
    }

    /// A key that is loaded may be only if the first round would have done so.
    fn first_keys(&self, copier: &Copier, builder: &mut Builder) -> Values {
        if !self.loads_keys {
            return self.keys().map(|key| copier.recompute(builder, key)).collect();
        }
        let bounds = self.counter.bounds.map(|(value, _)| copier.values(&[value])[0]);
        let has_rounds = self.counter.has_rounds(builder, bounds);
        let label = builder.open_if(has_rounds);
        let keys: Values = self.keys().map(|key| copier.recompute(builder, key)).collect();
        builder.break_to(label, &keys);
        builder.open_else();
        let unused: Values = keys.iter().map(|&key| builder.undefined(builder.ty(key))).collect();
        builder.break_to(label, &unused);
        builder.close().unwrap_or(unused)
    }

    fn copy_round(&self, copier: &mut Copier<'a>, builder: &mut Builder, label: Label, carried: &[Value]) {
        let (source, body) = (copier.source, &self.data.regions[0]);
        copier.bind(builder, &body.params, carried);
        let keys: FxHashMap<Value, Value> = self.keys().zip(carried[body.params.len()..].iter().copied()).collect();
        copier.insts(builder, &body.insts, &mut |copier, builder, data, operands| {
            if copier.current() == self.end.0 {
                builder.exit_if(operands[0], Target::Break(label), carried);
                return Some(Values::new());
            }
            Some([*keys.get(data.results.first()?)?].into_iter().collect())
        });
        let Some(exit) = body.exit.as_ref().filter(|_| builder.is_reachable()) else { return };
        let (mut next, mut rounds) = (copier.values(&exit.values), Values::new());
        builder.location = source[self.end.0].location;
        let mut old_rounds = carried[next.len() + keys.len()..].iter();
        for item in &self.items {
            let keeps = item.choice.keeps(copier, builder);
            // This goes first, since it may need what a field held.
            if let Some(&old) = item.derived.first().and_then(|_| old_rounds.next()) {
                let round = builder.cast(copier.values(&[self.counter.param])[0], Scalar::U32);
                rounds.push(builder.select(keeps, old, round));
            }
            let mut choose = |pair: Pair| {
                let Some((op, compared)) = item.choice.extreme(source, pair) else {
                    let options = copier.values(&[pair.best, pair.new]);
                    return builder.select(keeps, options[0], options[1]);
                };
                let compared = copier.values(&compared);
                let extreme = builder.binary(op, compared[0], compared[1]);
                builder.bitcast(extreme, source.ty(pair.best).scalar)
            };
            item.fields.iter().for_each(|&(position, field)| next[position] = choose(field));
            next.extend(item.keys.iter().copied().map(choose));
        }
        builder.continue_to(label, &[next, rounds].concat());
    }
}

fn find_items(function: &Function, params: &[Value], next: &[Value]) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    for (position, (&best, &next)) in params.iter().zip(next).enumerate() {
        let mut replacements = Values::new();
        let choice = Choice::of(function, next, best, &mut replacements, DEEPEST_CHOICE);
        replacements.dedup();
        let (Choice::On(..), &[new]) = (&choice, &replacements[..]) else { continue };
        let field = (position, Pair { best, new });
        match items.iter_mut().find(|item| item.choice == choice) {
            Some(item) => item.fields.push(field),
            None => items.push(Item { choice, fields: vec![field], keys: Vec::new(), derived: Vec::new() }),
        }
    }
    items
}

/// The fields that the loop never looks at and that follow from its counter, unless that would save nothing.
fn find_derived(
    function: &Function,
    body: &Region,
    counter: &Counter,
    fields: &[(usize, Pair)],
    saved: &EntitySet<Value>,
) -> Vec<(usize, Pair)> {
    let (mut counted, mut looked_at) = (EntitySet::new(), EntitySet::new());
    counted.insert(counter.param);
    function.walk(&body.insts, &mut |_, data| {
        let follows = |&operand: &Value| counted.contains(operand) || !counter.rounds.defines(operand);
        if data.op.is_pure() && data.operands.iter().all(follows) {
            counted.insert(data.results[0]);
        }
        if data.op != Op::Select && data.results.first().is_none_or(|&result| !saved.contains(result)) {
            looked_at.extend(data.operands.iter().copied());
        }
    });
    let is_fixed = |value| !counter.rounds.defines(value);
    let is_derived = |(_, field): &(usize, Pair)| {
        (counted.contains(field.new) || is_fixed(field.new)) && !looked_at.contains(field.best)
    };
    let derived: Vec<_> = fields.iter().copied().filter(is_derived).collect();
    let is_counter =
        |value| value == counter.param || function.definition(value) == Some((&Op::Cast, &[counter.param]));
    if derived.iter().all(|(_, field)| is_counter(field.new) || is_fixed(field.new)) { Vec::new() } else { derived }
}
