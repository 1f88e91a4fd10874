//! Iterations with a row of their own, and loops that would repeat work.

use super::*;
use lanecast::prelude::*;

/// How many rows, and how long: around a square of each size, with gangs that are whole and that are not.
const SHAPES: [(usize, usize); 7] = [(1, 1), (70, 0), (70, 3), (64, 16), (13, 64), (131, 37), (70, 131)];

#[test]
fn rows_that_are_stored_or_changed_are_transposed() {
    #[kernel]
    fn normalise(x: &[f32], length: usize, rows: usize, out: &mut [f32]) {
        for row in parallel(0..rows) {
            let mut total = 1.0;
            for k in 0..length {
                total += x[row * length + k].abs();
                out[row * length + k] = total;
            }
            for value in &mut out[row * length..][..length] {
                *value /= total;
            }
        }
    }
    assert_whole_registers_on_avx512(normalise::explain);
    assert_instructions(normalise::explain, &["prefetcht0"], &[]);
    for (rows, length) in SHAPES {
        let mut out = Unaligned::filled(rows * length, 7.0);
        agree!(normalise(&*floats(rows * length), length, rows) => out);
    }
    faults!(normalise(&[0.0; 7000], 100, 70, &mut [0.0; 6999]));
}

#[test]
fn rows_are_walked_backwards_and_in_any_size_and_gaps_are_left_alone() {
    #[kernel]
    fn filter(length: u32, rows: u32, bytes: &mut [u8], sound: &mut [short2], wide: &mut [f64]) {
        for row in parallel(0..rows) {
            let (first, mut level) = (row * (length + 2), 3u8);
            if row % 5 == 2 {
                continue;
            }
            for k in (0..length).rev() {
                let at = (first + k) as usize;
                level = level.wrapping_mul(5) ^ bytes[at];
                bytes[at] = level;
                sound[at] += level as i16;
            }
            for k in 0..=length {
                wide[(first + length - k) as usize] = (k + row) as f64 + level as f64;
            }
        }
    }
    assert_whole_registers_on_avx512(filter::explain);
    for (rows, length) in SHAPES {
        let len = rows * (length + 2);
        let (mut bytes, mut wide) = (random(len, |bits| bits as u8), Unaligned::filled(len, 0.5));
        let mut sound = random(len, |bits| short2::new(bits as i16, (bits >> 16) as i16));
        agree!(filter(length as u32, rows as u32) => bytes, sound, wide);
    }
}

#[test]
fn a_row_whose_elements_are_stored_in_part_or_read_back_keeps_the_rest() {
    #[kernel]
    fn running(length: usize, rows: usize, pairs: &mut [[u32; 2]], sums: &mut [u32]) {
        for row in parallel(0..rows) {
            for k in row * length + 1..(row + 1) * length {
                sums[k] = sums[k].wrapping_add(sums[k - 1]);
            }
            for k in 0..length {
                pairs[row * length + k][1] = sums[row * length + k];
            }
        }
    }
    for (rows, length) in SHAPES {
        let (mut pairs, mut sums) =
            (Unaligned::filled(rows * length, [1, 2]), random(rows * length, |bits| bits as u32));
        agree!(running(length, rows) => pairs, sums);
    }
}

#[test]
fn own_elements_are_loaded_before_a_loop_even_from_under_a_branch() {
    #[kernel]
    fn pay(coupons: &[f32], bonuses: &[f32], years: &[u32], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let mut total = 0.0;
            for year in 1..=years[i] {
                total += if year == 3 + years[i] % 2 { bonuses[i] } else { coupons[i] };
            }
            out[i] = total;
        }
    }
    assert_loop_lacks(pay::explain, "f32x16 = add", &["load"]);
    for (bonuses, most_years) in [(333, 9), (0, 3), (100, 3)] {
        let (years, mut out) = (random(333, |bits| bits as u32 % most_years), Unaligned::filled(333, 0.0));
        agree!(pay(&*floats(333), &*floats(bonuses), &*years) => out);
    }
    faults!(pay(&[1.0; 70], &[1.0; 69], &[5; 70], &mut [0.0; 70]));
}

