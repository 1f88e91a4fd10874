//! Runs the rounds of an iteration's inner loop as a row.

use super::*;
use crate::lanes::inner::InnerLoop;

/// Fewer rounds than this are quicker one by one.
const LEAST_ROUNDS: u64 = 8;

/// The part of a loop that gangs can run.
pub struct Rounds<'a> {
    pub inner: &'a InnerLoop,
    /// Of its counter, as `U64`s. If there is no such part, this starts where the counter never gets.
    pub range: [Value; 2],
    arguments: Values,
    round: Iteration,
    gang: Gang,
}

impl<'a> Rounds<'a> {
    /// `arguments` and `bounds` are what those of `inner` have become. Gives `None` if scalar code is quicker.
    pub fn find(output: &mut Output, inner: &'a InnerLoop, arguments: Values, bounds: [Value; 2]) -> Option<Self> {
        let setting = Setting { index: 0, is_only_index: false, may_guess: true, may_look_inside: false };
        let (round, gang) = Iteration::new(output.module, &inner.interior.iteration, setting, output.emitter, u64::MAX);
        if gang.lanes == 1 {
            return None;
        }
        let builder = &mut output.builder;
        let end = builder.binary(Max, bounds[0], bounds[1]);
        let [start, end] = [bounds[0], end].map(|bound| builder.cast(bound, Scalar::U64));
        let [low, high] =
            Rows::new(output, &round.function, &arguments, [start, end]).interior(&inner.interior.limits, &round);
        let builder = &mut output.builder;
        let (count, never) = (builder.binary(Sub, high, low), builder.int(Scalar::U64, 1u64 << 62));
        let are_few = builder.compare_int(CompareOp::Lt, count, LEAST_ROUNDS);
        let range = [low, high].map(|limit| builder.select(are_few, never, limit));
        Some(Self { inner, range, arguments, round, gang })
    }

    /// Gives the first round that is left.
    pub fn run(&self, output: &mut Output) -> Value {
        let (done, [low, high]) = (output.builder.open_block(), self.range);
        Rows::new(output, &self.round.function, &self.arguments, self.range).aligned_gangs(
            &self.round,
            self.gang,
            low,
            high,
            done,
        );
        output.builder.close().map_or(low, |results| results[0])
    }
}
