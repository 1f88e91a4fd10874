//! Loads and stores that would otherwise go lane by lane.

use super::*;
use lanecast::prelude::*;

#[device]
#[derive(Clone, Copy, Debug)]
struct Body {
    position: [f32; 3],
    speed: f32,
    bounces: u32,
    mass: f32,
}

fn bodies(len: usize) -> Unaligned<Body> {
    random(len, |bits| {
        let [x, y, z, speed, mass, ..] = bits.to_le_bytes().map(|byte| f32::from(byte) - 100.0);
        Body { position: [x, y, z], speed, bounces: bits as u32 % 5, mass }
    })
}

#[test]
fn a_struct_is_stored_once_and_whole_registers_at_a_time() {
    #[kernel]
    fn fall(bodies: &mut [Body]) {
        for i in parallel(0..bodies.len()) {
            let body = &mut bodies[i];
            body.position[0] += body.speed;
            body.position[1] += body.position[2] / body.mass;
            if body.position[1] < 0.0 {
                body.speed = -body.speed;
                body.bounces += 1;
            }
        }
    }
    assert_never(fall::explain, LANE_BY_LANE);
    assert_instructions(fall::explain, &["prefetch"], &["kortest"]);
    for len in SOME_LENGTHS {
        let mut bodies = bodies(len);
        agree!(fall() => bodies);
    }
}

#[test]
fn interleaved_and_reversed_stores_leave_the_gaps_alone() {
    #[kernel]
    fn spread(x: &[u8], pixels: &mut [u8], gaps: &mut [u32], backwards: &mut [u16]) {
        for i in parallel(0..x.len()) {
            (pixels[3 * i], pixels[3 * i + 2], pixels[3 * i + 1]) = (x[i], !x[i], x[i] / 2);
            backwards[x.len() - 1 - i] = x[i] as u16;
            if x[i] > 50 {
                (gaps[4 * i + 1], gaps[4 * i + 3]) = (x[i] as u32, i as u32);
            }
        }
    }
    assert_whole_registers_on_avx512(spread::explain);
    for len in SOME_LENGTHS {
        let (mut pixels, mut gaps) = (Unaligned::filled(3 * len, 1), Unaligned::filled(4 * len, 2));
        let mut backwards = Unaligned::filled(len, 3);
        agree!(spread(&*random(len, |bits| bits as u8)) => pixels, gaps, backwards);
    }
}

#[test]
fn channels_are_widened_as_they_are_taken_apart() {
    #[kernel]
    fn weigh(a: &[uchar4], b: &[[i8; 3]], c: &[short2], out: &mut [i32]) {
        for i in parallel(0..out.len()) {
            let (a, b, c) = (a[i], b[i], c[i]);
            out[i] =
                (a.x as f32 + a.y as f32 * a.w as f32) as i32 + b[0] as i32 * b[2] as i32 + c.x as i32 * c.y as i32;
        }
    }
    assert_never(weigh::explain, LANE_BY_LANE);
    assert_instructions(weigh::explain, &[], &["vpmovzxbd"]);
    for len in SOME_LENGTHS {
        let a = random(len, |bits| uchar4::from_array((bits as u32).to_le_bytes()));
        let b = random(len, |bits| [bits as i8, (bits >> 8) as i8, (bits >> 16) as i8]);
        let (c, mut out) =
            (random(len, |bits| short2::new(bits as i16, (bits >> 16) as i16)), Unaligned::filled(len, 0));
        agree!(weigh(&*a, &*b, &*c) => out);
    }
}

#[test]
fn small_tables_stay_in_registers() {
    #[kernel]
    fn look_up<T: DeviceType + Copy>(table: &[T], indices: &[u8], out: &mut [T]) {
        for i in parallel(0..out.len()) {
            out[i] = table[indices[i] as usize];
        }
    }
    assert_instructions(look_up::explain::<f32>, &["vpermi2d"], &["gather"]);
    assert_instructions(look_up::explain::<i16>, &["vpermi2w"], &["gather"]);
    assert_instructions(look_up::explain::<uchar4>, &["vpermi2d"], &["gather"]);
    assert!(
        on("cpu:avx2", look_up::explain::<u8>).is_none_or(|explanation| explanation.assembly().contains("vpshufb"))
    );
    for entries in [1, 3, 16, 131, 256, 300] {
        let indices = random(333, |bits| (bits % entries as u64) as u8);
        let (mut bytes, mut words) = (Unaligned::filled(333, 0), Unaligned::filled(333, 0.0));
        agree!(look_up::<u8>(&*random(entries, |bits| bits as u8), &*indices) => bytes);
        agree!(look_up::<f32>(&*floats(entries), &*indices) => words);
    }
}

