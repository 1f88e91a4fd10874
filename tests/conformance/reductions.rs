//! Reductions, and the spaces that `parallel` takes.

use crate::harness::*;
use lanecast::prelude::*;
use std::array;

/// Each side of a row, of a block, and of the length at which a second and a third level are needed.
const SIZES: [usize; 9] = [0, 1, 63, 64, 65, 4096, 4097, 20_000, 270_000];

/// They differ in size and sign, so that another order gives other bits.
fn floats(len: usize) -> Vec<f32> {
    (0..len).map(|position| (noise(position) as i32 >> (position % 24)) as f32 / 1000.0).collect()
}

#[kernel]
fn sum(items: &[f32]) -> f32 {
    parallel(items.iter()).sum()
}

#[test]
fn a_sum_has_the_same_bits_everywhere() {
    for len in SIZES {
        agree!(sum(&floats(len)));
    }
    assert_eq!(sum(&[]).to_bits(), (-0.0f32).to_bits());
}

#[test]
fn halves_are_summed_and_multiplied() {
    #[kernel]
    fn totals(items: &[f16]) -> [f16; 4] {
        [
            items.iter().sum(),
            items.iter().copied().product(),
            parallel(items.iter()).sum(),
            parallel(items.iter()).product(),
        ]
    }
    for len in [0, 1, 200] {
        let items: Vec<f16> = (0..len).map(|at| f16::from_f32(0.9 + below(200)(at) as f32 / 1000.0)).collect();
        agree!(totals(&items));
    }
}

#[test]
fn the_plain_call_follows_the_documented_tree() {
    let level = |items: Vec<f32>| -> Vec<f32> {
        let columns = |block: &[f32]| (0..64).map(|at| block.iter().skip(at).step_by(64).sum()).collect::<Vec<_>>();
        items.chunks(64 * 64).flat_map(columns).collect()
    };
    let items = floats(270_000);
    let row = level(level(level(items.clone())));
    assert_eq!(sum(&items), (0..16).map(|at| row.iter().skip(at).step_by(16).sum::<f32>()).sum::<f32>());
    assert_ne!(sum(&items), items.iter().sum::<f32>());
}

#[test]
fn a_sum_does_not_depend_on_the_threads() {
    // Past this length the blocks grow.
    let (items, device) = (vec![0.1; 64 * 262_144 + 4097], Device::cpu().unwrap());
    let plain = sum(&items);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| sum::launch(&device, &items)).unwrap(), plain);
    }
}

#[test]
fn each_reduction_works_after_a_filter() {
    #[kernel]
    fn statistics(items: &[f32], limit: f32) -> (usize, f32, Option<f32>, Option<f32>, bool, bool, u32) {
        let small = || parallel(items.iter().copied()).filter(|item| item.is_nan() || item.abs() < limit);
        let numbers = small().filter(|item| !item.is_nan());
        let odd = parallel(1..=items.len() as u32).map(|item| 2 * item + 1).product();
        let (any, all) = (small().any(|item| item > 90.0), small().all(|item| item < 90.0));
        (small().count(), numbers.sum(), small().min(), small().max(), any, all, odd)
    }
    for (len, limit) in [(0, 1.0), (1, 1.0), (50, 0.0), (200, 100.0), (4500, 100.0)] {
        let mut items = floats(len);
        items.iter_mut().step_by(77).for_each(|item| *item = f32::NAN);
        agree!(statistics(&items, limit));
    }
}

