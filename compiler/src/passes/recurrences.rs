//! Carries what one round of a loop stores to the next round, which would load it, as in `x[k] = a * x[k - 1]`.

use super::counters::Counter;
use super::{Copier, promote_variables, rewrite};
use crate::ir::*;
use BinaryOp::*;
use rustc_hash::FxHashMap;

/// Gives `None` if there is no such load. Its check must have left the loop.
pub fn carry_stores(source: &Function) -> Option<Function> {
    let mut loops = FxHashMap::default();
    source.walk(&source.body.insts, &mut |inst, data| {
        let Some(counter) = Counter::of(source, data) else { return };
        let pairs = find_pairs(source, &counter, &data.regions[0]);
        loops.extend((!pairs.is_empty()).then_some((inst, (counter, pairs))));
    });
    let mut carriers = FxHashMap::<Inst, Variable>::default();
    let carrying = (!loops.is_empty()).then(|| {
        rewrite(source, |copier, builder, data, operands| {
            if let Some((counter, pairs)) = loops.get(&copier.current()) {
                for &[load, store] in pairs {
                    let carrier = builder.declare(builder.depth(), source.ty(source[load].results[0]), None);
                    load_for_first_round(copier, builder, counter, data, &source[load], carrier);
                    carriers.extend([(load, carrier), (store, carrier)]);
                }
            }
            let carrier = *carriers.get(&copier.current())?;
            let Op::Store(_) = data.op else { return Some(Values::from_slice(&[builder.get(carrier)])) };
            builder.set(carrier, operands[1]);
            None
        })
    })?;
    Some(promote_variables(&carrying))
}

/// Each load that the first round is sure to make, with the loop's only store to its memory, which comes later.
fn find_pairs(function: &Function, counter: &Counter, body: &Region) -> Vec<[Inst; 2]> {
    let mut stores = FxHashMap::<Memory, Option<Inst>>::default();
    function.walk(&body.insts, &mut |inst, data| {
        if let Op::Store(access) | Op::Atomic(_, access) = data.op {
            stores.entry(access.memory).and_modify(|only| *only = None).or_insert(Some(inst));
        }
    });
    let every: Vec<Inst> =
        counter.rounds.in_every_round().skip_while(|&inst| counter.test.is_some_and(|test| test != inst)).collect();
    let is_plain = |&&inst: &&Inst| {
        Some(inst) == counter.test || function[inst].op.is_pure() || function[inst].op.access().is_some()
    };
    let pairs = every.iter().take_while(is_plain).enumerate().filter_map(|(position, &load)| {
        let Op::Load(access) = function[load].op else { return None };
        let store = stores.get(&access.memory)?.filter(|store| every[position..].contains(store))?;
        let [loaded, stored] = [load, store].map(|inst| &function[inst]);
        let is_pair = stored.op == Op::Store(access)
            && function.ty(loaded.results[0]) == function.ty(stored.operands[1])
            && is_a_round_behind(function, counter, loaded.operands[0], stored.operands[0]);
        is_pair.then(|| stores.remove(&access.memory)).map(|_| [load, store])
    });
    pairs.collect()
}

/// Whether `behind` is in each round what `ahead` was in the one before.
fn is_a_round_behind(function: &Function, counter: &Counter, behind: Value, ahead: Value) -> bool {
    let [(behind, less), (ahead, more)] = [behind, ahead].map(|value| match function.definition(value) {
        Some((Op::Binary(Add), &[root, constant])) if let Some(constant) = function.int_constant(constant) => {
            (root, constant)
        }
        _ => (value, 0),
    });
    let scalar = function.ty(ahead).scalar;
    if behind == ahead {
        let step = counter.rounds.step_of(ahead, &|value| value == counter.param);
        return step.is_some_and(|step| scalar.wrap(step) == scalar.wrap(more - less));
    }
    let (Some((op, earlier)), Some((same, later))) = (function.definition(behind), function.definition(ahead)) else {
        return false;
    };
    let (Some(a), Some(b)) = (counter.rounds.sole_inner(earlier), counter.rounds.sole_inner(later)) else {
        return false;
    };
    let is_alike = less == more && op == same && matches!(op, Op::Cast | Op::Binary(Add | Sub | Mul));
    is_alike
        && function.ty(a) == function.ty(b)
        && function.ty(a).scalar.is_int()
        && earlier.iter().zip(later).all(|pair| pair == (&a, &b) || pair.0 == pair.1)
        && is_a_round_behind(function, counter, a, b)
}

fn load_for_first_round(
    copier: &Copier,
    builder: &mut Builder,
    counter: &Counter,
    looping: &InstData,
    load: &InstData,
    carrier: Variable,
) {
    let bounds = counter.bounds.map(|(value, _)| copier.values(&[value])[0]);
    let has_rounds =
        if counter.test.is_some() { counter.has_rounds(builder, bounds) } else { builder.constant(Scalar::Bool, 1) };
    let label = builder.open_if(has_rounds);
    let index = in_first_round(copier, builder, counter, looping, load.operands[0]);
    let loaded = builder.op(load.op.clone(), &[index], copier.source.ty(load.results[0]));
    builder.set(carrier, loaded);
    builder.close_one_armed(label);
}

fn in_first_round(
    copier: &Copier,
    builder: &mut Builder,
    counter: &Counter,
    looping: &InstData,
    value: Value,
) -> Value {
    if let Some(position) = looping.regions[0].params.iter().position(|&param| param == value) {
        return copier.values(&looping.operands)[position];
    }
    let Some((op, operands)) = copier.source.definition(value).filter(|_| counter.rounds.defines(value)) else {
        return copier.values(&[value])[0];
    };
    let operands: Values =
        operands.iter().map(|&operand| in_first_round(copier, builder, counter, looping, operand)).collect();
    builder.op(op.clone(), &operands, copier.source.ty(value))
}
