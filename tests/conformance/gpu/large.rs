//! Launches that are large enough to get shaders of their own.

use super::{gpu, gpus};
use crate::harness::noise;
use lanecast::{Error, explain::Explanation, prelude::*};

/// The fewest iterations that are run in gangs.
const GANGED: usize = 1 << 20;

/// The shader that was compiled last.
fn latest(explanation: Result<Explanation, Error>) -> String {
    explanation.unwrap().wgsl().rsplit("@group(0) @binding(0)").next().unwrap().into()
}

fn fault_of(launched: Result<(), Error>) -> (Vec<usize>, String) {
    let Err(Error::Fault(fault)) = launched else { panic!("{launched:?}") };
    (fault.iteration, fault.message)
}

#[test]
fn checks_go_only_while_the_sizes_prove_them() {
    #[kernel]
    fn window_sums(x: &[u32], width: usize, out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            let (mut sum, mut at) = (if i > 0 { x[i - 1] } else { 0 }, i);
            for _ in 0..width {
                sum += x[at];
                at += 2;
            }
            out[i] = sum;
        }
    }
    for gpu in gpus() {
        let x: Vec<u32> = (0..5008).map(|at| noise(at) as u32).collect();
        let (mut got, mut wanted) = (vec![0; 5000], vec![0; 5000]);
        window_sums::launch(gpu, &x, 5, &mut got).unwrap();
        window_sums(&x, 5, &mut wanted);
        assert_eq!(got, wanted);
        let shader = latest(window_sums::explain(gpu));
        assert!(!shader.contains("fail_"), "{shader}");

        let fault = fault_of(window_sums::launch(gpu, &x[1..], 5, &mut got));
        assert_eq!(fault, (vec![4999], "index out of bounds: the len is 5007 but the index is 5007".into()));
    }
}

#[test]
fn indices_are_narrowed_only_while_they_fit() {
    #[kernel]
    fn describe(first: usize, shift: isize, out: &mut [[u64; 2]]) {
        for i in parallel(first..first + out.len()) {
            let moved = i as isize + shift;
            out[i - first] = [(i / 7 + i % 9 + (i >> 3).min(first / 8 + 99)) as u64, (moved.max(-9) as f64).to_bits()];
        }
    }
    for gpu in gpus() {
        for (first, shift) in [(0, 0), ((1 << 32) - 5000, -1 << 32), ((1 << 32) - 4999, 0), (1 << 31, 0), (7, -3000)] {
            let (mut got, mut wanted) = (vec![[0; 2]; 5000], vec![[0; 2]; 5000]);
            describe::launch(gpu, first, shift, &mut got).unwrap();
            describe(first, shift, &mut wanted);
            assert!(got == wanted, "from {first}, moved by {shift}");
        }
    }
}

#[test]
fn a_kernel_has_few_shaders_whatever_its_arguments() {
    #[kernel]
    fn flagged(flags: u32, out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = (0..4).map(|bit| (i as u32).min((flags >> bit & 1) << 20)).sum();
        }
    }
    let Some(gpu) = gpu() else { return };
    for flags in 0..16 {
        let mut out = vec![0; 4096];
        flagged::launch(&gpu, flags, &mut out).unwrap();
        assert!(out.iter().zip(0..).all(|(&sum, i)| sum == i * flags.count_ones()), "{flags}");
    }
    assert!((4..=7).contains(&flagged::explain(&gpu).unwrap().wgsl().matches("@compute").count()));
}

