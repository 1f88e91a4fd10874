//! Carries integers out of branches and round loops in 32 bits, and follows their ranges there.

use super::*;

/// What is passed to one result of a construct, or to one parameter of a loop.
pub struct Arrival {
    /// If it travels as an `I32`, the range that it is expected to keep to.
    expected: Option<Range>,
    /// The range of all that has been passed so far.
    seen: Range,
}

impl<'a> Narrower<'a> {
    pub(super) fn construct(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        label: Label,
        operands: &[Value],
    ) -> Values {
        let (params, sums) = (&data.regions[0].params, self.expect_small_sums(copier, builder, data));
        for (target, receivers) in [(Target::Break(label), &data.results), (Target::Continue(label), params)] {
            let arrival =
                |&receiver: &Value| Arrival { expected: self.expected(data, target, receiver), seen: hull([]) };
            self.arrivals.insert(target, receivers.iter().map(arrival).collect());
        }
        let first = match data.op {
            Op::Loop(_) => self.pass(copier, builder, Target::Continue(label), &data.operands, &sums),
            _ => operands.into(),
        };
        let results = copier.construct(builder, data, &first, |copier, builder, region, params| {
            let params = self.receive(builder, Target::Continue(label), &region.params, params);
            let mark = self.ranges.mark();
            copier.bind(builder, &region.params, &params);
            copier.insts(builder, &region.insts, &mut |c, b, data, operands| self.inst(c, b, data, operands));
            if let (true, Some(Exit { target, values })) = (builder.is_reachable(), &region.exit) {
                let values = self.pass(copier, builder, *target, values, &[]);
                builder.exit(copier.target(*target), &values);
            }
            self.ranges.forget_since(mark);
        });
        let mut results = self.receive(builder, Target::Break(label), &data.results, &results);
        for sum in sums.iter().filter(|_| builder.is_reachable()).collect::<Vec<_>>() {
            results[sum.result] = builder.binary(Add, operands[sum.param], results[sum.result]);
            self.ranges.set(data.results[sum.result], None);
        }
        results
    }

    /// The copies of `values`, as they travel to `target`. Those that start `sums` are left behind.
    fn pass(
        &mut self,
        copier: &Copier,
        builder: &mut Builder,
        target: Target,
        values: &[Value],
        sums: &[sums::Sum],
    ) -> Values {
        let mut passed = copier.values(values);
        for (position, (&old, new)) in values.iter().zip(&mut passed).enumerate() {
            let Some(expected) = self.arrivals.get(&target).map(|arrivals| arrivals[position].expected) else { break };
            if sums.iter().any(|sum| sum.param == position) {
                *new = builder.int(Scalar::I32, 0);
            } else if matches!(self.source.definition(old), Some((Op::Undefined, _))) {
                *new = if expected.is_some() { builder.undefined(Scalar::I32) } else { *new };
            } else if self.source.ty(old).scalar.is_int() {
                if let Some(range) = expected {
                    self.expect(builder, old, *new, range);
                    *new = builder.cast(*new, Scalar::I32);
                }
                let arrival = &mut self.arrivals.get_mut(&target).expect("found above")[position];
                arrival.seen = hull([arrival.seen, self.ranges.wrapped(builder, old)]);
            }
        }
        passed
    }

    /// What has travelled to `target`, in the types of `receivers`.
    fn receive(&mut self, builder: &mut Builder, target: Target, receivers: &[Value], arrived: &[Value]) -> Values {
        let received = receivers.iter().zip(arrived).zip(&self.arrivals[&target]).map(|((&old, &new), arrival)| {
            let scalar = self.source.ty(old).scalar;
            if scalar.is_int() {
                // Only a loop's first values have been seen when its parameters are made.
                let seen = Some(arrival.seen).filter(|seen| matches!(target, Target::Break(_)) && seen.0 <= seen.1);
                self.ranges.set(old, seen.or(arrival.expected));
            }
            if arrival.expected.is_some() { builder.cast(new, scalar) } else { new }
        });
        received.collect()
    }
}
