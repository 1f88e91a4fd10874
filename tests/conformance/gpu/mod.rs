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
