//! Methods of slices and arrays.

use lanecast_macros::library;
use std::slice::{Iter, IterMut};

/// An iterator is a tuple of the slice that it came from.
#[library]
impl<T> SliceMethods<T> for [T] {
    fn len(&self) -> usize {
        primitive!(Length, self)
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn iter(&self) -> Iter<'_, T> {
        primitive!(Same, (self,))
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        primitive!(Same, (self,))
    }

    fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = {
            let first = self[a];
            (self[b], first)
        };
    }
}
