//! Cuts a thread's code into *phases* at its barriers, and finds a home for each value that outlives one.
//!
//! It needs every branch that the whole block must follow to be uniform. A uniform value goes to the block. An index
//! is computed again wherever it is needed, which keeps its shape for the vectoriser. Anything else is stored.

use super::levels::{Levels, ending};
use super::{Numbering, Runner, block_array};
use crate::ir::*;
use crate::passes::{Copier, outline::outward_exits};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The most operations that are done again to save storing their result.
const MAX_RECOMPUTED: u32 = 32;

/// Gives the block's function.
pub fn split(module: &mut Module, source: &Function, runner: Runner) -> Function {
    let levels = Levels::with(module, source, &|data| matches!(data.op, Op::Thread | Op::Barrier(_)));
    let (homes, receivers, thread, recomputed) = Default::default();
    let (block, copier, uses) = (Builder::new(source.name), Copier::new(source), source.use_counts());
    let mut splitter =
        Splitter { module, source, runner, levels, uses, block, copier, homes, receivers, thread, recomputed };
    let params = splitter.block.parameters_like(source);
    splitter.copier.bind(&mut splitter.block, &source.body.params, &params);
    splitter.copier.redirect(Label::FUNCTION, Label::FUNCTION);
    splitter.receivers.insert(Target::Break(Label::FUNCTION), &[]);
    splitter.region(&source.body);
    splitter.block.finish(Vec::new())
}

/// How a phase gets a varying value from before it.
#[derive(Clone, Copy)]
enum Home {
    /// It is one of the thread's indices.
    Index,
    /// It does this many operations on those and on the block's values.
    Recomputed(u32),
    Stored(Access),
}

struct Splitter<'a> {
    module: &'a mut Module,
    source: &'a Function,
    runner: Runner,
    levels: Levels,
    uses: SecondaryMap<Value, u32>,
    block: Builder,
    /// Knows the values that the block has.
    copier: Copier<'a>,
    homes: FxHashMap<Value, Home>,
    /// The values that take what is passed to each target.
    receivers: FxHashMap<Target, &'a [Value]>,
    thread: Option<&'a InstData>,
    /// The instructions since the last phase whose results are [`Home::Recomputed`].
    recomputed: Vec<Inst>,
}

/// What a phase passes on at its end.
#[derive(Clone, Copy, Default)]
struct Handover<'a> {
    receivers: &'a [Value],
    /// `None` if control does not get to the end.
    values: Option<&'a [Value]>,
    /// Where the receivers are, if its threads may also jump there early.
    shortcut: Option<Target>,
}

impl<'a> Splitter<'a> {
    fn region(&mut self, region: &'a Region) {
        let mut run = Vec::new();
        for &inst in &region.insts {
            let data = &self.source[inst];
            if !self.block.is_reachable() {
                return;
            } else if data.op == Op::Thread {
                self.thread = Some(data);
                self.homes.extend(data.results.iter().map(|&index| (index, Home::Index)));
            } else if self.levels.is_collective(inst) {
                self.collective(&std::mem::take(&mut run), data);
            } else if !self.settle(inst, data) {
                run.push(inst);
            }
        }
        let target = ending(self.source, region);
        let receivers = target.map_or(&[][..], |target| self.receivers[&target]);
        let values = region.exit.as_ref().map(|exit| &exit.values[..]);
        let shortcut = target.filter(|_| !outward_exits(self.source, &run).is_empty());
        let uniform = self.phase(&run, Handover { receivers, values, shortcut });
        match target.filter(|_| values.is_some() || shortcut.is_some()) {
            Some(target) => self.block.exit(self.copier.target(target), &uniform),
            // Every thread has faulted.
            None => self.block.break_to(Label::FUNCTION, &[]),
        }
    }

    /// Gives the results of `inst` a home that takes no phase, if they can have one.
    fn settle(&mut self, inst: Inst, data: &InstData) -> bool {
        if !data.op.is_pure() {
            return data.op == Op::Cold;
        }
        if data.operands.iter().all(|&operand| self.copier.get(operand).is_some()) {
            self.copier.insts(&mut self.block, &[inst], &mut |_, _, _, _| None);
            return true;
        }
        if self.levels.is_uniform(data.results[0]) {
            return false;
        }
        let cost = |operand: &Value| match self.homes.get(operand) {
            Some(Home::Index) => Some(0),
            Some(&Home::Recomputed(cost)) => Some(cost),
            // The block has it, or will once the phase that is being gathered ends.
            _ => self.levels.is_uniform(*operand).then_some(0),
        };
        let is_slow = matches!(data.op, Op::Binary(BinaryOp::Div | BinaryOp::Rem) if self.source.int_constant(data.operands[1]).is_none());
        let cost =
            data.operands.iter().map(cost).sum::<Option<u32>>().filter(|&cost| cost < MAX_RECOMPUTED && !is_slow);
        self.homes.extend(cost.map(|cost| (data.results[0], Home::Recomputed(cost + 1))));
        self.recomputed.extend(cost.map(|_| inst));
        cost.is_some()
    }

