//! Gives two dimensions to a flat loop that divides its index by a width, if it then goes across the rows of a memory.

use super::indices::*;
use super::motion::Motions;
use crate::ir::*;
use crate::passes::{copy_call, find_segments};
use BinaryOp::*;
use rustc_hash::FxHashMap;

/// Gives the spares, which are for short rows and for loops that are not whole rows.
pub fn unflatten_loops(module: &mut Module, dispatches: &[(FunctionId, u8)]) -> Vec<FunctionId> {
    let mut found = FxHashMap::default();
    for &(id, _) in dispatches.iter().filter(|&&(_, dimensions)| dimensions == 1) {
        let source = &module.functions[id];
        let Some(segments) = find_segments(source, 0, LONG_ROW) else { continue };
        let mut builder = Builder::like(source);
        let row = builder.parameter(Scalar::U64);
        let mut params = builder.parameters_like(source);
        let width = copy_call(&mut builder, &segments.width, &params, &mut |_, _, _, _| None)[0];
        let first = builder.binary(Mul, row, width);
        params[0] = builder.binary(Add, first, params[0]);
        params.push(row);
        let function = finish_with_call(builder, &segments.iteration, &params, &params[..1], &mut module.faults);
        if Motions::of(module, &function, 2).walks.iter().any(|walk| walk.crosses(0, 1)) {
            found.insert(id, (module.functions.push(function), segments));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    substitute(module, |builder, id, bounds, arguments| {
        let &(function, ref segments) = found.get(&id)?;
        let width = copy_call(builder, &segments.width, &[&bounds[..1], arguments].concat(), &mut |_, _, _, _| None)[0];
        let [rows, columns] = [Div, Rem].map(|op| [0, 1].map(|end| builder.binary(op, bounds[end], width)));
        let (ragged, largest) = (builder.binary(Or, columns[0], columns[1]), builder.binary(Max, width, bounds[1]));
        let [zero, long] = [0, LONG_ROW].map(|count| builder.int(Scalar::U64, count));
        let is_whole = builder.compare(CompareOp::Eq, ragged, zero);
        let is_long = builder.compare(CompareOp::Le, long, width);
        let fits = builder.compare_int(CompareOp::Le, largest, segments.greatest);
        let is_usable = [is_long, fits].into_iter().fold(is_whole, |all, holds| builder.binary(And, all, holds));
        Some(Substitute { function, bounds: Values::from_slice(&[rows[0], rows[1], zero, width]), is_usable })
    })
}
