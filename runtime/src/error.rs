//! Everything that can go wrong.

use lanecast_compiler::interpret::{Faulted, Iteration, Race};
use lanecast_compiler::{Diagnostic, Location, ir::Module};
use std::fmt;

/// Why a device could not be opened, or a launch or transfer failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kernel panicked. The device is still usable. Host slices that it writes hold valid but unspecified values,
    /// and buffers give this error until they are overwritten.
    #[error(transparent)]
    Fault(Box<Fault>),
    /// Two iterations touched the same bytes, and one wrote them. Only the `check` device looks for this.
    #[error(transparent)]
    Race(Box<Race>),
    /// The kernel cannot be translated exactly.
    #[error(transparent)]
    Refused(Box<Diagnostic>),
    /// No device has this name.
    #[error("there is no device called `{0}`; the names are {names}", names = crate::Device::NAMES.join(", "))]
    UnknownDevice(String),
    /// This machine does not have the device.
    #[error("`{device}` is not available: {reason}")]
    Unavailable {
        /// The name that was asked for.
        device: &'static str,
        /// What is missing.
        reason: String,
    },
    /// Two of a launch's slices have atomics in common.
    #[error("a launch was given the same atomics twice; pass them once, or pass parts that do not overlap")]
    AtomicsOverlap,
    /// The device worked on a copy of some atomics, and meanwhile another thread changed one that it changed too.
    #[error(
        "another thread changed an atomic while this device had a copy of it; only the CPU shares atomics with the host"
    )]
    AtomicsChanged,
    /// A buffer was passed to a launch or a copy on another device.
    #[error("a buffer can be used only on the `Device` that made it, or a clone of that")]
    WrongDevice,
    /// No launch can have this `Grid`.
    #[error("{0}")]
    InvalidGrid(String),
    /// A range is not part of its buffer.
    #[error("the range {start}..{end} is out of bounds for a buffer of {len} elements")]
    OutOfBounds {
        /// The range's first element.
        start: usize,
        /// One past its last.
        end: usize,
        /// The buffer's length.
        len: usize,
    },
    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements over {to}; slice the longer side")]
    LengthMismatch {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },
    /// A cast would leave bytes over.
    #[error("cannot cast {bytes} bytes to whole elements of {size} bytes")]
    CastSize {
        /// The size of the buffer or part.
        bytes: usize,
        /// The size of the new element.
        size: usize,
    },
    /// A cast would leave elements misaligned.
    #[error(
        "cannot cast from byte {offset} of a buffer: it is not aligned to the {align} bytes that the new type needs"
    )]
    CastAlignment {
        /// Where the part starts in its buffer, in bytes.
        offset: usize,
        /// What its address must be a multiple of.
        align: usize,
    },
    /// A buffer cannot be shared with the user's own wgpu code.
    #[error("cannot share the buffer with wgpu: {0}")]
    Unshareable(String),
    /// The device has no room.
    #[error("the device cannot allocate {bytes} bytes")]
    OutOfMemory {
        /// How much was asked for.
        bytes: u128,
    },
    /// The device lacks something that the kernel needs, or its driver failed.
    #[error("{0}")]
    Device(String),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }
}

impl Error {
    pub(crate) fn fault(module: &Module, Faulted { fault, iteration, arguments }: Faulted) -> Self {
        let data = &module.faults[fault];
        let iteration = data.iteration(&iteration, &arguments).iter().map(|&index| index as usize).collect();
        let (message, is_in_grid) = (data.message(&arguments), module.options.block.is_some());
        Self::Fault(Box::new(Fault { message, location: data.location, iteration, is_in_grid }))
    }

    /// A panic on the host, in work that it does for the kernel.
    pub(crate) fn panic(message: String, location: Location) -> Self {
        Self::Fault(Box::new(Fault { message, location, iteration: Vec::new(), is_in_grid: false }))
    }
}

/// A panic in a kernel. If several iterations would panic, it is that of any one of them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Fault {
    /// What the plain call would have panicked with.
    pub message: String,
    /// Where.
    pub location: Location,
    /// The indices of the parallel loop or reduction, one for each dimension. Empty if it was outside any, or while
    /// the results of several iterations were being combined. In a grid kernel, the numbers of the block and of its
    /// thread, each counted with `x` running fastest.
    pub iteration: Vec<usize>,
    is_in_grid: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the kernel panicked at {}", self.location)?;
        if !self.iteration.is_empty() {
            write!(f, ", in {}", Iteration { indices: &self.iteration, is_in_grid: self.is_in_grid })?;
        }
        write!(f, ": {}", self.message)
    }
}
