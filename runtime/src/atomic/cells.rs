//! Atomics of any type, seen as their bits.

use std::slice;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Narrow(&'a [AtomicU32]),
    Wide(&'a [AtomicU64]),
}

impl<'a> Cells<'a> {
    /// The `len` atomics of `size` bytes from `start` on.
    ///
    /// # Safety
    /// They must be aligned and writable, and for `'a` be accessed only as atomics of that size.
    pub unsafe fn new(start: *const u8, len: usize, size: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match size {
                4 => Self::Narrow(slice::from_raw_parts(start.cast(), len)),
                _ => Self::Wide(slice::from_raw_parts(start.cast(), len)),
            }
        }
    }

    /// The first `len` atomics of `size` bytes that `words` hold.
    pub fn in_words(words: &'a mut [u64], len: usize, size: usize) -> Self {
        assert!(len * size <= size_of_val(words));
        // SAFETY: they lie in the words, which are aligned for either size and borrowed for as long.
        unsafe { Self::new(words.as_mut_ptr().cast(), len, size) }
    }

    pub fn load(self, at: usize) -> u64 {
        match self {
            Self::Narrow(cells) => cells[at].load(Relaxed).into(),
            Self::Wide(cells) => cells[at].load(Relaxed),
        }
    }

    /// Makes one what `f` makes of it, in one step. Says whether `f` made anything.
    pub fn try_update(self, at: usize, f: impl Fn(u64) -> Option<u64>) -> bool {
        match self {
            Self::Narrow(cells) => cells[at].try_update(Relaxed, Relaxed, |old| Some(f(old.into())? as u32)).is_ok(),
            Self::Wide(cells) => cells[at].try_update(Relaxed, Relaxed, f).is_ok(),
        }
    }
}
