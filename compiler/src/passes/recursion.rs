//! Turns each `Loop` that is called by a `Recurse` into a plain loop with a stack. Afterwards there is no `Recurse`.
//!
//! A call saves what is still needed and starts the loop's next round. A return starts one too, which *resumes*: it skips
//! all code up to the call, and restores what was saved there. The constructs around a call, its *spine*, must have no
//! results or parameters. Values cross from one stretch of code between them to another in variables.

use super::{Copier, rewrite};
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub fn remove_recursion(memories: &mut PrimaryMap<Memory, MemoryData>, mut function: Function) -> Function {
    // An inner loop goes first, so that the outer one sees its stack as just more variables.
    while let Some((label, is_private)) = innermost_callee(&function) {
        function = rewrite(&function, |copier, builder, data, _| {
            (data.op == Op::Loop(label)).then(|| {
                Unwinder::new(copier.source, memories, label, &data.regions[0], is_private).unwind(copier, builder)
            })
        });
    }
    function
}

/// The last loop that is called, and whether it is inside a `Parallel`.
fn innermost_callee(function: &Function) -> Option<(Label, bool)> {
    let (mut called, mut last) = (Vec::new(), None);
    function.walk(&function.body.insts, &mut |_, data| {
        called.extend(if let Op::Recurse(label) = data.op { Some(label) } else { None })
    });
    function.walk(&function.body.insts, &mut |_, data| {
        last = data.op.label().filter(|label| called.contains(label)).or(last)
    });
    let label = last?;
    let holds_it = |data: &InstData| function.contains(&data.regions[0].insts, &|inner| inner.op == Op::Loop(label));
    Some((label, function.contains(&function.body.insts, &|data| matches!(data.op, Op::Parallel(_)) && holds_it(data))))
}

/// Something of the source's that may have to outlast a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Local {
    Value(Value),
    Variable(Variable),
}

/// Where things are in a loop's body. Positions count instructions in program order.
#[derive(Default)]
struct Survey {
    position: usize,
    /// For each call, its position, and the position from which code may run after it.
    calls: Vec<(usize, usize)>,
    /// The calls that each instruction of the spine is or holds.
    spine: FxHashMap<Inst, Range<usize>>,
    /// What the spine's regions define, with its position, in order.
    defined: Vec<(Local, usize)>,
    last_use: FxHashMap<Local, usize>,
}

impl Survey {
    fn region(&mut self, function: &Function, label: Label, region: &Region, loop_start: Option<usize>) {
        for &inst in &region.insts {
            let (data, first_call) = (&function[inst], self.calls.len());
            self.position += 1;
            let start = self.position;
            if !function.contains(&[inst], &|inner| inner.op == Op::Recurse(label)) {
                function.walk(&[inst], &mut |_, inner| {
                    let variable =
                        if let Op::Get(variable) = inner.op { Some(Local::Variable(variable)) } else { None };
                    self.last_use.extend(inner.uses().map(Local::Value).chain(variable).map(|local| (local, start)));
                });
                let variable = if let Op::Declare(variable) = data.op { Some(Local::Variable(variable)) } else { None };
                self.defined.extend(
                    data.results.iter().map(|&value| Local::Value(value)).chain(variable).map(|local| (local, start)),
                );
                continue;
            }
            assert!(
                data.results.is_empty() && data.regions.iter().all(|region| region.params.is_empty()),
                "values pass along a spine"
            );
            self.last_use.extend(data.operands.iter().map(|&value| (Local::Value(value), start)));
            if data.regions.is_empty() {
                self.calls.push((start, loop_start.unwrap_or(start)));
            }
            let loop_start = loop_start.or(matches!(data.op, Op::Loop(_)).then_some(start));
            data.regions.iter().for_each(|region| self.region(function, label, region, loop_start));
            self.spine.insert(inst, first_call..self.calls.len());
        }
    }
}

