//! The vector types themselves: fields, constructors, and the plain call's operators.

use super::{BoolVector, FloatVector, IntegerVector, LaneOf, NumberVector, SignedVector, Vector};
use crate::__private::{Accumulate, Builtin};
use crate::library::half::half_operand;
use half::f16;
use lanecast_macros::library;
use std::fmt;
use std::iter::{Product, Sum};
use std::ops::*;

/// An operator in its three forms, and its compound assignment in two. `$lane_method` is what it does to one lane.
macro_rules! operator {
    (
        $vector:ident $lane:ident [$($field:ident)*]: $trait:ident $method:ident $assign_trait:ident $assign:ident,
        $lane_method:ident $($cast:ty)?
    ) => {
        operator!(@forms $vector $lane: $trait $method $assign_trait $assign);
        operator!(@whole $vector [$($field)*]: $trait $method, $lane_method ($($cast)?));
    };
    (@whole $vector:ident [$($field:ident)*]: $trait:ident $method:ident, $lane_method:ident $cast:tt) => {
        impl $trait for $vector {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self { $($field: self.$field.$lane_method(operator!(@operand other.$field, $cast))),* }
            }
        }
    };
    (@operand $operand:expr, ($($cast:ty)?)) => {
        $operand $(as $cast)?
    };
    (@forms $vector:ident $lane:ident: $trait:ident $method:ident $assign_trait:ident $assign:ident) => {
        impl $trait<$lane> for $vector {
            type Output = Self;

            #[inline]
            fn $method(self, other: $lane) -> Self {
                <Self as $trait>::$method(self, Self::splat(other))
            }
        }

        impl $trait<$vector> for $lane {
            type Output = $vector;

            #[inline]
            fn $method(self, other: $vector) -> $vector {
                <$vector as $trait>::$method($vector::splat(self), other)
            }
        }

        impl $assign_trait for $vector {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = <Self as $trait>::$method(*self, other);
            }
        }

        impl $assign_trait<$lane> for $vector {
            #[inline]
            fn $assign(&mut self, other: $lane) {
                *self = <Self as $trait>::$method(*self, Self::splat(other));
            }
        }
    };
}

macro_rules! unary_operator {
    ($vector:ident [$($field:ident)*]: $trait:ident $method:ident, $lane_method:ident) => {
        impl $trait for $vector {
            type Output = Self;

            #[inline]
            fn $method(self) -> Self {
                Self { $($field: self.$field.$lane_method()),* }
            }
        }
    };
}

/// `sum` and `product` of an iterator's vectors, lane by lane.
macro_rules! accumulate {
    ($vector:ident $lane:ident) => {
        impl Accumulate for $vector {
            const EMPTY_SUM: Self = Self::splat($lane::EMPTY_SUM);
            const EMPTY_PRODUCT: Self = Self::splat($lane::EMPTY_PRODUCT);
        }

        accumulate!($vector: Sum sum, EMPTY_SUM, Add::add);
        accumulate!($vector: Product product, EMPTY_PRODUCT, Mul::mul);
    };
    ($vector:ident: $trait:ident $method:ident, $empty:ident, $operator:path) => {
        impl $trait for $vector {
            fn $method<I: Iterator<Item = Self>>(vectors: I) -> Self {
                vectors.fold(Self::$empty, $operator)
            }
        }

        impl<'a> $trait<&'a Self> for $vector {
            fn $method<I: Iterator<Item = &'a Self>>(vectors: I) -> Self {
                vectors.copied().$method()
            }
        }
    };
}

/// The operators and traits of each kind of lane.
macro_rules! kind {
    (bits $vector:ident $lane:ident $fields:tt) => {
        impl Builtin for $vector {}
        impl Eq for $vector {}
        impl std::hash::Hash for $vector {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.to_array().hash(state);
            }
        }
        operator!($vector $lane $fields: BitAnd bitand BitAndAssign bitand_assign, bitand);
        operator!($vector $lane $fields: BitOr bitor BitOrAssign bitor_assign, bitor);
        operator!($vector $lane $fields: BitXor bitxor BitXorAssign bitxor_assign, bitxor);
        unary_operator!($vector $fields: Not not, not);
    };
    (arithmetic $vector:ident $lane:ident $fields:tt: $add:ident $sub:ident $mul:ident $div:ident $rem:ident) => {
        impl NumberVector for $vector {}
        const _: () = assert!(size_of::<$vector>() == size_of::<<$vector as Vector>::Array>());
        // SAFETY: it is `repr(C)`, its lanes are numbers, and the assertion shows that it has no padding.
        unsafe impl bytemuck::Pod for $vector {}
        // SAFETY: the same.
        unsafe impl bytemuck::Zeroable for $vector {}
        operator!($vector $lane $fields: Add add AddAssign add_assign, $add);
        operator!($vector $lane $fields: Sub sub SubAssign sub_assign, $sub);
        operator!($vector $lane $fields: Mul mul MulAssign mul_assign, $mul);
        operator!($vector $lane $fields: Div div DivAssign div_assign, $div);
        operator!($vector $lane $fields: Rem rem RemAssign rem_assign, $rem);
    };
    (real $vector:ident $lane:ident $fields:tt) => {
        impl SignedVector for $vector {}
        impl FloatVector for $vector {}
        kind!(arithmetic $vector $lane $fields: add sub mul div rem);
        unary_operator!($vector $fields: Neg neg, neg);
    };
    (bool $vector:ident $lane:ident $fields:tt) => {
        impl BoolVector for $vector {}
        kind!(bits $vector $lane $fields);
    };
    (unsigned $vector:ident $lane:ident $fields:tt) => {
        impl IntegerVector for $vector {}
        accumulate!($vector $lane);
        kind!(bits $vector $lane $fields);
        kind!(arithmetic $vector $lane $fields: wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem);
        operator!($vector $lane $fields: Shl shl ShlAssign shl_assign, wrapping_shl u32);
        operator!($vector $lane $fields: Shr shr ShrAssign shr_assign, wrapping_shr u32);
    };
    (signed $vector:ident $lane:ident $fields:tt) => {
        impl SignedVector for $vector {}
        kind!(unsigned $vector $lane $fields);
        unary_operator!($vector $fields: Neg neg, wrapping_neg);
    };
    (float $vector:ident $lane:ident $fields:tt) => {
        impl Builtin for $vector {}
        accumulate!($vector $lane);
        kind!(real $vector $lane $fields);
    };
    (half $vector:ident $lane:ident $fields:tt) => {
        half_operand!($vector);
        kind!(real $vector $lane $fields);
    };
}

