//! Rewrites each operation that the emitter lacks in terms of ones that it has, or as a last resort lane by lane.
//!
//! It needs the vectoriser's output without variables. It guarantees that an integer `Div` is scalar and cannot trap,
//! that a vector's shift amounts are in range, and that there is no `Rem`, no float `Min` or `Max`, and no scalar condition on a mask.

mod bits;
mod divide;
mod float;
mod int;

use super::{Emitter, Remarks, vectorise::Pointer};
use crate::explain::{Kind, Zone};
use crate::{ir::*, passes};

/// `scratch` is the offset of spare room in the frame. The source's vector arithmetic is in `zone`.
pub fn legalise(source: &Function, emitter: &dyn Emitter, scratch: i32, remarks: &mut Remarks, zone: Zone) -> Function {
    passes::rewrite(source, |copier, builder, data, operands| {
        builder.keep_operations();
        let frame = copier.values(&source.body.params)[0];
        let is_choice = data.op.is_lanewise() || data.op == Op::Register(RegisterOp::Truncate);
        let ty = is_choice.then(|| source.ty(data.results[0]))?;
        Some(
            [Legaliser { builder, emitter, frame, scratch, remarks, zone }.op(data.op.clone(), operands, ty)]
                .into_iter()
                .collect(),
        )
    })
}

struct Legaliser<'a> {
    builder: &'a mut Builder,
    emitter: &'a dyn Emitter,
    frame: Value,
    scratch: i32,
    remarks: &'a mut Remarks,
    zone: Zone,
}

impl Legaliser<'_> {
    fn op(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        use BinaryOp::*;
        let from = self.ty(operands[operands.len() - 1]);
        let is_native = self.emitter.has(&op, from, ty.scalar);
        let expanded = match (&op, operands) {
            _ if operands.iter().all(|&operand| self.builder.function().constant(operand).is_some())
                && op.is_lanewise()
                && from.lanes == ty.lanes =>
            {
                return self.builder.op(op, operands, ty);
            }
            (&Op::Binary(op @ (Min | Max)), &[a, b]) if ty.scalar.is_float() => Some(self.float_extreme(op, a, b)),
            (Op::Binary(Mul), &[a, b])
                if ty.scalar.is_float() && self.builder.known(b) == Some(ty.scalar.round(2.0)) =>
            {
                Some(self.binary(Add, a, a))
            }
            (&Op::Binary(op @ (Div | Rem)), &[a, b]) if ty.scalar.is_int() => self.divide(op, a, b),
            (Op::Binary(Mul), &[a, b])
                if ty.scalar.is_int() && self.builder.known(b).is_some_and(u64::is_power_of_two) =>
            {
                Some(self.shl(a, self.builder.known(b).map_or(0, u64::ilog2)))
            }
            (&Op::Binary(op @ (Shl | Shr)), &[a, b]) if ty.is_vector() => Some(self.shift(op, a, b, is_native)),
            (Op::Select, &[condition, yes, no]) if ty.is_vector() && ty.scalar == Scalar::Bool => {
                let condition =
                    if self.ty(condition) == ty { condition } else { self.builder.splat(condition, ty.lanes) };
                let otherwise = self.unary(UnaryOp::Not, condition);
                let (yes, no) = (self.binary(And, condition, yes), self.binary(And, otherwise, no));
                Some(self.binary(Or, yes, no))
            }
            (Op::Cast, &[mask]) if from.scalar == Scalar::Bool && ty.is_vector() => {
                let (one, zero) = (self.builder.int(ty, 1), self.builder.int(ty, 0));
                Some(self.select(mask, one, zero))
            }
            _ if is_native => return self.builder.op(op, operands, ty),
            _ if from.scalar.is_float() || ty.scalar.is_float() => self.expand_float(&op, operands, ty),
            _ => self.expand_int(&op, operands),
        };
        expanded.unwrap_or_else(|| self.lane_by_lane(&op, operands, ty))
    }

    fn lane_by_lane(&mut self, op: &Op, operands: &[Value], ty: Type) -> Value {
        assert!(ty.is_vector(), "the emitter lacks {op} of {ty}");
        self.remarks.add(self.builder, self.zone, Kind::ScalarOperation, format!("{op} {}", ty.scalar));
        let start = Pointer::new(self.builder, self.frame, self.scratch);
        let slot = |position: usize| start.plus(position as i32 * ty.bytes() as i32);
        operands.iter().enumerate().for_each(|(position, &operand)| slot(position).store(self.builder, operand));
        for offset in (0..ty.bytes() as i32).step_by(ty.scalar.bytes() as usize) {
            let lanes = operands.iter().enumerate().map(|(position, &operand)| {
                let scalar = self.ty(operand).scalar;
                slot(position).plus(offset).load(self.builder, scalar)
            });
            let lanes: Values = lanes.collect();
            let result = self.op(op.clone(), &lanes, ty.scalar.into());
            start.plus(offset).store(self.builder, result);
        }
        start.load(self.builder, ty)
    }

    /// The scalar that is in each lane of `value`, if that is known.
    fn same_in_all_lanes(&mut self, value: Value) -> Option<Value> {
        let scalar = self.ty(value).scalar;
        match self.builder.function().definition(value)? {
            (Op::Splat, operands) => Some(operands[0]),
            (&Op::Const(bits), _) => Some(self.builder.constant(scalar, bits)),
            _ => None,
        }
    }
}

/// The builder's shorthands, for operations that must be legal themselves.
impl Legaliser<'_> {
    fn ty(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.op(Op::Unary(op), &[a], self.ty(a))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), &[a, b], self.ty(a))
    }

    fn binary_int(&mut self, op: BinaryOp, a: Value, b: impl Into<i128>) -> Value {
        let b = self.builder.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    fn shl(&mut self, a: Value, amount: u32) -> Value {
        self.binary_int(BinaryOp::Shl, a, amount)
    }

    fn shr(&mut self, a: Value, amount: u32) -> Value {
        self.binary_int(BinaryOp::Shr, a, amount)
    }

    fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.op(Op::Compare(op), &[a, b], self.ty(a).with(Scalar::Bool))
    }

    fn compare_int(&mut self, op: CompareOp, a: Value, b: impl Into<i128>) -> Value {
        let b = self.builder.int(self.ty(a), b);
        self.compare(op, a, b)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Op::Select, &[condition, yes, no], self.ty(yes))
    }

    /// `yes` if `condition` holds, and else `no`.
    fn select_int(&mut self, condition: Value, yes: impl Into<i128>, no: Value) -> Value {
        let yes = self.builder.int(self.ty(no), yes);
        self.select(condition, yes, no)
    }

    fn cast(&mut self, a: Value, to: Scalar) -> Value {
        self.op(Op::Cast, &[a], self.ty(a).with(to))
    }

    fn bitcast(&mut self, a: Value, to: Scalar) -> Value {
        self.builder.bitcast(a, to)
    }
}
