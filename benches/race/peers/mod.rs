//! Building each peer's libraries, and keeping them until their own sources or options change.

pub mod halide;
pub mod ispc;
pub mod rustc;

use crate::contestant::{InstructionSet, Team};
use crate::race::Function;
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};
use tempfile::TempDir;

/// The whole suite, as one peer builds it for one target.
pub struct Build {
    pub team: Team,
    pub target: String,
    pub instruction_set: InstructionSet,
    library: &'static Library,
}

impl Build {
    /// Loads the library that was made from `inputs`. If there is none, `make` writes it to the path that it is given,
    /// in a folder of its own.
    fn cached(
        team: Team,
        target: &str,
        instruction_set: InstructionSet,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        inputs.hash(&mut hasher);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("race");
        let name = format!("{team}-{target}-{:016x}{}", hasher.finish(), env::consts::DLL_SUFFIX);
        let file = folder.join(&name);
        if !file.exists() {
            eprintln!("Building {team} {target}");
            fs::create_dir_all(&folder)?;
            let workshop = TempDir::new_in(&folder)?;
            let made = workshop.path().join(name);
            make(&made)?;
            fs::rename(made, &file)?;
        }
        // SAFETY: it was built from this benchmark's sources, which run nothing on loading.
        let library = Box::leak(Box::new(unsafe { Library::new(file) }?));
        Ok(Self { team, target: target.into(), instruction_set, library })
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        // SAFETY: any symbol has an address.
        unsafe { self.library.get::<*const ()>(name.as_bytes()) }.ok().map(|symbol| Function(*symbol))
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files in `folder` that match `pattern`, in order. There is at least one.
fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    let files: Vec<_> = glob::glob(&pattern)?.collect::<Result<_, _>>()?;
    ensure!(!files.is_empty(), "no file matches {pattern}");
    Ok(files)
}

/// The text of the project's files that match `patterns`.
fn sources(patterns: &[&str]) -> Result<Vec<String>> {
    let files = patterns.iter().map(|pattern| matching(&in_project("."), pattern)).collect::<Result<Vec<_>>>()?;
    files.iter().flatten().map(|file| Ok(fs::read_to_string(file)?)).collect()
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// One peer's version, and its builds.
pub struct Peer {
    pub version: String,
    pub builds: Vec<Build>,
}
