//! What an audio callback needs: launches that neither compile, nor allocate, nor start threads.
//!
//! This is a program of its own, because nothing else in it may start rayon's global pool.

#[path = "conformance/devices.rs"]
mod devices;

use lanecast::{Error, prelude::*};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct CountingAllocator;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller has promised the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller has promised the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Compiling allocates, so this shows that too.
#[track_caller]
fn without_allocating<R>(device: &Device, launch: impl FnOnce() -> Result<R, Error>) -> R {
    let before = ALLOCATIONS.get();
    let result = launch();
    assert_eq!(ALLOCATIONS.get() - before, 0, "allocations on {device:?}");
    result.unwrap()
}

/// Its border is too wide for scalar code.
#[kernel]
fn echo<T: Float>(x: &[T], out: &mut [T]) {
    for i in parallel(0..out.len()) {
        out[i] = x[i] + x[i.saturating_sub(200)];
    }
}

#[kernel]
fn energy(x: &[f32]) -> f32 {
    parallel(0..x.len()).map(|i| x[i] * x[i]).sum()
}

#[kernel]
fn with_local_array(x: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut seen = [0.0; 300];
        seen[i % 300] = x[i];
        out[i] = seen[x[i] as usize];
    }
}

#[kernel]
fn tally(x: &[f32], bins: &[AtomicU32]) {
    for i in parallel(0..x.len()) {
        bins[x[i] as usize % 4].fetch_add(1, Relaxed);
    }
}

#[kernel(grid)]
fn number(out: &mut [f32]) {
    if global_idx().x < out.len() {
        out[global_idx().x] = thread_idx().x as f32;
    }
}

fn launch_all(device: &Device, len: usize) {
    let x = Vec::from_iter((0..len).map(|i| (i % 100) as f32));
    let (mut out, mut wanted) = (vec![0.0; len], vec![0.0; len]);
    let (x_buffer, mut out_buffer) = (device.upload(&x).unwrap(), device.zeros(len).unwrap());

    without_allocating(device, || echo::launch(device, &x, &mut out));
    without_allocating(device, || echo::launch(device, &x_buffer, &mut out_buffer));
    echo(&x, &mut wanted);
    assert!(out == wanted && out_buffer.to_vec().unwrap() == wanted);

    assert_eq!(without_allocating(device, || energy::launch(device, &x)), energy(&x));

    without_allocating(device, || with_local_array::launch(device, &x, &mut out));
    with_local_array(&x, &mut wanted);
    assert!(out == wanted);

    let (mut owned, lent) = ([0; 4], [0; 4].map(AtomicU32::new));
    without_allocating(device, || tally::launch(device, &x, &mut owned));
    without_allocating(device, || tally::launch(device, &x, &lent));
    assert_eq!((owned.iter().sum::<u32>(), owned), (len as u32, lent.map(AtomicU32::into_inner)));

    without_allocating(device, || number::launch(device, Grid::covering(len, 32), &mut out));
    assert!(out.iter().enumerate().all(|(i, &number)| number == (i % 32) as f32));
}

#[test]
fn after_compile_a_launch_on_one_thread_only_runs() {
    for device in devices::cpus() {
        echo::compile::<f32>(device).unwrap();
        energy::compile(device).unwrap();
        with_local_array::compile(device).unwrap();
        tally::compile(device).unwrap();
        number::compile(device, Grid::new(1, 32)).unwrap();
        // So few elements stay on their thread whatever the limit.
        launch_all(device, 16);
        device.set_threads(1);
        // The first launch on a thread is like any other.
        let launch_at_each_length = || [0, 1, 1000, 30_001].map(|len| launch_all(device, len));
        std::thread::scope(|scope| _ = scope.spawn(launch_at_each_length));
    }
    rayon::ThreadPoolBuilder::new().build_global().expect("no launch has started the pool");
}
