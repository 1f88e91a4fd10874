//! Atomics. Iterations come in any order, so each test compares only what does not depend on it.

use crate::harness::{assert_refusal, assert_same, below, devices, noise};
use lanecast::prelude::*;
use lanecast::{Error, Grid};
use std::sync::atomic::Ordering;

/// `ends_alike!(kernel(arguments...), Atomic, first)` checks that every device leaves the last argument as the plain
/// call does, whether it is lent atomics or plain numbers. It gives what they leave.
macro_rules! ends_alike {
    ($kernel:ident($($argument:expr),*), $atomic:ident, $first:expr) => {{
        let first = $first;
        let atomics = || first.iter().map(|&value| $atomic::new(value)).collect::<Vec<_>>();
        let plain = atomics();
        let result = $kernel($($argument,)* &plain);
        for device in devices().iter().filter(|device| size_of::<$atomic>() < 8 || has_wide_atomics(device)) {
            let (shared, mut own) = (atomics(), first.to_vec());
            let results = [$kernel::launch(device, $($argument,)* &shared), $kernel::launch(device, $($argument,)* &mut own)];
            for launched in results {
                assert_same(device, "the result", &[launched.unwrap_or_else(|error| panic!("{device:?}: {error}"))], &[result]);
            }
            assert_same(device, "the atomics", &shared, &plain);
            assert_same(device, "the numbers", &own.into_iter().map($atomic::new).collect::<Vec<_>>(), &plain);
        }
        plain.into_iter().map($atomic::into_inner).collect::<Vec<_>>()
    }};
}

/// Only a GPU may lack them, and it must then say so.
fn has_wide_atomics(device: &Device) -> bool {
    #[kernel]
    fn count(counter: &[AtomicU64]) {
        for _ in parallel(0..2) {
            counter[0].fetch_add(1 << 40, Relaxed);
        }
    }
    match count::launch(device, &mut [0]) {
        Err(Error::Refused(refusal)) if device.adapter().is_some() => {
            assert_refusal(&refusal, "no 64-bit atomics", "fetch_add(1 << 40");
            false
        }
        launched => launched.map(|()| true).unwrap(),
    }
}

#[test]
fn the_baseline_gpu_refuses_wide_atomics() {
    assert!(!devices().iter().filter(|device| device.name() == "gpu:baseline").any(has_wide_atomics));
}

fn numbers(len: usize, limit: u32) -> Vec<u32> {
    (0..len).map(below(limit)).collect()
}

#[kernel]
fn histogram(bytes: &[u8], bins: &[AtomicU32]) {
    for i in parallel(0..bytes.len()) {
        bins[bytes[i] as usize].fetch_add(1, Relaxed);
    }
}

fn bytes(len: usize) -> Vec<u8> {
    (0..len).map(|at| (noise(at) % 251) as u8).collect()
}

#[test]
fn a_histogram_counts_each_element_once() {
    for len in [0, 1, 33, 127, 4099] {
        let bytes = bytes(len);
        let bins = ends_alike!(histogram(&bytes), AtomicU32, [7; 256]);
        assert_eq!(bins.iter().sum::<u32>() as usize, 7 * 256 + len);
    }
}

#[test]
fn a_buffer_can_be_lent_for_atomics() {
    for device in devices() {
        let mut bins = device.zeros::<u32>(4).unwrap();
        (0..2).for_each(|_| histogram::launch(device, &[3, 1, 3], &mut bins).unwrap());
        assert_eq!(bins.to_vec().unwrap(), [0, 2, 0, 4], "{device:?}");
    }
}

#[test]
fn an_index_of_an_atomic_is_checked() {
    let bins = [const { AtomicU32::new(0) }; 4];
    faults!(histogram(&[1, 9], &bins));
}

