//! Lanecast's compiler: data in, text or machine code out. It does no I/O and runs nothing native.
//!
//! This crate is a private part of [`lanecast`](https://docs.rs/lanecast), and promises no stable interface.

#![forbid(unsafe_code)]

mod diagnostic;
pub mod interpret;
pub mod ir;
mod passes;
mod plan;
pub mod wgsl;

pub use diagnostic::{Diagnostic, Location};
pub use plan::{Plan, SerialCode};
