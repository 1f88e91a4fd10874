//! Gives one thread several neighbouring iterations, so that it moves 16 bytes at a time.
//!
//! A GPU's memory is busy only if each thread has that much under way. The iterations take turns, one instruction
//! each, which is right since they are independent. It is done only where every one of them makes the same accesses.

use super::{Fact, wide::MAX_BLOCK_BYTES};
use crate::ir::*;
use crate::passes::Copier;
use cranelift_entity::EntityRef;

/// The most instructions that a gang may have.
const MAX_INSTS: u32 = 2048;

#[derive(Debug)]
pub struct Gang {
    pub lanes: u32,
    /// Its last index counts gangs, and each `Assert` has its lane as one more argument.
    pub function: Function,
}

/// `index` is the position of the last index among `source`'s parameters.
pub fn form(module: &Module, source: &Function, index: usize) -> Option<Gang> {
    let lanes = choose_lanes(module, source).filter(|&lanes| lanes > 1)?;
    let mut builder = Builder::new(source.name);
    let mut params = builder.parameters_like(source);
    builder.name(params[index], "gang");
    let first = builder.binary_int(BinaryOp::Mul, params[index], lanes);
    let mut copiers: Vec<_> = (0..lanes).map(|_| Copier::new(source)).collect();
    for (lane, copier) in (0..lanes).zip(&mut copiers) {
        params[index] = builder.binary_int(BinaryOp::Add, first, lane);
        copier.bind(&mut builder, &source.body.params, &params);
    }
    for &inst in &source.body.insts {
        for (lane, copier) in (0..lanes).zip(&mut copiers) {
            copier.insts(&mut builder, &[inst], &mut |_, builder, data, operands| {
                matches!(data.op, Op::Assert(_)).then(|| {
                    let lane = builder.int(Scalar::U32, lane);
                    builder.inst(data.op.clone(), &[operands, &[lane]].concat(), &[])
                })
            });
        }
    }
    builder.break_to(Label::FUNCTION, &[]);
    Some(Gang { lanes, function: builder.finish(Vec::new()) })
}

fn choose_lanes(module: &Module, source: &Function) -> Option<u32> {
    let kind = |data: &InstData| data.op.access().map(|access| &module.memories[access.memory].kind);
    let leaves = |region: &Region| region.exit.as_ref().is_some_and(|exit| exit.target.label() == Label::FUNCTION);
    let is_unsuited = |data: &InstData| {
        data.regions.iter().any(leaves) || kind(data).is_some_and(|kind| !matches!(kind, MemoryKind::Constant(_)))
    };
    let mut widest = None;
    for data in source.body.insts.iter().map(|&inst| &source[inst]) {
        let runs_long = |region: &Region| !source.is_cold(region) && source.contains(&region.insts, &is_loop);
        let is_odd =
            |region: &Region| leaves(region) || runs_long(region) || source.contains(&region.insts, &is_unsuited);
        if is_loop(data) || data.regions.iter().any(is_odd) {
            return None;
        }
        match (data.op.access(), kind(data)) {
            (_, Some(MemoryKind::Private(_))) => return None,
            (Some(access), Some(MemoryKind::Argument { .. })) => widest = widest.max(Some(access.stride.max(1))),
            _ => {}
        }
    }
    let mut size = 1;
    source.walk(&source.body.insts, &mut |_, _| size += 1);
    (MAX_BLOCK_BYTES / widest?).min(MAX_INSTS / size).checked_ilog2().map(|power| 1 << power)
}

fn is_loop(data: &InstData) -> bool {
    matches!(data.op, Op::Loop(_))
}

impl Gang {
    pub(super) fn stores_are_aligned(&self, module: &Module, facts: &[Fact]) -> bool {
        self.function.body.insts.iter().all(|&inst| match self.function[inst].op {
            Op::Store(access) if matches!(module.memories[access.memory].kind, MemoryKind::Argument { .. }) => {
                let wanted = (access.stride * self.lanes).min(MAX_BLOCK_BYTES);
                facts[inst.index()].alignment.is_some_and(|alignment| u32::from(alignment.modulus) >= wanted)
            }
            Op::Store(_) => false,
            _ => true,
        })
    }
}
