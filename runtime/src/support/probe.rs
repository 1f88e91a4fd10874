//! Tells at a method call whether Rust would find an unmarked method before the one whose sibling the shadow found.
//!
//! A probe is a method of the call's name that every type has. Called on one step's type, it is found only if nothing
//! else is there. Like a shadow, a probe never runs.

use super::{Call, Witness, shadow::signatures};

/// A method whose `self` has the type `S`. An inherent method of `Hideable` would come before it.
pub struct Method<S: ?Sized, Hideable: ?Sized>(Witness<S>, Witness<Hideable>);
pub type OfTrait<S> = Method<S, OnlyUsers<S>>;
pub type OfLibraryTrait<S> = Method<S, S>;
pub type Inherent<S> = Method<S, ()>;

/// A call of the method `M` on a receiver of the type `R`.
pub struct Lookup<R: ?Sized, M>(Witness<R>, Witness<M>);

/// What a probe gives.
pub struct Clear;

impl<R, B, const IS_OPAQUE: bool, M> Call<R, B, IS_OPAQUE, M> {
    /// Ties `M` to the lookup, before the probes that need it are type-checked.
    pub fn probed<T: ?Sized>(self, _: Witness<Lookup<T, M>>, _: impl AllClear) -> Self {
        self
    }
}

signatures! {
    /// Under a `*`, it gives back the place that it was given.
    pub fn receiver['a, R: ?Sized, M](_: Witness<Lookup<R, M>>, _: &R) -> &'a mut R;
    /// A value of each earlier step's type, padded with `Nothing`, whose own probes are inherent. Last is the step found.
    pub fn steps['a, const NAME: u64, const OF_VEC: bool, R: StepsBefore<'a, S, OF_VEC> + ?Sized, S: ?Sized, H: ?Sized, Nothing](
        _: Witness<Lookup<R, Method<S, H>>>, _: Nothing
    ) -> R::Steps<Nothing, SameStep<H, NAME>>;
}

#[diagnostic::on_unimplemented(
    message = "this calls an unmarked method, which hides a marked one of the same name",
    label = "mark it with `#[device]`, or rename it",
    note = "to call the marked one, write `Trait::method(value)`"
)]
pub trait AllClear {}
#[diagnostic::do_not_recommend]
impl AllClear for (Clear, Clear, Clear, Clear, Clear, Clear, Clear, Clear, Clear) {}

/// An unmarked inherent method of this name may take this type as `self`.
pub trait HasUnmarked<const NAME: u64> {}

/// Std's inherent methods hide a user's trait's. The library's traits hold their siblings.
pub struct OnlyUsers<S: ?Sized>(Witness<S>);

impl<S: HasUnmarked<NAME> + ?Sized, const NAME: u64> HasUnmarked<NAME> for OnlyUsers<S> {}

pub struct SameStep<S: ?Sized, const NAME: u64>(Witness<S>);
pub struct Hidden;

impl<S: HasUnmarked<NAME> + ?Sized, const NAME: u64> SameStep<S, NAME> {
    signatures! { pub fn probe_for_inherent[](self) -> Hidden; }
}

pub trait NotHidden {
    fn probe_for_inherent(&self) -> Clear {
        Clear
    }
}
impl<S: ?Sized, const NAME: u64> NotHidden for SameStep<S, NAME> {}

/// The step that has no reference. No method can take it unless it is `Sized`.
pub struct ByValue<T: ?Sized, Nothing>(Witness<T>, Nothing);

impl<T, Nothing> ByValue<T, Nothing> {
    signatures! { pub fn step_if_sized[](self) -> T; }
}

pub trait UnsizedStep<Nothing> {
    signatures! { fn step_if_sized[](&self) -> Nothing; }
}
impl<T: ?Sized, Nothing> UnsizedStep<Nothing> for ByValue<T, Nothing> {}

/// The steps that Rust takes from a receiver of this type before it comes to `S`.
///
/// If `OF_VEC`, `Vec` has a method of the name, which means what that of a slice does.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot follow a `{Self}` to this method",
    label = "apply `*` to the receiver, or write `Type::method(value)`"
)]
pub trait StepsBefore<'a, S: ?Sized, const OF_VEC: bool> {
    type Steps<Nothing, Last>;
}

/// Each row is a receiver, the step found, the earlier step with no reference, and the other earlier steps. No two
/// rows overlap, since no type holds itself.
macro_rules! steps {
    (@row [$($generics:tt)*] $of_vec:tt $receiver:ty, $found:ty, $by_value:ty, $a:ty, $b:ty, $c:ty, $d:ty, $e:ty, $f:ty, $g:ty $(, $padding:ty)*) => {
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> StepsBefore<'a, $found, $of_vec> for $receiver {
            type Steps<X, Last> = (ByValue<$by_value, X>, $a, $b, $c, $d, $e, $f, $g, Last);
        }
    };
    ($generics:tt $of_vec:tt $($receiver:ty => $found:ty: $($step:ty),*;)*) => {
        $(steps!(@row $generics $of_vec $receiver, $found, $($step,)* X, X, X, X, X, X, X);)*
    };
}

