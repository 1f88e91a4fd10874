//! What the macros write for each function: its syntax, and the tables that only rustc can fill in.
#![allow(missing_docs)]

use super::Arithmetic;
use crate::ir::{AtomicOp, BarrierScope, BinaryOp, Fusion, UnaryOp};
pub use lanecast_syntax::*;
use std::{ops::Deref, sync::OnceLock};

/// It dereferences to the syntax, which is decoded at first use.
pub struct Source {
    encoded: &'static [u8],
    decoded: OnceLock<Function>,
    /// The binding that each mention names.
    pub(super) mentions: &'static [usize],
    pub(super) quotations: &'static [&'static str],
    pub(super) primitives: &'static [Primitive],
}

impl Source {
    pub const fn new(
        encoded: &'static [u8],
        mentions: &'static [usize],
        quotations: &'static [&'static str],
        primitives: &'static [Primitive],
    ) -> Self {
        Self { encoded, decoded: OnceLock::new(), mentions, quotations, primitives }
    }
}

impl Deref for Source {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.decoded.get_or_init(|| Function::decode(self.encoded))
    }
}

/// What the kernel standard library is built from. Each variant lists its operands.
///
/// Where one operand of a lane-wise primitive is a vector, a scalar stands for itself in every lane.
#[derive(Clone, Copy)]
pub enum Primitive {
    /// `a`
    Unary(UnaryOp),
    /// `a, b`. Unlike an operator, it never faults.
    Binary(BinaryOp),
    /// `a, b, c`
    MulAdd(Fusion),
    /// `a, b`. Unlike `==`, it gives a `bool` for each lane.
    Equal,
    /// `condition, yes, no`
    Select,
    /// `scalar, lanes`, the last a constant. Gives a vector.
    Splat,
    /// `parts, f`. Gives the vector of what `f` makes of each lane, field or element.
    Pack,
    /// `vector`. Gives the array of its lanes.
    Unpack,
    /// `parts, f`. Combines the lanes, fields or elements with `f`, from first to last, in straight-line code.
    Reduce,
    /// Says that the branch it is in seldom runs.
    Cold,
    /// `value`. Gives it back under another type. Any struct or tuple will do for any other, but a reference will not.
    Same,
    /// `&elements`. The length of an array or a slice.
    Length,
    /// `&elements, index`. A reference to one, which is mutable if the flag is set. The bounds must have been checked.
    Element(bool),
    /// `&elements, start, len`. A reference to some, as mutable as the one given. The bounds must have been checked.
    Subslice,
    /// `&elements, start, len`, the last a constant. A shared `Subslice` that is an array.
    Subarray,
    /// `&elements, size, count`, the size a constant. The first `size * count` as a slice of arrays, as mutable as they are.
    Chunks,
    /// `&arrays, size`, the size of each, a constant. A slice of their elements, as mutable as they are.
    Flatten,
    /// `len`, a constant. A mutable reference to a new array. No element may be read before it is written.
    NewArray,
    /// As `NewArray`, but the iterations of a parallel loop may write to it.
    NewSharedArray,
    /// `&elements, at, lanes`, the last a constant. Gives a vector. The bounds must have been checked.
    LoadVector,
    /// `&mut elements, at, vector`. The bounds must have been checked.
    StoreVector,
    /// `bits`. Gives an atomic that holds them.
    NewAtomic,
    /// `&atomic`, and those of the operation. Gives what it held.
    Atomic(AtomicOp),
    /// `body, ranges...`. A parallel loop over ranges of `usize`. The body takes one index, or a tuple of them.
    Parallel,
    /// Whether it is inside a parallel loop.
    IsInParallel,
    /// Whether the device runs iterations in the lanes of a CPU.
    IsOnCpu,
    /// Says that the parallel loop which it starts is brief, as [`Note::Brief`](crate::ir::Note::Brief) does.
    Brief,
    /// `body`. Gives what the body does, and refuses in it whatever would be refused in a parallel loop.
    AsIteration,
    /// `body, indices...`. Gives what the body does. A fault in it names these in place of the innermost parallel loop's.
    NameIteration,
    Maths(MathsPrimitive),
    /// Only in a grid kernel.
    Grid(GridPrimitive),
    /// Refuses the kernel with this message, if the front end gets here.
    Refuse(&'static str),
}

/// What the transcendental functions can ask for. Each variant lists its operands.
#[derive(Clone, Copy)]
pub enum MathsPrimitive {
    /// Whether the device has at least this.
    Has(Arithmetic),
    /// `scalar`. Whether it is known by now.
    IsConstant,
    /// `scalar, flag`, the last a constant. Whether the kernel asks this of the same scalar with the other flag too.
    HasPartner,
    /// This and the rest are [`FloatOp`](crate::ir::FloatOp)s, and need [`Arithmetic::Tables`].
    Exponent,
    Significand,
    Scale,
    /// `a, entries`, the last a tuple of constants.
    Entry,
}

/// What a thread of a grid kernel can ask for. Each variant lists its operands.
#[derive(Clone, Copy)]
pub enum GridPrimitive {
    /// Gives `(z, y, x)`.
    Coordinates(Coordinate),
    Barrier(BarrierScope),
    /// `first`. Gives something that only a `let` may take.
    Shared,
    /// `value, lane`, the last a `u32` below 32.
    Shuffle,
    /// `holds`
    Ballot,
}

#[derive(Clone, Copy)]
pub enum Coordinate {
    Thread,
    Block,
    BlockSize,
    GridSize,
}

/// The names that a [`Primitive`] is written with.
pub mod primitives {
    pub use super::{Coordinate::*, GridPrimitive::*, MathsPrimitive::*, Primitive::*};
    pub use crate::front::Arithmetic::*;
    pub use crate::ir::{AtomicOp::*, BarrierScope, BinaryOp::*, Fusion::*, UnaryOp::*};
}
