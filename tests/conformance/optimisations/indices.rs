//! Indices in 32 bits, and checks that leave loops.

use super::*;
use lanecast::prelude::*;

#[kernel]
fn sample(image: &[f32], width: usize, xs: &[f32], ys: &[f32], out: &mut [f32]) {
    let height = image.len() / width;
    for i in parallel(0..out.len()) {
        let (x, y) = ((xs[i] as usize).min(width - 1), (ys[i] as isize).clamp(0, height as isize - 1) as usize);
        out[i] = image[y * width + x] * x as f32;
    }
}

#[test]
fn indices_from_floats_take_32_bits_and_wild_ones_still_saturate() {
    assert_instructions(sample::explain, &["vcvttps2dq", "vpmulld"], &["vpmullq", "vpminuq", "vcvtuqq2pd"]);
    let image = floats(23 * 17);
    for wild in [5.0, -3.0, 2e9, -2e9, 1e30, f32::INFINITY, f32::NAN] {
        let [xs, ys] = [50, 200].map(|at| Unaligned::from_fn(333, |i| if i == at { wild } else { (i % 29) as f32 }));
        let mut out = Unaligned::filled(333, 0.0);
        agree!(sample(&*image, 23, &*xs, &*ys) => out);
    }
}

#[test]
fn a_product_that_wraps_to_a_small_index_in_32_bits_is_still_out_of_bounds() {
    #[kernel]
    fn rows(table: &[u32], width: usize, rows: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = table[rows[i] as usize * width + 1];
        }
    }
    let indices: Vec<u32> = (0..200).map(|at| if at == 77 { 1 << 30 } else { at % 4 }).collect();
    faults!(rows(&[1; 16], 4, &indices, &mut [0; 200]));
    faults!(rows(&[1; 16], 1 << 32, &indices[..70], &mut [0; 70]));
}

#[test]
fn a_search_keeps_its_bounds_in_32_bits() {
    #[kernel]
    fn search(sorted: &[u32], keys: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = (low + high) / 2;
                if sorted[middle] < keys[i] { low = middle + 1 } else { high = middle }
            }
            out[i] = low as u32;
        }
    }
    assert_instructions(search::explain, &[], &["vpaddq", "vpcmpltuq", "vpsrlq"]);
    for len in [0, 1, 70, 1000] {
        let (sorted, keys) = (Vec::from_iter((0..len).map(|at| 3 * at)), random(333, |bits| bits as u32 % 3100));
        let mut out = Unaligned::filled(333, 0);
        agree!(search(&sorted, &*keys) => out);
    }
}

#[kernel]
fn filter(taps: &[f32], signal: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut sum = 0.0;
        for k in 0..taps.len() {
            sum += taps[k] * signal[i + taps.len() - 1 - k];
        }
        out[i] = sum;
    }
}

#[test]
fn a_loops_checks_are_made_before_it() {
    assert_never(filter::explain, &[&[Kind::Check], LANE_BY_LANE].concat());
    for (taps, len) in [0, 1, 19].into_iter().zip([70, 13, 333]) {
        let mut out = Unaligned::filled(len, 0.0);
        agree!(filter(&*floats(taps), &*floats((len + taps).saturating_sub(1))) => out);
    }
    faults!(filter(&[1.0; 19], &[1.0; 217], &mut [0.0; 200]));
}

#[test]
fn an_index_that_wraps_between_the_first_round_and_the_last_is_found() {
    #[kernel]
    fn wrapping(x: &[u32], start: u8, rounds: u32, out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            let mut sum = i as u32;
            for k in 0..rounds {
                sum += x[start.wrapping_add(k as u8) as usize];
            }
            out[i] = sum;
        }
    }
    faults!(wrapping(&[1; 100], 10, 260, &mut [0; 1]));
    let mut out = Unaligned::filled(70, 0);
    agree!(wrapping(&*random(256, |bits| bits as u32), 200, 300) => out);
}

#[test]
fn a_window_of_any_radius_has_an_interior() {
    #[kernel]
    fn blur(image: &[u8], width: i32, height: i32, radius: i32, out: &mut [u32]) {
        for (y, x) in parallel((0..height, 0..width)) {
            let mut sum = 0;
            for dy in -radius..=radius {
                for dx in -radius..radius + 1 {
                    sum +=
                        image[((y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1)) as usize] as u32;
                }
            }
            out[(y * width + x) as usize] = sum;
        }
    }
    assert_never(blur::explain, LANE_BY_LANE);
    for (width, radius) in [(1, 2), (90, -1), (90, 0), (150, 2), (100, 10)] {
        let mut out = Unaligned::filled(3 * width, 0);
        agree!(blur(&*random(3 * width, |bits| bits as u8), width as i32, 3, radius) => out);
    }
}

#[test]
fn neighbours_on_a_ring_take_no_division() {
    #[kernel]
    fn ring(x: &[u8], period: usize, out: &mut [u8]) {
        for i in parallel(0..out.len()) {
            out[i] = x[(i + 1) % period] ^ x[(i + period - 1) % period];
        }
    }
    assert_never(ring::explain, &[&[Kind::Check], LANE_BY_LANE].concat());
    for period in [1, 7, 100, 333, 400] {
        let mut out = Unaligned::filled(333, 0);
        agree!(ring(&*random(period, |bits| bits as u8), period) => out);
    }
}

