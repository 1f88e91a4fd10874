//! `Option`, and the methods of `bool` that give one.

use super::iterate::{IntoIterate, rows};
use lanecast_macros::library;
use std::option::Iter;

#[library(std)]
#[derive(Clone, Default, PartialEq, PartialOrd, Ord)]
enum Option<T> {
    #[default]
    None,
    Some(T),
}

#[library]
impl<T> OptionMethods<T> for Option<T> {
    fn is_some(&self) -> bool {
        !self.is_none()
    }

    fn is_none(&self) -> bool {
        match self {
            None => true,
            Some(_) => false,
        }
    }

    fn is_some_and(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, holds)
    }

    fn is_none_or(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, holds)
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }

    /// A kernel has no strings, so the macros turn the message into a closure that panics with it.
    fn expect(self, fail: impl FnOnce() -> T) -> T {
        self.unwrap_or_else(fail)
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or(T::default())
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        if let Some(value) = self { Some(f(value)) } else { None }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self { f(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self { f(value) } else { default() }
    }

    fn inspect<F: FnOnce(&T)>(self, f: F) -> Option<T> {
        self.as_ref().map(f);
        self
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.ok_or_else(|| error)
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        self.and_then(|_| other)
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        self.map_or(None, f)
    }

    fn filter<P: FnOnce(&T) -> bool>(self, keeps: P) -> Option<T> {
        self.and_then(|value| keeps(&value).then_some(value))
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if self.is_some() { self } else { other() }
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() & other.is_some() { None } else { self.or(other) }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        self.and_then(|a| other.map(|b| (a, b)))
    }

    fn iter(&self) -> Iter<'_, T> {
        primitive!(Same, self.as_ref().into_iter())
    }

    fn take(&mut self) -> Option<T> {
        let old = *self;
        *self = None;
        old
    }

    fn replace(&mut self, value: T) -> Option<T> {
        let old = *self;
        *self = Some(value);
        old
    }

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, value: F) -> &mut T {
        if self.is_none() {
            *self = Some(value());
        }
        self.as_mut().unwrap()
    }
}

#[library]
impl<T: Copy> OptionOfReference<T> for Option<&T> {
    fn copied(self) -> Option<T> {
        self.map(|value| *value)
    }

    fn cloned(self) -> Option<T> {
        self.copied()
    }
}

#[library]
impl<T> OptionOfOption<T> for Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self.unwrap_or(None)
    }
}

#[library(own)]
impl<T> IntoIterate for Option<T> {
    fn into_iter(self) -> Self::IntoIter {
        rows(self, self.is_some() as usize, |option, _| option.unwrap())
    }
}

#[library(scalar)]
impl bool {
    pub fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        if self { Some(f()) } else { None }
    }

    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}
