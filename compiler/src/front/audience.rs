//! What the front end emits for one kind of device only.

use super::value::{Place, Value};
use super::{Evaluator, Flow, Instance, Witness, location};
use crate::ir::{self, Estimate, Note, Op, OwnWgsl, Scalar};

/// The kind of device that a kernel is translated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// It needs nothing special.
    Cpu(Arithmetic),
    /// It can run a function's own WGSL.
    Gpu(Arithmetic),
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
    /// The checker has it all, so that every form can be tested on any machine. Under `fast_math` a GPU's driver may
    /// reorder anything.
    pub(super) fn arithmetic(self, fast_math: bool) -> Arithmetic {
        match self {
            Self::Gpu(_) if fast_math => Arithmetic::Plain,
            Self::Cpu(arithmetic) | Self::Gpu(arithmetic) => arithmetic,
            Self::Checker => Arithmetic::Tables,
        }
    }
}

impl Evaluator<'_> {
    /// Serial code is never known to, since the host may be the one to run it.
    fn runs_on_gpu(&self) -> bool {
        matches!(self.audience, Audience::Gpu(_)) && self.nesting.parallels > 0
    }

    /// Gives `None` where the Rust body is to run.
    pub(super) fn call_own_wgsl(&mut self, callee: &Instance, arguments: &[Value]) -> Option<Value> {
        let syntax = callee.syntax;
        let wgsl = syntax.wgsl.as_ref().filter(|_| self.runs_on_gpu())?;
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

    /// Under `fast_math`, a GPU's own version of one of the library's functions, if it has one.
    pub(super) fn estimate(&mut self, callee: &Instance, arguments: &[Value]) -> Option<Value> {
        let &[Value::Leaf(argument)] = arguments else { return None };
        if !self.fast_math
            || !self.runs_on_gpu()
            || !callee.syntax.is_library
            || self.builder.ty(argument) != Scalar::F32.into()
        {
            return None;
        }
        let function = match callee.syntax.name.as_str() {
            "exp" => Estimate::Exp,
            "exp2" => Estimate::Exp2,
            "ln" => Estimate::Ln,
            "log2" => Estimate::Log2,
            "sin" => Estimate::Sin,
            "cos" => Estimate::Cos,
            "rsqrt" => Estimate::InverseSqrt,
            _ => return None,
        };
        Some(Value::Leaf(self.builder.op(Op::Estimate(function), &[argument], Scalar::F32)))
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
