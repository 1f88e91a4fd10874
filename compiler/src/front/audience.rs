//! What the front end emits for one kind of device only.

use super::value::{Place, Value};
use super::{Evaluator, Flow};
use crate::ir::{self, Note, Op};

/// The kind of device that a kernel is translated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// It needs nothing special.
    Cpu,
    /// It can run a function's own WGSL.
    Gpu,
    /// It looks for races, and so needs [`Note`]s.
    Checker,
}

impl Evaluator<'_> {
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
