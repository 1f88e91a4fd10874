//! Parts of a slice seen as arrays, and a slice of arrays seen as their elements.

use super::iterate::rows;
use super::slice::{element_mut, part};
use lanecast_macros::library;
use std::slice::ArrayWindows;

#[library]
pub(super) fn subarray<T, const N: usize>(elements: &[T], start: usize) -> &[T; N] {
    primitive!(Subarray, elements, start, N)
}

#[library]
pub(super) fn subarray_mut<T, const N: usize>(elements: &mut [T], start: usize) -> &mut [T; N] {
    let rest: &mut [T] = part(elements, start, N);
    element_mut(primitive!(Chunks, rest, N, 1usize), 0)
}

#[library]
impl<T> Grouping<T> for [T] {
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        (N <= self.len()).then(|| subarray(self, 0))
    }

    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        (N <= self.len()).then(|| subarray(self, self.len() - N))
    }

    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        (N <= self.len()).then(|| subarray_mut(self, 0))
    }

    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        (N <= self.len()).then(|| subarray_mut(self, self.len() - N))
    }

    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        self.first_chunk().map(|first| (first, part(self, N, self.len() - N)))
    }

    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        self.last_chunk().map(|last| (part(self, 0, self.len() - N), last))
    }

    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        assert!(N != 0, "chunk size must be non-zero");
        let count = self.len() / N;
        (primitive!(Chunks, self, N, count), part(self, count * N, self.len() % N))
    }

    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        primitive!(Same, self.as_chunks::<N>())
    }

    fn array_windows<const N: usize>(&self) -> ArrayWindows<'_, T, N> {
        assert!(N != 0, "window size must be non-zero");
        rows(self, self.len().saturating_sub(N - 1), |elements, index| subarray::<T, N>(elements, index))
    }
}

#[library]
impl<T, const N: usize> Flattening<T> for [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        primitive!(Flatten, self, N)
    }

    fn as_flattened_mut(&mut self) -> &mut [T] {
        primitive!(Flatten, self, N)
    }
}
