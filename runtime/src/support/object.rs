//! Trait objects in shadows: the methods that a call on one finds, and those that a coercion to one brings.

use super::{Witness, anything, read::Stands};
use lanecast_compiler::front::{Methods, Witness as Fact};

/// `dyn Trait` for a marked trait, or a reference that leads to one.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call methods through `{Self}`",
    label = "the trait needs `#[device]`, or `#[device(dyn)]` if it has supertraits",
    note = "write no `+ Send` or `+ Sync` here"
)]
pub trait Object {
    /// The object behind the references.
    type Whole: ?Sized;
    /// Has a sibling for each method that the trait gives the object `Whole`. It dereferences to those of the
    /// supertraits, and at last to `Rest`.
    type Methods<Whole: ?Sized, Rest>;
}

#[diagnostic::do_not_recommend]
impl<O: Object + ?Sized> Object for &O {
    type Whole = O::Whole;
    type Methods<Whole: ?Sized, Rest> = O::Methods<Whole, Rest>;
}

#[diagnostic::do_not_recommend]
impl<O: Object + ?Sized> Object for &mut O {
    type Whole = O::Whole;
    type Methods<Whole: ?Sized, Rest> = O::Methods<Whole, Rest>;
}

/// A shadow calls this for each `dyn` in its function, so that one which kernels cannot use gets advice.
pub fn require_object<O: Object + ?Sized>() {}

/// A trait object that can be made of a `T`.
pub trait ObjectOf<T> {
    fn methods() -> Methods;
}

/// Sends a receiver to its [`Object::Methods`] if it has any, and otherwise gives it back.
pub struct ObjectRouter<T: ?Sized>(pub Witness<T>);

impl<T: Object + ?Sized> ObjectRouter<T> {
    pub fn route_object<'a>(self) -> &'a mut T::Methods<T::Whole, ()> {
        anything()
    }
}

pub trait RouteNoObject<T: ?Sized> {
    fn route_object<'a>(&self) -> &'a mut T {
        anything()
    }
}
impl<T: ?Sized> RouteNoObject<T> for ObjectRouter<T> {}

/// A value's own type, and the type that it is coerced to.
pub struct Coercion<From, To>(pub Witness<From>, pub Witness<To>);

/// The fact that a `T` has become the object `O`.
pub struct Unsized<T, O: ?Sized>(Witness<T>, Witness<O>);

impl<T, O: ObjectOf<T> + ?Sized> Stands for Unsized<T, O> {
    fn fact() -> Fact {
        Fact::Object(O::methods)
    }
}

macro_rules! unsizings {
    ($($from:ty => $to:ty;)*) => {$(
        impl<T, O: ObjectOf<T> + ?Sized> Coercion<$from, $to> {
            pub fn fact(self) -> Unsized<T, O> {
                Unsized(Witness, Witness)
            }
        }
    )*};
}

unsizings! {
    &T => &O;
    &mut T => &O;
    &mut T => &mut O;
}

pub trait NoUnsizing {
    fn fact(&self) {}
}
impl<From, To> NoUnsizing for Coercion<From, To> {}