#[test]
fn a_stencil_under_a_branch_checks_only_its_ends() {
    #[kernel]
    fn cross(x: &[f32], width: usize, skipped: usize, out: &mut [f32]) {
        for (y, column) in parallel((0..out.len() / width, 0..width)) {
            let at = y * width + column;
            if y >= skipped {
                out[at] = x[at - width] + x[at + width] + x[at - 1] + x[at + 1];
            }
        }
    }
    for device in cpus() {
        let explanation = cross::explain(device).unwrap();
        assert!(explanation.hot().filter(|remark| remark.kind == Kind::Check).count() <= 1, "{explanation}");
    }
    let mut out = Unaligned::filled(3 * 70, 0.0);
    agree!(cross(&*floats(4 * 70), 70, 1) => out);
    faults!(cross(&[0.0; 279], 70, 1, &mut [0.0; 210]));
    faults!(cross(&[0.0; 300], 1, 0, &mut [0.0; 1]));
}

#[test]
fn a_gang_that_has_updated_in_place_does_not_run_again() {
    #[kernel]
    fn twice(table: &[u32], xs: &[f32], totals: &mut [u32]) {
        for i in parallel(0..totals.len()) {
            totals[i] += table[(xs[i] as usize).min(3)];
            totals[i] += table[(-xs[i] as usize).min(3)];
        }
    }
    let (xs, mut totals) =
        (Unaligned::from_fn(333, |at| [1.0, 2.0, 1e20, -1e20][at / 90]), random(333, |bits| bits as u32));
    agree!(twice(&[1, 20, 300, 4000], &*xs) => totals);
}

#[test]
fn sparse_rows_run_in_scalar_code_and_a_search_does_not() {
    #[kernel]
    fn sparse(starts: &[u32], columns: &[u32], x: &[f32], out: &mut [f32]) {
        for row in parallel(0..out.len()) {
            out[row] = (starts[row]..starts[row + 1]).map(|k| x[columns[k as usize] as usize]).sum();
        }
    }
    cpus().for_each(|device| assert_eq!(sparse::explain(device).unwrap().widths(), [1]));
    assert_never(sample::explain, &[Kind::ScalarLoop]);
    let (starts, mut out) = (Vec::from_iter((0..=70).map(|row| row * row / 10)), Unaligned::filled(70, 0.0));
    agree!(sparse(&starts, &*random(490, |bits| bits as u32 % 50), &*floats(50)) => out);
    faults!(sparse(&starts, &[0; 489], &[0.0], &mut [0.0; 70]));
}

#[test]
fn a_flat_index_gives_its_row_and_column_without_a_division() {
    #[kernel]
    fn outer(rows: &[u32], columns: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = rows[i / columns.len()] ^ columns[i % columns.len()];
        }
    }
    assert_never(outer::explain, LANE_BY_LANE);
    for (height, width, missing) in [(70, 1, 0), (9, 7, 3), (3, 64, 0), (4, 333, 100)] {
        let [rows, columns] = [height, width].map(|len| random(len, |bits| bits as u32));
        let mut out = Unaligned::filled(height * width - missing, 0);
        agree!(outer(&*rows, &*columns) => out);
    }
    faults!(outer(&[0; 2], &[0; 100], &mut [0; 201]));
    faults!(outer(&[0; 2], &[], &mut [0; 1]));
}

#[test]
fn comparing_the_index_takes_no_64_bit_lanes() {
    #[kernel]
    fn mark(x: &[f32], at: usize, out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            out[i] = if i == at { 0.0 } else { x[i] } + if at < i { 1.0 } else { 2.0 };
        }
    }
    assert_instructions(mark::explain, &[], &["vpcmpeqq", "vpcmpltuq", "vpcmpnleuq"]);
    for at in [0, 15, 64, 332, 333, 1 << 32, usize::MAX] {
        let mut out = Unaligned::filled(333, 0.0);
        agree!(mark(&*floats(333), at) => out);
    }
}

#[test]
fn short_rows_end_in_narrower_gangs_and_add_only_once() {
    #[kernel]
    fn add(x: &[f32], width: usize, copy: &mut [f32], sums: &mut [f32]) {
        for (y, column) in parallel((0..x.len() / width, 0..width)) {
            copy[y * width + column] = x[y * width + column] * x[column] / 3.0 - 1.0;
        }
        for (y, column) in parallel((0..x.len() / width, 0..width)) {
            sums[y * width + column] += x[y * width + column] * x[column] / 3.0 - 1.0;
        }
    }
    assert!(on("cpu:avx512", add::explain).is_none_or(|explanation| explanation.widths().contains(&32)));
    for width in [15, 31, 33, 62, 65, 97, 127] {
        let (mut copy, mut sums) = (floats(2 * width), floats(2 * width));
        agree!(add(&*floats(2 * width), width) => copy, sums);
    }
}
