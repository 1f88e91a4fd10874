//! Patterns. One is first tested, which gives a condition, and then bound where that is known to hold.

use super::grid::shared_place;
use super::storage::Role;
use super::syntax::{Arm, At, Binding, Bound, Expr, Mode, Part, Pattern};
use super::value::{Kind, Place, Value};
use super::{Evaluator, Flow};
use crate::ir::{self, BinaryOp, CompareOp};

/// What a pattern gives each of its bindings.
type Bindings = Vec<(&'static Binding, Value)>;

/// Each binding in `pattern`. Alternatives bind the same names, so the first stands for them all.
fn bindings_in(pattern: &'static Pattern, found: &mut Vec<&'static Binding>) {
    match pattern {
        Pattern::Wild | Pattern::Equals(_) | Pattern::Range(..) | Pattern::Unit(_) => {}
        Pattern::Bind(binding) => {
            found.push(binding);
            bindings_in(&binding.pattern, found);
        }
        Pattern::Fields(_, parts) | Pattern::Elements(parts, _) => {
            parts.iter().for_each(|(_, part)| bindings_in(part, found));
        }
        Pattern::Reference(inner) => bindings_in(inner, found),
        Pattern::Or(alternatives) => bindings_in(&alternatives[0], found),
    }
}

fn bindings(pattern: &'static Pattern) -> Vec<&'static Binding> {
    let mut found = Vec::new();
    bindings_in(pattern, &mut found);
    found
}

pub fn borrows_mutably(pattern: &'static Pattern) -> bool {
    bindings(pattern).iter().any(|binding| binding.mode == Mode::MutableReference)
}

impl Evaluator<'_> {
    pub(super) fn let_statement(
        &mut self,
        at: &'static At,
        pattern: &'static Pattern,
        value: &'static Expr,
        otherwise: Option<&'static Expr>,
    ) -> Flow<()> {
        let variable = match (pattern, value) {
            (Pattern::Bind(binding), Expr::Call(call, ..))
                if is_plain(pattern) && matches!(binding.mode, Mode::Default | Mode::Mutable) =>
            {
                self.locate(call);
                Some(self.identify(binding))
            }
            _ => None,
        };
        let outer = std::mem::replace(&mut self.declaration, variable.map(|(_, name)| (self.builder.location, name)));
        let place = self.place_for(value, borrows_mutably(pattern));
        self.declaration = outer;
        let place = place?;
        if let (Some((number, _)), Place::Value(value)) = (variable, &place)
            && let Some(shared) = shared_place(value)
        {
            self.frame_mut().bindings[number] = Some(shared.clone());
            return Ok(());
        }
        self.locate(at);
        if let Some(otherwise) = otherwise {
            let matches = self.matches(pattern, &place)?;
            self.branch(matches, |this, holds| if holds { Ok(Value::unit()) } else { this.value(otherwise) })?;
        }
        self.bind(pattern, &place)
    }

    pub(super) fn match_arms(&mut self, at: &'static At, value: &'static Expr, arms: &'static [Arm]) -> Flow<Value> {
        let place = self.place_for(value, arms.iter().any(|arm| borrows_mutably(&arm.pattern)))?;
        self.first_match(at, &place, arms)
    }

    fn first_match(&mut self, at: &'static At, place: &Place, arms: &'static [Arm]) -> Flow<Value> {
        self.locate(at);
        let [Arm { pattern, guard, body }, rest @ ..] = arms else { return self.impossible() };
        // rustc has checked that some arm matches.
        let is_match = if rest.is_empty() { self.truth(true) } else { self.matches(pattern, place)? };
        if guard.is_empty() {
            return self.branch(is_match, |this, holds| match holds {
                true => this.bind(pattern, place).and_then(|()| this.value(body)),
                false => this.first_match(at, place, rest),
            });
        }
        let guarded = |this: &mut Self, failed| {
            this.leave_unless(is_match, failed)?;
            this.bind(pattern, place)?;
            this.require(guard, failed)?;
            this.value(body)
        };
        self.attempt(guarded, |this| this.first_match(at, place, rest))
    }

    /// Whether `pattern` matches what is at `place`. It reads no part that the value may not have.
    pub(super) fn matches(&mut self, pattern: &'static Pattern, place: &Place) -> Flow<ir::Value> {
        match pattern {
            Pattern::Wild => Ok(self.truth(true)),
            Pattern::Bind(binding) => self.matches(&binding.pattern, place),
            Pattern::Reference(inner) => self.follow(place).and_then(|target| self.matches(inner, &target)),
            Pattern::Or(alternatives) => alternatives.iter().try_fold(self.truth(false), |earlier, alternative| {
                self.short_circuit(earlier, false, |this| this.matches(alternative, place))
            }),
            _ => {
                let (place, _) = self.referent(place.clone())?;
                self.matches_referent(pattern, &place)
            }
        }
    }

    fn matches_referent(&mut self, pattern: &'static Pattern, place: &Place) -> Flow<ir::Value> {
        let (parts, outer) = match pattern {
            Pattern::Equals(Bound::Constant(fact)) => {
                return self.constant_fact(*fact).and_then(|constant| self.equals(place, &constant));
            }
            Pattern::Equals(bound) => return self.compare_with(CompareOp::Eq, place, bound),
            Pattern::Range(start, end, is_inclusive) => {
                let mut is_inside = self.truth(true);
                if let Some(start) = start {
                    let (value, start) = self.with_bound(place, start)?;
                    is_inside = self.builder.compare(CompareOp::Le, start, value);
                }
                let Some(end) = end else { return Ok(is_inside) };
                let is_below =
                    self.compare_with(if *is_inclusive { CompareOp::Le } else { CompareOp::Lt }, place, end)?;
                return Ok(self.builder.binary(BinaryOp::And, is_inside, is_below));
            }
            Pattern::Unit(name) if self.enum_at(place).is_none() => match self.read(place)? {
                Value::Record(Kind::Named(unit), fields)
                    if fields.is_empty() && name.as_ref().is_none_or(|name| name == unit.name) =>
                {
                    return Ok(self.truth(true));
                }
                _ => return self.refuse_misnamed(name.as_deref().unwrap_or("Self")),
            },
            Pattern::Unit(name) => (&[][..], self.is_named(place, name.as_deref())?),
            Pattern::Fields(name, parts) => (&parts[..], self.is_named(place, name.as_deref())?),
            Pattern::Elements(parts, has_rest) => {
                let singles = parts.iter().filter(|(part, _)| !matches!(part, Part::Rest(..)));
                let (wanted, len) = (self.index(singles.count()), self.len(place)?);
                (&parts[..], self.builder.compare(if *has_rest { CompareOp::Le } else { CompareOp::Eq }, wanted, len))
            }
            _ => unreachable!("the pattern does not look through references"),
        };
        parts.iter().filter(|(_, inner)| !is_plain(inner)).try_fold(outer, |earlier, (part, inner)| {
            self.short_circuit(earlier, true, |this| {
                let part = this.part_of(pattern, place, part.borrowed())?;
                this.matches(inner, &part)
            })
        })
    }

    /// Whether `place` holds the variant with this name. Any struct or tuple does.
    fn is_named(&mut self, place: &Place, name: Option<&str>) -> Flow<ir::Value> {
        match self.enum_at(place) {
            Some(adt) => self.variant_named(adt, name).and_then(|variant| self.is_variant(place, variant)),
            None => Ok(self.truth(true)),
        }
    }

    /// A part of something whose variant or length is known to be that of `pattern`.
    fn part_of(&mut self, pattern: &Pattern, place: &Place, part: Part) -> Flow<Place> {
        match (pattern, self.enum_at(place)) {
            (Pattern::Fields(name, _), Some(adt)) => {
                let fields = self.variant(place, self.variant_named(adt, name.as_deref())?)?;
                self.field(&fields, part)
            }
            _ => self.part(place, part, matches!(pattern, Pattern::Elements(..))),
        }
    }

    /// A field, or an element that is known to exist.
    pub(super) fn part(&mut self, place: &Place, part: Part, is_element: bool) -> Flow<Place> {
        let index = match part {
            Part::FromStart(position) if is_element => self.index(position),
            Part::FromEnd(position) if is_element => {
                let len = self.len(place)?;
                self.builder.binary_int(BinaryOp::Sub, len, position as u64)
            }
            Part::Rest(before, after) => {
                let (start, len) = (self.index(before), self.len(place)?);
                let len = self.builder.binary_int(BinaryOp::Sub, len, (before + after) as u64);
                return self.subslice(place, start, len);
            }
            _ => return self.field(place, part),
        };
        self.element(place, index)
    }

    /// The scalar at `place`, and `bound` with the same type.
    fn with_bound(&mut self, place: &Place, bound: &Bound) -> Flow<(ir::Value, ir::Value)> {
        let value = self.read(place)?.leaf();
        Ok(match bound {
            Bound::Literal(literal) => (value, self.literal(literal, self.builder.ty(value).scalar)),
            Bound::Constant(fact) => (value, self.constant_fact(*fact)?.leaf()),
        })
    }

    fn compare_with(&mut self, op: CompareOp, place: &Place, bound: &Bound) -> Flow<ir::Value> {
        let (value, bound) = self.with_bound(place, bound)?;
        Ok(self.builder.compare(op, value, bound))
    }

    /// Whether what is at `place` has the structure and the scalars of `constant`.
    fn equals(&mut self, place: &Place, constant: &Value) -> Flow<ir::Value> {
        let (place, _) = self.referent(place.clone())?;
        match constant {
            Value::Leaf(leaf) => {
                let value = self.read(&place)?.leaf();
                Ok(self.all_lanes(CompareOp::Eq, value, *leaf))
            }
            Value::Enum(_, choice) => {
                let (variant, record) = &choice.cases[0];
                let is_variant = self.is_variant(&place, *variant)?;
                self.short_circuit(is_variant, true, |this| {
                    let fields = this.variant(&place, *variant)?;
                    this.equals(&fields, record)
                })
            }
            Value::Reference(target) => self.read(target).and_then(|target| self.equals(&place, &target)),
            Value::Record(_, fields) => {
                let always = self.truth(true);
                self.parts_equal(always, &place, fields, false)
            }
            Value::Array(_) | Value::Repeat(..) | Value::Stored(_) => {
                let constant = Place::Value(constant.clone());
                let elements = self.read_elements(&constant, self.array_len(&constant).expect("an array"))?;
                let len = self.len(&place)?;
                let is_as_long = self.builder.compare_int(CompareOp::Eq, len, elements.len() as u64);
                self.parts_equal(is_as_long, &place, &elements, true)
            }
        }
    }

    /// Whether `can_be` holds, and then each part of what is at `place` equals its constant.
    fn parts_equal(
        &mut self,
        can_be: ir::Value,
        place: &Place,
        constants: &[Value],
        are_elements: bool,
    ) -> Flow<ir::Value> {
        constants.iter().enumerate().try_fold(can_be, |earlier, (position, constant)| {
            self.short_circuit(earlier, true, |this| {
                let part = this.part(place, Part::FromStart(position), are_elements)?;
                this.equals(&part, constant)
            })
        })
    }

    /// Makes the bindings of a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &'static Pattern, place: &Place) -> Flow<()> {
        let mut bound = Vec::new();
        self.collect(pattern, place, false, &mut bound)?;
        for (binding, value) in bound {
            if binding.mode == Mode::Mutable || self.holds_atomic(&value) {
                let variable = self.declare_binding(binding);
                self.write(&variable, &value)?;
                continue;
            }
            let (number, name) = self.identify(binding);
            if let (&Value::Leaf(leaf), Some(name)) = (&value, name) {
                self.builder.name(leaf, name);
            }
            self.frame_mut().bindings[number] = Some(Place::Value(value));
        }
        Ok(())
    }

    /// Makes the bindings of a `let` that has no value.
    pub(super) fn declare(&mut self, pattern: &'static Pattern) {
        for binding in bindings(pattern) {
            self.declare_binding(binding);
        }
    }

    fn declare_binding(&mut self, binding: &Binding) -> Place {
        let (number, name) = self.identify(binding);
        let root = self.new_slot(Role::Binding(number), name);
        let variable = self.whole(root);
        self.frame_mut().bindings[number] = Some(variable.clone());
        variable
    }

    /// A binding's number, and its name if the user gave it one.
    fn identify(&self, binding: &Binding) -> (usize, Option<&'static str>) {
        let function = self.frame().instance.syntax;
        let number = function.mentions[binding.name];
        (number, (!function.is_library).then_some(&function.bindings[number]))
    }

    /// `by_reference` says that the pattern has looked through a reference, so that plain names bind references.
    fn collect(
        &mut self,
        pattern: &'static Pattern,
        place: &Place,
        by_reference: bool,
        bound: &mut Bindings,
    ) -> Flow<()> {
        match pattern {
            Pattern::Wild | Pattern::Equals(_) | Pattern::Range(..) | Pattern::Unit(_) => Ok(()),
            Pattern::Bind(binding) => {
                bound.push((binding, self.binding_value(binding, place.clone(), by_reference)?));
                self.collect(&binding.pattern, place, by_reference, bound)
            }
            Pattern::Reference(inner) => {
                self.follow(place).and_then(|target| self.collect(inner, &target, false, bound))
            }
            Pattern::Fields(_, parts) | Pattern::Elements(parts, _) => {
                let (place, followed) = self.referent(place.clone())?;
                parts.iter().try_for_each(|(part, inner)| {
                    let part = self.part_of(pattern, &place, part.borrowed())?;
                    self.collect(inner, &part, by_reference || followed, bound)
                })
            }
            Pattern::Or(alternatives) => {
                let mut names = bindings(pattern);
                if !names.is_empty() {
                    names.sort_by_key(|binding| self.identify(binding).0);
                    let values = self.collect_first_match(alternatives, place, by_reference)?;
                    bound.extend(names.into_iter().zip(values.fields().iter().cloned()));
                }
                Ok(())
            }
        }
    }

    /// A tuple of what the first alternative that matches binds, in the order of the bindings' numbers.
    fn collect_first_match(
        &mut self,
        alternatives: &'static [Pattern],
        place: &Place,
        by_reference: bool,
    ) -> Flow<Value> {
        let (first, rest) = alternatives.split_first().expect("an alternative");
        let is_first = if rest.is_empty() { self.truth(true) } else { self.matches(first, place)? };
        self.branch(is_first, |this, holds| {
            if !holds {
                return this.collect_first_match(rest, place, by_reference);
            }
            let mut bound = Vec::new();
            this.collect(first, place, by_reference, &mut bound)?;
            bound.sort_by_key(|(binding, _)| this.identify(binding).0);
            Ok(Value::tuple(bound.into_iter().map(|(_, value)| value).collect::<Vec<_>>()))
        })
    }

    fn binding_value(&mut self, binding: &Binding, place: Place, by_reference: bool) -> Flow<Value> {
        let value = match binding.mode {
            Mode::Default if by_reference => Place::Value(Value::reference(place)),
            // It is a `Vec` that a launch has lent, which only a reference can stand for.
            Mode::Default if matches!(place, Place::Slice { len, .. } if self.builder.known(len).is_none()) => {
                return Ok(Value::reference(place));
            }
            Mode::Default | Mode::Mutable => place,
            Mode::Reference | Mode::MutableReference => {
                Place::Value(self.borrow(place, binding.mode == Mode::MutableReference)?)
            }
        };
        let exact = binding.references.map(|fact| self.with_references(value.clone(), self.count_fact(fact)));
        self.read_as_written(&exact.transpose()?.flatten().unwrap_or(value))
    }
}

/// Whether `pattern` matches anything, without a look.
fn is_plain(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Bind(binding) => matches!(binding.pattern, Pattern::Wild),
        _ => matches!(pattern, Pattern::Wild),
    }
}
