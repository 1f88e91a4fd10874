//! Short vectors, with CUDA's names and layouts, all from one definition.
//!
//! A type has only its fields, its constructors and the plain call's operators. Every other method is written once, in
//! a trait, over the few functions of [`lanes`]. In a kernel, lane-wise work is an IR operation on the whole vector.

mod lane;
mod lanes;
mod methods;
mod types;

pub use lane::LaneOf;
pub use methods::{BoolVector, FloatVector, IntegerVector, NumberVector, SignedVector, Vector};
pub use types::*;
