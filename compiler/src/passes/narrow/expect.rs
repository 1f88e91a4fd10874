//! Guesses that indices are small, and checks each guess as cheaply as it can.

use super::{indices::*, ranges::lies_in, *};

/// The sum or difference of two numbers below this fits an `I32`.
const SMALL: i128 = 1 << 30;
const NATURAL: Range = (0, SMALL - 1);
const EITHER_SIGN: Range = (-SMALL, SMALL - 1);

fn small(scalar: Scalar) -> Range {
    if scalar.is_signed() { EITHER_SIGN } else { NATURAL }
}

impl Narrower<'_> {
    /// Expects one operand after another to be small, until `attempt` can narrow the operation.
    pub(super) fn speculate(
        &mut self,
        copier: &Copier,
        builder: &mut Builder,
        data: &InstData,
        attempt: impl Fn(&mut Self, &mut Builder) -> Option<Value>,
    ) -> Option<Value> {
        let (source, result) = (self.source, data.results[0]);
        let is_narrow =
            |&value: &Value| !self.is_varying(value) || before_widening(builder, copier.values(&[value])[0]).is_some();
        let mut guessed: Values = match (&data.op, &data.operands[..]) {
            _ if !self.retreat.is_open_for(source, result) => return None,
            (Op::Cast, &[a]) if source.ty(a).scalar.is_float() && self.indices.contains(result) => {
                return Some(self.truncate(builder, copier.values(&[a])[0], result));
            }
            (_, [.., last]) if source.ty(*last).scalar.bytes() < 8 => return None,
            (Op::Compare(_), operands) if operands.iter().any(|&operand| self.indices.contains(operand)) => {
                let is_usable = |value: &Value| is_narrow(value) && !is_large_constant(source, *value);
                operands.iter().all(is_usable).then(|| operands.into())?
            }
            _ if !self.indices.contains(result) => return None,
            (Op::Cast, _) => return None,
            (Op::Binary(Mul | Shl), _) => return self.product(copier, builder, data),
            _ => small_operands(source, result).into(),
        };
        guessed.sort_by_key(|&value| (self.is_varying(value), !self.forms.is_invariant(value)));
        let takes_negatives = !matches!(data.op, Op::Binary(Shr | Div | Rem | SaturatingSub));
        guessed.into_iter().find_map(|value| {
            if !takes_negatives || !lies_in(self.ranges.wrapped(builder, value), EITHER_SIGN) {
                let may_be_negative = takes_negatives && self.ranges.wrapped(builder, value).0 < 0;
                let range = if may_be_negative { EITHER_SIGN } else { small(source.ty(value).scalar) };
                self.expect(builder, value, copier.values(&[value])[0], range);
            }
            attempt(self, builder)
        })
    }

    /// The range that `receiver`, of the construct `data`, is expected to keep to, if it is a varying index.
    pub(super) fn expected(&self, data: &InstData, target: Target, receiver: Value) -> Option<Range> {
        if self.totals.contains(receiver) {
            return Some(ranges::whole(Scalar::I32));
        }
        let is_index =
            self.indices.contains(receiver) && self.is_varying(receiver) && self.source.ty(receiver).bytes() == 8;
        if !is_index || !data.op.label().is_some_and(|label| self.retreat.is_open_throughout(label)) {
            return None;
        }
        // A constant such as `usize::MAX` stands for no index at all.
        let receivers = if let Target::Break(_) = target { &data.results } else { &data.regions[0].params };
        let position = receivers.iter().position(|&other| other == receiver)?;
        let range = small(self.source.ty(receiver).scalar);
        let is_outside = |value: Value| self.source.int_constant(value).is_some_and(|at| !lies_in((at, at), range));
        let passes_outside = |data: &InstData| {
            let mut exits = data.regions.iter().flat_map(|region| &region.exit);
            exits.any(|exit| exit.target == target && is_outside(exit.values[position]))
        };
        let starts_outside = matches!(target, Target::Continue(_)) && is_outside(data.operands[position]);
        let holds_outside = data.regions.iter().any(|region| self.source.contains(&region.insts, &passes_outside));
        (!starts_outside && !passes_outside(data) && !holds_outside).then_some(range)
    }

    /// The sums of a loop that are expected to have few enough rounds to fit an `I32`.
    pub(super) fn expect_small_sums(
        &mut self,
        copier: &Copier,
        builder: &mut Builder,
        data: &InstData,
    ) -> Vec<sums::Sum> {
        let is_open = matches!(data.op, Op::Loop(label) if self.retreat.is_open_before(label));
        let Some((counter, mut sums)) = is_open.then(|| sums::find_sums(self.source, self.shapes, data)).flatten()
        else {
            return Vec::new();
        };
        let bounds = counter.bounds.map(|(value, _)| value);
        let is_uniform = bounds.iter().all(|&value| self.shapes.get(value) == Shape::UNIFORM);
        sums.retain(|sum| is_uniform && !sum.totals.iter().any(|&total| self.indices.contains(total)));
        if let Some(most_rounds) = sums.iter().map(|sum| sum.most_rounds).min() {
            let [low, mut high] = bounds.map(|value| copier.values(&[value])[0]);
            if counter.test.is_some() {
                high = builder.binary(Max, high, low);
            }
            let [low, high] = [low, high].map(|bound| builder.cast(bound, Scalar::U64));
            let rounds = builder.binary(Sub, high, low);
            let are_few = builder.compare_int(CompareOp::Le, rounds, most_rounds);
            builder.effect(Op::Expect, &[are_few]);
            sums.iter().flat_map(|sum| &sum.totals).for_each(|&total| _ = self.totals.insert(total));
        }
        sums
    }

    /// Makes sure that `old`, whose copy is `new`, lies in `range`.
    pub(super) fn expect(&mut self, builder: &mut Builder, old: Value, new: Value, range: Range) {
        let known = self.ranges.wrapped(builder, old);
        if lies_in(known, range) {
            return;
        }
        let is_narrow = self.is_varying(old) && (fits(known, Scalar::I32) || fits(known, Scalar::U32));
        // A large `U32` has the bits of a negative `I32`.
        let range = if known.0 >= 0 && known.1 <= i64::MAX.into() { (range.0.max(0), range.1) } else { range };
        let bits = builder.cast(new, if is_narrow { Scalar::U32 } else { Scalar::U64 });
        let above_least = builder.binary_int(Sub, bits, range.0);
        let is_inside = builder.compare_int(CompareOp::Lt, above_least, range.1 - range.0 + 1);
        builder.effect(Op::Expect, &[is_inside]);
        self.ranges.imply(is_inside, true, old, range);
    }

    /// A varying index times a uniform stride. The larger the stride, the smaller the index must be.
    fn product(&mut self, copier: &Copier, builder: &mut Builder, data: &InstData) -> Option<Value> {
        let &[a, b] = small_operands(self.source, data.results[0]) else { return None };
        let (index, stride) = if self.shapes.get(b) == Shape::UNIFORM { (a, b) } else { (b, a) };
        if self.shapes.get(stride) != Shape::UNIFORM {
            return None;
        }
        let (scalar, new) = (self.source.ty(a).scalar, copier.values(&[index, stride]));
        let factor = match data.op {
            Op::Binary(Shl) => builder.int(scalar, 1u64 << self.source.constant(stride)?),
            _ => new[1],
        };
        let known = self.ranges.wrapped(builder, index);
        let is_natural =
            known.0 >= 0 && builder.known(factor).is_none_or(|bits| bits as i64 >= 0) && !scalar.is_signed();
        let as_given = builder.cast(factor, if is_natural { Scalar::U64 } else { Scalar::I64 });
        let magnitude = builder.unary(UnaryOp::Abs, as_given);
        let magnitude = builder.cast(magnitude, Scalar::U64);
        let magnitude = builder.binary_int(Min, magnitude, SMALL);
        // With `2^n` above the stride, this is `2^(30 - n)`.
        let spare_bits = builder.unary(UnaryOp::LeadingZeros, magnitude);
        let (one, exponent) = (builder.int(Scalar::U64, 1), builder.binary_int(Sub, spare_bits, 64 - 31));
        let limit = builder.binary(Shl, one, exponent);
        let limit = builder.binary_int(Shr, limit, 1);

        let is_narrow = self.is_varying(index) && fits(known, if is_natural { Scalar::U32 } else { Scalar::I32 });
        let checked = if is_narrow { Scalar::U32 } else { Scalar::U64 };
        let [mut bits, mut limit] = [new[0], limit].map(|value| builder.cast(value, checked));
        if !is_natural {
            (bits, limit) = (builder.binary(Add, bits, limit), builder.binary(Add, limit, limit));
        }
        let is_inside = builder.compare(CompareOp::Lt, bits, limit);
        builder.effect(Op::Expect, &[is_inside]);
        self.ranges.set(data.results[0], Some(if is_natural { NATURAL } else { (-SMALL, SMALL) }));
        let [a, b] = [new[0], factor].map(|value| builder.cast(value, Scalar::I32));
        let product = builder.binary(Mul, a, b);
        Some(builder.cast(product, scalar))
    }

    /// A float that is expected to be small needs none of the saturation of `as`.
    fn truncate(&mut self, builder: &mut Builder, float: Value, result: Value) -> Value {
        let (from, to) = (builder.ty(float), self.source.ty(result).scalar);
        let (zero, limit) = (builder.float(from, 0.0), builder.float(from, SMALL as f64));
        let raised = if to.is_signed() { float } else { builder.binary(Max, float, zero) };
        let magnitude = if to.is_signed() { builder.unary(UnaryOp::Abs, float) } else { raised };
        let is_small = builder.compare(CompareOp::Lt, magnitude, limit);
        builder.effect(Op::Expect, &[is_small]);
        self.ranges.set(result, Some(small(to)));
        let whole = builder.op(Op::Register(RegisterOp::Truncate), &[raised], Scalar::I32);
        builder.cast(whole, to)
    }
}
