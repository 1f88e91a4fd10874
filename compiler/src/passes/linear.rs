//! Integers as linear functions of one of a function's parameters.

use crate::ir::*;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The largest scale that is taken for an index's. A larger one is a hash's, and is meant to wrap.
pub const MAX_SCALE: i64 = 1 << 12;

/// `scale * index + terms + constant`, which equals a value up to wrapping in the value's type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub scale: i64,
    /// Invariant values and counters, each with its factor, in order.
    pub terms: SmallVec<[(Value, i64); 2]>,
    pub constant: i64,
}

impl Linear {
    /// Whether it is just the index.
    pub fn is_bare(&self) -> bool {
        *self == Self { scale: 1, ..Self::default() }
    }

    /// Whether it is the index less where its row starts, if that is not zero.
    pub fn is_column(&self) -> bool {
        (self.scale, self.constant) == (1, 0) && matches!(self.terms[..], [] | [(_, -1)])
    }

    /// `self + factor * other`
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        let add = |sum: &mut i64, part: i64| *sum = sum.wrapping_add(factor.wrapping_mul(part));
        add(&mut self.scale, other.scale);
        add(&mut self.constant, other.constant);
        for &(value, part) in &other.terms {
            let position = self.terms.binary_search_by_key(&value, |term| term.0).unwrap_or_else(|position| {
                self.terms.insert(position, (value, 0));
                position
            });
            add(&mut self.terms[position].1, part);
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }
}

/// The linear forms of a function's values. An *invariant* depends only on the other parameters.
pub struct Forms<'a> {
    pub source: &'a Function,
    /// A position among its parameters.
    pub index: usize,
    invariants: EntitySet<Value>,
    /// The conditions whose outcome is assumed, which makes them invariants too.
    assumed: FxHashMap<Value, bool>,
    forms: SecondaryMap<Value, Option<Linear>>,
    /// The least and the greatest value of each loop counter that may be a term.
    counters: FxHashMap<Value, [Linear; 2]>,
}

impl<'a> Forms<'a> {
    /// `index` is a position among the parameters.
    pub fn new(source: &'a Function, index: usize) -> Self {
        let mut this = Self {
            source,
            index,
            invariants: EntitySet::new(),
            assumed: FxHashMap::default(),
            forms: SecondaryMap::new(),
            counters: FxHashMap::default(),
        };
        for (position, &param) in source.body.params.iter().enumerate() {
            if position == index {
                this.forms[param] = Some(Linear { scale: 1, ..Linear::default() });
            } else {
                this.invariants.insert(param);
            }
        }
        this
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.invariants.contains(value)
    }

    pub fn get(&self, value: Value) -> Option<Linear> {
        let ty = self.source.ty(value);
        match (&self.forms[value], self.source.constant(value)) {
            _ if ty.is_vector() || !ty.scalar.is_int() => None,
            (Some(form), _) => Some(form.clone()),
            (_, Some(bits)) => Some(Linear { constant: ty.scalar.signed().to_int(bits) as i64, ..Linear::default() }),
            _ => self
                .is_invariant(value)
                .then(|| Linear { terms: [(value, 1)].into_iter().collect(), ..Linear::default() }),
        }
    }

    /// The form of a value that changes with the index, in a way and a type that are not meant to wrap.
    pub fn moving(&self, value: Value) -> Option<Linear> {
        let is_wide = self.source.ty(value).bytes() >= 4;
        self.get(value)
            .filter(|form| is_wide && (1..=MAX_SCALE as u64).contains(&form.scale.unsigned_abs()))
            .filter(|form| self.extremes(form).is_some())
    }

    /// Lets `counter` be a term from here on. Its bounds have no counter in them.
    pub fn count(&mut self, counter: Value, bounds: [Linear; 2]) {
        self.counters.insert(counter, bounds);
        self.forms[counter] = Some(Linear { terms: [(counter, 1)].into_iter().collect(), ..Linear::default() });
    }

    pub fn is_counter(&self, value: Value) -> bool {
        self.counters.contains_key(&value)
    }

    pub fn has_counter(&self, form: &Linear) -> bool {
        form.terms.iter().any(|&(value, _)| self.is_counter(value))
    }

    pub fn set(&mut self, value: Value, form: Linear) {
        self.forms[value] = Some(form);
    }

