//! Removes each of an iteration's arrays to which only one constant is ever stored.
//!
//! The first value of a block's memory is often such an array, which every thread would otherwise build for itself.

use super::rewrite;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// Gives `None` if there is no such array.
pub fn remove_filled_arrays(module: &Module, source: &Function) -> Option<Function> {
    let (mut fillers, mut types) = (FxHashMap::<Memory, Option<Value>>::default(), FxHashMap::default());
    source.walk(&source.body.insts, &mut |_, data| {
        let is_private = |access: &Access| matches!(module.memories[access.memory].kind, MemoryKind::Private(_));
        let Some(Access { memory, .. }) = data.op.access().filter(is_private) else { return };
        let value = *data.results.first().unwrap_or_else(|| &data.operands[1]);
        if *types.entry(memory).or_insert(source.ty(value)) != source.ty(value) {
            fillers.insert(memory, None);
        } else if let Op::Store(_) = data.op {
            // The builder makes each constant once.
            let filler = fillers.entry(memory).or_insert(Some(value));
            *filler = filler.filter(|&filler| filler == value && source.constant(value).is_some());
        }
    });
    fillers.retain(|_, filler| filler.is_some());
    (!fillers.is_empty()).then(|| {
        rewrite(source, |_, builder, data, _| {
            let bits = source.constant((*fillers.get(&data.op.access()?.memory)?)?)?;
            Some(data.results.iter().map(|&loaded| builder.constant(source.ty(loaded), bits)).collect())
        })
    })
}
