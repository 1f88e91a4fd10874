//! Functions that call themselves, to different depths in neighbouring lanes.

use crate::harness::{Unaligned, below, devices, noise};
use lanecast::{Error, prelude::*};

#[device]
fn fibonacci(n: u32) -> u64 {
    if n < 2 { n as u64 } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[device]
fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, _) => n + 1,
        (_, 0) => ackermann(m - 1, 1),
        _ => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

#[device]
fn female(n: u32) -> u32 {
    if n == 0 { 1 } else { n - male(female(n - 1)) }
}

#[device]
fn male(n: u32) -> u32 {
    if n == 0 { 0 } else { n - female(male(n - 1)) }
}

/// Each activation has its own array and counter, and lends the counter to the next.
#[device]
fn visit(depth: u32, callers: &mut u32, total: &mut u32) -> Option<u32> {
    let (mut own, mut seen) = (depth, [0; 3]);
    for branch in 0..depth.min(3) {
        *callers += branch + 1;
        let Some(found) = visit(depth - 1, if branch == 1 { &mut *callers } else { &mut own }, total) else { continue };
        seen[branch as usize] = found + own;
    }
    *total = *total * 3 + own;
    if depth == 2 { None } else { Some(seen[0] + 2 * seen[1] + 3 * seen[2] + 1) }
}

lanewise! {
    fn two_calls_in_one_expression(n: u32 = below(7)) -> u64 {
        fibonacci(n) + fibonacci(n / 2)
    }

    fn a_call_as_an_argument(m: u32 = below(3), n: u32 = below(4)) -> u32 {
        ackermann(m, n)
    }

    fn functions_that_call_each_other(n: u32 = below(4)) -> u32 {
        10 * female(n) + male(n)
    }

    fn references_to_the_callers_locals(depth: u32 = below(4)) -> [u32; 3] {
        let (mut first, mut total) = (1, 0);
        [visit(depth, &mut first, &mut total).unwrap_or(7), first, total]
    }
}

#[device]
fn quicksort(items: &mut [i16]) {
    if items.len() < 2 {
        return;
    }
    let (last, mut split) = (items.len() - 1, 0);
    for at in 0..last {
        if items[at] < items[last] {
            items.swap(at, split);
            split += 1;
        }
    }
    items.swap(split, last);
    quicksort(&mut items[..split]);
    quicksort(&mut items[split + 1..]);
}

#[test]
fn subslices_in_serial_code_and_in_each_iteration() {
    #[kernel(scatter)]
    fn sort(items: &mut [i16]) {
        quicksort(&mut items[..30]);
        for row in parallel(3..items.len() / 10) {
            quicksort(&mut items[10 * row..10 * row + 10]);
        }
    }
    let mut items = Unaligned::from_fn(730, |at| noise(at) as i16);
    agree!(sort() => items);
    assert!(items[..30].is_sorted() && items[30..].chunks(10).all(<[i16]>::is_sorted));
}

#[test]
fn parallel_loops_inside_a_recursive_kernel() {
    #[kernel]
    fn fold(len: usize, items: &mut [u32]) {
        if len > 1 {
            for i in parallel(0..len / 2) {
                items[i] += items[len / 2 + i];
            }
            fold(len / 2, items);
            items[len - 1] = items[0];
        }
    }
    let mut items = Unaligned::from_fn(256, below(1000));
    agree!(fold(256) => items);
}

#[test]
fn past_the_limit_is_a_fault() {
    #[kernel]
    fn count_down(n: u32) -> u32 {
        if n == 0 { 0 } else { 1 + count_down(n - 1) }
    }
    assert_eq!(agree!(count_down(63)), 63);
    for device in devices() {
        let Err(Error::Fault(fault)) = count_down::launch(device, 64) else { panic!("{device:?} has no limit") };
        assert_eq!(fault.message, "recursion is more than 64 calls deep");
    }
}

#[test]
fn a_call_from_its_own_parallel_loop_is_refused() {
    #[kernel]
    fn spawn(depth: usize) {
        for _ in parallel(0..depth) {
            spawn(depth - 1);
        }
    }
    refused!(spawn(2), "from inside its own parallel loop", "spawn(depth - 1)");
}
