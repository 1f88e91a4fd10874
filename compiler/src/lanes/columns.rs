//! Finds the loops in which each lane goes down one column of short rows, as in a reduction.
//!
//! A gang that is narrower than the rows passes over them several times, and only the first pass waits for memory. One
//! that spans them overlaps all its work with that wait, so it is worth many more registers.

use super::{gang::*, shapes::*};
use crate::{ir::*, passes::Rounds};

/// The most registers for each value. Half as many do where even these would not span a row of words.
const MOST_REGISTERS: u32 = 8;
/// The most for all that the loop carries. More would leave AVX2 none to work in.
const MOST_CARRIED: u32 = 12;
/// The most instructions in a round.
const LONGEST_ROUND: usize = 48;

/// How many lanes a gang like `gang` should have, if `function` has such a loop.
pub fn spanning_lanes(module: &Module, function: &Function, shapes: &Shapes, gang: Gang) -> Option<u32> {
    let mut found = None;
    function.walk(&function.body.insts, &mut |_, data| {
        let Some(row_len) = row_len(module, function, shapes, data) else { return };
        let carried = data.regions[0].params.iter().filter(|&&param| shapes.get(param) == Shape::Varying);
        let registers = |lanes| {
            let types = carried.clone().map(|&param| function.ty(param));
            types.map(|ty| Gang { lanes, ..gang }.registers(ty.scalar.bytes()) * u32::from(ty.lanes)).sum::<u32>()
        };
        let most = if MOST_REGISTERS * gang.per_register(4) < row_len { MOST_REGISTERS / 2 } else { MOST_REGISTERS };
        let widest = row_len.min(most * gang.per_register(gang.mask_bytes));
        let mut halves = std::iter::successors(Some(widest), |lanes| Some(lanes / 2).filter(|&lanes| lanes > 0));
        found = found.max(halves.find(|&lanes| registers(lanes) <= MOST_CARRIED));
    });
    found
}

/// How many elements the loop `data` moves on along a slice in each round, if it is short and does nothing but fold them.
fn row_len(module: &Module, function: &Function, shapes: &Shapes, data: &InstData) -> Option<u32> {
    let body =
        data.regions.first().filter(|body| matches!(data.op, Op::Loop(_)) && body.insts.len() <= LONGEST_ROUND)?;
    let insts = || body.insts.iter().map(|&inst| &function[inst]);
    let is_end = |data: &InstData| {
        matches!(data.op, Op::If(_))
            && shapes.get(data.operands[0]) == Shape::UNIFORM
            && data.regions.iter().all(|arm| arm.insts.is_empty())
    };
    let only_folds = insts().all(|data| data.op.is_pure() || matches!(data.op, Op::Load(_)) || is_end(data));
    let rounds = only_folds.then(|| Rounds::of(function, data))??;
    let step = |mut index| loop {
        match function.definition(index)? {
            (Op::Binary(BinaryOp::Add), operands) => index = rounds.sole_inner(operands)?,
            (Op::Binary(BinaryOp::Mul), &[row, len]) => {
                rounds.step(body.params.iter().position(|&param| param == row)?).filter(|&step| step == 1)?;
                return function.constant(len).filter(|&len| len.is_power_of_two() && len <= MAX_LANES as u64);
            }
            _ => return None,
        }
    };
    let is_slice = |access: Access| matches!(module.memories[access.memory].kind, MemoryKind::Argument { .. });
    let loads = insts().filter(|data| data.op.access().is_some_and(is_slice)).map(|data| data.operands[0]);
    loads.filter(|&index| shapes.get(index) == Shape::Affine(1)).find_map(step).map(|len| len as u32)
}
