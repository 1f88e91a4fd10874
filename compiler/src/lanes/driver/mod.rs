//! The loops around an iteration: rows, gangs, and whatever does not fill a gang.

mod gangs;
mod rounds;
mod strips;

pub use rounds::Rounds;

use super::{Emitter, Remarks, Variant, abi, gang::Gang, iteration::*, retreat::Retreat, vectorise::*};
use crate::{ir::*, passes};
use BinaryOp::*;

/// The longest border that is run one iteration at a time. A longer one is worth the general variant's gathers.
const SCALAR_BORDER: u64 = 8;
/// With shorter ones, going from segment to segment would cost more than dividing does.
const SHORTEST_SEGMENT: u64 = 24;

/// A whole function in the form of [`abi`], which still has variables and any operation.
pub fn build(
    module: &Module,
    id: FunctionId,
    strips: Option<&passes::Strips>,
    dimensions: usize,
    variant: Variant,
    emitter: &dyn Emitter,
) -> (Function, abi::Frame, Remarks) {
    let original = &module.functions[id];
    let (source, stages) = strips.map_or((original, &[][..]), |strips| (&strips.iteration, &strips.stages));
    let mut output = Output::new(module, source, stages, dimensions, variant, emitter);
    let arguments = original.body.params[dimensions..].iter().map(|&param| original.ty(param).scalar);
    let words = output.read_exchange(vec![Scalar::U64; 2 * dimensions].into_iter().chain(arguments));
    let (bounds, arguments) = words.split_at(2 * dimensions);
    if dimensions > 0 && module.options.block.is_some() {
        let loops: Vec<_> = bounds.chunks(2).map(|range| output.builder.open_count(range[0], range[1])).collect();
        let block: Values = loops.iter().map(|&(_, index)| index).chain(arguments.iter().copied()).collect();
        output.call_once(source, &block);
        loops.into_iter().rev().for_each(|(label, index)| output.builder.close_count(label, index));
    } else if let [ref outer @ .., start, end] = *bounds {
        Rows { id: Some(id), strips, ..Rows::new(&mut output, source, arguments, [start, end]) }
            .run(outer, variant.general);
    } else {
        let lighter = passes::lighten_searches(source, |_| Retreat::default());
        let results = output.call_once(lighter.as_ref().unwrap_or(source), arguments);
        output.write_exchange(&results);
    }
    output.finish()
}

/// Adds a call of a phase for each of a block's threads, of which there are `counts`.
pub fn run_threads(output: &mut Output, phase: FunctionId, counts: &[Value], arguments: &[Value]) {
    let (source, start) = (&output.module.functions[phase], output.builder.int(Scalar::U64, 0));
    let (&end, outer) = counts.split_last().expect("a dimension");
    let outer: Values = outer.iter().flat_map(|&count| [start, count]).collect();
    Rows::new(output, source, arguments, [start, end]).run(&outer, false);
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
    /// The number of the segment that those bounds are narrowed to, if the row is run in segments.
    segment: Option<Value>,
    /// How the last two dimensions are cut, if accesses cross them, and the piece at hand.
    strips: Option<&'a passes::Strips>,
    strip: Option<strips::Strip>,
}

impl<'a, 'b> Rows<'a, 'b> {
    fn new(output: &'a mut Output<'b>, source: &'a Function, arguments: &'a [Value], [start, end]: [Value; 2]) -> Self {
        Self {
            output,
            id: None,
            source,
            arguments,
            start,
            end,
            indices: Values::new(),
            segment: None,
            strips: None,
            strip: None,
        }
    }

