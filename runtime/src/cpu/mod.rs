//! The CPU devices: compiling a plan's functions when they are first needed.

mod clock;
mod code;
mod cores;
mod launch;
mod pace;
mod perf;
mod shares;
mod shelf;
mod spread;
mod tables;
mod team;
mod tiles;

use crate::backend::{Backend, Executable};
use crate::{Error, Explanation, memory::MIN_ALIGN, slice::Slice, timer::Clock};
use code::Code;
use lanecast_compiler::front::Audience;
use lanecast_compiler::ir::{FunctionId, Memory, MemoryKind, Module};
use lanecast_compiler::lanes::{self, Accumulator, Emitter, Sharing, Variant};
use lanecast_compiler::x86::{Processor, X86};
use lanecast_compiler::{Plan, cranelift::Cranelift};
use pace::Pace;
use shelf::Shelf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub struct Cpu {
    emitter: Arc<dyn Emitter>,
    /// The most threads that a launch may use.
    thread_limit: Arc<AtomicUsize>,
}

impl Cpu {
    /// The names of the CPU devices, fastest first.
    pub const NAMES: [&str; 3] = ["cpu:avx512", "cpu:avx2", "cpu:cranelift"];

    /// Opens one of [`Cpu::NAMES`].
    pub fn open(device: &'static str) -> Result<Self, Error> {
        let emitter: Result<Arc<dyn Emitter>, String> = match device {
            "cpu:cranelift" => {
                Cranelift::for_host().map(|emitter| Arc::new(emitter) as _).map_err(|error| error.to_string())
            }
            _ => {
                let isa = if device == "cpu:avx2" { X86::Avx2 } else { X86::Avx512 };
                processor(isa)
                    .map(|processor| Arc::new(processor) as _)
                    .map_err(|feature| format!("this processor has no {feature}"))
            }
        };
        emitter
            .map(|emitter| Self { emitter, thread_limit: Arc::new(usize::MAX.into()) })
            .map_err(|reason| Error::Unavailable { device, reason })
    }
}

/// This processor held to `isa`, or the feature that it lacks for that.
#[cfg(target_arch = "x86_64")]
fn processor(isa: X86) -> Result<Processor, &'static str> {
    macro_rules! missing {
        ($($feature:tt)*) => { None$(.or((!is_x86_feature_detected!($feature)).then_some($feature)))* };
    }
    let avx512 = missing!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl").filter(|_| isa == X86::Avx512);
    let has_vbmi = isa == X86::Avx512 && missing!("avx512vbmi" "avx512bitalg" "avx512vpopcntdq").is_none();
    let processor = Processor { isa, has_vbmi };
    avx512.or(missing!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt")).map_or(Ok(processor), Err)
}

#[cfg(not(target_arch = "x86_64"))]
fn processor(_: X86) -> Result<Processor, &'static str> {
    Err("x86-64 instructions")
}

impl Backend for Cpu {
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error> {
        let plan = Plan::for_cpu(module)?;
        let mut routines: Vec<Option<Routine>> = plan.module().functions.values().map(|_| None).collect();
        for (function, dimensions) in plan.dispatches().into_iter().chain([(plan.module().entry, 0)]) {
            routines[function.as_u32() as usize] = Some(Routine::new(&plan, function, dimensions.into()));
        }
        let (mut scratch, mut addressed) = (None, 0);
        for (position, memory) in plan.module().memories.values().enumerate() {
            match memory.kind {
                MemoryKind::Private(_) | MemoryKind::Shared { .. } => continue,
                MemoryKind::Scratch(bytes) => *scratch.get_or_insert(0) += scratch_bytes(bytes),
                MemoryKind::Argument { .. } | MemoryKind::Constant(_) => {}
            }
            addressed = position + 1;
        }
        Ok(Box::new(Kernel {
            plan,
            emitter: self.emitter.clone(),
            thread_limit: self.thread_limit.clone(),
            scratch: scratch.map(Shelf::new),
            addressed,
            routines,
            compiling: Clock::default(),
        }))
    }

    fn audience(&self) -> Audience {
        Audience::Cpu(self.emitter.arithmetic())
    }

    fn shares_host_atomics(&self) -> bool {
        true
    }

    fn limit_threads(&self, limit: usize) {
        self.thread_limit.store(limit, Relaxed);
    }
}

/// The room that a local of `bytes` bytes takes among those that last a whole launch.
fn scratch_bytes(bytes: u32) -> usize {
    (bytes as usize).next_multiple_of(MIN_ALIGN)
}

struct Kernel {
    plan: Plan,
    emitter: Arc<dyn Emitter>,
    thread_limit: Arc<AtomicUsize>,
    /// Memory for the locals that last a whole launch, one after another.
    scratch: Option<Shelf>,
    /// No memory from this position on is outside a frame.
    addressed: usize,
    /// One for each function of the plan but a grid's phases.
    routines: Vec<Option<Routine>>,
    compiling: Clock,
}

