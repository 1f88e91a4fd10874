//! The random generator: its published values, its one stream on every device, and its distributions.

use crate::harness::{Unaligned, devices};
use lanecast::prelude::*;

/// The known answers of Random123, the authors' library.
#[test]
fn philox_gives_the_published_values() {
    #[kernel]
    fn philox(counter: [u32; 4], key: [u32; 2], out: &mut [[u32; 4]]) {
        for i in parallel(0..out.len()) {
            out[i] = Random::philox([counter[0] ^ i as u32, counter[1], counter[2], counter[3]], key);
        }
    }
    let pi = [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344];
    for (counter, key, published) in [
        ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
        ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
        (pi, [0xa4093822, 0x299f31d0], [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]),
    ] {
        let mut out = Unaligned::filled(40, [0; 4]);
        agree!(philox(counter, key) => out);
        assert_eq!(out[0], published);
    }
}

#[test]
fn a_stream_is_successive_blocks() {
    let mut random = Random::new(5 << 32 | 6, 7 << 32 | 8);
    let blocks = [0, 1, 2].map(|block| Random::philox([block, 0, 8, 7], [6, 5]));
    assert_eq!(std::array::from_fn::<_, 12, _>(|_| random.next_u32()), blocks.as_flattened());
}

#[test]
fn every_device_draws_the_same() {
    #[kernel]
    fn draw(seed: u64, words: &mut [[u64; 2]], singles: &mut [[f32; 2]], doubles: &mut [[f64; 2]]) {
        for i in parallel(0..words.len()) {
            let mut random = Random::new(seed, i as u64);
            // Half of these draws are rejected, so the lanes fall out of step.
            words[i] = [random.below(0x8000_0001).into(), random.next_u64()];
            let mut random = Random::new(!seed, i as u64);
            singles[i] = [random.normal(), random.uniform()];
            doubles[i] = [random.normal_pair::<f64>().1, random.uniform()];
        }
    }
    let mut words = Unaligned::filled(200, [0; 2]);
    let (mut singles, mut doubles) = (Unaligned::filled(200, [0.0; 2]), Unaligned::filled(200, [0.0; 2]));
    agree!(draw(0x1234_5678_9abc) => words, singles, doubles);
}

#[test]
fn generators_last_from_one_launch_to_the_next() {
    #[kernel]
    fn roll(sides: u32, generators: &mut [Random], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = generators[i].below(sides);
        }
    }
    let (mut generators, mut out) = (Unaligned::from_fn(33, |i| Random::new(1, i as u64)), Unaligned::filled(33, 0));
    for device in devices() {
        let mut kept = device.upload(&generators).unwrap();
        for _ in 0..6 {
            let mut launched = [0; 33];
            roll::launch(device, 6, &mut kept, &mut launched).unwrap();
            roll(6, &mut generators, &mut out);
            assert_eq!(launched, *out, "{device:?}");
        }
    }
    assert_eq!(faults!(roll(0, &mut *generators, &mut *out)), "no number is below zero");
}

/// Kolmogorov and Smirnov's test, at a level of 0.1%.
#[track_caller]
fn assert_distributed(mut draw: impl FnMut(&mut Random) -> f64, distribution: impl Fn(f64) -> f64) {
    const DRAWS: usize = 40_000;
    let mut random = Random::new(2024, 0);
    let mut ranks: Vec<f64> = (0..DRAWS).map(|_| distribution(draw(&mut random))).collect();
    ranks.sort_by(f64::total_cmp);
    let gap =
        ranks.iter().enumerate().map(|(i, rank)| (rank - (i as f64 + 0.5) / DRAWS as f64).abs()).fold(0.0, f64::max);
    assert!(gap * (DRAWS as f64).sqrt() < 1.95, "the distributions are {gap} apart");
}

#[test]
fn draws_have_their_distributions() {
    let normal = |x: f64| 0.5 + 0.5 * erf(x / std::f64::consts::SQRT_2);
    assert_distributed(|random| random.uniform::<f32>().into(), |x| x);
    assert_distributed(|random| random.uniform(), |x| x);
    assert_distributed(|random| random.below(3 << 30).into(), |x| x / f64::from(3u32 << 30));
    assert_distributed(|random| random.normal::<f32>().into(), normal);
    assert_distributed(|random| random.normal_pair().1, normal);
    // Only for independent variates is this normal too.
    let rotated = |(x, y): (f64, f64)| 0.6 * x + 0.8 * y;
    assert_distributed(|random| rotated(random.normal_pair()), normal);
}
