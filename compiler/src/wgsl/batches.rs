//! Runs the rounds of a short loop that only loads and computes in batches, so that their loads are under way together.
//!
//! A thread that waits for each load in turn spends a few hundred nanoseconds on each round. A batch has no branch, so a
//! load under a condition is made regardless: in a shader, that is harmless even outside its buffer.

use super::program::Program;
use crate::ir::*;
use crate::passes::Copier;
use cranelift_entity::EntitySet;

/// The loads in a batch.
const LOADS: u32 = 16;
const MIN_ROUNDS: u32 = 4;
/// The most instructions in a round.
const MAX_INSTS: u32 = 32;

pub fn form(program: &mut Program) {
    for id in program.module.functions.keys() {
        let (module, source) = (&program.module, &program.module.functions[id]);
        if !source.contains(&source.body.insts, &|data| Counted::of(module, source, data).is_some()) {
            continue;
        }
        let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
        let params = builder.parameters_like(source);
        copier.redirect(Label::FUNCTION, Label::FUNCTION);
        copier.region(&mut builder, &source.body, &params, &mut |copier, builder, data, first| {
            let rest = Counted::of(module, source, data)?.add_batches(copier, builder, first);
            Some(copier.construct(builder, data, &rest, |copier, builder, body, params| {
                copier.region(builder, body, params, &mut |_, _, _, _| None);
            }))
        });
        program.module.functions[id] = builder.finish(source.results.clone());
    }
}

/// A loop that leaves once `end <= counter`, which is the first thing that it tests, and otherwise adds one to that.
struct Counted<'a> {
    body: &'a Region,
    /// What follows the test.
    round: &'a [Inst],
    /// Its position among the parameters.
    counter: usize,
    end: Value,
    rounds: u32,
}

impl<'a> Counted<'a> {
    fn of(module: &Module, source: &'a Function, data: &'a InstData) -> Option<Self> {
        let (&Op::Loop(label), [body]) = (&data.op, &data.regions[..]) else { return None };
        let ([compare, test, round @ ..], Some(next)) = (&body.insts[..], &body.exit) else { return None };
        let (compare, test) = (&source[*compare], &source[*test]);
        let (Op::Compare(CompareOp::Le), &[end, count], [leave, stay]) =
            (&compare.op, &compare.operands[..], &test.regions[..])
        else {
            return None;
        };
        let counter =
            body.params.iter().position(|&param| param == count).filter(|_| next.target == Target::Continue(label))?;
        let (Op::Binary(BinaryOp::Add), &[before, step]) = source.definition(next.values[counter])? else {
            return None;
        };
        let leaves = leave.exit.as_ref().is_some_and(|exit| exit.target.label() != test.op.label().unwrap_or(label));
        let is_counted = before == count && source.constant(step) == Some(1) && !body.params.contains(&end);
        let is_test = test.operands == compare.results && test.results.is_empty() && leaves && stay.insts.is_empty();
        if !is_counted || !is_test || !test.falls_out(stay) || source.ty(count).scalar.is_signed() {
            return None;
        }

        let (mut size, mut loads, mut is_plain, mut loaded) = (0, 0, true, EntitySet::new());
        source.walk(round, &mut |_, inner| {
            size += 1;
            let follows_load = inner.uses().any(|value| loaded.contains(value));
            is_plain &= match inner.op {
                Op::Load(access) => {
                    loads += 1;
                    !matches!(module.memories[access.memory].kind, MemoryKind::Private(_) | MemoryKind::Shared { .. })
                }
                // A branch on data may be what saves the loads.
                Op::If(_) => {
                    !loaded.contains(inner.operands[0]) && inner.regions.iter().all(|arm| inner.falls_out(arm))
                }
                ref op => op.is_pure(),
            };
            if follows_load || !inner.regions.is_empty() || matches!(inner.op, Op::Load(_)) {
                loaded.extend(inner.results.iter().copied());
            }
        });
        let rounds = LOADS.checked_div(loads)?.next_power_of_two();
        (is_plain && size <= MAX_INSTS && rounds >= MIN_ROUNDS).then_some(Self { body, round, counter, end, rounds })
    }

    /// Adds a loop of whole batches, and gives the parameters for the rounds that are left.
    fn add_batches(&self, copier: &mut Copier<'a>, builder: &mut Builder, first: &[Value]) -> Values {
        let (label, mut params) = builder.open_loop(first);
        let (count, end) = (params[self.counter], copier.values(&[self.end])[0]);
        // A batch runs only if its last round would.
        let last_start = builder.binary_int(BinaryOp::Max, end, self.rounds - 1);
        let last_start = builder.binary_int(BinaryOp::Sub, last_start, self.rounds - 1);
        let is_short = builder.compare(CompareOp::Le, last_start, count);
        builder.exit_if(is_short, Target::Break(label), &params);
        for _ in 0..self.rounds {
            copier.bind(builder, &self.body.params, &params);
            let (compare, is_done) = (&copier.source[self.body.insts[0]], builder.constant(Scalar::Bool, 0));
            copier.bind(builder, &compare.results, &[is_done]);
            params = copier.without_branches(builder, self.round, self.body);
        }
        builder.continue_to(label, &params);
        builder.close().unwrap_or(params)
    }
}
