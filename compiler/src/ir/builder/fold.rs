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

    pub(super) fn operand_of(&self, op: &Op, value: Value) -> Option<Value> {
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
            let is_zero = self.function.constant(b) == Some(0);
            return (is_one && matches!(op, Mul | Div) || is_zero && op == Sub).then_some(a);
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
            (Sub, _) => self.difference(a, b),
            (And | Or, _) => {
                let (stronger, weaker) = [(a, b), (b, a)].into_iter().find(|&(a, b)| self.implies(a, b))?;
                Some(if op == And { stronger } else { weaker })
            }
            _ => None,
        }
    }

    /// Whether these are `x < y` and `x <= y`, as the tests of an `Ordering` leave them.
    fn implies(&self, a: Value, b: Value) -> bool {
        let operands = |value, op| self.function.definition(value).filter(|(other, _)| **other == Op::Compare(op));
        operands(a, CompareOp::Lt).zip(operands(b, CompareOp::Le)).is_some_and(|(a, b)| a.1 == b.1)
    }

    /// `a - b`, if `a` is `b` and something more, as the end of a row or a chunk is.
    fn difference(&self, a: Value, b: Value) -> Option<Value> {
        let beside = |op, value, known| match self.function.definition(value)? {
            (inner, &[x, y]) if *inner == Op::Binary(op) => {
                [(x, y), (y, x)].into_iter().find(|pair| pair.0 == known).map(|pair| pair.1)
            }
            _ => None,
        };
        beside(Add, a, b).or_else(|| {
            let (Op::Binary(Mul), &[x, y]) = self.function.definition(b)? else { return None };
            let is_next = |(length, count)| {
                let more = beside(Mul, a, length).and_then(|next| beside(Add, next, count));
                more.is_some_and(|more| self.function.constant(more) == Some(1))
            };
            [(x, y), (y, x)].into_iter().find(|&pair| is_next(pair)).map(|(length, _)| length)
        })
    }

    /// Whether `value` is one of a few constants.
    fn is_choice(&self, value: Value, depth: u32) -> bool {
        match self.function.definition(value) {
            Some((Op::Select, &[_, yes, no])) => {
                depth > 0 && self.is_choice(yes, depth - 1) && self.is_choice(no, depth - 1)
            }
            definition => matches!(definition, Some((Op::Const(_), _))),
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
            && right.is_some()
            && self.is_choice(a, 2)
        {
            let (yes, no) = (self.compare(op, yes, b), self.compare(op, no, b));
            return Some(self.select(condition, yes, no));
        }
        if scalar.is_float() {
            return None;
        }
        // Machines test for a bit that is not zero.
        if let (Eq | Ne, Some((Op::Binary(And), &[_, mask]))) = (op, self.function.definition(a))
            && mask == b
            && right.is_some_and(u64::is_power_of_two)
        {
            return Some(self.compare_int(if op == Eq { Ne } else { Eq }, a, 0));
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
}
