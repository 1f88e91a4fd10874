//! What `parallel` takes, and how a plain call walks it.

use crate::library::iterate::{Cursor, Indexed, Iterate};
use crate::library::parallel::SpaceInKernel;
use std::iter;

/// An iterator whose items a kernel can find from their positions alone.
pub trait Axis: Iterate {}

impl<I: Iterate<Form: Cursor<Access = Indexed>>> Axis for I {}

fn len(axis: &impl Axis) -> usize {
    axis.size_hint().0
}

/// What [`parallel()`](crate::parallel) takes.
///
/// That is a range of integers, or an array's or a slice's `iter`, `iter_mut`, `chunks`, `chunks_exact`, their `_mut`
/// forms or `windows`; any of those under `zip`, `enumerate`, `rev`, `step_by`, `skip`, `take` or `copied`; or a tuple of
/// two or three.
#[diagnostic::on_unimplemented(
    message = "`parallel` cannot take a `{Self}`",
    label = "not a range or an iterator over a slice, or a tuple of two or three",
    note = "`map` and `filter` go after `parallel(..)`, and a slice needs `.iter()`"
)]
pub trait Space: SpaceInKernel {
    /// What one iteration is given.
    type Point;
    /// Gives each point, in order.
    type Points: Iterator<Item = Self::Point>;

    #[doc(hidden)]
    fn points(self) -> Self::Points;

    /// How many lines it has along its last dimension, and how long they are.
    #[doc(hidden)]
    fn lines(&self) -> (usize, usize);
}

#[diagnostic::do_not_recommend]
impl<X: Axis> Space for X {
    type Point = X::Item;
    type Points = X;

    fn points(self) -> X {
        self
    }

    fn lines(&self) -> (usize, usize) {
        (1, len(self))
    }
}

#[diagnostic::do_not_recommend]
impl<Y: Axis<Item: Copy>, X: Axis + Clone> Space for (Y, X) {
    type Point = (Y::Item, X::Item);
    type Points = Points<Y, X>;

    fn points(self) -> Self::Points {
        Points::new(self.0, self.1)
    }

    fn lines(&self) -> (usize, usize) {
        (len(&self.0), len(&self.1))
    }
}

#[diagnostic::do_not_recommend]
impl<Z: Axis<Item: Copy>, Y: Axis<Item: Copy> + Clone, X: Axis + Clone> Space for (Z, Y, X) {
    type Point = (Z::Item, Y::Item, X::Item);
    type Points = iter::Map<Points<Points<Z, Y>, X>, fn(((Z::Item, Y::Item), X::Item)) -> Self::Point>;

    fn points(self) -> Self::Points {
        Points::new(Points::new(self.0, self.1), self.2).map(|((z, y), x)| (z, y, x))
    }

    fn lines(&self) -> (usize, usize) {
        (len(&self.0) * len(&self.1), len(&self.2))
    }
}

/// Each item of `Row` for each of `Outer`.
pub struct Points<Outer: Iterator, Row> {
    outer: Outer,
    row: Row,
    /// The outer item, and what is left of its row.
    current: Option<(Outer::Item, Row)>,
}

impl<Outer: Iterator, Row: Axis + Clone> Points<Outer, Row> {
    fn new(mut outer: Outer, row: Row) -> Self {
        Self { current: outer.next().filter(|_| len(&row) > 0).map(|first| (first, row.clone())), outer, row }
    }
}

impl<Outer: Iterator<Item: Copy>, Row: Iterator + Clone> Iterator for Points<Outer, Row> {
    type Item = (Outer::Item, Row::Item);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (outer, left) = self.current.as_mut()?;
        loop {
            if let Some(inner) = left.next() {
                return Some((*outer, inner));
            }
            (*outer, *left) = (self.outer.next()?, self.row.clone());
        }
    }
}

/// A [`Space`], or what [`Parallel::map`](crate::Parallel::map) and [`filter`](crate::Parallel::filter) make of one.
pub trait Stage {
    /// What it gives for one iteration.
    type Item;
    #[doc(hidden)]
    type Space: Space;

    /// As [`Space::lines`].
    #[doc(hidden)]
    fn extent(&self) -> (usize, usize);

    /// The item of each point, unless it has been left out.
    #[doc(hidden)]
    fn items(self) -> impl Iterator<Item = Option<Self::Item>>;
}

impl<S: Space> Stage for S {
    type Item = S::Point;
    type Space = S;

    fn extent(&self) -> (usize, usize) {
        self.lines()
    }

    fn items(self) -> impl Iterator<Item = Option<S::Point>> {
        self.points().map(Some)
    }
}

/// The stage that `map` adds.
pub struct Map<S, F>(pub(super) S, pub(super) F);

impl<S: Stage, T, F: FnMut(S::Item) -> T> Stage for Map<S, F> {
    type Item = T;
    type Space = S::Space;

    fn extent(&self) -> (usize, usize) {
        self.0.extent()
    }

    fn items(mut self) -> impl Iterator<Item = Option<T>> {
        self.0.items().map(move |item| item.map(&mut self.1))
    }
}

/// The stage that `filter` adds.
pub struct Filter<S, P>(pub(super) S, pub(super) P);

impl<S: Stage, P: FnMut(&S::Item) -> bool> Stage for Filter<S, P> {
    type Item = S::Item;
    type Space = S::Space;

    fn extent(&self) -> (usize, usize) {
        self.0.extent()
    }

    fn items(mut self) -> impl Iterator<Item = Option<S::Item>> {
        self.0.items().map(move |item| item.filter(&mut self.1))
    }
}
