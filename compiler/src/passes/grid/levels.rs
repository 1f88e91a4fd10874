//! Which instructions the whole block must follow together, and which each thread can run by itself.

use crate::ir::*;
use crate::lanes::shapes::{Shape, Shapes};
use crate::passes::outline::outward_exits;
use cranelift_entity::EntitySet;

pub struct Levels {
    shapes: Shapes,
    /// The operations that threads do together, the constructs that hold one, and the jumps past either.
    collective: EntitySet<Inst>,
}

impl Levels {
    pub fn of(module: &Module, function: &Function) -> Self {
        Self::with(module, function, &is_collective)
    }

    /// `is_step` says which operations the block must stop for.
    pub fn with(module: &Module, function: &Function, is_step: &impl Fn(&InstData) -> bool) -> Self {
        let mut levels = Self { shapes: Shapes::among_threads(module, function), collective: EntitySet::new() };
        levels.classify(function, &function.body, is_step);
        levels
    }

    fn classify(&mut self, function: &Function, region: &Region, is_step: &impl Fn(&InstData) -> bool) {
        // After the last barrier, a thread may go early to where the region ends.
        let mut shortcut = ending(function, region);
        for &inst in region.insts.iter().rev() {
            let jumps = outward_exits(function, &[inst]).iter().any(|exit| Some(exit.target) != shortcut);
            if jumps || function.contains(&[inst], is_step) {
                shortcut = None;
                self.collective.insert(inst);
                function[inst].regions.iter().for_each(|inner| self.classify(function, inner, is_step));
            }
        }
    }

    pub fn is_collective(&self, inst: Inst) -> bool {
        self.collective.contains(inst)
    }

    /// Whether it is the same in all the threads of a block.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.shapes.get(value) == Shape::UNIFORM
    }

    /// Whether it is a branch that threads may take differently.
    pub fn diverges(&self, data: &InstData) -> bool {
        matches!(data.op, Op::If(_)) && !self.is_uniform(data.operands[0])
    }
}

pub fn is_collective(data: &InstData) -> bool {
    matches!(data.op, Op::Thread | Op::Barrier(_) | Op::Shuffle | Op::Ballot)
}

/// Where control goes at the end of `region`. With no exit of its own, that is somewhere its last instruction goes.
pub fn ending(function: &Function, region: &Region) -> Option<Target> {
    let last = &region.insts[region.insts.len().saturating_sub(1)..];
    region.exit.as_ref().or_else(|| outward_exits(function, last).pop()).map(|exit| exit.target)
}
