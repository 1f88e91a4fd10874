//! Turns witnesses into facts for the compiler, once the shadow has given them types.

use super::{Body, Marked, Mirror, Reflect, Signature, Witness, callee::conjure};
use lanecast_compiler::front::{self, Witness as Fact};
use std::any::type_name;

/// A type that stands for a fact.
pub trait Stands {
    fn fact() -> Fact;
}

/// It pads a group, and says that something does not hold.
impl Stands for () {
    fn fact() -> Fact {
        Fact::Holds(false)
    }
}

/// Asks for [`Stands`] only once all else has been inferred, when `Late`, an integer that nothing fixes, becomes `i32`.
///
/// A bound on a callee must wait for that. If only one of two `impl`s were marked, rustc would otherwise pick it for
/// the shadow, where the plain function might have the other.
pub trait Read<Late> {
    const READ: fn() -> Fact = <()>::fact;
}

impl<T: Stands> Read<i32> for T {
    const READ: fn() -> Fact = T::fact;
}

/// These two leave the choice of `impl` open until then, whether or not its bounds hold.
#[diagnostic::do_not_recommend]
impl<T> Read<u8> for T {}
#[diagnostic::do_not_recommend]
impl<T> Read<u16> for T {}

pub type Group = [fn() -> Fact; 16];

// A macro could write this, but would then be named in users' errors.
#[rustfmt::skip]
#[allow(clippy::too_many_arguments)]
#[inline(always)]
pub fn group<T,
    A: Read<T>, B: Read<T>, C: Read<T>, D: Read<T>, E: Read<T>, F: Read<T>, G: Read<T>, H: Read<T>,
    I: Read<T>, J: Read<T>, K: Read<T>, L: Read<T>, M: Read<T>, N: Read<T>, O: Read<T>, P: Read<T>,
>(
    _: T, _: A, _: B, _: C, _: D, _: E, _: F, _: G, _: H, _: I, _: J, _: K, _: L, _: M, _: N, _: O, _: P,
) -> &'static Group {
    &const {[
        A::READ, B::READ, C::READ, D::READ, E::READ, F::READ, G::READ, H::READ,
        I::READ, J::READ, K::READ, L::READ, M::READ, N::READ, O::READ, P::READ,
    ]}
}

/// Defines each kind of fact about one witness.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident[$($generics:tt)*] $ty:ty => $fact:expr;)*) => {$(
        $(#[$doc])*
        pub struct $kind;

        impl<$($generics)*> Stands for ($kind, Witness<$ty>) {
            fn fact() -> Fact {
                $fact
            }
        }
    )*};
}

kinds! {
    Scalar[T: super::Scalar] T => Fact::Scalar(T::TYPE);
    Length[T, const N: usize] [T; N] => Fact::Count(N);
    References[T: ?Sized] T => Fact::Count(references_in::<T>().count);
    Adt[T: Marked] T => Fact::Adt(T::ADT);
    Constructs[T: Marked] T => Fact::Constructor(T::ADT);
    Constant[T: Reflect, F: Fn() -> T + Copy] F => Fact::Constant(|| conjure::<F>()().to_constant());
    Callee[B: Body] B => Fact::Callee(B::callee);
    /// A function, its sibling and that one's body.
    Function[F, S, B: Body] (F, S, B) => paired(type_name::<F>(), type_name::<S>(), B::callee);
    Format[A: super::Returned, F: Fn(A) -> String + Copy] (A, F) => Fact::Format(super::format::describe::<A, F>);
    Wgsl[T: super::own_wgsl::WgslType] T => Fact::Type(T::TYPE);
    Holds[] () => Fact::Holds(true);
}

impl<O, L: Mirror<O, R> + ?Sized, R: ?Sized> Stands for (O, Witness<L>, Witness<R>) {
    fn fact() -> Fact {
        Fact::Callee(L::callee)
    }
}

