//! Gives `Shuffle` and `Ballot` their meaning on a device. It needs every thread of the block to get to each together.

use super::{Numbering, block_array, rewrite_threads};
use crate::ir::*;
use BinaryOp::*;
use Scalar::{U32, U64};
use smallvec::smallvec;

/// For a GPU whose subgroups are warps. Afterwards a `Shuffle` may give anything for a lane that takes no part.
pub fn use_subgroups(source: &Function) -> Function {
    rewrite_threads(source, |builder, Numbering { thread, count }, data, operands| {
        let ballot = |builder: &mut Builder, holds| {
            let exists = builder.compare(CompareOp::Lt, thread, count);
            let holds = builder.binary(And, holds, exists);
            builder.op(Op::Ballot, &[holds], U32)
        };
        match (&data.op, operands) {
            (Op::Ballot, &[holds]) => Some(smallvec![ballot(builder, holds)]),
            (Op::Shuffle, &[own, lane, takes_part]) => {
                let present = ballot(builder, takes_part);
                let from_lane = builder.binary(Shr, present, lane);
                let bit = builder.binary_int(And, from_lane, 1);
                let (is_present, other) =
                    (builder.compare_int(CompareOp::Ne, bit, 0), builder.op(Op::Shuffle, operands, U32));
                Some(smallvec![builder.select(is_present, other, own)])
            }
            _ => None,
        }
    })
}

/// Afterwards there is neither operation.
pub fn exchange_through_memory(module: &mut Module, source: &Function) -> Function {
    if !source.contains(&source.body.insts, &|data| matches!(data.op, Op::Shuffle | Op::Ballot)) {
        return source.clone();
    }
    // Whole warps, so that every lane can be read.
    let len = module.most_threads().next_multiple_of(WARP_THREADS);
    let [words, flags] = ["warp_words", "warp_flags"].map(|name| block_array(module, name, U32, len));
    let ballots = block_array(module, "ballots", U32, len / WARP_THREADS);
    rewrite_threads(source, |builder, numbering, data, operands| {
        let mut exchange = Exchange { builder, numbering, words, flags, ballots };
        match (&data.op, operands) {
            (Op::Ballot, &[holds]) => Some(smallvec![exchange.ballot(holds)]),
            (Op::Shuffle, &[own, lane, takes_part]) => Some(smallvec![exchange.shuffle(own, lane, takes_part)]),
            _ => None,
        }
    })
}

struct Exchange<'b> {
    builder: &'b mut Builder,
    numbering: Numbering,
    /// These two have an element for each thread.
    words: Access,
    flags: Access,
    /// One for each warp.
    ballots: Access,
}

impl Exchange<'_> {
    fn step(&mut self) {
        self.builder.effect(Op::Barrier(BarrierScope::Internal), &[]);
    }

    fn first_of_warp(&mut self) -> Value {
        self.builder.binary_int(And, self.numbering.thread, -i64::from(WARP_THREADS))
    }

    fn raise_flag(&mut self, holds: Value) {
        let flag = self.builder.cast(holds, U32);
        self.builder.effect(Op::Store(self.flags), &[self.numbering.thread, flag]);
    }

    /// The flag of `thread`, which is 0 if the block has no such thread.
    fn flag(&mut self, thread: Value) -> Value {
        let exists = self.builder.compare(CompareOp::Lt, thread, self.numbering.count);
        let (flag, none) = (self.builder.op(Op::Load(self.flags), &[thread], U32), self.builder.int(U32, 0));
        self.builder.select(exists, flag, none)
    }

    fn shuffle(&mut self, own: Value, lane: Value, takes_part: Value) -> Value {
        let all_take_part = self.builder.known(takes_part) == Some(1);
        self.builder.effect(Op::Store(self.words), &[self.numbering.thread, own]);
        if !all_take_part {
            self.raise_flag(takes_part);
        }
        self.step();
        let (first, lane) = (self.first_of_warp(), self.builder.cast(lane, U64));
        let source = self.builder.binary(Add, first, lane);
        let is_present = if all_take_part {
            self.builder.compare(CompareOp::Lt, source, self.numbering.count)
        } else {
            let flag = self.flag(source);
            self.builder.compare_int(CompareOp::Ne, flag, 0)
        };
        let other = self.builder.op(Op::Load(self.words), &[source], U32);
        let value = self.builder.select(is_present, other, own);
        self.step();
        value
    }

    fn ballot(&mut self, holds: Value) -> Value {
        let Numbering { thread, count } = self.numbering;
        if self.builder.known(holds) == Some(1) {
            return self.existing_lanes();
        }
        self.raise_flag(holds);
        self.step();
        // The first threads each gather one warp's flags.
        let first = self.builder.binary_int(Mul, thread, WARP_THREADS);
        let has_warp = self.builder.compare(CompareOp::Lt, first, count);
        let gathering = self.builder.open_if(has_warp);
        let start = [self.builder.int(U64, 0), self.builder.int(U32, 0)];
        let (lanes, params) = self.builder.open_loop(&start);
        let source = self.builder.binary(Add, first, params[0]);
        let (flag, lane) = (self.flag(source), self.builder.cast(params[0], U32));
        let bit = self.builder.binary(Shl, flag, lane);
        let (next, bits) = (self.builder.binary_int(Add, params[0], 1), self.builder.binary(Or, params[1], bit));
        let is_done = self.builder.compare_int(CompareOp::Eq, next, WARP_THREADS);
        self.builder.exit_if(is_done, Target::Break(lanes), &[bits]);
        self.builder.continue_to(lanes, &[next, bits]);
        if let Some(bits) = self.builder.close() {
            self.builder.effect(Op::Store(self.ballots), &[thread, bits[0]]);
        }
        self.builder.close_one_armed(gathering);
        self.step();
        let warp = self.builder.binary_int(Div, thread, WARP_THREADS);
        self.builder.op(Op::Load(self.ballots), &[warp], U32)
    }

    fn existing_lanes(&mut self) -> Value {
        if self.builder.known(self.numbering.count).is_some_and(|count| count.is_multiple_of(WARP_THREADS.into())) {
            return self.builder.int(U32, u32::MAX);
        }
        let first = self.first_of_warp();
        let end = self.builder.binary_int(Add, first, WARP_THREADS);
        let missing = self.builder.binary(SaturatingSub, end, self.numbering.count);
        let (all, missing) = (self.builder.int(U32, u32::MAX), self.builder.cast(missing, U32));
        self.builder.binary(Shr, all, missing)
    }
}
