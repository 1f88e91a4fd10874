//! Turns variables into values. Afterwards there is no `Declare`, `Get` or `Set`.
//!
//! A construct gains a result, and a loop a parameter too, for each outer variable that is set inside it.

use super::Copier;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub fn promote_variables(source: &Function) -> Function {
    let mut builder = Builder::like(source);
    let mut promoter = Promoter { carried: FxHashMap::default(), current: SecondaryMap::new() };
    promoter.survey(source, &source.body);
    let params = builder.parameters_like(source);
    let mut copier = Copier::new(source);
    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    promoter.region(&mut copier, &mut builder, &source.body, &params);
    builder.finish(source.results.clone())
}

struct Promoter {
    /// The outer variables that each construct sets.
    carried: FxHashMap<Label, Vec<Variable>>,
    current: SecondaryMap<Variable, Option<Value>>,
}

impl Promoter {
    /// Gives the variables that `region` sets and does not declare.
    fn survey(&mut self, source: &Function, region: &Region) -> BTreeSet<Variable> {
        let mut set = BTreeSet::new();
        for data in region.insts.iter().rev().map(|&inst| &source[inst]) {
            match (&data.op, data.op.label()) {
                (Op::Set(variable), _) => _ = set.insert(*variable),
                (Op::Declare(variable), _) => _ = set.remove(variable),
                (_, Some(label)) => {
                    let inner: BTreeSet<_> =
                        data.regions.iter().flat_map(|region| self.survey(source, region)).collect();
                    set.extend(&inner);
                    self.carried.insert(label, inner.into_iter().collect());
                }
                _ => {}
            }
        }
        set
    }

    /// `values`, followed by those of the variables that `label` carries.
    fn with_carried(&self, values: &[Value], label: Label) -> Values {
        let carried = self.carried.get(&label).into_iter().flatten();
        values
            .iter()
            .copied()
            .chain(carried.map(|&variable| self.current[variable].expect("a declared variable")))
            .collect()
    }

    fn assign(&mut self, source: &Function, builder: &mut Builder, variable: Variable, value: Value) {
        self.current[variable] = Some(value);
        if let Some(name) = source.variables[variable].1 {
            builder.name(value, name);
        }
    }

    /// Takes the variables that `label` carries from the end of `values`.
    fn assign_carried(&mut self, source: &Function, builder: &mut Builder, label: Label, values: &[Value]) {
        for (variable, &value) in self.carried[&label].clone().into_iter().rev().zip(values.iter().rev()) {
            self.assign(source, builder, variable, value);
        }
    }

    fn region<'a>(&mut self, copier: &mut Copier<'a>, builder: &mut Builder, region: &Region, params: &[Value]) {
        copier.bind(builder, &region.params, params);
        copier.insts(builder, &region.insts, &mut |copier, builder, data, operands| {
            self.inst(copier, builder, data, operands)
        });
        if let (true, Some(Exit { target, values })) = (builder.is_reachable(), &region.exit) {
            builder.exit(copier.target(*target), &self.with_carried(&copier.values(values), target.label()));
        }
    }

    fn inst<'a>(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
    ) -> Option<Values> {
        let source = copier.source;
        match data.op {
            Op::Declare(variable) => self.current[variable] = Some(builder.undefined(source.variables[variable].0)),
            Op::Set(variable) => self.assign(source, builder, variable, operands[0]),
            Op::Get(variable) => return Some(self.current[variable].into_iter().collect()),
            _ => {
                let label = data.op.label()?;
                let (is_loop, before) = (matches!(data.op, Op::Loop(_)), self.with_carried(operands, label));
                let results = copier.construct(
                    builder,
                    data,
                    if is_loop { &before } else { operands },
                    |copier, builder, region, params| {
                        self.assign_carried(source, builder, label, if is_loop { params } else { &before });
                        self.region(copier, builder, region, params);
                    },
                );
                self.assign_carried(source, builder, label, &results);
                return Some(results);
            }
        }
        Some(Values::new())
    }
}
