//! Copying code into a builder, with a hook that may replace instructions on the way. Most passes are just a hook.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// Sees each instruction with its operands already copied, and gives what replaces its results, or `None` to copy it.
pub trait Hook<'a>: FnMut(&mut Copier<'a>, &mut Builder, &'a InstData, &[Value]) -> Option<Values> {}

impl<'a, F: FnMut(&mut Copier<'a>, &mut Builder, &'a InstData, &[Value]) -> Option<Values>> Hook<'a> for F {}

/// A copy of `source` with `hook` applied.
pub fn rewrite<'a>(source: &'a Function, mut hook: impl Hook<'a>) -> Function {
    let mut builder = Builder::like(source);
    let params = builder.parameters_like(source);
    let results = copy_call(&mut builder, source, &params, &mut hook);
    builder.break_to(Label::FUNCTION, &results);
    builder.finish(source.results.clone())
}

/// Adds the body of `callee`, with `hook` applied, and gives its results.
pub fn copy_call<'a>(
    builder: &mut Builder,
    callee: &'a Function,
    arguments: &[Value],
    hook: &mut impl Hook<'a>,
) -> Values {
    let mut copier = Copier::new(callee);
    copier.redirect(Label::FUNCTION, builder.open_block());
    copier.region(builder, &callee.body, arguments, hook);
    builder.close().unwrap_or_else(|| callee.results.iter().map(|&ty| builder.undefined(ty)).collect())
}

