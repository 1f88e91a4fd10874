//! `parallel`: loops whose iterations are independent, and reductions over them.
//!
//! Each method here that a plain call and a kernel can share is written once. The rest have their kernel form in
//! `library/parallel.rs`.

mod space;
mod tree;

pub(crate) use space::Axis;
pub use space::{Filter, Map, Space, Stage};
pub(crate) use tree::{FAN_IN, LAST_ROW, Level, MAX_PARTIALS, ORDERED, UNORDERED, level};

use lanecast_macros::library;
use std::cmp::Ordering;
use std::iter::{Product, Sum};
use tree::merged;

/// Says that the iterations of a `for` loop are independent, so that a launch may run them in any order, or at once.
///
/// It takes a [`Space`]: a range, an iterator over a slice, or a tuple of two or three, of which the last runs fastest.
/// Code around the loop runs once. In a plain call the iterations run in order.
///
/// ```
/// use lanecast::prelude::*;
///
/// #[kernel]
/// fn transpose(input: &[f32], height: usize, width: usize, out: &mut [f32]) {
///     for (x, y) in parallel((0..width, 0..height)) {
///         out[x * height + y] = input[y * width + x];
///     }
/// }
///
/// let mut out = [0.0; 6];
/// transpose::launch(&Device::open("check")?, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3, &mut out)?;
/// assert_eq!(out, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), lanecast::Error>(())
/// ```
pub fn parallel<S: Space>(space: S) -> Parallel<S> {
    Parallel(space)
}

#[library]
pub fn parallel<S: Space>(space: S) -> Parallel<S> {
    primitive!(Same, space.domain())
}

/// What [`parallel()`] gives. It is no `Iterator`, since most of that trait's methods depend on an order.
///
/// Its own methods need none. Whatever is chained runs in one pass, and every iteration always runs.
///
/// ```
/// use lanecast::prelude::*;
///
/// #[kernel]
/// fn dot(a: &[f32], b: &[f32]) -> f32 {
///     parallel(a.iter().zip(b)).map(|(a, b)| a * b).sum()
/// }
///
/// assert_eq!(dot::launch(&Device::open("check")?, &[1.0, 2.0], &[3.0, 4.0])?, 11.0);
/// # Ok::<(), lanecast::Error>(())
/// ```
///
/// # The order of a reduction
///
/// Items are combined in a tree that depends only on the lengths of the ranges, so a result has the same bits on every
/// device, on any number of threads, and in the plain call. One level of the tree does this:
///
/// 1. Each line of items, along the last dimension, is cut into rows of 64. For [`reduce`](Self::reduce) a row has
///    one item, so that their order is kept.
/// 2. The rows are taken in blocks of 64, or of the least number for which blocks × row length is at most 262,144.
/// 3. Each column of each block is folded, first row first.
///
/// The results are one line, for the next level, until there are at most 64. If they are then a whole row, it is cut
/// into rows of 16, whose columns are folded. What is left is folded in order.
#[derive(Clone, Debug)]
#[must_use = "it does nothing unless it is looped over or reduced"]
pub struct Parallel<S>(S);

impl<S: Space> IntoIterator for Parallel<S> {
    type Item = S::Point;
    type IntoIter = S::Points;

    fn into_iter(self) -> S::Points {
        self.0.points()
    }
}

impl<S: Stage> Parallel<S> {
    /// Puts each item through `f`, which may write to slices as the body of a parallel loop may.
    pub fn map<T, F: FnMut(S::Item) -> T>(self, f: F) -> Parallel<Map<S, F>> {
        Parallel(Map(self.0, f))
    }

    /// Leaves out each item for which `keeps` is false. The others keep their places in the tree.
    pub fn filter<P: FnMut(&S::Item) -> bool>(self, keeps: P) -> Parallel<Filter<S, P>> {
        Parallel(Filter(self.0, keeps))
    }

    /// Calls `f` on each item.
    pub fn for_each(self, f: impl FnMut(S::Item)) {
        self.0.items().flatten().for_each(f);
    }

    /// The sum of the items.
    pub fn sum<T: Sum<S::Item> + Sum>(self) -> T {
        self.accumulate(|item| item.into_iter().sum(), |a, b| [a, b].into_iter().sum())
    }

    /// The product of the items.
    pub fn product<T: Product<S::Item> + Product>(self) -> T {
        self.accumulate(|item| item.into_iter().product(), |a, b| [a, b].into_iter().product())
    }

