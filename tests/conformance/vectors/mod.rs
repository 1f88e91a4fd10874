//! Vector types: their fields, their loads and stores, and what their methods mean.

mod family;

use crate::harness::{LENGTHS, Unaligned, below, noise};
use lanecast::prelude::*;
use std::collections::HashSet;

macro_rules! vectors {
    ($($module:ident: $vector:ident of $lane:ident, $align:literal, $edges:expr;)*) => {$(
        mod $module {
            use super::*;

            /// Never zero, so that any of them can divide.
            fn lane(seed: usize) -> $lane {
                let edges = $edges;
                edges[noise(seed) as usize % edges.len()]
            }

            fn vector(seed: usize) -> $vector {
                $vector::new(lane(4 * seed), lane(4 * seed + 1), lane(4 * seed + 2), lane(4 * seed + 3))
            }

            lanewise! {
                fn construction_and_fields(a: $vector = vector, s: $lane = lane) -> [$vector; 5] {
                    let (mut changed, $vector { x, w: last, .. }) = (a, a);
                    changed.y = s;
                    let lane = if s < x { &mut changed.z } else { &mut changed.w };
                    *lane = last;
                    [$vector::new(a.w, a.z, a.y, a.x), $vector::splat(s), $vector { z: s, ..a }, $vector::default(), changed]
                }

                fn equality(a: $vector = vector, s: $lane = lane) -> [bool; 3] {
                    let b = $vector { z: s, ..a };
                    [a == b, a != b, b == $vector::splat(s)]
                }
            }

            #[test]
            fn uniform_operands_and_fields_in_place() {
                #[kernel]
                fn scale(by: $vector, divisor: $lane, out: &mut [$vector]) {
                    for i in parallel(0..out.len()) {
                        out[i] = out[i] * by / divisor + out[i] / (2 as $lane);
                        out[i].y = out[i].x;
                    }
                }
                for len in LENGTHS {
                    let mut out = Unaligned::from_fn(len, vector);
                    agree!(scale(vector(len), lane(len)) => out);
                }
            }

            #[test]
            fn load_and_store() {
                #[kernel]
                fn shift(input: &[$lane], out: &mut [$lane]) {
                    for i in parallel(0..out.len() / 4) {
                        let sum = $vector::load::<$align>(input, 4 * i) + $vector::load::<1>(&input[1..], 4 * i + 2);
                        let mut local = [input[i]; 6];
                        sum.store::<1>(&mut local, i % 3);
                        $vector::load::<1>(&local, 1).store::<$align>(out, 4 * i);
                    }
                }
                for len in LENGTHS {
                    let (input, mut out) = (Unaligned::from_fn(len + 3, lane), Unaligned::filled(len, lane(0)));
                    agree!(shift(&*input) => out);
                }
            }
        }
    )*};
}

vectors! {
    of_uchar4: uchar4 of u8, 4, [1, 2, 3, 7, 100, 127, 128, 200, 255];
    of_short4: short4 of i16, 8, [1, -1, 2, -2, 3, -7, 255, 256, 12345, i16::MAX, i16::MIN];
    of_float4: float4 of f32, 16, [1.0, -1.0, 0.1, 3.0, -7.5, 1e6, f32::INFINITY, f32::NAN];
}

#[test]
fn integer_lanes_wrap_and_truncate() {
    let v = short4::new(i16::MIN, i16::MAX, -7, 7);
    assert_eq!(v / -1, short4::new(i16::MIN, -i16::MAX, 7, -7));
    assert_eq!(v / 2, short4::new(-16384, 16383, -3, 3));
    assert_eq!(v + 1, short4::new(-32767, i16::MIN, -6, 8));
    assert_eq!(3 - uchar4::splat(4), uchar4::splat(255));
}

#[test]
fn methods_mean_what_their_names_say() {
    let (a, b) = (float3::new(2.0, -3.0, 6.0), float3::new(1.0, 5.0, 6.0));
    assert_eq!((a.dot(b), a.length(), a.lane_sum(), a.lane_min(), a.lane_max()), (23.0, 7.0, 5.0, -3.0, 6.0));
    assert_eq!(a.cross(b), float3::new(-48.0, -6.0, 13.0));
    assert_eq!(float2::new(0.0, -4.0).normalize(), float2::new(0.0, -1.0));
    assert_eq!(a.clamp(float3::splat(0.0), float3::splat(4.0)), float3::new(2.0, 0.0, 4.0));
    assert_eq!(a.swizzle([2, 2, 0, 1]), float4::new(6.0, 6.0, 2.0, -3.0));
    assert_eq!((a.xy(), a.swizzle([1, 2, 0, 0]).xyz()), (float2::new(2.0, -3.0), float3::new(-3.0, 6.0, 2.0)));
    let masks = [a.lanes_lt(b), a.lanes_le(b), a.lanes_gt(b), a.lanes_ge(b), a.lanes_eq(b), a.lanes_ne(b)];
    let ones = masks.map(|mask| mask.cast::<int3>().to_array());
    assert_eq!(ones, [[0, 1, 0], [0, 1, 1], [1, 0, 0], [1, 0, 1], [0, 0, 1], [1, 1, 0]]);
    assert_eq!((masks[0].any(), masks[0].all(), masks[0].select(a, b)), (true, false, float3::new(1.0, -3.0, 6.0)));
    let wide = int4::new(-1, 255, 256, i32::MIN);
    assert_eq!((wide.cast(), wide.saturating_cast()), (uchar4::new(255, 255, 0, 0), uchar4::new(0, 255, 255, 0)));
    // The squares are too great for an `f16`.
    assert_eq!(float2::new(300.0, 400.0).cast::<half2>().length(), f16::from_f32(500.0));
}

