//! How a function's integers, and so its accesses, move with each of its indices.

use crate::ir::*;
use cranelift_entity::SecondaryMap;

/// Accesses that are up to this many elements, and bytes, apart share registers and cache lines well enough.
const NEAR: (u64, u64) = (16, 64);
/// What an access in a loop counts for.
const ROUNDS_OF_A_LOOP: u64 = 16;

/// What a value changes by when one index rises by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    By(i64),
    /// An amount that is not known yet, such as the width of an image.
    Pitch,
    Irregular,
}

impl Step {
    const NONE: Self = Self::By(0);

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::By(a), Self::By(b)) => Self::By(a.wrapping_add(b)),
            (Self::Irregular, _) | (_, Self::Irregular) => Self::Irregular,
            _ => Self::Pitch,
        }
    }

    /// `factor` is `None` if it is not known yet.
    fn times(self, factor: Option<i64>) -> Self {
        match (self, factor) {
            (Self::By(step), Some(factor)) => Self::By(step.wrapping_mul(factor)),
            (Self::By(..=-1 | 1..), None) => Self::Pitch,
            _ => self,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Motion {
    /// For each index.
    pub steps: [Step; 3],
    /// Whether it is computed from the parameters alone, and takes those steps wherever no integer on the way wraps.
    /// If not, they are only a guess.
    pub is_affine: bool,
}

impl Motion {
    const INVARIANT: Self = Self { steps: [Step::NONE; 3], is_affine: true };

    pub fn is_invariant(self) -> bool {
        self.is_affine && self.is_still()
    }

    fn is_still(self) -> bool {
        self.steps == Self::INVARIANT.steps
    }

    fn plus(self, other: Self) -> Self {
        let steps = std::array::from_fn(|axis| self.steps[axis].plus(other.steps[axis]));
        Self { steps, is_affine: self.is_affine && other.is_affine }
    }

    fn times(self, factor: Option<i64>) -> Self {
        Self { steps: self.steps.map(|step| step.times(factor)), ..self }
    }

    fn roughly(self) -> Self {
        Self { is_affine: false, ..self }
    }

    fn scrambled(self) -> Self {
        Self { steps: self.steps.map(|step| if step == Step::NONE { step } else { Step::Irregular }), is_affine: false }
    }
}

/// A load, a store or an atomic, on a memory that iterations have in common.
pub struct Walk {
    pub inst: Inst,
    pub access: Access,
    pub index: Value,
    pub motion: Motion,
    /// About how often an iteration makes it.
    pub weight: u64,
}

impl Walk {
    /// Whether each step along `axis` takes it to another cache line.
    pub fn is_far(&self, axis: usize) -> bool {
        match self.motion.steps[axis] {
            Step::By(step) => {
                step.unsigned_abs() > NEAR.0 && step.unsigned_abs().saturating_mul(self.access.stride.into()) > NEAR.1
            }
            step => step == Step::Pitch,
        }
    }

    /// Whether it goes across the rows of its memory along the axis `last`, and along them with `outer`.
    pub fn crosses(&self, outer: usize, last: usize) -> bool {
        self.is_far(last) && !self.is_far(outer) && matches!(self.motion.steps[outer], Step::By(..=-1 | 1..))
    }
}

pub struct Motions {
    values: SecondaryMap<Value, Motion>,
    /// In program order.
    pub walks: Vec<Walk>,
}

impl Motions {
    /// The first `dimensions` of `function`'s parameters are the indices.
    pub fn of(module: &Module, function: &Function, dimensions: usize) -> Self {
        let unknown = Motion { steps: [Step::Irregular; 3], is_affine: false };
        let mut this = Self { values: SecondaryMap::with_default(unknown), walks: Vec::new() };
        for (position, &param) in function.body.params.iter().enumerate() {
            let steps = std::array::from_fn(|axis| Step::By((axis == position && axis < dimensions).into()));
            this.values[param] = Motion { steps, is_affine: true };
        }
        this.region(module, function, &function.body, 1);
        this
    }

    pub fn get(&self, value: Value) -> Motion {
        self.values[value]
    }

    fn region(&mut self, module: &Module, function: &Function, region: &Region, weight: u64) {
        for &inst in &region.insts {
            let data = &function[inst];
            if let Some(access) = data.op.access()
                && !matches!(module.memories[access.memory].kind, MemoryKind::Private(_))
            {
                let index = data.operands[0];
                self.walks.push(Walk { inst, access, index, motion: self.get(index), weight });
            }
            if let (&[result], []) = (&data.results[..], &data.regions[..]) {
                self.values[result] = self.result(function, data);
            }
            let rounds = if let Op::Loop(_) = data.op { ROUNDS_OF_A_LOOP } else { 1 };
            for inner in &data.regions {
                for (&param, &first) in inner.params.iter().zip(&data.operands) {
                    self.values[param] = self.get(first).roughly();
                }
                self.region(module, function, inner, weight.saturating_mul(rounds));
            }
        }
    }

    fn result(&self, function: &Function, data: &InstData) -> Motion {
        use BinaryOp::*;
        let all = data.operands.iter().fold(Motion::INVARIANT, |all, &operand| all.plus(self.get(operand).scrambled()));
        if data.op.is_pure() && data.operands.iter().all(|&operand| self.get(operand).is_invariant()) {
            return Motion::INVARIANT;
        }
        let is_int = |value: Value| function.ty(value).scalar.is_int() && !function.ty(value).is_vector();
        let constant = |value| Some(function.ty(value).scalar.signed().to_int(function.constant(value)?) as i64);
        let product = |a: Value, b: Value| self.get(a).times(constant(b)).plus(self.get(b));
        match (&data.op, &data.operands[..]) {
            _ if !is_int(data.results[0]) => all,
            (Op::Cast, &[a]) if is_int(a) => self.get(a),
            (Op::Unary(UnaryOp::Neg | UnaryOp::Not), &[a]) => self.get(a).times(Some(-1)),
            (Op::Binary(Add), &[a, b]) => self.get(a).plus(self.get(b)),
            (Op::Binary(Sub), &[a, b]) => self.get(a).plus(self.get(b).times(Some(-1))),
            (Op::Binary(Mul), &[a, b]) if self.get(b).is_still() => product(a, b),
            (Op::Binary(Mul), &[a, b]) if self.get(a).is_still() => product(b, a),
            (Op::Binary(Shl), &[a, b]) if self.get(b).is_still() => {
                let factor = constant(b).map(|amount| 1 << (amount & i64::from(function.ty(a).scalar.bits() - 1)));
                self.get(a).times(factor).plus(self.get(b))
            }
            // Away from a border, a clamp or a wrap changes nothing.
            (Op::Binary(Min | Max | SaturatingAdd | SaturatingSub | Rem), &[a, b]) if self.get(b).is_still() => {
                self.get(a).roughly()
            }
            (Op::Binary(Min | Max), &[a, b]) | (Op::Select, &[_, a, b]) if self.get(a).is_still() => {
                self.get(b).roughly().plus(if self.get(b).is_still() { all } else { Motion::INVARIANT })
            }
            (Op::Select, &[_, a, b]) if self.get(b).is_still() || self.get(a).steps == self.get(b).steps => {
                self.get(a).roughly()
            }
            _ => all,
        }
    }
}
