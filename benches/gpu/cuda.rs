//! The CUDA kernels, which nvcc builds as shared libraries when the benchmark starts.

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::{env, fs, path::Path, process::Command, ptr, thread};

/// The options that match the default mode, and `fast_math`.
pub const MODES: [&str; 2] = ["-fmad=false", "--use_fast_math"];

type Address = *mut c_void;
/// The text of an error, or null.
type Status = *const c_char;

/// The kernels in one mode.
pub struct Cuda(Library);

fn nvcc() -> Command {
    Command::new(env::var_os("NVCC").unwrap_or("nvcc".into()))
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().context("nvcc is not on PATH, or named by $NVCC")?;
    ensure!(output.status.success(), "nvcc failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The compiler's version, and the kernels in each of the [`MODES`].
pub fn build() -> Result<(String, [Cuda; 2])> {
    let version = output_of(nvcc().arg("--version"))?;
    let version = version.lines().find(|line| line.contains("release")).unwrap_or("nvcc").into();
    let folder = tempfile::tempdir()?;
    let source = &folder.path().join("kernels.cu");
    fs::write(source, include_str!("kernels.cu"))?;
    let [exact, fast] = thread::scope(|scope| {
        let builds = MODES.map(|mode| scope.spawn(move || Cuda::build(source, mode)));
        builds.map(|build| build.join().expect("a build does not panic"))
    });
    let modes = [exact?, fast?];
    modes[0].sync().context("CUDA finds no NVIDIA GPU")?;
    Ok((version, modes))
}

fn check(status: Status) -> Result<()> {
    if !status.is_null() {
        // SAFETY: it is one of CUDA's static strings.
        bail!("CUDA failed: {}", unsafe { CStr::from_ptr(status) }.to_string_lossy());
    }
    Ok(())
}

impl Cuda {
    fn build(source: &Path, mode: &str) -> Result<Self> {
        let library = source.with_file_name(libloading::library_filename(mode));
        let options = ["-O3", "-arch=native", "--shared", "-Xcompiler=-fPIC", mode, "-o"];
        output_of(nvcc().args(options).arg(&library).arg(source))?;
        // SAFETY: loading it only registers its kernels.
        Ok(Self(unsafe { Library::new(library) }?))
    }

    /// # Safety
    /// `F` must be the type that `kernels.cu` gives the function, and must not outlive the library.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: as the caller promises.
        Ok(*unsafe { self.0.get(name.as_bytes()) }?)
    }

    pub fn sync(&self) -> Result<()> {
        // SAFETY: that is its type.
        check(unsafe { self.function::<extern "C" fn() -> Status>("synchronise") }?())
    }

    pub fn upload(&self, words: &[u32]) -> Result<Memory<'_>> {
        let mut memory = Memory { cuda: self, address: ptr::null_mut(), len: words.len() };
        // SAFETY: that is its type.
        let allocate: extern "C" fn(&mut Address, usize) -> Status = unsafe { self.function("allocate") }?;
        check(allocate(&mut memory.address, size_of_val(words)))?;
        // SAFETY: both have this length.
        unsafe { self.copy(memory.address, words.as_ptr().cast(), words.len()) }?;
        Ok(memory)
    }

    /// # Safety
    /// Both must have `len` words, on the host or on the device.
    unsafe fn copy(&self, to: Address, from: *const c_void, len: usize) -> Result<()> {
        type Copy = unsafe extern "C" fn(Address, *const c_void, usize) -> Status;
        // SAFETY: that is its type, and the caller vouches for the rest.
        check(unsafe { self.function::<Copy>("copy")?(to, from, len * size_of::<u32>()) })
    }

    /// Something that queues the kernel each time that it is called.
    pub fn launcher<'a>(
        &'a self,
        name: &str,
        n: usize,
        inputs: &'a [Memory],
        out: &'a Memory,
    ) -> Result<impl Fn() -> Result<()> + use<'a>> {
        // SAFETY: that is its type. It reads an address for each input, and a kernel cannot touch the host's memory.
        let launch: extern "C" fn(u32, *const Address, Address) -> Status =
            unsafe { self.function(&format!("launch_{name}")) }?;
        let (n, inputs): (u32, Vec<Address>) = (n.try_into()?, inputs.iter().map(|input| input.address).collect());
        Ok(move || check(launch(n, inputs.as_ptr(), out.address)))
    }
}

/// Words on the device.
pub struct Memory<'a> {
    cuda: &'a Cuda,
    address: Address,
    len: usize,
}

impl Memory<'_> {
    pub fn to_vec(&self) -> Result<Vec<u32>> {
        let mut words = vec![0_u32; self.len];
        // SAFETY: both have this length.
        unsafe { self.cuda.copy(words.as_mut_ptr().cast(), self.address, self.len) }?;
        Ok(words)
    }

    /// Queues a copy on the device.
    pub fn copy_from(&self, other: &Self) -> Result<()> {
        // SAFETY: both have at least this length.
        unsafe { self.cuda.copy(self.address, other.address, self.len.min(other.len)) }
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        // SAFETY: that is its type.
        if let Ok(release) = unsafe { self.cuda.function::<extern "C" fn(Address) -> Status>("release") } {
            release(self.address);
        }
    }
}