    fn run(&mut self, bounds: &[Value], is_general: bool) {
        if is_general {
            return self.each_row(bounds, &mut |this| this.general_row(this.start, this.end));
        }
        let index = bounds.len() / 2;
        let segments = self.id.and_then(|_| passes::find_segments(self.source, index, SHORTEST_SEGMENT));
        let source = segments.as_ref().map_or(self.source, |segments| &segments.iteration);
        let interior = passes::find_interior(source, index);
        let (iteration, gang) = self.prepare(&interior.iteration, index, true);
        let has_borders = interior.has_borders && self.id.is_some();
        let border = has_borders.then(|| Iteration::scalar(self.output.module, source, index));
        let row = |this: &mut Self| this.interior_row(&interior.limits, &iteration, gang, border.as_ref());
        match &segments {
            Some(segments) => self.each_row(bounds, &mut |this| this.each_segment(segments, row)),
            None => self.each_row(bounds, &mut |this| row(this)),
        }
    }

    /// Runs `row` for each part of this one that lies between two multiples of the width.
    fn each_segment(&mut self, segments: &passes::Segments, row: impl Fn(&mut Self)) {
        let (start, end) = (self.start, self.end);
        let width = self.output.call_once(&segments.width, &self.params(start))[0];
        let builder = &mut self.output.builder;
        let (largest, is_narrow) =
            (builder.binary(Max, width, end), builder.compare_int(CompareOp::Lt, width, SHORTEST_SEGMENT));
        let fits = builder.compare_int(CompareOp::Le, largest, segments.greatest);
        let is_wide = builder.unary(UnaryOp::Not, is_narrow);
        let is_usable = builder.binary(And, fits, is_wide);
        let all = builder.open_if(is_usable);
        let first = builder.binary(Div, start, width);
        let (label, params) = builder.open_loop(&[start, first]);
        let next = builder.binary_int(Add, params[1], 1);
        let stop = builder.binary(Mul, next, width);
        let stop = builder.binary(Min, stop, end);
        (self.start, self.end, self.segment) = (params[0], stop, Some(params[1]));
        row(self);
        (self.start, self.end, self.segment) = (start, end, None);
        let builder = &mut self.output.builder;
        let is_last = builder.compare(CompareOp::Eq, stop, end);
        builder.exit_if(is_last, Target::Break(all), &[]);
        builder.continue_to(label, &[stop, next]);
        builder.close();
        builder.open_else();
        self.leave_to_general(start, end);
        self.output.builder.break_to(all, &[]);
        self.output.builder.close();
    }

    fn each_row(&mut self, bounds: &[Value], row: &mut impl FnMut(&mut Self)) {
        let [start, end, ref inner @ ..] = *bounds else { return row(self) };
        if let (Some(strips), None, []) = (self.strips, &self.strip, inner) {
            return self.each_strip(strips, start, end, row);
        }
        let (label, index) = self.output.builder.open_count(start, end);
        self.indices.push(index);
        self.each_row(inner, row);
        self.indices.pop();
        self.output.builder.close_count(label, index);
    }

    fn params(&self, index: Value) -> Values {
        let corner = self.strip.as_ref().map(|strip| strip.corner);
        [&self.indices[..], &[index], self.arguments, corner.as_slice(), self.segment.as_slice()].concat().into()
    }

    fn prepare(&self, function: &Function, index: usize, may_guess: bool) -> (Iteration, Gang) {
        let is_dispatch = self.id.is_some();
        let setting = Setting {
            index,
            is_only_index: index == 0 && is_dispatch,
            may_guess,
            may_look_inside: may_guess && is_dispatch,
        };
        let longest_row = self.output.builder.known(self.end).unwrap_or(u64::MAX);
        Iteration::new(self.output.module, function, setting, self.output.emitter, longest_row)
    }

    fn general_row(&mut self, start: Value, end: Value) {
        let (iteration, gang) = self.prepare(self.source, self.indices.len(), false);
        // A phase's general code is compiled whether or not it is needed, so it is kept short.
        let gang = if self.id.is_none() { gang.narrowest() } else { gang };
        self.masked_gangs(&iteration, gang, start, end, None);
    }

    /// The part of the row that `iteration` may run.
    fn interior(&mut self, limits: &Function, iteration: &Iteration) -> [Value; 2] {
        let limits = self.output.call_once(limits, &[&self.params(self.start)[..], &[self.end]].concat());
        let guard = &iteration.guard.as_ref().expect("it guesses").function;
        let holds = self.output.call_once(guard, &self.params(self.start))[0];
        [limits[0], self.output.builder.select(holds, limits[1], limits[0])]
    }

