//! Copies and fills on an adapter. They are kernels, because an adapter's own copies move only whole words, and would
//! run even after a queued launch had failed.

use crate::slice::{Sink, Source};
use crate::{DeviceType, Error, Input, Output, kernel, memory::Region, parallel, poison::Role};
use std::ops::Range;

pub const WORD_BYTES: usize = size_of::<u32>();

/// So that a piece's elements can be counted in 32 bits.
const MAX_PIECE_BYTES: usize = 64 << 20;

#[kernel]
fn copy_elements<W: DeviceType>(from: &[W], to: &mut [W]) {
    for i in parallel(0..to.len()) {
        to[i] = from[i];
    }
}

#[kernel]
fn repeat_elements<W: DeviceType>(pattern: &[W], to: &mut [W]) {
    for i in parallel(0..to.len()) {
        to[i] = pattern[(i as u32 % pattern.len() as u32) as usize];
    }
}

/// Replaces `to`, which the caller has borrowed mutably, with as many bytes of `from`.
pub fn copy(from: &Region, to: &Region) -> Result<(), Error> {
    in_pieces(to, 1, |bytes| {
        let (device, from, mut to) = (&to.device, Untyped(from.part(bytes.clone())), Untyped(to.part(bytes)));
        match from.is_words() && to.is_words() {
            true => copy_elements::launch::<u32>(device, &from, &mut to),
            false => copy_elements::launch::<u8>(device, &from, &mut to),
        }
    })
}

/// Replaces `to`, which the caller has borrowed mutably, with `pattern`: whole words of equal elements of `size` bytes.
pub fn repeat(pattern: &Region, to: &Region, size: usize) -> Result<(), Error> {
    in_pieces(to, size, |bytes| {
        let (device, pattern, mut to) = (&to.device, Untyped(pattern.clone()), Untyped(to.part(bytes)));
        match to.is_words() {
            true => repeat_elements::launch::<u32>(device, &pattern, &mut to),
            false => repeat_elements::launch::<u8>(device, &pattern, &mut to),
        }
    })
}

/// Cuts `region` between its elements of `size` bytes, so that all but a few at each end are in pieces of whole words.
fn in_pieces(region: &Region, size: usize, launch: impl Fn(Range<usize>) -> Result<(), Error>) -> Result<(), Error> {
    let (len, group) = (region.bytes.len(), size * (WORD_BYTES >> (size | WORD_BYTES).trailing_zeros()));
    let head = (0..group).step_by(size).find(|head| (region.bytes.start + head).is_multiple_of(WORD_BYTES));
    let head = head.unwrap_or(0).min(len);
    let tail = len - (len - head) % group;
    // Half a binding leaves room for the bytes before a piece that does not start where a binding can.
    let most = region.device.backend().adapter().map_or(usize::MAX, |adapter| adapter.binding_bytes() / 2);
    let step = (most.min(MAX_PIECE_BYTES) / group).max(1) * group;
    let body = (head..tail).step_by(step).map(|start| start..tail.min(start + step));
    let pieces = std::iter::once(0..head).chain(body).chain(std::iter::once(tail..len));
    // After an error the other pieces are launched too, so that none keeps its old elements unpoisoned.
    pieces.filter(|piece| !piece.is_empty()).map(launch).reduce(Result::and).unwrap_or(Ok(()))
}

/// A region as elements of any type. As an output it is wholly replaced.
struct Untyped(Region);

impl Untyped {
    fn is_words(&self) -> bool {
        (self.0.bytes.start | self.0.bytes.end).is_multiple_of(WORD_BYTES)
    }
}

impl<W> Input<W> for Untyped {
    fn as_input(&self) -> Source<'_, W> {
        Source::new(self.0.argument(self.0.bytes.len() / size_of::<W>(), Role::Read))
    }
}

impl<W> Output<W> for Untyped {
    fn as_output(&mut self) -> Sink<'_, W> {
        Sink::new(self.0.argument(self.0.bytes.len() / size_of::<W>(), Role::Replace))
    }
}
