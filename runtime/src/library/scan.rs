//! Finding things in a slice by going along it, and cutting it where they are.

use super::iterate::Generated;
use super::slice::part;
use lanecast_macros::library;
use std::slice::{ChunkBy, Split};

/// A slice or an array of `T`.
pub trait Row<T> {}

impl<T> Row<T> for [T] {}
impl<T, const N: usize> Row<T> for [T; N] {}

#[library]
impl<T> Scanning<T> for [T] {
    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|element| *element == *wanted)
    }

    fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        start.len() <= self.len() && self.iter().zip(start).all(|(a, b)| *a == *b)
    }

    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        end.len() <= self.len() && self[self.len() - end.len()..].starts_with(end)
    }

    fn strip_prefix<P: Row<T> + ?Sized>(&self, prefix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let prefix: &[T] = primitive!(Same, prefix);
        self.starts_with(prefix).then(|| part(self, prefix.len(), self.len() - prefix.len()))
    }

    fn strip_suffix<P: Row<T> + ?Sized>(&self, suffix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let suffix: &[T] = primitive!(Same, suffix);
        self.ends_with(suffix).then(|| part(self, 0, self.len() - suffix.len()))
    }

    fn split<P: FnMut(&T) -> bool>(&self, mut separates: P) -> Split<'_, T, P> {
        let mut left = Some(self);
        let next = move || {
            let rest = left.take()?;
            let Some(len) = rest.iter().position(|element| separates(element)) else { return Some(rest) };
            left = Some(part(rest, len + 1, rest.len() - len - 1));
            Some(part(rest, 0, len))
        };
        primitive!(Same, Generated { next })
    }

    fn chunk_by<P: FnMut(&T, &T) -> bool>(&self, mut belong_together: P) -> ChunkBy<'_, T, P> {
        let mut left = self;
        let next = move || {
            (!left.is_empty()).then(|| {
                let last = left.array_windows().position(|[a, b]| !belong_together(a, b));
                let (chunk, rest) = left.split_at(last.map_or(left.len(), |last| last + 1));
                left = rest;
                chunk
            })
        };
        primitive!(Same, Generated { next })
    }
}

#[library]
impl AsciiText for [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }

    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    fn trim_ascii_start(&self) -> &[u8] {
        let blanks = self.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        part(self, blanks, self.len() - blanks)
    }

    fn trim_ascii_end(&self) -> &[u8] {
        let blanks = self.iter().rev().take_while(|byte| byte.is_ascii_whitespace()).count();
        part(self, 0, self.len() - blanks)
    }

    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}
