//! Solves assumptions about linear values for the range of the index in which they all hold.
//!
//! The arithmetic is `I64`. Each input is first clamped, so that nothing overflows and a clamped one leaves no range.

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
}

#[derive(Default)]
pub struct Limits(Vec<(Limit, i128)>);

impl Limits {
    /// Assumes that `form`, with no wrapping, is in `least..=greatest`.
    pub fn within(&mut self, form: &Linear, least: i128, greatest: i128) {
        self.add(form, false, None, least.max(-MAX_VALUE));
        self.add(form, true, None, greatest.min(MAX_VALUE));
    }

    /// Assumes that the `scalar` whose form is `form` does not wrap, and is on one `side` of the invariant `fixed`.
    pub fn beside(&mut self, form: &Linear, scalar: Scalar, side: Ordering, strictly: bool, fixed: Value) {
        let is_upper = side == Ordering::Less;
        let far_end = if is_upper { scalar.least() } else { scalar.greatest() };
        self.add(form, !is_upper, None, far_end.clamp(-MAX_VALUE, MAX_VALUE));
        self.add(form, is_upper, Some(fixed), if strictly { side as i128 } else { 0 });
    }

    fn add(&mut self, form: &Linear, is_upper: bool, fixed: Option<Value>, margin: i128) {
        // A small constant moves to the other side, so that neighbouring indices share one limit.
        let moved = if form.constant.unsigned_abs() < 1 << 32 { form.constant } else { 0 };
        let limit = Limit { form: Linear { constant: form.constant - moved, ..form.clone() }, is_upper, fixed };
        let margin = margin - i128::from(moved);
        match self.0.iter_mut().find(|(other, _)| *other == limit) {
            Some((_, tightest)) => *tightest = if is_upper { margin.min(*tightest) } else { margin.max(*tightest) },
            None => self.0.push((limit, margin)),
        }
    }

    /// A function from the source's parameters to `start, end`.
    pub fn function(&self, forms: &Forms) -> Function {
        let mut builder = Builder::new(forms.source.name);
        let params: Values =
            forms.source.body.params.iter().map(|&param| builder.parameter(forms.source.ty(param))).collect();
        let (mut first, mut last) = (builder.int(Scalar::I64, 0), builder.int(Scalar::I64, MAX_INDEX));
        for (Limit { form, is_upper, fixed }, margin) in &self.0 {
            let offset = forms.evaluate(&mut builder, &Linear { scale: 0, ..form.clone() }, &params);
            let offset = builder.cast(offset, Scalar::I64);
            let offset = clamp(&mut builder, offset, -4 * MAX_VALUE, 4 * MAX_VALUE);
            let mut bound = builder.int(Scalar::I64, *margin);
            if let Some(fixed) = *fixed {
                let fixed = forms.invariant(&mut builder, fixed, &params);
                let (least, greatest) =
                    if *is_upper { (-2 * MAX_VALUE, MAX_VALUE) } else { (-MAX_VALUE, 2 * MAX_VALUE) };
                let fixed = clamp(&mut builder, fixed, least, greatest);
                bound = builder.binary(Add, bound, fixed);
            }
            // With the signs chosen so, `|scale| * index` or its negative is at most `room`.
            let room = if *is_upper { builder.binary(Sub, bound, offset) } else { builder.binary(Sub, offset, bound) };
            if form.scale == 0 {
                let (fails, none) = (builder.compare_int(CompareOp::Lt, room, 0), builder.int(Scalar::I64, -1));
                last = builder.select(fails, none, last);
                continue;
            }
            let steps = divide_rounding_down(&mut builder, room, form.scale.abs());
            if *is_upper == (form.scale > 0) {
                last = builder.binary(Min, last, steps);
            } else {
                let steps = builder.unary(UnaryOp::Neg, steps);
                first = builder.binary(Max, first, steps);
            }
        }
        let end = builder.binary_int(Add, last, 1);
        let end = builder.binary(Max, end, first);
        let results = [first, end].map(|limit| builder.cast(limit, Scalar::U64));
        builder.break_to(Label::FUNCTION, &results);
        builder.finish(vec![Scalar::U64.into(); 2])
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
