//! The peer: OpenCL on PoCL's CPU device.

use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr;

/// What the peer is built with. The fastest counts, even if it gives up IEEE arithmetic.
pub const OPTIONS: [&str; 4] = ["", "-DTUNED", "-cl-fast-relaxed-math", "-DTUNED -cl-fast-relaxed-math"];

pub struct Pocl {
    context: Context,
    queue: CommandQueue,
    programs: Vec<Program>,
    pub version: String,
}

/// One kernel with its data, under each of [`OPTIONS`].
pub struct Job<'a> {
    pocl: &'a Pocl,
    kernels: Vec<Kernel>,
    input: Buffer<f32>,
    out: Buffer<f32>,
    case: &'a crate::Case,
}

impl Pocl {
    pub fn open() -> Result<Self> {
        let platforms = opencl3::platform::get_platforms()?;
        let is_pocl =
            |platform: &&opencl3::platform::Platform| platform.version().is_ok_and(|text| text.contains("PoCL"));
        let platform = platforms.iter().find(is_pocl).context("no OpenCL platform is PoCL")?;
        let device = Device::new(*platform.get_devices(CL_DEVICE_TYPE_CPU)?.first().context("PoCL has no CPU device")?);
        let context = Context::from_device(&device)?;
        let build = |options| Program::create_and_build_from_source(&context, include_str!("kernels.cl"), options);
        let programs = OPTIONS.into_iter().map(build).collect::<Result<_, _>>().map_err(|log| anyhow!(log))?;
        let version = format!("{}, on {}", platform.version()?, device.name()?);
        Ok(Self { queue: CommandQueue::create_default(&context, 0)?, context, programs, version })
    }

    pub fn prepare<'a>(&'a self, case: &'a crate::Case) -> Result<Job<'a>> {
        let kernels =
            self.programs.iter().map(|program| Kernel::create(program, case.name)).collect::<Result<_, _>>()?;
        // SAFETY: no host memory is given.
        let buffer = |len| unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, len, ptr::null_mut()) };
        let (mut input, out) = (buffer(case.input.len())?, buffer(case.wanted.len())?);
        // SAFETY: the buffer is as long as the slice, and the call waits for the copy.
        unsafe { self.queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, &case.input, &[]) }?;
        Ok(Job { pocl: self, kernels, input, out, case })
    }
}

impl Job<'_> {
    /// Runs it as built with `OPTIONS[options]`, and waits.
    pub fn run(&self, options: usize) -> Result<()> {
        let crate::Case { n, size, threads, .. } = *self.case;
        let mut launch = ExecuteKernel::new(&self.kernels[options]);
        // SAFETY: every kernel has these parameters, and stays inside its buffers on the grid of its case.
        unsafe {
            launch.set_arg(&self.input).set_arg(&i32::try_from(n)?).set_arg(&self.out);
            launch.set_global_work_sizes(&[size.0, size.1]).set_local_work_sizes(&[threads.0, threads.1]);
            launch.enqueue_nd_range(&self.pocl.queue)?;
        }
        Ok(self.pocl.queue.finish()?)
    }

    pub fn output(&self) -> Result<Vec<f32>> {
        let mut out = vec![0.0; self.case.wanted.len()];
        // SAFETY: the slice is as long as the buffer, and the call waits for the copy.
        unsafe { self.pocl.queue.enqueue_read_buffer(&self.out, CL_BLOCKING, 0, &mut out, &[]) }?;
        Ok(out)
    }
}
