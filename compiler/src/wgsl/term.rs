//! Values with operators, so that a routine reads as the formula that it is.

use crate::ir::*;
use std::{cell::RefCell, ops};

/// A value in a builder. Each operation on it adds a lane-wise instruction.
#[derive(Clone, Copy)]
pub struct Term<'b> {
    builder: &'b RefCell<Builder>,
    pub value: Value,
}

/// A term, or a whole number that takes the type of the term beside it.
pub trait Operand<'b> {
    fn beside(self, other: Term<'b>) -> Term<'b>;
}

impl<'b> Operand<'b> for Term<'b> {
    fn beside(self, _: Term<'b>) -> Term<'b> {
        self
    }
}

impl<'b> Operand<'b> for i128 {
    fn beside(self, other: Term<'b>) -> Term<'b> {
        let ty = other.ty();
        other.build(|b| if ty.scalar.is_float() { b.float(ty, self as f64) } else { b.int(ty, self) })
    }
}

/// Lets `formula` add terms to a function that is not a routine. It is given `operands` as terms.
pub fn with_terms(
    builder: &mut Builder,
    operands: &[Value],
    formula: impl for<'b> FnOnce(&[Term<'b>]) -> Term<'b>,
) -> Value {
    let lent = RefCell::new(std::mem::replace(builder, Builder::new("")));
    let value = formula(&Vec::from_iter(operands.iter().map(|&operand| Term::new(&lent, operand)))).value;
    *builder = lent.into_inner();
    value
}

impl<'b> Term<'b> {
    pub fn new(builder: &'b RefCell<Builder>, value: Value) -> Self {
        Self { builder, value }
    }

    /// Adds anything else to the same builder.
    pub fn build(self, build: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: build(&mut self.builder.borrow_mut()), ..self }
    }

    pub fn named(self, name: &'static str) -> Self {
        self.builder.borrow_mut().name(self.value, name);
        self
    }

    pub fn ty(self) -> Type {
        self.builder.borrow().ty(self.value)
    }

    /// Its bits, if it is a constant.
    pub fn known(self) -> Option<u64> {
        self.builder.borrow().known(self.value)
    }

    pub fn scalar(self) -> Scalar {
        self.ty().scalar
    }

    /// The number of bits in a lane.
    pub fn width(self) -> i128 {
        self.scalar().bits().into()
    }

    /// `number`, with this term's type.
    pub fn constant(self, number: i128) -> Self {
        number.beside(self)
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.build(|b| b.unary(op, self.value))
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<'b>) -> Self {
        let other = other.beside(self);
        self.build(|b| b.binary(op, self.value, other.value))
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: Self, addend: impl Operand<'b>) -> Self {
        let (operands, ty) = ([self.value, factor.value, addend.beside(self).value], self.ty());
        self.build(|b| b.op(Op::MulAdd(Fusion::Required), &operands, ty))
    }

    pub fn estimate(self, function: Estimate) -> Self {
        self.build(|b| b.op(Op::Estimate(function), &[self.value], Scalar::F32))
    }

    pub fn compare(self, op: CompareOp, other: impl Operand<'b>) -> Self {
        let other = other.beside(self);
        self.build(|b| b.compare(op, self.value, other.value))
    }

    pub fn equals(self, other: impl Operand<'b>) -> Self {
        self.compare(CompareOp::Eq, other)
    }

    pub fn below(self, other: impl Operand<'b>) -> Self {
        self.compare(CompareOp::Lt, other)
    }

    pub fn above(self, other: impl Operand<'b>) -> Self {
        other.beside(self).below(self)
    }

    pub fn min(self, other: impl Operand<'b>) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    pub fn max(self, other: impl Operand<'b>) -> Self {
        self.binary(BinaryOp::Max, other)
    }

    pub fn clamp(self, least: impl Operand<'b>, greatest: impl Operand<'b>) -> Self {
        self.max(least).min(greatest)
    }

    /// This term, but `instead` in the lanes where `condition` holds.
    pub fn unless(self, condition: Self, instead: impl Operand<'b>) -> Self {
        let instead = instead.beside(self);
        self.build(|b| b.select(condition.value, instead.value, self.value))
    }

    /// `yes` if this condition holds, and else `no`. Only one of them is computed.
    pub fn branch(self, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        let label = self.builder.borrow_mut().open_if(self.value);
        let leave = |arm: Self| self.builder.borrow_mut().break_to(label, &[arm.value]);
        leave(yes());
        self.builder.borrow_mut().open_else();
        leave(no());
        self.build(|b| b.close().expect("both arms give a value")[0])
    }

    pub fn cast(self, to: Scalar) -> Self {
        self.build(|b| b.cast(self.value, to))
    }

    pub fn bitcast(self, to: Scalar) -> Self {
        self.build(|b| b.bitcast(self.value, to))
    }

    /// The same bits, as an unsigned integer.
    pub fn bits(self) -> Self {
        self.bitcast(self.scalar().unsigned())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<'b, T: Operand<'b>> ops::$trait<T> for Term<'b> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr,
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}
