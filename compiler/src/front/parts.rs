//! The primitives on whole vectors, and those that go through the parts of a value at compile time.

use super::syntax::Primitive;
use super::value::{Place, Value};
use super::{Evaluator, Flow};
use crate::ir::{self, Op, Scalar};

impl Evaluator<'_> {
    /// `op`, with any scalar among vectors put in every lane.
    pub(super) fn lanewise(&mut self, op: Op, operands: &[ir::Value]) -> ir::Value {
        let lanes = operands.iter().map(|&operand| self.builder.ty(operand).lanes).max().expect("an operand");
        let operands = operands.iter().map(|&operand| match self.builder.ty(operand).is_vector() {
            true => operand,
            false => self.builder.splat(operand, lanes),
        });
        let operands: ir::Values = operands.collect();
        let last = self.builder.ty(operands[operands.len() - 1]);
        let ty = if let Op::Compare(_) = op { last.with(Scalar::Bool) } else { last };
        self.builder.op(op, &operands, ty)
    }

    pub(super) fn lane_count(&self, count: &Value) -> u8 {
        self.builder.known(count.leaf()).expect("a constant number of lanes") as u8
    }

    pub(super) fn parts_primitive(&mut self, primitive: Primitive, operands: &[Value]) -> Flow<Value> {
        let call = |this: &mut Self, arguments| this.call_value(Place::Value(operands[1].clone()), arguments);
        match primitive {
            Primitive::Splat => Ok(Value::Leaf(self.builder.splat(operands[0].leaf(), self.lane_count(&operands[1])))),
            Primitive::Unpack => Ok(Value::Array(self.parts(&operands[0]).into())),
            Primitive::Pack => {
                let lanes = self.parts(&operands[0]).into_iter().map(|part| Ok(call(self, vec![part])?.leaf()));
                let lanes = lanes.collect::<Flow<Vec<_>>>()?;
                Ok(Value::Leaf(self.builder.pack(&lanes)))
            }
            Primitive::Reduce => {
                let mut parts = self.parts(&operands[0]).into_iter();
                let first = parts.next().expect("a part");
                parts.try_fold(first, |so_far, part| call(self, vec![so_far, part]))
            }
            _ => unreachable!("not a primitive on parts"),
        }
    }

    /// The lanes of a vector, the fields of a record, or the elements of a small array.
    pub(super) fn parts(&mut self, whole: &Value) -> Vec<Value> {
        match whole {
            &Value::Leaf(vector) => self.builder.unpack(vector).into_iter().map(Value::Leaf).collect(),
            Value::Record(_, parts) | Value::Array(parts) => parts.to_vec(),
            Value::Repeat(element, len) => vec![(**element).clone(); *len],
            _ => unreachable!("a value has no parts"),
        }
    }
}
