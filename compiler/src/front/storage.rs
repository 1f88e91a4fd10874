//! Mutable storage: a tree of nodes for each slot, whose leaves are IR variables or local memories.
//!
//! A node takes its shape from the first value written to it, and gains a case for each new variant or target. The
//! elements of an array share one node, whose leaves are memories, so any array can be indexed at run time. Shapes
//! outlast a pass, and a slot has the same identity in every pass.

use super::value::Kind;
use super::witness::{Adt, Layout};
use super::{Evaluator, Flow};
use crate::ir::{self, Depth, MemoryData, MemoryKind, Op};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// The most bytes in one leaf of a local array.
const MAX_LOCAL_BYTES: usize = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SlotId(u32);
entity_impl!(SlotId);

/// A piece of syntax, as reached by one chain of calls. It is evaluated at most once in a pass.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub calls: usize,
    /// Its address.
    pub syntax: usize,
}

/// One run of the kernel's body or of a loop's, in one pass. Its variables last until it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Home(usize);

/// What a slot is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// The mutable local with this number.
    Binding(usize),
    /// A temporary that is borrowed mutably.
    Temporary,
    /// An array of the library's, in which each iteration of a parallel loop writes its own elements.
    Shared,
    /// A variable that all of a block's threads have in common.
    Block,
    /// A large array, written once.
    Array,
    /// A large array of constants.
    Table,
    /// The arguments or the result of a recursive function.
    Passed,
    /// What a branch, loop or call gives. Nothing refers to it.
    Result,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub role: Role,
    pub name: Option<&'static str>,
    pub home: Home,
    /// Where its variables are declared.
    pub depth: Depth,
    /// How many loops, and how many parallel loops, are around it.
    pub loops: usize,
    pub parallels: usize,
    /// In a recursive function, the depth of the activation that it belongs to, which is its root's element.
    pub activation: Option<ir::Value>,
}

pub struct Node {
    pub slot: SlotId,
    /// How many elements share it.
    pub copies: usize,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    Unwritten,
    Leaf(ir::Type),
    Record(Kind, Vec<NodeId>),
    Array(NodeId, usize),
    /// An enum, or with no `Adt` a reference.
    Choice(Option<&'static Adt>, Cases),
}

#[derive(Clone)]
pub struct Cases {
    pub tag: NodeId,
    pub payloads: Vec<(Case, NodeId)>,
    /// Whether a loop has been built on the belief that these are all the cases.
    pub read_in_loop: bool,
}

#[derive(Clone, PartialEq)]
pub enum Case {
    Variant(u32),
    Reference(Target),
}

/// The part of a place that is known at compile time. The rest is a value, and can be stored.
#[derive(Clone, PartialEq)]
pub enum Target {
    /// An immutable value, which is stored whole. A coercion can give references of one type different structures.
    Value {
        len: Option<usize>,
        is_reference: bool,
    },
    /// An immutable large array, which is not copied, and an immutable record with one in it.
    Stored(NodeId),
    Fields(Vec<Target>),
    /// An immutable function, closure or trait object, whose fields are stored.
    Callable(Kind),
    Local(NodeId),
    Memory(ir::Access, Arc<Layout>),
    Lane(Box<Target>, u8),
    Slice(Box<Target>),
    Grouped(Box<Target>, super::value::Grouping),
}

/// What holds a leaf in one pass.
pub enum Cell {
    Variable(ir::Variable),
    Memory(ir::Memory),
    /// The bytes are empty until they are written.
    Table(ir::Memory, Vec<u8>),
}

#[derive(Default)]
pub struct Storage {
    pub nodes: PrimaryMap<NodeId, Node>,
    slots: PrimaryMap<SlotId, Slot>,
    roots: FxHashMap<(Site, Role, usize), NodeId>,
    /// How many slots each site has made in this pass.
    made: FxHashMap<(Site, Role), usize>,
    homes: usize,
    /// The slots that cannot be variables, because other activations refer to them or iterations share their atomics.
    shared: FxHashSet<SlotId>,
    /// Where `HasPartner` holds.
    pub partnered: FxHashSet<Site>,
}

impl Storage {
    /// Gives the home of the kernel's body.
    pub fn start_pass(&mut self) -> Home {
        self.made.clear();
        self.new_home()
    }

