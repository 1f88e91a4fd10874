//! Each element has an array of its own.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

/// The median of each nine samples in a row, by an insertion sort.
#[kernel]
fn median(signal: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut sorted = [0.0; 9];
        for count in 0..9 {
            let sample = signal[i + count];
            let mut at = count;
            while at > 0 && sorted[at - 1] > sample {
                sorted[at] = sorted[at - 1];
                at -= 1;
            }
            sorted[at] = sample;
        }
        out[i] = sorted[4];
    }
}

/// Evaluates a Bézier curve of eight control points, by de Casteljau's algorithm.
#[kernel]
fn bezier(controls: &[f32], times: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let t = times[i];
        let mut points = [0.0; 8];
        points.copy_from_slice(&controls[..8]);
        for level in 1..8 {
            for k in 0..8 - level {
                points[k] = (1.0 - t) * points[k] + t * points[k + 1];
            }
        }
        out[i] = points[0];
    }
}

const MAX_STEPS: usize = 64;

/// Prices puts that can be exercised early, on a binomial tree. At each step a price is multiplied or divided by
/// `up`, and money grows by `growth`.
#[kernel]
fn american_put(spots: &[f32], strikes: &[f32], steps: usize, up: f32, growth: f32, prices: &mut [f32]) {
    let down = 1.0 / up;
    let chance = (growth - down) / (up - down);
    let (up_weight, down_weight) = (chance / growth, (1.0 - chance) / growth);
    for i in parallel(0..prices.len()) {
        let mut values = [0.0_f32; MAX_STEPS + 1];
        let mut lowest = spots[i] * down.powi(steps as i32);
        let mut spot = lowest;
        for value in &mut values[..=steps] {
            *value = (strikes[i] - spot).max(0.0);
            spot *= up * up;
        }
        for step in (0..steps).rev() {
            lowest *= up;
            spot = lowest;
            for node in 0..=step {
                let held = up_weight * values[node + 1] + down_weight * values[node];
                values[node] = held.max(strikes[i] - spot);
                spot *= up * up;
            }
        }
        prices[i] = values[0];
    }
}

/// Solves systems of four equations, each a row of four factors and a sum, by elimination with pivoting.
#[kernel]
#[expect(clippy::needless_range_loop, reason = "it is written the obvious way")]
fn solve(systems: &[[[f32; 5]; 4]], solutions: &mut [[f32; 4]]) {
    for i in parallel(0..systems.len()) {
        let mut rows = systems[i];
        for column in 0..4 {
            let mut pivot = column;
            for row in column + 1..4 {
                if rows[row][column].abs() > rows[pivot][column].abs() {
                    pivot = row;
                }
            }
            rows.swap(column, pivot);
            for row in column + 1..4 {
                let share = rows[row][column] / rows[column][column];
                for k in column..5 {
                    rows[row][k] -= share * rows[column][k];
                }
            }
        }
        let mut x = [0.0; 4];
        for row in (0..4).rev() {
            let known: f32 = (row + 1..4).map(|k| rows[row][k] * x[k]).sum();
            x[row] = (rows[row][4] - known) / rows[row][row];
        }
        solutions[i] = x;
    }
}

races! {
    median(signal, out) = |dice, len| problem(len, (dice.floats(len + 8, -1.0..1.0), output::<f32>(len)));
    bezier(controls, times, out) = |dice, len| {
        let (controls, times) = (dice.floats(8, -1.0..1.0), dice.floats(len, 0.0..1.0));
        problem(len, (controls, times, output::<f32>(len))).peers_within(2e-6).operations(1 + 3 * 28)
    };
    american_put(spots, strikes, steps, up, growth, prices) = |dice, len| {
        let [spots, strikes] = [(); 2].map(|()| dice.floats(len, 20.0..120.0));
        problem(len, (spots, strikes, 16_usize, 1.078_f32, 1.00125_f32, output::<f32>(len))).peers_within(5e-4)
    };
    solve(systems, solutions) = |dice, len| {
        // One factor in each row and column is large, so that every system is well conditioned.
        let systems = dice.array(len, |dice| {
            let turn = dice.below(4);
            let large = |row: usize, k: usize| if (row + turn) % 4 == k { 5.0 } else { 0.0 };
            [0, 1, 2, 3].map(|row| [0, 1, 2, 3, 4].map(|k| dice.float(-1.0..1.0) + large(row, k)))
        });
        problem(len, (systems, output::<[f32; 4]>(len))).peers_within(1e-5)
    };
}
