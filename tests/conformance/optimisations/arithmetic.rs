//! Narrower and fewer instructions.

use super::*;
use lanecast::prelude::*;

#[test]
fn a_blend_fits_16_bits_and_its_division_is_one_product() {
    #[kernel]
    fn blend(a: &[u8], b: &[u8], alpha: &[u8], out: &mut [u8]) {
        for i in parallel(0..out.len()) {
            let weight = alpha[i] as u32;
            out[i] = ((a[i] as u32 * weight + b[i] as u32 * (255 - weight) + 127) / 255) as u8;
        }
    }
    assert_instructions(blend::explain, &["vpmulhuw", "vpackuswb"], &["vpaddd", "vpmuludq"]);
    let [a, b, alpha] = [1, 4, 16].map(|every| Unaligned::from_fn(333, |at| [0, 1, 254, 255][at / every % 4]));
    let mut out = Unaligned::filled(333, 0);
    agree!(blend(&*a, &*b, &*alpha) => out);
}

#[test]
fn a_clamp_to_the_narrower_type_is_left_to_the_cast() {
    #[kernel]
    fn clip(x: &[i32], words: &mut [i16], bytes: &mut [u8]) {
        for i in parallel(0..x.len()) {
            (words[i], bytes[i]) = (x[i].clamp(-32_768, 32_767) as i16, x[i].clamp(0, 255) as u8);
        }
    }
    assert_instructions(clip::explain, &["vpackssdw", "vpackuswb"], &["vpminsd", "vpmaxsd"]);
    let (mut words, mut bytes) = (Unaligned::filled(333, 0), Unaligned::filled(333, 0));
    agree!(clip(&*random(333, |bits| bits as i32 >> (bits >> 59))) => words, bytes);
}

#[test]
fn division_by_one_64_bit_number_takes_no_division() {
    #[kernel]
    fn divide(x: &[u64], by: u64, out: &mut [[u64; 4]]) {
        for i in parallel(0..x.len()) {
            let signed = (x[i] as i64).wrapping_div(by as i64);
            out[i] = [x[i] / by, x[i] % by, signed as u64, x[i] / 10 + x[i] / 7];
        }
    }
    assert!(on("cpu:avx2", divide::explain).is_none_or(|explanation| explanation.hot().count() == 0));
    for by in [1, 2, 3, 1_000_003, 1 << 63, (1 << 63) + 1, u64::MAX - 6, u64::MAX] {
        let edges = [0, by - 1, by, by.wrapping_mul(3), 1 << 63, u64::MAX, u64::MAX / by * by];
        let x = Unaligned::from_fn(70, |at| edges.get(at).copied().unwrap_or(noise(at) >> (at % 64)));
        let mut out = Unaligned::filled(70, [0; 4]);
        agree!(divide(&*x, by) => out);
    }
}

#[test]
fn small_terms_are_summed_in_32_bits_unless_there_are_too_many() {
    #[kernel]
    fn totals(x: &[u16], rounds: usize, out: &mut [u64]) {
        for i in parallel(0..out.len()) {
            let mut total = out[i];
            for round in 0..rounds {
                total += x[i + round % 2] as u64;
            }
            out[i] = total;
        }
    }
    assert_instructions(totals::explain, &["vpaddd"], &[]);
    for (len, rounds) in [(70, 0), (70, 9), (1, 32_765), (1, 66_000)] {
        let mut out = random(len, |bits| bits);
        // Mesa's software driver cuts so long a loop short, which is an error.
        if rounds < 100 {
            agree!(totals(&vec![u16::MAX; len + 1], rounds) => out);
            continue;
        }
        for device in cpus() {
            out[0] = 1;
            totals::launch(device, &[u16::MAX; 2], rounds, &mut *out).unwrap();
            assert_eq!(out[0], 1 + 65_535 * rounds as u64);
        }
    }
}

#[test]
fn one_instruction_does_the_work_of_several() {
    #[kernel]
    fn stir(x: &[u32], out: &mut [u32]) {
        for i in parallel(0..x.len()) {
            let mixed = x[i].rotate_left(7) ^ (x[i] & out[i]);
            out[i] = if mixed & 4 == 0 { mixed + out[i] } else { mixed };
        }
    }
    assert_instructions(stir::explain, &["vprold", "vpternlogd", "vptestnmd"], &["vblendm"]);
    let mut out = random(333, |bits| (bits >> 32) as u32);
    agree!(stir(&*random(333, |bits| bits as u32)) => out);
}

#[test]
fn lanes_that_are_off_add_nothing_to_a_histogram() {
    #[kernel]
    fn count(x: &[u8], below: u8, bins: &[AtomicU32]) {
        for i in parallel(0..x.len()) {
            if x[i] < below {
                bins[x[i] as usize].fetch_add(2, Relaxed);
            }
        }
    }
    assert_instructions(count::explain, &["popcnt"], &[]);
    let x = random(3000, |bits| bits as u8);
    for (device, below) in cpus().flat_map(|device| [(device, 20), (device, 230)]) {
        let mut bins = vec![0; below.into()];
        count::launch(device, &*x, below, &mut bins).unwrap();
        assert!((0..below).zip(bins).all(|(bin, count)| 2 * x.iter().filter(|&&x| x == bin).count() == count as usize));
    }
}

