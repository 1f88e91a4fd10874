//! Rows of different lengths. An element is a row.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

/// A sparse matrix times a vector.
#[kernel]
fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    for row in parallel(0..y.len()) {
        let mut sum = 0.0;
        for k in starts[row] as usize..starts[row + 1] as usize {
            sum += values[k] * x[columns[k] as usize];
        }
        y[row] = sum;
    }
}

/// One round of finding a graph's components: each node takes the least label among its own and its neighbours'.
#[kernel]
fn least_label(starts: &[u32], neighbours: &[u32], labels: &[u32], next: &mut [u32]) {
    for node in parallel(0..next.len()) {
        let mut least = labels[node];
        for &neighbour in &neighbours[starts[node] as usize..starts[node + 1] as usize] {
            least = least.min(labels[neighbour as usize]);
        }
        next[node] = least;
    }
}

/// Where each row of a square matrix starts, and its entries' columns, which lie near the diagonal as a mesh's do.
fn rows(dice: &mut Dice, len: usize, row_len: impl Fn(&mut Dice, usize) -> usize) -> (Array<u32>, Array<u32>) {
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..len {
        columns.extend((0..row_len(dice, row)).map(|_| ((row + dice.below(2000)) % len) as u32));
        starts.push(columns.len() as u32);
    }
    (Array::of(&starts), Array::of(&columns))
}

/// Moves each vertex of a mesh halfway to the mean of its neighbours. Rows of those are padded to `slots` with -1.
#[kernel]
fn relax_mesh(neighbours: &[i32], slots: usize, vertices: &[float3], moved: &mut [float3]) {
    for i in parallel(0..vertices.len()) {
        let (mut sum, mut count) = (float3::splat(0.0), 0);
        for slot in 0..slots {
            let neighbour = neighbours[i * slots + slot];
            if neighbour < 0 {
                break;
            }
            sum += vertices[neighbour as usize];
            count += 1;
        }
        moved[i] = if count == 0 { vertices[i] } else { (vertices[i] + sum / count as f32) * 0.5 };
    }
}

impl Element for float3 {
    fn is_near(&self, wanted: &Self, tolerance: f64) -> bool {
        self.to_array().is_near(&wanted.to_array(), tolerance)
    }
}

races! {
    spmv(starts, columns, values, x, y) = |dice, len| {
        let (starts, columns) = rows(dice, len, |dice, _| 4 + dice.below(17));
        let (values, x) = (dice.floats(starts[len] as usize, -1.0..1.0), dice.floats(len, -1.0..1.0));
        problem(len, (starts, columns, values, x, output::<f32>(len))).peers_within(1e-5)
    };
    least_label(starts, neighbours, labels, next) = |dice, len| {
        // The first nodes have the most neighbours, as in a network that has grown.
        let (starts, neighbours) = rows(dice, len, |dice, node| dice.below(2 + (64 >> (6 * node / len))));
        let labels = dice.array(len, |dice| dice.bits() as u32);
        problem(len, (starts, neighbours, labels, output::<u32>(len))).uneven()
    };
    relax_mesh(neighbours, slots, vertices, moved) = |dice, len| {
        let slots = 10;
        let mut neighbours = Array::from_fn(len * slots, |_| -1_i32);
        for (vertex, row) in neighbours.chunks_exact_mut(slots).enumerate() {
            let count = 3 + dice.below(7);
            row[..count].fill_with(|| ((vertex + dice.below(2000)) % len) as i32);
        }
        let vertices = dice.array(len, |dice| float3::from_array([(); 3].map(|()| dice.float(-1.0..1.0))));
        problem(len, (neighbours, slots, vertices, output::<float3>(len))).peers_within(1e-6)
    };
}
