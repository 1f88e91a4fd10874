//! CUDA's form of kernel: the sizes of a launch, a thread's place in it, and what a block's threads share.

mod warp;

pub use warp::*;

use crate::Error;
use lanecast_compiler::ir::MAX_BLOCK_THREADS;
use lanecast_macros::{device, library};

/// More blocks than any launch could finish, and few enough that no thread's number overflows.
const MAX_BLOCKS: u128 = 1 << 48;

/// A size or a position in three dimensions, of which `x` runs fastest.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

/// What a [`Grid`] takes for a size: a count, or a tuple of two or three. Those left out are 1.
pub trait Extent {
    #[doc(hidden)]
    fn counts(self) -> [i128; 3];
}

mod sealed {
    /// An integer, which may yet turn out to be too large or negative.
    pub trait Count {
        fn count(self) -> i128;
    }
}
use sealed::Count;

macro_rules! counts {
    ($($count:ty)*) => {$(
        impl Count for $count {
            fn count(self) -> i128 {
                self as i128
            }
        }
    )*};
}

counts!(i32 u32 u64 usize);

impl<X: Count> Extent for X {
    fn counts(self) -> [i128; 3] {
        (self, 1, 1).counts()
    }
}

impl<X: Count, Y: Count> Extent for (X, Y) {
    fn counts(self) -> [i128; 3] {
        (self.0, self.1, 1).counts()
    }
}

impl<X: Count, Y: Count, Z: Count> Extent for (X, Y, Z) {
    fn counts(self) -> [i128; 3] {
        [self.0.count(), self.1.count(), self.2.count()]
    }
}

impl Extent for Dim3 {
    fn counts(self) -> [i128; 3] {
        (self.x, self.y, self.z).counts()
    }
}

/// How many blocks a launch of a `#[kernel(grid)]` has, and how many threads each of them has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    blocks: [i128; 3],
    threads: [i128; 3],
}

impl Grid {
    /// CUDA's `<<<blocks, threads>>>`. A block may have from 1 to 1,024 threads. With no blocks, a launch does nothing.
    pub fn new(blocks: impl Extent, threads: impl Extent) -> Self {
        Self { blocks: blocks.counts(), threads: threads.counts() }
    }

    /// The fewest blocks of `threads` that have a thread for each point of `size`.
    pub fn covering(size: impl Extent, threads: impl Extent) -> Self {
        let (size, threads) = (size.counts(), threads.counts());
        let blocks =
            |axis: usize| if size[axis] <= 0 { size[axis] } else { (size[axis] - 1) / threads[axis].max(1) + 1 };
        Self { blocks: std::array::from_fn(blocks), threads }
    }

    /// The counts of blocks and of threads as `z, y, x`, if a launch can have them.
    #[inline]
    pub(crate) fn checked(self) -> Result<([u64; 3], [u32; 3]), Error> {
        let total = |counts: [i128; 3]| {
            counts.into_iter().try_fold(1u128, |total, count| total.checked_mul(count.try_into().ok()?))
        };
        let [blocks @ [x, y, z], threads] = [self.blocks, self.threads];
        if total(blocks).is_none_or(|total| total > MAX_BLOCKS) {
            return Err(Error::InvalidGrid(format!(
                "a grid may have from 0 to 2^48 blocks, and this has {x} × {y} × {z}"
            )));
        }
        if total(threads).is_none_or(|total| total == 0 || total > MAX_BLOCK_THREADS.into()) {
            let [x, y, z] = threads;
            return Err(Error::InvalidGrid(format!(
                "a block may have from 1 to 1,024 threads, and this has {x} × {y} × {z}"
            )));
        }
        Ok(([z, y, x].map(|count| count as u64), [2, 1, 0].map(|axis| threads[axis] as u32)))
    }
}

#[library]
fn dim3((z, y, x): (usize, usize, usize)) -> Dim3 {
    Dim3 { x, y, z }
}

two_forms! {
    /// This thread's position in its block.
    pub fn thread_idx[]() -> Dim3 { Dim3 { x: 0, y: 0, z: 0 } }
    in kernel { dim3(primitive!(Grid(Coordinates(Thread)))) }

    /// This block's position in the grid.
    pub fn block_idx[]() -> Dim3 { Dim3 { x: 0, y: 0, z: 0 } }
    in kernel { dim3(primitive!(Grid(Coordinates(Block)))) }

    /// How many threads a block has.
    pub fn block_dim[]() -> Dim3 { Dim3 { x: 1, y: 1, z: 1 } }
    in kernel { dim3(primitive!(Grid(Coordinates(BlockSize)))) }

    /// How many blocks the grid has.
    pub fn grid_dim[]() -> Dim3 { Dim3 { x: 1, y: 1, z: 1 } }
    in kernel { dim3(primitive!(Grid(Coordinates(GridSize)))) }

    /// Waits until every thread of the block is here, and makes what each has written visible to the others.
    ///
    /// A kernel is refused unless its threads are sure to get here together.
    pub fn sync_threads[]() -> () {}
    in kernel { primitive!(Grid(Barrier(BarrierScope::Block))) }

    /// Makes the variable in `let mut tile = shared(first);` one that all of a block's threads have in common.
    ///
    /// It starts as `first` in every block. The call is a barrier, as [`sync_threads`] is.
    pub fn shared[T: 'static](first: T) -> T { first }
    in kernel { primitive!(Grid(Shared), first) }
}

/// This thread's position in the whole grid: `block_idx() * block_dim() + thread_idx()` in each dimension.
#[library(plain)]
pub fn global_idx() -> Dim3 {
    let (block, size, thread) = (block_idx(), block_dim(), thread_idx());
    Dim3 { x: block.x * size.x + thread.x, y: block.y * size.y + thread.y, z: block.z * size.z + thread.z }
}

/// How many threads the whole grid has: `grid_dim() * block_dim()` in each dimension.
#[library(plain)]
pub fn global_dim() -> Dim3 {
    let (blocks, size) = (grid_dim(), block_dim());
    Dim3 { x: blocks.x * size.x, y: blocks.y * size.y, z: blocks.z * size.z }
}

/// [`sync_threads`], giving how many of the block's threads came with `holds`.
#[library(plain)]
pub fn sync_threads_count(holds: bool) -> usize {
    let mut counts = shared([0u32; MAX_BLOCK_THREADS as usize / WARP_SIZE]);
    let count = warp_ballot(holds).count_ones();
    if lane_id() == 0 {
        counts[warp_id()] = count;
    }
    sync_threads();
    let size = block_dim();
    counts[..(size.x * size.y * size.z).div_ceil(WARP_SIZE)].iter().sum::<u32>() as usize
}

/// [`sync_threads`], giving whether any of the block's threads came with `holds`.
#[library(plain)]
pub fn sync_threads_any(holds: bool) -> bool {
    sync_threads_count(holds) > 0
}

/// [`sync_threads`], giving whether all of the block's threads came with `holds`.
#[library(plain)]
pub fn sync_threads_all(holds: bool) -> bool {
    !sync_threads_any(!holds)
}
