//! The functions that the vectors' methods are built from, each in a form for the plain call and one for kernels.
//!
//! The plain call goes lane by lane. A kernel passes a whole vector off as one lane, so that each operation is done to
//! all its lanes at once. A closure given to [`each`], [`zip`] or [`test`] must therefore have no branch and no `==`.

use super::Vector;
use super::lane::{Lane, NumberLane, SignedLane, WideLane};
use crate::library::half::{narrow_half, widen_half};
use lanecast_macros::library;

/// A vector or a lane, as the type that it computes in.
#[library]
fn widen_whole<V: Vector, S>(lanes: S) -> V::Wide {
    if <V::Lane as Lane>::IS_HALF { primitive!(Same, widen_half(lanes)) } else { primitive!(Same, lanes) }
}

#[library]
fn narrow_whole<V: Vector, To>(wide: V::Wide) -> To {
    if <V::Lane as Lane>::IS_HALF { narrow_half(primitive!(Same, wide)) } else { primitive!(Same, wide) }
}

fn wide_lane<V: Vector>(vector: V, position: usize) -> V::Wide {
    lane(vector, position).widen()
}

two_forms! {
    #[track_caller]
    pub fn lane[V: Vector](vector: V, position: usize) -> V::Lane {
        vector.into().as_ref()[position]
    } in kernel {
        let lanes: [V::Lane; 8] = primitive!(Unpack, vector);
        lanes[position]
    }

    pub fn unpack[V: Vector](vector: V) -> V::Array {
        vector.into()
    } in kernel {
        primitive!(Unpack, vector)
    }

    pub fn pack[V: Vector](lanes: V::Array) -> V {
        lanes.into()
    } in kernel {
        primitive!(Pack, lanes, |lane: V::Lane| lane)
    }

    pub fn repeat[V: Vector](value: V::Lane) -> V {
        V::from_fn(|_| value)
    } in kernel {
        primitive!(Splat, value, V::LANES)
    }

    /// `To` must have `N` lanes.
    pub fn pick[V: Vector, To: Vector<Lane = V::Lane>, const N: usize](vector: V, positions: [usize; N]) -> To {
        To::from_fn(|position| lane(vector, positions[position]))
    } in kernel {
        primitive!(Pack, positions, |position: usize| lane(vector, position))
    }

    /// Unlike [`each`], it calls `f` once for each lane in a kernel too.
    pub fn one_by_one[V: Vector](vector: V, f: impl Fn(V::Lane) -> V::Lane) -> V {
        V::from_fn(|position| f(lane(vector, position)))
    } in kernel {
        primitive!(Pack, vector, f)
    }

    pub fn each[V: Vector](vector: V, f: impl Fn(V::Wide) -> V::Wide) -> V {
        V::from_fn(|position| Lane::narrow(f(wide_lane(vector, position))))
    } in kernel {
        narrow_whole::<V, V>(f(widen_whole::<V, V>(vector)))
    }

    pub fn zip[V: Vector](a: V, b: V, f: impl Fn(V::Wide, V::Wide) -> V::Wide) -> V {
        V::from_fn(|position| Lane::narrow(f(wide_lane(a, position), wide_lane(b, position))))
    } in kernel {
        narrow_whole::<V, V>(f(widen_whole::<V, V>(a), widen_whole::<V, V>(b)))
    }

    pub fn zip3[V: Vector](a: V, b: V, c: V, f: impl Fn(V::Wide, V::Wide, V::Wide) -> V::Wide) -> V {
        V::from_fn(|position| Lane::narrow(f(wide_lane(a, position), wide_lane(b, position), wide_lane(c, position))))
    } in kernel {
        narrow_whole::<V, V>(f(widen_whole::<V, V>(a), widen_whole::<V, V>(b), widen_whole::<V, V>(c)))
    }

    pub fn test[V: Vector](a: V, b: V, f: impl Fn(V::Wide, V::Wide) -> bool) -> V::Mask {
        Vector::from_fn(|position| f(wide_lane(a, position), wide_lane(b, position)))
    } in kernel {
        primitive!(Same, f(widen_whole::<V, V>(a), widen_whole::<V, V>(b)))
    }

    /// Combines the lanes from first to last.
    pub fn reduce[V: Vector](vector: V, f: impl Fn(V::Wide, V::Wide) -> V::Wide) -> V::Wide {
        (1..V::LANES).fold(wide_lane(vector, 0), |so_far, position| f(so_far, wide_lane(vector, position)))
    } in kernel {
        primitive!(Reduce, widen_whole::<V, V>(vector), f)
    }

    pub fn sum_of_products[V: Vector<Wide: NumberLane>](a: V, b: V) -> V::Wide {
        let product = |position| wide_lane(a, position).times(wide_lane(b, position));
        (1..V::LANES).fold(product(0), |sum, position| sum.plus(product(position)))
    } in kernel {
        let products = widen_whole::<V, V>(a) * widen_whole::<V, V>(b);
        primitive!(Reduce, products, |sum: V::Wide, product: V::Wide| sum + product)
    }

    pub fn narrow[V: Vector](wide: V::Wide) -> V::Lane {
        Lane::narrow(wide)
    } in kernel {
        narrow_whole::<V, V::Lane>(wide)
    }

    pub fn blend[V: Vector](mask: V::Mask, yes: V, no: V) -> V {
        V::from_fn(|position| lane(if lane(mask, position) { yes } else { no }, position))
    } in kernel {
        primitive!(Select, mask, yes, no)
    }

    /// `To` must have as many lanes.
    pub fn convert[V: Vector, To: Vector<Wide: NumberLane>](vector: V) -> To {
        To::from_fn(|position| Lane::narrow(cast(wide_lane(vector, position))))
    } in kernel {
        narrow_whole::<To, To>(cast(widen_whole::<V, V>(vector)))
    }

    pub fn read[V: Vector](slice: &[V::Lane], at: usize) -> V {
        V::from_fn(|position| slice[at + position])
    } in kernel {
        primitive!(LoadVector, slice, at, V::LANES)
    }

    pub fn write[V: Vector](vector: V, slice: &mut [V::Lane], at: usize) -> () {
        slice[at..at + V::LANES].copy_from_slice(vector.into().as_ref())
    } in kernel {
        primitive!(StoreVector, slice, at, vector)
    }

    pub fn cast[S: WideLane, To: NumberLane](value: S) -> To {
        To::from_exact(value.exact())
    } in kernel {
        // A `bool` can be cast only to an integer.
        if S::IS_BOOL {
            let bit: u8 = cast!(value);
            cast!(bit)
        } else {
            cast!(value)
        }
    }

    pub fn equal[T: WideLane](a: T, b: T) -> bool {
        a == b
    } in kernel {
        primitive!(Equal, a, b)
    }

    pub fn plus[T: NumberLane](a: T, b: T) -> T {
        a.plus(b)
    } in kernel {
        a + b
    }

    pub fn lesser[T: NumberLane](a: T, b: T) -> T {
        a.lesser(b)
    } in kernel {
        a.min(b)
    }

    pub fn greater[T: NumberLane](a: T, b: T) -> T {
        a.greater(b)
    } in kernel {
        a.max(b)
    }

    pub fn magnitude[T: SignedLane](a: T) -> T {
        a.magnitude()
    } in kernel {
        lanewise!(Unary(Abs), a)
    }
}

/// Panics unless a `V` at element `at` lies inside a slice of `len`, and as far into it as `ALIGN` promises.
#[library(plain)]
#[inline]
#[track_caller]
pub fn check_access<V: Vector, const ALIGN: usize>(len: usize, at: usize) {
    const { assert!(ALIGN.is_power_of_two(), "`ALIGN` must be a power of two") };
    let (lanes, step) = (V::LANES, const { ALIGN.div_ceil(size_of::<V::Lane>()) });
    assert!(
        at < len.saturating_sub(lanes - 1),
        "{lanes} lanes at index {at} are out of range for slice of length {len}"
    );
    assert!(at.is_multiple_of(step), "index {at} is not a multiple of {ALIGN} bytes into the slice");
}

#[library]
impl<V: Vector, const N: usize, T> From<[T; N]> for V {
    fn from(lanes: [T; N]) -> V {
        pack(primitive!(Same, lanes))
    }
}

#[library]
impl<V: Vector, const N: usize, T> From<V> for [T; N] {
    fn from(vector: V) -> [T; N] {
        primitive!(Unpack, vector)
    }
}
