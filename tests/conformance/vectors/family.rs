//! Every operator and method of every vector type.
//!
//! The kernels are generic, so that rustc reads each once. The plain call goes lane by lane, and they do not.

use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;
use std::fmt::Debug;
use std::ops::*;

/// More than one gang of the narrowest lanes, and no multiple of any.
const LEN: usize = 67;

/// Lanes that are never zero, so that any of them can divide.
trait Edges: Copy + Debug {
    fn edge(seed: usize) -> Self;
}

macro_rules! edges {
    ($($($lane:ident)*: $edges:expr;)*) => {$($(
        impl Edges for $lane {
            fn edge(seed: usize) -> Self {
                let edges = $edges;
                edges[noise(seed) as usize % edges.len()]
            }
        }
    )*)*};
}

edges! {
    bool: [false, true, true];
    i8 i16 i32 i64: [1, -1, 2, -2, 3, -7, 65, 100, Self::MAX / 3, Self::MAX, Self::MIN];
    u8 u16 u32 u64: [1, 2, 3, 7, 65, 100, Self::MAX / 2, Self::MAX / 2 + 1, Self::MAX];
    f32 f64: [1.0, -1.0, 0.1, 0.5, 2.5, 3.0, -7.5, 1e6, Self::INFINITY, Self::NAN];
    f16: [1.0, -1.0, 0.1, 0.5, 2.5, 3.0, -7.5, 6e4, 1e-6, f32::INFINITY, f32::NAN].map(f16::from_f32);
}

fn vector<V: Vector<Lane: Edges>>(seed: usize) -> V {
    V::from_fn(|lane| Edges::edge(8 * seed + lane))
}

/// Runs a kernel `fn(a: &[V], b: &[V], s: &[V::Lane], outputs...)`.
macro_rules! run {
    ($kernel:ident for $vector:ty => $($output:ident),*) => {{
        let (a, b) = (Unaligned::from_fn(LEN, vector::<$vector>), Unaligned::from_fn(LEN, |i| vector(i + 9999)));
        let s = Unaligned::from_fn(LEN, Edges::edge);
        $(let mut $output = Unaligned::filled(LEN, Default::default());)*
        agree!($kernel(&*a, &*b, &*s) => $($output),*);
    }};
}

/// Defines a kernel that has each of these operators in all five forms.
macro_rules! operators {
    ($kernel:ident: $($op:tt $assign_op:tt $trait:ident $assign:ident,)*) => {
        #[kernel]
        fn $kernel<V>(a: &[V], b: &[V], s: &[V::Lane], out: &mut [[[V; 3]; [$(stringify!($op)),*].len()]])
        where
            V: Vector $(+ $trait<Output = V> + $trait<V::Lane, Output = V> + $assign + $assign<V::Lane>)*,
            $(V::Lane: $trait<V, Output = V>,)*
        {
            for i in parallel(0..out.len()) {
                let (a, b, s) = (a[i], b[i], s[i]);
                out[i] = [$({
                    // These repeat what is computed below, which costs a device nothing.
                    let (mut whole, mut by_scalar) = (a, a);
                    whole $assign_op b;
                    by_scalar $assign_op s;
                    let is_odd = i % 2 == 1;
                    [if is_odd { whole } else { a $op b }, if is_odd { by_scalar } else { a $op s }, s $op b]
                }),*];
            }
        }
    };
}

operators!(arithmetic: + += Add AddAssign, - -= Sub SubAssign, * *= Mul MulAssign, / /= Div DivAssign,);
operators!(remainders: % %= Rem RemAssign,);
operators!(bits: & &= BitAnd BitAndAssign, | |= BitOr BitOrAssign, ^ ^= BitXor BitXorAssign,);
operators!(shifts: << <<= Shl ShlAssign, >> >>= Shr ShrAssign,);

#[device]
fn common<V: Vector>(a: V, b: V, s: V::Lane, i: usize) -> [V; 5] {
    let mut row = [s; 9];
    a.store::<1>(&mut row, i % 2);
    let mixed = a.lanes_eq(b).select(V::splat(s), b);
    let changed =
        if a == mixed || a != V::from_array(a.to_array()) { V::default() } else { a.map(|_| b.lane(i % V::LANES)) };
    let turned = V::splat(a.swizzle([1, 0]).lane(0));
    [V::load::<1>(&row, 1), mixed, changed, a.lanes_ne(b).select(a, turned), V::from(b.to_array())]
}

#[kernel]
fn of_bools<V: BoolVector>(a: &[V], b: &[V], s: &[bool], out: &mut [[V; 5]], more: &mut [[V; 3]]) {
    for i in parallel(0..out.len()) {
        out[i] = common(a[i], b[i], s[i], i);
        more[i] = [!a[i], V::splat((a[i] & b[i]).any()), V::splat((a[i] | b[i]).all())];
    }
}

