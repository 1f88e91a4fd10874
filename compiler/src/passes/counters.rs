//! Finds a loop's counter, and the values that it goes through.

use crate::ir::*;

/// What goes on in the rounds of a loop.
pub struct Rounds<'a> {
    function: &'a Function,
    pub label: Label,
    body: &'a Region,
    /// What is in it, with its own parameters and exit.
    inner: Contents<'a>,
}

impl<'a> Rounds<'a> {
    pub fn of(function: &'a Function, data: &'a InstData) -> Option<Self> {
        let (&Op::Loop(label), [body]) = (&data.op, &data.regions[..]) else { return None };
        let mut inner = function.contents(&body.insts);
        body.params.iter().for_each(|&param| _ = inner.values.insert(param));
        inner.exits.extend(&body.exit);
        Some(Self { function, label, body, inner })
    }

    /// Whether `value` is defined in the loop.
    pub fn defines(&self, value: Value) -> bool {
        self.inner.values.contains(value)
    }

    /// Whether the loop writes to `memory`.
    pub fn changes(&self, memory: Memory) -> bool {
        self.inner.changed.contains(memory)
    }

    fn leaves(&self, exit: &Exit) -> bool {
        exit.target != Target::Continue(self.label) && self.inner.is_left_by(exit)
    }

    /// The constant that every round adds to the parameter at `position`.
    pub fn step(&self, position: usize) -> Option<i128> {
        let (function, param) = (self.function, self.body.params[position]);
        let same_bits = |value| match function.definition(value) {
            Some((Op::Cast, &[a]))
                if function.ty(a).scalar.is_int() && function.ty(a).bytes() == function.ty(value).bytes() =>
            {
                a
            }
            _ => value,
        };
        let step = |exit: &&Exit| match function.definition(same_bits(exit.values[position]))? {
            (Op::Binary(BinaryOp::Add), &[a, b]) if same_bits(a) == param && function.ty(a).scalar.is_int() => {
                Some(function.ty(a).scalar.signed().to_int(function.constant(b)?))
            }
            _ => None,
        };
        let mut steps = self.inner.exits.iter().filter(|exit| exit.target == Target::Continue(self.label)).map(step);
        steps.next().flatten().filter(|&first| steps.all(|step| step == Some(first)))
    }

    /// The constant that every round adds to an integer. One that is widened on the way must be `straight`: it has not
    /// wrapped.
    pub fn step_of(&self, value: Value, is_straight: &impl Fn(Value) -> bool) -> Option<i128> {
        if let Some(position) = self.body.params.iter().position(|&param| param == value) {
            return self.step(position);
        }
        let (op, operands) = self.function.definition(value)?;
        let inner = self.sole_inner(operands).filter(|&inner| self.function.ty(inner).scalar.is_int())?;
        let factor = match op {
            Op::Cast if self.function.ty(value).bytes() <= self.function.ty(inner).bytes() || is_straight(inner) => 1,
            Op::Binary(BinaryOp::Sub) if inner == operands[1] => -1,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => 1,
            Op::Binary(BinaryOp::Mul) => self.function.int_constant(operands[1])?,
            _ => return None,
        };
        self.step_of(inner, is_straight)?.checked_mul(factor)
    }

    /// The instructions that a round must get past to go on to the next.
    pub fn in_every_round(&self) -> impl Iterator<Item = Inst> {
        let continues = |data: &InstData| {
            data.regions.iter().flat_map(|region| &region.exit).any(|exit| exit.target == Target::Continue(self.label))
        };
        self.body.insts.iter().copied().take_while(move |&inst| !self.function.contains(&[inst], &continues))
    }

    /// The one of `operands` that is defined in the loop, if only one is.
    pub fn sole_inner(&self, operands: &[Value]) -> Option<Value> {
        let mut inside = operands.iter().copied().filter(|&operand| self.defines(operand));
        inside.next().filter(|_| inside.next().is_none())
    }
}

/// A value from outside a loop, and a constant to add to it.
pub type Bound = (Value, i64);

/// A loop parameter that moves by one in each round, from a first value to a last, without wrapping.
pub struct Counter<'a> {
    pub rounds: Rounds<'a>,
    pub param: Value,
    /// Its least and its greatest value.
    pub bounds: [Bound; 2],
    /// The branch that ends the loop once it has passed its last value. Without one, the loop ends on reaching that,
    /// and the bounds hold only if they are in order.
    pub test: Option<Inst>,
    /// The branch that ends the loop, either way.
    pub end: Inst,
}

impl<'a> Counter<'a> {
    pub fn of(function: &'a Function, data: &'a InstData) -> Option<Self> {
        let rounds = Rounds::of(function, data)?;
        let body = rounds.body;
        let (param, bounds, end, is_test) = rounds.in_every_round().find_map(|test| {
            let (Op::If(_), [first, _]) = (&function[test].op, &function[test].regions[..]) else { return None };
            first.exit.as_ref().filter(|exit| first.insts.is_empty() && rounds.leaves(exit))?;
            let (&Op::Compare(op), &[a, b]) = function.definition(function[test].operands[0])? else { return None };
            let (param, end) = if rounds.defines(a) { (a, b) } else { (b, a) };
            let position = body.params.iter().position(|&other| other == param).filter(|_| !rounds.defines(end))?;
            let first = (data.operands[position], 0);
            match (op, param == a, rounds.step(position)?) {
                (CompareOp::Le, false, 1) => Some((param, [first, (end, -1)], test, true)),
                (CompareOp::Le, true, -1) => Some((param, [(end, 1), first], test, true)),
                (CompareOp::Eq, _, 1) => Some((param, [first, (end, 0)], test, false)),
                (CompareOp::Eq, _, -1) => Some((param, [(end, 0), first], test, false)),
                _ => None,
            }
        })?;
        Some(Self { rounds, param, bounds, test: is_test.then_some(end), end })
    }

    /// Its value in the last round.
    pub fn last(&self) -> Bound {
        let position = self.rounds.body.params.iter().position(|&param| param == self.param);
        self.bounds[usize::from(position.and_then(|position| self.rounds.step(position)) == Some(1))]
    }

    /// Whether the loop has no other way out.
    pub fn is_only_end(&self) -> bool {
        self.rounds.inner.exits.iter().filter(|exit| self.rounds.leaves(exit)).count() == 1
    }

    /// Whether the bounds are in order, given the builder's copies of their values.
    pub fn has_rounds(&self, builder: &mut Builder, [low, high]: [Value; 2]) -> Value {
        builder.compare(if self.test.is_some() { CompareOp::Lt } else { CompareOp::Le }, low, high)
    }
}
