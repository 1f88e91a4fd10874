//! Launches that exceed what a device binds or a thread holds. The devices here have tiny limits, so that is cheap.

use super::{own_wgpu, with_bindings};
use crate::harness::{below, noise};
use lanecast::wgpu::{self, Features};
use lanecast::{Error, prelude::*};
use std::sync::LazyLock;

const BINDING_BYTES: usize = 4 << 10;
const BUFFER_BYTES: usize = 2 * BINDING_BYTES;

const WIDE: Features = Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_ALL_OPS);

fn open(features: Features, bindings: u32, binding_bytes: usize) -> Option<Device> {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: binding_bytes as u64,
        max_buffer_size: 2 * binding_bytes as u64,
        max_compute_workgroups_per_dimension: 4,
        max_compute_invocations_per_workgroup: 128,
        ..with_bindings(bindings)
    };
    own_wgpu(features, limits).map(|(device, queue)| Device::from_wgpu(&device, &queue).unwrap())
}

/// Seven pages of 4 KiB, windows of 2,048 iterations, and no 64-bit integers.
static SMALL: LazyLock<Option<Device>> = LazyLock::new(|| open(Features::empty(), 8, BINDING_BYTES));
/// Two bindings beside the report.
static NARROW: LazyLock<Option<Device>> = LazyLock::new(|| open(WIDE, 3, 64 << 20));

fn both() -> impl Iterator<Item = &'static Device> {
    SMALL.iter().chain(&*NARROW)
}

