//! The GPU back end: one WGSL shader for each dispatch of a plan.
//!
//! WGSL lacks some of the IR's types and operations and gives others a looser meaning. Passes from IR to IR close that
//! gap, so the writer has only to spell what is left.

mod atomics;
mod batches;
mod blocks;
mod doubles;
mod entry;
mod floats;
mod format;
mod integers;
mod interface;
mod locals;
mod memory;
mod pages;
mod pairs;
mod placement;
mod program;
mod refine;
mod rounding;
mod specialise;
mod term;
#[cfg(test)]
mod testing;
mod types;
mod write;

pub use interface::{Binding, Group, Outcome, Report, Resource, Shader, Space, Window};
pub use specialise::{Facts, MAX_BLOCK_BYTES, Specialiser};
pub use write::Trial;

use crate::{Diagnostic, Plan, ir::*};
use placement::{Paging, Placement};

/// What an adapter has, and how far its driver can be trusted.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// Arrays of `i16` and `u16`. Without them they are packed in words.
    pub int16: bool,
    /// Arithmetic on those. Without it they are held in 32 bits.
    pub int16_arithmetic: bool,
    /// `i64` and `u64`. Without them, each is a pair of words, and there must be no `float64` or `atomic64`.
    pub int64: bool,
    /// `f64`. Without it, one is held as its bits and computed in integers.
    pub float64: bool,
    /// Atomics of 64 bits. Without them, a dispatch that uses one is refused.
    pub atomic64: bool,
    /// An atomic addition of `f32`s that rounds to nearest. Without it, that is a loop.
    pub atomic_float_add: bool,
    /// The driver will be told to keep to IEEE 754, and does. Its `fma` is fused, and its estimates are NVIDIA's.
    pub ieee_floats: bool,
    /// It runs on the CPU, where a driver may cut loops short, or recompile for the values of uniforms.
    pub software: bool,
    /// How many threads the workgroup of a parallel loop has.
    pub loop_threads: u32,
    /// How many storage buffers a shader may bind.
    pub bindings: u32,
    /// A power of two that one of those can hold.
    pub page_bytes: u32,
}

impl Features {
    /// Whether no array can hold such an integer, so that it is packed in words.
    fn packs(self, scalar: Scalar) -> bool {
        scalar.is_int() && scalar.bytes() < if self.int16 { 2 } else { 4 }
    }

    /// Whether such an integer is computed in a wider one.
    fn widens(self, scalar: Scalar) -> bool {
        self.packs(scalar) || (scalar.is_int() && scalar.bytes() == 2 && !self.int16_arithmetic)
    }
}

/// Translates each dispatch of a plan whose serial code runs on the device.
pub fn compile(plan: &Plan, features: Features) -> Result<Vec<Shader>, Diagnostic> {
    let dispatches = plan.dispatches().into_iter();
    let translated = dispatches.map(|(function, dimensions)| {
        require_support(plan.module(), function, features)?;
        Ok(translate(plan.module(), function, dimensions.into(), 1, features, Paging::Surplus))
    });
    translated.collect()
}

/// Translates a dispatch that [`compile`] has accepted, for buffers that fit no binding: all lie in up to `pages` pages.
pub fn compile_paged(plan: &Plan, function: FunctionId, dimensions: usize, features: Features, pages: u32) -> Shader {
    translate(plan.module(), function, dimensions, 1, features, Paging::All(pages))
}

fn require_support(module: &Module, function: FunctionId, features: Features) -> Result<(), Diagnostic> {
    for id in with_phases(module, function) {
        atomics::require_width(&module.functions[id], features)?;
        types::require_own_types(&module.functions[id], features)?;
    }
    Ok(())
}

/// A dispatch's function, and then the phases that it runs.
fn with_phases(module: &Module, function: FunctionId) -> Vec<FunctionId> {
    let (source, mut all) = (&module.functions[function], vec![function]);
    source.walk(&source.body.insts, &mut |_, data| {
        if let Op::Threads { function, .. } = data.op {
            all.push(function);
        }
    });
    all
}

/// The function runs a gang of `lanes` iterations.
fn translate(
    module: &Module,
    function: FunctionId,
    dimensions: usize,
    lanes: u32,
    features: Features,
    paging: Paging,
) -> Shader {
    let source = &module.functions[function];
    let mut program = entry::wrap(module, source, dimensions, lanes, features);
    batches::form(&mut program);
    let placement = Placement::new(&mut program, paging);
    atomics::legalise(&mut program, &placement);
    // From here on, every operation is on a scalar or on a vector that WGSL has.
    types::split_long_vectors(&mut program);
    // The routines that mend floats use integer operations that need mending in turn.
    floats::legalise(&mut program);
    integers::legalise(&mut program);
    // Accesses must still have their own types, since those decide how each memory is declared.
    let mut arrays = memory::legalise(&mut program, &placement);
    // The buffer of locals may itself be paged.
    locals::interleave(&mut program, &placement, &mut arrays);
    let spaces = pages::select(&mut program, &placement, &mut arrays);
    // Every pass above may add 64-bit integers.
    pairs::legalise(&mut program, &mut arrays);
    types::widen_small_integers(&mut program);

    let group = program.group;
    Shader {
        group,
        lanes,
        fast_math: module.options.fast_math,
        shared_bytes: arrays.iter().map(memory::Array::shared_bytes).sum(),
        function,
        name: source.name,
        source: write::shader(&program, &arrays),
        trials: write::trials(&program.module),
        bindings: arrays.iter().filter_map(|array| array.binding.clone()).collect(),
        results: source.results.len(),
        offsets: program.offsets,
        starts: program.starts,
        spaces,
    }
}
