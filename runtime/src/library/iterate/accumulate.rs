//! `sum` and `product`.

use crate::__private::{Number, Reflect, default_of, mirror};
use crate::library::half::{narrow_half, widen_half};
use half::f16;
use lanecast_macros::library;

/// What a kernel can sum and multiply up.
#[diagnostic::on_unimplemented(message = "a kernel cannot add up a `{Self}`", label = "not a number; use `fold`")]
pub trait Accumulate: Term + Reflect + Sized {
    /// For a float it is -0.0, which alone leaves every other value as it is.
    const EMPTY_SUM: Self;
    const EMPTY_PRODUCT: Self;
    const IS_HALF: bool = false;
}

/// An item of a sum or a product.
#[diagnostic::on_unimplemented(message = "a kernel cannot add up a `{Self}`", label = "not a number; use `fold`")]
pub trait Term {}

#[diagnostic::do_not_recommend]
impl<T: Term> Term for &T {}

macro_rules! accumulate {
    ($zero:literal: $($number:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Term for $number {}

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
impl Term for f16 {}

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

/// An item may be a reference, which the primitives read through.
#[library]
pub fn sum_of<I: IntoIterator, T: Accumulate>(items: I) -> T {
    if T::IS_HALF {
        fold_halves(items, HostHalves::default().empty_sum, |a, b| a + b)
    } else {
        items.into_iter().fold(T::EMPTY_SUM, |sum, item| primitive!(Binary(Add), sum, item))
    }
}

#[library]
pub fn product_of<I: IntoIterator, T: Accumulate>(items: I) -> T {
    if T::IS_HALF {
        fold_halves(items, HostHalves::default().empty_product, |a, b| a * b)
    } else {
        items.into_iter().fold(T::EMPTY_PRODUCT, |product, item| primitive!(Binary(Mul), product, item))
    }
}
