//! The values that an integer can have, given how it was computed and the comparisons that have held since.

use crate::ir::*;
use BinaryOp::*;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// How many of the latest comparisons of one value are looked at.
const RECALLED_FACTS: usize = 6;

/// The least and the greatest.
pub type Range = (i128, i128);

pub fn hull(ranges: impl IntoIterator<Item = Range>) -> Range {
    ranges.into_iter().fold((i128::MAX, i128::MIN), |(low, high), (a, b)| (low.min(a), high.max(b)))
}

pub fn whole(scalar: Scalar) -> Range {
    (scalar.least(), scalar.greatest())
}

pub fn lies_in((low, high): Range, (least, greatest): Range) -> bool {
    least <= low && high <= greatest
}

pub fn fits(range: Range, scalar: Scalar) -> bool {
    lies_in(range, whole(scalar))
}

/// A value lies in `range` wherever the builder's `condition` is known to be `holds`.
#[derive(Clone, Copy)]
struct Fact {
    condition: Value,
    holds: bool,
    range: Range,
}

/// The ranges of a source's values, at the point that a builder has copied it up to.
pub struct Ranges<'a> {
    source: &'a Function,
    known: SecondaryMap<Value, Option<Range>>,
    facts: SecondaryMap<Value, Vec<Fact>>,
    /// The value of each fact, oldest first.
    subjects: Vec<Value>,
}

impl<'a> Ranges<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self { source, known: SecondaryMap::new(), facts: SecondaryMap::new(), subjects: Vec::new() }
    }

    /// A range of numbers, one of which has the value's bits. It fits the type, or its twin of the other sign, so a
    /// `usize` that has wrapped below zero is still small.
    pub fn wrapped(&self, builder: &Builder, value: Value) -> Range {
        let scalar = self.source.ty(value).scalar;
        let facts = self.facts[value].iter().rev().take(RECALLED_FACTS);
        let facts = facts.filter(|fact| builder.known(fact.condition) == Some(fact.holds.into()));
        facts.fold(self.known[value].unwrap_or(whole(scalar)), |old, &Fact { range: new, .. }| {
            let is_plain = |range| lies_in(range, (0, scalar.signed().greatest()));
            let is_alike = [scalar.signed(), scalar.unsigned()].iter().any(|&as_| fits(old, as_) && fits(new, as_));
            let both = (old.0.max(new.0), old.1.min(new.1));
            match is_alike || is_plain(old) || is_plain(new) {
                true if both.0 <= both.1 => both,
                false if new.1 - new.0 < old.1 - old.0 => new,
                _ => old,
            }
        })
    }

    /// The range of the number that the value stands for.
    pub fn exact(&self, builder: &Builder, value: Value) -> Range {
        let scalar = self.source.ty(value).scalar;
        Some(self.wrapped(builder, value)).filter(|&range| fits(range, scalar)).unwrap_or(whole(scalar))
    }

    /// Notes the [`Ranges::wrapped`] range of a value, unless that says nothing.
    pub fn set(&mut self, value: Value, range: Option<Range>) {
        let scalar = self.source.ty(value).scalar;
        self.known[value] = range.filter(|&range| fits(range, scalar.signed()) || fits(range, scalar.unsigned()));
    }

    /// Notes that `value` lies in `range` wherever the builder's `condition` is `holds`.
    pub fn imply(&mut self, condition: Value, holds: bool, value: Value, range: Range) {
        if self.source.constant(value).is_none() && range.0 <= range.1 {
            self.facts[value].push(Fact { condition, holds, range });
            self.subjects.push(value);
        }
    }

    /// How many facts there are.
    pub fn mark(&self) -> usize {
        self.subjects.len()
    }

    /// Forgets the facts since `mark` when their region ends, since each may rest on what held only there.
    pub fn forget_since(&mut self, mark: usize) {
        self.subjects.drain(mark..).for_each(|value| _ = self.facts[value].pop());
    }

    /// Notes what each outcome of `a op b` says of the two.
    pub fn compared(&mut self, builder: &Builder, condition: Value, op: CompareOp, a: Value, b: Value) {
        let (least, greatest) = whole(self.source.ty(a).scalar);
        for (holds, (op, a, b)) in [(true, (op, a, b)), (false, op.negated(a, b))] {
            if let CompareOp::Lt | CompareOp::Le = op {
                let gap = i128::from(op == CompareOp::Lt);
                let (low, high) = (self.exact(builder, a).0, self.exact(builder, b).1);
                self.imply(condition, holds, a, (least, high - gap));
                self.imply(condition, holds, b, (low + gap, greatest));
            }
        }
    }

    /// The outcome of `a op b`, if the ranges decide it.
    pub fn decide(&self, builder: &Builder, op: CompareOp, a: Value, b: Value) -> Option<bool> {
        let always = |(op, a, b): (CompareOp, Value, Value)| {
            let (a, b) = (self.exact(builder, a), self.exact(builder, b));
            match op {
                CompareOp::Lt => a.1 < b.0,
                CompareOp::Le => a.1 <= b.0,
                CompareOp::Ne => a.1 < b.0 || b.1 < a.0,
                CompareOp::Eq => false,
            }
        };
        always((op, a, b)).then_some(true).or_else(|| always(op.negated(a, b)).then_some(false))
    }

    /// The range that an operation on integers would give if nothing wrapped.
    pub fn of_result(&self, builder: &Builder, data: &InstData) -> Option<Range> {
        let scalar = self.source.ty(data.results[0]).scalar;
        if !scalar.is_int() || data.operands.iter().any(|&operand| self.source.ty(operand).scalar.is_float()) {
            return None;
        }
        let wraps = match data.op {
            Op::Cast => self.source.ty(data.operands[0]).scalar.bits() >= scalar.bits(),
            ref op => keeps_low_bits(op) || matches!(op, Op::Select | Op::Splat | Op::Extract(_)),
        };
        let range = |&operand: &Value| match self.source.ty(operand).scalar {
            Scalar::Bool => (0, 1),
            _ if wraps => self.wrapped(builder, operand),
            _ => self.exact(builder, operand),
        };
        let ranges: SmallVec<[Range; 4]> = data.operands.iter().map(range).collect();
        match (&data.op, &ranges[..]) {
            (&Op::Const(bits), _) => {
                let number = if scalar.bytes() >= 4 { scalar.signed() } else { scalar }.to_int(bits);
                Some((number, number))
            }
            (Op::Cast | Op::Splat | Op::Extract(_), &[range]) => Some(range),
            (Op::Select, &[_, yes, no]) => Some(hull([yes, no])),
            (Op::Pack, ranges) => Some(hull(ranges.iter().copied())),
            (Op::Unary(UnaryOp::Neg), &[(low, high)]) => Some((-high, -low)),
            (Op::Unary(UnaryOp::Not), &[(low, high)]) => Some((!high, !low)),
            (Op::Unary(UnaryOp::Abs), &[(low, high)]) => Some((0, high.max(-low))),
            (Op::Unary(_), _) => Some((0, scalar.bits().into())),
            (&Op::Binary(op @ (Add | Sub)), &[a, b]) if let Some(range) = self.of_blend(builder, data) => {
                binary(op, scalar, a, b).into_iter().chain([range]).min_by_key(|(low, high)| high - low)
            }
            (&Op::Binary(op), &[a, b]) => binary(op, scalar, a, b),
            _ => None,
        }
    }

    /// The range of a sum such as `a * w + b * (255 - w)`. It is linear in the weight, so its extremes are at the ends.
    fn of_blend(&self, builder: &Builder, data: &InstData) -> Option<Range> {
        let factors = data.operands.iter().filter_map(|&term| match self.source.definition(term)? {
            (Op::Binary(Mul), factors) => Some(factors),
            _ => None,
        });
        let scalar = self.source.ty(data.results[0]).scalar;
        let ranges = factors.flatten().filter_map(|&weight| {
            let (low, high) = Some(self.wrapped(builder, weight)).filter(|&range| fits(range, Scalar::I32))?;
            let at = |number| {
                let [a, b] = [0, 1].map(|term| self.given(builder, data.operands[term], (weight, number), 3));
                let ((a, true), (b, true)) = (a?, b?) else { return None };
                binary(if data.op == Op::Binary(Add) { Add } else { Sub }, scalar, a, b)
            };
            Some(hull([at(low)?, at(high)?]))
        });
        ranges.min_by_key(|(low, high)| high - low)
    }

    /// The range of `value` where a weight has a number, and whether it depends on that, if it does so linearly.
    fn given(&self, builder: &Builder, value: Value, weight: (Value, i128), depth: u32) -> Option<(Range, bool)> {
        match self.source.definition(value) {
            _ if value == weight.0 => Some(((weight.1, weight.1), true)),
            Some((&Op::Binary(op @ (Add | Sub | Mul)), &[a, b])) if depth > 0 => {
                let [a, b] = [a, b].map(|operand| self.given(builder, operand, weight, depth - 1));
                let ((a, is_a), (b, is_b)) = (a?, b?);
                let range = binary(op, self.source.ty(value).scalar, a, b).filter(|&range| fits(range, Scalar::I64))?;
                (op != Mul || !is_a || !is_b).then_some((range, is_a || is_b))
            }
            _ => Some((self.wrapped(builder, value), false)),
        }
    }
}

