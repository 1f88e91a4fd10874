//! Algebra on pure operations. Every rule is exact, for NaN and signed zero too.

use super::*;
use BinaryOp::*;

impl Builder {
    /// What `value` is here, given the branches that were taken.
    pub(super) fn refine(&mut self, value: Value) -> Value {
        if let Some(holds) = self.facts[value].filter(|_| self.ty(value) == Scalar::Bool.into()) {
            return self.constant(Scalar::Bool, holds.into());
        }
        match self.function.definition(value) {
            Some((Op::Select, &[condition, yes, no])) if let Some(holds) = self.facts[condition] => {
                self.refine(if holds { yes } else { no })
            }
            _ => value,
        }
    }

    pub(super) fn refined(&mut self, values: &[Value]) -> Values {
        let mut values = Values::from_slice(values);
        values.iter_mut().for_each(|value| *value = self.refine(*value));
        values
    }

    pub(super) fn is_undefined(&self, value: Value) -> bool {
        matches!(self.function.definition(value), Some((Op::Undefined, _)))
    }

    /// A simpler value that equals the operation's result, if there is one.
    pub(super) fn fold(&mut self, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
        if op.is_lanewise()
            && operands.iter().all(|&operand| self.function.constant(operand).is_some())
            && let from = self.ty(operands[operands.len() - 1])
            && from.lanes == ty.lanes
        {
            let bits: SmallVec<[u64; 3]> =
                operands.iter().filter_map(|&operand| self.function.constant(operand)).collect();
            return Some(self.constant(ty, op.apply(from.scalar, ty.scalar, &bits)));
        }
        let simpler = match (op, operands) {
            (&Op::Unary(op), &[a]) => self.fold_unary(op, a),
            (&Op::Binary(op), &[a, b]) => self.fold_binary(op, a, b),
            (&Op::Compare(op), &[a, b]) => self.fold_compare(op, a, b),
            (Op::Select, &[condition, yes, no]) => self.fold_select(condition, yes, no),
            (Op::Cast | Op::Bitcast | Op::Splat | Op::Pack | Op::Extract(_), &[a]) if self.ty(a) == ty => Some(a),
            (Op::Bitcast, &[a]) => self.operand_of(&Op::Bitcast, a).map(|inner| self.bitcast(inner, ty.scalar)),
            (Op::Splat, &[a]) => self.function.constant(a).map(|bits| self.constant(ty, bits)),
            (Op::Register(RegisterOp::MaskBits), &[mask]) => {
                let all = u64::MAX >> (64 - self.ty(mask).lanes);
                self.function.constant(mask).map(|on| self.constant(ty, on * all))
            }
            (Op::Pack, _) => self.fold_pack(operands, ty),
            (&Op::Extract(lane), &[vector]) => self.fold_extract(vector, lane),
            _ => None,
        };
        if self.keeps_operations { simpler } else { simpler.or_else(|| self.trade(op, operands, ty)) }
    }

    fn operand_of(&self, op: &Op, value: Value) -> Option<Value> {
        self.function.definition(value).filter(|(defining, _)| *defining == op).map(|(_, operands)| operands[0])
    }

