//! The cursors that are made of several others.

use super::cursor::{Cursor, End, Item, Sequential, pass};
use lanecast_macros::library;

/// Two iterators in step, of which at least one is not indexed.
#[library]
pub struct Zipped<A, B> {
    pub a: A,
    pub b: B,
}

#[library]
impl<A: Cursor, B: Cursor> Zipped<A, B> {
    /// How many items each has at `end` that the other cannot match.
    fn excess(&self, end: End) -> (usize, usize) {
        match end {
            End::Front => (0, 0),
            End::Back => (self.a.remaining() - self.remaining(), self.b.remaining() - self.remaining()),
        }
    }

    fn discard_excess(&mut self, end: End) {
        if let End::Back = end {
            let (a, b) = self.excess(end);
            self.a.discard(end, a);
            self.b.discard(end, b);
        }
    }
}

#[library(own)]
impl<A: Cursor, B: Cursor> Cursor for Zipped<A, B> {
    type Access = Sequential;
    const IS_COUNTED: bool = A::IS_COUNTED && B::IS_COUNTED;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if Self::IS_COUNTED {
            for _ in 0..self.remaining() {
                self.discard_excess(end);
                body(self.pull_present(end, 0));
            }
        } else {
            self.discard_excess(end);
            for a in pass(&mut self.a, end) {
                let Some(b) = self.b.pull(end) else { break };
                body(primitive!(Same, (a, b)));
            }
        }
    }

    fn pull_present(&mut self, end: End, unseen: usize) -> Item {
        let (a, b) = self.excess(end);
        primitive!(Same, (self.a.pull_present(end, unseen + a), self.b.pull_present(end, unseen + b)))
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

    fn remaining(&self) -> usize {
        if self.has_ended { 0 } else { self.items.remaining() }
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
