//! Runs each `Parallel` that is inside another in sequence.

use super::{Copier, rewrite};
use crate::ir::*;

/// Gives `None` if there is none.
pub fn sequence_inner_loops(source: &Function) -> Option<Function> {
    let is_parallel = |data: &InstData| matches!(data.op, Op::Parallel(_));
    let is_nested = source.contains(&source.body.insts, &|data| {
        is_parallel(data) && source.contains(&data.regions[0].insts, &is_parallel)
    });
    is_nested.then(|| {
        rewrite(source, |copier, builder, data, operands| {
            is_parallel(data).then(|| copier.construct(builder, data, operands, inside))
        })
    })
}

/// Copies a region that is inside a `Parallel`.
fn inside<'a>(copier: &mut Copier<'a>, builder: &mut Builder, region: &'a Region, params: &[Value]) {
    copier.region(builder, region, params, &mut |copier, builder, data, bounds| {
        let Op::Parallel(label) = data.op else { return None };
        let loops: Vec<_> = bounds.chunks(2).map(|range| builder.open_count(range[0], range[1])).collect();
        copier.redirect(label, builder.open_block());
        inside(copier, builder, &data.regions[0], &loops.iter().map(|&(_, index)| index).collect::<Values>());
        builder.close();
        loops.into_iter().rev().for_each(|(label, index)| builder.close_count(label, index));
        Some(Values::new())
    });
}
