//! Grid kernels: a thread's coordinates, the block's memory, and what threads do together.

use super::storage::{NodeId, Role, Shape};
use super::syntax::{Coordinate, GridPrimitive};
use super::value::{Kind, Place, Value};
use super::witness::Variant;
use super::{Evaluator, Flow};
use crate::ir::{self, BarrierScope, BinaryOp, BlockShape, CompareOp, Op, Scalar};
use crate::passes::Numbering;

/// What `shared` gives: a reference to the memory, which the `let` around the call takes for its variable.
static SHARED: Variant = Variant { name: "shared", fields: &["0"], discriminant: None };

/// The launch's sizes, each as `z, y, x`.
#[derive(Clone, Copy)]
pub struct Sizes {
    grid: [ir::Value; 3],
    block: [ir::Value; 3],
}

/// The thread that is being evaluated.
#[derive(Clone, Copy)]
pub struct Thread {
    sizes: Sizes,
    block: [ir::Value; 3],
    index: [ir::Value; 3],
    numbering: Numbering,
}

/// The place in the block's memory that `value` stands for, if `shared` gave it.
pub fn shared_place(value: &Value) -> Option<&Place> {
    match value {
        Value::Record(Kind::Named(kind), fields)
            if std::ptr::eq(*kind, &SHARED)
                && let Value::Reference(place) = &fields[0] =>
        {
            Some(place)
        }
        _ => None,
    }
}

