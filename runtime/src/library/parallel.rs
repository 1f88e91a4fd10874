//! What `parallel` and its methods mean in a kernel.

use super::iterate::{Item, ProductInKernel, SumInKernel, indexed};
use super::reduce::reduce;
use crate::parallel_loop::{Axis, Filter, Map, Parallel, Space, Stage, UNORDERED, level};
use lanecast_macros::library;
use std::iter::{Product, Sum};
use std::ops::Range;

/// What a [`Parallel`] is in a kernel: three ranges of indices, and the item at each point unless it is left out.
#[library]
pub struct Domain<F = fn(usize, usize, usize) -> Option<Item>> {
    /// A dimension that the space does not have is `0..1`.
    axes: (Range<usize>, Range<usize>, Range<usize>),
    item: F,
}

#[library]
fn domain<T>(
    axes: (Range<usize>, Range<usize>, Range<usize>),
    item: impl FnMut(usize, usize, usize) -> Option<T>,
) -> Domain {
    primitive!(Same, Domain { axes, item })
}

#[library]
pub trait SpaceInKernel: Sized {
    const DIMENSIONS: u8;

    fn domain(self) -> Domain;
}

#[library(own)]
impl<X: Axis> SpaceInKernel for X {
    const DIMENSIONS: u8 = 1;

    fn domain(self) -> Domain {
        let xs = indexed(self);
        domain((0..1, 0..1, xs.indices), |_, _, x| Some(xs.with_index(x)))
    }
}

#[library(own)]
impl<Y: Axis, X: Axis> SpaceInKernel for (Y, X) {
    const DIMENSIONS: u8 = 2;

    fn domain(self) -> Domain {
        let (ys, xs) = (indexed(self.0), indexed(self.1));
        domain((0..1, ys.indices, xs.indices), |_, y, x| Some((ys.with_index(y), xs.with_index(x))))
    }
}

#[library(own)]
impl<Z: Axis, Y: Axis, X: Axis> SpaceInKernel for (Z, Y, X) {
    const DIMENSIONS: u8 = 3;

    fn domain(self) -> Domain {
        let (zs, ys, xs) = (indexed(self.0), indexed(self.1), indexed(self.2));
        domain((zs.indices, ys.indices, xs.indices), |z, y, x| {
            Some((zs.with_index(z), ys.with_index(y), xs.with_index(x)))
        })
    }
}

#[library]
impl<S: Space> ForEach for Parallel<S> {
    fn for_each(self, body: fn(S::Point)) {
        visit(self, body);
    }
}

#[library]
fn visit<S: Stage>(items: Parallel<S>, body: impl FnMut(S::Item)) {
    let Domain { axes: (zs, ys, xs), item }: Domain<fn(usize, usize, usize) -> Option<S::Item>> =
        primitive!(Same, items);
    let at = |z: usize, y: usize, x: usize| item(z, y, x).map_or((), |item| body(item));
    match S::Space::DIMENSIONS {
        1 => primitive!(Parallel, |x| at(0, 0, x), xs),
        2 => primitive!(Parallel, |(y, x)| at(0, y, x), ys, xs),
        _ => primitive!(Parallel, |(z, y, x)| at(z, y, x), zs, ys, xs),
    }
}

/// A user's closure is put in a variable outside the loop, so that one that changes its own state is refused.
#[library]
impl<S: Stage> Parallel<S> {
    /// Gives each item to `f`, which may leave it out.
    fn staged<T, R>(self, f: impl FnMut(S::Item) -> Option<T>) -> R {
        let Domain { axes, item }: Domain<fn(usize, usize, usize) -> Option<S::Item>> = primitive!(Same, self);
        primitive!(Same, domain(axes, |z, y, x| item(z, y, x).and_then(|item| f(item))))
    }

    pub fn map<T, F: FnMut(S::Item) -> T>(self, mut f: F) -> Parallel<Map<S, F>> {
        self.staged(|item| Some(f(item)))
    }

    pub fn filter<P: FnMut(&S::Item) -> bool>(self, mut keeps: P) -> Parallel<Filter<S, P>> {
        self.staged(|item| keeps(&item).then_some(item))
    }

    pub fn for_each(self, mut f: impl FnMut(S::Item)) {
        visit(self, |item| f(item));
    }

    pub fn sum<T: Sum<S::Item> + Sum>(self) -> T {
        let sum_of = |item: Option<S::Item>| -> T { item.into_iter().sum() };
        if <T as SumInKernel<S::Item>>::IS_BUILTIN {
            // An item may be a reference, which the primitive reads through.
            let operation = |a: T, b: T| -> T { lanewise!(Binary(Add), a, b) };
            self.combine(
                UNORDERED,
                || sum_of(None),
                |total, item, _| operation(total, primitive!(Same, item)),
                operation,
            )
        } else {
            self.accumulate(sum_of, |a, b| [a, b].into_iter().sum())
        }
    }

    pub fn product<T: Product<S::Item> + Product>(self) -> T {
        let product_of = |item: Option<S::Item>| -> T { item.into_iter().product() };
        if <T as ProductInKernel<S::Item>>::IS_BUILTIN {
            let operation = |a: T, b: T| -> T { lanewise!(Binary(Mul), a, b) };
            self.combine(
                UNORDERED,
                || product_of(None),
                |total, item, _| operation(total, primitive!(Same, item)),
                operation,
            )
        } else {
            self.accumulate(product_of, |a, b| [a, b].into_iter().product())
        }
    }

    pub(crate) fn combine<T>(
        self,
        row_len: usize,
        identity: impl Fn() -> T,
        add: impl Fn(T, S::Item, usize) -> T,
        operation: impl Fn(T, T) -> T,
    ) -> T {
        let Domain { axes: (zs, ys, xs), item }: Domain<fn(usize, usize, usize) -> Option<S::Item>> =
            primitive!(Same, self);
        let add_item = |total: T, line: usize, x: usize| -> T {
            let (z, y) = if S::Space::DIMENSIONS == 3 { (line / ys.len(), line % ys.len()) } else { (0, line) };
            let position = line * xs.len() + x;
            let (z, y, x) = (zs.start + z, ys.start + y, xs.start + x);
            let added = || item(z, y, x).map_or(total, |item| add(total, item, position));
            match S::Space::DIMENSIONS {
                1 => primitive!(NameIteration, added, x),
                2 => primitive!(NameIteration, added, y, x),
                _ => primitive!(NameIteration, added, z, y, x),
            }
        };
        reduce(level(zs.len() * ys.len(), xs.len(), row_len), identity, add_item, operation)
    }
}
