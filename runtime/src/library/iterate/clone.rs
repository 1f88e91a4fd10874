//! `Clone` of iterators. A cursor's closures and items must be `Copy`, so only a user's iterator in it needs a call.

use super::Iterate;
use super::nested::{Chained, Zipped};
use crate::__private::{Mirror, anything, body_of, copy_of, mirror, operator};
use crate::parallel_loop::Axis;
use lanecast_macros::library;
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::{array, iter::*, option, slice};

/// An iterator that a kernel can clone.
pub trait Cloneable: Iterate + Clone + Mirror<operator::Clone> {}

impl<I: Iterate + Clone + Mirror<operator::Clone>> Cloneable for I {}

macro_rules! copied {
    ($([$($generics:tt)*] $iterator:ty;)*) => {
        mirror!($([$($generics)*] Clone<Self> for $iterator => copy_of::<Self>();)*);
    };
}

copied! {
    [T: Copy] Range<T>;
    [T: Copy] RangeFrom<T>;
    [T: Copy] RangeInclusive<T>;
    [T] slice::Iter<'_, T>;
    [T] slice::Chunks<'_, T>;
    [T] slice::ChunksExact<'_, T>;
    [T] slice::RChunks<'_, T>;
    [T] slice::Windows<'_, T>;
    [T, const N: usize] slice::ArrayWindows<'_, T, N>;
    [T, P: Copy + FnMut(&T) -> bool] slice::Split<'_, T, P>;
    [T, P: Copy] slice::ChunkBy<'_, T, P>;
    [T: Copy, const N: usize] array::IntoIter<T, N>;
    [T: Copy] option::IntoIter<T>;
    [T] option::Iter<'_, T>;
    [T: Copy] Once<T>;
    [T: Copy] Repeat<T>;
    [T: Copy] RepeatN<T>;
    [F: Copy] FromFn<F>;
    [F: Copy] RepeatWith<F>;
    [T: Copy, F: Copy] Successors<T, F>;
    [I: Axis] Cycle<I>;
}

/// The field that the cursors which adapt one other all have.
struct Adapter<I> {
    items: I,
}

#[library]
fn clone_adapter<A, I: Iterate + Clone>(original: &A) -> A {
    let mut copy = *original;
    if !I::IS_INDEXED {
        let cursor: &mut Adapter<I> = primitive!(Same, &mut copy);
        cursor.items = cursor.items.clone();
    }
    copy
}

macro_rules! adapters {
    ($([$($generics:tt)*] $iterator:ty;)*) => {mirror! {$(
        [$($generics)*] Clone<Self> for $iterator => body_of(|| clone_adapter::in_kernel::<Self, I>(anything()));
    )*}};
}

adapters! {
    [I: Cloneable] Rev<I>;
    [I: Cloneable] Enumerate<I>;
    [I: Cloneable] Copied<I>;
    [I: Cloneable] Cloned<I>;
    [I: Cloneable] Skip<I>;
    [I: Cloneable] Take<I>;
    [I: Cloneable] StepBy<I>;
    [I: Cloneable] Fuse<I>;
    [I: Cloneable<Item: Copy>] Peekable<I>;
    [I: Cloneable, F: Copy] Map<I, F>;
    [I: Cloneable, F: Copy] Inspect<I, F>;
    [I: Cloneable, F: Copy] Filter<I, F>;
    [I: Cloneable, F: Copy] FilterMap<I, F>;
    [I: Cloneable, F: Copy] SkipWhile<I, F>;
    [I: Cloneable, F: Copy] TakeWhile<I, F>;
    [I: Cloneable, F: Copy] MapWhile<I, F>;
    [I: Cloneable, S: Copy, F: Copy] Scan<I, S, F>;
}

#[library]
impl<A: Cloneable, B: Cloneable> Clone for Zip<A, B> {
    fn clone(&self) -> Self {
        if A::IS_INDEXED && B::IS_INDEXED {
            return *self;
        }
        let cursor: &Zipped<A, B> = primitive!(Same, self);
        primitive!(Same, Zipped { a: cursor.a.clone(), b: cursor.b.clone() })
    }
}

#[library]
impl<A: Cloneable, B: Cloneable> Clone for Chain<A, B> {
    fn clone(&self) -> Self {
        let Chained { a, b }: &Chained<A, B> = primitive!(Same, self);
        primitive!(Same, Chained { a: clone_adapter::<_, A>(a), b: clone_adapter::<_, B>(b) })
    }
}

/// The fields of a `Flattened`. Its `outer` is `I`, mapped and fused.
struct Nest<I, Inner> {
    outer: Adapter<Adapter<I>>,
    front: Option<Inner>,
    back: Option<Inner>,
}

#[library]
fn clone_nest<A, I: Clone, Inner: Clone>(original: &A) -> A {
    let mut copy = *original;
    let cursor: &mut Nest<I, Inner> = primitive!(Same, &mut copy);
    cursor.outer.items.items = cursor.outer.items.items.clone();
    (cursor.front, cursor.back) = (cursor.front.clone(), cursor.back.clone());
    copy
}

mirror! {
    [I: Cloneable, U: IntoIterator<IntoIter: Cloneable>, F: Copy] Clone<Self> for FlatMap<I, U, F> =>
        body_of(|| clone_nest::in_kernel::<Self, I, U::IntoIter>(anything()));
    [I: Cloneable<Item: IntoIterator<IntoIter: Cloneable>>] Clone<Self> for Flatten<I> =>
        body_of(|| clone_nest::in_kernel::<Self, I, <I::Item as IntoIterator>::IntoIter>(anything()));
}
