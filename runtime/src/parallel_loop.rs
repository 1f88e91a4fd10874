//! `parallel`: loops whose iterations are independent.

use lanecast_macros::library;
use std::ops::Range;

/// Says that the iterations of a `for` loop are independent, so that a launch may run them in any order, or at once.
///
/// It takes a range of `usize`, or a tuple of two or three, of which the last runs fastest. Code around the loop runs
/// once. In a plain call the iterations run in order.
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
pub fn parallel<S>(space: S) -> Parallel<S>
where
    Parallel<S>: IntoIterator,
{
    Parallel(space)
}

/// What [`parallel()`] gives. It is no `Iterator`, since most of that trait's methods depend on an order.
#[derive(Clone, Debug)]
#[must_use = "it does nothing unless it is looped over"]
pub struct Parallel<S>(S);

type Dimension = Range<usize>;

/// Each point of the ranges, in order.
#[derive(Clone, Debug)]
pub struct Points<Outer: Iterator> {
    outer: Outer,
    row: Dimension,
    /// The outer indices, and what is left of their row.
    current: Option<(Outer::Item, Dimension)>,
}

impl<Outer: Iterator<Item: Copy>> Points<Outer> {
    fn new(mut outer: Outer, row: Dimension) -> Self {
        Self { current: outer.next().filter(|_| !row.is_empty()).map(|first| (first, row.clone())), outer, row }
    }

    #[inline]
    fn advance(&mut self) -> Option<(Outer::Item, usize)> {
        let (outer, left) = self.current.as_mut()?;
        if Range::is_empty(left) {
            (*outer, *left) = (self.outer.next()?, self.row.clone());
        }
        Some((*outer, left.next()?))
    }
}

impl Iterator for Points<Dimension> {
    type Item = (usize, usize);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.advance()
    }
}

impl Iterator for Points<Points<Dimension>> {
    type Item = (usize, usize, usize);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.advance().map(|((z, y), x)| (z, y, x))
    }
}

impl IntoIterator for Parallel<Dimension> {
    type Item = usize;
    type IntoIter = Dimension;

    fn into_iter(self) -> Dimension {
        self.0
    }
}

impl IntoIterator for Parallel<(Dimension, Dimension)> {
    type Item = (usize, usize);
    type IntoIter = Points<Dimension>;

    fn into_iter(self) -> Self::IntoIter {
        let (y, x) = self.0;
        Points::new(y, x)
    }
}

impl IntoIterator for Parallel<(Dimension, Dimension, Dimension)> {
    type Item = (usize, usize, usize);
    type IntoIter = Points<Points<Dimension>>;

    fn into_iter(self) -> Self::IntoIter {
        let (z, y, x) = self.0;
        Points::new(Points::new(z, y), x)
    }
}

#[library]
pub fn parallel<S>(space: S) -> Parallel<S> {
    primitive!(Same, (space,))
}

#[library]
impl ForEach for Parallel<Dimension> {
    fn for_each(self, body: fn(usize)) {
        primitive!(Parallel, body, self.0)
    }
}

#[library]
impl ForEach for Parallel<(Dimension, Dimension)> {
    fn for_each(self, body: fn((usize, usize))) {
        primitive!(Parallel, body, self.0.0, self.0.1)
    }
}

#[library]
impl ForEach for Parallel<(Dimension, Dimension, Dimension)> {
    fn for_each(self, body: fn((usize, usize, usize))) {
        primitive!(Parallel, body, self.0.0, self.0.1, self.0.2)
    }
}