    fn fold_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let scalar = self.ty(a).scalar;
        match op {
            UnaryOp::Neg | UnaryOp::Not => self.operand_of(&Op::Unary(op), a),
            UnaryOp::Abs if scalar.is_int() && !scalar.is_signed() => Some(a),
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        // Constants go second. Otherwise the older value goes first, so that `a + b` is shared with `b + a`.
        let rank = |value| (self.function.constant(value).is_some(), value);
        if op.commutes() && rank(a) > rank(b) {
            return Some(self.binary(op, b, a));
        }
        if ty.scalar.is_float() {
            let is_one = self.function.constant(b) == Some(ty.scalar.round(1.0));
            return (is_one && matches!(op, Mul | Div)).then_some(a);
        }
        let (ones, least, greatest) = (ty.scalar.to_int(ty.scalar.ones()), ty.scalar.least(), ty.scalar.greatest());
        match (op, self.function.int_constant(b)) {
            (Add | Sub | Or | Xor | Shl | Shr | SaturatingAdd | SaturatingSub, Some(0)) | (Mul | Div, Some(1)) => {
                Some(a)
            }
            (Mul | MulHigh | And, Some(0)) => Some(b),
            (And | Or, Some(c)) if c == ones => Some(if op == And { a } else { b }),
            (Min | Max, Some(c)) if c == least => Some(if op == Max { a } else { b }),
            (Min | Max, Some(c)) if c == greatest => Some(if op == Min { a } else { b }),
            (Rem, Some(1)) => Some(self.int(ty, 0)),
            (And | Or | Min | Max, _) if a == b => Some(a),
            (Sub | Xor, _) if a == b => Some(self.int(ty, 0)),
            _ => None,
        }
    }

    fn fold_compare(&mut self, op: CompareOp, a: Value, b: Value) -> Option<Value> {
        use CompareOp::*;
        let (scalar, ty) = (self.ty(a).scalar, self.ty(a).with(Scalar::Bool));
        let (left, right) = (self.function.constant(a), self.function.constant(b));
        if matches!(op, Eq | Ne) && left.is_some() {
            return Some(self.compare(op, b, a));
        }
        // An enum's tag is often a choice between constants.
        if let Some((Op::Select, &[condition, yes, no])) = self.function.definition(a)
            && !self.keeps_operations
            && [yes, no, b].iter().all(|&value| self.function.constant(value).is_some())
        {
            let (yes, no) = (self.compare(op, yes, b), self.compare(op, no, b));
            return Some(self.select(condition, yes, no));
        }
        if scalar.is_float() {
            return None;
        }
        let (least, greatest) = (Some(scalar.wrap(scalar.least())), Some(scalar.wrap(scalar.greatest())));
        let (negated, x, y) = op.negated(a, b);
        let negated = Op::Compare(negated);
        let holds = match op {
            _ if a == b => matches!(op, Eq | Le),
            Lt if right == least || left == greatest => false,
            Le if left == least || right == greatest => true,
            _ => !self.facts[self.lookup(fingerprint(&negated, &[x, y], ty), &negated, &[x, y], ty)?]?,
        };
        Some(self.constant(ty, holds.into()))
    }

    fn fold_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        match self.function.constant(condition) {
            Some(holds) => Some(if holds == 1 { yes } else { no }),
            None if yes == no || self.is_undefined(no) => Some(yes),
            None if self.is_undefined(yes) => Some(no),
            None => self.operand_of(&Op::Unary(UnaryOp::Not), condition).map(|opposite| self.select(opposite, no, yes)),
        }
    }

    fn fold_pack(&mut self, scalars: &[Value], ty: Type) -> Option<Value> {
        if scalars.iter().all(|&scalar| scalar == scalars[0]) {
            return Some(self.splat(scalars[0], ty.lanes));
        }
        let whole = self.operand_of(&Op::Extract(0), scalars[0]).filter(|&whole| self.ty(whole) == ty)?;
        (0..)
            .zip(scalars)
            .all(|(lane, &scalar)| self.operand_of(&Op::Extract(lane), scalar) == Some(whole))
            .then_some(whole)
    }

    fn fold_extract(&mut self, vector: Value, lane: u8) -> Option<Value> {
        let scalar = self.ty(vector).scalar;
        match self.function.definition(vector)? {
            (op @ (Op::Const(_) | Op::Undefined), _) => Some(self.pure(op.clone(), Values::new(), scalar.into())),
            (Op::Splat, operands) => Some(operands[0]),
            (Op::Pack, operands) => Some(operands[usize::from(lane)]),
            _ => None,
        }
    }

    /// Rules that bring in operations of other kinds or types.
    fn trade(&mut self, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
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
