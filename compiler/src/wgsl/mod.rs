//! The GPU back end: one WGSL shader for each dispatch of a plan.
//!
//! WGSL lacks some of the IR's types and operations and gives others a looser meaning. Passes from IR to IR close that
//! gap, so the writer has only to spell what is left.

mod atomics;
mod blocks;
mod entry;
mod floats;
mod integers;
mod interface;
mod memory;
mod program;
mod rounding;
mod term;
mod types;
mod write;

pub use interface::{Binding, Group, Outcome, Report, Resource, Shader, Window};
pub use write::Trial;

use crate::{Diagnostic, Plan, ir::*};

/// The optional types that an adapter has. Every shader needs 64-bit integers.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// `i16` and `u16`, in buffers too. Without them they are held in 32 bits and packed in words.
    pub int16: bool,
    /// `f64`. Without it, a dispatch that uses one is refused.
    pub float64: bool,
    /// Atomics of 64 bits. Without them, a dispatch that uses one is refused.
    pub atomic64: bool,
}

impl Features {
    /// Whether WGSL has no such integer, so that it is held in a wider one.
    fn widens(self, scalar: Scalar) -> bool {
        scalar.is_int() && scalar.bytes() < if self.int16 { 2 } else { 4 }
    }
}

/// Translates each dispatch of a plan whose serial code runs on the device.
pub fn compile(plan: &Plan, features: Features) -> Result<Vec<Shader>, Diagnostic> {
    let dispatches = plan.dispatches().into_iter();
    dispatches.map(|(function, dimensions)| translate(plan, function, dimensions.into(), features)).collect()
}

fn translate(plan: &Plan, function: FunctionId, dimensions: usize, features: Features) -> Result<Shader, Diagnostic> {
    let source = &plan.module().functions[function];
    let mut phases = vec![source];
    source.walk(&source.body.insts, &mut |_, data| {
        if let Op::Threads { function, .. } = data.op {
            phases.push(&plan.module().functions[function]);
        }
    });
    for function in phases {
        types::require_features(function, features)?;
        atomics::require_width(function, features)?;
    }
    memory::require_small_locals(plan.module(), source)?;

    let mut program = entry::wrap(plan, source, dimensions);
    atomics::legalise(&mut program);
    // From here on, every operation is on a scalar or on a vector that WGSL has.
    types::split_long_vectors(&mut program);
    // The routines that mend floats use integer operations that need mending in turn.
    floats::legalise(&mut program);
    integers::legalise(&mut program);
    // Accesses must still have their own types, since those decide how each memory is declared.
    let arrays = memory::legalise(&mut program, features);
    types::widen_small_integers(&mut program, features);

    let group = program.group;
    Ok(Shader {
        group,
        shared_bytes: arrays.iter().map(memory::Array::shared_bytes).sum(),
        function,
        name: source.name,
        source: write::shader(&program, &arrays),
        trials: write::trials(&program.module),
        bindings: arrays.iter().filter_map(|array| array.binding.clone()).collect(),
        results: source.results.len(),
        offsets: program.offsets,
    })
}
