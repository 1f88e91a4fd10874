//! Ranges: as cursors, and their own methods.

use super::cursor::{Cursor, End, Indexed, Item, Sequential};
use super::{Rows, rows};
use crate::__private::{Integer, Number};
use lanecast_macros::library;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

/// How far `end` lies after `start`, if it does.
#[library]
fn distance<T: Integer>(start: T, end: T) -> usize {
    let (from, to): (usize, usize) = (cast!(start), cast!(end.max(start)));
    to - from
}

/// The `len` integers from `start` on.
#[library]
fn consecutive<T: Integer>(start: T, len: usize) -> Rows {
    rows(start, len, |start, position| {
        let offset: T = cast!(position);
        *start + offset
    })
}

#[library(own)]
impl<T: Integer> Cursor for Range<T> {
    type Access = Indexed;
    const IS_COUNTED: bool = true;

    fn drive(&mut self, end: End, body: fn(Item)) {
        while self.start < self.end {
            body(self.pull_present(end, 0));
        }
    }

    fn consume(self, body: fn(Item)) {
        let mut item = self.start;
        while item < self.end {
            body(primitive!(Same, item));
            item = item + T::ONE;
        }
    }

    fn pull(&mut self, end: End) -> Option<Item> {
        if self.start < self.end { Some(self.pull_present(end, 0)) } else { None }
    }

    fn pull_present(&mut self, end: End, unseen: usize) -> Item {
        let unseen: T = cast!(unseen);
        let item = if let End::Front = end { self.start + unseen } else { self.end - unseen - T::ONE };
        match end {
            End::Front => self.start = item + T::ONE,
            End::Back => self.end = item,
        }
        primitive!(Same, item)
    }

    fn discard(&mut self, end: End, count: usize) -> bool {
        let dropped = count.min(self.remaining());
        let steps: T = cast!(dropped);
        match end {
            End::Front => self.start = self.start + steps,
            End::Back => self.end = self.end - steps,
        }
        dropped == count
    }

    fn remaining(&self) -> usize {
        distance(self.start, self.end)
    }

    fn into_rows(self) -> Rows {
        if T::BITS == 64 && !T::IS_SIGNED {
            // The items are their own indices, so a fault in a parallel loop names the user's iteration.
            let indices = primitive!(Same, self);
            primitive!(Same, Rows { source: (), indices, item: |_: &(), index: usize| index })
        } else {
            consecutive(self.start, self.remaining())
        }
    }
}

#[library(own)]
impl<T: Integer> Cursor for RangeFrom<T> {
    type Access = Sequential;

    fn drive(&mut self, _end: End, body: fn(Item)) {
        loop {
            let item = self.start;
            self.start = item + T::ONE;
            body(primitive!(Same, item));
        }
    }

    fn discard(&mut self, _end: End, count: usize) -> bool {
        let steps: T = cast!(count);
        self.start = self.start + steps;
        true
    }
}

/// The fields of a `RangeInclusive`. Std leaves them open once it is exhausted, so here it then becomes `1..=0`.
pub struct Inclusive<T> {
    start: T,
    end: T,
}

#[library(own)]
impl<T: Integer> Cursor for Inclusive<T> {
    type Access = Indexed;

    /// Either end may be the type's own limit, so no item is compared after a step.
    fn drive(&mut self, end: End, body: fn(Item)) {
        let (mut item, last, step) = match end {
            End::Front => (self.start, self.end, T::ONE),
            End::Back => (self.end, self.start, !T::ZERO),
        };
        if self.start <= self.end {
            loop {
                (self.start, self.end) = match end {
                    _ if item == last => (T::ONE, T::ZERO),
                    End::Front => (item + step, last),
                    End::Back => (last, item + step),
                };
                body(primitive!(Same, item));
                if item == last {
                    break;
                }
                item = item + step;
            }
        }
    }

    fn remaining(&self) -> usize {
        let steps = distance(self.start, self.end);
        if T::BITS == 64 {
            assert!(steps != usize::MAX, "a kernel cannot count the items of a range that has every 64-bit integer");
        }
        steps + (self.start <= self.end) as usize
    }

    fn into_rows(self) -> Rows {
        consecutive(self.start, self.remaining())
    }
}

#[library]
pub trait Bounds<T> {
    fn contains(&self, item: &T) -> bool;
}

macro_rules! bounds {
    ($($range:ident as $fields:ident: |$bounds:ident, $item:ident| $contains:expr;)*) => {$(
        #[library(own)]
        impl<T: Number> Bounds<T> for $range<T> {
            fn contains(&self, $item: &T) -> bool {
                let $bounds: &$fields<T> = primitive!(Same, self);
                $contains
            }
        }
    )*};
}

bounds! {
    Range as Range: |range, item| (range.start <= *item) & (*item < range.end);
    RangeInclusive as Inclusive: |range, item| (range.start <= *item) & (*item <= range.end);
    RangeFrom as RangeFrom: |range, item| range.start <= *item;
    RangeTo as RangeTo: |range, item| *item < range.end;
    RangeToInclusive as RangeToInclusive: |range, item| *item <= range.end;
}

#[library]
impl<T: Number> ExclusiveBounds<T> for Range<T> {
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[library]
impl<T: Number> InclusiveBounds<T> for RangeInclusive<T> {
    fn start(&self) -> &T {
        let bounds: &Inclusive<T> = primitive!(Same, self);
        &bounds.start
    }

    fn end(&self) -> &T {
        let bounds: &Inclusive<T> = primitive!(Same, self);
        &bounds.end
    }

    fn is_empty(&self) -> bool {
        !(*self.start() <= *self.end())
    }
}
