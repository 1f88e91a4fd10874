//! A function's body as constant data, which is what the macros write.
//!
//! It is Rust's syntax with the names resolved, and nothing more. Whatever depends on types is a [`Fact`].
#![allow(missing_docs)]

use crate::ir::{BinaryOp, Fusion, UnaryOp};
use std::ops::Range;
// An expansion imports all of this module, so a user's own `None` cannot take the place of this one.
pub use Option::{None, Some};

/// The position of a [`Witness`](super::Witness) in its function's table.
pub type Fact = u32;
/// One use of a local's name: a position in [`Function::mentions`].
pub type Mention = usize;
/// A loop or a labelled block, numbered within its function.
pub type Label = u32;

/// A place in the source: a position in [`Function::files`], a line and a column.
pub struct At(pub u8, pub u32, pub u32);

pub struct Function {
    pub name: &'static str,
    pub files: &'static [&'static str],
    pub at: At,
    /// What happens in library code is reported at the user's call.
    pub is_library: bool,
    /// The name of each binding, closures' included.
    pub bindings: &'static [&'static str],
    /// The binding that each mention names.
    pub mentions: &'static [usize],
    pub routine: Routine,
}

/// What functions and closures have in common.
pub struct Routine {
    pub parameters: &'static [Pattern],
    pub body: Expr,
    pub has_return: bool,
}

pub struct Closure {
    pub routine: Routine,
    pub is_move: bool,
    /// Those of its mentions that name an earlier binding than this are what it captures.
    pub first_binding: usize,
    pub mentions: Range<Mention>,
}