    /// Combines totals with `operation`. `add` puts an item and its position in a total of earlier ones. `identity` must
    /// change nothing, so that it can be put in anywhere.
    pub(crate) fn combine<T>(
        self,
        row_len: usize,
        identity: impl Fn() -> T,
        add: impl Fn(T, S::Item, usize) -> T,
        operation: impl Fn(T, T) -> T,
    ) -> T {
        let (lines, width) = self.0.extent();
        let leaves =
            self.0.items().enumerate().map(|(position, item)| item.map(|item| add(identity(), item, position)));
        tree::reduce(level(lines, width, row_len), leaves, operation).unwrap_or_else(identity)
    }
}

#[library(plain)]
impl<S: Stage> Parallel<S> {
    /// The number of items.
    pub fn count(self) -> usize {
        self.combine(UNORDERED, || 0, |count, _, _| count + 1, |a, b| a + b)
    }

    /// Whether `holds` is true of any item. It is asked of them all.
    pub fn any(self, holds: impl FnMut(S::Item) -> bool) -> bool {
        // A GPU stores a whole word more cheaply than a `bool`.
        self.map(holds).combine(UNORDERED, || 0, |any, holds, _| any | holds as u32, |a, b| a | b) != 0
    }

    /// Whether `holds` is true of every item. It is asked of them all.
    pub fn all(self, holds: impl FnMut(S::Item) -> bool) -> bool {
        !self.map(holds).any(|holds| !holds)
    }

    /// The least item. A NaN loses to a number. Of equal items, the tree decides which is given.
    pub fn min(self) -> Option<S::Item>
    where
        S::Item: PartialOrd,
    {
        self.merge(UNORDERED, |a, b| if (b < a) | is_unordered(&a) { b } else { a })
    }

    /// The greatest item. A NaN loses to a number. Of equal items, the tree decides which is given.
    pub fn max(self) -> Option<S::Item>
    where
        S::Item: PartialOrd,
    {
        self.merge(UNORDERED, |a, b| if (a < b) | is_unordered(&a) { b } else { a })
    }

    /// The first of the least items.
    pub fn min_by(self, compare: impl Fn(&S::Item, &S::Item) -> Ordering) -> Option<S::Item> {
        self.winner(|a, b, is_later| {
            let order = compare(a, b);
            order.is_lt() | (order.is_le() & !is_later)
        })
    }

    /// The last of the greatest items.
    pub fn max_by(self, compare: impl Fn(&S::Item, &S::Item) -> Ordering) -> Option<S::Item> {
        self.winner(|a, b, is_later| {
            let order = compare(a, b);
            order.is_gt() | (order.is_ge() & is_later)
        })
    }

    /// Combines the items with an associative `operation`. Their order is kept, so it need not commute.
    pub fn reduce(self, operation: impl Fn(S::Item, S::Item) -> S::Item) -> Option<S::Item> {
        self.merge(ORDERED, operation)
    }

    /// A sum or a product. `total_of` gives that of one item, or of none.
    pub(crate) fn accumulate<T>(self, total_of: impl Fn(Option<S::Item>) -> T, operation: impl Fn(T, T) -> T) -> T {
        self.map(|item| total_of(Some(item))).merge(UNORDERED, operation).unwrap_or_else(|| total_of(None))
    }

    /// The item that `beats` all others, which is told whether its first is the later. So the tree need keep no order.
    fn winner(self, beats: impl Fn(&S::Item, &S::Item, bool) -> bool) -> Option<S::Item> {
        let add = |best: Option<(S::Item, usize)>, item: S::Item, position: usize| {
            merged(best, Some((item, position)), |a, b| if beats(&a.0, &b.0, false) { a } else { b })
        };
        let better = |a: (S::Item, usize), b: (S::Item, usize)| if beats(&a.0, &b.0, a.1 > b.1) { a } else { b };
        let best = self.combine(UNORDERED, || None, add, |a, b| merged(a, b, better));
        best.map(|(item, _)| item)
    }

    fn merge(self, row_len: usize, operation: impl Fn(S::Item, S::Item) -> S::Item) -> Option<S::Item> {
        self.combine(
            row_len,
            || None,
            |total, item, _| merged(total, Some(item), &operation),
            |a, b| merged(a, b, &operation),
        )
    }
}

#[library(plain)]
#[expect(clippy::eq_op, reason = "this is how a NaN shows, among any other values")]
fn is_unordered<T: PartialEq>(value: &T) -> bool {
    *value != *value
}
