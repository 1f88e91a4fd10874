//! Splits a kernel into host steps and dispatches.
//!
//! It needs a kernel with no calls, variables or nested `Parallel`. Afterwards the entry has a `Dispatch` for each
//! `Parallel` and, where serial code runs on the device, for each stretch of it that touches memory.

use super::Copier;
use crate::{SerialCode, ir::*};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

/// Gives the dispatches, and last the host steps.
pub fn outline_dispatches(kernel: &Function, serial: SerialCode) -> PrimaryMap<FunctionId, Function> {
    let mut outliner = Outliner { kernel, serial, uses: kernel.use_counts(), functions: PrimaryMap::new() };
    let (mut builder, mut copier) = (Builder::new(kernel.name), Copier::new(kernel));
    let params = builder.parameters_like(kernel);
    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    outliner.region(&mut copier, &mut builder, &kernel.body, &params);
    outliner.functions.push(builder.finish(kernel.results.clone()));
    outliner.functions
}

struct Outliner<'a> {
    kernel: &'a Function,
    serial: SerialCode,
    uses: SecondaryMap<Value, u32>,
    functions: PrimaryMap<FunctionId, Function>,
}

impl<'a> Outliner<'a> {
    fn region(&mut self, copier: &mut Copier<'a>, builder: &mut Builder, region: &Region, params: &[Value]) {
        let kernel = self.kernel;
        let is_parallel = |inst: &Inst| kernel.contains(&[*inst], &|data| matches!(data.op, Op::Parallel(_)));
        let touches = |inst: &Inst| kernel.contains(&[*inst], &|data| data.op.access().is_some());
        copier.bind(builder, &region.params, params);
        for mut run in region.insts.chunk_by(|a, b| !is_parallel(a) && !is_parallel(b)) {
            if self.serial == SerialCode::OnDevice
                && !is_parallel(&run[0])
                && let (Some(first), Some(last)) = (run.iter().position(touches), run.iter().rposition(touches))
            {
                copier.insts(builder, &run[..first], &mut |_, _, _, _| None);
                self.serial_dispatch(copier, builder, &run[first..=last]);
                run = &run[last + 1..];
            }
            copier.insts(builder, run, &mut |copier, builder, data, operands| match data.op {
                Op::Parallel(label) => Some(self.parallel_dispatch(copier, builder, label, &data.regions[0], operands)),
                _ if data.regions.is_empty() => None,
                _ => Some(
                    copier.construct(builder, data, operands, |c, b, region, params| self.region(c, b, region, params)),
                ),
            });
        }
        copier.exit(builder, region);
        // A dispatch that never returns is not known as such here.
        if builder.is_reachable() {
            let undefined: Values = kernel.results.iter().map(|&ty| builder.undefined(ty)).collect();
            builder.break_to(Label::FUNCTION, &undefined);
        }
    }

    fn parallel_dispatch(
        &mut self,
        host: &Copier,
        builder: &mut Builder,
        label: Label,
        body: &Region,
        bounds: &[Value],
    ) -> Values {
        let mut callee = Callee::new(self.kernel, bounds);
        let indices: Values = body.params.iter().map(|_| callee.builder.parameter(Scalar::U64)).collect();
        callee.copier.bind(&mut callee.builder, &body.params, &indices);
        callee.import_free_values(host, builder, &body.insts);
        callee.copier.redirect(label, Label::FUNCTION);
        let mut is_brief = false;
        callee.copier.region(&mut callee.builder, body, &indices, &mut |_, _, data, _| {
            (data.op == Op::Note(Note::Brief)).then(Values::new).inspect(|_| is_brief = true)
        });
        let function = self.functions.push(callee.builder.finish(Vec::new()));
        if is_brief {
            return builder.inst(Op::Threads { function, dimensions: 1 }, &callee.operands[1..], &[]);
        }
        builder.inst(Op::Dispatch { function, dimensions: indices.len() as u8 }, &callee.operands, &[])
    }

