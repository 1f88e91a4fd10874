//! A stencil on bytes. The borders need no code of their own, and every index is checked.

use lanecast::prelude::*;

/// Finds edges in a grey image. Beyond a border, the nearest pixel is repeated.
#[kernel]
pub fn sobel(image: &[u8], width: usize, height: usize, edges: &mut [u8]) {
    for (y, x) in parallel((0..height, 0..width)) {
        let (up, down) = (y.saturating_sub(1), (y + 1).min(height - 1));
        let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
        let at = |y: usize, x: usize| image[y * width + x] as i16;
        let row = |y: usize| at(y, left) + 2 * at(y, x) + at(y, right);
        let column = |x: usize| at(up, x) + 2 * at(y, x) + at(down, x);
        let (gx, gy) = (column(right) - column(left), row(down) - row(up));
        edges[y * width + x] = (gx.abs() + gy.abs()).min(255) as u8;
    }
}

/// Rings over a chessboard, which has edges in every direction.
pub fn test_card(width: usize, height: usize) -> Vec<u8> {
    let shade = |x: usize, y: usize| {
        let radius = x.abs_diff(width / 2).pow(2) + y.abs_diff(height / 2).pow(2);
        (radius.isqrt() / 24 % 2 * 40 + (x / 96 + y / 96) % 2 * 20 + 190 * x / width) as u8
    };
    (0..height).flat_map(|y| (0..width).map(move |x| shade(x, y))).collect()
}
