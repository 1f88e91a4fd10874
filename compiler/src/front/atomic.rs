//! Atomics, which alone can change behind a shared reference.
//!
//! An atomic is a record of its bits. Whatever holds one is given storage when it is bound or borrowed, as if it were
//! mutable, so that every reference to it leads to the same place.

use super::storage::{Cell, NodeId, Shape, access};
use super::syntax::Part;
use super::value::{Kind, Place, Value};
use super::witness::{Adt, AdtKind, Layout, Type, Variant};
use super::{Evaluator, Flow};
use crate::ir::{self, AtomicOp, MemoryKind, Op};

impl Adt {
    /// Every atomic type. No struct of the user's can have its name.
    pub const ATOMIC: &'static Self = &Self {
        kind: AdtKind::Struct,
        variants: &[Variant { name: "an atomic", fields: &["bits"], discriminant: None }],
    };
}

impl Kind {
    fn is_atomic(&self) -> bool {
        matches!(self, Self::Named(variant) if variant.name == Adt::ATOMIC.variants[0].name)
    }
}

impl Layout {
    pub(super) fn holds_atomic(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Array(element, _) => element.holds_atomic(),
            Self::Struct { adt, .. } => *adt == Adt::ATOMIC,
        }
    }
}

impl Type {
    /// Whether an atomic would cross among its words, as a copy.
    pub(super) fn holds_atomic(&self) -> bool {
        match self {
            Self::Scalar(_) | Self::Slice { .. } => false,
            Self::Array(inner, _) | Self::Reference(inner) | Self::Closure(inner, _) => inner.holds_atomic(),
            Self::Tuple(fields) => fields.iter().any(Self::holds_atomic),
            Self::Adt(adt, variants) => *adt == Adt::ATOMIC || variants.iter().flatten().any(Self::holds_atomic),
        }
    }
}

pub fn new_atomic(bits: Value) -> Value {
    Value::record(&Adt::ATOMIC.variants[0], vec![bits])
}

impl Evaluator<'_> {
    /// Whether `value` has an atomic in it, other than behind a reference.
    pub(super) fn holds_atomic(&self, value: &Value) -> bool {
        match value {
            Value::Leaf(_) | Value::Reference(_) => false,
            Value::Record(kind, _) if kind.is_atomic() => true,
            Value::Record(_, parts) | Value::Array(parts) => parts.iter().any(|part| self.holds_atomic(part)),
            Value::Enum(_, choice) => choice.cases.iter().any(|(_, record)| self.holds_atomic(record)),
            Value::Repeat(element, _) => self.holds_atomic(element),
            Value::Stored(root) => self.stores_atomic(*root),
        }
    }

    fn stores_atomic(&self, node: NodeId) -> bool {
        match &self.storage.nodes[node].shape {
            Shape::Unwritten | Shape::Leaf(_) | Shape::Choice(None, _) => false,
            Shape::Record(kind, fields) => kind.is_atomic() || fields.iter().any(|&field| self.stores_atomic(field)),
            Shape::Array(element, _) => self.stores_atomic(*element),
            Shape::Choice(_, cases) => cases.payloads.iter().any(|&(_, payload)| self.stores_atomic(payload)),
        }
    }

    /// [`Self::holds_atomic`], of what is at `place`.
    pub(super) fn has_atomic_at(&self, place: &Place) -> bool {
        match place {
            Place::Value(value) => self.holds_atomic(value),
            Place::Local { node, .. } => self.stores_atomic(*node),
            Place::Memory { layout, .. } => layout.holds_atomic(),
            Place::Lane(..) => false,
            Place::Slice { whole, .. } | Place::Grouped(whole, _) => self.has_atomic_at(whole),
            Place::Either(choice) => choice.cases.iter().any(|(_, case)| self.has_atomic_at(case)),
        }
    }

    /// Does `op` to the atomic that `reference` leads to.
    pub(super) fn atomic(&mut self, op: AtomicOp, reference: &Value, operands: &[Value]) -> Flow<Value> {
        let (atomic, _) = self.referent(Place::Value(reference.clone()))?;
        let (bits, operands) = (self.field(&atomic, Part::FromStart(0))?, operands.iter().map(Value::leaf));
        let operands: ir::Values = operands.collect();
        self.measure(&bits, &|this, bits| match *bits {
            Place::Memory { access, index, ref layout } if let Layout::Scalar(held) = **layout => {
                Ok(this.atomic_in_memory(op, access, index, &operands, held.into()))
            }
            Place::Local { node, element } if let Shape::Leaf(held) = this.storage.nodes[node].shape => {
                this.local_atomic(op, node, element, &operands, held)
            }
            _ => this.refuse("a kernel cannot tell where this atomic is; bind it with `let` first"),
        })
        .map(Value::Leaf)
    }

    /// A float is `held` as its bits, so only the operands show that it is one.
    fn atomic_in_memory(
        &mut self,
        op: AtomicOp,
        access: ir::Access,
        index: ir::Value,
        operands: &[ir::Value],
        held: ir::Type,
    ) -> ir::Value {
        let ty = operands.first().map_or(held, |&operand| self.builder.ty(operand));
        self.builder.op(Op::Atomic(op, access), &[&[index], operands].concat(), ty)
    }

    fn local_atomic(
        &mut self,
        op: AtomicOp,
        node: NodeId,
        element: ir::Value,
        operands: &[ir::Value],
        held: ir::Type,
    ) -> Flow<ir::Value> {
        self.make_cell(node, held)?;
        match self.cells[&node] {
            Cell::Memory(memory) if !matches!(self.memories[memory].kind, MemoryKind::Private(_)) => {
                return Ok(self.atomic_in_memory(op, access(memory, held), element, operands, held));
            }
            // Iterations cannot share a variable, so in the next pass it will be a memory.
            Cell::Variable(_) if self.storage.slot(node).parallels < self.nesting.parallels => {
                self.storage.share(node);
                self.stale_read = Some(self.builder.location);
            }
            _ => {}
        }
        let (bits, ty) = (self.get(node, element, held)?, operands.first().map_or(held, |&it| self.builder.ty(it)));
        let old = self.builder.bitcast(bits, ty.scalar);
        if let Some(new) = self.builder.updated(op, old, operands) {
            let bits = self.builder.bitcast(new, held.scalar);
            self.set(node, element, bits)?;
        }
        Ok(old)
    }
}
