//! Makes all of a block's threads go through a construct together, with those that would be elsewhere switched off.
//!
//! That is how a warp's threads meet under a condition that differs between them. The result has variables.

use super::block_array;
use super::levels::is_collective;
use crate::ir::*;
use crate::passes::{Copier, outline::outward_exits, rewrite};
use rustc_hash::FxHashMap;

/// `scope` names a construct that nothing jumps out of.
pub fn run_in_lockstep(module: &mut Module, source: &Function, scope: Label) -> Function {
    if scope != Label::FUNCTION {
        return rewrite(source, |copier, builder, data, operands| {
            (data.op.label() == Some(scope))
                .then(|| Lockstep::new(module, builder).construct(copier, builder, data, operands))
        });
    }
    let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
    let params = builder.parameters_like(source);
    let mut lockstep = Lockstep::new(module, &mut builder);
    lockstep.prepare(source, &mut builder, Target::Break(scope), &[]);
    lockstep.region(&mut copier, &mut builder, &source.body, &params);
    builder.break_to(Label::FUNCTION, &[]);
    builder.finish(Vec::new())
}

/// Somewhere that threads wait.
#[derive(Clone)]
struct Landing {
    number: u32,
    /// What they have brought.
    variables: Vec<Variable>,
}

struct Lockstep<'m> {
    module: &'m mut Module,
    /// The number of the landing that the thread waits at, or zero if it is on.
    waiting: Variable,
    depth: Depth,
    landings: FxHashMap<Target, Landing>,
}

impl<'m> Lockstep<'m> {
    fn new(module: &'m mut Module, builder: &mut Builder) -> Self {
        let (depth, on) = (builder.depth(), builder.int(Scalar::U32, 0));
        let waiting = builder.declare(depth, Scalar::U32, Some("waiting"));
        builder.set(waiting, on);
        Self { module, waiting, depth, landings: FxHashMap::default() }
    }

    fn prepare(&mut self, source: &Function, builder: &mut Builder, target: Target, receivers: &[Value]) -> Landing {
        let variables = receivers.iter().map(|&value| builder.declare(self.depth, source.ty(value), None)).collect();
        let landing = Landing { number: self.landings.len() as u32 + 1, variables };
        self.landings.insert(target, landing.clone());
        landing
    }

    fn waits_at(&self, builder: &mut Builder, number: u32) -> Value {
        let waiting = builder.get(self.waiting);
        builder.compare_int(CompareOp::Eq, waiting, number)
    }

    fn is_on(&self, builder: &mut Builder) -> Value {
        self.waits_at(builder, 0)
    }

    /// Sends the threads for which `condition` holds to `landing`, with `values`.
    fn send(&self, builder: &mut Builder, condition: Value, landing: &Landing, values: &[Value]) {
        let number = builder.int(Scalar::U32, landing.number);
        for (&variable, &new) in landing.variables.iter().zip(values).chain([(&self.waiting, &number)]) {
            let old = builder.get(variable);
            let value = builder.select(condition, new, old);
            builder.set(variable, value);
        }
    }

    /// Switches on the threads that wait at `landing`.
    fn wake(&self, builder: &mut Builder, landing: &Landing) {
        let is_here = self.waits_at(builder, landing.number);
        self.send(builder, is_here, &Landing { number: 0, variables: Vec::new() }, &[]);
    }