/// Whether the low bits of the result depend only on the low bits of the operands. A shift's amount must be small.
pub fn keeps_low_bits(op: &Op) -> bool {
    matches!(op, Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl) | Op::Unary(UnaryOp::Neg | UnaryOp::Not))
}

/// The range that `op` would give if nothing wrapped.
pub fn binary(op: BinaryOp, scalar: Scalar, (a, b): Range, (c, d): Range) -> Option<Range> {
    let corners = |f: &dyn Fn(i128, i128) -> i128| hull([f(a, c), f(a, d), f(b, c), f(b, d)].map(|x| (x, x)));
    let is_shift = c >= 0 && d < scalar.bits().into();
    Some(match op {
        Add => (a + c, b + d),
        Sub => (a - d, b - c),
        SaturatingSub if !scalar.is_signed() => ((a - d).max(0), (b - c).max(0)),
        Mul => corners(&i128::saturating_mul),
        Min => corners(&i128::min),
        Max => corners(&i128::max),
        Div if c > 0 => corners(&|x, y| x / y),
        Div if a >= 0 && c == 0 => (0, b),
        Rem if c >= 0 && d > 0 => (a.clamp(1 - d, 0), b.clamp(0, d - 1)),
        Shl if is_shift => corners(&|x, y| x.saturating_mul(1 << y)),
        Shr if is_shift => corners(&|x, y| x >> y),
        Shr => (a.min(0), b.max(0)),
        And if a >= 0 && c >= 0 => (0, b.min(d)),
        And if c >= 0 => (0, d),
        And if a >= 0 => (0, b),
        Or | Xor if a >= 0 && c >= 0 => (0, (b.max(d) as u128 + 1).next_power_of_two() as i128 - 1),
        _ => return None,
    })
}
