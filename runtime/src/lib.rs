//! Write a kernel once, as an ordinary Rust function. Run it at full SIMD width on every CPU core, or on any GPU.

// The macros call the crate by this name, here too.
extern crate self as lanecast;

#[macro_use]
mod library;

#[doc(hidden)]
#[path = "support/mod.rs"]
pub mod __private;
mod atomic;
mod backend;
mod buffer;
mod cache;
mod check;
mod closure;
mod cpu;
mod device;
mod device_type;
mod error;
mod float;
#[cfg(feature = "gpu")]
mod gpu;
mod grid;
mod memory;
mod parallel_loop;
mod poison;
mod pool;
mod printing;
mod random;
#[cfg(test)]
mod random_ir;
mod slice;
mod special;
mod timer;
mod vector;
mod view;

pub use atomic::{AtomicF32, AtomicF64, Atomics};
pub use buffer::{Buffer, BufferSlice, BufferSliceMut, access};
pub use closure::Closure;
pub use device::Device;
pub use device_type::DeviceType;
pub use error::{Error, Fault};
pub use float::Float;
pub use grid::*;
pub use half::f16;
pub use lanecast_compiler::explain::Explanation;
pub use lanecast_compiler::interpret::{Race, RacingAccess};
pub use lanecast_compiler::{Diagnostic, Location};
pub use lanecast_macros::{closure, device, kernel};
pub use parallel_loop::{Parallel, Space, Stage, parallel};
pub use random::Random;
pub use slice::{Input, Output};
pub use special::{erf, rsqrt};
pub use timer::Timer;
pub use vector::*;
pub use view::{View2, View3};
/// The version of wgpu that [`Device::from_wgpu`] takes.
#[cfg(feature = "gpu")]
pub use wgpu;

/// The parts of what a kernel's `explain` gives.
pub mod explain {
    pub use lanecast_compiler::explain::{Explanation, Kind, Remark, Routine, Zone};
}

/// What a file with kernels needs: `use lanecast::prelude::*;`.
pub mod prelude {
    pub use crate::atomic::{AtomicF32, AtomicF64, AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64};
    pub use crate::atomic::{AtomicUsize, Relaxed};
    pub use crate::grid::*;
    pub use crate::vector::*;
    pub use crate::{Buffer, Device, DeviceType, Float, Random, device, erf, f16, kernel, parallel, rsqrt};
    pub use crate::{View2, View3};
    pub use lanecast_macros::closure;
    // The vectors keep their methods beside a type of the user's that has this name.
    pub use crate::Vector as _;
    // These twins let a kernel call std's functions by their bare names. They are types, so they hide no function.
    #[doc(hidden)]
    pub use crate::library::functions::{
        cmp::{max, min},
        iter::zip,
        mem::{replace, swap, take},
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/cuda.md")]
struct ComingFromCuda;
