//! `Result`.

use lanecast_macros::library;

#[library(std)]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[library]
impl<T, E> ResultMethods<T, E> for Result<T, E> {
    fn is_ok(&self) -> bool {
        self.as_ref().ok().is_some()
    }

    fn is_err(&self) -> bool {
        !self.is_ok()
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, holds: F) -> bool {
        self.ok().is_some_and(holds)
    }

    fn is_err_and<F: FnOnce(E) -> bool>(self, holds: F) -> bool {
        self.err().is_some_and(holds)
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    /// A kernel's message cannot show the error, as std's does.
    fn unwrap(self) -> T {
        self.unwrap_or_else(|_| panic!("called `Result::unwrap()` on an `Err` value"))
    }

    fn unwrap_err(self) -> E {
        self.err().unwrap_or_else(|| panic!("called `Result::unwrap_err()` on an `Ok` value"))
    }

    fn expect(self, fail: impl FnOnce() -> T) -> T {
        self.unwrap_or_else(|_| fail())
    }

    fn unwrap_or(self, default: T) -> T {
        self.unwrap_or_else(|_| default)
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or(T::default())
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        self.and_then(|value| Ok(f(value)))
    }

    fn map_err<G, F: FnOnce(E) -> G>(self, f: F) -> Result<T, G> {
        self.or_else(|error| Err(f(error)))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.map_or_else(|_| default, f)
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        self.map_or_else(|error| Err(error), f)
    }

    fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        self.or_else(|_| other)
    }

    fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, f: F) -> Result<T, G> {
        self.map_or_else(f, |value| Ok(value))
    }
}
