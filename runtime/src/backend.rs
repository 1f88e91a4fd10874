//! What each kind of device provides.

use crate::{Error, Explanation, memory::Memory, slice::Slice, timer::Clock};
use lanecast_compiler::{front::Audience, ir::Module};
use std::time::Duration;

/// One kind of device.
pub trait Backend: Send + Sync {
    /// Compiles a kernel.
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error>;

    /// What the front end should know of it.
    fn audience(&self) -> Audience;

    /// Whether it updates the host's atomics where they are, so that other threads may use them meanwhile.
    fn shares_host_atomics(&self) -> bool {
        false
    }

    /// Keeps its launches to this many of the host's threads.
    fn limit_threads(&self, _limit: usize) {}

    /// `None` for a device that works in the host's memory.
    fn adapter(&self) -> Option<&dyn Adapter> {
        None
    }
}

/// A compiled kernel.
pub trait Executable: Send + Sync {
    /// Launches it. The arguments are those of the module's entry, and every buffer is this device's.
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error>;

    /// Compiles every part that it has left until it is needed.
    fn finish_compiling(&self) -> Result<(), Error> {
        Ok(())
    }

    /// What it consists of.
    fn explain(&self) -> Result<Explanation, Error>;

    /// How long its launches have spent on compiling the parts that it left until they were needed.
    fn time_compiling(&self) -> Duration {
        Duration::ZERO
    }
}

/// Hardware with memory and a queue of its own. It and its kernels keep to the rules of [`crate::poison`] themselves.
pub trait Adapter {
    /// What it is, for a person to read.
    fn description(&self) -> &str;

    /// The time that it has spent on kernels.
    fn clock(&self) -> &Clock;

    /// What it is made of.
    #[cfg(feature = "gpu")]
    fn gpu(&self) -> &crate::gpu::Gpu;

    /// A larger slice takes a slower shader.
    fn binding_bytes(&self) -> usize;

    /// At least this many bytes, with any contents.
    fn allocate(&self, bytes: usize) -> Result<Memory, Error>;

    /// Gives a whole new buffer the contents of a host slice, or else zeros.
    fn initialise(&self, contents: Option<&Slice>, to: &Slice) -> Result<(), Error>;

    /// Copies a host slice to a buffer that is as long.
    fn write(&self, from: &Slice, to: &Slice) -> Result<(), Error>;

    /// Copies a buffer to a host slice that is as long.
    fn read(&self, from: &Slice, to: &mut Slice) -> Result<(), Error>;

    /// Starts what is queued.
    fn flush(&self) -> Result<(), Error>;

    /// Waits for what is queued, and leaves its faults to be found later.
    fn settle(&self) -> Result<(), Error>;

    /// As [`crate::Device::sync`].
    fn sync(&self) -> Result<(), Error>;
}
