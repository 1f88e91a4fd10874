//! Write a kernel once, as an ordinary Rust function. Run it at full SIMD width on every CPU core, or on any GPU.

// The macros call the crate by this name, here too.
extern crate self as lanecast;

#[doc(hidden)]
#[path = "support/mod.rs"]
pub mod __private;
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
mod library;
mod parallel_loop;
#[cfg(test)]
mod random_ir;
mod slice;
mod vector;

pub use buffer::Buffer;
pub use device::Device;
pub use device_type::DeviceType;
pub use error::{Error, Fault};
pub use lanecast_compiler::{Diagnostic, Location};
pub use lanecast_macros::{device, kernel};
pub use parallel_loop::{Parallel, Space, Stage, parallel};
pub use slice::{Input, Output};
pub use vector::{float4, short4, uchar4};

/// What a file with kernels needs: `use lanecast::prelude::*;`.
pub mod prelude {
    pub use crate::{Buffer, Device, DeviceType, device, float4, kernel, parallel, short4, uchar4};
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
