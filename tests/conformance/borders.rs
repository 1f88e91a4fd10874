//! Clamped, tested and strided indices, which the CPU runs differently away from a row's ends.

use crate::harness::{LENGTHS, Unaligned, devices, noise};
use lanecast::prelude::*;

/// A test of `out[i] = body` for each `i` below `n`, with `x` of `4 * n` elements.
macro_rules! rows {
    ($($name:ident: |$x:ident, $i:ident, $n:ident| $body:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn row($x: &[u16], out: &mut [u16]) {
                let $n = out.len();
                for $i in parallel(0..$n) {
                    out[$i] = $body;
                }
            }
            for len in LENGTHS {
                let (x, mut out) = (Unaligned::from_fn(4 * len, |at| noise(at) as u16), Unaligned::filled(len, 0));
                agree!(row(&*x) => out);
            }
        }
    )*};
}

rows! {
    clamped_unsigned: |x, i, n| x[i.saturating_sub(2)] ^ x[(i + 2).min(n - 1)];
    clamped_signed: |x, i, n| x[(i as i32 - 3).clamp(0, n as i32 - 1) as usize] ^ x[(i as isize - 1).max(0) as usize];
    wide_border: |x, i, n| x[i.saturating_sub(40)] ^ x[(i + 50).min(n - 1)];
    tested: |x, i, n| if i == 0 || i == n - 1 { 7 } else { x[i - 1] ^ x[i + 1] };
    tested_by_wrapping: |x, i, n| if i.wrapping_sub(5) < n { x[i - 5] } else { 0 };
    halves: |x, i, n| if i < n / 2 { x[i + n / 2] } else { x[i - n / 2] };
    periodic: |x, i, n| x[(i + 1) % n] ^ x[(i + n - 1) % n];
    reversed: |x, i, n| x[n - 1 - i] ^ x[4 * (n - 1 - i) + 3];
    strided: |x, i, n| x[3 * i] ^ x[(3 * i + 5).min(n)];
    narrow_index_that_wraps: |x, i, n| x[(i as u32).wrapping_add(u32::MAX - 20) as usize % (4 * n)];
    index_as_float: |x, i, n| x[i] ^ ((i + (1 << 40)) as f64 / n as f64) as u64 as u16 ^ (i as f32 * 0.5) as u16;
}

#[test]
fn a_stencil_in_three_dimensions() {
    #[kernel]
    fn smooth(grid: &[i32], depth: usize, height: usize, width: usize, out: &mut [i32]) {
        for (z, y, x) in parallel((0..depth, 0..height, 0..width)) {
            let mut sum = 0i32;
            for step in 0..3 {
                let near = |at: usize, len: usize| (at + step).saturating_sub(1).min(len - 1);
                sum = sum.wrapping_add(grid[(near(z, depth) * height + near(y, height)) * width + near(x, width)]);
            }
            out[(z * height + y) * width + x] = sum;
        }
    }
    for (depth, height, width) in [(1, 1, 1), (2, 3, 5), (3, 2, 66), (2, 2, 131), (3, 0, 9)] {
        let grid = Unaligned::from_fn(depth * height * width, |at| noise(at) as i32);
        let mut out = Unaligned::filled(grid.len(), 0);
        agree!(smooth(&*grid, depth, height, width) => out);
    }
}

#[test]
fn a_look_up_in_a_slice_of_over_2_gib() {
    #[kernel]
    fn look_up(words: &[u32], at: &[usize], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = words[at[i]];
        }
    }
    // Only the pages that are touched take any memory.
    let mut words = vec![0; (1 << 29) + 100];
    let at: Vec<usize> = (0..70).map(|i| words.len() - 1 - (i << 22)).collect();
    at.iter().for_each(|&at| words[at] = noise(at) as u32);
    for device in devices().iter().filter(|device| device.adapter().is_none()) {
        let mut out = [0; 70];
        look_up::launch(device, &words, &at, &mut out).unwrap();
        assert_eq!(out, std::array::from_fn(|i| words[at[i]]), "{device:?}");
    }
}
