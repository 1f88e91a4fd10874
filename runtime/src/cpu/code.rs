//! Machine code in executable memory, and calling it.

use super::perf;
use crate::Error;
use lanecast_compiler::lanes::MachineCode;
use memmap2::{Mmap, MmapMut};
use std::{mem::MaybeUninit, sync::Arc};

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(frame: *mut u64) -> u64;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(frame: *mut u64) -> u64;

/// A piece of memory as aligned as the widest register.
#[repr(align(64))]
pub struct Line(#[expect(dead_code, reason = "only generated code reads it")] [u64; 8]);

/// Frames of up to this many lines go on the stack, which is nearly all that have no local array.
const STACK_LINES: usize = 64;

/// Room for `bytes` bytes, none of them initialised.
pub fn allocate(bytes: usize) -> Result<Vec<Line>, Error> {
    let mut lines = Vec::new();
    lines
        .try_reserve_exact(bytes.div_ceil(size_of::<Line>()))
        .map_err(|_| Error::OutOfMemory { bytes: bytes as u128 })?;
    Ok(lines)
}

/// One compiled function. Its memory is never writable and executable at once.
pub struct Code {
    memory: Arc<Mmap>,
    entry: usize,
    frame_bytes: usize,
}

impl Code {
    /// `name` is for profilers.
    pub fn new(code: &MachineCode, frame_bytes: usize, name: impl FnOnce() -> String) -> Result<Self, Error> {
        let mapped = MmapMut::map_anon(code.bytes.len()).and_then(|mut memory| {
            memory.copy_from_slice(&code.bytes);
            memory.make_exec()
        });
        let memory = mapped.map_err(|error| Error::Device(format!("cannot map memory for machine code: {error}")))?;
        // SAFETY: the range is the mapping, which no thread has run yet.
        let synchronised =
            unsafe { wasmtime_internal_jit_icache_coherence::clear_cache(memory.as_ptr().cast(), memory.len()) };
        let synchronised = synchronised.and_then(|()| wasmtime_internal_jit_icache_coherence::pipeline_flush_mt());
        synchronised.map_err(|error| Error::Device(format!("cannot flush the instruction cache: {error}")))?;
        let memory = Arc::new(memory);
        if perf::is_wanted() {
            std::mem::forget(Arc::clone(&memory));
            let addresses = memory[code.entry..].as_ptr_range();
            perf::name(addresses.start.addr()..addresses.end.addr(), &name())
                .map_err(|error| Error::Device(format!("cannot write the map for `LANECAST_PERF_MAP`: {error}")))?;
        }
        Ok(Self { memory, entry: code.entry, frame_bytes })
    }

    /// Calls it on a frame that starts with `parts`, and gives `finish` the status and the frame.
    ///
    /// # Safety
    /// `parts` in a row must be what [`lanecast_compiler::lanes::abi`] asks for this function.
    pub unsafe fn call<R>(&self, parts: &[&[u64]], finish: impl FnOnce(u64, *const u64) -> R) -> Result<R, Error> {
        let mut stack = MaybeUninit::<[Line; STACK_LINES]>::uninit();
        let mut heap;
        let frame: *mut u64 = if self.frame_bytes <= size_of_val(&stack) {
            stack.as_mut_ptr().cast()
        } else {
            heap = allocate(self.frame_bytes)?;
            heap.as_mut_ptr().cast()
        };
        for (position, &word) in parts.iter().copied().flatten().enumerate() {
            // SAFETY: the frame has room for all that the function is given.
            unsafe { frame.add(position).write(word) };
        }
        // SAFETY: the emitter put a function of this type there, and the caller vouches for its frame.
        let status = unsafe { std::mem::transmute::<*const u8, Entry>(self.memory.as_ptr().add(self.entry))(frame) };
        Ok(finish(status, frame))
    }
}
