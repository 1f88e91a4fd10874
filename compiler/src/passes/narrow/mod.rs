//! Does varying arithmetic on integers in the narrowest type that its range allows, so that more lanes fit a register.
//!
//! Where no range says that an index is small, and the gang can still [`Retreat`], it adds an `Expect` that does.

mod constructs;
mod expect;
mod indices;
mod ranges;
mod sums;

use super::{Copier, linear::Forms, rewrite};
use crate::ir::*;
use crate::lanes::{retreat::Retreat, shapes::*};
use BinaryOp::*;
use cranelift_entity::EntitySet;
pub use ranges::binary as binary_range;
use ranges::{Range, Ranges, fits, hull, keeps_low_bits};
use rustc_hash::FxHashMap;

/// `index` is the position among `source`'s parameters of the one that counts through the lanes.
pub fn narrow_integers(source: &Function, index: usize, shapes: &Shapes, retreat: &Retreat) -> Function {
    let mut narrower = Narrower {
        source,
        shapes,
        retreat,
        forms: Forms::new(source, index),
        ranges: Ranges::new(source),
        indices: if retreat.is_ever_open() { indices::find_indices(source, shapes) } else { EntitySet::new() },
        checked: EntitySet::new(),
        totals: EntitySet::new(),
        arrivals: FxHashMap::default(),
    };
    source.walk(&source.body.insts, &mut |_, data| {
        if let Op::Assert(_) | Op::Expect = data.op {
            narrower.checked.insert(data.operands[0]);
        }
    });
    rewrite(source, |copier, builder, data, operands| narrower.inst(copier, builder, data, operands))
}

struct Narrower<'a> {
    source: &'a Function,
    shapes: &'a Shapes,
    retreat: &'a Retreat,
    forms: Forms<'a>,
    ranges: Ranges<'a>,
    indices: EntitySet<Value>,
    /// The conditions of checks.
    checked: EntitySet<Value>,
    /// Sums that start from zero instead, and are then sure to fit an `I32`.
    totals: EntitySet<Value>,
    arrivals: FxHashMap<Target, Vec<constructs::Arrival>>,
}

impl<'a> Narrower<'a> {
    fn inst(
        &mut self,
        copier: &mut Copier<'a>,
        builder: &mut Builder,
        data: &'a InstData,
        operands: &[Value],
    ) -> Option<Values> {
        if let Some(label) = data.op.label() {
            return Some(self.construct(copier, builder, data, label, operands));
        }
        let &[result] = &data.results[..] else { return None };
        self.forms.derive_invariant(data);
        let value = match (&data.op, &data.operands[..]) {
            (&Op::Compare(op), &[a, b]) if self.source.ty(a).scalar.is_int() => {
                let value = self.compare(copier, builder, op, data, operands);
                if !self.source.ty(a).is_vector() {
                    self.ranges.compared(builder, value, op, a, b);
                }
                value
            }
            _ if self.is_varying(result) && data.op.is_lanewise() => {
                self.arithmetic(copier, builder, data, operands)?
            }
            _ => {
                self.ranges.set(result, self.ranges.of_result(builder, data));
                return None;
            }
        };
        Some([value].into_iter().collect())
    }

    fn is_varying(&self, value: Value) -> bool {
        self.shapes.get(value) == Shape::Varying
    }

    fn arithmetic(&mut self, copier: &Copier, builder: &mut Builder, data: &InstData, new: &[Value]) -> Option<Value> {
        let result = data.results[0];
        if self.totals.contains(result) {
            self.ranges.set(result, Some(ranges::whole(Scalar::I32)));
            let cut =
                |&value: &Value| if builder.ty(value).bytes() == 8 { builder.cast(value, Scalar::I32) } else { value };
            let cut: Values = new.iter().map(cut).collect();
            let total = builder.op(data.op.clone(), &cut, Scalar::I32);
            return Some(builder.cast(total, self.source.ty(result).scalar));
        }
        let attempt = |this: &mut Self, builder: &mut Builder| {
            let range = this.ranges.of_result(builder, data);
            this.ranges.set(result, range);
            this.narrow(builder, data, new, Some(range?))
        };
        let narrowed = attempt(self, builder).or_else(|| self.pack(copier, builder, data));
        let narrowed = narrowed.or_else(|| self.float_of(builder, data, new));
        narrowed.or_else(|| self.speculate(copier, builder, data, attempt))
    }

