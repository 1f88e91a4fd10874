//! Covers a stretch of a row with gangs: whole ones where it can, and narrow or masked ones at the ends.

use super::*;

/// Up to this size, an iteration is worth a third copy for rows that end in half a gang.
const SMALL_ITERATION: usize = 120;
/// How many gangs repay one more for aligning them: without a loop, and with one, in which little waits for memory.
const LEAST_ALIGNED_GANGS: [u32; 2] = [32, 256];

impl Rows<'_, '_> {
    /// Runs the iterations from `start` to `end`. A gang that retreats breaks out of that block with its first index.
    pub(super) fn masked_gangs(
        &mut self,
        iteration: &Iteration,
        gang: Gang,
        start: Value,
        end: Value,
        retreat: Option<Label>,
    ) {
        let builder = &mut self.output.builder;
        let (label, params) =
            if retreat.is_some() { builder.open_brief_loop(&[start]) } else { builder.open_loop(&[start]) };
        let is_done = builder.compare(CompareOp::Le, end, params[0]);
        builder.exit_if(is_done, Target::Break(label), &[]);
        let left = builder.binary(Sub, end, params[0]);
        let count =
            if gang.lanes > 1 { builder.binary_int(Min, left, gang.lanes) } else { builder.int(Scalar::U64, 1) };
        let arguments = self.params(params[0]);
        self.output.call_gang(iteration, gang, &arguments, (gang.lanes > 1).then_some(count), retreat);
        let builder = &mut self.output.builder;
        let next = builder.binary(Add, params[0], count);
        builder.continue_to(label, &[next]);
        builder.close();
    }

    /// Runs narrow gangs under a mask up to where the accesses are aligned, then whole gangs, and then narrow ones again.
    pub(super) fn aligned_gangs(&mut self, iteration: &Iteration, gang: Gang, low: Value, high: Value, done: Label) {
        let aligned = self.first_aligned(iteration, gang, low, high);
        let (sides, params) = self.output.builder.open_brief_loop(&[low, aligned]);
        self.masked_gangs(iteration, gang.narrowest(), params[0], params[1], Some(done));
        let builder = &mut self.output.builder;
        let is_done = builder.compare(CompareOp::Eq, params[1], high);
        builder.exit_if(is_done, Target::Break(done), &[high]);
        let (narrowest, half) = (gang.narrowest().lanes, Gang { lanes: gang.lanes / 2, ..gang });
        let has_short_rows = (!self.indices.is_empty() || self.segment.is_some()) && !gang.is_columns;
        // A gang under a mask costs as much as two without one.
        let masked = if half.lanes > narrowest && self.output.emitter.has_mask_registers() { narrowest } else { 0 };
        let rest = if has_short_rows && half.lanes > narrowest && iteration.function.insts.len() <= SMALL_ITERATION {
            let mut rest = self.whole_gangs(iteration, gang, [params[1], high], half.lanes, done);
            if iteration.retreat.is_repeatable() {
                let builder = &mut self.output.builder;
                let (is_done, last) =
                    (builder.compare(CompareOp::Eq, rest, high), builder.binary_int(SaturatingSub, high, half.lanes));
                let earlier = builder.binary(Max, last, low);
                let earlier = builder.binary(Min, earlier, rest);
                rest = builder.select(is_done, rest, earlier);
            }
            self.whole_gangs(iteration, half, [rest, high], 0, done)
        } else {
            self.whole_gangs(iteration, gang, [params[1], high], masked, done)
        };
        self.output.builder.continue_to(sides, &[rest, high]);
        self.output.builder.close();
    }

    /// The first iteration from `low` on whose leading access is aligned, if the row is long enough for that to matter.
    fn first_aligned(&mut self, iteration: &Iteration, gang: Gang, low: Value, high: Value) -> Value {
        let function = &iteration.function;
        let lead = passes::find_lead(self.output.module, function, iteration.index);
        let Some(lead) = lead.filter(|lead| lead.bytes < gang.register_bytes.into()) else { return low };
        let least = LEAST_ALIGNED_GANGS[usize::from(function.has_loop())] * gang.lanes;
        let builder = &mut self.output.builder;
        let count = builder.binary(Sub, high, low);
        let is_short = builder.compare_int(CompareOp::Lt, count, least.max(2 * gang.register_bytes));
        let label = builder.open_if(is_short);
        builder.break_to(label, &[low]);
        builder.open_else();
        let (offset, base) =
            (self.output.call_once(&lead.offset, &self.params(low))[0], self.output.base(lead.memory, gang));
        let builder = &mut self.output.builder;
        let address = builder.binary(Add, base, offset);
        let lacking = builder.unary(UnaryOp::Neg, address);
        let lacking = builder.binary_int(And, lacking, gang.register_bytes - 1);
        let skipped = builder.binary_int(Div, lacking, lead.bytes);
        let aligned = builder.binary(Add, low, skipped);
        builder.effect(Op::Cold, &[]);
        builder.break_to(label, &[aligned]);
        builder.close().map_or(low, |results| results[0])
    }

    /// Runs whole gangs from `low` towards `high`, and gives the first iteration that is left. If more than `spare` would
    /// be, and it can, the last gang steps back over some finished iterations.
    pub(super) fn whole_gangs(
        &mut self,
        iteration: &Iteration,
        gang: Gang,
        [low, high]: [Value; 2],
        spare: u32,
        retreat: Label,
    ) -> Value {
        let count = self.output.builder.binary(Sub, high, low);
        if self.output.builder.known(count) == Some(gang.lanes.into()) {
            self.output.call_gang(iteration, gang, &self.params(low), None, Some(retreat));
            return high;
        }
        let builder = &mut self.output.builder;
        let leaves_none = builder.known(count).is_some_and(|count| count.is_multiple_of(gang.lanes.into()));
        let all = builder.open_block();
        let is_short = builder.compare_int(CompareOp::Lt, count, gang.lanes);
        builder.exit_if(is_short, Target::Break(all), &[low]);
        let last = builder.binary_int(Sub, high, gang.lanes);
        let (label, params) = builder.open_loop(&[low]);
        let arguments = self.params(params[0]);
        self.output.call_gang(iteration, gang, &arguments, None, Some(retreat));
        let builder = &mut self.output.builder;
        let next = builder.binary_int(Add, params[0], gang.lanes);
        let is_past = builder.compare(CompareOp::Lt, last, next);
        let ending = builder.open_if(is_past);
        if iteration.retreat.is_repeatable() && gang.lanes > 1 {
            let left = builder.binary(Sub, high, next);
            let is_little = builder.compare_int(CompareOp::Le, left, spare);
            builder.exit_if(is_little, Target::Break(all), &[next]);
            builder.continue_to(label, &[last]);
        }
        builder.break_to(all, &[next]);
        builder.close_one_armed(ending);
        builder.continue_to(label, &[next]);
        builder.close();
        let rest = builder.close().expect("a short row has no gang")[0];
        if leaves_none { high } else { rest }
    }
}
