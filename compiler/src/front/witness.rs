//! What rustc knows and a macro does not: types, constants, and which function each call reaches.

use super::syntax;
use crate::ir::{Options, Scalar};
use std::sync::Arc;

/// One fact about one instance of a function.
#[derive(Clone, Copy)]
pub enum Witness {
    /// A scalar type.
    Scalar(Scalar),
    /// A scalar or a vector type.
    Type(crate::ir::Type),
    /// An array's length, or how many references lead to something that is none.
    Count(usize),
    /// The answer to a question that the syntax asks.
    Holds(bool),
    /// A struct or an enum.
    Adt(&'static Adt),
    /// A function that makes one, such as `Some`.
    Constructor(&'static Adt),
    /// The value of a constant.
    Constant(fn() -> Constant),
    /// What a call or an operator does.
    Callee(Describe),
    /// What a format string makes of its arguments.
    Format(fn() -> Format),
    /// The methods of the trait object that a reference becomes.
    Object(fn() -> Methods),
    /// A function, by its path, that has no sibling of its own although a name that it hides has one.
    Unmarked(&'static str),
}

/// Describes a callee when asked to, so that a recursive function has a finite description.
pub type Describe = fn() -> Callee;

/// An object's methods, by name.
pub type Methods = Vec<(&'static str, Describe)>;

/// What a call or an operator does.
pub enum Callee {
    /// Runs a body.
    Function(Instance),
    /// Gives a constant.
    Constant(fn() -> Constant),
    /// It is an operator on scalars, vectors or references to them.
    Builtin,
    /// Works field by field.
    Derived(Derived),
    /// It is `[]` on a user's type: its `index` or its `index_mut`.
    Index(Indexing),
    /// It is a method of a trait object.
    Dispatched {
        /// Which of its [`Methods`].
        name: &'static str,
        /// Whether it takes `&mut self`.
        is_mutable: bool,
    },
}

/// How a user's type is indexed.
#[derive(Clone, Copy)]
pub struct Indexing {
    /// Its `index`.
    pub shared: Describe,
    /// Its `index_mut`, if that is marked too.
    pub mutable: Option<Describe>,
    /// Whether an element is known to be `Copy`, and so to hold no `&mut`.
    pub is_element_copy: bool,
}

/// What one of std's derives writes. A tuple counts as a struct, and a struct as an enum of one variant.
pub enum Derived {
    /// `eq`, `partial_cmp` or `cmp`, given the same for each field of each variant.
    Compare(Vec<Vec<Describe>>),
    /// `clone`, given the same for each field of each variant.
    Clone(Vec<Vec<Describe>>),
    /// `default`: the type unless it is a tuple, the variant's position, and the `default` of each of its fields.
    Default(Option<&'static Adt>, u32, Vec<Describe>),
}

/// A function with its generic arguments chosen.
pub struct Instance {
    /// What all its instances share.
    pub syntax: &'static syntax::Source,
    /// What the syntax's facts refer to.
    pub witnesses: Vec<Witness>,
    /// The type of the first parameter, which a method call gives its receiver to.
    pub receiver: References,
}

/// The references at the front of a type.
#[derive(Clone, Copy)]
pub struct References {
    /// How many there are.
    pub count: usize,
    /// Whether the outermost is `&mut`.
    pub is_mutable: bool,
}

/// The names in a struct or an enum.
#[derive(Debug, PartialEq, Eq)]
pub struct Adt {
    /// Which it is.
    pub kind: AdtKind,
    /// A struct has one.
    pub variants: &'static [Variant],
}

/// The kinds of [`Adt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdtKind {
    /// Any struct but a vector.
    Struct,
    /// Any enum.
    Enum,
    /// A struct whose fields are the lanes of an IR vector.
    Vector,
}

/// A struct, or one variant of an enum.
#[derive(Debug, PartialEq, Eq)]
pub struct Variant {
    /// As it was declared.
    pub name: &'static str,
    /// In the order of declaration.
    pub fields: &'static [&'static str],
    /// What `as u64` gives, if the enum can be cast.
    pub discriminant: Option<u64>,
}

/// The type of something that crosses between the host and a kernel by value.
///
/// It crosses as *words*: each scalar's bits in a `u64`, in order. An enum is the position of its variant, and then
/// that variant's words, padded to the size of the largest.
pub enum Type {
    /// One word.
    Scalar(Scalar),
    /// Its fields.
    Tuple(Vec<Type>),
    /// This many elements.
    Array(Box<Type>, usize),
    /// The fields of each variant.
    Adt(&'static Adt, Vec<Vec<Type>>),
    /// A shared reference, which crosses as what it refers to.
    Reference(Box<Type>),
    /// A reference to the launch's next slice. Its word is the length.
    Slice {
        /// What it holds.
        element: Arc<Layout>,
        /// Whether it is `&mut`.
        writable: bool,
    },
    /// A closure's captures, and a function that takes them before the closure's own parameters.
    Closure(Box<Type>, Describe),
}

/// A format string, with the types of the values that a kernel gives it.
pub struct Format {
    /// Nested pairs: `(first, (second, ()))`.
    pub arguments: Type,
    /// Takes their words.
    pub text: crate::ir::Render,
}

/// A value that the host has computed.
pub struct Constant {
    /// What its words mean.
    pub ty: Type,
    /// See [`Type`].
    pub words: Vec<u64>,
}

/// How a slice's element lies in memory.
#[derive(Debug, PartialEq, Eq)]
pub enum Layout {
    /// A scalar.
    Scalar(Scalar),
    /// This many elements, side by side.
    Array(Arc<Layout>, usize),
    /// A struct or a vector.
    Struct {
        /// Its names.
        adt: &'static Adt,
        /// Its size, with any padding.
        bytes: usize,
        /// The offset and layout of each field.
        fields: Vec<(usize, Arc<Layout>)>,
    },
}

impl Layout {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes() as usize,
            Self::Array(element, len) => element.bytes() * len,
            Self::Struct { bytes, .. } => *bytes,
        }
    }
}

/// An entry point, with the types that a launch passes and gets back.
pub struct Kernel {
    /// Its body.
    pub function: Describe,
    /// Each one's name and type.
    pub parameters: Vec<(&'static str, Type)>,
    /// What it returns.
    pub result: Type,
    /// What the user has allowed.
    pub options: Options,
}

/// The library functions that the compiler calls of its own accord.
pub struct Routines {
    /// `a % b`, for `f32`.
    pub remainder_f32: Describe,
    /// `a % b`, for `f64`.
    pub remainder_f64: Describe,
}
