//! The CPU devices: compiling a plan's functions when they are first needed.

mod code;
mod launch;
mod perf;
mod spread;
mod tables;

use crate::backend::{Backend, Executable};
use crate::{Error, Explanation, memory::HostBlock, pool::Pool, slice::Slice, timer::Clock};
use code::Code;
use lanecast_compiler::ir::{FunctionId, Memory, Module};
use lanecast_compiler::lanes::{self, Accumulator, Emitter, Sharing, Variant};
use lanecast_compiler::{Plan, SerialCode, cranelift::Cranelift, x86::X86};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub struct Cpu {
    emitter: Arc<dyn Emitter>,
    /// Memory for the locals that last a whole launch.
    scratch: Pool<HostBlock>,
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
                missing_feature(isa)
                    .map_or(Ok(Arc::new(isa)), |feature| Err(format!("this processor has no {feature}")))
            }
        };
        emitter
            .map(|emitter| Self { emitter, scratch: Pool::default() })
            .map_err(|reason| Error::Unavailable { device, reason })
    }
}

#[cfg(target_arch = "x86_64")]
fn missing_feature(isa: X86) -> Option<&'static str> {
    macro_rules! missing {
        ($($feature:tt)*) => { None$(.or((!is_x86_feature_detected!($feature)).then_some($feature)))* };
    }
    let avx512 = missing!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl").filter(|_| isa == X86::Avx512);
    avx512.or(missing!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"))
}

#[cfg(not(target_arch = "x86_64"))]
fn missing_feature(_: X86) -> Option<&'static str> {
    Some("x86-64 instructions")
}

impl Backend for Cpu {
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error> {
        let plan = Plan::new(module, SerialCode::OnHost)?;
        let functions = plan.module().functions.values();
        let mut routines: Vec<_> = functions
            .map(|function| Routine {
                work: lanes::estimate_work(plan.module(), function),
                atomics: lanes::atomic_memories(plan.module(), function),
                ..Routine::default()
            })
            .collect();
        for (function, dimensions) in plan.dispatches() {
            routines[function.as_u32() as usize].dimensions = dimensions.into();
        }
        Ok(Box::new(Kernel {
            plan,
            emitter: self.emitter.clone(),
            scratch: self.scratch.clone(),
            routines,
            compiling: Clock::default(),
        }))
    }

    fn shares_host_atomics(&self) -> bool {
        true
    }
}

struct Kernel {
    plan: Plan,
    emitter: Arc<dyn Emitter>,
    scratch: Pool<HostBlock>,
    /// One for each function of the plan.
    routines: Vec<Routine>,
    compiling: Clock,
}

#[derive(Default)]
struct Routine {
    dimensions: usize,
    /// A guess at the operations in one iteration.
    work: u64,
    atomics: BTreeMap<Memory, Option<Accumulator>>,
    variants: [OnceLock<Result<Code, Error>>; Variant::COUNT],
}

impl Kernel {
    fn routine(&self, function: FunctionId) -> &Routine {
        &self.routines[function.as_u32() as usize]
    }

    fn code(&self, function: FunctionId, mut variant: Variant) -> Result<&Code, Error> {
        let routine = self.routine(function);
        if routine.atomics.is_empty() {
            variant.sharing = Default::default();
        }
        let compiled = routine.variants[variant.index()].get_or_init(|| {
            let start = Instant::now();
            let lowered = lanes::lower(&self.plan, function, routine.dimensions, variant, &*self.emitter);
            let machine_code =
                self.emitter.emit(&lowered.function).map_err(|error| Error::Device(error.to_string()))?;
            let code = Code::new(&machine_code, lowered.frame_bytes, || self.name(function, variant));
            self.compiling.add(start.elapsed());
            code
        });
        compiled.as_ref().map_err(Error::clone)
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
            variants.try_for_each(|variant| self.code(function, variant).map(drop))?;
        }
        Ok(())
    }

    fn explain(&self) -> Result<Explanation, Error> {
        lanes::explain(&self.plan, &*self.emitter).map_err(|error| Error::Device(error.to_string()))
    }

    fn time_compiling(&self) -> Duration {
        self.compiling.total()
    }
}
