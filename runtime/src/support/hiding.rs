//! Tells at build time whether an inherent method with no sibling hides a trait's method.
//!
//! Each pair of methods here works as `Router`'s do: Rust picks the inherent one if it applies, and else the trait's.

use super::{Scalar, Signature, Witness};

/// What `Self::method` and `<Self as Trait>::method` name.
pub struct Functions<Found, OfTrait>(pub Found, pub OfTrait);

/// Gives a generic function the arguments `A`.
pub fn taking<A, F: Signature<A>>(function: F, _: Witness<A>) -> F {
    function
}

pub struct TraitWins;
pub struct InherentWins;

impl<F> Functions<F, F> {
    pub fn compare(self) -> TraitWins {
        TraitWins
    }
}

pub trait DifferentFunctions {
    fn compare(&self) -> InherentWins {
        InherentWins
    }
}
impl<Found, OfTrait> DifferentFunctions for Functions<Found, OfTrait> {}

/// Holds of what wins among `T`'s plain methods and what wins among their siblings, if that is the same.
#[diagnostic::on_unimplemented(
    message = "`{T}` has an inherent method that hides this one, and kernels cannot see it",
    label = "mark the inherent `impl` with `#[device]`, or rename one of the two"
)]
pub trait Agree<T> {}
#[diagnostic::do_not_recommend]
impl<T> Agree<T> for (TraitWins, TraitWins) {}
#[diagnostic::do_not_recommend]
impl<T> Agree<T> for (InherentWins, InherentWins) {}

pub struct Owner<T>(Witness<T>);

impl<T> Owner<T> {
    pub const NEW: Self = Self(Witness);
}

/// A scalar's own methods have their siblings in `ScalarMethods`.
impl<T: Scalar> Owner<T> {
    pub fn check<Winners>(self, _: Winners) {}
}

pub trait OtherOwner<T> {
    fn check<Winners: Agree<T>>(&self, _: Winners) {}
}
impl<T> OtherOwner<T> for Owner<T> {}
