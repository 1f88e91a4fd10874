//! `Ordering` and `Reverse`, and the comparisons that give an `Ordering`.

use super::maths::tools::is_below_as_signed;
use crate::__private::{Float, Number};
use crate::__private::{Mirror, mirror, operator};
use lanecast_macros::library;
use std::cmp::{Ordering, Reverse};

#[library(std)]
#[derive(Clone, Copy, PartialEq, PartialOrd, Ord)]
enum Ordering {
    Less,
    Equal,
    Greater,
}

#[library]
impl OrderingMethods for Ordering {
    fn is_lt(self) -> bool {
        if let Ordering::Less = self { true } else { false }
    }

    fn is_eq(self) -> bool {
        if let Ordering::Equal = self { true } else { false }
    }

    fn is_gt(self) -> bool {
        if let Ordering::Greater = self { true } else { false }
    }

    fn is_ge(self) -> bool {
        !self.is_lt()
    }

    fn is_ne(self) -> bool {
        !self.is_eq()
    }

    fn is_le(self) -> bool {
        !self.is_gt()
    }

    fn reverse(self) -> Ordering {
        order(self.is_gt(), self.is_lt())
    }

    fn then(self, other: Ordering) -> Ordering {
        self.then_with(|| other)
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

#[library]
fn order(is_less: bool, is_greater: bool) -> Ordering {
    match (is_less, is_greater) {
        (true, _) => Ordering::Less,
        (_, true) => Ordering::Greater,
        _ => Ordering::Equal,
    }
}

#[library(std)]
#[derive(Clone, Default, PartialEq)]
struct Reverse<T>(T);

#[library]
impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[library]
impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

/// A `T` whose `<` and `>` go by `T`'s `cmp`, which need not agree with its `partial_cmp`.
#[derive(PartialEq, PartialOrd)]
pub struct Total<T>(T);

mirror! {
    [T: Mirror<operator::Ord>] PartialOrd<Self> for Total<T> => T::callee();
    [T: Mirror<operator::PartialEq>] PartialEq<Self> for Total<T> => T::callee();
}

/// The operators call the mirror of `partial_cmp`, so they tell what it gave.
#[library]
impl<T: PartialOrd> PartialOrder for T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let (is_less, is_greater) = (*self < *other, *self > *other);
        (is_greater | (*self <= *other)).then_some(order(is_less, is_greater))
    }
}

#[library]
impl<T: Ord> TotalOrder for T {
    fn cmp(&self, other: &Self) -> Ordering {
        let (a, b): (&Total<T>, &Total<T>) = primitive!(Same, (self, other));
        order(*a < *b, *a > *b)
    }

    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }
}

#[library(scalar)]
impl<T: Float> T {
    pub fn total_cmp(&self, other: &T) -> Ordering {
        let (a, b) = (rank(self), rank(*other));
        order(is_below_as_signed::<T>(a, b), is_below_as_signed::<T>(b, a))
    }
}

/// The bits of a float, changed so that as signed integers they count up from the negative NaNs to the positive ones.
#[library]
fn rank<T: Float>(value: T) -> T::Unsigned {
    let bits = value.to_bits();
    let (single, double): (i32, i64) = (cast!(bits), cast!(bits));
    // A mask would take longer, and a search for the greatest waits for this in every round.
    let signs: T::Unsigned = if T::BITS == 32 { cast!(single >> 31) } else { cast!(double >> 63) };
    bits ^ (signs & (!T::Unsigned::ZERO >> 1))
}
