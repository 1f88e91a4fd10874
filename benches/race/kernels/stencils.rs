//! Neighbourhoods in one, two and three dimensions, with borders.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[path = "../../../examples/sobel/kernel.rs"]
#[expect(dead_code, reason = "the example has its own inputs")]
mod edges;
use edges::sobel;

/// A binomial filter of five taps. Beyond an end, the last sample is repeated.
#[kernel]
fn smooth(signal: &[f32], out: &mut [f32]) {
    let last = signal.len() - 1;
    for i in parallel(0..out.len()) {
        let near = signal[i.saturating_sub(1)] + signal[(i + 1).min(last)];
        let far = signal[i.saturating_sub(2)] + signal[(i + 2).min(last)];
        out[i] = 0.375 * signal[i] + 0.25 * near + 0.0625 * far;
    }
}

/// One step of heat flow through a box whose faces keep their temperatures.
#[kernel]
fn heat(now: &[f32], width: usize, height: usize, depth: usize, rate: f32, next: &mut [f32]) {
    for (z, y, x) in parallel((0..depth, 0..height, 0..width)) {
        let (at, plane) = ((z * height + y) * width + x, width * height);
        if x == 0 || y == 0 || z == 0 || x == width - 1 || y == height - 1 || z == depth - 1 {
            next[at] = now[at];
        } else {
            let around =
                now[at - 1] + now[at + 1] + now[at - width] + now[at + width] + now[at - plane] + now[at + plane];
            next[at] = now[at] + rate * (around - 6.0 * now[at]);
        }
    }
}

/// One generation of Conway's game, on a board whose opposite edges are joined.
#[kernel]
fn life(board: &[u8], width: usize, height: usize, next: &mut [u8]) {
    for (y, x) in parallel((0..height, 0..width)) {
        let mut neighbours = 0;
        for dy in [height - 1, 0, 1] {
            for dx in [width - 1, 0, 1] {
                if dx == 0 && dy == 0 {
                    continue;
                }
                neighbours += board[(y + dy) % height * width + (x + dx) % width];
            }
        }
        next[y * width + x] = match (board[y * width + x], neighbours) {
            (1, 2) | (_, 3) => 1,
            _ => 0,
        };
    }
}

/// Halves a grey image's width and height.
#[kernel]
fn shrink(image: &[u8], width: usize, height: usize, out: &mut [u8]) {
    for (y, x) in parallel((0..height / 2, 0..width / 2)) {
        let pixel = |dy: usize, dx: usize| u32::from(image[(2 * y + dy) * width + 2 * x + dx]);
        out[y * (width / 2) + x] = ((pixel(0, 0) + pixel(0, 1) + pixel(1, 0) + pixel(1, 1) + 2) / 4) as u8;
    }
}

races! {
    smooth(signal, out) = |dice, len| {
        problem(len, (dice.floats(len, -1.0..1.0), output::<f32>(len))).peers_within(1e-6).operations(7)
    };
    sobel(image, width, height, edges) = |dice, len| {
        let (width, height) = picture(len);
        // Faint noise, so that few edges saturate.
        let image = dice.array(width * height, |dice| 100 + dice.below(80) as u8);
        problem(width * height, (image, width, height, output::<u8>(width * height)))
    };
    heat(now, width, height, depth, rate, next) = |dice, len| {
        let (width, height, depth) = volume(len);
        let len = width * height * depth;
        let now = dice.floats(len, 0.0..1.0);
        problem(len, (now, width, height, depth, 0.1_f32, output::<f32>(len))).peers_within(1e-6).operations(9)
    };
    life(board, width, height, next) = |dice, len| {
        let (width, height) = picture(len);
        let len = width * height;
        problem(len, (dice.array(len, |dice| u8::from(dice.below(3) == 0)), width, height, output::<u8>(len)))
    };
    shrink(image, width, height, out) = |dice, len| {
        let (width, height) = picture(len);
        let height = height.next_multiple_of(2);
        let len = width * height;
        problem(len, (dice.bytes(len), width, height, output::<u8>(len / 4)))
    };
}
