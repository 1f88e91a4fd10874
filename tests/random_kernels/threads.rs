//! A grid's functions on real threads, one for each of a block's. It runs rustc's build of a kernel, and so checks `check`.

use lanecast::Dim3;
use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::ops::{Index, IndexMut};
use std::sync::{Arc, Barrier, Mutex};

struct Block {
    index: usize,
    shape: (usize, usize),
    barrier: Barrier,
    /// What the latest `shared` made.
    memory: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

thread_local! {
    static THREAD: RefCell<Option<(Arc<Block>, usize)>> = const { RefCell::new(None) };
}

fn current() -> (Arc<Block>, usize) {
    THREAD.with_borrow(|thread| thread.clone().expect("a thread of a block"))
}

/// Runs `body` for each thread of one block, and gives what each returns.
pub fn run_block<R: Send>(index: usize, shape: (usize, usize), body: impl Fn() -> R + Sync) -> Vec<R> {
    let count = shape.0 * shape.1;
    let block = &Arc::new(Block { index, shape, barrier: Barrier::new(count), memory: Mutex::default() });
    let run = |own| {
        THREAD.set(Some((block.clone(), own)));
        // The others would wait for it for ever.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(&body)).unwrap_or_else(|_| {
            eprintln!("a thread panicked, although `check` found no fault");
            std::process::exit(1)
        })
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|own| scope.spawn(move || run(own))).collect();
        threads.into_iter().map(|thread| thread.join().expect("it catches panics")).collect()
    })
}

pub fn thread_idx() -> Dim3 {
    let (block, own) = current();
    Dim3 { x: own % block.shape.0, y: own / block.shape.0, z: 0 }
}

pub fn block_idx() -> Dim3 {
    Dim3 { x: current().0.index, y: 0, z: 0 }
}

pub fn block_dim() -> Dim3 {
    let (x, y) = current().0.shape;
    Dim3 { x, y, z: 1 }
}

pub fn sync_threads() {
    current().0.barrier.wait();
}

struct Cells<T>(Vec<UnsafeCell<T>>);

// SAFETY: only kernels in which `check` has found no race are run.
unsafe impl<T: Send> Sync for Cells<T> {}

pub struct Shared<T>(Arc<Cells<T>>);

pub fn shared<T: Send + 'static, const N: usize>(first: [T; N]) -> Shared<T> {
    let (block, _) = current();
    if block.barrier.wait().is_leader() {
        *block.memory.lock().unwrap() = Some(Arc::new(Cells(first.map(UnsafeCell::new).into())));
    }
    block.barrier.wait();
    Shared(block.memory.lock().unwrap().clone().and_then(|memory| memory.downcast().ok()).expect("the leader's"))
}

impl<T> Index<usize> for Shared<T> {
    type Output = T;

    fn index(&self, at: usize) -> &T {
        // SAFETY: no other thread writes it before the next barrier.
        unsafe { &*self.0.0[at].get() }
    }
}

impl<T> IndexMut<usize> for Shared<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        // SAFETY: no other thread touches it before the next barrier.
        unsafe { &mut *self.0.0[at].get() }
    }
}