#[kernel]
fn of_numbers<V: NumberVector>(
    a: &[V],
    b: &[V],
    s: &[V::Lane],
    out: &mut [[V; 8]],
    masks: &mut [[V::Mask; 4]],
    lanes: &mut [[V::Lane; 4]],
) {
    for i in parallel(0..out.len()) {
        let (a, b, s) = (a[i], b[i], s[i]);
        let [c, d, e, f, g] = common(a, b, s, i);
        out[i] = [c, d, e, f, g, a.min(b), a.max(b), a.clamp(b, V::splat(s))];
        masks[i] = [a.lanes_lt(b), a.lanes_le(b), a.lanes_gt(b), a.lanes_ge(b)];
        lanes[i] = [a.lane_sum(), a.lane_min(), a.lane_max(), a.dot(b)];
    }
}

#[kernel]
fn of_signed<V: SignedVector>(a: &[V], b: &[V], _: &[V::Lane], out: &mut [[V; 2]]) {
    for i in parallel(0..out.len()) {
        out[i] = [-a[i], b[i].abs()];
    }
}

#[kernel]
fn of_integers<V: IntegerVector>(a: &[V], b: &[V], _: &[V::Lane], out: &mut [[V; 3]]) {
    for i in parallel(0..out.len()) {
        out[i] = [!a[i], a[i].saturating_add(b[i]), a[i].saturating_sub(b[i])];
    }
}

#[kernel]
fn of_floats<V: FloatVector>(a: &[V], b: &[V], s: &[V::Lane], out: &mut [[V; 13]]) {
    for i in parallel(0..out.len()) {
        let (a, b, s) = (a[i], b[i], V::splat(s[i]));
        out[i] = [
            a.sqrt(),
            a.recip(),
            a.rsqrt(),
            a.floor(),
            a.ceil(),
            a.trunc(),
            a.round(),
            a.round_ties_even(),
            a.fract(),
            a.copysign(b.is_nan().select(-s.max(V::default()), b)),
            a.mul_add(b, s),
            a.normalize(),
            V::splat(a.length()),
        ];
    }
}

macro_rules! kind {
    (bool $vector:ident) => {
        run!(bits for $vector => out);
        run!(of_bools for $vector => out, more);
    };
    (number $vector:ident) => {
        run!(arithmetic for $vector => out);
        run!(remainders for $vector => out);
        run!(of_numbers for $vector => out, masks, lanes);
    };
    (unsigned $vector:ident) => {
        kind!(number $vector);
        run!(bits for $vector => out);
        run!(shifts for $vector => out);
        run!(of_integers for $vector => out);
    };
    (signed $vector:ident) => {
        kind!(unsigned $vector);
        run!(of_signed for $vector => out);
    };
    (float $vector:ident) => {
        kind!(number $vector);
        run!(of_signed for $vector => out);
        run!(of_floats for $vector => out);
    };
}

macro_rules! family {
    ($($kind:ident: $($vector:ident)*;)*) => {$($(
        #[test]
        fn $vector() {
            kind!($kind $vector);
            let (size, lanes) = (size_of::<<$vector as Vector>::Lane>(), $vector::LANES);
            let alignment = if lanes == 3 { size } else { (size * lanes).min(16) };
            assert_eq!((size_of::<$vector>(), align_of::<$vector>()), (size * lanes, alignment), "CUDA's layout");
        }
    )*)*};
}

family! {
    bool: bool2 bool3 bool4 bool8;
    signed: char2 char3 char4 char8 short2 short3 short4 short8 int2 int3 int4 int8 long2 long3 long4 long8;
    unsigned: uchar2 uchar3 uchar4 uchar8 ushort2 ushort3 ushort4 ushort8;
    unsigned: uint2 uint3 uint4 uint8 ulong2 ulong3 ulong4 ulong8;
    float: half2 half3 half4 half8 float2 float3 float4 float8 double2 double3 double4 double8;
}

#[test]
fn casts() {
    #[device]
    #[derive(Clone, Copy, Debug, Default)]
    struct Every(char3, uchar3, short3, ushort3, int3, uint3, long3, ulong3, half3, float3, double3);

    #[kernel]
    fn cast<V: Vector<Mask = bool3>>(a: &[V], _: &[V], _: &[V::Lane], out: &mut [Every]) {
        for i in parallel(0..out.len()) {
            let a = a[i];
            out[i] = Every(
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
                a.cast(),
            );
        }
    }

    #[kernel]
    fn saturate<V: IntegerVector<Mask = bool3>>(a: &[V], b: &[V], _: &[V::Lane], out: &mut [Every]) {
        for i in parallel(0..out.len()) {
            let (a, out) = (a[i], &mut out[i]);
            (out.0, out.1, out.2, out.3) =
                (a.saturating_cast(), a.saturating_cast(), a.saturating_cast(), a.saturating_cast());
            (out.4, out.5, out.6, out.7) =
                (a.saturating_cast(), a.saturating_cast(), a.saturating_cast(), a.saturating_cast());
            out.10 = a.cross(b[i]).cast();
        }
    }

    macro_rules! each {
        ($kernel:ident: $($vector:ident)*) => { $(run!($kernel for $vector => out);)* };
    }
    each!(cast: bool3 char3 ushort3 int3 uint3 long3 ulong3 half3 float3 double3);
    each!(saturate: char3 uchar3 short3 uint3 long3 ulong3);
}
