//! The methods that make an iterator from another.

use super::cursor::{Cursor, End, Item};
use super::nested::{Chained, Flattened, Zipped, fused};
use super::sequential::*;
use super::{Iterate, cursor_of, indexed, rows};
use lanecast_macros::library;
use std::iter::*;

impl<I: Iterate> Adapters for I {}

#[library]
pub trait Adapters: Iterate {
    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn rev(self) -> Rev<Self> {
        primitive!(Same, Reversed { items: self })
    }

    fn enumerate(self) -> Enumerate<Self> {
        if Self::IS_INDEXED {
            let items = indexed(self);
            rows(items, items.remaining(), |items, position| (position, items.at(position)))
        } else {
            primitive!(Same, Enumerated { items: self, count: 0 })
        }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let other = other.into_iter();
        if Self::IS_INDEXED && U::IntoIter::IS_INDEXED {
            let (a, b) = (indexed(self), indexed(other));
            rows((a, b), a.remaining().min(b.remaining()), |(a, b), position| (a.at(position), b.at(position)))
        } else {
            primitive!(Same, Zipped { a: self, b: other })
        }
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        primitive!(Same, Chained { a: fused(self), b: fused(other.into_iter()) })
    }

    fn skip(self, count: usize) -> Skip<Self> {
        if Self::IS_INDEXED {
            let items = indexed(self);
            rows(items, items.remaining().saturating_sub(count), move |items, position| items.at(count + position))
        } else {
            primitive!(Same, Skipped { items: self, count })
        }
    }

    fn take(self, count: usize) -> Take<Self> {
        if Self::IS_INDEXED {
            let items = indexed(self);
            rows(items, items.remaining().min(count), |items, position| items.at(position))
        } else {
            primitive!(Same, Taken { items: self, left: count })
        }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        if Self::IS_INDEXED {
            let items = indexed(self);
            rows(items, items.remaining().div_ceil(step), move |items, position| items.at(position * step))
        } else {
            primitive!(Same, Stepped { items: self, step, gap: 0 })
        }
    }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterate<Item = &'a T>,
    {
        if Self::IS_INDEXED {
            let items = indexed(self);
            rows(items, items.remaining(), |items, position| {
                let item: &T = primitive!(Same, items.at(position));
                *item
            })
        } else {
            primitive!(Same, self.map(|item| *item))
        }
    }

    fn cloned<'a, T: Copy + 'a>(self) -> Cloned<Self>
    where
        Self: Iterate<Item = &'a T>,
    {
        primitive!(Same, self.copied())
    }

    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        if !Self::IS_INDEXED {
            let (whole, mut round) = (self.clone(), self);
            let next = move || {
                round.next().or_else(|| {
                    round = whole.clone();
                    round.next()
                })
            };
            return primitive!(Same, Generated { next });
        }
        let (items, mut next) = (indexed(self), 0);
        let next = move || {
            let position = next;
            next = if position + 1 == items.remaining() { 0 } else { position + 1 };
            if items.remaining() == 0 { None } else { Some(items.at(position)) }
        };
        primitive!(Same, Generated { next })
    }

    fn fuse(self) -> Fuse<Self> {
        primitive!(Same, fused(self))
    }

    fn peekable(self) -> Peekable<Self> {
        primitive!(Same, Peeked { items: self, peeked: None })
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        primitive!(Same, Mapped { items: self, f })
    }

    fn inspect<F: FnMut(&Self::Item)>(self, mut f: F) -> Inspect<Self, F> {
        let inspected = self.map(move |item| {
            f(&item);
            item
        });
        primitive!(Same, inspected)
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        primitive!(Same, Filtered { items: self, f })
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, mut keeps: P) -> Filter<Self, P> {
        primitive!(Same, self.filter_map(move |item| keeps(&item).then_some(item)))
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, mut skips: P) -> SkipWhile<Self, P> {
        let mut has_begun = false;
        let rest = self.filter(move |item| {
            has_begun = has_begun || !skips(item);
            has_begun
        });
        primitive!(Same, rest)
    }

    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, f: P) -> MapWhile<Self, P> {
        primitive!(Same, Until::<_, false, _> { items: self, f, has_ended: false })
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, mut keeps: P) -> TakeWhile<Self, P> {
        primitive!(Same, self.map_while(move |item| keeps(&item).then_some(item)))
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, mut state: S, mut f: F) -> Scan<Self, S, F> {
        primitive!(Same, self.map_while(move |item| f(&mut state, item)))
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, mut f: F) -> FlatMap<Self, U, F> {
        let outer = fused(self.map(move |item| f(item).into_iter()));
        primitive!(Same, Flattened::<_, Item> { outer, front: None, back: None })
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        primitive!(Same, self.flat_map(|inner| inner))
    }
}

#[library]
impl<T, I: Iterate<Item = T>> Lookahead<T> for Peekable<I> {
    fn peek(&mut self) -> Option<&T> {
        let cursor = cursor_of(self);
        primitive!(Same, cursor.peeked.get_or_insert_with(|| cursor.items.pull(End::Front)).as_ref())
    }

    fn next_if(&mut self, accepts: impl FnOnce(&T) -> bool) -> Option<T> {
        let is_accepted = self.peek().is_some_and(accepts);
        primitive!(Same, if is_accepted { cursor_of(self).peeked.take().flatten() } else { None })
    }
}
