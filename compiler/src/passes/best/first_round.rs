//! Runs a short loop's first round before it, if a parameter is the same constant in all later ones. That is how a loop
//! knows whether it has a best item yet.

use crate::ir::*;
use crate::passes::{Copier, Rounds, rewrite};
use rustc_hash::FxHashMap;

/// The most instructions in a round that is copied.
const MAX_INSTS: usize = 64;

/// Gives `None` if there is no such loop.
pub fn peel_first_rounds(source: &Function) -> Option<Function> {
    let mut loops = FxHashMap::default();
    source.walk(&source.body.insts, &mut |inst, data| loops.extend(settled(source, data).map(|it| (inst, it))));
    (!loops.is_empty()).then(|| {
        rewrite(source, |copier, builder, data, first| {
            let settled = loops.get(&copier.current())?;
            Some(peel(copier, builder, data, first, settled))
        })
    })
}

/// The positions of the parameters that settle, if `data` is a loop that is worth it.
fn settled(function: &Function, data: &InstData) -> Option<Vec<usize>> {
    let (&Op::Loop(label), [body]) = (&data.op, &data.regions[..]) else { return None };
    let next = &body.exit.as_ref().filter(|exit| exit.target == Target::Continue(label))?.values;
    let is_read = |param| function.contains(&body.insts, &|inner| inner.operands.contains(&param));
    let settles = |&at: &usize| {
        function.constant(next[at]).is_some() && next[at] != data.operands[at] && is_read(body.params[at])
    };
    let settled: Vec<usize> = (0..next.len()).filter(settles).collect();
    let rounds = (!settled.is_empty()).then(|| Rounds::of(function, data))??;
    let (mut size, mut has_loop) = (0, false);
    function.walk(&body.insts, &mut |_, inner| {
        (size, has_loop) = (size + 1, has_loop || matches!(inner.op, Op::Loop(_)));
    });
    (size <= MAX_INSTS && !has_loop && rounds.in_every_round().count() == body.insts.len()).then_some(settled)
}

fn peel<'a>(
    copier: &mut Copier<'a>,
    builder: &mut Builder,
    data: &'a InstData,
    first: &[Value],
    settled: &[usize],
) -> Values {
    let (label, body, all) = (data.op.label().expect("a loop"), &data.regions[0], builder.open_block());
    copier.retarget(Target::Break(label), Target::Break(all));
    copier.retarget(Target::Continue(label), Target::Break(builder.open_block()));
    copier.region(builder, body, first, &mut |_, _, _, _| None);
    if let Some(second) = builder.close() {
        let results = copier.construct(builder, data, &second, |copier, builder, body, params| {
            let mut params = Values::from(params);
            settled.iter().for_each(|&at| params[at] = second[at]);
            copier.region(builder, body, &params, &mut |_, _, _, _| None);
        });
        builder.break_to(all, &results);
    }
    builder.close().unwrap_or_default()
}
