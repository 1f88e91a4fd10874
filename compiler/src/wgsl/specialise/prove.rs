//! Runs a dispatch on ranges in place of numbers, to find what is true of all its iterations.
//!
//! Nothing is assumed of what is loaded. A loop's parameter starts as its first value, and each limit that a round
//! passes is given up. Once none is, the values that the rounds really pass on give limits again.

use super::known::Known;
use super::steps::{Follower, followers};
use super::wide::MAX_BLOCK_BYTES;
use super::{Alignment, Fact};
use crate::ir::*;
use BinaryOp::*;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How often limits are taken from the last run. Each time can tighten loops that lie one level deeper.
const TIGHTENINGS: usize = 2;

pub struct Launch<'a> {
    pub module: &'a Module,
    pub bounds: &'a [u64],
    pub arguments: &'a [u64],
    pub offsets: &'a [u64],
}

type Row = SmallVec<[Known; 4]>;

/// The first of `sources` is the dispatch's function, and the rest are its phases.
pub fn facts(launch: &Launch, sources: &[(FunctionId, &Function)]) -> Vec<Vec<Fact>> {
    let (function, (bounds, _)) = (sources[0].1, launch.bounds.as_chunks::<2>());
    let indices = bounds.iter().map(|&[start, end]| Known::between(start.into(), (end - 1).into()));
    let arguments = function.body.params[bounds.len()..].iter().zip(launch.arguments);
    let params: Row =
        indices.chain(arguments.map(|(&param, &bits)| Known::of_bits(function.ty(param).scalar, bits))).collect();
    let Prover { facts, phases, .. } = Prover::run(launch, function, &params);
    let of_phases = sources[1..].iter().map(|(id, phase)| match phases.get(id) {
        Some(params) => Prover::run(launch, phase, params).facts,
        None => vec![Fact::default(); phase.insts.len()],
    });
    [facts].into_iter().chain(of_phases).collect()
}

struct Prover<'a> {
    launch: &'a Launch<'a>,
    function: &'a Function,
    known: SecondaryMap<Value, Known>,
    /// What values were before the open regions' conditions told more.
    trail: Vec<(Value, Known)>,
    /// What has been passed to each target.
    passed: FxHashMap<Target, Row>,
    /// For each loop: what its parameters are taken to be, and what they were found to be.
    loops: FxHashMap<Label, (Row, Row)>,
    /// Those of the open loops.
    followers: Vec<Follower>,
    is_settled: bool,
    facts: Vec<Fact>,
    /// The parameters of the phases that it runs.
    phases: FxHashMap<FunctionId, Row>,
}

impl<'a> Prover<'a> {
    fn run(launch: &'a Launch, function: &'a Function, params: &[Known]) -> Self {
        let (known, trail, passed, loops, followers, is_settled, facts, phases) = Default::default();
        let mut this = Self { launch, function, known, trail, passed, loops, followers, is_settled, facts, phases };
        while !this.is_settled {
            this.pass(params);
        }
        for _ in 0..if this.loops.is_empty() { 0 } else { TIGHTENINGS } {
            this.loops.values_mut().for_each(|(assumed, found)| assumed.clone_from(found));
            this.pass(params);
        }
        while !this.is_settled {
            this.pass(params);
        }
        this
    }

    /// Its facts are true if it ends settled, since each loop has then kept to what was assumed.
    fn pass(&mut self, params: &[Known]) {
        (self.is_settled, self.facts) = (true, vec![Fact::default(); self.function.insts.len()]);
        self.phases.clear();
        self.region(&self.function.body, params);
    }

    fn row(&self, values: &[Value]) -> Row {
        values.iter().map(|&value| self.known[value]).collect()
    }

    fn define(&mut self, values: &[Value], known: &[Known]) {
        values.iter().zip(known).for_each(|(&value, &known)| self.known[value] = known);
    }

    fn forget_since(&mut self, mark: usize) {
        self.trail.drain(mark..).rev().for_each(|(value, before)| self.known[value] = before);
    }

    fn region(&mut self, region: &Region, params: &[Known]) {
        let mark = self.trail.len();
        self.define(&region.params, params);
        if region.insts.iter().all(|&inst| self.inst(inst))
            && let Some(Exit { target, values }) = &region.exit
        {
            let row = self.row(values);
            self.passed.entry(*target).and_modify(|before| join(before, &row)).or_insert(row);
        }
        self.forget_since(mark);
    }

