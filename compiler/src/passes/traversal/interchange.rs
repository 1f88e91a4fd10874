//! Reorders the dimensions of a dispatch, so that the last is the one along which most of its accesses lie together.

use super::indices::*;
use super::motion::{Motions, Walk};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// Gives the spares, which are for the launches in which the new order would make the rows short.
pub fn interchange_loops(module: &mut Module, dispatches: &[(FunctionId, u8)]) -> Vec<FunctionId> {
    let mut reordered = FxHashMap::default();
    for &(id, dimensions) in dispatches.iter().filter(|&&(_, dimensions)| dimensions > 1) {
        let order = best_order(&Motions::of(module, &module.functions[id], dimensions.into()).walks, dimensions.into());
        if !order.is_sorted() {
            let function = reorder(module, id, &order);
            reordered.insert(id, (module.functions.push(function), order));
        }
    }
    if reordered.is_empty() {
        return Vec::new();
    }
    substitute(module, |builder, id, bounds, _| {
        let &(function, ref order) = reordered.get(&id)?;
        let ordered: Values = order.iter().flat_map(|&axis| [bounds[2 * axis], bounds[2 * axis + 1]]).collect();
        let [old, new] = [bounds, &ordered]
            .map(|bounds| builder.binary(BinaryOp::SaturatingSub, bounds[bounds.len() - 1], bounds[bounds.len() - 2]));
        let enough = builder.binary_int(BinaryOp::Min, old, LONG_ROW);
        Some(Substitute { function, bounds: ordered, is_usable: builder.compare(CompareOp::Le, enough, new) })
    })
}

/// The last axis has the fewest accesses that go far, and the one before it the most of those that go near.
fn best_order(walks: &[Walk], dimensions: usize) -> Vec<usize> {
    let weigh = |counts: &dyn Fn(&Walk) -> bool| {
        walks.iter().filter(|walk| counts(walk)).fold(0, |sum: u64, walk| sum.saturating_add(walk.weight))
    };
    let mut order = Vec::from_iter(0..dimensions);
    // Of several that are as good, the latest stays.
    let last = (0..dimensions).rev().min_by_key(|&axis| weigh(&|walk| walk.is_far(axis))).expect("an axis");
    order.retain(|&axis| axis != last);
    order.sort_by_key(|&outer| weigh(&|walk| walk.crosses(outer, last)));
    order.push(last);
    order
}

/// A function whose index at each position is that of `id` which `order` names.
fn reorder(module: &mut Module, id: FunctionId, order: &[usize]) -> Function {
    let source = &module.functions[id];
    let mut builder = Builder::like(source);
    let given = builder.parameters_like(source);
    let mut params = given.clone();
    order.iter().zip(given).for_each(|(&axis, index)| params[axis] = index);
    finish_with_call(builder, source, &params, &params[..order.len()], &mut module.faults)
}