fn numbers(len: usize, seed: usize) -> Vec<u32> {
    (0..len).map(|at| noise(at + 10_000 * seed) as u32).collect()
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Record {
    wide: u64,
    pair: [i16; 2],
    flag: bool,
}

#[kernel]
#[expect(clippy::too_many_arguments)]
fn many(
    a: &[u32],
    b: &[u32],
    c: &[u32],
    vectors: &[float4],
    empty: &[u64],
    rounds: u32,
    sums: &mut [u32],
    bytes: &mut [u8],
    more_bytes: &mut [u8],
    records: &mut [Record],
) -> u32 {
    const TABLE: [u16; 37] = {
        let (mut table, mut at) = ([0; 37], 0);
        while at < table.len() {
            (table[at], at) = ((at * at + at + 41) as u16, at + 1);
        }
        table
    };
    let mut squares = [0; 40];
    for (i, square) in squares.iter_mut().enumerate() {
        *square = (i * i) as u32 + rounds;
    }
    for _ in 0..rounds {
        for i in parallel(0..sums.len()) {
            let looked_up = TABLE[a[i] as usize % 37] as u32 + squares[b[i] as usize % 40];
            sums[i] += (c[i] ^ looked_up) + vectors[i].z as u32 + empty.get(i).map_or(1, |&it| it as u32);
            bytes[i] += sums[i] as u8;
            more_bytes[i] -= a[i] as u8;
            let wide = records[i].wide * 3 + ((b[i] as u64) << 20);
            records[i] = Record { wide, pair: [c[i] as i16, -7], flag: !records[i].flag };
        }
    }
    sums.last().map_or(squares[rounds as usize], |&last| last)
}

#[test]
fn a_loop_may_use_more_slices_and_tables_than_there_are_bindings() {
    // On the small device, the pages of the last must be packed.
    for (gpu, len) in both().flat_map(|gpu| [(gpu, 0), (gpu, 37), (gpu, 401)]) {
        let [a, b, c] = [1, 2, 3].map(|seed| numbers(len, seed));
        let vectors = Vec::from_iter((0..len).map(|at| float4::new(0.0, 1.0, at as f32, 3.0)));
        let first = (numbers(len, 4), vec![5; 2 * len + 1], vec![Record::default(); len]);
        let (mut wanted, mut got) = (first.clone(), first.clone());
        let (bytes, more) = wanted.1[1..].split_at_mut(len);
        let total = many(&a, &b, &c, &vectors, &[], 2, &mut wanted.0, bytes, more, &mut wanted.2);
        let (bytes, more) = got.1[1..].split_at_mut(len);
        let result = many::launch(gpu, &a, &b, &c, &vectors, &[], 2, &mut got.0, bytes, more, &mut got.2);
        assert_eq!((result.unwrap(), &got), (total, &wanted));

        // Parts of one buffer: three that touch, and two that share a word.
        let inputs = gpu.upload(&[&[9], &a[..], &b, &c].concat()).unwrap();
        let [a, b, c] = [0, 1, 2].map(|at| inputs.slice(1 + at * len..1 + (at + 1) * len).unwrap());
        let (mut sums, mut records) = (gpu.upload(&first.0).unwrap(), gpu.upload(&first.2).unwrap());
        let mut all_bytes = gpu.upload(&first.1).unwrap();
        let mut rest = all_bytes.slice_mut(1..).unwrap();
        let (mut bytes, mut more) = rest.split_at_mut(len).unwrap();
        let result = many::launch(gpu, &a, &b, &c, &vectors, &[], 2, &mut sums, &mut bytes, &mut more, &mut records);
        let got = (sums.to_vec().unwrap(), all_bytes.to_vec().unwrap(), records.to_vec().unwrap());
        assert_eq!((result.unwrap(), got), (total, wanted));
    }
}

#[kernel]
fn rotate(divisor: u32, a: &mut [u32], b: &mut [u32], c: &mut [u32]) {
    for i in parallel(0..a.len()) {
        (a[i], b[i], c[i]) = (b[i], c[i], a[i] / divisor);
    }
}

#[test]
fn launches_with_packed_slices_are_queued_and_replayed_after_a_fault() {
    let Some(gpu) = &*NARROW else { return };
    // The longer runs in gangs.
    for len in [5, 1 << 20] {
        let filled = |value| gpu.upload(&vec![value; len]).unwrap();
        let ([mut a, mut b, mut c], [mut d, mut e, mut f]) = ([80, 40, 20].map(filled), [1; 3].map(filled));
        rotate::launch(gpu, 2, &mut a, &mut b, &mut c).unwrap();
        rotate::launch(gpu, 0, &mut d, &mut e, &mut f).unwrap();
        rotate::launch(gpu, 4, &mut a, &mut b, &mut c).unwrap();
        assert!([a, b, c].map(|it| it.to_vec().unwrap()) == [20, 40, 10].map(|value| vec![value; len]));
        assert!(matches!(f.to_vec(), Err(Error::Fault(_))));
    }
}

#[kernel]
fn gather(table: &[[u8; 3]], picks: &[u16], out: &mut [uint2]) {
    for i in parallel(0..out.len()) {
        let [x, y, z] = table[picks[i] as usize];
        out[i] = uint2::new(x as u32 * y as u32, z as u32 + i as u32);
    }
}

#[test]
fn a_slice_may_be_larger_than_a_binding_or_a_wgpu_buffer() {
    let Some(gpu) = &*SMALL else { return };
    for (entries, len) in [(1400, 10), (3000, 1100), (7, 2500), (8000, 3)] {
        let table = Vec::from_iter(numbers(entries, 1).into_iter().map(|it| [0, 8, 16].map(|by| (it >> by) as u8)));
        let mut picks = Vec::from_iter((0..len).map(below(entries as u32)).map(|pick| pick as u16));
        // The first straddles two pages.
        picks[..2].copy_from_slice(&[1365.min(entries as u16 - 1), entries as u16 - 1]);
        let (mut wanted, mut got) = (vec![uint2::splat(0); len], vec![uint2::splat(0); len]);
        gather(&table, &picks, &mut wanted);
        gather::launch(gpu, &table, &picks, &mut got).unwrap();
        assert_eq!(got, wanted);

        let mut out = gpu.zeros(len + 1003).unwrap();
        gather::launch(gpu, &gpu.upload(&table).unwrap(), &picks, &mut out.slice_mut(1001..1001 + len).unwrap())
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), [&[uint2::splat(0); 1001], &wanted[..], &[uint2::splat(0); 2]].concat());
    }
    let Err(Error::Fault(fault)) = gather::launch(gpu, &[[0; 3]; 3000], &[1, 3000], &mut [uint2::splat(0); 2]) else {
        panic!("no fault")
    };
    assert_eq!(
        (fault.iteration, &*fault.message),
        (vec![1], "index out of bounds: the len is 3000 but the index is 3000")
    );
    let shaders = gather::explain(gpu).unwrap().wgsl().matches("@compute").count();
    assert!((2..=5).contains(&shaders), "{shaders} shaders");
}

