//! Loops that run a different number of times for each element.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[path = "../../../examples/mandelbrot/kernel.rs"]
mod fractal;
use fractal::mandelbrot;

/// Counts the steps that each number's Collatz sequence takes to get to 1.
#[kernel]
fn collatz(starts: &[u32], steps: &mut [u32]) {
    for i in parallel(0..steps.len()) {
        let (mut n, mut count) = (starts[i], 0);
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            count += 1;
        }
        steps[i] = count;
    }
}

/// How far a point is from a ball that rests on a floor, or from the floor.
#[device]
fn scene_distance(point: float3) -> f32 {
    let ball = (point - float3::new(0.0, 0.0, 3.0)).length() - 1.0;
    ball.min(point.y + 1.0)
}

/// The depth of the scene at each pixel, by sphere tracing. It is -1 where a ray hits nothing.
#[kernel]
fn ray_march(width: u32, height: u32, max_steps: u32, depths: &mut [f32]) {
    for (row, column) in parallel((0..height, 0..width)) {
        let u = (column as f32 - 0.5 * width as f32) / height as f32;
        let v = 0.5 - row as f32 / height as f32;
        let direction = float3::new(u, v, 1.0).normalize();
        let (mut travelled, mut depth) = (0.0, -1.0);
        for _ in 0..max_steps {
            let distance = scene_distance(direction * travelled);
            if distance < 0.001 {
                depth = travelled;
                break;
            }
            travelled += distance;
            if travelled > 20.0 {
                break;
            }
        }
        depths[(row * width + column) as usize] = depth;
    }
}

/// The yield at which a bond's coupons and principal of 100 are worth its price, by Newton's method.
#[kernel]
fn bond_yield(prices: &[f64], coupons: &[f64], years: &[u32], yields: &mut [f64]) {
    for i in parallel(0..yields.len()) {
        let mut rate = 0.05;
        for _ in 0..50 {
            let factor = 1.0 / (1.0 + rate);
            let (mut discount, mut worth, mut slope) = (1.0, 0.0, 0.0);
            for year in 1..=years[i] {
                let paid = if year == years[i] { coupons[i] + 100.0 } else { coupons[i] };
                discount *= factor;
                worth += paid * discount;
                slope -= year as f64 * paid * discount * factor;
            }
            let step = (worth - prices[i]) / slope;
            rate -= step;
            if step.abs() < 1e-10 {
                break;
            }
        }
        yields[i] = rate;
    }
}

races! {
    mandelbrot(view, width, height, limit, rounds) = |_, len| {
        let (width, height) = picture(len);
        let (view, len) = (fractal::whole_set(width, height), width * height);
        // ISPC fuses multiplications with additions, which changes the count of a few points on the set's border.
        problem(len, (ByReference(view), width, height, 256_u32, output::<u32>(len))).peers_may_miss(0.01)
    };
    collatz(starts, steps) = |dice, len| {
        // The numbers grow along the slice. None is large enough for its sequence to overflow.
        let starts = Array::from_fn(len, |at| 1 + dice.below(2 << (17 * at / len)) as u32);
        problem(len, (starts, output::<u32>(len))).uneven()
    };
    ray_march(width, height, max_steps, depths) = |_, len| {
        let (width, height) = picture(len);
        let len = width * height;
        // With other rounding, a ray that ends just at a threshold takes one step more or fewer.
        problem(len, (width as u32, height as u32, 48_u32, output::<f32>(len))).peers_within(1e-4).peers_may_miss(0.002)
    };
    bond_yield(prices, coupons, years, yields) = |dice, len| {
        let (prices, coupons) = (dice.doubles(len, 80.0..110.0), dice.doubles(len, 2.0..7.0));
        let years = dice.array(len, |dice| 2 + dice.below(29) as u32);
        problem(len, (prices, coupons, years, output::<f64>(len))).peers_within(1e-9)
    };
}
