//! Shaders for one launch's sizes.
//!
//! The host knows a dispatch's bounds and arguments, so it can find the range and the alignment of each index. What
//! follows from those are *facts*, such as that a check holds. A shader is compiled for a set of facts and not for the
//! numbers, so it serves every launch of which they are true.

mod gang;
mod known;
mod prove;
mod simplify;
mod steps;
mod wide;

pub use wide::MAX_BLOCK_BYTES;

use super::{Features, Paging, Shader, translate, with_phases};
use crate::{Plan, ir::*};
use smallvec::SmallVec;

/// What is true of an instruction whenever it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Fact {
    /// Whether a comparison or an `Assert` holds, a `Min` or `Max` gives its first operand, or a subtraction does not saturate.
    outcome: Option<bool>,
    /// A type of 32 bits in which it gives the same, if its integers have another size.
    narrow: Option<Scalar>,
    /// Where in its slice an access lies.
    alignment: Option<Alignment>,
}

/// An address is `residue` bytes past a multiple of `modulus`, which is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Alignment {
    modulus: u8,
    residue: u8,
}

impl Fact {
    fn common(self, other: Self) -> Self {
        fn same<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<T> {
            if a == b { a } else { None }
        }
        Self {
            outcome: same(self.outcome, other.outcome),
            narrow: same(self.narrow, other.narrow),
            alignment: same(self.alignment, other.alignment),
        }
    }
}

/// What is true of a dispatch with some bounds and arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    lanes: u32,
    /// For each of the functions that it runs, by instruction.
    of_functions: Vec<Vec<Fact>>,
}

impl Facts {
    /// Keeps only what is in `other` too, if both are about gangs or neither is.
    pub fn keep_common(&mut self, other: &Self) {
        if self.lanes == other.lanes {
            let pairs = self.of_functions.iter_mut().flatten().zip(other.of_functions.iter().flatten());
            pairs.for_each(|(own, &other)| *own = own.common(other));
        }
    }

    /// Whether a shader for `other` is right wherever these hold.
    pub fn imply(&self, other: &Self) -> bool {
        let mut pairs = self.of_functions.iter().flatten().zip(other.of_functions.iter().flatten());
        self.lanes == other.lanes && pairs.all(|(own, &other)| own.common(other) == other)
    }
}

/// Finds the facts of one of a plan's dispatches, and translates it for them.
#[derive(Debug)]
pub struct Specialiser {
    /// The dispatch's function, and its phases.
    functions: Vec<FunctionId>,
    dimensions: usize,
    gang: Option<gang::Gang>,
}

impl Specialiser {
    /// For the dispatch of `function`.
    pub fn new(plan: &Plan, function: FunctionId, dimensions: usize) -> Self {
        let is_loop = dimensions > 0 && plan.module().options.block.is_none();
        let gang = is_loop.then(|| gang::form(plan.module(), &plan.module().functions[function], dimensions - 1));
        Self { functions: with_phases(plan.module(), function), dimensions, gang: gang.flatten() }
    }

    /// How many neighbouring iterations a thread could run.
    pub fn lanes(&self) -> u32 {
        self.gang.as_ref().map_or(1, |gang| gang.lanes)
    }

    fn sources<'a>(&'a self, plan: &'a Plan, lanes: u32) -> SmallVec<[(FunctionId, &'a Function); 4]> {
        match self.gang.as_ref().filter(|_| lanes > 1) {
            Some(gang) => [(self.functions[0], &gang.function)].into_iter().collect(),
            None => self.functions.iter().map(|&id| (id, &plan.module().functions[id])).collect(),
        }
    }

    /// Those of the dispatch's `arguments` on which its facts may depend.
    pub fn relevant<'a>(&self, plan: &'a Plan, arguments: &'a [u64]) -> impl Iterator<Item = u64> + use<'a> {
        let function = &plan.module().functions[self.functions[0]];
        let params = function.body.params[self.dimensions..].iter().zip(arguments);
        params.filter(|&(&param, _)| !function.ty(param).scalar.is_float()).map(|(_, &bits)| bits)
    }

    /// `bounds` are not empty, and count gangs if there are several `lanes`. `offsets` are as for [`Shader::slots`].
    pub fn facts(&self, plan: &Plan, lanes: u32, bounds: &[u64], arguments: &[u64], offsets: &[u64]) -> Facts {
        // Only a gang has a use for alignments.
        let offsets = if lanes > 1 { offsets } else { &[] };
        let launch = prove::Launch { module: plan.module(), bounds, arguments, offsets };
        Facts { lanes, of_functions: prove::facts(&launch, &self.sources(plan, lanes)) }
    }

    /// Whether a gang's stores are aligned. If not, neighbouring threads would each write scattered parts of a line.
    pub fn suits_gangs(&self, plan: &Plan, facts: &Facts) -> bool {
        self.gang.as_ref().is_some_and(|gang| gang.stores_are_aligned(plan.module(), &facts.of_functions[0]))
    }

    /// The shader for launches of which `facts` are true.
    pub fn translate(&self, plan: &Plan, facts: &Facts, features: Features) -> Shader {
        let mut module = plan.module().clone();
        for ((id, source), of_function) in self.sources(plan, facts.lanes).into_iter().zip(&facts.of_functions) {
            let blocks = if facts.lanes > 1 {
                wide::choose_blocks(&mut module, source, of_function)
            } else {
                Default::default()
            };
            module.functions[id] = simplify::apply(source, of_function, blocks);
        }
        translate(&module, self.functions[0], self.dimensions, facts.lanes, features, Paging::Surplus)
    }
}
