//! The few operations that the kernel standard library cannot write in Rust.

use super::atomic::new_atomic;
use super::storage::{Role, Shape};
use super::syntax::{Expr, Primitive};
use super::value::{Place, SMALL_ARRAY_SCALARS, Value};
use super::witness::Layout;
use super::{Audience, Evaluator, Flow};
use crate::ir::{self, BinaryOp, CompareOp, Op};

impl Evaluator<'_> {
    pub(super) fn primitive(&mut self, primitive: Primitive, operands: &'static [Expr]) -> Flow<Value> {
        let mut operands = self.values(operands)?;
        let op = match primitive {
            Primitive::Unary(op) => Op::Unary(op),
            Primitive::Binary(op) => Op::Binary(op),
            Primitive::MulAdd(fusion) => Op::MulAdd(fusion),
            Primitive::Equal => Op::Compare(CompareOp::Eq),
            Primitive::Select => Op::Select,
            Primitive::Splat | Primitive::Pack | Primitive::Unpack | Primitive::Reduce => {
                return self.parts_primitive(primitive, &operands);
            }
            Primitive::Grid(primitive) => return self.grid_primitive(primitive, &operands),
            Primitive::Maths(primitive) => return self.maths_primitive(primitive, &operands),
            Primitive::Same => return Ok(operands.remove(0)),
            Primitive::NewAtomic => return Ok(new_atomic(operands.remove(0))),
            Primitive::Atomic(op) => return self.atomic(op, &operands[0], &operands[1..]),
            Primitive::Cold => {
                self.builder.effect(Op::Cold, &[]);
                return Ok(Value::unit());
            }
            Primitive::Parallel => {
                let bounds: Vec<_> = operands[1..].iter().flat_map(Value::fields).map(Value::leaf).collect();
                return self.ordering_prints(|this| this.parallel_loop(&bounds, operands.remove(0)));
            }
            Primitive::IsInParallel => return Ok(Value::Leaf(self.truth(self.nesting.parallels > 0))),
            Primitive::IsOnCpu => return Ok(Value::Leaf(self.truth(matches!(self.audience, Audience::Cpu(_))))),
            Primitive::Brief => {
                self.builder.effect(Op::Note(ir::Note::Brief), &[]);
                return Ok(Value::unit());
            }
            Primitive::AsIteration => {
                self.nesting.parallels += 1;
                let value = self.call_value(Place::Value(operands.remove(0)), Vec::new());
                self.nesting.parallels -= 1;
                return value;
            }
            Primitive::NameIteration => return self.name_iteration(&operands[0], &operands[1..]),
            Primitive::Refuse(message) => return self.refuse(message),
            Primitive::NewArray => return Ok(self.new_array(Role::Temporary, operands[0].leaf())),
            Primitive::NewSharedArray => return Ok(self.new_array(Role::Shared, operands[0].leaf())),
            Primitive::Length
            | Primitive::Element(_)
            | Primitive::Subslice
            | Primitive::Subarray
            | Primitive::Chunks
            | Primitive::Flatten
            | Primitive::LoadVector
            | Primitive::StoreVector => {
                return self.slice_primitive(primitive, &operands);
            }
        };
        let operands = operands.into_iter().map(|operand| self.operand(operand)).collect::<Flow<Vec<_>>>()?;
        Ok(Value::Leaf(self.lanewise(op, &operands)))
    }

    fn name_iteration(&mut self, body: &Value, indices: &[Value]) -> Flow<Value> {
        let outer = self.iteration.clone();
        // A fault names only the outermost loop's iteration.
        if self.nesting.parallels == 1 {
            let indices: ir::Values = indices.iter().map(Value::leaf).collect();
            if !indices.is_empty() {
                self.note(ir::Note::Iteration, &indices);
            }
            self.iteration = Some(indices);
        }
        let value = self.call_value(Place::Value(body.clone()), Vec::new());
        self.iteration = outer;
        value
    }

    fn new_array(&mut self, role: Role, len: ir::Value) -> Value {
        let (root, len) = (self.new_slot(role, None), self.builder.known(len).expect("a constant length") as usize);
        if self.storage.is_unwritten(root) {
            self.storage.nodes[root].shape = Shape::Array(self.storage.child(root, len), len);
        }
        Value::reference(self.whole(root))
    }

    fn slice_primitive(&mut self, primitive: Primitive, operands: &[Value]) -> Flow<Value> {
        let (elements, _) = self.referent(Place::Value(operands[0].clone()))?;
        match primitive {
            Primitive::Element(is_mutable) => {
                let element = self.element(&elements, operands[1].leaf())?;
                self.borrow(element, is_mutable)
            }
            Primitive::Subslice => {
                self.subslice(&elements, operands[1].leaf(), operands[2].leaf()).map(Value::reference)
            }
            Primitive::Subarray => {
                self.subarray(&elements, operands[1].leaf(), operands[2].leaf()).map(Value::reference)
            }
            Primitive::Chunks => self.chunks(&elements, operands[1].leaf(), operands[2].leaf()).map(Value::reference),
            Primitive::Flatten => self.flattened(&elements, operands[1].leaf()).map(Value::reference),
            Primitive::LoadVector => {
                let (at, lanes) = (operands[1].leaf(), self.lane_count(&operands[2]));
                self.measure(&elements, &|this, elements| this.load_vector(elements, at, lanes)).map(Value::Leaf)
            }
            Primitive::StoreVector => {
                self.store_vector(&elements, operands[1].leaf(), operands[2].leaf()).map(|()| Value::unit())
            }
            _ => self.len(&elements).map(Value::Leaf),
        }
    }

    /// Only atomics can change while they are shared, so a copy can stand for other elements.
    fn subarray(&mut self, elements: &Place, start: ir::Value, len: ir::Value) -> Flow<Place> {
        let (mut copy, mut size) = (Vec::new(), 0);
        for position in 0..self.builder.known(len).expect("a constant length") {
            let index = self.builder.binary_int(BinaryOp::Add, start, position);
            let element = self.element(elements, index).and_then(|element| self.read(&element))?;
            size += element.size();
            if size > SMALL_ARRAY_SCALARS || self.holds_atomic(&element) {
                let (first, one) = (self.index(0), self.index(1));
                let part = self.subslice(elements, start, len)?;
                return self.chunks(&part, len, one).and_then(|chunks| self.element(&chunks, first));
            }
            copy.push(element);
        }
        Ok(Place::Value(Value::Array(copy.into())))
    }

    fn lane_place(&mut self, elements: &Place, at: ir::Value, lane: u8) -> Flow<Place> {
        let index = self.builder.binary_int(BinaryOp::Add, at, lane);
        self.element(elements, index)
    }

    fn load_vector(&mut self, elements: &Place, at: ir::Value, lanes: u8) -> Flow<ir::Value> {
        if let Place::Memory { access, index, layout } = self.element(elements, at)?
            && let Layout::Scalar(scalar) = *layout
        {
            return Ok(self.builder.op(Op::Load(access), &[index], scalar.times(lanes)));
        }
        let scalars = (0..lanes).map(|lane| {
            let place = self.lane_place(elements, at, lane)?;
            Ok(self.read(&place)?.leaf())
        });
        let scalars = scalars.collect::<Flow<Vec<_>>>()?;
        Ok(self.builder.pack(&scalars))
    }

    fn store_vector(&mut self, elements: &Place, at: ir::Value, vector: ir::Value) -> Flow<()> {
        if let Place::Either(choice) = elements {
            return self.for_the_case(choice, |this, elements| this.store_vector(elements, at, vector));
        }
        if let first @ Place::Memory { .. } = self.element(elements, at)? {
            return self.write(&first, &Value::Leaf(vector));
        }
        (0..).zip(self.builder.unpack(vector)).try_for_each(|(lane, scalar)| {
            let place = self.lane_place(elements, at, lane)?;
            self.write(&place, &Value::Leaf(scalar))
        })
    }
}
