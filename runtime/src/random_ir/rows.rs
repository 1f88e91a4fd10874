//! Iterations that each have a row, and go along it in loops: mapping, folding, or using what the round before stored.

use super::generate::Generator;
use lanecast_compiler::ir::{BinaryOp::*, Scalar::*, *};

impl Generator {
    pub fn loops_along_row(&mut self) {
        for _ in 0..self.random.u8(1..3) {
            self.column = self.builder.int(U64, 0);
            let totals = Vec::from_iter((0..self.random.u8(0..3)).map(|_| self.total()));
            self.along_row(&totals);
            self.column = self.builder.int(U64, 0);
            for (total, op) in totals {
                let total = self.builder.get(total);
                let total = self.without_negative_zero(total, op);
                self.store(total);
            }
        }
    }

    fn total(&mut self) -> (Variable, BinaryOp) {
        let scalar = self.scalar();
        let ops =
            Vec::from_iter([Add, Add, Sub, Mul, And, Or, Xor, Min, Max].into_iter().filter(|op| op.accepts(scalar)));
        let (first, total) =
            (self.expression(scalar.into(), 0), self.builder.declare(self.builder.depth(), scalar, None));
        self.builder.set(total, first);
        (total, self.random.choice(ops).unwrap())
    }

    /// Goes over all columns but the first and the last, so that each has neighbours.
    fn along_row(&mut self, totals: &[(Variable, BinaryOp)]) {
        let (scalar, is_inclusive) = (self.random.choice([U64, U64, I64, I32, U32]).unwrap(), self.random.bool());
        let (step, builder) = (self.random.choice([1, 1, 1, -1]).unwrap(), &mut self.builder);
        let columns = builder.cast(self.columns, scalar);
        let mut ends = [builder.int(scalar, 1), builder.binary_int(Sub, columns, 2)];
        if step < 0 {
            ends.reverse();
        }
        let end = builder.binary_int(Add, ends[1], if is_inclusive { 0 } else { step });
        let (label, params) = builder.open_loop(&ends[..1]);
        if !is_inclusive {
            let (a, b) = if step > 0 { (end, params[0]) } else { (params[0], end) };
            let is_done = builder.compare(CompareOp::Le, a, b);
            builder.exit_if(is_done, Target::Break(label), &[]);
        }
        self.column = builder.cast(params[0], U64);
        for &(total, op) in totals {
            self.perhaps_conditionally(|this| {
                let old = this.builder.get(total);
                let term = this.expression(this.builder.ty(old), 1);
                let new = this.builder.binary(op, old, term);
                this.builder.set(total, new);
            });
        }
        for _ in 0..self.random.u8(u8::from(totals.is_empty())..3) {
            self.perhaps_conditionally(Self::store_in_row);
        }
        let builder = &mut self.builder;
        if is_inclusive {
            let is_done = builder.compare(CompareOp::Eq, params[0], end);
            builder.exit_if(is_done, Target::Break(label), &[]);
        }
        let next = builder.binary_int(Add, params[0], step);
        builder.continue_to(label, &[next]);
        builder.close();
    }

    fn perhaps_conditionally(&mut self, statement: impl FnOnce(&mut Self)) {
        let condition = if self.random.u8(0..4) == 0 { self.condition(0) } else { self.builder.constant(Bool, 1) };
        let label = self.builder.open_if(condition);
        statement(self);
        self.builder.close_one_armed(label);
    }

    fn store_in_row(&mut self) {
        let ty = self.scalar().times(self.random.choice([1, 1, 1, 4]).unwrap());
        let (mut value, (access, index)) = (self.expression(ty, 1), self.owned(ty));
        if let Some(apart) = self.random.choice([None, None, Some(0), Some(-1), Some(1)]).unwrap() {
            let neighbour = self.builder.binary_int(Add, index, apart);
            let old = self.builder.op(Op::Load(access), &[neighbour], ty);
            value = self.builder.binary(if ty.scalar == Bool { Xor } else { Sub }, value, old);
        }
        self.builder.effect(Op::Store(access), &[index, value]);
    }
}
