//! What only a GPU can get wrong.

mod drivers;
mod large;
mod launches;
mod limits;
mod rounding;
mod shaders;
mod sharing;

use lanecast::{Device, wgpu};

/// The suite's GPU, unless it is being skipped.
fn gpu() -> Option<Device> {
    crate::harness::devices().iter().find(|device| device.name() == "gpu").cloned()
}

/// That, and the same adapter with no optional feature.
fn gpus() -> impl Iterator<Item = &'static Device> {
    crate::harness::devices().iter().filter(|device| device.adapter().is_some())
}

/// A wgpu device of the test's own, on the suite's adapter, with those of `features` that the adapter has.
fn own_wgpu(features: wgpu::Features, required_limits: wgpu::Limits) -> Option<(wgpu::Device, wgpu::Queue)> {
    static ADAPTER: std::sync::OnceLock<wgpu::Adapter> = std::sync::OnceLock::new();
    let wanted = gpu()?.as_wgpu()?.0.adapter_info();
    let adapter = ADAPTER.get_or_init(|| {
        let flags = wgpu::InstanceFlags::empty();
        let options = wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let adapters = pollster::block_on(wgpu::Instance::new(options).enumerate_adapters(wanted.backend.into()));
        adapters.into_iter().find(|adapter| adapter.get_info().name == wanted.name).unwrap()
    });
    let required_features = features & adapter.features();
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    Some(pollster::block_on(adapter.request_device(&descriptor)).unwrap())
}

/// WebGPU's default limits, but for the storage bindings. wgpu gives a device the greatest of these three.
fn with_bindings(count: u32) -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffers_per_shader_stage: count,
        max_storage_buffers_in_vertex_stage: count,
        max_storage_buffers_in_fragment_stage: count,
        ..Default::default()
    }
}
