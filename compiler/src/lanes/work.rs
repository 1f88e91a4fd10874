//! A guess at how much work an iteration is, for a runtime that has not measured one yet.

use crate::ir::*;

const ROUNDS_OF_A_LOOP: u64 = 64;
const MAX_OPERATIONS: u64 = 1 << 32;

/// What one call of a function runs, outside its cold paths.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// About how many operations, and at least one.
    pub operations: u64,
    /// If so, that may be out by any factor.
    pub has_loop: bool,
}

/// The work of one call of `function`.
pub fn estimate_work(module: &Module, function: &Function) -> Work {
    let mut has_loop = false;
    Work { operations: count(module, function, &function.body, &mut has_loop).max(1), has_loop }
}

fn count(module: &Module, function: &Function, region: &Region, has_loop: &mut bool) -> u64 {
    let operations = region.insts.iter().map(|&inst| &function[inst]).map(|data| {
        let warm = data.regions.iter().filter(|region| !function.is_cold(region));
        let inner: u64 = warm.map(|region| count(module, function, region, has_loop)).sum();
        *has_loop |= matches!(data.op, Op::Loop(_));
        match data.op {
            Op::Const(_) | Op::Assert(_) => 0,
            Op::Loop(_) => inner * ROUNDS_OF_A_LOOP,
            Op::Load(_) | Op::Store(_) => 4,
            Op::Atomic(..) => 8,
            Op::Threads { function, .. } => {
                let phase = &module.functions[function];
                count(module, phase, &phase.body, has_loop) * u64::from(module.most_threads())
            }
            _ => inner + 1,
        }
    });
    operations.sum::<u64>().min(MAX_OPERATIONS)
}
