//! `parallel` in one to three dimensions, and the code around it.

use crate::harness::{LENGTHS, Unaligned, below};
use lanecast::prelude::*;

#[test]
fn a_range_may_start_anywhere_or_be_backwards() {
    #[kernel]
    fn mark(start: usize, end: usize, out: &mut [u32]) {
        for i in parallel(start..end) {
            if i % 3 == 0 {
                continue;
            }
            out[i] += i as u32;
        }
    }
    for len in LENGTHS {
        let mut out = Unaligned::filled(len, 1);
        agree!(mark(len / 3, len) => out);
        agree!(mark(len, len / 2) => out);
    }
}

#[test]
fn two_dimensions() {
    #[kernel]
    fn blur(image: &[u8], height: usize, width: usize, out: &mut [u8]) {
        for (y, x) in parallel((0..height, 0..width)) {
            let mut sum = 0;
            for dy in -1..=1 {
                for dx in -1..=1 {
                    let row = (y as isize + dy).clamp(0, height as isize - 1) as usize;
                    sum += image[row * width + (x as isize + dx).clamp(0, width as isize - 1) as usize] as u32;
                }
            }
            out[y * width + x] = (sum / 9) as u8;
        }
    }
    for (height, width) in [(0, 5), (5, 0), (1, 1), (1, 67), (67, 1), (3, 16), (5, 33), (4, 131)] {
        let image = Unaligned::from_fn(height * width, |i| below(256)(i) as u8);
        let mut out = Unaligned::filled(height * width, 0);
        agree!(blur(&*image, height, width) => out);
    }
}

#[test]
fn three_dimensions() {
    #[kernel]
    fn label(depth: usize, height: usize, width: usize, out: &mut [u32]) {
        for (z, y, x) in parallel((1..depth, 0..height, 2..width)) {
            out[(z * height + y) * width + x] += (z * 10_000 + y * 100 + x) as u32;
        }
    }
    for (depth, height, width) in [(1, 2, 3), (2, 0, 3), (2, 2, 2), (2, 1, 3), (4, 3, 21), (3, 17, 5)] {
        let mut out = Unaligned::filled(depth * height * width, 1);
        agree!(label(depth, height, width) => out);
    }
}

#[test]
fn an_inner_parallel_loop_runs_too() {
    #[kernel]
    fn triangle(side: usize, out: &mut [u32]) {
        for row in parallel(0..side) {
            for column in parallel(0..row) {
                out[row * side + column] = (row + column) as u32;
            }
        }
    }
    let mut out = Unaligned::filled(19 * 19, 0);
    agree!(triangle(19) => out);
}

#[device]
fn diffuse(from: &[f32], to: &mut [f32]) {
    for i in parallel(1..from.len() - 1) {
        to[i] = (from[i - 1] + from[i + 1]) * 0.5;
    }
}

#[test]
fn a_time_step_loop_swaps_its_slices_and_stops_on_their_data() {
    #[kernel]
    fn solve(enough: f32, a: &mut [f32], b: &mut [f32]) -> (u32, f32) {
        let (mut from, mut to, mut steps) = (a, b, 0);
        (from[0], to[0]) = (1.0, 1.0);
        while from[2] < enough {
            diffuse(from, to);
            std::mem::swap(&mut from, &mut to);
            steps += 1;
        }
        let mut sum = 0.0;
        for value in from {
            sum += *value;
        }
        (steps, sum)
    }
    let (mut a, mut b) = (Unaligned::filled(37, 0.0), Unaligned::filled(37, 0.0));
    assert_eq!(agree!(solve(0.4) => a, b).0, 6);
}

#[test]
fn iterations_read_what_the_serial_code_made() {
    #[kernel]
    fn look_up(seed: u32, keys: &[u32], out: &mut [u32]) {
        let (mut table, mut bias) = ([0; 32], 0);
        for (position, entry) in table.iter_mut().enumerate() {
            bias += seed;
            *entry = bias ^ position as u32;
        }
        let entry = |key: u32| table[key as usize] + bias;
        for i in parallel(0..out.len()) {
            out[i] = entry(keys[i]);
        }
    }
    let (keys, mut out) = (Unaligned::from_fn(37, below(32)), Unaligned::filled(37, 0));
    agree!(look_up(5, &*keys) => out);
}

#[test]
fn options_are_accepted() {
    #[kernel(fast_math, scatter)]
    fn permute(to: &[u32], out: &mut [f32]) {
        for i in parallel(0..to.len()) {
            out[to[i] as usize] = i as f32 * 2.0 + 1.0;
        }
    }
    let (to, mut out) = (Unaligned::from_fn(37, |i| (i * 5 % 37) as u32), Unaligned::filled(37, 0.0));
    agree!(permute(&*to) => out);
}