    fn region<'a>(&mut self, copier: &mut Copier<'a>, builder: &mut Builder, region: &Region, params: &[Value]) {
        copier.bind(builder, &region.params, params);
        for &inst in &region.insts {
            let data = &copier.source[inst];
            let mut operands = copier.values(&data.operands);
            builder.location = data.location;
            let types: Vec<Type> = data.results.iter().map(|&value| copier.source.ty(value)).collect();
            let results = match data.op {
                Op::Shuffle | Op::Ballot => {
                    let (is_on, flag) = (self.is_on(builder), operands.last_mut().expect("a `Bool`"));
                    *flag = builder.binary(BinaryOp::And, *flag, is_on);
                    builder.inst(data.op.clone(), &operands, &types)
                }
                Op::Thread | Op::Barrier(_) => builder.inst(data.op.clone(), &operands, &types),
                Op::Cold => Values::new(),
                _ if data.op.is_pure() => builder.inst(data.op.clone(), &operands, &types),
                _ if copier.source.contains(&[inst], &is_collective) => {
                    self.construct(copier, builder, data, &operands)
                }
                _ => self.if_on(copier, builder, inst, &types),
            };
            copier.bind(builder, &data.results, &results);
        }
        if let Some(Exit { target, values }) = &region.exit {
            let is_on = self.is_on(builder);
            self.send(builder, is_on, &self.landings[target], &copier.values(values));
        }
    }

    /// Copies an instruction that a thread runs by itself.
    fn if_on(&mut self, copier: &mut Copier, builder: &mut Builder, inst: Inst, types: &[Type]) -> Values {
        let (source, is_on) = (copier.source, self.is_on(builder));
        let (exits, nothing): (_, Values) =
            (outward_exits(source, &[inst]), types.iter().map(|&ty| builder.undefined(ty)).collect());
        let guard = builder.open_if(is_on);
        exits.iter().rev().for_each(|exit| copier.retarget(exit.target, Target::Break(builder.open_block())));
        copier.insts(builder, &[inst], &mut |_, _, _, _| None);
        if builder.is_reachable() {
            builder.break_to(guard, &copier.values(&source[inst].results));
        }
        for exit in exits {
            if let Some(values) = builder.close() {
                self.send(builder, is_on, &self.landings[&exit.target], &values);
                builder.break_to(guard, &nothing);
            }
        }
        builder.open_else();
        builder.break_to(guard, &nothing);
        builder.close().unwrap_or(nothing)
    }

    fn construct<'a>(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &InstData,
        operands: &[Value],
    ) -> Values {
        let (source, label) = (copier.source, data.op.label().expect("a construct"));
        let end = self.prepare(source, builder, Target::Break(label), &data.results);
        // For an `If`, this is its second arm.
        let other = self.prepare(source, builder, Target::Continue(label), &data.regions[0].params);
        match data.op {
            Op::If(_) => {
                let (is_on, fails) = (self.is_on(builder), builder.unary(UnaryOp::Not, operands[0]));
                let skips = builder.binary(BinaryOp::And, is_on, fails);
                self.send(builder, skips, &other, &[]);
                self.region(copier, builder, &data.regions[0], &[]);
                self.wake(builder, &other);
                self.region(copier, builder, &data.regions[1], &[]);
            }
            Op::Loop(_) => {
                other.variables.iter().zip(operands).for_each(|(&variable, &first)| builder.set(variable, first));
                let (rounds, _) = builder.open_loop(&[]);
                let params: Values = other.variables.iter().map(|&variable| builder.get(variable)).collect();
                self.region(copier, builder, &data.regions[0], &params);
                self.wake(builder, &other);
                let goes_on = self.is_any_on(builder);
                builder.exit_if(goes_on, Target::Continue(rounds), &[]);
                builder.break_to(rounds, &[]);
                builder.close();
            }
            _ => self.region(copier, builder, &data.regions[0], &[]),
        }
        self.wake(builder, &end);
        end.variables.iter().map(|&variable| builder.get(variable)).collect()
    }

    /// Whether any thread of the block is on.
    fn is_any_on(&mut self, builder: &mut Builder) -> Value {
        let flag = block_array(self.module, "any_on", Scalar::U32, 1);
        let (first, [no, yes]) = (builder.int(Scalar::U64, 0), [0, 1].map(|bit| builder.int(Scalar::U32, bit)));
        let step = |builder: &mut Builder| builder.effect(Op::Barrier(BarrierScope::Internal), &[]);
        builder.effect(Op::Store(flag), &[first, no]);
        step(builder);
        let is_on = self.is_on(builder);
        let label = builder.open_if(is_on);
        builder.effect(Op::Store(flag), &[first, yes]);
        builder.close_one_armed(label);
        step(builder);
        let any = builder.op(Op::Load(flag), &[first], Scalar::U32);
        step(builder);
        builder.compare_int(CompareOp::Ne, any, 0)
    }
}
