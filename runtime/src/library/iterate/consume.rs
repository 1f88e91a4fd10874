//! The methods that take an iterator's items.

use super::cursor::{Cursor, End, pass};
use super::{Iterate, cursor_of};
use crate::library::control_flow::{Fallible, Succeeds};
use lanecast_macros::library;
use std::cmp::Ordering;
use std::iter::{Product, Sum};

impl<I: Iterate> Consumers for I {}

#[library]
pub trait Consumers: Iterate {
    fn next(&mut self) -> Option<Self::Item> {
        primitive!(Same, cursor_of(self).pull(End::Front))
    }

    fn next_back(&mut self) -> Option<Self::Item> {
        primitive!(Same, cursor_of(self).pull(End::Back))
    }

    fn nth(&mut self, position: usize) -> Option<Self::Item> {
        primitive!(Same, cursor_of(self).nth_from(End::Front, position))
    }

    fn nth_back(&mut self, position: usize) -> Option<Self::Item> {
        primitive!(Same, cursor_of(self).nth_from(End::Back, position))
    }

    fn len(&self) -> usize {
        let cursor: &Self::Form = primitive!(Same, self);
        cursor.remaining()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let cursor: &Self::Form = primitive!(Same, self);
        cursor.hint()
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        for item in self {
            f(item);
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut f: F) -> B {
        for item in self {
            total = f(total, item);
        }
        total
    }

    fn try_fold<B: Succeeds<R>, F: FnMut(B, Self::Item) -> R, R: Fallible<Output = B>>(
        &mut self,
        mut total: B,
        mut f: F,
    ) -> R {
        for item in self {
            let result = f(total, item);
            let Some(output) = result.output() else { return result };
            total = output;
        }
        total.into_success()
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R: Fallible<Output = ()>>(&mut self, mut f: F) -> R
    where
        (): Succeeds<R>,
    {
        self.try_fold((), |(), item| f(item))
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut f: F) -> B {
        for item in pass(cursor_of(&mut self), End::Back) {
            total = f(total, primitive!(Same, item));
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(mut self, f: F) -> Option<Self::Item> {
        self.next().map(|first| self.fold(first, f))
    }

    fn count(self) -> usize {
        if Self::IS_INDEXED { self.len() } else { self.fold(0, |count, _| count + 1) }
    }

    fn last(mut self) -> Option<Self::Item> {
        if Self::IS_INDEXED { self.next_back() } else { self.fold(None, |_, item| Some(item)) }
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        P::product(self)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|least, item| if item < least { item } else { least })
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|greatest, item| if item < greatest { greatest } else { item })
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|least, item| if compare(&least, &item).is_gt() { item } else { least })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|greatest, item| if compare(&greatest, &item).is_gt() { greatest } else { item })
    }

    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        keyed.reduce(|least, next| if next.0 < least.0 { next } else { least }).map(|(_, item)| item)
    }

    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        keyed.reduce(|greatest, next| if next.0 < greatest.0 { greatest } else { next }).map(|(_, item)| item)
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut holds: F) -> bool {
        for item in self {
            if holds(item) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut holds: F) -> bool {
        !self.any(|item| !holds(item))
    }

    fn eq<I: IntoIterator>(mut self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        let mut other = other.into_iter();
        if Self::IS_INDEXED && I::IntoIter::IS_INDEXED {
            self.len() == other.len() && self.zip(other).all(|(a, b)| a == b)
        } else {
            self.all(|a| other.next().is_some_and(|b| a == b)) && other.next().is_none()
        }
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !self.eq(other)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut are_in_order: F) -> bool {
        let Some(mut last) = self.next() else { return true };
        self.all(|item| {
            let holds = are_in_order(&last, &item);
            last = item;
            holds
        })
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut holds: P) -> Option<Self::Item> {
        self.find_map(|item| holds(&item).then_some(item))
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut holds: P) -> Option<Self::Item> {
        for item in pass(cursor_of(self), End::Back) {
            let item = primitive!(Same, item);
            if holds(&item) {
                return Some(item);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut holds: P) -> Option<usize> {
        self.enumerate().find_map(|(position, item)| holds(item).then_some(position))
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut holds: P) -> Option<usize> {
        for item in pass(cursor_of(self), End::Back) {
            if holds(primitive!(Same, item)) {
                return Some(self.len());
            }
        }
        None
    }
}
