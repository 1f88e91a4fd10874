//! Comparisons, `Clone` and `Default` of arrays and slices, which work element by element.

use super::order::Total;
use crate::__private::{Mirror, anything, body_of, mirror, operator};
use lanecast_macros::library;
use std::cmp::Ordering;

#[library]
pub fn copied<T>(original: &T) -> T {
    *original
}

#[library]
impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> [T; N] {
        std::array::from_fn(|index| self[index].clone())
    }
}

#[library]
impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> [T; N] {
        std::array::from_fn(|_| T::default())
    }
}

#[library]
fn are_equal<A: PartialEq<B>, B>(a: &[A], b: &[B]) -> bool {
    a.len() == b.len() && (0..a.len()).all(|index| a[index] == b[index])
}

#[library]
fn lexicographic<T: PartialOrd>(a: &[T], b: &[T]) -> Option<Ordering> {
    for index in 0..a.len().min(b.len()) {
        match a[index].partial_cmp(&b[index]) {
            Some(Ordering::Equal) => {}
            decided => return decided,
        }
    }
    Some(a.len().cmp(&b.len()))
}

macro_rules! equalities {
    ($([$($generics:tt)*] $left:ty, $right:ty;)*) => {mirror! {$(
        [A: PartialEq<B> + Mirror<operator::PartialEq, B>, B, $($generics)*] PartialEq<$right> for $left =>
            body_of(|| are_equal::in_kernel::<A, B>(anything(), anything()));
    )*}};
}

equalities! {
    [] [A], [B];
    [const N: usize] [A], [B; N];
    [const N: usize] &[A], [B; N];
    [const N: usize] &mut [A], [B; N];
    [const N: usize] [A; N], [B];
    [const N: usize] [A; N], &[B];
    [const N: usize] [A; N], &mut [B];
    [const N: usize] [A; N], [B; N];
}

mirror! {
    [T: PartialOrd + Mirror<operator::PartialOrd> + Mirror<operator::PartialEq>] PartialOrd<Self> for [T] =>
        body_of(|| lexicographic::in_kernel::<T>(anything(), anything()));
    [T: Ord + Mirror<operator::Ord> + Mirror<operator::PartialEq>] Ord<Self> for [T] =>
        body_of(|| lexicographic::in_kernel::<Total<T>>(anything(), anything()));
    [T: PartialOrd + Mirror<operator::PartialOrd> + Mirror<operator::PartialEq>, const N: usize] PartialOrd<Self> for [T; N] =>
        <[T] as Mirror<operator::PartialOrd>>::callee();
    [T: Ord + Mirror<operator::Ord> + Mirror<operator::PartialEq>, const N: usize] Ord<Self> for [T; N] =>
        <[T] as Mirror<operator::Ord>>::callee();
}