    pub fn new_home(&mut self) -> Home {
        self.homes += 1;
        Home(self.homes)
    }

    pub fn slot(&self, node: NodeId) -> &Slot {
        &self.slots[self.nodes[node].slot]
    }

    pub fn is_shared(&self, node: NodeId) -> bool {
        self.shared.contains(&self.nodes[node].slot)
    }

    /// Says whether it was not shared before.
    pub fn share(&mut self, node: NodeId) -> bool {
        self.shared.insert(self.nodes[node].slot)
    }

    pub fn is_unwritten(&self, node: NodeId) -> bool {
        matches!(self.nodes[node].shape, Shape::Unwritten)
    }

    /// An unwritten node with `times` copies for each of `parent`'s.
    pub fn child(&mut self, parent: NodeId, times: usize) -> NodeId {
        let Node { slot, copies, .. } = self.nodes[parent];
        self.nodes.push(Node { slot, copies: copies.saturating_mul(times), shape: Shape::Unwritten })
    }

    /// About how many IR values reading one copy of `node` would give.
    pub fn scalars_in(&self, node: NodeId) -> usize {
        match &self.nodes[node].shape {
            Shape::Unwritten | Shape::Leaf(_) | Shape::Choice(..) => 1,
            Shape::Record(_, fields) => fields.iter().map(|&field| self.scalars_in(field)).sum(),
            Shape::Array(element, len) => self.scalars_in(*element).saturating_mul(*len),
        }
    }

    fn root(&mut self, slot: Slot) -> NodeId {
        self.nodes.push(Node { slot: self.slots.push(slot), copies: 1, shape: Shape::Unwritten })
    }

    /// The root of the slot that `site` makes next, with the shape that earlier passes gave it.
    fn root_at(&mut self, site: Site, slot: Slot) -> NodeId {
        let key = match slot.role {
            Role::Result => return self.root(slot),
            Role::Binding(_) => (Site { syntax: 0, ..site }, slot.role, 0),
            role => (site, role, *self.made.entry((site, role)).and_modify(|made| *made += 1).or_default()),
        };
        let root = self.roots.get(&key).copied().unwrap_or_else(|| self.root(slot));
        self.roots.insert(key, root);
        self.slots[self.nodes[root].slot] = slot;
        root
    }
}

impl Evaluator<'_> {
    /// Makes a slot here, and gives its root.
    pub(super) fn new_slot(&mut self, role: Role, name: Option<&'static str>) -> NodeId {
        let (home, home_depth) = self.nesting.home();
        // A reference can take a local out of the block that made it, but never out of its loop.
        let depth = if role == Role::Result { self.builder.depth() } else { home_depth };
        let activation =
            self.activation().filter(|_| !matches!(role, Role::Table | Role::Block | Role::Passed | Role::Result));
        let slot = Slot {
            role,
            name,
            home,
            depth,
            loops: self.nesting.loops(),
            parallels: self.nesting.parallels,
            activation,
        };
        self.storage.root_at(self.site, slot)
    }

    /// Whether `target` exists here. One that does not is a case that the reference had at some other time.
    pub(super) fn exists(&self, target: &Target) -> bool {
        match target {
            Target::Value { .. } | Target::Stored(_) | Target::Fields(_) | Target::Callable(_) | Target::Memory(..) => {
                true
            }
            Target::Lane(whole, _) | Target::Slice(whole) | Target::Grouped(whole, _) => self.exists(whole),
            Target::Local(node) => {
                let slot = self.storage.slot(*node);
                // Rust may promote an array that is never written to a static.
                matches!(slot.role, Role::Array | Role::Table)
                    || self.nesting.is_open(slot.home)
                    || self.storage.is_shared(*node)
            }
        }
    }

