//! Turns each local array that is only ever indexed by constants into variables, one for each scalar.

use super::{Copier, rewrite};
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Gives `None` if there is no such array.
pub fn promote_arrays(module: &Module, source: &Function) -> Option<Function> {
    let promoted = promotable(module, source);
    if promoted.is_empty() {
        return None;
    }
    let mut promoter = Promoter { module, promoted, serial: Locals::default(), parallel: None };
    Some(rewrite(source, |copier, builder, data, operands| promoter.inst(copier, builder, data, operands)))
}

fn promotable(module: &Module, source: &Function) -> FxHashSet<Memory> {
    let (mut locals, mut pinned) = (FxHashSet::default(), FxHashSet::default());
    source.walk(&source.body.insts, &mut |_, data| match data.op {
        Op::Load(Access { memory, stride, offset }) | Op::Store(Access { memory, stride, offset }) => {
            let (MemoryKind::Private(bytes) | MemoryKind::Scratch(bytes)) = module.memories[memory].kind else {
                return;
            };
            let at = source.int_constant(data.operands[0]).map(|index| index * i128::from(stride) + i128::from(offset));
            if at.is_some_and(|at| at < bytes.into()) {
                locals.insert(memory)
            } else {
                pinned.insert(memory)
            };
        }
        Op::Atomic(_, access) => _ = pinned.insert(access.memory),
        // A variable cannot be set from inside a parallel loop.
        Op::Parallel(_) => source.walk(&data.regions[0].insts, &mut |_, data| {
            if let Op::Store(Access { memory, .. }) = data.op
                && let MemoryKind::Scratch(_) = module.memories[memory].kind
            {
                pinned.insert(memory);
            }
        }),
        _ => {}
    });
    &locals - &pinned
}

/// The variables of the serial code, or of one parallel loop.
#[derive(Default)]
struct Locals {
    depth: Option<Depth>,
    variables: FxHashMap<(Memory, u64), Variable>,
}

struct Promoter<'a> {
    module: &'a Module,
    promoted: FxHashSet<Memory>,
    serial: Locals,
    parallel: Option<Locals>,
}

impl<'a> Promoter<'a> {
    fn inst(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
    ) -> Option<Values> {
        self.serial.depth.get_or_insert(builder.depth());
        match data.op {
            Op::Load(access) if self.promoted.contains(&access.memory) => {
                let ty = copier.source.ty(data.results[0]);
                let variables = self.variables(builder, access, operands[0], ty);
                let lanes: Values = variables.into_iter().map(|variable| builder.get(variable)).collect();
                let whole = builder.pack(&lanes);
                Some([builder.bitcast(whole, ty.scalar)].into_iter().collect())
            }
            Op::Store(access) if self.promoted.contains(&access.memory) => {
                let variables = self.variables(builder, access, operands[0], builder.ty(operands[1]));
                for (variable, lane) in variables.into_iter().zip(builder.unpack(operands[1])) {
                    let lane = builder.bitcast(lane, builder.function().variables[variable].0.scalar);
                    builder.set(variable, lane);
                }
                Some(Values::new())
            }
            Op::Parallel(_) => Some(copier.construct(builder, data, operands, |copier, builder, region, params| {
                self.parallel = Some(Locals { depth: Some(builder.depth()), ..Locals::default() });
                copier.region(builder, region, params, &mut |c, b, data, operands| self.inst(c, b, data, operands));
                self.parallel = None;
            })),
            _ => None,
        }
    }

    /// The variable for each lane of an access.
    fn variables(&mut self, builder: &mut Builder, access: Access, index: Value, ty: Type) -> Vec<Variable> {
        let memory = &self.module.memories[access.memory];
        let locals = match (&memory.kind, &mut self.parallel) {
            (MemoryKind::Private(_), Some(locals)) => locals,
            _ => &mut self.serial,
        };
        let first =
            builder.known(index).expect("a constant index") * u64::from(access.stride) + u64::from(access.offset);
        let places = (0..u64::from(ty.lanes)).map(|lane| (access.memory, first + lane * u64::from(ty.scalar.bytes())));
        let depth = locals.depth.expect("set on entry");
        places
            .map(|place| {
                *locals.variables.entry(place).or_insert_with(|| builder.declare(depth, ty.scalar, Some(memory.name)))
            })
            .collect()
    }
}
