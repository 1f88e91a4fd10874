//! Methods of slices, which arrays have too.

use super::iterate::{IntoIterate, Rows, rows};
use lanecast_macros::library;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::*;

/// The element at an index that is known to be inside.
#[library]
pub(crate) fn element<T>(elements: &[T], index: usize) -> &T {
    primitive!(Element(false), elements, index)
}

#[library]
pub(crate) fn element_mut<T>(elements: &mut [T], index: usize) -> &mut T {
    primitive!(Element(true), elements, index)
}

/// `len` elements that are known to be inside, by `&` or by `&mut`.
#[library]
pub(super) fn part<T, R>(elements: &[T], start: usize, len: usize) -> R {
    primitive!(Subslice, elements, start, len)
}

#[library(std)]
#[derive(Clone, PartialEq)]
enum GetDisjointMutError {
    IndexOutOfBounds,
    OverlappingIndices,
}

#[library]
impl<T> SliceMethods<T> for [T] {
    fn len(&self) -> usize {
        primitive!(Length, self)
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn get<I: SliceIndex<[T]> + Within>(&self, index: I) -> Option<&I::Output> {
        if index.is_within(self.len()) { Some(&self[index]) } else { None }
    }

    fn get_mut<I: SliceIndex<[T]> + Within>(&mut self, index: I) -> Option<&mut I::Output> {
        if index.is_within(self.len()) { Some(&mut self[index]) } else { None }
    }

    fn get_disjoint_mut<const N: usize>(&mut self, indices: [usize; N]) -> Result<[&mut T; N], GetDisjointMutError> {
        for (position, &index) in indices.iter().enumerate() {
            if index >= self.len() {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            }
            if indices.iter().take(position).any(|&earlier| earlier == index) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        Ok(indices.map(|index| element_mut(self, index)))
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len() - 1)
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        self.first().map(|first| (first, part(self, 1, self.len() - 1)))
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.first_mut().map(|first| (first, part(self, 1, self.len() - 1)))
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        self.last().map(|last| (last, part(self, 0, self.len() - 1)))
    }

    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.last_mut().map(|last| (last, part(self, 0, self.len() - 1)))
    }

    fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        (mid <= self.len()).then(|| self.split_at(mid))
    }

    fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        assert!(mid <= self.len(), "mid > len");
        (part(self, 0, mid), part(self, mid, self.len() - mid))
    }

    fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        primitive!(Same, self.split_at(mid))
    }

    fn iter(&self) -> Iter<'_, T> {
        rows(self, self.len(), |elements, index| element(elements, index))
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        rows(self, self.len(), |elements, index| element_mut(*elements, index))
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        rows((self, size), self.len().div_ceil(size), |&(elements, size), index| -> &[T] {
            part(elements, index * size, size.min(elements.len() - index * size))
        })
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        primitive!(Same, self.chunks(size))
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        rows((self, size), self.len() / size, |&(elements, size), index| -> &[T] { part(elements, index * size, size) })
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        primitive!(Same, self.chunks_exact(size))
    }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        assert!(size != 0, "chunk size must be non-zero");
        rows((self, size), self.len().div_ceil(size), |&(elements, size), index| -> &[T] {
            let end = elements.len() - index * size;
            part(elements, end.saturating_sub(size), end.min(size))
        })
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        rows((self, size), self.len().saturating_sub(size - 1), |&(elements, size), index| -> &[T] {
            part(elements, index, size)
        })
    }

    fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = {
            let first = self[a];
            (self[b], first)
        };
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        self.fill_with(|| value);
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut f: F) {
        for element in self {
            *element = f();
        }
    }

    fn copy_from_slice(&mut self, source: &[T]) {
        let (from, to) = (source.len(), self.len());
        assert!(
            from == to,
            "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})"
        );
        for index in 0..to {
            *element_mut(self, index) = *element(source, index);
        }
    }

    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(self.len() == source.len(), "destination and source slices have different lengths");
        for (to, from) in self.iter_mut().zip(source) {
            *to = from.clone();
        }
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for (a, b) in self.iter_mut().zip(other) {
            (*a, *b) = (*b, *a);
        }
    }

    fn copy_within<R: SliceIndex<[T], Output = [T]> + Within>(&mut self, source: R, start: usize) {
        let (from, len) = (source.first_index(), self[source].len());
        assert!(start <= self.len() - len, "dest is out of bounds");
        for step in 0..len {
            // The two may overlap, so each element is read before anything is written there.
            let offset = if start <= from { step } else { len - 1 - step };
            *element_mut(self, start + offset) = *element(self, from + offset);
        }
    }

    fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            let (a, b) = (element_mut(self, index), element_mut(self, self.len() - 1 - index));
            (*a, *b) = (*b, *a);
        }
    }

    fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len());
        let (front, back) = self.split_at_mut(mid);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len());
        self.rotate_left(self.len() - k);
    }
}

#[library]
impl<'a, T> Remainder<'a, T> for ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        let chunks: &Rows<(&[T], usize)> = primitive!(Same, self);
        let (elements, size) = chunks.source;
        let len = elements.len() % size;
        part(elements, elements.len() - len, len)
    }
}

#[library]
impl<'a, T> RemainderMut<'a, T> for ChunksExactMut<'a, T> {
    fn into_remainder(self) -> &'a mut [T] {
        let chunks: ChunksExact<'a, T> = primitive!(Same, self);
        primitive!(Same, chunks.remainder())
    }
}

/// Defines `into_iter` on references to elements in a row.
macro_rules! borrowed {
    ($([$($generics:tt)*] $row:ty => $method:ident;)*) => {$(
        #[library(own)]
        impl<'a, $($generics)*> IntoIterate for $row {
            fn into_iter(self) -> Self::IntoIter {
                self.$method()
            }
        }
    )*};
}

borrowed! {
    [T] &'a [T] => iter;
    [T] &'a mut [T] => iter_mut;
    [T, const N: usize] &'a [T; N] => iter;
    [T, const N: usize] &'a mut [T; N] => iter_mut;
}

/// What a slice is indexed with.
#[library]
pub trait Within {
    fn first_index(&self) -> usize;
    fn is_within(&self, len: usize) -> bool;
}

macro_rules! within {
    ($($index:ty: |$this:ident, $len:ident| $first:expr, $is_within:expr;)*) => {$(
        #[library(own)]
        impl Within for $index {
            fn first_index(&self) -> usize {
                let $this = self;
                $first
            }

            fn is_within(&self, $len: usize) -> bool {
                let $this = self;
                $is_within
            }
        }
    )*};
}

within! {
    usize: |index, len| *index, *index < len;
    Range<usize>: |range, len| range.start, (range.start <= range.end) & (range.end <= len);
    RangeFrom<usize>: |range, len| range.start, range.start <= len;
    RangeTo<usize>: |range, len| 0, range.end <= len;
    RangeFull: |_all, _len| 0, true;
    RangeInclusive<usize>: |range, len| *range.start(), (*range.end() < len) & (*range.start() <= *range.end() + 1);
    RangeToInclusive<usize>: |range, len| 0, range.end < len;
}