struct Unwinder<'a, 'm> {
    source: &'a Function,
    memories: &'m mut PrimaryMap<Memory, MemoryData>,
    label: Label,
    body: &'a Region,
    is_private: bool,
    survey: Survey,
    uses: SecondaryMap<Value, u32>,
    /// The variable that holds each local from one stretch to the next.
    holders: FxHashMap<Local, Variable>,
    /// Where each variable is saved, with one element for each depth.
    stacks: FxHashMap<Variable, Memory>,
}

/// The variables of the new loop. A call's number is its position among the calls plus one, and zero is none.
#[derive(Clone, Copy)]
struct Control {
    rounds: Label,
    /// The call that this round is skipping to.
    resume: Variable,
    /// The call that this activation returns to, and the depth at which that was made.
    caller: Variable,
    caller_depth: Variable,
}

impl<'a, 'm> Unwinder<'a, 'm> {
    fn new(
        source: &'a Function,
        memories: &'m mut PrimaryMap<Memory, MemoryData>,
        label: Label,
        body: &'a Region,
        is_private: bool,
    ) -> Self {
        let (mut survey, holders, stacks): (Survey, _, _) = Default::default();
        survey.region(source, label, body, None);
        Self {
            source,
            memories,
            label,
            body,
            is_private,
            survey,
            uses: source.use_counts_in(&body.insts),
            holders,
            stacks,
        }
    }

    fn unwind(mut self, copier: &mut Copier<'a>, builder: &mut Builder) -> Values {
        let outside = builder.depth();
        let [resume, caller, caller_depth] =
            [("resume", Scalar::U32), ("caller", Scalar::U32), ("caller_depth", Scalar::U64)].map(|(name, scalar)| {
                let (variable, zero) = (builder.declare(outside, scalar, Some(name)), builder.int(scalar, 0));
                builder.set(variable, zero);
                variable
            });
        let (rounds, _) = builder.open_loop(&[]);
        copier.retarget(Target::Break(self.label), Target::Break(builder.open_block()));
        self.region(copier, builder, self.body, Control { rounds, resume, caller, caller_depth }, outside);
        builder.close();
        let call = builder.get(caller);
        let is_outermost = builder.compare_int(CompareOp::Eq, call, 0);
        builder.exit_if(is_outermost, Target::Break(rounds), &[]);
        builder.set(resume, call);
        builder.continue_to(rounds, &[]);
        builder.close();
        Values::new()
    }

    fn region(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        region: &Region,
        control: Control,
        outside: Depth,
    ) {
        let mut rest = &region.insts[..];
        while let Some(at) = rest.iter().position(|inst| self.survey.spine.contains_key(inst)) {
            let is_running = leads_to(builder, control, 0..0);
            let stretch = builder.open_if(is_running);
            self.stretch(copier, builder, &rest[..at], outside);
            builder.close_one_armed(stretch);

            let (data, calls) = (&self.source[rest[at]], self.survey.spine[&rest[at]].clone());
            let is_entered = leads_to(builder, control, calls.clone());
            let entered = builder.open_if(is_entered);
            self.fetch(copier, builder, &data.operands);
            match builder.is_reachable().then(|| copier.values(&data.operands)) {
                Some(operands) if data.regions.is_empty() => self.call(builder, calls.start, operands[0], control),
                Some(operands) => self.construct(copier, builder, data, operands, control, outside),
                None => {}
            }
            builder.close_one_armed(entered);
            rest = &rest[at + 1..];
        }
        self.stretch(copier, builder, rest, outside);
        copier.exit(builder, region);
        // The last construct always leaves, but the branch around it hides that.
        builder.break_to(control.rounds, &[]);
    }

    fn construct(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        mut operands: Values,
        control: Control,
        outside: Depth,
    ) {
        if let [condition] = &mut operands[..] {
            let calls = data.regions[0].insts.iter().filter_map(|inst| self.survey.spine.get(inst).cloned());
            let in_first_arm =
                leads_to(builder, control, calls.reduce(|first, last| first.start..last.end).unwrap_or_default());
            let is_running = leads_to(builder, control, 0..0);
            *condition = builder.select(is_running, *condition, in_first_arm);
        }
        copier.construct(builder, data, &operands, |copier, builder, region, _| {
            self.region(copier, builder, region, control, outside)
        });
    }

