//! What `for` can iterate over. Each `for_each` calls the loop's body from one place, which is where it is pasted in.

use crate::__private::Integer;
use lanecast_macros::library;
use std::iter::{Enumerate, Rev, StepBy};
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::slice::{Iter, IterMut};

/// An adapter is a tuple of what it was made from.
#[library]
impl<I: Iterator> IteratorMethods for I {
    fn enumerate(self) -> Enumerate<Self> {
        primitive!(Same, (self,))
    }

    fn rev(self) -> Rev<Self> {
        primitive!(Same, (self,))
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        primitive!(Same, (self, step))
    }
}

#[library]
impl<T: Integer> ForEach for Range<T> {
    fn for_each(self, body: fn(T)) {
        let mut item = self.start;
        while item < self.end {
            body(item);
            item = item + T::ONE;
        }
    }
}

#[library]
impl<T: Integer> ForEach for RangeFrom<T> {
    fn for_each(self, body: fn(T)) {
        let mut item = self.start;
        loop {
            body(item);
            item = item + T::ONE;
        }
    }
}

#[library]
impl<T: Integer> ForEach for RangeInclusive<T> {
    fn for_each(self, body: fn(T)) {
        let (first, last): (T, T) = primitive!(Same, self);
        walk(first, last, T::ONE, first <= last, body);
    }
}

#[library]
impl<T: Integer> ForEach for Rev<Range<T>> {
    fn for_each(self, body: fn(T)) {
        let ((start, mut item),): ((T, T),) = primitive!(Same, self);
        while start < item {
            item = item - T::ONE;
            body(item);
        }
    }
}

#[library]
impl<T: Integer> ForEach for Rev<RangeInclusive<T>> {
    fn for_each(self, body: fn(T)) {
        let ((first, last),): ((T, T),) = primitive!(Same, self);
        walk(last, first, !T::ZERO, first <= last, body);
    }
}

/// Goes from `first` to `last`, either of which may be the type's own limit.
#[library]
fn walk<T: Integer>(first: T, last: T, step: T, has_items: bool, body: fn(T)) {
    if has_items {
        let mut item = first;
        loop {
            body(item);
            if item == last {
                break;
            }
            item = item + step;
        }
    }
}

#[library]
impl<T: Integer> ForEach for StepBy<Range<T>> {
    fn for_each(self, body: fn(T)) {
        let ((start, end), step): ((T, T), u64) = primitive!(Same, self);
        stride(start, end - T::ONE, step, start < end, body);
    }
}

#[library]
impl<T: Integer> ForEach for StepBy<RangeInclusive<T>> {
    fn for_each(self, body: fn(T)) {
        let ((first, last), step): ((T, T), u64) = primitive!(Same, self);
        stride(first, last, step, first <= last, body);
    }
}

/// Counts the steps, since adding one too many could wrap.
#[library]
fn stride<T: Integer>(first: T, last: T, step: u64, has_items: bool, body: fn(T)) {
    let (from, to): (u64, u64) = (cast!(first), cast!(last));
    let steps = lanewise!(Binary(Div), to - from, step);
    for taken in 0..if has_items { steps.saturating_add(1) } else { 0 } {
        body(cast!(from + taken * step));
    }
}

#[library]
impl<I: Iterator> ForEach for Enumerate<I> {
    fn for_each(self, body: fn((usize, I::Item))) {
        let (items,): (I,) = primitive!(Same, self);
        let mut count = 0;
        for item in items {
            body((count, item));
            count += 1;
        }
    }
}

#[library]
impl<'a, T> ForEach for Iter<'a, T> {
    fn for_each(self, body: fn(&'a T)) {
        let (elements,): (&[T],) = primitive!(Same, self);
        for element in elements {
            body(element);
        }
    }
}

#[library]
impl<'a, T> ForEach for IterMut<'a, T> {
    fn for_each(self, body: fn(&'a mut T)) {
        let (elements,): (&mut [T],) = primitive!(Same, self);
        for element in elements {
            body(element);
        }
    }
}

/// Defines `for` over things that are, or refer to, elements in a row.
macro_rules! rows {
    ($([$($generics:tt)*] $row:ty => [$($borrow:tt)*];)*) => {$(
        #[library]
        impl<$($generics)*> ForEach for $row {
            fn for_each(self, body: fn($($borrow)* T)) {
                for index in 0..self.len() {
                    body($($borrow)* self[index]);
                }
            }
        }
    )*};
}

rows! {
    [T, const N: usize] [T; N] => [];
    [T, const N: usize] &[T; N] => [&];
    [T, const N: usize] &mut [T; N] => [&mut];
    [T] &[T] => [&];
    [T] &mut [T] => [&mut];
}
