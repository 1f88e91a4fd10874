//! Finds the 64-bit sums to which a loop adds so little that 32 bits hold all that it adds.

use super::ranges::{Ranges, lies_in};
use crate::lanes::shapes::*;
use crate::{ir::*, passes::counters::Counter};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// The most that one addition may add or take away.
const LARGEST_TERM: i128 = 1 << 16;

/// A loop parameter that is only added to, and that the loop gives as one of its results.
pub struct Sum {
    pub param: usize,
    pub result: usize,
    /// Every value that is the sum at some point.
    pub totals: Vec<Value>,
    /// How many rounds an `I32` has room for.
    pub most_rounds: u64,
}

/// The sums of the loop `data`, with its counter.
pub fn find_sums<'a>(function: &'a Function, shapes: &Shapes, data: &'a InstData) -> Option<(Counter<'a>, Vec<Sum>)> {
    let body = &data.regions[0];
    let is_wide = |&param: &Value| {
        [Scalar::U64, Scalar::I64].map(Type::from).contains(&function.ty(param)) && shapes.get(param) == Shape::Varying
    };
    let counter = body.params.iter().any(is_wide).then(|| Counter::of(function, data))?;
    let counter = counter.filter(|counter| shapes.get(counter.param) == Shape::UNIFORM)?;
    let (mut ranges, no_facts) = (Ranges::new(function), Builder::new(""));
    let (mut exits, mut has_inner_loop) = (FxHashMap::<Target, Vec<&Exit>>::default(), false);
    body.exit.iter().for_each(|exit| exits.entry(exit.target).or_default().push(exit));
    function.walk(&function.body.insts, &mut |_, inner| {
        if let (&[result], []) = (&inner.results[..], &inner.regions[..]) {
            ranges.set(result, ranges.of_result(&no_facts, inner));
        }
    });
    function.walk(&body.insts, &mut |_, inner| {
        has_inner_loop |= matches!(inner.op, Op::Loop(_));
        inner
            .regions
            .iter()
            .flat_map(|region| &region.exit)
            .for_each(|exit| exits.entry(exit.target).or_default().push(exit));
    });
    let is_small = |value| lies_in(ranges.wrapped(&no_facts, value), (-LARGEST_TERM, LARGEST_TERM));
    let tracer = Tracer { function, data, exits, is_small };
    let wide = (0..body.params.len()).filter(|&param| is_wide(&body.params[param]) && !has_inner_loop);
    Some((counter, wide.filter_map(|param| tracer.trace(param)).collect()))
}

struct Tracer<'a, F> {
    function: &'a Function,
    data: &'a InstData,
    exits: FxHashMap<Target, Vec<&'a Exit>>,
    is_small: F,
}

impl<F: Fn(Value) -> bool> Tracer<'_, F> {
    fn passed(&self, target: Target, position: usize) -> impl Iterator<Item = Value> {
        self.exits.get(&target).into_iter().flatten().map(move |exit| exit.values[position])
    }

    /// Goes back from what the loop carries on, and then makes sure that nothing else uses a total.
    fn trace(&self, param: usize) -> Option<Sum> {
        let (function, label, body) = (self.function, self.data.op.label()?, &self.data.regions[0]);
        let mut pending: Vec<Value> = self.passed(Target::Continue(label), param).collect();
        let (mut totals, mut seen, mut uses, mut terms) = (Vec::new(), EntitySet::new(), pending.len(), 0u64);
        while let Some(total) = pending.pop() {
            if !seen.insert(total) {
                continue;
            }
            totals.push(total);
            if total == body.params[param] {
                continue;
            }
            let data = &function[function.values[total].inst?];
            let before = pending.len();
            match (&data.op, &data.operands[..]) {
                (Op::Binary(BinaryOp::Add), &[a, b]) if (self.is_small)(a) || (self.is_small)(b) => {
                    pending.push(if (self.is_small)(b) { a } else { b });
                    terms += 1;
                }
                (Op::Select, &[_, yes, no]) => pending.extend([yes, no]),
                (&Op::If(inner) | &Op::Block(inner), _) => {
                    let position = data.results.iter().position(|&result| result == total)?;
                    self.exits.get(&Target::Break(inner))?;
                    pending.extend(self.passed(Target::Break(inner), position));
                }
                _ => return None,
            }
            uses += pending.len() - before;
        }
        let is_given = |&result: &usize| self.passed(Target::Break(label), result).all(|value| seen.contains(value));
        let result = (0..self.data.results.len()).find(is_given)?;
        uses += self.passed(Target::Break(label), result).count();
        let mut all_uses =
            body.exit.iter().flat_map(|exit| &exit.values).filter(|&&value| seen.contains(value)).count();
        function
            .walk(&body.insts, &mut |_, data| all_uses += data.uses().filter(|&value| seen.contains(value)).count());
        totals.push(self.data.results[result]);
        let most_rounds = (i32::MAX as u64 / LARGEST_TERM as u64).checked_div(terms)?.saturating_sub(2);
        (all_uses == uses && seen.contains(body.params[param])).then_some(Sum { param, result, totals, most_rounds })
    }
}
