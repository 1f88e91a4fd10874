//! The devices that tests run on.

use lanecast::{Device, Error};
use std::{io::Write, sync::LazyLock};

const DEVICES: &str = "check,cpu:cranelift,cpu:avx2,cpu:avx512,gpu,gpu:baseline";

pub fn devices() -> &'static [Device] {
    static OPENED: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let names = std::env::var("LANECAST_TEST_DEVICES").unwrap_or(DEVICES.into());
        names.split(',').filter_map(open).collect()
    });
    &OPENED
}

#[allow(dead_code, reason = "several programs share this file")]
pub fn cpus() -> impl Iterator<Item = &'static Device> {
    devices().iter().filter(|device| device.name().starts_with("cpu"))
}

fn open(name: &str) -> Option<Device> {
    let is_required = match name {
        "gpu" | "gpu:baseline" => std::env::var("LANECAST_REQUIRE_GPU").is_ok_and(|value| value == "1"),
        _ => !name.starts_with("cpu:avx"),
    };
    match Device::open(name) {
        Ok(device) => Some(device),
        Err(error @ Error::Unavailable { .. }) if !is_required => {
            // The test harness hides what `eprintln!` writes, but not this.
            writeln!(std::io::stderr(), "SKIPPED every test on `{name}`: {error}").expect("stderr is open");
            None
        }
        Err(error) => panic!("cannot test on `{name}`: {error}"),
    }
}
