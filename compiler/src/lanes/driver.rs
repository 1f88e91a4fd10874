//! The loops around an iteration: rows, gangs, and whatever does not fill a gang.

use super::{Emitter, Remarks, Variant, abi, gang::Gang, iteration::*, vectorise::*};
use crate::{ir::*, passes};
use BinaryOp::*;

/// The longest border that is run one iteration at a time. A longer one is worth the general variant's gathers.
const SCALAR_BORDER: u64 = 8;
/// How many gangs repay one more for aligning them: without a loop, and with one, in which little waits for memory.
const LEAST_ALIGNED_GANGS: [u32; 2] = [16, 256];

/// A whole function in the form of [`abi`], which still has variables and any operation.
pub fn build(
    module: &Module,
    id: FunctionId,
    dimensions: usize,
    variant: Variant,
    emitter: &dyn Emitter,
) -> (Function, abi::Frame, Remarks) {
    let source = &module.functions[id];
    let mut output = Output::new(module, source, dimensions, variant, emitter);
    let arguments = source.body.params[dimensions..].iter().map(|&param| source.ty(param).scalar);
    let words = output.read_exchange(vec![Scalar::U64; 2 * dimensions].into_iter().chain(arguments));
    let (bounds, arguments) = words.split_at(2 * dimensions);
    if dimensions > 0 && module.options.block.is_some() {
        let loops: Vec<_> = bounds.chunks(2).map(|range| output.builder.open_count(range[0], range[1])).collect();
        let block: Values = loops.iter().map(|&(_, index)| index).chain(arguments.iter().copied()).collect();
        output.call_once(source, &block);
        loops.into_iter().rev().for_each(|(label, index)| output.builder.close_count(label, index));
    } else if let [ref outer @ .., start, end] = *bounds {
        let mut rows =
            Rows { output: &mut output, id: Some(id), source, arguments, start, end, indices: Values::new() };
        rows.each_row(outer, variant.general);
    } else {
        let results = output.call_once(source, arguments);
        output.write_exchange(&results);
    }
    output.finish()
}

/// Adds a call of a phase for each of a block's threads, of which there are `counts`.
pub fn run_threads(output: &mut Output, phase: FunctionId, counts: &[Value], arguments: &[Value]) {
    let (source, start) = (&output.module.functions[phase], output.builder.int(Scalar::U64, 0));
    let (&end, outer) = counts.split_last().expect("a dimension");
    let outer: Values = outer.iter().flat_map(|&count| [start, count]).collect();
    Rows { output, id: None, source, arguments, start, end, indices: Values::new() }.each_row(&outer, false);
}

struct Rows<'a, 'b> {
    output: &'a mut Output<'b>,
    /// The dispatch, whose general variant is compiled only if needed. A phase has none, as it needs its block's frame.
    id: Option<FunctionId>,
    source: &'a Function,
    arguments: &'a [Value],
    /// The bounds of the last dimension.
    start: Value,
    end: Value,
    /// The indices of the others.
    indices: Values,
}

impl Rows<'_, '_> {
    fn each_row(&mut self, bounds: &[Value], is_general: bool) {
        match *bounds {
            [start, end, ref inner @ ..] => {
                let (label, index) = self.output.builder.open_count(start, end);
                self.indices.push(index);
                self.each_row(inner, is_general);
                self.output.builder.close_count(label, index);
            }
            _ if is_general => self.general_row(self.start, self.end),
            _ => self.interior_row(),
        }
    }

    fn params(&self, index: Value) -> Values {
        [&self.indices[..], &[index], self.arguments].concat().into()
    }

    fn prepare(&self, function: &Function, may_guess: bool) -> (Iteration, Gang) {
        let index = self.indices.len();
        let setting = Setting { index, is_only_index: index == 0 && self.id.is_some(), may_guess };
        let longest_row = self.output.builder.known(self.end).unwrap_or(u64::MAX);
        Iteration::new(self.output.module, function, setting, self.output.emitter, longest_row)
    }

    fn general_row(&mut self, start: Value, end: Value) {
        let (iteration, gang) = self.prepare(self.source, false);
        // A phase's general code is compiled whether or not it is needed, so it is kept short.
        let gang = if self.id.is_none() { gang.narrowest() } else { gang };
        self.masked_gangs(&iteration, gang, start, end, None);
    }

