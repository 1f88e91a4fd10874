//! Checks. A gang that fails one retreats if it can. Otherwise it reports the lane, and ends the whole call.

use super::*;
use crate::lanes::{abi, remarks};
use BinaryOp::*;

impl Vectoriser<'_, '_> {
    /// An `Assert` or an `Expect`.
    pub(super) fn check(&mut self, inst: Inst) {
        let InstData { op, operands, .. } = &self.source[inst];
        if self.is_guarded(inst) {
            return;
        }
        let fault = if let Op::Assert(fault) = *op { Some(fault) } else { None };
        let reported = fault.filter(|_| !self.may_retreat());
        let fail = |this: &mut Self, lane| match reported {
            Some(fault) => this.report(fault, lane, &operands[1..]),
            None => this.retreat(),
        };
        let is_proved = self.part(operands[0]).as_uniform().is_some_and(|holds| self.builder().known(holds) == Some(1));
        if let Some(fault) = fault.filter(|_| !is_proved) {
            self.remark(Kind::Check, remarks::message_of(&self.output.module.faults[fault]));
        }
        match self.source.definition(operands[0]) {
            Some((Op::Compare(CompareOp::Lt), &[index, limit]))
                if let (Part::Affine(first, step @ 1..=0xffff), Some(limit)) =
                    (self.part(index), self.part(limit).as_uniform())
                    && self.ty(first).scalar == Scalar::U64 =>
            {
                self.check_below(first, step, limit, reported.is_some(), fail)
            }
            _ => self.check_lanes(&self.part(operands[0]), fail),
        }
    }

    /// Whether `inst` is a check that has been made before the row.
    pub(super) fn is_guarded(&self, inst: Inst) -> bool {
        let guard = self.retreat.and_then(|(iteration, ..)| iteration.guard.as_ref());
        guard.is_some_and(|guard| guard.covered.contains(inst))
    }

    fn check_lanes(&mut self, condition: &Part, fail: impl Fn(&mut Self, Value)) {
        let holds = self.holds_in_all(condition);
        self.unless(holds, |this| {
            let failing = this.restrict(&this.mask.clone(), condition, false);
            let bits = this.bits(&Some(failing));
            let lane = this.builder().unary(UnaryOp::TrailingZeros, bits);
            fail(this, lane);
        });
    }

    /// Rising indices are all in bounds if the last is, and none has wrapped. That takes no vector at all. `fail` may
    /// not need to know the lane.
    fn check_below(
        &mut self,
        first: Value,
        step: i64,
        limit: Value,
        needs_lane: bool,
        fail: impl Fn(&mut Self, Value),
    ) {
        let last_lane = self.last_lane();
        let builder = self.builder();
        let span = builder.binary_int(Mul, last_lane, step);
        let first_limit = builder.binary(SaturatingSub, limit, span);
        let all_hold = builder.compare(CompareOp::Lt, first, first_limit);
        self.unless(all_hold, |this| {
            if !needs_lane && this.mask == this.first_lanes.clone().map(|(mask, _)| mask) {
                return fail(this, last_lane);
            }
            this.each_lane(|this, lane| {
                let index = this.affine_lane(first, step, lane);
                let holds = this.builder().compare(CompareOp::Lt, index, limit);
                this.unless(holds, |this| fail(this, lane));
            });
        });
    }

    /// The last lane that is on.
    fn last_lane(&mut self) -> Value {
        if let Some(&(_, count)) = self.first_lanes.as_ref().filter(|(first, _)| Some(first) == self.mask.as_ref()) {
            return self.builder().binary_int(Sub, count, 1);
        }
        let bits = self.bits(&self.mask.clone());
        let spare_lanes = self.builder().unary(UnaryOp::LeadingZeros, bits);
        self.builder().binary_int(Xor, spare_lanes, 63)
    }

    /// Whether the gang can retreat from the instruction at hand.
    fn may_retreat(&self) -> bool {
        self.retreat.is_some_and(|(iteration, ..)| iteration.retreat.is_open_at(self.ahead[0]))
    }

    /// Checks what the shapes have taken for granted of a lane-wise operation whose result is not varying.
    pub(super) fn expect_no_wrapping(&mut self, data: &InstData, operands: &[&Part]) {
        let size = |value| self.source.ty(value).bytes();
        let widens = data.op == Op::Cast && size(data.results[0]) > size(data.operands[0]);
        if !widens && !matches!(data.op, Op::Compare(CompareOp::Lt | CompareOp::Le)) {
            return;
        }
        for part in operands {
            let Part::Affine(first, step @ (..=-1 | 1..)) = **part else { continue };
            let (scalar, span) = (self.ty(first).scalar, i128::from(step) * i128::from(self.gang.lanes - 1));
            let limit = if step > 0 { scalar.greatest() } else { scalar.least() } - span;
            let limit = self.builder().int(scalar, limit);
            let (a, b) = if step > 0 { (first, limit) } else { (limit, first) };
            let holds = self.builder().compare(CompareOp::Le, a, b);
            self.unless(holds, Self::retreat);
        }
    }

    fn retreat(&mut self) {
        let (_, label, index) = self.retreat.expect("only a gang that can retreat guesses");
        self.builder().break_to(label, &[index]);
    }

    fn unless(&mut self, holds: Value, rarely: impl FnOnce(&mut Self)) {
        let label = self.builder().open_if(holds);
        self.builder().break_to(label, &[]);
        self.builder().open_else();
        self.builder().effect(Op::Cold, &[]);
        rarely(self);
        self.builder().break_to(label, &[]);
        self.builder().close();
    }

    fn report(&mut self, fault: Fault, lane: Value, arguments: &[Value]) {
        let mut words = Values::from_iter([self.builder().int(Scalar::U32, fault.as_u32())]);
        if let [outer @ .., last] = self.iteration {
            words.extend(outer.iter().copied().chain([self.affine_lane(*last, 1, lane)]));
        }
        words.extend(arguments.iter().map(|&argument| self.one_lane(argument, lane)));
        self.output.write_exchange(&words);
        self.output.leave(abi::FAULTED);
    }

    /// One lane of a scalar of the source.
    fn one_lane(&mut self, value: Value, lane: Value) -> Value {
        let scalar = self.source.ty(value).scalar;
        match (self.part(value), self.source.definition(value)) {
            (Part::Affine(first, step), _) => self.affine_lane(first, step, lane),
            // Asking for the cast's own registers would make the hot path compute them.
            (_, Some((Op::Cast, &[operand]))) => {
                let operand = self.one_lane(operand, lane);
                self.builder().cast(operand, scalar)
            }
            (Part::Varying(registers), _) => {
                let registers = self.storable(registers);
                let stored = self.ty(registers[0]).scalar;
                let value = self.spill(&registers, 0).element(lane, stored).load(self.builder(), stored);
                if scalar == Scalar::Bool {
                    self.builder().compare_int(CompareOp::Ne, value, 0)
                } else {
                    self.builder().cast(value, scalar)
                }
            }
        }
    }

    pub(super) fn affine_lane(&mut self, first: Value, step: i64, lane: Value) -> Value {
        if step == 0 {
            return first;
        }
        let builder = self.builder();
        let offset = builder.binary_int(Mul, lane, step);
        let offset = builder.cast(offset, builder.ty(first).scalar);
        builder.binary(Add, first, offset)
    }
}