/// What the names of one function have become in a builder.
pub struct Copier<'a> {
    pub source: &'a Function,
    current: Option<Inst>,
    values: SecondaryMap<Value, Option<Value>>,
    targets: FxHashMap<Target, Target>,
    variables: FxHashMap<Variable, Variable>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function) -> Self {
        let values = SecondaryMap::with_capacity(source.values.len());
        Self { source, current: None, values, targets: FxHashMap::default(), variables: FxHashMap::default() }
    }

    /// The instruction that the hook is being shown.
    pub fn current(&self) -> Inst {
        self.current.expect("only a hook asks")
    }

    /// What `value` has become, if it has been copied.
    pub fn get(&self, value: Value) -> Option<Value> {
        self.values[value]
    }

    pub fn values(&self, values: &[Value]) -> Values {
        let mut values = Values::from_slice(values);
        values.iter_mut().for_each(|value| *value = self.values[*value].expect("a value is used before it is copied"));
        values
    }

    /// The copy of `value`, made now if need be. What has not been copied yet must be pure.
    pub fn recompute(&self, builder: &mut Builder, value: Value) -> Value {
        self.get(value).filter(|&copy| builder.depth_of(copy).is_some()).unwrap_or_else(|| {
            let (op, operands) = self.source.definition(value).expect("a parameter has been copied");
            let operands: Values = operands.iter().map(|&operand| self.recompute(builder, operand)).collect();
            builder.op(op.clone(), &operands, self.source.ty(value))
        })
    }

    pub fn bind(&mut self, builder: &mut Builder, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.values[old] = Some(new);
            if let Some(name) = self.source.values[old].name {
                builder.name(new, name);
            }
        }
    }

    /// Makes the copy of `variable`, at `depth`.
    pub fn declare(&mut self, builder: &mut Builder, depth: Depth, variable: Variable) -> Variable {
        let (ty, name) = self.source.variables[variable];
        *self.variables.entry(variable).insert_entry(builder.declare(depth, ty, name)).get()
    }

    /// Sends the exits to `old` to `new`.
    pub fn redirect(&mut self, old: Label, new: Label) {
        self.retarget(Target::Break(old), Target::Break(new));
        self.retarget(Target::Continue(old), Target::Continue(new));
    }

    pub fn retarget(&mut self, old: Target, new: Target) {
        self.targets.insert(old, new);
    }

    pub fn target(&self, old: Target) -> Target {
        self.targets[&old]
    }

    /// Copies `region`, with its exit, into the builder's open one.
    pub fn region(&mut self, builder: &mut Builder, region: &Region, params: &[Value], hook: &mut impl Hook<'a>) {
        self.bind(builder, &region.params, params);
        self.insts(builder, &region.insts, hook);
        self.exit(builder, region);
    }

    pub fn exit(&mut self, builder: &mut Builder, region: &Region) {
        if let (true, Some(exit)) = (builder.is_reachable(), &region.exit) {
            builder.exit(self.target(exit.target), &self.values(&exit.values));
        }
    }

    pub fn insts(&mut self, builder: &mut Builder, insts: &[Inst], hook: &mut impl Hook<'a>) {
        for &inst in insts {
            if !builder.is_reachable() {
                return;
            }
            let data = &self.source[inst];
            let operands = self.values(&data.operands);
            builder.location = data.location;
            let outer = self.current.replace(inst);
            let results =
                hook(self, builder, data, &operands).unwrap_or_else(|| self.inst(builder, data, &operands, hook));
            self.current = outer;
            self.bind(builder, &data.results, &results);
        }
    }

    /// Copies `insts` with both arms of each `If`, and gives the values that `region` then passes on.
    pub fn without_branches(&mut self, builder: &mut Builder, insts: &[Inst], region: &Region) -> Values {
        self.insts(builder, insts, &mut |copier, builder, data, operands| {
            matches!(data.op, Op::If(_)).then(|| copier.both_arms(builder, data, operands[0]))
        });
        self.values(&region.exit.as_ref().expect("it falls out or goes round").values)
    }

    /// Copies both arms of the `If` `data`, and selects between what they give.
    pub fn both_arms(&mut self, builder: &mut Builder, data: &InstData, condition: Value) -> Values {
        let [yes, no] = [0, 1].map(|arm| self.without_branches(builder, &data.regions[arm].insts, &data.regions[arm]));
        yes.into_iter().zip(no).map(|(yes, no)| builder.select(condition, yes, no)).collect()
    }

    /// Opens a construct like `data`, and gives the parameters of its region.
    pub fn open(&mut self, builder: &mut Builder, data: &InstData, operands: &[Value]) -> Values {
        let (label, params) = match data.op {
            Op::Block(_) => (builder.open_block(), Values::new()),
            Op::If(_) => (builder.open_if(operands[0]), Values::new()),
            Op::Loop(_) => builder.open_loop(operands),
            _ => builder.open_parallel(operands),
        };
        self.redirect(data.op.label().expect("a construct"), label);
        params
    }

    /// Copies a construct, with `region` copying each of its regions, and gives its results.
    pub fn construct(
        &mut self,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
        mut region: impl FnMut(&mut Self, &mut Builder, &'a Region, &[Value]),
    ) -> Values {
        let params = self.open(builder, data, operands);
        region(self, builder, &data.regions[0], &params);
        if let Some(second) = data.regions.get(1) {
            builder.open_else();
            region(self, builder, second, &[]);
        }
        builder.close().unwrap_or_default()
    }

    fn inst(
        &mut self,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
        hook: &mut impl Hook<'a>,
    ) -> Values {
        let op = match data.op {
            _ if !data.regions.is_empty() => {
                return self.construct(builder, data, operands, |this, b, region, params| {
                    this.region(b, region, params, hook)
                });
            }
            Op::Declare(variable) => {
                self.declare(builder, builder.depth(), variable);
                return Values::new();
            }
            Op::Recurse(label) => Op::Recurse(self.target(Target::Continue(label)).label()),
            Op::Get(variable) => Op::Get(self.variables[&variable]),
            Op::Set(variable) => Op::Set(self.variables[&variable]),
            _ => data.op.clone(),
        };
        match data.results[..] {
            [result] => builder.inst(op, operands, &[self.source.ty(result)]),
            ref results => builder.inst(op, operands, &Vec::from_iter(results.iter().map(|&it| self.source.ty(it)))),
        }
    }
}
