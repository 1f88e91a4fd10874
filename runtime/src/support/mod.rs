//! What the macros expand to. It is public only for them, as `lanecast::__private`, and promises nothing.
#![allow(missing_docs)]

mod arguments;
mod callee;
mod derived;
mod entry;
mod format;
pub mod hiding;
mod object;
mod own_wgsl;
pub mod probe;
pub mod read;
mod referent;
mod reflect;
mod scalar;
mod shadow;

pub use crate::Float;
pub use crate::Output;
pub use crate::atomic::Updates;
pub use crate::closure::{Captured, closure};
pub use crate::library::iterate::{
    Accumulate, Adapters, Consumers, IntoIterate, Iterate, ProductInKernel, SumInKernel, custom,
};
pub use crate::library::{extensions, functions};
pub use arguments::*;
pub use callee::*;
pub use derived::*;
pub use entry::*;
pub use format::{format, shown};
pub use lanecast_compiler::front::syntax::{Source, primitives};
pub use lanecast_compiler::front::{Adt, AdtKind, Callee, Derived, Indexing, Layout, Methods, Type, Variant};
pub use lanecast_compiler::ir::Options;
pub use object::*;
pub use referent::{Elements, Referent, slice_type};
pub use reflect::*;
pub use scalar::*;
pub use shadow::*;
/// A value of no size that rustc gives a type.
pub use std::marker::PhantomData as Witness;

/// An expansion imports these by a glob, which makes a user's own macro of the same name an ambiguity.
pub mod std_macros {
    pub use std::prelude::v1::{Clone, Default, Ord, PartialEq, PartialOrd};
    pub use std::{assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne};
    pub use std::{eprint, eprintln, print, println};
    pub use std::{matches, panic, todo, unimplemented, unreachable};
}
