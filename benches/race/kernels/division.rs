//! Integer hashes, and divisors that are known only at launch.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

/// Finds each key's bucket in a hash table, by MurmurHash3's finaliser.
#[kernel]
fn hash_bucket(keys: &[u64], bucket_count: u64, buckets: &mut [u32]) {
    for i in parallel(0..keys.len()) {
        let mut hash = keys[i];
        hash = (hash ^ (hash >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
        hash = (hash ^ (hash >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
        buckets[i] = ((hash ^ (hash >> 33)) % bucket_count) as u32;
    }
}

/// Splits indices into a box's cells into their coordinates.
#[kernel]
fn unravel(cells: &[u32], width: u32, height: u32, x: &mut [u32], y: &mut [u32], z: &mut [u32]) {
    for i in parallel(0..cells.len()) {
        let row = cells[i] / width;
        x[i] = cells[i] % width;
        y[i] = row % height;
        z[i] = row / height;
    }
}

races! {
    hash_bucket(keys, bucket_count, buckets) = |dice, len| {
        problem(len, (dice.array(len, Dice::bits), 1_000_003_u64, output::<u32>(len)))
    };
    unravel(cells, width, height, x, y, z) = |dice, len| {
        let cells = dice.array(len, |dice| dice.below(600 * 450 * 300) as u32);
        problem(len, (cells, 600_u32, 450_u32, output::<u32>(len), output::<u32>(len), output::<u32>(len)))
    };
}
