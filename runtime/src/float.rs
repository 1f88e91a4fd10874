//! The trait for code that is generic over `f32` and `f64`.

use crate::__private::{Returned, Signed};
use crate::DeviceType;
use lanecast_macros::library;
use std::cmp::Ordering;
use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::num::FpCategory;
use std::ops::{AddAssign, DivAssign, MulAssign, RemAssign, SubAssign};

/// Defines the trait, and implements each of its members by std's of the same name.
macro_rules! float {
    (
        limits: $limits:tt;
        constants: $constants:tt;
        conversions: $conversions:tt;
        methods: $methods:tt;
    ) => {
        float!(@trait $limits $constants $conversions $methods);
        float!(@impl f32 $limits $constants $conversions $methods);
        float!(@impl f64 $limits $constants $conversions $methods);
    };
    (
        @trait [$($limit:ident)*] [$($constant:ident)*] [$($other:ident: $from:ident $to:ident,)*]
        [$($method:ident($($parameter:ident: $ty:ty),*) -> $result:ty;)*]
    ) => {
        /// `f32` or `f64`, with their operators, constants and methods.
        ///
        /// `T::ZERO` and `T::ONE` exist too, and any other literal is written `T::from_f64(0.1)`.
        ///
        /// ```
        /// use lanecast::prelude::*;
        ///
        /// #[kernel]
        /// fn bell<T: Float>(x: &[T], y: &mut [T]) {
        ///     for i in parallel(0..y.len()) {
        ///         y[i] = (T::from_f64(-0.5) * x[i] * x[i]).exp() / T::TAU.sqrt();
        ///     }
        /// }
        ///
        /// let mut y = [0.0f64];
        /// bell::launch(&Device::cpu()?, &[0.0], &mut y)?;
        /// assert_eq!(y, [1.0 / std::f64::consts::TAU.sqrt()]);
        /// # Ok::<(), lanecast::Error>(())
        /// ```
        #[library(declared)]
        pub trait Float:
            Signed + DeviceType + Returned + Default + Debug + Display
            + Sum + for<'a> Sum<&'a Self> + Product + for<'a> Product<&'a Self>
            + AddAssign + SubAssign + MulAssign + DivAssign + RemAssign
        {
            $(#[doc = concat!("As [`f32::", stringify!($limit), "`].")] const $limit: Self;)*
            $(#[doc = concat!("As [`std::f32::consts::", stringify!($constant), "`].")] const $constant: Self;)*
            /// One half.
            const HALF: Self;
            /// The greatest value below one half.
            #[doc(hidden)]
            const NEARLY_HALF: Self;
            /// How many bits lie below the exponent.
            #[doc(hidden)]
            const FRACTION_BITS: u32;

            $(
                /// `value as Self`
                fn $from(value: $other) -> Self {
                    cast!(value)
                }

                #[doc = concat!("`self as ", stringify!($other), "`")]
                fn $to(self) -> $other {
                    cast!(self)
                }
            )*

            $(
                #[doc = concat!("As [`f32::", stringify!($method), "`].")]
                fn $method(self, $($parameter: $ty),*) -> $result {
                    self.$method($($parameter),*)
                }
            )*

            /// As [`f32::total_cmp`].
            fn total_cmp(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
        }
    };
    (
        @impl $float:ident [$($limit:ident)*] [$($constant:ident)*] [$($other:ident: $from:ident $to:ident,)*]
        [$($method:ident($($parameter:ident: $ty:ty),*) -> $result:ty;)*]
    ) => {
        impl Float for $float {
            $(const $limit: Self = Self::$limit;)*
            $(const $constant: Self = std::$float::consts::$constant;)*
            const HALF: Self = 0.5;
            const NEARLY_HALF: Self = Self::HALF.next_down();
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;

            $(
                #[inline]
                fn $from(value: $other) -> Self {
                    value as Self
                }

                #[inline]
                fn $to(self) -> $other {
                    self as $other
                }
            )*

            $(
                #[inline]
                fn $method(self, $($parameter: $ty),*) -> $result {
                    self.$method($($parameter),*)
                }
            )*

            #[inline]
            fn total_cmp(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
        }
    };
}

float! {
    limits: [EPSILON INFINITY MAX MIN MIN_POSITIVE NAN NEG_INFINITY];
    constants: [
        E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 LN_2 LN_10
        LOG2_10 LOG2_E LOG10_2 LOG10_E PI SQRT_2 TAU
    ];
    conversions: [
        f32: from_f32 to_f32, f64: from_f64 to_f64, i32: from_i32 to_i32, u32: from_u32 to_u32, i64: from_i64 to_i64,
        usize: from_usize to_usize,
    ];
    methods: [
        abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self;
        min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
        floor() -> Self; ceil() -> Self; trunc() -> Self; round() -> Self; round_ties_even() -> Self; fract() -> Self;
        next_up() -> Self; next_down() -> Self; midpoint(other: Self) -> Self;
        recip() -> Self; mul_add(factor: Self, addend: Self) -> Self;
        div_euclid(divisor: Self) -> Self; rem_euclid(divisor: Self) -> Self;
        sqrt() -> Self; cbrt() -> Self; hypot(other: Self) -> Self;
        powi(exponent: i32) -> Self; powf(exponent: Self) -> Self;
        exp() -> Self; exp2() -> Self; exp_m1() -> Self;
        ln() -> Self; ln_1p() -> Self; log(base: Self) -> Self; log2() -> Self; log10() -> Self;
        to_degrees() -> Self; to_radians() -> Self;
        sin() -> Self; cos() -> Self; sin_cos() -> (Self, Self); tan() -> Self;
        asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self;
        sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
        is_nan() -> bool; is_infinite() -> bool; is_finite() -> bool; is_normal() -> bool; is_subnormal() -> bool;
        is_sign_negative() -> bool; is_sign_positive() -> bool; classify() -> FpCategory;
    ];
}