lanewise! {
    fn a_ray_meets_a_sphere(x: u32 = below(100), y: u32 = below(77)) -> uchar4 {
        const CENTRE: float3 = float3::new(0.0, 0.0, 3.0);
        let ray = float3::from([x as f32 / 100.0 - 0.5, y as f32 / 77.0 - 0.5, 1.0]).normalize();
        let along = ray.dot(CENTRE);
        let square = 1.0 - (CENTRE - along * ray).dot(CENTRE - ray * along);
        if square < 0.0 {
            return uchar4::default();
        }
        let [r, g, b]: [f32; 3] = ((along - square.sqrt()) * ray - CENTRE).cross(ray).abs().map(f32::sqrt).into();
        (float4::new(r, g, b, 1.0).swizzle([2, 1, 0, 3]) * 255.0).round().cast::<uchar4>() >> 1 | 1
    }
}

#[test]
fn generic_code_mixes_vectors_with_their_lanes() {
    #[kernel]
    fn scale<V: NumberVector>(by: V::Lane, v: &mut [V]) -> V::Lane {
        for i in parallel(0..v.len()) {
            v[i] = (v[i] * by - by) / by + by;
        }
        v[5].xyz().lane(2)
    }
    let mut v = Unaligned::from_fn(21, |i| int4::new(1, -2, 3, 4) << i as i32);
    assert_eq!(agree!(scale(7) => v), 102);
}

#[test]
fn vectors_add_up_lane_by_lane() {
    #[kernel]
    fn totals(points: &[float3], pixels: &[uchar4]) -> (float3, uchar4, uchar4) {
        let odd = pixels.iter().map(|&pixel| pixel | 1);
        (parallel(0..points.len()).map(|i| points[i]).sum(), pixels.iter().sum(), odd.product())
    }
    let points: Vec<_> = (0..999).map(|i| float3::new(0.1, i as f32, -0.0)).collect();
    let (_, sum, _) = agree!(totals(&points, &[uchar4::new(1, 2, 3, 100); 3]));
    assert_eq!(sum, uchar4::new(3, 6, 9, 44));
}

#[test]
fn a_lane_that_is_not_there_faults() {
    #[kernel]
    fn pick(v: half3, position: usize) -> f16 {
        v.lane(position)
    }
    assert_eq!(faults!(pick(half3::default(), 3)), "index out of bounds: the len is 3 but the index is 3");
}

#[test]
fn a_zero_in_any_lane_of_a_divisor_faults() {
    #[kernel]
    fn divide(a: short4, b: &[short4], out: &mut [short4]) {
        for i in parallel(0..out.len()) {
            out[i] = a / b[i];
        }
    }
    let mut b = [short4::splat(1); 21];
    b[19].z = 0;
    assert_eq!(faults!(divide(short4::splat(5), &b, &mut [short4::default(); 21])), "attempt to divide by zero");
}

#[test]
fn a_load_or_store_outside_the_slice_or_its_promise_faults() {
    #[kernel]
    fn copy(input: &[i16], from: usize, to: usize, out: &mut [i16]) {
        let lanes = short4::load::<8>(input, from);
        lanes.store::<4>(out, to);
    }
    let (input, mut out) = ([5; 11], [1; 11]);
    assert_eq!(faults!(copy(&input, 2, 0, &mut out)), "index 2 is not a multiple of 8 bytes into the slice");
    assert_eq!(faults!(copy(&input, 0, 1, &mut out)), "index 1 is not a multiple of 4 bytes into the slice");
    assert_eq!(faults!(copy(&input, 4, 8, &mut out)), "4 lanes at index 8 are out of range for slice of length 11");
    assert!(faults!(copy(&input, usize::MAX - 3, 0, &mut out)).contains("out of range"));
    assert!(faults!(copy(&input[..3], 0, 0, &mut out)).contains("out of range"));
    assert_eq!(out, [1; 11]);
}

#[test]
fn vectors_print_and_hash() {
    assert_eq!(
        format!("{:.1} {}", float4::splat(0.25), short4::new(1, -2, 3, 4)),
        "(0.2, 0.2, 0.2, 0.2) (1, -2, 3, 4)"
    );
    assert_eq!(format!("{:?}", uchar4::splat(1)), "uchar4 { x: 1, y: 1, z: 1, w: 1 }");
    assert_eq!(HashSet::from([short4::splat(1), short4::new(1, 1, 1, 1), short4::default()]).len(), 2);
}
