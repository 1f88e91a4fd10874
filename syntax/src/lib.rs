//! A function's body as data, which Lanecast's macros encode and its compiler decodes. Use it through
//! [`lanecast`](https://docs.rs/lanecast).
//!
//! It is Rust's syntax with the names resolved, and nothing more. Whatever depends on types is a [`Fact`]. It crosses as
//! bytes, because rustc spends far longer on a constant tree than on a literal.
#![allow(missing_docs)]

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The position of something that rustc has found out, in its function's table of those.
pub type Fact = u32;
/// One use of a local's name, numbered within its function. Only rustc can tell which binding it names.
pub type Mention = usize;
/// A loop or a labelled block, numbered within its function.
pub type Label = u32;

/// A place in the source: a position in [`Function::files`], a line and a column.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct At(pub u8, pub u32, pub u32);

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub files: Vec<String>,
    pub at: At,
    /// What happens in library code is reported at the user's call.
    pub is_library: bool,
    /// The name of each binding, closures' included.
    pub bindings: Vec<String>,
    pub routine: Routine,
    pub wgsl: Option<OwnWgsl>,
}

/// What a GPU runs in place of a function's body.
#[derive(Serialize, Deserialize)]
pub struct OwnWgsl {
    pub at: At,
    pub body: String,
    /// Their names.
    pub parameters: Vec<String>,
    /// Its type.
    pub result: Fact,
}

impl Function {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("syntax is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).expect("the macros and the compiler have one version")
    }
}

/// What functions and closures have in common.
#[derive(Serialize, Deserialize)]
pub struct Routine {
    pub parameters: Vec<Pattern>,
    pub body: Expr,
    pub has_return: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Closure {
    pub routine: Routine,
    pub is_move: bool,
    /// Those of its mentions that name an earlier binding than this are what it captures.
    pub first_binding: usize,
    pub mentions: Range<Mention>,
}

#[derive(Default, Serialize, Deserialize)]
pub enum Expr {
    /// The fact is its type.
    Literal(Literal, Fact),
    Constant(At, Fact),
    Local(Mention),
    Function(At, Fact),
    Closure(Box<Closure>),

    Tuple(Vec<Expr>),
    Array(At, Vec<Expr>),
    /// The fact is the length.
    Repeat(Box<Expr>, Fact),
    Construct(At, Box<Construct>),
    /// The flag says that the end is included.
    Range(Option<Box<Expr>>, Option<Box<Expr>>, bool),

    Field(At, Box<Expr>, String),
    /// The fact is its callee.
    Index(At, Fact, Box<Expr>, Box<Expr>),
    /// The fact is the number of references in the result's type.
    Deref(At, Box<Expr>, Fact),
    /// The flag says that it is mutable.
    Borrow(At, Box<Expr>, bool),
    Assign(At, Box<Expr>, Box<Expr>),
    /// `_`, on the left of an `=`.
    #[default]
    Discard,

