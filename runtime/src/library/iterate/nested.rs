//! The cursors that are made of several others.

use super::cursor::{Cursor, End, Item, Sequential, pass};
use lanecast_macros::library;

/// Two iterators in step, of which at least one is not indexed.
#[library]
pub struct Zipped<A, B> {
    pub a: A,
    pub b: B,
}

#[library(own)]
impl<A: Cursor, B: Cursor> Cursor for Zipped<A, B> {
    type Access = Sequential;
    const IS_COUNTED: bool = A::IS_COUNTED && B::IS_COUNTED;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if Self::IS_COUNTED && self.remaining() == 0 {
            return;
        }
        if let End::Back = end {
            let len = self.remaining();
            self.a.discard(end, self.a.remaining() - len);
            self.b.discard(end, self.b.remaining() - len);
        }
        let mut left = if Self::IS_COUNTED { self.remaining() } else { 0 };
        for a in pass(&mut self.a, end) {
            let Some(b) = self.b.pull(end) else { break };
            body(primitive!(Same, (a, b)));
            left -= 1;
            if Self::IS_COUNTED && left == 0 {
                break;
            }
        }
    }

    fn remaining(&self) -> usize {
        self.a.remaining().min(self.b.remaining())
    }
}

/// An iterator that is never asked again once it has ended.
#[library]
pub struct Fused<C> {
    items: C,
    has_ended: bool,
}

#[library]
pub fn fused<C>(items: C) -> Fused<C> {
    Fused { items, has_ended: false }
}

#[library(own)]
impl<C: Cursor> Cursor for Fused<C> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if !self.has_ended {
            self.items.drive(end, body);
            self.has_ended = true;
        }
    }
}

#[library]
pub struct Chained<A, B> {
    pub a: Fused<A>,
    pub b: Fused<B>,
}

#[library(own)]
impl<A: Cursor, B: Cursor> Cursor for Chained<A, B> {
    type Access = Sequential;

    /// As in std, only the part that is driven first is fused.
    fn drive(&mut self, end: End, body: fn(Item)) {
        if let End::Front = end {
            self.a.drive(end, body);
            if !self.b.has_ended {
                self.b.items.drive(end, body);
            }
        } else {
            self.b.drive(end, body);
            if !self.a.has_ended {
                self.a.items.drive(end, body);
            }
        }
    }
}

/// The items of `outer`'s items, which are cursors of the kind `Inner`.
#[library]
pub struct Flattened<Outer, Inner> {
    pub outer: Fused<Outer>,
    /// What is left of the inner cursor that was begun at each end.
    pub front: Option<Inner>,
    pub back: Option<Inner>,
}

#[library(own)]
impl<Outer: Cursor, Inner: Cursor> Cursor for Flattened<Outer, Inner> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        let (near, far) = match end {
            End::Front => (&mut self.front, &mut self.back),
            End::Back => (&mut self.back, &mut self.front),
        };
        let finish = |begun: &mut Option<Inner>| {
            if let Some(inner) = begun {
                inner.drive(end, body);
            }
            *begun = None;
        };
        finish(near);
        for inner in pass(&mut self.outer, end) {
            *near = Some(primitive!(Same, inner));
            finish(near);
        }
        finish(far);
    }
}
