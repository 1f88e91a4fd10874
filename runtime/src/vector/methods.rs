//! The methods of vectors, each written once for every type that has it.

use super::lane::{IntegerLane, Lane, LaneOf, NumberLane, SignedLane, WideLane};
use super::{bool3, lanes::*};
use crate::__private::{Returned, Scalar};
use crate::{DeviceType, Float};
use lanecast_macros::library;
use std::fmt::{Debug, Display};
use std::ops::*;

/// A kernel takes whatever has these methods for one IR vector.
pub trait Sealed {}

/// Any vector type.
#[library(public)]
pub trait Vector:
    Sealed + DeviceType + Returned + Default + Debug + Display + PartialEq + From<Self::Array> + Into<Self::Array>
{
    /// The type of each lane.
    type Lane: Lane<Wide = Self::Wide>;
    /// `[Self::Lane; Self::LANES]`
    type Array: AsRef<[Self::Lane]>;
    /// As many lanes of `bool`.
    type Mask: BoolVector;
    #[doc(hidden)]
    type Wide: WideLane;
    /// The number of lanes.
    const LANES: usize;

    #[doc(hidden)]
    fn from_fn(lane: impl Fn(usize) -> Self::Lane) -> Self;

    /// The vector with `value` in every lane.
    fn splat(value: Self::Lane) -> Self {
        repeat(value)
    }

    /// The vector with these lanes.
    fn from_array(lanes: Self::Array) -> Self {
        pack(lanes)
    }

    /// The lanes, in order.
    fn to_array(self) -> Self::Array {
        unpack(self)
    }

    /// The lanes that start at `slice[at]`.
    ///
    /// # Panics
    ///
    /// If they are not all inside the slice, or `at` does not lie a multiple of `ALIGN` bytes into it.
    #[inline]
    #[track_caller]
    fn load<const ALIGN: usize>(slice: &[Self::Lane], at: usize) -> Self {
        check_access::<Self, ALIGN>(slice.len(), at);
        read(slice, at)
    }

    /// Writes the lanes to `slice[at]` and onwards.
    ///
    /// # Panics
    ///
    /// As [`load`](Self::load) does, and then it writes nothing.
    #[inline]
    #[track_caller]
    fn store<const ALIGN: usize>(self, slice: &mut [Self::Lane], at: usize) {
        check_access::<Self, ALIGN>(slice.len(), at);
        write(self, slice, at)
    }

    /// The lane at `position`. It panics if there is none.
    #[track_caller]
    fn lane(self, position: usize) -> Self::Lane {
        lane(self, position)
    }

    /// The lanes at these positions, as a vector of any length: `v.swizzle([2, 1, 0])` is `v.zyx` in a shader.
    fn swizzle<const N: usize>(self, positions: [usize; N]) -> <Self::Lane as LaneOf<N>>::Vector
    where
        Self::Lane: LaneOf<N>,
    {
        pick(self, positions)
    }

    /// The first two lanes.
    fn xy(self) -> <Self::Lane as LaneOf<2>>::Vector {
        pick(self, [0, 1])
    }

    /// The first three lanes.
    fn xyz(self) -> <Self::Lane as LaneOf<3>>::Vector {
        const { assert!(Self::LANES >= 3, "the vector has no `z`") };
        pick(self, [0, 1, 2])
    }

    /// Applies `f` to each lane, as in `v.map(f32::sin)`.
    fn map(self, f: impl Fn(Self::Lane) -> Self::Lane) -> Self {
        one_by_one(self, f)
    }

    /// Converts each lane as `as` would. To or from `f16` it goes by way of `f32`.
    fn cast<To: NumberVector<Mask = Self::Mask>>(self) -> To {
        convert(self)
    }

    /// `==`, lane by lane.
    fn lanes_eq(self, other: Self) -> Self::Mask {
        test(self, other, equal)
    }

    /// `!=`, lane by lane.
    fn lanes_ne(self, other: Self) -> Self::Mask {
        !self.lanes_eq(other)
    }
}

/// A vector of `bool`s, such as a lane-wise comparison gives.
#[library(public)]
pub trait BoolVector:
    Vector<Lane = bool, Wide = bool, Mask = Self>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// Whether any lane is `true`.
    fn any(self) -> bool {
        reduce(self, |a, b| a | b)
    }

    /// Whether every lane is `true`.
    fn all(self) -> bool {
        reduce(self, |a, b| a & b)
    }

    /// The lanes of `yes` where this is `true`, and those of `no` elsewhere.
    fn select<V: Vector<Mask = Self>>(self, yes: V, no: V) -> V {
        blend(self, yes, no)
    }
}

