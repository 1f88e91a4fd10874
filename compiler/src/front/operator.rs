//! Operators and casts. On scalars and vectors they are release-build Rust's, and on anything else they are calls.

use super::call::Resolved;
use super::syntax::{At, CompoundAssign, Expr, Fact, Operator, UnaryOperator};
use super::value::{Place, Value};
use super::{Evaluator, Flow, Indexing, Witness};
use crate::ir::{self, BinaryOp, CompareOp, Scalar, UnaryOp};

impl Evaluator<'_> {
    /// The scalar or vector that `value` is, or refers to.
    pub(super) fn operand(&mut self, value: Value) -> Flow<ir::Value> {
        let (place, _) = self.referent(Place::Value(value))?;
        Ok(self.read_as_written(&place)?.leaf())
    }

    pub(super) fn unary(
        &mut self,
        at: &'static At,
        operator: UnaryOperator,
        fact: Fact,
        operand: &'static Expr,
    ) -> Flow<Value> {
        let (operand, callee) = (self.value(operand)?, self.callee_fact(fact)?);
        self.locate(at);
        let Resolved::Builtin = self.calls.resolve(callee) else { return self.call(callee, vec![operand]) };
        let (operand, op) =
            (self.operand(operand)?, if operator == UnaryOperator::Neg { UnaryOp::Neg } else { UnaryOp::Not });
        Ok(Value::Leaf(self.builder.unary(op, operand)))
    }

    pub(super) fn binary(
        &mut self,
        at: &'static At,
        operator: Operator,
        fact: Fact,
        operands: [&'static Expr; 2],
    ) -> Flow<Value> {
        let callee = self.callee_fact(fact)?;
        let is_builtin = matches!(self.calls.resolve(callee), Resolved::Builtin);
        if !is_builtin && operator.is_comparison() {
            let operands = [self.place(operands[0])?, self.place(operands[1])?];
            self.locate(at);
            return self.compare(operator, callee, operands).map(Value::Leaf);
        }
        let (left, right) = (self.value(operands[0])?, self.value(operands[1])?);
        self.locate(at);
        if is_builtin { self.builtin(operator, left, right) } else { self.call(callee, vec![left, right]) }
    }

    /// `base[index]`
    pub(super) fn subscript(&mut self, fact: Fact, base: Place, index: Value, is_mutable: bool) -> Flow<Place> {
        let callee = match self.calls.resolve(self.callee_fact(fact)?) {
            Resolved::Index(Indexing { shared, .. }) if !is_mutable => shared,
            Resolved::Index(Indexing { mutable: Some(mutable), .. }) => mutable,
            Resolved::Index(_) => {
                return self.refuse("this type's `IndexMut` needs `#[device]`, and no more bounds than its `Index`");
            }
            _ => return self.checked_index(&base, &index),
        };
        let base = self.borrow(base, is_mutable)?;
        let element = self.call(callee, vec![base, index])?;
        self.follow(&Place::Value(element))
    }

    /// Rust reborrows a `&mut` that is read from an element. The type that it is coerced to, which no syntax shows,
    /// then picks `index` or `index_mut`.
    pub(super) fn refuse_unasked_reborrow(&mut self, place: &'static Expr) -> Flow<()> {
        let advice = "a kernel cannot tell whether this reference comes from `index` or `index_mut`; \
                      write `&*` or `&mut *` before it";
        self.refuse_indexed(place, |indexing| !indexing.is_element_copy, advice)
    }

    /// A call borrows an `FnMut` mutably, and an `Fn` not.
    pub(super) fn refuse_element_call(&mut self, callee: &'static Expr) -> Flow<()> {
        let advice = "a kernel cannot tell whether this function comes from `index` or `index_mut`; \
                      borrow it first, as in `let f = &table[i];` or `let f = &mut table[i];`";
        self.refuse_indexed(callee, |_| true, advice)
    }

    /// Refuses `place` if it lies in an element of a user's type whose indexing `is_in_doubt`.
    fn refuse_indexed(&mut self, place: &'static Expr, is_in_doubt: fn(Indexing) -> bool, advice: &str) -> Flow<()> {
        if let Expr::Index(at, fact, ..) = place
            && let Resolved::Index(indexing) = self.calls.resolve(self.callee_fact(*fact)?)
            && is_in_doubt(indexing)
        {
            self.locate(at);
            return self.refuse(advice);
        }
        match place {
            Expr::Field(_, base, _)
            | Expr::Index(_, _, base, _)
            | Expr::Deref(_, base, _)
            | Expr::Coerce(_, base, _) => self.refuse_indexed(base, is_in_doubt, advice),
            _ => Ok(()),
        }
    }

    pub(super) fn compound_assign(&mut self, at: &'static At, assignment: &'static CompoundAssign) -> Flow<()> {
        let &CompoundAssign { operator, callee, are_scalars, ref to, ref value } = assignment;
        let (value, place) = match self.witness(are_scalars) {
            Witness::Holds(true) => (self.value(value)?, self.place_for(to, true)?),
            _ => self.place_for(to, true).and_then(|place| Ok((self.value(value)?, place)))?,
        };
        self.locate(at);
        let callee = self.callee_fact(callee)?;
        let Resolved::Builtin = self.calls.resolve(callee) else {
            let reference = self.borrow(place, true)?;
            return self.call(callee, vec![reference, value]).map(drop);
        };
        let old = self.read(&place)?;
        let new = self.builtin(operator, old, value)?;
        self.assign_to(&place, &new)
    }

    fn builtin(&mut self, operator: Operator, left: Value, right: Value) -> Flow<Value> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        let (ty, lanes) = (self.builder.ty(left), self.builder.ty(left).lanes.max(self.builder.ty(right).lanes));
        if ty.scalar.is_int() && matches!(operator, Operator::Div | Operator::Rem) {
            self.check_division(operator, left, right, lanes)?;
        }
        // A shift's amount may have any integer type, and only its low bits count.
        let right =
            if matches!(operator, Operator::Shl | Operator::Shr) { self.builder.cast(right, ty.scalar) } else { right };
        let [a, b] = [left, right].map(|operand| match self.builder.ty(operand).is_vector() {
            true => operand,
            false => self.builder.splat(operand, lanes),
        });
        let op = match operator {
            Operator::Rem if ty.scalar.is_float() => return self.float_remainder(a, b),
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            Operator::Mul => BinaryOp::Mul,
            Operator::Div => BinaryOp::Div,
            Operator::Rem => BinaryOp::Rem,
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            Operator::Shl => BinaryOp::Shl,
            Operator::Shr => BinaryOp::Shr,
            comparison => return Ok(Value::Leaf(self.comparison(comparison, a, b))),
        };
        Ok(Value::Leaf(self.builder.binary(op, a, b)))
    }

    fn comparison(&mut self, operator: Operator, a: ir::Value, b: ir::Value) -> ir::Value {
        match operator {
            Operator::Ne if self.builder.ty(a).is_vector() => {
                let is_equal = self.all_lanes(CompareOp::Eq, a, b);
                self.builder.unary(UnaryOp::Not, is_equal)
            }
            Operator::Eq => self.all_lanes(CompareOp::Eq, a, b),
            Operator::Ne => self.builder.compare(CompareOp::Ne, a, b),
            Operator::Lt => self.builder.compare(CompareOp::Lt, a, b),
            Operator::Le => self.builder.compare(CompareOp::Le, a, b),
            Operator::Gt => self.builder.compare(CompareOp::Lt, b, a),
            Operator::Ge => self.builder.compare(CompareOp::Le, b, a),
            _ => unreachable!("not a comparison"),
        }
    }

    /// Whether `a op b` holds in every lane.
    pub(super) fn all_lanes(&mut self, op: CompareOp, a: ir::Value, b: ir::Value) -> ir::Value {
        let holds = self.builder.compare(op, a, b);
        let lanes = self.builder.unpack(holds).into_iter();
        lanes.reduce(|all, lane| self.builder.binary(BinaryOp::And, all, lane)).expect("a lane")
    }

    fn check_division(&mut self, operator: Operator, a: ir::Value, b: ir::Value, lanes: u8) -> Flow<()> {
        let [by_zero, overflow] = match operator {
            Operator::Div => ["attempt to divide by zero", "attempt to divide with overflow"],
            _ => [
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ],
        };
        let ty = self.builder.ty(b);
        let zero = self.builder.int(ty, 0);
        let is_not_zero = self.all_lanes(CompareOp::Ne, b, zero);
        self.assert(is_not_zero, &[by_zero], &[])?;
        // A vector's lanes wrap.
        if lanes > 1 || !ty.scalar.is_signed() {
            return Ok(());
        }
        let is_not_least = self.builder.compare_int(CompareOp::Ne, a, ty.scalar.least());
        let is_not_minus_one = self.builder.compare_int(CompareOp::Ne, b, -1);
        let fits = self.builder.binary(BinaryOp::Or, is_not_least, is_not_minus_one);
        self.assert(fits, &[overflow], &[])
    }

    fn float_remainder(&mut self, a: ir::Value, b: ir::Value) -> Flow<Value> {
        let is_single = self.builder.ty(a).scalar == Scalar::F32;
        let routine = if is_single { self.routines.remainder_f32 } else { self.routines.remainder_f64 };
        let pairs = self.builder.unpack(a).into_iter().zip(self.builder.unpack(b));
        let lanes = pairs.map(|(a, b)| Ok(self.call(routine, vec![Value::Leaf(a), Value::Leaf(b)])?.leaf()));
        let lanes = lanes.collect::<Flow<Vec<_>>>()?;
        Ok(Value::Leaf(self.builder.pack(&lanes)))
    }

    /// Rust's `as`, from a scalar or from an enum with no fields.
    pub(super) fn cast(&mut self, value: &Value, to: Scalar) -> ir::Value {
        let Value::Enum(adt, choice) = value else { return self.builder.cast(value.leaf(), to) };
        let discriminant = |variant: u32| adt.variants[variant as usize].discriminant.unwrap_or(variant.into());
        choice.cases.iter().fold(self.builder.cast(choice.tag, to), |others, &(variant, _)| {
            if discriminant(variant) == u64::from(variant) {
                return others;
            }
            let is_variant = self.builder.compare_int(CompareOp::Eq, choice.tag, variant);
            let discriminant = self.builder.constant(to, discriminant(variant));
            self.builder.select(is_variant, discriminant, others)
        })
    }
}