    /// Copies code that has no call in it.
    fn stretch(&mut self, copier: &mut Copier<'a>, builder: &mut Builder, insts: &[Inst], outside: Depth) {
        let (source, mut used) = (self.source, Vec::new());
        source.walk(insts, &mut |_, data| used.extend(data.uses()));
        self.fetch(copier, builder, &used);
        let mut inner_uses = FxHashMap::<Value, u32>::default();
        used.iter().for_each(|&value| *inner_uses.entry(value).or_default() += 1);
        for &inst in insts {
            if let Op::Declare(variable) = source[inst].op {
                self.holders.insert(Local::Variable(variable), copier.declare(builder, outside, variable));
                continue;
            }
            copier.insts(builder, &[inst], &mut |_, _, _, _| None);
            for &result in source[inst]
                .results
                .iter()
                .filter(|&&result| self.uses[result] > inner_uses.get(&result).copied().unwrap_or(0))
            {
                let holder = builder.declare(outside, source.ty(result), source.values[result].name);
                self.holders.insert(Local::Value(result), holder);
                if let Some(value) = copier.get(result) {
                    builder.set(holder, value);
                }
            }
        }
    }

    /// Reads those of `values` that an earlier stretch computed.
    fn fetch(&self, copier: &mut Copier<'a>, builder: &mut Builder, values: &[Value]) {
        for &value in values {
            if let Some(&holder) = self.holders.get(&Local::Value(value)) {
                let held = builder.get(holder);
                copier.bind(builder, &[value], &[held]);
            }
        }
    }

    fn call(&mut self, builder: &mut Builder, call: usize, depth: Value, control: Control) {
        let (position, from) = self.survey.calls[call];
        let is_needed = |(local, at): &&(Local, usize)| {
            *at < position && self.survey.last_use.get(local).is_some_and(|&last| last > from)
        };
        let needed =
            self.survey.defined.iter().filter(is_needed).filter_map(|(local, _)| self.holders.get(local).copied());
        let saved: Vec<Variable> = needed.chain([control.caller, control.caller_depth]).collect();

        let is_running = leads_to(builder, control, 0..0);
        let calling = builder.open_if(is_running);
        for &variable in &saved {
            let (access, value) = (self.stack(builder, variable), builder.get(variable));
            builder.effect(Op::Store(access), &[depth, value]);
        }
        let number = builder.int(Scalar::U32, call as u64 + 1);
        builder.set(control.caller, number);
        builder.set(control.caller_depth, depth);
        builder.continue_to(control.rounds, &[]);
        builder.close_one_armed(calling);

        let (depth, none) = (builder.get(control.caller_depth), builder.int(Scalar::U32, 0));
        for variable in saved {
            let access = self.stack(builder, variable);
            let value = builder.op(Op::Load(access), &[depth], builder.function().variables[variable].0);
            builder.set(variable, value);
        }
        builder.set(control.resume, none);
    }

    fn stack(&mut self, builder: &Builder, variable: Variable) -> Access {
        let (ty, name) = builder.function().variables[variable];
        let bytes = ty.bytes() * MAX_RECURSION;
        let kind = if self.is_private { MemoryKind::Private(bytes) } else { MemoryKind::Scratch(bytes) };
        let stack = MemoryData { name: name.unwrap_or("stack"), kind, element_bytes: ty.bytes() };
        Access {
            memory: *self.stacks.entry(variable).or_insert_with(|| self.memories.push(stack)),
            stride: ty.bytes(),
            offset: 0,
        }
    }
}

/// Whether this round is not resuming, or is resuming one of `calls`.
fn leads_to(builder: &mut Builder, control: Control, calls: Range<usize>) -> Value {
    let resume = builder.get(control.resume);
    let (is_running, offset) = (
        builder.compare_int(CompareOp::Eq, resume, 0),
        builder.binary_int(BinaryOp::Sub, resume, calls.start as u64 + 1),
    );
    let is_among = builder.compare_int(CompareOp::Lt, offset, calls.len() as u64);
    builder.binary(BinaryOp::Or, is_running, is_among)
}