    /// The least and the greatest that `form` is over all the rounds of its counters, unless their factors are large.
    pub fn extremes(&self, form: &Linear) -> Option<[Linear; 2]> {
        let mut extremes = [form.clone(), form.clone()];
        for &(value, factor) in &form.terms {
            let Some(bounds) = self.counters.get(&value) else { continue };
            let counter = self.forms[value].as_ref().filter(|_| factor.unsigned_abs() <= MAX_SCALE as u64)?;
            for (end, extreme) in extremes.iter_mut().enumerate() {
                let bound = &bounds[end ^ usize::from(factor < 0)];
                *extreme = std::mem::take(extreme).plus(-factor, counter).plus(factor, bound);
            }
        }
        Some(extremes)
    }

    pub fn assume(&mut self, condition: Value, holds: bool) {
        self.invariants.insert(condition);
        self.assumed.insert(condition, holds);
    }

    /// Notes that `to` equals `from`.
    pub fn copy(&mut self, from: Value, to: Value) {
        self.forms[to] = self.get(from);
    }

    /// Notes that `result` is `a - b`.
    pub fn subtract(&mut self, a: Value, b: Value, result: Value) {
        self.forms[result] = self.get(a).zip(self.get(b)).map(|(a, b)| a.plus(-1, &b));
    }

    /// Looks at the next instruction, which has one result, and says whether that is invariant or linear.
    pub fn derive(&mut self, data: &InstData) -> bool {
        let result = data.results[0];
        self.derive_invariant(data);
        self.forms[result] = self.form_of(data);
        self.is_invariant(result) || self.forms[result].is_some()
    }

    /// The same for a caller that has no use for forms.
    pub fn derive_invariant(&mut self, data: &InstData) {
        if data.op.is_pure() && data.operands.iter().all(|&operand| self.is_invariant(operand)) {
            self.invariants.insert(data.results[0]);
        }
    }

    fn form_of(&self, data: &InstData) -> Option<Linear> {
        let ty = self.source.ty(data.results[0]);
        let a = self.get(*data.operands.first()?).filter(|_| ty.scalar.is_int() && !ty.is_vector())?;
        let b = data.operands.get(1).and_then(|&b| self.get(b));
        let constant = b.as_ref().filter(|b| b.scale == 0 && b.terms.is_empty()).map(|b| b.constant);
        let times = |factor| Linear::default().plus(factor, &a);
        let form = match data.op {
            Op::Binary(BinaryOp::Add) => b?.plus(1, &a),
            Op::Binary(BinaryOp::Sub) => times(1).plus(-1, &b?),
            Op::Binary(BinaryOp::Mul) => times(constant?),
            Op::Binary(BinaryOp::Shl) => times(1 << (constant? & i64::from(ty.scalar.bits() - 1))),
            Op::Unary(UnaryOp::Neg) => times(-1),
            Op::Cast if ty.bytes() <= self.source.ty(data.operands[0]).bytes() => a,
            // A term stands for its number, whatever its type.
            Op::Cast if self.is_counter(data.operands[0]) => a,
            _ => return None,
        };
        (form.terms.len() <= 8).then_some(form)
    }

    /// Computes `form` as a `U64`, given the parameters.
    pub fn evaluate(&self, builder: &mut Builder, form: &Linear, params: &[Value]) -> Value {
        let terms = form.terms.iter().map(|&(value, factor)| (self.invariant(builder, value, params), factor));
        let terms: Vec<_> = terms.chain([(params[self.index], form.scale)]).collect();
        let zero = builder.int(Scalar::U64, 0);
        let sum = terms.into_iter().fold(zero, |sum, (value, factor)| {
            let value = builder.cast(value, Scalar::U64);
            let term = builder.binary_int(BinaryOp::Mul, value, factor);
            builder.binary(BinaryOp::Add, sum, term)
        });
        builder.binary_int(BinaryOp::Add, sum, form.constant)
    }

    /// Computes an invariant anew, given the parameters.
    pub fn invariant(&self, builder: &mut Builder, value: Value, params: &[Value]) -> Value {
        let mut copies: FxHashMap<Value, Value> =
            self.source.body.params.iter().copied().zip(params.iter().copied()).collect();
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            copies.extend(self.assumed.get(&next).map(|&holds| (next, builder.constant(Scalar::Bool, holds.into()))));
            if copies.contains_key(&next) {
                pending.pop();
                continue;
            }
            let (op, operands) =
                self.source.definition(next).expect("an invariant is a parameter or computed from them");
            match operands.iter().map(|operand| copies.get(operand).copied()).collect::<Option<Values>>() {
                Some(copied) => _ = copies.insert(next, builder.op(op.clone(), &copied, self.source.ty(next))),
                None => pending.extend(operands),
            }
        }
        copies[&value]
    }
}