#[test]
fn neighbouring_bytes_share_a_gather_that_stays_inside() {
    #[kernel]
    fn pairs(bytes: &[i8], indices: &[u32], out: &mut [i32]) {
        for i in parallel(0..out.len()) {
            let at = indices[i] as usize;
            out[i] = 256 * bytes[at] as i32 + bytes[at + 1] as i32;
        }
    }
    let explanation = on("cpu:avx512", pairs::explain);
    assert!(explanation.is_none_or(|it| it.hot().all(|remark| [Kind::Gather, Kind::Check].contains(&remark.kind))));
    for len in [2, 3, 4, 5, 700] {
        let (indices, mut out) = (random(333, |bits| bits as u32 % (len - 1)), Unaligned::filled(333, 0));
        agree!(pairs(&*random(len as usize, |bits| bits as i8), &*indices) => out);
    }
}

#[test]
fn neighbouring_words_come_with_one_load_for_each_lane() {
    #[kernel]
    fn near(table: &[f32], bodies: &[Body], indices: &[u32], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let at = indices[i] as usize;
            let [x, y, z] = bodies[at].position;
            out[i] = (table[at + 1] - table[at]) * (x * x + y * y + z * z).sqrt() / x;
        }
    }
    assert_instructions(near::explain, &["vmovhps", "vinsertf32x4"], &["gather"]);
    for len in SOME_LENGTHS {
        let (indices, mut out) = (random(len, |bits| bits as u32 % 90), Unaligned::filled(len, 0.0));
        agree!(near(&*floats(91), &*bodies(90), &*indices) => out);
    }
    faults!(near(&[0.0; 90], &*bodies(90), &Vec::from_iter(0..90), &mut [0.0; 90]));
}

#[test]
fn indices_that_stay_close_are_looked_up() {
    #[kernel]
    fn resize(x: &[f32], bytes: &[u8], scale: f32, out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let from = ((i as f32 * scale) as usize).min(x.len() - 1);
            out[i] = x[from] + bytes[i / 3] as f32;
        }
    }
    assert_instructions(resize::explain, &["vpermi2d"], &[]);
    for scale in [0.0, 0.3, 1.0, 1.7, 9.0] {
        let mut out = Unaligned::filled(700, 0.0);
        agree!(resize(&*floats(500), &*random(234, |bits| bits as u8), scale) => out);
    }
}

#[test]
fn overlapping_rows_are_shifted_and_long_ones_aligned() {
    #[kernel]
    fn smooth(x: &[f32], out: &mut [f32]) {
        for i in parallel(3..out.len()) {
            out[i] += (x[i - 3] + x[i + 1]) * (x[i + 15] - x[i]) / 3.0;
        }
    }
    assert_instructions(smooth::explain, &["valignd"], &[]);
    for len in [70, 1100, 1111] {
        let mut out = floats(len);
        agree!(smooth(&*floats(len + 15)) => out);
    }
}

#[test]
fn a_large_output_goes_around_the_caches() {
    #[kernel]
    fn count(words: &mut [u64], bytes: &mut [u8]) {
        for i in parallel(0..words.len()) {
            (words[i], bytes[i]) = (i as u64 * 3, i as u8);
        }
    }
    assert_instructions(count::explain, &["vmovntps"], &[]);
    for device in cpus() {
        let (mut words, mut bytes) = (vec![0; 3_000_003], vec![0; 3_000_003]);
        count::launch(device, &mut words[1..], &mut bytes[1..]).unwrap();
        assert!(
            (0..)
                .zip(words[1..].iter().zip(&bytes[1..]))
                .all(|(at, (&word, &byte))| (word, byte) == (3 * at, at as u8))
        );
    }
}

