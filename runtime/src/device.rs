//! Opening devices, and the kernels that each has compiled.

use crate::backend::{Backend, Executable};
#[cfg(feature = "gpu")]
use crate::gpu::{Gpu, Software};
use crate::{Error, cache::Cache, check::Check, cpu::Cpu, slice::Slice};
use lanecast_compiler::{Diagnostic, ir::BlockShape, ir::Module};
use std::{fmt, sync::Arc, sync::OnceLock};

/// Somewhere to launch kernels. It keeps what it has compiled. Clones are cheap, and are the same device.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    name: &'static str,
    kernels: Cache<KernelKey, Result<Box<dyn Executable>, Error>>,
    /// The first shapes of block that each grid kernel has had.
    shapes: Cache<usize, [OnceLock<[u32; 3]>; FIXED_SHAPES]>,
    backend: Box<dyn Backend>,
}

/// Two launches with equal keys are of the same module.
pub(crate) type KernelKey = (usize, Option<BlockShape>);

/// How many shapes of block a grid kernel is compiled for. Any more share one variant, which is slower.
const FIXED_SHAPES: usize = 16;

impl Device {
    /// The names that [`Device::open`] knows.
    pub const NAMES: &[&str] = &["cpu", "cpu:avx512", "cpu:avx2", "cpu:cranelift", "gpu", "check"];

    /// The CPU, at its full SIMD width.
    pub fn cpu() -> Result<Self, Error> {
        Self::open("cpu")
    }

    /// The best GPU adapter, even if that is a software one.
    pub fn gpu() -> Result<Self, Error> {
        Self::open("gpu")
    }

    /// The device that `LANECAST_DEVICE` names if that is set, else a real GPU if there is one, else the CPU.
    pub fn auto() -> Result<Self, Error> {
        match std::env::var_os("LANECAST_DEVICE").filter(|name| !name.is_empty()) {
            Some(name) => Self::open(&name.to_string_lossy()),
            None => {
                #[cfg(feature = "gpu")]
                if let Ok(gpu) = Gpu::open(Software::Refused) {
                    return Ok(Self::new("gpu", gpu));
                }
                Self::cpu()
            }
        }
    }

    /// The device with one of the [`NAMES`](Device::NAMES).
    pub fn open(name: &str) -> Result<Self, Error> {
        match Self::NAMES.iter().find(|&&known| known == name) {
            #[cfg(feature = "gpu")]
            Some(&"gpu") => Ok(Self::new("gpu", Gpu::open(Software::Allowed)?)),
            #[cfg(not(feature = "gpu"))]
            Some(&device @ "gpu") => {
                Err(Error::Unavailable { device, reason: "lanecast was built without its `gpu` feature".into() })
            }
            Some(&"check") => Ok(Self::new("check", Check)),
            Some(&"cpu") => {
                let [fastest, others @ ..] = Cpu::NAMES;
                others.into_iter().fold(Self::open(fastest), |best, name| best.or_else(|_| Self::open(name)))
            }
            Some(name) => Ok(Self::new(name, Cpu::open(name)?)),
            None => Err(Error::UnknownDevice(name.into())),
        }
    }

    /// The name that opens a device like this one. For the CPU it says which instructions are used, as in `cpu:avx2`.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// For a GPU, its model and graphics API, and whether it is only a software driver.
    pub fn adapter(&self) -> Option<&str> {
        self.backend().adapter().map(|adapter| adapter.description())
    }

    /// For a GPU, the WGSL of each loop that has been compiled so far, oldest first.
    pub fn shaders(&self) -> Vec<String> {
        self.backend().adapter().map_or(Vec::new(), |adapter| adapter.shaders())
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    fn new(name: &'static str, backend: impl Backend + 'static) -> Self {
        Self(Arc::new(Shared { name, kernels: Cache::default(), shapes: Cache::default(), backend: Box::new(backend) }))
    }

    /// The variant of `kernel` that runs blocks of `threads`.
    pub(crate) fn block_shape(&self, kernel: usize, threads: [u32; 3]) -> BlockShape {
        let shapes = self.0.shapes.get_or_init(kernel, Default::default);
        let has_own = shapes.iter().any(|shape| *shape.get_or_init(|| threads) == threads);
        if has_own { BlockShape::Fixed(threads) } else { BlockShape::Any }
    }

    /// Launches the kernel that `describe` gives, compiling it the first time that `key` is seen.
    pub(crate) fn launch(
        &self,
        key: KernelKey,
        describe: impl FnOnce() -> Result<Module, Diagnostic>,
        scalars: &[u64],
        slices: &mut [Slice],
        results: &mut [u64],
    ) -> Result<(), Error> {
        if slices.iter().filter_map(|slice| slice.owner).any(|owner| !Arc::ptr_eq(&owner.0, &self.0)) {
            return Err(Error::WrongDevice);
        }
        match self.0.kernels.get_or_init(key, || self.0.backend.compile(describe()?)) {
            Ok(kernel) => kernel.run(scalars, slices, results),
            Err(error) => Err(error.clone()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
