//! Finds a loop's counter, and the values that it goes through.

use crate::ir::*;
use cranelift_entity::EntitySet;

/// A value from outside a loop, and a constant to add to it.
pub type Bound = (Value, i64);

/// A loop parameter that moves by one in each round, from a first value to a last, without wrapping.
pub struct Counter {
    pub param: Value,
    /// Its least and its greatest value.
    pub bounds: [Bound; 2],
    /// The branch that ends the loop once it has passed its last value. Without one, the loop ends on reaching that,
    /// and the bounds hold only if they are in order.
    pub test: Option<Inst>,
    /// Whether the loop has no other way out.
    pub is_only_end: bool,
    /// What is defined in the loop.
    pub inner: EntitySet<Value>,
}

impl Counter {
    pub fn of(function: &Function, data: &InstData) -> Option<Self> {
        let (&Op::Loop(label), [body]) = (&data.op, &data.regions[..]) else { return None };
        let (mut inner, mut labels, mut exits) = (EntitySet::new(), EntitySet::new(), Vec::from_iter(&body.exit));
        body.params.iter().for_each(|&param| _ = inner.insert(param));
        function.walk(&body.insts, &mut |_, data| {
            let params = data.regions.iter().flat_map(|region| &region.params);
            data.results.iter().chain(params).for_each(|&value| _ = inner.insert(value));
            data.op.label().into_iter().for_each(|label| _ = labels.insert(label));
            exits.extend(data.regions.iter().flat_map(|region| &region.exit));
        });
        let leaves = |exit: &Exit| exit.target != Target::Continue(label) && !labels.contains(exit.target.label());
        let continues = |data: &InstData| {
            data.regions.iter().flat_map(|region| &region.exit).any(|exit| exit.target == Target::Continue(label))
        };
        let step = |position: usize| {
            let step = |exit: &&Exit| match function.definition(exit.values[position])? {
                (Op::Binary(BinaryOp::Add), &[a, b]) if a == body.params[position] => {
                    Some(function.ty(a).scalar.signed().to_int(function.constant(b)?))
                }
                _ => None,
            };
            let mut steps = exits.iter().filter(|exit| exit.target == Target::Continue(label)).map(step);
            steps.next().flatten().filter(|&first| steps.all(|step| step == Some(first)))
        };
        // Every round that goes on must have got past the test.
        let tests = body.insts.iter().take_while(|&&inst| !function.contains(&[inst], &continues));
        let (param, bounds, test) = tests.copied().find_map(|test| {
            let (Op::If(_), [first, _]) = (&function[test].op, &function[test].regions[..]) else { return None };
            first.exit.as_ref().filter(|exit| first.insts.is_empty() && leaves(exit))?;
            let (&Op::Compare(op), &[a, b]) = function.definition(function[test].operands[0])? else { return None };
            let (param, end) = if inner.contains(a) { (a, b) } else { (b, a) };
            let position = body.params.iter().position(|&other| other == param).filter(|_| !inner.contains(end))?;
            let first = (data.operands[position], 0);
            match (op, param == a, step(position).filter(|_| function.ty(param).scalar.is_int())?) {
                (CompareOp::Le, false, 1) => Some((param, [first, (end, -1)], Some(test))),
                (CompareOp::Le, true, -1) => Some((param, [(end, 1), first], Some(test))),
                (CompareOp::Eq, _, 1) => Some((param, [first, (end, 0)], None)),
                (CompareOp::Eq, _, -1) => Some((param, [(end, 0), first], None)),
                _ => None,
            }
        })?;
        let is_only_end = exits.iter().filter(|exit| leaves(exit)).count() == 1;
        Some(Self { param, bounds, test, is_only_end, inner })
    }

    /// Whether the bounds are in order, given the builder's copies of their values.
    pub fn has_rounds(&self, builder: &mut Builder, [low, high]: [Value; 2]) -> Value {
        builder.compare(if self.test.is_some() { CompareOp::Lt } else { CompareOp::Le }, low, high)
    }
}