#[test]
fn a_floats_minimum_is_one_instruction_that_passes_over_nan() {
    #[kernel]
    fn order(a: &[f32], b: &[f32], out: &mut [[f32; 2]]) {
        for i in parallel(0..out.len()) {
            out[i] = [(a[i] * 2.0).min(b[i] + 0.5), (a[i] * 2.0).max(b[i] + 0.5)];
        }
    }
    assert_instructions(order::explain, &["vrangeps"], &[]);
    let edges = [1.0, -2.0, f32::NAN, f32::from_bits(0x7f80_0001), f32::INFINITY, f32::NEG_INFINITY];
    let [a, b] = [1, 6].map(|every| Unaligned::from_fn(70, |at| edges[at / every % 6]));
    let mut out = Unaligned::filled(70, [0.0; 2]);
    agree!(order(&*a, &*b) => out);
}

#[test]
fn of_equal_items_the_first_is_least_and_the_last_greatest() {
    #[kernel]
    fn ends(x: &[u8], out: &mut [usize]) {
        let (items, again) = (parallel(0..x.len()).map(|i| (i, x[i])), parallel(0..x.len()).map(|i| (i, x[i])));
        out[0] = items.min_by(|a, b| a.1.cmp(&b.1)).map_or(0, |item| item.0);
        out[1] = again.max_by(|a, b| a.1.cmp(&b.1)).map_or(0, |item| item.0);
    }
    assert_never(ends::explain, LANE_BY_LANE);
    for len in [1, 13, 333, 9000] {
        let (x, mut out) = (random(len, |bits| bits as u8 % 40), Unaligned::filled(2, 0));
        agree!(ends(&*x) => out);
        let items = || x.iter().enumerate();
        assert_eq!(
            *out,
            [items().min_by_key(|item| item.1), items().max_by_key(|item| item.1)].map(|it| it.unwrap().0)
        );
    }
}

#[test]
fn a_division_that_leaves_a_loop_does_not_trap_before_its_check() {
    #[kernel]
    fn divide<T: DeviceType + Copy + std::ops::Div<Output = T>>(x: &[T], all: T, by: T, out: &mut [[T; 2]]) {
        for i in parallel(0..x.len()) {
            out[i] = [x[i] / by, all / by];
        }
    }
    macro_rules! each {
        ($($int:ident)*) => {$(
            faults!(divide::<$int>(&[1; 200], 1, 0, &mut [[0; 2]; 200]));
            if <$int>::MIN != 0 {
                faults!(divide::<$int>(&[1; 200], <$int>::MIN, !0, &mut [[0; 2]; 200]));
            }
        )*};
    }
    each!(u8 i16 u32 i32 u64 i64);
}

#[test]
fn narrow_sums_beside_wide_products_fill_their_registers() {
    #[kernel]
    fn shrink(pixels: &[uchar4], weights: &mut [[i32; 4]], means: &mut [uchar4]) {
        for i in parallel(0..means.len()) {
            let mut total = int4::splat(0);
            for k in 0..4 {
                let p: int4 = pixels[4 * i + k].cast();
                (weights[i][k], total) = (660 * p.x + 1290 * p.y + 250 * p.z, total + p);
            }
            means[i] = (total / 4).cast();
        }
    }
    assert!(on("cpu:avx2", shrink::explain).is_none_or(|explanation| explanation.widths().contains(&16)));
    let (mut weights, mut means) = (Unaligned::filled(70, [0; 4]), Unaligned::filled(70, uchar4::splat(0)));
    agree!(shrink(&*random(280, |bits| uchar4::from_array((bits as u32).to_le_bytes()))) => weights, means);
}

#[test]
fn bits_are_counted_in_a_few_steps_at_every_size() {
    #[kernel]
    fn count(x: &[u64], bytes: &mut [u8], halves: &mut [u16], words: &mut [u32], longs: &mut [u64]) {
        for i in parallel(0..x.len()) {
            let (byte, half, word) = (x[i] as u8, x[i] as u16, x[i] as u32);
            bytes[i] = (byte.leading_zeros() + 16 * byte.count_ones()) as u8;
            halves[i] = (half.leading_zeros() + 32 * half.count_ones()) as u16 ^ half >> (byte % 16);
            words[i] = word.leading_zeros() + 64 * word.count_ones();
            longs[i] = u64::from(x[i].leading_zeros() + 128 * x[i].count_ones());
        }
    }
    assert_never(count::explain, LANE_BY_LANE);
    if let Some(assembly) = on("cpu:avx2", count::explain).map(|explanation| explanation.assembly()) {
        assert!(["vcvtdq2ps", "vpshufb", "vpsrlvd"].iter().all(|wanted| assembly.contains(wanted)), "{assembly}");
    }
    // Runs of ones are what a float would round up.
    let x = Unaligned::from_fn(256, |at| [u64::MAX, noise(at), 1 << 63, 0][at / 64 % 4] >> (at % 64));
    let (mut bytes, mut halves) = (Unaligned::filled(256, 0), Unaligned::filled(256, 0));
    let (mut words, mut longs) = (Unaligned::filled(256, 0), Unaligned::filled(256, 0));
    agree!(count(&*x) => bytes, halves, words, longs);
}