pub enum Expr {
    /// The fact is its type.
    Literal(Literal, Fact),
    Constant(At, Fact),
    Local(Mention),
    Function(At, Fact),
    Closure(&'static Closure),

    Tuple(&'static [Expr]),
    Array(At, &'static [Expr]),
    /// The fact is the length.
    Repeat(&'static Expr, Fact),
    Construct(At, &'static Construct),
    /// The flag says that the end is included.
    Range(Option<&'static Expr>, Option<&'static Expr>, bool),

    Field(At, &'static Expr, &'static str),
    /// The fact is its callee.
    Index(At, Fact, &'static Expr, &'static Expr),
    /// The fact is the number of references in the result's type.
    Deref(At, &'static Expr, Fact),
    /// The flag says that it is mutable.
    Borrow(At, &'static Expr, bool),
    Assign(At, &'static Expr, &'static Expr),
    /// `_`, on the left of an `=`.
    Discard,

    /// In each operator, the fact is its callee.
    Unary(At, UnaryOperator, Fact, &'static Expr),
    Binary(At, Operator, Fact, &'static Expr, &'static Expr),
    CompoundAssign(At, &'static CompoundAssign),
    And(&'static Expr, &'static Expr),
    Or(&'static Expr, &'static Expr),
    /// The fact is the result's type.
    Cast(&'static Expr, Fact),
    Call(At, &'static Expr, &'static [Expr]),
    MethodCall(At, Fact, &'static Expr, &'static [Expr]),
    Panic(At, &'static Panic),

    Block(&'static [Statement], &'static Expr),
    Labelled(At, Label, &'static Expr),
    If(At, &'static [Condition], &'static Expr, &'static Expr),
    Match(At, &'static Expr, &'static [Arm]),
    /// With no conditions it is `loop`.
    While(At, Label, &'static [Condition], &'static Expr),
    For(At, &'static ForLoop),
    Break(At, Label, &'static Expr),
    Continue(At, Label),
    Return(At, &'static Expr),
    /// `?`. The fact is a callee that turns a failed operand into the function's result.
    Try(At, Fact, &'static Expr),

    /// Only in library code. The fact is the result's type.
    Bitcast(&'static Expr, Fact),
    /// Only in library code.
    Primitive(Primitive, &'static [Expr]),
}

pub enum Literal {
    /// An integer, wrapped to 64 bits, or a `bool`.
    Bits(u64),
    /// Its bits if it is an `f32`, and if it is an `f64`.
    Float(u32, u64),
}

/// A struct or a variant.
pub struct Construct {
    pub adt: Fact,
    /// As the user wrote it. `None` is `Self`.
    pub name: Option<&'static str>,
    /// In the order of evaluation.
    pub fields: &'static [(&'static str, Expr)],
    pub base: Option<Expr>,
}

pub struct CompoundAssign {
    pub operator: Operator,
    pub callee: Fact,
    /// Whether both sides are scalars, in which case Rust evaluates the value before the place.
    pub are_scalars: Fact,
    pub to: Expr,
    pub value: Expr,
}

pub struct Panic {
    pub unless: Option<Expr>,
    /// The text before, between and after the arguments.
    pub pieces: &'static [&'static str],
    pub arguments: &'static [Expr],
}

pub struct ForLoop {
    pub label: Label,
    /// A callee that takes the items and a function, and calls that on each.
    pub for_each: Fact,
    pub items: Expr,
    pub pattern: Pattern,
    pub body: Expr,
}

pub enum Statement {
    Expr(Expr),
    /// The last part is the block after `else`.
    Let(At, Pattern, Expr, Option<Expr>),
    /// `let` with no value.
    Declare(Pattern),
}

/// One link in a chain of `&&`.
pub enum Condition {
    Holds(Expr),
    Let(At, Pattern, Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: &'static [Condition],
    pub body: Expr,
}

pub enum Pattern {
    Wild,
    Bind(&'static Binding),
    Equals(Bound),
    /// The flag says that the end is included.
    Range(Option<Bound>, Option<Bound>, bool),
    /// A variant or a struct that has no fields.
    Unit(Option<&'static str>),
    /// A tuple, a struct or a variant.
    Fields(Option<&'static str>, &'static [(Part, Pattern)]),
    /// An array or a slice. The flag says that it may have more elements.
    Elements(&'static [(Part, Pattern)], bool),
    Reference(&'static Pattern),
    Or(&'static [Pattern]),
}

pub struct Binding {
    pub name: Mention,
    pub mode: Mode,
    /// Under a `&` pattern, the number of references in the binding's type.
    pub references: Option<Fact>,
    pub pattern: Pattern,
}

/// What comes before a binding's name: nothing, `mut`, `ref` or `ref mut`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Default,
    Mutable,
    Reference,
    MutableReference,
}

pub enum Bound {
    /// It has the type of what it is compared with.
    Literal(Literal),
    Constant(Fact),
}

/// A field or an element.
#[derive(Clone, Copy)]
pub enum Part {
    /// A tuple's fields are named by their numbers.
    Named(&'static str),
    FromStart(usize),
    /// The last is 1.
    FromEnd(usize),
    /// The elements that are left after this many at the start and this many at the end.
    Rest(usize, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Neg,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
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
    /// `len`, a constant. A mutable reference to a new array. No element may be read before it is written.
    NewArray,
    /// As `NewArray`, but the iterations of a parallel loop may write to it.
    NewSharedArray,
    /// `&elements, at, lanes`, the last a constant. Gives a vector. The bounds must have been checked.
    LoadVector,
    /// `&mut elements, at, vector`. The bounds must have been checked.
    StoreVector,
    /// `body, ranges...`. A parallel loop over ranges of `usize`. The body takes one index, or a tuple of them.
    Parallel,
    /// Whether it is inside a parallel loop.
    IsInParallel,
    /// `body`. Gives what the body does, and refuses in it whatever would be refused in a parallel loop.
    AsIteration,
    /// `body, indices...`. Gives what the body does. A fault in it names these in place of the innermost parallel loop's.
    NameIteration,
    /// Refuses the kernel with this message, if the front end gets here.
    Refuse(&'static str),
}

/// The names that a [`Primitive`] is written with.
pub mod primitives {
    pub use super::Primitive::*;
    pub use crate::ir::{BinaryOp::*, Fusion::*, UnaryOp::*};
}
