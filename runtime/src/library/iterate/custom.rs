//! The cursor of a type with a `#[device] impl Iterator`.
//!
//! `Mirror<Iterator>` is its `next`. Its other methods are optional, and each is `Mirror<Iterator, M>` for a [`Method`].

use super::cursor::{Cursor, End, Item, Sequential};
use crate::__private::{Body, Call, Callee, Mirror, Mirrored, anything, body_of, operator};
use lanecast_compiler::front::Describe;
use lanecast_macros::library;

/// A method that an iterator need not have.
pub trait Method {
    /// What is called if it does not.
    fn fallback() -> Callee;
}

/// `#[device]` implements this for each method, beside the `impl Iterator`.
pub trait MayDefine<M> {
    const CALLEE: Option<Describe>;
}

/// The body of `I`'s method `M`.
pub struct Optional<I, M>(I, M);

impl<I: MayDefine<M>, M: Method> Body for Optional<I, M> {
    fn callee() -> Callee {
        I::CALLEE.unwrap_or(M::fallback)()
    }
}

/// It is just the fields of an `I`.
pub struct Custom<I>(I);

impl<I: Mirror<operator::Iterator>> Custom<I> {
    fn own_next_in_kernel(&mut self) -> Call<Option<Item>, Mirrored<I, operator::Iterator, I>> {
        Call::SIBLING
    }
}

macro_rules! methods {
    ($($method:ident: fn $sibling:ident($($receiver:tt)*) -> $result:ty, else $fallback:ident;)*) => {$(
        pub struct $method;

        impl Method for $method {
            fn fallback() -> Callee {
                body_of(|| $fallback::in_kernel(anything()))
            }
        }

        impl<I: MayDefine<$method>> Custom<I> {
            fn $sibling($($receiver)*) -> Call<$result, Optional<I, $method>> {
                Call::SIBLING
            }
        }
    )*};
}

methods! {
    NextBack: fn own_next_back_in_kernel(&mut self) -> Option<Item>, else no_back;
    Len: fn own_len_in_kernel(&self) -> usize, else no_len;
    SizeHint: fn own_size_hint_in_kernel(&self) -> (usize, Option<usize>), else no_hint;
}

#[library]
fn no_back(_: &mut ()) -> Option<Item> {
    primitive!(Refuse(
        "a kernel can take this iterator's items only from the front; mark its `impl DoubleEndedIterator` with \
         `#[device]`, and give that the bounds of its `impl Iterator`"
    ))
}

#[library]
fn no_len(_: &()) -> usize {
    primitive!(Refuse(
        "a kernel cannot know the length of this iterator; mark its `impl ExactSizeIterator` with `#[device]`, and \
         give that the bounds of its `impl Iterator`"
    ))
}

#[library]
fn no_hint(_: &()) -> (usize, Option<usize>) {
    (0, None)
}

/// The `len` that an empty `impl ExactSizeIterator` inherits.
pub fn inherited_len<I: MayDefine<SizeHint>>() -> Callee {
    body_of(|| hinted_len::in_kernel::<I>(anything()))
}

#[library]
fn hinted_len<I: MayDefine<SizeHint>>(items: &Custom<I>) -> usize {
    let (least, most) = items.own_size_hint();
    assert!(most == Some(least), "the `size_hint` of an `ExactSizeIterator` is not exact");
    least
}

#[library(own)]
impl<I: Mirror<operator::Iterator> + MayDefine<NextBack> + MayDefine<Len> + MayDefine<SizeHint>> Cursor for Custom<I> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        while let Some(item) = self.pull(end) {
            body(item);
        }
    }

    fn pull(&mut self, end: End) -> Option<Item> {
        match end {
            End::Front => self.own_next(),
            End::Back => self.own_next_back(),
        }
    }

    fn remaining(&self) -> usize {
        self.own_len()
    }

    fn hint(&self) -> (usize, Option<usize>) {
        self.own_size_hint()
    }
}