    /// Adds the phase `run`, and then a barrier or a construct of the block's.
    fn collective(&mut self, run: &[Inst], data: &'a InstData) {
        let params = data.regions.first().map_or(&[][..], |region| &region.params);
        let first = Some(&data.operands[..params.len()]);
        let first = self.phase(run, Handover { receivers: params, values: first, shortcut: None });
        self.block.location = data.location;
        let Some(label) = data.op.label() else { return self.block.effect(data.op.clone(), &[]) };
        self.receivers.extend([(Target::Break(label), &data.results[..]), (Target::Continue(label), params)]);
        let operands = if let Op::If(_) = data.op { self.copier.values(&data.operands) } else { first };
        let opened = self.copier.open(&mut self.block, data, &operands);
        self.receive(params, &opened);
        for (position, region) in data.regions.iter().enumerate() {
            if position > 0 {
                self.block.open_else();
            }
            self.region(region);
        }
        if let Some(results) = self.block.close() {
            self.receive(&data.results, &results);
        }
    }

    /// Gives the uniform ones among `receivers` their values. The others have been stored.
    fn receive(&mut self, receivers: &[Value], uniform: &[Value]) {
        let (own, stored): (Values, Values) =
            receivers.iter().copied().partition(|&value| self.levels.is_uniform(value));
        self.copier.bind(&mut self.block, &own, uniform);
        stored.into_iter().for_each(|value| _ = self.storage(value));
    }

    /// Where each thread keeps its own `value`.
    fn storage(&mut self, value: Value) -> Access {
        if let Some(&Home::Stored(access)) = self.homes.get(&value) {
            return access;
        }
        let (ty, name) = (self.source.ty(value), self.source.values[value].name.unwrap_or("kept"));
        let access = self.runner.kept_array(self.module, name, ty, 1);
        self.homes.insert(value, Home::Stored(access));
        access
    }

    /// Has every thread run `insts`. Gives the block's values for the uniform receivers.
    fn phase(&mut self, insts: &[Inst], handover: Handover) -> Values {
        let source = self.source;
        let Some(thread) = self.thread.filter(|_| self.block.is_reachable()) else { return Values::new() };
        let mut phase = Phase::new(self, thread);
        let passed = phase.run(self, insts, handover);

        let (mut exports, mut inner_uses) = (Vec::new(), source.use_counts_in(insts));
        handover.values.into_iter().flatten().for_each(|&value| inner_uses[value] += 1);
        for data in self.recomputed.drain(..).rev().map(|inst| &source[inst]) {
            if self.uses[data.results[0]] == inner_uses[data.results[0]] {
                data.operands.iter().for_each(|&operand| inner_uses[operand] += 1);
            }
        }
        let defined = insts.iter().flat_map(|&inst| &source[inst].results).copied();
        let escaping: Values = defined.filter(|&value| self.uses[value] > inner_uses[value]).collect();
        let kept = escaping.iter().map(|&value| (value, phase.copier.get(value))).collect::<Vec<_>>();
        let mut uniform = vec![None; handover.receivers.len()];
        let handed = handover.receivers.iter().copied().zip(passed);
        for (position, (receiver, value)) in handed.chain(kept).enumerate() {
            let is_uniform = self.levels.is_uniform(receiver);
            let known = handover.values.filter(|_| handover.shortcut.is_none()).and_then(|values| values.get(position));
            if let Some(known) = known.filter(|_| is_uniform).and_then(|&value| self.copier.get(value)) {
                uniform[position] = Some(known);
            } else if is_uniform {
                let access = block_array(self.module, "uniform", source.ty(receiver), 1);
                phase.store(access, phase.zero, value);
                exports.push((position, receiver, access));
            } else {
                let access = self.storage(receiver);
                phase.store(access, phase.own, value);
            }
        }
        phase.finish(self, thread);

        // The second barrier keeps a later round from overwriting what a thread has yet to read.
        let step = (!exports.is_empty()).then_some(Op::Barrier(BarrierScope::Internal));
        step.iter().for_each(|step| self.block.effect(step.clone(), &[]));
        for (position, receiver, access) in exports {
            let first = self.block.int(Scalar::U64, 0);
            let value = self.block.op(Op::Load(access), &[first], source.ty(receiver));
            match uniform.get_mut(position) {
                Some(passed) => *passed = Some(value),
                None => self.copier.bind(&mut self.block, &[receiver], &[value]),
            }
        }
        step.into_iter().for_each(|step| self.block.effect(step, &[]));
        uniform.into_iter().flatten().collect()
    }
}