macro_rules! vector {
    ($vector:ident: $lanes:literal x $lane:ident $kind:ident, align $align:literal, $mask:ident [$($field:ident)*]) => {
        #[doc = concat!($lanes, " lanes of `", stringify!($lane), "`, aligned to ", $align, " bytes.")]
        ///
        /// Operators work lane by lane, between two vectors or with a scalar on either side. Integer lanes wrap, even
        /// in a debug build, and only a zero divisor panics. See [`Vector`] and its subtraits for the methods.
        #[library(vector)]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align($align))]
        #[allow(non_camel_case_types)]
        pub struct $vector {
            $(#[doc = concat!("Lane `", stringify!($field), "`.")] pub $field: $lane,)*
        }

        #[library(plain)]
        impl $vector {
            /// The vector with these lanes.
            #[inline]
            #[allow(clippy::too_many_arguments)]
            pub const fn new($($field: $lane),*) -> Self {
                Self { $($field),* }
            }

            /// The vector with `value` in every lane.
            #[inline]
            pub const fn splat(value: $lane) -> Self {
                Self { $($field: value),* }
            }
        }

        impl super::methods::Sealed for $vector {}

        impl Vector for $vector {
            type Lane = $lane;
            type Array = [$lane; $lanes];
            type Mask = $mask;
            type Wide = <$lane as super::lane::Lane>::Wide;
            const LANES: usize = $lanes;

            #[inline]
            fn from_fn(lane: impl Fn(usize) -> $lane) -> Self {
                std::array::from_fn(lane).into()
            }
        }

        impl LaneOf<$lanes> for $lane {
            type Vector = $vector;
        }

        impl From<[$lane; $lanes]> for $vector {
            #[inline]
            fn from([$($field),*]: [$lane; $lanes]) -> Self {
                Self { $($field),* }
            }
        }

        impl From<$vector> for [$lane; $lanes] {
            #[inline]
            fn from(vector: $vector) -> Self {
                [$(vector.$field),*]
            }
        }

        impl fmt::Display for $vector {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write_lanes(f, &self.to_array())
            }
        }

        kind!($kind $vector $lane [$($field)*]);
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

/// Each row has a lane, its kind, and its four vectors with their alignments.
macro_rules! family {
    ($(
        $lane:ident $kind:ident:
        $two:ident $a:literal, $three:ident $b:literal, $four:ident $c:literal, $eight:ident $d:literal;
    )*) => {$(
        vector!($two: 2 x $lane $kind, align $a, bool2 [x y]);
        vector!($three: 3 x $lane $kind, align $b, bool3 [x y z]);
        vector!($four: 4 x $lane $kind, align $c, bool4 [x y z w]);
        vector!($eight: 8 x $lane $kind, align $d, bool8 [x y z w x2 y2 z2 w2]);
    )*};
}

// As in CUDA, three lanes are aligned as one is, and any other number as the whole is, up to 16 bytes.
family! {
    bool bool:    bool2 2,    bool3 1,   bool4 4,    bool8 8;
    i8 signed:    char2 2,    char3 1,   char4 4,    char8 8;
    u8 unsigned:  uchar2 2,   uchar3 1,  uchar4 4,   uchar8 8;
    i16 signed:   short2 4,   short3 2,  short4 8,   short8 16;
    u16 unsigned: ushort2 4,  ushort3 2, ushort4 8,  ushort8 16;
    i32 signed:   int2 8,     int3 4,    int4 16,    int8 16;
    u32 unsigned: uint2 8,    uint3 4,   uint4 16,   uint8 16;
    i64 signed:   long2 16,   long3 8,   long4 16,   long8 16;
    u64 unsigned: ulong2 16,  ulong3 8,  ulong4 16,  ulong8 16;
    f16 half:     half2 4,    half3 2,   half4 8,    half8 16;
    f32 float:    float2 8,   float3 4,  float4 16,  float8 16;
    f64 float:    double2 16, double3 8, double4 16, double8 16;
}
