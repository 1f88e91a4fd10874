//! Copies a function with its facts applied.
//!
//! Beside each wide integer it computes the low word, which sums and products give with no proof. Accesses use only
//! that, and so does an operation whose operands are known to fit. The builder then drops the wide values that are left
//! unused.

use super::Fact;
use super::wide::{Accesses, Blocks};
use crate::ir::*;
use crate::passes::Copier;
use BinaryOp::*;
use Scalar::{U32, U64};
use cranelift_entity::{EntityRef, SecondaryMap};

/// A low word as a sum, so that neighbouring indices are seen to be that.
#[derive(Clone, Copy)]
pub struct Low {
    pub base: Value,
    pub constant: u32,
}

impl Low {
    fn of(builder: &mut Builder, value: Value) -> Self {
        let word = builder.cast(value, U32);
        match builder.known(word) {
            Some(constant) => Self { base: builder.int(U32, 0), constant: constant as u32 },
            None => Self { base: word, constant: 0 },
        }
    }

    fn word(self, builder: &mut Builder) -> Value {
        builder.binary_int(Add, self.base, self.constant)
    }

    /// As an access takes it.
    pub fn index(self, builder: &mut Builder) -> Value {
        let word = self.word(builder);
        builder.cast(word, U64)
    }
}

pub fn apply(source: &Function, facts: &[Fact], blocks: Blocks) -> Function {
    let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
    let params = builder.parameters_like(source);
    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    let (lows, accesses) = (SecondaryMap::new(), Accesses::new(blocks));
    let mut this = Simplifier { source, facts, builder, copier, lows, accesses };
    this.bind(&source.body.params, &params);
    source.body.insts.iter().for_each(|&inst| this.inst(inst));
    this.accesses.finish(&mut this.builder);
    this.exit(&source.body);
    this.builder.finish(source.results.clone())
}

struct Simplifier<'a> {
    source: &'a Function,
    facts: &'a [Fact],
    builder: Builder,
    copier: Copier<'a>,
    lows: SecondaryMap<Value, Option<Low>>,
    accesses: Accesses,
}

