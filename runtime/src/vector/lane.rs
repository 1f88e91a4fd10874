//! What a lane may be, and how the plain call computes on one.
//!
//! A kernel calls none of these methods. Those with the name of one of std's go to the kernel standard library.

use super::Vector;
use crate::__private::{Integer, Number, Reflect, Scalar};
use crate::DeviceType;
use half::f16;
use std::ops::{Add, Mul};

/// A scalar of which there is a vector of `N` lanes.
pub trait LaneOf<const N: usize>: Sized {
    /// That vector.
    type Vector: Vector<Lane = Self>;
}

pub trait Lane: DeviceType + Reflect + PartialEq + LaneOf<2> + LaneOf<3> + LaneOf<4> + LaneOf<8> {
    /// What it computes in: `f32` for `f16`, and else itself.
    type Wide: WideLane;
    const IS_HALF: bool = false;

    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
}

/// Any scalar's value, without loss.
pub enum Exact {
    Integer(i128),
    Float(f64),
}

pub trait WideLane: Scalar + PartialEq {
    const IS_BOOL: bool = false;

    fn exact(self) -> Exact;
}

/// Integers wrap.
pub trait NumberLane: WideLane + Number {
    /// What `as` would give from the type that `value` came from.
    fn from_exact(value: Exact) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

pub trait IntegerLane: NumberLane + Integer {
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
}

pub trait SignedLane: NumberLane {
    fn magnitude(self) -> Self;
}

impl Lane for f16 {
    type Wide = f32;
    const IS_HALF: bool = true;

    #[inline]
    fn widen(self) -> f32 {
        self.to_f32()
    }

    #[inline]
    fn narrow(wide: f32) -> Self {
        Self::from_f32(wide)
    }
}

/// Defines each method by the inherent one after the `=`.
macro_rules! forward {
    ($($method:ident($($other:ident)?) = $inherent:ident;)*) => {$(
        #[inline]
        fn $method(self, $($other: Self)?) -> Self {
            Self::$inherent(self, $($other)?)
        }
    )*};
}

macro_rules! lane {
    ($lane:ident, $exact:ident $(, $is_bool:ident)?) => {
        impl Lane for $lane {
            type Wide = Self;

            #[inline]
            fn widen(self) -> Self {
                self
            }

            #[inline]
            fn narrow(wide: Self) -> Self {
                wide
            }
        }

        impl WideLane for $lane {
            $(const $is_bool: bool = true;)?

            #[inline]
            fn exact(self) -> Exact {
                Exact::$exact(self.into())
            }
        }
    };
}

macro_rules! numbers {
    ($($lane:ident)*: $exact:ident, $plus:ident, $times:ident) => {$(
        lane!($lane, $exact);

        impl NumberLane for $lane {
            #[inline]
            fn from_exact(value: Exact) -> Self {
                match value {
                    Exact::Integer(integer) => integer as Self,
                    Exact::Float(float) => float as Self,
                }
            }

            forward! { plus(other) = $plus; times(other) = $times; lesser(other) = min; greater(other) = max; }
        }
    )*};
}

macro_rules! implement {
    ($trait:ident for $($lane:ident)*: $methods:tt) => {$(
        impl $trait for $lane {
            forward! $methods
        }
    )*};
}

lane!(bool, Integer, IS_BOOL);
numbers!(i8 u8 i16 u16 i32 u32 i64 u64: Integer, wrapping_add, wrapping_mul);
numbers!(f32 f64: Float, add, mul);
implement!(IntegerLane for i8 u8 i16 u16 i32 u32 i64 u64: {
    saturating_add(other) = saturating_add;
    saturating_sub(other) = saturating_sub;
});
implement!(SignedLane for i8 i16 i32 i64: { magnitude() = wrapping_abs; });
implement!(SignedLane for f32 f64: { magnitude() = abs; });
