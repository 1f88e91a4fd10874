//! The functions that CUDA has and std lacks. They are not methods, since std has reserved the name `erf`.

use crate::Float;
use crate::library::maths::coefficients::{ERF, ERF_TAIL};
use crate::library::maths::tools::{of_width, polynomial};
use lanecast_macros::library;

/// The error function, within 3.5 ULP.
#[library(plain)]
pub fn erf<T: Float>(x: T) -> T {
    // Beyond this the result rounds to one. Unlike `min`, the test keeps a NaN.
    let (size, limit) = (x.abs(), of_width::<T>(4.0, 6.0));
    if size < T::ONE {
        x * polynomial(x * x, ERF)
    } else {
        let excess = (if limit < size { limit } else { size }) - T::ONE;
        (T::ONE - polynomial(excess, ERF_TAIL).exp()).copysign(x)
    }
}

/// `1 / x.sqrt()`, which is within 1.5 ULP.
#[library(plain)]
#[inline]
pub fn rsqrt<T: Float>(x: T) -> T {
    x.sqrt().recip()
}
