//! Jacobi iteration for a plate's steady temperature, until it stops changing.

use crate::harness::Unaligned;
use lanecast::prelude::*;

#[kernel]
fn relax<'a>(side: usize, tolerance: f32, mut old: &'a mut [f32], mut new: &'a mut [f32]) -> Option<(u32, f32)> {
    for round in 1..=200 {
        for (y, x) in parallel((1..side - 1, 1..side - 1)) {
            let at = y * side + x;
            new[at] = 0.25 * (old[at - 1] + old[at + 1] + old[at - side] + old[at + side]);
        }
        let residual: f32 = parallel(0..old.len()).map(|at| (new[at] - old[at]).powi(2)).sum();
        if residual.sqrt() < tolerance {
            return Some((round, residual));
        }
        std::mem::swap(&mut old, &mut new);
    }
    None
}

#[test]
fn converges() {
    let mut old = Unaligned::from_fn(9 * 9, |at| if at < 9 { 100.0 } else { 0.0 });
    let mut new = old.clone();
    let (rounds, _) = agree!(relax(9, 2.0) => old, new).expect("it converges");
    assert!(rounds > 10);
}
