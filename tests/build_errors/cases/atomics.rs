use lanecast::prelude::*;

#[kernel]
fn count(counters: &[AtomicU32]) {
    counters[0].fetch_add(1, Relaxed);
}

#[kernel]
fn count_mutably(counters: &mut [AtomicU32]) {
    counters[0].fetch_add(1, Relaxed);
}

fn main() {
    let numbers: &[u32] = &[0];
    _ = count::launch(&Device::cpu().unwrap(), numbers);
}