#[test]
fn threads_that_share_a_launch_lose_no_update() {
    #[kernel]
    fn find_firsts(bytes: &[u8], least: &[AtomicI64]) {
        for i in parallel(0..bytes.len()) {
            least[bytes[i] as usize % 3].fetch_min(i as i64 + 5, Relaxed);
        }
    }
    #[kernel]
    fn mixed(bytes: &[u8], sums: &[AtomicF32], next: &[AtomicU32], seen: &mut [bool]) {
        for i in parallel(0..bytes.len()) {
            sums[bytes[i] as usize % 2].fetch_add(1.0, Relaxed);
            seen[next[0].fetch_add(1, Relaxed) as usize] = true;
        }
    }
    let (pool, bytes) = (rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap(), bytes(300_007));
    let plain = [const { AtomicU32::new(0) }; 256];
    histogram(&bytes, &plain);
    let firsts = [0, 1, 2].map(|rest| bytes.iter().position(|byte| byte % 3 == rest).unwrap() as i64 + 5);
    let odd = bytes.iter().filter(|byte| *byte % 2 == 1).count();
    for device in devices().iter().filter(|device| device.name() != "check") {
        let mut bins = [0; 256];
        pool.install(|| histogram::launch(device, &bytes, &mut bins)).unwrap();
        assert_same(device, "the bins", &bins.map(AtomicU32::new), &plain);

        let (mut sums, mut next, mut seen) = ([0.0; 2], [0], vec![false; bytes.len()]);
        pool.install(|| mixed::launch(device, &bytes, &mut sums, &mut next, &mut seen)).unwrap();
        assert_eq!(sums, [(bytes.len() - odd) as f32, odd as f32], "{device:?}");
        assert!(next == [bytes.len() as u32] && !seen.contains(&false), "{device:?}");

        if has_wide_atomics(device) {
            let mut least = [i64::MAX; 3];
            pool.install(|| find_firsts::launch(device, &bytes, &mut least)).unwrap();
            assert_eq!(least, firsts, "{device:?}");
        }
    }
}

#[test]
fn launches_from_several_threads_can_share_atomics() {
    for device in devices() {
        let bins = [const { AtomicU32::new(0) }; 2];
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..5).for_each(|_| histogram::launch(device, &[1; 300], &bins).unwrap()));
            }
        });
        assert_eq!(bins.map(AtomicU32::into_inner), [0, 4 * 5 * 300], "{device:?}");
    }
}

/// Each update has a column of `cells`: at an address from data, at one that all lanes share, and under a condition.
macro_rules! updates {
    ($($name:ident: $atomic:ident $plain:ident;)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn update(cells: &[$atomic], value: $plain) {
                cells[0].fetch_add(value, Relaxed);
                cells[1].fetch_sub(value, Relaxed);
                cells[2].fetch_min(value, Relaxed);
                cells[3].fetch_max(value, Relaxed);
                cells[4].fetch_and(!(1 << (value & 7)), Relaxed);
                cells[5].fetch_or(1 << (value & 7), Relaxed);
                cells[6].fetch_xor(value, Relaxed);
            }

            #[kernel]
            fn each(values: &[$plain], cells: &[$atomic]) {
                for i in parallel(0..values.len()) {
                    update(&cells[7 * (values[i] as usize % 3)..], values[i]);
                    if values[i] & 8 == 0 {
                        update(&cells[21..], values[i]);
                    }
                }
            }

            let values: Vec<$plain> = (0..133).map(|at| noise(at) as $plain).collect();
            _ = ends_alike!(each(&values), $atomic, [5, 5, $plain::MAX, $plain::MIN, !0, 0, 9].repeat(4));
        }
    )*};
}

updates! {
    updates_of_i32: AtomicI32 i32;
    updates_of_u64: AtomicU64 u64;
}

