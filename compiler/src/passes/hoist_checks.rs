//! Moves checks and loads that every round of a loop makes to before it.
//!
//! An index that moves with the counter is checked for the first round and the last. If a check fails the gang
//! retreats, and the general variant finds the round that faults.

use super::counters::{Counter, Rounds};
use super::{Copier, rewrite};
use crate::{ir::*, lanes::retreat::Retreat};
use BinaryOp::*;
use rustc_hash::FxHashMap;

/// The product of two numbers below this, added to a length, cannot wrap.
const SMALL: u64 = 1 << 31;

/// Gives `None` if there is no loop.
pub fn hoist_checks(source: &Function, retreat: &Retreat) -> Option<Function> {
    if !source.has_loop() {
        return None;
    }
    // What stands for the results of each instruction that has been moved.
    let mut moved = FxHashMap::<Inst, Values>::default();
    Some(rewrite(source, |copier, builder, data, _| {
        if matches!(data.op, Op::Loop(label) if retreat.is_open_before(label))
            && let Some(counter) = Counter::of(source, data).filter(Counter::is_only_end)
        {
            moved.extend(hoist(copier, builder, &counter));
        }
        moved.remove(&copier.current())
    }))
}

fn hoist(copier: &Copier, builder: &mut Builder, counter: &Counter) -> Vec<(Inst, Values)> {
    let source = copier.source;
    let bounds = counter.bounds.map(|(value, _)| copier.values(&[value])[0]);
    let has_rounds = counter.has_rounds(builder, bounds);
    if counter.test.is_none() {
        builder.effect(Op::Expect, &[has_rounds]);
    }
    let label = builder.open_if(has_rounds);
    let ends = [0, 1].map(|end| builder.binary_int(Add, bounds[end], counter.bounds[end].1));
    let (mut checks, mut loads, mut loaded, mut is_checked) = (Vec::new(), Vec::new(), Values::new(), true);
    let counted = counter.rounds.in_every_round().skip_while(|&inst| counter.test.is_some_and(|test| test != inst));
    for inst in counted {
        let data = &source[inst];
        let is_invariant = data.operands.first().is_some_and(|&first| !counter.rounds.defines(first));
        match data.op {
            Op::Assert(_) if is_invariant => builder.effect(Op::Expect, &copier.values(&data.operands[..1])),
            Op::Assert(_) if let Some(check) = Check::of(source, counter, data) => {
                check.expect(copier, builder, &counter.rounds, ends)
            }
            Op::Load(access) if is_invariant && is_checked && !counter.rounds.changes(access.memory) => {
                loaded.push(builder.op(data.op.clone(), &copier.values(&data.operands), source.ty(data.results[0])));
                loads.push(inst);
                continue;
            }
            _ => {
                // A later load may rest on a check that stays behind.
                let checks = |data: &InstData| matches!(data.op, Op::Assert(_) | Op::Expect);
                is_checked &=
                    !checks(data) && !data.regions.iter().any(|region| source.contains(&region.insts, &checks));
                continue;
            }
        }
        checks.push((inst, Values::new()));
    }
    builder.break_to(label, &loaded);
    builder.open_else();
    let unused: Values = loaded.iter().map(|&value| builder.undefined(builder.ty(value))).collect();
    builder.break_to(label, &unused);
    let loaded = builder.close().unwrap_or(unused);
    checks.extend(loads.into_iter().zip(loaded).map(|(inst, value)| (inst, [value].into_iter().collect())));
    checks
}

/// `index < len`, where the index comes from the counter by `steps`. Each has one operand from inside the loop.
struct Check<'a> {
    /// The last comes first.
    steps: Vec<&'a InstData>,
    len: Value,
}

impl<'a> Check<'a> {
    fn of(function: &'a Function, Counter { param, rounds, .. }: &Counter, data: &InstData) -> Option<Self> {
        let Op::Assert(_) = data.op else { return None };
        let (Op::Compare(CompareOp::Lt), &[mut index, len]) = function.definition(data.operands[0])? else {
            return None;
        };
        let is_length = function.ty(len) == Scalar::U64.into() && !rounds.defines(len);
        let mut steps = Vec::<&InstData>::new();
        while index != *param {
            let step = &function[function.values[index].inst?];
            index = rounds.sole_inner(&step.operands)?;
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

    fn expect(&self, copier: &Copier, builder: &mut Builder, rounds: &Rounds, ends: [Value; 2]) {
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
                step.operands.iter().map(move |&old| if rounds.defines(old) { end } else { copier.values(&[old])[0] })
            };
            ends = ends.map(|end| {
                builder.op(step.op.clone(), &operands(end).collect::<Values>(), copier.source.ty(step.results[0]))
            });
            match step.op {
                Op::Binary(Sub) if rounds.defines(step.operands[1]) => distance = builder.unary(UnaryOp::Neg, distance),
                Op::Binary(Mul) => {
                    let stride = copier.values(&[step.operands[usize::from(rounds.defines(step.operands[0]))]])[0];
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

fn expect_below(builder: &mut Builder, value: Value, limit: Value) {
    let is_below = builder.compare(CompareOp::Lt, value, limit);
    builder.effect(Op::Expect, &[is_below]);
}
