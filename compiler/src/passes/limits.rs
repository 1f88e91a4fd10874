//! Solves assumptions about linear values for the range of the index in which they all hold.
//!
//! The arithmetic is `I64`. Each input is first clamped, so that nothing overflows and a clamped one leaves no range.
//! That takes long beside a short row, so the limits that should leave all of it are first just tested.

use super::linear::{Forms, Linear};
use crate::ir::*;
use BinaryOp::*;
use std::cmp::Ordering;

/// No index in the range is larger, so that with [`super::linear::MAX_SCALE`] no product passes 2^52.
const MAX_INDEX: i64 = 1 << 40;
/// No assumed value is larger.
const MAX_VALUE: i128 = 1 << 58;

/// `form` is at least, or at most, `fixed + margin`. The form's own constant has been moved into the margin.
#[derive(PartialEq)]
struct Limit {
    form: Linear,
    is_upper: bool,
    fixed: Option<Value>,
    /// It applies only to the rows that take this.
    path: Path,
}

/// Invariant conditions, each with its outcome.
type Path = Vec<(Value, bool)>;

impl Limit {
    fn is_like(&self, other: &Self) -> bool {
        (&self.form, &self.path) == (&other.form, &other.path)
    }
}

#[derive(Default)]
pub struct Limits {
    /// Each with its margin.
    limits: Vec<(Limit, i128)>,
    /// The forms whose limits are likely to lie inside the row.
    borders: Vec<Linear>,
    /// What leads to the code at hand.
    pub path: Path,
}

impl Limits {
    /// Assumes that `form`, with no wrapping, is in `least..=greatest`.
    pub fn within(&mut self, form: &Linear, least: i128, greatest: i128) {
        self.add(form, false, None, &[], least.max(-MAX_VALUE));
        self.add(form, true, None, &[], greatest.min(MAX_VALUE));
    }

    /// Assumes that the `scalar` whose form is `form` does not wrap, and is on one `side` of the invariant `fixed`. That
    /// is likely to cut the row.
    pub fn border(&mut self, form: &Linear, scalar: Scalar, side: Ordering, strictly: bool, fixed: Value) {
        self.borders.push(without_constant(form).0);
        self.beside(form, scalar, (side, strictly, fixed), &[]);
    }

    /// The same for a check, which should hold for all of each row that gets to it.
    pub fn checked(&mut self, form: &Linear, scalar: Scalar, side: Ordering, strictly: bool, fixed: Value) {
        self.beside(form, scalar, (side, strictly, fixed), &self.path.clone());
    }

    fn beside(
        &mut self,
        form: &Linear,
        scalar: Scalar,
        (side, strictly, fixed): (Ordering, bool, Value),
        path: &[(Value, bool)],
    ) {
        let is_upper = side == Ordering::Less;
        let far_end = if is_upper { scalar.least() } else { scalar.greatest() };
        self.add(form, !is_upper, None, path, far_end.clamp(-MAX_VALUE, MAX_VALUE));
        self.add(form, is_upper, Some(fixed), path, if strictly { side as i128 } else { 0 });
    }

    fn add(&mut self, form: &Linear, is_upper: bool, fixed: Option<Value>, path: &[(Value, bool)], margin: i128) {
        let (form, moved) = without_constant(form);
        let (limit, margin) = (Limit { form, is_upper, fixed, path: path.into() }, margin - i128::from(moved));
        match self.limits.iter_mut().find(|(other, _)| *other == limit) {
            Some((_, tightest)) => *tightest = if is_upper { margin.min(*tightest) } else { margin.max(*tightest) },
            None => self.limits.push((limit, margin)),
        }
    }

    /// A function from the source's parameters and an end, to the part of the indices up to that end that is in range.
    pub fn function(&self, forms: &Forms) -> Function {
        let mut builder = Builder::new(forms.source.name);
        let params = builder.parameters_like(forms.source);
        let row = [params[forms.index], builder.parameter(Scalar::U64)];
        let mut solver = Solver { builder, forms, params };
        let is_tested =
            |(limit, _): &&(Limit, i128)| !limit.form.terms.is_empty() && !self.borders.contains(&limit.form);
        let (tested, solved): (Vec<_>, Vec<_>) = self.limits.iter().partition(is_tested);
        let range = solver.solve(&solved, row);
        let mut fails = solver.builder.constant(Scalar::Bool, 0);
        for (position, (limit, _)) in tested.iter().enumerate() {
            if tested[..position].iter().all(|(earlier, _)| !earlier.is_like(limit)) {
                let this_fails = solver.fails(limit, &tested, range);
                fails = solver.builder.binary(Or, fails, this_fails);
            }
        }
        let label = solver.builder.open_if(fails);
        solver.builder.effect(Op::Cold, &[]);
        let smaller = solver.solve(&tested, range);
        solver.builder.break_to(label, &smaller);
        solver.builder.open_else();
        solver.builder.break_to(label, &range);
        let range = solver.builder.close().expect("a range");
        solver.builder.break_to(Label::FUNCTION, &range);
        solver.builder.finish(vec![Scalar::U64.into(); 2])
    }
}

/// A small constant moves to the other side of a limit, so that neighbouring indices share that.
fn without_constant(form: &Linear) -> (Linear, i64) {
    let moved = if form.constant.unsigned_abs() < 1 << 32 { form.constant } else { 0 };
    (Linear { constant: form.constant - moved, ..form.clone() }, moved)
}

struct Solver<'a> {
    builder: Builder,
    forms: &'a Forms<'a>,
    params: Values,
}

