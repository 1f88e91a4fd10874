//! Finds the loads with which each lane walks along a stretch of its own, one element in each round of a loop.

use super::shapes::*;
use crate::{ir::*, passes::Rounds};

/// The loads of the loop `data` that do so, from a memory that the loop does not change. Every round gets to them.
pub fn find_walks(function: &Function, shapes: &Shapes, data: &InstData) -> Vec<Value> {
    let Some(rounds) = Rounds::of(function, data) else { return Vec::new() };
    let body = &data.regions[0];
    let walks = |mut index: Value| loop {
        if let Some(position) = body.params.iter().position(|&param| param == index) {
            // If it takes one element for each round, it has not wrapped.
            return function.ty(index).bytes() >= 4 && rounds.step(position) == Some(1);
        }
        let inner = match function.definition(index) {
            Some((Op::Cast | Op::Binary(BinaryOp::Add), operands)) => rounds.sole_inner(operands),
            _ => None,
        };
        let is_wide = |&inner: &Value| function.ty(inner).scalar.is_int() && function.ty(inner).bytes() >= 4;
        let Some(inner) = inner.filter(is_wide) else { return false };
        index = inner;
    };
    let loads = rounds.in_every_round().map(|inst| &function[inst]).filter(|data| {
        matches!(data.op, Op::Load(access) if !rounds.changes(access.memory))
            && !matches!(shapes.get(data.operands[0]), Shape::Affine(-16..=16))
            && walks(data.operands[0])
    });
    loads.map(|data| data.results[0]).collect()
}
