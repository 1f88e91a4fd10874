//! What the macros expand to. It is public only for them, as `lanecast::__private`, and promises nothing.
#![allow(missing_docs)]

mod arguments;
mod callee;
pub mod hiding;
pub mod read;
mod reflect;
mod scalar;
mod shadow;

pub use crate::Float;
pub use crate::library::iterate::{Accumulate, Adapters, Consumers, Custom, IntoIterate, Iterate};
pub use crate::library::{extensions, functions};
pub use arguments::{Arguments, kernel, parameter};
pub use callee::*;
pub use lanecast_compiler::front::{Adt, AdtKind, Callee, Layout, Type, Variant, syntax};
pub use lanecast_compiler::ir::Options;
pub use reflect::*;
pub use scalar::*;
pub use shadow::*;
/// A value of no size that rustc gives a type.
pub use std::marker::PhantomData as Witness;
