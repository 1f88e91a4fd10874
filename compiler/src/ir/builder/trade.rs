//! Exact rules that bring in operations of other kinds or types. They stop once a machine's have been chosen.

use super::*;
use BinaryOp::*;

impl Builder {
    pub(super) fn trade(&mut self, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
        match (op, operands) {
            (Op::Unary(UnaryOp::Not), &[a]) => match self.function.definition(a)? {
                (&Op::Compare(op), &[x, y]) if !self.ty(x).scalar.is_float() => {
                    let (op, x, y) = op.negated(x, y);
                    Some(self.compare(op, x, y))
                }
                _ => None,
            },
            (&Op::Binary(op), &[a, b]) if ty.scalar.is_float() => self.trade_float(op, a, b),
            (Op::Binary(Or), &[a, b])
                if let [Some(a), Some(b)] = [a, b].map(|value| self.operand_of(&Op::Unary(UnaryOp::Not), value)) =>
            {
                let both = self.binary(And, a, b);
                Some(self.unary(UnaryOp::Not, both))
            }
            (&Op::Binary(op @ (And | Or)), &[a, b])
                if ty == Scalar::Bool.into()
                    && let Some(regrouped) = self.regroup(op, a, b) =>
            {
                Some(regrouped)
            }
            (Op::Binary(Add), &[a, b]) if let Some(sum) = self.add_constant_last(a, b) => Some(sum),
            (&Op::Binary(op), &[a, b]) => self.trade_int(op, a, self.function.int_constant(b)?),
            (&Op::Compare(op), &[a, b]) if self.ty(a).scalar == Scalar::Bool => Some(self.compare_bools(op, a, b)),
            (Op::Select, &[condition, yes, no]) if ty.scalar == Scalar::Bool && self.ty(condition) == ty => {
                self.select_bools(condition, yes, no)
            }
            (Op::Cast, &[a]) => self.trade_cast(a, ty.scalar),
            (Op::Bitcast, &[a]) if ty.scalar.is_int() && self.ty(a) == ty.with(self.ty(a).scalar) => {
                self.ty(a).scalar.is_int().then(|| self.cast(a, ty.scalar))
            }
            _ => None,
        }
    }

    /// Brings the conditions of a chain that come from further out together, so that they can leave a loop as one.
    fn regroup(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (outer, inner, other) = [(a, b), (b, a)].into_iter().find_map(|(pair, other)| {
            let (_, &[x, y]) = self.function.definition(pair).filter(|(inner, _)| **inner == Op::Binary(op))? else {
                return None;
            };
            let [outer, inner] = if self.depth_of(x) < self.depth_of(y) { [x, y] } else { [y, x] };
            let leaves = self.placement(&[outer]) < self.placement(&[inner]);
            (leaves && self.placement(&[other]) <= self.placement(&[inner])).then_some((outer, inner, other))
        })?;
        let (joined, left) =
            if self.placement(&[other]) < self.placement(&[inner]) { (outer, inner) } else { (inner, outer) };
        let joined = self.binary(op, joined, other);
        Some(self.binary(op, joined, left))
    }

    /// Makes `row + (x + 1)` one more than `row + x`, so that neighbouring indices show as such.
    fn add_constant_last(&mut self, a: Value, b: Value) -> Option<Value> {
        let (near, constant, other) = [(a, b), (b, a)].into_iter().find_map(|(sum, other)| {
            let (Op::Binary(Add), &[near, constant]) = self.function.definition(sum)? else { return None };
            let stays = self.function.constant(other).is_none() && self.placement(&[other]) <= self.placement(&[near]);
            (stays && self.function.constant(constant).is_some()).then_some((near, constant, other))
        })?;
        let sum = self.binary(Add, near, other);
        Some(self.binary(Add, sum, constant))
    }

    fn trade_float(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, bits) = (self.ty(a), self.function.constant(b)?);
        let divisor = ty.scalar.to_float(bits);
        let is_power_of_two = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
        (op == Div && is_power_of_two).then(|| {
            let reciprocal = self.float(ty, 1.0 / divisor);
            self.binary(Mul, a, reciprocal)
        })
    }

    fn trade_int(&mut self, op: BinaryOp, a: Value, constant: i128) -> Option<Value> {
        let scalar = self.ty(a).scalar;
        let is_mask = !scalar.is_signed() && constant.count_ones() == 1;
        match (op, self.function.definition(a)) {
            (Sub, _) => Some(self.binary_int(Add, a, -constant)),
            (Div, _) if is_mask => Some(self.binary_int(Shr, a, constant.ilog2())),
            (Rem, _) if is_mask => Some(self.binary_int(And, a, constant - 1)),
            (Xor, _) if scalar.wrap(constant) == scalar.ones() => Some(self.unary(UnaryOp::Not, a)),
            (Add | Mul | And | Or | Xor | Min | Max, Some((&Op::Binary(inner), &[x, y]))) if inner == op => {
                let both = op.apply(scalar, self.function.constant(y)?, scalar.wrap(constant));
                Some(self.binary_int(op, x, both))
            }
            _ => None,
        }
    }

    /// Leaves back ends no comparison of `Bool`s to translate.
    fn compare_bools(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        let not_a = self.unary(UnaryOp::Not, a);
        match op {
            CompareOp::Eq => self.binary(Xor, not_a, b),
            CompareOp::Ne => self.binary(Xor, a, b),
            CompareOp::Lt => self.binary(And, not_a, b),
            CompareOp::Le => self.binary(Or, not_a, b),
        }
    }

    fn select_bools(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let (op, other, negated) = match (self.function.constant(yes), self.function.constant(no)) {
            (Some(1), _) => (Or, no, false),
            (Some(_), _) => (And, no, true),
            (_, Some(1)) => (Or, yes, true),
            (_, Some(_)) => (And, yes, false),
            _ => return None,
        };
        let condition = if negated { self.unary(UnaryOp::Not, condition) } else { condition };
        Some(self.binary(op, condition, other))
    }

    /// Two casts are one if the first loses nothing that the second keeps.
    fn trade_cast(&mut self, a: Value, to: Scalar) -> Option<Value> {
        let source = self.operand_of(&Op::Cast, a)?;
        let (from, middle) = (self.ty(source).scalar, self.ty(a).scalar);
        let is_lossless = middle.least() <= from.least() && from.greatest() <= middle.greatest();
        let is_cut_again = to.is_int() && to.bytes() <= middle.bytes();
        let is_castable = from.is_int() || (from == Scalar::Bool && to.is_int());
        (is_castable && middle.is_int() && (is_lossless || is_cut_again)).then(|| self.cast(source, to))
    }
}