#[test]
fn a_short_local_array_is_gone_through_whole() {
    #[kernel]
    fn tally(digits: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            let mut counts = [0; 4];
            for shift in 0..7 {
                counts[(digits[i] >> (2 * shift)) as usize % 4] += shift;
            }
            out[i] = counts[digits[i] as usize >> 30];
        }
    }
    assert_never(tally::explain, LANE_BY_LANE);
    let mut out = Unaligned::filled(333, 0);
    agree!(tally(&*random(333, |bits| bits as u32)) => out);
}

#[test]
fn lanes_that_walk_along_records_of_their_own_transpose_them() {
    #[kernel]
    fn digest(bytes: &[u8], words: &[f64], length: usize, out: &mut [f64]) {
        for i in parallel(0..out.len()) {
            let mut hash = 7u32;
            for &byte in &bytes[i * length..][..length] {
                hash = (hash ^ byte as u32).wrapping_mul(16_777_619);
            }
            out[i] = words[i * length..][..length].iter().fold(hash as f64, |sum, word| 0.5 * sum + word);
        }
    }
    assert_whole_registers_on_avx512(digest::explain);
    for (len, length) in [(1, 1), (70, 0), (70, 3), (13, 64), (70, 131)] {
        let (words, mut out) = (random(len * length, |bits| (bits % 99) as f64), Unaligned::filled(len, 0.0));
        agree!(digest(&*random(len * length, |bits| bits as u8), &*words, length) => out);
    }
    faults!(digest(&[0; 6999], &[0.0; 7000], 100, &mut [0.0; 70]));
}

#[test]
fn a_load_that_a_loop_repeats_is_made_only_if_the_loop_runs() {
    #[kernel]
    fn repeat(x: &[u32], indices: &[u32], rounds: u32, out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            let mut hash = 1u32;
            for round in 0..rounds {
                hash = hash.wrapping_mul(x[indices[i] as usize]) ^ round;
            }
            out[i] = hash;
        }
    }
    for (entries, rounds) in [(0, 0), (500, 0), (500, 5)] {
        let (indices, mut out) = (random(333, |bits| bits as u32 % 500), Unaligned::filled(333, 0));
        agree!(repeat(&*random(entries, |bits| bits as u32), &*indices, rounds) => out);
    }
    faults!(repeat(&[1; 5], &[5; 70], 1, &mut [0; 70]));
}

#[test]
fn neighbours_in_a_flat_slice_are_loaded_as_records() {
    #[kernel]
    fn mix(stereo: &[i16], rgb: &[f32], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let sound = stereo[2 * i] as i32 - stereo[2 * i + 1] as i32 * stereo[2 * i + 2] as i32;
            out[i] = sound as f32 + rgb[3 * i + 1] * rgb[3 * i + 3] - rgb[3 * i + 4];
        }
    }
    assert_never(mix::explain, LANE_BY_LANE);
    assert_instructions(mix::explain, &[], &["vpermi2w", "vpmovsxwd"]);
    for len in SOME_LENGTHS {
        let mut out = Unaligned::filled(len, 0.0);
        agree!(mix(&*random(2 * len + 1, |bits| bits as i16), &*floats(3 * len + 2)) => out);
    }
    faults!(mix(&[0; 128], &[0.0; 194], &mut [0.0; 64]));
}

#[test]
fn a_local_array_with_a_choice_of_indices_becomes_variables() {
    #[kernel]
    fn pivot(x: &[[f32; 6]], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            let mut rows = [0, 2, 4].map(|first| [x[i][first], x[i][first + 1]]);
            let mut best = 0;
            for row in 1..3 {
                best = if rows[row][0] > rows[best][0] { row } else { best };
            }
            rows.swap(0, best);
            out[i] = rows[0][1] - rows[(x[i][1] > 0.0) as usize][0] * rows[i % 3][1];
        }
    }
    let plan = pivot::explain(&Device::cpu().unwrap()).unwrap().plan().to_owned();
    assert_eq!(plan.matches("store").count(), 1, "{plan}");
    let x = random(333, |bits| std::array::from_fn(|at| f32::from((bits >> (8 * at)) as i8)));
    let mut out = Unaligned::filled(333, 0.0);
    agree!(pivot(&*x) => out);
}
