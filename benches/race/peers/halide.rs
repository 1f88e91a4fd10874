//! Compiling the image kernels in `halide/` for this processor, with vectors of several widths.

use super::{Build, Peer, in_project, matching, output, sources};
use crate::contestant::{InstructionSet, Team};
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::{env, process::Command};

const HOW_TO_INSTALL: &str =
    "Get it with `pip install halide==21.0.0`, and put that Python in $PYTHON unless it is `python3`.";

/// Prints the version, the target and the folder of headers, a line for each.
const DESCRIBE: &str = "import halide, importlib.metadata as metadata
print(metadata.version('halide'), halide.get_host_target(), halide.install_dir() + '/include', sep='\\n')";

/// `None` if it is not installed, after saying how to get it.
pub fn build() -> Result<Option<Peer>> {
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    let description = output(Command::new(&python).args(["-c", DESCRIBE])).unwrap_or_default();
    let [version, target, headers] = description.lines().collect::<Vec<_>>()[..] else {
        println!("Halide is left out: {} cannot import it.\n{HOW_TO_INSTALL}", python.display());
        return Ok(None);
    };
    let sources = sources(&["benches/race/halide/*.py", "benches/race/halide/*.c"])?;
    let build = |lanes: &str| {
        let inputs = (version, target, &sources);
        Build::cached(Team::Halide, &format!("x{lanes}"), InstructionSet::Native, inputs, |library| {
            let folder = library.parent().context("a library is made in a folder")?;
            output(Command::new(&python).arg(in_project("benches/race/halide/pipelines.py")).arg(folder).arg(lanes))?;
            let mut link = Command::new("cc");
            link.args(["-O2", "-fPIC", "-shared", "-I", headers, "-I"]).arg(folder).arg("-o").arg(library);
            output(link.arg(in_project("benches/race/halide/peers.c")).args(matching(folder, "*.o")?)).map(drop)
        })
    };
    let builds = ["32", "64", "128"].into_par_iter().map(build).collect::<Result<_>>()?;
    Ok(Some(Peer { version: format!("Halide {version}"), builds }))
}
