//! An iteration's own loop, whose rounds are the lanes.

use super::*;
use lanecast::prelude::*;

/// How many rows, and how long: too short for gangs, and with each kind of end.
const SHAPES: [(usize, usize); 6] = [(0, 50), (70, 3), (3, 24), (5, 64), (3, 131), (2, 2500)];

/// Checks that the hot code moves whole registers, with no transposition.
#[track_caller]
fn assert_along_rows(explain: Explain) {
    assert_never(explain, LANE_BY_LANE);
    assert_instructions(explain, &[], &["vinsertf64x4"]);
}

#[test]
fn a_row_is_gone_along_in_gangs_between_its_borders() {
    #[kernel]
    fn smooth(image: &[u8], width: i32, height: i32, out: &mut [u8]) {
        for y in parallel(0..height) {
            for x in 0..width {
                let pixel = |x: i32| image[(y * width + x.clamp(0, width - 1)) as usize] as u32;
                out[(y * width + x) as usize] ^= ((pixel(x - 2) + 2 * pixel(x) + pixel(x + 1)) / 4) as u8;
            }
        }
    }
    assert_instructions(smooth::explain, &["vpmovzxbw"], &["vinsertf64x4", "gather"]);
    for (height, width) in SHAPES {
        let mut out = Unaligned::filled(width * height, 7);
        agree!(smooth(&*random(width * height, |bits| bits as u8), width as i32, height as i32) => out);
    }
    agree!(smooth(&[], -5, 3, &mut []));
    faults!(smooth(&[0; 290], 100, 3, &mut [0; 300]));
}

#[test]
fn chunks_are_gone_along_however_long_the_last_is() {
    #[kernel]
    fn ramp(x: &[f32], width: usize, out: &mut [f32]) {
        for (out, row) in parallel(out.chunks_mut(width).zip(x.chunks(width))) {
            let mut level = 5u8;
            for (out, x) in out.iter_mut().zip(row) {
                *out = x * level as f32;
                level = level.wrapping_add(3);
            }
        }
    }
    assert_along_rows(ramp::explain);
    for (height, width) in SHAPES {
        let mut out = Unaligned::filled(width * height + 9, 7.0);
        agree!(ramp(&*floats(width * height + 9), width) => out);
    }
}

#[test]
fn totals_that_need_no_order_are_kept_in_registers() {
    #[kernel]
    fn survey(x: &[i16], y: &[f32], width: usize, out: &mut [[i64; 4]]) {
        for row in parallel(0..out.len()) {
            let (mut sum, mut least, mut parity, mut greatest) = (7i64, 300, 1u8, f32::NAN);
            for at in row * width..=(row + 1) * width {
                if x[at] % 3 != 0 {
                    sum -= x[at] as i64;
                }
                (least, parity, greatest) = (x[at].min(least), parity ^ x[at] as u8, greatest.max(y[at]));
            }
            out[row] = [sum, least as i64, parity as i64, (greatest * 1e6) as i64];
        }
    }
    assert_along_rows(survey::explain);
    for (height, width) in SHAPES {
        let (len, mut out) = (width * height + 1, Unaligned::filled(height, [0; 4]));
        let y = random(len, |bits| if bits % 4 == 0 { f32::NAN } else { (bits % 9999) as f32 - 1e4 });
        agree!(survey(&*random(len, |bits| bits as i16), &*y, width) => out);
    }
}

#[test]
fn the_fault_is_that_of_the_first_round_to_have_one() {
    #[kernel]
    fn divide(x: &[u32], table: &[u32], width: usize, out: &mut [u32]) {
        for row in parallel(0..out.len() / width) {
            for at in row * width..(row + 1) * width {
                out[at] = table[x[at] as usize % 8] / x[at];
            }
        }
    }
    for (zero, large) in [(140, 141), (141, 140)] {
        let x: Vec<u32> = (0..300)
            .map(|at| {
                if at == zero {
                    0
                } else if at == large {
                    7
                } else {
                    1
                }
            })
            .collect();
        faults!(divide(&x, &[1; 7], 100, &mut [0; 300]));
    }
}

#[test]
fn rounds_that_depend_on_each_other_keep_their_order() {
    #[kernel]
    fn depend(width: usize, rows: usize, shifted: &mut [u32], sums: &mut [f32], hashes: &mut [u32]) {
        for row in parallel(0..rows) {
            let (mut sum, mut hash) = (0.0, 0u32);
            for at in row * width + 2..(row + 1) * width {
                shifted[at] += shifted[at - 2];
            }
            for &term in &shifted[row * width..(row + 1) * width] {
                sum += term as f32;
            }
            for &term in &shifted[row * width..(row + 1) * width] {
                hash = (hash + term) ^ 5;
            }
            (sums[row], hashes[row]) = (sum, hash);
        }
    }
    for (rows, width) in SHAPES {
        let (mut sums, mut hashes) = (Unaligned::filled(rows, 0.0), Unaligned::filled(rows, 0));
        let mut shifted = random(rows * width, |bits| bits as u32);
        agree!(depend(width, rows) => shifted, sums, hashes);
    }
}

#[test]
fn fast_math_lets_floats_be_added_along_a_row() {
    #[kernel(fast_math)]
    fn product(matrix: &[f32], vector: &[f32], out: &mut [f32]) {
        for (out, row) in parallel(out.iter_mut().zip(matrix.chunks_exact(vector.len()))) {
            *out = row.iter().zip(vector).map(|(a, b)| a * b).sum();
        }
    }
    assert_along_rows(product::explain);
    for (height, width) in SHAPES {
        // Small whole numbers have the same sum in any order.
        let [matrix, vector] = [width * height, width].map(|len| random(len, |bits| (1 + bits % 9) as f32));
        let mut out = Unaligned::filled(height, 0.0);
        agree!(product(&*matrix, &*vector) => out);
    }
}
