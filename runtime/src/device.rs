//! Opening devices, and the kernels that each has compiled.

use crate::backend::{Backend, Executable};
#[cfg(feature = "gpu")]
use crate::gpu::{Gpu, Profile, Software};
use crate::poison::{self, Role};
use crate::printing::Printer;
use crate::{Error, cache::Cache, check::Check, cpu::Cpu, memory::HostBlock, pool::Pool, slice::Slice, timer::Clock};
use lanecast_compiler::{Diagnostic, ir::BlockShape, ir::Module};
use std::{any::TypeId, fmt, sync::Arc, sync::OnceLock};

/// Somewhere to launch kernels. It keeps what it has compiled. Clones are cheap, and are the same device.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    name: &'static str,
    kernels: Cache<TypeId, Slot>,
    grid_kernels: Cache<TypeId, GridKernel>,
    backend: Box<dyn Backend>,
    /// These two serve a device that has no adapter.
    host_pool: Pool<HostBlock>,
    host_clock: Clock,
}

pub(crate) struct Compiled {
    pub executable: Box<dyn Executable>,
    /// The positions of the slices that it stores to and never reads.
    store_only: Vec<usize>,
    printer: Option<Printer>,
}

type Slot = OnceLock<Result<Compiled, Error>>;

#[derive(Default)]
struct GridKernel {
    /// For the first shapes of block that it has had.
    fixed: [(OnceLock<[u32; 3]>, Slot); FIXED_SHAPES],
    any: Slot,
}

/// Which kernel it is, and for a grid kernel the threads of a block.
pub(crate) type KernelKey = (TypeId, Option<[u32; 3]>);

/// What translates a kernel, for blocks of some shape if it is a grid kernel.
pub(crate) trait Describe: FnOnce(Option<BlockShape>) -> Result<Module, Diagnostic> {}

impl<F: FnOnce(Option<BlockShape>) -> Result<Module, Diagnostic>> Describe for F {}

/// How many shapes of block a grid kernel is compiled for. Any more share one variant, which is slower.
const FIXED_SHAPES: usize = 16;

impl Device {
    /// The names that [`Device::open`] knows.
    pub const NAMES: &[&str] = &["cpu", "cpu:avx512", "cpu:avx2", "cpu:cranelift", "gpu", "gpu:baseline", "check"];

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
                if let Ok(gpu) = Gpu::open(Profile::Full, Software::Refused) {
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
            Some(name @ &"gpu") => Ok(Self::new(name, Gpu::open(Profile::Full, Software::Allowed)?)),
            #[cfg(feature = "gpu")]
            Some(name @ &"gpu:baseline") => Ok(Self::new(name, Gpu::open(Profile::Baseline, Software::Allowed)?)),
            #[cfg(not(feature = "gpu"))]
            Some(&device @ ("gpu" | "gpu:baseline")) => {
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

    /// Keeps each launch on the CPU to `count` threads, of which the caller's is one and the others are its rayon pool's.
    ///
    /// With 1, a launch never touches rayon. With 0, as at first, it may use as many threads as that pool has.
    pub fn set_threads(&self, count: usize) {
        self.backend().limit_threads(if count == 0 { usize::MAX } else { count });
    }

    /// Waits for every queued launch. If one has failed, and nothing has given its error yet, this does.
    pub fn sync(&self) -> Result<(), Error> {
        self.backend().adapter().map_or(Ok(()), |adapter| adapter.sync())
    }

    /// Starts the queued launches, so that they run while the host does something else. It does not wait for them.
    pub fn flush(&self) -> Result<(), Error> {
        self.backend().adapter().map_or(Ok(()), |adapter| adapter.flush())
    }

    pub(crate) fn host_pool(&self) -> &Pool<HostBlock> {
        &self.0.host_pool
    }

    pub(crate) fn clock(&self) -> &Clock {
        self.backend().adapter().map_or(&self.0.host_clock, |adapter| adapter.clock())
    }

    #[inline]
    pub(crate) fn require_same(&self, other: &Self) -> Result<(), Error> {
        if Arc::ptr_eq(&self.0, &other.0) { Ok(()) } else { Err(Error::WrongDevice) }
    }

    #[inline]
    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn new(name: &'static str, backend: impl Backend + 'static) -> Self {
        let (kernels, grid_kernels, host_pool, host_clock) = Default::default();
        Self(Arc::new(Shared { name, kernels, grid_kernels, backend: Box::new(backend), host_pool, host_clock }))
    }

    /// The kernel that `describe` gives for a shape of block, which is compiled the first time that it is needed.
    #[inline(always)]
    pub(crate) fn compiled(&self, (kernel, threads): KernelKey, describe: impl Describe) -> Result<&Compiled, Error> {
        let (block, slot) = match threads {
            None => (None, self.0.kernels.get_or_init(kernel, OnceLock::new)),
            Some(threads) => {
                let GridKernel { fixed, any } = self.0.grid_kernels.get_or_init(kernel, GridKernel::default);
                let own = fixed.iter().find(|(shape, _)| *shape.get_or_init(|| threads) == threads);
                own.map_or((Some(BlockShape::Any), any), |(_, slot)| (Some(BlockShape::Fixed(threads)), slot))
            }
        };
        match slot.get_or_init(move || self.compile(describe(block)?)) {
            Ok(compiled) => Ok(compiled),
            Err(error) => Err(error.clone()),
        }
    }

    fn compile(&self, module: Module) -> Result<Compiled, Error> {
        let (store_only, printer) = (module.store_only_slices(), Printer::of(&module));
        Ok(Compiled { store_only, printer, executable: self.0.backend.compile(module)? })
    }

    /// Launches what [`Device::compiled`] gives.
    #[inline]
    pub(crate) fn launch(
        &self,
        key: KernelKey,
        describe: impl Describe,
        scalars: &[u64],
        slices: &mut [Slice],
        results: &mut [u64],
    ) -> Result<(), Error> {
        slices.iter().filter_map(|slice| slice.owner).try_for_each(|owner| self.require_same(&owner.region.device))?;
        let Compiled { executable, store_only, printer } = self.compiled(key, describe)?;
        for &position in store_only {
            if let Some(owner) = slices[position].owner.as_mut().filter(|owner| owner.role == Role::Update) {
                owner.role = Role::Store;
            }
        }
        let mut run = |slices: &mut [Slice]| match self.backend().adapter() {
            Some(_) => executable.run(scalars, slices, results),
            None => poison::launch_now(slices, |slices| {
                self.0
                    .host_clock
                    .time_without(|| executable.time_compiling(), || executable.run(scalars, slices, results))
            }),
        };
        match printer {
            Some(printer) => printer.around(self, slices, run),
            None => run(slices),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
