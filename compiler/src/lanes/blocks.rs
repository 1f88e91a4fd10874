//! Structured control flow as basic blocks, for the emitters. No edge is critical.

use crate::ir::*;
use rustc_hash::FxHashMap;

/// How often a block runs, next to the branch that leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heat {
    Cold,
    /// It only leaves a loop, so it should not lie in the loop's way.
    Leaving,
    Hot,
}

/// Takes a function's blocks, each after those that dominate it.
pub trait BlockSink {
    type Block: Copy;

    /// A block that will define `params`.
    fn block(&mut self, params: &[Value], heat: Heat) -> Self::Block;
    fn start(&mut self, block: Self::Block);
    /// The block at hand has just jumped into a loop.
    fn enter_loop(&mut self, _body: &Region) {}
    fn leave_loop(&mut self) {}
    fn inst(&mut self, data: &InstData);
    fn jump(&mut self, block: Self::Block, values: &[Value]);
    fn branch(&mut self, condition: Value, yes: Self::Block, no: Self::Block);
    fn finish(&mut self, status: Value);
}

/// Gives `function` to `sink`, which has started the entry block.
pub fn flatten<S: BlockSink>(function: &Function, sink: &mut S) {
    Flattener { function, sink, blocks: FxHashMap::default(), open: Vec::new() }.region(&function.body, Heat::Hot);
}

struct Flattener<'a, S: BlockSink> {
    function: &'a Function,
    sink: &'a mut S,
    /// The block of each target, and whether anything has jumped to it.
    blocks: FxHashMap<Target, (S::Block, bool)>,
    open: Vec<&'a Op>,
}

impl<S: BlockSink> Flattener<'_, S> {
    fn region(&mut self, region: &Region, heat: Heat) {
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            let Some(label) = data.op.label() else {
                self.sink.inst(data);
                continue;
            };
            let after = self.sink.block(&data.results, heat);
            self.blocks.insert(Target::Break(label), (after, false));
            self.open.push(&data.op);
            self.construct(data, label, heat);
            self.open.pop();
            if !self.blocks[&Target::Break(label)].1 {
                return;
            }
            self.sink.start(after);
        }
        let Exit { target, values } = region.exit.as_ref().expect("a region that runs to its end has an exit");
        match self.blocks.get_mut(target) {
            Some((block, reached)) => {
                *reached = true;
                self.sink.jump(*block, values);
            }
            None => self.sink.finish(values[0]),
        }
    }

    fn construct(&mut self, data: &InstData, label: Label, heat: Heat) {
        match (&data.op, &data.regions[..]) {
            (Op::If(_), [yes, no]) => {
                let arms = [yes, no].map(|arm| {
                    let heat = heat.min(self.heat_of(arm));
                    (arm, heat, self.sink.block(&[], heat))
                });
                self.sink.branch(data.operands[0], arms[0].2, arms[1].2);
                for (arm, heat, block) in arms {
                    self.sink.start(block);
                    self.region(arm, heat);
                }
            }
            (Op::Loop(_), [body]) => {
                let head = self.sink.block(&body.params, heat);
                self.blocks.insert(Target::Continue(label), (head, true));
                self.sink.jump(head, &data.operands);
                self.sink.enter_loop(body);
                self.sink.start(head);
                self.region(body, heat);
                self.sink.leave_loop();
            }
            _ => self.region(&data.regions[0], heat),
        }
    }

    fn heat_of(&self, arm: &Region) -> Heat {
        let leaves_loop = arm.exit.as_ref().is_some_and(|exit| {
            let mut left = self.open.iter().rev().take_while(|op| op.label() != Some(exit.target.label()));
            let breaks_loop =
                self.open.contains(&&Op::Loop(exit.target.label())) && matches!(exit.target, Target::Break(_));
            breaks_loop || left.any(|op| matches!(op, Op::Loop(_)))
        });
        match self.function.is_cold(arm) {
            true => Heat::Cold,
            false if leaves_loop && arm.insts.iter().all(|&inst| self.function[inst].regions.is_empty()) => {
                Heat::Leaving
            }
            false => Heat::Hot,
        }
    }
}
