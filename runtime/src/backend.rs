//! What each kind of device provides.

use crate::{Error, slice::Slice};
use lanecast_compiler::ir::Module;

/// One kind of device.
pub trait Backend: Send + Sync {
    /// Compiles a kernel.
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error>;
}

/// A compiled kernel.
pub trait Executable: Send + Sync {
    /// Launches it. The arguments are those of the module's entry, and every buffer is this device's.
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error>;
}
