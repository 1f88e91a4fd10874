//! The cursors that adapt one other, item by item, and those that make their items by calling something.

use super::cursor::{Cursor, End, Item, Sequential, pass};
use super::{Rows, rows};
use lanecast_macros::library;

#[library]
pub struct Reversed<C> {
    pub items: C,
}

#[library]
fn opposite(end: End) -> End {
    if let End::Front = end { End::Back } else { End::Front }
}

#[library(own)]
impl<C: Cursor> Cursor for Reversed<C> {
    type Access = C::Access;

    fn drive(&mut self, end: End, body: fn(Item)) {
        self.items.drive(opposite(end), body);
    }

    fn discard(&mut self, end: End, count: usize) -> bool {
        self.items.discard(opposite(end), count)
    }

    fn remaining(&self) -> usize {
        self.items.remaining()
    }

    fn into_rows(self) -> Rows {
        let items = self.items.into_rows();
        rows(items, items.remaining(), |items, position| items.with_index(items.indices.end - 1 - position))
    }
}

#[library]
pub struct Mapped<C, F = fn(Item) -> Item> {
    pub items: C,
    pub f: F,
}

#[library(own)]
impl<C: Cursor> Cursor for Mapped<C> {
    type Access = Sequential;
    const IS_COUNTED: bool = C::IS_COUNTED;

    fn drive(&mut self, end: End, body: fn(Item)) {
        for item in pass(&mut self.items, end) {
            body((self.f)(item));
        }
    }

    fn pull_present(&mut self, end: End, unseen: usize) -> Item {
        (self.f)(self.items.pull_present(end, unseen))
    }

    fn remaining(&self) -> usize {
        self.items.remaining()
    }
}

#[library]
pub struct Filtered<C, F = fn(Item) -> Option<Item>> {
    pub items: C,
    pub f: F,
}

#[library(own)]
impl<C: Cursor> Cursor for Filtered<C> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        for item in pass(&mut self.items, end) {
            if let Some(kept) = (self.f)(item) {
                body(kept);
            }
        }
    }
}

/// It ends where `f` gives `None`. Unless `IS_FINAL`, asking it again goes on from there.
#[library]
pub struct Until<C, const IS_FINAL: bool, F = fn(Item) -> Option<Item>> {
    pub items: C,
    pub f: F,
    pub has_ended: bool,
}

#[library(own)]
impl<C: Cursor, const IS_FINAL: bool> Cursor for Until<C, IS_FINAL> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if !self.has_ended {
            for item in pass(&mut self.items, end) {
                let Some(kept) = (self.f)(item) else {
                    self.has_ended = IS_FINAL;
                    break;
                };
                body(kept);
            }
        }
    }
}

#[library]
pub struct Enumerated<C> {
    pub items: C,
    /// How many have been taken from the front.
    pub count: usize,
}

#[library]
impl<C: Cursor> Enumerated<C> {
    /// Pairs an item that has just been taken with its position.
    fn numbered(&mut self, end: End, item: Item) -> Item {
        let mut position = self.count;
        match end {
            End::Front => self.count += 1,
            End::Back => position += self.items.remaining(),
        }
        primitive!(Same, (position, item))
    }
}

#[library(own)]
impl<C: Cursor> Cursor for Enumerated<C> {
    type Access = Sequential;
    const IS_COUNTED: bool = C::IS_COUNTED;

    fn drive(&mut self, end: End, body: fn(Item)) {
        for item in pass(&mut self.items, end) {
            body(self.numbered(end, item));
        }
    }

    fn pull_present(&mut self, end: End, unseen: usize) -> Item {
        let item = self.items.pull_present(end, unseen);
        self.numbered(end, item)
    }

    fn remaining(&self) -> usize {
        self.items.remaining()
    }
}

/// Drives `items` for at most `left` items, and counts them off.
#[library]
fn drive_some<C: Cursor>(items: &mut C, end: End, left: &mut usize, body: fn(Item)) {
    if *left != 0 {
        for item in pass(items, end) {
            *left -= 1;
            body(item);
            if *left == 0 {
                break;
            }
        }
    }
}

#[library]
pub struct Skipped<C> {
    pub items: C,
    /// How many are still to be dropped from the front.
    pub count: usize,
}

#[library(own)]
impl<C: Cursor> Cursor for Skipped<C> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if let End::Back = end {
            drive_some(&mut self.items, end, &mut self.remaining(), body);
        } else {
            let count = self.count;
            self.count = 0;
            if self.items.discard(end, count) {
                self.items.drive(end, body);
            }
        }
    }

    fn remaining(&self) -> usize {
        self.items.remaining().saturating_sub(self.count)
    }
}

#[library]
pub struct Taken<C> {
    pub items: C,
    pub left: usize,
}

#[library(own)]
impl<C: Cursor> Cursor for Taken<C> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if let End::Back = end
            && self.left != 0
        {
            self.items.discard(end, self.items.remaining().saturating_sub(self.left));
        }
        drive_some(&mut self.items, end, &mut self.left, body);
    }

    fn remaining(&self) -> usize {
        self.items.remaining().min(self.left)
    }
}

#[library]
pub struct Stepped<C> {
    pub items: C,
    pub step: usize,
    /// How many lie before the next that is kept.
    pub gap: usize,
}

#[library(own)]
impl<C: Cursor> Cursor for Stepped<C> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        loop {
            let mut gap = self.gap;
            match end {
                End::Front => self.gap = self.step - 1,
                End::Back => gap = after_last_step(self.items.remaining(), self.gap, self.step),
            }
            let Some(item) = self.items.nth_from(end, gap) else { break };
            body(item);
        }
    }

    fn remaining(&self) -> usize {
        self.items.remaining().saturating_sub(self.gap).div_ceil(self.step)
    }
}

/// How many of `len` items lie after the last that is kept.
#[library]
fn after_last_step(len: usize, gap: usize, step: usize) -> usize {
    if len > gap { (len - gap - 1) % step } else { len }
}

#[library]
pub struct Peeked<C> {
    pub items: C,
    /// What the front gave when it was last looked at.
    pub peeked: Option<Option<Item>>,
}

#[library(own)]
impl<C: Cursor> Cursor for Peeked<C> {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if let End::Back = end
            && self.peeked.is_none_or(|peeked| peeked.is_some())
        {
            self.items.drive(end, body);
        }
        match self.peeked.take() {
            Some(None) => return,
            Some(Some(item)) => body(item),
            None => {}
        }
        if let End::Front = end {
            self.items.drive(end, body);
        }
    }

    fn remaining(&self) -> usize {
        match self.peeked {
            Some(None) => 0,
            peeked => self.items.remaining() + peeked.is_some() as usize,
        }
    }
}

#[library]
pub struct Generated<F = fn() -> Option<Item>> {
    pub next: F,
}

#[library(own)]
impl Cursor for Generated {
    type Access = Sequential;

    fn drive(&mut self, end: End, body: fn(Item)) {
        if let End::Back = end {
            primitive!(Refuse("a kernel can take this iterator's items only from the front"))
        }
        while let Some(item) = (self.next)() {
            body(item);
        }
    }
}
