//! Finds the parameters of a loop that keep step with its counter, so that what limits that limits them too.

use crate::ir::*;
use cranelift_entity::EntitySet;
use smallvec::SmallVec;

/// `param` is always `first + step * (counter - first_count)`, up to wrapping.
#[derive(Clone, Copy)]
pub struct Follower {
    pub param: Value,
    pub first: Value,
    pub step: Value,
    pub counter: Value,
    pub first_count: Value,
}

pub fn followers(function: &Function, data: &InstData, label: Label) -> SmallVec<[Follower; 2]> {
    let (body, again) = (&data.regions[0], Target::Continue(label));
    let Some(exit) = body.exit.as_ref().filter(|exit| exit.target == again && body.params.len() > 1) else {
        return SmallVec::new();
    };
    let (mut varying, mut has_shortcut) = (EntitySet::new(), false);
    varying.extend(body.params.iter().copied());
    function.walk(&body.insts, &mut |_, inner| {
        varying.extend(inner.results.iter().chain(inner.regions.iter().flat_map(|region| &region.params)).copied());
        has_shortcut |= inner.regions.iter().flat_map(|region| &region.exit).any(|exit| exit.target == again);
    });
    let stepping = (0..body.params.len()).filter_map(|at| {
        let (param, ty) = (body.params[at], function.ty(body.params[at]));
        let (Op::Binary(BinaryOp::Add), &[a, b]) = function.definition(exit.values[at])? else { return None };
        let step = if a == param { b } else { (b == param).then_some(a)? };
        let is_steady = !has_shortcut && !varying.contains(step) && ty.scalar.is_int() && !ty.is_vector();
        is_steady.then_some((param, data.operands[at], step))
    });
    let stepping: SmallVec<[_; 4]> = stepping.collect();
    let counters = stepping.iter().filter(|&&(.., step)| function.constant(step) == Some(1));
    let pairs = counters.flat_map(|&(counter, first_count, _)| {
        let others = stepping.iter().filter(move |it| it.0 != counter && function.ty(it.0) == function.ty(counter));
        others.map(move |&(param, first, step)| Follower { param, first, step, counter, first_count })
    });
    pairs.collect()
}