#[test]
fn what_only_the_end_of_a_loop_needs_is_computed_there() {
    #[kernel]
    fn last_root(x: &[f32], steps: &[f32], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let (mut total, mut k) = (x[i], 0);
            out[i] = loop {
                total *= steps[k];
                let root = total.sqrt();
                k += 1;
                if k == steps.len() {
                    break root;
                }
            };
        }
    }
    if let Some(explanation) = on("cpu:avx512", last_root::explain) {
        let ir = explanation.register_ir();
        let indent = |op| ir.lines().rfind(|line| line.contains(op)).unwrap().find('v');
        assert!(indent("= sqrt") > indent("f32x16 = mul"), "{ir}");
    }
    let mut out = Unaligned::filled(333, 0.0);
    agree!(last_root(&*floats(333), &*floats(5)) => out);
}

#[test]
fn a_row_that_a_check_cuts_short_is_still_solved_for() {
    #[kernel]
    fn copy(x: &[u32], width: usize, height: usize, shift: usize, out: &mut [u32]) {
        for (row, column) in parallel((0..height, 0..width)) {
            let at = row * width + column;
            if out[at] == 0 {
                continue;
            }
            out[at] = x[(row * width).wrapping_sub(shift).wrapping_add(column)];
        }
    }
    for (len, shift) in [(500, 0), (430, 0), (500, 130), (300, 30)] {
        let mut out = Unaligned::from_fn(500, |at| u32::from((shift..len + shift).contains(&at)));
        agree!(copy(&*random(len, |bits| bits as u32), 100, 5, shift) => out);
    }
    faults!(copy(&[0; 499], 100, 5, 0, &mut [1; 500]));
    faults!(copy(&[0; 500], 100, 5, 1, &mut [1; 500]));
}

#[test]
fn what_a_round_stores_is_carried_to_the_next() {
    #[kernel]
    fn both_ways(x: &[f32], length: usize, rows: usize, up: &mut [f32], down: &mut [f32]) {
        for row in parallel(0..rows) {
            for k in 1..length {
                up[row * length + k] = 0.5 * up[row * length + k - 1] + x[row * length + k];
            }
        }
        for row in parallel(0..rows) {
            for k in (1..length).rev() {
                down[row * length + k - 1] = x[row * length + k] - down[row * length + k];
            }
        }
    }
    assert_never(both_ways::explain, &[Kind::Scatter, Kind::ScalarStore, Kind::ScalarLoop]);
    for (rows, length) in SHAPES {
        let (mut up, mut down) = (floats(rows * length), floats(rows * length));
        agree!(both_ways(&*floats(rows * length), length, rows) => up, down);
    }
}

#[test]
fn a_short_row_is_transposed_once_for_all_the_passes_over_it() {
    #[kernel]
    fn distances(points: &[f32], centres: &[f32], length: usize, out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let mut least = f32::MAX;
            for centre in 0..centres.len() / length.max(1) {
                let gaps = (0..length).map(|k| (points[i * length + k] - centres[centre * length + k]).abs());
                least = least.min(gaps.sum());
            }
            out[i] = least;
        }
    }
    assert_instructions(distances::explain, &["vpcmpeqd"], &["gather"]);
    for (rows, length) in SHAPES {
        let mut out = Unaligned::filled(rows, 0.0);
        agree!(distances(&*floats(rows * length), &*floats(3 * length), length) => out);
    }
}

#[test]
fn checks_under_a_branch_that_a_whole_row_takes_leave_the_row() {
    #[kernel]
    fn above(x: &[f32], width: usize, height: usize, out: &mut [f32]) {
        for (row, column) in parallel((0..height, 0..width)) {
            out[row * width + column] = if row > 0 && column > 0 { x[(row - 1) * width + column - 1] } else { 0.0 };
        }
    }
    assert_never(above::explain, &[Kind::Check]);
    let mut out = Unaligned::filled(500, 1.0);
    agree!(above(&*floats(399), 100, 5) => out);
    faults!(above(&[0.0; 398], 100, 5, &mut [0.0; 500]));
}
