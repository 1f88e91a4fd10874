//! `Option`.

use lanecast_macros::library;

#[library(std)]
enum Option<T> {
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

    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        if let Some(value) = self { Some(f(value)) } else { None }
    }
}
