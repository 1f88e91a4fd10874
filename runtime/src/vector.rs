//! Short vectors, with CUDA's names and layouts, all from one definition.
//!
//! The operators here are the plain call's. In a kernel each is one IR operation on the whole vector.

use crate::__private::Builtin;
use lanecast_macros::{device, library};
use std::fmt;
use std::num::Wrapping;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

/// Defines a function both for the plain call and for kernels.
macro_rules! plain_and_kernel {
    ($function:item) => {
        #[track_caller]
        #[inline]
        $function
        #[library]
        $function
    };
}

plain_and_kernel! {
    /// Panics unless a vector at element `at` lies inside a slice of `len`, and as far into it as `ALIGN` promises.
    fn check_access<const ALIGN: usize, const LANES: usize, const LANE_BYTES: usize>(len: usize, at: usize) {
        const { assert!(ALIGN.is_power_of_two(), "`ALIGN` must be a power of two") };
        assert!(at < len.saturating_sub(LANES - 1), "{LANES} lanes at index {at} are out of range for slice of length {len}");
        assert!(at.is_multiple_of(ALIGN.div_ceil(LANE_BYTES)), "index {at} is not a multiple of {ALIGN} bytes into the slice");
    }
}

/// `a op b` on one lane.
macro_rules! lane {
    (integer, $a:expr, $op:tt, $b:expr) => {
        (Wrapping($a) $op Wrapping($b)).0
    };
    (float, $a:expr, $op:tt, $b:expr) => {
        $a $op $b
    };
}

/// An operator in its three forms, and its compound assignment in two.
macro_rules! operator {
    ($vector:ident, $lane:ident, $kind:ident, [$($field:ident)*], $op:tt $trait:ident $method:ident $assign_trait:ident $assign:ident) => {
        impl $trait for $vector {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self { $($field: lane!($kind, self.$field, $op, other.$field)),* }
            }
        }

        impl $trait<$lane> for $vector {
            type Output = Self;

            #[inline]
            fn $method(self, other: $lane) -> Self {
                self $op Self::splat(other)
            }
        }

        impl $trait<$vector> for $lane {
            type Output = $vector;

            #[inline]
            fn $method(self, other: $vector) -> $vector {
                $vector::splat(self) $op other
            }
        }

        impl $assign_trait for $vector {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = $trait::$method(*self, other);
            }
        }

        impl $assign_trait<$lane> for $vector {
            #[inline]
            fn $assign(&mut self, other: $lane) {
                *self = $trait::$method(*self, other);
            }
        }
    };
}

macro_rules! vector {
    ($vector:ident: $lanes:literal x $lane:ident, align $align:literal, $fields:tt, integer) => {
        vector!(@define $vector, $lanes, $lane, $align, $fields, integer, [Eq, Hash], "Lanes wrap, even in a debug build. \
            Division truncates, and panics only if a lane of the divisor is zero.");
    };
    ($vector:ident: $lanes:literal x $lane:ident, align $align:literal, $fields:tt, float) => {
        vector!(@define $vector, $lanes, $lane, $align, $fields, float, [], "");
    };
    (
        @define $vector:ident, $lanes:literal, $lane:ident, $align:literal, [$($field:ident)*], $kind:ident,
        [$($derive:ident),*], $note:literal
    ) => {
        #[doc = concat!($lanes, " lanes of `", stringify!($lane), "`, aligned to ", $align, " bytes as in CUDA.")]
        ///
        /// `+`, `-`, `*` and `/` work lane by lane, between two vectors or with a scalar on either side.
        #[doc = $note]
        #[library(vector)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, $($derive),*)]
        #[repr(C, align($align))]
        #[allow(non_camel_case_types)]
        pub struct $vector {
            $(#[doc = concat!("Lane `", stringify!($field), "`.")] pub $field: $lane,)*
        }

        impl Builtin for $vector {}

        #[device]
        impl $vector {
            /// The vector with these lanes.
            #[inline]
            pub const fn new($($field: $lane),*) -> Self {
                Self { $($field),* }
            }

            /// The vector with `value` in every lane.
            #[inline]
            pub const fn splat(value: $lane) -> Self {
                Self { $($field: value),* }
            }
        }

        impl $vector {
            /// The lanes that start at `slice[at]`.
            ///
            /// # Panics
            ///
            /// If they are not all inside the slice, or `at` does not lie a multiple of `ALIGN` bytes into it.
            #[inline]
            #[track_caller]
            pub fn load<const ALIGN: usize>(slice: &[$lane], at: usize) -> Self {
                check_access::<ALIGN, $lanes, { size_of::<$lane>() }>(slice.len(), at);
                let [$($field),*] = std::array::from_fn(|lane| slice[at + lane]);
                Self { $($field),* }
            }

            /// Writes the lanes to `slice[at]` and onwards.
            ///
            /// # Panics
            ///
            /// As [`load`](Self::load) does, and then it writes nothing.
            #[inline]
            #[track_caller]
            pub fn store<const ALIGN: usize>(self, slice: &mut [$lane], at: usize) {
                check_access::<ALIGN, $lanes, { size_of::<$lane>() }>(slice.len(), at);
                slice[at..at + $lanes].copy_from_slice(&[$(self.$field),*]);
            }
        }

        #[library]
        impl $vector {
            pub fn load<const ALIGN: usize>(slice: &[$lane], at: usize) -> Self {
                check_access::<ALIGN, $lanes, { size_of::<$lane>() }>(slice.len(), at);
                primitive!(LoadVector($lanes), slice, at)
            }

            pub fn store<const ALIGN: usize>(self, slice: &mut [$lane], at: usize) {
                check_access::<ALIGN, $lanes, { size_of::<$lane>() }>(slice.len(), at);
                primitive!(StoreVector, slice, at, self)
            }
        }

        impl fmt::Display for $vector {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write_lanes(f, &[$(self.$field),*])
            }
        }

        operator!($vector, $lane, $kind, [$($field)*], + Add add AddAssign add_assign);
        operator!($vector, $lane, $kind, [$($field)*], - Sub sub SubAssign sub_assign);
        operator!($vector, $lane, $kind, [$($field)*], * Mul mul MulAssign mul_assign);
        operator!($vector, $lane, $kind, [$($field)*], / Div div DivAssign div_assign);
    };
}

/// Writes `(1, 2, 3, 4)`, with the formatter's width and precision for each lane.
fn write_lanes(f: &mut fmt::Formatter, lanes: &[impl fmt::Display]) -> fmt::Result {
    for (position, lane) in lanes.iter().enumerate() {
        f.write_str(if position == 0 { "(" } else { ", " })?;
        lane.fmt(f)?;
    }
    f.write_str(")")
}

vector!(uchar4: 4 x u8, align 4, [x y z w], integer);
vector!(short4: 4 x i16, align 8, [x y z w], integer);
vector!(float4: 4 x f32, align 16, [x y z w], float);
