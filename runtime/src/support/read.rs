//! Turns each witness into a fact for the compiler, once the shadow has given it a type.

use super::{Body, Marked, Mirror, Operands, Reflect, Scalar, Signature, Witness, callee::conjure};
use lanecast_compiler::front::{References, Witness as Fact};
use std::any::type_name;

/// Hides `T` until rustc has inferred everything else, and gives its default type to an integer that nothing fixes.
///
/// A bound on a callee must wait for that. If only one of two `impl`s were marked, rustc would otherwise pick it for
/// the shadow, where the plain function might have the other.
pub trait Late<T: ?Sized> {
    type Known: ?Sized;
}

impl<T: ?Sized> Late<T> for i32 {
    type Known = T;
}

impl<T: ?Sized> Late<T> for u32 {
    type Known = T;
}

pub fn scalar<T: Scalar>(_: Witness<T>) -> Fact {
    Fact::Scalar(T::TYPE)
}

pub fn length<T, const N: usize>(_: Witness<[T; N]>) -> Fact {
    Fact::Count(N)
}

pub fn references<T: ?Sized>(_: Witness<T>) -> Fact {
    Fact::Count(references_in::<T>().count)
}

pub fn adt<T: Marked>(_: Witness<T>) -> Fact {
    Fact::Adt(T::ADT)
}

/// Tells a struct or a variant that has no fields from the function that makes one that has.
pub struct Bare<T>(pub Witness<T>);

impl<T: Marked> Bare<T> {
    pub fn fact(self) -> Fact {
        adt(self.0)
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
    fn fact<A>(&self) -> Fact
    where
        F: Constructor<A>,
    {
        Fact::Constructor(F::Made::ADT)
    }
}
impl<F> BareConstructor<F> for Bare<F> {}

pub fn constant<T: Reflect, F: Fn() -> T + Copy>(_: Witness<F>) -> Fact {
    Fact::Constant(|| conjure::<F>()().to_constant())
}

pub fn callee<I: Late<B, Known: Body>, B>(_: I, _: Witness<B>) -> Fact {
    Fact::Callee(I::Known::callee)
}

pub fn operator<I: Late<L> + Late<R>, O, L: ?Sized, R: ?Sized>(_: I, _: Witness<Operands<L, R>>, _: O) -> Fact
where
    <I as Late<L>>::Known: Mirror<O, <I as Late<R>>::Known>,
{
    Fact::Callee(<<I as Late<L>>::Known as Mirror<O, _>>::callee)
}

/// Tells whether two operands are scalars as the function is written, where a type parameter never is.
pub struct Scalars<L, R>(pub Witness<Operands<L, R>>);

impl<L: Scalar, R: Scalar> Scalars<L, R> {
    pub fn fact(self) -> Fact {
        Fact::Holds(true)
    }
}

pub trait NotScalars {
    fn fact(&self) -> Fact {
        Fact::Holds(false)
    }
}
impl<L, R> NotScalars for Scalars<L, R> {}

/// An unmarked function can hide a marked one and leave its sibling visible. Their paths then differ.
pub fn function<I: Late<B, Known: Body>, F, S, B>(_: I, _: Witness<(F, S, B)>) -> Fact {
    let plain = type_name::<F>();
    if is_sibling(type_name::<S>(), plain) { Fact::Callee(I::Known::callee) } else { Fact::Unmarked(plain) }
}

fn is_sibling(sibling: &str, plain: &str) -> bool {
    let (sibling, plain) = (without_arguments(sibling), without_arguments(plain));
    if sibling.contains("lanecast::library::") {
        return ["core::", "std::", "half::"]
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
pub(super) fn references_in<T: ?Sized>() -> References {
    references_in_name(type_name::<T>())
}

fn references_in_name(name: &str) -> References {
    let targets = std::iter::successors(Some(name), |name| name.strip_prefix("&mut ").or(name.strip_prefix('&')));
    References { count: targets.count() - 1, is_mutable: name.starts_with("&mut ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_types_show_their_references() {
        let seen = |References { count, is_mutable }| (count, is_mutable);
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