    pub(super) fn get(&mut self, node: NodeId, element: ir::Value, ty: ir::Type) -> Flow<ir::Value> {
        self.make_cell(node, ty)?;
        Ok(match (&self.cells[&node], self.builder.known(element)) {
            (&Cell::Variable(variable), _) => self.builder.get(variable),
            (Cell::Table(_, bytes), Some(element)) if let Some(bits) = lane_bits(bytes, element as usize, ty) => {
                let lanes: Vec<_> = bits.into_iter().map(|bits| self.builder.constant(ty.scalar, bits)).collect();
                self.builder.pack(&lanes)
            }
            (&(Cell::Memory(memory) | Cell::Table(memory, _)), _) => {
                self.builder.op(Op::Load(access(memory, ty)), &[element], ty)
            }
        })
    }

    pub(super) fn set(&mut self, node: NodeId, element: ir::Value, value: ir::Value) -> Flow<()> {
        let ty = self.builder.ty(value);
        self.make_cell(node, ty)?;
        match self.cells.get_mut(&node).expect("just made") {
            Cell::Variable(variable) => self.builder.set(*variable, value),
            Cell::Memory(memory) => self.builder.effect(Op::Store(access(*memory, ty)), &[element, value]),
            Cell::Table(_, bytes) => {
                let (size, lanes) = (ty.scalar.bytes() as usize, self.builder.unpack(value));
                let known = |value| self.builder.known(value).expect("a table holds constants");
                bytes.resize(self.storage.nodes[node].copies * ty.bytes() as usize, 0);
                let places = bytes[known(element) as usize * ty.bytes() as usize..].chunks_mut(size);
                places.zip(lanes).for_each(|(place, lane)| place.copy_from_slice(&known(lane).to_le_bytes()[..size]));
            }
        }
        Ok(())
    }

    pub(super) fn make_cell(&mut self, node: NodeId, ty: ir::Type) -> Flow<()> {
        if self.cells.contains_key(&node) {
            return Ok(());
        }
        let (slot, copies) = (*self.storage.slot(node), self.storage.nodes[node].copies);
        let activations = if slot.activation.is_some() { ir::MAX_RECURSION } else { 1 };
        let bytes = copies.saturating_mul((ty.bytes() * activations) as usize);
        if bytes > MAX_LOCAL_BYTES {
            return self.refuse("this array is too large to be a local; pass it to the kernel as a slice");
        }
        let mut memory = |kind| {
            self.memories.push(MemoryData { name: slot.name.unwrap_or("array"), kind, element_bytes: ty.bytes() })
        };
        let cell = match slot.role {
            Role::Table => Cell::Table(memory(MemoryKind::Constant(vec![0; bytes].into())), Vec::new()),
            Role::Block => Cell::Memory(memory(MemoryKind::Shared { bytes: bytes as u32, is_users: true })),
            role if copies == 1 && role != Role::Array && !self.storage.is_shared(node) => {
                Cell::Variable(self.builder.declare(slot.depth, ty, slot.name))
            }
            _ if slot.parallels == 0 => Cell::Memory(memory(MemoryKind::Scratch(bytes as u32))),
            _ => Cell::Memory(memory(MemoryKind::Private(bytes as u32))),
        };
        self.cells.insert(node, cell);
        Ok(())
    }

    /// Gives each table's memory the bytes that were written to it.
    pub(super) fn fill_tables(&mut self) {
        for (_, cell) in self.cells.drain() {
            if let Cell::Table(memory, bytes) = cell
                && !bytes.is_empty()
            {
                self.memories[memory].kind = MemoryKind::Constant(bytes.into());
            }
        }
    }
}

pub fn access(memory: ir::Memory, ty: ir::Type) -> ir::Access {
    ir::Access { memory, stride: ty.bytes(), offset: 0 }
}

/// The bits of each lane of one element of a table.
fn lane_bits(table: &[u8], element: usize, ty: ir::Type) -> Option<Vec<u64>> {
    let bytes = table.chunks(ty.bytes() as usize).nth(element)?;
    let bits = |lane: &[u8]| lane.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(bytes.chunks(ty.scalar.bytes() as usize).map(bits).collect())
}
