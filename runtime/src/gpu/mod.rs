//! The `gpu` device: shaders from the compiler, run through wgpu.

mod adapter;
mod bind;
mod block;
mod commands;
mod kernel;
mod launch;
mod memory;
mod pages;
#[cfg(all(feature = "__portability", debug_assertions))]
mod portability;
mod queue;
mod resources;
mod sharing;
mod sizes;
mod specialised;
mod spirv;
#[cfg(test)]
mod tests;
mod trial;

pub use block::Block;

use crate::backend::{Adapter, Backend, Executable};
use crate::{Error, pool::Pool, timer::Clock};
use lanecast_compiler::front::{Arithmetic, Audience};
use lanecast_compiler::{ir::Module, wgsl};
use sizes::Sizes;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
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
    sizes: Sizes,
    policy: specialised::Policy,
    description: Arc<str>,
    log: Arc<Mutex<queue::Log>>,
    pool: Pool<block::GpuBlock>,
    /// Whether a cached bind group may hold a shared buffer that is no longer used here.
    are_groups_stale: Arc<AtomicBool>,
    clock: Arc<Clock>,
    /// Why the device was lost, if wgpu has said. It tells only the one who opened the device.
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

        let request = adapter.request_device(&profile.request(adapter));
        let (device, queue) = pollster::block_on(request).map_err(|error| unavailable(error.to_string()))?;
        let gpu = Self::new(device, queue).map_err(unavailable)?;
        let loss = Arc::clone(&gpu.loss);
        gpu.device.set_device_lost_callback(move |_, reason| _ = loss.set(reason));
        Ok(gpu)
    }

    /// Works with whatever features and limits `device` has, or says why it cannot.
    fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, String> {
        // wgpu panics here if the device's own queue has been dropped.
        if catch_unwind(AssertUnwindSafe(|| device.queue())).ok().as_ref() != Some(&queue) {
            return Err("the queue is another wgpu device's".into());
        }
        let (policy, limits) = (specialised::Policy::from_environment()?, device.limits());
        let sizes = Sizes::new(&limits)?;
        let has = |feature| device.features().contains(feature);
        let info = device.adapter_info();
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
            loop_threads: sizes::loop_threads(&limits),
            bindings: sizes::bindings(&limits),
            page_bytes: sizes.page as u32,
        };
        let wgpu::AdapterInfo { subgroup_min_size, subgroup_max_size, .. } = info;
        let subgroup = (has(Features::SUBGROUP) && subgroup_min_size == subgroup_max_size).then_some(subgroup_min_size);
        let (runner, error) = capture(&device, || commands::Runner::new(&device, &sizes));
        match error {
            _ if is_lost(&device) => return Err("the device was lost".into()),
            Some(error) => return Err(error.to_string()),
            None => {}
        }
        let (log, description) = (Arc::new(Mutex::new(queue::Log::new(runner))), describe(&info).into());
        let (pool, are_groups_stale, clock, loss) = Default::default();
        Ok(Self {
            device,
            queue,
            features,
            subgroup,
            limits,
            sizes,
            policy,
            description,
            log,
            pool,
            are_groups_stale,
            clock,
            loss,
        })
    }

    /// Runs `work`, and turns what wgpu reports meanwhile into an error. Outside this, wgpu would panic.
    fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let (result, error) = capture(&self.device, work);
        let result = error.map_or(result, |error| Err(self.failure(error)));
        match self.loss.get() {
            Some(reason) if !reason.is_empty() => Err(self.failure(format_args!("the device was lost: {reason}"))),
            _ if result.is_err() && is_lost(&self.device) => Err(self.failure("the device was lost")),
            _ => result,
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

/// Runs `work`, and gives what wgpu reports meanwhile. Its error scopes are each thread's own, so one thread never gets
/// another's error.
fn capture<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
    use wgpu::ErrorFilter::*;
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let result = work();
    // Exhausted memory comes first, because it leads to the other kinds.
    let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
    (result, errors.into_iter().next())
}

/// wgpu reports a loss only to one callback, which may be the user's. But only a lost device refuses at once to map a
/// new buffer, and gives no error. No result can be read without mapping one, so a loss never goes unnoticed.
fn is_lost(device: &wgpu::Device) -> bool {
    let (is_refused, error) = capture(device, || {
        let (size, usage) = (wgpu::MAP_ALIGNMENT, wgpu::BufferUsages::MAP_READ);
        let buffer =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let (sender, answer) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        matches!(answer.try_recv(), Ok(Err(_)))
    });
    is_refused && error.is_none()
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

fn describe(info: &wgpu::AdapterInfo) -> String {
    let software = if info.device_type == DeviceType::Cpu { "the software driver " } else { "" };
    format!("{software}{} on {:?}", info.name, info.backend)
}
