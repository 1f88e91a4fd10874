//! Runs the last two dimensions a strip at a time, and moves what is staged to its buffers and back.

use super::*;
use crate::passes::{Stage, Strips};
use Scalar::U64;

/// The strip that is being run.
#[derive(Clone)]
pub struct Strip {
    /// The last parameter of [`Strips::iteration`].
    pub corner: Value,
    /// The indices of its first iteration.
    first: [Value; 2],
    /// The copies that are due at its end, each with whether its stage is reversed.
    stored: Vec<(Transposition, bool)>,
}

impl Rows<'_, '_> {
    /// Runs `row` for each row of each strip. The rows go from `top` to `bottom`.
    pub(super) fn each_strip(&mut self, strips: &Strips, top: Value, bottom: Value, row: &mut impl FnMut(&mut Self)) {
        let (start, end) = (self.start, self.end);
        self.each_stretch([top, bottom], strips.extents[0], strips.slack, |this, rows| {
            this.each_stretch([start, end], strips.extents[1], strips.slack, |this, columns| {
                [this.start, this.end] = columns;
                this.run_strip(strips, rows, row);
            });
        });
        (self.start, self.end) = (start, end);
    }

    /// Cuts a range that is not empty into stretches of `length`. The last takes less than `slack` more.
    fn each_stretch(
        &mut self,
        [start, end]: [Value; 2],
        length: u32,
        slack: u32,
        body: impl FnOnce(&mut Self, [Value; 2]),
    ) {
        let builder = &mut self.output.builder;
        let (label, params) = builder.open_loop(&[start]);
        let (left, next) = (builder.binary(Sub, end, params[0]), builder.binary_int(Add, params[0], length));
        let is_last = builder.compare_int(CompareOp::Lt, left, length + slack);
        let next = builder.select(is_last, end, next);
        body(self, [params[0], next]);
        let builder = &mut self.output.builder;
        let is_done = builder.compare(CompareOp::Eq, next, end);
        builder.exit_if(is_done, Target::Break(label), &[]);
        builder.continue_to(label, &[next]);
        builder.close();
    }

    fn run_strip(&mut self, strips: &Strips, [top, bottom]: [Value; 2], row: &mut impl FnMut(&mut Self)) {
        let extents = [(top, bottom), (self.start, self.end)].map(|(a, b)| self.output.builder.binary(Sub, b, a));
        let first = [top, self.start];
        let survey =
            self.output.call_once(&strips.survey, &[&self.indices, &first[..], self.arguments, &extents].concat());
        let (mut holds, mut copies) = (survey[0], Vec::new());
        for (stage, &[index, step, greatest]) in strips.stages.iter().zip(survey[1..].as_chunks().0) {
            let size = self.output.size(stage.memory);
            let len = self.output.builder.binary_int(Div, size, stage.bytes);
            let is_inside = self.output.builder.compare(CompareOp::Lt, greatest, len);
            holds = self.output.builder.binary(And, holds, is_inside);
            copies.push((self.filling(stage, strips.pitch, index, step, extents), stage));
        }
        let label = self.output.builder.open_if(holds);
        copies.iter().filter(|(_, stage)| stage.is_filled).for_each(|&(copy, _)| self.output.transpose(copy));

        let stored = copies.iter().filter(|(_, stage)| stage.is_stored);
        let stored = stored.map(|&(copy, stage)| (Transposition { is_outward: true, ..copy }, stage.is_reversed));
        let corner = self.output.builder.binary_int(Mul, top, strips.pitch);
        let corner = self.output.builder.binary(Add, corner, self.start);
        self.strip = Some(Strip { corner, first, stored: stored.collect() });
        self.each_row(&[top, bottom], row);
        let strip = self.strip.take().expect("this strip");
        strip.stored.into_iter().for_each(|(copy, _)| self.output.transpose(copy));

        self.output.builder.break_to(label, &[]);
        self.output.builder.open_else();
        self.dispatch_general(self.id.expect("a dispatch"), &[top, bottom, self.start, self.end]);
        self.output.builder.break_to(label, &[]);
        self.output.builder.close();
    }

    /// The copy to `stage`'s buffer. The strip's first iteration has this `index`, and its neighbour one `step` more.
    fn filling(
        &mut self,
        stage: &Stage,
        pitch: u32,
        index: Value,
        step: Value,
        [height, width]: [Value; 2],
    ) -> Transposition {
        let single = Gang::single(self.output.emitter);
        let [memory, buffer] = [stage.memory, stage.buffer].map(|memory| self.output.base(memory, single));
        let builder = &mut self.output.builder;
        let (zero, pitch) = (builder.int(U64, 0), builder.int(U64, pitch * stage.bytes));
        let far =
            Matrix { memory: Some(stage.memory), start: memory, pitch: builder.binary_int(Mul, step, stage.bytes) };
        let (mut near, mut lowest) = (Matrix { memory: Some(stage.buffer), start: buffer, pitch }, index);
        if stage.is_reversed {
            let last = builder.binary_int(Sub, height, 1);
            near =
                Matrix { pitch: builder.unary(UnaryOp::Neg, pitch), ..near.from(builder, [last, zero], stage.bytes) };
            lowest = builder.binary(Sub, index, last);
        }
        let far = far.from(builder, [zero, lowest], stage.bytes);
        Transposition { far, near, is_outward: false, extents: [width, height], bytes: stage.bytes }
    }

    /// Brings the buffers up to date with a part of this row that the general variant has run, as it has none.
    pub(super) fn refill(&mut self, start: Value, end: Value) {
        let Some(Strip { first, stored, .. }) = self.strip.clone() else { return };
        let builder = &mut self.output.builder;
        let is_some = builder.compare(CompareOp::Lt, start, end);
        let label = builder.open_if(is_some);
        for (copy, is_reversed) in stored {
            let builder = &mut self.output.builder;
            let mut row = builder.binary(Sub, *self.indices.last().expect("a row"), first[0]);
            if is_reversed {
                let last = builder.binary_int(Sub, copy.extents[1], 1);
                row = builder.binary(Sub, last, row);
            }
            let column = builder.binary(Sub, start, first[1]);
            let far = copy.far.from(builder, [column, row], copy.bytes);
            let near = copy.near.from(builder, [row, column], copy.bytes);
            let extents = [builder.binary(Sub, end, start), builder.int(U64, 1)];
            self.output.transpose_one_by_one(Transposition { far, near, is_outward: false, extents, ..copy });
        }
        self.output.builder.close_one_armed(label);
    }
}
