//! Finds the part of a row in which no index is clamped or out of bounds, and an iteration that runs only there.
//!
//! Along a row, most such values are linear in the last index. Assuming the outcome of a comparison of one limits that
//! index from one side. The limits are computed at launch, so a wrong guess costs time and never correctness.

use super::{Copier, counters::Counter, limits::Limits, linear::*, rewrite};
use crate::ir::*;
use cranelift_entity::EntitySet;
use std::cmp::Ordering::{self, Greater, Less};

/// A constant up to this size that an index is compared with is taken for a border that the row starts at.
const NEAR: i128 = 64;

pub struct Interior {
    /// Takes the parameters of a row's first iteration and then the row's end, and gives `start, end` of its interior.
    pub limits: Function,
    /// Does what the original does for an index within those limits.
    pub iteration: Function,
    /// Whether iterations outside the limits are to be expected.
    pub has_borders: bool,
}

/// `index` is the position of the last index among `source`'s parameters.
pub fn find_interior(source: &Function, index: usize) -> Interior {
    let (forms, limits, asserted) = (Forms::new(source, index), Limits::default(), EntitySet::new());
    let mut finder =
        Finder { forms, limits, asserted, has_borders: false, branches: 0, tests: Vec::new(), ends: Vec::new() };
    source.walk(&source.body.insts, &mut |_, data| {
        if let Op::Assert(_) = data.op {
            finder.asserted.insert(data.operands[0]);
        }
    });
    let iteration = rewrite(source, |copier, builder, data, operands| finder.inst(copier, builder, data, operands));
    Interior { limits: finder.limits.function(&finder.forms), iteration, has_borders: finder.has_borders }
}

struct Finder<'a> {
    forms: Forms<'a>,
    limits: Limits,
    /// The conditions of `Assert`s.
    asserted: EntitySet<Value>,
    has_borders: bool,
    /// How many `If`s whose outcome changes along the row lie around the instruction.
    branches: u32,
    /// The counters that are within their bounds once past a test, with those.
    tests: Vec<(Inst, Value, [Linear; 2])>,
    /// The forms of the values that each counter goes between.
    ends: Vec<(Value, Linear)>,
}