/// Threads that wrote fewer neighbouring elements than this would share cache lines.
const LEAST_ROW_GRAIN: u32 = 16;

struct Routine {
    dimensions: usize,
    /// How many rows, and how many iterations of a row, should stay on one thread.
    least_grain: [u32; 2],
    pace: Pace,
    accumulators: Vec<(Memory, Accumulator)>,
    /// Memory for their tables, if there are any.
    tables: Option<Box<Shelf>>,
    has_other_atomics: bool,
    variants: [OnceLock<Result<Code, Error>>; Variant::COUNT],
}

impl Routine {
    fn new(plan: &Plan, id: FunctionId, dimensions: usize) -> Self {
        let (module, function) = (plan.module(), &plan.module().functions[id]);
        let atomics = lanes::atomic_memories(module, function);
        let accumulators: Vec<_> = atomics.iter().filter_map(|(&memory, &kind)| Some((memory, kind?))).collect();
        Self {
            dimensions,
            least_grain: match plan.strip_extents(id) {
                _ if module.options.block.is_some() => [1; 2],
                Some(extents) => extents,
                None => [1, LEAST_ROW_GRAIN],
            },
            pace: Pace::new(lanes::estimate_work(module, function)),
            tables: (!accumulators.is_empty()).then(|| Box::new(tables::shelf(accumulators.len()))),
            has_other_atomics: atomics.len() > accumulators.len(),
            accumulators,
            variants: std::array::from_fn(|_| OnceLock::new()),
        }
    }

    /// Sharing that makes no difference to this routine counts as [`Sharing::All`].
    #[inline]
    fn canonical(&self, variant: Variant) -> Variant {
        let matters = !self.accumulators.is_empty() || (self.has_other_atomics && variant.sharing == Sharing::Nothing);
        if matters { variant } else { Variant { sharing: Sharing::All, ..variant } }
    }
}

impl Kernel {
    #[inline]
    fn routine(&self, function: FunctionId) -> &Routine {
        self.routines[function.as_u32() as usize].as_ref().expect("only its block calls a phase")
    }

    #[inline(always)]
    fn code(&self, function: FunctionId, variant: Variant) -> Result<&Code, Error> {
        let routine = self.routine(function);
        let variant = routine.canonical(variant);
        match routine.variants[variant.index()].get() {
            Some(Ok(code)) => Ok(code),
            _ => self.first_code(function, variant),
        }
    }

    #[cold]
    #[inline(never)]
    fn first_code(&self, function: FunctionId, variant: Variant) -> Result<&Code, Error> {
        let slot = &self.routine(function).variants[variant.index()];
        slot.get_or_init(|| self.generate(function, variant)).as_ref().map_err(Error::clone)
    }

    fn generate(&self, function: FunctionId, variant: Variant) -> Result<Code, Error> {
        let start = Instant::now();
        let lowered = lanes::lower(&self.plan, function, self.routine(function).dimensions, variant, &*self.emitter);
        let machine_code = self.emitter.emit(&lowered.function).map_err(|error| Error::Device(error.to_string()))?;
        let code = Code::new(&machine_code, &lowered, || self.name(function, variant));
        self.compiling.add(start.elapsed());
        code
    }

    /// What a profiler calls a variant.
    fn name(&self, function: FunctionId, Variant { general, huge, sharing }: Variant) -> String {
        let place = self.plan.location(function).map_or("host steps".into(), |location| location.to_string());
        let flags = [
            (general, ", general"),
            (huge, ", huge"),
            (sharing == Sharing::NoAccumulator, ", tables"),
            (sharing == Sharing::Nothing, ", unshared"),
        ];
        let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
        format!("lanecast::{} [{place}{flags}]", self.plan.host().name)
    }
}

impl Executable for Kernel {
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error> {
        launch::launch(self, scalars, slices, results)
    }

    fn finish_compiling(&self) -> Result<(), Error> {
        for (function, dimensions) in self.plan.dispatches().into_iter().chain([(self.plan.module().entry, 0)]) {
            let has_general = dimensions > 0 && self.plan.module().options.block.is_none();
            let mut variants = Variant::all().filter(|variant| has_general || !variant.general);
            variants.try_for_each(|variant| self.code(function, variant)?.stock())?;
            self.routine(function).tables.as_deref().map_or(Ok(()), Shelf::stock)?;
        }
        self.scratch.as_ref().map_or(Ok(()), Shelf::stock)
    }

    fn explain(&self) -> Result<Explanation, Error> {
        lanes::explain(&self.plan, &*self.emitter).map_err(|error| Error::Device(error.to_string()))
    }

    fn time_compiling(&self) -> Duration {
        self.compiling.total()
    }
}
