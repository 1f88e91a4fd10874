//! What the threads of a warp do together.
//!
//! A block's threads are numbered with `x` running fastest, and each 32 in a row are a warp. Those that *take part* in
//! a call are the ones that get to it along the same path, and in the same round of any loop.

use super::{block_dim, thread_idx};
use lanecast_macros::library;
use std::ops::Add;

/// How many threads a warp has, on every device. A block's last warp may have fewer.
pub const WARP_SIZE: usize = lanecast_compiler::ir::WARP_THREADS as usize;

#[library(plain)]
fn thread_number() -> usize {
    let (thread, size) = (thread_idx(), block_dim());
    (thread.z * size.y + thread.y) * size.x + thread.x
}

/// This thread's position in its warp.
#[library(plain)]
pub fn lane_id() -> usize {
    thread_number() % WARP_SIZE
}

/// This warp's position in its block.
#[library(plain)]
pub fn warp_id() -> usize {
    thread_number() / WARP_SIZE
}

two_forms! {
    /// Makes what each of the warp's threads has written visible to the others.
    pub fn sync_warp[]() -> () {}
    in kernel { primitive!(Grid(Barrier(BarrierScope::Warp))) }

    /// A bit for each lane that takes part and for which `holds`.
    pub fn warp_ballot[](holds: bool) -> u32 { holds.into() }
    in kernel { primitive!(Grid(Ballot), holds) }

    /// The `value` of `lane`, modulo 32. If that lane takes no part, it is the caller's own.
    #[allow(unused_variables)]
    pub fn warp_shuffle[T: Copy](value: T, lane: usize) -> T { value }
    in kernel { primitive!(Grid(Shuffle), value, (lane % WARP_SIZE) as u32) }
}

/// The `value` of the lane that is `distance` lower, or the caller's own if no such lane takes part.
#[library(plain)]
pub fn warp_shuffle_up<T: Copy>(value: T, distance: usize) -> T {
    let lane = lane_id();
    warp_shuffle(value, if distance <= lane { lane - distance } else { lane })
}

/// The `value` of the lane that is `distance` higher, or the caller's own if no such lane takes part.
#[library(plain)]
pub fn warp_shuffle_down<T: Copy>(value: T, distance: usize) -> T {
    let lane = lane_id();
    warp_shuffle(value, if distance < WARP_SIZE - lane { lane + distance } else { lane })
}

/// The `value` of the lane whose number differs in the bits of `mask`, or the caller's own if no such lane takes part.
#[library(plain)]
pub fn warp_shuffle_xor<T: Copy>(value: T, mask: usize) -> T {
    warp_shuffle(value, if mask < WARP_SIZE { lane_id() ^ mask } else { lane_id() })
}

/// Whether `holds` for any lane that takes part.
#[library(plain)]
pub fn warp_any(holds: bool) -> bool {
    warp_ballot(holds) != 0
}

/// Whether `holds` for every lane that takes part.
#[library(plain)]
pub fn warp_all(holds: bool) -> bool {
    !warp_any(!holds)
}

/// Combines the values of the lanes that take part, and gives each of them the result.
///
/// Neighbours are combined first, then pairs, and so on, always with the lower lanes on the left.
#[library(plain)]
pub fn warp_reduce<T: Copy>(value: T, mut combine: impl FnMut(T, T) -> T) -> T {
    let (lane, present, mut total) = (lane_id() as u32, warp_ballot(true), value);
    for level in 0..5 {
        let width = 1u32 << level;
        let first = (lane ^ width) & !(width - 1);
        let others = (present >> first) & ((1 << width) - 1);
        let other = warp_shuffle(total, (first + others.trailing_zeros()) as usize);
        if others != 0 {
            let (left, right) = if first < lane { (other, total) } else { (total, other) };
            total = combine(left, right);
        }
    }
    total
}

/// [`warp_reduce`] with `+`. Integers wrap.
#[library(plain)]
pub fn warp_sum<T: Copy + Add<Output = T>>(value: T) -> T {
    warp_reduce(value, |left, right| left + right)
}

/// The least value of the lanes that take part. It passes over a NaN, as `f32::min` does.
#[library(plain)]
pub fn warp_min<T: Copy + PartialOrd>(value: T) -> T {
    warp_reduce(value, |left, right| if right < left || is_unordered(left) { right } else { left })
}

/// The greatest value of the lanes that take part. It passes over a NaN, as `f32::max` does.
#[library(plain)]
pub fn warp_max<T: Copy + PartialOrd>(value: T) -> T {
    warp_reduce(value, |left, right| if right > left || is_unordered(left) { right } else { left })
}

#[library(plain)]
#[allow(clippy::eq_op)]
fn is_unordered<T: PartialEq>(value: T) -> bool {
    value != value
}
