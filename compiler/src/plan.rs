//! The pipeline that every device shares, from the front end's module to a launch plan.

use crate::{Diagnostic, ir::*, passes};
use rustc_hash::FxHashMap;

/// Who runs the code around a kernel's parallel loops, where it touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SerialCode {
    /// The host, which can reach the device's memory.
    OnHost,
    /// The device, as a dispatch of one thread.
    OnDevice,
}

/// A kernel as host steps and dispatches.
///
/// The module's entry is the host steps. Each other function is one iteration of a `Dispatch` in it. None has a
/// `Parallel`, a `Recurse` or a variable. In a grid kernel an iteration is a block, and there are its phases too.
#[derive(Debug)]
pub struct Plan {
    module: Module,
    strips: FxHashMap<FunctionId, passes::Strips>,
    /// The dispatches that keep their indices, for the few launches that the better ones do not suit.
    spares: Vec<FunctionId>,
}

impl Plan {
    /// Plans a launch of `module`'s kernel, which has no `Call`.
    pub fn new(module: Module, serial: SerialCode) -> Result<Self, Diagnostic> {
        Self::with_runner(module, serial, passes::Runner::Loop)
    }

    /// The same for a CPU, which goes through each loop in the order that suits its caches.
    pub fn for_cpu(module: Module) -> Result<Self, Diagnostic> {
        let mut plan = Self::new(module, SerialCode::OnHost)?;
        if plan.module.options.block.is_some() {
            return Ok(plan);
        }
        for pass in [passes::write_out_channels, passes::unflatten_loops, passes::interchange_loops] {
            let dispatches = plan.dispatches();
            plan.spares.extend(pass(&mut plan.module, &dispatches));
        }
        for (function, dimensions) in plan.dispatches() {
            let strips = passes::find_strips(&mut plan.module, function, dimensions.into());
            plan.strips.extend(strips.map(|strips| (function, strips)));
        }
        plan.module.functions.values().for_each(|function| plan.module.check(function));
        Ok(plan)
    }

    /// The same for a GPU, whose subgroups may be known to have a number of lanes, and whose workgroups have at most so
    /// many `invocations`.
    pub fn for_gpu(mut module: Module, subgroup: Option<u32>, invocations: u32) -> Result<Self, Diagnostic> {
        module.options.invocations = Some(invocations);
        Self::with_runner(module, SerialCode::OnDevice, passes::Runner::Invocations { subgroup })
    }

    fn with_runner(mut module: Module, serial: SerialCode, runner: passes::Runner) -> Result<Self, Diagnostic> {
        module.functions.values().for_each(|function| module.check(function));
        // Recursion goes first, because it needs the variables that would otherwise become results and parameters.
        let mut kernel = passes::remove_recursion(&mut module.memories, module.functions[module.entry].clone());
        kernel = passes::sequence_inner_loops(&kernel).unwrap_or(kernel);
        module.check(&kernel);
        kernel = passes::promote_variables(&kernel);
        kernel = passes::unroll_loops(&kernel).unwrap_or(kernel);
        // Only now are indices known to be constant, and an array's elements may be the indices of another.
        while let Some(promoted) = passes::promote_arrays(&module, &kernel)
            .or_else(|| passes::remove_filled_arrays(&module, &kernel))
            .or_else(|| passes::choose_between_constants(&module, &kernel))
        {
            kernel = passes::promote_variables(&promoted);
        }
        module.check(&kernel);
        passes::refuse_waiting(&kernel)?;
        module.functions = passes::outline_dispatches(&kernel, serial);
        module.entry = module.functions.keys().next_back().expect("the host steps");
        module.functions.values().for_each(|function| module.check(function));
        let mut plan = Self { module, strips: FxHashMap::default(), spares: Vec::new() };
        if plan.module.options.block.is_some() {
            for (function, _) in plan.dispatches().into_iter().filter(|&(_, dimensions)| dimensions > 0) {
                passes::split_at_barriers(&mut plan.module, function, runner)?;
                plan.module.check(&plan.module.functions[function]);
            }
            return Ok(plan);
        }
        for (function, bounds) in plan.dispatched() {
            let extent =
                |range: &[Value]| Some(plan.host().constant(range[1])?.saturating_sub(plan.host().constant(range[0])?));
            let extents: Vec<_> = bounds.chunks(2).map(extent).collect();
            passes::refuse_races(&plan.module, &plan.module.functions[function], &extents)?;
        }
        Ok(plan)
    }

    /// The host steps and the dispatches, with the memories and faults that they use.
    #[inline]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The host steps.
    pub fn host(&self) -> &Function {
        &self.module.functions[self.module.entry]
    }

    /// The function and the number of dimensions of each dispatch.
    pub fn dispatches(&self) -> Vec<(FunctionId, u8)> {
        self.dispatched().into_iter().map(|(function, bounds)| (function, bounds.len() as u8 / 2)).collect()
    }

    /// The height and the width of the rectangles of iterations that `function` is best run in, if it has any.
    pub fn strip_extents(&self, function: FunctionId) -> Option<[u32; 2]> {
        self.strips(function).map(|strips| strips.extents)
    }

    pub(crate) fn strips(&self, function: FunctionId) -> Option<&passes::Strips> {
        self.strips.get(&function)
    }

    pub(crate) fn is_spare(&self, function: FunctionId) -> bool {
        self.spares.contains(&function)
    }

    /// The function of each dispatch, and the host's values for its bounds.
    fn dispatched(&self) -> Vec<(FunctionId, &[Value])> {
        let mut dispatches = Vec::new();
        self.host().walk(&self.host().body.insts, &mut |_, data| {
            if let Op::Dispatch { function, dimensions } = data.op {
                dispatches.push((function, &data.operands[..2 * usize::from(dimensions)]));
            }
        });
        dispatches
    }
}