impl Solver<'_> {
    /// The part of `start..end` that keeps to `limits`.
    fn solve(&mut self, limits: &[&(Limit, i128)], [start, end]: [Value; 2]) -> [Value; 2] {
        let (mut first, mut last) = (self.builder.int(Scalar::I64, 0), self.builder.int(Scalar::I64, MAX_INDEX));
        for (limit @ Limit { form, is_upper, .. }, margin) in limits {
            let (offset, bound) = (self.offset(form), self.bound(limit, *margin));
            let applies = self.applies(limit);
            let builder = &mut self.builder;
            let offset = clamp(builder, offset, -4 * MAX_VALUE, 4 * MAX_VALUE);
            // With the signs chosen so, `|scale| * index` or its negative is at most `room`.
            let room = if *is_upper { builder.binary(Sub, bound, offset) } else { builder.binary(Sub, offset, bound) };
            let ample = builder.int(Scalar::I64, MAX_VALUE);
            let room = builder.select(applies, room, ample);
            if form.scale == 0 {
                let (fails, none) = (builder.compare_int(CompareOp::Lt, room, 0), builder.int(Scalar::I64, -1));
                last = builder.select(fails, none, last);
                continue;
            }
            let steps = divide_rounding_down(builder, room, form.scale.abs());
            if *is_upper == (form.scale > 0) {
                last = builder.binary(Min, last, steps);
            } else {
                let steps = builder.unary(UnaryOp::Neg, steps);
                first = builder.binary(Max, first, steps);
            }
        }
        let builder = &mut self.builder;
        let past = builder.binary_int(Add, last, 1);
        let past = builder.binary(Max, past, first);
        let [first, past] = [first, past].map(|limit| builder.cast(limit, Scalar::U64));
        let (low, high) = (builder.binary(Max, first, start), builder.binary(Min, past, end));
        let low = builder.binary(Min, low, end);
        [low, builder.binary(Max, high, low)]
    }

    /// Whether some of a solved range is outside one of the limits like `one`, of which there are some on each side.
    fn fails(&mut self, one: &Limit, limits: &[&(Limit, i128)], range: [Value; 2]) -> Value {
        let [least, greatest] = [(false, Max), (true, Min)].map(|(is_upper, tighter)| {
            let side = limits.iter().filter(|(limit, _)| limit.is_like(one) && limit.is_upper == is_upper);
            let bounds: Values = side.map(|(limit, margin)| self.bound(limit, *margin)).collect();
            bounds.into_iter().reduce(|a, b| self.builder.binary(tighter, a, b)).expect("a limit on each side")
        });
        let (form, applies) = (&one.form, self.applies(one));
        let (offset, builder) = (self.offset(form), &mut self.builder);
        let [first, end] = range.map(|index| builder.cast(index, Scalar::I64));
        let last = builder.binary_int(Sub, end, 1);
        let ends = if form.scale < 0 { [last, first] } else { [first, last] };
        let [lowest, highest] = ends.map(|index| builder.binary_int(Mul, index, form.scale));
        let (least, greatest) = (builder.binary(Sub, least, lowest), builder.binary(Sub, greatest, highest));
        let count = builder.binary(Sub, greatest, least);
        let count = builder.binary_int(Add, count, 1);
        let (count, above) = (builder.binary_int(Max, count, 0), builder.binary(Sub, offset, least));
        let [count, above] = [count, above].map(|value| builder.cast(value, Scalar::U64));
        let is_outside = builder.compare(CompareOp::Le, count, above);
        builder.binary(And, applies, is_outside)
    }

    fn applies(&mut self, limit: &Limit) -> Value {
        limit.path.iter().fold(self.builder.constant(Scalar::Bool, 1), |all, &(condition, outcome)| {
            let holds = self.forms.invariant(&mut self.builder, condition, &self.params);
            let is_taken = if outcome { holds } else { self.builder.unary(UnaryOp::Not, holds) };
            self.builder.binary(And, all, is_taken)
        })
    }

    /// What `form` is for index 0.
    fn offset(&mut self, form: &Linear) -> Value {
        let offset = self.forms.evaluate(&mut self.builder, &Linear { scale: 0, ..form.clone() }, &self.params);
        self.builder.cast(offset, Scalar::I64)
    }

    fn bound(&mut self, limit: &Limit, margin: i128) -> Value {
        let Some(fixed) = limit.fixed else { return self.builder.int(Scalar::I64, margin) };
        let fixed = self.forms.invariant(&mut self.builder, fixed, &self.params);
        let (least, greatest) = if limit.is_upper { (-2 * MAX_VALUE, MAX_VALUE) } else { (-MAX_VALUE, 2 * MAX_VALUE) };
        let fixed = clamp(&mut self.builder, fixed, least, greatest);
        self.builder.binary_int(Add, fixed, margin)
    }
}

/// The nearest `I64` in `least..=greatest` to any integer.
fn clamp(builder: &mut Builder, value: Value, least: i128, greatest: i128) -> Value {
    let scalar = builder.ty(value).scalar;
    let raised = builder.binary_int(Max, value, least.max(scalar.least()));
    let clamped = builder.binary_int(Min, raised, greatest.min(scalar.greatest()));
    builder.cast(clamped, Scalar::I64)
}

fn divide_rounding_down(builder: &mut Builder, value: Value, divisor: i64) -> Value {
    if divisor.count_ones() == 1 {
        return builder.binary_int(Shr, value, divisor.ilog2());
    }
    // A negative number's complement is positive, and rounding that towards zero rounds the number down.
    let sign = builder.binary_int(Shr, value, 63);
    let positive = builder.binary(Xor, value, sign);
    let quotient = builder.binary_int(Div, positive, divisor);
    builder.binary(Xor, quotient, sign)
}