    fn interior_row(&mut self, limits: &Function, iteration: &Iteration, gang: Gang, border: Option<&Iteration>) {
        let ([low, high], done) = (self.interior(limits, iteration), self.output.builder.open_block());
        if self.id.is_some() && gang.lanes > 1 {
            self.aligned_gangs(iteration, gang, low, high, done);
        } else {
            // A block's rows are mostly whole gangs, and its general code is at hand.
            let rest = self.whole_gangs(iteration, gang, [low, high], 0, done);
            self.output.builder.break_to(done, &[rest]);
        }
        let high = self.output.builder.close().expect("a short row has no gang")[0];
        let builder = &mut self.output.builder;
        let all = builder.open_block();
        if border.is_none() {
            // Where the bounds are constants, this may leave no general code at all.
            let is_whole = [(low, self.start), (high, self.end)].map(|(a, b)| builder.compare(CompareOp::Eq, a, b));
            let is_whole = builder.binary(And, is_whole[0], is_whole[1]);
            builder.exit_if(is_whole, Target::Break(all), &[]);
        }
        self.borders(low, high, border);
        self.output.builder.break_to(all, &[]);
        self.output.builder.close();
    }

    /// Runs the iterations before `low` and from `high` on, in two rounds of one loop.
    fn borders(&mut self, low: Value, high: Value, scalar: Option<&Iteration>) {
        let builder = &mut self.output.builder;
        let (sides, params) = builder.open_brief_loop(&[self.start, low]);
        let (start, end, side) = (params[0], params[1], builder.open_block());
        let is_empty = builder.compare(CompareOp::Eq, start, end);
        builder.exit_if(is_empty, Target::Break(side), &[]);
        let left = builder.open_block();
        if let Some(iteration) = scalar {
            let count = builder.binary(Sub, end, start);
            let longest = builder.int(Scalar::U64, SCALAR_BORDER);
            let is_long = builder.compare(CompareOp::Lt, longest, count);
            builder.exit_if(is_long, Target::Break(left), &[start]);
            let (label, params) = builder.open_brief_loop(&[start]);
            self.output.call_border(iteration, &self.params(params[0]), left);
            let builder = &mut self.output.builder;
            let next = builder.binary_int(Add, params[0], 1);
            let is_done = builder.compare(CompareOp::Eq, next, end);
            builder.exit_if(is_done, Target::Break(side), &[]);
            builder.continue_to(label, &[next]);
            builder.close();
        }
        self.output.builder.break_to(left, &[start]);
        let start = self.output.builder.close().map_or(start, |results| results[0]);
        self.leave_to_general(start, end);
        let builder = &mut self.output.builder;
        builder.break_to(side, &[]);
        builder.close();
        let is_done = builder.compare(CompareOp::Eq, end, self.end);
        builder.exit_if(is_done, Target::Break(sides), &[]);
        builder.continue_to(sides, &[high, self.end]);
        builder.close();
    }

    fn leave_to_general(&mut self, start: Value, end: Value) {
        let builder = &mut self.output.builder;
        let Some(id) = self.id else {
            return if builder.is_reachable() {
                self.general_row(start, end)
            };
        };
        self.dispatch_general(id, &[start, end]);
        self.refill(start, end);
    }

    /// `bounds` are those of the dimensions that have no index yet.
    fn dispatch_general(&mut self, id: FunctionId, bounds: &[Value]) {
        let builder = &mut self.output.builder;
        // A call spoils every register, so the allocator should plan for there being none.
        builder.effect(Op::Cold, &[]);
        let mut operands: Values =
            self.indices.iter().flat_map(|&index| [index, builder.binary_int(Add, index, 1)]).collect();
        operands.extend(bounds.iter().chain(self.arguments).copied());
        self.output.dispatch(id, true, &operands);
    }
}
