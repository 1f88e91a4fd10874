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

/// The CRC-32 of each record, a bit at a time.
#[kernel]
fn record_crc(bytes: &[u8], record_len: usize, checksums: &mut [u32]) {
    for (i, checksum) in parallel(checksums.iter_mut().enumerate()) {
        let mut crc = u32::MAX;
        for &byte in &bytes[i * record_len..(i + 1) * record_len] {
            crc ^= u32::from(byte);
            for _ in 0..8 {
                crc = if crc & 1 == 1 { (crc >> 1) ^ 0xedb8_8320 } else { crc >> 1 };
            }
        }
        *checksum = !crc;
    }
}

/// Raises each number to a power, modulo a prime.
#[kernel]
fn power_mod(bases: &[u32], exponent: u32, prime: u32, out: &mut [u32]) {
    let times = |a: u32, b: u32| (a as u64 * b as u64 % prime as u64) as u32;
    for i in parallel(0..out.len()) {
        let (mut power, mut square, mut bits) = (1, bases[i], exponent);
        while bits != 0 {
            if bits & 1 == 1 {
                power = times(power, square);
            }
            square = times(square, square);
            bits >>= 1;
        }
        out[i] = power;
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
    record_crc(bytes, record_len, checksums) = |dice, len| {
        problem(len, (dice.bytes(20 * len), 20_usize, output::<u32>(len)))
    };
    power_mod(bases, exponent, prime, out) = |dice, len| {
        problem(len, (dice.array(len, |dice| dice.bits() as u32), 1_001_u32, 998_244_353_u32, output::<u32>(len)))
    };
}
