//! Compiling the plain functions for this very processor, and for any with AVX2.
//!
//! Cargo would rebuild every dependency for another `target-cpu`, so this calls rustc itself, with the `lanecast` that
//! Cargo built. What a plain function uses of that is generic or inline, and so is compiled for the same processor.

use super::{Build, Peer, in_project, matching, output, sources};
use crate::contestant::{InstructionSet, Team};
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::{env, process::Command};

/// All that a plain function's code comes from. The compiler is no part of it.
const SOURCES: &[&str] = &[
    "benches/race/plain.rs",
    "benches/race/kernels/*.rs",
    "examples/*/kernel.rs",
    "runtime/src/parallel_loop/*.rs",
    "runtime/src/vector/*.rs",
];

const OPTIONS: &[&str] = &["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Ccodegen-units=1", "-Awarnings"];

pub fn build() -> Result<Peer> {
    let rustc = || {
        let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        // The macros read these.
        command.env("CARGO_MANIFEST_DIR", in_project("")).env("CARGO_CRATE_NAME", "plain").current_dir(in_project(""));
        command
    };
    let (version, sources) = (output(rustc().arg("--version"))?, sources(SOURCES)?);
    let build = |(instruction_set, target): (InstructionSet, &str)| {
        let processor = format!("-Ctarget-cpu={target}");
        let features = output(rustc().args([&processor, "--print=cfg"]))?;
        Build::cached(Team::Rustc, target, instruction_set, (&version, features, OPTIONS, &sources), |library| {
            let program = env::current_exe()?;
            let dependencies = program.parent().context("this program is in no folder")?;
            let mut command = rustc();
            command.args(OPTIONS).args([&processor, "benches/race/plain.rs", "-o"]).arg(library);
            command.arg(format!("-Ldependency={}", dependencies.display()));
            command.arg(format!("--extern=lanecast={}", newest_lanecast(dependencies)?.display()));
            output(&mut command).map(drop)
        })
    };
    let mut targets = vec![(InstructionSet::Native, "native")];
    if lanecast::Device::open("cpu:avx2").is_ok() {
        targets.push((InstructionSet::Avx2, "x86-64-v3"));
    }
    let builds = targets.into_par_iter().map(build).collect::<Result<_>>()?;
    Ok(Peer { version: version.split(" (").next().unwrap_or_default().into(), builds })
}

fn newest_lanecast(dependencies: &Path) -> Result<PathBuf> {
    let files = matching(dependencies, "liblanecast-*.rlib").context("run this with `cargo bench`")?;
    Ok(files.into_iter().max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok()).unwrap_or_default())
}
