//! Spreads a dispatch's iterations over the caller's rayon pool.

use crate::Error;
use smallvec::SmallVec;

/// Below this many operations, waking another thread takes longer than the work.
const LEAST_SHARED_WORK: u64 = 1 << 21;
/// The least that is worth a task of its own once threads are awake.
const LEAST_TASK_WORK: u64 = 1 << 18;
/// Spare tasks let threads even out iterations of uneven cost.
const TASKS_PER_THREAD: u64 = 32;
/// Cutting a row at multiples of this leaves every gang but the last one whole.
pub const WHOLE_GANGS: u64 = 64;

/// What decides where a dispatch is cut.
#[derive(Clone, Copy)]
pub struct Cost {
    /// About how many operations an iteration takes.
    pub work: u64,
    /// A row is cut only at multiples of this.
    pub row_grain: u64,
}

/// `start, end` for each dimension.
type Bounds = SmallVec<[u64; 6]>;

/// Calls `run` on boxes that together cover `bounds`, none of them empty.
pub fn spread(
    bounds: &[u64],
    Cost { work, row_grain }: Cost,
    run: &(impl Fn(&[u64]) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let total = total_work(bounds, work);
    match threads(total) {
        _ if total == 0 => Ok(()),
        1 => run(bounds),
        threads => {
            let task_work = (total / (TASKS_PER_THREAD * threads)).max(LEAST_TASK_WORK);
            halve(bounds, task_work.div_ceil(work), row_grain, run)
        }
    }
}

pub fn total_work(bounds: &[u64], work: u64) -> u64 {
    iterations(bounds).saturating_mul(work)
}

/// The most threads that share `total` operations. If it is one, that is the caller's.
pub fn threads(total: u64) -> u64 {
    // Asking for the number of threads would start them.
    if total < LEAST_SHARED_WORK { 1 } else { rayon::current_num_threads() as u64 }
}

fn iterations(bounds: &[u64]) -> u64 {
    bounds.chunks(2).fold(1, |count, range| count.saturating_mul(range[1].saturating_sub(range[0])))
}

fn halve(
    bounds: &[u64],
    grain: u64,
    row_grain: u64,
    run: &(impl Fn(&[u64]) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let row = bounds.len() - 2;
    let cuts = (0..=row).step_by(2).map(|at| {
        let half = (bounds[at + 1] - bounds[at]) / 2;
        (at, if at == row { half - half % row_grain } else { half })
    });
    let Some((at, half)) = cuts.filter(|_| iterations(bounds) > grain).find(|&(_, half)| half > 0) else {
        return run(bounds);
    };
    let (mut first, mut second) = (Bounds::from(bounds), Bounds::from(bounds));
    (first[at + 1], second[at]) = (bounds[at] + half, bounds[at] + half);
    let (first, second) =
        rayon::join(|| halve(&first, grain, row_grain, run), || halve(&second, grain, row_grain, run));
    first.and(second)
}
