//! The loops around an iteration: rows, gangs, and whatever does not fill a gang.

use super::{Emitter, Remarks, Variant, abi, gang::Gang, shapes::Shapes, vectorise::*};
use crate::{ir::*, passes};
use BinaryOp::*;

/// The longest border that is run one iteration at a time. A longer one is worth the general variant's gathers.
const SCALAR_BORDER: u64 = 8;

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

    fn prepare(&self, function: &Function) -> (Function, Shapes, Gang) {
        let function = passes::narrow_integers(function);
        self.output.module.check(&function);
        let shapes = Shapes::of(self.output.module, &function, Some(function.body.params[self.indices.len()]));
        let longest_row = self.output.builder.known(self.end).unwrap_or(u64::MAX);
        let gang = Gang::choose(self.output.module, &function, &shapes, self.output.emitter, longest_row);
        (function, shapes, gang)
    }

    /// Runs the iterations from `start` to `end`, of which there must be some.
    fn general_row(&mut self, start: Value, end: Value) {
        let (function, shapes, gang) = self.prepare(self.source);
        let builder = &mut self.output.builder;
        let (label, params) = builder.open_loop(&[start]);
        let left = builder.binary(Sub, end, params[0]);
        let count = builder.binary_int(Min, left, gang.lanes);
        let arguments = self.params(params[0]);
        self.output.call_gang(&function, &shapes, gang, &arguments, Some(count));
        let builder = &mut self.output.builder;
        let is_last = builder.compare(CompareOp::Eq, left, count);
        builder.exit_if(is_last, Target::Break(label), &[]);
        let next = builder.binary_int(Add, params[0], gang.lanes);
        builder.continue_to(label, &[next]);
        builder.close();
    }

    fn interior_row(&mut self) {
        let interior = passes::find_interior(self.source, self.indices.len());
        let (function, shapes, gang) = self.prepare(&interior.iteration);
        let limits = self.output.call_once(&interior.limits, &self.params(self.start));
        let may_repeat = is_repeatable(self.output.module, &function);
        let builder = &mut self.output.builder;
        let low = builder.binary(Max, limits[0], self.start);
        let low = builder.binary(Min, low, self.end);
        let high = builder.binary(Min, limits[1], self.end);
        let mut count = builder.binary(SaturatingSub, high, low);
        if !may_repeat {
            count = builder.binary_int(And, count, -i64::from(gang.lanes));
        }
        let high = builder.binary(Add, low, count);

        let is_short = builder.compare_int(CompareOp::Lt, count, gang.lanes);
        let gangs = builder.open_if(is_short);
        builder.break_to(gangs, &[self.start, self.start]);
        builder.open_else();
        let last = builder.binary_int(Sub, high, gang.lanes);
        let (label, params) = builder.open_loop(&[low]);
        let arguments = self.params(params[0]);
        self.output.call_gang(&function, &shapes, gang, &arguments, None);
        let builder = &mut self.output.builder;
        let is_last = builder.compare(CompareOp::Eq, params[0], last);
        builder.exit_if(is_last, Target::Break(gangs), &[low, high]);
        let mut next = builder.binary_int(Add, params[0], gang.lanes);
        if may_repeat {
            // The last gang steps back over some finished iterations, so that it is whole too.
            next = builder.binary(Min, next, last);
        }
        builder.continue_to(label, &[next]);
        builder.close();
        let done = builder.close().expect("a short row has no gang");
        self.borders(done[0], done[1], interior.has_borders && self.id.is_some());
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

/// Whether running an iteration twice is the same as running it once.
fn is_repeatable(module: &Module, function: &Function) -> bool {
    if function.contains(&function.body.insts, &|data| matches!(data.op, Op::Atomic(..))) {
        return false;
    }
    let (mut loaded, mut stored) = (Vec::new(), Vec::new());
    function.walk(&function.body.insts, &mut |_, data| match data.op {
        Op::Load(access) => loaded.push(access.memory),
        Op::Store(access) if !matches!(module.memories[access.memory].kind, MemoryKind::Private(_)) => {
            stored.push(access.memory)
        }
        _ => {}
    });
    stored.sort_unstable();
    !loaded.iter().any(|memory| stored.binary_search(memory).is_ok())
}
