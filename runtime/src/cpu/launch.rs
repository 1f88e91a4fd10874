//! One launch on the CPU: the host steps call back here for each dispatch, which is spread over the cores.

use super::spread::{self, Seat, Task};
use super::tables::{Tables, Target, Targets};
use super::tiles::{self, Bounds, Space};
use super::{Kernel, Routine, code::Code};
use crate::{Error, slice::Slice};
use lanecast_compiler::interpret::Faulted;
use lanecast_compiler::ir::{Fault, FunctionId, MemoryKind};
use lanecast_compiler::lanes::{Sharing, Variant, abi};
use smallvec::SmallVec;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

/// Fewer operations than this do not repay setting tables up.
const LEAST_WORK_FOR_TABLES: u64 = 1024;

/// A dispatch that writes this much would push its own results out of the caches, and need not read them in first.
const LEAST_STREAMED_BYTES: u64 = 24 << 20;

/// The address of each memory that is not private.
pub type Memories = SmallVec<[u64; 128]>;

pub fn launch(kernel: &Kernel, scalars: &[u64], slices: &[Slice], results: &mut [u64]) -> Result<(), Error> {
    let module = kernel.plan.module();
    let (mut block, mut scratch) = (None, 0);
    if let Some(shelf) = &kernel.scratch {
        scratch = block.insert(shelf.take(0)?).address().expose_provenance();
    }
    let (mut memories, mut sizes) = (Memories::new(), SmallVec::<[usize; 32]>::new());
    let (mut huge, mut sharing) = (false, Sharing::Nothing);
    for memory in module.memories.values().take(kernel.addressed) {
        let address = match memory.kind {
            MemoryKind::Argument { slice, writable } => {
                let slice = &slices[slice as usize];
                // Atomics that were lent by `&` may be in use by other threads.
                if writable && !slice.writable {
                    sharing = Sharing::All;
                }
                slice.host_address().expose_provenance()
            }
            MemoryKind::Constant(ref bytes) => bytes.as_ptr().expose_provenance(),
            MemoryKind::Private(_) | MemoryKind::Shared { .. } => 0,
            MemoryKind::Scratch(bytes) => {
                let next = scratch + super::scratch_bytes(bytes);
                std::mem::replace(&mut scratch, next)
            }
        };
        memories.push(address as u64);
    }
    for slice in slices {
        sizes.push(slice.bytes);
        huge |= slice.bytes >= Variant::HUGE_BYTES;
    }
    let launch = Launch { kernel, memories: &memories, sizes: &sizes, huge, sharing, seat: 0, streams: false };
    launch.call(launch.code(module.entry, false)?, &[], scalars, results)
}

#[derive(Clone, Copy)]
struct Launch<'a> {
    kernel: &'a Kernel,
    /// The address of each memory. All are borrowed until the launch ends.
    memories: &'a [u64],
    /// The size of each slice.
    sizes: &'a [usize],
    huge: bool,
    /// Which atomics other threads may use during a call.
    sharing: Sharing,
    /// This thread's number among those of a dispatch.
    seat: usize,
    /// Whether the dispatch stores around the caches.
    streams: bool,
}

/// What the callback is given.
struct Context<'a> {
    launch: &'a Launch<'a>,
    /// Why it returned [`abi::ABORTED`]. A panic cannot unwind through generated code, so it waits here too.
    failure: Option<std::thread::Result<Error>>,
}

