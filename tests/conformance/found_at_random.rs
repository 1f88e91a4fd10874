//! Each fault that random kernels have found, at its smallest.

use crate::harness::{below, noise};
use lanecast::prelude::*;

fn special(position: usize) -> f32 {
    [f32::INFINITY, f32::NAN, -0.0, 1.5, f32::NEG_INFINITY][noise(position) as usize % 5]
}

lanewise! {
    #[expect(clippy::unnecessary_cast, reason = "the cast gives the literal its type")]
    fn a_block_that_ends_in_a_literal_runs_before_its_cast(x: u32 = below(100)) -> u64 {
        let mut y = x;
        let cast = { y += 1; 3_000_000_000 } as u64;
        cast + y as u64
    }

    fn equal_lanes_of_two_vectors_need_not_cancel(x: f32 = special) -> float4 {
        float4::new(x, 1.0, x, 2.0) - float4::new(x, x, 3.0, 2.0)
    }

    fn a_bool_cast_to_a_float_by_way_of_an_integer(x: u32 = below(2)) -> f32 {
        (x == 1) as u8 as f32
    }
}

lanewise! {
    fn a_widened_integer_is_compared_with_a_constant(x: i32 = |at| at as i32 % 9 - 3) -> [i64; 4] {
        let wide = i64::from(x);
        [(wide < 4).into(), (wide <= -2).into(), wide.min(1) + wide.abs(), wide % 3 + wide.saturating_sub(2)]
    }
}

#[test]
fn the_result_of_a_warps_operation_may_go_unused() {
    #[kernel(grid)]
    fn ignore(out: &mut [u32]) {
        _ = (warp_ballot(out[0] == 0), warp_shuffle(out[0], 1));
        out[1 + thread_idx().x] = 1;
    }
    for device in crate::harness::devices() {
        let mut out = [0; 4];
        ignore::launch(device, Grid::new(1, 3), &mut out).unwrap();
        assert_eq!(out, [0, 1, 1, 1], "{device:?}");
    }
}

#[test]
fn a_driver_that_specialises_on_uniforms_does_not_learn_the_hidden_zero() {
    #[kernel]
    fn subtract(x: &[f32], factor: f32, out: &mut [[f32; 2]]) {
        for i in parallel(0..out.len()) {
            out[i] = [0.0 - x[0].mul_add(0.0, x[i]), x[0] * factor];
        }
    }
    let (x, mut expected) = ([-0.5, 0.0, -0.0, 2.0], [[1.0; 2]; 4]);
    subtract(&x, 0.0, &mut expected);
    let bits = |out: [[f32; 2]; 4]| out.map(|pair| pair.map(f32::to_bits));
    for device in crate::harness::devices() {
        let mut out = [[1.0; 2]; 4];
        subtract::launch(device, &x, 0.0, &mut out).unwrap();
        assert_eq!(bits(out), bits(expected), "{device:?}");
    }
}

#[test]
fn a_hundred_checks_in_a_row_are_all_heeded() {
    #[device]
    fn five_hops(next: &[u32], at: u32) -> u32 {
        next[next[next[next[next[at as usize] as usize] as usize] as usize] as usize]
    }
    #[device]
    fn many_hops(next: &[u32], at: u32) -> u32 {
        five_hops(next, five_hops(next, five_hops(next, five_hops(next, five_hops(next, at)))))
    }
    #[kernel]
    fn follow(next: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = many_hops(next, many_hops(next, many_hops(next, many_hops(next, i as u32))));
        }
    }
    let next: Vec<u32> = (1..=7).map(|at| at % 7).collect();
    for device in crate::harness::devices() {
        let mut out = [0; 7];
        follow::launch(device, &next, &mut out).unwrap();
        assert_eq!(out, [2, 3, 4, 5, 6, 0, 1], "{device:?}");
    }
}
