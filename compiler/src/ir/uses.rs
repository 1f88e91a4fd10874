//! What a kernel does with its slices.

use super::*;
use std::collections::BTreeMap;

impl Module {
    /// The positions of the slices that the kernel stores to and never reads.
    pub fn store_only_slices(&self) -> Vec<usize> {
        let mut is_read = BTreeMap::new();
        for function in self.functions.values() {
            function.walk(&function.body.insts, &mut |_, data| {
                if let Some(access) = data.op.access()
                    && let MemoryKind::Argument { slice, .. } = self.memories[access.memory].kind
                {
                    *is_read.entry(slice as usize).or_insert(false) |= !matches!(data.op, Op::Store(_));
                }
            });
        }
        is_read.into_iter().filter(|(_, is_read)| !is_read).map(|(slice, _)| slice).collect()
    }
}