    /// The dispatch returns the number of the way by which `insts` were left, and then the values of every way: first
    /// those that later code uses, then those of each exit to a construct of the host's.
    fn serial_dispatch(&mut self, host: &mut Copier, builder: &mut Builder, insts: &[Inst]) {
        if !builder.is_reachable() {
            return;
        }
        let kernel = self.kernel;
        let inner_uses = kernel.use_counts_in(insts);
        let defined = insts.iter().flat_map(|&inst| kernel[inst].results.iter().copied());
        let escaping: Values = defined.filter(|&value| self.uses[value] > inner_uses[value]).collect();
        let exits = outward_exits(kernel, insts);
        let ways: Vec<&[Value]> =
            [&escaping[..]].into_iter().chain(exits.iter().map(|exit| &exit.values[..])).collect();

        let mut callee = Callee::new(kernel, &[]);
        callee.import_free_values(host, builder, insts);
        for exit in exits.iter().rev() {
            callee.copier.retarget(exit.target, Target::Break(callee.builder.open_block()));
        }
        callee.copier.insts(&mut callee.builder, insts, &mut |_, _, _, _| None);
        let mut values = callee.builder.is_reachable().then(|| callee.copier.values(&escaping));
        for way in 0..ways.len() {
            if way > 0 {
                values = callee.builder.close();
            }
            values.iter().for_each(|values| callee.leave(&ways, way, values));
        }

        let scalars =
            ways.concat().into_iter().map(|value| kernel.ty(value)).flat_map(|ty| vec![ty.scalar; ty.lanes.into()]);
        let types: Vec<Type> =
            (ways.len() > 1).then_some(Scalar::U32).into_iter().chain(scalars).map(Type::from).collect();
        let function = self.functions.push(callee.builder.finish(types.clone()));
        let results = builder.inst(Op::Dispatch { function, dimensions: 0 }, &callee.operands, &types);
        let mut scalars = results.iter().copied().skip(usize::from(ways.len() > 1));
        for (way, old) in ways.iter().enumerate() {
            let lanes =
                old.iter().map(|&value| scalars.by_ref().take(kernel.ty(value).lanes.into()).collect::<Values>());
            let new: Values = lanes.map(|lanes| builder.pack(&lanes)).collect();
            if way == 0 {
                host.bind(builder, old, &new);
            } else {
                let is_taken = builder.compare_int(CompareOp::Eq, results[0], way as u64);
                builder.exit_if(is_taken, host.target(exits[way - 1].target), &new);
            }
        }
    }
}

/// One exit for each target outside `insts` that they jump to.
pub(super) fn outward_exits<'a>(kernel: &'a Function, insts: &[Inst]) -> Vec<&'a Exit> {
    let (mut inner, mut exits) = (FxHashSet::default(), Vec::<&Exit>::new());
    kernel.walk(insts, &mut |_, data| {
        inner.extend(data.op.label());
        for exit in data.regions.iter().flat_map(|region| &region.exit) {
            if !inner.contains(&exit.target.label()) && exits.iter().all(|seen| seen.target != exit.target) {
                exits.push(exit);
            }
        }
    });
    exits
}

/// A dispatch's function under construction, with the operands that the host will pass.
struct Callee<'a> {
    builder: Builder,
    copier: Copier<'a>,
    operands: Values,
}

impl<'a> Callee<'a> {
    fn new(kernel: &'a Function, bounds: &[Value]) -> Self {
        Self { builder: Builder::new(kernel.name), copier: Copier::new(kernel), operands: bounds.into() }
    }

    /// The free values are those that the host has already computed.
    fn import_free_values(&mut self, host: &Copier, host_builder: &mut Builder, insts: &[Inst]) {
        let kernel = self.copier.source;
        kernel.walk(insts, &mut |_, data| {
            data.uses()
                .filter(|&value| host.get(value).is_some())
                .for_each(|value| _ = self.import(host, host_builder, value));
        });
    }

    fn import(&mut self, host: &Copier, host_builder: &mut Builder, value: Value) -> Value {
        if let Some(imported) = self.copier.get(value) {
            return imported;
        }
        let (kernel, ty) = (self.copier.source, self.copier.source.ty(value));
        let imported = match kernel.definition(value) {
            // These cost next to nothing, and tell later passes what a parameter would hide.
            Some((op @ (Op::Const(_) | Op::Undefined | Op::Splat | Op::Pack | Op::Cast), operands))
                if operands
                    .iter()
                    .all(|&operand| host.get(operand).is_some() && kernel.ty(operand).bytes() < ty.bytes()) =>
            {
                let operands: Values =
                    operands.iter().map(|&operand| self.import(host, host_builder, operand)).collect();
                self.builder.op(op.clone(), &operands, ty)
            }
            _ => {
                self.operands.extend(host_builder.unpack(host.values(&[value])[0]));
                let lanes: Values = (0..ty.lanes).map(|_| self.builder.parameter(ty.scalar)).collect();
                self.builder.pack(&lanes)
            }
        };
        self.copier.bind(&mut self.builder, &[value], &[imported]);
        imported
    }

    /// Returns `values` as those of `ways[way]`.
    fn leave(&mut self, ways: &[&[Value]], way: usize, values: &[Value]) {
        let mut results: Values =
            (ways.len() > 1).then(|| self.builder.int(Scalar::U32, way as u64)).into_iter().collect();
        for (other, old) in ways.iter().enumerate() {
            for (position, &old) in old.iter().enumerate() {
                let value =
                    if other == way { values[position] } else { self.builder.undefined(self.copier.source.ty(old)) };
                results.extend(self.builder.unpack(value));
            }
        }
        self.builder.break_to(Label::FUNCTION, &results);
    }
}
