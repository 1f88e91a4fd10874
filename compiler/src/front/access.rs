//! Reading and writing places. Writing is also how values from different branches are merged.

use super::storage::{Case, Cases, NodeId, Role, Shape, Target};
use super::syntax::Part;
use super::value::{Choice, Grouping, Kind, Place, Value};
use super::witness::{Adt, AdtKind, Layout};
use super::{Evaluator, Flow};
use crate::ir::{self, Op, Scalar};

impl Evaluator<'_> {
    pub(super) fn whole(&mut self, root: NodeId) -> Place {
        Place::Local { node: root, element: self.storage.slot(root).activation.unwrap_or_else(|| self.index(0)) }
    }

    pub(super) fn read(&mut self, place: &Place) -> Flow<Value> {
        match place {
            Place::Value(value) => Ok(value.clone()),
            Place::Either(choice) => self.switch(choice, Self::read),
            Place::Lane(vector, lane) => {
                let vector = self.read(vector)?.leaf();
                Ok(Value::Leaf(self.builder.extract(vector, *lane)))
            }
            // What a pattern leaves of an array is an array.
            &Place::Slice { len, .. } if let Some(len) = self.builder.known(len) => {
                let elements = self.read_elements(place, len as usize)?;
                self.array(elements)
            }
            &Place::Grouped(_, Grouping::Array(len)) => self.read_array(place, len),
            Place::Slice { .. } | Place::Grouped(..) => {
                self.refuse("a kernel cannot use a whole slice as a value; index it")
            }
            Place::Memory { access, index, layout } => match &**layout {
                Layout::Scalar(scalar) => Ok(Value::Leaf(self.builder.op(Op::Load(*access), &[*index], *scalar))),
                Layout::Struct { adt: Adt { kind: AdtKind::Vector, .. }, fields, .. } => {
                    let Layout::Scalar(scalar) = *fields[0].1 else { unreachable!("a lane is a scalar") };
                    Ok(Value::Leaf(self.builder.op(Op::Load(*access), &[*index], scalar.times(fields.len() as u8))))
                }
                Layout::Struct { adt, fields, .. } => {
                    self.read_fields(place, Kind::Named(&adt.variants[0]), fields.len())
                }
                Layout::Array(_, len) => self.read_array(place, *len),
            },
            &Place::Local { node, element } => match self.storage.nodes[node].shape.clone() {
                Shape::Unwritten => self.impossible(),
                Shape::Leaf(ty) => self.get(node, element, ty).map(Value::Leaf),
                Shape::Record(kind, fields) => self.read_fields(place, kind, fields.len()),
                Shape::Array(_, len) => self.read_array(place, len),
                Shape::Choice(adt, _) => self.read_choice(node, element, adt),
            },
        }
    }

    fn read_fields(&mut self, place: &Place, kind: Kind, count: usize) -> Flow<Value> {
        let fields =
            (0..count).map(|field| self.field(place, Part::FromStart(field)).and_then(|field| self.read(&field)));
        Ok(Value::Record(kind, fields.collect::<Flow<_>>()?))
    }

    /// Which case a local enum or reference has, among the nodes of their payloads.
    pub(super) fn read_cases(&mut self, node: NodeId, element: ir::Value) -> Flow<Choice<(Case, Place)>> {
        let is_in_loop = self.nesting.loops() > self.storage.slot(node).loops;
        let Shape::Choice(_, cases) = &mut self.storage.nodes[node].shape else { return self.impossible() };
        cases.read_in_loop |= is_in_loop;
        let Cases { tag, payloads, .. } = cases.clone();
        let mut cases = Vec::new();
        for (position, (case, node)) in payloads.into_iter().enumerate() {
            if !matches!(&case, Case::Reference(target) if !self.exists(target)) {
                cases.push((case_number(&case, position), (case, Place::Local { node, element })));
            }
        }
        let tag = match cases[..] {
            [] => return self.impossible(),
            [(only, _)] => self.builder.int(Scalar::U32, only),
            _ => self.get(tag, element, Scalar::U32.into())?,
        };
        if let Some(known) = self.builder.known(tag) {
            cases.retain(|(number, _)| u64::from(*number) == known);
        }
        Ok(Choice { tag, cases: cases.into() })
    }

    fn read_choice(&mut self, node: NodeId, element: ir::Value, adt: Option<&'static Adt>) -> Flow<Value> {
        let Choice { tag, cases } = self.read_cases(node, element)?;
        let (mut variants, mut places) = (Vec::new(), Vec::new());
        for (number, (case, payload)) in cases.iter() {
            let payload = self.read(payload)?;
            match case {
                Case::Variant(_) => variants.push((*number, payload)),
                Case::Reference(target) => places.push((*number, join(target, &payload))),
            }
        }
        match adt {
            Some(adt) => Ok(Value::Enum(adt, Choice { tag, cases: variants.into() })),
            None => self.either(tag, places).map(Value::reference),
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: &Value) -> Flow<()> {
        match (place, value) {
            (Place::Value(_), _) => unreachable!("not a place that can be written"),
            (Place::Either(choice), _) => self.for_the_case(choice, |this, place| this.write(place, value)),
            (Place::Lane(vector, lane), _) => {
                let old = self.read(vector)?.leaf();
                let mut lanes = self.builder.unpack(old);
                lanes[usize::from(*lane)] = value.leaf();
                let new = self.builder.pack(&lanes);
                self.write(vector, &Value::Leaf(new))
            }
            (_, Value::Array(_) | Value::Repeat(..) | Value::Stored(_)) => {
                self.copy(place, &Place::Value(value.clone()))
            }
            (Place::Slice { .. } | Place::Grouped(..), _) => {
                unreachable!("only an array is written to several elements")
            }
            // It may have become a `fn` pointer, which is a reference to a function.
            (&Place::Local { node, element }, Value::Record(kind, fields))
                if kind.is_callable() && fields.is_empty() =>
            {
                self.write_reference(node, element, &Place::Value(value.clone()))
            }
            (_, Value::Record(kind, fields)) => {
                self.shape_record(place, kind, fields.len())?;
                fields.iter().enumerate().try_for_each(|(position, value)| {
                    let field = self.field(place, Part::FromStart(position))?;
                    self.write(&field, value)
                })
            }
            (Place::Memory { access, index, .. }, _) => {
                self.builder.effect(Op::Store(*access), &[*index, value.leaf()]);
                Ok(())
            }
            (&Place::Local { node, element }, &Value::Leaf(leaf)) => self.write_leaf(node, element, leaf),
            (&Place::Local { node, element }, Value::Enum(adt, Choice { tag, cases })) => {
                cases.iter().try_for_each(|(variant, record)| {
                    self.write_case(node, element, (Some(adt), Case::Variant(*variant)), Some(*tag), record)
                })
            }
            (&Place::Local { node, element }, Value::Reference(target)) => self.write_reference(node, element, target),
        }
    }

    fn write_leaf(&mut self, node: NodeId, element: ir::Value, leaf: ir::Value) -> Flow<()> {
        let (slot, ty) = (self.storage.slot(node), self.builder.ty(leaf));
        if slot.parallels < self.nesting.parallels && slot.role != Role::Shared {
            let name = slot.name.map_or("a value".into(), |name| format!("`{name}`"));
            return self.refuse(format!(
                "{name} is declared outside this parallel loop, so its iterations would race to write it; \
                 declare it inside the loop, or write to a slice and combine the elements afterwards"
            ));
        }
        match self.storage.nodes[node].shape {
            Shape::Unwritten => self.storage.nodes[node].shape = Shape::Leaf(ty),
            Shape::Leaf(held) if held == ty => {}
            _ => return self.refuse_mixture(),
        }
        self.set(node, element, leaf)
    }

    pub(super) fn shape_record(&mut self, place: &Place, kind: &Kind, count: usize) -> Flow<()> {
        let &Place::Local { node, .. } = place else { return Ok(()) };
        match &self.storage.nodes[node].shape {
            Shape::Unwritten => {
                let fields = (0..count).map(|_| self.storage.child(node, 1)).collect();
                self.storage.nodes[node].shape = Shape::Record(kind.clone(), fields);
                Ok(())
            }
            Shape::Record(held, fields) if held == kind && fields.len() == count => Ok(()),
            _ => self.refuse_mixture(),
        }
    }

    /// Only a coercion gives values of one type different shapes.
    pub(super) fn refuse_mixture<T>(&self) -> Flow<T> {
        self.refuse(
            "a kernel cannot tell which trait objects these are; where each is made, write `value as &dyn Trait`",
        )
    }

    fn write_reference(&mut self, node: NodeId, element: ir::Value, target: &Place) -> Flow<()> {
        if let Place::Either(choice) = target {
            return self.for_the_case(choice, |this, target| this.write_reference(node, element, target));
        }
        let (target, payload) = self.split(target);
        self.note_reference(node, &target);
        self.write_case(node, element, (None, Case::Reference(target)), None, &payload)
    }

    /// Writes one case's payload, and `tag`, or else the tag of that case.
    fn write_case(
        &mut self,
        node: NodeId,
        element: ir::Value,
        (adt, case): (Option<&'static Adt>, Case),
        tag: Option<ir::Value>,
        payload: &Value,
    ) -> Flow<()> {
        let mut cases = match self.storage.nodes[node].shape.clone() {
            Shape::Unwritten => Cases { tag: self.storage.child(node, 1), payloads: Vec::new(), read_in_loop: false },
            Shape::Choice(held, cases) if held.is_some() == adt.is_some() => cases,
            _ => return self.refuse_mixture(),
        };
        let position = cases.payloads.iter().position(|(known, _)| *known == case).unwrap_or_else(|| {
            if cases.read_in_loop {
                self.stale_read = Some(self.builder.location);
            }
            cases.payloads.push((case.clone(), self.storage.child(node, 1)));
            cases.payloads.len() - 1
        });
        let (tag_node, payload_node) = (cases.tag, cases.payloads[position].1);
        self.storage.nodes[node].shape = Shape::Choice(adt, cases);
        let tag = tag.unwrap_or_else(|| self.builder.int(Scalar::U32, case_number(&case, position)));
        self.write_leaf(tag_node, element, tag)?;
        self.write(&Place::Local { node: payload_node, element }, payload)
    }

    /// Whether `value` holds a large array that stays as it is for as long as anything can refer to it.
    fn has_lasting_array(&self, value: &Value) -> bool {
        match value {
            Value::Stored(root) => self.storage.slot(*root).activation.is_none(),
            Value::Record(_, fields) => fields.iter().any(|field| self.has_lasting_array(field)),
            _ => false,
        }
    }

    /// Takes a place apart, into what is known at compile time and what is not. [`join`] undoes it.
    fn split(&mut self, place: &Place) -> (Target, Value) {
        match place {
            &Place::Value(ref array @ Value::Stored(root)) if self.has_lasting_array(array) => {
                (Target::Stored(root), Value::unit())
            }
            Place::Value(record @ Value::Record(kind, fields)) if self.has_lasting_array(record) => {
                let (targets, payloads): (_, Vec<_>) =
                    fields.iter().map(|field| self.split(&Place::Value(field.clone()))).unzip();
                (Target::Fields(targets), Value::Record(kind.clone(), payloads.into()))
            }
            Place::Value(Value::Record(kind, fields)) if kind.is_callable() => {
                (Target::Callable(kind.clone()), Value::tuple(fields.clone()))
            }
            Place::Value(value) => {
                let is_reference = matches!(value, Value::Reference(_));
                (Target::Value { len: self.array_len(place), is_reference }, value.clone())
            }
            Place::Local { node, element } => (Target::Local(*node), Value::Leaf(*element)),
            Place::Memory { access, index, layout } => (Target::Memory(*access, layout.clone()), Value::Leaf(*index)),
            Place::Lane(vector, lane) => {
                let (target, payload) = self.split(vector);
                (Target::Lane(Box::new(target), *lane), payload)
            }
            Place::Slice { whole, start, len } => {
                let (target, payload) = self.split(whole);
                (Target::Slice(Box::new(target)), Value::tuple([payload, Value::Leaf(*start), Value::Leaf(*len)]))
            }
            Place::Grouped(elements, grouping) => {
                let (target, payload) = self.split(elements);
                (Target::Grouped(Box::new(target), *grouping), payload)
            }
            Place::Either(_) => unreachable!("a choice is always outermost"),
        }
    }
}

fn join(target: &Target, payload: &Value) -> Place {
    match target {
        Target::Value { .. } | Target::Stored(_) | Target::Fields(_) | Target::Callable(_) => {
            Place::Value(join_value(target, payload))
        }
        Target::Local(node) => Place::Local { node: *node, element: payload.leaf() },
        Target::Memory(access, layout) => {
            Place::Memory { access: *access, index: payload.leaf(), layout: layout.clone() }
        }
        Target::Lane(vector, lane) => Place::Lane(join(vector, payload).into(), *lane),
        Target::Grouped(elements, grouping) => Place::Grouped(join(elements, payload).into(), *grouping),
        Target::Slice(whole) => {
            let fields = payload.fields();
            Place::Slice { whole: join(whole, &fields[0]).into(), start: fields[1].leaf(), len: fields[2].leaf() }
        }
    }
}

fn join_value(target: &Target, payload: &Value) -> Value {
    match (target, payload) {
        (Target::Stored(root), _) => Value::Stored(*root),
        (Target::Callable(kind), Value::Record(_, fields)) => Value::Record(kind.clone(), fields.clone()),
        (Target::Fields(targets), Value::Record(kind, payloads)) => {
            Value::Record(kind.clone(), targets.iter().zip(&**payloads).map(|(a, b)| join_value(a, b)).collect())
        }
        _ => payload.clone(),
    }
}

/// A variant's tag is the same everywhere. A reference's means something only to the node that holds it.
fn case_number(case: &Case, position: usize) -> u32 {
    if let Case::Variant(variant) = case { *variant } else { position as u32 }
}
