//! Memory stays flat, however many launches and kernels there are.
//!
//! This is a program of its own, with one test at a time, because it counts all that the process holds.
//! `cargo test --test memory -- --ignored --nocapture` runs the full counts.

#[path = "conformance/devices.rs"]
mod devices;

use lanecast::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct CountingAllocator;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller has promised the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller has promised the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// How much of a queue is under way at its fullest depends on the driver's threads.
const PEAK_SLACK: usize = 1 << 20;
/// So do the capacities of the lists that wgpu keeps.
const HEAP_SLACK: usize = 16 << 10;

#[derive(Debug)]
struct Usage {
    heap: usize,
    peak: usize,
    /// The bytes of machine code that no file holds, where the system says.
    executable: usize,
}

fn usage_of(work: impl FnOnce()) -> Usage {
    PEAK_BYTES.store(0, Relaxed);
    work();
    let (heap, peak) = (LIVE_BYTES.load(Relaxed), PEAK_BYTES.load(Relaxed));
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let sizes = maps.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [range, permissions, _, _, _] if permissions.contains('x') => {
            let (start, end) = range.split_once('-')?;
            Some(usize::from_str_radix(end, 16).ok()? - usize::from_str_radix(start, 16).ok()?)
        }
        _ => None,
    });
    Usage { heap, peak, executable: sizes.sum() }
}

/// Runs `work` a few times to fill every cache, and then many times.
fn assert_flat(what: &str, [few, many]: [usize; 2], mut work: impl FnMut(usize)) {
    let [before, after] = [few, many].map(|count| usage_of(|| work(count)));
    let figures = format!("{what}: {before:?} after {few}, and {after:?} after {many} more");
    println!("{figures}");
    let is_heap_flat = after.heap <= before.heap + HEAP_SLACK && after.peak <= before.peak + PEAK_SLACK;
    assert!(is_heap_flat && after.executable <= before.executable, "{figures}");
}

#[kernel]
fn increment(x: &mut [u32]) {
    for i in parallel(0..x.len()) {
        x[i] += 1;
    }
}

#[kernel]
fn total(x: &[u32], out: &mut [u32]) {
    out[0] = parallel(0..x.len()).map(|i| x[i]).sum();
}

/// Mostly queued launches, and now and then one with scratch memory and a buffer that is dropped at once.
fn launch(device: &Device, count: usize) {
    let mut x = device.zeros(8).unwrap();
    for launched in 0..count {
        increment::launch(device, &mut x).unwrap();
        if launched % 100 == 0 {
            total::launch(device, &x, &mut device.zeros(1).unwrap()).unwrap();
        }
    }
    assert_eq!(x.to_vec().unwrap(), [count as u32; 8]);
}

/// Each kernel goes with its device, while a launch is still queued.
fn compile(name: &str, count: usize) {
    for _ in 0..count {
        let device = Device::open(name).unwrap();
        increment::launch(&device, &mut device.zeros(1000).unwrap()).unwrap();
    }
}

fn assert_all_flat(launches: usize, kernels: usize) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    for device in devices::devices() {
        let name = device.name();
        assert_flat(&format!("launches on {name}"), [2500, launches], |count| launch(device, count));
        assert_flat(&format!("kernels on {name}"), [2, kernels], |count| compile(name, count));
    }
}

#[test]
fn memory_stays_flat() {
    assert_all_flat(6000, 12);
}

#[test]
#[ignore = "takes minutes"]
fn memory_stays_flat_for_long() {
    assert_all_flat(100_000, 1000);
}
