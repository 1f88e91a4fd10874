//! Removes instructions, results and loop parameters that nothing with an effect depends on.

use super::*;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

struct Liveness<'a> {
    function: &'a Function,
    /// The construct that holds each instruction.
    parents: SecondaryMap<Inst, Option<Inst>>,
    /// The loop and position of each loop parameter.
    loop_params: FxHashMap<Value, (Inst, usize)>,
    /// Each exit to a target, with the construct whose region it ends.
    exits: FxHashMap<Target, Vec<(Option<Inst>, &'a Exit)>>,
    insts: EntitySet<Inst>,
    values: EntitySet<Value>,
    pending_insts: Vec<Inst>,
    pending_values: Vec<Value>,
}

impl<'a> Liveness<'a> {
    fn of(function: &'a Function) -> Self {
        let (parents, loop_params, exits, insts, values, pending_insts, pending_values) = Default::default();
        let mut this = Self { function, parents, loop_params, exits, insts, values, pending_insts, pending_values };
        this.survey(&function.body, None);
        this.keep_ending(&function.body);
        this.keep_exits(Label::FUNCTION);
        (0..function.results.len()).for_each(|position| this.keep_passed(Target::Break(Label::FUNCTION), position));
        loop {
            match (this.pending_values.pop(), this.pending_insts.pop()) {
                (None, None) => return this,
                (value, inst) => {
                    value.into_iter().for_each(|value| this.keep_value(value));
                    inst.into_iter().for_each(|inst| this.keep_inst(inst));
                }
            }
        }
    }

    fn survey(&mut self, region: &'a Region, parent: Option<Inst>) {
        for &inst in &region.insts {
            let data = &self.function[inst];
            self.parents[inst] = parent;
            if data.op.has_effect() {
                self.pending_insts.push(inst);
            }
            if let Op::Loop(_) = data.op {
                self.loop_params
                    .extend(data.regions[0].params.iter().enumerate().map(|(at, &param)| (param, (inst, at))));
            }
            data.regions.iter().for_each(|region| self.survey(region, Some(inst)));
        }
        if let Some(exit) = &region.exit {
            self.exits.entry(exit.target).or_default().push((parent, exit));
        }
    }

    fn keep_value(&mut self, value: Value) {
        if !self.values.insert(value) {
            return;
        }
        if let Some(inst) = self.function.values[value].inst {
            let data = &self.function[inst];
            self.pending_insts.push(inst);
            if let Some(label) = data.op.label() {
                // The builder numbers an instruction's results in a row.
                self.keep_passed(Target::Break(label), (value.0 - data.results[0].0) as usize);
            }
        } else if let Some(&(inst, position)) = self.loop_params.get(&value) {
            let data = &self.function[inst];
            self.pending_values.push(data.operands[position]);
            self.keep_passed(Target::Continue(data.op.label().expect("a loop")), position);
        }
    }

    fn keep_inst(&mut self, inst: Inst) {
        if !self.insts.insert(inst) {
            return;
        }
        let data = &self.function[inst];
        self.pending_insts.extend(self.parents[inst]);
        if !matches!(data.op, Op::Loop(_)) {
            self.pending_values.extend(&data.operands);
        }
        if let Some(label) = data.op.label() {
            self.keep_exits(label);
            data.regions.iter().for_each(|region| self.keep_ending(region));
        }
    }

    /// A region with no exit relies on its last instruction not to finish.
    fn keep_ending(&mut self, region: &Region) {
        self.pending_insts.extend(region.insts.last().filter(|_| region.exit.is_none()));
    }

    fn keep_exits(&mut self, label: Label) {
        let exits = [Target::Break(label), Target::Continue(label)].map(|target| self.exits.get(&target));
        self.pending_insts.extend(exits.into_iter().flatten().flatten().filter_map(|(parent, _)| *parent));
    }

    fn keep_passed(&mut self, target: Target, position: usize) {
        self.pending_values
            .extend(self.exits.get(&target).into_iter().flatten().map(|(_, exit)| exit.values[position]));
    }
}

struct Sweeper {
    insts: EntitySet<Inst>,
    values: EntitySet<Value>,
    /// The values that receive what is passed to each target.
    receivers: FxHashMap<Target, Values>,
}

impl Sweeper {
    fn region(&mut self, insts: &mut PrimaryMap<Inst, InstData>, region: &mut Region) {
        region.insts.retain(|&inst| self.insts.contains(inst) || matches!(insts[inst].op, Op::Cold | Op::Declare(_)));
        for &inst in &region.insts {
            let data = &mut insts[inst];
            let Some(label) = data.op.label() else { continue };
            let mut regions = std::mem::take(&mut data.regions);
            self.receive(Target::Break(label), &mut data.results);
            if let Op::Loop(_) = data.op {
                self.receive(Target::Continue(label), &mut regions[0].params);
                self.pass(Target::Continue(label), &mut data.operands);
            }
            regions.iter_mut().for_each(|region| self.region(insts, region));
            insts[inst].regions = regions;
        }
        if let Some(exit) = &mut region.exit {
            self.pass(exit.target, &mut exit.values);
        }
    }

    fn receive(&mut self, target: Target, receivers: &mut Values) {
        self.receivers.insert(target, receivers.clone());
        receivers.retain(|value| self.values.contains(*value));
    }

    fn pass(&self, target: Target, values: &mut Values) {
        if let Some(receivers) = self.receivers.get(&target) {
            let mut receivers = receivers.iter();
            values.retain(|_| receivers.next().is_some_and(|&receiver| self.values.contains(receiver)));
        }
    }
}

impl Function {
    pub(super) fn sweep(&mut self) {
        let Liveness { insts, values, .. } = Liveness::of(self);
        Sweeper { insts, values, receivers: FxHashMap::default() }.region(&mut self.insts, &mut self.body);
    }
}
