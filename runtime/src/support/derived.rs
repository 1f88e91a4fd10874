//! The mirrors of comparisons, `Clone`, `Default` and indexing on scalars, vectors, references, tuples and slices.

use super::{Callee, Mirror, Reflect, Witness, anything, body_of, operator, read};
use crate::library::elements;
use lanecast_compiler::front::{Describe, References};
use std::slice::SliceIndex;

/// Implements the mirror of a trait.
macro_rules! mirror {
    ($([$($generics:tt)*] $operator:ident<$right:ty> for $ty:ty => $callee:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::__private::Mirror<$crate::__private::operator::$operator, $right> for $ty {
            fn callee() -> $crate::__private::Callee {
                $callee
            }
        }
    )*};
}
pub(crate) use mirror;

/// The `clone` of a type that is only copied.
pub fn copy_of<T>() -> Callee {
    body_of(|| elements::copied::in_kernel::<T>(anything()))
}

/// The `default` of one of std's types, which the host evaluates.
pub(crate) fn default_of<T: Default + Reflect>() -> Callee {
    Callee::Constant(|| T::default().to_constant())
}

macro_rules! tuple_mirrors {
    ($($field:ident)*) => {
        #[allow(unused_imports)]
        const _: () = {
            use $crate::__private::{Callee, Derived, Mirror, mirror, operator};
            mirror! {
                [$($field: Mirror<operator::PartialEq>),*] PartialEq<Self> for ($($field,)*) =>
                    Callee::Derived(Derived::Compare(vec![vec![$($field::callee),*]]));
                [$($field: Mirror<operator::PartialOrd>),*] PartialOrd<Self> for ($($field,)*) =>
                    Callee::Derived(Derived::Compare(vec![vec![$($field::callee),*]]));
                [$($field: Mirror<operator::Ord>),*] Ord<Self> for ($($field,)*) =>
                    Callee::Derived(Derived::Compare(vec![vec![$($field::callee),*]]));
                [$($field: Mirror<operator::Clone>),*] Clone<Self> for ($($field,)*) =>
                    Callee::Derived(Derived::Clone(vec![vec![$($field::callee),*]]));
                [$($field: Mirror<operator::Default>),*] Default<Self> for ($($field,)*) =>
                    Callee::Derived(Derived::Default(None, 0, vec![$($field::callee),*]));
            }
        };
    };
}
pub(super) use tuple_mirrors;

/// The compiler looks through references by itself, so their comparisons and indexing are those of their targets.
macro_rules! through_references {
    ($($operator:ident)*) => {$(mirror! {
        [A: Mirror<operator::$operator, B> + ?Sized, B: ?Sized] $operator<&B> for &A => A::callee();
        [A: Mirror<operator::$operator, B> + ?Sized, B: ?Sized] $operator<&B> for &mut A => A::callee();
        [A: Mirror<operator::$operator, B> + ?Sized, B: ?Sized] $operator<&mut B> for &A => A::callee();
        [A: Mirror<operator::$operator, B> + ?Sized, B: ?Sized] $operator<&mut B> for &mut A => A::callee();
    })*};
}

through_references!(PartialEq PartialOrd Ord);

mirror! {
    [T: ?Sized] Clone<Self> for &T => copy_of::<Self>();
    [T: Mirror<operator::Subscript, I> + ?Sized, I] Subscript<I> for &T => T::callee();
    [T: Mirror<operator::Subscript, I> + ?Sized, I] Subscript<I> for &mut T => T::callee();
    [T, I: SliceIndex<[T]>] Subscript<I> for [T] => Callee::Builtin;
    [T, I: SliceIndex<[T]>] Subscript<I> for Vec<T> => Callee::Builtin;
    [T, I: SliceIndex<[T]>, const N: usize] Subscript<I> for [T; N] => Callee::Builtin;
}

/// Finds `T`'s mirror of `O<R>`, if it has one. Rust picks the inherent constant if it applies, and else the trait's.
pub struct MirrorOf<T: ?Sized, O, R>(Witness<(O, R)>, Witness<T>);

impl<T: Mirror<O, R> + ?Sized, O, R> MirrorOf<T, O, R> {
    pub const CALLEE: Option<Describe> = Some(T::callee);
}

pub trait NoMirror {
    const CALLEE: Option<Describe> = None;
}
impl<T: ?Sized, O, R> NoMirror for MirrorOf<T, O, R> {}

/// Tells whether what indexing gives is `Copy`, by the same means.
pub struct Element<T: ?Sized>(Witness<T>);

impl<T: Copy> Element<T> {
    pub fn is_copy() -> bool {
        true
    }
}

pub trait NotCopy<T: ?Sized> {
    /// A type parameter's name can still show a shared reference.
    fn is_copy() -> bool {
        matches!(read::references_in::<T>(), References { count: 1.., is_mutable: false })
    }
}
impl<T: ?Sized> NotCopy<T> for Element<T> {}
