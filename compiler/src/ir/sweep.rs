//! Removes instructions, results and loop parameters that nothing with an effect depends on.

use super::*;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

struct Liveness<'a> {
    function: &'a Function,
    /// The construct that holds each instruction.
    parents: SecondaryMap<Inst, Option<Inst>>,
    /// The loop and position of each loop parameter.
    loop_params: FxHashMap<Value, (Inst, usize)>,
    /// Each exit to a target, with the construct whose region it ends.
    exits: FxHashMap<Target, Vec<(Option<Inst>, &'a Exit)>>,
    insts: SecondaryMap<Inst, bool>,
    values: SecondaryMap<Value, bool>,
    pending_insts: Vec<Inst>,
    pending_values: Vec<Value>,
}

impl<'a> Liveness<'a> {
    fn of(function: &'a Function) -> Self {
        let (loop_params, exits, pending_insts, pending_values) = Default::default();
        let (parents, insts, values) = (filled(&function.insts), filled(&function.insts), filled(&function.values));
        let mut this = Self { function, parents, loop_params, exits, insts, values, pending_insts, pending_values };
        this.survey(&function.body, None);
        this.keep_ending(&function.body);
        this.keep_exits(Label::FUNCTION);
        (0..function.results.len()).for_each(|position| this.keep_passed(Target::Break(Label::FUNCTION), position));
        loop {
            while let Some(value) = this.pending_values.pop() {
                this.keep_value(value);
            }
            let Some(inst) = this.pending_insts.pop() else { return this };
            this.keep_inst(inst);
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
        if std::mem::replace(&mut self.values[value], true) {
            return;
        }
        if let Some(inst) = self.function.values[value].inst {
            let data = &self.function[inst];
            self.keep_inst(inst);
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
        if std::mem::replace(&mut self.insts[inst], true) {
            return;
        }
        let data = &self.function[inst];
        if let Some(parent) = self.parents[inst].filter(|&parent| !self.insts[parent]) {
            self.pending_insts.push(parent);
        }
        if !matches!(data.op, Op::Loop(_)) {
            data.operands.iter().filter(|&&operand| !self.values[operand]).for_each(|&it| self.pending_values.push(it));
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

/// A map with room for each of `entities`.
fn filled<K: EntityRef, V: Clone + Default>(entities: &PrimaryMap<K, impl Sized>) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::new();
    map.resize(entities.len());
    map
}

struct Sweeper {
    insts: SecondaryMap<Inst, bool>,
    values: SecondaryMap<Value, bool>,
    /// The values that receive what is passed to each target.
    receivers: FxHashMap<Target, Values>,
}

impl Sweeper {
    fn region(&mut self, insts: &mut PrimaryMap<Inst, InstData>, region: &mut Region) {
        region.insts.retain(|&inst| self.insts[inst] || matches!(insts[inst].op, Op::Cold | Op::Declare(_)));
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
        receivers.retain(|value| self.values[*value]);
    }

    fn pass(&self, target: Target, values: &mut Values) {
        if let Some(receivers) = self.receivers.get(&target) {
            let mut receivers = receivers.iter();
            values.retain(|_| receivers.next().is_some_and(|&receiver| self.values[receiver]));
        }
    }
}

impl Function {
    pub(super) fn sweep(&mut self) {
        let Liveness { insts, values, .. } = Liveness::of(self);
        Sweeper { insts, values, receivers: FxHashMap::default() }.region(&mut self.insts, &mut self.body);
    }
}
