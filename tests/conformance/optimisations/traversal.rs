//! Loops whose accesses go across the rows of their slices.

use super::*;
use lanecast::prelude::*;

/// Heights and widths: thinner than a register either way, one strip with ragged squares, and several with a long last.
const SHAPES: [(usize, usize); 5] = [(1, 1), (3, 70), (70, 5), (19, 67), (135, 70)];

#[track_caller]
fn assert_staged(explain: Explain) {
    assert_never(explain, LANE_BY_LANE);
    assert_never(explain, &[Kind::Check]);
}

#[test]
fn a_transposition_moves_whole_registers() {
    #[kernel]
    fn transpose<T: DeviceType + Copy>(matrix: &[T], height: usize, width: usize, out: &mut [T]) {
        for (y, x) in parallel((0..height, 0..width)) {
            out[x * height + y] = matrix[y * width + x];
        }
    }
    assert_staged(transpose::explain::<f32>);
    assert_staged(transpose::explain::<u8>);
    for (height, width) in SHAPES.into_iter().chain([(17, 530), (65, 1100)]) {
        let (matrix, mut out) = (floats(height * width), floats(height * width + 1));
        agree!(transpose::<f32>(&*matrix, height, width) => out);
        let (matrix, mut out) = (random(height * width, |bits| bits as u8), Unaligned::filled(height * width, 0));
        agree!(transpose::<u8>(&*matrix, height, width) => out);
    }
    let message = faults!(transpose::<f32>(&[0.0; 1200], 30, 40, &mut [0.0; 1199]));
    assert_eq!(message, "index out of bounds: the len is 1199 but the index is 1199");
}

#[test]
fn rotations_of_several_sizes_of_element_are_staged_together() {
    #[kernel]
    fn turn(a: &[i16], b: &[f64], height: u32, width: u32, sums: &mut [uchar4]) {
        for (y, x) in parallel((0..height, 0..width)) {
            let (left, right) = (x * height + (height - 1 - y), (width - 1 - x) * height + y);
            let (at, sum) = ((y * width + x) as usize, f64::from(a[left as usize]) + b[right as usize]);
            sums[at] += uchar4::new(sum as u8, 1, a[at] as u8, 2);
        }
    }
    assert_staged(turn::explain);
    for (height, width) in SHAPES.into_iter().chain([(33, 170)]) {
        let len = height * width;
        let (a, b) = (random(len, |bits| bits as i16 % 100), random(len, |bits| (bits % 200) as f64));
        let mut sums = random(len, |bits| uchar4::splat(bits as u8));
        agree!(turn(&*a, &*b, height as u32, width as u32) => sums);
    }
    let message = faults!(turn(&[0; 1200], &[0.0; 1199], 30, 40, &mut [uchar4::splat(0); 1200]));
    assert_eq!(message, "index out of bounds: the len is 1199 but the index is 1199");
}

#[test]
fn what_the_general_variant_stores_is_not_lost() {
    #[kernel]
    fn blur_and_turn(image: &[f32], height: usize, width: usize, out: &mut [float2]) {
        for (y, x) in parallel((0..height, 0..width)) {
            let at = |x: usize| image[y * width + x.min(width - 1)];
            // The border on the right is too long for scalar code, and a huge angle makes a gang retreat.
            let sum = at(x.saturating_sub(1)) + at(x) + at(x + 11);
            out[x * height + (height - 1 - y)].y += sum + (at(x).sin() * 0.0).abs();
        }
    }
    assert_instructions(blur_and_turn::explain, &[], &["scatter", "gather"]);
    for (height, width) in SHAPES.into_iter().chain([(9, 300)]) {
        let image = random(height * width, |bits| if bits % 150 == 0 { 1e20 } else { (bits % 64) as f32 });
        let mut out = random(height * width, |bits| float2::splat((bits % 9) as f32));
        agree!(blur_and_turn(&*image, height, width) => out);
    }
}