#[test]
fn each_method_gives_what_was_there() {
    #[device]
    fn in_turn(cell: &AtomicIsize, x: isize) -> [isize; 13] {
        let signed = |result: Result<isize, isize>| result.unwrap_or_else(|found| -found);
        cell.store(x - 3, Relaxed);
        [
            cell.swap(x, Relaxed),
            cell.fetch_add(7, Relaxed),
            cell.fetch_min(20, Relaxed),
            cell.fetch_nand(x, Relaxed),
            cell.fetch_max(-9, Relaxed),
            signed(cell.compare_exchange(-9, x, Relaxed, Relaxed)),
            signed(cell.compare_exchange(x, 4, Relaxed, Relaxed)),
            signed(cell.fetch_update(Relaxed, Relaxed, |old| (old > 0).then_some(old * x))),
            signed(cell.try_update(Relaxed, Relaxed, |old| old.checked_div(x % 2))),
            cell.update(Relaxed, Relaxed, |old| old ^ 5),
            cell.fetch_or(64, Relaxed),
            cell.fetch_sub(x, Relaxed),
            cell.load(Relaxed),
        ]
    }

    #[kernel]
    fn each(out: &mut [[[isize; 13]; 2]], cells: &[AtomicIsize]) -> [isize; 13] {
        for i in parallel(0..out.len()) {
            out[i] = [in_turn(&cells[i], i as isize), in_turn(&AtomicIsize::default(), i as isize + 1)];
        }
        in_turn(&cells[out.len()], 11)
    }

    let (mut plain, cells) = ([[[0; 13]; 2]; 37], [const { AtomicIsize::new(0) }; 38]);
    let last = each(&mut plain, &cells);
    for device in devices().iter().filter(|device| has_wide_atomics(device)) {
        let mut outs = [[[[0; 13]; 2]; 37]; 2];
        assert_eq!(each::launch(device, &mut outs[0], &cells).unwrap(), last, "{device:?}");
        assert_eq!(each::launch(device, &mut outs[1], &mut [0; 38]).unwrap(), last, "{device:?}");
        assert_eq!(outs, [plain; 2], "{device:?}");
    }
}

#[test]
fn an_update_gives_each_iteration_a_place_of_its_own() {
    #[kernel]
    fn claim(keys: &[u32], out: &mut [u32], next: &[AtomicUsize]) {
        for i in parallel(0..keys.len()) {
            out[next[keys[i] as usize].fetch_add(1, Relaxed)] += 1;
            out[next[3].fetch_add(2, Relaxed)] += 1;
            if keys[i] > 0 {
                let len = keys[i] as usize;
                let start = next[4].fetch_add(len, Relaxed);
                out[start] += 1;
                out[start + len - 1] += len as u32 - 1;
            }
        }
    }
    let (keys, first) = (numbers(203, 3), [0, 210, 420, 630, 1050]);
    let mut plain = vec![0; 1500];
    claim(&keys, &mut plain, &first.map(AtomicUsize::new));
    for device in devices().iter().filter(|device| has_wide_atomics(device)) {
        let (mut out, mut next) = (vec![0; 1500], first);
        claim::launch(device, &keys, &mut out, &mut next).unwrap();
        assert_same(device, "the places", &out, &plain);
    }
}

#[test]
fn a_retry_loop_ends_in_lanes_that_diverge() {
    #[kernel]
    fn multiply(factors: &[u32], cells: &[AtomicU32]) {
        for i in parallel(0..factors.len()) {
            for round in 0..factors[i] % 3 {
                let cell = &cells[round as usize];
                loop {
                    let old = cell.load(Relaxed);
                    if cell.compare_exchange_weak(old, old.wrapping_mul(factors[i] | 1), Relaxed, Relaxed).is_ok() {
                        break;
                    }
                }
            }
            cells[3].fetch_add(u32::from(cells[2].swap(9, Relaxed) == 1), Relaxed);
        }
    }
    let factors = numbers(150, 1000);
    assert_eq!(ends_alike!(multiply(&factors), AtomicU32, [1; 4])[2..], [9, 2]);
}

macro_rules! floats {
    ($($name:ident: $atomic:ident $plain:ident;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn each(values: &[$plain], cells: &[$atomic]) -> (bool, bool, $plain) {
                for i in parallel(0..values.len()) {
                    cells[0].fetch_max(values[i], Relaxed);
                    cells[1 + i % 2].fetch_min(values[i], Relaxed);
                    if !values[i].is_nan() {
                        cells[3].fetch_add(values[i], Relaxed);
                        cells[4].fetch_sub(values[i] * 0.5, Relaxed);
                    }
                    cells[5].fetch_add(values[i], Relaxed);
                }
                let zero = $atomic::new(-0.0);
                let exchanges = |current| zero.compare_exchange(current, 2.5, Relaxed, Relaxed).is_ok();
                (exchanges(0.0), exchanges(-0.0), zero.fetch_add(1.0, Relaxed) + zero.into_inner())
            }

            let values = [-8.0, -3.0, $plain::NAN].repeat(23);
            let cells = ends_alike!(each(&values), $atomic, [-99.0, $plain::NAN, 0.0, 0.5, 0.0, 0.0]);
            assert_eq!(cells[..5], [-3.0, -8.0, -8.0, -252.5, 126.5]);
        }
    )*};
}

