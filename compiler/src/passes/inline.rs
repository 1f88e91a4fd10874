//! Pastes every callee into the kernel, and runs each inner `Parallel` in sequence.
//! Afterwards there is no `Call`, no `Parallel` inside another, and no `Private` memory in serial code.

use super::{Copier, copy_call, rewrite};
use crate::{Diagnostic, ir::*};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

/// The most instructions that a kernel may have once its calls are pasted in.
const MAX_INSTS: usize = 500_000;

pub fn inline_calls(module: &mut Module) -> Result<Function, Diagnostic> {
    let Module { entry, functions, memories, .. } = module;
    let mut inliner = Inliner {
        functions,
        memories,
        callers: vec![*entry],
        in_parallel: false,
        scratch: FxHashMap::default(),
        refusal: None,
    };
    let kernel =
        rewrite(&functions[*entry], |copier, builder, data, operands| inliner.inst(copier, builder, data, operands));
    inliner.refusal.map_or(Ok(kernel), Err)
}

struct Inliner<'a> {
    functions: &'a PrimaryMap<FunctionId, Function>,
    memories: &'a mut PrimaryMap<Memory, MemoryData>,
    callers: Vec<FunctionId>,
    in_parallel: bool,
    /// What each callee's array is when the callee is called from serial code.
    scratch: FxHashMap<Memory, Memory>,
    refusal: Option<Diagnostic>,
}

impl<'a> Inliner<'a> {
    fn inst(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
    ) -> Option<Values> {
        match data.op {
            Op::Call(callee) if self.refusal.is_none() => self.call(builder, callee, operands),
            Op::Parallel(label) if self.in_parallel => {
                self.sequence(copier, builder, label, &data.regions[0], operands, &mut Values::new());
                Some(Values::new())
            }
            Op::Parallel(_) => {
                self.in_parallel = true;
                let results =
                    copier.construct(builder, data, operands, |c, b, region, params| self.region(c, b, region, params));
                self.in_parallel = false;
                Some(results)
            }
            Op::Load(access) => {
                let op = Op::Load(self.relocate(access));
                Some(builder.inst(op, operands, &[copier.source.ty(data.results[0])]))
            }
            Op::Store(access) => Some(builder.inst(Op::Store(self.relocate(access)), operands, &[])),
            _ => None,
        }
    }

    fn relocate(&mut self, access: Access) -> Access {
        match self.memories[access.memory] {
            MemoryData { kind: MemoryKind::Private(bytes), name, element_bytes } if !self.in_parallel => {
                let scratch = MemoryData { kind: MemoryKind::Scratch(bytes), name, element_bytes };
                Access {
                    memory: *self.scratch.entry(access.memory).or_insert_with(|| self.memories.push(scratch)),
                    ..access
                }
            }
            _ => access,
        }
    }

    fn region(&mut self, copier: &mut Copier<'a>, builder: &mut Builder, region: &Region, params: &[Value]) {
        copier.region(builder, region, params, &mut |copier, builder, data, operands| {
            self.inst(copier, builder, data, operands)
        });
    }

    fn call(&mut self, builder: &mut Builder, id: FunctionId, arguments: &[Value]) -> Option<Values> {
        let callee = &self.functions[id];
        let refusal = if self.callers.contains(&id) {
            format!("`{}` calls itself, which a kernel cannot do; write a loop instead", callee.name)
        } else if builder.function().insts.len() > MAX_INSTS {
            format!("the kernel grows past {MAX_INSTS} operations here; split it, or call `{}` in a loop", callee.name)
        } else {
            self.callers.push(id);
            let results =
                copy_call(builder, callee, arguments, &mut |c, b, data, operands| self.inst(c, b, data, operands));
            self.callers.pop();
            return Some(results);
        };
        self.refusal = Some(Diagnostic::new(builder.location, refusal));
        None
    }

    /// One counted loop for each dimension of `bounds`, around `body`.
    fn sequence(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        label: Label,
        body: &Region,
        bounds: &[Value],
        indices: &mut Values,
    ) {
        let &[start, end, ref inner @ ..] = bounds else {
            copier.redirect(label, builder.open_block());
            self.region(copier, builder, body, indices);
            builder.close();
            return;
        };
        let (count, index) = builder.open_count(start, end);
        indices.push(index);
        self.sequence(copier, builder, label, body, inner, indices);
        builder.close_count(count, index);
    }
}
