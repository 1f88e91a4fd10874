//! The cursor of slices, arrays, and the adapters of anything indexed.

use super::cursor::{Cursor, End, Indexed, Item, pass};
use lanecast_macros::library;
use std::ops::Range;

/// Its items are `item(&source, index)`, for each of `indices`. That has no side effect and cannot fault.
#[library]
pub struct Rows<S = Item, F = fn(&Item, usize) -> Item> {
    pub source: S,
    pub indices: Range<usize>,
    pub item: F,
}

/// An iterator of `len` items, under whichever type is needed.
#[library]
pub fn rows<S, T, I>(source: S, len: usize, item: impl Fn(&S, usize) -> T) -> I {
    primitive!(Same, Rows { source, indices: 0..len, item })
}

#[library]
impl Rows {
    /// The item for one of its indices.
    pub fn with_index(&self, index: usize) -> Item {
        (self.item)(&self.source, index)
    }

    /// The item that has `position` others before it.
    pub fn at(&self, position: usize) -> Item {
        self.with_index(self.indices.start + position)
    }
}

#[library(own)]
impl Cursor for Rows {
    type Access = Indexed;
    const IS_COUNTED: bool = true;

    fn drive(&mut self, end: End, body: fn(Item)) {
        for index in pass(&mut self.indices, end) {
            body(self.with_index(primitive!(Same, index)));
        }
    }

    fn consume(self, body: fn(Item)) {
        for index in self.indices {
            body(self.with_index(index));
        }
    }

    fn pull(&mut self, end: End) -> Option<Item> {
        self.indices.pull(end).map(|index| self.with_index(primitive!(Same, index)))
    }

    fn pull_present(&mut self, end: End, unseen: usize) -> Item {
        self.with_index(primitive!(Same, self.indices.pull_present(end, unseen)))
    }

    fn discard(&mut self, end: End, count: usize) -> bool {
        self.indices.discard(end, count)
    }

    fn remaining(&self) -> usize {
        self.indices.remaining()
    }

    fn into_rows(self) -> Rows {
        self
    }
}