floats! {
    updates_of_f32: AtomicF32 f32;
    updates_of_f64: AtomicF64 f64;
}

#[test]
fn subnormals_are_added_exactly() {
    #[kernel]
    fn sum(values: &[f32], cells: &[AtomicF32]) {
        for i in parallel(0..values.len()) {
            cells[0].fetch_add(values[i], Relaxed);
            cells[1].fetch_max(values[i], Relaxed);
        }
    }
    // A GPU may flush them.
    for device in devices().iter().filter(|device| device.adapter().is_none()) {
        let mut cells = [0.0; 2];
        sum::launch(device, &[1, 3, 2].map(f32::from_bits), &mut cells).unwrap();
        assert_eq!(cells.map(f32::to_bits), [6, 3], "{device:?}");
    }
}

#[test]
fn locals_can_be_shared_by_iterations() {
    #[device]
    struct Tally {
        count: AtomicU32,
        greatest: AtomicF32,
    }

    #[kernel]
    fn tally(keys: &[u32]) -> (u32, f32, u32, [u32; 3]) {
        let bins = [const { AtomicU32::new(1) }; 256];
        let few: [AtomicU32; 3] = std::array::from_fn(|at| AtomicU32::new(at as u32));
        let tally = Tally { count: AtomicU32::new(0), greatest: AtomicF32::new(-1.0) };
        let note = |key: u32| tally.greatest.fetch_max(key as f32, Relaxed);
        for _ in 0..2 {
            for i in parallel(0..keys.len()) {
                let own = [const { AtomicU32::new(0) }; 20];
                own[keys[i] as usize % 20].fetch_add(3, Relaxed);
                bins[keys[i] as usize].fetch_add(own[2].load(Relaxed) + 1, Relaxed);
                few.first_chunk::<2>().unwrap()[1].fetch_add(1, Relaxed);
                tally.count.fetch_add(1, Relaxed);
                note(keys[i]);
            }
        }
        let digest = crate::harness::digest(bins.iter().map(|bin| bin.load(Relaxed)));
        (tally.count.load(Relaxed), tally.greatest.load(Relaxed), digest, few.map(AtomicU32::into_inner))
    }
    let keys = numbers(301, 200);
    assert_eq!(agree!(tally(&keys)).3, [0, 603, 2]);
}

#[test]
fn atomics_can_be_inside_other_arguments() {
    #[kernel]
    fn pairs(keys: &[u32], bins: View2<&[AtomicU32]>) {
        for (a, b) in parallel((0..keys.len(), 0..keys.len())) {
            bins[[keys[a] as usize, keys[b] as usize]].fetch_add(1, Relaxed);
        }
    }
    for device in devices() {
        let bins = [const { AtomicU32::new(0) }; 4];
        pairs::launch(device, &[0, 1, 1], View2::new(&bins[..], 2, 2)).unwrap();
        assert_eq!(bins.map(AtomicU32::into_inner), [1, 2, 2, 4], "{device:?}");
    }
}

#[test]
fn a_block_has_atomics_of_its_own() {
    #[kernel(grid)]
    fn by_blocks(bytes: &[u8], halves: &[AtomicF32], bins: &[AtomicU32]) {
        let own = shared([const { AtomicU32::new(0) }; 256]);
        let half = shared(AtomicF32::new(0.0));
        let first = block_idx().x * block_dim().x + thread_idx().x;
        for i in (first..bytes.len()).step_by(grid_dim().x * block_dim().x) {
            own[bytes[i] as usize].fetch_add(1, Relaxed);
            half.fetch_add(0.5, Relaxed);
        }
        sync_threads();
        for bin in (thread_idx().x..256).step_by(block_dim().x) {
            bins[bin].fetch_add(own[bin].load(Relaxed), Relaxed);
        }
        if thread_idx().x == 0 {
            halves[0].fetch_add(half.load(Relaxed), Relaxed);
        }
    }
    let (bytes, plain) = (bytes(1001), [const { AtomicU32::new(0) }; 256]);
    histogram(&bytes, &plain);
    for device in devices() {
        let (mut halves, bins) = ([0.0], [const { AtomicU32::new(0) }; 256]);
        by_blocks::launch(device, Grid::new(3, 70), &bytes, &mut halves, &bins).unwrap();
        assert_same(device, "the bins", &bins, &plain);
        assert_eq!(halves, [500.5], "{device:?}");
    }
}

