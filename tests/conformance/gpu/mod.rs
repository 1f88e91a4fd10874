//! What only a GPU can get wrong.

mod drivers;
mod large;
mod launches;
mod rounding;
mod shaders;

use lanecast::Device;

/// The suite's GPU, unless it is being skipped.
fn gpu() -> Option<Device> {
    crate::harness::devices().iter().find(|device| device.name() == "gpu").cloned()
}

/// That, and the same adapter with no optional feature.
fn gpus() -> impl Iterator<Item = &'static Device> {
    crate::harness::devices().iter().filter(|device| device.adapter().is_some())
}
