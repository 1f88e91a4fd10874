//! The races between a grid's threads that `check` reports.

use lanecast::{Error, prelude::*};

/// What lies between a thread's write and its neighbour's read.
#[device]
#[derive(Clone, Copy)]
enum Between {
    Nothing,
    Shuffle,
    WarpBarrier,
    BlockBarrier,
}

const WRITE_LINE: u32 = line!() + 5;
#[kernel(grid)]
fn pass_on(between: Between, distance: usize, out: &mut [u32]) {
    let mut ring = shared([0; 64]);
    let own = thread_idx().x;
    ring[own] = own as u32;
    match between {
        Between::Nothing => {}
        Between::Shuffle => _ = warp_shuffle(own, 0),
        Between::WarpBarrier => sync_warp(),
        Between::BlockBarrier => sync_threads(),
    }
    out[global_idx().x % out.len()] = ring[own ^ distance];
}

fn report(between: Between, distance: usize, len: usize) -> Option<String> {
    match pass_on::launch(&Device::open("check").unwrap(), Grid::new(2, 64), between, distance, &mut vec![0; len]) {
        Ok(()) => None,
        Err(race @ Error::Race(_)) => Some(race.to_string()),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_missing_barrier_is_reported_with_both_lines_and_threads() {
    let text = report(Between::Nothing, 1, 128).expect("a race");
    let write = format!("element 1 of `ring`: block 0, thread 1 writes it at {}:{WRITE_LINE}:", file!());
    let read = format!("block 0, thread 0 reads it at {}:{}:", file!(), WRITE_LINE + 7);
    assert!(text.contains(&write) && text.contains(&read), "{text}");
    assert!(report(Between::Shuffle, 1, 128).is_some());
}

#[test]
fn a_barrier_orders_just_its_own_threads() {
    assert_eq!(report(Between::WarpBarrier, 1, 128), None);
    assert!(report(Between::WarpBarrier, 32, 128).is_some());
    assert_eq!(report(Between::BlockBarrier, 32, 128), None);
    let text = report(Between::BlockBarrier, 32, 64).expect("a race");
    assert!(text.contains("`out`: block 0, thread 0 writes") && text.contains("block 1, thread 0 writes"), "{text}");
}

#[test]
fn a_store_on_which_all_threads_collide_is_refused() {
    #[kernel(grid)]
    fn sum(input: &[u32], out: &mut [u32]) {
        let mut total = shared(0);
        total += input[thread_idx().x];
        sync_threads();
        out[global_idx().x] = total;
    }
    #[kernel(grid)]
    fn count(out: &mut [u32]) {
        out[block_idx().x] += 1;
    }
    refused!(sum(Grid::new(1, 2), &[1, 2], &mut [0; 2]), "one element of `total`", "total +=");
    refused!(count(Grid::new(2, 2), &mut [0; 2]), "let one thread write it", "+= 1");
    gives!(count(Grid::new(2, 1)) => [0; 2], [1; 2]);
}
