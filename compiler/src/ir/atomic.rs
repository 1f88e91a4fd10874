//! The atomic operations, and the one definition of their meaning.

use super::*;

/// What an [`Op::Atomic`] does to a scalar of 32 or 64 bits, in one step that orders no other access.
///
/// Each gives what the scalar was. Each variant lists its operands after the index, which have the scalar's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Leaves it as it is.
    Load,
    /// `value`. With its result unused, this is a store.
    Swap,
    /// `value`. Makes it `it op value`, for `Add`, `And`, `Or`, `Xor`, `Min` or `Max`. Only this one takes floats.
    Update(BinaryOp),
    /// `current, new`. Makes it `new` if it is `current`.
    CompareExchange,
}

impl AtomicOp {
    /// Whether it is defined on `scalar`, with this many operands after the index.
    pub fn accepts(self, scalar: Scalar, operands: usize) -> bool {
        use BinaryOp::*;
        let is_defined = match self {
            Self::Update(op) => operands == 1 && matches!(op, Add | And | Or | Xor | Min | Max) && op.accepts(scalar),
            Self::Load => operands == 0 && scalar.is_int(),
            Self::Swap => operands == 1 && scalar.is_int(),
            Self::CompareExchange => operands == 2 && scalar.is_int(),
        };
        is_defined && scalar.bytes() >= 4
    }

    /// What it leaves in place of `old`, or `None` if it writes nothing.
    pub fn apply(self, scalar: Scalar, old: u64, operands: &[u64]) -> Option<u64> {
        match self {
            Self::Load => None,
            Self::Swap => Some(operands[0]),
            Self::Update(op) => Some(op.apply(scalar, old, operands[0])),
            Self::CompareExchange => (old == operands[0]).then_some(operands[1]),
        }
    }
}

impl BinaryOp {
    /// The integer that changes nothing, for an operation of [`AtomicOp::Update`].
    pub fn identity(self, scalar: Scalar) -> u64 {
        match self {
            Self::And => scalar.ones(),
            Self::Min => scalar.wrap(scalar.greatest()),
            Self::Max => scalar.wrap(scalar.least()),
            _ => 0,
        }
    }
}

impl Builder {
    /// [`AtomicOp::apply`] as code, for a scalar that nothing else can reach meanwhile.
    pub fn updated(&mut self, op: AtomicOp, old: Value, operands: &[Value]) -> Option<Value> {
        match op {
            AtomicOp::Load => None,
            AtomicOp::Swap => Some(operands[0]),
            AtomicOp::Update(op) => Some(self.binary(op, old, operands[0])),
            AtomicOp::CompareExchange => {
                let is_current = self.compare(CompareOp::Eq, old, operands[0]);
                Some(self.select(is_current, operands[1], old))
            }
        }
    }

    /// An [`AtomicOp::Update`] for a machine that lacks it. `atomic` adds a `Load` or a `CompareExchange` of the
    /// scalar's bits, which unlike a NaN are equal to themselves.
    pub fn update_by_exchange(
        &mut self,
        op: BinaryOp,
        value: Value,
        mut atomic: impl FnMut(&mut Self, AtomicOp, &[Value], Scalar) -> Value,
    ) -> Value {
        let scalar = self.ty(value).scalar;
        let first = atomic(self, AtomicOp::Load, &[], scalar.unsigned());
        let (label, params) = self.open_loop(&[first]);
        let (current, old) = (params[0], self.bitcast(params[0], scalar));
        let new = self.binary(op, old, value);
        let new = self.bitcast(new, scalar.unsigned());
        // A minimum or a maximum seldom changes anything, and then need not contend for the scalar.
        let is_unchanged = self.compare(CompareOp::Eq, new, current);
        self.exit_if(is_unchanged, Target::Break(label), &[old]);
        let found = atomic(self, AtomicOp::CompareExchange, &[current, new], scalar.unsigned());
        let is_exchanged = self.compare(CompareOp::Eq, found, current);
        self.exit_if(is_exchanged, Target::Break(label), &[old]);
        self.continue_to(label, &[found]);
        self.close().map_or(value, |results| results[0])
    }
}
