//! What an iterator is in a kernel.

use super::Rows;
use lanecast_macros::library;

/// Stands for any item. A cursor only passes its items on, so one description of it serves every type.
pub enum Item {}

/// Which end of an iterator its items are taken from. It is always known at compile time.
#[library]
pub enum End {
    Front,
    Back,
}

/// Whether a cursor is indexed, as a type, so that it can decide the forms of adapters.
pub trait Access {
    const IS_INDEXED: bool;
    type Pick<Indexed: Cursor, Sequential: Cursor>: Cursor;
}

pub enum Indexed {}
pub enum Sequential {}

impl Access for Indexed {
    const IS_INDEXED: bool = true;
    type Pick<Indexed: Cursor, Sequential: Cursor> = Indexed;
}

impl Access for Sequential {
    const IS_INDEXED: bool = false;
    type Pick<Indexed: Cursor, Sequential: Cursor> = Sequential;
}

/// `Indexed` if `C` is indexed, and else `Sequential`.
pub type Pick<C, Indexed, Sequential> = <<C as Cursor>::Access as Access>::Pick<Indexed, Sequential>;

/// rustc has checked the plain function, so only a double-ended iterator is asked for its back, and only one with an
/// exact size for what remains. Closures are called just when std's iterators would call them.
#[library]
pub trait Cursor: Sized {
    type Access: Access;
    /// Whether std's `zip` trusts its length, and so takes no item that it will not use.
    const IS_COUNTED: bool = false;

    /// Calls `body` on each item. That may jump out, so each item is gone from the cursor before the call.
    fn drive(&mut self, end: End, body: fn(Item));

    /// [`Self::drive`] from the front, where nothing will see what is left.
    fn consume(mut self, body: fn(Item)) {
        self.drive(End::Front, body);
    }

    fn pull(&mut self, end: End) -> Option<Item> {
        for item in pass(self, end) {
            return Some(item);
        }
        None
    }

    /// Takes an item that is known to be there, after passing over `unseen` others with no effect, as std's `zip` does.
    /// At the front there are none. Only for one that is counted.
    fn pull_present(&mut self, _end: End, _unseen: usize) -> Item {
        unreachable!()
    }

    /// Drops `count` items, and says whether there were as many.
    fn discard(&mut self, end: End, count: usize) -> bool {
        let mut left = count;
        if left != 0 {
            for _ in pass(self, end) {
                left -= 1;
                if left == 0 {
                    break;
                }
            }
        }
        left == 0
    }

    fn nth_from(&mut self, end: End, position: usize) -> Option<Item> {
        if self.discard(end, position) { self.pull(end) } else { None }
    }

    fn remaining(&self) -> usize {
        primitive!(Refuse("a kernel cannot know the length of this iterator; count its items instead"))
    }

    /// Its `size_hint`.
    fn hint(&self) -> (usize, Option<usize>) {
        let len = self.remaining();
        (len, Some(len))
    }

    /// Only for one that is indexed.
    fn into_rows(self) -> Rows {
        unreachable!()
    }
}

/// What the library's `for` loops take, to drive a cursor.
#[library]
pub struct Pass<'a, C> {
    cursor: &'a mut C,
    end: End,
}

#[library]
pub fn pass<C>(cursor: &mut C, end: End) -> Pass<'_, C> {
    Pass { cursor, end }
}

/// It gives the shadow of such a loop its types.
impl<C> IntoIterator for Pass<'_, C> {
    type Item = Item;
    type IntoIter = std::iter::Empty<Item>;

    fn into_iter(self) -> Self::IntoIter {
        unreachable!("a shadow never runs")
    }
}

#[library]
impl<'a, C: Cursor> ForEach for Pass<'a, C> {
    fn for_each(self, body: fn(Item)) {
        self.cursor.drive(self.end, body);
    }
}

#[library(own)]
impl<C: Cursor> Cursor for &mut C {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        (**self).drive(end, body);
    }

    fn consume(self, body: fn(Item)) {
        (*self).drive(End::Front, body);
    }

    fn discard(&mut self, end: End, count: usize) -> bool {
        (**self).discard(end, count)
    }

    fn remaining(&self) -> usize {
        (**self).remaining()
    }

    fn hint(&self) -> (usize, Option<usize>) {
        (**self).hint()
    }
}
