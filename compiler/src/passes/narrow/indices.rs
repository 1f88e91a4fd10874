//! Finds the integers that are indices, or parts of one, and so are very likely small. A hash is not.

use crate::{ir::*, lanes::shapes::*};
use BinaryOp::*;
use cranelift_entity::EntitySet;

/// A larger constant is no stride or offset.
const LARGEST_CONSTANT: u64 = 1 << 20;
/// What is shifted or divided by more than this need not be small for the result to be.
const LARGEST_DIVISOR: u64 = 16;

pub fn find_indices(function: &Function, shapes: &Shapes) -> EntitySet<Value> {
    let (mut pending, mut related) = (Vec::new(), function.arrivals());
    let is_carried = |value| function.definition(value).is_none_or(|(op, _)| op.label().is_some());
    let is_position = |value| match shapes.get(value) {
        Shape::UNIFORM => function.definition(value).is_none() && !function.body.params.contains(&value),
        shape => shape == Shape::Affine(1),
    };
    function.walk(&function.body.insts, &mut |_, data| {
        pending.extend(data.op.access().map(|_| data.operands[0]));
        if let (Op::Expect, Some(&condition)) = (&data.op, data.operands.first())
            && let Some((Op::Compare(CompareOp::Lt), &[index, len])) = function.definition(condition)
            && function.constant(len).is_none()
        {
            pending.push(index);
        }
        // A position that is kept from round to round, as in looking for the least.
        if let (Op::Select, &[_, yes, no]) = (&data.op, &data.operands[..])
            && [(yes, no), (no, yes)]
                .iter()
                .any(|&(new, old)| is_position(new) && shapes.get(old) == Shape::Varying && is_carried(old))
        {
            pending.push(data.results[0]);
        }
        if let (Op::Compare(CompareOp::Lt | CompareOp::Le), &[a, b]) = (&data.op, &data.operands[..]) {
            related.entry(a).or_default().push(b);
            related.entry(b).or_default().push(a);
        }
    });
    let mut indices = EntitySet::new();
    while let Some(value) = pending.pop() {
        let ty = function.ty(value);
        let is_wide = ty.scalar.is_int() && ty.bytes() >= 4 && !ty.is_vector();
        if is_wide && function.constant(value).is_none() && indices.insert(value) {
            pending.extend(related.get(&value).into_iter().flatten().chain(small_operands(function, value)));
        }
    }
    indices
}

/// Whether `value` is a constant too large to be part of an index.
pub fn is_large_constant(function: &Function, value: Value) -> bool {
    function.constant(value).is_some_and(|bits| (bits as i64).unsigned_abs() > LARGEST_CONSTANT)
}

/// The operands that are as likely to be small as `value` is.
pub fn small_operands(function: &Function, value: Value) -> &[Value] {
    let at_most = |value, limit| function.constant(value).is_some_and(|bits| bits <= limit);
    match function.definition(value) {
        Some((_, operands)) if operands.iter().any(|&operand| is_large_constant(function, operand)) => &[],
        Some((Op::Binary(Add | Sub | Mul | Min | Max | SaturatingSub), operands)) => operands,
        Some((Op::Cast | Op::Unary(UnaryOp::Neg | UnaryOp::Abs), operands)) => operands,
        Some((Op::Select | Op::Binary(Rem), operands)) => &operands[1..],
        Some((Op::Binary(Shl), operands)) if at_most(operands[1], LARGEST_CONSTANT.ilog2().into()) => operands,
        Some((Op::Binary(Shr), operands)) if at_most(operands[1], LARGEST_DIVISOR.ilog2().into()) => operands,
        Some((Op::Binary(Div), operands)) if at_most(operands[1], LARGEST_DIVISOR) => operands,
        _ => &[],
    }
}
