//! What the evaluator holds: scalars and vectors are IR values, and all else is structure around them.

use super::storage::NodeId;
use super::syntax::{self, Part};
use super::witness::{Adt, Describe, Instance, Layout, Methods, Variant};
use crate::ir;
use std::{rc::Rc, sync::Arc};

/// An array with more scalars than this is kept in memory, where a run-time index costs no chain of selects.
pub const SMALL_ARRAY_SCALARS: usize = 16;

/// The fields of a vector type.
const LANE_NAMES: [&str; ir::Type::MAX_SHORT_LANES] = ["x", "y", "z", "w", "x2", "y2", "z2", "w2"];

/// A Rust value. It never changes.
#[derive(Clone)]
pub enum Value {
    /// A scalar or a vector.
    Leaf(ir::Value),
    Record(Kind, Rc<[Value]>),
    /// Each case is a variant's position and its record. Variants that it cannot be are left out.
    Enum(&'static Adt, Choice<Value>),
    /// A small array.
    Array(Rc<[Value]>),
    /// An array of this many equal elements.
    Repeat(Rc<Value>, usize),
    /// A large array, in storage that is never written again.
    Stored(NodeId),
    Reference(Rc<Place>),
}

/// What a record is.
#[derive(Clone)]
pub enum Kind {
    Tuple,
    /// A struct, or the fields of a variant.
    Named(&'static Variant),
    /// Its fields, if any, are its first arguments.
    Function(Describe),
    /// A tuple struct or a variant, as a function. It has no fields.
    Constructor(&'static Adt, u32),
    /// Its fields are its captures.
    Closure(ClosureKind),
    /// A trait object. Its field is a reference to its value.
    Object(fn() -> Methods),
    /// The body of the `for` loop at this position among the open ones, as a function of the item. It has no fields.
    LoopBody(usize),
}

#[derive(Clone)]
pub struct ClosureKind {
    pub syntax: &'static syntax::Closure,
    /// The function that it is written in.
    pub instance: Rc<Instance>,
    /// Whether a call can change its fields.
    pub has_state: bool,
}

/// One of several things, picked at run time. The others hold garbage.
#[derive(Clone)]
pub struct Choice<T> {
    /// A `U32`, equal to the number of one of the cases.
    pub tag: ir::Value,
    pub cases: Rc<[(u32, T)]>,
}

/// Somewhere that holds a value: what a place expression gives, and a reference refers to.
#[derive(Clone)]
pub enum Place {
    /// A temporary or an immutable local, which needs no storage.
    Value(Value),
    /// Part of a mutable local. Inside arrays, `element` says which of the node's copies.
    Local { node: NodeId, element: ir::Value },
    /// Part of a slice argument.
    Memory { access: ir::Access, index: ir::Value, layout: Arc<Layout> },
    /// One lane of the vector in a mutable local.
    Lane(Rc<Place>, u8),
    /// Some of the elements of an array or of a slice argument.
    Slice { whole: Rc<Place>, start: ir::Value, len: ir::Value },
    /// The elements of a `Slice`, grouped in another way.
    Grouped(Rc<Place>, Grouping),
    /// What a reference refers to when that depends on a branch.
    Either(Choice<Place>),
}

/// What a [`Place::Grouped`] is. The number is the length of an array.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    /// One array.
    Array(usize),
    /// A row of them, which is only ever the whole of another `Slice`.
    Chunks(usize),
    /// The elements of a row of them. Likewise.
    Flattened(usize),
}

impl Value {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(fields: impl Into<Rc<[Self]>>) -> Self {
        Self::Record(Kind::Tuple, fields.into())
    }

    pub fn record(variant: &'static Variant, fields: Vec<Self>) -> Self {
        Self::Record(Kind::Named(variant), fields.into())
    }

    pub fn reference(place: Place) -> Self {
        Self::Reference(Rc::new(place))
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Record(Kind::Tuple, fields) if fields.is_empty())
    }

    /// The IR value of something that rustc has found to be a scalar or a vector.
    pub fn leaf(&self) -> ir::Value {
        let Self::Leaf(leaf) = self else { panic!("a value is neither a scalar nor a vector") };
        *leaf
    }

    /// The fields of something that is known to be a record.
    pub fn fields(&self) -> &[Self] {
        let Self::Record(_, fields) = self else { panic!("a value has no fields") };
        fields
    }

    /// About how many IR values it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Leaf(_) | Self::Reference(_) => 1,
            Self::Record(_, parts) | Self::Array(parts) => parts.iter().map(Self::size).sum(),
            Self::Enum(_, choice) => 1 + choice.cases.iter().map(|(_, record)| record.size()).sum::<usize>(),
            Self::Repeat(element, len) => element.size().saturating_mul(*len),
            Self::Stored(_) => SMALL_ARRAY_SCALARS + 1,
        }
    }
}

/// Records of equal kinds can be held in one place.
impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple | Self::Named(_), Self::Tuple | Self::Named(_)) => true,
            (Self::Function(a), Self::Function(b)) => std::ptr::fn_addr_eq(*a, *b),
            (Self::Closure(a), Self::Closure(b)) => {
                std::ptr::eq(a.syntax, b.syntax) && Rc::ptr_eq(&a.instance, &b.instance)
            }
            (Self::Object(a), Self::Object(b)) => std::ptr::fn_addr_eq(*a, *b),
            (Self::LoopBody(a), Self::LoopBody(b)) => a == b,
            (Self::Constructor(a, i), Self::Constructor(b, j)) => (a, i) == (b, j),
            _ => false,
        }
    }
}

impl Kind {
    /// Whether it can be a `fn` pointer or a `dyn`, and so share a type with other kinds.
    pub fn is_callable(&self) -> bool {
        matches!(self, Self::Function(_) | Self::Constructor(..) | Self::Closure(_) | Self::Object(_))
    }

    /// The position of `part` among `count` fields.
    pub fn position(&self, part: Part, count: usize) -> Option<usize> {
        position(if let Self::Named(variant) = self { variant.fields } else { &[] }, part, count)
    }
}

/// The position of `part` among a vector's lanes.
pub fn lane(part: Part, lanes: u8) -> Option<u8> {
    position(&LANE_NAMES, part, lanes.into()).map(|lane| lane as u8)
}

fn position(names: &[&str], part: Part, count: usize) -> Option<usize> {
    let position = match part {
        Part::Named(name) => names.iter().position(|&known| known == name).or_else(|| name.parse().ok()),
        Part::FromStart(position) => Some(position),
        Part::FromEnd(position) => count.checked_sub(position),
        Part::Rest(..) => None,
    };
    position.filter(|&position| position < count)
}

impl<T> Choice<T> {
    /// The case with this number, unless it cannot be the one.
    pub fn case(&self, number: u32) -> Option<&T> {
        self.cases.iter().find(|(case, _)| *case == number).map(|(_, case)| case)
    }
}
