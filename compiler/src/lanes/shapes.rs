//! How each value differs between the lanes of a gang, and which exits only some lanes take.

use super::retreat::Retreat;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// An integer with a larger step is no index, and is meant to wrap.
const LARGEST_INDEX_STEP: u64 = 1 << 12;

/// How a value differs between the lanes that are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each lane's integer is this much more than the one before, wrapping. With 0, it is uniform and may be of any type.
    Affine(i64),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Affine(0);

    /// Whether an index of this shape has its lanes in a few whole registers.
    pub fn is_near(self) -> bool {
        matches!(self, Self::Affine(-16..=16))
    }
}

/// By default there is only one lane, so all is uniform.
#[derive(Default)]
pub struct Shapes {
    /// `None` for an undefined value, which fits any shape.
    values: SecondaryMap<Value, Option<Shape>>,
    divergent: FxHashSet<Target>,
    leaky: FxHashSet<Target>,
}

impl Shapes {
    /// The shapes of `function`'s values when its parameter `index` counts through the lanes. Where it can `retreat`,
    /// an index is taken not to wrap within a gang, which the vectoriser must check.
    pub fn of(module: &Module, function: &Function, index: Value, retreat: &Retreat) -> Self {
        Self::analyse(module, function, Some(index), retreat)
    }

    /// The shapes among a block's threads, in a function that has `Thread`.
    pub fn among_threads(module: &Module, function: &Function) -> Self {
        Self::analyse(module, function, None, &Retreat::default())
    }

    fn analyse(module: &Module, function: &Function, index: Option<Value>, retreat: &Retreat) -> Self {
        let open = vec![(Target::Break(Label::FUNCTION), &[][..])];
        let mut analysis = Analysis { module, function, retreat, shapes: Self::default(), open, changed: true };
        for &param in &function.body.params {
            analysis.raise(param, Shape::Affine((Some(param) == index).into()));
        }
        while std::mem::take(&mut analysis.changed) {
            analysis.region(&function.body);
        }
        analysis.shapes
    }

    pub fn get(&self, value: Value) -> Shape {
        self.values[value].unwrap_or(Shape::UNIFORM)
    }

    /// Whether some lanes may get to `target` before others, and have to wait there.
    pub fn is_divergent(&self, target: Target) -> bool {
        self.divergent.contains(&target)
    }

    /// Whether some lanes may jump past `target` while others get to it.
    pub fn is_leaky(&self, target: Target) -> bool {
        self.leaky.contains(&target)
    }
}

struct Analysis<'a> {
    module: &'a Module,
    function: &'a Function,
    retreat: &'a Retreat,
    shapes: Shapes,
    /// The targets within reach, innermost last, each with the values that receive what is passed to it.
    open: Vec<(Target, &'a [Value])>,
    /// Whether something that earlier code depends on has changed.
    changed: bool,
}

impl<'a> Analysis<'a> {
    fn raise(&mut self, value: Value, shape: Shape) {
        let old = self.shapes.values[value];
        let new = Some(if old.is_none_or(|old| old == shape) { shape } else { Shape::Varying });
        self.changed |= old.is_some() && new != old;
        self.shapes.values[value] = new;
    }

    fn pass(&mut self, values: &[Value], receivers: &[Value], divergent: bool) {
        for (&value, &receiver) in values.iter().zip(receivers) {
            if let Some(shape) = if divergent { Some(Shape::Varying) } else { self.shapes.values[value] } {
                // A loop parameter that was undefined so far has been taken for uniform.
                self.changed |= self.shapes.values[receiver].is_none() && self.function.values[receiver].inst.is_none();
                self.raise(receiver, shape);
            }
        }
    }

    fn region(&mut self, region: &'a Region) {
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            match (data.op.label(), &data.results[..]) {
                (Some(label), _) => self.construct(data, label),
                (None, results) if matches!(data.op, Op::Thread | Op::Shuffle | Op::Ballot) => {
                    results.iter().for_each(|&result| self.raise(result, Shape::Varying))
                }
                (None, &[result]) if data.op != Op::Undefined => self.raise(result, self.result(data)),
                _ => {}
            }
        }
        let Some(Exit { target, values }) = &region.exit else { return };
        let depth = self.open.iter().rposition(|(open, _)| open == target).expect("a target within reach");
        let divergent = self.open[depth..].iter().any(|(open, _)| self.shapes.is_divergent(*open));
        if divergent {
            self.changed |= self.shapes.divergent.insert(*target);
            self.shapes.leaky.extend(self.open[depth + 1..].iter().map(|(open, _)| *open));
        }
        self.pass(values, self.open[depth].1, divergent);
    }

    fn construct(&mut self, data: &'a InstData, label: Label) {
        let outer = self.open.len();
        self.open.push((Target::Break(label), &data.results));
        match data.op {
            Op::If(_) if self.shapes.get(data.operands[0]) != Shape::UNIFORM => {
                _ = self.shapes.divergent.insert(Target::Break(label))
            }
            Op::Loop(_) => {
                self.open.push((Target::Continue(label), &data.regions[0].params));
                self.pass(&data.operands, &data.regions[0].params, false);
            }
            _ => {}
        }
        data.regions.iter().for_each(|region| self.region(region));
        self.open.truncate(outer);
    }

    fn result(&self, data: &InstData) -> Shape {
        if let Op::Load(access) = data.op
            && let MemoryKind::Private(_) = self.module.memories[access.memory].kind
        {
            return Shape::Varying;
        }
        if let Op::Atomic(..) = data.op {
            return Shape::Varying;
        }
        let mut steps = smallvec::SmallVec::<[i64; 4]>::new();
        for &operand in &data.operands {
            let Shape::Affine(step) = self.shapes.get(operand) else { return Shape::Varying };
            steps.push(step);
        }
        if steps.iter().all(|&step| step == 0) {
            return Shape::UNIFORM;
        }
        let ty = self.function.ty(data.results[0]);
        let constant = data.operands.get(1).and_then(|&operand| self.function.constant(operand));
        let never_wraps = |step: i64| {
            let is_index = step.unsigned_abs() <= LARGEST_INDEX_STEP && self.function.ty(data.operands[0]).bytes() >= 4;
            is_index && self.retreat.is_open_for(self.function, data.results[0])
        };
        let step = match (&data.op, &steps[..], constant) {
            (Op::Compare(op), &[a, b], _)
                if a == b && (matches!(op, CompareOp::Eq | CompareOp::Ne) || never_wraps(a)) =>
            {
                return Shape::UNIFORM;
            }
            _ if ty.is_vector() || !ty.scalar.is_int() => return Shape::Varying,
            (Op::Binary(BinaryOp::Add), &[a, b], _) => a.wrapping_add(b),
            (Op::Binary(BinaryOp::Sub), &[a, b], _) => a.wrapping_sub(b),
            (Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)), &[a, _], Some(b)) => {
                op.apply(ty.scalar, ty.scalar.wrap(a.into()), b) as i64
            }
            (Op::Unary(UnaryOp::Neg | UnaryOp::Not), &[a], _) => a.wrapping_neg(),
            // Widening would show where the narrow value wraps.
            (Op::Cast, &[a], _) if ty.bytes() <= self.function.ty(data.operands[0]).bytes() || never_wraps(a) => a,
            (Op::Select, &[0, a, b], _) if a == b => a,
            _ => return Shape::Varying,
        };
        Shape::Affine(ty.scalar.signed().to_int(ty.scalar.wrap(step.into())) as i64)
    }
}
