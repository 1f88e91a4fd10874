//! What the front end emits for one kind of device only.

use super::value::{Place, Value};
use super::{Evaluator, Flow, Instance, Witness, location};
use crate::ir::{self, Note, Op, OwnWgsl};

/// The kind of device that a kernel is translated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// It needs nothing special.
    Cpu(Arithmetic),
    /// It can run a function's own WGSL.
    Gpu,
    /// It looks for races, and so needs [`Note`]s.
    Checker,
}

/// What the transcendental functions can count on. Each has all of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arithmetic {
    /// Nothing.
    Plain,
    /// Every `MulAdd` is fused, nothing is reordered even under `fast_math`, and division is quick.
    Fused,
    /// It has [`Op::Float`].
    Tables,
}

impl Audience {
    /// The checker has it all, so that every form can be tested on any machine.
    pub(super) fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Cpu(arithmetic) => arithmetic,
            Self::Gpu => Arithmetic::Plain,
            Self::Checker => Arithmetic::Tables,
        }
    }
}

impl Evaluator<'_> {
    /// Gives `None` where the Rust body is to run. That includes all serial code, since the host may be the one to run it.
    pub(super) fn call_own_wgsl(&mut self, callee: &Instance, arguments: &[Value]) -> Option<Value> {
        let syntax = callee.syntax;
        let wgsl = syntax.wgsl.as_ref().filter(|_| self.audience == Audience::Gpu && self.nesting.parallels > 0)?;
        let Witness::Type(result) = callee.witnesses[wgsl.result as usize] else {
            panic!("a witness is not of a type")
        };
        let operands: ir::Values = arguments.iter().map(Value::leaf).collect();
        let types = operands.iter().map(|&operand| self.builder.ty(operand));
        let parameters = wgsl.parameters.iter().map(String::as_str).zip(types).collect();
        let own =
            OwnWgsl { name: &syntax.name, location: location(syntax, &wgsl.at), parameters, result, body: &wgsl.body };
        Some(Value::Leaf(self.builder.op(Op::OwnWgsl(own.into()), &operands, result)))
    }

    pub(super) fn note(&mut self, note: Note, operands: &[ir::Value]) {
        if self.audience == Audience::Checker && self.nesting.parallels > 0 {
            self.builder.effect(Op::Note(note), operands);
        }
    }

    /// [`Self::read`], keeping a load that the user wrote whatever becomes of its value. The fields of a copied struct
    /// are not kept, so that one iteration may copy an element and use one field while another writes a different one.
    pub(super) fn read_as_written(&mut self, place: &Place) -> Flow<Value> {
        let value = self.read(place)?;
        if let Value::Leaf(leaf) = value
            && !self.frame().instance.syntax.is_library
            && (matches!(place, Place::Either(_))
                || matches!(self.builder.function().definition(leaf), Some((Op::Load(_), _))))
        {
            self.note(Note::Used, &[leaf]);
        }
        Ok(value)
    }
}