/// Tells a struct or a variant that has no fields from the function that makes one that has.
pub struct Bare<T>(pub Witness<T>);

impl<T: Marked> Bare<T> {
    pub fn fact(self) -> (Adt, Witness<T>) {
        (Adt, Witness)
    }
}

#[diagnostic::on_unimplemented(message = "a kernel cannot make a `{Self}`", label = "the type needs `#[device]`")]
pub trait Constructor<A> {
    type Made: Marked;
}

#[diagnostic::do_not_recommend]
impl<A, F: Signature<A, Output: Marked>> Constructor<A> for F {
    type Made = F::Output;
}

pub trait BareConstructor<F> {
    fn fact<A>(&self) -> (Constructs, Witness<F::Made>)
    where
        F: Constructor<A>,
    {
        (Constructs, Witness)
    }
}
impl<F> BareConstructor<F> for Bare<F> {}

/// Tells whether two operands are scalars as the function is written, where a type parameter never is.
pub struct Scalars<L, R>(pub Witness<L>, pub Witness<R>);

impl<L: super::Scalar, R: super::Scalar> Scalars<L, R> {
    pub fn fact(self) -> (Holds, Witness<()>) {
        (Holds, Witness)
    }
}

pub trait NotScalars {
    fn fact(&self) {}
}
impl<L, R> NotScalars for Scalars<L, R> {}

/// An unmarked function can hide a marked one and leave its sibling visible. Their paths then differ.
fn paired(plain: &'static str, sibling: &str, callee: front::Describe) -> Fact {
    if is_sibling(sibling, plain) { Fact::Callee(callee) } else { Fact::Unmarked(plain) }
}

fn is_sibling(sibling: &str, plain: &str) -> bool {
    let (sibling, plain) = (without_arguments(sibling), without_arguments(plain));
    if sibling.contains("lanecast::library::") {
        return ["core::", "std::", "half::", "lanecast::atomic::"]
            .iter()
            .any(|std| plain.starts_with(std) || plain.contains(&format!(" as {std}")));
    }
    matches!(sibling.strip_prefix(plain), Some("::in_kernel" | "_in_kernel"))
}

/// A function's path without its own generic arguments.
fn without_arguments(path: &str) -> &str {
    let mut depth = 0;
    for (at, character) in path.char_indices().rev() {
        match character {
            '>' if !path[..at].ends_with('-') => depth += 1,
            '<' => depth -= 1,
            _ if depth == 0 => return &path[..at + character.len_utf8()],
            _ => {}
        }
    }
    path
}

/// No trait can count these for a type parameter that has no bounds, but its name can.
pub(super) fn references_in<T: ?Sized>() -> front::References {
    references_in_name(type_name::<T>())
}

fn references_in_name(name: &str) -> front::References {
    let targets = std::iter::successors(Some(name), |name| name.strip_prefix("&mut ").or(name.strip_prefix('&')));
    front::References { count: targets.count() - 1, is_mutable: name.starts_with("&mut ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_types_show_their_references() {
        let seen = |front::References { count, is_mutable }| (count, is_mutable);
        assert_eq!(seen(references_in::<Option<&u8>>()), (0, false));
        assert_eq!(seen(references_in::<&'static &mut [&u8]>()), (2, false));
        assert_eq!(seen(references_in::<&mut &f32>()), (2, true));
    }

    #[test]
    fn a_sibling_is_told_from_that_of_another_function() {
        assert!(is_sibling("a::f::in_kernel<fn() -> b::in_kernel>", "a::f<fn() -> b::in_kernel>"));
        assert!(is_sibling("<a::V<f32> as a::Norm>::norm_in_kernel", "<a::V<f32> as a::Norm>::norm"));
        assert!(!is_sibling("<a::V<f32> as a::Norm>::norm_in_kernel", "a::V<f32>::norm"));
        assert!(!is_sibling("b::f::in_kernel", "a::f"));
    }
}
