//! What a shadow calls to tie types to witnesses. A shadow never runs, so only these signatures matter.

use super::{Call, LeadsToScalar, Scalar, Witness};

/// Defines functions that exist only to be type-checked.
macro_rules! signatures {
    ($($(#[$doc:meta])* $visibility:vis fn $name:ident[$($generics:tt)*]($($parameters:tt)*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[allow(clippy::mut_from_ref)]
        $visibility fn $name<$($generics)*>($($parameters)*) -> $result {
            unreachable!("a shadow never runs")
        }
    )*};
}

pub(super) use signatures;

signatures! {
    pub fn anything[T]() -> T;
    pub fn instance[T](_: Witness<T>) -> T;
    pub fn tie[T](_: Witness<T>, _: T) -> T;
    /// Under a `*`, it gives back the place that it was given.
    pub fn place['a, T: ?Sized](_: Witness<T>, _: &T) -> &'a mut T;
    pub fn constant[T, F: Fn() -> T](_: Witness<F>, _: F) -> T;
    pub fn repeat[T, const N: usize](_: T) -> [T; N];
    pub fn alike[T, const N: usize](_: [T; N]) -> T;
    /// Gives the function `F` and its sibling `S` the same generic arguments.
    pub fn paired[A, B, F: Signature<A>, S: Signature<A, Output: Returns<F::Output, B>>](_: Witness<(F, S, B)>, _: F, _: S) -> <S::Output as Returns<F::Output, B>>::Callee<F, A>;
    /// The sibling of a scalar's method has another type for `self`, and no generic arguments to share.
    pub fn scalar_function[A, R, B, M, F, S: Signature<A, Output = Call<R, B, false, M>>](_: Witness<(F, S, B)>, _: F, _: S) -> F;
}

/// Type-checks a shadow against its function's result.
pub fn shadow<R>(_: Witness<R>, _: impl FnOnce() -> R) {}

pub fn witness_of<T: ?Sized>(_: &T) -> Witness<T> {
    Witness
}

/// A function of the tuple of arguments `A`.
pub trait Signature<A> {
    type Output;
    /// A function of the same arguments, with another result.
    type Giving<Other>;
}

macro_rules! signature_of_each_arity {
    ($($first:ident $($rest:ident)*)?) => {
        impl<F: FnOnce($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Signature<($($first, $($rest),*)?)> for F {
            type Output = R;
            type Giving<Other> = fn($($first, $($rest),*)?) -> Other;
        }
        $(signature_of_each_arity!($($rest)*);)?
    };
}

signature_of_each_arity!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16 A17 A18 A19 A20);

/// A sibling's result, when the plain function's is `R`.
pub trait Returns<R, B> {
    /// What a shadow calls in place of the plain function `F`.
    type Callee<F: Signature<A>, A>;
}

impl<R, B, M> Returns<R, B> for Call<R, B, false, M> {
    type Callee<F: Signature<A>, A> = F;
}

/// Only the sibling's `impl Trait` has the bounds that lead a kernel to its methods.
impl<R, B, M, Plain> Returns<Plain, B> for Call<R, B, true, M> {
    type Callee<F: Signature<A>, A> = F::Giving<R>;
}

/// Holds the siblings of std's methods on the scalar `T`. Being inherent, they win over a trait's, as std's do.
pub struct ScalarMethods<T>(pub T);

/// Sends a receiver to [`ScalarMethods`] if it is a scalar or refers to one, and otherwise gives it back.
///
/// There are three `route`s, and Rust picks the first that applies: inherent, then by value, then by reference.
pub struct Router<T: ?Sized>(pub Witness<T>);

impl<T: Scalar> Router<T> {
    signatures! { pub fn route['a](self) -> &'a mut ScalarMethods<T>; }
}

pub trait RouteReference<T>: Sized {
    signatures! { fn route['a](self) -> &'a mut ScalarMethods<T>; }
}
impl<T: LeadsToScalar> RouteReference<T::Scalar> for Router<&T> {}
impl<T: LeadsToScalar> RouteReference<T::Scalar> for Router<&mut T> {}

pub trait RouteOther<T: ?Sized> {
    signatures! { fn route['a](&self) -> &'a mut T; }
}
impl<T: ?Sized> RouteOther<T> for Router<T> {}

/// A reference to an integer is `Ord` itself, so Rust finds `min` and its kin before it follows the reference.
pub struct Unrouted<T>(Witness<T>);

impl<T> Unrouted<T> {
    signatures! { pub fn route['a](self) -> &'a mut T; }
}

impl<'r, T: Ord + ?Sized> Router<&'r T> {
    signatures! { pub fn unless_ord[](self) -> Unrouted<&'r T>; }
}

pub trait RouteUnordered: Sized {
    signatures! { fn unless_ord[](self) -> Self; }
}
impl<T: ?Sized> RouteUnordered for Router<T> {}
