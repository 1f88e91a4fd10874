//! What each kind of device provides.

use crate::{Error, slice::Slice};
use lanecast_compiler::{front::Audience, ir::Module};
use std::any::Any;

/// One kind of device.
pub trait Backend: Send + Sync {
    /// Compiles a kernel.
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error>;

    /// What the front end should know of it.
    fn audience(&self) -> Audience {
        if self.adapter().is_some() { Audience::Gpu } else { Audience::Cpu }
    }

    /// Whether it updates the host's atomics where they are, so that other threads may use them meanwhile.
    fn shares_host_atomics(&self) -> bool {
        false
    }

    /// `None` for a device that works in the host's memory.
    fn adapter(&self) -> Option<&dyn Adapter> {
        None
    }
}

/// A compiled kernel.
pub trait Executable: Send + Sync {
    /// Launches it. The arguments are those of the module's entry, and every buffer is this device's.
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error>;
}

/// Hardware with memory of its own.
pub trait Adapter {
    /// What it is, for a person to read.
    fn description(&self) -> &str;

    /// The source of each shader that it has compiled, oldest first.
    fn shaders(&self) -> Vec<String>;

    /// Copies a slice from the host.
    fn upload(&self, slice: &Slice) -> Result<Box<dyn Allocation>, Error>;

    /// Makes this many zero bytes.
    fn zeros(&self, bytes: u128) -> Result<Box<dyn Allocation>, Error>;
}

/// Bytes in an [`Adapter`]'s memory.
pub trait Allocation: Any + Send + Sync {
    /// Fills a slice on the host, which is as long as they are.
    fn download(&self, slice: &mut Slice) -> Result<(), Error>;
}
