//! `From`, `Into`, `Default` and `Clone`, and the conversions that `?` makes.

use crate::__private::{Call, Mirrored, Scalar, anything, body_of, mirror, operator, probe::OfLibraryTrait};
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
    fn into_in_kernel<T>(self) -> Call<T, Mirrored<Self, operator::Into, T>, false, OfLibraryTrait<Self>>
    where
        Self: Into<T>,
    {
        Call::SIBLING
    }

    #[doc(hidden)]
    fn default_in_kernel() -> Call<Self, Mirrored<Self, operator::Default, Self>> {
        Call::SIBLING
    }
}

impl<T> Conversions for T {}

pub trait Cloning: Clone {
    #[doc(hidden)]
    fn clone_in_kernel(&self) -> Call<Self, Mirrored<Self, operator::Clone, Self>, false, OfLibraryTrait<&Self>> {
        Call::SIBLING
    }
}

impl<T: Clone> Cloning for T {}

#[library]
impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

#[library]
fn widen<S, T: Scalar>(value: S) -> T {
    cast!(value)
}

macro_rules! widenings {
    ($($from:ident => $($to:ident)*;)*) => {
        mirror!($($([] From<$from> for $to => body_of(|| widen::in_kernel::<$from, $to>(anything()));)*)*);
    };
}

widenings! {
    bool => u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64;
    u8 => u16 u32 u64 usize i16 i32 i64 isize f32 f64;
    u16 => u32 u64 usize i32 i64 f32 f64;
    u32 => u64 i64 f64;
    i8 => i16 i32 i64 isize f32 f64;
    i16 => i32 i64 isize f32 f64;
    i32 => i64 f64;
    f32 => f64;
}

#[library]
impl<T, U> Try<Option<U>> for Option<T> {
    fn from_failure(_: Option<U>) -> Option<T> {
        None
    }
}

#[library]
impl<T, U, E, F: From<E>> Try<Result<U, E>> for Result<T, F> {
    fn from_failure(failure: Result<U, E>) -> Result<T, F> {
        let Err(error) = failure else { unreachable!() };
        Err(F::from(error))
    }
}