impl Simplifier<'_> {
    /// Whether it fills its low word. That of a smaller integer is its value.
    fn has_low(&self, value: Value) -> bool {
        let ty = self.source.ty(value);
        ty.scalar.is_int() && !ty.is_vector() && ty.bytes() >= 4
    }

    fn is_wide(&self, value: Value) -> bool {
        self.has_low(value) && self.source.ty(value).bytes() == 8
    }

    fn low(&self, value: Value) -> Low {
        self.lows[value].expect("an integer")
    }

    fn bind(&mut self, old: &[Value], new: &[Value]) {
        self.copier.bind(&mut self.builder, old, new);
        for (&old, &new) in old.iter().zip(new) {
            let ty = self.source.ty(old);
            self.lows[old] = (ty.scalar.is_int() && !ty.is_vector()).then(|| Low::of(&mut self.builder, new));
        }
    }

    /// The copies of `values`, and after them the low words of the wide ones.
    fn with_lows(&mut self, values: &[Value]) -> Values {
        let lows: Vec<_> = values.iter().filter(|&&value| self.is_wide(value)).map(|&value| self.low(value)).collect();
        let copies = self.copier.values(values);
        copies.into_iter().chain(lows.into_iter().map(|low| low.word(&mut self.builder))).collect()
    }

    /// Takes what [`Self::with_lows`] gave.
    fn bind_with_lows(&mut self, old: &[Value], new: &[Value]) {
        self.bind(old, new);
        let wide: Values = old.iter().copied().filter(|&value| self.is_wide(value)).collect();
        for (old, &low) in wide.into_iter().zip(new.iter().skip(old.len())) {
            self.lows[old] = Some(Low::of(&mut self.builder, low));
            self.source.values[old].name.inspect(|name| self.builder.name(low, name));
        }
    }

    fn exit(&mut self, region: &Region) {
        let Some(Exit { target, values }) = region.exit.as_ref().filter(|_| self.builder.is_reachable()) else {
            return;
        };
        let values =
            if target.label() == Label::FUNCTION { self.copier.values(values) } else { self.with_lows(values) };
        self.builder.exit(self.copier.target(*target), &values);
    }

    fn construct(&mut self, data: &InstData) {
        let operands = self.with_lows(&data.operands);
        let params = self.copier.open(&mut self.builder, data, &operands);
        self.bind_with_lows(&data.regions[0].params, &params);
        for (position, region) in data.regions.iter().enumerate() {
            if position > 0 {
                self.builder.open_else();
            }
            region.insts.iter().for_each(|&inst| self.inst(inst));
            self.exit(region);
        }
        if let Some(results) = self.builder.close() {
            self.bind_with_lows(&data.results, &results);
        }
    }

    fn inst(&mut self, inst: Inst) {
        let (source, fact) = (self.source, self.facts[inst.index()]);
        let data = &source[inst];
        if !self.builder.is_reachable() || matches!((&data.op, fact.outcome), (Op::Assert(_), Some(true))) {
            return;
        }
        self.builder.location = data.location;
        if !data.regions.is_empty() {
            return self.construct(data);
        }
        let operands = self.copier.values(&data.operands);
        let types: Vec<Type> = data.results.iter().map(|&result| source.ty(result)).collect();
        let results = match (&data.op, fact.outcome, fact.narrow) {
            _ if data.op.access().is_some() => {
                let index = self.low(data.operands[0]);
                self.accesses.add(&mut self.builder, &data.op, index, fact.alignment, &operands[1..], &types)
            }
            (Op::Compare(_), Some(holds), _) => [self.builder.constant(types[0], holds.into())][..].into(),
            (Op::Binary(Min | Max), Some(is_first), _) => {
                let chosen = usize::from(!is_first);
                self.lows[data.results[0]] = self.lows[data.operands[chosen]];
                return self.copier.bind(&mut self.builder, &data.results, &operands[chosen..]);
            }
            (Op::Binary(SaturatingSub), Some(_), _) => return self.pure(&Op::Binary(Sub), data, &operands),
            (_, _, Some(narrow)) => return self.in_words(data, narrow),
            (op, ..) if op.is_pure() => return self.pure(op, data, &operands),
            (op, ..) => self.builder.inst(op.clone(), &operands, &types),
        };
        self.bind(&data.results, &results);
    }

    fn in_words(&mut self, data: &InstData, word: Scalar) {
        let (mut operands, to) = (self.copier.values(&data.operands), self.source.ty(data.results[0]).scalar);
        for (operand, &old) in operands.iter_mut().zip(&data.operands) {
            if let Some(low) = self.lows[old] {
                let low = low.word(&mut self.builder);
                *operand = self.builder.cast(low, word);
            }
        }
        let value = self.builder.op(data.op.clone(), &operands, if to.is_int() { word } else { to });
        let result = if to.is_int() { self.builder.cast(value, to) } else { value };
        self.copier.bind(&mut self.builder, &data.results, &[result]);
        self.lows[data.results[0]] = to.is_int().then(|| Low::of(&mut self.builder, value));
    }

    fn pure(&mut self, op: &Op, data: &InstData, operands: &[Value]) {
        let (result, ty) = (data.results[0], self.source.ty(data.results[0]));
        let is_cut = *op == Op::Cast && ty.scalar.is_int() && self.has_low(data.operands[0]);
        let low = if is_cut || self.has_low(result) { self.low_of_result(op, data, operands) } else { None };
        let value = match low.filter(|_| ty.bytes() <= 4) {
            Some(low) => {
                let word = low.word(&mut self.builder);
                self.builder.cast(word, ty.scalar)
            }
            None => self.builder.op(op.clone(), operands, ty),
        };
        self.bind(&[result], &[value]);
        if low.is_some() && self.has_low(result) {
            self.lows[result] = low;
        }
    }

    /// The low word of a result, if it follows from those of the operands.
    fn low_of_result(&mut self, op: &Op, data: &InstData, operands: &[Value]) -> Option<Low> {
        let lows = data.operands.iter().skip(usize::from(*op == Op::Select)).map(|&operand| self.lows[operand]);
        let (lows, builder) = (lows.collect::<Option<Vec<Low>>>()?, &mut self.builder);
        let known = |low: Low| (builder.known(low.base) == Some(0)).then_some(low.constant);
        let factor = match (op, &lows[..]) {
            (Op::Binary(Mul), &[_, b]) => known(b),
            (Op::Binary(Shl), &[_, b]) => known(b).and_then(|amount| 1_u32.checked_shl(amount)),
            _ => None,
        };
        Some(match (op, &lows[..], factor) {
            (Op::Cast, &[a], _) => a,
            (_, &[a, _], Some(factor)) => {
                Low { base: builder.binary_int(Mul, a.base, factor), constant: a.constant.wrapping_mul(factor) }
            }
            (&Op::Binary(op @ (Add | Sub)), &[a, b], _) => {
                let constant = op.apply(U32, a.constant.into(), b.constant.into()) as u32;
                Low { base: builder.binary(op, a.base, b.base), constant }
            }
            (Op::Binary(Mul | And | Or | Xor) | Op::Unary(UnaryOp::Neg | UnaryOp::Not) | Op::Select, ..) => {
                let condition = operands.iter().copied().take(usize::from(*op == Op::Select));
                let words: Values = condition.chain(lows.iter().map(|low| low.word(builder))).collect();
                let word = builder.op(op.clone(), &words, U32);
                Low::of(builder, word)
            }
            _ => return None,
        })
    }
}
