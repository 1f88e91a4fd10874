//! Compiling the files in `ispc/` for each target that this processor has.

use super::{Build, Peer, output, sources};
use crate::contestant::{InstructionSet, Team};
use anyhow::Result;
use rayon::prelude::*;
use std::{env, fs, process::Command};

const HOW_TO_INSTALL: &str = "Get it from https://ispc.github.io/downloads.html or with `conda install -c conda-forge ispc`, \
    and put `ispc` on PATH or its path in $ISPC.";

/// `None` if it is not installed, after saying how to get it.
pub fn build() -> Result<Option<Peer>> {
    let program = env::var_os("ISPC").unwrap_or("ispc".into());
    let banner = output(Command::new(&program).arg("--version"));
    let Ok(banner) = banner.inspect_err(|error| println!("ISPC is left out: {error:#}.\n{HOW_TO_INSTALL}")) else {
        return Ok(None);
    };
    // Starting ISPC takes longer than compiling a kernel, so all the files go through it as one.
    let source = sources(&["benches/race/ispc/*.ispc"])?.join("\n");
    let build = |(instruction_set, target): (InstructionSet, String)| {
        let options = ["-O3", "--pic", "--woff", &format!("--target={target}")];
        Build::cached(Team::Ispc, &target, instruction_set, (&banner, options, &source), |library| {
            let [file, object] = ["ispc", "o"].map(|extension| library.with_extension(extension));
            fs::write(&file, &source)?;
            output(Command::new(&program).args(options).arg("-o").args([&object, &file]))?;
            output(Command::new("cc").args(["-shared", "-o"]).args([library, &object]).arg("-lm")).map(drop)
        })
    };
    let number = banner.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    let version = format!("ISPC {}", number.unwrap_or_default());
    Ok(Some(Peer { version, builds: targets().into_par_iter().map(build).collect::<Result<_>>()? }))
}

/// Every gang and mask size that could be the best on this processor.
fn targets() -> Vec<(InstructionSet, String)> {
    use InstructionSet::*;
    #[cfg(target_arch = "x86_64")]
    let sets: &[(_, _, _, &[&str])] = &[
        (Narrow, "sse4", is_x86_feature_detected!("sse4.2"), &["i32x4", "i32x8", "i16x8", "i8x16"]),
        (Avx2, "avx2", is_x86_feature_detected!("avx2"), &["i32x8", "i32x16", "i16x16", "i8x32"]),
        (Native, "avx512skx", is_x86_feature_detected!("avx512bw"), &["i32x8", "i32x16", "i16x32", "i8x64"]),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let sets: &[(_, _, _, &[&str])] = &[(Narrow, "neon", cfg!(target_arch = "aarch64"), &["i32x4", "i32x8"])];
    let present = sets.iter().filter(|(_, _, is_present, _)| *is_present);
    present
        .flat_map(|&(set, name, _, widths)| widths.iter().map(move |width| (set, format!("{name}-{width}"))))
        .collect()
}