    /// Says whether control can get past it.
    fn inst(&mut self, inst: Inst) -> bool {
        let function = self.function;
        let (data, operands) = (&function[inst], self.row(&function[inst].operands));
        if let Some(label) = data.op.label() {
            return self.construct(data, label, operands);
        }
        let scalar = |value: &Value| function.ty(*value).scalar;
        let has_floats = data.operands.iter().any(|operand| scalar(operand).is_float());
        let mut fact = if has_floats { Fact::default() } else { self.fact_of_integers(data, &operands) };
        fact.alignment = data.op.access().and_then(|access| self.alignment(access, operands[0]));
        self.facts[inst.index()] = fact;
        for result in &data.results {
            self.known[*result] = match (&data.op, fact.outcome) {
                _ if has_floats || scalar(result).is_float() => Known::any(scalar(result)),
                (Op::Binary(Min | Max), Some(is_first)) => operands[usize::from(!is_first)],
                (Op::Binary(SaturatingSub), Some(_)) => operands[0].binary(Sub, scalar(result), operands[1]),
                // The length of a range.
                (Op::Binary(Sub), _)
                    if let Some((Op::Binary(Max), ends)) = function.definition(data.operands[0])
                        && ends.contains(&data.operands[1]) =>
                {
                    let (end, start, scalar) = (operands[0], operands[1], scalar(result));
                    let (length, longest) = (end.binary(Sub, scalar, start), end.greatest - start.least);
                    if longest <= scalar.greatest() { length.within(0, longest) } else { length }
                }
                (op, _) => Known::of_result(op, scalar(result), &operands),
            };
        }
        match data.op {
            Op::Assert(_) => self.learn(data.operands[0], true),
            Op::Threads { function, dimensions } => {
                let (counts, arguments) = operands.split_at(dimensions.into());
                let indices = counts.iter().map(|count| Known::between(0, (count.greatest - 1).max(0)));
                let params: Row = indices.chain(arguments.iter().copied()).collect();
                self.phases.entry(function).and_modify(|before| join(before, &params)).or_insert(params);
            }
            _ => {}
        }
        true
    }

    fn fact_of_integers(&self, data: &InstData, operands: &[Known]) -> Fact {
        let Some(ty) = data.operands.first().map(|&operand| self.function.ty(operand)) else { return Fact::default() };
        let at_most = |a: Known, b: Known| {
            let orders = [(true, a, b), (false, b, a)];
            orders.into_iter().find(|(_, a, b)| a.greatest <= b.least).map(|(holds, ..)| holds)
        };
        let outcome = match (&data.op, operands) {
            (Op::Assert(_), &[condition, ..]) => condition.truth().filter(|&holds| holds),
            (&Op::Compare(op), &[a, b]) => a.compare(op, b),
            (Op::Binary(Min), &[a, b]) => at_most(a, b),
            (Op::Binary(Max), &[a, b]) => at_most(b, a),
            (Op::Binary(SaturatingSub), &[a, b]) if !ty.scalar.is_signed() => at_most(b, a).filter(|&holds| holds),
            _ => None,
        };
        Fact { outcome, narrow: self.word_type(data, operands), alignment: None }
    }

    /// See [`Fact::narrow`]. A GPU works in words, so a wider integer takes several steps, and a smaller one must be wrapped.
    fn word_type(&self, data: &InstData, operands: &[Known]) -> Option<Scalar> {
        let [from, to] = [data.operands.last()?, data.results.first()?].map(|&value| self.function.ty(value));
        if from.is_vector() || !from.scalar.is_int() {
            return None;
        }
        let is_small = |ty: Type| ty.scalar.is_int() && ty.bytes() < 4;
        let stays_small = || is_small(to) && Known::of_result(&data.op, Scalar::I32, operands).fits(to.scalar);
        let is_short_shift = || operands[1].least >= 0 && operands[1].greatest < from.scalar.bits().min(32).into();
        let types: &[Scalar] = match (&data.op, from.bytes()) {
            (Op::Compare(_) | Op::Binary(Min | Max), 8) => &[Scalar::U32, Scalar::I32],
            (Op::Cast, 8) if to.scalar.is_float() => &[Scalar::U32, Scalar::I32],
            (Op::Binary(Div | Rem), 8) => &[Scalar::U32],
            (Op::Binary(Shr), 8) if is_short_shift() => &[Scalar::U32],
            (Op::Binary(SaturatingSub), 8) if !from.scalar.is_signed() => &[Scalar::U32],
            (Op::Cast, _) if stays_small() => &[Scalar::I32],
            (Op::Compare(_), ..4) => &[Scalar::I32],
            (Op::Cast, ..4) if to.scalar.is_float() => &[Scalar::I32],
            (Op::Binary(Shl | Shr), ..4) if is_short_shift() && stays_small() => &[Scalar::I32],
            (Op::Unary(_) | Op::Select | Op::Binary(Add | Sub | Mul | And | Or | Xor | Min | Max), ..4)
                if stays_small() =>
            {
                &[Scalar::I32]
            }
            _ => &[],
        };
        types.iter().copied().find(|&word| operands.iter().all(|operand| operand.fits(word)))
    }

    /// It is wanted only of slices that start on a block.
    fn alignment(&self, access: Access, index: Known) -> Option<Alignment> {
        let MemoryKind::Argument { slice, .. } = self.launch.module.memories[access.memory].kind else { return None };
        let [stride, offset] = [access.stride, access.offset].map(|bytes| Known::exactly(bytes.into()));
        let address = index.binary(Mul, Scalar::U64, stride).binary(Add, Scalar::U64, offset);
        let is_on_block = self.launch.offsets.get(slice as usize)?.is_multiple_of(MAX_BLOCK_BYTES.into());
        is_on_block.then_some(Alignment { modulus: 1 << address.bits, residue: address.residue as u8 })
    }

