//! Shared memory and barriers.

use super::numbers;
use lanecast::prelude::*;

#[test]
fn each_block_has_its_own_shared_memory() {
    #[kernel(grid)]
    fn exchange(out: &mut [usize]) {
        let mut pair = shared([0; 2]);
        let own = thread_idx().x;
        pair[own] = 2 * block_idx().x + own;
        sync_threads();
        out[global_idx().x] = pair[1 - own];
    }
    gives!(exchange(Grid::new(40, 2)) => vec![0; 80], (0..80).map(|at| at ^ 1).collect::<Vec<_>>());
}

#[device]
fn block_sum(partial: &mut [u32]) -> u32 {
    let (own, mut len) = (thread_idx().x, block_dim().x);
    while len > 1 {
        let half = len.div_ceil(2);
        sync_threads();
        if own + half < len {
            partial[own] += partial[own + half];
        }
        len = half;
    }
    sync_threads();
    partial[0]
}

#[test]
fn a_barrier_may_be_in_a_loop_in_a_helper() {
    #[kernel(grid)]
    fn share_of_sum(input: &[u32], out: &mut [u32]) {
        let mut partial = shared([0; 1024]);
        let own = input[global_idx().x];
        partial[thread_idx().x] = own;
        out[global_idx().x] = block_sum(&mut partial) - own;
    }
    for threads in [1, 37, 1024] {
        let input = numbers(3 * threads);
        let others = input.chunks(threads).flat_map(|block| block.iter().map(|own| block.iter().sum::<u32>() - own));
        gives!(share_of_sum(Grid::new(3, threads), &input) => vec![0; input.len()], others.collect::<Vec<_>>());
    }
}

#[test]
fn a_tiled_product_is_the_plain_one() {
    #[kernel(grid)]
    fn multiply(a: &[f32], b: &[f32], n: usize, out: &mut [f32]) {
        let mut left = shared([[0.0; 8]; 8]);
        let mut right = shared([[0.0; 8]; 8]);
        let (Dim3 { x, y, .. }, at, mut sum) = (thread_idx(), global_idx(), 0.0);
        for start in (0..n).step_by(8) {
            left[y][x] = if at.y < n && start + x < n { a[at.y * n + start + x] } else { 0.0 };
            right[y][x] = if at.x < n && start + y < n { b[(start + y) * n + at.x] } else { 0.0 };
            sync_threads();
            for k in 0..8 {
                sum += left[y][k] * right[k][x];
            }
            sync_threads();
        }
        if at.x >= n || at.y >= n {
            return;
        }
        out[at.y * n + at.x] = sum;
    }
    let n = 19;
    let values: Vec<f32> = numbers(2 * n * n).into_iter().map(|number| number as f32 / 7.0).collect();
    let (a, b) = values.split_at(n * n);
    let product = (0..n * n).map(|at| (0..n).fold(0.0, |sum, k| sum + a[at / n * n + k] * b[k * n + at % n]));
    gives!(multiply(Grid::covering((n, n), (8, 8)), a, b, n) => vec![0.0; n * n], product.collect::<Vec<f32>>());
}

#[device]
#[derive(Clone, Copy)]
struct Tally {
    bytes: [u8; 70],
    pairs: [short2; 3],
    is_seen: bool,
}

#[test]
fn shared_memory_starts_with_its_first_value_whatever_its_type() {
    const SQUARES: [u16; 20] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361];
    #[kernel(grid)]
    fn mixture(out: &mut [u32]) {
        let squares = shared(SQUARES);
        let mut tally = shared(Tally { bytes: [3; 70], pairs: [short2::new(5, 6); 3], is_seen: false });
        let own = thread_idx().x;
        tally.bytes[own] += own as u8;
        if own == 4 {
            (tally.is_seen, tally.pairs[1].y) = (true, block_idx().x as i16);
        }
        sync_threads();
        let rest = tally.pairs[own % 3].y as u32 + u32::from(tally.is_seen) + u32::from(squares[own + 9]);
        out[global_idx().x] = 1000 * u32::from(tally.bytes[own + 1]) + rest;
    }
    let each = |at: u32| {
        let (block, own) = (at / 11, at % 11);
        1000 * if own == 10 { 3 } else { own + 4 } + if own % 3 == 1 { block } else { 6 } + 1 + (own + 9).pow(2)
    };
    gives!(mixture(Grid::new(3, 11)) => vec![0; 33], (0..33).map(each).collect::<Vec<_>>());
}

#[test]
fn a_thread_keeps_its_locals_across_barriers_under_loaded_conditions() {
    #[kernel(grid)]
    fn rotate(rounds: &[u32], out: &mut [u32]) {
        let (own, mut history, mut held) = (thread_idx().x, [0; 24], global_idx().x as u32);
        let mut round = 0;
        while round < rounds[block_idx().x] {
            let mut ring = shared([7; 41]);
            ring[own] += held;
            sync_threads();
            round += 1;
            if round == 2 {
                continue;
            }
            held = ring[(own + 1) % block_dim().x];
            history[held as usize % 24] += round;
        }
        out[global_idx().x] = held + 1000 * history[own % 24];
    }
    let rounds = [3, 0, 5];
    let wanted = (0..3).flat_map(|block| {
        let (mut held, mut history) = (Vec::from_iter(41 * block..41 * (block + 1)), [[0; 24]; 41]);
        for round in (1..=rounds[block as usize]).filter(|&round| round != 2) {
            held.rotate_left(1);
            for (held, history) in held.iter_mut().zip(&mut history) {
                *held += 7;
                history[*held as usize % 24] += round;
            }
        }
        (0..41).map(move |own| held[own] + 1000 * history[own][own % 24])
    });
    gives!(rotate(Grid::new(3, 41), &rounds) => vec![0; 123], wanted.collect::<Vec<_>>());
}

