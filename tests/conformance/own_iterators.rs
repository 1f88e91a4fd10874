//! Marked `impl`s of std's iterator traits, and clones of iterators.

use crate::harness::*;
use lanecast::prelude::*;
use std::iter::{Product, Sum};

#[device]
struct Squares {
    from: u32,
    to: u32,
}

#[device]
impl Iterator for Squares {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        (self.from < self.to).then(|| {
            self.from += 1;
            self.from * self.from
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.from..self.to).size_hint()
    }
}

#[device]
impl DoubleEndedIterator for Squares {
    fn next_back(&mut self) -> Option<Self::Item> {
        (self.from < self.to).then(|| {
            self.to -= 1;
            (self.to + 1).pow(2)
        })
    }
}

#[device]
impl ExactSizeIterator for Squares {}

/// It is no mere copy, so a test can tell whether it was called.
#[device]
impl Clone for Squares {
    fn clone(&self) -> Self {
        Self { from: self.from, to: self.to + 1 }
    }
}

#[device]
fn squares(len: usize) -> Squares {
    Squares { from: 0, to: len as u32 }
}

#[device]
struct Counted<I>(I);

#[device]
impl<I: ExactSizeIterator> Iterator for Counted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }
}

#[device]
impl<I: ExactSizeIterator> ExactSizeIterator for Counted<I> {
    fn len(&self) -> usize {
        self.0.len()
    }
}

#[device]
struct Pair<T>([T; 2]);

#[device]
impl<T> IntoIterator for Pair<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[device]
impl<'a, T> IntoIterator for &'a mut Pair<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Digest(u32);

/// It has no identity, and its order matters.
#[device]
impl Sum for Digest {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        Self(digest(items.map(|item| item.0)))
    }
}

#[device]
impl<'a> Product<&'a u32> for Digest {
    fn product<I: Iterator<Item = &'a u32>>(items: I) -> Self {
        Self(items.map(|item| item + 1).product())
    }
}

#[device]
fn product_of<T: for<'a> Product<&'a u32>>(items: &[u32]) -> T {
    items.iter().product()
}

/// What is left of `items` after one, and what is left of a clone.
#[device]
fn twice(mut items: impl Iterator<Item = u32> + Clone) -> u32 {
    items.next();
    let clone = items.clone();
    digest([digest(items), digest(clone)])
}

on_slices! {
    fn a_type_can_have_each_iterator_trait(a, b, n) {
        digest(squares(a.len()).enumerate().skip(n).rev().map(|(at, item)| item + at as u32));
        digest(squares(a.len()).zip(b).rev().map(|(a, b)| a + b));
        squares(a.len()).rposition(|item| item < 9).unwrap_or(99) as u32;
        (Counted(a.iter()).len() + 10 * Counted(a.iter()).size_hint().0 + 100 * squares(n).size_hint().0) as u32;
        {
            let mut pair = Pair([n as u32, a.len() as u32]);
            for item in &mut pair {
                *item += 1;
            }
            digest(b.iter().zip(pair).map(|(a, b)| a * b)) + digest(Pair([1, n as u32]))
        };
    }

    fn sums_and_products_can_be_of_other_types(a, b, n) {
        a.iter().copied().map(Digest).sum::<Digest>().0 + product_of::<Digest>(b).0 + product_of::<u32>(b);
        a.iter().map(|item| item.checked_sub(n as u32)).sum::<Option<u32>>().unwrap_or(99);
        {
            let mut items = a.iter();
            let product: Result<u32, _> = items.by_ref().map(|item| if *item > 2 { Ok(item) } else { Err(*item) }).product();
            product.unwrap_or_else(|small| small + 10 * items.len() as u32)
        };
    }

    fn a_clone_goes_on_by_itself(a, b, n) {
        twice(a.iter().zip(b).map(|(a, b)| a * b + n as u32));
        twice(a.iter().scan(0, |sum, item| {
            *sum += item;
            Some(*sum)
        }));
        twice(squares(n).filter(|item| item % 2 == 1).chain(squares(a.len())));
        twice(squares(n).zip(b).map(|(a, b)| a + b).peekable());
        twice(squares(n).flat_map(|item| squares(item as usize % 3 + 1)));
        digest(squares(n).map(|item| item + 1).cycle().take(a.len()));
    }
}

#[test]
fn a_reduction_takes_a_marked_sum() {
    #[kernel]
    fn total(len: u32) -> Digest {
        parallel(0..len).map(Digest).sum()
    }
    for len in [0, 1, 300] {
        agree!(total(len));
    }
}