impl<'a> Finder<'a> {
    fn inst(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
    ) -> Option<Values> {
        if let Op::If(_) = data.op {
            let (condition, is_known) = (data.operands[0], builder.known(operands[0]).is_some());
            let is_open = u32::from(!is_known && !self.forms.is_invariant(condition));
            self.branches += is_open;
            let results = copier.construct(builder, data, operands, |copier, builder, region, params| {
                let (outer, is_first) = (self.limits.path.clone(), std::ptr::eq(region, &data.regions[0]));
                self.limits.path.extend((!is_known && is_open == 0).then_some((condition, is_first)));
                copier.region(builder, region, params, &mut |c, b, data, operands| self.inst(c, b, data, operands));
                self.limits.path = outer;
            });
            self.branches -= is_open;
            if let Some((_, counter, bounds)) = self.tests.pop_if(|(test, ..)| *test == copier.current()) {
                self.forms.count(counter, bounds);
            }
            return Some(results);
        }
        if let Op::Loop(_) = data.op {
            self.enter_loop(copier, builder, data);
            return None;
        }
        let &[result] = &data.results[..] else { return None };
        if self.forms.derive(data) || copier.source.ty(result).is_vector() {
            return None;
        }
        let replacement = match (&data.op, &data.operands[..]) {
            (Op::Select, &[_, yes, no]) => {
                self.forms.copy([no, yes][builder.known(operands[0])? as usize], result);
                return None;
            }
            (&Op::Compare(op), &[a, b]) => {
                let holds = self.compare(op, a, b, result)?;
                self.forms.assume(result, holds);
                builder.constant(Scalar::Bool, holds.into())
            }
            (&Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max)), &[a, b]) => {
                let chosen = self.extreme(op, a, b)?;
                self.forms.copy(chosen, result);
                copier.values(&[chosen])[0]
            }
            (Op::Binary(BinaryOp::SaturatingSub), &[a, b]) if !copier.source.ty(a).scalar.is_signed() => {
                let form = self.forms.moving(a).filter(|_| self.forms.is_invariant(b))?;
                self.assume(&form, a, Greater, false, b);
                self.forms.subtract(a, b, result);
                builder.binary(BinaryOp::Sub, operands[0], operands[1])
            }
            (Op::Cast, &[a]) => self.cast(builder, a, operands[0], result, copier)?,
            (Op::Binary(BinaryOp::Rem), &[a, b]) if let Some(turns) = self.wrap_round(a, b, result) => {
                let whole = builder.binary_int(BinaryOp::Mul, operands[1], turns);
                builder.binary(BinaryOp::Sub, operands[0], whole)
            }
            (&Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem)), &[a, b])
                if builder.ty(operands[0]).scalar == Scalar::U64 =>
            {
                let form =
                    self.forms.moving(a).filter(|form| self.forms.is_invariant(b) && !self.forms.has_counter(form))?;
                self.limits.within(&form, 0, i32::MAX.into());
                // Any larger divisor gives what this one does.
                let divisor = builder.binary_int(BinaryOp::Min, operands[1], 1u32 << 31);
                let [a, b] = [operands[0], divisor].map(|operand| builder.cast(operand, Scalar::U32));
                let narrow = builder.binary(op, a, b);
                builder.cast(narrow, Scalar::U64)
            }
            _ => return None,
        };
        Some([replacement].into_iter().collect())
    }

    /// Makes a counter a term if it goes between invariants, as over a window whose radius is known at launch.
    fn enter_loop(&mut self, copier: &Copier, builder: &mut Builder, data: &InstData) -> Option<()> {
        let source = self.forms.source;
        let counter = Counter::of(source, data)?;
        let mut bounds = [Linear::default(), Linear::default()];
        for (end, (value, constant)) in counter.bounds.into_iter().enumerate() {
            let form = self
                .forms
                .get(value)
                .filter(|form| form.scale == 0)?
                .plus(1, &Linear { constant, ..Linear::default() });
            bounds[end] = self.forms.extremes(&form)?[end].clone();
            self.ends.push((counter.param, self.forms.get(value)?));
        }
        match counter.test {
            Some(test) => self.tests.push((test, counter.param, bounds)),
            None => {
                let values = counter.bounds.map(|(value, _)| copier.values(&[value])[0]);
                let has_rounds = counter.has_rounds(builder, values);
                builder.known(has_rounds).filter(|&holds| holds == 1)?;
                self.forms.count(counter.param, bounds);
            }
        }
        Some(())
    }

    /// Of `a` and `b`, the one that moves along the row, its form, and the one that does not.
    fn sides(&self, a: Value, b: Value) -> Option<(Value, Linear, Value)> {
        let (moving, fixed) = if self.forms.is_invariant(b) { (a, b) } else { (b, a) };
        Some((moving, self.forms.moving(moving).filter(|_| self.forms.is_invariant(fixed))?, fixed))
    }

    /// The side of `fixed` that a value stays on once the row has started, if `fixed` looks like where it starts.
    fn past_start(&self, form: &Linear, fixed: Value) -> Option<Ordering> {
        self.forms.source.int_constant(fixed).filter(|constant| constant.abs() <= NEAR).map(|_| form.scale.cmp(&0))
    }

    fn compare(&mut self, op: CompareOp, a: Value, b: Value, result: Value) -> Option<bool> {
        let (moving, form, fixed) = self.sides(a, b)?;
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        let is_check = self.asserted.contains(result);
        let order_if_true = if moving == a { Less } else { Greater };
        let side = match self.past_start(&form, fixed) {
            // Under a branch, a check may fail for indices that never get to it.
            _ if is_check && self.forms.has_counter(&form) => return None,
            _ if is_check && !is_equality => (self.branches == 0).then_some(order_if_true)?,
            Some(side) => side,
            // `x < r` is as likely to test for the first border as for the last.
            None if !is_equality && form.is_column() && self.forms.source.definition(fixed).is_none() => return None,
            None => 0.cmp(&form.scale),
        };
        let holds = if is_equality { op == CompareOp::Ne } else { side == order_if_true };
        let strictly = is_equality || holds == (op == CompareOp::Lt);
        if is_check {
            let scalar = self.forms.source.ty(moving).scalar;
            self.limits.checked(&form, scalar, side, strictly, fixed);
        } else {
            self.assume(&form, moving, side, strictly, fixed);
        }
        Some(holds)
    }

    /// Which operand a `Min` or `Max` gives.
    fn extreme(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (moving, form, fixed) = self.sides(a, b)?;
        let winning = if op == BinaryOp::Min { Less } else { Greater };
        let side = self.past_start(&form, fixed).unwrap_or(winning);
        self.assume(&form, moving, side, false, fixed);
        Some(if side == winning { moving } else { fixed })
    }

    /// How often `length` goes into `value`, if that is a neighbour on a ring, such as `(x + width - 1) % width`.
    fn wrap_round(&mut self, value: Value, length: Value, result: Value) -> Option<i64> {
        let is_variable = self.forms.is_invariant(length) && self.forms.source.constant(length).is_none();
        let (form, ring) = (self.forms.moving(value).filter(|_| is_variable)?, self.forms.get(length)?);
        let is_near = |rest: &Linear| {
            let is_column = Linear { constant: 0, ..rest.clone() }.is_column();
            rest.scale == 1 && i128::from(rest.constant).abs() <= NEAR && (is_column || self.forms.has_counter(rest))
        };
        let (turns, rest) =
            [1, 0].into_iter().map(|turns| (turns, form.clone().plus(-turns, &ring))).find(|(turns, rest)| {
                is_near(rest) && if *turns == 0 { !rest.is_bare() } else { rest.terms.len() < form.terms.len() }
            })?;
        self.assume(&rest, value, Less, true, length);
        for extreme in self.extremes(&rest).into_iter().chain(self.extremes(&form)) {
            self.limits.within(&extreme, 0, self.forms.source.ty(value).scalar.greatest());
        }
        self.forms.set(result, rest);
        Some(turns)
    }

    fn assume(&mut self, form: &Linear, value: Value, side: Ordering, strictly: bool, fixed: Value) {
        self.has_borders = true;
        let scalar = self.forms.source.ty(value).scalar;
        for extreme in self.extremes(form) {
            self.limits.border(&extreme, scalar, side, strictly, fixed);
        }
    }

    /// The least and the greatest of `form`. It assumes that the ends of its counters are small, and have not wrapped.
    fn extremes(&mut self, form: &Linear) -> [Linear; 2] {
        let is_term = |counter: Value| form.terms.iter().any(|&(term, _)| term == counter);
        for (counter, end) in self.ends.clone().into_iter().filter(|&(counter, _)| is_term(counter)) {
            let scalar = self.forms.source.ty(counter).scalar;
            for extreme in self.extremes(&end) {
                self.limits.within(
                    &extreme,
                    scalar.least().max(i32::MIN.into()),
                    scalar.greatest().min(i32::MAX.into()),
                );
            }
        }
        self.forms.extremes(form).expect("small factors")
    }

    /// A narrow index that does not wrap stays linear when widened, and a wide one that fits becomes a float faster.
    fn cast(&mut self, builder: &mut Builder, old: Value, new: Value, result: Value, copier: &Copier) -> Option<Value> {
        let form = self.forms.moving(old).filter(|form| !self.forms.has_counter(form))?;
        let (from, to) = (builder.ty(new).scalar, copier.source.ty(result).scalar);
        if to.is_int() {
            self.limits.within(&form, from.least(), from.greatest());
            self.forms.copy(old, result);
            let wide = self.forms.evaluate(builder, &form, &copier.values(&copier.source.body.params));
            return Some(builder.cast(wide, to));
        }
        (from.bytes() == 8).then(|| {
            self.limits.within(&form, from.least().max(i32::MIN.into()), i32::MAX.into());
            let narrow = builder.cast(new, Scalar::I32);
            builder.cast(narrow, to)
        })
    }
}