    fn compare(
        &mut self,
        copier: &Copier,
        builder: &mut Builder,
        op: CompareOp,
        data: &InstData,
        new: &[Value],
    ) -> Value {
        let (result, old) = (data.results[0], &data.operands);
        if let Some(holds) = self.ranges.decide(builder, op, old[0], old[1]) {
            return builder.constant(self.source.ty(result), holds.into());
        }
        let attempt = |this: &mut Self, builder: &mut Builder| this.narrow(builder, data, new, None);
        // A check of an affine index takes no vector at all.
        let is_scalar = self.checked.contains(result) && !old.iter().any(|&value| self.is_varying(value));
        let narrowed = (self.is_varying(result) && !is_scalar).then(|| {
            attempt(self, builder)
                .or_else(|| self.bounds_check(builder, data, new))
                .or_else(|| self.speculate(copier, builder, data, attempt))
        });
        narrowed.flatten().unwrap_or_else(|| builder.compare(op, new[0], new[1]))
    }

    /// The operation in a narrower type, if all that matters fits one. A comparison has no `range`.
    fn narrow(
        &self,
        builder: &mut Builder,
        data: &InstData,
        operands: &[Value],
        range: Option<Range>,
    ) -> Option<Value> {
        let (ty, skipped) = (self.source.ty(data.results[0]), usize::from(data.op == Op::Select));
        let (old, new) = (&data.operands[skipped..], &operands[skipped..]);
        let wide = builder.ty(new[0]).scalar;
        if matches!(data.op, Op::Cast | Op::Bitcast | Op::Binary(MulHigh | SaturatingAdd))
            || matches!(data.op, Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros))
        {
            return None;
        }
        // Cutting down an operand that is really wide costs more than it saves, unless it has to be done anyway.
        let mut least_bytes = None;
        for (_, &new) in old.iter().zip(new).filter(|&(&old, _)| self.is_varying(old)) {
            least_bytes = least_bytes.max(match before_widening(builder, new) {
                Some(source) => Some(builder.ty(source).scalar.bytes()),
                None if builder.function().constant(new).is_some() => None,
                None if self.indices.contains(data.results[0]) => Some(4),
                None => return None,
            });
        }
        let has_index = old.iter().any(|&value| self.shapes.get(value) != Shape::UNIFORM);
        let least_bytes = least_bytes.or((has_index || self.indices.contains(data.results[0])).then_some(4))?;
        // Extending a sign keeps the order of unsigned numbers too.
        let orders = matches!(data.op, Op::Compare(_) | Op::Select | Op::Binary(Min | Max));
        let of_operand = |&value: &Value| {
            if orders { self.ranges.wrapped(builder, value) } else { self.ranges.exact(builder, value) }
        };
        let inputs = old.iter().filter(|_| !keeps_low_bits(&data.op)).map(of_operand);
        let all = hull(inputs.chain(range));
        let is_shift = matches!(data.op, Op::Binary(Shl | Shr));
        // Machines lack most else for bytes.
        let suits_bytes = orders || matches!(data.op, Op::Binary(And | Or | Xor));
        let narrow = [Scalar::U8, Scalar::I16, Scalar::U16, Scalar::I32, Scalar::U32].into_iter().find(|&narrow| {
            (least_bytes..wide.bytes()).contains(&narrow.bytes())
                && (suits_bytes || narrow.bytes() > 1)
                && fits(all, narrow)
                && (!is_shift
                    || ranges::lies_in(self.ranges.exact(builder, old[1]), (0, i128::from(narrow.bits()) - 1)))
        })?;
        let is_unsigned = !wide.is_signed() && (orders && all.0 < 0 || data.op == Op::Binary(SaturatingSub));
        let working = if is_unsigned { narrow.unsigned() } else { narrow };
        let cut: Values =
            operands[..skipped].iter().copied().chain(new.iter().map(|&value| builder.cast(value, working))).collect();
        if range.is_none() {
            return Some(builder.op(data.op.clone(), &cut, ty));
        }
        let value = builder.op(data.op.clone(), &cut, ty.with(working));
        let value = builder.cast(value, narrow);
        Some(builder.cast(value, ty.scalar))
    }

    /// Machines turn an `I32` into a float most quickly.
    fn float_of(&self, builder: &mut Builder, data: &InstData, new: &[Value]) -> Option<Value> {
        let (Op::Cast, &[old], to) = (&data.op, &data.operands[..], self.source.ty(data.results[0]).scalar) else {
            return None;
        };
        let is_wide = self.source.ty(old).scalar.is_int() && self.source.ty(old).scalar.bytes() >= 4;
        (to.is_float() && is_wide && fits(self.ranges.exact(builder, old), Scalar::I32)).then(|| {
            let narrow = builder.cast(new[0], Scalar::I32);
            builder.cast(narrow, to)
        })
    }

    /// A cast to bytes or words that loses nothing is the machine's saturating one, which does any clamp before it too.
    fn pack(&self, copier: &Copier, builder: &mut Builder, data: &InstData) -> Option<Value> {
        let (Op::Cast, &[old], to) = (&data.op, &data.operands[..], self.source.ty(data.results[0])) else {
            return None;
        };
        let narrowest = |builder: &Builder, old| {
            let new = copier.values(&[old])[0];
            before_widening(builder, new).unwrap_or(new)
        };
        let mut value = narrowest(builder, old);
        let from = Some(builder.ty(value).scalar).filter(|from| from.is_int() && to.scalar.is_int())?;
        let (known, signed) = (self.ranges.wrapped(builder, old), from.signed());
        if to.scalar.bytes() >= from.bytes() || from.bytes() > 4 || !self.is_varying(old) || !fits(known, to.scalar) {
            return None;
        }
        let mut clamped = old;
        // Each step outwards must stay a number that the signed type holds.
        while let Some((&Op::Binary(op @ (Min | Max)), &[inner, limit])) = self.source.definition(clamped)
            && self.source.int_constant(limit) == Some(if op == Min { to.scalar.greatest() } else { to.scalar.least() })
            && fits(self.ranges.exact(builder, inner), signed)
            && builder.ty(narrowest(builder, inner)).scalar.bytes() == from.bytes()
        {
            (clamped, value) = (inner, narrowest(builder, inner));
        }
        let value = builder.cast(value, signed);
        Some(builder.op(Op::Register(RegisterOp::Saturate), &[value], to))
    }

    /// `index as usize < len` in the index's own type, for a length that is the same in all lanes.
    fn bounds_check(&mut self, builder: &mut Builder, data: &InstData, new: &[Value]) -> Option<Value> {
        let (Op::Compare(CompareOp::Lt), &[index, len]) = (&data.op, new) else { return None };
        let is_uniform = self.shapes.get(data.operands[1]) == Shape::UNIFORM;
        let index = before_widening(builder, index).filter(|_| is_uniform && builder.ty(len) == Scalar::U64.into())?;
        let scalar = Some(builder.ty(index).scalar).filter(|scalar| scalar.is_int())?;
        let last = builder.binary_int(Sub, len, 1);
        let is_usual = if self.retreat.is_ever_open() && self.forms.is_invariant(data.operands[1]) {
            let is_usual = builder.compare_int(CompareOp::Lt, last, i64::MAX);
            builder.effect(Op::Expect, &[is_usual]);
            is_usual
        } else if self.ranges.wrapped(builder, data.operands[0]).0 >= 0 && !scalar.is_signed() {
            builder.compare_int(CompareOp::Ne, len, 0)
        } else {
            return None;
        };
        let last = builder.binary_int(Min, last, scalar.greatest());
        let [index, last] = [index, last].map(|value| builder.cast(value, scalar.unsigned()));
        let is_inside = builder.compare(CompareOp::Le, index, last);
        Some(builder.binary(And, is_inside, is_usual))
    }
}

/// The narrow integer that `value` is a cast of.
fn before_widening(builder: &Builder, value: Value) -> Option<Value> {
    let (Op::Cast, &[source]) = builder.function().definition(value)? else { return None };
    let from = builder.ty(source).scalar;
    (!from.is_float() && from.bytes() < builder.ty(value).scalar.bytes()).then_some(source)
}
