//! The atomic types that kernels have, and what a launch takes for a slice of them.

mod cells;
mod float;
mod lending;

pub(crate) use cells::Cells;
pub use float::{AtomicF32, AtomicF64};
pub(crate) use lending::{Lent, launch_with_atomics};
pub use std::sync::atomic::Ordering::Relaxed;
pub use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use crate::__private::*;
use crate::{DeviceType, Output};
use std::sync::atomic::Ordering;

/// An atomic that a kernel can use. It has the size and the bits of its plain number.
pub trait Atomic: Sized + Sync {
    type Plain: Number + DeviceType;
    /// The integer that a kernel holds it as.
    type Bits: Integer;
}

/// What a launch takes for a parameter such as `&[AtomicU32]`.
///
/// That is `&` of a slice, an array or a `Vec` of the atomics, or `&mut` of a slice, an array, a `Vec` or a
/// [`Buffer`](crate::Buffer) of their plain numbers.
#[diagnostic::on_unimplemented(
    message = "a launch cannot take `{Self}` for a slice of `{A}`",
    label = "expected `&` of the atomics, or `&mut` of a slice, array, `Vec` or `Buffer` of their plain numbers",
    note = "a kernel can change atomics, so plain numbers must be lent by `&mut`"
)]
pub trait Atomics<A> {
    #[doc(hidden)]
    fn lend_to<'a>(&'a mut self, arguments: &mut Arguments<'a>);
}

#[diagnostic::do_not_recommend]
impl<A: Atomic + 'static, S: AsRef<[A]> + ?Sized> Atomics<A> for &S {
    fn lend_to<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        arguments.atomics(S::as_ref(self));
    }
}

#[diagnostic::do_not_recommend]
impl<A: Atomic, S: Output<A::Plain> + ?Sized> Atomics<A> for &mut S {
    fn lend_to<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        arguments.output(&mut **self);
    }
}

/// An argument for a slice of the atomic `A`.
pub struct Updates<S, A>(pub S, pub Witness<A>);

impl<S: Atomics<A>, A> Argument for Updates<S, A> {
    fn add_to<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        self.0.lend_to(arguments);
    }
}

macro_rules! atomics {
    ($($atomic:ident $plain:ident $bits:ident $to_bits:expr;)*) => {$(
        impl Atomic for $atomic {
            type Plain = $plain;
            type Bits = $bits;
        }

        #[diagnostic::do_not_recommend]
        impl Reflect for $atomic {
            const WORDS: usize = 1;

            fn ty() -> Type {
                Type::Adt(Adt::ATOMIC, vec![vec![$bits::ty()]])
            }

            fn write(&self, words: &mut Words) {
                Reflect::write(&$to_bits(self.load(Relaxed)), words);
            }
        }

        impl Referent for [$atomic] {
            const REFERENCE_WORDS: usize = 1;

            fn reference_type() -> Type {
                let fields = vec![(0, $bits::layout().into())];
                let element = Layout::Struct { adt: Adt::ATOMIC, bytes: size_of::<$atomic>(), fields };
                Type::Slice { element: element.into(), writable: false }
            }

            fn write_reference(&self, words: &mut Words) {
                words.push(self.len() as u64);
            }

            fn lend_reference<'a>(&'a self, arguments: &mut Arguments<'a>) {
                arguments.atomics(self);
            }
        }
    )*};
}

atomics! {
    AtomicU32 u32 u32 u32::from;
    AtomicI32 i32 i32 i32::from;
    AtomicU64 u64 u64 u64::from;
    AtomicI64 i64 i64 i64::from;
    AtomicUsize usize usize usize::from;
    AtomicIsize isize isize isize::from;
    AtomicF32 f32 u32 f32::to_bits;
    AtomicF64 f64 u64 f64::to_bits;
}

/// Std may add to its orderings, so `#[library(std)]` cannot describe them.
macro_rules! orderings {
    ($($name:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl Marked for Ordering {
            const ADT: &'static Adt = &Adt {
                kind: AdtKind::Enum,
                variants: &[$(Variant { name: stringify!($name), fields: &[], discriminant: Some(Self::$name as u64) }),*],
            };
        }

        #[diagnostic::do_not_recommend]
        impl Reflect for Ordering {
            const WORDS: usize = 1;

            fn ty() -> Type {
                Type::Adt(Self::ADT, Self::ADT.variants.iter().map(|_| Vec::new()).collect())
            }

            /// One that is not listed counts as the last, which a kernel refuses too.
            fn write(&self, words: &mut Words) {
                let known = [$(Self::$name),*];
                words.push(known.iter().position(|known| known == self).unwrap_or(known.len() - 1) as u64);
            }
        }
    };
}

orderings!(Relaxed Release Acquire AcqRel SeqCst);
