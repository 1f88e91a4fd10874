//! Shuffles, votes and reductions. A block of 8 fits the subgroup of Mesa's software driver, and so tests that path.

use super::numbers;
use lanecast::prelude::*;

/// `each` of every thread, given its warp's inputs and its lane.
fn by_warp<T>(input: &[u32], threads: usize, each: impl Fn(&[u32], usize) -> T) -> Vec<T> {
    let warps = input.chunks(threads).flat_map(|block| block.chunks(32));
    warps.flat_map(|warp| (0..warp.len()).map(|lane| each(warp, lane)).collect::<Vec<_>>()).collect()
}

#[test]
fn a_shuffle_gives_another_lanes_value_or_the_callers_own() {
    #[kernel(grid)]
    fn shuffles(input: &[u32], out: &mut [[u32; 5]]) {
        let at = block_idx().x * block_dim().x * block_dim().y + thread_idx().y * block_dim().x + thread_idx().x;
        let own = input[at];
        let (wide, small) = warp_shuffle_xor((f64::from(own) + 0.25, own as i8), 5);
        let far = warp_shuffle(own, own as usize);
        out[at] = [far, warp_shuffle_up(own, 2), warp_shuffle_down(own, 3), (4.0 * wide) as u32, small as u32];
    }
    for (width, height) in [(4, 2), (25, 3)] {
        let input = numbers(2 * width * height);
        let wanted = by_warp(&input, width * height, |warp, lane| {
            let of = |other: usize| *warp.get(other).unwrap_or(&warp[lane]);
            [of(warp[lane] as usize % 32), of(lane.wrapping_sub(2)), of(lane + 3), 4 * of(lane ^ 5) + 1, of(lane ^ 5)]
        });
        gives!(shuffles(Grid::new(2, (width, height)), &input) => vec![[0; 5]; input.len()], wanted);
    }
}

#[test]
fn only_the_lanes_that_get_there_take_part() {
    #[kernel(grid)]
    fn votes(input: &[u32], out: &mut [[u32; 4]]) {
        let (at, own) = (global_idx().x, input[global_idx().x]);
        if own < 20 {
            return;
        }
        out[at][0] = warp_ballot(own > 60);
        if own % 2 == 0 {
            out[at][1] = warp_reduce(own, u32::max);
            out[at][2] = warp_shuffle_down(own, 1);
        } else {
            out[at][3] = warp_sum(own) + 10_000 * u32::from(warp_all(own > 30));
        }
    }
    for threads in [8, 70] {
        let input = numbers(2 * threads);
        let wanted = by_warp(&input, threads, |warp, lane| {
            let (own, ballot) = (warp[lane], warp.iter().rev().fold(0, |bits, &it| bits << 1 | u32::from(it > 60)));
            let is_alike = |other: &u32| *other >= 20 && other % 2 == own % 2;
            let alike = || warp.iter().copied().filter(is_alike);
            match own {
                ..20 => [0; 4],
                _ if own % 2 == 0 => {
                    [ballot, alike().max().unwrap(), warp.get(lane + 1).copied().filter(is_alike).unwrap_or(own), 0]
                }
                _ => [ballot, 0, 0, alike().sum::<u32>() + 10_000 * u32::from(alike().all(|other| other > 30))],
            }
        });
        gives!(votes(Grid::new(2, threads), &input) => vec![[0; 4]; input.len()], wanted);
    }
}

#[test]
fn lanes_meet_in_each_round_of_a_loop_that_they_leave_at_different_times() {
    #[kernel(grid)]
    fn company(input: &[u32], out: &mut [u32]) {
        let mut met = 0;
        for _ in 0..input[global_idx().x] % 5 {
            met += warp_ballot(true).count_ones();
        }
        sync_threads();
        out[global_idx().x] = met;
    }
    for threads in [8, 45] {
        let input = numbers(2 * threads);
        let wanted = by_warp(&input, threads, |warp, lane| {
            warp.iter().map(|other| (other % 5).min(warp[lane] % 5)).sum::<u32>()
        });
        gives!(company(Grid::new(2, threads), &input) => vec![0; input.len()], wanted);
    }
}

#[test]
fn a_reduction_keeps_the_lanes_order_and_the_first_warp_can_finish_a_blocks() {
    #[kernel(grid)]
    fn ends(input: &[u32], out: &mut [[u32; 3]]) {
        let mut of_warps = shared([(0, 0, 0.0); 32]);
        let own = input[global_idx().x];
        let outer = |left: (u32, u32), right: (u32, u32)| (left.0, right.1);
        let (first, last) = warp_reduce((own, own), outer);
        let least = warp_min(if own < 10 { f32::NAN } else { own as f32 });
        if lane_id() == 0 {
            of_warps[warp_id()] = (first, last, least);
        }
        sync_threads();
        if thread_idx().x < block_dim().x.div_ceil(WARP_SIZE) {
            let (first, last, least) = of_warps[lane_id()];
            let ((first, last), least) = (warp_reduce((first, last), outer), -warp_max(-least));
            if lane_id() == 0 {
                out[block_idx().x] = [first, last, least as u32];
            }
        }
    }
    let input = numbers(200);
    let wanted =
        input.chunks(100).map(|block| [block[0], block[99], *block.iter().filter(|&&it| it >= 10).min().unwrap()]);
    gives!(ends(Grid::new(2, 100), &input) => vec![[0; 3]; 2], wanted.collect::<Vec<_>>());
}