steps! {
    [T: ?Sized + 'a, const OF_VEC: bool] OF_VEC
    T => T: X;
    T => &'a T: T;
    T => &'a mut T: T, &'a T;
    &'a T => T: X, &'a T, &'a &'a T, &'a mut &'a T;
    &'a mut T => T: X, &'a mut T, &'a &'a mut T, &'a mut &'a mut T;
    &'a mut T => &'a T: T, &'a mut T, &'a &'a mut T, &'a mut &'a mut T;
    &'a &'a T => T: X, &'a &'a T, &'a &'a &'a T, &'a mut &'a &'a T, &'a T, &'a mut &'a T;
    &'a &'a mut T => T: X, &'a &'a mut T, &'a &'a &'a mut T, &'a mut &'a &'a mut T, &'a mut T, &'a mut &'a mut T;
    &'a &'a mut T => &'a T: T, &'a &'a mut T, &'a &'a &'a mut T, &'a mut &'a &'a mut T, &'a mut T, &'a mut &'a mut T;
    &'a mut &'a T => T: X, &'a mut &'a T, &'a &'a mut &'a T, &'a mut &'a mut &'a T, &'a T, &'a &'a T;
    &'a mut &'a mut T => T: X, &'a mut &'a mut T, &'a &'a mut &'a mut T, &'a mut &'a mut &'a mut T, &'a mut T, &'a &'a mut T;
    &'a mut &'a mut T => &'a T: T, &'a mut &'a mut T, &'a &'a mut &'a mut T, &'a mut &'a mut &'a mut T, &'a mut T, &'a &'a mut T;
    &'a &'a &'a T => T: X, &'a &'a &'a T, &'a &'a &'a &'a T, &'a mut &'a &'a &'a T, &'a &'a T, &'a mut &'a &'a T, &'a T, &'a mut &'a T;
}

steps! {
    [T: 'a, const N: usize, const OF_VEC: bool] OF_VEC
    [T; N] => &'a [T]: [T; N], &'a [T; N], &'a mut [T; N];
    [T; N] => &'a mut [T]: [T; N], &'a [T; N], &'a mut [T; N], &'a [T];
    &'a [T; N] => &'a [T]: [T; N], &'a [T; N], &'a &'a [T; N], &'a mut &'a [T; N], &'a mut [T; N];
    &'a mut [T; N] => &'a [T]: [T; N], &'a mut [T; N], &'a &'a mut [T; N], &'a mut &'a mut [T; N], &'a [T; N];
    &'a mut [T; N] => &'a mut [T]: [T; N], &'a mut [T; N], &'a &'a mut [T; N], &'a mut &'a mut [T; N], &'a [T; N], &'a [T];
    &'a &'a [T; N] => &'a [T]: [T; N], &'a &'a [T; N], &'a &'a &'a [T; N], &'a mut &'a &'a [T; N], &'a [T; N], &'a mut &'a [T; N], &'a mut [T; N];
    &'a &'a mut [T; N] => &'a [T]: [T; N], &'a &'a mut [T; N], &'a &'a &'a mut [T; N], &'a mut &'a &'a mut [T; N], &'a mut [T; N], &'a mut &'a mut [T; N], &'a [T; N];
    &'a mut &'a [T; N] => &'a [T]: [T; N], &'a mut &'a [T; N], &'a &'a mut &'a [T; N], &'a mut &'a mut &'a [T; N], &'a [T; N], &'a &'a [T; N], &'a mut [T; N];
    &'a mut &'a mut [T; N] => &'a [T]: [T; N], &'a mut &'a mut [T; N], &'a &'a mut &'a mut [T; N], &'a mut &'a mut &'a mut [T; N], &'a mut [T; N], &'a &'a mut [T; N], &'a [T; N];
}

steps! {
    [T: 'a] false
    Vec<T> => &'a [T]: Vec<T>, &'a Vec<T>, &'a mut Vec<T>;
    &'a Vec<T> => &'a [T]: Vec<T>, &'a Vec<T>, &'a &'a Vec<T>, &'a mut &'a Vec<T>, &'a mut Vec<T>;
}

steps! {
    [T: 'a] true
    Vec<T> => &'a [T]: Vec<T>;
    &'a Vec<T> => &'a [T]: X;
}
