//! Kinds of fault that other kernel compilers have shipped.

use crate::harness::{Unaligned, devices};
use lanecast::prelude::*;

/// A function with a known answer, run once on constants, and once on inputs from slices with others in between.
macro_rules! cases {
    ($(fn $name:ident($($input:ident: $ty:ty = $value:expr, $other:expr);*) -> $result:ty = $answer:expr, $body:block)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn case($($input: $ty),*) -> $result $body

            #[kernel]
            fn on_constants(out: &mut [$result]) {
                for i in parallel(0..out.len()) {
                    out[i] = case($($value),*);
                }
            }

            #[kernel]
            fn on_slices($($input: &[$ty],)* out: &mut [$result]) {
                for i in parallel(0..out.len()) {
                    out[i] = case($($input[i]),*);
                }
            }

            let (mut out, answer): (_, $result) = (Unaligned::filled(37, <$result>::default()), $answer);
            agree!(on_constants() => out);
            assert_eq!(format!("{:?}", out[0]), format!("{answer:?}"));
            $(let $input = Unaligned::<$ty>::from_fn(37, |i| if i % 3 == 0 { $value } else { $other });)*
            out.fill(<$result>::default());
            agree!(on_slices($(&*$input),*) => out);
            assert_eq!(format!("{:?}", out[0]), format!("{answer:?}"));
        }
    )*};
}

#[device]
fn triple(mut x: u32) -> u32 {
    x *= 3;
    x
}

#[device]
fn set_unless_zero(x: u32, out: &mut u32) {
    if x == 0 {
        return;
    }
    *out = 1;
}

cases! {
    fn short_circuit(x: u32 = 0, 1) -> u32 = 10, {
        let mut n = 0;
        if x == 0 || { n += 1; n > 5 } { n += 10 }
        n
    }
    fn if_as_a_value(a: i32 = 1, 3; b: i32 = 2, 2) -> i32 = 7, { if a < b { 7 } else { 9 } }
    fn mut_parameter(a: u32 = 5, 6) -> u32 = 20, { triple(a) + a }
    fn variable_with_a_constant_start(start: u32 = 64, 5) -> u32 = 6, {
        let (mut s, mut n) = (start / 2, 0);
        while s > 0 { s /= 2; n += 1 }
        n
    }
    fn return_in_a_helper(x: u32 = 0, 1) -> u32 = 5, {
        let mut out = 0;
        set_unless_zero(x, &mut out);
        out + 5
    }
    fn load_moved_past_a_store(i: usize = 0, 1) -> [u32; 2] = [8, 3], {
        let mut a = [3, 4];
        let t = a[i];
        a[i] = 8;
        a[1 - i] = t;
        a
    }
    fn store_before_continue(skipped: u32 = 1, 0) -> u32 = 52, {
        let (mut p, mut s) = (1, 0);
        for i in 0..3 { s += p; p = i; if i == skipped { continue } p = 50 }
        s
    }
    fn continue_with_break(last: u32 = 4, 7) -> u32 = 7, {
        let mut s = 0;
        for i in 0..9 {
            if i % 3 == 0 { continue }
            if i > last { break }
            s += i
        }
        s
    }
    fn labelled_break(stop: u32 = 2, 9) -> u32 = 2, {
        let mut s = 0;
        'outer: for _ in 0..4 { for j in 0..4 { if j == stop { break 'outer } s += 1 } }
        s
    }
    fn variable_declared_in_a_loop(rounds: u32 = 3, 1) -> u32 = 6, {
        let mut s = 0;
        for _ in 0..rounds { let mut t = 0; t += 2; s += t }
        s
    }
    fn work_in_lanes_that_are_off(start: u32 = 3, 0) -> u32 = 22, {
        let (mut s, mut d) = (0, start);
        loop { if d == 0 { break } s += 12 / d; d -= 1 }
        s
    }
    fn chained_casts(x: f32 = 2.7, -1.5) -> f32 = 2.0, { x as i32 as f32 }
    fn negative_remainder(a: i32 = -7, 7; b: i32 = 3, -3) -> i32 = -1, { a % b }
    fn negative_float_remainder(a: f32 = -5.5, 1e9; b: f32 = 2.0, 7.0) -> f32 = -1.5, { a % b }
    fn signed_shift(a: i32 = -16, 16) -> i32 = -4, { a >> 2 }
    fn wrapping_division(a: i32 = i32::MIN, 7) -> i32 = i32::MIN, { a.wrapping_div(-1) }
    fn float_to_integer(x: f32 = 3e9, -3e9) -> i32 = i32::MAX, { x as i32 }
    fn nan_to_integer(x: f32 = f32::NAN, 1.5) -> i32 = 0, { x as i32 }
    fn narrow_temporaries(a: u8 = 200, 3; b: u8 = 100, 4) -> u8 = 22, { a.wrapping_add(b) / 2 }
    fn nan_in_min(a: f32 = f32::NAN, 1.0; b: f32 = 2.0, 3.0) -> [f32; 2] = [2.0, 2.0], { [a.min(b), b.min(a)] }
    fn nan_in_clamp(x: f32 = f32::NAN, 5.0) -> f32 = f32::NAN, { x.clamp(-2.0, 2.0) }
    fn infinite_constant(x: f32 = -3.0, 4.0) -> f32 = -3.0, { f32::NEG_INFINITY.max(x) }
}

#[test]
fn division_overflow() {
    #[kernel]
    fn divide(a: &[i32], b: i32, out: &mut [i32]) {
        for i in parallel(0..out.len()) {
            out[i] = a[i] / b;
        }
    }
    assert_eq!(faults!(divide(&[1, i32::MIN], -1, &mut [0; 2])), "attempt to divide with overflow");
}

#[test]
fn struct_stride() {
    #[device]
    #[derive(Clone, Copy)]
    struct Vertex {
        position: [f32; 3],
        a: u32,
        b: u32,
    }

    #[kernel]
    fn last(vertices: &[Vertex]) -> (f32, u32, u32) {
        (vertices[9].position[2], vertices[9].a, vertices[9].b)
    }
    let vertices: Vec<_> = (0..10).map(|b| Vertex { position: [0.5; 3], a: 77, b }).collect();
    assert_eq!(agree!(last(&vertices)), (0.5, 77, 9));
}

#[kernel]
fn count_up(out: &mut [u32]) {
    for i in parallel(0..out.len()) {
        out[i] = i as u32;
    }
}

#[test]
fn large_dispatch() {
    // The interpreter has no limit to pass, and would take minutes.
    for device in devices().iter().filter(|device| device.name() != "check") {
        let mut out = vec![0; 20_000_001];
        count_up::launch(device, &mut out).unwrap();
        assert_eq!(out[20_000_000], 20_000_000, "{device:?}");
        assert!((0..out.len()).step_by(97).all(|i| out[i] == i as u32), "{device:?}");
    }
}

#[test]
fn empty_launch() {
    for len in [0, 1] {
        let mut out = Unaligned::filled(len, 9);
        agree!(count_up() => out);
    }
}

#[test]
fn stray_store() {
    #[kernel]
    fn stray(at: usize, out: &mut [u32]) {
        out[at] = 99;
    }
    let mut out = [1, 2];
    assert_eq!(faults!(stray(7, &mut out)), "index out of bounds: the len is 2 but the index is 7");
    assert_eq!(out, [1, 2]);
}