    fn construct(&mut self, data: &InstData, label: Label, operands: Row) -> bool {
        let end = Target::Break(label);
        match data.op {
            Op::If(_) => {
                let (condition, mut arms_that_end) = (data.operands[0], SmallVec::<[(bool, Row); 2]>::new());
                for (arm, holds) in data.regions.iter().zip([true, false]) {
                    if operands[0].truth() != Some(!holds) {
                        let mark = self.trail.len();
                        self.learn(condition, holds);
                        self.region(arm, &[]);
                        self.forget_since(mark);
                        arms_that_end.extend(self.passed.remove(&end).map(|results| (holds, results)));
                    }
                }
                if let [(holds, _)] = arms_that_end[..] {
                    self.learn(condition, holds);
                }
                for (_, results) in arms_that_end {
                    self.passed.entry(end).and_modify(|before| join(before, &results)).or_insert(results);
                }
            }
            Op::Loop(_) => self.repeat(data, label, operands),
            _ => self.region(&data.regions[0], &[]),
        }
        self.passed.remove(&end).inspect(|results| self.define(&data.results, results)).is_some()
    }

    fn repeat(&mut self, data: &InstData, label: Label, first: Row) {
        let (body, outer) = (&data.regions[0], self.followers.len());
        let mut assumed = self.loops.remove(&label).map_or(first.clone(), |(assumed, _)| assumed);
        join(&mut assumed, &first);
        self.followers.extend(followers(self.function, data, label));
        self.region(body, &assumed);
        self.followers.truncate(outer);
        let mut found = first;
        self.passed.remove(&Target::Continue(label)).inspect(|next| join(&mut found, next));
        for ((assumed, found), &param) in assumed.iter_mut().zip(&found).zip(&body.params) {
            let (both, any) = (assumed.or(*found), Known::any(self.function.ty(param).scalar));
            self.is_settled &= both == *assumed;
            let least = if both.least < assumed.least { any.least } else { both.least };
            let greatest = if both.greatest > assumed.greatest { any.greatest } else { both.greatest };
            *assumed = Known { least, greatest, ..both };
        }
        self.loops.insert(label, (assumed, found));
    }

    fn limit(&mut self, value: Value, least: i128, greatest: i128) {
        self.limit_alone(value, least, greatest);
        for at in 0..self.followers.len() {
            let Follower { param, first, step, counter, first_count } = self.followers[at];
            if counter == value {
                let (known, scalar) = (&self.known, self.function.ty(param).scalar);
                let rounds = known[counter].binary(Sub, scalar, known[first_count]);
                let now = rounds.binary(Mul, scalar, known[step]).binary(Add, scalar, known[first]);
                self.limit_alone(param, now.least, now.greatest);
            }
        }
    }

    fn limit_alone(&mut self, value: Value, least: i128, greatest: i128) {
        self.trail.push((value, self.known[value]));
        self.known[value] = self.known[value].within(least, greatest);
    }

    /// Notes that `condition` is `holds` in the rest of the region.
    fn learn(&mut self, condition: Value, holds: bool) {
        if self.known[condition].truth().is_some() {
            return;
        }
        self.limit(condition, holds.into(), holds.into());
        match (self.function.definition(condition), holds) {
            (Some((Op::Unary(UnaryOp::Not), &[a])), _) => self.learn(a, !holds),
            (Some((Op::Binary(And), &[a, b])), true) | (Some((Op::Binary(Or), &[a, b])), false) => {
                self.learn(a, holds);
                self.learn(b, holds);
            }
            (Some((&Op::Compare(op), &[a, b])), _) if self.function.ty(a).scalar.is_int() => {
                let (op, a, b) = if holds { (op, a, b) } else { op.negated(a, b) };
                self.order(op, a, b);
            }
            _ => {}
        }
    }

    fn order(&mut self, op: CompareOp, a: Value, b: Value) {
        let (left, right) = (self.known[a], self.known[b]);
        if let CompareOp::Lt | CompareOp::Le = op {
            let gap = i128::from(op == CompareOp::Lt);
            self.limit(a, left.least, right.greatest - gap);
            return self.limit(b, left.least + gap, right.greatest);
        }
        for (value, own, other) in [(a, left, right), (b, right, left)] {
            let step = |limit| i128::from(other.number() == Some(limit));
            match op {
                CompareOp::Eq => self.limit(value, other.least, other.greatest),
                _ => self.limit(value, own.least + step(own.least), own.greatest - step(own.greatest)),
            }
        }
    }
}

fn join(row: &mut Row, other: &[Known]) {
    row.iter_mut().zip(other).for_each(|(own, &other)| *own = own.or(other));
}