    /// In each operator, the fact is its callee.
    Unary(At, UnaryOperator, Fact, Box<Expr>),
    Binary(At, Operator, Fact, Box<Expr>, Box<Expr>),
    CompoundAssign(At, Box<CompoundAssign>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    /// The fact is the result's type.
    Cast(Box<Expr>, Fact),
    /// A value that Rust may coerce to a trait object. The fact has the object's methods if it does.
    Coerce(At, Box<Expr>, Fact),
    Call(At, Box<Expr>, Vec<Expr>),
    MethodCall(At, Fact, Box<Expr>, Vec<Expr>),
    Panic(At, Box<Panic>),
    Print(At, Box<Print>),

    Block(Vec<Statement>, Box<Expr>),
    Labelled(At, Label, Box<Expr>),
    If(At, Vec<Condition>, Box<Expr>, Box<Expr>),
    Match(At, Box<Expr>, Vec<Arm>),
    /// With no conditions it is `loop`.
    While(At, Label, Vec<Condition>, Box<Expr>),
    For(At, Box<ForLoop>),
    Break(At, Label, Box<Expr>),
    Continue(At, Label),
    Return(At, Box<Expr>),
    /// `?`. The fact is a callee that turns a failed operand into the function's result.
    Try(At, Fact, Box<Expr>),

    /// Only in library code. The fact is the result's type.
    Bitcast(Box<Expr>, Fact),
    /// Only in library code. The number is a position in its function's table of primitives.
    Primitive(usize, Vec<Expr>),
}

#[derive(Serialize, Deserialize)]
pub enum Literal {
    /// An integer, wrapped to 64 bits, or a `bool`.
    Bits(u64),
    /// Its bits if it is an `f32`, and if it is an `f64`.
    Float(u32, u64),
}

/// A struct or a variant.
#[derive(Serialize, Deserialize)]
pub struct Construct {
    pub adt: Fact,
    /// As the user wrote it. `None` is `Self`.
    pub name: Option<String>,
    /// In the order of evaluation.
    pub fields: Vec<(String, Expr)>,
    pub base: Option<Expr>,
}

#[derive(Serialize, Deserialize)]
pub struct CompoundAssign {
    pub operator: Operator,
    pub callee: Fact,
    /// Whether both sides are scalars, in which case Rust evaluates the value before the place.
    pub are_scalars: Fact,
    pub to: Expr,
    pub value: Expr,
}

#[derive(Serialize, Deserialize)]
pub struct Panic {
    pub unless: Option<Expr>,
    pub message: Vec<Piece>,
}

/// Part of a panic's message.
#[derive(Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// Source text: a position in its function's table of what `stringify!` gave.
    Quotation(usize),
    /// An operand of `assert_eq!`, which may have any type.
    Operand(Expr),
    Format(Format),
}

#[derive(Serialize, Deserialize)]
pub struct Print {
    pub is_error: bool,
    pub ends_line: bool,
    pub format: Format,
}

/// A format string and its arguments.
#[derive(Serialize, Deserialize)]
pub struct Format {
    /// What makes the text.
    pub text: Fact,
    /// Those that the host does not know.
    pub arguments: Vec<Expr>,
}

#[derive(Serialize, Deserialize)]
pub struct ForLoop {
    pub label: Label,
    /// A callee that takes the items and a function, and calls that on each.
    pub for_each: Fact,
    pub items: Expr,
    pub pattern: Pattern,
    pub body: Expr,
}

#[derive(Serialize, Deserialize)]
pub enum Statement {
    Expr(Expr),
    /// The last part is the block after `else`.
    Let(At, Pattern, Expr, Option<Expr>),
    /// `let` with no value.
    Declare(Pattern),
}

/// One link in a chain of `&&`.
#[derive(Serialize, Deserialize)]
pub enum Condition {
    Holds(Expr),
    Let(At, Pattern, Expr),
}

#[derive(Serialize, Deserialize)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Vec<Condition>,
    pub body: Expr,
}

#[derive(Default, Serialize, Deserialize)]
pub enum Pattern {
    #[default]
    Wild,
    Bind(Box<Binding>),
    Equals(Bound),
    /// The flag says that the end is included.
    Range(Option<Bound>, Option<Bound>, bool),
    /// A variant or a struct that has no fields.
    Unit(Option<String>),
    /// A tuple, a struct or a variant.
    Fields(Option<String>, Vec<(Part<String>, Pattern)>),
    /// An array or a slice. The flag says that it may have more elements.
    Elements(Vec<(Part<String>, Pattern)>, bool),
    Reference(Box<Pattern>),
    Or(Vec<Pattern>),
}

#[derive(Serialize, Deserialize)]
pub struct Binding {
    pub name: Mention,
    pub mode: Mode,
    /// Under a `&` pattern, the number of references in the binding's type.
    pub references: Option<Fact>,
    pub pattern: Pattern,
}

/// What comes before a binding's name: nothing, `mut`, `ref` or `ref mut`.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Default,
    Mutable,
    Reference,
    MutableReference,
}

#[derive(Serialize, Deserialize)]
pub enum Bound {
    /// It has the type of what it is compared with.
    Literal(Literal),
    Constant(Fact),
}

/// A field or an element.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Part<Name = &'static str> {
    /// A tuple's fields are named by their numbers.
    Named(Name),
    FromStart(usize),
    /// The last is 1.
    FromEnd(usize),
    /// The elements that are left after this many at the start and this many at the end.
    Rest(usize, usize),
}

impl Part<String> {
    pub fn borrowed(&self) -> Part<&str> {
        match *self {
            Self::Named(ref name) => Part::Named(name),
            Self::FromStart(position) => Part::FromStart(position),
            Self::FromEnd(position) => Part::FromEnd(position),
            Self::Rest(before, after) => Part::Rest(before, after),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOperator {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl Operator {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}
