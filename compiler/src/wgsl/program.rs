//! A shader while it is still IR, and the two things that its passes do: rewrite functions and call routines.

use super::Features;
use super::interface::{Group, SLOT_BYTES};
use super::term::Term;
use crate::{ir::*, passes::Copier};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// An instruction that a pass may replace.
pub struct Site<'a> {
    /// The function that is being copied.
    pub source: &'a Function,
    pub function: FunctionId,
    pub data: &'a InstData,
    /// As they are in the copy.
    pub operands: &'a [Value],
}

impl Site<'_> {
    /// The type of the instruction's first result, if it has one.
    pub fn result(&self) -> Option<Type> {
        self.data.results.first().map(|&value| self.source.ty(value))
    }
}

/// The functions of one shader. The module's entry takes its workgroup's column and row, and its place in that.
pub struct Program {
    pub module: Module,
    pub launch: Memory,
    pub report: Memory,
    pub group: Group,
    pub features: Features,
    /// The slot of the launch buffer at which the slices' offsets start.
    pub offsets: usize,
    /// The slot after those, from which the starts of any paged memories follow.
    pub starts: usize,
    /// Each routine, by its name and the types of its parameters and results.
    routines: FxHashMap<(&'static str, Vec<Type>, Vec<Type>), FunctionId>,
}

impl Program {
    /// Starts a shader that uses the memories of `plan`, and has no function yet.
    pub fn new(plan: &Module, launch_slots: usize, report_slots: usize, features: Features) -> Self {
        let mut memories = plan.memories.clone();
        let slices = memories.values().filter(|memory| matches!(memory.kind, MemoryKind::Argument { .. })).count();
        let launch = memories.push(slots("launch", MemoryKind::Scratch, launch_slots + slices));
        let report = memories.push(slots("report", MemoryKind::Scratch, report_slots));
        let (functions, faults) = (PrimaryMap::new(), PrimaryMap::new());
        let module =
            Module { entry: plan.entry, functions, memories, faults, prints: Vec::new(), options: plan.options };
        let group = Group { threads: features.loop_threads, iterations: features.loop_threads };
        let routines = FxHashMap::default();
        Self { module, launch, report, group, features, offsets: launch_slots, starts: launch_slots + slices, routines }
    }

    /// Calls the routine called `name`, which `body` defines the first time that it is given these types.
    pub fn call(
        &mut self,
        builder: &mut Builder,
        name: &'static str,
        arguments: &[Value],
        results: &[Type],
        body: impl FnOnce(&RefCell<Builder>, &[Value]) -> Values,
    ) -> Values {
        let types = arguments.iter().map(|&value| builder.ty(value)).collect();
        let routine = *self.routines.entry((name, types, results.to_vec())).or_insert_with_key(|(_, types, _)| {
            let mut builder = Builder::new(name);
            let params: Values = types.iter().map(|&ty| builder.parameter(ty)).collect();
            let builder = RefCell::new(builder);
            let values = body(&builder, &params);
            let mut builder = builder.into_inner();
            builder.break_to(Label::FUNCTION, &values);
            self.module.functions.push(builder.finish(results.to_vec()))
        });
        builder.inst(Op::Call(routine), arguments, results)
    }

    /// Calls a routine that is a formula of its `N` arguments.
    pub fn formula<const N: usize>(
        &mut self,
        builder: &mut Builder,
        name: &'static str,
        arguments: &[Value],
        result: Type,
        formula: impl for<'b> FnOnce([Term<'b>; N]) -> Term<'b>,
    ) -> Value {
        self.call(builder, name, arguments, &[result], |builder, params| {
            let terms = std::array::from_fn(|at| Term::new(builder, params[at]).named(["a", "b", "c"][at]));
            one(formula(terms).value)
        })[0]
    }

    /// Applies `hook` to the functions that there are now, and not to the routines that it adds.
    pub fn rewrite_present(&mut self, mut hook: impl Hook) {
        self.module.functions.keys().for_each(|id| self.rewrite_one(id, |ty| ty, &mut hook));
        self.check();
    }

    /// Applies `hook` to every function, and to each routine that it adds.
    pub fn rewrite(&mut self, hook: impl Hook) {
        self.retype(|ty| ty, hook);
    }

    /// As [`Program::rewrite`], with the types of parameters and results changed by `retype`.
    pub fn retype(&mut self, retype: impl Fn(Type) -> Type, mut hook: impl Hook) {
        let mut next = 0;
        while next < self.module.functions.len() {
            self.rewrite_one(FunctionId::new(next), &retype, &mut hook);
            next += 1;
        }
        self.check();
    }

    /// An early return stays one, where [`crate::passes::rewrite`] would make it a break that WGSL cannot spell.
    fn rewrite_one(&mut self, id: FunctionId, retype: impl Fn(Type) -> Type, hook: &mut impl Hook) {
        let source = &self.module.functions[id].clone();
        let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
        let params: Values =
            source.body.params.iter().map(|&param| builder.parameter(retype(source.ty(param)))).collect();
        copier.redirect(Label::FUNCTION, Label::FUNCTION);
        copier.region(&mut builder, &source.body, &params, &mut |_, builder, data, operands| {
            data.regions.is_empty().then(|| hook(self, builder, Site { source, function: id, data, operands }))?
        });
        self.module.functions[id] = builder.finish(source.results.iter().map(|&ty| retype(ty)).collect());
    }

    pub fn check(&self) {
        self.module.functions.values().for_each(|function| self.module.check(function));
    }
}

/// Sees each instruction but the constructs, and gives what replaces its results, or `None` to copy it.
pub trait Hook: FnMut(&mut Program, &mut Builder, Site) -> Option<Values> {}

impl<F: FnMut(&mut Program, &mut Builder, Site) -> Option<Values>> Hook for F {}

/// A memory of `count` slots.
pub fn slots(name: &'static str, kind: fn(u32) -> MemoryKind, count: usize) -> MemoryData {
    MemoryData { name, kind: kind(count as u32 * SLOT_BYTES), element_bytes: SLOT_BYTES }
}

/// The access and the index that reach a slot.
pub fn slot(builder: &mut Builder, memory: Memory, slot: usize) -> (Access, Value) {
    (Access { memory, stride: SLOT_BYTES, offset: 0 }, builder.int(Scalar::U64, slot as u64))
}

/// The scalar whose bits a slot holds.
pub fn load_slot(builder: &mut Builder, memory: Memory, at: usize, scalar: Scalar) -> Value {
    let (access, index) = slot(builder, memory, at);
    builder.op(Op::Load(access), &[index], scalar)
}

/// One result, as a hook gives it.
pub fn one(value: Value) -> Values {
    Values::from_elem(value, 1)
}

/// Does a lane-wise operation by calling `lane` with the scalars of each lane.
pub fn lane_by_lane(
    builder: &mut Builder,
    operands: &[Value],
    lanes: u8,
    mut lane: impl FnMut(&mut Builder, &[Value]) -> Value,
) -> Value {
    let results = (0..lanes).map(|at| {
        let scalars: Values = operands.iter().map(|&operand| builder.extract(operand, at)).collect();
        lane(builder, &scalars)
    });
    let results: Values = results.collect();
    builder.pack(&results)
}
