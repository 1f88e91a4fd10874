//! A 3 × 3 median filter.

use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;

#[kernel]
fn median(image: &[u8], width: usize, height: usize, out: &mut [u8]) {
    for (y, x) in parallel((0..height, 0..width)) {
        let mut window = [0u8; 9];
        let mut count = 0;
        for dy in -1..=1 {
            for dx in -1..=1 {
                let Some(row) = y.checked_add_signed(dy).filter(|&row| row < height) else { continue };
                if let Some(column) = x.checked_add_signed(dx)
                    && (0..width).contains(&column)
                {
                    window[count] = image[row * width + column];
                    count += 1;
                }
            }
        }
        let window = &mut window[..count];
        window.sort_unstable();
        out[y * width + x] = window[window.len() / 2];
    }
}

#[test]
fn filters() {
    let (image, mut out) = (Unaligned::from_fn(70 * 4, |at| noise(at) as u8), Unaligned::filled(70 * 4, 0));
    agree!(median(&*image, 70, 4) => out);
}
