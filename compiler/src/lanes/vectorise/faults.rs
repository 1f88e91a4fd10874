//! Checks, and reporting the lane that failed one. A fault ends the whole call, so it strands no other lane.

use super::*;
use crate::lanes::{abi, remarks};
use BinaryOp::*;

impl Vectoriser<'_, '_> {
    pub(super) fn assert(&mut self, fault: Fault, condition: Value, arguments: &[Value]) {
        if let Some((Op::Compare(CompareOp::Lt), &[index, limit])) = self.source.definition(condition)
            && let (Part::Affine(first, step @ 1..=0xffff), Some(limit)) =
                (self.part(index), self.part(limit).as_uniform())
            && self.ty(first).scalar == Scalar::U64
        {
            return self.assert_below(fault, first, step, limit, arguments);
        }
        let (mask, condition) = (self.mask.clone(), self.part(condition));
        let (holds, failing) = match condition.as_uniform() {
            Some(holds) => (holds, mask),
            None => {
                let failing = self.restrict(&mask, &condition, false);
                (self.is_empty(&failing), Some(failing))
            }
        };
        self.remark_on_check(fault, holds);
        self.unless(holds, |this| {
            let bits = this.bits(&failing);
            let lane = this.builder().unary(UnaryOp::TrailingZeros, bits);
            this.report(fault, lane, arguments);
        });
    }

    /// Rising indices are all in bounds if the last is, and none has wrapped. That takes no vector at all.
    fn assert_below(&mut self, fault: Fault, first: Value, step: i64, limit: Value, arguments: &[Value]) {
        let bits = self.bits(&self.mask.clone());
        let builder = self.builder();
        let spare_lanes = builder.unary(UnaryOp::LeadingZeros, bits);
        let last_lane = builder.binary_int(Xor, spare_lanes, 63);
        let span = builder.binary_int(Mul, last_lane, step);
        let first_limit = builder.binary(SaturatingSub, limit, span);
        let all_hold = builder.compare(CompareOp::Lt, first, first_limit);
        self.remark_on_check(fault, all_hold);
        self.unless(all_hold, |this| {
            this.each_lane(|this, lane| {
                let index = this.affine_lane(first, step, lane);
                let holds = this.builder().compare(CompareOp::Lt, index, limit);
                this.unless(holds, |this| this.report(fault, lane, arguments));
            });
        });
    }

    fn remark_on_check(&mut self, fault: Fault, holds: Value) {
        if self.builder().known(holds) != Some(1) {
            self.remark(Kind::Check, remarks::message_of(&self.output.module.faults[fault]));
        }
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
