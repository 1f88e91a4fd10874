//! Launches that are spread over threads.

use crate::harness::{cpus, panic_of};
use lanecast::{Error, prelude::*};
use rayon::prelude::*;

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Running a cell twice or never would show, and so would the wrong indices. Later cells take longer.
#[kernel]
fn stir(rounds: usize, [depth, height, width]: [usize; 3], cells: &mut [u32]) {
    for (z, y, x) in parallel((0..depth, 0..height, 0..width)) {
        let at = (z * height + y) * width + x;
        for _ in 0..1 + rounds * at / cells.len() {
            cells[at] = cells[at] * 31 + (z + 7 * y + 49 * x) as u32 + 1;
        }
    }
}

#[test]
fn each_iteration_runs_once_however_a_dispatch_is_cut() {
    let pool = pool(5);
    for size in [[1, 1, 5003], [1, 3, 1700], [2, 300, 9], [40, 2, 70]] {
        // A kernel learns how long it takes, and these change that under it.
        for rounds in [0, 0, 0, 400, 400, 10] {
            let mut wanted = vec![0; size.iter().product()];
            stir(rounds, size, &mut wanted);
            for device in cpus() {
                let mut cells = vec![0; wanted.len()];
                pool.install(|| stir::launch(device, rounds, size, &mut cells)).unwrap();
                assert!(cells == wanted, "{size:?} with {rounds} rounds on {device:?}");
            }
        }
    }
}

#[test]
fn a_fault_on_any_thread_ends_the_launch() {
    let (pool, size) = (pool(3), [1, 1, 20_000]);
    let (message, ..) = panic_of(|| stir(50, size, &mut vec![0; 19_999]));
    for device in cpus() {
        match pool.install(|| stir::launch(device, 50, size, &mut vec![0; 19_999])) {
            Err(Error::Fault(fault)) => assert_eq!((&fault.message, fault.iteration[2]), (&message, 19_999)),
            other => panic!("{device:?} gave {other:?}"),
        }
    }
}

#[test]
fn a_pools_own_tasks_may_all_launch() {
    #[kernel]
    fn total(seed: u32, len: usize) -> u32 {
        parallel(0..len).map(|i| (i as u32 ^ seed) % 1000).sum()
    }
    let (pool, wanted) = (pool(4), Vec::from_iter((0..12).map(|seed| total(seed, 50_000))));
    for device in cpus() {
        let launch = |seed| (0..5).map(|_| total::launch(device, seed, 50_000).unwrap()).max().unwrap();
        assert_eq!(pool.install(|| (0..12).into_par_iter().map(launch).collect::<Vec<_>>()), wanted, "{device:?}");
    }
}
