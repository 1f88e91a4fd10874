//! Chooses the shaders for one dispatch: the general one if it is small, and else one for its facts.

use super::kernel::{Kernel, Pipeline};
use crate::Error;
use lanecast_compiler::interpret::Scalars;
use lanecast_compiler::wgsl::{self, Facts, Specialiser};
use smallvec::{SmallVec, smallvec};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// With fewer threads, a dispatch takes about as long whatever its shader does.
const MIN_THREADS: u64 = 1 << 12;
/// With fewer iterations, gangs would leave part of a large GPU idle.
const MIN_FOR_GANGS: u64 = 1 << 20;
/// The ends of rows that fill no gang are dispatches of their own. This many iterations, in rows this long, repay those.
const MIN_FOR_RAGGED_GANGS: u64 = 1 << 22;
const MIN_GANGS_IN_RAGGED_ROW: u64 = 32;
/// After this many shaders, each new one is only for what its facts have in common with the earlier ones.
const EXACT_SHADERS: usize = 3;
const MAX_SHADERS: usize = 6;
/// How many of the latest choices are remembered.
const RECALLED: usize = 8;

/// Which dispatches get a shader of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Never,
    IfLarge,
    Always,
}

impl Policy {
    pub fn from_environment() -> Result<Self, String> {
        match std::env::var_os("LANECAST_SPECIALISE") {
            None => Ok(Self::IfLarge),
            Some(word) if word == "never" => Ok(Self::Never),
            Some(word) if word == "always" => Ok(Self::Always),
            Some(word) => Err(format!("LANECAST_SPECIALISE is {word:?}, and not `always` or `never`")),
        }
    }
}

/// Pipelines with their bounds, which together run each iteration once.
pub type Parts = SmallVec<[(Arc<Pipeline>, Scalars); 1]>;

/// All the pipelines of one of a plan's dispatches.
pub struct Family {
    pub general: Arc<Pipeline>,
    special: Mutex<Option<Special>>,
    /// For buffers that the general one cannot be given, by the number of pages.
    paged: Mutex<BTreeMap<u32, Arc<Pipeline>>>,
}

struct Special {
    specialiser: Specialiser,
    pipelines: Vec<(Facts, Arc<Pipeline>)>,
    /// By the bounds, offsets and arguments that they were made for.
    choices: VecDeque<(Vec<u64>, Parts)>,
}

/// The numbers that a dispatch is given.
pub struct Request<'a> {
    pub bounds: &'a [u64],
    pub arguments: &'a [u64],
    pub offsets: &'a [u64],
}

impl Request<'_> {
    pub fn iterations(&self) -> u64 {
        self.bounds.as_chunks().0.iter().map(|&[start, end]| end.saturating_sub(start)).fold(1, u64::saturating_mul)
    }

    /// Its bounds, with another range for the last dimension.
    fn with_row(&self, row: [u64; 2]) -> Scalars {
        self.bounds[..self.bounds.len() - 2].iter().copied().chain(row).collect()
    }
}

impl Family {
    pub fn new(general: Pipeline) -> Self {
        Self { general: Arc::new(general), special: Mutex::new(None), paged: Mutex::default() }
    }

    fn special(&self) -> MutexGuard<'_, Option<Special>> {
        self.special.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The general one, and those that have been compiled since.
    pub fn pipelines(&self) -> Vec<Arc<Pipeline>> {
        let special = self.special();
        let special = special.iter().flat_map(|special| &special.pipelines).map(|(_, pipeline)| pipeline);
        [&self.general].into_iter().chain(special).chain(self.all_paged().values()).cloned().collect()
    }

    fn all_paged(&self) -> MutexGuard<'_, BTreeMap<u32, Arc<Pipeline>>> {
        self.paged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One with at least `pages`, or else with as many as the adapter can bind. Powers of two keep the variants few.
    pub fn paged(&self, kernel: &Kernel, dimensions: usize, pages: usize) -> Result<Arc<Pipeline>, Error> {
        let (gpu, function, mut paged) = (&kernel.gpu, self.general.shader.function, self.all_paged());
        let pages = (pages.min(gpu.sizes.pages as usize).next_power_of_two() as u32).min(gpu.sizes.pages);
        if let Some(pipeline) = paged.get(&pages) {
            return Ok(Arc::clone(pipeline));
        }
        let pipeline =
            Pipeline::new(gpu, wgsl::compile_paged(&kernel.plan, function, dimensions, gpu.features, pages))?;
        Ok(Arc::clone(paged.entry(pages).or_insert(Arc::new(pipeline))))
    }

