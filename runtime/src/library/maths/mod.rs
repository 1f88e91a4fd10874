//! The transcendental functions, each within 3.5 ULP whether or not a device fuses its multiply-adds.
//!
//! Each is written once for both widths. Its usual path has no branch or table, so it vectorises as it stands, and
//! rare ranges are mended in a cold branch. Whole numbers come from `round_ties_even` and exact products from masking
//! bits, since under `fast_math` a driver may fold away the usual tricks.

mod arc;
mod circular;
pub mod coefficients;
mod exponential;
mod hyperbolic;
mod logarithm;
mod power;
mod root;
pub mod tools;
