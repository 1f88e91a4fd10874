//! Machine code in executable memory, and calling it.

use super::perf;
use super::shelf::{Line, Shelf};
use crate::Error;
use lanecast_compiler::lanes::{Lowered, MachineCode};
use memmap2::{Mmap, MmapMut};
use std::{mem::MaybeUninit, sync::Arc};

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(frame: *mut u64) -> u64;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(frame: *mut u64) -> u64;

/// Frames of up to this many lines go on the stack, which is nearly all that have no local array.
const STACK_LINES: usize = 64;

/// One compiled function. Its memory is never writable and executable at once.
pub struct Code {
    memory: Arc<Mmap>,
    entry: usize,
    /// Its frames, if they are too large for the stack.
    frames: Option<Box<Shelf>>,
    /// How many iterations it runs at once.
    pub lanes: u32,
    /// How many bytes of each iteration it can store around the caches.
    pub streamed_bytes: u32,
}

impl Code {
    /// `name` is for profilers.
    pub fn new(code: &MachineCode, lowered: &Lowered, name: impl FnOnce() -> String) -> Result<Self, Error> {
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
        let is_large = lowered.frame_bytes > STACK_LINES * size_of::<Line>();
        let frames = is_large.then(|| Box::new(Shelf::new(lowered.frame_bytes)));
        Ok(Self { memory, entry: code.entry, frames, lanes: lowered.lanes(), streamed_bytes: lowered.streamed_bytes() })
    }

    /// Allocates what its first call would.
    pub fn stock(&self) -> Result<(), Error> {
        self.frames.as_deref().map_or(Ok(()), Shelf::stock)
    }

    /// Calls it on a frame that starts with `parts`, and gives `finish` the status and the frame. `seat` is the thread's.
    ///
    /// # Safety
    /// `parts` in a row must be what [`lanecast_compiler::lanes::abi`] asks for this function.
    #[inline(always)]
    pub unsafe fn call(
        &self,
        seat: usize,
        parts: [&[u64]; 3],
        finish: impl FnOnce(u64, *const u64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut stack = MaybeUninit::<[Line; STACK_LINES]>::uninit();
        let mut block;
        let frame: *mut u64 = match &self.frames {
            None => stack.as_mut_ptr().cast(),
            Some(shelf) => {
                block = shelf.take(seat)?;
                block.address()
            }
        };
        let mut next = frame;
        for part in parts {
            for &word in part {
                // SAFETY: the frame has room for all that the function is given. A volatile write keeps these few
                // words from becoming a call of `memcpy`.
                unsafe {
                    next.write_volatile(word);
                    next = next.add(1);
                }
            }
        }
        // SAFETY: the emitter put a function of this type there, and the caller vouches for its frame.
        let status = unsafe { std::mem::transmute::<*const u8, Entry>(self.memory.as_ptr().add(self.entry))(frame) };
        finish(status, frame)
    }
}