/// A phase's function under construction, with the arguments that the block will pass.
struct Phase<'a> {
    builder: Builder,
    copier: Copier<'a>,
    arguments: Values,
    zero: Value,
    /// The thread's element of whatever is stored for it.
    own: Value,
}

impl<'a> Phase<'a> {
    fn new(splitter: &mut Splitter<'a>, thread: &InstData) -> Self {
        let (mut builder, mut copier) = (Builder::new(splitter.source.name), Copier::new(splitter.source));
        let indices: Values = thread.results.iter().map(|_| builder.parameter(Scalar::U64)).collect();
        copier.bind(&mut builder, &thread.results, &indices);
        let zero = builder.int(Scalar::U64, 0);
        let mut phase = Self { builder, copier, arguments: Values::new(), zero, own: zero };
        let counts: Values = thread.operands.iter().map(|&count| phase.import(splitter, count)).collect();
        for (&index, &count) in indices.iter().zip(&counts) {
            phase.builder.assume_below(index, count);
        }
        let thread = Numbering::new(&mut phase.builder, &counts, &indices).thread;
        phase.own = splitter.runner.keeper(splitter.module, &mut phase.builder, thread);
        phase
    }

    /// Copies `insts`, and gives the value for each receiver, unless control never gets there.
    fn run(&mut self, splitter: &mut Splitter<'a>, insts: &[Inst], handover: Handover) -> Vec<Option<Value>> {
        let source = splitter.source;
        let end = self.builder.open_block();
        handover.shortcut.into_iter().for_each(|target| self.copier.retarget(target, Target::Break(end)));
        for &inst in insts {
            source.walk(&[inst], &mut |_, data| data.uses().for_each(|value| self.import_if_older(splitter, value)));
            self.copier.insts(&mut self.builder, &[inst], &mut |_, _, _, _| None);
        }
        if let Some(values) = handover.values.filter(|_| self.builder.is_reachable()) {
            values.iter().for_each(|&value| self.import_if_older(splitter, value));
            self.builder.break_to(end, &self.copier.values(values));
        }
        self.builder.break_to(Label::FUNCTION, &[]);
        let passed = self.builder.close().unwrap_or_default();
        (0..handover.receivers.len()).map(|position| passed.get(position).copied()).collect()
    }

    fn import_if_older(&mut self, splitter: &mut Splitter<'a>, value: Value) {
        if splitter.copier.get(value).is_some() || splitter.homes.contains_key(&value) {
            self.import(splitter, value);
        }
    }

    fn import(&mut self, splitter: &mut Splitter<'a>, value: Value) -> Value {
        if let Some(imported) = self.copier.get(value) {
            return imported;
        }
        let (source, ty) = (splitter.source, splitter.source.ty(value));
        let imported = match (splitter.homes.get(&value).copied(), source.definition(value)) {
            (Some(Home::Stored(access)), _) => self.builder.op(Op::Load(access), &[self.own], ty),
            (Some(Home::Recomputed(_)), Some((op, operands)))
            | (None, Some((op @ (Op::Const(_) | Op::Undefined), operands))) => {
                let operands: Values = operands.iter().map(|&operand| self.import(splitter, operand)).collect();
                self.builder.op(op.clone(), &operands, ty)
            }
            _ => {
                self.arguments.extend(splitter.block.unpack(splitter.copier.values(&[value])[0]));
                let lanes: Values = (0..ty.lanes).map(|_| self.builder.parameter(ty.scalar)).collect();
                self.builder.pack(&lanes)
            }
        };
        self.copier.bind(&mut self.builder, &[value], &[imported]);
        imported
    }

    fn store(&mut self, access: Access, index: Value, value: Option<Value>) {
        let is_needed = |&value: &Value| match self.builder.function().definition(value) {
            Some((Op::Load(from), _)) => *from != access,
            definition => !matches!(definition, Some((Op::Undefined, _))),
        };
        if let Some(value) = value.filter(is_needed) {
            self.builder.effect(Op::Store(access), &[index, value]);
        }
    }

    fn finish(mut self, splitter: &mut Splitter, thread: &InstData) {
        self.builder.break_to(Label::FUNCTION, &[]);
        let function = self.builder.finish(Vec::new());
        if !function.body.insts.is_empty() {
            splitter.module.check(&function);
            let (function, dimensions) = (splitter.module.functions.push(function), thread.operands.len() as u8);
            let operands = [splitter.copier.values(&thread.operands), self.arguments].concat();
            splitter.block.effect(Op::Threads { function, dimensions }, &operands);
        }
    }
}
