//! `From`, `Into` and `Default`.

use crate::__private::{Call, DefaultOf, Mirrored, Scalar, operator};
use lanecast_macros::library;

/// The siblings of the three traits' methods, on every type.
pub trait Conversions: Sized {
    #[doc(hidden)]
    fn from_in_kernel<S>(_: S) -> Call<Self, Mirrored<Self, operator::From, S>>
    where
        Self: From<S>,
    {
        Call::SIBLING
    }

    #[doc(hidden)]
    fn into_in_kernel<T>(self) -> Call<T, Mirrored<Self, operator::Into, T>>
    where
        Self: Into<T>,
    {
        Call::SIBLING
    }

    #[doc(hidden)]
    fn default_in_kernel() -> Call<Self, DefaultOf<Self>> {
        Call::SIBLING
    }
}

impl<T> Conversions for T {}

#[library]
impl<T: Scalar, S: Scalar> From<S> for T {
    fn from(value: S) -> T {
        cast!(value)
    }
}