#[test]
fn a_barrier_orders_writes_to_slices_and_some_threads_may_leave_after_the_last() {
    #[kernel(grid)]
    fn reverse(is_wanted: bool, out: &mut [u32]) {
        let (own, first) = (thread_idx().x, block_idx().x * block_dim().x);
        if is_wanted {
            out[first + own] = own as u32;
            sync_threads();
            let other = out[first + block_dim().x - 1 - own];
            sync_threads();
            if own % 3 == 0 {
                return;
            }
            out[first + own] = other;
        }
        out[first + own] += 100;
    }
    let wanted = (0..150).map(|at| at % 50).map(|own| if own % 3 == 0 { own } else { 149 - own });
    gives!(reverse(Grid::new(3, 50), true) => vec![0; 150], wanted.collect::<Vec<_>>());
    gives!(reverse(Grid::new(3, 50), false) => vec![0; 150], vec![100; 150]);
}

#[test]
fn a_block_votes_at_a_barrier() {
    #[kernel(grid)]
    fn vote(input: &[u32], out: &mut [usize]) {
        let (mut own, mut rounds) = (input[global_idx().x], 0);
        while sync_threads_any(own > 90) {
            (own, rounds) = (own.saturating_sub(4), rounds + 1);
        }
        out[global_idx().x] = 1000 * rounds + 2 * sync_threads_count(own < 50) + usize::from(sync_threads_all(own > 0));
    }
    let input = numbers(140);
    let wanted = input.chunks(70).flat_map(|block| {
        let rounds = block.iter().max().unwrap().saturating_sub(90).div_ceil(4);
        let left = || block.iter().map(|own| own.saturating_sub(4 * rounds));
        [1000 * rounds as usize + 2 * left().filter(|&own| own < 50).count() + usize::from(left().all(|own| own > 0));
            70]
    });
    gives!(vote(Grid::new(2, 70), &input) => vec![0; 140], wanted.collect::<Vec<_>>());
}

#[test]
fn a_divergent_barrier_is_refused() {
    #[kernel(grid)]
    fn in_a_branch() {
        if thread_idx().x < 3 {
            sync_threads(); // in a branch
        }
    }
    #[kernel(grid)]
    fn after_a_return(len: usize) {
        if global_idx().x >= len {
            return;
        }
        sync_threads(); // after a return
    }
    #[kernel(grid)]
    fn before_a_break(limits: &[u32]) {
        for round in 0..limits[0] {
            sync_threads(); // before a break
            if round == limits[thread_idx().x] {
                break;
            }
        }
    }
    let grid = Grid::new(2, 8);
    refused!(in_a_branch(grid), "only some of a block's threads", "// in a branch");
    refused!(after_a_return(grid, 16), "only some of a block's threads", "// after a return");
    refused!(before_a_break(grid, &[4; 8]), "only some of a block's threads", "// before a break");
}

#[test]
fn shared_memory_needs_a_name() {
    #[kernel(grid)]
    fn nameless(out: &mut [u32]) {
        let first = u32::max(shared(3), 1);
        out[0] = first;
    }
    refused!(nameless(Grid::new(1, 1), &mut [0]), "a name of its own", "shared(3)");
}

#[test]
fn too_much_shared_memory_for_a_gpu_is_an_error() {
    #[kernel(grid)]
    fn greedy(out: &mut [u32]) {
        let all = shared([1; 100_000]);
        out[0] = all[out[0] as usize];
    }
    for device in crate::harness::devices() {
        let mut out = [99_999];
        match greedy::launch(device, Grid::new(1, 1), &mut out) {
            Ok(()) => assert!(device.adapter().is_none() && out == [1]),
            Err(error) => {
                assert!(device.adapter().is_some() && error.to_string().contains("bytes of shared memory"), "{error}")
            }
        }
    }
}

#[test]
fn each_thread_of_a_large_block_keeps_its_own_values_and_vectors_across_barriers() {
    #[kernel(grid)]
    fn keep(picks: &[u32], out: &mut [f32]) {
        let own = global_idx().x;
        let mut passed = shared([0.0; 1024]);
        let (pick, mut points) = (picks[own] as usize, [(float3::splat(0.0), 0.5); 5]);
        points[pick % 5].0 = float3::new(own as f32, 1.0, 2.0);
        passed[thread_idx().x] = pick as f32;
        sync_threads();
        let (point, weight) = (points[(pick + 5) % 5].0, points[(pick + 1) % 5].1);
        let neighbour = passed[(thread_idx().x + 300) % block_dim().x];
        out[own] = points[picks[own] as usize % 5].0.x + point.z * weight + neighbour + warp_sum(1.0);
    }
    for threads in [352, 1024] {
        let picks = numbers(2 * threads);
        let wanted = (0..2 * threads)
            .map(|own| own + 33 + picks[own - own % threads + (own % threads + 300) % threads] as usize);
        gives!(keep(Grid::new(2, threads), &picks) => vec![0.0; 2 * threads], Vec::from_iter(wanted.map(|sum| sum as f32)));
    }
}
