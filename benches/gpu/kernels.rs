//! The kernels, as one would first write them. `kernels.cu` and `kernels.wgsl` have each again, tuned by hand.

use lanecast::prelude::*;

/// The side of a tile of the product, and of the transpose.
pub const TILE: usize = 32;
/// The rows of threads in a block of the transpose.
pub const ROWS: usize = 8;
pub const THREADS: usize = 256;

/// The standard normal distribution function, by Abramowitz and Stegun's polynomial 26.2.17.
#[device]
fn normal(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.2316419 * x.abs());
    let polynomial = t * (0.31938153 + t * (-0.35656378 + t * (1.7814779 + t * (-1.8212559 + t * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * x * x).exp() * polynomial;
    if x > 0.0 { 1.0 - tail } else { tail }
}

macro_rules! in_both_modes {
    ($(#[kernel$(($option:ident))?] $function:item)*) => {
        pub mod exact {
            use super::*;
            $(#[kernel($($option)?)] $function)*
        }

        pub mod fast {
            use super::*;
            $(#[kernel(fast_math $(, $option)?)] $function)*
        }
    };
}

in_both_modes! {
    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        for i in parallel(0..y.len()) {
            y[i] += a * x[i];
        }
    }

    #[kernel]
    pub fn brighten(amount: u8, image: &[u8], out: &mut [u8]) {
        for i in parallel(0..out.len()) {
            out[i] = image[i].saturating_add(amount);
        }
    }

    #[kernel]
    pub fn mix(quieter: i16, a: &[short4], b: &[short4], out: &mut [short4]) {
        for i in parallel(0..out.len()) {
            out[i] = a[i] / 2 + b[i] / quieter;
        }
    }

    #[kernel]
    pub fn lookup(indices: &[u32], table: &[f32], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            out[i] = table[indices[i] as usize];
        }
    }

    #[kernel]
    pub fn heat(n: usize, rate: f32, old: &[f32], new: &mut [f32]) {
        for (y, x) in parallel((1..n - 1, 1..n - 1)) {
            let at = y * n + x;
            new[at] = old[at] + rate * (old[at - 1] + old[at + 1] + old[at - n] + old[at + n] - 4.0 * old[at]);
        }
    }

    #[kernel]
    pub fn sobel(n: usize, image: &[u8], edges: &mut [u8]) {
        for (y, x) in parallel((0..n, 0..n)) {
            let (up, down) = (y.saturating_sub(1), (y + 1).min(n - 1));
            let (left, right) = (x.saturating_sub(1), (x + 1).min(n - 1));
            let at = |y: usize, x: usize| image[y * n + x] as i16;
            let row = |y: usize| at(y, left) + 2 * at(y, x) + at(y, right);
            let column = |x: usize| at(up, x) + 2 * at(y, x) + at(down, x);
            let (gx, gy) = (column(right) - column(left), row(down) - row(up));
            edges[y * n + x] = (gx.abs() + gy.abs()).min(255) as u8;
        }
    }

    #[kernel]
    pub fn black_scholes(rate: f32, volatility: f32, spot: &[f32], strike: &[f32], years: &[f32], price: &mut [f32]) {
        for i in parallel(0..price.len()) {
            let spread = volatility * years[i].sqrt();
            let d1 = ((spot[i] / strike[i]).ln() + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
            price[i] = spot[i] * normal(d1) - strike[i] * (-rate * years[i]).exp() * normal(d1 - spread);
        }
    }

    #[kernel]
    pub fn mandelbrot(n: usize, pixel: f32, limit: u32, rounds: &mut [u32]) {
        for (y, x) in parallel((0..n, 0..n)) {
            let (c_re, c_im) = (x as f32 * pixel - 2.0, y as f32 * pixel - 1.25);
            let (mut re, mut im, mut count) = (c_re, c_im, 0);
            while count < limit && re * re + im * im <= 4.0 {
                (re, im) = (re * re - im * im + c_re, 2.0 * re * im + c_im);
                count += 1;
            }
            rounds[y * n + x] = count;
        }
    }

    #[kernel(grid)]
    pub fn matrix_product(n: usize, a: &[f32], b: &[f32], out: &mut [f32]) {
        let mut left = shared([[0.0; TILE]; TILE]);
        let mut right = shared([[0.0; TILE]; TILE]);
        let (x, y, column, row) = (thread_idx().x, thread_idx().y, global_idx().x, global_idx().y);
        let mut sum = 0.0;
        for tile in 0..n / TILE {
            left[y][x] = a[row * n + tile * TILE + x];
            right[y][x] = b[(tile * TILE + y) * n + column];
            sync_threads();
            for k in 0..TILE {
                sum += left[y][k] * right[k][x];
            }
            sync_threads();
        }
        out[row * n + column] = sum;
    }

    #[kernel(grid)]
    pub fn transpose(n: usize, matrix: &[f32], out: &mut [f32]) {
        let mut tile = shared([[0.0; TILE + 1]; TILE]);
        let (x, y, left, top) = (thread_idx().x, thread_idx().y, block_idx().x * TILE, block_idx().y * TILE);
        for row in (0..TILE).step_by(ROWS) {
            tile[y + row][x] = matrix[(top + y + row) * n + left + x];
        }
        sync_threads();
        for row in (0..TILE).step_by(ROWS) {
            out[(left + y + row) * n + top + x] = tile[x][y + row];
        }
    }

    #[kernel(grid)]
    pub fn n_body(bodies: &[float4], out: &mut [float4]) {
        let mut tile = shared([float4::splat(0.0); THREADS]);
        let (own, body) = (thread_idx().x, bodies[global_idx().x]);
        let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
        for first in (0..bodies.len()).step_by(THREADS) {
            tile[own] = bodies[first + own];
            sync_threads();
            for other in &tile {
                let (dx, dy, dz) = (other.x - body.x, other.y - body.y, other.z - body.z);
                let inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01);
                let pull = other.w * inverse * inverse * inverse;
                (ax, ay, az) = (ax + dx * pull, ay + dy * pull, az + dz * pull);
            }
            sync_threads();
        }
        out[global_idx().x] = float4::new(ax, ay, az, 0.0);
    }

    #[kernel(grid)]
    pub fn histogram(words: &[uint4], bins: &[AtomicU32]) {
        let own = shared([const { AtomicU32::new(0) }; THREADS]);
        for i in (global_idx().x..words.len()).step_by(grid_dim().x * THREADS) {
            for word in words[i].to_array() {
                for byte in word.to_le_bytes() {
                    own[byte as usize].fetch_add(1, Relaxed);
                }
            }
        }
        sync_threads();
        bins[thread_idx().x].fetch_add(own[thread_idx().x].load(Relaxed), Relaxed);
    }

    #[kernel]
    pub fn deposit(cells: &[u32], masses: &[f32], density: &[AtomicF32]) {
        for i in parallel(0..cells.len()) {
            density[cells[i] as usize].fetch_add(masses[i], Relaxed);
        }
    }

    #[kernel]
    pub fn dot(a: &[f32], b: &[f32], out: &mut [f32]) {
        out[0] = parallel(0..a.len()).map(|i| a[i] * b[i]).sum();
    }
}
