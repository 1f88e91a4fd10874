//! What arrays have and slices do not.

use super::iterate::{IntoIterate, rows};
use super::slice::{element, element_mut};
use lanecast_macros::library;

#[library]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut f: F) -> [T; N] {
    let array: &mut [T; N] = primitive!(NewArray, N);
    for index in 0..N {
        *element_mut(array, index) = f(index);
    }
    *array
}

#[library]
pub trait ArrayMethods<T, const N: usize>: Sized {
    fn as_slice(&self) -> &[T];
    fn as_mut_slice(&mut self) -> &mut [T];
    fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N];
    fn each_ref(&self) -> [&T; N];
    fn each_mut(&mut self) -> [&mut T; N];
}

#[library(own)]
impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {
    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        from_fn(|index| f(*element(&self, index)))
    }

    fn each_ref(&self) -> [&T; N] {
        from_fn(|index| element(self, index))
    }

    fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|index| element_mut(self, index))
    }
}

#[library(own)]
impl<T, const N: usize> IntoIterate for [T; N] {
    fn into_iter(self) -> Self::IntoIter {
        rows(self, N, |array, index| *element(array, index))
    }
}