#[test]
fn what_no_device_can_promise_is_refused() {
    #[kernel]
    fn ordered(cells: &[AtomicU32]) {
        cells[0].fetch_add(1, Ordering::SeqCst);
    }

    #[kernel]
    fn waits(flags: &[AtomicU32]) {
        for i in parallel(1..flags.len()) {
            while flags[i - 1].load(Relaxed) == 0 {}
            flags[i].store(1, Relaxed);
        }
    }

    #[kernel]
    fn locks(cells: &[AtomicU32]) {
        for _ in parallel(0..9) {
            while cells[0].compare_exchange(0, 1, Relaxed, Relaxed).is_err() {}
            cells[0].store(0, Relaxed);
        }
    }

    #[kernel]
    fn lone(counter: &AtomicU32) {
        counter.fetch_add(1, Relaxed);
    }

    refused!(ordered(&mut [0]), "can only be `Relaxed`", "SeqCst");
    refused!(waits(&mut [1, 0, 0]), "cannot wait for each other", "while flags");
    refused!(locks(&mut [0]), "cannot wait for each other", "while cells");
    refused!(lone(&AtomicU32::new(0)), "only in a slice", "fn lone");
}

#[test]
fn a_loop_that_gets_on_by_itself_is_not_taken_for_waiting() {
    #[kernel]
    fn roots(cells: &[AtomicU32]) -> u32 {
        let (total, queue) = (AtomicU32::new(0), AtomicU32::new(0));
        for i in parallel(0..cells.len()) {
            let mut node = cells[i].load(Relaxed);
            while cells[node as usize].load(Relaxed) != node {
                node = cells[node as usize].load(Relaxed);
            }
            let mut tries = 0;
            while cells[i].load(Relaxed) == 1 && tries < cells.len() {
                tries += 1;
            }
            total.fetch_add(node + tries as u32, Relaxed);
            while queue.fetch_add(1, Relaxed) < 20 {}
        }
        total.into_inner() + queue.into_inner()
    }
    _ = ends_alike!(roots(), AtomicU32, [1, 2, 2, 0, 4]);
}

#[test]
fn the_same_atomics_cannot_be_passed_twice() {
    #[kernel]
    fn copy(from: &[AtomicU32], to: &[AtomicU32]) {
        to[0].store(from[0].load(Relaxed), Relaxed);
    }
    for device in devices() {
        let cells = [5, 6, 7].map(AtomicU32::new);
        assert!(matches!(copy::launch(device, &cells[..2], &cells[1..]), Err(Error::AtomicsOverlap)), "{device:?}");
        copy::launch(device, &cells[..1], &cells[1..]).unwrap();
        assert_eq!(cells.map(AtomicU32::into_inner), [5, 5, 7], "{device:?}");
    }
}

#[test]
fn a_reduction_does_each_update_once() {
    #[kernel]
    fn tickets(len: usize, cells: &[AtomicU32]) -> (u32, usize, u32) {
        let moved = AtomicU32::new(5);
        let sum = parallel(0..len).map(move |_| moved.fetch_add(1, Relaxed)).sum();
        let early = parallel(0..len).filter(|_| cells[0].fetch_add(1, Relaxed) < 10).count();
        for cell in parallel(cells[1..].iter()) {
            let own = AtomicU32::new(0);
            for j in parallel(0..len) {
                own.fetch_add(j as u32, Relaxed);
            }
            cell.fetch_add(own.into_inner(), Relaxed);
        }
        (sum, early, parallel(cells.iter()).map(|cell| cell.load(Relaxed)).sum())
    }
    assert_eq!(ends_alike!(tickets(101), AtomicU32, [0, 1, 2]), [101, 5051, 5052]);
}