/// A vector of integers or floats. Integers wrap, and `f16`s are computed in `f32` and rounded at the end.
#[library(public)]
pub trait NumberVector:
    Vector<Wide: NumberLane>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Add<<Self as Vector>::Lane, Output = Self>
    + Sub<<Self as Vector>::Lane, Output = Self>
    + Mul<<Self as Vector>::Lane, Output = Self>
    + Div<<Self as Vector>::Lane, Output = Self>
    + Rem<<Self as Vector>::Lane, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// `<`, lane by lane.
    fn lanes_lt(self, other: Self) -> Self::Mask {
        test(self, other, |a, b| a < b)
    }

    /// `<=`, lane by lane.
    fn lanes_le(self, other: Self) -> Self::Mask {
        test(self, other, |a, b| a <= b)
    }

    /// `>`, lane by lane.
    fn lanes_gt(self, other: Self) -> Self::Mask {
        other.lanes_lt(self)
    }

    /// `>=`, lane by lane.
    fn lanes_ge(self, other: Self) -> Self::Mask {
        other.lanes_le(self)
    }

    /// The lesser of each two lanes. A NaN loses to a number.
    fn min(self, other: Self) -> Self {
        zip(self, other, lesser)
    }

    /// The greater of each two lanes. A NaN loses to a number.
    fn max(self, other: Self) -> Self {
        zip(self, other, greater)
    }

    /// `self.max(min).min(max)`, as in CUDA. Unlike a scalar's `clamp`, it never panics, and turns a NaN into `min`.
    fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }

    /// The sum of the lanes, from first to last.
    fn lane_sum(self) -> Self::Lane {
        narrow::<Self>(reduce(self, plus))
    }

    /// The least lane.
    fn lane_min(self) -> Self::Lane {
        narrow::<Self>(reduce(self, lesser))
    }

    /// The greatest lane.
    fn lane_max(self) -> Self::Lane {
        narrow::<Self>(reduce(self, greater))
    }

    /// The sum of the lanes' products, from first to last.
    fn dot(self, other: Self) -> Self::Lane {
        narrow::<Self>(sum_of_products(self, other))
    }

    /// The cross product, for three lanes.
    fn cross(self, other: Self) -> Self
    where
        Self::Mask: IsOfThree,
    {
        let turned = |vector: Self| pick::<Self, Self, 3>(vector, [1, 2, 0]);
        turned(self * turned(other) - turned(self) * other)
    }
}

#[diagnostic::on_unimplemented(message = "only vectors of three lanes have a cross product")]
pub trait IsOfThree {}
impl IsOfThree for bool3 {}

/// A vector of signed integers or of floats.
#[library(public)]
pub trait SignedVector: NumberVector + Vector<Wide: SignedLane> + Neg<Output = Self> {
    /// The magnitude of each lane. That of the least integer wraps to itself.
    fn abs(self) -> Self {
        each(self, magnitude)
    }
}

/// A vector of integers.
#[library(public)]
pub trait IntegerVector:
    NumberVector
    + Vector<Wide: IntegerLane>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
{
    /// `+`, stopping at the limits of a lane.
    fn saturating_add(self, other: Self) -> Self {
        zip(self, other, |a, b| a.saturating_add(b))
    }

    /// `-`, stopping at the limits of a lane.
    fn saturating_sub(self, other: Self) -> Self {
        zip(self, other, |a, b| a.saturating_sub(b))
    }

    /// Converts each lane to the nearest value that `To`'s can hold.
    fn saturating_cast<To: IntegerVector<Mask = Self::Mask>>(self) -> To {
        let (least, greatest) = const { shared_range::<Self::Wide, To::Wide>() };
        convert(each(self, |a| lesser(greater(a, cast(least)), cast(greatest))))
    }
}

/// The least and the greatest integer that both types hold.
const fn shared_range<A: Scalar, B: Scalar>() -> (i64, u64) {
    let least = if A::TYPE.least() > B::TYPE.least() { A::TYPE.least() } else { B::TYPE.least() };
    let greatest = if A::TYPE.greatest() < B::TYPE.greatest() { A::TYPE.greatest() } else { B::TYPE.greatest() };
    (least as i64, greatest as u64)
}

/// Defines the trait, with each of `$method` done to every lane.
macro_rules! float_vector {
    ($($method:ident)*) => {
        /// A vector of floats.
        #[library(public)]
        pub trait FloatVector: SignedVector + Vector<Wide: Float> {
            $(
                #[doc = concat!("[`f32::", stringify!($method), "`] of each lane.")]
                fn $method(self) -> Self {
                    each(self, |a| a.$method())
                }
            )*

            /// [`rsqrt`](crate::rsqrt) of each lane.
            fn rsqrt(self) -> Self {
                each(self, |a| a.sqrt().recip())
            }

            /// The magnitudes of these lanes, with the signs of `sign`'s.
            fn copysign(self, sign: Self) -> Self {
                zip(self, sign, |a, b| a.copysign(b))
            }

            /// `self * factor + addend`, fused.
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                zip3(self, factor, addend, |a, b, c| a.mul_add(b, c))
            }

            /// Which lanes are NaN.
            fn is_nan(self) -> Self::Mask {
                self.lanes_ne(self)
            }

            /// The square root of `self.dot(self)`.
            fn length(self) -> Self::Lane {
                narrow::<Self>(sum_of_products(self, self).sqrt())
            }

            /// Each lane times the reciprocal of the length.
            fn normalize(self) -> Self {
                let factor = sum_of_products(self, self).sqrt().recip();
                each(self, |a| a * factor)
            }
        }
    };
}

float_vector!(sqrt recip floor ceil trunc round round_ties_even fract);