#[test]
fn a_gang_moves_bytes_in_blocks_and_leaves_the_ends_of_rows_alone() {
    #[kernel]
    fn sharpen(image: &[u8], width: usize, out: &mut [u8]) {
        for (y, x) in parallel((1..out.len() / width, 1..width - 2)) {
            let at = y * width + x;
            out[at] ^= image[at].wrapping_mul(3) - image[at - 1] - image[at + 2] - image[at - width];
        }
    }
    let Some(gpu) = gpu() else { return };
    let (width, len) = (1024, 1024 * 4120);
    let image: Vec<u8> = (0..len + 16).map(|at| noise(at) as u8).collect();
    let (mut got, mut wanted) = (vec![7; len], vec![7; len]);
    sharpen::launch(&gpu, &image[1..], width, &mut got).unwrap();
    sharpen(&image[1..], width, &mut wanted);
    assert!(got == wanted);
    let shader = latest(sharpen::explain(&gpu));
    assert!(shader.contains("out_1: array<vec4<u32>>") && !shader.contains("atomic"), "{shader}");

    // This part starts on no block.
    sharpen::launch(&gpu, &gpu.upload(&image).unwrap().slice(1..).unwrap(), width, &mut got).unwrap();
    assert!(got.iter().all(|&byte| byte == 7));
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Pair {
    kept: u16,
    count: i16,
    on: bool,
    bytes: [u8; 3],
}

#[test]
fn a_gang_keeps_what_it_does_not_store_and_sees_what_it_does() {
    #[kernel]
    fn update(wide: &mut [f64], pairs: &mut [Pair], flags: &mut [bool]) {
        for i in parallel(0..pairs.len()) {
            pairs[i].count = pairs[i].bytes[1] as i16 - 100;
            pairs[i].bytes[i % 3] = 9;
            wide[i] += pairs[i].bytes[2] as f64;
            flags[i] = pairs[i].on;
        }
    }
    for gpu in gpus() {
        let pair = |at| {
            let [a, b, c, d, ..] = noise(at).to_le_bytes();
            Pair { kept: at as u16, count: 1, on: a < 99, bytes: [b, c, d] }
        };
        let mut got = (vec![0.5; GANGED], (0..GANGED).map(pair).collect::<Vec<_>>(), vec![true; GANGED]);
        let mut wanted = got.clone();
        update::launch(gpu, &mut got.0, &mut got.1, &mut got.2).unwrap();
        update(&mut wanted.0, &mut wanted.1, &mut wanted.2);
        assert!(got == wanted);
    }
}

#[test]
fn a_fault_in_a_gang_names_its_own_iteration() {
    #[kernel]
    fn look_up(indices: &[u16], table: &[u16], out: &mut [u16]) {
        for i in parallel(0..out.len()) {
            out[i] = table[indices[i] as usize];
        }
    }
    for gpu in gpus() {
        let (mut indices, mut out): (Vec<u16>, _) = ((0..GANGED).map(|at| at as u16 % 3).collect(), vec![0; GANGED]);
        look_up::launch(gpu, &indices, &[10, 11, 12], &mut out).unwrap();
        assert!(out.iter().zip(&indices).all(|(&found, index)| found == 10 + index));
        assert!(latest(look_up::explain(gpu)).contains("gang_1"));

        indices[800_005] = 4;
        let fault = fault_of(look_up::launch(gpu, &indices, &[10, 11, 12], &mut out));
        assert_eq!(fault, (vec![800_005], "index out of bounds: the len is 3 but the index is 4".into()));
    }
}

#[test]
fn a_block_orders_its_buffers_only_if_threads_pass_data_through_them() {
    #[kernel(grid)]
    fn reverse<const IN_PLACE: bool>(x: &[u32], out: &mut [u32]) {
        let mut tile = shared([0; 256]);
        let (own, first) = (thread_idx().x, 256 * block_idx().x);
        if IN_PLACE {
            out[2 * first + 256 + own] = x[first + own];
        } else {
            tile[own] = x[first + own];
        }
        sync_threads();
        out[2 * first + own] = if IN_PLACE { out[2 * first + 511 - own] } else { tile[255 - own] };
    }
    fn shader<const IN_PLACE: bool>(gpu: &Device) -> String {
        let (x, mut out, grid) = ((0..8192).collect::<Vec<u32>>(), vec![0; 2 * 8192], Grid::new(32, 256));
        reverse::launch::<IN_PLACE>(gpu, grid, &x, &mut out).unwrap();
        assert!(x.chunks(256).zip(out.chunks(512)).all(|(x, out)| x.iter().rev().eq(&out[..256])));
        latest(reverse::explain::<IN_PLACE>(gpu, grid))
    }
    for gpu in gpus() {
        let [through_tile, through_buffer] = [shader::<false>(gpu), shader::<true>(gpu)];
        assert!(!through_tile.contains("storageBarrier") && !through_tile.contains("fault"), "{through_tile}");
        assert!(through_buffer.contains("storageBarrier"), "{through_buffer}");
    }
}

#[test]
fn batches_of_rounds_leave_none_out_and_add_none() {
    #[kernel]
    fn digests(x: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            (i % 3..i % 41).for_each(|k| out[i] = out[i].rotate_left(1) ^ x[k]);
            out[i] += (i % 5..i % 37).fold(0, |digest: u32, k| if k != i % 7 { digest * 31 + x[k] } else { digest });
        }
    }
    for gpu in gpus() {
        let x: Vec<u32> = (0..40).map(|at| noise(at) as u32).collect();
        let (mut got, mut wanted) = (vec![0; 5000], vec![0; 5000]);
        digests::launch(gpu, &x, &mut got).unwrap();
        digests(&x, &mut wanted);
        assert_eq!(got, wanted);
        assert_eq!(latest(digests::explain(gpu)).matches("x_1[").count(), 1 + 16 + 1);
    }
}

#[test]
fn a_blocks_first_value_is_not_built_by_each_thread() {
    #[kernel(grid)]
    fn count(total: &mut [u32]) {
        let bins = shared([const { AtomicU32::new(5) }; 64]);
        bins[thread_idx().x % 2].fetch_add(1, Relaxed);
        sync_threads();
        total[thread_idx().x] = bins[thread_idx().x].load(Relaxed);
    }
    let Some(gpu) = gpu() else { return };
    let (mut total, grid) = ([0; 4], Grid::new(1, 4));
    count::launch(&gpu, grid, &mut total).unwrap();
    assert_eq!(total, [7, 7, 5, 5]);
    let shader = latest(count::explain(&gpu, grid));
    assert!(!shader.lines().any(|line| line.starts_with("var<private>") && line.contains("64>;")), "{shader}");
}
