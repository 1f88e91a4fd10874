//! Makes checks for a whole rectangle of iterations, from three of them.
//!
//! An affine value is right modulo its type's range. So if what its steps predict stays in that range, it is exact.

use super::motion::Motions;
use crate::ir::*;
use crate::passes::linear::Forms;
use BinaryOp::*;
use Scalar::*;
use rustc_hash::FxHashMap;

/// No value is larger, and no step than the other, so that nothing overflows in a rectangle with sides up to 2^16.
const MAX_VALUE: i128 = 1 << 60;
const MAX_STEP: i128 = 1 << 40;

/// The values that an integer takes, as `I64`s.
#[derive(Clone, Copy)]
pub struct Plane {
    /// In the first iteration.
    pub first: Value,
    /// From each row to the next, and from each column.
    pub steps: [Value; 2],
}

/// A function that takes the parameters of a rectangle's first iteration, and then its height and width.
pub struct Planes<'a> {
    pub builder: Builder,
    forms: Forms<'a>,
    motions: &'a Motions,
    /// The parameters of the first iteration, and of its neighbours along the two axes.
    samples: [Values; 3],
    /// The height and the width, less one.
    spans: [Value; 2],
    /// Whether all that has been expected holds.
    holds: Value,
    known: FxHashMap<Value, Option<Plane>>,
}

impl<'a> Planes<'a> {
    /// The rectangle's axes are the parameters at `outer` and after it.
    pub fn new(source: &'a Function, motions: &'a Motions, outer: usize) -> Self {
        let mut builder = Builder::new(source.name);
        let first = builder.parameters_like(source);
        let [below, beside] = [outer, outer + 1].map(|axis| {
            let mut params = first.clone();
            params[axis] = builder.binary_int(Add, first[axis], 1);
            params
        });
        let spans = [builder.parameter(U64), builder.parameter(U64)].map(|extent| {
            let span = builder.binary_int(Sub, extent, 1);
            builder.cast(span, I64)
        });
        let (holds, forms) = (builder.constant(Bool, 1), Forms::new(source, outer + 1));
        Self { builder, forms, motions, samples: [first, below, beside], spans, holds, known: FxHashMap::default() }
    }

    /// The plane of an affine integer. It is expected not to wrap.
    pub fn plane(&mut self, value: Value) -> Plane {
        if let Some(&Some(plane)) = self.known.get(&value) {
            return plane;
        }
        self.expect_exact_casts(value);
        let (scalar, builder) = (self.forms.source.ty(value).scalar, &mut self.builder);
        let [first, below, beside] = self.samples.each_ref().map(|params| self.forms.invariant(builder, value, params));
        let steps = [below, beside].map(|next| {
            let step = builder.binary(Sub, next, first);
            let step = builder.cast(step, scalar.signed());
            builder.cast(step, I64)
        });
        let plane = Plane { first: builder.cast(first, I64), steps };
        steps.into_iter().for_each(|step| self.expect_within(step, -MAX_STEP, MAX_STEP));
        for extreme in [Min, Max] {
            let extreme = self.extreme(extreme, plane);
            self.expect_within(extreme, scalar.least().max(-MAX_VALUE), scalar.greatest().min(MAX_VALUE));
        }
        self.known.insert(value, Some(plane));
        plane
    }

    /// Widening is the one step on the way to `value` that would show where a narrower value has wrapped.
    fn expect_exact_casts(&mut self, value: Value) {
        let (source, mut pending) = (self.forms.source, vec![value]);
        while let Some(value) = pending.pop() {
            if self.motions.get(value).is_invariant() || self.known.contains_key(&value) {
                continue;
            }
            self.known.insert(value, None);
            match source.definition(value) {
                Some((Op::Cast, &[narrow])) if source.ty(narrow).bytes() < source.ty(value).bytes() => {
                    _ = self.plane(narrow)
                }
                Some((_, operands)) => pending.extend(operands),
                None => {}
            }
        }
    }

    /// The `Min` or the `Max` of `plane`, which is at a corner.
    pub fn extreme(&mut self, op: BinaryOp, plane: Plane) -> Value {
        plane.steps.into_iter().zip(self.spans).fold(plane.first, |sum, (step, span)| {
            let across = self.builder.binary(Mul, step, span);
            let change = self.builder.binary_int(op, across, 0);
            self.builder.binary(Add, sum, change)
        })
    }

    /// Expects `a op b` everywhere, of two affine integers. `op` is `Lt` or `Le`.
    pub fn expect_order(&mut self, op: CompareOp, a: Value, b: Value) {
        let [a, b] = [a, b].map(|value| self.plane(value));
        let steps = [0, 1].map(|axis| self.builder.binary(Sub, b.steps[axis], a.steps[axis]));
        let gap = Plane { first: self.builder.binary(Sub, b.first, a.first), steps };
        let least = self.extreme(Min, gap);
        self.expect_within(least, (op == CompareOp::Lt).into(), i64::MAX.into());
    }

    fn expect_within(&mut self, value: Value, least: i128, greatest: i128) {
        let above = self.builder.binary_int(Sub, value, least);
        let above = self.builder.cast(above, U64);
        let is_within = self.builder.compare_int(CompareOp::Le, above, greatest - least);
        self.holds = self.builder.binary(And, self.holds, is_within);
    }

    /// The function gives whether all that has been expected holds, and then `results` as `U64`s.
    pub fn finish(mut self, results: &[Value]) -> Function {
        let results = results.iter().map(|&result| self.builder.cast(result, U64));
        let results: Values = [self.holds].into_iter().chain(results).collect();
        self.builder.break_to(Label::FUNCTION, &results);
        let types = results.iter().map(|&result| self.builder.ty(result)).collect();
        self.builder.finish(types)
    }
}
