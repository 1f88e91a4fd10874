//! Going from one place to another: to a field, to a variant, or through a reference.

use super::storage::{Case, Role, Shape};
use super::syntax::Part;
use super::value::{self, Choice, Kind, Place, Value};
use super::witness::{Adt, Layout};
use super::{Evaluator, Flow};
use crate::ir;

impl Evaluator<'_> {
    /// The place that `tag` picks from `cases`.
    pub(super) fn either(&mut self, tag: ir::Value, mut cases: Vec<(u32, Place)>) -> Flow<Place> {
        match cases.len() {
            0 => self.impossible(),
            1 => Ok(cases.remove(0).1),
            _ => Ok(Place::Either(Choice { tag, cases: cases.into() })),
        }
    }

    /// Takes a step from each place that `place` may be. The step must only compute, since all of them are taken.
    /// It gives `None` for a place from which the program cannot be taking it.
    pub(super) fn project(
        &mut self,
        place: &Place,
        step: &impl Fn(&mut Self, &Place) -> Flow<Option<Place>>,
    ) -> Flow<Place> {
        self.project_cases(place, step)?.map_or_else(|| self.impossible(), Ok)
    }

    fn project_cases(
        &mut self,
        place: &Place,
        step: &impl Fn(&mut Self, &Place) -> Flow<Option<Place>>,
    ) -> Flow<Option<Place>> {
        let Place::Either(Choice { tag, cases }) = place else { return step(self, place) };
        let mut projected = Vec::new();
        for (number, case) in cases.iter() {
            projected.extend(self.project_cases(case, step)?.map(|case| (*number, case)));
        }
        if projected.is_empty() { Ok(None) } else { self.either(*tag, projected).map(Some) }
    }

    /// Computes an IR value from whichever place `place` is.
    pub(super) fn measure(
        &mut self,
        place: &Place,
        measure: &impl Fn(&mut Self, &Place) -> Flow<ir::Value>,
    ) -> Flow<ir::Value> {
        let Place::Either(choice) = place else { return measure(self, place) };
        Ok(self.switch(choice, |this, case| this.measure(case, measure).map(Value::Leaf))?.leaf())
    }

    pub(super) fn field(&mut self, place: &Place, part: Part) -> Flow<Place> {
        self.project(place, &|this, place| match this.find_field(place, part) {
            None => this.refuse("a kernel cannot reach this field; its type needs `#[device]`"),
            field => Ok(field),
        })
    }

    fn find_field(&mut self, place: &Place, part: Part) -> Option<Place> {
        Some(match place {
            Place::Value(Value::Record(kind, fields)) => {
                Place::Value(fields[kind.position(part, fields.len())?].clone())
            }
            &Place::Value(Value::Leaf(vector)) => {
                let lane = value::lane(part, self.builder.ty(vector).lanes)?;
                Place::Value(Value::Leaf(self.builder.extract(vector, lane)))
            }
            &Place::Local { node, element } => match &self.storage.nodes[node].shape {
                Shape::Record(kind, fields) => {
                    Place::Local { node: fields[kind.position(part, fields.len())?], element }
                }
                Shape::Leaf(vector) => Place::Lane(place.clone().into(), value::lane(part, vector.lanes)?),
                _ => return None,
            },
            Place::Memory { access, index, layout } if let Layout::Struct { adt, fields, .. } = &**layout => {
                let (offset, layout) = &fields[Kind::Named(&adt.variants[0]).position(part, fields.len())?];
                let access = ir::Access { offset: access.offset + *offset as u32, ..*access };
                Place::Memory { access, index: *index, layout: layout.clone() }
            }
            _ => return None,
        })
    }

    /// The names of the enum at `place`, if that is what it holds.
    pub(super) fn enum_at(&self, place: &Place) -> Option<&'static Adt> {
        match place {
            Place::Value(Value::Enum(adt, _)) => Some(adt),
            Place::Local { node, .. } if let Shape::Choice(adt, _) = self.storage.nodes[*node].shape => adt,
            Place::Either(choice) => self.enum_at(&choice.cases[0].1),
            _ => None,
        }
    }

    /// The fields of each variant that an enum may be.
    fn variants(&mut self, place: &Place) -> Flow<Choice<Place>> {
        Ok(match place {
            Place::Value(Value::Enum(_, Choice { tag, cases })) => {
                let cases = cases.iter().map(|(variant, record)| (*variant, Place::Value(record.clone())));
                Choice { tag: *tag, cases: cases.collect() }
            }
            &Place::Local { node, element } => {
                let Choice::<(Case, Place)> { tag, cases } = self.read_cases(node, element)?;
                Choice { tag, cases: cases.iter().map(|(variant, (_, record))| (*variant, record.clone())).collect() }
            }
            _ => unreachable!("only a value or a local can be an enum"),
        })
    }

    pub(super) fn is_variant(&mut self, place: &Place, variant: u32) -> Flow<ir::Value> {
        self.measure(place, &|this, place| {
            let variants = this.variants(place)?;
            Ok(match variants.case(variant) {
                Some(_) if variants.cases.len() > 1 => {
                    this.builder.compare_int(ir::CompareOp::Eq, variants.tag, variant)
                }
                case => this.truth(case.is_some()),
            })
        })
    }

    /// The fields of an enum that is known to be `variant`.
    pub(super) fn variant(&mut self, place: &Place, variant: u32) -> Flow<Place> {
        self.project(place, &|this, place| Ok(this.variants(place)?.case(variant).cloned()))
    }

    /// The one field of an enum that is known to be `variant`.
    pub(super) fn payload(&mut self, place: &Place, variant: u32) -> Flow<Place> {
        self.variant(place, variant).and_then(|fields| self.field(&fields, Part::FromStart(0)))
    }

    fn holds_reference(&self, place: &Place) -> bool {
        match place {
            Place::Value(value) => matches!(value, Value::Reference(_)),
            Place::Local { node, .. } => matches!(self.storage.nodes[*node].shape, Shape::Choice(None, _)),
            Place::Either(choice) => choice.cases.iter().all(|(_, case)| self.holds_reference(case)),
            Place::Memory { .. } | Place::Lane(..) | Place::Slice { .. } | Place::Grouped(..) => false,
        }
    }

    /// What the reference at `place` refers to.
    pub(super) fn follow(&mut self, place: &Place) -> Flow<Place> {
        match self.read(place)? {
            Value::Reference(target) => Ok((*target).clone()),
            _ => self.refuse("a kernel can apply `*` only to a reference"),
        }
    }

    /// `place`, and each place that its references lead to.
    fn chain(&mut self, place: Place) -> Flow<Vec<Place>> {
        let mut chain = vec![place];
        while let Some(last) = chain.last().filter(|last| self.holds_reference(last)) {
            let next = self.follow(last)?;
            chain.push(next);
        }
        Ok(chain)
    }

    /// Follows references until what is left has `count` of them, or gives `None` if it has too few.
    ///
    /// The syntax does not show where Rust coerces `&&T` to `&T`, so a value may have more references than its type.
    pub(super) fn with_references(&mut self, place: Place, count: usize) -> Flow<Option<Place>> {
        Ok(self.chain(place)?.into_iter().rev().nth(count))
    }

    /// Follows every reference, as Rust does for a field, an index or a pattern. Says whether there were any.
    pub(super) fn referent(&mut self, mut place: Place) -> Flow<(Place, bool)> {
        let mut followed = false;
        while self.holds_reference(&place) {
            (place, followed) = (self.follow(&place)?, true);
        }
        Ok((place, followed))
    }

    pub(super) fn borrow(&mut self, place: Place, is_mutable: bool) -> Flow<Value> {
        let place = match place {
            place if is_mutable => self.make_writable(place)?,
            place if self.has_atomic_at(&place) => self.make_writable(place)?,
            // If this is coerced to a reborrow, the inner reference may be changed while it lives.
            place if self.holds_reference(&place) => Place::Value(self.read(&place)?),
            place => place,
        };
        Ok(Value::reference(place))
    }

    /// Whether `place` is part of a value, which other values may share.
    fn is_temporary(&self, place: &Place) -> bool {
        match place {
            Place::Value(_) => true,
            Place::Local { node, .. } => matches!(self.storage.slot(*node).role, Role::Array | Role::Table),
            Place::Lane(whole, _) | Place::Slice { whole, .. } | Place::Grouped(whole, _) => self.is_temporary(whole),
            Place::Memory { .. } | Place::Either(_) => false,
        }
    }

    /// Gives a temporary storage of its own.
    pub(super) fn make_writable(&mut self, place: Place) -> Flow<Place> {
        match &place {
            _ if !self.is_temporary(&place) => Ok(place),
            Place::Slice { whole, start, len } => {
                Ok(Place::Slice { whole: self.make_writable((**whole).clone())?.into(), start: *start, len: *len })
            }
            _ => {
                let root = self.new_slot(Role::Temporary, None);
                let stored = self.whole(root);
                self.copy(&stored, &place)?;
                Ok(stored)
            }
        }
    }

    /// [`Self::write`], for an assignment that the user wrote.
    pub(super) fn assign_to(&mut self, place: &Place, value: &Value) -> Flow<()> {
        if self.is_temporary(place) {
            return self.refuse("this assigns to a temporary or a constant; bind it with `let mut` first");
        }
        self.note_assignment(place, value)?;
        self.write(place, value)
    }
}
