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
}
