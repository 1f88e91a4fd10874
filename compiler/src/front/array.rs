//! Arrays and slices: making, indexing and copying them.

use super::storage::{NodeId, Role, Shape};
use super::value::{Choice, Grouping, Kind, Place, SMALL_ARRAY_SCALARS, Value};
use super::witness::{Layout, Variant};
use super::{Evaluator, Flow};
use crate::ir::{self, BinaryOp, CompareOp, Scalar};

/// A copy of up to this many scalars is unrolled, so that an array with only constant indices can still be registers.
const UNROLLED_COPY_SCALARS: usize = 64;

const fn range(name: &'static str, fields: &'static [&'static str]) -> Variant {
    Variant { name, fields, discriminant: None }
}

static RANGE: Variant = range("Range", &["start", "end"]);
static RANGE_FROM: Variant = range("RangeFrom", &["start"]);
static RANGE_TO: Variant = range("RangeTo", &["end"]);
static RANGE_FULL: Variant = range("RangeFull", &[]);
static RANGE_INCLUSIVE: Variant = range("RangeInclusive", &["start", "end"]);
static RANGE_TO_INCLUSIVE: Variant = range("RangeToInclusive", &["end"]);

/// One of std's ranges.
pub fn range_value(start: Option<Value>, end: Option<Value>, is_inclusive: bool) -> Value {
    let kind = match (&start, &end, is_inclusive) {
        (Some(_), Some(_), false) => &RANGE,
        (Some(_), Some(_), true) => &RANGE_INCLUSIVE,
        (None, Some(_), false) => &RANGE_TO,
        (None, Some(_), true) => &RANGE_TO_INCLUSIVE,
        (Some(_), None, _) => &RANGE_FROM,
        (None, None, _) => &RANGE_FULL,
    };
    Value::Record(Kind::Named(kind), start.into_iter().chain(end).collect())
}

impl Evaluator<'_> {
    pub(super) fn array(&mut self, elements: Vec<Value>) -> Flow<Value> {
        let array = Value::Array(elements.into());
        if array.size() <= SMALL_ARRAY_SCALARS {
            return Ok(array);
        }
        let role = if self.is_constant(&array) { Role::Table } else { Role::Array };
        self.store_array(&Place::Value(array), role)
    }

    fn store_array(&mut self, source: &Place, role: Role) -> Flow<Value> {
        let root = self.new_slot(role, None);
        let stored = self.whole(root);
        self.copy(&stored, source)?;
        Ok(Value::Stored(root))
    }

    fn is_constant(&mut self, value: &Value) -> bool {
        match value {
            Value::Leaf(leaf) => self.builder.unpack(*leaf).iter().all(|&lane| self.builder.known(lane).is_some()),
            Value::Record(_, parts) | Value::Array(parts) => parts.iter().all(|part| self.is_constant(part)),
            Value::Enum(_, Choice { tag, cases }) => {
                self.builder.known(*tag).is_some() && cases.iter().all(|(_, record)| self.is_constant(record))
            }
            Value::Repeat(element, _) => self.is_constant(element),
            Value::Stored(root) => self.storage.slot(*root).role == Role::Table,
            Value::Reference(_) => false,
        }
    }

    pub(super) fn read_array(&mut self, place: &Place, len: usize) -> Flow<Value> {
        if self.scalars_in(place) > SMALL_ARRAY_SCALARS {
            let is_constant = matches!(place, &Place::Local { node, element }
                if self.storage.slot(node).role == Role::Table && self.builder.known(element).is_some());
            return self.store_array(place, if is_constant { Role::Table } else { Role::Array });
        }
        Ok(Value::Array(self.read_elements(place, len)?.into()))
    }

    pub(super) fn read_elements(&mut self, place: &Place, len: usize) -> Flow<Vec<Value>> {
        let elements = (0..len).map(|position| {
            let position = self.index(position);
            self.element(place, position).and_then(|element| self.read(&element))
        });
        elements.collect()
    }

    /// About how many IR values reading `place` would give.
    fn scalars_in(&self, place: &Place) -> usize {
        match place {
            &(Place::Local { node, .. } | Place::Value(Value::Stored(node))) => self.storage.scalars_in(node),
            Place::Value(value) => value.size(),
            Place::Memory { layout, .. } => scalars_in_layout(layout),
            Place::Grouped(elements, Grouping::Array(len)) => len * self.scalars_in_element(elements),
            Place::Lane(..) | Place::Slice { .. } | Place::Grouped(..) | Place::Either(_) => {
                unreachable!("not an array's place")
            }
        }
    }

    fn scalars_in_element(&self, elements: &Place) -> usize {
        match elements {
            Place::Slice { whole, .. } => self.scalars_in_element(whole),
            Place::Grouped(inner, Grouping::Chunks(size)) => size * self.scalars_in_element(inner),
            Place::Grouped(inner, Grouping::Flattened(size)) => self.scalars_in_element(inner) / size.max(&1),
            Place::Memory { layout, .. } if let Layout::Array(element, _) = &**layout => scalars_in_layout(element),
            array => self.scalars_in(array) / self.array_len(array).unwrap_or(0).max(1),
        }
    }

    /// The length of the array at `place`, if that is what it is.
    pub(super) fn array_len(&self, place: &Place) -> Option<usize> {
        match place {
            Place::Value(Value::Array(elements)) => Some(elements.len()),
            Place::Value(Value::Repeat(_, len)) | Place::Grouped(_, Grouping::Array(len)) => Some(*len),
            Place::Local { node, .. } | Place::Value(Value::Stored(node))
                if let Shape::Array(_, len) = self.storage.nodes[*node].shape =>
            {
                Some(len)
            }
            Place::Memory { layout, .. } if let Layout::Array(_, len) = **layout => Some(len),
            _ => None,
        }
    }

    pub(super) fn has_elements(&self, place: &Place) -> bool {
        match place {
            Place::Either(choice) => self.has_elements(&choice.cases[0].1),
            _ => matches!(place, Place::Slice { .. }) || self.array_len(place).is_some(),
        }
    }

    /// Makes `node` an array, and gives the node of its elements.
    pub(super) fn shape_array(&mut self, node: NodeId, len: usize) -> Flow<NodeId> {
        if self.storage.is_unwritten(node) {
            self.storage.nodes[node].shape = Shape::Array(self.storage.child(node, len), len);
        }
        match self.storage.nodes[node].shape {
            Shape::Array(elements, held) if held == len => Ok(elements),
            _ => self.refuse_mixture(),
        }
    }

    /// Copies a value between places that do not overlap, with no temporary if it is an array.
    pub(super) fn copy(&mut self, to: &Place, from: &Place) -> Flow<()> {
        let Some(len) = self.array_len(from) else {
            let value = self.read(from)?;
            return self.write(to, &value);
        };
        let mut is_unrolled =
            matches!(from, Place::Value(Value::Array(_))) || self.scalars_in(from) <= UNROLLED_COPY_SCALARS;
        if let &Place::Local { node, .. } = to {
            is_unrolled |= self.storage.slot(node).role == Role::Table;
            self.shape_array(node, len)?;
        }
        let copy_element = |this: &mut Self, position| {
            let (to, from) = (this.element(to, position)?, this.element(from, position)?);
            this.copy(&to, &from)
        };
        if is_unrolled {
            return (0..len).try_for_each(|position| {
                let position = self.index(position);
                copy_element(self, position)
            });
        }
        let (start, end) = (self.index(0), self.index(len));
        let (label, position) = self.builder.open_loop(&[start]);
        let is_done = self.builder.compare(CompareOp::Le, end, position[0]);
        self.builder.exit_if(is_done, ir::Target::Break(label), &[]);
        Self::unless_refused(copy_element(self, position[0]))?;
        let next = self.builder.binary_int(BinaryOp::Add, position[0], 1);
        self.builder.continue_to(label, &[next]);
        self.builder.close();
        self.proceed()
    }

    /// The number of elements in an array or a slice.
    pub(super) fn len(&mut self, place: &Place) -> Flow<ir::Value> {
        self.measure(place, &|this, place| match (place, this.array_len(place)) {
            (Place::Slice { len, .. }, _) => Ok(*len),
            (_, Some(len)) => Ok(this.index(len)),
            _ => this.refuse("a kernel can take elements only of arrays and slices"),
        })
    }

    /// `place[index]`, with Rust's checks.
    pub(super) fn checked_index(&mut self, place: &Place, index: &Value) -> Flow<Place> {
        let len = self.len(place)?;
        match index {
            &Value::Leaf(index) if self.builder.ty(index) == Scalar::U64.into() => {
                let is_inside = self.builder.compare(CompareOp::Lt, index, len);
                self.assert(is_inside, &["index out of bounds: the len is ", " but the index is ", ""], &[len, index])?;
                self.element(place, index)
            }
            Value::Record(Kind::Named(kind), bounds) if let Some(is_inclusive) = is_inclusive(kind) => {
                let bound = |name| kind.fields.iter().position(|&field| field == name).map(|at| bounds[at].leaf());
                let start = bound("start").unwrap_or_else(|| self.index(0));
                self.checked_slice(place, len, start, bound("end").unwrap_or(len), is_inclusive)
            }
            _ => self.refuse("a kernel can index only with a `usize` or a range of them"),
        }
    }

    fn checked_slice(
        &mut self,
        place: &Place,
        len: ir::Value,
        start: ir::Value,
        last: ir::Value,
        is_inclusive: bool,
    ) -> Flow<Place> {
        const OF_LENGTH: &str = " out of range for slice of length ";
        let starts_inside = self.builder.compare(CompareOp::Le, start, len);
        self.assert(starts_inside, &["range start index ", OF_LENGTH, ""], &[start, len])?;
        let ends_inside = self.builder.compare(if is_inclusive { CompareOp::Lt } else { CompareOp::Le }, last, len);
        self.assert(ends_inside, &["range end index ", OF_LENGTH, ""], &[last, len])?;
        let end = self.builder.binary_int(BinaryOp::Add, last, is_inclusive);
        let is_ordered = self.builder.compare(CompareOp::Le, start, end);
        self.assert(is_ordered, &["slice index starts at ", " but ends at ", ""], &[start, end])?;
        let len = self.builder.binary(BinaryOp::Sub, end, start);
        self.subslice(place, start, len)
    }

    /// Elements that are known to be inside.
    pub(super) fn subslice(&mut self, place: &Place, start: ir::Value, len: ir::Value) -> Flow<Place> {
        self.project(place, &|this, place| {
            Ok(Some(match place {
                Place::Slice { whole, start: outer, .. } => {
                    Place::Slice { whole: whole.clone(), start: this.builder.binary(BinaryOp::Add, *outer, start), len }
                }
                array => Place::Slice { whole: array.clone().into(), start, len },
            }))
        })
    }

    /// The element at an `index` that is known to be inside.
    pub(super) fn element(&mut self, place: &Place, index: ir::Value) -> Flow<Place> {
        self.project(place, &|this, place| this.find_element(place, index))
    }

    pub(super) fn find_element(&mut self, place: &Place, index: ir::Value) -> Flow<Option<Place>> {
        Ok(match place {
            Place::Slice { whole, start, .. } => {
                let index = self.builder.binary(BinaryOp::Add, *start, index);
                self.find_element(whole, index)?
            }
            Place::Grouped(elements, grouping) => self.find_grouped(elements, *grouping, index)?,
            Place::Value(Value::Repeat(element, _)) => Some(Place::Value((**element).clone())),
            Place::Value(Value::Stored(root)) => {
                let stored = self.whole(*root);
                self.find_element(&stored, index)?
            }
            Place::Value(Value::Array(elements)) => match self.builder.known(index) {
                Some(known) => elements.get(known as usize).cloned().map(Place::Value),
                None if elements.is_empty() => None,
                None => {
                    let tag = self.builder.cast(index, Scalar::U32);
                    let choice = Choice { tag, cases: (0..).zip(elements.iter()).collect() };
                    Some(Place::Value(self.switch(&choice, |_, &element| Ok(element.clone()))?))
                }
            },
            &Place::Local { node, element } if let Shape::Array(node, len) = self.storage.nodes[node].shape => {
                let first = self.builder.binary_int(BinaryOp::Mul, element, len as u64);
                (len > 0).then(|| Place::Local { node, element: self.builder.binary(BinaryOp::Add, first, index) })
            }
            Place::Memory { access, index: outer, layout } if let Layout::Array(element, _) = &**layout => {
                let (access, index) = self.address(*access, *outer, element.bytes() as u32, index);
                Some(Place::Memory { access, index, layout: element.clone() })
            }
            _ => None,
        })
    }

    /// The address that lies `index` elements of `size` bytes after `access` at `outer`.
    fn address(
        &mut self,
        access: ir::Access,
        outer: ir::Value,
        size: u32,
        index: ir::Value,
    ) -> (ir::Access, ir::Value) {
        // A whole slice has no stride yet, and only an index inside one element is small enough for an offset.
        if let (Some(known), 1..) = (self.builder.known(index), access.stride) {
            return (
                ir::Access { offset: access.offset.wrapping_add((known as u32).wrapping_mul(size)), ..access },
                outer,
            );
        }
        let stride = greatest_common_divisor(access.stride, size);
        let outer = self.builder.binary_int(BinaryOp::Mul, outer, access.stride / stride);
        let inner = self.builder.binary_int(BinaryOp::Mul, index, size / stride);
        (ir::Access { stride, ..access }, self.builder.binary(BinaryOp::Add, outer, inner))
    }
}

/// Whether a range includes its end, or `None` for any other struct.
fn is_inclusive(kind: &Variant) -> Option<bool> {
    let is_among = |ranges: &[&Variant]| ranges.iter().any(|&range| std::ptr::eq(range, kind));
    let is_inclusive = is_among(&[&RANGE_INCLUSIVE, &RANGE_TO_INCLUSIVE]);
    (is_inclusive || is_among(&[&RANGE, &RANGE_FROM, &RANGE_TO, &RANGE_FULL])).then_some(is_inclusive)
}

fn scalars_in_layout(layout: &Layout) -> usize {
    match layout {
        Layout::Scalar(_) => 1,
        Layout::Array(element, len) => scalars_in_layout(element) * len,
        Layout::Struct { fields, .. } => fields.iter().map(|(_, field)| scalars_in_layout(field)).sum(),
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
