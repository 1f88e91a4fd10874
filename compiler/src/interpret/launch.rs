//! A whole launch in the interpreter, one iteration after another.

use super::races::{Detector, Race, Scope, Touch};
use super::{Effects, Faulted, Interpreter, Scalars};
use crate::{Plan, ir::*};
use cranelift_entity::SecondaryMap;

/// A slice argument, seen as scalars at byte offsets. An access out of bounds is a compiler bug, and must panic.
pub trait Bytes {
    /// Fills `bytes` from `at` on.
    fn read(&self, at: usize, bytes: &mut [u8]);
    /// Puts `bytes` at `at`.
    fn write(&mut self, at: usize, bytes: &[u8]);
}

impl Bytes for Vec<u8> {
    fn read(&self, at: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self[at..][..bytes.len()]);
    }

    fn write(&mut self, at: usize, bytes: &[u8]) {
        self[at..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// Why a launch gave no results.
#[derive(Debug)]
pub enum Failure {
    /// An `Assert` failed.
    Faulted(Faulted),
    /// Its results would depend on the order of its iterations.
    Raced(Box<Race>),
}

impl From<Faulted> for Failure {
    fn from(fault: Faulted) -> Self {
        Self::Faulted(fault)
    }
}

/// Runs `plan` on `slices`, and gives the kernel's results.
pub fn launch(plan: &Plan, scalars: &[u64], slices: &mut [impl Bytes]) -> Result<Scalars, Failure> {
    let module = plan.module();
    let mut locals = SecondaryMap::new();
    for (memory, data) in &module.memories {
        locals[memory] = match &data.kind {
            MemoryKind::Argument { .. } => continue,
            MemoryKind::Constant(bytes) => bytes.to_vec(),
            MemoryKind::Private(bytes) | MemoryKind::Scratch(bytes) | MemoryKind::Shared { bytes, .. } => {
                vec![0; *bytes as usize]
            }
        };
    }
    Interpreter::new(plan.host())
        .call(scalars, &mut Launch { module, slices, locals, detector: Detector::default(), iterations: 0 })
}

struct Launch<'a, S> {
    module: &'a Module,
    slices: &'a mut [S],
    locals: SecondaryMap<Memory, Vec<u8>>,
    /// That of the dispatch that is under way.
    detector: Detector<'a>,
    /// How many iterations or blocks of that dispatch have begun.
    iterations: u64,
}

impl<S: Bytes> Launch<'_, S> {
    fn bytes(&mut self, memory: Memory) -> &mut dyn Bytes {
        match self.module.memories[memory].kind {
            MemoryKind::Argument { slice, .. } => &mut self.slices[slice as usize],
            _ => &mut self.locals[memory],
        }
    }

    /// Runs every iteration whose first `dimension` indices are those at the start of `params`.
    fn iterate(
        &mut self,
        body: &mut Interpreter,
        bounds: &[u64],
        dimension: usize,
        params: &mut [u64],
    ) -> Result<Scalars, Failure> {
        let Some(&[start, end]) = bounds.get(2 * dimension..2 * dimension + 2) else {
            self.begin_iteration(&params[..dimension]);
            return body.call(params, self).map_err(|failure| match failure {
                Failure::Faulted(fault) => Faulted { iteration: params[..dimension].to_vec(), ..fault }.into(),
                race => race,
            });
        };
        for index in start..end {
            params[dimension] = index;
            self.iterate(body, bounds, dimension + 1, params)?;
        }
        Ok(Scalars::new())
    }
}

impl<S: Bytes> Effects for Launch<'_, S> {
    type Error = Failure;

    fn dispatch(&mut self, function: FunctionId, bounds: &[u64], arguments: &[u64]) -> Result<Scalars, Failure> {
        let mut params = [&bounds[..bounds.len() / 2], arguments].concat();
        let function = &self.module.functions[function];
        // Serial code has nothing to race with.
        self.detector = if bounds.is_empty() { Detector::default() } else { Detector::new(self.module, function) };
        self.iterations = 0;
        self.iterate(&mut Interpreter::new(function), bounds, 0, &mut params)
    }

    fn touch(&mut self, touch: Touch) -> Result<(), Failure> {
        self.detector.touch(touch).map_err(Failure::Raced)
    }

    fn begin_iteration(&mut self, indices: &[u64]) {
        self.iterations += 1;
        self.detector.begin_block();
        self.detector.run_thread(0, indices);
    }

    fn threads(&mut self, function: FunctionId, counts: &[u64], arguments: &[u64]) -> Result<(), Failure> {
        let (mut phase, mut params) =
            (Interpreter::new(&self.module.functions[function]), [counts, arguments].concat());
        (0..counts.iter().product()).try_for_each(|thread: u64| {
            counts.iter().zip(&mut params).rfold(thread, |rest, (count, index)| {
                *index = rest % count;
                rest / count
            });
            self.detector.run_thread(thread as u32, &[self.iterations - 1, thread]);
            phase.call(&params, self).map(drop)
        })
    }

    fn barrier(&mut self, scope: BarrierScope) {
        let warps = self.module.most_threads().div_ceil(WARP_THREADS);
        match scope {
            BarrierScope::Block => self.detector.barrier(Scope::Block),
            BarrierScope::Warp => (0..warps).for_each(|warp| self.detector.barrier(Scope::Warp(warp))),
            BarrierScope::Internal => {}
        }
    }

    fn load(&mut self, memory: Memory, at: u64, scalar: Scalar) -> u64 {
        let mut bytes = [0; 8];
        self.bytes(memory).read(at as usize, &mut bytes[..scalar.bytes() as usize]);
        u64::from_le_bytes(bytes)
    }

    fn store(&mut self, memory: Memory, at: u64, scalar: Scalar, bits: u64) {
        self.bytes(memory).write(at as usize, &bits.to_le_bytes()[..scalar.bytes() as usize]);
    }
}
