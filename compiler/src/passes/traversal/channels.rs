//! Writes out a last dimension of a few constant indices, such as a pixel's channels, which would leave most lanes off.

use super::indices::*;
use crate::ir::*;
use rustc_hash::FxHashMap;

const MOST_CHANNELS: usize = 4;

/// Leaves no spares.
pub fn write_out_channels(module: &mut Module, dispatches: &[(FunctionId, u8)]) -> Vec<FunctionId> {
    let (host, mut channels) = (&module.functions[module.entry], FxHashMap::default());
    host.walk(&host.body.insts, &mut |_, data| {
        if let Op::Dispatch { function, dimensions: dimensions @ 2.. } = data.op
            && let [Some(first), Some(end)] =
                [2, 1].map(|back| host.constant(data.operands[2 * usize::from(dimensions) - back]))
            && (1..=MOST_CHANNELS as u64).contains(&end.saturating_sub(first))
        {
            channels.insert(function, first..end);
        }
    });
    let mut written_out = FxHashMap::default();
    for &(id, dimensions) in dispatches {
        let Some(channels) = channels.remove(&id) else { continue };
        let (source, last) = (&module.functions[id], usize::from(dimensions) - 1);
        let mut builder = Builder::like(source);
        let others = source.body.params.iter().enumerate().filter(|&(position, _)| position != last);
        let others: Values = others.map(|(_, &param)| builder.parameter(source.ty(param))).collect();
        for channel in channels {
            let mut params = others.clone();
            params.insert(last, builder.int(Scalar::U64, channel));
            call_as(&mut builder, source, &params, &params[..=last], &mut module.faults);
        }
        builder.break_to(Label::FUNCTION, &[]);
        written_out.insert(id, module.functions.push(builder.finish(Vec::new())));
    }
    if written_out.is_empty() {
        return Vec::new();
    }
    substitute(module, |builder, id, bounds, _| {
        let (function, bounds) = (*written_out.get(&id)?, bounds[..bounds.len() - 2].into());
        Some(Substitute { function, bounds, is_usable: builder.constant(Scalar::Bool, 1) })
    })
}
