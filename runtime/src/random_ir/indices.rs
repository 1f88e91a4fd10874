//! Random loads, at indices of the shapes that the optimisations look for, and the loops that count through them.

use super::generate::{Generator, position};
use cranelift_entity::EntityRef;
use lanecast_compiler::ir::{BinaryOp::*, Scalar::*, *};

impl Generator {
    /// A loop as a range makes it: either way round, with or without its end, and with a sum of small terms.
    pub fn count(&mut self, depth: u32) {
        let (scalar, is_inclusive) = (self.random.choice([U64, I64, I32, U32]).unwrap(), self.random.bool());
        let rounds = match self.random.u8(0..3) {
            0 => self.below(4),
            _ => self.builder.binary_int(And, self.columns, self.random.u8(3..8)),
        };
        let (total, step) = (self.expression(U64.into(), 1), self.random.choice([1, 1, -1]).unwrap());
        let builder = &mut self.builder;
        let (rounds, low) =
            (builder.cast(rounds, scalar), builder.int(scalar, if scalar.is_signed() { -2 } else { 0 }));
        let high = builder.binary(Add, low, rounds);
        let (first, end) = if step > 0 { (low, high) } else { (high, low) };
        let (label, params) = builder.open_loop(&[first, total]);
        if !is_inclusive {
            let (a, b) = if step > 0 { (end, params[0]) } else { (params[0], end) };
            let is_done = builder.compare(CompareOp::Le, a, b);
            builder.exit_if(is_done, Target::Break(label), &[params[1]]);
        }
        self.counters.push(params[0]);
        let narrow = self.random.choice([U8, I16, U16]).unwrap();
        let term = self.load(narrow.into());
        self.statements(depth);
        self.counters.pop();
        let builder = &mut self.builder;
        let term = builder.cast(term, U64);
        let total = builder.binary(Add, params[1], term);
        if is_inclusive {
            let is_done = builder.compare(CompareOp::Eq, params[0], end);
            builder.exit_if(is_done, Target::Break(label), &[total]);
        }
        let next = builder.binary_int(Add, params[0], step);
        builder.continue_to(label, &[next, total]);
        builder.close().into_iter().for_each(|results| self.store(results[0]));
    }

    /// A column near this one, as stencils and audio code compute them.
    pub fn neighbour(&mut self) -> Value {
        let (step, scalar) = (self.random.i32(0..4), self.random.choice([U64, U64, I64, I32, U32]).unwrap());
        let builder = &mut self.builder;
        let (column, columns) = (builder.cast(self.column, scalar), builder.cast(self.columns, scalar));
        let (last, mut ahead) = (builder.binary_int(Sub, columns, 1), builder.binary_int(Add, column, step));
        if let Some(&counter) = self.random.choice(&self.counters) {
            let counter = builder.cast(counter, scalar);
            ahead = builder.binary(Add, ahead, counter);
            ahead = builder.binary_int(Add, ahead, 2);
        }
        let neighbour = match self.random.u8(0..10) {
            0 => builder.binary(Min, ahead, last),
            1 if scalar.is_signed() => {
                let behind = builder.binary_int(Sub, ahead, 5);
                builder.binary_int(Max, behind, 0)
            }
            1 => builder.binary_int(SaturatingSub, ahead, 5),
            2 => {
                let is_inside = builder.compare(CompareOp::Lt, ahead, columns);
                builder.select(is_inside, ahead, last)
            }
            3 => builder.binary(Sub, last, column),
            4 => builder.binary(Rem, ahead, columns),
            5 => builder.binary_int(Div, column, step + 1),
            6 => {
                let behind = builder.binary(Add, column, last);
                builder.binary(Rem, behind, columns)
            }
            _ => ahead,
        };
        builder.cast(neighbour, U64)
    }

    /// An index that comes from data: a row and a column, each clamped.
    fn scattered(&mut self) -> Value {
        let [row, column] = [0, 1].map(|_| {
            let from = self.random.choice([F32, F64, U8, U32, I32]).unwrap();
            let (number, wide) = (self.expression(from.into(), 0), self.random.choice([U64, I64]).unwrap());
            let number = self.builder.cast(number, wide);
            let number = self.builder.binary_int(Max, number, 0);
            self.builder.cast(number, U64)
        });
        let builder = &mut self.builder;
        let (rows, last) = (builder.binary(Div, self.count, self.columns), builder.binary_int(Sub, self.columns, 1));
        let last_row = builder.binary_int(Sub, rows, 1);
        let (row, column) = (builder.binary(Min, row, last_row), builder.binary(Min, column, last));
        let start = builder.binary(Mul, row, self.columns);
        builder.binary(Add, start, column)
    }

    pub fn load(&mut self, ty: Type) -> Value {
        let spacing = self.random.choice([ty.lanes, ty.lanes, ty.lanes, 2, 3, 8]).unwrap().max(ty.lanes);
        let index = match self.random.u16(0..600) {
            0 => self.expression(U64.into(), 1),
            1..40 => self.below(2),
            40..70 => self.scattered(),
            _ => {
                let neighbour = self.neighbour();
                self.builder.binary(Add, self.row, neighbour)
            }
        };
        let mut value = self.load_at(ty, spacing, index);
        let neighbours = if self.random.u8(0..4) == 0 && ty.scalar != Bool { self.random.u8(1..4) } else { 0 };
        for ahead in 1..=neighbours {
            let index = self.builder.binary_int(Add, index, ahead * u8::from(self.random.bool()));
            let neighbour = self.load_at(ty, spacing, index);
            value = self.builder.binary(Sub, value, neighbour);
        }
        value
    }

    fn load_at(&mut self, ty: Type, spacing: u8, index: Value) -> Value {
        let limit = self.builder.binary_int(Div, self.len, spacing);
        let is_inside = self.builder.compare(CompareOp::Lt, index, limit);
        self.builder.effect(Op::Assert(Fault::new(0)), &[is_inside, index]);
        let (bytes, lane) = (ty.scalar.bytes(), self.random.u8(0..=spacing - ty.lanes));
        let (stride, offset) = (u32::from(spacing) * bytes, u32::from(lane) * bytes);
        self.builder.op(Op::Load(Access { memory: Memory::new(position(ty.scalar)), stride, offset }), &[index], ty)
    }
}
