//! Takes a scalar loop ahead by gangs of its rounds, and keeps its totals in registers meanwhile.

use super::*;
use crate::lanes::driver::Rounds;
use crate::lanes::inner::{Carried, InnerLoop};

impl Vectoriser<'_, '_> {
    /// Finds the rounds that gangs can run.
    pub(super) fn plan_rounds<'l>(&mut self, inner: &'l InnerLoop) -> Option<Rounds<'l>> {
        let arguments = inner.captured.iter().map(|&value| self.uniform(value)).collect();
        Rounds::find(self.output, inner, arguments, inner.bounds.map(|bound| self.uniform(bound)))
    }

    /// If the loop, whose parameters are `variables`, has got to those rounds, runs them.
    pub(super) fn run_rounds(&mut self, rounds: &Rounds, variables: &[Variable]) {
        let (carried, firsts) = (&rounds.inner.carried, self.get_all(variables));
        let counter = firsts[carried.iter().position(|&it| it == Carried::Counter).expect("a counter")];
        let builder = &mut self.output.builder;
        let start = builder.cast(counter, Scalar::U64);
        let are_next = builder.compare(CompareOp::Eq, start, rounds.range[0]);
        let label = builder.open_if(are_next);
        let totals = carried.iter().zip(&firsts).filter_map(|(carried, &first)| {
            let (op, ty) = (carried.total()?, self.gang.register(builder.ty(first).scalar));
            let (neutral, total) = (carried.at(builder, first, [start; 2]), builder.declare(builder.depth(), ty, None));
            let neutral = builder.splat(neutral, ty.lanes);
            builder.set(total, neutral);
            Some((op, total))
        });
        self.output.totals = totals.collect();
        let end = rounds.run(self.output);
        let (mut totals, builder) = (std::mem::take(&mut self.output.totals).into_iter(), &mut self.output.builder);
        for ((carried, first), &variable) in carried.iter().zip(firsts).zip(variables) {
            let next = match carried.total().and_then(|_| totals.next()) {
                Some((op, total)) => {
                    let lanes = builder.get(total);
                    let total = across_lanes(builder, op, lanes);
                    builder.binary(op, first, total)
                }
                None => carried.at(builder, first, [start, end]),
            };
            builder.set(variable, next);
        }
        builder.close_one_armed(label);
    }

    /// Adds what a gang of rounds has given to the totals.
    pub(super) fn add_to_totals(&mut self, results: &[Lanes]) {
        for (result, (op, variable)) in results.iter().zip(self.output.totals.clone()) {
            let (mut registers, mut total) = (self.registers(&result.parts[0]), self.builder().get(variable));
            let bytes = self.bytes_of(&registers);
            if self.mask.is_some() || self.gang.used(bytes) < self.gang.per_register(bytes) {
                let mask = self.mask_registers(&self.mask.clone());
                for (register, mask) in registers.into_iter().zip(self.resize(mask, Scalar::Bool, bytes)) {
                    let more = self.builder().binary(op, total, register);
                    total = self.builder().select(mask, more, total);
                }
            } else {
                // Only the last step waits for the gang before.
                while let (lower @ [_, ..], upper) = registers.split_at(registers.len() / 2) {
                    registers = self.zip(op, lower, upper);
                }
                total = self.builder().binary(op, total, registers[0]);
            }
            self.builder().set(variable, total);
        }
    }
}

/// The lanes of `register`, combined by `op`.
fn across_lanes(builder: &mut Builder, op: BinaryOp, register: Value) -> Value {
    let ty = builder.ty(register);
    let combined = (0..ty.lanes.ilog2()).rev().fold(register, |register, step| {
        let swap = Op::Register(RegisterOp::Shuffle((0..ty.lanes).map(|lane| lane ^ (1 << step)).collect()));
        let others = builder.op(swap, &[register; 2], ty);
        builder.binary(op, register, others)
    });
    builder.extract(combined, 0)
}
