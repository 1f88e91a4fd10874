//! `sum` and `product`.

use crate::__private::{Number, Reflect, default_of, mirror};
use crate::library::half::{narrow_half, widen_half};
use half::f16;
use lanecast_macros::library;
use std::iter::{Product, Sum};

/// A number or a vector.
pub trait Accumulate: Reflect + Sized {
    /// For a float it is -0.0, which alone leaves every other value as it is.
    const EMPTY_SUM: Self;
    const EMPTY_PRODUCT: Self;
    const IS_HALF: bool = false;
}

macro_rules! accumulate {
    ($zero:literal: $($number:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Accumulate for $number {
            const EMPTY_SUM: Self = $zero;
            const EMPTY_PRODUCT: Self = Self::ONE;
        }
    )*};
}

accumulate!(0: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
accumulate!(-0.0: f32 f64);

#[diagnostic::do_not_recommend]
impl Accumulate for f16 {
    const EMPTY_SUM: Self = Self::NEG_ZERO;
    const EMPTY_PRODUCT: Self = Self::ONE;
    const IS_HALF: bool = true;
}

/// How the `half` crate accumulates on this host, which depends on its instructions. The host evaluates its `default`.
#[lanecast_macros::device]
struct HostHalves {
    /// Otherwise the total is an `f32` until the end.
    rounds_each_step: bool,
    empty_sum: f16,
    empty_product: f16,
}

impl Default for HostHalves {
    fn default() -> Self {
        let (none, tie) = (std::iter::empty::<f16>, f16::from_f32(f16::EPSILON.to_f32() / 2.0));
        let rounds_each_step = [f16::ONE, tie, tie].into_iter().sum::<f16>() == f16::ONE;
        Self { rounds_each_step, empty_sum: none().sum(), empty_product: none().product() }
    }
}

mirror!([] Default<Self> for HostHalves => default_of::<Self>(););

#[library]
fn fold_halves<I: IntoIterator, H>(halves: I, empty: f16, operation: impl Fn(f32, f32) -> f32) -> H {
    let (host, mut total) = (HostHalves::default(), empty.to_f32());
    for half in halves {
        total = operation(total, widen_half(half));
        if host.rounds_each_step {
            total = f16::from_f32(total).to_f32();
        }
    }
    narrow_half(total)
}

/// Defines the trait that holds the sibling of std's `$std`, and implements it wherever std does.
macro_rules! accumulations {
    ($($std:ident $trait:ident $method:ident: $op:tt $operator:ident, $empty:ident $half_empty:ident;)*) => {$(
        #[library]
        #[diagnostic::on_unimplemented(
            message = "a kernel cannot accumulate a `{Self}` from items of `{A}`",
            label = "not numbers, and no `#[device] impl` defines it"
        )]
        pub trait $trait<A = Self>: Sized {
            /// Whether it folds with one built-in operator, from a value that changes nothing.
            const IS_BUILTIN: bool = false;

            fn $method<I: Iterator<Item = A>>(items: I) -> Self;
        }

        accumulations!(@numbers [] $trait<T> $method: $op $operator, $empty $half_empty);
        accumulations!(@numbers ['a] $trait<&'a T> $method: $op $operator, $empty $half_empty);

        #[library(own)]
        #[diagnostic::do_not_recommend]
        impl<T: $std<A> + $trait<A>, A, E> $trait<Result<A, E>> for Result<T, E> {
            fn $method<I: Iterator<Item = Result<A, E>>>(items: I) -> Self {
                let mut failure = None;
                let total: T = items.map_while(|item| item.map_err(|error| failure = Some(error)).ok()).$method();
                failure.map_or(Ok(total), Err)
            }
        }

        #[library(own)]
        #[diagnostic::do_not_recommend]
        impl<T: $std<A> + $trait<A>, A> $trait<Option<A>> for Option<T> {
            fn $method<I: Iterator<Item = Option<A>>>(items: I) -> Self {
                items.map(|item| item.ok_or(())).$method::<Result<T, ()>>().ok()
            }
        }
    )*};
    (@numbers [$($lifetime:lifetime)?] $trait:ident<$item:ty> $method:ident: $op:tt $operator:ident, $empty:ident $half_empty:ident) => {
        #[library(own)]
        #[diagnostic::do_not_recommend]
        impl<$($lifetime,)? T: Accumulate> $trait<$item> for T {
            const IS_BUILTIN: bool = !T::IS_HALF;

            /// An item may be a reference, which the primitives read through.
            fn $method<I: Iterator<Item = $item>>(items: I) -> T {
                if T::IS_HALF {
                    fold_halves(items, HostHalves::default().$half_empty, |a, b| a $op b)
                } else {
                    items.fold(T::$empty, |total, item| primitive!(Binary($operator), total, item))
                }
            }
        }
    };
}

accumulations! {
    Sum SumInKernel sum: + Add, EMPTY_SUM empty_sum;
    Product ProductInKernel product: * Mul, EMPTY_PRODUCT empty_product;
}