#[test]
fn atomics_reach_every_page() {
    #[kernel]
    fn tally(len: usize, counts: &[AtomicU32], least: &[AtomicI32], halves: &[AtomicF32], wide: &[AtomicI64]) {
        for i in parallel(0..len) {
            counts[i * 7 % counts.len()].fetch_add(1, Relaxed);
            least[i % least.len()].fetch_min(50 - i as i32 % 101, Relaxed);
            halves[i % halves.len()].fetch_add(0.5, Relaxed);
            wide[i % wide.len()].fetch_max((i as i64 - 2000) << 33, Relaxed);
        }
    }
    let has_wide = |gpu: &&Device| gpu.as_wgpu().unwrap().0.features().contains(WIDE);
    for gpu in open(WIDE, 8, BINDING_BYTES).iter().chain(&*NARROW).filter(has_wide) {
        let mut wanted = (vec![1; 2100], vec![3; 333], vec![0.25; 5], vec![-1; 1100]);
        let mut got = wanted.clone();
        tally::launch(
            &Device::open("check").unwrap(),
            3000,
            &mut wanted.0,
            &mut wanted.1,
            &mut wanted.2,
            &mut wanted.3,
        )
        .unwrap();
        tally::launch(gpu, 3000, &mut got.0, &mut got.1, &mut got.2, &mut got.3).unwrap();
        assert_eq!(got, wanted);
    }
}

#[test]
fn transfers_cross_from_one_wgpu_buffer_to_the_next() {
    let Some(gpu) = &*SMALL else { return };
    let mut wanted = Vec::from_iter((0..5 * BUFFER_BYTES + 3).map(|at| noise(at) as u8));
    let (mut bytes, other) = (gpu.upload(&wanted).unwrap(), gpu.upload(&wanted).unwrap());
    let original = wanted.clone();
    let [written, filled, copied] = [3..9001, 15_001..26_002, 30_000..40_001];
    bytes.slice_mut(written.clone()).unwrap().write(&original[100..100 + written.len()]).unwrap();
    wanted[written.clone()].copy_from_slice(&original[100..100 + written.len()]);
    bytes.slice_mut(filled.clone()).unwrap().fill(7).unwrap();
    wanted[filled].fill(7);
    bytes.slice_mut(copied.clone()).unwrap().copy_from(&other.slice(5..5 + copied.len()).unwrap()).unwrap();
    wanted[copied.clone()].copy_from_slice(&original[5..5 + copied.len()]);
    assert!(bytes.to_vec().unwrap() == wanted);
    assert!(bytes.slice(8001..20_002).unwrap().to_vec().unwrap() == wanted[8001..20_002]);
    assert!(matches!(bytes.as_wgpu(), Err(Error::Unshareable(_))));
    assert_eq!(bytes.slice(BUFFER_BYTES + 8..BUFFER_BYTES + 20).unwrap().as_wgpu().unwrap().offset(), 8);
}

#[test]
fn what_cannot_be_bound_or_held_is_an_error_that_names_it() {
    let Some(gpu) = &*SMALL else { return };
    let error =
        |[mut a, mut b, mut c]: [Vec<u32>; 3]| rotate::launch(gpu, 1, &mut a, &mut b, &mut c).unwrap_err().to_string();
    let (one, all) = (error([1, 7169, 1].map(|len| vec![0; len])), error([2400; 3].map(|len| vec![0; len])));
    assert!(one.starts_with("`b` needs 28676 bytes") && one.contains("can bind 28672"), "{one}");
    assert!(all.starts_with("a loop of `rotate` needs 28800 bytes") && all.contains("can bind 28672"), "{all}");
    assert!(matches!(gpu.zeros::<u8>(65 * BINDING_BYTES), Err(Error::OutOfMemory { .. })));
    let error = scramble::launch::<8000>(gpu, &[0; 9], &mut [0]).unwrap_err().to_string();
    assert!(error.starts_with("an iteration of `scramble` needs"), "{error}");

    let [mut a, mut b, mut c] = [1, 2, 3].map(|value| vec![value; 2388]);
    rotate::launch(gpu, 1, &mut a, &mut b, &mut c).unwrap();
    assert!([a, b, c] == [2, 3, 1].map(|value| vec![value; 2388]));
}

