//! Chooses which short vectors stay *interleaved*, as they lie in memory, and which are split into their components.
//!
//! Vectors that are computed from each other get one layout: the one that needs fewer shuffles where they meet the rest.
//! In scalar code an interleaved vector of floats is one register, which also saves operations.

use super::{gang::Gang, shapes::*};
use crate::ir::*;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

/// How much more often the body of a loop is taken to run than the code around it.
const ROUNDS_OF_A_LOOP: f64 = 16.0;

pub fn find_interleaved(module: &Module, function: &Function, shapes: &Shapes, gang: Gang) -> EntitySet<Value> {
    let (leaders, savings, receivers, taken_apart) = Default::default();
    let mut survey = Survey { module, function, shapes, gang, leaders, savings, receivers, taken_apart };
    if function.values.values().any(|value| value.ty.is_vector()) {
        function.walk(&function.body.insts, &mut |_, data| {
            if let Op::Extract(_) = data.op {
                survey.taken_apart.insert(data.operands[0]);
            }
        });
        survey.region(&function.body, 1.0);
    }
    let (mut totals, mut interleaved) = (FxHashMap::<Value, f64>::default(), EntitySet::new());
    for (value, saving) in std::mem::take(&mut survey.savings) {
        *totals.entry(survey.leader(value)).or_default() += saving;
    }
    for value in function.values.keys().filter(|_| !totals.is_empty()) {
        if totals.get(&survey.leader(value)).is_some_and(|&total| total > 0.0) {
            interleaved.insert(value);
        }
    }
    interleaved
}

struct Survey<'a> {
    module: &'a Module,
    function: &'a Function,
    shapes: &'a Shapes,
    gang: Gang,
    /// Another value of each one's family, nearer to the one that stands for it.
    leaders: SecondaryMap<Value, Option<Value>>,
    /// How many bytes fewer are shuffled in one place if a value is interleaved.
    savings: Vec<(Value, f64)>,
    receivers: FxHashMap<Target, &'a [Value]>,
    taken_apart: EntitySet<Value>,
}

impl<'a> Survey<'a> {
    fn region(&mut self, region: &'a Region, weight: f64) {
        region.params.iter().for_each(|&param| self.note_components(param, weight));
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            self.inst(data, weight);
            data.results.iter().for_each(|&result| self.note_components(result, weight));
        }
        if let Some(exit) = &region.exit {
            self.pass(exit.target, &exit.values, weight);
        }
    }

    fn inst(&mut self, data: &'a InstData, weight: f64) {
        let is_varying = |&value: &Value| self.shapes.get(value) == Shape::Varying;
        match (&data.op, &data.operands[..], &data.results[..]) {
            (op, operands, results) if let Some(label) = op.label() => {
                self.receivers.insert(Target::Break(label), results);
                let mut inner = weight;
                if let Op::Loop(_) = op {
                    self.receivers.insert(Target::Continue(label), &data.regions[0].params);
                    self.pass(Target::Continue(label), operands, weight);
                    inner *= ROUNDS_OF_A_LOOP;
                }
                data.regions.iter().for_each(|region| self.region(region, inner));
            }
            (&Op::Load(access), &[index], &[value]) | (&Op::Store(access), &[index, value], _) => {
                let is_private = matches!(self.module.memories[access.memory].kind, MemoryKind::Private(_));
                let is_packed = matches!(self.shapes.get(index), Shape::Affine(step)
                    if step.checked_mul(access.stride.into()) == Some(self.function.ty(value).bytes().into()));
                self.save(value, if is_packed && !is_private || self.gang.lanes == 1 { weight } else { -weight });
            }
            (Op::Splat | Op::Const(_) | Op::Undefined, ..) if self.gang.lanes == 1 => {}
            // One register is the source of each shuffle.
            (Op::Splat, _, &[result]) => self.save(result, -weight / 2.0),
            (Op::Pack, _, &[result]) => self.save(result, -weight),
            (Op::Select, &[condition, ..], &[result]) if is_varying(&condition) && !self.is_vector(condition) => {
                data.operands.iter().chain([&result]).for_each(|&value| self.save(value, -weight))
            }
            (op, operands, &[result]) if self.gang.lanes == 1 && op.is_lanewise() => {
                let ty = self.function.ty(result);
                let is_alike = |&operand: &Value| [ty, Scalar::Bool.into()].contains(&self.function.ty(operand));
                if operands.iter().all(is_alike) {
                    operands.iter().for_each(|&operand| self.join(operand, result));
                    self.save(result, weight);
                } else {
                    // Nothing makes up for an operation whose lanes change their size.
                    operands.iter().chain([&result]).for_each(|&value| self.save(value, f64::NEG_INFINITY));
                }
            }
            (_, operands, &[result]) if self.is_vector(result) => {
                for &operand in operands {
                    self.join(operand, result);
                    let is_pattern = self.shapes.get(operand) == Shape::UNIFORM
                        && matches!(self.function.definition(operand), Some((Op::Load(_), _)));
                    self.save(result, if is_pattern { -weight / 2.0 } else { 0.0 });
                }
            }
            _ => {}
        }
    }

    /// A value is taken apart where it is defined, since the shuffles leave any loop that its uses are in.
    fn note_components(&mut self, value: Value, weight: f64) {
        if self.taken_apart.contains(value) {
            self.save(value, -weight);
        }
    }

    fn pass(&mut self, target: Target, values: &[Value], weight: f64) {
        for (&value, &receiver) in values.iter().zip(self.receivers.get(&target).copied().unwrap_or_default()) {
            if self.shapes.is_divergent(target) {
                [value, receiver].into_iter().for_each(|value| self.save(value, -weight));
            } else {
                self.join(value, receiver);
            }
        }
    }

    /// Whether `value` is a vector that can be interleaved.
    fn is_vector(&self, value: Value) -> bool {
        let ty = self.function.ty(value);
        let fits = ty.scalar.is_float() && ty.bytes() <= self.gang.register_bytes;
        ty.is_vector() && if self.gang.lanes == 1 { fits } else { self.shapes.get(value) == Shape::Varying }
    }

    fn save(&mut self, value: Value, weight: f64) {
        if self.is_vector(value) {
            self.savings.push((value, weight * f64::from(self.function.ty(value).bytes())));
        }
    }

    fn join(&mut self, a: Value, b: Value) {
        if self.is_vector(a) && self.is_vector(b) {
            let (a, b) = (self.leader(a), self.leader(b));
            self.leaders[a.max(b)] = Some(a.min(b)).filter(|_| a != b);
        }
    }

    fn leader(&mut self, value: Value) -> Value {
        let leader = std::iter::successors(Some(value), |&value| self.leaders[value]).last().unwrap_or(value);
        self.leaders[value] = Some(leader).filter(|&leader| leader != value);
        leader
    }
}