    /// Runs the iterations from `start` to `end`. A gang that retreats breaks out of that block with its first index.
    fn masked_gangs(&mut self, iteration: &Iteration, gang: Gang, start: Value, end: Value, retreat: Option<Label>) {
        let builder = &mut self.output.builder;
        let (label, params) = builder.open_loop(&[start]);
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

    fn interior_row(&mut self) {
        let interior = passes::find_interior(self.source, self.indices.len());
        let (iteration, gang) = self.prepare(&interior.iteration, true);
        let limits = self.output.call_once(&interior.limits, &self.params(self.start));
        let guard = &iteration.guard.as_ref().expect("it guesses").function;
        let holds = self.output.call_once(guard, &self.params(self.start))[0];
        let builder = &mut self.output.builder;
        let low = builder.binary(Max, limits[0], self.start);
        let low = builder.binary(Min, low, self.end);
        let high = builder.binary(Min, limits[1], self.end);
        let high = builder.binary(Max, high, low);
        let high = builder.select(holds, high, low);

        let done = builder.open_block();
        if self.id.is_some() && gang.lanes > 1 {
            self.aligned_gangs(&iteration, gang, low, high, done);
        } else {
            // A block's rows are mostly whole gangs, and its general code is at hand.
            let rest = self.whole_gangs(&iteration, gang, low, high, done);
            self.output.builder.break_to(done, &[rest]);
        }
        let high = self.output.builder.close().expect("a short row has no gang")[0];
        self.borders(low, high, interior.has_borders && self.id.is_some());
    }

    /// Runs narrow gangs under a mask up to where the accesses are aligned, then whole gangs, and then narrow ones again.
    fn aligned_gangs(&mut self, iteration: &Iteration, gang: Gang, low: Value, high: Value, done: Label) {
        let aligned = self.first_aligned(iteration, gang, low, high);
        let (sides, params) = self.output.builder.open_loop(&[low, aligned]);
        self.masked_gangs(iteration, gang.narrowest(), params[0], params[1], Some(done));
        let builder = &mut self.output.builder;
        let is_done = builder.compare(CompareOp::Eq, params[1], high);
        builder.exit_if(is_done, Target::Break(done), &[high]);
        let mut rest = self.whole_gangs(iteration, gang, params[1], high, done);
        // The rows of a volume are often shorter than a gang.
        let half = Gang { lanes: gang.lanes / 2, ..gang };
        if self.indices.len() > 1 && half.lanes > gang.narrowest().lanes {
            rest = self.whole_gangs(iteration, half, rest, high, done);
        }
        self.output.builder.continue_to(sides, &[rest, high]);
        self.output.builder.close();
    }

    /// The first iteration from `low` on whose leading access is aligned, if the row is long enough for that to matter.
    fn first_aligned(&mut self, iteration: &Iteration, gang: Gang, low: Value, high: Value) -> Value {
        let function = &iteration.function;
        let lead = passes::find_lead(self.output.module, function, iteration.index);
        let Some(lead) = lead.filter(|lead| lead.bytes < gang.register_bytes.into()) else { return low };
        let has_loop = function.contains(&function.body.insts, &|data| matches!(data.op, Op::Loop(_)));
        let (offset, base) =
            (self.output.call_once(&lead.offset, &self.params(low))[0], self.output.base(lead.memory, gang));
        let builder = &mut self.output.builder;
        let address = builder.binary(Add, base, offset);
        let lacking = builder.unary(UnaryOp::Neg, address);
        let lacking = builder.binary_int(And, lacking, gang.register_bytes - 1);
        let skipped = builder.binary_int(Div, lacking, lead.bytes);
        let (aligned, count) = (builder.binary(Add, low, skipped), builder.binary(Sub, high, low));
        let least = LEAST_ALIGNED_GANGS[usize::from(has_loop)] * gang.lanes;
        let is_short = builder.compare_int(CompareOp::Lt, count, least.max(2 * gang.register_bytes));
        builder.select(is_short, low, aligned)
    }

    /// Runs whole gangs from `low` towards `high`, and gives the first iteration that is left.
    fn whole_gangs(&mut self, iteration: &Iteration, gang: Gang, low: Value, high: Value, retreat: Label) -> Value {
        let emitter = self.output.emitter;
        let builder = &mut self.output.builder;
        let (is_short, all) = (builder.binary(Sub, high, low), builder.open_block());
        let is_short = builder.compare_int(CompareOp::Lt, is_short, gang.lanes);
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
            // The last gang steps back over some finished iterations, unless one under a mask would be quicker.
            let masked = if emitter.has_mask_registers() && self.id.is_some() { gang.narrowest().lanes } else { 0 };
            let left = builder.binary(Sub, high, next);
            let is_little = builder.compare_int(CompareOp::Le, left, masked.min(gang.lanes / 2));
            builder.exit_if(is_little, Target::Break(all), &[next]);
            builder.continue_to(label, &[last]);
        }
        builder.break_to(all, &[next]);
        builder.close_one_armed(ending);
        builder.continue_to(label, &[next]);
        builder.close();
        builder.close().expect("a short row has no gang")[0]
    }

    /// Runs the iterations before `low` and from `high` on, in two rounds of one loop.
    fn borders(&mut self, low: Value, high: Value, may_be_scalar: bool) {
        let builder = &mut self.output.builder;
        let is_whole = [(low, self.start), (high, self.end)].map(|(a, b)| builder.compare(CompareOp::Eq, a, b));
        let (is_whole, all) = (builder.binary(And, is_whole[0], is_whole[1]), builder.open_block());
        builder.exit_if(is_whole, Target::Break(all), &[]);
        let (sides, params) = builder.open_loop(&[self.start, low]);
        let (start, end) = (params[0], params[1]);
        let count = builder.binary(Sub, end, start);
        let is_short = builder.compare_int(CompareOp::Lt, count, if may_be_scalar { SCALAR_BORDER + 1 } else { 1 });
        let side = builder.open_if(is_short);
        if may_be_scalar {
            let (label, index) = builder.open_count(start, end);
            self.output.call_once(self.source, &self.params(index));
            self.output.builder.close_count(label, index);
        }
        let builder = &mut self.output.builder;
        builder.break_to(side, &[]);
        builder.open_else();
        let mut operands: Values =
            self.indices.iter().flat_map(|&index| [index, builder.binary_int(Add, index, 1)]).collect();
        operands.extend([start, end].iter().chain(self.arguments).copied());
        match self.id {
            Some(id) => {
                // A call spoils every register, so the allocator should plan for there being none.
                builder.effect(Op::Cold, &[]);
                self.output.dispatch(id, true, &operands);
            }
            None if builder.is_reachable() => self.general_row(start, end),
            None => {}
        }
        let builder = &mut self.output.builder;
        builder.break_to(side, &[]);
        builder.close();
        let is_done = builder.compare(CompareOp::Eq, end, self.end);
        builder.exit_if(is_done, Target::Break(all), &[]);
        builder.continue_to(sides, &[high, self.end]);
        builder.close();
        builder.close();
    }
}