#[test]
fn iterations_and_indices_may_pass_32_bits() {
    #[kernel]
    fn number(start: usize, out: &mut [u64]) {
        for i in parallel(start..start + out.len()) {
            out[i - start] = i as u64;
        }
    }
    for (gpu, start) in both().flat_map(|gpu| [(gpu, (1 << 32) - 2100), (gpu, usize::MAX - 3000)]) {
        let mut out = vec![0; 3000];
        number::launch(gpu, start, &mut out).unwrap();
        assert!(out.into_iter().eq(start as u64..start as u64 + 3000));
    }
}

/// It has locals of three sizes of element, which it indexes by its data.
#[kernel]
fn scramble<const LEN: usize>(input: &[u32], out: &mut [u64]) {
    for i in parallel(0..out.len()) {
        let (mut words, mut marks, mut wide) = ([i as u32; LEN], [0_u8; LEN], [1_u64; 300]);
        let items = &input[i..i + input.len() - out.len()];
        for &item in items {
            words[item as usize % LEN] ^= item;
            marks[item as usize / 7 % LEN] += 3;
            wide[item as usize % 300] += (item as u64) << 30;
        }
        let total = |item: usize| words[item % LEN] as u64 + marks[item / 7 % LEN] as u64 + wide[item % 300];
        out[i] = items.iter().map(|&item| total(item as usize + item as usize % 2)).sum();
    }
}

fn check_locals<const LEN: usize>(gpu: &Device, len: usize) {
    let (input, mut wanted, mut got) = (numbers(len + 8, 1), vec![0; len], vec![0; len]);
    scramble::<LEN>(&input, &mut wanted);
    scramble::launch::<LEN>(gpu, &input, &mut got).unwrap();
    assert_eq!(got, wanted);
}

#[test]
fn locals_may_be_of_any_size() {
    let (Some(gpu), Some(small), Some(narrow)) = (super::gpu(), &*SMALL, &*NARROW) else { return };
    check_locals::<20_001>(&gpu, 9);
    check_locals::<101>(&gpu, 4100);
    // Several windows take turns in one buffer.
    check_locals::<101>(narrow, 2500);
    // One iteration's locals take several pages.
    check_locals::<2001>(small, 5);
    let shader = scramble::explain::<101>(&gpu).unwrap().wgsl();
    assert!(shader.contains("var<private> words") && !shader.contains("var<private> wide"), "{shader}");
}

#[test]
fn large_locals_outlast_a_barrier() {
    #[kernel(grid)]
    fn pass_on(picks: &[u32], out: &mut [u32]) {
        let mut tile = shared([0; 48]);
        let (at, own) = (global_idx().x, thread_idx().x);
        let mut table = [at as u32; 600];
        table[picks[at] as usize] += 1000;
        tile[own] = picks[at];
        sync_threads();
        out[at] = table[tile[(own + 1) % 48] as usize] + table[tile[own] as usize];
    }
    let picks = Vec::from_iter((0..48 * 20).map(below(3)).map(|pick| 299 * pick));
    let mut wanted = vec![0; picks.len()];
    pass_on::launch(&Device::open("check").unwrap(), Grid::new(20, 48), &picks, &mut wanted).unwrap();
    // The second has room for three blocks at a time.
    for gpu in super::gpu().into_iter().chain(open(WIDE, 8, 512 << 10)) {
        let mut got = vec![0; picks.len()];
        pass_on::launch(&gpu, Grid::new(20, 48), &picks, &mut got).unwrap();
        assert_eq!(got, wanted);
    }
}

#[test]
#[ignore = "a software driver takes many seconds"]
fn a_loop_may_have_over_four_billion_iterations() {
    #[kernel]
    fn count_multiples(len: usize, total: &[AtomicU32]) {
        for i in parallel(0..len) {
            if i % (1 << 20) == 5 {
                total[i >> 32].fetch_add(1, Relaxed);
            }
        }
    }
    let Some(gpu) = super::gpu() else { return };
    let mut total = [0; 2];
    count_multiples::launch(&gpu, (1 << 32) + (3 << 20), &mut total).unwrap();
    assert_eq!(total, [1 << 12, 3]);
}
