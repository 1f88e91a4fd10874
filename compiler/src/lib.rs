//! Lanecast's compiler: data in, text or machine code out. It does no I/O and runs nothing native.
//!
//! This crate is a private part of [`lanecast`](https://docs.rs/lanecast), and promises no stable interface.

#![forbid(unsafe_code)]

pub mod cranelift;
mod diagnostic;
pub mod explain;
pub mod front;
pub mod interpret;
pub mod ir;
pub mod lanes;
mod passes;
mod plan;
pub mod wgsl;
pub mod x86;

pub use diagnostic::{Diagnostic, Location};
pub use plan::{Plan, SerialCode};