    pub fn choose(&self, kernel: &Kernel, request: &Request) -> Result<Parts, Error> {
        let shader = &self.general.shader;
        let threads = request.iterations().saturating_mul((shader.group.threads / shader.group.iterations).into());
        let is_worthwhile = match kernel.gpu.policy {
            Policy::Never => false,
            Policy::IfLarge => threads >= MIN_THREADS,
            Policy::Always => threads > 0,
        };
        if !is_worthwhile {
            return Ok(smallvec![(Arc::clone(&self.general), request.bounds.into())]);
        }
        let mut special = self.special();
        let special = special.get_or_insert_with(|| Special {
            specialiser: Specialiser::new(&kernel.plan, shader.function, request.bounds.len() / 2),
            pipelines: Vec::new(),
            choices: VecDeque::new(),
        });
        let numbers = request.bounds.iter().chain(request.offsets).copied();
        let key: Scalars = numbers.chain(special.specialiser.relevant(&kernel.plan, request.arguments)).collect();
        if let Some((_, parts)) = special.choices.iter().find(|(other, _)| other[..] == key[..]) {
            return Ok(parts.clone());
        }
        let parts = special.choose(kernel, &self.general, request)?;
        special.choices.truncate(RECALLED - 1);
        special.choices.push_front((key.into_vec(), parts.clone()));
        Ok(parts)
    }
}

impl Special {
    fn choose(&mut self, kernel: &Kernel, general: &Arc<Pipeline>, request: &Request) -> Result<Parts, Error> {
        if let Some(parts) = self.in_gangs(kernel, general, request)? {
            return Ok(parts);
        }
        let facts = self.specialiser.facts(&kernel.plan, 1, request.bounds, request.arguments, request.offsets);
        let pipeline = self.pipeline(kernel, facts)?.unwrap_or_else(|| Arc::clone(general));
        Ok(smallvec![(pipeline, request.bounds.into())])
    }

    fn in_gangs(
        &mut self,
        kernel: &Kernel,
        general: &Arc<Pipeline>,
        request: &Request,
    ) -> Result<Option<Parts>, Error> {
        let (lanes @ 2.., &[.., start, end]) = (self.specialiser.lanes(), request.bounds) else { return Ok(None) };
        let size = u64::from(lanes);
        let (first, last) = (start.div_ceil(size), end / size);
        let (min_iterations, min_gangs) = match kernel.gpu.policy {
            Policy::Always => (1, 1),
            // A few cores are soon busy, and their dispatches are cheap beside their work.
            _ if kernel.gpu.features.software => (MIN_THREADS * size, MIN_GANGS_IN_RAGGED_ROW),
            _ if (start | end).is_multiple_of(size) => (MIN_FOR_GANGS, 1),
            _ => (MIN_FOR_RAGGED_GANGS, MIN_GANGS_IN_RAGGED_ROW),
        };
        if request.iterations() < min_iterations || last.saturating_sub(first) < min_gangs {
            return Ok(None);
        }
        let gangs = request.with_row([first, last]);
        let facts = self.specialiser.facts(&kernel.plan, lanes, &gangs, request.arguments, request.offsets);
        if !self.specialiser.suits_gangs(&kernel.plan, &facts) {
            return Ok(None);
        }
        let ends = [[start, first * size], [last * size, end]].into_iter().filter(|[start, end]| start < end);
        let ends = ends.map(|row| (Arc::clone(general), request.with_row(row)));
        Ok(self.pipeline(kernel, facts)?.map(|pipeline| [(pipeline, gangs)].into_iter().chain(ends).collect()))
    }

    /// One that is right where `facts` hold, unless there is none and no room for another.
    fn pipeline(&mut self, kernel: &Kernel, mut facts: Facts) -> Result<Option<Arc<Pipeline>>, Error> {
        let exact = self.pipelines.iter().find(|(assumed, _)| *assumed == facts);
        let is_sparing = self.pipelines.len() >= EXACT_SHADERS;
        let weaker = || self.pipelines.iter().find(|(assumed, _)| is_sparing && facts.imply(assumed));
        let found = exact.or_else(weaker).map(|(_, pipeline)| Arc::clone(pipeline));
        if found.is_some() || self.pipelines.len() == MAX_SHADERS || kernel.is_complete.load(Relaxed) {
            return Ok(found);
        }
        if is_sparing {
            self.pipelines.iter().for_each(|(assumed, _)| facts.keep_common(assumed));
        }
        let shader = self.specialiser.translate(&kernel.plan, &facts, kernel.gpu.features);
        // The user's own WGSL may name a type that other adapters refuse.
        #[cfg(all(feature = "__portability", debug_assertions))]
        kernel.gpu.check_portability(|features| {
            shader.trials.is_empty().then(|| self.specialiser.translate(&kernel.plan, &facts, features))
        });
        let pipeline = Arc::new(Pipeline::new(&kernel.gpu, shader)?);
        self.pipelines.push((facts, Arc::clone(&pipeline)));
        Ok(Some(pipeline))
    }
}
