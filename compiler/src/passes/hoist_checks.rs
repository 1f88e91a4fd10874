//! Checks an index that moves with a loop's counter for the first round and the last, before the loop.
//!
//! If either fails the gang retreats, and the general variant finds the round that faults.

use super::{Copier, counters::Counter, rewrite};
use crate::{ir::*, lanes::retreat::Retreat};
use BinaryOp::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

/// The product of two numbers below this, added to a length, cannot wrap.
const SMALL: u64 = 1 << 31;

/// Gives `None` if there is no loop.
pub fn hoist_checks(source: &Function, retreat: &Retreat) -> Option<Function> {
    if !source.contains(&source.body.insts, &|data| matches!(data.op, Op::Loop(_))) {
        return None;
    }
    let mut hoisted = FxHashSet::<*const InstData>::default();
    Some(rewrite(source, |copier, builder, data, _| {
        if hoisted.contains(&std::ptr::from_ref(data)) {
            return Some(Values::new());
        }
        let is_open = matches!(data.op, Op::Loop(label) if retreat.is_open_before(label));
        let counter = is_open.then(|| Counter::of(source, data))?.filter(|counter| counter.is_only_end)?;
        let body = &data.regions[0].insts;
        let counted = &body[counter.test.and_then(|test| body.iter().position(|&inst| inst == test)).unwrap_or(0)..];
        // A check that a `continue` can get around may well fail.
        let skips = |data: &InstData| {
            data.regions.iter().flat_map(|region| &region.exit).any(|exit| matches!(exit.target, Target::Continue(_)))
        };
        let every_round = counted.iter().map(|&inst| &source[inst]).take_while(|data| !skips(data));
        let checks: Vec<_> = every_round.filter_map(|data| Some((data, Check::of(source, &counter, data)?))).collect();
        if !checks.is_empty() {
            expect_at_both_ends(copier, builder, &counter, checks.iter().map(|(_, check)| check));
            hoisted.extend(checks.iter().map(|&(data, _)| std::ptr::from_ref(data)));
        }
        None
    }))
}

/// `index < len`, where the index comes from the counter by `steps`. Each has one operand from inside the loop.
struct Check<'a> {
    /// The last comes first.
    steps: Vec<&'a InstData>,
    len: Value,
}

impl<'a> Check<'a> {
    fn of(function: &'a Function, Counter { param, inner, .. }: &Counter, data: &InstData) -> Option<Self> {
        let Op::Assert(_) = data.op else { return None };
        let (Op::Compare(CompareOp::Lt), &[mut index, len]) = function.definition(data.operands[0])? else {
            return None;
        };
        let is_length = function.ty(len) == Scalar::U64.into() && !inner.contains(len);
        let mut steps = Vec::<&InstData>::new();
        while index != *param {
            let step = &function[function.values[index].inst?];
            index = sole_inner(inner, &step.operands)?;
            match step.op {
                Op::Cast if function.ty(index).scalar.is_int() => {}
                Op::Binary(Add | Sub) => {}
                Op::Binary(Mul) if steps.iter().all(|other| other.op != step.op) => {}
                _ => return None,
            }
            steps.push(step);
        }
        is_length.then_some(Self { steps, len })
    }

    fn expect(&self, copier: &Copier, builder: &mut Builder, inner: &EntitySet<Value>, ends: [Value; 2]) {
        let len = copier.values(&[self.len])[0];
        if self.steps.is_empty() {
            return expect_below(builder, ends[1], len);
        }
        let [first, last] = ends.map(|end| builder.cast(end, Scalar::U64));
        let (mut distance, mut ends) = (builder.binary(Sub, last, first), ends);
        let [small, longest] = [SMALL, 1 << 63].map(|limit| builder.int(Scalar::U64, limit));
        expect_below(builder, distance, small);
        expect_below(builder, len, longest);
        for step in self.steps.iter().rev() {
            let operands = |end| {
                step.operands.iter().map(move |&old| if inner.contains(old) { end } else { copier.values(&[old])[0] })
            };
            ends = ends.map(|end| {
                builder.op(step.op.clone(), &operands(end).collect::<Values>(), copier.source.ty(step.results[0]))
            });
            match step.op {
                Op::Binary(Sub) if inner.contains(step.operands[1]) => distance = builder.unary(UnaryOp::Neg, distance),
                Op::Binary(Mul) => {
                    let stride = copier.values(&[step.operands[usize::from(inner.contains(step.operands[0]))]])[0];
                    let stride = builder.cast(stride, Scalar::U64);
                    let raised = builder.binary(Add, stride, small);
                    let limit = builder.binary(Add, small, small);
                    expect_below(builder, raised, limit);
                    distance = builder.binary(Mul, distance, stride);
                }
                _ => {}
            }
        }
        ends.into_iter().for_each(|end| expect_below(builder, end, len));
        // The ends are as far apart as they should be only if no narrower type has wrapped on the way.
        if self.steps.iter().any(|step| step.op == Op::Cast) {
            let apart = builder.binary(Sub, ends[1], ends[0]);
            let is_straight = builder.compare(CompareOp::Eq, apart, distance);
            builder.effect(Op::Expect, &[is_straight]);
        }
    }
}

fn sole_inner(inner: &EntitySet<Value>, operands: &[Value]) -> Option<Value> {
    let mut inside = operands.iter().copied().filter(|&operand| inner.contains(operand));
    inside.next().filter(|_| inside.next().is_none())
}

fn expect_below(builder: &mut Builder, value: Value, limit: Value) {
    let is_below = builder.compare(CompareOp::Lt, value, limit);
    builder.effect(Op::Expect, &[is_below]);
}

fn expect_at_both_ends<'a>(
    copier: &Copier,
    builder: &mut Builder,
    counter: &Counter,
    checks: impl Iterator<Item = &'a Check<'a>>,
) {
    let bounds = counter.bounds.map(|(value, _)| copier.values(&[value])[0]);
    let has_rounds = counter.has_rounds(builder, bounds);
    if counter.test.is_none() {
        builder.effect(Op::Expect, &[has_rounds]);
    }
    let label = builder.open_if(has_rounds);
    let ends = [0, 1].map(|end| builder.binary_int(Add, bounds[end], counter.bounds[end].1));
    checks.for_each(|check| check.expect(copier, builder, &counter.inner, ends));
    builder.close_one_armed(label);
}