#[test]
fn an_index_that_wraps_or_is_not_used_stages_nothing_out_of_bounds() {
    #[kernel]
    fn pad(data: &[u32], pitch: u16, limit: usize, out: &mut [u32]) {
        for (y, x) in parallel((0..40_usize, 0..50_usize)) {
            let at = usize::from((x as u16).wrapping_mul(pitch)) + y;
            out[y * 50 + x] = if x < limit { data[at] } else { 7 };
        }
    }
    let mut out = Unaligned::filled(2000, 0);
    for (len, pitch, limit) in [(2000, 40, 50), (1200, 40, 30), (70_000, 1500, 50), (40, 0, 50)] {
        agree!(pad(&*random(len, |bits| bits as u32), pitch, limit) => out);
    }
}

#[test]
fn a_matrix_is_transposed_in_place() {
    #[kernel]
    fn mirror(side: usize, matrix: &mut [f32]) {
        for (y, x) in parallel((0..side, 0..side)) {
            if x < y {
                matrix.swap(y * side + x, x * side + y);
            }
        }
    }
    for side in [1, 17, 150] {
        let mut matrix = floats(side * side);
        agree!(mirror(side) => matrix);
    }
}

#[test]
fn loops_are_interchanged_to_suit_their_accesses() {
    #[kernel]
    fn by_columns(a: &[f32], height: usize, width: usize, out: &mut [f32]) {
        for (x, y) in parallel((0..width, 0..height)) {
            out[y * width + x] = a[y * width + x] - a[(y + 1).min(height - 1) * width + x];
        }
    }
    #[kernel]
    fn reverse_axes(a: &[f32], height: usize, width: usize, out: &mut [f32]) {
        for (z, y, x) in parallel((0..height, 0..2, 0..width)) {
            out[(x * 2 + y) * height + z] = a[(z * 2 + y) * width + x];
        }
    }
    assert_staged(by_columns::explain);
    assert_staged(reverse_axes::explain);
    for (height, width) in SHAPES {
        let (a, mut out) = (floats(2 * height * width), floats(2 * height * width + 1));
        agree!(by_columns(&*a, height, width) => out);
        agree!(reverse_axes(&*a, height, width) => out);
    }
    for device in cpus() {
        let error = by_columns::launch(device, &[0.0; 600], 20, 30, &mut [0.0; 599]).unwrap_err();
        assert!(error.to_string().contains("in iteration (29, 19)"), "{device:?}: {error}");
    }
}

#[test]
fn a_flat_loop_that_transposes_gains_a_dimension() {
    #[kernel]
    fn flat(matrix: &[u16], start: usize, height: usize, width: usize, out: &mut [u16]) {
        for i in parallel(start..out.len()) {
            out[i] = matrix[i % width * height + i / width];
        }
    }
    assert_never(flat::explain, LANE_BY_LANE);
    for (height, width) in SHAPES {
        for (start, missing) in [(0, 0), (width, 0), (1, 0), (0, 1)] {
            let matrix = random(height * width, |bits| bits as u16);
            let mut out = Unaligned::filled(height * width - missing, 0);
            agree!(flat(&*matrix, start, height, width) => out);
        }
    }
    faults!(flat(&[0; 9], 0, 3, 0, &mut [0; 9]));
    for device in cpus() {
        let error = flat::launch(device, &[0; 599], 0, 20, 30, &mut [0; 600]).unwrap_err();
        assert!(error.to_string().contains("in iteration 599:"), "{device:?}: {error}");
    }
}

#[test]
fn a_few_channels_are_written_out() {
    #[kernel]
    fn blur(image: &[u8], width: usize, height: usize, out: &mut [u8]) {
        for (y, x, channel) in parallel((0..height, 1..width, 0..3usize)) {
            let at = (y * width + x) * 3 + channel;
            if channel != 1 || y != 2 {
                out[at] = image[at - 3] / 2 + image[at] / 2;
            }
        }
    }
    let plan = blur::explain(&Device::cpu().unwrap()).unwrap().plan().to_owned();
    assert!(plan.contains("in 2d") && !plan.contains("in 3d"), "{plan}");
    let (image, mut out) = (random(1500, |bits| bits as u8), Unaligned::filled(1500, 0));
    agree!(blur(&*image, 100, 5) => out);
    for device in cpus() {
        let error = blur::launch(device, &image[..1499], 100, 5, &mut *out).unwrap_err();
        assert!(error.to_string().contains("in iteration (4, 99, 2)"), "{device:?}: {error}");
    }
}
