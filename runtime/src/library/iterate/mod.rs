//! Iterators. In a kernel each of std's is a [`Cursor`], and many share one kind.
//!
//! A cursor drives the loop that consumes it, by calling the loop's body, so adapters leave no `Option` behind.
//! Whatever can find any of its items from a position, with no side effect, is *indexed*, and an adapter of such
//! iterators is [`Rows`] again: one counter, however many slices are zipped. Those are also what `parallel` takes.

mod accumulate;
mod adapt;
mod by_position;
mod clone;
mod consume;
mod cursor;
pub mod custom;
mod nested;
mod range;
mod sequential;

pub use accumulate::{Accumulate, ProductInKernel, SumInKernel};
pub use adapt::{Adapters, Lookahead};
pub use by_position::{Rows, rows};
pub use consume::Consumers;
pub use cursor::{Cursor, Indexed, Item};
pub use range::{Bounds, ExclusiveBounds, InclusiveBounds};
pub use sequential::Generated;

use cursor::Pick;
use lanecast_macros::library;
use nested::{Chained, Flattened, Fused, Zipped};
use range::Inclusive;
use sequential::*;
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::{array, iter::*, option, slice};

use crate::__private::Integer;

/// An iterator that kernels have.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    label = "not an iterator that kernels have, and no `#[device] impl Iterator` defines it"
)]
pub trait Iterate: Iterator + Sized {
    /// What a value of this type is, in a kernel.
    type Form: Cursor;
    const IS_INDEXED: bool = <<Self::Form as Cursor>::Access as cursor::Access>::IS_INDEXED;

    /// Somewhere for `#[device]` to put checks that name `Self`.
    fn has_no_hidden_methods() {}
}

macro_rules! forms {
    ($([$($generics:tt)*] $iterator:ty => $form:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Iterate for $iterator where Self: Iterator {
            type Form = $form;
        }
    )*};
}

/// The form of an adapter of `I`, which is `Sequential` unless `I` is indexed.
type RowsOr<I, Sequential> = Pick<<I as Iterate>::Form, Rows, Sequential>;
/// The form of what `I` iterates with.
type FormOf<I> = <<I as IntoIterator>::IntoIter as Iterate>::Form;

forms! {
    [T: Integer] Range<T> => Range<T>;
    [T: Integer] RangeFrom<T> => RangeFrom<T>;
    [T: Integer] RangeInclusive<T> => Inclusive<T>;

    [T] slice::Iter<'_, T> => Rows;
    [T] slice::IterMut<'_, T> => Rows;
    [T] slice::Chunks<'_, T> => Rows;
    [T] slice::ChunksMut<'_, T> => Rows;
    [T] slice::ChunksExact<'_, T> => Rows;
    [T] slice::ChunksExactMut<'_, T> => Rows;
    [T] slice::RChunks<'_, T> => Rows;
    [T] slice::Windows<'_, T> => Rows;
    [T, const N: usize] slice::ArrayWindows<'_, T, N> => Rows;
    [T, const N: usize] array::IntoIter<T, N> => Rows;
    [T] option::IntoIter<T> => Rows;
    [T] option::Iter<'_, T> => Rows;
    [T] Once<T> => Rows;
    [T] RepeatN<T> => Rows;

    [F] FromFn<F> => Generated;
    [F] RepeatWith<F> => Generated;
    [T] Repeat<T> => Generated;
    [T, F] Successors<T, F> => Generated;
    [I] Cycle<I> => Generated;
    [T, P: FnMut(&T) -> bool] slice::Split<'_, T, P> => Generated;
    [T, P] slice::ChunkBy<'_, T, P> => Generated;

    ['a, I: Iterate] &'a mut I => &'a mut I::Form;
    [I: Iterate] Rev<I> => Reversed<I::Form>;
    [I: Iterate] Enumerate<I> => RowsOr<I, Enumerated<I::Form>>;
    [I: Iterate] Copied<I> => RowsOr<I, Mapped<I::Form>>;
    [I: Iterate] Cloned<I> => RowsOr<I, Mapped<I::Form>>;
    [I: Iterate] Skip<I> => RowsOr<I, Skipped<I::Form>>;
    [I: Iterate] Take<I> => RowsOr<I, Taken<I::Form>>;
    [I: Iterate] StepBy<I> => RowsOr<I, Stepped<I::Form>>;
    [I: Iterate] Fuse<I> => Fused<I::Form>;
    [I: Iterate] Peekable<I> => Peeked<I::Form>;
    [I: Iterate, F] Map<I, F> => Mapped<I::Form>;
    [I: Iterate, F] Inspect<I, F> => Mapped<I::Form>;
    [I: Iterate, F] Filter<I, F> => Filtered<I::Form>;
    [I: Iterate, F] FilterMap<I, F> => Filtered<I::Form>;
    [I: Iterate, F] SkipWhile<I, F> => Filtered<I::Form>;
    [I: Iterate, F] TakeWhile<I, F> => Until<I::Form, true>;
    [I: Iterate, F] MapWhile<I, F> => Until<I::Form, false>;
    [I: Iterate, S, F] Scan<I, S, F> => Until<I::Form, false>;

    [A: Iterate, B: Iterate] Chain<A, B> => Chained<A::Form, B::Form>;
    [A: Iterate, B: Iterate] Zip<A, B> => Pick<A::Form, RowsOr<B, Zipped<A::Form, B::Form>>, Zipped<A::Form, B::Form>>;
    [I: Iterate<Item: IntoIterate>] Flatten<I> => Flattened<Mapped<I::Form>, FormOf<I::Item>>;
    [I: Iterate, U: IntoIterate, F] FlatMap<I, U, F> => Flattened<Mapped<I::Form>, FormOf<U>>;
}

/// What `for` takes in a kernel, apart from `parallel`.
#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    label = "not an iterator that kernels have, and no `#[device] impl Iterator` defines it"
)]
pub trait IntoIterate: IntoIterator<IntoIter: Iterate> + Sized {
    fn into_iter(self) -> Self::IntoIter;
}

#[library(own)]
impl<I: Iterate> IntoIterate for I {
    fn into_iter(self) -> I {
        self
    }
}

#[library]
impl<I: IntoIterate> ForEach for I {
    fn for_each(self, body: fn(Item)) {
        let cursor: FormOf<I> = primitive!(Same, self.into_iter());
        cursor.consume(body);
    }
}

/// The items of an indexed iterator.
#[library]
pub fn indexed<I: Iterate>(items: I) -> Rows {
    let cursor: I::Form = primitive!(Same, items);
    cursor.into_rows()
}

#[library]
fn cursor_of<I: Iterate>(items: &mut I) -> &mut I::Form {
    primitive!(Same, items)
}
