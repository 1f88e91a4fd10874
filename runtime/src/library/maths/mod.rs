//! The transcendental functions, each within 3.5 ULP whether or not a device fuses its multiply-adds.
//!
//! Each is written once for both widths. Its usual path has no branch or load, so it vectorises as it stands, and rare
//! ranges are mended in a cold branch. Under `fast_math` a driver may fold away the usual tricks for whole numbers and
//! exact products, so they are used only where the device `fuses`. A GPU may flush subnormals, so no normal result of
//! normal arguments may depend on one.

mod arc;
mod circular;
pub mod coefficients;
mod exponential;
mod hyperbolic;
mod logarithm;
mod power;
mod root;
mod tabled;
pub mod tools;