impl Evaluator<'_> {
    /// Adds the parameters that come before the kernel's own.
    pub(super) fn grid_sizes(&mut self, shape: BlockShape) -> Sizes {
        let [grid, mut block] = [(); 2].map(|()| [(); 3].map(|()| self.builder.parameter(Scalar::U64)));
        if let BlockShape::Fixed(counts) = shape {
            block = counts.map(|count| self.builder.int(Scalar::U64, count));
        }
        Sizes { grid, block }
    }

    /// Evaluates `body` as each thread of the grid.
    pub(super) fn in_each_thread(&mut self, sizes: Sizes, body: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let zero = self.index(0);
        self.in_parallel(&sizes.grid.map(|count| [zero, count]).concat(), |this, block| {
            // Lanes run along the last dimension, so one of a single thread is left out.
            let mut used: Vec<usize> =
                (0..3).filter(|&axis| this.builder.known(sizes.block[axis]) != Some(1)).collect();
            used.extend(used.is_empty().then_some(2));
            let counts: ir::Values = used.iter().map(|&axis| sizes.block[axis]).collect();
            let indices = this.builder.inst(Op::Thread, &counts, &vec![Scalar::U64.into(); counts.len()]);
            let mut index = [zero; 3];
            for (&axis, &value) in used.iter().zip(&indices) {
                this.builder.assume_below(value, sizes.block[axis]);
                index[axis] = value;
            }
            let (block, numbering) =
                ([block[0], block[1], block[2]], Numbering::new(&mut this.builder, &counts, &indices));
            this.thread = Some(Thread { sizes, block, index, numbering });
            this.iteration =
                Some([Numbering::new(&mut this.builder, &sizes.grid, &block).thread, numbering.thread][..].into());
            body(this)
        })
    }

    pub(super) fn grid_primitive(&mut self, primitive: GridPrimitive, operands: &[Value]) -> Flow<Value> {
        let Some(thread) = self.thread else {
            return self.refuse("only a `#[kernel(grid)]` has blocks and threads; make this one, or use `parallel`");
        };
        if self.nesting.parallels > 1 && !matches!(primitive, GridPrimitive::Coordinates(_)) {
            return self.refuse("a block's threads cannot meet inside a `parallel` loop; use an ordinary loop");
        }
        match primitive {
            GridPrimitive::Coordinates(which) => {
                let coordinates = match which {
                    Coordinate::Thread => thread.index,
                    Coordinate::Block => thread.block,
                    Coordinate::BlockSize => thread.sizes.block,
                    Coordinate::GridSize => thread.sizes.grid,
                };
                Ok(Value::tuple(coordinates.map(Value::Leaf)))
            }
            GridPrimitive::Barrier(scope) => {
                self.builder.effect(Op::Barrier(scope), &[]);
                Ok(Value::unit())
            }
            GridPrimitive::Ballot => Ok(Value::Leaf(self.builder.op(Op::Ballot, &[operands[0].leaf()], Scalar::U32))),
            GridPrimitive::Shuffle => self.shuffle(&operands[0], operands[1].leaf()),
            GridPrimitive::Shared => self.shared(&operands[0], thread.numbering),
        }
    }

    fn shuffle(&mut self, value: &Value, lane: ir::Value) -> Flow<Value> {
        let mut each = |parts: &[Value]| parts.iter().map(|part| self.shuffle(part, lane)).collect::<Flow<_>>();
        Ok(match value {
            Value::Record(kind @ (Kind::Tuple | Kind::Named(_)), fields) => Value::Record(kind.clone(), each(fields)?),
            Value::Array(elements) => Value::Array(each(elements)?),
            Value::Repeat(element, len) => Value::Repeat(self.shuffle(element, lane)?.into(), *len),
            &Value::Leaf(leaf) => {
                let scalars = self.builder.unpack(leaf).into_iter().map(|scalar| self.shuffle_scalar(scalar, lane));
                let scalars: ir::Values = scalars.collect();
                Value::Leaf(self.builder.pack(&scalars))
            }
            _ => {
                return self.refuse(
                    "a warp can exchange only scalars, vectors, and structs, tuples and short arrays of those",
                );
            }
        })
    }

    fn shuffle_scalar(&mut self, value: ir::Value, lane: ir::Value) -> ir::Value {
        let (scalar, bits, takes_part) = (self.builder.ty(value).scalar, self.builder.word(value), self.truth(true));
        let words = (0..scalar.bytes().div_ceil(4)).map(|half| {
            let shifted = self.builder.binary_int(BinaryOp::Shr, bits, 32 * half);
            let word = self.builder.cast(shifted, Scalar::U32);
            self.builder.op(Op::Shuffle, &[word, lane, takes_part], Scalar::U32)
        });
        let bits = match words.collect::<ir::Values>()[..] {
            [low, high] => {
                let [low, high] = [low, high].map(|word| self.builder.cast(word, Scalar::U64));
                let high = self.builder.binary_int(BinaryOp::Shl, high, 32);
                self.builder.binary(BinaryOp::Or, low, high)
            }
            ref words => words[0],
        };
        self.reinterpret(bits, scalar)
    }

    fn shared(&mut self, first: &Value, numbering: Numbering) -> Flow<Value> {
        let Some((_, name)) = self.declaration.filter(|&(call, _)| call == self.builder.location) else {
            return self.refuse("block memory needs a name of its own, as in `let mut tile = shared([0.0; 256]);`");
        };
        // Some threads may still be reading what it held in the round before.
        if self.nesting.loops() > 1 {
            self.builder.effect(Op::Barrier(BarrierScope::Block), &[]);
        }
        let root = self.new_slot(Role::Block, name);
        self.fill(root, 1, first, numbering)?;
        self.builder.effect(Op::Barrier(BarrierScope::Block), &[]);
        let place = self.whole(root);
        Ok(Value::record(&SHARED, vec![Value::reference(place)]))
    }

    /// Has the threads share the work of writing `value` to each of the `copies` of `node`.
    fn fill(&mut self, node: NodeId, copies: usize, value: &Value, numbering: Numbering) -> Flow<()> {
        let whole = Place::Value(value.clone());
        match (value, self.array_len(&whole)) {
            (Value::Repeat(element, len), _) => {
                let node = self.shape_array(node, *len)?;
                self.fill(node, copies.saturating_mul(*len), element, numbering)
            }
            (_, Some(len)) if copies == 1 => {
                let node = self.shape_array(node, len)?;
                self.share_out(len, numbering, |this, element| {
                    let from = this.element(&whole, element)?;
                    this.copy(&Place::Local { node, element }, &from)
                })
            }
            (Value::Record(kind, fields), _) if !kind.is_callable() => {
                let place = self.whole(node);
                self.shape_record(&place, kind, fields.len())?;
                let Shape::Record(_, nodes) = self.storage.nodes[node].shape.clone() else {
                    unreachable!("just shaped")
                };
                nodes.into_iter().zip(&**fields).try_for_each(|(node, field)| self.fill(node, copies, field, numbering))
            }
            _ => self.share_out(copies, numbering, |this, element| this.write(&Place::Local { node, element }, value)),
        }
    }

    /// Has one thread run `work` for each index below `len`.
    fn share_out(
        &mut self,
        len: usize,
        Numbering { thread, count }: Numbering,
        mut work: impl FnMut(&mut Self, ir::Value) -> Flow<()>,
    ) -> Flow<()> {
        let (start, end) = (self.index(0), self.index(len));
        let (rounds, first) = self.builder.open_loop(&[start]);
        let is_done = self.builder.compare(CompareOp::Le, end, first[0]);
        self.builder.exit_if(is_done, ir::Target::Break(rounds), &[]);
        let index = self.builder.binary(BinaryOp::Add, first[0], thread);
        let is_inside = match self.builder.known(count) {
            Some(count) if (len as u64).is_multiple_of(count) => self.truth(true),
            _ => self.builder.compare(CompareOp::Lt, index, end),
        };
        let arm = |this: &mut Self, holds| if holds { work(this, index) } else { Ok(()) }.map(|()| Value::unit());
        Self::unless_refused(self.branch(is_inside, arm))?;
        let next = self.builder.binary(BinaryOp::Add, first[0], count);
        self.builder.continue_to(rounds, &[next]);
        self.builder.close();
        self.proceed()
    }
}