#[test]
fn reduce_keeps_the_order() {
    #[device]
    fn compose((a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
        (a * c, b * c + d)
    }

    #[kernel]
    fn composed(items: &[u32]) -> (Option<(u32, u32)>, Option<usize>) {
        let largest = parallel(items.iter().enumerate()).max_by(|a, b| a.1.cmp(b.1));
        (parallel(items.iter()).map(|&item| (2 * item + 1, item)).reduce(compose), largest.map(|(at, _)| at))
    }
    for len in [0, 1, 65, 4097, 9000] {
        let items: Vec<u32> = (0..len).map(below(100)).collect();
        let in_order = items.iter().map(|&item| (2 * item + 1, item)).reduce(compose);
        assert_eq!(agree!(composed(&items)), (in_order, (0..len).max_by_key(|&at| items[at])));
    }
}

#[test]
fn spaces_of_two_and_three_dimensions_are_reduced() {
    #[kernel]
    fn sums(items: &[f32], depth: usize, height: usize, width: usize) -> (f32, f32, Option<f32>) {
        let at = |(z, y, x)| items[(z * height + y) * width + x];
        let plane = parallel((0..height, 1..width)).map(|(y, x)| at((0, y, x))).sum();
        let space = || parallel((0..depth, 0..height, 0..width)).map(at);
        (plane, space().sum(), space().reduce(|a, b| a + b))
    }
    for (depth, height, width) in [(1, 0, 5), (1, 3, 0), (1, 512, 9), (2, 3, 4), (3, 70, 5), (2, 37, 130)] {
        agree!(sums(&floats(depth * height * width), depth, height, width));
    }
}

#[test]
fn a_reduction_inside_a_parallel_loop_has_the_same_tree() {
    #[kernel]
    fn prefix_sums(items: &[f32], lens: &[usize], out: &mut [[f32; 2]]) {
        for (out, &len) in parallel(out.iter_mut().zip(lens)) {
            let prefix = &items[..len];
            *out = [sum(prefix), parallel(0..len).map(|at| prefix[at]).reduce(|a, b| a + b).unwrap_or(0.0)];
        }
    }
    let (items, lens) = (floats(270_000), [0, 1, 63, 64, 65, 130, 4096, 4500]);
    let mut out = Unaligned::filled(lens.len(), [0.0; 2]);
    agree!(prefix_sums(&items, &lens) => out);
    // Only a CPU's form changes once the middle level has several blocks.
    for cpu in cpus() {
        prefix_sums::launch(cpu, &items, &[items.len()], &mut out[..1]).unwrap();
        assert_eq!(out[0][0], sum(&items));
    }
}

#[test]
fn items_can_be_references_and_large_arrays() {
    #[kernel]
    fn tally(items: &[u32]) -> (u32, Option<[u32; 20]>) {
        let ones = parallel(items.iter()).map(|&item| array::from_fn(|bin| u32::from(item as usize == bin)));
        (*parallel(items.iter()).max().unwrap(), ones.reduce(|a, b| array::from_fn(|bin| a[bin] + b[bin])))
    }
    agree!(tally(&(0..300).map(below(20)).collect::<Vec<_>>()));
}

#[test]
fn a_solver_stops_when_its_residual_is_small() {
    #[kernel]
    fn relax(side: usize, a: &mut [f32], b: &mut [f32]) -> (u32, f32) {
        let (mut now, mut next, mut steps) = (a, b, 0);
        loop {
            let changes = parallel((1..side - 1, 1..side - 1)).map(|(y, x)| {
                let at = y * side + x;
                next[at] = (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4.0;
                (next[at] - now[at]).abs()
            });
            let residual = changes.max().unwrap_or(0.0);
            std::mem::swap(&mut now, &mut next);
            steps += 1;
            if residual < 0.02 {
                return (steps, residual);
            }
        }
    }
    let mut a = Unaligned::from_fn(12 * 12, |at| if at < 12 { 1.0 } else { 0.0 });
    let mut b = a.clone();
    let (steps, _) = agree!(relax(12) => a, b);
    assert!(steps > 5);
}

#[test]
fn parallel_takes_any_range_and_iterators_over_slices() {
    #[kernel]
    fn spaces(input: &[i32], last: i32, out: &mut [i32]) {
        parallel(out.iter_mut().enumerate()).for_each(|(at, out)| *out = at as i32);
        for (out, pair) in parallel(out.chunks_exact_mut(3).zip(input.windows(2))) {
            (out[0], out[2]) = (out[1] + pair[0], pair[1]);
        }
        for at in parallel((-2..=last).step_by(2)) {
            out[(at + 2) as usize] *= at;
        }
        for (y, x) in parallel((0..2u8, (1..=3u16).rev())) {
            out[usize::from(y) * 4 + usize::from(x)] += i32::from(x);
        }
    }
    for len in [8, 67, 300] {
        let input: Vec<i32> = (0..70).map(|at| noise(at) as i16 as i32).collect();
        let mut out = Unaligned::filled(len, 0);
        agree!(spaces(&input, len as i32 - 3) => out);
    }
}

#[test]
fn a_fault_in_a_reduction_names_the_iteration() {
    #[kernel]
    fn overrun(items: &[f32], which: u8) -> Option<f32> {
        let len = items.len();
        let total = |count: usize| parallel(0..count).map(|at| items[at]).sum::<f32>();
        match which {
            0 => Some(total(len + 1)),
            1 => parallel((1..51, 3..101)).map(|(y, x)| items[y * x]).reduce(|a, b| a + b),
            2 => parallel((0..3, 1..26, 2..101)).map(|(z, y, x)| items[z * y * x]).max(),
            3 => parallel(2..5).map(|at| total(len + at - 3)).min(),
            _ => parallel(0..len).map(|_| 1.0).reduce(|a, b| {
                assert!(a < 100.0);
                a + b
            }),
        }
    }
    let items = floats(5000);
    faults!(overrun(&items, 0));
    for (which, iteration) in (0..).zip([&[5000][..], &[50, 100], &[2, 25, 100], &[4], &[]]) {
        for device in devices() {
            let Err(lanecast::Error::Fault(fault)) = overrun::launch(device, &items, which) else {
                panic!("{device:?}")
            };
            assert_eq!(fault.iteration, iteration, "{device:?}: {fault}");
        }
    }
}

#[test]
fn a_closure_with_state_is_refused() {
    #[kernel]
    fn numbered(len: usize) -> u32 {
        let mut count = 0;
        let number = move |_| {
            count += 1;
            count
        };
        parallel(0..len).map(number).sum()
    }
    refused!(numbered(3), "would race", "count += 1");

    #[kernel]
    fn nested(out: &mut [u32]) {
        for out in parallel(out.iter_mut()) {
            let mut calls = 0;
            *out = parallel(0..100).map(|_| calls += 1).count() as u32 + calls;
        }
    }
    refused!(nested(&mut [0; 3]), "would race", "calls += 1");
}
