//! Write a kernel once, as an ordinary Rust function. Run it at full SIMD width on every CPU core, or on any GPU.

mod backend;
mod buffer;
mod cache;
mod check;
mod cpu;
mod device;
mod device_type;
mod error;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(test)]
mod random_ir;
mod slice;

pub use buffer::Buffer;
pub use device::Device;
pub use device_type::DeviceType;
pub use error::{Error, Fault};
pub use lanecast_compiler::{Diagnostic, Location};
pub use slice::{Input, Output};
