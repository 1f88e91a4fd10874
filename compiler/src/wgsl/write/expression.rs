//! Types, literals and the operations that give a value.

use super::super::types::MAX_LANES;
use crate::ir::*;
use std::fmt;

/// WGSL for a value. As an operand, which is how it displays, it has whatever brackets it needs.
#[derive(Clone, Default)]
pub struct Expression {
    pub text: String,
    has_operator: bool,
}

impl Expression {
    /// Something that binds more tightly than any operator.
    pub fn primary(text: String) -> Self {
        Self { text, has_operator: false }
    }

    fn operator(text: String) -> Self {
        Self { text, has_operator: true }
    }

    pub fn call<'a>(callee: &str, arguments: impl IntoIterator<Item = &'a Self>) -> Self {
        // Bare, `f(a < b, c >> d)` would be read as having a template list.
        let bracket = |it: &Self| if it.text.contains(" < ") { it.to_string() } else { it.text.clone() };
        Self::primary(format!("{callee}({})", arguments.into_iter().map(bracket).collect::<Vec<_>>().join(", ")))
    }

    pub fn not(&self) -> Self {
        Self::operator(format!("!{self}"))
    }

    fn convert(&self, from: Type, to: Type) -> Self {
        if from == to { self.clone() } else { Self::call(&type_name(to), [self]) }
    }

    fn splat(&self, ty: Type) -> Self {
        match ty.lanes {
            1 => self.clone(),
            2..=MAX_LANES => Self::call(&type_name(ty), [self]),
            lanes => Self::call(&type_name(ty), vec![self; lanes.into()]),
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.has_operator { write!(f, "({})", self.text) } else { f.write_str(&self.text) }
    }
}

pub fn type_name(Type { scalar, lanes }: Type) -> String {
    match lanes {
        1 => scalar.to_string(),
        2..=MAX_LANES => format!("vec{lanes}<{scalar}>"),
        _ => format!("array<{scalar}, {lanes}>"),
    }
}

pub fn constant(ty: Type, bits: u64) -> Expression {
    let (scalar, shown) = (ty.scalar, ty.scalar.show(bits));
    let text = match scalar {
        Scalar::F32 | Scalar::F64 if !scalar.to_float(bits).is_finite() => {
            format!("bitcast<{scalar}>({})", constant(scalar.unsigned().into(), bits))
        }
        // A minus sign is an operator, and these numbers have no positive twin.
        Scalar::I32 | Scalar::I64 if scalar.to_int(bits) == scalar.least() => {
            format!("{scalar}({} - 1)", scalar.least() + 1)
        }
        Scalar::Bool => shown,
        Scalar::I32 => shown + "i",
        Scalar::U32 => shown + "u",
        Scalar::F32 => shown + "f",
        Scalar::I64 => shown + "li",
        Scalar::U64 => shown + "lu",
        Scalar::F64 => shown + "lf",
        _ => format!("{scalar}({shown})"),
    };
    Expression { has_operator: text.starts_with('-'), text }.splat(ty)
}

/// The component that is a vector's `lane`.
pub fn component(lane: u8) -> char {
    ['x', 'y', 'z', 'w'][usize::from(lane)]
}

/// A pure instruction of `function`, given its operands.
pub fn pure(function: &Function, data: &InstData, operands: &[&Expression]) -> Expression {
    let ty = function.ty(data.results[0]);
    let from = data.operands.first().map_or(ty, |&operand| function.ty(operand));
    let call = |callee: &str| Expression::call(callee, operands.iter().copied());
    let infix = |symbol: &str| Expression::operator(format!("{} {symbol} {}", operands[0], operands[1]));
    match data.op {
        Op::Const(bits) => constant(ty, bits),
        Op::Undefined => constant(ty, 0),
        Op::Unary(UnaryOp::Not) if ty.scalar == Scalar::Bool => operands[0].not(),
        Op::Unary(UnaryOp::Not) => Expression::operator(format!("~{}", operands[0])),
        Op::Unary(UnaryOp::Neg) => Expression::operator(format!("-{}", operands[0])),
        Op::Unary(op) => call(builtin(op)),
        Op::Binary(BinaryOp::Min) => call("min"),
        Op::Binary(BinaryOp::Max) => call("max"),
        Op::Binary(BinaryOp::Xor) if ty.scalar == Scalar::Bool => infix("!="),
        Op::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr)) => {
            let unsigned = ty.with(Scalar::U32);
            let known = function.constant(data.operands[1]).map(|bits| constant(unsigned, bits));
            let amount = known.unwrap_or_else(|| operands[1].convert(ty, unsigned));
            Expression::operator(format!("{} {} {amount}", operands[0], symbol(op)))
        }
        Op::Binary(op) => infix(symbol(op)),
        Op::Compare(CompareOp::Eq) => infix("=="),
        // SPIR-V has two meanings for `!=` of a NaN.
        Op::Compare(CompareOp::Ne) if from.scalar.is_float() => infix("==").not(),
        Op::Compare(CompareOp::Ne) => infix("!="),
        Op::Compare(CompareOp::Lt) => infix("<"),
        Op::Compare(CompareOp::Le) => infix("<="),
        Op::Estimate(function) => call(estimate_name(function)),
        Op::MulAdd(_) => call("fma"),
        Op::Select => Expression::call("select", operands.iter().rev().copied()),
        // When size and sign change at once, naga's SPIR-V extends by the new sign, where Rust goes by the old.
        Op::Cast if from.scalar.is_int() && ty.scalar.is_int() && from.bytes() < ty.bytes() => {
            let extended = ty.with(Scalar::int(ty.scalar.bytes(), from.scalar.is_signed()));
            operands[0].convert(from, extended).convert(extended, ty)
        }
        Op::Cast | Op::Pack => call(&type_name(ty)),
        Op::Bitcast => call(&format!("bitcast<{}>", type_name(ty))),
        Op::Splat => operands[0].splat(ty),
        Op::Extract(lane) if from.lanes > MAX_LANES => Expression::primary(format!("{}[{lane}]", operands[0])),
        Op::Extract(lane) => Expression::primary(format!("{}.{}", operands[0], component(lane))),
        ref op => unreachable!("{op} in a shader"),
    }
}

pub fn estimate_name(function: Estimate) -> &'static str {
    match function {
        Estimate::Exp => "exp",
        Estimate::Exp2 => "exp2",
        Estimate::Ln => "log",
        Estimate::Log2 => "log2",
        Estimate::Sin => "sin",
        Estimate::Cos => "cos",
        Estimate::InverseSqrt => "inverseSqrt",
    }
}

fn builtin(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Abs => "abs",
        UnaryOp::Sqrt => "sqrt",
        UnaryOp::Floor => "floor",
        UnaryOp::Ceil => "ceil",
        UnaryOp::Trunc => "trunc",
        UnaryOp::RoundEven => "round",
        UnaryOp::CountOnes => "countOneBits",
        UnaryOp::LeadingZeros => "countLeadingZeros",
        UnaryOp::TrailingZeros => "countTrailingZeros",
        UnaryOp::Neg | UnaryOp::Not => unreachable!("{op:?} is an operator"),
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        _ => unreachable!("{op:?} is no operator of WGSL"),
    }
}
