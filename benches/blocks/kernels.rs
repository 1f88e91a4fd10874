//! The grid kernels, as CUDA's textbooks have them. `kernels.cl` has each again, line for line.

use lanecast::prelude::*;

pub const TILE: usize = 16;
pub const THREADS: usize = 256;

/// The product of two `n` by `n` matrices, where `n` is a multiple of the tile's side.
#[kernel(grid)]
pub fn matrix_product(input: &[f32], n: usize, out: &mut [f32]) {
    let mut left = shared([[0.0; TILE]; TILE]);
    let mut right = shared([[0.0; TILE]; TILE]);
    let (x, y, column, row) = (thread_idx().x, thread_idx().y, global_idx().x, global_idx().y);
    let mut sum = 0.0;
    for tile in 0..n / TILE {
        left[y][x] = input[row * n + tile * TILE + x];
        right[y][x] = input[n * n + (tile * TILE + y) * n + column];
        sync_threads();
        for k in 0..TILE {
            sum += left[y][k] * right[k][x];
        }
        sync_threads();
    }
    out[row * n + column] = sum;
}

/// The sum of each block's elements.
#[kernel(grid)]
pub fn block_reduction(input: &[f32], n: usize, out: &mut [f32]) {
    let mut partial = shared([0.0; THREADS]);
    let (own, i) = (thread_idx().x, global_idx().x);
    partial[own] = if i < n { input[i] } else { 0.0 };
    sync_threads();
    let mut half = THREADS / 2;
    while half > 0 {
        if own < half {
            partial[own] += partial[own + half];
        }
        sync_threads();
        half /= 2;
    }
    if own == 0 {
        out[block_idx().x] = partial[0];
    }
}

/// The running sums within each block, by Hillis and Steele's method.
#[kernel(grid)]
pub fn block_scan(input: &[f32], n: usize, out: &mut [f32]) {
    let mut sums = shared([0.0; THREADS]);
    let (own, i) = (thread_idx().x, global_idx().x);
    sums[own] = if i < n { input[i] } else { 0.0 };
    sync_threads();
    let mut distance = 1;
    while distance < THREADS {
        let earlier = if own >= distance { sums[own - distance] } else { 0.0 };
        sync_threads();
        sums[own] += earlier;
        sync_threads();
        distance *= 2;
    }
    if i < n {
        out[i] = sums[own];
    }
}

pub const SOFTENING: f32 = 0.01;

/// Each body's acceleration. A body is its position and its mass, and `n` is a multiple of the block's size.
#[kernel(grid)]
pub fn n_body(input: &[f32], n: usize, out: &mut [f32]) {
    let mut tile = shared([float4::splat(0.0); THREADS]);
    let (own, i) = (thread_idx().x, global_idx().x);
    let body = float4::load::<16>(input, 4 * i);
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for first in (0..n).step_by(THREADS) {
        tile[own] = float4::load::<16>(input, 4 * (first + own));
        sync_threads();
        for other in &tile {
            let (dx, dy, dz) = (other.x - body.x, other.y - body.y, other.z - body.z);
            let inverse = rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
            let pull = other.w * inverse * inverse * inverse;
            (ax, ay, az) = (ax + dx * pull, ay + dy * pull, az + dz * pull);
        }
        sync_threads();
    }
    float4::new(ax, ay, az, 0.0).store::<16>(out, 4 * i);
}
