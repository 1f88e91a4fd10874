//! What a loop carries from round to round, where that lets its rounds run in any order.

use crate::{ir::*, passes::Counter};
use BinaryOp::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// One parameter of the loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Carried {
    /// The counter, which rises.
    Counter,
    /// Each round adds this constant.
    Step(i128),
    /// Rounds combine values with it by this operation, whose order does not matter, and do nothing else with it.
    Total(BinaryOp),
}

impl Carried {
    pub fn total(self) -> Option<BinaryOp> {
        if let Self::Total(op) = self { Some(op) } else { None }
    }

    /// What it is once the counter has gone from `start` to `index`, if it was `first`. For a total, this is something
    /// that any number of rounds may start from instead.
    pub fn at(self, builder: &mut Builder, first: Value, [start, index]: [Value; 2]) -> Value {
        let scalar = builder.ty(first).scalar;
        match self {
            Self::Counter => builder.cast(index, scalar),
            Self::Step(step) => {
                let rounds = builder.binary(Sub, index, start);
                let added = builder.binary_int(Mul, rounds, step);
                let added = builder.cast(added, scalar);
                builder.binary(Add, first, added)
            }
            Self::Total(Add) if scalar.is_float() => builder.float(scalar, -0.0),
            Self::Total(Add | Xor) => builder.int(scalar, 0),
            Self::Total(_) => first,
        }
    }
}

/// What each parameter of the counter's loop is, if none ties the rounds to their order.
pub fn classify(module: &Module, function: &Function, counter: &Counter, body: &Region) -> Option<Vec<Carried>> {
    let each = body.params.iter().enumerate().map(|(position, &param)| match counter.rounds.step(position) {
        Some(step) if param == counter.param => (step == 1).then_some(Carried::Counter),
        Some(step) => Some(Carried::Step(step)).filter(|_| !function.ty(param).is_vector()),
        None => {
            let (ty, op) = (function.ty(param), Chain::follow(function, counter, body, position)?);
            let is_free = ty.scalar.is_int() || ty.scalar.is_float() && (op != Add || module.options.fast_math);
            (is_free && !ty.is_vector()).then_some(Carried::Total(op))
        }
    });
    each.collect()
}

/// The values that come from one parameter, each from just one other by the same operation or by a choice.
struct Chain<'a> {
    function: &'a Function,
    links: EntitySet<Value>,
    op: Option<BinaryOp>,
    receivers: FxHashMap<Target, &'a [Value]>,
    /// Each value that is passed, with the one that receives it.
    passed: Vec<(Value, Value)>,
}

impl<'a> Chain<'a> {
    /// Gives the operation, if the parameter at `position` has no other use.
    fn follow(function: &'a Function, counter: &Counter, body: &'a Region, position: usize) -> Option<BinaryOp> {
        let receivers = FxHashMap::from_iter([(Target::Continue(counter.rounds.label), &body.params[..])]);
        let mut chain = Self { function, links: EntitySet::new(), op: None, receivers, passed: Vec::new() };
        chain.links.insert(body.params[position]);
        chain.region(body, counter.end)?;
        let Self { links, passed, op, .. } = chain;
        let is_other = |(at, &param): (usize, &Value)| at != position && links.contains(param);
        let is_unbroken = passed.iter().all(|&(value, receiver)| links.contains(value) == links.contains(receiver));
        op.filter(|_| is_unbroken && !body.params.iter().enumerate().any(is_other))
    }

    fn region(&mut self, region: &'a Region, skipped: Inst) -> Option<()> {
        for data in region.insts.iter().filter(|&&inst| inst != skipped).map(|&inst| &self.function[inst]) {
            let linked: Vec<bool> = data.operands.iter().map(|&operand| self.links.contains(operand)).collect();
            match (&data.op, &linked[..]) {
                (&Op::Loop(label), _) => {
                    self.receivers.insert(Target::Continue(label), &data.regions[0].params);
                    self.pass(Target::Continue(label), &data.operands);
                }
                _ if !linked.contains(&true) => {}
                (Op::Select, [false, true, true]) => _ = self.links.insert(data.results[0]),
                (&Op::Binary(op @ (Add | And | Or | Xor | Min | Max)), [true, false] | [false, true])
                | (&Op::Binary(op @ Sub), [true, false]) => {
                    let op = if op == Sub { Add } else { op };
                    (*self.op.get_or_insert(op) == op).then(|| self.links.insert(data.results[0]))?;
                }
                _ => return None,
            }
            self.receivers.extend(data.op.label().map(|label| (Target::Break(label), &data.results[..])));
            data.regions.iter().try_for_each(|region| self.region(region, skipped))?;
        }
        region.exit.iter().for_each(|exit| self.pass(exit.target, &exit.values));
        Some(())
    }

    fn pass(&mut self, target: Target, values: &[Value]) {
        for (&value, &receiver) in values.iter().zip(self.receivers[&target]) {
            self.passed.push((value, receiver));
            if self.links.contains(value) {
                self.links.insert(receiver);
            }
        }
    }
}
