//! One launch on the CPU: the host steps call back here for each dispatch, which is spread over the cores.

use super::tables::{Tables, Target};
use super::{Kernel, spread};
use crate::memory::{HostBlock, MIN_ALIGN};
use crate::{Error, slice::Slice};
use lanecast_compiler::interpret::Faulted;
use lanecast_compiler::ir::{Fault, FunctionId, MemoryKind};
use lanecast_compiler::lanes::{Sharing, Variant, abi};
use smallvec::SmallVec;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{ptr, slice};

pub fn launch(kernel: &Kernel, scalars: &[u64], slices: &[Slice], results: &mut [u64]) -> Result<(), Error> {
    let module = kernel.plan.module();
    let (mut memories, mut scratch) = (SmallVec::<[u64; 32]>::new(), SmallVec::<[_; 8]>::new());
    for memory in module.memories.values() {
        let address = match &memory.kind {
            MemoryKind::Argument { slice, .. } => slices[*slice as usize].host_address(),
            MemoryKind::Constant(bytes) => bytes.as_ptr().cast_mut(),
            MemoryKind::Private(_) | MemoryKind::Shared { .. } => ptr::null_mut(),
            MemoryKind::Scratch(bytes) => {
                scratch.push(HostBlock::take(&kernel.scratch, *bytes as usize, MIN_ALIGN)?);
                scratch[scratch.len() - 1].address()
            }
        };
        memories.push(address.expose_provenance() as u64);
    }
    let huge = slices.iter().any(|slice| slice.bytes >= Variant::HUGE_BYTES);
    // Atomics that were lent by `&` may be in use by other threads.
    let is_lent = |kind: &MemoryKind| matches!(*kind, MemoryKind::Argument { slice, writable: true } if !slices[slice as usize].writable);
    let sharing =
        if module.memories.values().any(|memory| is_lent(&memory.kind)) { Sharing::All } else { Sharing::Nothing };
    let sizes: SmallVec<[usize; 32]> = slices.iter().map(|slice| slice.bytes).collect();
    Launch { kernel, memories: &memories, sizes: &sizes, huge, sharing }.call(
        module.entry,
        false,
        &[],
        scalars,
        results,
    )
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
}

/// What the callback is given.
struct Context<'a> {
    launch: &'a Launch<'a>,
    /// Why it returned [`abi::ABORTED`]. A panic cannot unwind through generated code, so it waits here too.
    failure: Option<std::thread::Result<Error>>,
}

impl Launch<'_> {
    /// Runs `function` on this thread.
    fn call(
        &self,
        function: FunctionId,
        general: bool,
        bounds: &[u64],
        arguments: &[u64],
        results: &mut [u64],
    ) -> Result<(), Error> {
        let code = self.kernel.code(function, Variant { general, huge: self.huge, sharing: self.sharing })?;
        let mut context = Context { launch: self, failure: None };
        let mut header = [0; abi::EXCHANGE];
        header[abi::CALLBACK] = (callback as *const ()).expose_provenance() as u64;
        header[abi::CONTEXT] = (&raw mut context).expose_provenance() as u64;
        header[abi::MEMORIES] = self.memories.as_ptr().expose_provenance() as u64;
        header[abi::SIZES] = self.sizes.as_ptr().expose_provenance() as u64;
        let finish = |status, frame| match status {
            abi::FINISHED => {
                // SAFETY: with this status, the function has written its results.
                results.copy_from_slice(unsafe { exchanged(frame, results.len()) });
                Ok(())
            }
            // SAFETY: with this status, it has written a fault.
            abi::FAULTED => Err(Some(unsafe { self.fault(frame, bounds.len() / 2) })),
            _ => Err(None),
        };
        // SAFETY: the header is as the convention says, and the plan gave these bounds and arguments for this function.
        let outcome = unsafe { code.call(&[&header, bounds, arguments], finish) }?;
        outcome.map_err(|fault| {
            fault.unwrap_or_else(|| context.failure.expect("a reason").unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    /// # Safety
    /// `frame` must hold a fault of a function with `dimensions` dimensions.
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
    unsafe fn dispatch(&self, frame: *const u64) -> Result<(), Error> {
        // SAFETY: a request starts with these two words.
        let header = unsafe { exchanged(frame, 2) };
        let (function, general) = (FunctionId::from_u32(header[0] as u32), header[1] != 0);
        let (routine, params) =
            (self.kernel.routine(function), self.kernel.plan.module().functions[function].body.params.len());
        // SAFETY: then come two bounds for each index, and the other parameters.
        let (bounds, arguments) =
            unsafe { exchanged(frame, 2 + routine.dimensions + params) }[2..].split_at(2 * routine.dimensions);
        self.spread(function, bounds, &|launch, bounds| launch.call(function, general, bounds, arguments, &mut []))
    }

    /// Spreads `function` over the threads, sharing as few of its atomics between them as it can.
    fn spread(
        &self,
        function: FunctionId,
        bounds: &[u64],
        run: &(impl Fn(&Launch, &[u64]) -> Result<(), Error> + Sync),
    ) -> Result<(), Error> {
        let (routine, is_grid) = (self.kernel.routine(function), self.kernel.plan.module().options.block.is_some());
        let cost = spread::Cost { work: routine.work, row_grain: if is_grid { 1 } else { spread::WHOLE_GANGS } };
        let total = spread::total_work(bounds, cost.work);
        let threads = spread::threads(total);
        let sharing = if threads == 1 { self.sharing } else { Sharing::All };
        // Tables come with locks on the other atomics.
        let may_gain = match sharing {
            Sharing::All => true,
            Sharing::NoAccumulator => false,
            Sharing::Nothing => routine.atomics.values().all(Option::is_some),
        };
        let tables = may_gain.then(|| Tables::new(self.targets(function), total / threads, sharing == Sharing::All));
        let Some(tables) = tables.flatten() else {
            return spread::spread(bounds, cost, &|bounds| run(&Launch { sharing, ..*self }, bounds));
        };
        let sharing = Sharing::NoAccumulator;
        spread::spread(bounds, cost, &|bounds| {
            tables.lend(self.memories, |memories| run(&Launch { memories, sharing, ..*self }, bounds))
        })?;
        // SAFETY: these are the targets' memories, which all threads that can reach them use only atomically.
        unsafe { tables.combine(self.memories) };
        Ok(())
    }

    /// The accumulators of `function`.
    fn targets(&self, function: FunctionId) -> Vec<Target> {
        let targets = self.kernel.routine(function).atomics.iter().filter_map(|(&memory, &accumulator)| {
            let bytes = match self.kernel.plan.module().memories[memory].kind {
                MemoryKind::Argument { slice, .. } => self.sizes[slice as usize],
                MemoryKind::Scratch(bytes) => bytes as usize,
                _ => unreachable!("threads share no other memory"),
            };
            Some(Target { memory: memory.as_u32() as usize, bytes, accumulator: accumulator? })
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
            context.failure = outcome.map(Result::err).transpose();
            if context.failure.is_none() { abi::FINISHED } else { abi::ABORTED }
        }
    };
}

#[cfg(target_arch = "x86_64")]
callback!("sysv64");
#[cfg(not(target_arch = "x86_64"))]
callback!("C");