impl Launch<'_> {
    #[inline(always)]
    fn code(&self, function: FunctionId, general: bool) -> Result<&Code, Error> {
        self.kernel.code(function, Variant { general, huge: self.huge, sharing: self.sharing })
    }

    /// Runs `code` on this thread.
    #[inline(always)]
    fn call(&self, code: &Code, bounds: &[u64], arguments: &[u64], results: &mut [u64]) -> Result<(), Error> {
        let mut context = Context { launch: self, failure: None };
        let mut header = [0; abi::EXCHANGE];
        header[abi::CALLBACK] = (callback as *const ()).expose_provenance() as u64;
        header[abi::CONTEXT] = (&raw mut context).expose_provenance() as u64;
        header[abi::MEMORIES] = self.memories.as_ptr().expose_provenance() as u64;
        header[abi::SIZES] = self.sizes.as_ptr().expose_provenance() as u64;
        header[abi::STREAMS] = self.streams.into();
        let finish = |status, frame| match status {
            abi::FINISHED if results.is_empty() => Ok(()),
            abi::FINISHED => {
                // SAFETY: with this status, the function has written its results.
                results.copy_from_slice(unsafe { exchanged(frame, results.len()) });
                Ok(())
            }
            // SAFETY: with this status, it has written a fault.
            abi::FAULTED => Err(unsafe { self.fault(frame, bounds.len() / 2) }),
            // The context says why.
            _ => Ok(()),
        };
        // SAFETY: the header is as the convention says, and the plan gave these bounds and arguments for this function.
        let outcome = unsafe { code.call(self.seat, [&header, bounds, arguments], finish) };
        #[cfg(target_arch = "x86_64")]
        if self.streams {
            // SAFETY: every x86-64 has SSE.
            unsafe { std::arch::x86_64::_mm_sfence() };
        }
        outcome?;
        context.failure.map_or(Ok(()), |failure| Err(failure.unwrap_or_else(|panic| resume_unwind(panic))))
    }

    /// # Safety
    /// `frame` must hold a fault of a function with `dimensions` dimensions.
    #[cold]
    unsafe fn fault(&self, frame: *const u64, dimensions: usize) -> Error {
        let module = self.kernel.plan.module();
        // SAFETY: a fault starts with its number.
        let fault = Fault::from_u32(unsafe { exchanged(frame, 1) }[0] as u32);
        let dimensions = if module.options.block.is_some() { 0 } else { dimensions };
        let arguments = module.faults[fault].arguments().count();
        // SAFETY: its indices and arguments follow.
        let (iteration, arguments) = unsafe { exchanged(frame, 1 + dimensions + arguments) }[1..].split_at(dimensions);
        Error::fault(module, Faulted { fault, iteration: iteration.into(), arguments: arguments.into() })
    }

    /// # Safety
    /// `frame` must hold a request for a dispatch of this launch's plan.
    #[inline(always)]
    unsafe fn dispatch(&self, frame: *const u64) -> Result<(), Error> {
        // SAFETY: a request starts with these two words.
        let header = unsafe { exchanged(frame, 2) };
        let (function, general) = (FunctionId::from_u32(header[0] as u32), header[1] != 0);
        let (routine, params) =
            (self.kernel.routine(function), self.kernel.plan.module().functions[function].body.params.len());
        // SAFETY: then come two bounds for each index, and the other parameters.
        let (bounds, arguments) =
            unsafe { exchanged(frame, 2 + routine.dimensions + params) }[2..].split_at(2 * routine.dimensions);
        let (iterations, limit) = (tiles::iterations(bounds), self.kernel.thread_limit.load(Relaxed));
        if iterations == 0 {
            return Ok(());
        }
        let (code, work) = (self.code(function, general)?, iterations.saturating_mul(routine.pace.work.operations));
        let is_grid = self.kernel.plan.module().options.block.is_some();
        let [rows, columns] = routine.least_grain;
        let grain = [rows, if is_grid { columns } else { columns.max(code.lanes) }].map(u64::from);
        let stays = general || !tiles::can_be_cut(bounds, grain) || spread::stays(&routine.pace, work, limit);
        let streams = iterations.saturating_mul(code.streamed_bytes.into()) >= LEAST_STREAMED_BYTES;
        // The general variant does a part of what this thread has been given, with the tables that it has.
        if general || (stays && !streams && (routine.accumulators.is_empty() || work < LEAST_WORK_FOR_TABLES)) {
            return self.call(code, bounds, arguments, &mut []);
        }
        let dispatch = Dispatch { launch: &Launch { streams, ..*self }, function, routine, arguments, work };
        dispatch.spread(Space::new(bounds, grain), if stays { 1 } else { limit })
    }
}

struct Dispatch<'a> {
    launch: &'a Launch<'a>,
    function: FunctionId,
    routine: &'a Routine,
    arguments: &'a [u64],
    /// A guess at its operations.
    work: u64,
}

impl Task for Dispatch<'_> {
    /// Shares as few of its atomics with other threads as it can.
    fn run(&self, seat: Seat, mut boxes: impl Iterator<Item = Bounds>) -> Result<(), Error> {
        let sharing = if seat.threads == 1 { self.launch.sharing } else { Sharing::All };
        let launch = Launch { sharing, seat: seat.number, ..*self.launch };
        let mut run = |launch: Launch| {
            let code = launch.code(self.function, false)?;
            boxes.try_for_each(|bounds| launch.call(code, &bounds, self.arguments, &mut []))
        };
        // Tables come with locks on the other atomics.
        let shelf = self.routine.tables.as_ref().filter(|_| sharing == Sharing::All || !self.routine.has_other_atomics);
        let Some(shelf) = shelf else { return run(launch) };
        let work = self.work / seat.threads as u64;
        let Some(tables) = Tables::new(self.targets(), work, sharing == Sharing::All) else { return run(launch) };
        let with_tables = |memories: &[u64]| run(Launch { memories, sharing: Sharing::NoAccumulator, ..launch });
        // SAFETY: these are the targets' memories, which all threads that can reach them use only atomically.
        unsafe { tables.lend(shelf, seat.number, launch.memories, with_tables) }
    }
}

impl Dispatch<'_> {
    #[inline(never)]
    fn spread(&self, space: Space, limit: usize) -> Result<(), Error> {
        match limit {
            1 => self.run(Seat::ALONE, std::iter::once(space.bounds)),
            _ => spread::spread(self, space, &self.routine.pace, limit),
        }
    }

    fn targets(&self) -> Targets {
        let targets = self.routine.accumulators.iter().map(|&(memory, accumulator)| {
            let bytes = match self.launch.kernel.plan.module().memories[memory].kind {
                MemoryKind::Argument { slice, .. } => self.launch.sizes[slice as usize],
                MemoryKind::Scratch(bytes) => bytes as usize,
                _ => unreachable!("threads share no other memory"),
            };
            Target { memory: memory.as_u32() as usize, bytes, accumulator }
        });
        targets.collect()
    }
}

/// # Safety
/// The first `words` of `frame`'s exchange must have been written, and not change during `'a`.
unsafe fn exchanged<'a>(frame: *const u64, words: usize) -> &'a [u64] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(frame.add(abi::EXCHANGE), words) }
}

macro_rules! callback {
    ($convention:literal) => {
        /// # Safety
        /// Only generated code may call it, as [`abi::CALLBACK`] says.
        unsafe extern $convention fn callback(context: &mut Context, frame: *const u64) -> u64 {
            // SAFETY: generated code has written a request, and waits until this returns.
            let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { context.launch.dispatch(frame) }));
            let Some(failure) = outcome.map(Result::err).transpose() else { return abi::FINISHED };
            context.failure = Some(failure);
            abi::ABORTED
        }
    };
}

#[cfg(target_arch = "x86_64")]
callback!("sysv64");
#[cfg(not(target_arch = "x86_64"))]
callback!("C");
