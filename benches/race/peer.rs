//! Compiling ISPC for each target that this processor has, and calling it.

use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::{env, ffi::OsString, process::Command};
use tempfile::TempDir;

const HOW_TO_INSTALL: &str = "Get it from https://ispc.github.io/downloads.html or with `conda install -c conda-forge ispc`, \
    and put `ispc` on PATH or its path in $ISPC.";

/// The ISPC compiler.
pub struct Ispc {
    program: OsString,
    outputs: TempDir,
}

/// One kernel, compiled for one target.
pub struct Peer {
    pub target: String,
    kernel: String,
    library: Library,
}

impl Ispc {
    /// Says which version it found, or how to get one.
    pub fn find() -> Result<Option<Self>> {
        let program = env::var_os("ISPC").unwrap_or("ispc".into());
        match output(Command::new(&program).arg("--version")) {
            Ok(version) => println!("{}", version.lines().next().unwrap_or_default()),
            Err(error) => {
                println!("ISPC is left out: {error:#}.\n{HOW_TO_INSTALL}");
                return Ok(None);
            }
        }
        Ok(Some(Self { program, outputs: TempDir::new()? }))
    }

    pub fn compile(&self, kernel: &str, source: &str) -> Result<Vec<Peer>> {
        let file = self.outputs.path().join(kernel).with_extension("ispc");
        std::fs::write(&file, source)?;
        let compile = |target: String| {
            let object = file.with_file_name(format!("{kernel}-{target}.o"));
            let library = object.with_extension(env::consts::DLL_EXTENSION);
            let options = ["-O3", "--pic", &format!("--target={target}"), "-o"];
            output(Command::new(&self.program).args(options).args([&object, &file]))?;
            output(Command::new("cc").args(["-shared", "-o"]).args([&library, &object]))?;
            // SAFETY: the library was just built from ISPC, which runs nothing on loading.
            Ok(Peer { target, kernel: kernel.into(), library: unsafe { Library::new(library) }? })
        };
        targets().into_iter().map(compile).collect()
    }
}

impl Peer {
    pub fn instruction_set(&self) -> Option<&str> {
        self.target.split('-').next()
    }

    /// # Safety
    /// `F` must be the type of the exported function, and must not be called once this is dropped.
    pub unsafe fn function<F: Copy>(&self) -> F {
        // SAFETY: the caller vouches for the type.
        *unsafe { self.library.get(self.kernel.as_bytes()) }.expect("a peer exports a function named after its kernel")
    }
}

/// Every gang and mask size that could be the best on this processor.
fn targets() -> Vec<String> {
    #[cfg(target_arch = "x86_64")]
    let sets: &[(&str, bool, &[&str])] = &[
        ("sse4", is_x86_feature_detected!("sse4.2"), &["i32x4", "i32x8", "i16x8", "i8x16"]),
        ("avx2", is_x86_feature_detected!("avx2"), &["i32x8", "i32x16", "i16x16", "i8x32"]),
        ("avx512skx", is_x86_feature_detected!("avx512bw"), &["i32x8", "i32x16", "i16x32", "i8x64"]),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let sets: &[(&str, bool, &[&str])] = &[("neon", cfg!(target_arch = "aarch64"), &["i32x4", "i32x8"])];
    let present = sets.iter().filter(|(_, is_present, _)| *is_present);
    present.flat_map(|(set, _, widths)| widths.iter().map(move |width| format!("{set}-{width}"))).collect()
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// A kernel's argument, as its peer takes it.
pub trait Argument {
    type Raw;

    fn for_ispc(self) -> Self::Raw;
}

macro_rules! arguments {
    ($([$($generic:ident)?] $ty:ty => $raw:ty, |$value:ident| $convert:expr;)*) => {$(
        impl<$($generic)?> Argument for $ty {
            type Raw = $raw;

            fn for_ispc(self) -> $raw {
                let $value = self;
                $convert
            }
        }
    )*};
}

arguments! {
    [T] &[T] => *const T, |slice| slice.as_ptr();
    [T] &T => *const T, |reference| reference;
    [] usize => i32, |size| size.try_into().expect("ISPC counts in 32 bits");
    [] u32 => u32, |number| number;
    [] i16 => i16, |number| number;
    [] f32 => f32, |number| number;
}
