//! The `gpu` device: shaders from the compiler, run through wgpu.

mod adapter;
mod bind;
mod commands;
mod kernel;
mod launch;
mod memory;
mod queue;
mod specialised;
mod spirv;
#[cfg(test)]
mod tests;
mod trial;

pub use memory::Block;

use crate::backend::{Adapter, Backend, Executable};
use crate::{Error, pool::Pool, timer::Clock};
use lanecast_compiler::front::{Arithmetic, Audience};
use lanecast_compiler::{ir::Module, wgsl};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::{DeviceType, Features};

const NVIDIA: u32 = 0x10de;

/// Whether a driver that runs on the CPU will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Software {
    Allowed,
    Refused,
}

/// How much of an adapter is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// All that it has.
    Full,
    /// What every adapter has: WebGPU's default limits, and no optional feature.
    Baseline,
}

impl Profile {
    /// The name of the device.
    pub fn name(self) -> &'static str {
        match self {
            Self::Full => "gpu",
            Self::Baseline => "gpu:baseline",
        }
    }

    fn request(self, adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let useful = Features::SHADER_INT64
            | Features::SHADER_I16
            | Features::SHADER_F64
            | Features::SUBGROUP
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | Features::SHADER_FLOAT32_ATOMIC
            | Features::PASSTHROUGH_SHADERS
            | Features::TIMESTAMP_QUERY;
        let (required_features, required_limits) = match self {
            Self::Full => (adapter.features() & useful, adapter.limits()),
            Self::Baseline => (Features::empty(), wgpu::Limits::default()),
        };
        wgpu::DeviceDescriptor { label: Some("lanecast"), required_features, required_limits, ..Default::default() }
    }
}

/// An open adapter. Clones are the same one.
#[derive(Clone)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    features: wgsl::Features,
    /// How many lanes its subgroups have, if it has those and that is always the same.
    subgroup: Option<u32>,
    limits: wgpu::Limits,
    policy: specialised::Policy,
    description: Arc<str>,
    log: Arc<Mutex<queue::Log>>,
    pool: Pool<memory::GpuBlock>,
    clock: Arc<Clock>,
    /// Why the device was lost, once it has been.
    loss: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the best adapter.
    pub fn open(profile: Profile, software: Software) -> Result<Self, Error> {
        let unavailable = |reason: String| Error::Unavailable { device: profile.name(), reason };
        // A user's debug build is no reason to turn on the driver's validation layers.
        let flags = wgpu::InstanceFlags::empty();
        let options = wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let mut adapters =
            pollster::block_on(wgpu::Instance::new(options.with_env()).enumerate_adapters(wgpu::Backends::all()));
        adapters.retain(|adapter| software == Software::Allowed || adapter.get_info().device_type != DeviceType::Cpu);
        adapters.sort_by_key(|adapter| rank(adapter.get_info().device_type));
        let adapter =
            adapters.first().ok_or_else(|| unavailable("no Vulkan, Metal or Direct3D 12 adapter was found".into()))?;

        let policy = specialised::Policy::from_environment().map_err(unavailable)?;
        let request = adapter.request_device(&profile.request(adapter));
        let (device, queue) = pollster::block_on(request).map_err(|error| unavailable(error.to_string()))?;
        let loss = Arc::new(OnceLock::new());
        let noted = Arc::clone(&loss);
        device.set_device_lost_callback(move |_, reason| _ = noted.set(reason));
        let has = |feature| device.features().contains(feature);
        let info = adapter.get_info();
        let ieee_floats = has(Features::PASSTHROUGH_SHADERS) && is_known_to_keep_to_ieee(&info);
        let features = wgsl::Features {
            int16: has(Features::SHADER_I16),
            // NVIDIA's is slower than that of 32 bits, and swaps bytes wrongly.
            int16_arithmetic: info.vendor != NVIDIA,
            int64: has(Features::SHADER_INT64),
            // Rust's meaning of an `f64` is worked out on its bits.
            float64: has(Features::SHADER_F64 | Features::SHADER_INT64),
            atomic64: has(Features::SHADER_INT64_ATOMIC_ALL_OPS | Features::SHADER_INT64),
            atomic_float_add: ieee_floats && has(Features::SHADER_FLOAT32_ATOMIC),
            ieee_floats,
            software: info.device_type == DeviceType::Cpu,
        };
        let wgpu::AdapterInfo { subgroup_min_size, subgroup_max_size, .. } = info;
        let subgroup = (has(Features::SUBGROUP) && subgroup_min_size == subgroup_max_size).then_some(subgroup_min_size);
        let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let log = Arc::new(Mutex::new(queue::Log::new(commands::Runner::new(&device))));
        pollster::block_on(scope.pop()).map_or(Ok(()), |error| Err(unavailable(error.to_string())))?;
        let (limits, description) = (device.limits(), describe(adapter).into());
        let (pool, clock) = Default::default();
        Ok(Self { device, queue, features, subgroup, limits, policy, description, log, pool, clock, loss })
    }

    /// Runs `work`, and turns what wgpu reports meanwhile into an error. Outside this, wgpu would panic. Its error scopes
    /// are each thread's own, so one thread never gets another's error.
    fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        use wgpu::ErrorFilter::*;
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        // Exhausted memory comes first, because it leads to the other kinds.
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match (self.loss.get(), errors.first()) {
            (Some(reason), _) => Err(self.failure(format_args!("the device was lost: {reason}"))),
            (None, Some(error)) => Err(self.failure(error)),
            (None, None) => result,
        }
    }

    /// Makes the calls for what has finished, after waiting if `how` says so.
    fn poll(&self, how: wgpu::PollType) -> Result<(), Error> {
        // wgpu panics here if the device is lost, whatever scopes are open.
        let polled = catch_unwind(AssertUnwindSafe(|| self.device.poll(how)));
        polled.map_err(|_| self.failure("the device was lost"))?.map(drop).map_err(|error| self.failure(error))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Device(format!("{} failed: {cause}", self.description))
    }
}

impl Backend for Gpu {
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error> {
        Ok(Box::new(kernel::Kernel::new(self, module)?))
    }

    fn audience(&self) -> Audience {
        Audience::Gpu(if self.features.ieee_floats { Arithmetic::Fused } else { Arithmetic::Plain })
    }

    fn adapter(&self) -> Option<&dyn Adapter> {
        Some(self)
    }
}

/// A number that no other block or pipeline has had.
fn identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Vulkan lets any driver promise this, and Mesa's has been seen to fold `x * 0.0` regardless. So only a driver on which
/// it has been seen to hold is believed: NVIDIA's own, from version 580 on.
fn is_known_to_keep_to_ieee(info: &wgpu::AdapterInfo) -> bool {
    let version = info.driver_info.split('.').next().and_then(|major| major.parse::<u32>().ok());
    info.backend == wgpu::Backend::Vulkan && info.driver == "NVIDIA" && version >= Some(580)
}

/// Lower is likely to be faster.
fn rank(kind: DeviceType) -> u8 {
    match kind {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu => 2,
        DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    }
}

fn describe(adapter: &wgpu::Adapter) -> String {
    let info = adapter.get_info();
    let software = if info.device_type == DeviceType::Cpu { "the software driver " } else { "" };
    format!("{software}{} on {:?}", info.name, info.backend)
}
