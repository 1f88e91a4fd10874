//! `TryFrom` and `TryInto`, between integers and from slices to arrays. Std's errors hold nothing, so `()` stands for them.

use super::array::from_fn;
use super::grouping::{subarray, subarray_mut};
use super::slice::element;
use crate::__private::Integer;
use lanecast_macros::library;

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot try to convert a `{Self}` to a `{T}`",
    label = "not from an integer to another, or from a slice to an array"
)]
pub trait Attempt<T>: Sized {
    fn attempt(self) -> Option<T>;
}

#[library(own)]
impl<S: Integer, T: Integer> Attempt<T> for S {
    fn attempt(self) -> Option<T> {
        let converted: T = cast!(self);
        let restored: S = cast!(converted);
        ((restored == self) & ((converted < T::ZERO) == (self < S::ZERO))).then_some(converted)
    }
}

#[library(own)]
impl<T, const N: usize> Attempt<[T; N]> for &[T] {
    fn attempt(self) -> Option<[T; N]> {
        (self.len() == N).then(|| from_fn(|index| *element(self, index)))
    }
}

#[library(own)]
impl<'a, T, const N: usize> Attempt<&'a [T; N]> for &'a [T] {
    fn attempt(self) -> Option<&'a [T; N]> {
        (self.len() == N).then(|| subarray(self, 0))
    }
}

#[library(own)]
impl<'a, T, const N: usize> Attempt<&'a mut [T; N]> for &'a mut [T] {
    fn attempt(self) -> Option<&'a mut [T; N]> {
        (self.len() == N).then(|| subarray_mut(self, 0))
    }
}

impl<T> TryConversions for T {}

/// The siblings of the two traits' methods, on every type.
#[library]
pub trait TryConversions: Sized {
    fn try_from<S: Attempt<Self>>(value: S) -> Result<Self, Self::Error>
    where
        Self: TryFrom<S>,
    {
        primitive!(Same, value.attempt().ok_or(()))
    }

    fn try_into<T>(self) -> Result<T, Self::Error>
    where
        Self: TryInto<T> + Attempt<T>,
    {
        primitive!(Same, self.attempt().ok_or(()))
    }
}
