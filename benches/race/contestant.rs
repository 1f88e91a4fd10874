//! Who takes part in a race.

use crate::peers::{self, Build, Peer};
use crate::race::{Entry, Function};
use anyhow::{Result, ensure};
use lanecast::Device;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Team {
    Rustc,
    Ispc,
    Halide,
    Lanecast,
}

impl fmt::Display for Team {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Rustc => "rustc",
            Self::Ispc => "ISPC",
            Self::Halide => "Halide",
            Self::Lanecast => "Lanecast",
        })
    }
}

/// What a contestant is held to. Each has all of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum InstructionSet {
    /// Vectors of 128 bits.
    Narrow,
    Avx2,
    Native,
}

/// One build of one kernel, or one device.
#[derive(Clone)]
pub struct Contestant {
    pub name: String,
    pub team: Team,
    pub instruction_set: InstructionSet,
    pub entry: Entry,
}

/// All who are installed.
pub struct Field {
    /// The best first.
    pub devices: Vec<Device>,
    peers: Vec<Peer>,
}

impl Field {
    /// Builds whichever peers have changed, and says who is missing.
    pub fn assemble() -> Result<Self> {
        let peers = [Some(peers::rustc::build()?), peers::ispc::build()?, peers::halide::build()?];
        Ok(Self { devices: crate::common::cpu_devices(), peers: peers.into_iter().flatten().collect() })
    }

    pub fn versions(&self) -> String {
        self.peers.iter().map(|peer| &*peer.version).collect::<Vec<_>>().join(", ")
    }

    pub fn contestants(&self, kernel: &str) -> Result<Vec<Contestant>> {
        let mut contestants: Vec<_> = self.devices.iter().map(on_slices).collect();
        let (name, entry) = (format!("{}:buffers", contestants[0].name), Entry::Buffers(self.devices[0].clone()));
        contestants.push(Contestant { name, entry, ..contestants[0] });
        for build in self.peers.iter().flat_map(|peer| &peer.builds) {
            let first = built(build, kernel, "");
            // Halide has only the image kernels.
            ensure!(first.is_some() || build.team == Team::Halide, "{} has no function named {kernel}", build.team);
            contestants.extend(first.into_iter().chain(built(build, kernel, "_2")));
        }
        Ok(contestants)
    }
}

fn on_slices(device: &Device) -> Contestant {
    let instruction_set = match device.name() {
        "cpu:cranelift" => InstructionSet::Narrow,
        "cpu:avx2" => InstructionSet::Avx2,
        _ => InstructionSet::Native,
    };
    Contestant {
        name: device.name().into(),
        team: Team::Lanecast,
        instruction_set,
        entry: Entry::Slices(device.clone()),
    }
}

fn built(build: &Build, kernel: &str, suffix: &str) -> Option<Contestant> {
    let function = build.function(&format!("{kernel}{suffix}"))?;
    let entry = if build.team == Team::Rustc {
        // SAFETY: `plain.rs` exports functions of this type, each of which gives a kernel's address.
        let address = unsafe { std::mem::transmute::<*const (), extern "C" fn() -> *const ()>(function.0) };
        Entry::Rust(Function(address()))
    } else {
        Entry::C(function)
    };
    let name = format!("{}:{}{suffix}", build.team, build.target).to_lowercase();
    Some(Contestant { name, team: build.team, instruction_set: build.instruction_set, entry })
}
